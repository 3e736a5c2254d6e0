//! Jupyter notebooks.

use serde_json::Value;

use crate::markdown::{self, FrontMatter};
use crate::{Document, cause, pattern};

/// A longer output is a log or a dump of data, and only its start is kept.
const OUTPUT_LINES_MAX: usize = 20;
const OUTPUT_CHARS_MAX: usize = 2000;

pub fn read(text: &str) -> Result<Document, String> {
    let notebook: Value = serde_json::from_str(text).map_err(cause::damaged)?;
    let first = |paths: &[&str]| paths.iter().find_map(|path| notebook.pointer(path));
    // Before version 4, the cells were in a worksheet.
    let cells = first(&["/cells", "/worksheets/0/cells"]).and_then(Value::as_array);
    let cells = cells.ok_or_else(|| cause::damaged("it has no list of cells"))?;
    let language = first(&["/metadata/language_info/name", "/metadata/kernelspec/language"]).and_then(Value::as_str);
    let mut blocks = Vec::new();
    for cell in cells {
        let source = joined(cell.get("source").or_else(|| cell.get("input")));
        match cell.get("cell_type").and_then(Value::as_str).unwrap_or_default().to_lowercase().as_str() {
            "markdown" => blocks.push(prose(&source)),
            "heading" => {
                let level = cell.get("level").and_then(Value::as_u64).unwrap_or(1);
                blocks.push(markdown::heading(level as usize, &source));
            }
            "code" => {
                blocks.push(markdown::fence(language.unwrap_or_default(), &source));
                blocks.extend(cell.get("outputs").and_then(Value::as_array).into_iter().flatten().filter_map(output));
            }
            _ => blocks.push(markdown::fence("", &source)),
        }
    }
    let front = FrontMatter { modified: None, title: Some(joined(first(&["/metadata/title"]))), date: None };
    Ok(markdown::document(front, &blocks))
}

/// A notebook stores text as one string or as a list of lines.
fn joined(text: Option<&Value>) -> String {
    let text = match text {
        Some(Value::Array(lines)) => lines.iter().filter_map(Value::as_str).collect(),
        Some(Value::String(text)) => text.clone(),
        _ => String::new(),
    };
    text.replace("\r\n", "\n")
}

fn prose(source: &str) -> String {
    let unseen = pattern!(r"(?is)!\[[^\]]*\]\([^)]*\)|<img\b[^>]*>|<style\b.*?</style>|<script\b.*?</script>");
    // Every second piece is inside a fence, where such markup is an example.
    let pieces = source.split("```").enumerate();
    let pieces = pieces.map(|(index, piece)| if index % 2 == 0 { unseen.replace_all(piece, "") } else { piece.into() });
    let mut text = pieces.collect::<Vec<_>>().join("```").trim().to_owned();
    // A fence left open ends with its cell, and must not swallow the cells after it.
    if text.lines().filter(|line| line.starts_with("```")).count() % 2 == 1 {
        text += "\n```";
    }
    text
}

fn output(output: &Value) -> Option<String> {
    if output.get("name").is_some_and(|stream| stream == "stderr") {
        return None;
    }
    let text = match output.get("ename") {
        Some(name) => format!("{}: {}", joined(Some(name)), joined(output.get("evalue"))),
        None => joined(output.get("text").or_else(|| output.pointer("/data/text~1plain"))),
    };
    // A figure or a widget has only a stand-in such as "<Figure size 640x480>" for its text.
    if pattern!(r"^\[?<[^\n]*>\]?\s*$").is_match(&text) {
        return None;
    }
    let text = pattern!(r"\x1b\[[\d;]*[A-Za-z]|[^\n]*\r").replace_all(&text, "");
    let text = text.trim_end();
    let lines: Vec<&str> = text.lines().take(OUTPUT_LINES_MAX).collect();
    let mut kept: String = lines.join("\n").chars().take(OUTPUT_CHARS_MAX).collect();
    if kept.len() < text.len() {
        kept += "\n…";
    }
    Some(markdown::fence("output", &kept))
}
