//! The visitor's API keys, or for an admin another agent's.

use cg_domain::{
    core::ids::{AgentId, KeyId},
    identity::{
        agent::AgentStatus,
        keys::{self, Key, KeyScope},
        people::Role,
    },
};
use cg_service::{
    clock,
    identity::{self, NewKey},
};

use crate::server::console::pages::prelude::*;

/// The agent whose keys the page lists.
struct Holder {
    id: AgentId,
    name: String,
    role: Option<Role>,
    is_visitor: bool,
    is_removed: bool,
    /// Only known of the visitor.
    has_password: bool,
    keys: Vec<Key>,
}

impl Holder {
    async fn load(ctx: &PageContext, names: &Names) -> Result<Self> {
        let caller = ctx.caller()?;
        let id = ctx.query.given("agent").map_or(Ok(caller.agent.id), str::parse)?;
        let is_visitor = ctx.is_me(&id);
        Ok(Self {
            keys: identity::list_keys(&ctx.service, caller, Some(id)).await?,
            id,
            name: names.of(id),
            role: names.member(id).and_then(|agent| agent.role),
            is_visitor,
            is_removed: names.member(id).is_some_and(|agent| agent.status == AgentStatus::Deleted),
            has_password: is_visitor && identity::has_password(&ctx.service, caller).await?,
        })
    }

    fn key(&self, id: KeyId) -> Result<&Key> {
        self.keys.iter().find(|key| key.id == id).ok_or_else(KeyId::not_found)
    }

    fn is_locked_out(&self) -> bool {
        self.role.is_none() && !self.is_removed && keys::is_locked_out(&self.keys, clock::now())
    }
}

#[derive(Template)]
#[template(path = "keys.html")]
struct Keys<'a> {
    ctx: &'a PageContext,
    list: Listing<Key>,
    holder: Holder,
    teammates: Vec<(String, String)>,
    own_key: &'a Key,
}

impl Keys<'_> {
    fn may_make(&self) -> bool {
        self.holder.is_visitor && self.own_key.makes_keys
    }

    fn may_rotate(&self, key: &Key) -> bool {
        let is_within_life =
            self.own_key.max_child_expiry().is_none_or(|end| key.expires_at.is_some_and(|it| it <= end));
        self.may_make()
            && !key.is_grant
            && is_within_life
            && key.scopes.iter().all(|scope| self.own_key.scopes.contains(scope))
    }

    fn may_revoke(&self, key: &Key) -> bool {
        let holder = &self.holder;
        if !holder.is_visitor {
            return holder.role != Some(Role::Owner) || self.ctx.is_owner();
        }
        (self.own_key.makes_keys || key.id == self.own_key.id)
            && (holder.has_password || !key.is_last_maker(&holder.keys, clock::now()))
    }
}

fn state(key: &Key) -> &'static str {
    if key.has_expired(clock::now()) { "expired" } else { "active" }
}

fn label(key: &Key) -> String {
    format!("“{}” ({})", key.name, key.id.short_id())
}

fn with_secret(message: String, NewKey { key, secret }: NewKey) -> Acted {
    let end = key.expires_at.map(|at| format!(" It ends on {}.", at.moment())).unwrap_or_default();
    Receipt::new(format!("{message} The new key is {}.{end}", label(&key))).with_secret(secret).done()
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let names = Names::load(ctx).await?;
    let holder = Holder::load(ctx, &names).await?;
    let newest_first = holder.keys.iter().rev().cloned().collect();
    let list = Listing::of_all(ctx, newest_first, |key| ctx.matches(&[&key.name, &key.id.to_string()], state(key)))?;
    let teammates = if ctx.manages() { names.teammates(ctx) } else { Vec::new() };
    render(Keys { ctx, list, holder, teammates, own_key: &ctx.caller()?.key })
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let form = &ctx.form;
    let holder = Holder::load(ctx, &Names::load(ctx).await?).await?;
    let name = &holder.name;
    match action {
        "create" => {
            let scopes = Vec::from_iter(form.all("scopes"));
            let more =
                json!({ "name": form.get("name"), "scopes": scopes, "expires_in_days": form.number::<i64>("days")? });
            let params = form.request::<wire::KeyRequest>(&[], more)?.parse()?;
            with_secret("Made a key.".into(), identity::create_key(service, caller, params).await?)
        }
        "rotate" => rotate(ctx, holder.key(form.id()?)?).await,
        "revoke" => {
            let key = holder.key(form.id()?)?;
            let is_last = holder.role.is_none() && key.is_last_maker(&holder.keys, clock::now());
            let question = Question::new(format!("Revoke the key {} of {name}?", label(key)))
                .effect("Whatever uses it stops working at once.")
                .effect_if(key.id == caller.key.id, "You signed in with it, so you will be signed out.")
                .effect_if(
                    is_last,
                    format!("{name} will be unable to make another. Only an owner can then issue one."),
                );
            ctx.confirm(question)?;
            identity::revoke_key(service, caller, key.id).await?;
            let receipt = Receipt::new(format!("Revoked the key {}.", label(key)));
            if key.id == caller.key.id { receipt.go_to(sign_in::PATH).done() } else { receipt.done() }
        }
        "issue" => {
            let question = Question::new(format!("Issue a new key for {name}?"))
                .effect(format!("Whoever holds it acts as {name}, and reads its private memories."))
                .effect("The audit trail records that you issued it.");
            ctx.confirm(question)?;
            with_secret(
                format!("Issued a key for {name}."),
                identity::issue_key(service, caller, holder.id, None).await?,
            )
        }
        _ => no_action(ctx, action).await,
    }
}

async fn rotate(ctx: &PageContext, key: &Key) -> Acted {
    let caller = ctx.caller()?;
    let now = clock::now();
    // An expired key's successor gets the same length of life.
    let renewed = key.expires_at.filter(|_| key.has_expired(now)).map(|end| now + (end - key.created_at));
    let renewed = renewed.map(|end| caller.key.max_child_expiry().map_or(end, |latest| latest.min(end)));
    let effect = match renewed {
        Some(end) => format!("It has expired. You get a new one with the same rights, until {}.", end.day()),
        None => "You get a new one with the same rights, and the old one ends within a day.".into(),
    };
    ctx.confirm(Question::new(format!("Rotate the key {}?", label(key))).effect(effect))?;
    let new = crate::local::owner::rotate_key(&ctx.service, caller, key.id, None, renewed).await?;
    with_secret(format!("Rotated {}.", label(key)), new)
}
