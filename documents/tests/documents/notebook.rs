use cg_documents::Format::Notebook;
use serde_json::{Value, json};

use crate::{cause, markdown};

fn read(cells: Value) -> String {
    markdown(Notebook, json!({ "metadata": { "language_info": { "name": "python" } }, "cells": cells }).to_string())
}

fn read_output(output: Value) -> String {
    read(json!([{ "cell_type": "code", "source": "", "outputs": [output] }]))
}

#[test]
fn code_is_fenced() {
    let cells = json!([
        { "cell_type": "markdown", "source": ["# Churn\r\n", "By month."] },
        { "cell_type": "code", "source": "# load" },
    ]);
    assert_eq!(read(cells), "# Churn\nBy month.\n\n```python\n# load\n```");
}

#[test]
fn embedded_images_are_left_out() {
    assert_eq!(read(json!([{ "cell_type": "markdown", "source": "See ![](data:image/png;base64,AAAA)" }])), "See");
}

#[test]
fn figures_are_left_out() {
    assert_eq!(read_output(json!({ "data": { "image/png": "AAAA", "text/plain": "<Figure size 64x48>" } })), "");
}

#[test]
fn a_long_output_is_cut() {
    let expected = format!("```output\n{}…\n```", "row\n".repeat(20));
    assert_eq!(read_output(json!({ "text": "row\n".repeat(21) })), expected);
}

#[test]
fn broken_json_is_damage() {
    assert!(cause(Notebook, "{\"cells\": [").starts_with("it is damaged: "));
}
