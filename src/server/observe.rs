//! A request's id, its line in the log, and the metrics. They hold the route's pattern, and never an id from the path,
//! a query, a body or a key.

use std::time::Instant;

use actix_web::{
    HttpMessage, HttpResponse,
    body::MessageBody,
    dev::{ServiceRequest, ServiceResponse},
    http::header::{HeaderName, HeaderValue},
    middleware::Next,
    web,
};
use cg_config::Mode;
use cg_domain::core::principal::Principal;
use cg_service::{Service, admission, node};
use prometheus_client::{
    encoding::text,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};
use tracing::Instrument;

use super::{error::ApiResult, request::header, routes::Routes};
use crate::wire;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const METHODS: &[&str] = &["GET", "POST", "PATCH", "DELETE"];

type Labels = Vec<(&'static str, String)>;

/// No label names an org: there may be thousands, and a scraper should not learn of them.
pub struct Metrics {
    requests: Family<Labels, Counter>,
    seconds: Family<Labels, Histogram>,
    in_flight: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let seconds =
            Family::new_with_constructor((|| Histogram::new(exponential_buckets(0.001, 2.0, 15))) as fn() -> _);
        Self { requests: Family::default(), seconds, in_flight: Gauge::default() }
    }
}

/// Lowers the gauge when the request ends, also if its future is dropped.
struct InFlight<'a>(&'a Gauge);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.dec();
    }
}

pub async fn observe(
    metrics: web::Data<Metrics>,
    service: web::Data<Service>,
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    // A proxy's id is kept only if it is short and plain, so that no key or text gets into the log through it.
    let is_plain = |id: &&str| id.len() <= 64 && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let id = header(request.request(), REQUEST_ID.as_str()).filter(is_plain);
    let id = id.map_or_else(|| uuid::Uuid::now_v7().to_string(), Into::into);
    let span = tracing::error_span!("request", request_id = id);
    let started = Instant::now();
    metrics.in_flight.inc();
    let _in_flight = InFlight(&metrics.in_flight);
    let mut response = next.call(request).instrument(span.clone()).await?;
    response.headers_mut().insert(REQUEST_ID, HeaderValue::from_str(&id)?);

    let request = response.request();
    let status = response.status().as_u16();
    let elapsed = started.elapsed();
    let route = request.match_pattern().unwrap_or_else(|| "unknown".into());
    let method = METHODS.iter().copied().find(|it| *it == request.method().as_str()).unwrap_or("other");
    let mut labels = vec![("method", method.into()), ("route", route.clone())];
    metrics.seconds.get_or_create(&labels).observe(elapsed.as_secs_f64());
    labels.push(("status", status.to_string()));
    metrics.requests.get_or_create(&labels).inc();

    let caller = request.extensions().get::<Principal>().cloned();
    let org = caller.as_ref().map(|it| it.org.as_str());
    let agent = caller.as_ref().map(|it| it.agent.to_string());
    let ms = elapsed.as_micros() as f64 / 1e3;
    if service.settings.mode() == Mode::Hosted && !route.starts_with("/health") && route != "/metrics" {
        tracing::info!(parent: &span, method, route, status, ms, org, agent, "answered");
    } else {
        tracing::debug!(parent: &span, method, route, status, ms, org, agent, "answered");
    }
    Ok(response)
}

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("operations");
    api.add(wire::GET_METRICS, get_metrics, "Get this node's metrics, for Prometheus")
        .produces::<String>("application/openmetrics-text");
}

async fn get_metrics(metrics: web::Data<Metrics>, service: web::Data<Service>) -> ApiResult<HttpResponse> {
    let mut registry = Registry::with_prefix("cg");
    registry.register("http_requests", "Requests answered", metrics.requests.clone());
    registry.register("http_request_duration_seconds", "Time until a reply begins", metrics.seconds.clone());
    registry.register("http_requests_in_flight", "Requests being answered", metrics.in_flight.clone());
    let load = node::load(&service);
    let health = node::health(&service).await.ok();
    let gauges = [
        ("views", "Search views in memory", load.indexes as i64),
        ("view_bytes", "Memory that the views hold", load.index_bytes as i64),
        ("streams", "Open event streams", load.streams as i64),
        ("tenant_actors", "Orgs with a running actor", load.tenant_actors as i64),
        ("session_actors", "Sessions with a running actor", load.session_actors as i64),
        (
            "unread_reply_bytes",
            "Large replies that wait for their readers",
            admission::unread_replies(&service).bytes() as i64,
        ),
        ("set_aside", "Memories that a worker has given up on", health.as_ref().map_or(0, |it| it.set_aside)),
        ("database_up", "1 while Postgres answers", health.is_some().into()),
        ("indexing", "1 while vectors or Meilisearch lag", health.is_some_and(|it| it.indexing).into()),
    ];
    for (name, help, value) in gauges {
        registry.register(name, help, prometheus_client::metrics::gauge::ConstGauge::new(value));
    }
    let mut body = String::new();
    text::encode(&mut body, &registry)
        .map_err(|_| cg_domain::Code::Internal.because("the metrics could not be written"))?;
    Ok(HttpResponse::Ok().content_type("application/openmetrics-text; version=1.0.0; charset=utf-8").body(body))
}
