//! Excel and OpenDocument workbooks.

use std::io::Cursor;

use calamine::{
    Data, Dimensions, ExcelDateTime, Ods, OdsError, Range, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError,
    Xlsx, XlsxError,
};
use chrono::{NaiveTime, SubsecRound};

use crate::{Document, cause, pattern, rows};

pub fn read(bytes: &[u8]) -> Result<Document, String> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| why_unreadable(bytes))?;
    let mut tables = Vec::new();
    let mut warnings = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        if sheet.visible != SheetVisible::Visible {
            warnings.push(format!("sheet \"{}\" is hidden, and was left out", sheet.name));
            continue;
        }
        let mut cells = workbook.worksheet_range(&sheet.name).map_err(cause::damaged)?;
        for merged in merged_cells(&mut workbook, &sheet.name) {
            fill_down(&mut cells, merged);
        }
        tables.push(rows::table(&sheet.name, cells.rows().map(|row| row.iter().map(text).collect())));
    }
    tables.retain(|table| !table.is_empty());
    Ok(Document { markdown: tables.join("\n"), warnings })
}

/// Opening a workbook of any kind hides the cause, so each kind is asked.
fn why_unreadable(bytes: &[u8]) -> String {
    let encrypted = matches!(Xlsx::new(Cursor::new(bytes)), Err(XlsxError::Password))
        || matches!(Xls::new(Cursor::new(bytes)), Err(XlsError::Password))
        || matches!(Ods::new(Cursor::new(bytes)), Err(OdsError::Password));
    if encrypted { cause::ENCRYPTED.to_owned() } else { cause::damaged("it does not open as a workbook") }
}

fn merged_cells(workbook: &mut Sheets<Cursor<&[u8]>>, sheet: &str) -> Vec<Dimensions> {
    match workbook {
        Sheets::Xlsx(workbook) => workbook.merge_cells_by_sheet_name(sheet).unwrap_or_default(),
        Sheets::Xlsb(workbook) => workbook.merge_cells_by_sheet_name(sheet).unwrap_or_default(),
        Sheets::Xls(workbook) => workbook.merge_cells_by_sheet_name(sheet).unwrap_or_default(),
        Sheets::Ods(_) => Vec::new(),
    }
}

/// A cell merged over several rows belongs to each of them. One that also spans columns is a title or a note.
fn fill_down(cells: &mut Range<Data>, merged: Dimensions) {
    let column = merged.start.1;
    let Some(value) = cells.get_value(merged.start).filter(|_| merged.end.1 == column).cloned() else { return };
    let last_row = cells.end().map_or(0, |end| end.0).min(merged.end.0);
    for row in merged.start.0..=last_row {
        cells.set_value((row, column), value.clone());
    }
}

fn text(cell: &Data) -> String {
    match cell {
        // A spreadsheet keeps 15 digits. Any more are noise from binary fractions.
        Data::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        Data::DateTime(time) => date_or_time(time),
        Data::DateTimeIso(time) => time.trim_end_matches("T00:00:00").replace('T', " "),
        Data::DurationIso(time) => pattern!(r"^PT(\d+)H(\d+)M([\d.]+)S$").replace(time, "$1:$2:$3").into_owned(),
        Data::Error(_) => String::new(),
        other => other.to_string(),
    }
}

fn date_or_time(value: &ExcelDateTime) -> String {
    let days = value.as_f64();
    if value.is_duration() || days < 1.0 {
        let seconds = (days.abs() * 86_400.0).round() as u64;
        let sign = if days < 0.0 { "-" } else { "" };
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match value.as_datetime().map(|time| time.round_subsecs(0)) {
        Some(time) if time.time() == NaiveTime::MIN => time.date().to_string(),
        Some(time) => time.to_string(),
        None => days.to_string(),
    }
}
