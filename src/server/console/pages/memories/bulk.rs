//! Sharing, archiving, restoring or deleting all the memories that match the Knowledge page's filters.

use cg_domain::{
    access::{CurationStatus, policy::PolicyChange},
    core::{
        ids::MemoryId,
        limits::{BATCH_ITEMS_MAX, FORGET_ITEMS_MAX},
    },
    identity::{caller::Caller, keys::KeyScope},
    memories::VisibleMemory,
};
use cg_service::memories::{self, AccessChange, BulkChange, BulkOutcome};

use super::{detail::deletion_question, filter::Filter};
use crate::server::console::{audience, display, pages::prelude::*};

const LOADED_AT_ONCE: usize = 100;
const SCANNED_MAX: usize = 4 * FORGET_ITEMS_MAX;
const SAMPLE_ITEMS: usize = 5;

#[derive(Default)]
struct Selection {
    ids: Vec<MemoryId>,
    sample: Vec<String>,
    /// How many match, and are not the visitor's to change in this way.
    skipped: usize,
    /// More may match than one action takes.
    is_cut: bool,
}

impl Selection {
    async fn load(ctx: &PageContext, filter: &Filter, change: &BulkChange) -> Result<Self> {
        let mut selection = Self::default();
        if let Some(text) = &filter.search {
            let hits = filter.hits(&ctx.service, text).await?;
            hits.iter().for_each(|hit| selection.add(&hit.claim.memory, &filter.caller, change));
            return Ok(selection);
        }
        let mut page = first_page(LOADED_AT_ONCE);
        for _ in 0..SCANNED_MAX / LOADED_AT_ONCE {
            let Page { items, next } = filter.page(&ctx.service, page).await?;
            items.iter().filter(|it| filter.admits(it)).for_each(|it| selection.add(it, &filter.caller, change));
            page.after = next;
            if next.is_none() || selection.ids.len() >= FORGET_ITEMS_MAX {
                break;
            }
        }
        Ok(Self { is_cut: page.after.is_some(), ..selection })
    }

    /// Leaves out a memory that the change would leave as it is, so that repeating an action reaches the rest.
    fn add(&mut self, memory: &VisibleMemory, caller: &Caller, change: &BulkChange) {
        let attributes = &memory.access_attrs;
        let is_own = attributes.owner == caller.principal();
        let (is_allowed, is_needed) = match change {
            BulkChange::Delete => (is_own, true),
            BulkChange::Curation(status, _) => (!memory.is_of_another_org(), attributes.curation != *status),
            BulkChange::Access(it) => {
                (is_own, attributes.policy.changed(&it.policy, "").as_ref() != Ok(&attributes.policy))
            }
        };
        self.skipped += usize::from(!is_allowed);
        if is_allowed && is_needed {
            self.ids.push(memory.id);
            self.sample.extend((self.sample.len() < SAMPLE_ITEMS).then(|| memory.content.excerpt()));
        }
    }
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    let service = &ctx.service;
    let filter = Filter::parse(ctx)?;
    let caller = &filter.caller;
    caller.must_have(KeyScope::Write)?;
    if !Filter::is_given(ctx) {
        return refuse("choose a filter first");
    }
    let (change, past_tense) = match action {
        "share" => (BulkChange::Access(access_change(ctx)?), "Changed the readers of"),
        "archive" => (BulkChange::Curation(CurationStatus::Archived, String::new()), "Archived"),
        "restore" => (BulkChange::Curation(CurationStatus::Active, String::new()), "Restored"),
        "delete" => (BulkChange::Delete, "Deleted"),
        _ => return no_action(ctx, action).await,
    };
    let whose = if matches!(change, BulkChange::Curation(..)) { "another org" } else { "another author" };
    let Selection { ids, sample, skipped, is_cut } = Selection::load(ctx, &filter, &change).await?;
    if ids.is_empty() {
        return refuse(match skipped {
            0 => "no match needs this change".into(),
            _ => format!("no match needs this change, except {} of {whose}", skipped.of("memory")),
        });
    }
    let what = ids.len().of("memory");
    let question = match &change {
        BulkChange::Delete => deletion_question(ctx, caller, &what, &ids).await?,
        BulkChange::Curation(CurationStatus::Active, _) => Question::new(format!("Restore {what} to recall?")),
        BulkChange::Curation(..) => Question::new(format!("Archive {what}?"))
            .effect("Recall leaves out what is archived. You can restore it.")
            .hiding_derived(memories::count_derived(service, caller, &ids).await?),
        BulkChange::Access(AccessChange { policy, .. }) => {
            let list = policy.access_list.as_deref().unwrap_or_default();
            let readers = audience::readers(&Names::load(ctx).await?, policy.visibility.unwrap_or_default(), list);
            Question::new(format!("Let {readers} read {what}?"))
                .effect("This replaces the readers that each has now.")
                .hiding_derived(memories::count_derived(service, caller, &ids).await?)
        }
    };
    let question = question
        .counting(skipped, "memory", &format!("{{}} of {whose} will stay unchanged."))
        .effect_if(filter.search.is_some(), "A search also matches by meaning, so check the whole list first.")
        .effect_if(is_cut, "More memories match than one action takes. These are the latest.");
    ctx.confirm(question.showing(sample))?;

    let mut total = BulkOutcome::default();
    for batch in ids.chunks(BATCH_ITEMS_MAX) {
        let BulkOutcome { changed, refused } = memories::change_many(service, caller, batch, &change).await?;
        total.changed += changed;
        total.refused.extend(refused);
    }
    let mut message = format!("{past_tense} {}.", total.changed.of("memory"));
    if let Some((_, refusal)) = total.refused.first() {
        message +=
            &format!(" {} could not be changed. {}", total.refused.len().of("memory"), display::problem(refusal));
    }
    if is_cut {
        message += " More match, so repeat this for the rest.";
    }
    let receipt = Receipt { is_partial: is_cut || !total.refused.is_empty(), ..Receipt::new(message) };
    receipt.go_to(ctx.url_with("cursor", "")).done()
}

fn access_change(ctx: &PageContext) -> Result<AccessChange> {
    let visibility = Some(ctx.form.get("visibility").parse()?);
    let policy = PolicyChange { visibility, access_list: Some(audience::chosen_list(ctx, &[])?), price: None };
    Ok(AccessChange { policy, description: None })
}
