//! The HTTP server: thin adapters from each protocol to the service's operations.
//!
//! A request passes `observe`, then `gate`, and then reaches a handler in `rest`, `mcp`, `oauth`, `a2a`, `ag_ui`, `ucp`
//! or `console`.

mod a2a;
mod ag_ui;
mod console;
mod downloads;
mod error;
mod extract;
mod gate;
pub mod mcp;
mod named_users;
mod oauth;
mod observe;
mod openapi;
mod reply;
mod request;
mod rest;
mod routes;
mod sse;
mod ucp;
mod unread_replies;
mod x402;

use std::{net::TcpListener, sync::Arc, time::Duration};

use actix_web::{
    App, HttpRequest, HttpResponse, HttpServer,
    dev::Server,
    middleware::{DefaultHeaders, from_fn},
    web,
};
use cg_domain::{Code, Error};
use cg_service::Service;
use error::ApiResult;
pub use gate::Gate;
use routes::Routes;

/// Longer than the idle timeouts of common load balancers, so that they close a connection before we do.
const KEEP_ALIVE: Duration = Duration::from_secs(75);
const SHUTDOWN_SECONDS: u64 = 10;

fn routes() -> Routes {
    let mut routes = Routes::default();
    rest::add_routes(&mut routes);
    observe::add_routes(&mut routes);
    mcp::add_routes(&mut routes);
    oauth::add_routes(&mut routes);
    a2a::add_routes(&mut routes);
    ag_ui::add_routes(&mut routes);
    ucp::add_routes(&mut routes);
    routes
}

pub fn openapi() -> utoipa::openapi::OpenApi {
    openapi::document(routes().docs())
}

/// Signals are left to the caller, who must drain the actors after the server has stopped.
pub fn server(
    listener: TcpListener,
    tls: Option<rustls::ServerConfig>,
    service: Arc<Service>,
    federation: Arc<cg_federation::Federation>,
    gate: Gate,
) -> std::io::Result<Server> {
    let metrics = web::Data::new(observe::Metrics::new());
    let service = web::Data::from(service);
    let gate = web::Data::new(gate);
    let routes = web::Data::new(routes());
    let document = openapi::document(routes.docs());
    let app = move || {
        App::new()
            .configure(|app| routes.configure(app))
            .configure(|app| openapi::configure(app, document.clone()))
            .configure(|app| mcp::configure(app, service.clone().into_inner()))
            .configure(oauth::configure)
            .configure(console::configure)
            .default_service(web::to(unrouted))
            .app_data(service.clone())
            .app_data(web::Data::from(Arc::clone(&federation)))
            .app_data(gate.clone())
            .app_data(routes.clone())
            .app_data(metrics.clone())
            .wrap(from_fn(gate::admit))
            .wrap(from_fn(observe::observe))
            .wrap(DefaultHeaders::new().add(("X-Content-Type-Options", "nosniff")))
    };
    let server = HttpServer::new(app).keep_alive(KEEP_ALIVE).tcp_nodelay(true).shutdown_timeout(SHUTDOWN_SECONDS);
    let server = match tls {
        Some(tls) => server.listen_rustls_0_23(listener, tls),
        None => server.listen(listener),
    };
    Ok(server?.disable_signals().run())
}

async fn unrouted(request: HttpRequest) -> ApiResult<HttpResponse> {
    Err(match request.resource_map().has_resource(request.path()) {
        true => Code::MethodNotAllowed.because(format!("this route does not take {}", request.method())).into(),
        false => Error::not_found("route").into(),
    })
}

#[cfg(test)]
mod tests {
    use actix_web::http::Method;

    use crate::wire::Authentication;

    fn authentication(method: Method, path: &str) -> Option<Authentication> {
        super::routes().policy(&method, path).map(|policy| policy.authentication)
    }

    #[test]
    fn an_unknown_api_path_needs_a_key() {
        assert_eq!(authentication(Method::GET, "/v1/nothing"), Some(Authentication::AgentKey));
    }

    #[test]
    fn an_unknown_method_needs_the_key_that_its_path_needs() {
        assert_eq!(authentication(Method::PUT, "/v1/memories"), Some(Authentication::AgentKey));
    }

    #[test]
    fn a_fixed_path_is_not_read_as_an_id() {
        assert_eq!(authentication(Method::PUT, "/v1/agents/register"), Some(Authentication::OptionalKey));
    }

    #[test]
    fn every_admin_operation_needs_the_admin_key() {
        let routes = super::routes();
        let paths = super::openapi().paths.paths;
        for (path, item) in paths.iter().filter(|(path, _)| path.starts_with("/v1/admin/")) {
            let operations = [
                (Method::GET, &item.get),
                (Method::POST, &item.post),
                (Method::PUT, &item.put),
                (Method::PATCH, &item.patch),
                (Method::DELETE, &item.delete),
            ];
            for (method, _) in operations.iter().filter(|(_, operation)| operation.is_some()) {
                let policy = routes.policy(method, path).unwrap();
                assert_eq!(policy.authentication, Authentication::AdminKey, "{method} {path}");
            }
        }
    }
}
