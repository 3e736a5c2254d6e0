//! Suite files: JSON Lines, which may be gzipped, with one corpus and its labelled questions on each line.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use serde::Deserialize;

/// Every Nth question of a mixed corpus is asked.
const MIXED_STRIDE: usize = 3;
const MIXED_CORPORA: usize = 5;
/// A corpus borrows every Nth question of another suite, up to one for every `BORROWED_SHARE` of its own.
const BORROWED_STRIDE: usize = 3;
const BORROWED_SHARE: usize = 10;

pub struct Suite {
    pub name: String,
    pub corpora: Vec<Corpus>,
}

#[derive(Clone, Default, Deserialize)]
pub struct Corpus {
    pub memories: Vec<Memory>,
    pub questions: Vec<Question>,
}

#[derive(Clone, Deserialize)]
pub struct Memory {
    pub id: String,
    pub content: String,
    #[serde(default)]
    pub source_uri: String,
    pub occurred_at: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Question {
    pub query: String,
    /// The ids of the memories that answer it.
    #[serde(default)]
    pub evidence: Vec<String>,
    /// Words that the answering sentence holds.
    #[serde(default)]
    pub answers: Vec<String>,
    pub absent: Option<Absent>,
    /// The cross-validation group, so that no question is tested on weights that were fitted to its corpus.
    #[serde(skip)]
    pub group: usize,
}

/// Why a question has no answer in its corpus.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Absent {
    /// On the corpus's subjects, with no answer in it.
    Near,
    /// About something else.
    Far,
    /// The conversation that answers it was removed from its candidates.
    #[serde(skip)]
    Withheld,
    /// The question comes from another suite.
    #[serde(skip)]
    Borrowed,
}

impl Suite {
    pub fn read(path: &Path) -> Result<Self> {
        let shown = path.display();
        let file = File::open(path).with_context(|| format!("cannot read {shown}"))?;
        let is_gzipped = path.extension().is_some_and(|it| it == "gz");
        let reader: Box<dyn Read> = if is_gzipped { Box::new(GzDecoder::new(file)) } else { Box::new(file) };
        let text = std::io::read_to_string(reader).with_context(|| format!("cannot read {shown}"))?;
        let mut corpora = Vec::new();
        for (line, number) in text.lines().map(cg_domain::text::trim).zip(1..).filter(|(line, _)| !line.is_empty()) {
            let corpus: Corpus =
                serde_json::from_str(line).with_context(|| format!("{shown}:{number} is no corpus"))?;
            for Question { query, evidence, answers, absent, .. } in &corpus.questions {
                let is_labelled = absent.is_some() || !evidence.is_empty() || !answers.is_empty();
                ensure!(is_labelled, "{shown}:{number}: {query:?} needs `evidence`, `answers` or `absent`");
            }
            corpora.push(corpus);
        }
        ensure!(corpora.iter().any(|it| !it.questions.is_empty()), "{shown} has no questions");
        // A suite of one corpus can only be split by question.
        let is_single = corpora.len() == 1;
        for (place, corpus) in corpora.iter_mut().enumerate() {
            let questions = corpus.questions.iter_mut().enumerate();
            questions.for_each(|(number, question)| question.group = if is_single { number } else { place });
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self { name: name.split('.').next().unwrap_or_default().into(), corpora })
    }

    /// Corpora that each join one corpus of every suite with `evidence` labels. Real stores mix chats, notes and
    /// documents, and only here do those compete for one question.
    pub fn mixed(suites: &[Self]) -> Self {
        let join = |place: usize| {
            let mut mixed = Corpus::default();
            for suite in suites.iter().filter(|it| it.questions().any(|question| !question.evidence.is_empty())) {
                let Some(corpus) = suite.corpora.get(place % suite.corpora.len()) else { continue };
                let own = |id: &String| if id.is_empty() { String::new() } else { format!("{}/{id}", suite.name) };
                let memories = corpus.memories.iter();
                mixed.memories.extend(memories.map(|it| Memory {
                    id: own(&it.id),
                    source_uri: own(&it.source_uri),
                    ..it.clone()
                }));
                let asked =
                    corpus.questions.iter().filter(|it| !it.evidence.is_empty()).skip(place).step_by(MIXED_STRIDE);
                mixed.questions.extend(asked.map(|it| Question {
                    evidence: it.evidence.iter().map(own).collect(),
                    answers: Vec::new(),
                    ..it.clone()
                }));
            }
            mixed
        };
        Self { name: "mixed".into(), corpora: (0..MIXED_CORPORA).map(join).collect() }
    }

    pub fn is_judged(&self) -> bool {
        self.questions().any(|question| question.absent.is_some())
    }

    /// Adds questions from other suites as unanswerable ones, among the suites that have unanswerable questions. That
    /// keeps the model from tying a style of question to one label.
    pub fn exchange_questions(suites: &mut [Self]) {
        let answerable = |suite: &Self| {
            Vec::from_iter(suite.questions().filter(|it| suite.is_judged() && it.absent.is_none()).cloned())
        };
        let lent: Vec<_> = suites.iter().map(answerable).collect();
        for (place, suite) in suites.iter_mut().enumerate().filter(|(_, suite)| suite.is_judged()) {
            for questions in lent.iter().enumerate().filter(|(other, _)| *other != place).map(|(_, it)| it) {
                let mut questions = questions.iter().step_by(BORROWED_STRIDE);
                for corpus in &mut suite.corpora {
                    let groups: Vec<_> = corpus
                        .questions
                        .iter()
                        .map(|it| it.group)
                        .take(corpus.questions.len() / BORROWED_SHARE)
                        .collect();
                    let borrowed = groups.into_iter().zip(&mut questions).map(|(group, it)| Question {
                        query: it.query.clone(),
                        evidence: Vec::new(),
                        answers: Vec::new(),
                        absent: Some(Absent::Borrowed),
                        group,
                    });
                    corpus.questions.extend(borrowed);
                }
            }
        }
    }

    pub fn questions(&self) -> impl Iterator<Item = &Question> {
        self.corpora.iter().flat_map(|corpus| &corpus.questions)
    }
}

/// Whether the text contains one of the answers word for word, ignoring case and punctuation.
pub fn holds_answer(text: &str, answers: &[String]) -> bool {
    let words = |text: &str| {
        let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
        format!(" {} ", words.join(" ").to_lowercase())
    };
    !answers.is_empty() && {
        let text = words(text);
        answers.iter().any(|answer| text.contains(&words(answer)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_projects_own_suite_is_read_with_its_labels() {
        let suite = Suite::read(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/data/small-stores.jsonl"))).unwrap();
        for corpus in &suite.corpora {
            for question in corpus.questions.iter().filter(|it| it.absent.is_none()) {
                let mut evidence = corpus.memories.iter().filter(|it| question.evidence.contains(&it.id));
                assert!(evidence.any(|it| holds_answer(&it.content, &question.answers)), "{}", question.query);
            }
        }
    }
}
