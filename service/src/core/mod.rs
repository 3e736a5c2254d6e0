//! What several features need: the org's content rules and quotas, valid prices, auditing reads, and the optional LLM.

mod audit;
mod content_rules;
mod llm;
mod prices;
mod quotas;

use anyhow::Context;
use cg_config::Settings;

use content_rules::PolicyCache;
use prices::PaymentAsset;

pub(crate) use audit::audited;
pub(crate) use content_rules::content_rules;
pub use llm::Llm;
pub(crate) use llm::{llm, llm_for_org};
pub(crate) use prices::{must_be_payable, payment_asset, set_payment_asset};
pub(crate) use quotas::must_be_within_quota;

pub(crate) struct State {
    policies: PolicyCache,
    asset: PaymentAsset,
    llm: Option<Llm>,
}

impl State {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let llm = Llm::new(settings).context("bad setting")?;
        Ok(Self { policies: PolicyCache::default(), asset: PaymentAsset::new(settings), llm })
    }
}
