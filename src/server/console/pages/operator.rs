//! The operator's pages: the health of each service with the jobs, the orgs, and the peers.

use actix_web::web::Data;
use cg_domain::{
    core::ids::OrgId,
    identity::people::{self, Role},
};
use cg_federation::{Federation, PeerChange};
use cg_service::{
    identity::{self, Invitee},
    node::{self, NodeLoad},
    orgs::{self, OrgChange},
    trust,
};

use super::prelude::*;

const ORGS_PER_PAGE: usize = 50;

#[derive(Template)]
#[template(path = "health.html")]
struct Health<'a> {
    v: &'a Visit,
    /// Each with its state and a remark.
    services: Vec<(&'static str, String, String)>,
    load: NodeLoad,
    waiting: i64,
    dead: Vec<wire::Job>,
}

#[derive(Template)]
#[template(path = "orgs.html")]
struct Orgs<'a> {
    v: &'a Visit,
    orgs: Vec<wire::Org>,
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "federation.html")]
struct Peers<'a> {
    v: &'a Visit,
    status: wire::FederationStatus,
}

pub async fn health(v: &Visit) -> Result<HttpResponse> {
    v.must_be_operator()?;
    let service = &v.service;
    let state = |is_up: Option<bool>| is_up.map_or("off", |it| if it { "ready" } else { "unavailable" }).to_owned();
    let health = wire::Health::new(node::health(service).await?, cg_config::Mode::Local);
    let lag = health.search_index.pending;
    let model = json!(health.embedding.state).as_str().unwrap_or_default().to_owned();
    let services = vec![
        ("Postgres", state(Some(true)), "The only store of record".into()),
        ("Redis", state(node::is_redis_up(service).await), "Shares rates and hints between nodes".into()),
        (
            "Meilisearch",
            health.search_index.state,
            if lag > 0 { format!("{} behind", lag.of("log entry")) } else { "Serves orgs too large for memory".into() },
        ),
        ("Embedding model", model, health.embedding.detail),
        ("Payments", health.payments.to_string(), "The x402 facilitator and the chain".into()),
        ("Sentinels", state(trust::has_canary_passed(service)), "By this node's last canary".into()),
    ];
    let (waiting, dead) = node::list_all_jobs(service, PAGE_SIZE).await?;
    render(Health { v, services, load: node::load(service), waiting, dead: shown(dead) })
}

pub async fn orgs(v: &Visit) -> Result<HttpResponse> {
    v.must_be_operator()?;
    let orgs: Vec<wire::Org> = shown(orgs::list(&v.service, v.query.get("after"), ORGS_PER_PAGE).await?);
    let next = orgs.get(ORGS_PER_PAGE - 1).map(|last| v.here_with("after", last.org_id.as_str()));
    render(Orgs { v, orgs, next })
}

pub async fn act_on_org(v: &Visit, action: &str) -> Result<Done> {
    v.must_be_operator()?;
    let form = &v.form;
    let org = OrgId::parse("org", v.form.get("org"))?;
    let change = match action {
        "create" => {
            let email = people::email(form.get("email"))?;
            orgs::change(&v.service, &org, OrgChange::Create(Default::default())).await?;
            let invited =
                identity::invite_as_operator(&v.service, &org, Invitee { email, role: Role::Owner, days: None })
                    .await?;
            return Ok(Done::Reveal(super::team::INVITATION, wire::Invited::from(invited).invitation));
        }
        "limit" => {
            let limit = |name| form.number(name).map(|it| it.unwrap_or(wire::UNLIMITED));
            let quotas = json!({ "memories": limit("memories")?, "bytes": limit("bytes")?, "agents": limit("agents")?, "requests_per_minute": limit("rate")? });
            OrgChange::Limit(form.request::<wire::QuotaRequest>(&[], quotas)?.parse()?)
        }
        "resume" => OrgChange::Resume,
        "suspend" if v.is_confirmed() => OrgChange::Suspend,
        "suspend" => return Ok(Done::Ask(format!("Suspend {org}? It can then only export its data."))),
        "erase" if v.is_confirmed() => OrgChange::Erase,
        "erase" => return Ok(Done::Ask(format!("Erase {org} and all that it holds, for good?"))),
        _ => return no_action(v, action).await,
    };
    orgs::change(&v.service, &org, change).await.map(|_| Done::Stay)
}

fn federation(v: &Visit) -> Result<&Federation> {
    v.must_be_operator().map(|()| v.request.app_data::<Data<Federation>>().expect("every app has it").as_ref())
}

pub async fn peers(v: &Visit) -> Result<HttpResponse> {
    render(Peers { v, status: federation(v)?.status().await?.into() })
}

pub async fn act_on_peer(v: &Visit, action: &str) -> Result<Done> {
    let federation = federation(v)?;
    let form = &v.form;
    let nothing = PeerChange::default();
    match action {
        "add" => drop(federation.add_peer(form.get("url"), form.get("fingerprint"), nothing).await?),
        "pause" | "resume" => drop(
            federation.change_peer(form.id()?, PeerChange { is_paused: Some(action == "pause"), ..nothing }).await?,
        ),
        "resync" => drop(federation.change_peer(form.id()?, PeerChange { resync: true, ..nothing }).await?),
        "remove" if v.is_confirmed() => federation.remove_peer(form.id()?).await?,
        "remove" => return Ok(Done::Ask("Remove this peer, and erase all of its memories here?".into())),
        _ => return no_action(v, action).await,
    }
    Ok(Done::Stay)
}
