//! Corrects a question's mistyped and unfinished words, using words from memories that the caller can read.

use std::collections::BTreeSet;

use cg_domain::{Result, access::ReadContext, text::terms};
use cg_search::Partition;

use super::retrieval::own_partitions;
use crate::{Service, memories};

const WORDS_MAX: usize = 6;

/// The corrected question, if Meilisearch finds better words.
pub(super) async fn respell(service: &Service, read_context: &ReadContext, question: &str) -> Result<Option<String>> {
    let words: Vec<_> = terms::spellings(question).into_iter().take(WORDS_MAX).collect();
    let Some(meili) = service.recall.meili.as_ref().filter(|_| !words.is_empty()) else { return Ok(None) };
    let mut ids = Vec::new();
    for partition in own_partitions(&read_context.reader).chain(read_context.other_orgs.then_some(Partition::EXCHANGE))
    {
        ids.extend(meili.spelled_like(&partition, read_context, &words).await.unwrap_or_default());
    }
    let visible = memories::load_visible(
        &service.db.reader(&read_context.reader).await?,
        &read_context.reader,
        &ids,
        read_context.now,
    )
    .await?;
    let question = question.to_owned();
    let correct_question = move || {
        let known = visible
            .values()
            .filter(|memory| memory.is_readable())
            .flat_map(|memory| terms::spellings(&memory.content))
            .collect();
        let correct = |piece: &str| {
            let word = terms::fold(piece.trim_matches(|c: char| !c.is_alphanumeric()));
            nearest(&word, &known).filter(|better| words.contains(&word) && terms::stem(better) != terms::stem(&word))
        };
        let pieces: Vec<_> = question.split_whitespace().map(|piece| (piece, correct(piece))).collect();
        let corrected = pieces.iter().map(|(piece, better)| better.unwrap_or(piece)).collect::<Vec<_>>().join(" ");
        pieces.iter().any(|(_, better)| better.is_some()).then_some(corrected)
    };
    service.compute.run(correct_question).await
}

/// The word itself if it is known, else one that is a typo away, else the shortest that it begins.
fn nearest<'a>(word: &str, known: &'a BTreeSet<String>) -> Option<&'a str> {
    let typos_max = match word.chars().count() {
        0..5 => 0,
        5..9 => 1,
        _ => 2,
    };
    let distance = |other: &&String| strsim::osa_distance(word, other);
    let mistyped = known.iter().filter(|other| distance(other) <= typos_max).min_by_key(distance);
    mistyped
        .or_else(|| known.iter().filter(|other| other.starts_with(word)).min_by_key(|other| other.len()))
        .map(String::as_str)
}
