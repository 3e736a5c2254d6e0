//! Gives each org its turn at compact, over what has changed and what time can move, and at a dream when it is idle.

use cg_domain::Result;
use cg_sql::{
    evolution::passes,
    logs::{self, ChangeKind},
    tenants,
};
use chrono::TimeDelta;

use super::Step;
use crate::{Service, clock, evolution::Pass};

const FOLLOWER: &str = "compact";
const ENTRIES_AT_ONCE: i64 = 1_000;

pub(super) async fn run_once(service: &Service) -> Result<Step> {
    let (db, now) = (&service.background_db, clock::now());
    let before = now - TimeDelta::seconds(service.settings.evolution_seconds.into());
    let Some(id) = passes::take_due(&db.system().await?, before, now).await? else { return Ok(Step::Done) };
    let conn = db.tenant(&id).await?;
    let (head, org) = (tenants::change_head(&conn, &id).await?, tenants::get(&conn, &id).await?);
    let (start, Some(org)) = (head - logs::unread_count(&conn, &id, FOLLOWER).await?, org) else {
        return Ok(Step::More);
    };
    drop(conn);
    let mut pass = Pass::new(service, org);
    for after in (start..head).step_by(ENTRIES_AT_ONCE as usize) {
        let through = head.min(after + ENTRIES_AT_ONCE);
        let entries = logs::entries(&db.tenant(&id).await?, Some(&id), after, through).await?.into_iter();
        let changed =
            entries.filter(|it| matches!(it.kind, ChangeKind::Stored | ChangeKind::Updated | ChangeKind::Reviewed));
        pass.compact_some(&Vec::from_iter(std::collections::BTreeSet::from_iter(changed.map(|it| it.memory)))).await?;
        logs::advance(&db.tenant(&id).await?, Some(&id), FOLLOWER, through).await?;
    }
    let ripening = passes::ripening(&db.tenant(&id).await?, &id, service.settings.promote_uses.into()).await?;
    pass.compact_some(&ripening).await?;
    if start == head {
        pass.dream(false).await?;
    }
    Ok(Step::More)
}
