//! Runs each question of a suite against the service's memory index, and labels the candidates.

use std::collections::HashMap;

use anyhow::Result;
use cg_domain::{
    access::{AccessAttributes, CurationStatus},
    core::{
        ids::{AgentId, MemoryId, OrgId},
        principal::Principal,
        time::{self, Timestamp},
    },
    memories::{self, Embedding, Indexable, ValidationStatus},
    recall::{
        candidate::{Candidate, Pairing},
        question::Question,
        signals::Level,
    },
};
use cg_search::{
    embedding::{Embedder, QueryVector},
    index::{Candidates, Document, MemoryIndex, SearchQuery},
};
use uuid::Uuid;

use crate::suite::{self, Absent, Corpus, Suite, holds_answer};

/// When undated memories occurred and questions are asked: 2026-01-01.
const NOW: Timestamp = Timestamp::from_timestamp_nanos(1_767_225_600_000_000_000);

/// Every Nth answerable question is also asked with its answer withheld.
const WITHHELD_STRIDE: usize = 4;

/// One question with its labelled candidates.
pub struct Case {
    pub question: Question,
    pub candidates: Candidates,
    pub fluency: f32,
    pub group: usize,
    pub absent: Option<Absent>,
    /// Whether the suite also has unanswerable questions, and so can train the answerability threshold.
    pub is_judged: bool,
    /// The memories that answer, among the candidates or not.
    pub evidence: Vec<MemoryId>,
    /// `evidence` was given, and not inferred from the words of an answer.
    pub has_evidence_labels: bool,
    /// For each of those memories, which of its sentences hold the answer. Empty without `answers`.
    pub answering: HashMap<MemoryId, Vec<bool>>,
}

impl Case {
    pub fn pair<'a>(&'a self, candidate: &'a Candidate) -> Pairing<'a> {
        Pairing { question: &self.question, keywords: &self.candidates.keywords, candidate }
    }
}

/// The vectors of every text of the suites, each made once.
pub struct Vectors<'a> {
    width: usize,
    memories: HashMap<&'a str, Embedding>,
    questions: HashMap<&'a str, QueryVector>,
}

impl<'a> Vectors<'a> {
    pub fn new(embedder: &Embedder, suites: impl Iterator<Item = &'a Suite> + Clone) -> Result<Self> {
        let corpora = suites.flat_map(|suite| &suite.corpora);
        let memories = corpora.clone().flat_map(|it| &it.memories).map(|it| it.content.as_str());
        let questions = corpora.flat_map(|it| &it.questions).map(|it| it.query.as_str());
        Ok(Self {
            width: embedder.width(),
            memories: on_all_cores(memories.collect(), |text| embedder.embed_memory(text))?,
            questions: on_all_cores(questions.collect(), |text| embedder.embed_query(text))?,
        })
    }
}

fn on_all_cores<T: Send>(mut texts: Vec<&str>, embed: impl Fn(&str) -> Result<T> + Sync) -> Result<HashMap<&str, T>> {
    texts.sort_unstable();
    texts.dedup();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let share = |first| Vec::from_iter(texts.iter().skip(first).step_by(cores).map(|text| Ok((*text, embed(text)?))));
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..cores).map(|first| scope.spawn(move || share(first))).collect();
        threads.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

pub fn of(suite: &Suite, vectors: &Vectors<'_>, level: Level) -> Result<Vec<Case>> {
    let is_judged = suite.is_judged();
    let mut cases = Vec::new();
    for corpus in &suite.corpora {
        let index = index(corpus, vectors)?;
        cases.extend(
            corpus.questions.iter().map(|asked| Case { is_judged, ..case(corpus, &index, asked, vectors, level) }),
        );
        let answerable = corpus.questions.iter().filter(|it| is_judged && it.absent.is_none()).step_by(WITHHELD_STRIDE);
        cases.extend(answerable.filter_map(|asked| withheld(corpus, case(corpus, &index, asked, vectors, level))));
    }
    Ok(cases)
}

/// The case with the conversations that answer it removed. Without such cases, every question that names a speaker of
/// its corpus would have an answer, and the model would learn that naming one is enough.
fn withheld(corpus: &Corpus, mut case: Case) -> Option<Case> {
    let source = |id: &MemoryId| corpus.memories.get(id.0.as_u128() as usize).map(|it| &it.source_uri);
    let sources: Vec<_> = case.evidence.iter().map(source).collect();
    let taken: Vec<_> = case.candidates.all.extract_if(.., |it| sources.contains(&source(&it.memory))).collect();
    let is_conversation = taken.iter().any(|it| it.thread.conversation > 0.5);
    is_conversation.then_some(Case { absent: Some(Absent::Withheld), is_judged: true, ..case })
}

fn memory_id(place: usize) -> MemoryId {
    Uuid::from_u128(place as u128).into()
}

fn index(corpus: &Corpus, vectors: &Vectors<'_>) -> Result<MemoryIndex> {
    let access_attrs = AccessAttributes {
        owner: Principal::new(OrgId::stored("fit"), AgentId(Uuid::nil())),
        policy: Default::default(),
        scope: Default::default(),
        curation: CurationStatus::Active,
        buyers: Vec::new(),
    };
    let mut index = MemoryIndex::new(vectors.width);
    for (place, suite::Memory { content, source_uri, occurred_at, .. }) in corpus.memories.iter().enumerate() {
        let memory = Indexable {
            id: memory_id(place),
            access_attrs: access_attrs.clone(),
            author_name: String::new(),
            content: content.clone(),
            source_uri: source_uri.clone(),
            imported_file: String::new(),
            metadata: Default::default(),
            tags: Vec::new(),
            facets: Default::default(),
            thread: (!source_uri.is_empty())
                .then(|| memories::thread(&access_attrs.owner, &access_attrs.scope, source_uri)),
            claim_count: 1,
            review: ValidationStatus::Unreviewed,
            occurred_at: time::parse_optional("occurred_at", occurred_at.as_deref())?.unwrap_or(NOW),
            utc_offset_minutes: time::utc_offset_minutes(occurred_at.as_deref()),
            expires_at: None,
            embedding: vectors.memories.get(content.as_str()).cloned().unwrap_or_default(),
        };
        index.upsert(Document::new(memory, true));
    }
    Ok(index)
}

fn case(corpus: &Corpus, index: &MemoryIndex, asked: &suite::Question, vectors: &Vectors<'_>, level: Level) -> Case {
    let meaning = vectors.questions.get(asked.query.as_str()).filter(|_| level > Level::Words).cloned();
    let meaning = meaning.map(|it| QueryVector { words: it.words.filter(|_| level == Level::WordVectors), ..it });
    let question = Question::read(&asked.query, NOW.date_naive());
    let query = SearchQuery { question, meaning, filter: Default::default(), now: NOW };
    let candidates = index.candidates(&query);
    let has_evidence_labels = !asked.evidence.is_empty();
    let answers = |memory: &suite::Memory| match has_evidence_labels {
        true => asked.evidence.contains(&memory.id),
        false => holds_answer(&memory.content, &asked.answers),
    };
    let evidence = corpus.memories.iter().enumerate().filter(|(_, memory)| answers(memory));
    let evidence: HashMap<_, _> = evidence.map(|(place, memory)| (memory_id(place), &memory.content)).collect();
    let answering = |candidate: &Candidate| {
        let content = evidence.get(&candidate.memory).filter(|_| !asked.answers.is_empty())?;
        let sentences = candidate.outline.sentences.iter().map(|span| content.get(span.range()).unwrap_or_default());
        Some((candidate.memory, sentences.map(|sentence| holds_answer(sentence, &asked.answers)).collect()))
    };
    Case {
        answering: candidates.all.iter().filter_map(answering).collect(),
        fluency: query.meaning.map_or(0.0, |meaning| meaning.fluency),
        question: query.question,
        candidates,
        group: asked.group,
        absent: asked.absent,
        is_judged: false,
        evidence: evidence.into_keys().collect(),
        has_evidence_labels,
    }
}
