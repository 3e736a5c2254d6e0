use cg_domain::{
    access::{Access, Principal},
    ids::{AgentId, OrgId},
    memory::CurationStatus,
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
    let owner = Principal { org: OrgId::stored(org), agent: AgentId(id(0).0) };
    let standing =
        Standing { owner, policy: Default::default(), scope: Default::default(), curation: CurationStatus::Active };
    Document {
        id: id(number),
        standing,
        expires_at: None,
        claim_count: 1,
        vectors: vector_of(text),
        analysis: Some(Analysis::of(text)),
    }
}

fn answer(view: &View, query: &str) -> String {
    let meaning = Some(QueryVector { vector: vector_of(query), fluency: 1.0 });
    let question = Question { terms: terms::of_query(query), meaning, now: Timestamp::UNIX_EPOCH };
    let access = |it: &Standing, _| if it.owner.org.as_str() == "ours" { Access::Readable } else { Access::Denied };
    format!("{:?}", view.search(&question, 10, access))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn unreadable_and_removed_memories_change_nothing_in_an_answer(
        memories in prop::collection::vec(("((ox|yak|elk|emu) ){1,6}", 0..3), 0..40),
    ) {
        let (mut clean, mut mixed) = (View::new(3), View::new(3));
        for (number, (text, fate)) in memories.iter().enumerate() {
            mixed.upsert(document(number, if *fate == 1 { "theirs" } else { "ours" }, text));
            if *fate == 0 {
                clean.upsert(document(number, "ours", text));
            }
        }
        memories.iter().enumerate().filter(|(_, (_, fate))| *fate == 2).for_each(|(number, _)| mixed.remove(id(number)));
        prop_assert_eq!(answer(&mixed, "ox emu"), answer(&clean, "ox emu"));
    }
}
