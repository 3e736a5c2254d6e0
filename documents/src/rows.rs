//! Writes the rows of a sheet so that each can be read without the others.

use crate::markdown;

/// How many rows are looked at to find the header.
const LEADING_ROWS: usize = 20;

/// A table as Markdown: its name as a heading, then for each row `<!-- row -->` and `Header: value; Header: value`.
///
/// Title rows above the header become paragraphs. Empty rows and cells are left out.
pub fn table(name: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let tidy = |row: Vec<String>| row.iter().map(|cell| markdown::one_line(cell)).collect::<Vec<_>>();
    let has_text = |row: &Vec<String>| filled(row).next().is_some();
    let mut rows = rows.map(tidy).skip_while(|row| !has_text(row));
    let mut leading: Vec<Vec<String>> = rows.by_ref().take(LEADING_ROWS).collect();
    if leading.is_empty() {
        return String::new();
    }
    let mut body = leading.split_off(title_rows(&leading));
    body.retain(has_text);
    let has_header = body.len() > 1 && body.first().is_some_and(|row| is_header(row));
    let header = if has_header { body.remove(0) } else { Vec::new() };

    let mut blocks = vec![markdown::heading(1, name)];
    blocks.extend(leading.iter().map(|title| record(&[], title)));
    let mut written = markdown::join(&blocks);
    for row in body.into_iter().chain(rows.filter(has_text)) {
        written += "\n\n<!-- row -->\n\n";
        written += &record(&header, &row);
    }
    format!("{}\n", written.trim_start())
}

fn filled(row: &[String]) -> impl Iterator<Item = &String> {
    row.iter().filter(|cell| !cell.is_empty())
}

/// A title fills far fewer cells than the table below it, or somewhat fewer and is set off by an empty row. The upper
/// row of a header that has two counts as one too.
fn title_rows(rows: &[Vec<String>]) -> usize {
    let widths: Vec<usize> = rows.iter().map(|row| filled(row).count()).collect();
    let widest = widths.iter().copied().max().unwrap_or(0);
    let has_figure =
        |index: usize| rows.get(index).is_some_and(|row| row.iter().any(|it| it.starts_with(char::is_numeric)));
    let is_header = |index: usize| widths.get(index) == Some(&widest) && !has_figure(index) && has_figure(index + 1);
    let is_set_off = |index: usize| widths.get(index + 1) == Some(&0) || is_header(index + 1);
    let is_title = |index: usize, width: usize| width * 2 <= widest || (width < widest && is_set_off(index));
    widths.iter().enumerate().position(|(index, width)| !is_title(index, *width)).unwrap_or(0)
}

/// Columns are named with words, years or dates. A row with another number in it is already data.
fn is_header(row: &[String]) -> bool {
    let is_number = |cell: &&String| crate::pattern!(r"^-?[\d.,]*\d$").is_match(cell);
    let is_year = |cell: &&String| cell.parse().is_ok_and(|year: u16| (1900..2200).contains(&year));
    let numbers: Vec<&String> = filled(row).filter(is_number).filter(|cell| !is_year(cell)).collect();
    // Weeks or sizes may head columns too, and then they count up by one.
    let counts: Vec<u32> = numbers.iter().filter_map(|cell| cell.parse().ok()).collect();
    let counts_up = counts.len() > 2 && counts.is_sorted_by(|left, right| left.checked_add(1) == Some(*right));
    numbers.is_empty() || counts_up || numbers.len() * 4 < filled(row).count()
}

fn record(header: &[String], row: &[String]) -> String {
    let cells = row.iter().enumerate().filter(|(_, value)| !value.is_empty());
    let fields = cells.map(|(column, value)| match header.get(column).filter(|name| !name.is_empty()) {
        Some(name) => format!("{}: {value}", name.trim_end_matches(':')),
        None => value.clone(),
    });
    markdown::paragraph(&fields.collect::<Vec<_>>().join("; "))
}

#[test]
fn the_lower_of_two_header_rows_names_the_columns() {
    let rows = [["Details", "Values", ""], ["Room", "Seats", "Floor"], ["Heron", "12", "2"]];
    let written = table("", rows.into_iter().map(|row| row.map(String::from).into()));
    assert!(written.ends_with("Room: Heron; Seats: 12; Floor: 2\n"), "{written}");
}
