use cg_domain::{
    access::{Access, CurationStatus},
    core::{
        ids::{AgentId, OrgId},
        principal::Principal,
    },
    memories::{Embedding, Indexable},
    recall::question::Question,
};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::embedding::QueryVector;

fn id(number: usize) -> MemoryId {
    format!("mem_{number:032x}").parse().unwrap()
}

fn vector_of(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    vector::quantise(&["ox", "yak", "elk"].map(|word| text.matches(word).count() as f32 + 0.1), &mut bytes);
    bytes
}

fn document(number: usize, org: &str, text: &str) -> Document {
    let owner = Principal::new(OrgId::stored(org), AgentId(id(0).0));
    let memory = Indexable {
        review: cg_domain::memories::ValidationStatus::Unreviewed,
        id: id(number),
        access_attrs: AccessAttributes {
            owner,
            policy: Default::default(),
            scope: Default::default(),
            curation: CurationStatus::Active,
            buyers: Vec::new(),
        },
        author_name: String::new(),
        content: text.into(),
        source_uri: String::new(),
        imported_file: String::new(),
        metadata: Default::default(),
        tags: Vec::new(),
        facets: Default::default(),
        thread: Some(number as i64 % 3),
        claim_count: 1,
        occurred_at: Timestamp::UNIX_EPOCH,
        expires_at: None,
        utc_offset_minutes: 0,
        embedding: Embedding { passages: vector_of(text), words: Vec::new() },
    };
    Document::new(memory, true)
}

fn answer(index: &MemoryIndex, query: &str) -> String {
    let now = Timestamp::UNIX_EPOCH;
    let meaning = Some(QueryVector { vector: vector_of(query), fluency: 1.0, baseline: 0.0, words: None });
    let query =
        SearchQuery { question: Question::read(query, now.date_naive()), meaning, filter: Default::default(), now };
    let access =
        |it: &AccessAttributes, _| if it.owner.org.as_str() == "ours" { Access::Readable } else { Access::Denied };
    let results = index.search(&query, 10, access);
    let hits: Vec<_> =
        results.proposals.iter().map(|it| (it.memory, (it.score.total() * 100.0 + 0.123).round())).collect();
    let chances: Vec<_> = results.proposals.iter().map(|it| (it.score.answers * 100.0 + 0.123).round()).collect();
    format!("{hits:?} {chances:?} {:?}", results.tally)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn unreadable_and_removed_memories_change_nothing_in_an_answer(
        memories in prop::collection::vec(("((ox|yak|elk|emu) ){1,6}", 0..3), 0..40),
    ) {
        let mut clean = MemoryIndex::new(3);
        let mut mixed = MemoryIndex::new(3);
        for (number, (text, category)) in memories.iter().enumerate() {
            mixed.upsert(document(number, if *category == 1 { "theirs" } else { "ours" }, text));
            if *category == 0 {
                clean.upsert(document(number, "ours", text));
            }
        }
        memories.iter().enumerate().filter(|(_, (_, category))| *category == 2).for_each(|(number, _)| mixed.remove(id(number)));
        prop_assert_eq!(answer(&mixed, "ox emu"), answer(&clean, "ox emu"));
    }
}
