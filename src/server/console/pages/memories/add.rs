//! Adding a memory.

use cg_domain::{access::policy::Policy, identity::keys::KeyScope};
use cg_service::memories::{self, IdempotencyKey, Stored};

use crate::server::console::{
    audience::{self, Audience},
    pages::prelude::*,
};

#[derive(Template)]
#[template(path = "add_memory.html")]
struct AddMemory<'a> {
    ctx: &'a PageContext,
    audience: Audience,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    ctx.caller()?.must_have(KeyScope::Write)?;
    render(AddMemory { ctx, audience: Audience::of_policy(ctx, &Names::load(ctx).await?, &Policy::default()) })
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    if action != "store" {
        return no_action(ctx, action).await;
    }
    let form = &ctx.form;
    let list = audience::chosen_list(ctx, &[])?;
    let more = json!({ "content": form.get("content"), "price": form.price()?.unwrap_or(0.0), "access_list": list });
    let request: wire::StoreRequest = form.request(&["visibility", "scope", "description", "source_uri"], more)?;
    let stored = memories::store(&ctx.service, ctx.caller()?, request.into(), &IdempotencyKey::default()).await?;
    receipt(ctx, "Stored the memory", &stored).done()
}

pub fn receipt(ctx: &PageContext, what: &str, Stored { memory, masked }: &Stored) -> Receipt {
    let masked = match masked.0.values().sum::<u32>() {
        0 => String::new(),
        count => format!(" Masked {}.", count.of("secret")),
    };
    Receipt::new(format!("{what}, with {}.{masked}", memory.claims.len().of("claim")))
        .go_to(ctx.url_for_user("memories", memory.id))
}
