//! Selling a memory: its listing, the payment, and the ledger entries of buyer and seller.

pub mod listing;
pub mod onchain;
pub mod x402;

use serde::{Deserialize, Serialize};
use x402::{Payment, Requirements};

use crate::{
    access::policy::Price,
    core::{
        evm::Address,
        ids::{AgentId, MemoryId, OrgId, PurchaseId},
        principal::Principal,
        time::Timestamp,
    },
    named_enum,
};

named_enum! {
    PurchaseStatus {
        Pending = "pending",
        Settled = "settled",
        Failed = "failed",
    }
}

named_enum! {
    Side {
        Bought = "bought",
        Sold = "sold",
    }
}

/// A memory on sale.
#[derive(Debug, Clone)]
pub struct SaleItem {
    pub memory: MemoryId,
    pub seller: Principal,
    pub price: Price,
}

/// One payment, bound to one buyer and one memory.
#[derive(Debug, Clone)]
pub struct Purchase {
    pub id: PurchaseId,
    pub buyer: Principal,
    pub sale_item: SaleItem,
    pub requirements: Requirements,
    pub payment: Payment,
    /// The chain's height before the payment was found to be unspent.
    pub from_block: i64,
    pub status: PurchaseStatus,
    /// Why the payment failed, or why it has not been settled yet.
    pub problem: String,
}

impl Purchase {
    pub fn receipt(&self, transaction: String, at: Timestamp) -> Receipt {
        let Requirements { network, amount, asset, pay_to, .. } = self.requirements.clone();
        let SaleItem { memory, price, .. } = self.sale_item.clone();
        let payer = self.payment.authorization.from;
        Receipt {
            purchase_id: self.id,
            memory_id: memory,
            price,
            amount,
            network,
            asset,
            payer,
            pay_to,
            transaction,
            at,
        }
    }
}

/// The names of its fields are part of the federation protocol.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub purchase_id: PurchaseId,
    pub memory_id: MemoryId,
    pub price: Price,
    /// In the asset's smallest unit.
    pub amount: String,
    pub network: String,
    pub asset: Address,
    pub payer: Address,
    pub pay_to: Address,
    pub transaction: String,
    pub at: Timestamp,
}

/// A receipt in one org's ledger.
#[derive(Debug, Clone)]
pub struct LedgerEntry {
    pub side: Side,
    /// The buyer, or the author of the memory that was sold.
    pub agent: AgentId,
    pub counterparty: OrgId,
    pub receipt: Receipt,
}

/// How an attempt to buy ends. Its names are part of the federation protocol.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Bought(Receipt),
    /// Nothing was charged. If `requirements` is `None`, the memory cannot be bought at present.
    Due {
        requirements: Option<Requirements>,
        reason: String,
    },
}
