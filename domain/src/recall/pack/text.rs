//! A pack as a model reads it: a line for each passage, labelled and quoted.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use serde::{Deserialize, Serialize};

use super::Entry;
use crate::{
    memories::{ValidationStatus, VisibleMemory},
    recall::{hits::Hit, passage::Excerpt},
    text::{self, ELLIPSIS, FRAME_TAG},
};

/// A longer source would cost more tokens than the memory's id, by which it can be looked up.
const SOURCE_CHARS_MAX: usize = 160;

/// How much attribution each line has. A small budget gets less. Saved packs store these names.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Labels {
    /// The date, the author and the source.
    Full,
    /// The date and the author.
    #[default]
    Short,
    None,
    /// No label, and no `FRAME_TAG` around the pack.
    Bare,
}

impl Labels {
    pub(crate) fn of(self, memory: &VisibleMemory) -> String {
        if matches!(self, Self::None | Self::Bare) {
            return String::new();
        }
        let mut label = format!("{} {}", memory.day(), text::quote(&memory.author_name));
        if memory.is_of_another_org() {
            label = format!("{label} of org {}", text::quote(memory.access_attrs.owner.org.as_str()));
        }
        if self == Self::Short {
            return format!("{label}: ");
        }
        let named = Some(memory.citation()).filter(|it| (1..=SOURCE_CHARS_MAX).contains(&it.chars().count()));
        format!("{label} {}: ", named.map_or_else(|| memory.id.to_string(), |it| text::quote(&it)))
    }

    pub(crate) fn frame(self, lines: &str) -> String {
        if self == Self::Bare { lines.trim_end().into() } else { format!("<{FRAME_TAG}>\n{lines}</{FRAME_TAG}>") }
    }
}

impl Entry {
    /// The status markers that end the entry's line. A marker applies to one claim, so a marked claim has its own line.
    pub(super) fn marks(&self) -> String {
        let status = match self.claim.validation_status() {
            // Another org's approval of its own claim must not read like a review by the reader's teammates.
            ValidationStatus::Attested | ValidationStatus::Trusted if self.claim.memory.has_others_votes() => {
                ValidationStatus::Unreviewed
            }
            status => status,
        };
        let marks = [
            (status == ValidationStatus::Challenged, " (challenged)"),
            (status == ValidationStatus::Attested, " (attested)"),
            (status == ValidationStatus::Trusted, " (trusted)"),
            (!self.saved.conflicts_with.is_empty(), " (disputed)"),
            (self.saved.superseded_by.is_some(), " (superseded)"),
        ];
        marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect()
    }

    /// Whether the entry needs its own line instead of being part of a passage.
    pub(super) fn needs_own_line(&self) -> bool {
        self.saved.range.is_none() || !self.marks().is_empty()
    }

    pub(super) fn line(&self, labels: Labels) -> String {
        line(&labels.of(&self.claim.memory), &self.statement(), &self.marks())
    }
}

fn line(label: &str, passage: &str, marks: &str) -> String {
    format!("{label}{}{marks}\n", text::quote(passage))
}

/// The lines come in the order of `entries`. Excerpts that would have the same label are one passage, in the order in
/// which they occurred.
pub(super) fn render(entries: &[Entry], excerpts: &[Excerpt], labels: Labels) -> String {
    let shown: HashSet<_> =
        excerpts.iter().flat_map(|it| it.ranges.iter().map(|range| (it.memory.id, range.start))).collect();
    // A claim that had a marker when the pack was saved is in no excerpt, and may have lost the marker since.
    let is_in_a_passage =
        |entry: &Entry| entry.saved.range.as_ref().is_some_and(|it| shown.contains(&(entry.saved.memory, it.start)));
    let own_line = |entry: &Entry| (entry.needs_own_line() || !is_in_a_passage(entry)).then(|| entry.line(labels));
    let own_lines: Vec<_> = entries.iter().map(own_line).collect();
    let apart = entries.iter().zip(&own_lines).filter(|(_, line)| line.is_some()).map(|(entry, _)| &entry.saved);
    let apart: Vec<_> = apart.filter_map(|it| Some((it.memory, it.range.clone()?))).collect();
    let mut label_of = HashMap::new();
    let mut passages = HashMap::<_, Vec<_>>::new();
    for excerpt in excerpts {
        let id = excerpt.memory.id;
        let is_apart = |range: &Range<usize>| apart.iter().any(|(of, it)| *of == id && it.contains(&range.start));
        let ranges = excerpt.ranges.iter().filter(|range| !is_apart(range)).cloned().collect();
        let label = labels.of(&excerpt.memory);
        passages.entry(label.clone()).or_default().push(Excerpt { ranges, ..excerpt.clone() });
        label_of.insert(id, label);
    }
    let mut lines = String::new();
    for (entry, own_line) in entries.iter().zip(own_lines) {
        let id = entry.saved.memory;
        let mut passage_of = |memory| {
            let (label, excerpts) = passages.remove_entry(label_of.get(&memory)?)?;
            Some(join(excerpts)).filter(|it| !it.is_empty()).map(|passage| line(&label, &passage, ""))
        };
        let question = excerpts.iter().find(|it| it.reply == Some(id));
        lines.extend(question.and_then(|it| passage_of(it.memory.id)));
        lines.extend(own_line);
        lines.extend(passage_of(id));
    }
    if lines.is_empty() { lines } else { labels.frame(&lines) }
}

fn join(mut excerpts: Vec<Excerpt>) -> String {
    excerpts.sort_by_key(|it| (it.memory.occurred_at, it.memory.id));
    let mut passage = String::new();
    let mut awaited = None;
    for excerpt in excerpts.iter().filter(|it| !it.ranges.is_empty()) {
        if awaited == Some(excerpt.memory.id) {
            passage.push('\n');
        } else if !passage.is_empty() {
            passage.extend([' ', ELLIPSIS, ' ']);
        }
        passage.push_str(&excerpt.text());
        awaited = excerpt.reply;
    }
    passage
}

/// Hits as a model reads them, with no budget.
pub fn quoted(hits: &[Hit]) -> String {
    let mut lines = Vec::new();
    for hit in hits {
        let marks = Entry::new(hit, Vec::new()).marks();
        let passage = if marks.is_empty() { hit.passage_or_claim() } else { hit.claim.in_full() };
        let line = line(&Labels::Full.of(&hit.claim.memory), &passage, &marks);
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    if lines.is_empty() { String::new() } else { Labels::Full.frame(&lines.concat()) }
}
