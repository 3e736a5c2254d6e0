//! Tells a page's content from the site around it.

use htmd::node::Node;

use super::{attribute, children, tag, text};
use crate::pattern;

/// The default drops only what is never shown as text.
#[derive(Default)]
pub struct Filter {
    /// The length of the page's text, if the HTML is a whole page.
    page_letters: Option<usize>,
}

impl Filter {
    pub fn for_page(root: &Node) -> Self {
        Self { page_letters: Some(letters(root)) }
    }

    pub fn drops(&self, node: &Node) -> bool {
        if is_unseen(node) || is_permalink(node) {
            return true;
        }
        let Some(page_letters) = self.page_letters else { return false };
        // A name is only a hint: a wrapper with the class "sidebar" may hold the whole article.
        is_navigation(node) || (looks_like_site(node) && letters(node) * 2 < page_letters)
    }
}

/// The part that the page marks as its main one, if that holds most of its prose. Otherwise the whole page.
pub fn content<'a>(root: &Node<'a>) -> Node<'a> {
    let prose = |node: &Node| letters(node).saturating_sub(link_letters(node));
    let main = root.find(|node| tag(node) == "main" || attribute(node, "role") == "main");
    main.filter(|main| prose(main) * 2 > prose(root)).unwrap_or_else(|| root.clone())
}

fn letters(node: &Node) -> usize {
    if is_unseen(node) {
        return 0;
    }
    node.text().map_or_else(|| children(node).map(|child| letters(&child)).sum(), |text| text.trim().len())
}

fn is_unseen(node: &Node) -> bool {
    matches!(
        tag(node),
        "head" | "title" | "script" | "style" | "noscript" | "template" | "svg" | "canvas" | "iframe" | "select"
    ) || matches!(tag(node), "video" | "audio" | "annotation" | "annotation-xml")
}

/// The "¶" or "#" that links to the heading it stands in.
fn is_permalink(node: &Node) -> bool {
    tag(node) == "a"
        && attribute(node, "href").contains('#')
        && matches!(text(node).trim(), "¶" | "#" | "§" | "🔗" | "↩" | "↩︎" | "\u{f0c1}")
}

fn is_navigation(node: &Node) -> bool {
    tag(node) == "nav" || matches!(attribute(node, "role").as_str(), "navigation" | "search" | "menu" | "menubar")
}

fn looks_like_site(node: &Node) -> bool {
    let name = tag(node);
    if name.is_empty() || is_heading(node) {
        return false;
    }
    let is_hidden = node.attr("hidden").is_some()
        || attribute(node, "aria-hidden") == "true"
        || attribute(node, "style").replace(' ', "").contains("display:none");
    let role = attribute(node, "role");
    if (is_hidden && role != "tabpanel") || name == "dialog" || role.ends_with("dialog") || role == "contentinfo" {
        return true;
    }
    if name == "button" {
        // The button of an accordion holds its question.
        return node.attr("aria-expanded").is_none() || !is_in_content(node);
    }
    // LibreOffice marks running headers and footers with a title.
    if name == "div" && matches!(attribute(node, "title").as_str(), "header" | "footer") {
        return true;
    }
    if name == "ul" && is_in(node, |outer| tag(outer) == "header") && link_letters(node) * 2 > letters(node) {
        return true;
    }
    let names = format!("{name} {role} {} {}", attribute(node, "id"), attribute(node, "class"));
    let furniture = pattern!(concat!(
        r"(^| )((site|top|main|page)[-_]?)?(nav|navbar|navigation|navheader|navfooter|breadcrumbs?|toc|skip-link",
        r"|skip-to-content|sr-only|visually-hidden|mw-editsection|sphinxsidebar|linenos)( |$)",
        r"|(cookies?|consent|gdpr)[-_]?(banner|bar|notice|consent|popup|modal|dialog)|onetrust|cookiebot",
    ));
    let is_section = || node.find(is_heading).is_some() && link_letters(node) * 2 < letters(node);
    if furniture.is_match(&names) {
        // An id is often made from a section's heading, which may well be "Navigation".
        return !is_section() || (names.contains("cookie") && node.find(|inner| tag(inner) == "button").is_some());
    }
    let is_margin = pattern!(r"(^| )((site|page)[-_])?(header|footer|banner|aside|sidebar|menu|related)( |$)");
    if matches!(name, "tr" | "td" | "th" | "span") || !is_margin.is_match(&names) || is_in_content(node) {
        return false;
    }
    name == "footer" || (link_letters(node) * 2 > letters(node) && node.find(|inner| tag(inner) == "h1").is_none())
}

fn is_in_content(node: &Node) -> bool {
    is_in(node, |outer| {
        matches!(tag(outer), "main" | "article" | "section" | "blockquote") || attribute(outer, "role") == "main"
    })
}

fn is_in(node: &Node, is_wanted: impl Fn(&Node) -> bool) -> bool {
    std::iter::successors(node.parent(), Node::parent).any(|outer| is_wanted(&outer))
}

fn link_letters(node: &Node) -> usize {
    let is_link = tag(node) == "a" && node.attr("href").is_some();
    if is_link { letters(node) } else { children(node).map(|child| link_letters(&child)).sum() }
}

pub fn is_heading(node: &Node) -> bool {
    matches!(tag(node), "h1" | "h2" | "h3" | "h4" | "h5" | "h6")
}
