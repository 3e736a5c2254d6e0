//! Walks an HTML tree and writes its blocks.

use htmd::node::Node;

use super::clutter::{Filter, is_heading};
use super::{attribute, children, table, tag, text};
use crate::{markdown, pattern};

/// The blocks under a node.
pub fn of(node: &Node, filter: &Filter) -> Vec<String> {
    let mut writer = Writer { filter, blocks: Vec::new(), paragraph: String::new() };
    writer.visit_children(node);
    writer.end_paragraph();
    writer.blocks
}

struct Writer<'a> {
    filter: &'a Filter,
    blocks: Vec<String>,
    /// The text since the last block ended.
    paragraph: String,
}

impl Writer<'_> {
    fn end_paragraph(&mut self) {
        let text = std::mem::take(&mut self.paragraph);
        // Two line breaks in a row stand for a new paragraph.
        let paragraphs = pattern!(r"\n\s*\n").split(&text).map(markdown::paragraph);
        self.blocks.extend(paragraphs.filter(|paragraph| !paragraph.is_empty()));
    }

    fn push(&mut self, block: String) {
        self.end_paragraph();
        if !block.is_empty() {
            self.blocks.push(block);
        }
    }

    fn visit_children(&mut self, node: &Node) {
        for child in children(node) {
            self.visit(&child);
        }
    }

    fn visit(&mut self, node: &Node) {
        if let Some(text) = node.text() {
            self.paragraph += &text.replace('\n', " ");
            return;
        }
        if self.filter.drops(node) {
            return;
        }
        match tag(node) {
            name if is_heading(node) => {
                let level = name.trim_start_matches('h').parse().unwrap_or(1);
                self.push(markdown::heading(level, &of(node, self.filter).join(" ")));
            }
            "br" => self.paragraph.push('\n'),
            "pre" => self.push(markdown::fence(&language(node), &text(node))),
            "code" | "tt" | "kbd" | "samp" if node.find(|inner| tag(inner) == "pre").is_none() => {
                self.paragraph += &markdown::code_span(&text(node).replace('\n', " "));
            }
            "ul" | "ol" => self.push_list(node),
            "dl" => self.definitions(node),
            "blockquote" => self.push(markdown::quote(&of(node, self.filter))),
            "table" => self.push(table::write(node, self.filter)),
            "input" if attribute(node, "type") == "checkbox" && is_in_item(node) => {
                self.paragraph += if node.attr("checked").is_some() { "[x] " } else { "[ ] " };
            }
            // Without its mark, struck-out text would read as true, and 10² as 102.
            "del" | "s" | "strike" => self.enclose("~~", node, "~~"),
            "sup" if text(node).trim().parse::<i32>().is_ok() => self.enclose("^", node, ""),
            "address" | "article" | "aside" | "caption" | "center" | "dd" | "details" | "div" | "dt" | "fieldset"
            | "figcaption" | "figure" | "footer" | "form" | "header" | "hr" | "legend" | "li" | "main" | "p"
            | "section" | "summary" => {
                self.end_paragraph();
                self.visit_children(node);
                self.end_paragraph();
            }
            _ => self.visit_children(node),
        }
    }

    fn enclose(&mut self, before: &str, node: &Node, after: &str) {
        self.paragraph += before;
        self.visit_children(node);
        self.paragraph += after;
    }

    /// Word processors end a list to nest another, which they wrap in a list with no items, and then start it again.
    fn push_list(&mut self, node: &Node) {
        self.end_paragraph();
        let has_items = children(node).any(|child| !matches!(tag(&child), "" | "ul" | "ol"));
        let list = if has_items { self.list(node) } else { markdown::list(of(node, self.filter)) };
        match self.blocks.last_mut().filter(|last| markdown::is_list(last) && !list.is_empty()) {
            Some(outer) if !has_items => {
                let indent = if outer.starts_with('-') { "\n  " } else { "\n   " };
                *outer += &format!("\n{list}").replace('\n', indent);
            }
            Some(start) if start.starts_with('-') && list.starts_with('-') => *start += &format!("\n{list}"),
            _ => self.push(list),
        }
    }

    fn list(&self, node: &Node) -> String {
        let mut items: Vec<Vec<String>> = Vec::new();
        for child in children(node).filter(|child| !self.filter.drops(child)) {
            if tag(&child) == "li" {
                items.push(of(&child, self.filter));
                continue;
            }
            // Editors often put a nested list beside its item, not inside it.
            let mut writer = Writer { filter: self.filter, blocks: Vec::new(), paragraph: String::new() };
            writer.visit(&child);
            writer.end_paragraph();
            match items.last_mut() {
                Some(item) => item.append(&mut writer.blocks),
                None if writer.blocks.is_empty() => {}
                None => items.push(writer.blocks),
            }
        }
        let start: u32 = attribute(node, "start").parse().unwrap_or(1);
        markdown::list(items.iter().zip(u64::from(start)..).map(|(blocks, number)| {
            let marker = if tag(node) == "ol" { format!("{number}.") } else { "-".to_owned() };
            markdown::item(&marker, blocks)
        }))
    }

    /// Keeps each term in one paragraph with the start of its definition.
    fn definitions(&mut self, node: &Node) {
        let mut terms = Vec::new();
        for child in children(node).filter(|child| !self.filter.drops(child)) {
            match tag(&child) {
                "dt" => terms.push(markdown::cell(&of(&child, self.filter))),
                "dd" => self.push(markdown::labelled(&std::mem::take(&mut terms).join(", "), &of(&child, self.filter))),
                "div" => self.definitions(&child),
                _ => self.visit(&child),
            }
        }
        self.push(terms.join(", "));
    }
}

fn is_in_item(node: &Node) -> bool {
    std::iter::successors(node.parent(), Node::parent).take(3).any(|outer| matches!(tag(&outer), "li" | "td"))
}

/// Highlighters name the language in a class, on the code or on a wrapper around it.
fn language(pre: &Node) -> String {
    let code = children(pre).find(|child| tag(child) == "code");
    let mut nodes = code.into_iter().chain(std::iter::successors(Some(pre.clone()), Node::parent).take(3));
    let named = nodes.find_map(|node| {
        let class = attribute(&node, "class");
        Some(pattern!(r"\b(?:language|lang|highlight)-([\w+#-]+)").captures(&class)?.get(1)?.as_str().to_owned())
    });
    named.filter(|name| name != "default" && name != "none").unwrap_or_default()
}
