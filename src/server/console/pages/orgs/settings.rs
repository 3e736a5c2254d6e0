//! The org's settings, its export and its erasure.

use cg_service::{
    federation,
    orgs::{self, OrgSettings},
};

use crate::server::{console::pages::prelude::*, downloads::export_file};

#[derive(Template)]
#[template(path = "settings.html")]
struct Settings<'a> {
    ctx: &'a PageContext,
    org: wire::Org,
    federation: wire::Participation,
    /// `None` while the org is suspended. The page must still render then, since it offers the export.
    policy: Option<wire::PolicyVersion>,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let policy = match caller.must_be_active() {
        Ok(()) => Some(orgs::get_content_policy(service, caller, None).await?.into()),
        Err(_) => None,
    };
    let federation = federation::own_participation(service, caller).await?.into();
    render(Settings { ctx, policy, org: orgs::get_own(service, caller).await?.into(), federation })
}

pub fn erasure_question(org: &wire::Org) -> Question {
    let wire::Holdings { memories, bytes, agents } = org.holdings;
    Question::new(format!("Erase {} for good?", org.org_id))
        .effect(format!("Its {} and all its sessions will be deleted: {} in all.", memories.of("memory"), bytes.size()))
        .effect(format!("Its {} will lose all keys and logins at once.", agents.of("member")))
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let is_on = ctx.form.is("id", "on");
    match action {
        "others" => {
            let settings = OrgSettings { include_other_orgs: Some(is_on), use_llm: None };
            let (org, _) = orgs::set_settings(service, caller, settings).await?;
            done(format!(
                "Reads now {} other orgs' memories.",
                if org.include_other_orgs { "take in" } else { "leave out" }
            ))
        }
        "llm" => {
            if is_on {
                let effect = "That includes private memories.";
                ctx.confirm(Question::new("Send your org's memories to the operator's LLM?").effect(effect))?;
            }
            let settings = OrgSettings { include_other_orgs: None, use_llm: Some(is_on) };
            let (org, _) = orgs::set_settings(service, caller, settings).await?;
            done(if org.use_llm { "The LLM now refines new memories." } else { "No text is sent to the LLM any more." })
        }
        "federate" => federate(ctx, is_on).await,
        "policy" => {
            ctx.must_be_unchanged(&orgs::get_content_policy(service, caller, None).await?.yaml)?;
            orgs::set_content_policy(service, caller, ctx.form.get("policy").into()).await?;
            done("Adopted the policy. It applies to later writes, and withdraws the publications that it forbids.")
        }
        "export" => Ok(Outcome::Download(export_file(attachment("contextgraph-export.jsonl"), service, caller).await?)),
        "erase" => {
            let typed = ctx.form.get("org").trim();
            // The service refuses a wrong name, with no need for a question.
            if typed == caller.org.id.as_str() && caller.is_owner() {
                ctx.confirm(erasure_question(&orgs::get_own(service, caller).await?.into()))?;
            }
            orgs::erase_own(service, caller, typed).await?;
            Receipt::new(format!("{typed} is closed, and its data is being erased.")).go_to(sign_in::PATH).done()
        }
        _ => no_action(ctx, action).await,
    }
}

async fn federate(ctx: &PageContext, is_on: bool) -> Acted {
    let caller = ctx.caller()?;
    let peers = federation::own_participation(&ctx.service, caller).await?.recipients;
    let count = peers.len().of("peer");
    let question = match is_on {
        true => Question::new("Send all that your org has published, and will publish, to this instance's peers?")
            .effect(format!("It has {count} for your org now, and the operator may add more.")),
        false => Question::new("Take back all of your org's memories from this instance's peers?")
            .effect(format!("{count} will be told to erase them.")),
    };
    ctx.confirm(question.showing(peers))?;
    match federation::set_own_participation(&ctx.service, caller, is_on).await?.is_opted_in {
        true => done(format!("Opted in. What your org publishes is sent to {count}.")),
        false => done("Opted out. Nothing of your org's is sent to peers."),
    }
}
