//! The operator's page of peers.

use actix_web::web::Data;
use cg_federation::{Federation, PeerChange};

use super::prelude::*;

#[derive(Template)]
#[template(path = "federation.html")]
struct Peers<'a> {
    ctx: &'a PageContext,
    status: wire::FederationStatus,
}

fn federation(ctx: &PageContext) -> Result<&Federation> {
    ctx.must_be_operator().map(|()| ctx.request.app_data::<Data<Federation>>().expect("every app has it").as_ref())
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    render(Peers { ctx, status: federation(ctx)?.status().await?.into() })
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    let federation = federation(ctx)?;
    let form = &ctx.form;
    let nothing = PeerChange::default();
    match action {
        "add" => drop(federation.add_peer(form.get("url"), form.get("fingerprint"), nothing).await?),
        "pause" | "resume" => drop(
            federation.change_peer(form.id()?, PeerChange { is_paused: Some(action == "pause"), ..nothing }).await?,
        ),
        "resync" => drop(federation.change_peer(form.id()?, PeerChange { resync: true, ..nothing }).await?),
        "remove" if ctx.is_confirmed() => federation.remove_peer(form.id()?).await?,
        "remove" => return Ok(ActionOutcome::Confirm("Remove this peer, and erase all of its memories here?".into())),
        _ => return no_action(ctx, action).await,
    }
    Ok(ActionOutcome::Stay)
}
