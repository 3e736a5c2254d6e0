use cg_documents::Format::Pdf;

use crate::{cause, markdown};

const SCAN: &str = "q 612 0 0 792 0 0 cm /Scan Do Q\n";

/// A PDF with one content stream for each page, and further entries for its trailer.
fn pdf_with(pages: &[String], trailer: &str) -> Vec<u8> {
    let font = |name: &str, width: &str| {
        let widths = format!("/FirstChar 32/LastChar 126/Widths[{}]", width.repeat(95));
        format!("<</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding{widths}>>")
    };
    let stream = |keys: &str, data: &str| format!("<<{keys}/Length {}>>\nstream\n{data}\nendstream", data.len());
    let kids: Vec<String> = (0..pages.len()).map(|index| format!("{} 0 R", 8 + 2 * index)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Count {}/Kids[{}]>>", pages.len(), kids.join(" ")),
        font("Helvetica", "450 "),
        font("Courier", "600 "),
        stream("/Type/XObject/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8", "x"),
        "<</Title(Handbook)/CreationDate(D:20250314090000Z)>>".to_owned(),
        format!("<</Filter/Standard/V 1/R 2/P -4/O({0})/U({0})>>", "x".repeat(32)),
    ];
    for content in pages {
        let resources = "/Resources<</Font<</Body 3 0 R/Code 4 0 R>>/XObject<</Scan 5 0 R>>>>";
        let contents = objects.len() + 2;
        objects.push(format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{resources}/Contents {contents} 0 R>>"));
        objects.push(stream("", content));
    }
    let mut file = "%PDF-1.4\n".to_owned();
    let size = objects.len() + 1;
    let mut index = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (object, number) in objects.iter().zip(1..) {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{index}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{}\n%%EOF", file.len()).into()
}

fn pdf(pages: &[String]) -> Vec<u8> {
    pdf_with(pages, "")
}

/// Draws lines 12 points apart.
fn draw(font: &str, left: i32, top: i32, text: &str) -> String {
    let lines = text.lines().zip(0..);
    lines.map(|(line, index)| format!("BT /{font} Tf {left} {} Td ({line}) Tj ET\n", top - 12 * index)).collect()
}

fn body(left: i32, top: i32, text: &str) -> String {
    draw("Body 10", left, top, text)
}

#[track_caller]
fn check_page(parts: &[String], expected: &str) {
    assert_eq!(markdown(Pdf, pdf(&[parts.concat()])), format!("<!-- page 1 -->\n\n{expected}"));
}

#[test]
fn larger_text_is_a_heading() {
    check_page(
        &[draw("Body 20", 72, 700, "Plan"), draw("Body 14", 72, 670, "Billing"), body(72, 650, "Dana owns billing.")],
        "# Plan\n\n## Billing\n\nDana owns billing.",
    );
}

#[test]
fn a_word_cut_by_a_line_is_joined() {
    check_page(&[body(72, 700, "Dana approves each pay-\nment in person.")], "Dana approves each payment in person.");
}

#[test]
fn a_compound_keeps_its_hyphen() {
    check_page(&[body(72, 700, "On-call pay is for on-\ncall weeks.")], "On-call pay is for on-call weeks.");
}

#[test]
fn list_items_nest_by_their_indent() {
    check_page(
        &[body(72, 700, "1. Page the engineer"), body(90, 688, "- By phone"), body(72, 676, "2. Write it up")],
        "1. Page the engineer\n   - By phone\n2. Write it up",
    );
}

#[test]
fn columns_are_read_before_the_section_below() {
    let left = "The Lisbon office opens at\neight and it closes at six,\nand it has a front desk.";
    let right = "The Toronto office opens at\nnine and it closes at five,\nand it has a loading dock.";
    check_page(
        &[body(72, 700, left), body(220, 700, right), draw("Body 14", 72, 640, "Retention")],
        &format!("{}\n\n{}\n\n# Retention", left.replace('\n', " "), right.replace('\n', " ")),
    );
}

#[test]
fn a_wrapped_cell_stays_in_its_row() {
    check_page(
        &[
            body(72, 700, "Service\nGateway\n\nLedger"),
            body(200, 700, "Port\n8443\n\n5432"),
            body(300, 700, "Notes\nEnds TLS for\nall traffic\nBackup"),
        ],
        concat!(
            "| Service | Port | Notes |\n| --- | --- | --- |\n",
            "| Gateway | 8443 | Ends TLS for all traffic |\n| Ledger | 5432 | Backup |",
        ),
    );
}

#[test]
fn a_table_gets_its_header_again_on_the_next_page() {
    let first = body(72, 700, "Name\nAda\nBob") + &body(200, 700, "Age\n31\n42");
    let second = body(72, 700, "Cy\nDi\nEd") + &body(200, 700, "53\n64\n75");
    assert!(markdown(Pdf, pdf(&[first, second])).contains("page 2 -->\n\n| Name | Age |\n| --- | --- |\n| Cy | 53 |"));
}

#[test]
fn a_fixed_pitch_marks_code() {
    check_page(
        &[body(72, 700, "Run this:"), draw("Code 10", 72, 680, "# build"), draw("Code 10", 84, 668, "make")],
        "Run this:\n\n```\n# build\n  make\n```",
    );
}

#[test]
fn a_page_mark_waits_for_the_end_of_a_paragraph() {
    let pages = [body(72, 100, "Invoices go out on the"), body(72, 700, "third day.\n\nRefunds need approval.")];
    assert_eq!(
        markdown(Pdf, pdf(&pages)),
        "<!-- page 1 -->\n\nInvoices go out on the third day.\n\n<!-- page 2 -->\n\nRefunds need approval."
    );
}

#[test]
fn running_lines_are_left_out() {
    let page = |text, footer| body(72, 760, "Internal") + &body(72, 700, text) + &body(72, 40, footer);
    assert_eq!(
        markdown(Pdf, pdf(&[page("One.", "Handbook, 1"), page("Two.", "Handbook, 2")])),
        "<!-- page 1 -->\n\nOne.\n\n<!-- page 2 -->\n\nTwo."
    );
}

#[test]
fn the_information_gives_front_matter() {
    let file = pdf_with(&[body(72, 700, "Text.")], "/Info 6 0 R");
    assert!(markdown(Pdf, file).starts_with("---\ntitle: \"Handbook\"\nmodified: \"2025-03-14\"\n---\n"));
}

#[test]
fn a_scan_is_refused() {
    assert_eq!(cause(Pdf, pdf(&[SCAN.into()])), "it is scanned, and has no text; run OCR on it first");
}

#[test]
fn a_scan_is_read_after_ocr() {
    let text = "Dana Okafor owns billing, and approves every large refund.";
    check_page(&[SCAN.into(), "3 Tr\n".into(), body(72, 700, text)], text);
}

#[test]
fn scanned_pages_among_others_get_a_warning() {
    let document = cg_documents::read(Pdf, &pdf(&[body(72, 700, "Text."), SCAN.into(), SCAN.into()])).unwrap();
    assert_eq!(document.warnings, ["pages 2-3 are scanned, and have no text"]);
}

#[test]
fn an_encrypted_file_is_refused() {
    let file = pdf_with(&[body(72, 700, "Text.")], "/Encrypt 7 0 R/ID[(a)(a)]");
    assert_eq!(cause(Pdf, file), "it is encrypted; save it without a password");
}

#[test]
fn a_cut_file_is_damaged() {
    assert!(cause(Pdf, &pdf(&[body(72, 700, "Text.")])[..40]).starts_with("it is damaged: "));
}
