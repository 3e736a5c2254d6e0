//! Paid memories: x402 through a facilitator, with the chain as the last word on whether money has moved.

mod chain;
mod facilitator;
mod onchain;
mod remote;
mod settle;

use std::sync::{OnceLock, Weak};

use anyhow::{Context, ensure};
use cg_config::Settings;
use cg_domain::{
    Code, Result,
    access::Principal,
    evm::Address,
    named_enum,
    payment::{
        Outcome, SaleItem,
        x402::{self, Asset, Payment},
    },
    policy::Price,
};
use chain::Chain;
use facilitator::Facilitator;
use futures_util::future::BoxFuture;
use remote::JsonClient;
use secrecy::ExposeSecret;
use tokio::sync::watch;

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

#[derive(Clone)]
struct Probe {
    /// It stays known while the chain is away.
    asset: Option<Asset>,
    is_up: bool,
}

pub struct Payments {
    chain: Option<Chain>,
    facilitator: Option<(Facilitator, Address)>,
    asset_version: Option<String>,
    registry: Option<Address>,
    /// `None` until the first has ended.
    probe: watch::Sender<Option<Probe>>,
    pub relay: OnceLock<Weak<dyn PurchaseRelay>>,
}

impl Payments {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let address = |name, text: &Option<String>| text.as_deref().map(|text| Address::parse(name, text)).transpose();
        let asset = address("x402_asset", &settings.x402_asset)?;
        let registry = address("identity_registry", &settings.identity_registry)?;
        let rpc = settings
            .chain_rpc_url
            .as_ref()
            .map(|url| JsonClient::new(url.expose_secret(), None).context("`chain_rpc_url`"));
        let key = settings.x402_facilitator_key.clone();
        let facilitator = settings
            .x402_facilitator_url
            .as_deref()
            .map(|url| JsonClient::new(url, key).context("`x402_facilitator_url`"));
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
            probe: watch::Sender::new(None),
            relay: OnceLock::new(),
        })
    }

    fn rails(&self) -> Option<(&Chain, &Facilitator)> {
        self.chain.as_ref().zip(self.facilitator.as_ref().map(|(facilitator, _)| facilitator))
    }

    /// Learns the asset from the chain, and whether the facilitator settles it.
    pub async fn probe(&self) {
        let Some((chain, (facilitator, address))) = self.chain.as_ref().zip(self.facilitator.as_ref()) else { return };
        let last = self.probe.borrow().clone();
        let asset = chain.asset(*address, self.asset_version.as_deref()).await;
        let outcome = match &asset {
            Ok(asset) => facilitator.must_support(&asset.network()).await,
            Err(error) => Err(error.clone()),
        };
        if let Some(error) = outcome.as_ref().err().filter(|_| last.as_ref().is_none_or(|it| it.is_up)) {
            tracing::warn!("priced memories cannot be bought for now: {error}");
        }
        self.probe
            .send_replace(Some(Probe { asset: asset.ok().or(last.and_then(|it| it.asset)), is_up: outcome.is_ok() }));
    }

    pub fn state(&self) -> PaymentState {
        match self.probe.borrow().as_ref() {
            _ if self.facilitator.is_none() => PaymentState::Off,
            Some(Probe { is_up: true, .. }) => PaymentState::Ready,
            _ => PaymentState::Unavailable,
        }
    }

    /// `None` while payments are off, or the chain has never answered.
    pub async fn asset(&self) -> Option<Asset> {
        self.facilitator.as_ref()?;
        self.probe.subscribe().wait_for(Option::is_some).await.ok()?.clone()?.asset
    }

    pub async fn must_express(&self, price: Price) -> Result<()> {
        if price.is_free() {
            return Ok(());
        }
        match self.asset().await.filter(|asset| x402::amount(price, asset.decimals).is_none()) {
            Some(asset) => {
                Err(Code::OutOfRange.at("price", format!("may have {} decimals, as the asset has", asset.decimals)))
            }
            None => Ok(()),
        }
    }
}
