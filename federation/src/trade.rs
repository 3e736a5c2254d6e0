//! Buying a peer's memory. The buyer's instance forwards the payment to the origin, which settles it and records the
//! entitlement under the peer's address and the org's name. The text then arrives through the log.

use cg_domain::{
    Code, Error, Result,
    access::policy::Price,
    core::{
        ids::{MemoryId, OrgId},
        principal::Principal,
    },
    federation::{Failure, Fault, Peer, PeerState, local_id},
    payments::{Outcome, Receipt, SaleItem, x402::Payment},
};
use cg_service::{
    clock, federation,
    payments::{self, PurchaseRelay},
};
use cg_sql::federation::{outbound, peers, replicas};
use futures_util::future::BoxFuture;
use serde_json::Value;
use uuid::Uuid;

use crate::{
    Answer, Federation,
    client::call,
    identity::successor,
    merge::room_to_grow,
    protocol::{self, PURCHASE_PATH, Purchase, Sale, VERSION, quoted, to_json},
    signature::{self, Headers, Message},
};

/// A quote is asked for during a recall, which a dead peer must not hold up for long.
const QUOTE_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(3);

fn not_for_sale(why: &str) -> Outcome {
    Outcome::Due { requirements: None, reason: format!("it cannot be bought, because {why}") }
}

impl PurchaseRelay for Federation {
    fn buy<'a>(
        &'a self,
        buyer: &'a Principal,
        sale_item: &'a SaleItem,
        payment: Option<&'a Payment>,
    ) -> BoxFuture<'a, Result<Outcome>> {
        Box::pin(async move {
            let conn = federation::parts(&self.service).db.system().await?;
            let peer = peers::at(&conn, sale_item.seller.org.origin()).await?;
            let memory_id = replicas::remote_id(&conn, sale_item.memory).await?;
            let (peer, memory_id) = peer.zip(memory_id).ok_or_else(MemoryId::not_found)?;
            if peer.state != PeerState::Active || self.url.is_none() {
                return Ok(not_for_sale("the exchange with its origin is paused"));
            }
            let (key, successions) = self.signer(&conn).await?;
            drop(conn);
            // With no room for the text, ask without paying: the org may have bought it already.
            let has_room = peer.held.bytes + protocol::BODY_BYTES_MAX as i64 <= room_to_grow(peer.bytes_max);
            let origin = self.url()?.into();
            let org_id = buyer.org.to_string();
            let payment = payment.filter(|_| has_room).map(|it| it.payload.clone());
            let purchase = Purchase { protocol: VERSION, origin, successions, org_id, memory_id, payment };
            let advice = if purchase.payment.is_some() { "; ask again with the same payment" } else { "" };
            let failed = |it: Failure| {
                Code::Unavailable.because(format!("its origin, {}: {}{advice}", peer.url, it.message)).retry_after(3)
            };
            Ok(match self.ask_origin(&peer, &key, &purchase).await.map_err(failed)?? {
                Outcome::Due { .. } if !has_room => not_for_sale("this instance's quota for its origin is used up"),
                Outcome::Due { requirements, reason } => Outcome::Due { requirements, reason: quoted(&reason) },
                Outcome::Bought(receipt) => Outcome::Bought(local_receipt(&peer, buyer, sale_item, receipt)),
            })
        })
    }
}

fn local_receipt(peer: &Peer, buyer: &Principal, sale_item: &SaleItem, receipt: Receipt) -> Receipt {
    let [amount, network, transaction] =
        [&receipt.amount, &receipt.network, &receipt.transaction].map(|text| quoted(text));
    let purchase_id = local_id(&format!("{} {}", peer.url, buyer.org), receipt.purchase_id.0);
    let price = receipt.price.max(Price(0));
    let at = receipt.at.clamp(Default::default(), clock::now());
    Receipt { purchase_id, memory_id: sale_item.memory, price, amount, network, transaction, at, ..receipt }
}

impl Federation {
    /// The inner error means that the origin reports the org's payment as still pending.
    async fn ask_origin(
        &self,
        peer: &Peer,
        key: &ed25519_dalek::SigningKey,
        purchase: &Purchase,
    ) -> Result<Result<Outcome>, Failure> {
        let (request, nonce) =
            crate::client::signed(&self.client_for(&peer.url)?, key, &format!("{}{PURCHASE_PATH}", peer.url), purchase);
        let reply = call(if purchase.payment.is_some() { request } else { request.timeout(QUOTE_TIMEOUT) }).await?;
        if reply.status != 200 {
            let problem: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
            let refusal = reply.refusal();
            return match problem.get("code").and_then(Value::as_str) == Some(Code::PaymentPending.name()) {
                true => {
                    Ok(Err(Code::PaymentPending.because(format!("its origin: {}", refusal.message)).retry_after(3)))
                }
                false => Err(refusal),
            };
        }
        let sale: Sale = protocol::parse(&reply.body)?;
        signature::verify(
            successor(peer.key, &sale.successions),
            Message::Reply(200),
            &reply.headers,
            &reply.body,
            clock::now(),
        )?;
        if (&sale.recipient, &sale.nonce) != (&purchase.origin, &nonce) {
            return Err(Fault::Replay.because("its reply answers another request"));
        }
        Ok(Ok(sale.outcome))
    }

    /// Answers a peer that buys for one of its orgs.
    pub async fn sell(&self, headers: &Headers, request: &[u8]) -> Result<Answer> {
        let peer =
            self.peer_at(&self.origin_of(headers, request)?).await?.filter(|peer| peer.state == PeerState::Active);
        let peer =
            peer.ok_or_else(|| Code::Forbidden.because("the caller is no peer, or the exchange with it is paused"))?;
        let (purchase, nonce): (Purchase, _) = self.admit(&peer, headers, request).await?;
        let buyer = Principal::new(
            OrgId::remote(&peer.url, OrgId::parse("org_id", &purchase.org_id)?.as_str()),
            Uuid::nil().into(),
        );
        let payment = purchase
            .payment
            .map(Payment::read)
            .transpose()
            .map_err(|problem| Code::BrokenRule.at("payment", problem))?;

        let db = federation::parts(&self.service).db;
        let memory = purchase.memory_id;
        let listing = outbound::bodies(&db.exchange().await?, &[memory], &peer.url, clock::now()).await?.pop();
        let listing = listing
            .map(|(_, body)| body)
            .filter(|body| peer.send.matcher()(body))
            .ok_or_else(|| Error::not_found("memory"))?;
        let sale_item = SaleItem {
            memory,
            seller: Principal::new(OrgId::stored(&listing.org_id), listing.agent_id),
            price: listing.price,
        };
        let outcome = match sale_item.price.is_free() {
            true => not_for_sale("it has become free, and its text is on its way"),
            false => payments::sell(&self.service, &buyer, &sale_item, payment.as_ref()).await?,
        };
        let (key, successions) = self.signer(&db.system().await?).await?;
        Ok(Answer::new(
            &key,
            200,
            to_json(&Sale { protocol: VERSION, recipient: peer.url, nonce, successions, outcome }),
        ))
    }
}
