//! The token that priced memories are paid in. Payments learn it from the chain, and every write of a price checks it.

use cg_config::Settings;
use cg_domain::{
    Code, Result,
    access::policy::Price,
    payments::x402::{self, Asset},
};
use tokio::sync::watch;

use crate::Service;

/// The outer `None` lasts until the chain has first been asked.
pub struct PaymentAsset(watch::Sender<Option<Option<Asset>>>);

impl PaymentAsset {
    pub fn new(settings: &Settings) -> Self {
        Self(watch::Sender::new(settings.x402_facilitator_url.is_none().then_some(None)))
    }
}

/// `None` keeps the known asset, so that it survives an outage of the chain.
pub(crate) fn set_payment_asset(service: &Service, asset: Option<Asset>) {
    service.core.asset.0.send_modify(|known| *known = Some(asset.or(known.take().flatten())));
}

/// `None` while payments are off, or the chain has never answered.
pub(crate) async fn payment_asset(service: &Service) -> Option<Asset> {
    service.core.asset.0.subscribe().wait_for(Option::is_some).await.ok()?.clone()?
}

/// Refuses a price with more decimals than the asset has.
pub(crate) async fn must_be_payable(service: &Service, price: Price) -> Result<()> {
    if price.is_free() {
        return Ok(());
    }
    match payment_asset(service).await.filter(|asset| x402::amount(price, asset.decimals).is_none()) {
        Some(asset) => {
            Err(Code::OutOfRange.at("price", format!("may have {} decimals, as the asset has", asset.decimals)))
        }
        None => Ok(()),
    }
}
