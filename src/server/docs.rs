//! The OpenAPI document, generated from the routes, and the page that shows it.

use actix_web::{App, web};
use utoipa::{
    OpenApi,
    openapi::{
        Content, Ref, ResponseBuilder,
        security::{ApiKey, ApiKeyValue, Http, HttpAuthScheme, SecurityScheme},
    },
};
use utoipa_actix_web::AppExt;
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::rest;
use crate::wire::Problem;

#[derive(OpenApi)]
#[openapi(
    info(title = "ContextGraph", description = "Shared memory for AI agents that a team can trust."),
    components(schemas(Problem, cg_domain::evolution::compact::Report)),
    security(("agent_key" = []), ("bearer" = []))
)]
struct Description;

pub fn openapi() -> utoipa::openapi::OpenApi {
    let app = App::new().into_utoipa_app().openapi(Description::openapi());
    let (_, mut api) = app.configure(rest::configure).split_for_parts();
    api.info.license = None;
    for (name, header) in [("agent_key", "X-Agent-Key"), ("admin_key", "X-Admin-Key")] {
        let scheme = SecurityScheme::ApiKey(ApiKey::Header(ApiKeyValue::new(header)));
        api.components.get_or_insert_default().add_security_scheme(name, scheme);
    }
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components.get_or_insert_default().add_security_scheme("bearer", bearer);
    let problem = Content::new(Some(Ref::from_schema_name("Problem")));
    let refusal = ResponseBuilder::new().description("An error").content("application/json", problem).build();
    for path in api.paths.paths.values_mut() {
        for operation in
            [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete].into_iter().flatten()
        {
            operation.responses.responses.insert("default".into(), refusal.clone().into());
        }
    }
    api
}

pub fn configure(app: &mut web::ServiceConfig, description: utoipa::openapi::OpenApi) {
    // The default validator would send the document's address to a third party.
    let page = SwaggerUi::new("/docs/{_:.*}").config(Config::default().validator_url("none").use_base_layout());
    app.service(web::redirect("/docs", "/docs/")).service(page.url("/openapi.json", description));
}
