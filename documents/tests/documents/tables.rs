use cg_documents::Format::Spreadsheet;

use crate::{cause, markdown, zip};

/// The paragraphs below the heading, with `|` for each row's mark.
fn table(rows: &[&str]) -> String {
    let rows = rows.iter().map(|row| row.split(',').map(str::to_owned).collect());
    cg_documents::table("Sheet", rows).replace("\n\n<!-- row -->\n\n", "|").replace("# Sheet", "").trim().to_owned()
}

/// A workbook with one sheet, in which style 1 is a date.
fn xlsx(sheet: &str) -> Vec<u8> {
    let relation = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="r1" Type="{kind}" Target="{target}"/></Relationships>"#)
    };
    zip(&[
        ("_rels/.rels", &relation("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", &relation("worksheet", "worksheets/sheet1.xml")),
        ("xl/workbook.xml", r#"<workbook><sheets><sheet name="Deals" r:id="r1"/></sheets></workbook>"#),
        ("xl/styles.xml", r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#),
        ("xl/worksheets/sheet1.xml", &format!("<worksheet>{sheet}</worksheet>")),
    ])
}

fn cell(cell: &str) -> String {
    let header = r#"<row><c t="str"><v>Value</v></c></row>"#;
    markdown(Spreadsheet, xlsx(&format!("<sheetData>{header}<row>{cell}</row></sheetData>")))
}

#[test]
fn each_value_gets_its_header() {
    assert_eq!(table(&["Name,Port,Note", ",,", "Gateway,,New"]), "|Name: Gateway; Note: New");
}

#[test]
fn the_header_is_found_below_a_title() {
    assert_eq!(table(&["Ports,", "", "Name,Port", "Gateway,8443"]), "Ports|Name: Gateway; Port: 8443");
}

#[test]
fn years_may_head_columns() {
    assert_eq!(table(&[",2024,2025", "North,5,6"]), "|North; 2024: 5; 2025: 6");
}

#[test]
fn a_first_row_of_data_is_no_header() {
    assert_eq!(table(&["Gateway,8443", "Ledger,5432"]), "|Gateway; 8443|Ledger; 5432");
}

#[test]
fn an_empty_table_gives_nothing() {
    assert_eq!(table(&[",", ""]), "");
}

#[test]
fn a_date_is_written_as_iso() {
    assert_eq!(cell(r#"<c s="1"><v>45730</v></c>"#), "# Deals\n\n<!-- row -->\n\nValue: 2025-03-14");
}

#[test]
fn a_number_has_no_binary_noise() {
    assert_eq!(cell("<c><v>0.30000000000000004</v></c>"), "# Deals\n\n<!-- row -->\n\nValue: 0.3");
}

#[test]
fn a_merged_cell_is_in_each_of_its_rows() {
    let rows = r#"<row><c><v>7</v></c><c><v>1</v></c></row><row><c r="B2"><v>2</v></c></row>"#;
    let sheet = format!(r#"<sheetData>{rows}</sheetData><mergeCells><mergeCell ref="A1:A2"/></mergeCells>"#);
    assert!(markdown(Spreadsheet, xlsx(&sheet)).ends_with("7; 2"));
}

#[test]
fn other_bytes_are_damage() {
    assert_eq!(cause(Spreadsheet, "text"), "it is damaged: it does not open as a workbook");
}

#[test]
fn an_empty_row_sets_off_a_wide_title() {
    assert_eq!(table(&["Ports,May", "", "Name,Port,Note", "Ledger,5432,"]), "Ports; May|Name: Ledger; Port: 5432");
}
