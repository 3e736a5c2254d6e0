//! Each offer is a product with one variant, and both have the memory's id.

use actix_web::web::Json;
use cg_domain::{
    Code,
    core::limits::{self, LIST_ITEMS_MAX},
    identity::caller::ReadOptions,
    memories::VisibleMemory,
};
use cg_service::{memories, payments, recall::OFFERS_MAX};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{CURRENCY, LOOKUP, SEARCH, Shop, title};
use crate::{
    server::{
        error::ApiResult,
        extract::{Auth, Body},
        routes::Routes,
    },
    wire::{Admission::Read, Endpoint, Offer},
};

const SEARCH_CATALOG: Endpoint<(), (), CatalogSearch, Value> = Endpoint::post("/v1/ucp/catalog/search").admission(Read);
const LOOK_UP_CATALOG: Endpoint<(), (), CatalogLookup, Value> =
    Endpoint::post("/v1/ucp/catalog/lookup").admission(Read);
const LIST_CATALOG: Endpoint<(), (), (), Value> = Endpoint::get("/v1/ucp/catalog");

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("ucp");
    api.add(SEARCH_CATALOG, search_catalog, "Search the offers, as UCP products");
    api.add(
        LOOK_UP_CATALOG,
        look_up_catalog,
        "Look up offers by id, as UCP products. Ids that name none are passed over",
    );
    api.add(LIST_CATALOG, list_catalog, "List the newest offers, each with its first claim's id as `item_id`");
}

#[derive(Deserialize, ToSchema)]
struct CatalogSearch {
    query: Option<String>,
    /// Only `price` is applied, with `min` and `max`.
    #[serde(default)]
    #[schema(value_type = Object)]
    filters: Value,
    /// `limit`, up to 25. There is one page.
    #[serde(default)]
    #[schema(value_type = Object)]
    pagination: Value,
}

#[derive(Deserialize, ToSchema)]
struct CatalogLookup {
    ids: Vec<String>,
}

fn product(shop: &Shop, memory: &VisibleMemory) -> Value {
    let id = memory.id;
    let title = title(memory);
    let offer = Offer::new(memory, &shop.service.settings.payment_currency);
    let price = json!({ "amount": memory.access_attrs.policy.price, "currency": CURRENCY });
    let description = json!({ "plain": if memory.description.is_empty() { &title } else { &memory.description } });
    let variant = json!({
        "id": id, "title": title, "description": description, "price": price, "seller": { "name": offer.seller_org_id },
        "inputs": [{ "id": id }],
    });
    json!({
        "id": id, "title": title, "description": description, "price_range": { "min": price, "max": price },
        "variants": [variant], "metadata": offer,
    })
}

async fn search_catalog(shop: Shop, Auth(caller): Auth, Body(body): Body<CatalogSearch>) -> ApiResult<Json<Value>> {
    let limit = body.pagination.get("limit").and_then(Value::as_u64).unwrap_or(10) as usize;
    let bound = |name| body.filters.get("price").and_then(|price| price.get(name)).and_then(Value::as_i64);
    let prices = bound("min").unwrap_or(0)..=bound("max").unwrap_or(i64::MAX);
    let offers = payments::list_offers(
        &shop.service,
        &caller,
        &body.query.unwrap_or_default(),
        &ReadOptions::of_every_org(),
        OFFERS_MAX,
    )
    .await?;
    let offers = offers.iter().filter(|it| prices.contains(&it.access_attrs.policy.price.0)).take(limit);
    let products: Vec<_> = offers.map(|it| product(&shop, it)).collect();
    Ok(Json(
        json!({ "ucp": shop.envelope(&[SEARCH], None), "products": products, "pagination": { "has_next_page": false } }),
    ))
}

async fn look_up_catalog(shop: Shop, Auth(caller): Auth, Body(body): Body<CatalogLookup>) -> ApiResult<Json<Value>> {
    limits::at_most_items("ids", body.ids.len(), LIST_ITEMS_MAX)?;
    let mut products = Vec::new();
    for id in body.ids.iter().filter_map(|id| id.parse().ok()) {
        match memories::get(&shop.service, &caller, id).await {
            Ok(memory) => products.extend(memory.is_locked().then(|| product(&shop, &memory))),
            Err(error) if error.code == Code::NotFound => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(Json(json!({ "ucp": shop.envelope(&[LOOKUP], None), "products": products })))
}

async fn list_catalog(shop: Shop, Auth(caller): Auth) -> ApiResult<Json<Value>> {
    let offers = payments::list_offers(&shop.service, &caller, "", &ReadOptions::of_every_org(), OFFERS_MAX).await?;
    let item = |memory: &VisibleMemory| {
        let item = json!({ "item_id": memory.claims.first().map(|claim| claim.id), "title": title(memory) });
        let offer = json!(Offer::new(memory, &shop.service.settings.payment_currency));
        [item, offer].iter().filter_map(Value::as_object).flat_map(Clone::clone).collect::<serde_json::Map<_, _>>()
    };
    Ok(Json(json!({ "items": Vec::from_iter(offers.iter().map(|it| item(it))) })))
}
