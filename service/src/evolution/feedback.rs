//! Votes, usage reports and skills' outcomes. They move an item's boost for the caller's org alone.

use std::collections::BTreeMap;

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Result,
    core::{
        ids::MemoryId,
        limits::{self, BATCH_ITEMS_MAX, LABEL_CHARS_MAX},
        principal::Principal,
    },
    identity::{caller::Caller, keys::KeyScope},
    memories::{
        item::{Item, ItemId},
        skill::SkillStatus,
        usage::{self, COMPLAINT, DEPRECATING_BOOST, ItemUsage},
    },
    trust::sentinels::TaskReason,
};
use cg_sql::{
    evolution::feedback::{self, FeedbackVote},
    memories::boosts,
    trust::flags::{self, Flag},
};

use super::{
    links::{get_item, load_items},
    skills::{self, save_status},
};
use crate::{
    Service, core,
    memories::{IdempotencyGuard, IdempotencyKey},
};

const REASONS_SHOWN: i64 = 20;

/// Votes on an item with a score from -1 to 1. It replaces the caller's earlier vote on that item.
pub async fn give_feedback(
    service: &Service,
    caller: &Caller,
    id: ItemId,
    score: f64,
    reason: &str,
) -> Result<ItemUsage> {
    caller.must_read_and(KeyScope::Write)?;
    limits::within("score", score, -1.0..=1.0)?;
    limits::at_most_chars("reason", reason, LABEL_CHARS_MAX)?;
    let item = get_item(service, caller, id).await?;
    must_be_of_the_user(caller, &item)?;
    let reason = core::content_rules(service, &caller.org).await?.masked(reason.trim());
    service.tenants.write(&caller.org.id, CastVote { voter: caller.principal(), item, score, reason }).await
}

/// The score and reason of the newest votes that the caller's org gave a memory or its claims.
pub async fn feedback_reasons(
    service: &Service,
    caller: &Caller,
    memory: &cg_domain::memories::VisibleMemory,
) -> Result<Vec<(f64, String)>> {
    feedback::reasons(&service.db.tenant(&caller.org.id).await?, memory.id, REASONS_SHOWN).await
}

/// Records which retrieved items were used, and returns how many boosts changed. Ids that the caller cannot read are
/// skipped, and so is a repeated `request` id.
pub async fn report_usage(
    service: &Service,
    caller: &Caller,
    retrieved: &[ItemId],
    used: &[ItemId],
    request: &str,
) -> Result<usize> {
    caller.must_read_and(KeyScope::Write)?;
    limits::at_most_items("retrieved_ids", retrieved.len(), BATCH_ITEMS_MAX)?;
    limits::at_most_items("used_ids", used.len(), BATCH_ITEMS_MAX)?;
    let key = format!("usage {}", limits::required("request_id", request, limits::NAME_CHARS_MAX)?);
    let reader = caller.principal();
    let guard = IdempotencyKey::parse(Some(&key))?.bind(caller, "usage", &());
    let steps = BTreeMap::from_iter(
        retrieved.iter().map(|id| (*id, (usage::UNUSED, 0))).chain(used.iter().map(|id| (*id, (usage::USED, 1)))),
    );
    let found = load_items(&service.db.reader(&reader).await?, &reader, &Vec::from_iter(steps.keys().copied())).await?;
    let steps = found.into_iter().zip(steps.into_values()).filter_map(|(item, step)| {
        Some((item.filter(|it| it.memory.is_readable() && must_be_of_the_user(caller, it).is_ok())?, step))
    });
    Ok(service.tenants.write(&caller.org.id, AdjustUsage { steps: steps.collect(), guard }).await?.len())
}

/// Records whether a skill worked. Repeated failures deprecate it.
pub async fn report_outcome(service: &Service, caller: &Caller, id: MemoryId, success: bool) -> Result<Item> {
    caller.must_read_and(KeyScope::Write)?;
    let skill = Item::whole(&skills::get_skill(service, caller, id).await?);
    must_be_of_the_user(caller, &skill)?;
    let step = if success { (usage::SKILL_OUTCOME, 1) } else { (-usage::SKILL_OUTCOME, 0) };
    let guard = IdempotencyKey::default().bind(caller, "outcome", &());
    service.tenants.write(&caller.org.id, AdjustUsage { steps: vec![(skill, step)], guard }).await?;
    if !success {
        service.tenants.write(&caller.org.id, DeprecateFailingSkill(id)).await?;
    }
    get_item(service, caller, ItemId::Memory(id)).await
}

/// Feedback on what is no user's would show one user's reason to the others, and change their ranking.
fn must_be_of_the_user(caller: &Caller, item: &Item) -> Result<()> {
    match caller.users == item.memory.access_attrs.owner.users {
        true => Ok(()),
        false => Err(Code::Forbidden.because("a request for a user may give feedback only on that user's memories")),
    }
}

async fn save_usage(unit: &UnitOfWork, moved: &[(&Item, ItemUsage)]) -> Result<()> {
    boosts::save_boosts(&unit.tx, &Vec::from_iter(moved.iter().map(|(item, usage)| (item.place(), *usage)))).await
}

/// Each item's own usage, read under the org's lock.
async fn current_usage(unit: &UnitOfWork, items: &[&Item]) -> Result<Vec<ItemUsage>> {
    let all = boosts::boosts(&unit.tx, &Vec::from_iter(items.iter().map(|it| it.memory.id))).await?;
    Ok(items.iter().map(|item| all.iter().find(|it| it.0 == item.place()).map(|it| it.1).unwrap_or_default()).collect())
}

/// Deprecates a skill whose boost is too low. Only a failed outcome does this, since a vote can be taken back.
struct DeprecateFailingSkill(MemoryId);

impl Write for DeprecateFailingSkill {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let skill = cg_sql::memories::get(&unit.tx, self.0).await?;
        if skill.total_usage().boost <= DEPRECATING_BOOST {
            save_status(unit, &skill, SkillStatus::Deprecated).await
        } else {
            Ok(())
        }
    }
}

struct CastVote {
    voter: Principal,
    item: Item,
    score: f64,
    reason: String,
}

impl Write for CastVote {
    type Output = ItemUsage;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<ItemUsage> {
        let Self { voter, item, score, reason } = self;
        // The vote's reason may quote the item, and must not outlive it.
        if !item.memory.is_of_another_org()
            && cg_sql::memories::amend::present(&unit.tx, &[item.memory.id]).await?.is_empty()
        {
            return Err(Code::NotFound.because("this item has just been deleted"));
        }
        let earlier = feedback::vote(&unit.tx, item.place(), voter.agent).await?.unwrap_or_default();
        let without = current_usage(unit, &[item]).await?.pop().unwrap_or_default().moved(
            -earlier.applied,
            -i32::from(earlier.score > 0.0),
            unit.now,
        );
        let usage = without.moved(*score, (*score > 0.0).into(), unit.now);
        let vote = FeedbackVote { score: *score, applied: usage.boost - without.boost, reason: reason.clone() };
        feedback::save_vote(&unit.tx, item.place(), voter.agent, &vote, unit.now).await?;
        save_usage(unit, &[(item, usage)]).await?;
        if let Some(claim) = item.lead().filter(|_| *score <= COMPLAINT) {
            let flag =
                Flag { subject: (&claim).into(), reason: TaskReason::NegativeFeedback, rival: None, at: unit.now };
            flags::raise(&unit.tx, &flag).await?;
        }
        Ok(usage)
    }
}

struct AdjustUsage {
    /// Each item, with what to add to its boost and to its use count.
    steps: Vec<(Item, (f64, i32))>,
    guard: IdempotencyGuard,
}

impl Write for AdjustUsage {
    type Output = Vec<ItemUsage>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Vec<ItemUsage>> {
        if self.guard.earlier(unit, &[clock::new_id()]).await?.is_some() {
            return Ok(Vec::new());
        }
        let before = current_usage(unit, &Vec::from_iter(self.steps.iter().map(|(item, _)| item))).await?;
        let moved = Vec::from_iter(
            self.steps.iter().zip(before).map(|((item, (by, uses)), it)| (item, it.moved(*by, *uses, unit.now))),
        );
        save_usage(unit, &moved).await.map(|()| moved.into_iter().map(|(_, usage)| usage).collect())
    }
}
