//! Loads each cohort's memories and runs a dream over them.

use std::{collections::HashMap, sync::Arc};

use cg_actors::compute;
use cg_domain::{
    Result,
    evolution::{
        cohort::Cohort,
        dream::{self, Dreamer},
    },
    memories::item::Item,
};
use cg_sql::evolution::passes;
use chrono::TimeDelta;

use super::{pass::EvolutionPass, similarity::Similarity};
use crate::recall;

/// The limit for each kind of candidate: the most used, traces, and the newest.
const CANDIDATES_MAX: i64 = 300;

impl EvolutionPass<'_> {
    pub async fn dream(&mut self, force: bool) -> Result<()> {
        let permit = self.service.evolution.passes.acquire().await;
        let conn = self.connect().await?;
        let settings = &self.service.settings;
        let now = self.now;
        let before =
            if force { now + TimeDelta::days(1) } else { now - TimeDelta::hours(settings.dream_pause_hours.into()) };
        if !passes::take_dream(&conn, &self.org.id, before, None).await? {
            self.report.skipped = Some("cooldown".into());
            return Ok(());
        }
        let mut ids = passes::dream_candidates(&conn, &self.org.id, self.asker.as_ref(), CANDIDATES_MAX).await?;
        ids.sort_by_key(|id| std::cmp::Reverse(*id));
        let mut cohorts = HashMap::<_, Vec<_>>::new();
        let loaded = self.load(&conn, &ids).await?;
        ids.retain(|id| loaded.contains_key(id));
        for memory in loaded.into_values() {
            cohorts.entry(Cohort::of(&memory)).or_default().push(memory);
        }
        let mut cohorts: Vec<_> =
            cohorts.into_values().filter(|it| it.len() >= settings.dream_min_items.into()).collect();
        cohorts.sort_by_cached_key(|memories| memories.iter().map(|it| it.id).min());
        self.report.scanned = cohorts.iter().map(Vec::len).sum();
        if cohorts.is_empty() {
            self.report.skipped = Some("too_few_items".into());
            return Ok(());
        }
        if !self.dry_run && !passes::take_dream(&conn, &self.org.id, before, Some(now)).await? {
            self.report.skipped = Some("cooldown".into());
            return Ok(());
        }
        let mut similarity_of = Similarity::new(&conn, recall::embedder(self.service), &ids).await?;
        let is_asked_for = self.asker.is_some();
        drop(conn);
        let plan = move || {
            let mut dreamer = Dreamer {
                now,
                similarity: &mut |one: &Item, other: &Item| similarity_of.similarity(one, other),
                is_asked_for,
            };
            dream::plan(cohorts.iter().flat_map(|memories: &Vec<Arc<_>>| dreamer.dream(memories)).collect())
        };
        let plan = compute::in_background(plan).await?;
        drop(permit);
        self.carry_out(plan).await
    }
}
