//! Knows text that somebody has hidden, archived or edited when its file brings it again, cut or placed otherwise.

use std::collections::{HashMap, HashSet};

use crate::evolution::Imported;

/// A shorter sentence may be anywhere by chance.
const TELLING_BYTES_MIN: usize = 20;

fn sentences(text: &str) -> HashSet<&str> {
    let all = text.lines().flat_map(|line| line.split(". ")).flat_map(|it| it.split('。'));
    all.map(|it| it.trim().trim_end_matches('.')).filter(|it| !it.is_empty()).collect()
}

#[derive(Default)]
pub struct Withdrawn<'a> {
    /// Each text's sentences, by its file's thread and its longest.
    whole: HashMap<(i64, &'a str), Vec<HashSet<&'a str>>>,
    /// By section.
    telling: HashSet<(Option<&'a str>, &'a str)>,
}

impl<'a> Withdrawn<'a> {
    pub fn add(&mut self, thread: i64, mark: &'a Imported, text: &'a str) {
        let all = sentences(text);
        let telling = all.iter().filter(|it| it.len() >= TELLING_BYTES_MIN && !it.starts_with('#'));
        self.telling.extend(telling.map(|it| (mark.section.as_deref(), *it)));
        if let Some(longest) = all.iter().copied().max_by_key(|it| (!it.starts_with('#'), it.len())) {
            self.whole.entry((thread, longest)).or_default().push(all);
        }
    }

    /// For a piece that is still in recall, once all withdrawn ones are added. What it says gives nothing away.
    pub fn excuse(&mut self, mark: &'a Imported, text: &'a str) {
        for sentence in sentences(text) {
            self.telling.remove(&(mark.section.as_deref(), sentence));
        }
    }

    /// Whether `text` has all of one under the same headings, or a sentence of one from the same section.
    pub fn is_in(&self, thread: i64, mark: &Imported, text: &str) -> bool {
        let all = if self.whole.is_empty() { HashSet::new() } else { sentences(text) };
        all.iter().any(|it| {
            self.telling.contains(&(mark.section.as_deref(), it))
                || self.whole.get(&(thread, it)).into_iter().flatten().any(|old| old.is_subset(&all))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_counts_within_its_section_and_the_whole_within_its_file() {
        let [own, other] = ["own", "other"].map(|it| Imported { section: Some(it.into()), ..Imported::default() });
        let mut withdrawn = Withdrawn::default();
        withdrawn.add(1, &own, "## Plans for the coming year\n\nThe merger is very near. Hush.");
        let part = "## Plans for the coming year\n\nThe merger is very near.";
        let cases = [
            (1, &own, part, true),
            (1, &own, "## Plans for the coming year\n\nHush. A picnic is planned.", false),
            (1, &other, part, false),
            (1, &other, &format!("{part}\nHush. More."), true),
            (2, &other, &format!("{part}\nHush."), false),
        ];
        for (thread, mark, text, expected) in cases {
            assert_eq!(withdrawn.is_in(thread, mark, text), expected, "{text}");
        }
        withdrawn.excuse(&own, "The merger is very near. We all know.");
        assert!(!withdrawn.is_in(1, &own, part));
    }
}
