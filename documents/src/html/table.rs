//! HTML tables, which hold either data or the layout of a page.

use std::collections::BTreeMap;

use htmd::node::Node;

use super::clutter::{Filter, is_heading};
use super::{attribute, blocks, children, tag};
use crate::markdown;

/// The widest span that browsers honour.
const SPAN_COLUMNS_MAX: usize = 1000;

pub fn write(table: &Node, filter: &Filter) -> String {
    let rows: Vec<Vec<Node>> = children(table)
        .flat_map(|section| children(&section))
        .filter(|row| tag(row) == "tr" && !filter.drops(row))
        .map(|row| children(&row).filter(|cell| matches!(tag(cell), "td" | "th")).collect())
        .collect();
    let caption = children(table).find(|child| tag(child) == "caption");
    let mut written = caption.map(|caption| blocks::of(&caption, filter)).unwrap_or_default();
    if let [row] = rows.as_slice()
        && let [icon, content] = row.as_slice()
        && attribute(icon, "class") == "icon"
    {
        // AsciiDoc lays out a note or a warning this way.
        written.push(markdown::labelled(&markdown::cell(&blocks::of(icon, filter)), &blocks::of(content, filter)));
    } else if is_layout(table, &rows) {
        let cells = rows.iter().flatten().filter(|cell| !filter.drops(cell));
        written.extend(cells.flat_map(|cell| blocks::of(cell, filter)));
    } else {
        let header_rows = rows.iter().take_while(|row| row.iter().all(is_header)).count();
        written.push(markdown::table(&grid(&rows, filter), header_rows));
    }
    markdown::join(&written)
}

fn is_header(cell: &Node) -> bool {
    tag(cell) == "th" || cell.parent().and_then(|row| row.parent()).is_some_and(|section| tag(&section) == "thead")
}

fn is_layout(table: &Node, rows: &[Vec<Node>]) -> bool {
    if attribute(table, "role") == "presentation" || rows.len() < 2 || rows.iter().all(|row| row.len() < 2) {
        return true;
    }
    let holds_structure = |cell: &Node| cell.find(|inner| tag(inner) == "table" || is_heading(inner)).is_some();
    !rows.iter().flatten().any(is_header) && rows.iter().flatten().any(holds_structure)
}

/// Repeats a merged cell down its rows, and a merged header across its columns, so that each row reads alone.
fn grid(rows: &[Vec<Node>], filter: &Filter) -> Vec<Vec<String>> {
    let mut grid = vec![BTreeMap::new(); rows.len()];
    for (top, row) in rows.iter().enumerate() {
        let mut left = 0;
        for cell in row {
            while grid.get(top).is_some_and(|taken| taken.contains_key(&left)) {
                left += 1;
            }
            let text = markdown::cell(&blocks::of(cell, filter));
            let height = attribute(cell, "rowspan").parse().unwrap_or(1).max(1);
            let width = attribute(cell, "colspan").parse().unwrap_or(1).clamp(1, SPAN_COLUMNS_MAX);
            for covered in grid.iter_mut().skip(top).take(height) {
                for offset in 0..width {
                    let shown = if offset == 0 || is_header(cell) { text.clone() } else { String::new() };
                    covered.insert(left + offset, shown);
                }
            }
        }
    }
    let dense = |mut row: BTreeMap<usize, String>| {
        let width = row.last_key_value().map_or(0, |(last, _)| last + 1);
        (0..width).map(|column| row.remove(&column).unwrap_or_default()).collect()
    };
    grid.into_iter().map(dense).collect()
}
