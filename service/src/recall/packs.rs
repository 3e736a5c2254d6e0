//! Compiling context packs, and reading saved ones.

use std::collections::HashSet;

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Result,
    core::{
        ids::PackId,
        limits::{self, TOKEN_BUDGET_MAX},
        principal::Principal,
    },
    identity::{caller::Caller, keys::KeyScope},
    memories::claim::VisibleClaim,
    recall::{
        Reason,
        hits::Hit,
        pack::{self, Contents, Entry, Pack, SavedEntry, SavedExcerpt, SavedPack},
        passage::Excerpt,
    },
    users::profile::{self, Profile},
};
use cg_sql::{evolution::links, recall::packs};

use super::{
    offers::add_offers,
    pipeline::{self, RecallOptions, RecallQuery},
};
use crate::{Service, core, memories};

#[derive(Debug, Clone)]
pub struct PackQuery {
    pub recall: RecallQuery,
    pub token_budget: Option<i64>,
    pub explain: bool,
    /// Lead with the profile of the caller's user, if it has one.
    pub with_profile: bool,
}

/// Recalls, fills a token budget with the hits, and saves the pack.
pub async fn compile_pack(service: &Service, caller: &Caller, query: &PackQuery) -> Result<Pack> {
    let rules = core::content_rules(service, &caller.org).await?;
    let token_budget = limits::count("token_budget", query.token_budget, 4_000, TOKEN_BUDGET_MAX)?;
    let text = query.recall.text.clone();
    let scope = query.recall.read_options.scopes.under.clone();
    let explain = query.explain;
    let options = RecallOptions { explain, token_budget: Some(token_budget), relevance_min: None };
    let mut recalled = pipeline::recall(service, caller, &query.recall, options).await?;
    let profile = match caller.users.id().filter(|_| query.with_profile) {
        Some(_) => super::get_profile(service, caller, &query.recall.read_options, query.recall.filter.as_of).await?,
        None => Profile::default(),
    };
    if explain || recalled.hits.is_empty() {
        add_offers(service, caller, &query.recall, &mut recalled).await?;
    }
    let ids: Vec<_> = recalled.hits.iter().map(|hit| hit.claim.memory.id).collect();
    let links = links::from(&service.db.tenant(&caller.org.id).await?, &ids).await?;
    let pack = service.compute.run(move || {
        let folded = pack::fold_lineage(&mut recalled.hits, &links);
        recalled.leave_out(folded, Reason::NearDuplicate);
        let shown = profile.leading(token_budget);
        let leading = Vec::from_iter(shown.facts.iter().map(|fact| fact.claim.id));
        // A superseded claim stays out, unless the question is about the past or its successor did not match.
        let answers: Vec<_> =
            recalled.hits.iter().filter(|hit| hit.reasons() != [Reason::Linked]).map(|hit| hit.claim.id).collect();
        let is_outdated = |hit: &mut Hit| {
            let has_successor = hit.superseded_by.is_some_and(|it| answers.contains(&it) || leading.contains(&it));
            !recalled.asks_past && (has_successor || (profile.outdated.contains(&hit.claim.id) && shown.omitted == 0))
        };
        let outdated = recalled.hits.extract_if(.., is_outdated).collect();
        recalled.leave_out(outdated, Reason::Superseded);
        let (contents, mut excluded) = pack::fill(&recalled.hits, &recalled.sources, token_budget - shown.tokens);
        recalled.count(Reason::TokenBudgetExceeded, excluded.len());
        excluded.extend(recalled.left_out.iter().map(|(hit, reason)| Entry::new(hit, vec![*reason])));
        let saved = SavedPack {
            id: clock::new_id(),
            query: rules.masked(&text),
            scope,
            token_budget,
            profile: shown.facts.iter().map(|fact| (fact.claim.memory.id, fact.claim.id)).collect(),
            included: contents.included.iter().map(|entry| entry.saved.clone()).collect(),
            excerpts: contents.excerpts.iter().map(Into::into).collect(),
            labels: contents.labels,
            excluded: excluded.iter().map(|entry| entry.saved.clone()).collect(),
            filter_counts: explain.then_some(recalled.filtered_counts),
            generated_at: clock::now(),
        };
        Pack::new(saved, shown, contents, excluded)
    });
    let pack = pack.await?;
    service.tenants.write(&caller.agent.org, SavePack { owner: caller.principal(), pack: pack.saved.clone() }).await?;
    Ok(pack)
}

/// Renders the pack from what its owner may read now.
pub async fn get_pack(service: &Service, caller: &Caller, id: PackId) -> Result<Pack> {
    caller.must_have(KeyScope::Read)?;
    let owner = caller.principal();
    let conn = service.db.reader(&owner).await?;
    let mut saved = packs::get(&conn, &owner, id).await?.ok_or_else(PackId::not_found)?;
    let entries = saved.included.iter().chain(&saved.excluded).map(|entry| entry.memory);
    let entries = entries.chain(saved.profile.iter().map(|(memory, _)| *memory));
    let ids: Vec<_> = entries.chain(saved.excerpts.iter().map(|excerpt| excerpt.memory)).collect();
    let visible = memories::load_visible(&conn, &owner, &ids, clock::now()).await?;
    drop(conn);
    // The question may quote what has since been withdrawn.
    if ids.iter().any(|id| !visible.contains_key(id)) {
        saved.query.clear();
    }
    // A link is shown only while its other end is.
    let entries = saved.included.iter().chain(&saved.excluded);
    let shown: Vec<_> = entries
        .filter(|it| visible.get(&it.memory).is_some_and(|memory| memory.is_readable()))
        .map(|it| it.claim)
        .collect();
    for entry in saved.included.iter_mut().chain(&mut saved.excluded) {
        entry.conflicts_with.retain(|claim| shown.contains(claim));
        entry.superseded_by = entry.superseded_by.filter(|claim| shown.contains(claim));
    }
    let entry = |saved: &SavedEntry| {
        Some(Entry { claim: VisibleClaim::by_id(visible.get(&saved.memory)?, saved.claim)?, saved: saved.clone() })
    };
    let included: Vec<_> =
        saved.included.iter().filter_map(entry).filter(|entry| entry.claim.memory.is_readable()).collect();
    let excluded = saved.excluded.iter().filter_map(entry).collect();
    let excerpt = |SavedExcerpt { memory, ranges, reply }: &SavedExcerpt| {
        let memory = visible.get(memory).filter(|it| it.is_readable())?;
        Some(Excerpt { memory: memory.clone(), ranges: ranges.clone(), reply: *reply })
    };
    let excerpts = saved.excerpts.iter().filter_map(excerpt).collect();
    let leading = HashSet::<_>::from_iter(&saved.profile).into_iter();
    let leading =
        Vec::from_iter(leading.filter_map(|(memory, claim)| VisibleClaim::by_id(visible.get(memory)?, *claim)));
    let render = move || {
        let stated = profile::stated_in(leading.into_iter().filter(|claim| claim.memory.is_readable()));
        let shown = Profile::of(stated).leading(saved.token_budget);
        let contents = Contents::from_saved(included, excerpts, saved.labels, saved.token_budget - shown.tokens);
        Pack::new(saved, shown, contents, excluded)
    };
    service.compute.run(render).await
}

struct SavePack {
    owner: Principal,
    pack: SavedPack,
}

impl Write for SavePack {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        packs::insert(&unit.tx, &self.owner, &self.pack).await?;
        unit.audit(unit.entry("compile_context", &self.owner));
        Ok(())
    }
}
