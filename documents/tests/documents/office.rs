use cg_documents::Format::Word;

use crate::{cause, markdown, zip};

const NAMESPACE: &str = r#"xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main""#;

fn docx(body: &str, properties: &str) -> Vec<u8> {
    let style = r#"<w:style w:type="paragraph" w:styleId="H2"><w:name w:val="heading 2"/></w:style>"#;
    zip(&[
        ("word/document.xml", &format!("<w:document {NAMESPACE}><w:body>{body}</w:body></w:document>")),
        ("word/styles.xml", &format!("<w:styles {NAMESPACE}>{style}</w:styles>")),
        ("docProps/core.xml", properties),
    ])
}

fn paragraph(text: &str) -> String {
    format!("<w:p><w:r><w:rPr><w:b/></w:rPr><w:t>{text}</w:t></w:r></w:p>")
}

#[test]
fn a_heading_comes_from_its_style() {
    let body = r#"<w:p><w:pPr><w:pStyle w:val="H2"/></w:pPr><w:r><w:t>Billing</w:t></w:r></w:p>"#;
    assert_eq!(markdown(Word, docx(body, "")), "## Billing");
}

#[test]
fn prose_is_plain() {
    assert_eq!(markdown(Word, docx(&paragraph("max_age * [2]"), "")), "max_age * [2]");
}

#[test]
fn cells_stay_under_their_headers() {
    let row = |cells: [&str; 3]| cells.map(|cell| format!("<w:tc>{}</w:tc>", paragraph(cell))).concat();
    let rows = [["Service", "Owner", "Port"], ["Gateway", "A|B", "8443"]].map(row).join("</w:tr><w:tr>");
    assert_eq!(
        markdown(Word, docx(&format!("<w:tbl><w:tr>{rows}</w:tr></w:tbl>"), "")),
        "| Service | Owner | Port |\n| --- | --- | --- |\n| Gateway | A\\|B | 8443 |"
    );
}

#[test]
fn properties_give_front_matter() {
    let properties = "<dc:title>Q&amp;A</dc:title><dcterms:modified>2025-03-14T09:00:00Z</dcterms:modified>";
    assert_eq!(
        markdown(Word, docx(&paragraph("Text"), properties)),
        "---\ntitle: \"Q&A\"\nmodified: \"2025-03-14\"\n---\n\nText"
    );
}

#[test]
fn a_stock_title_is_left_out() {
    assert_eq!(markdown(Word, docx(&paragraph("Text"), "<dc:title>Microsoft Word - a.doc</dc:title>")), "Text");
}

#[test]
fn the_content_decides_the_kind_of_file() {
    assert_eq!(markdown(Word, r"{\rtf1 Dana owns billing.\par}"), "Dana owns billing.");
}

#[test]
fn a_cut_file_is_damaged() {
    assert_eq!(cause(Word, &docx("", "")[..60]), "it is damaged: it is cut short, or is not what its name says");
}
