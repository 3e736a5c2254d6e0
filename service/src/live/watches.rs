//! Making and ending watches, and reading what they have found.

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Result,
    core::{
        ids::WatchId,
        limits::{MEANING_WATCHES_PER_ORG_MAX, WATCHES_PER_AGENT_MAX, WATCHES_PER_ORG_MAX},
        paging::{Page, PageRequest},
        principal::Principal,
    },
    identity::{caller::Caller, keys::KeyScope},
    live::watch::{Fields, Notification, Watch, Webhook},
    memories::claim::VisibleClaim,
};
use cg_search::LogSource;
use cg_sql::{
    db::logs,
    live::{notifications, watches},
};

use super::{
    address_guard,
    matcher::{match_exchange, match_own_log, read_log_page},
    webhooks::{self, guards_webhooks},
};
use crate::{
    Service, memories,
    recall::{self, ModelStatus},
};

/// How many pages of each log a request matches. A longer backlog is left to the worker.
const PAGES_PER_REQUEST_MAX: usize = 10;

#[derive(Debug, Clone)]
pub struct NewWatchParams {
    pub query: String,
    pub name: Option<String>,
    pub filters: Fields,
    pub pattern: Fields,
    pub min_similarity: Option<f64>,
    /// Whether to deliver to `filters.webhook_url`.
    pub is_webhook: bool,
}

/// Which notifications to list, and whether that delivers them.
#[derive(Debug, Clone, Copy, Default)]
pub struct NotificationFilter {
    pub only_new: bool,
    pub only_own_org: bool,
    pub mark_delivered: bool,
}

impl NotificationFilter {
    pub const UNREAD: Self = Self { only_new: true, only_own_org: false, mark_delivered: false };
}

/// For a webhook it also returns the signing secret, which is shown only this once.
pub async fn create_watch(
    service: &Service,
    caller: &Caller,
    params: NewWatchParams,
) -> Result<(Watch, Option<String>)> {
    caller.must_read_and(KeyScope::Write)?;
    let NewWatchParams { query, name, filters, pattern, min_similarity, is_webhook } = params;
    if min_similarity.is_some() && recall::model_status(service) == ModelStatus::Off {
        return Err(Code::BrokenRule.at("match", "cannot be `meaning`, because this service has no embedding model"));
    }
    let (webhook, secret) = is_webhook.then(|| new_webhook(service, caller, &filters)).transpose()?.unzip();
    let name = name.unwrap_or_else(|| query.clone());
    let now = clock::now();
    let id = clock::new_id();
    let owner = caller.principal();
    let watch = Watch {
        id,
        owner,
        name,
        query,
        filters,
        pattern,
        min_similarity,
        webhook,
        active: true,
        created_at: now,
        updated_at: now,
    };
    Ok((service.tenants.write(&caller.org.id, CreateWatch(watch.checked()?)).await?, secret))
}

pub async fn list_watches(
    service: &Service,
    caller: &Caller,
    include_inactive: bool,
    page: &PageRequest,
) -> Result<Page<Watch>> {
    caller.must_have(KeyScope::Read)?;
    let mut page =
        watches::list(&service.db.tenant(&caller.org.id).await?, &caller.principal(), include_inactive, page).await?;
    for hook in page.items.iter_mut().filter_map(|watch| watch.webhook.as_mut()) {
        hook.is_paused = service.keyring.webhook_secret(&hook.encrypted_secret).is_none();
    }
    Ok(page)
}

pub async fn deactivate_watch(service: &Service, caller: &Caller, id: WatchId) -> Result<Watch> {
    caller.must_read_and(KeyScope::Write)?;
    catch_up(service, caller).await?;
    service.tenants.write(&caller.org.id, DeactivateWatch { owner: caller.principal(), id }).await
}

/// The caller's notifications, each with its claim. Those whose claims the caller cannot read are left out.
pub async fn list_notifications(
    service: &Service,
    caller: &Caller,
    NotificationFilter { only_new, only_own_org, mark_delivered }: NotificationFilter,
    page: &PageRequest,
) -> Result<Page<(Notification, VisibleClaim)>> {
    caller.must_have(KeyScope::Read)?;
    catch_up(service, caller).await?;
    let owner = caller.principal();
    let conn = service.db.reader(&owner).await?;
    let Page { items, next } = notifications::list(&conn, &owner, only_new, only_own_org, page).await?;
    let visible =
        memories::load_visible(&conn, &owner, &items.iter().map(|it| it.memory).collect::<Vec<_>>(), clock::now())
            .await?;
    drop(conn);
    if mark_delivered {
        service.tenants.write(&caller.org.id, MarkNotificationsDelivered(items.clone())).await?;
    }
    let with_claim = |it: Notification| {
        let claim = VisibleClaim::by_id(visible.get(&it.memory).filter(|memory| memory.is_readable())?, it.claim)?;
        Some((Notification { delivered: it.delivered || mark_delivered, ..it }, claim))
    };
    Ok(Page { items: items.into_iter().filter_map(with_claim).collect(), next })
}

/// A webhook sends text out of the org and outlives the key that made it, so it needs the scope `publish`.
fn new_webhook(service: &Service, caller: &Caller, filters: &Fields) -> Result<(Webhook, String)> {
    caller.must_have(KeyScope::Publish)?;
    let url = filters.get("webhook_url").and_then(|url| url.as_str()).unwrap_or_default();
    let secret = clock::random_bytes::<32>();
    let webhook = Webhook {
        url: address_guard::parse_webhook_url("filters.webhook_url", url, guards_webhooks(service))?.into(),
        encrypted_secret: service.keyring.encrypt_webhook_secret(&secret)?,
        is_paused: false,
    };
    Ok((webhook, webhooks::secret_text(&secret)))
}

/// Matches the entries that the worker has not reached, so that the next read sees a store's notifications.
async fn catch_up(service: &Service, caller: &Caller) -> Result<()> {
    let db = &service.db;
    let system = service.db.system().await?;
    let (mut cursor, head) = logs::exchange_cursor(&system, watches::FOLLOWER).await?;
    let Some(mut watching) = watches::of_org(&system, &caller.org.id).await?.filter(|it| it.version > 0) else {
        return Ok(());
    };
    drop(system);
    for _ in 0..PAGES_PER_REQUEST_MAX {
        if watching.cursor < watching.head {
            watching.cursor = match_own_log(service, db, &watching).await?;
        }
        if cursor < head && watching.include_other_orgs {
            let log_page = read_log_page(service, db, &LogSource::Exchange, (cursor, head), false).await?;
            cursor = match_exchange(service, db, &watching, &log_page).await.map(|()| log_page.through)?;
        }
    }
    Ok(())
}

struct CreateWatch(Watch);

impl Write for CreateWatch {
    type Output = Watch;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Watch> {
        let Self(watch) = self;
        let (active, by_meaning, own) = watches::count(&unit.tx, &self.0.owner).await?;
        if own >= WATCHES_PER_AGENT_MAX {
            return Err(Code::BrokenRule.because(format!("an agent may have {WATCHES_PER_AGENT_MAX} active watches")));
        }
        if active >= WATCHES_PER_ORG_MAX
            || (watch.min_similarity.is_some() && by_meaning >= MEANING_WATCHES_PER_ORG_MAX)
        {
            let limits = format!(
                "an org may have {WATCHES_PER_ORG_MAX} active watches, {MEANING_WATCHES_PER_ORG_MAX} of them by meaning"
            );
            return Err(Code::BrokenRule.because(limits));
        }
        if active == 0
            && let Some(org) = watches::of_org(&unit.tx, &watch.owner.org).await?
        {
            // Nothing earlier can match.
            logs::advance(&unit.tx, Some(&org.org), watches::FOLLOWER, org.head).await?;
        }
        if watch.webhook.is_some() {
            // The org should know where its text can go out.
            unit.audit(unit.entry("create_webhook", &watch.owner).with("query_id", watch.id));
        }
        watches::insert(&unit.tx, watch).await.map(|()| watch.clone())
    }
}

struct DeactivateWatch {
    owner: Principal,
    id: WatchId,
}

impl Write for DeactivateWatch {
    type Output = Watch;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Watch> {
        watches::deactivate(&unit.tx, &self.owner, Some(self.id), unit.now).await?;
        watches::get(&unit.tx, &self.owner, self.id).await
    }
}

struct MarkNotificationsDelivered(Vec<Notification>);

impl Write for MarkNotificationsDelivered {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        notifications::mark_delivered(&unit.tx, &self.0).await
    }
}
