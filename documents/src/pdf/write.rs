//! Joins what a column or a page has cut, and writes the blocks as Markdown.

use std::collections::BTreeSet;

use super::hyphens;
use super::paragraphs::{Block, Text};
use crate::markdown;

/// `pages` holds the blocks of each column of each page.
pub fn blocks(pages: impl Iterator<Item = Vec<Vec<Block>>>) -> Vec<String> {
    let blocks = rejoin(pages);
    let sizes =
        blocks.iter().filter_map(|(_, block)| if let Block::Heading { size, .. } = block { Some(*size) } else { None });
    let sizes: BTreeSet<i32> = sizes.collect();
    let mut written: Vec<String> = Vec::new();
    let mut current_page = 0;
    // The indent of each open list, on the page and in Markdown.
    let mut lists: Vec<(f32, usize)> = Vec::new();
    for (page, block) in &blocks {
        if *page != current_page {
            current_page = *page;
            written.push(format!("<!-- page {page} -->"));
            lists.clear();
        }
        let markdown = match block {
            Block::Text(Text { text, marker: Some(marker), indent, .. }) => {
                let is_first = lists.is_empty();
                lists.retain(|(outer, _)| outer + 6.0 < *indent);
                let spaces = lists.last().map_or(0, |(_, spaces)| *spaces);
                lists.push((*indent, spaces + marker.len() + 1));
                let item = format!("{}{marker} {}", " ".repeat(spaces), markdown::paragraph(text));
                match written.last_mut().filter(|_| !is_first) {
                    Some(list) => *list += &format!("\n{item}"),
                    None => written.push(item),
                }
                continue;
            }
            Block::Text(paragraph) => markdown::paragraph(&paragraph.text),
            Block::Heading { text, size } => markdown::heading(sizes.range(size..).count(), text),
            Block::Code(code) => markdown::fence("", code),
            Block::Table(rows) => markdown::table(rows, 1),
        };
        written.push(markdown);
        lists.clear();
    }
    written
}

/// Each block with the page that it starts on.
fn rejoin(pages: impl Iterator<Item = Vec<Vec<Block>>>) -> Vec<(u32, Block)> {
    let mut blocks: Vec<(u32, Block)> = Vec::new();
    for (columns, page) in pages.zip(1..) {
        for mut column in columns {
            match column.first_mut() {
                Some(Block::Text(rest)) => {
                    if let Some(start) = cut_paragraph(&mut blocks, rest) {
                        start.text = hyphens::join(std::mem::take(&mut start.text), &rest.text);
                        start.fills_last_line = rest.fills_last_line;
                        column.remove(0);
                    }
                }
                Some(Block::Table(rows)) => {
                    // The rest of a long table needs its header again.
                    if let Some((_, Block::Table(start))) = blocks.last()
                        && let Some(header) = start.first()
                        && rows.first().is_some_and(|first| first.len() == header.len() && first != header)
                    {
                        rows.insert(0, header.clone());
                    }
                }
                _ => {}
            }
            blocks.extend(column.into_iter().map(|block| (page, block)));
        }
    }
    blocks
}

/// The paragraph that `rest` goes on with, if any. Footnotes may stand between the two.
fn cut_paragraph<'a>(blocks: &'a mut [(u32, Block)], rest: &Text) -> Option<&'a mut Text> {
    let is_footnote = |block: &&mut Block| matches!(block, Block::Text(note) if note.size < rest.size - 0.5);
    let Block::Text(start) = blocks.iter_mut().rev().map(|(_, block)| block).find(|block| !is_footnote(block))? else {
        return None;
    };
    let has_ended = start.text.trim_end_matches(['"', '”', ')']).ends_with(['.', ':', '!', '?', '。']);
    let runs_on = rest.text.starts_with(char::is_lowercase) || start.fills_last_line;
    (rest.marker.is_none() && !has_ended && runs_on).then_some(start)
}
