//! Finds tables by the gaps that run down through their lines. Rules are not needed.

use super::hyphens;
use super::lines::{Line, Metrics, Phrase};

/// In ems. A line further down does not belong to the table.
const ROW_DROP_MAX: f32 = 4.0;

#[derive(Clone, Copy)]
struct Column {
    left: f32,
    right: f32,
}

impl Column {
    fn touches(self, phrase: &Phrase) -> bool {
        phrase.left < self.right + 2.0 && phrase.right > self.left - 2.0
    }
}

/// The phrases in each cell of a row.
type Row<'a> = Vec<Vec<&'a Phrase>>;

/// The rows of the table that `lines` starts with, if any, and how many lines it takes.
pub fn at_start(lines: &[Line], metrics: Metrics) -> Option<(Vec<Vec<String>>, usize)> {
    let first = lines.first().filter(|line| line.phrases.len() > 1)?;
    let lines = lines.get(..length(lines, metrics))?;
    let columns = columns(lines);
    let divided = lines.iter().filter(|line| line.phrases.len() > 1).count();
    let divided_min = if columns.len() > 2 || first.whole.is_bold { 2 } else { 3 };
    let is_code = lines.iter().all(|line| line.whole.is_monospace);
    // The brackets and signs of a formula are set apart like cells.
    let is_sign =
        |phrase: &&Phrase| phrase.text.starts_with('=') || phrase.text.chars().all(|letter| "()[] ".contains(letter));
    let is_formula = lines.iter().flat_map(|line| &line.phrases).filter(is_sign).count() * 3 >= lines.len();
    if columns.len() < 2 || divided < divided_min || is_code || is_formula {
        return None;
    }
    let text = |cell: &Vec<&Phrase>| cell.iter().fold(String::new(), |text, phrase| hyphens::join(text, &phrase.text));
    let rows: Vec<Vec<String>> = rows(lines, &columns).iter().map(|row| row.iter().map(text).collect()).collect();
    (rows.len() > 1).then_some((rows, lines.len()))
}

/// How many lines keep to the same columns.
fn length(lines: &[Line], metrics: Metrics) -> usize {
    let mut columns = Vec::new();
    let mut length = 0;
    let mut above: Option<&Line> = None;
    for (index, line) in lines.iter().enumerate() {
        let drop = above.map_or(0.0, |above| line.drop_from(above));
        let bridges = |phrase| columns.iter().filter(|column: &&Column| column.touches(phrase)).count() > 1;
        let is_single = line.phrases.len() == 1;
        let is_larger = above.is_some_and(|above| above.whole.size + 0.5 < line.whole.size);
        let is_heading = is_single && (is_larger || (line.whole.is_bold && drop > 2.0));
        let is_next_header = line.whole.is_bold && drop > 2.6;
        if drop > ROW_DROP_MAX || line.phrases.iter().any(bridges) || is_heading || is_next_header {
            break;
        }
        // A last line with one phrase is in the table only as the rest of a wrapped cell.
        let starts_row =
            columns.first().is_some_and(|first| first.touches(&line.whole)) && !line.whole.starts_lower_case();
        if !is_single || (length == index && drop < metrics.spacing * 1.15 && !starts_row) {
            length = index + 1;
        }
        widen(&mut columns, line);
        above = Some(line);
    }
    length
}

fn widen(columns: &mut Vec<Column>, line: &Line) {
    for phrase in &line.phrases {
        match columns.iter_mut().find(|column| column.touches(phrase)) {
            Some(column) => {
                *column = Column { left: column.left.min(phrase.left), right: column.right.max(phrase.right) }
            }
            None => columns.push(Column { left: phrase.left, right: phrase.right }),
        }
    }
    columns.sort_by(|first, second| first.left.total_cmp(&second.left));
}

fn columns(lines: &[Line]) -> Vec<Column> {
    let mut columns = Vec::new();
    for line in lines {
        widen(&mut columns, line);
    }
    // A header that is aligned otherwise than its cells may not overlap them.
    let is_used = |column: &Column, line: &Line| line.phrases.iter().any(|phrase| column.touches(phrase));
    let has_header = |column: &Column| lines.first().is_some_and(|line| is_used(column, line));
    let has_cells = |column: &Column| lines.iter().skip(1).any(|line| is_used(column, line));
    columns.dedup_by(|next, column| {
        let is_one = has_header(column) != has_header(next) && has_cells(column) != has_cells(next);
        if is_one {
            column.right = next.right;
        }
        is_one
    });
    columns
}

fn rows<'a>(lines: &'a [Line], columns: &[Column]) -> Vec<Row<'a>> {
    let drops: Vec<f32> = lines.iter().zip(lines.iter().skip(1)).map(|(above, line)| line.drop_from(above)).collect();
    // Cells are often padded, and then rows are further apart than the lines in a cell.
    let padded = (drops.iter().copied().filter(|drop| *drop > 0.95).fold(f32::MAX, f32::min) * 1.12).clamp(1.3, 1.6);
    let is_padded = drops.iter().filter(|drop| **drop > padded).count() >= 2;
    let mut rows: Vec<Row> = Vec::new();
    for (line, drop) in lines.iter().zip([f32::MAX].into_iter().chain(drops)) {
        let mut cells: Row = vec![Vec::new(); columns.len()];
        for phrase in &line.phrases {
            if let Some((cell, _)) = cells.iter_mut().zip(columns).find(|(_, column)| column.touches(phrase)) {
                cell.push(phrase);
            }
        }
        match rows.last_mut() {
            // Cells that are centred vertically put lines between each other's.
            Some(row) if drop < 0.9 || (drop <= padded && continues(row, &cells, columns, is_padded)) => {
                for (cell, more) in row.iter_mut().zip(cells) {
                    cell.extend(more);
                }
            }
            _ => rows.push(cells),
        }
    }
    rows
}

/// Whether a line that is close under a row holds the rest of its cells.
fn continues(row: &Row, line: &Row, columns: &[Column], is_padded: bool) -> bool {
    let filled = |cells: &Row| cells.iter().filter(|cell| !cell.is_empty()).count();
    let pairs: Vec<(&Phrase, &Phrase, &Column)> = row
        .iter()
        .zip(line)
        .zip(columns)
        .filter_map(|((above, below), column)| Some((*above.last()?, *below.first()?, column)))
        .collect();
    let is_number = |phrase: &Phrase| !phrase.text.contains(char::is_alphabetic);
    if pairs.iter().any(|(above, below, _)| {
        is_number(above) && is_number(below) || above.is_bold && !below.is_bold && filled(line) > 1
    }) {
        return false;
    }
    let has_wrapped = pairs.iter().all(|(above, below, column)| !above.has_room_for(below, column.right));
    match (row.first().and_then(|cell| cell.first()), line.first().and_then(|cell| cell.first())) {
        (Some(above), Some(below)) => {
            let runs_on = below.starts_lower_case() && above.text.starts_with(char::is_uppercase);
            let is_partial = if is_padded { filled(line) < filled(row) } else { filled(line) * 2 <= filled(row) };
            has_wrapped && (runs_on || is_partial || (is_padded && above.is_bold && below.is_bold && filled(line) > 1))
        }
        (None, Some(_)) => is_padded || pairs.len() < filled(line) - 1,
        (_, None) => has_wrapped || filled(line) == 1 || pairs.iter().any(|(_, below, _)| below.starts_lower_case()),
    }
}
