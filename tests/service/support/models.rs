//! Tiny real ONNX models, in which each word means one axis.

use std::{fs, path::Path};

use serde_json::json;

const SPECIAL: [&str; 3] = ["[UNK]", "[CLS]", "[SEP]"];

/// Writes a model in which the words of each group mean the same, and every other word nothing.
pub fn write(folder: &Path, width: usize, groups: &[&[&str]]) -> String {
    write_as(folder, width, groups, false)
}

/// With `is_external`, its tensor lies in a file of its own.
pub fn write_as(folder: &Path, width: usize, groups: &[&[&str]], is_external: bool) -> String {
    let words = groups.iter().enumerate().flat_map(|(axis, words)| words.iter().map(move |word| (*word, Some(axis))));
    let words: Vec<_> = SPECIAL.iter().map(|token| (*token, None)).chain(words).collect();
    let vocabulary: serde_json::Map<_, _> =
        words.iter().enumerate().map(|(id, (word, _))| (word.to_string(), id.into())).collect();
    let tokenizer = json!({
        "version": "1.0",
        "added_tokens": [],
        "normalizer": { "type": "Lowercase" },
        "pre_tokenizer": { "type": "BertPreTokenizer" },
        "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2] },
        "model": { "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100, "vocab": vocabulary },
    });
    let row = |axis: Option<usize>| (0..width).flat_map(move |at| f32::from(Some(at) == axis).to_le_bytes());
    let table: Vec<u8> = words.iter().flat_map(|(_, axis)| row(*axis)).collect();
    fs::create_dir_all(folder.join("onnx")).unwrap();
    fs::write(folder.join("tokenizer.json"), tokenizer.to_string()).unwrap();
    let data = if is_external {
        fs::write(folder.join("onnx/model.onnx_data"), &table).unwrap();
        let entry =
            |key: &str, value: &str| bytes(13, &[bytes(1, key.as_bytes()), bytes(2, value.as_bytes())].concat());
        let length = table.len().to_string();
        [entry("location", "model.onnx_data"), entry("offset", "0"), entry("length", &length), number(14, 1)].concat()
    } else {
        bytes(9, &table)
    };
    fs::write(folder.join("onnx/model.onnx"), lookup_model(data, words.len(), width)).unwrap();
    folder.to_string_lossy().into()
}

/// One `Gather` from a table, in ONNX's protobuf form.
fn lookup_model(data: Vec<u8>, rows: usize, width: usize) -> Vec<u8> {
    const FLOAT: usize = 1;
    const INT64: usize = 7;
    let node = [bytes(1, b"table"), bytes(1, b"input_ids"), bytes(2, b"states"), bytes(4, b"Gather")].concat();
    let tensor = [number(1, rows), number(1, width), number(2, FLOAT), bytes(8, b"table"), data].concat();
    let value = |name: &[u8], kind| [bytes(1, name), bytes(2, &bytes(1, &number(1, kind)))].concat();
    let graph = [
        bytes(1, &node),
        bytes(5, &tensor),
        bytes(11, &value(b"input_ids", INT64)),
        bytes(12, &value(b"states", FLOAT)),
    ];
    [number(1, 8), bytes(7, &graph.concat()), bytes(8, &number(2, 13))].concat()
}

fn number(field: usize, value: usize) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn bytes(field: usize, value: &[u8]) -> Vec<u8> {
    [varint(field << 3 | 2), varint(value.len()), value.to_vec()].concat()
}

fn varint(value: usize) -> Vec<u8> {
    if value < 128 { vec![value as u8] } else { [vec![value as u8 | 128], varint(value >> 7)].concat() }
}
