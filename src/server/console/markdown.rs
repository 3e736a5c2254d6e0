//! Renders stored Markdown. Its HTML is shown as text, it loads nothing, and it links only to web addresses.

use pulldown_cmark::{Alignment, Event, HeadingLevel, Options, Parser, Tag, TagEnd, html};

use super::display::Words;

fn parse(markdown: &str) -> Parser<'_> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
}

/// The result is safe to put in a page unescaped.
pub fn to_html(markdown: &str) -> String {
    // For each open link, whether it is rendered as one.
    let mut links = Vec::new();
    let events = parse(markdown).filter_map(|event| {
        Some(match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::Link { ref dest_url, .. }) => {
                links.push(dest_url.is_web_address());
                links.last().filter(|is_kept| **is_kept).map(|_| event)?
            }
            Event::End(TagEnd::Link) => links.pop().filter(|is_kept| *is_kept).map(|_| event)?,
            Event::Start(Tag::Image { .. }) => Event::Text("[image: ".into()),
            Event::End(TagEnd::Image) => Event::Text("]".into()),
            // A fence's language would become a class.
            Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => Event::InlineHtml("<pre><code>".into()),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            // Alignment would become an inline style, which the content security policy forbids.
            Event::Start(Tag::Table(columns)) => Event::Start(Tag::Table(vec![Alignment::None; columns.len()])),
            Event::Start(Tag::Heading { level, .. }) => {
                Event::Start(Tag::Heading { level: demoted(level), id: None, classes: Vec::new(), attrs: Vec::new() })
            }
            Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(demoted(level))),
            other => other,
        })
    });
    let mut rendered = String::new();
    html::push_html(&mut rendered, events);
    rendered
}

/// The page's own headings take the first two levels.
fn demoted(level: HeadingLevel) -> HeadingLevel {
    if level <= HeadingLevel::H2 { HeadingLevel::H3 } else { HeadingLevel::H4 }
}

/// The words without their markup, for a row of a list.
pub fn to_plain(markdown: &str) -> String {
    let mut plain = String::new();
    let mut has_only_headings = true;
    for event in parse(markdown) {
        match event {
            // An imported section starts with the path of its headings, which is the same for a whole file.
            Event::Start(Tag::Heading { .. }) if has_only_headings => plain.clear(),
            Event::Start(Tag::Paragraph | Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::List(_) | Tag::Table(_)) => {
                has_only_headings = false;
            }
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => plain += &text,
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link) => {}
            Event::End(TagEnd::Heading(_)) => plain += " — ",
            Event::End(TagEnd::Paragraph) if plain.ends_with(char::is_alphanumeric) => plain += " — ",
            Event::End(TagEnd::TableCell) => plain += " · ",
            Event::Start(Tag::Item) => plain += " • ",
            Event::End(_) | Event::SoftBreak | Event::HardBreak => plain.push(' '),
            _ => {}
        }
    }
    plain.trim_matches([' ', '—', '·', '•']).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn html_is_shown_as_text() {
        assert_eq!(to_html("A <b onclick=x>b</b>"), "<p>A &lt;b onclick=x&gt;b&lt;/b&gt;</p>\n");
        assert_eq!(to_html("<script>x</script>"), "<pre><code>&lt;script&gt;x&lt;/script&gt;</code></pre>\n");
    }

    #[test]
    fn only_a_web_address_becomes_a_link() {
        for address in ["javascript:alert(1)", "data:text/html,x", "/console/keys", "//example.com", "JaVa&#9;script:x"]
        {
            assert_eq!(to_html(&format!("[here]({address})")), "<p>here</p>\n", "{address}");
        }
        assert_eq!(to_html("[here](https://example.com)"), "<p><a href=\"https://example.com\">here</a></p>\n");
    }

    #[test]
    fn an_image_is_named_and_not_loaded() {
        assert_eq!(to_html("![A chart](https://example.com/a.png)"), "<p>[image: A chart]</p>\n");
    }

    #[test]
    fn an_aligned_table_has_no_inline_style() {
        assert!(to_html("| a |\n|--:|\n| 1 |").contains("<td>1</td>"));
    }

    #[test]
    fn plain_text_starts_at_the_innermost_heading() {
        assert_eq!(to_plain("# Guide\n## Setup\nRun it."), "Setup — Run it.");
    }

    #[test]
    fn plain_text_has_no_markup() {
        assert_eq!(to_plain("## Setup\n\nRun **`make`**, then [this](x.md)."), "Setup — Run make, then this.");
    }
}
