//! Made-up texts and questions.

use fastrand::Rng;
use sha2::{Digest, Sha256};

const NOUNS: &str = "service invoice customer server report backup meeting release contract warehouse ticket budget driver \
    garden schedule printer kitchen supplier database laptop holiday bridge sensor library payment engine market doctor \
    window letter camera teacher river festival battery airport museum recipe violin glacier";
const VERBS: &str = "checks moves delays replaces approves cancels repairs orders reviews visits paints measures";

/// Seeded, so that every run has the same texts.
pub struct Dice(Rng);

impl Dice {
    pub fn seeded(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    /// Seeded with a digest of `name`.
    pub fn named(name: &str) -> Self {
        Self::seeded(Sha256::digest(name).iter().take(8).fold(0, |seed, byte| seed << 8 | u64::from(*byte)))
    }

    pub fn fraction(&mut self) -> f64 {
        self.0.f64()
    }

    /// 0 if `count` is 0.
    pub fn below(&mut self, count: usize) -> usize {
        self.0.usize(..count.max(1))
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        self.0.choice(items)
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        self.0.shuffle(items);
    }

    /// Low numbers are likelier, as common words are.
    fn skewed(&mut self, count: usize) -> usize {
        ((count + 1) as f64).powf(self.fraction()) as usize - 1
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        words.split_whitespace().nth(self.skewed(words.split_whitespace().count())).unwrap_or_default()
    }

    pub fn sentence(&mut self) -> String {
        let [a, b, c, d] = [(); 4].map(|()| self.word(NOUNS));
        format!(
            "The {a} of unit {} {} the {b} {c} near the {d} in room {}.",
            self.skewed(20_000),
            self.word(VERBS),
            self.skewed(900)
        )
    }

    pub fn paragraph(&mut self, sentences: usize) -> String {
        Vec::from_iter((0..sentences).map(|_| self.sentence())).join(" ")
    }

    /// Markdown of a little over `bytes`.
    pub fn document(&mut self, bytes: usize) -> String {
        let mut text = String::new();
        while text.len() < bytes {
            text += &match self.below(4) {
                0 => format!("## The {} of unit {}\n\n", self.word(NOUNS), self.below(20_000)),
                1 => format!("- {}\n- {}\n\n", self.sentence(), self.sentence()),
                _ => format!("{}\n\n", self.paragraph(3)),
            };
        }
        text
    }

    /// A templated report, in which only the first line varies.
    pub fn report(&mut self) -> String {
        let checks: String = (0..50).map(|step| format!("- check step{step}x passed\n")).collect();
        format!("Run {} report.\n{checks}", self.below(1_000_000))
    }

    /// Mostly a line or a paragraph. Some are restated or templated, and a few are documents of up to 100 kB.
    pub fn memory(&mut self) -> String {
        match self.below(1_000) {
            0 => self.document(100_000),
            1..20 => self.document(3_000),
            20..40 => self.report(),
            40..70 => format!("The queue depth is {}.", self.below(100)),
            70..270 => self.paragraph(5),
            _ => self.sentence(),
        }
    }

    pub fn question(&mut self) -> String {
        format!(
            "Which {} {} the {} near the {}?",
            self.word(NOUNS),
            self.word(VERBS),
            self.word(NOUNS),
            self.word(NOUNS)
        )
    }
}
