//! The operator's page of peers.

use actix_web::web::Data;
use cg_domain::core::ids::PeerId;
use cg_federation::{Federation, PeerChange};

use super::prelude::*;

#[derive(Template)]
#[template(path = "federation.html")]
struct Peers<'a> {
    ctx: &'a PageContext,
    status: wire::FederationStatus,
    list: Listing<wire::Peer>,
}

fn federation(ctx: &PageContext) -> Result<&Federation> {
    ctx.must_be_operator().map(|()| ctx.request.app_data::<Data<Federation>>().expect("every app has it").as_ref())
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let mut status = wire::FederationStatus::from(federation(ctx)?.status().await?);
    let list =
        Listing::of_all(ctx, std::mem::take(&mut status.peers), |it| ctx.matches(&[&it.url], it.status.as_str()))?;
    render(Peers { ctx, status, list })
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    let federation = federation(ctx)?;
    let form = &ctx.form;
    let nothing = PeerChange::default();
    if action == "add" {
        federation.add_peer(form.get("url"), form.get("fingerprint"), nothing).await?;
        return done(format!(
            "Added {}. Memories flow once its operator has added this instance too.",
            form.get("url")
        ));
    }
    let id = form.id()?;
    let peers = wire::FederationStatus::from(federation.status().await?).peers;
    let peer = peers.into_iter().find(|it| it.peer_id == id).ok_or_else(PeerId::not_found)?;
    let url = &peer.url;
    let (change, message) = match action {
        "pause" => (PeerChange { is_paused: Some(true), ..nothing }, format!("Paused {url}.")),
        "resume" => (PeerChange { is_paused: Some(false), ..nothing }, format!("Resumed {url}.")),
        "resync" => (PeerChange { resync: true, ..nothing }, format!("The log of {url} will be read from its start.")),
        "remove" => {
            let effect = format!("The {} held here from it will be erased.", peer.memories.of("memory"));
            ctx.confirm(Question::new(format!("Remove the peer {url}?")).effect(effect))?;
            federation.remove_peer(id).await?;
            return done(format!("Removed {url}. Its memories are being erased here."));
        }
        _ => return no_action(ctx, action).await,
    };
    federation.change_peer(id, change).await?;
    done(message)
}
