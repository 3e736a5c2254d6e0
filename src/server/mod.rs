//! The HTTP API: a thin adapter over the service's operations.

mod a2a;
pub mod console;
mod docs;
mod error;
mod extract;
mod gate;
pub mod mcp;
mod observe;
mod rest;
pub mod stream;
mod ucp;
mod unread;
mod x402;

use std::{net::TcpListener, sync::Arc, time::Duration};

use actix_web::{
    App, HttpRequest, HttpResponse, HttpServer,
    dev::Server,
    middleware::{DefaultHeaders, from_fn},
    web,
};
use cg_actors::Service;
use cg_domain::{Code, Error};
pub use docs::openapi;
use error::Reply;
pub use extract::read_body;
pub use gate::{Gate, header};
pub use rest::{export_file, session_file};
use utoipa_actix_web::AppExt;
pub use x402::base_url;

/// Longer than the idle timeouts of common load balancers, so that they close a connection before we do.
const KEEP_ALIVE: Duration = Duration::from_secs(75);
const SHUTDOWN_SECONDS: u64 = 10;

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
    let description = openapi();
    let app = move || {
        (App::new().into_utoipa_app().configure(rest::configure).into_app())
            .configure(|app| docs::configure(app, description.clone()))
            .configure(|app| mcp::configure(app, service.clone().into_inner()))
            .configure(a2a::configure)
            .configure(console::configure)
            .default_service(web::to(unrouted))
            .app_data(service.clone())
            .app_data(web::Data::from(Arc::clone(&federation)))
            .app_data(gate.clone())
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

async fn unrouted(request: HttpRequest) -> Reply<HttpResponse> {
    Err(match request.resource_map().has_resource(request.path()) {
        true => Code::MethodNotAllowed.because(format!("this route does not take {}", request.method())).into(),
        false => Error::not_found("route").into(),
    })
}
