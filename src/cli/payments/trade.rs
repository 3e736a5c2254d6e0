//! `cg offers`, `cg buy`, `cg purchases`, `cg payout` and `cg agents verify`.

use anyhow::{Result, ensure};
use cg_domain::{
    access::policy::Price,
    core::{
        evm,
        ids::{MemoryId, PurchaseId},
    },
    payments::{Side, onchain::CHALLENGE_OPENING},
};
use clap::Args;

use super::wallet;
use crate::{
    cli::{
        connection::connect,
        options::{CursorPaging, ReadScopeArgs},
        orgs::admin::org_id,
        output::{Output, day, facts, fields, line, moment, plain, say},
    },
    client::Client,
    wire::{
        ADMIN_SET_PAYOUT, BUY_MEMORY, Bought, CREATE_IDENTITY_CHALLENGE, ChallengeRequest, GET_PAYMENT_TERMS,
        GET_PURCHASE, IdentityProof, LIST_OFFERS, LIST_PURCHASES, LedgerEntry, LedgerParams, Offer, OfferParams,
        PROVE_IDENTITY, PaymentTerms, PayoutRequest, ProofRequest, SET_PAYOUT,
    },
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
        let params = (OfferParams { query: self.query, limit: Some(self.limit.into()) }, self.read_scope.params());
        out.list(&connect()?.call(LIST_OFFERS).query(&params).send()?, "No offers.", describe_offer)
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
        let client = connect()?;
        let reply = wallet::send_and_pay(&client, || client.call(BUY_MEMORY).id(self.id), self.max_price)?;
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
            let page =
                client.call(LIST_PURCHASES).query(&(LedgerParams { side: self.side }, self.paging.params())).send()?;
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
            &client.call(GET_PURCHASE).id(id).send()?,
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
        let body = self.address.map(|it| PayoutRequest {
            payout_address: if it.eq_ignore_ascii_case("none") { String::new() } else { it },
        });
        let reply = match (body, self.org) {
            (Some(body), Some(org)) => {
                client.into_operator()?.call(ADMIN_SET_PAYOUT).id(org_id(&org)).json(&body).send()?
            }
            (Some(body), None) => client.call(SET_PAYOUT).json(&body).send()?,
            (None, _) => client.call(GET_PAYMENT_TERMS).send()?,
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
    let challenge = client.call(CREATE_IDENTITY_CHALLENGE).json(&ChallengeRequest { token_id }).send()?.parse()?;
    // The wallet must sign no other kind of message, and for no other agent.
    let is_ours = challenge.message.starts_with(CHALLENGE_OPENING)
        && challenge.message.contains(&format!("\nAgent: {}\n", client.me()?.agent_id));
    ensure!(is_ours, "the service's challenge has an unknown form, so it was not signed");
    let signature = wallet.sign(&evm::message_digest(&challenge.message));
    let proof = client.call(PROVE_IDENTITY).json(&ProofRequest { signature }).send()?;
    out.show(&proof, |it: IdentityProof| {
        say!("Verified as token {} of {}, by {}.", it.token_id, line(&it.agent_registry), it.erc8004_address)
    })
}
