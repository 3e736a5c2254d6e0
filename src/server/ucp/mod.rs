//! The Universal Commerce Protocol, over the same offers and purchases as REST. It is served only while payments work.

mod catalog;
mod checkout;

use actix_web::{FromRequest, HttpRequest, dev::Payload, web};
use cg_domain::{Error, memories::VisibleMemory, payments::x402::Asset, text};
use cg_service::{Service, admission::Permit, payments};
use futures_util::future::LocalBoxFuture;
use serde_json::{Map, Value, json};

use crate::{
    server::{
        error::{ApiError, ApiResult},
        reply::JsonReply,
        request::{base_url, permit},
        routes::{Input, Routes},
    },
    wire::{Admission::Unmetered, Authentication::Anonymous, Endpoint},
};

const VERSION: &str = "2026-08-25";
const ENDPOINT: &str = "/v1/ucp";
const HANDLER_ID: &str = "x402";
/// ISO 4217's code for no currency. A token has none, and a price can be finer than any currency's minor unit.
const CURRENCY: &str = "XXX";
const TITLE_CHARS_MAX: usize = 80;
const SEARCH: &str = "catalog.search";
const LOOKUP: &str = "catalog.lookup";
const CHECKOUT: &str = "checkout";
const ORDER: &str = "order";
const GET_PROFILE: Endpoint<(), (), (), Value> = Endpoint::get("/.well-known/ucp").auth(Anonymous).admission(Unmetered);

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("ucp");
    api.add(GET_PROFILE, profile, "Get the UCP profile");
    catalog::add_routes(routes);
    checkout::add_routes(routes);
}

struct Shop {
    service: web::Data<Service>,
    url: String,
    asset: Asset,
    permit: Permit,
}

impl<I, Q, B> Input<I, Q, B> for Shop {}

impl FromRequest for Shop {
    type Error = ApiError;
    type Future = LocalBoxFuture<'static, ApiResult<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let service = request.app_data::<web::Data<Service>>().expect("every app has the service").clone();
        let url = base_url(&service, request);
        let permit = permit(request);
        Box::pin(async move {
            let asset = payments::working_asset(&service)
                .await
                .ok_or_else(|| Error::not_found("route while payments are off or unavailable"))?;
            Ok(Self { service, url, asset, permit })
        })
    }
}

impl Shop {
    /// UCP wants a reverse-DNS name under a domain that the handler's author owns, so this uses the service's own host.
    fn handler_name(&self) -> String {
        let url = reqwest::Url::parse(&self.url).ok();
        let is_label = |it: &&str| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let labels = url.as_ref().and_then(|url| url.domain()).unwrap_or("localhost").rsplit('.').filter(is_label);
        labels.chain([HANDLER_ID]).collect::<Vec<_>>().join(".")
    }

    /// The `ucp` object of every document. A checkout's also has the quote that its payment must meet.
    fn envelope(&self, capabilities: &[&str], quote: Option<Value>) -> Map<String, Value> {
        let capability = |name: &&str| {
            let schema = format!("https://ucp.dev/{VERSION}/schemas/shopping/{}.json", name.replace('.', "_"));
            (format!("dev.ucp.shopping.{name}"), json!([{ "version": VERSION, "schema": schema }]))
        };
        let unit = format!("0.000001 {}", self.service.settings.payment_currency);
        let config = json!({ "network": self.asset.network(), "asset": self.asset.address, "unit": unit, "payment_required": quote });
        let handler = json!({ "version": VERSION, "id": HANDLER_ID, "available_instruments": [{ "type": HANDLER_ID }], "config": config });
        Map::from_iter([
            ("version".into(), VERSION.into()),
            ("capabilities".into(), capabilities.iter().map(capability).collect::<Map<_, _>>().into()),
            ("payment_handlers".into(), json!({ self.handler_name(): [handler] })),
        ])
    }
}

fn title(memory: &VisibleMemory) -> String {
    match text::one_line(&memory.description) {
        description if description.is_empty() => format!("A memory of {}", memory.access_attrs.owner.org),
        description => text::shorten(&description, TITLE_CHARS_MAX),
    }
}

async fn profile(shop: Shop) -> JsonReply<Value> {
    let mut envelope = shop.envelope(&[SEARCH, LOOKUP, CHECKOUT, ORDER], None);
    let service = json!({ "version": VERSION, "transport": "rest", "endpoint": format!("{}{ENDPOINT}", shop.url) });
    envelope.insert("services".into(), json!({ "dev.ucp.shopping": [service] }));
    // An address that is taken from the request must not be served to others.
    let caching =
        if shop.service.settings.public_base_url.is_some() { "public, max-age=60" } else { "private, max-age=60" };
    JsonReply::with_headers(json!({ "ucp": envelope }), [("Cache-Control", caching.into())])
}
