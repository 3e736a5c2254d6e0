//! A graph as a Mermaid flowchart.

use super::{format::Kind, provider::Graph};

/// Escapes all but letters, digits and plain punctuation as entities, so that a label cannot inject Mermaid syntax.
fn label(text: &str) -> String {
    let safe = |c: char| {
        if c.is_alphanumeric() || " .,-/?!:'".contains(c) { c.to_string() } else { format!("#{};", c as u32) }
    };
    format!("\"{}\"", String::from_iter(crate::text::shorten(&crate::text::one_line(text), 80).chars().map(safe)))
}

impl Graph {
    pub fn mermaid(&self) -> String {
        let nodes = self.nodes.iter().enumerate().map(|(at, node)| {
            let (open, close) = match node.kind {
                Kind::Action { .. } => ("[", "]"),
                Kind::Gate { .. } => ("{{", "}}"),
                Kind::Subgraph { .. } => ("[[", "]]"),
                Kind::Terminal { .. } => ("([", "])"),
            };
            format!(
                "\n  n{at}{open}{}{close}",
                label(Some(node.label()).filter(|it| !it.trim().is_empty()).unwrap_or(&node.id))
            )
        });
        let edges = self.edges.iter().filter_map(|edge| {
            let condition = Some(edge.condition()).filter(|it| !it.is_empty()).map(|it| format!("|{}|", label(&it)));
            let arrow = if edge.is_repeat() { "-.->" } else { "-->" };
            Some(format!(
                "\n  n{} {arrow}{} n{}",
                self.places.get(&edge.from)?,
                condition.unwrap_or_default(),
                self.places.get(&edge.to)?
            ))
        });
        format!("flowchart TD{}", String::from_iter(nodes.chain(edges)))
    }
}
