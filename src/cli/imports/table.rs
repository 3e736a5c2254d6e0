//! Reads the rows of a CSV file as records, each with its line.

use std::{
    cell::Cell,
    cmp::Reverse,
    collections::HashSet,
    io::{self, Read},
};

use anyhow::Result;
use cg_domain::imports::field_name;
use csv::{ReaderBuilder, StringRecord};
use serde_json::Value;

use super::{RecordSink, source::NOT_UTF8};

/// A title may stand above the header.
const HEADER_ROWS_MAX: usize = 20;
const ROW_BYTES_MAX: usize = 4 << 20;
const NO_HEADER: &str = "no column is named content, text or the like; name the one to take with --content-field";
pub const UNCLEAR_HEADER: &str = "it is unclear which row is the header; name the column to take with --content-field";

fn rows<R: Read>(text: R, delimiter: u8) -> csv::Reader<R> {
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text)
}

fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

/// The row's width, up to its last filled cell.
fn span(row: &StringRecord) -> usize {
    row.iter().enumerate().filter(|(_, cell)| !cell.trim().is_empty()).last().map_or(0, |(at, _)| at + 1)
}

/// Whether a cell starts with a digit, which is common in titles and data and rare in headers.
fn has_figure(row: &StringRecord) -> bool {
    row.iter().any(|cell| cell.trim_start().starts_with(char::is_numeric))
}

/// Whether the row at `place` might not be the header, because a title or a data cell can also be a word such as
/// `Notes`.
fn has_rival(rows: &[StringRecord], place: usize, is_key: impl Fn(&str) -> bool) -> bool {
    let Some((above, [header, below @ ..])) = rows.split_at_checked(place) else { return false };
    let is_lone_word = span(header) == 1 && header.len() > 1 && below.iter().any(|row| span(row) > 1);
    let is_higher_header =
        |row: &StringRecord| filled(row) > 1 && span(row) >= span(header) && (has_figure(header) || !has_figure(row));
    let is_dated = |cell: &str| cell.contains(char::is_numeric) && cell.trim().contains([' ', '-', '/']);
    let is_lower_header = |row: &StringRecord| {
        row.iter().any(&is_key) && !has_figure(row) && row.iter().all(|it| !it.trim().contains(' '))
    };
    is_lone_word
        || above.iter().any(is_higher_header)
        || (header.iter().any(is_dated) && below.iter().find(|row| filled(row) > 0).is_some_and(is_lower_header))
}

/// The delimiter, and the index of the header: the row with a column for which `is_key` holds. If `is_guessed`, an
/// ambiguous header is an error.
pub fn layout(head: &str, is_key: impl Fn(&str) -> bool, is_guessed: bool) -> Result<(u8, usize), &'static str> {
    let first =
        |delimiter| Vec::from_iter(rows(head.as_bytes(), delimiter).into_records().take(HEADER_ROWS_MAX).flatten());
    let with = |delimiter| {
        let headers = first(delimiter).into_iter().enumerate().filter(|(_, row)| row.iter().any(&is_key));
        headers.map(|(place, row)| (filled(&row).min(2), Reverse(place), row.len(), delimiter)).max()
    };
    let (_, Reverse(place), _, delimiter) =
        [b'|', b'\t', b';', b','].into_iter().filter_map(with).max_by_key(|it| (it.0, it.1, it.2)).ok_or(NO_HEADER)?;
    if is_guessed && has_rival(&first(delimiter), place, &is_key) {
        Err(UNCLEAR_HEADER)
    } else {
        Ok((delimiter, place))
    }
}

pub fn has_no_text_column(head: &str, is_key: impl Fn(&str) -> bool) -> bool {
    layout(head, is_key, false) == Err(NO_HEADER)
}

/// The delimiter that gives the most rows of one width, and then the widest.
pub fn delimiter(head: &str) -> u8 {
    let evenness = |delimiter: &u8| {
        let first = rows(head.as_bytes(), *delimiter).into_records().take(HEADER_ROWS_MAX).flatten();
        let widths = Vec::from_iter(first.map(|row| row.len()).filter(|width| *width > 1));
        widths.iter().map(|width| (widths.iter().filter(|it| *it == width).count(), *width)).max()
    };
    [b',', b'|', b';', b'\t'].into_iter().max_by_key(evenness).filter(|it| evenness(it).is_some()).unwrap_or(b',')
}

/// A table with no text column as Markdown, in which each row is a section.
pub fn as_markdown(text: &str, delimiter: u8) -> String {
    // Excel may name the delimiter in a first line.
    let text = text.split_once('\n').filter(|(first, _)| first.starts_with("sep=")).map_or(text, |(_, rest)| rest);
    let cells = rows(text.as_bytes(), delimiter).into_records().flatten();
    cg_documents::table("", cells.map(|row| row.iter().map(String::from).collect()))
}

/// Fails when one row is too long. A quote that is never closed would make the rest of the file one row.
struct RowLimit<'a, R> {
    text: R,
    bytes: &'a Cell<usize>,
}

impl<R: Read> Read for RowLimit<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes.get() > ROW_BYTES_MAX {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.text.read(buffer).inspect(|count| self.bytes.update(|bytes| bytes + count))
    }
}

pub fn read(text: impl Read, (delimiter, header_place): (u8, usize), take: &mut RecordSink<'_>) -> Result<()> {
    let bytes = Cell::new(0);
    let rows = rows(RowLimit { text, bytes: &bytes }, delimiter).into_byte_records();
    let mut rows =
        rows.inspect(|row| bytes.update(|it| if row.is_ok() { 0 } else { it })).skip(header_place).peekable();
    let mut names = Vec::new();
    let mut next_line = 1;
    while let Some(row) = rows.next() {
        if row.is_err() && bytes.get() > ROW_BYTES_MAX {
            let cause = "a quote in it may never be closed, and the rows after it could not be read";
            return take(next_line, Err(format!("this row has more than {ROW_BYTES_MAX} bytes: {cause}")));
        }
        let row = row?;
        let line = row.position().map_or(1, csv::Position::line);
        next_line = line + row.as_slice().split(|byte| *byte == b'\n').count() as u64;
        let Ok(row) = StringRecord::from_byte_record(row) else {
            take(line, Err(NOT_UTF8.into()))?;
            if names.is_empty() { break } else { continue }
        };
        let as_names: Vec<_> = row.iter().map(field_name).collect();
        if names.is_empty() {
            names = as_names;
            let mut seen = HashSet::new();
            if let Some(name) = names.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
                return take(line, Err(format!("two columns are named {name}")));
            }
        } else if row.iter().any(|cell| cell.contains('\n'))
            && (row.len() < names.len()
                || (rows.peek().is_none() && row.iter().next_back().is_some_and(|it| it.ends_with('\n'))))
        {
            take(line, Err("a quote in this row is never closed, so the rows after it could not be read".into()))?;
        } else if as_names.iter().skip(names.len()).any(|cell| !cell.is_empty()) {
            take(
                line,
                Err(format!(
                    "this row has {} cells, and the header {}; put quotes around a cell that holds the delimiter",
                    row.len(),
                    names.len()
                )),
            )?;
        } else if as_names != names && row.iter().any(|cell| !cg_domain::text::trim(cell).is_empty()) {
            // A first column with no name numbers the rows.
            let cells = names.iter().zip(&row).enumerate().filter(|(at, (name, _))| *at > 0 || !name.is_empty());
            let field = |(at, (name, cell)): (usize, (&String, &str))| {
                (if name.is_empty() { format!("column_{}", at + 1) } else { name.clone() }, Value::from(cell))
            };
            take(line, Ok(cells.map(field).collect()))?;
        }
    }
    Ok(())
}
