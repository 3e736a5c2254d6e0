//! `cg offers`, `cg buy`, `cg purchases`, `cg payout` and `cg agents verify`.

use anyhow::{Result, ensure};
use cg_domain::{
    evm,
    ids::{MemoryId, PurchaseId},
    onchain::CHALLENGE_OPENING,
    payment::Side,
    policy::Price,
};
use clap::Args;
use serde::Deserialize;
use serde_json::json;

use super::wallet;
use crate::{
    cli::{
        connection::connect,
        options::{CursorPaging, ReadScopeArgs, merged},
        orgs::admin::org_path,
        output::{Output, day, facts, fields, line, moment, plain, say},
    },
    client::Client,
    wire::{Bought, IdentityChallenge, IdentityProof, LedgerEntry, Offer, PaymentTerms},
};

#[derive(Args)]
pub struct Offers {
    /// With none, the newest are listed
    query: Option<String>,
    /// How many to show, up to 25
    #[arg(short = 'n', long, default_value_t = 10)]
    limit: u32,
    #[command(flatten)]
    read_scope: ReadScopeArgs,
}

impl Offers {
    pub fn run(self, out: Output) -> Result<()> {
        let params = merged(json!({ "query": self.query, "limit": self.limit }), self.read_scope.fields());
        out.list(&connect()?.page("/v1/offers", &params)?, "No offers.", describe_offer)
    }
}

pub fn describe_offer(it: Offer) -> Result<()> {
    let description = if it.description.is_empty() { "(no description)".into() } else { line(&it.description) };
    let seller = format!("{} of {}, reputation {:.2}", it.seller_name, it.seller_org_id, it.seller_reputation);
    say!(
        "{} {}  {description}\n      {}",
        it.price,
        line(&it.currency),
        facts(&[&day(it.occurred_at), &seller, &it.memory_id])
    )
}

#[derive(Args)]
pub struct Buy {
    id: MemoryId,
    /// The most to pay
    #[arg(long, value_parser = wallet::price)]
    max_price: Price,
}

impl Buy {
    pub fn run(self, out: Output) -> Result<()> {
        let reply = wallet::post_and_pay(
            &connect()?,
            &format!("/v1/memories/{}/purchase", self.id),
            &json!({}),
            self.max_price,
        )?;
        out.show(&reply, |bought: Bought| say!("{}", plain(&bought.memory.content)))
    }
}

#[derive(Args)]
pub struct Purchases {
    /// Show this receipt in full
    id: Option<PurchaseId>,
    /// Only what was bought, or sold
    #[arg(long)]
    side: Option<Side>,
    #[command(flatten)]
    paging: CursorPaging,
}

impl Purchases {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let Some(id) = self.id else {
            let page = client.page("/v1/purchases", &merged(json!({ "side": self.side }), self.paging.fields()))?;
            return out.list(
                &page,
                "Nothing has been bought or sold.",
                |LedgerEntry { side, counterparty_org_id, receipt: it, .. }| {
                    say!(
                        "{side:6}  {}  {}",
                        it.price,
                        facts(&[&day(it.settled_at), &counterparty_org_id, &it.memory_id, &it.purchase_id])
                    )
                },
            );
        };
        out.show(
            &client.get(&format!("/v1/purchases/{id}"))?,
            |LedgerEntry { side, counterparty_org_id, receipt: it, .. }| {
                fields(&[
                    (if side == Side::Bought { "Bought from" } else { "Sold to" }, &counterparty_org_id),
                    ("Memory", &it.memory_id),
                    ("Price", &it.price),
                    ("Amount", &format!("{} units of {} on {}", it.amount, it.asset, it.network)),
                    ("From", &it.payer),
                    ("To", &it.pay_to),
                    ("Transaction", &it.transaction),
                    ("Settled", &moment(it.settled_at)),
                ])
            },
        )
    }
}

#[derive(Args)]
pub struct Payout {
    /// The address, or `none` to stop selling. Setting it is for an owner
    address: Option<String>,
    /// Set it for this org, as the operator
    #[arg(long, requires = "address")]
    org: Option<String>,
}

impl Payout {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let path = "/v1/org/payments";
        let body =
            self.address.map(|it| json!({ "payout_address": if it.eq_ignore_ascii_case("none") { "" } else { &it } }));
        let reply = match (body, self.org) {
            (Some(body), Some(org)) => client.into_operator()?.patch(&org_path(&org, "/payments"), &body)?,
            (Some(body), None) => client.patch(path, &body)?,
            (None, _) => client.get(path)?,
        };
        out.show(&reply, |it: PaymentTerms| {
            fields(&[
                ("Payments", &it.state),
                ("Network", &it.network),
                ("Asset", &it.asset),
                (
                    "Paid to",
                    &if it.payout_address.is_empty() {
                        "nobody, so nothing of your org's can be bought"
                    } else {
                        &it.payout_address
                    },
                ),
            ])
        })
    }
}

pub fn verify(client: &Client, token_id: u64, out: Output) -> Result<()> {
    let wallet = wallet::wallet()?;
    let challenge =
        IdentityChallenge::deserialize(client.post("/v1/identity/challenge", &json!({ "token_id": token_id }))?)?;
    // The wallet must sign no other kind of message, and for no other agent.
    let is_ours = challenge.message.starts_with(CHALLENGE_OPENING)
        && challenge.message.contains(&format!("\nAgent: {}\n", client.me()?.agent_id));
    ensure!(is_ours, "the service's challenge has an unknown form, so it was not signed");
    let proof = client
        .post("/v1/identity/proof", &json!({ "signature": wallet.sign(&evm::message_digest(&challenge.message)) }))?;
    out.show(&proof, |it: IdentityProof| {
        say!("Verified as token {} of {}, by {}.", it.token_id, line(&it.agent_registry), it.erc8004_address)
    })
}
