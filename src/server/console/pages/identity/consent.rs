//! OAuth's consent page, where a person lets an app act as them.

use cg_domain::{
    Code,
    identity::{
        keys::KeyScope,
        oauth::{Authorization, AuthorizationParams},
    },
};
use cg_service::identity::oauth;

use crate::server::{
    console::pages::prelude::*,
    request::{base_url, mcp_url},
};

#[derive(Template)]
#[template(path = "consent.html")]
struct Consent<'a> {
    ctx: &'a PageContext,
    request: Authorization,
    offered: Vec<KeyScope>,
}

impl Consent<'_> {
    /// Publishing is never ticked for the person, whatever the app asks for.
    fn is_ticked(&self, scope: &KeyScope) -> bool {
        let by_default = *scope != KeyScope::Publish && self.request.scopes.contains(scope);
        self.ctx.was_ticked("allow", "scopes", scope.as_str(), by_default)
    }

    fn explain(&self, scope: &KeyScope) -> &'static str {
        match scope {
            KeyScope::Read => "Read all that you can read, your private memories included",
            KeyScope::Write => "Store, change and delete memories and sessions",
            KeyScope::Publish => "Publish, and share outside your org",
            KeyScope::Review => "Confirm and challenge claims",
            KeyScope::Manage => "Manage your org",
        }
    }
}

/// A bad request is shown to the person. Anyone can register a client, so a redirect would lead wherever they like.
fn authorization(ctx: &PageContext) -> Result<Authorization> {
    serde_urlencoded::from_str::<AuthorizationParams>(ctx.request.query_string())
        .map_err(|error| error.to_string())
        .and_then(|params| {
            Authorization::parse(params, &mcp_url(&ctx.service, &ctx.request)).map_err(|error| error.message)
        })
        .map_err(|why| Code::Forbidden.because(format!("this app's request to connect is refused: {why}")))
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let request = authorization(ctx)?;
    let mut offered = oauth::grantable_scopes(ctx.caller()?)?;
    offered.sort_by_key(|scope| *scope == KeyScope::Publish);
    render(Consent { ctx, request, offered })
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    let request = authorization(ctx)?;
    let caller = ctx.caller()?;
    let issuer = base_url(&ctx.service, &ctx.request);
    let url = match action {
        "allow" => {
            let scopes = Vec::from_iter(ctx.form.all("scopes").filter_map(|name| name.parse().ok()));
            request.response_url("code", &oauth::grant(&ctx.service, caller, &request, &scopes).await?, &issuer)
        }
        "deny" => request.response_url("error", "access_denied", &issuer),
        _ => return no_action(ctx, action).await,
    };
    Receipt { leaves_for: Some(request.redirect_host().to_string()), ..Receipt::default() }.go_to(url.as_str()).done()
}
