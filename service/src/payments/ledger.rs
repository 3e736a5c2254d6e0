//! An org's payout address, and what it has bought and sold.

use cg_actors::tenant::{UnitOfWork, Write};
use cg_domain::{
    Code, Result,
    core::{
        evm::Address,
        ids::{AgentId, OrgId, PurchaseId},
        paging::{Page, PageRequest},
        principal::Principal,
    },
    identity::{caller::Caller, keys::KeyScope},
    payments::{LedgerEntry, Side, x402::Asset},
};
use cg_sql::payments::{ledger, payouts};

use super::PaymentState;
use crate::{Service, core};

pub struct PaymentTerms {
    pub state: PaymentState,
    pub asset: Option<Asset>,
    pub payout: Option<Address>,
}

/// The payment asset, or `None` while payments are off or unavailable.
pub async fn working_asset(service: &Service) -> Option<Asset> {
    core::payment_asset(service).await.filter(|_| service.payments.state() == PaymentState::Ready)
}

/// The state of payments, the asset, and the org's payout address.
pub async fn payment_terms(service: &Service, caller: &Caller) -> Result<PaymentTerms> {
    caller.must_have(KeyScope::Read)?;
    terms_for(service, &caller.org.id).await
}

/// Sets the org's payout address. For an owner. With no address, the org's memories cannot be bought.
pub async fn set_own_payout(service: &Service, caller: &Caller, address: Option<Address>) -> Result<PaymentTerms> {
    caller.must_be_active().and_then(|()| caller.must_be_owner())?;
    set_payout(service, caller.principal(), address).await
}

/// Sets the payout address of `actor`'s org, with no check of `actor`'s rights. For the operator.
pub async fn set_payout(service: &Service, actor: Principal, address: Option<Address>) -> Result<PaymentTerms> {
    if core::payment_asset(service).await.is_some_and(|asset| Some(asset.address) == address) {
        return Err(Code::BrokenRule.at("payout_address", "is that of the token's contract, where money would be lost"));
    }
    let org = actor.org.clone();
    service.tenants.write(&org, SetPayout { actor, address }).await?;
    terms_for(service, &org).await
}

/// The whole org's ledger with `manage`, and else the caller's own purchases and the sales of its own memories.
pub async fn list_ledger(
    service: &Service,
    caller: &Caller,
    side: Option<Side>,
    page: &PageRequest,
) -> Result<Page<LedgerEntry>> {
    ledger::list(&service.db.tenant(&caller.org.id).await?, &caller.org.id, agent_filter(caller)?, side, page).await
}

/// The sum of one side of what `list_ledger` shows the caller.
pub async fn ledger_total(service: &Service, caller: &Caller, side: Side) -> Result<cg_domain::access::policy::Price> {
    ledger::total(&service.db.tenant(&caller.org.id).await?, &caller.org.id, agent_filter(caller)?, side).await
}

pub async fn get_receipt(service: &Service, caller: &Caller, id: PurchaseId) -> Result<LedgerEntry> {
    let agent = agent_filter(caller)?;
    let entry = ledger::get(&service.db.tenant(&caller.org.id).await?, &caller.org.id, id).await?;
    entry.filter(|entry| agent.is_none_or(|agent| agent == entry.agent)).ok_or_else(PurchaseId::not_found)
}

async fn terms_for(service: &Service, org: &OrgId) -> Result<PaymentTerms> {
    let asset = core::payment_asset(service).await;
    Ok(PaymentTerms {
        state: service.payments.state(),
        asset,
        payout: payouts::get(&service.db.tenant(org).await?, org).await?,
    })
}

fn agent_filter(caller: &Caller) -> Result<Option<AgentId>> {
    caller.key.must_have(KeyScope::Read).map(|()| Some(caller.agent.id).filter(|_| !caller.manages()))
}

struct SetPayout {
    actor: Principal,
    address: Option<Address>,
}

impl Write for SetPayout {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        unit.org()?;
        payouts::set(&unit.tx, self.address).await?;
        unit.audit(
            unit.entry("set_payout_address", &self.actor)
                .with("address", self.address.map(String::from).unwrap_or_default()),
        );
        Ok(())
    }
}
