use proptest::prelude::*;
use serde_json::Value;

use super::{RecordSink, json, prose, table};

fn records(read: impl FnOnce(&mut RecordSink<'_>) -> anyhow::Result<()>) -> Vec<Result<Value, String>> {
    let mut records = Vec::new();
    read(&mut |_, record| {
        records.push(record);
        Ok(())
    })
    .unwrap();
    records
}

#[test]
fn a_very_wide_table_is_read() {
    let row = Vec::from_iter((0..100_000).map(|at| format!("c{at}"))).join(",") + ",c7\n";
    let records = records(|take| table::read(row.as_bytes(), (b',', 0), take));
    assert_eq!(records, [Err("two columns are named c7".into())]);
}

#[test]
fn a_quote_that_is_never_closed_ends_a_table_of_any_length() {
    let endless = std::io::Read::chain(&b"text\n\"two\nlines\"\n\"open"[..], std::io::repeat(b'a'));
    let mut lines = Vec::new();
    let mut take = |line, record: Result<Value, String>| {
        lines.push((line, record.is_ok()));
        Ok(())
    };
    table::read(endless, (b',', 0), &mut take).unwrap();
    assert_eq!(lines, [(2, true), (4, false)]);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_file_panics_or_ends_the_import(
        bytes in prop::string::bytes_regex(r#"(\{"text":|\{"data":|"a"|text|1e999|é|\u{feff}|(?-u:\xff)|[\[\]{}",;|\t\r\n\\]){0,24}"#).unwrap(),
    ) {
        let layout = table::layout(&String::from_utf8_lossy(&bytes), |name| name == "text", true).unwrap_or((b',', 0));
        records(|take| table::read(bytes.as_slice(), layout, take));
        records(|take| json::read(bytes.as_slice(), take));
        records(|take| json::read_lines(bytes.as_slice(), take));
        records(|take| prose::read(bytes.as_slice(), take));
    }

    #[test]
    fn the_parts_of_a_text_add_up_to_it(unit in "(\n#|é|字|😀|[a .\n]){1,6}", bytes in 0_usize..300_000) {
        let text = unit.repeat(bytes / unit.len());
        let parts = records(|take| prose::read(text.as_bytes(), take));
        prop_assert!(String::from_iter(parts.iter().map(|it| it.as_ref().unwrap()["content"].as_str().unwrap())) == text);
    }
}
