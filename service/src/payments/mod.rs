//! Paid memories: x402 through a facilitator, with the chain as the authority on whether money has moved.

mod buy;
mod chain;
mod credential;
mod facilitator;
mod json_client;
mod ledger;
mod onchain;
mod settle;

use std::{
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use anyhow::{Context, ensure};
use cg_config::Settings;
use cg_domain::{
    Result,
    core::{evm::Address, principal::Principal},
    named_enum,
    payments::{Outcome, SaleItem, x402::Payment},
};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use secrecy::ExposeSecret;

use crate::{
    Service, core,
    scheduler::{self, POLL, Step},
};
use chain::Chain;
use credential::Credential;
use facilitator::Facilitator;
use json_client::JsonClient;
use onchain::check_identities;
use settle::resolve_pending_payments;

pub use buy::{Paid, PaymentAttempt, PaymentRequired, Priced, buy, list_offers, recall_or_buy};
pub use ledger::{
    PaymentTerms, get_receipt, ledger_total, list_ledger, payment_terms, set_own_payout, set_payout, working_asset,
};
pub use onchain::{identity_challenge, prove_identity};
pub use settle::sell;

const FACILITATOR_SETTINGS: &str = "CG_X402_FACILITATOR_URL, CG_X402_FACILITATOR_KEY and CG_X402_FACILITATOR_KEY_ID";
const PROBE_INTERVAL: Duration = Duration::from_secs(15);

named_enum! {
    PaymentState {
        Off = "off",
        Ready = "ready",
        Unavailable = "unavailable",
    }
}

/// Buys a peer's memory at its origin.
pub trait PurchaseRelay: Send + Sync {
    fn buy<'a>(
        &'a self,
        buyer: &'a Principal,
        sale_item: &'a SaleItem,
        payment: Option<&'a Payment>,
    ) -> BoxFuture<'a, Result<Outcome>>;
}

pub struct Payments {
    chain: Option<Chain>,
    facilitator: Option<(Facilitator, Address)>,
    asset_version: Option<String>,
    registry: Option<Address>,
    /// Whether the last probe succeeded. `None` until the first has ended.
    is_up: Mutex<Option<bool>>,
    relay: OnceLock<Weak<dyn PurchaseRelay>>,
}

impl Payments {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let address = |name, text: &Option<String>| text.as_deref().map(|text| Address::parse(name, text)).transpose();
        let asset = address("x402_asset", &settings.x402_asset)?;
        let registry = address("identity_registry", &settings.identity_registry)?;
        let rpc = settings
            .chain_rpc_url
            .as_ref()
            .map(|url| JsonClient::new(url.expose_secret(), None, "CG_CHAIN_RPC_URL").context("`chain_rpc_url`"));
        let credential =
            Credential::new(settings.x402_facilitator_key_id.clone(), settings.x402_facilitator_key.clone())?;
        let facilitator = settings
            .x402_facilitator_url
            .as_deref()
            .map(|url| JsonClient::new(url, credential, FACILITATOR_SETTINGS).context("`x402_facilitator_url`"));
        ensure!(facilitator.is_some() == asset.is_some(), "`x402_facilitator_url` and `x402_asset` go together");
        ensure!(
            rpc.is_some() || asset.or(registry).is_none(),
            "`x402_asset` and `identity_registry` need `chain_rpc_url`"
        );
        Ok(Self {
            chain: rpc.transpose()?.map(Chain),
            facilitator: facilitator.transpose()?.map(Facilitator).zip(asset),
            asset_version: settings.x402_asset_version.clone(),
            registry,
            is_up: Mutex::default(),
            relay: OnceLock::new(),
        })
    }

    fn chain_and_facilitator(&self) -> Option<(&Chain, &Facilitator)> {
        self.chain.as_ref().zip(self.facilitator.as_ref().map(|(facilitator, _)| facilitator))
    }

    fn state(&self) -> PaymentState {
        match *self.is_up.lock() {
            _ if self.facilitator.is_none() => PaymentState::Off,
            Some(true) => PaymentState::Ready,
            _ => PaymentState::Unavailable,
        }
    }
}

/// Lets federation buy peers' memories. Only the first call has an effect.
pub fn set_relay(service: &Service, relay: Weak<dyn PurchaseRelay>) {
    let _there_is_only_one = service.payments.relay.set(relay);
}

pub fn payment_state(service: &Service) -> PaymentState {
    service.payments.state()
}

pub(crate) fn start_workers(service: &Arc<Service>) {
    if service.settings.chain_rpc_url.is_some() {
        scheduler::repeat(service, "probing payments", Arc::default(), PROBE_INTERVAL, async |service| {
            probe_payments(service).await;
            Ok(Step::Done)
        });
        scheduler::repeat(service, "resolving payments", Arc::default(), POLL, async |service| {
            resolve_pending_payments(service).await.map(Step::after)
        });
    }
    scheduler::repeat(service, "checking identities", Arc::default(), PROBE_INTERVAL, async |service| {
        check_identities(service).await.map(Step::after)
    });
}

/// Learns the asset from the chain, and whether the facilitator settles it.
async fn probe_payments(service: &Service) {
    let Payments { chain: Some(chain), facilitator: Some((facilitator, address)), asset_version, is_up, .. } =
        &service.payments
    else {
        return;
    };
    let asset = chain.asset(*address, asset_version.as_deref()).await;
    let outcome = match &asset {
        Ok(asset) => facilitator.must_support(&asset.network()).await,
        Err(error) => Err(error.clone()),
    };
    let was_up = is_up.lock().replace(outcome.is_ok());
    if let Some(error) = outcome.err().filter(|_| was_up != Some(false)) {
        tracing::warn!("priced memories cannot be bought for now: {error}");
    }
    core::set_payment_asset(service, asset.ok());
}
