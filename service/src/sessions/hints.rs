//! What a hook tells the model unasked: the memories that bear on a prompt, and how an error was fixed before.

use cg_domain::{
    Result,
    access::scope::{Scope, ScopeFilter},
    core::ids::MemoryId,
    identity::caller::{Caller, ReadOptions},
    recall::{RELEVANT, hints, hits::Hit},
    sessions::{KEPT, errors, outcome},
    text,
};

use crate::{
    Service,
    recall::{self, RecallOptions, RecallQuery, Recalled},
};

pub use cg_domain::recall::hints::Hint;

/// The start of a long prompt says what it is about.
const PROMPT_CHARS_MAX: usize = 1_000;
const HITS_MAX: usize = 8;

fn query(scope: &Scope, text: &str) -> RecallQuery {
    let read_options =
        ReadOptions { scopes: ScopeFilter { under: scope.clone(), include_unscoped: true }, other_orgs: Some(false) };
    RecallQuery::new(text.into(), HITS_MAX, read_options)
}

pub(super) async fn for_prompt(
    service: &Service,
    caller: &Caller,
    scope: &Scope,
    prompt: &str,
    shown: &[MemoryId],
) -> Result<Hint> {
    let prompt = text::first_chars(text::trim(prompt), PROMPT_CHARS_MAX);
    if !hints::could_have_answer(prompt) {
        return Ok(Hint::default());
    }
    let options = RecallOptions {
        explain: false,
        token_budget: Some(hints::CHECKED_TOKENS),
        relevance_min: Some(hints::FAINTLY_RELEVANT),
    };
    let query = query(scope, prompt);
    let Recalled { mut hits, sources, .. } = recall::audited_recall(service, caller, &query, options).await?;
    // No link joins a rule to a teammate's reversal of it.
    let is_rule = |hit: &Hit| hit.claim.memory.source_metadata.source_type == KEPT;
    if hits.iter().any(|hit| is_rule(hit) && hit.score.relevance >= RELEVANT) {
        let state = super::project::load_rules(service, caller, scope).await?;
        hits.retain(|hit| !(is_rule(hit) && state.is_outdated(&hit.claim.memory.content)));
    }
    Ok(hints::for_prompt(prompt, hits, &sources, shown))
}

pub(super) async fn for_error(
    service: &Service,
    caller: &Caller,
    scope: &Scope,
    error: &str,
    shown: &[MemoryId],
) -> Result<Hint> {
    let cause = errors::cause(text::first_chars(error, 8 * PROMPT_CHARS_MAX));
    if !errors::is_distinctive(&cause) {
        return Ok(Hint::default());
    }
    let mut query = query(scope, &cause);
    query.filter.tags.push(outcome::TAG.into());
    let hits = recall::audited_recall(service, caller, &query, RecallOptions::default()).await?.hits;
    Ok(hints::for_error(&cause, &hits, shown))
}
