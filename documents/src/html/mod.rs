//! HTML pages. AsciiDoc and Org are rendered to HTML first, and end up here too.
//!
//! `htmd` builds the tree. Its own writer is not used, because it escapes prose and keeps styling.

mod blocks;
mod clutter;
mod table;

use htmd::HtmlToMarkdown;
use htmd::node::{Node, Tree};

use crate::markdown::{self, FrontMatter};
use crate::{Document, cause};

/// Names of `meta` tags that date a page, best first.
const DATE_NAMES: [&str; 8] = [
    "article:published_time",
    "date",
    "dcterms.date",
    "dc.date",
    "datepublished",
    "changed",
    "dcterms.created",
    "created",
];

pub fn read(html: &str) -> Result<Document, String> {
    let tree = parse(html)?;
    let root = tree.root();
    let title = root.find(|node| tag(node) == "title" && node.parent().is_some_and(|parent| tag(&parent) != "svg"));
    let front = FrontMatter {
        modified: None,
        title: title.map(|title| text(&title)).or_else(|| meta(&root, "og:title")),
        date: DATE_NAMES.iter().find_map(|name| meta(&root, name)),
    };
    let filter = clutter::Filter::for_page(&root);
    let content = clutter::content(&root);
    let mut written = blocks::of(&content, &filter);
    // A page may keep its headline above its main part.
    let is_headline = |node: &Node| tag(node) == "h1";
    if content.find(is_headline).is_none()
        && let Some(headline) = root.find(is_headline)
    {
        written.insert(0, markdown::heading(1, &blocks::of(&headline, &filter).join(" ")));
    }
    Ok(markdown::document(front, &written))
}

/// The blocks of HTML that was rendered from another format, and so has no site around it.
pub fn fragment(html: &str) -> Result<Vec<String>, String> {
    Ok(blocks::of(&parse(html)?.root(), &clutter::Filter::default()))
}

fn parse(html: &str) -> Result<Tree, String> {
    // In XHTML these may close themselves. An HTML parser would take the rest of the page as their content.
    let html = crate::pattern!(r"(?i)<(script|title|style|textarea|iframe)\b[^<>]*/>").replace_all(html, "");
    HtmlToMarkdown::new().html_to_tree(&html).map_err(cause::damaged)
}

fn meta(root: &Node, name: &str) -> Option<String> {
    let is_named = |node: &Node| ["name", "property", "itemprop"].iter().any(|key| attribute(node, key) == name);
    let content = root.find(|node| tag(node) == "meta" && is_named(node))?.attr("content")?.to_string();
    // LibreOffice writes a bare time for a date that it does not know.
    (!content.starts_with("00")).then_some(content)
}

fn tag<'a>(node: &'a Node) -> &'a str {
    node.tag_name().unwrap_or_default()
}

/// An attribute's value in lower case, or nothing if it is absent.
fn attribute(node: &Node, name: &str) -> String {
    node.attr(name).map(|value| value.to_lowercase()).unwrap_or_default()
}

fn children<'a>(node: &Node<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    std::iter::successors(node.first_child(), Node::next_sibling)
}

/// The text under a node, with its white space.
fn text(node: &Node) -> String {
    match tag(node) {
        "br" => "\n".to_owned(),
        "script" | "style" | "button" => String::new(),
        name => {
            let own = node.text().map(|text| text.to_string());
            let mut text = own.unwrap_or_else(|| children(node).map(|child| text(&child)).collect());
            // Some highlighters put each line of code in a block of its own.
            if matches!(name, "div" | "p") && !text.ends_with('\n') {
                text.push('\n');
            }
            text
        }
    }
}
