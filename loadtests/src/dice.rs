//! Made-up sentences and questions.

const NOUNS: &str = "service invoice customer server report backup meeting release contract warehouse ticket budget driver \
    garden schedule printer kitchen supplier database laptop holiday bridge sensor library payment engine market doctor \
    window letter camera teacher river festival battery airport museum recipe violin glacier";
const VERBS: &str = "checks moves delays replaces approves cancels repairs orders reviews visits paints measures";

/// Seeded, so that every run has the same texts.
pub struct Dice(pub u64);

impl Dice {
    /// Low numbers are likelier, as common words are.
    fn skewed(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((count + 1) as f64).powf((self.0 >> 11) as f64 / (1_u64 << 53) as f64) as usize - 1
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
