//! The two kinds of table that reStructuredText draws with characters.

use super::take_while;
use crate::pattern;

#[derive(Default)]
pub struct Table {
    /// The source of each cell, which may have several lines.
    pub rows: Vec<Vec<String>>,
    pub header_rows: usize,
}

/// Takes a table, if `lines` starts with one.
pub fn take(lines: &mut &[&str]) -> Option<Table> {
    let border = lines.first()?;
    if pattern!(r"^\+(-+\+)+$").is_match(border) {
        Some(grid(take_while(lines, |line| line.starts_with(['+', '|']))))
    } else if is_simple_border(border) {
        let is_last = |index: &usize| {
            lines.get(*index).is_some_and(|line| is_simple_border(line))
                && lines.get(index + 1).is_none_or(|next| next.is_empty())
        };
        let last = (1..lines.len()).find(is_last)?;
        Some(simple(border, super::take(lines, last + 1).get(1..last)?))
    } else {
        None
    }
}

fn is_simple_border(line: &str) -> bool {
    pattern!(r"^=+( +=+)+$").is_match(line)
}

fn grid(lines: &[&str]) -> Table {
    let mut table = Table::default();
    let borders = lines.iter().filter(|line| line.starts_with('+'));
    let corners = borders.map(|line| positions(line, '+')).max_by_key(Vec::len).unwrap_or_default();
    for line in lines {
        if line.starts_with('+') {
            if line.contains('=') {
                table.header_rows = table.rows.len();
            }
            table.rows.push(Vec::new());
            continue;
        }
        let bars = positions(line, '|');
        // Wide characters shift the bars, so they are counted first, and matched to the corners only if that fails.
        let cells = if bars.len() == corners.len() {
            line.split('|').skip(1).map(str::to_owned).collect()
        } else {
            merged_cells(line, &corners)
        };
        table.extend_row(cells);
    }
    table
}

/// The cells of a line in which some span several columns, or hold a bar of their own.
fn merged_cells(line: &str, corners: &[usize]) -> Vec<String> {
    let mut cells = vec![String::new(); corners.len()];
    let mut column = 0;
    for (position, letter) in line.chars().enumerate() {
        if let Some(corner) = corners.iter().position(|corner| *corner == position && matches!(letter, '|' | '+')) {
            column = corner;
        } else if let Some(cell) = cells.get_mut(column) {
            cell.push(letter);
        }
    }
    cells.into_iter().map(|cell| if cell.chars().all(|letter| letter == '-') { String::new() } else { cell }).collect()
}

fn positions(line: &str, mark: char) -> Vec<usize> {
    line.chars().enumerate().filter(|(_, letter)| *letter == mark).map(|(position, _)| position).collect()
}

fn simple(border: &str, lines: &[&str]) -> Table {
    let starts: Vec<usize> = pattern!("=+").find_iter(border).map(|run| run.start()).collect();
    let mut table = Table::default();
    for line in lines.iter().filter(|line| !pattern!(r"^[- ]*$").is_match(line)) {
        if is_simple_border(line) {
            table.header_rows = table.rows.len();
            continue;
        }
        let ends = starts.iter().skip(1).copied().chain([usize::MAX]);
        let cells = starts.iter().zip(ends).map(|(start, end)| line.chars().take(end).skip(*start).collect::<String>());
        let cells: Vec<String> = cells.map(|cell| cell.trim().to_owned()).collect();
        // A line with an empty first cell continues the row above.
        if table.rows.len() == table.header_rows || cells.first().is_some_and(|cell| !cell.is_empty()) {
            table.rows.push(Vec::new());
        }
        table.extend_row(cells);
    }
    table
}

impl Table {
    /// Adds a line to each cell of the last row.
    fn extend_row(&mut self, cells: Vec<String>) {
        let Some(row) = self.rows.last_mut() else { return };
        row.resize(row.len().max(cells.len()), String::new());
        for (cell, line) in row.iter_mut().zip(cells) {
            *cell += &line;
            cell.push('\n');
        }
    }
}
