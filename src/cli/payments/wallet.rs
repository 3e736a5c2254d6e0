//! Pays a 402 with the key in the environment, and never more than the cap.

use std::{thread::sleep, time::Duration};

use anyhow::{Context, Result, ensure};
use cg_domain::{
    access::policy::Price,
    core::evm::Wallet,
    payments::x402::{self, Payment, Requirements},
};
use cg_service::clock;
use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    cli::output::note,
    client::{ApiError, Client, ReadyCall, Reply, variable},
    wire::{GET_PAYMENT_TERMS, PAYMENT_HEADER, PaymentDue, RECEIPT_HEADER},
};

/// How often the same payment is sent while its settlement is unconfirmed.
const TRIES: usize = 8;
const PAUSE: Duration = Duration::from_secs(3);

pub fn wallet() -> Result<Wallet> {
    let key = variable("CG_WALLET_KEY").context("set CG_WALLET_KEY to the wallet's private key")?;
    Wallet::parse(&key).context("CG_WALLET_KEY must be a private key of 64 hex digits")
}

pub fn price(text: &str) -> Result<Price, String> {
    Price::parse("it", text.trim().parse().map_err(|_| "expected a number such as 0.05")?)
        .map_err(|error| error.message)
}

/// The only token that may be spent, as `NETWORK/ADDRESS`, and its decimals. `--max-price` is in this token.
fn spendable_token(client: &Client) -> Result<(String, u8)> {
    if let Some(asset) = variable("CG_WALLET_ASSET") {
        let decimals = variable("CG_WALLET_DECIMALS").map_or(Ok(6), |it| it.parse());
        return Ok((asset, decimals.ok().context("CG_WALLET_DECIMALS must be a whole number")?));
    }
    let terms = client.call(GET_PAYMENT_TERMS).send()?.parse()?;
    Ok((format!("{}/{}", terms.network, terms.asset), terms.decimals))
}

/// Sends the call. If the answer is a 402 with a quote of at most `cap`, sends it again with a signed payment.
pub fn send_and_pay<'a, T>(client: &Client, call: impl Fn() -> ReadyCall<'a, T>, cap: Price) -> Result<Reply<T>> {
    let wallet = wallet()?;
    let response = call().response_of_any_status()?;
    if response.status() != StatusCode::PAYMENT_REQUIRED {
        return client.read_reply(client.check_status(response)?);
    }
    let PaymentDue { detail, offer, x402: quote, .. } = response.json()?;
    let quote = quote.context(detail)?;
    let due = Requirements::deserialize(quote.pointer("/accepts/0").unwrap_or(&Value::Null))
        .context("the quote is unreadable")?;

    let asked = format!("{}/{}", due.network, due.asset);
    let (asset, decimals) = spendable_token(client)?;
    ensure!(
        asset.eq_ignore_ascii_case(&asked),
        "the quote is in another token, so nothing was paid; if you trust it, set CG_WALLET_ASSET={asked}"
    );
    let price = Price::parse("price", offer.price)?;
    ensure!(
        x402::amount(price, decimals) == Some(due.amount.parse()?),
        "the quote does not fit the price in a token of {decimals} decimals, so nothing was paid; check CG_WALLET_DECIMALS"
    );
    let cost = format!("{} {}", offer.price, offer.currency);
    ensure!(price <= cap, "{} costs {cost}, which is over --max-price, so nothing was paid", offer.memory_id);

    let resource = quote.get("resource").unwrap_or(&Value::Null);
    let now = clock::now();
    let payment =
        Payment::sign(&wallet, &due, resource, clock::random_bytes(), now).context("the quote is unreadable")?;
    let pay = || call().header(PAYMENT_HEADER, x402::to_header(&payment.payload)).response();
    let mut outcome = pay();
    for _ in 1..TRIES {
        match &outcome {
            Err(error) if error.downcast_ref::<ApiError>().is_none_or(|it| it.status == 503) => {
                note(&format!("{error}"))
            }
            _ => break,
        }
        sleep(PAUSE);
        outcome = pay();
    }
    let response = outcome?;
    // There is no receipt if the repeated recall found a free memory.
    if response.headers().contains_key(RECEIPT_HEADER) {
        note(&format!("Bought {} for {cost}.", offer.memory_id));
    }
    client.read_reply(response)
}
