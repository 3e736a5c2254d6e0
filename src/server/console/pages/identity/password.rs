//! Changing one's own password.

use cg_domain::Code;
use cg_service::identity;

use crate::server::console::pages::prelude::*;

#[derive(Template)]
#[template(path = "password.html")]
struct Password<'a> {
    ctx: &'a PageContext,
    may_change: bool,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    render(Password { ctx, may_change: identity::has_password(&ctx.service, ctx.caller()?).await? && ctx.makes_keys() })
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    if action != "change" {
        return no_action(ctx, action).await;
    }
    let [current, new, repeated] = ["password", "new_password", "repeated_password"].map(|name| ctx.form.get(name));
    if new != repeated {
        return refuse("the two new passwords differ");
    }
    let from = ctx.gate.client_address(&ctx.request);
    match identity::change_password(&ctx.service, ctx.caller()?, current, new, from).await {
        Ok(()) => done("Changed your password, and ended your other logins. Your API keys still work."),
        Err(error) if error.code == Code::Unauthenticated => refuse("the current password is wrong"),
        Err(error) => Err(error.into()),
    }
}
