//! Verified payments, tracked from before settlement until the outcome is known.

use cg_domain::{
    Result,
    access::policy::Price,
    core::{
        ids::{MemoryId, OrgId, PurchaseId},
        principal::Principal,
        sha256,
        time::Timestamp,
    },
    payments::{Purchase, PurchaseStatus, SaleItem, x402::Payment},
};
use tokio_postgres::types::Json;

use crate::{
    Conn, TenantTx,
    db::{
        failure,
        row::{Row, column},
    },
};

fn key(Payment { network, asset, authorization, .. }: &Payment) -> Vec<u8> {
    sha256::digest([&asset.0[..], &authorization.from.0, &authorization.nonce, network.as_bytes()].concat()).into()
}

fn purchase(row: &Row) -> Result<Purchase> {
    let seller = Principal::new(OrgId::stored(row.get("seller_org")?), row.id("seller_agent")?);
    Ok(Purchase {
        id: row.id("purchase_id")?,
        buyer: row.principal()?,
        sale_item: SaleItem { memory: row.id("memory_id")?, seller, price: Price(row.get("price")?) },
        requirements: row.json("requirements")?,
        payment: Payment::read(row.json_bytes("payment")?).map_err(failure::internal)?,
        from_block: row.get("from_block")?,
        status: row.named("status")?,
        problem: row.get("problem")?,
    })
}

/// False if the payment was already used, or the org is already buying or has bought the memory.
/// The transaction must hold the seller's lock, which `settle` takes too.
pub async fn begin(tx: &TenantTx, purchase: &Purchase, retry_at: Timestamp, now: Timestamp) -> Result<bool> {
    let sql = "insert into purchases (org_id, purchase_id, agent_id, memory_id, seller_org, seller_agent, price, requirements,
            payment, payment_key, from_block, retry_at, created_at)
        select $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13
        where not exists (select from entitlements where memory_id = $4 and org_id = $1) on conflict do nothing returning 1";
    let Purchase { id, buyer, sale_item, requirements, payment, from_block, .. } = purchase;
    let params: crate::db::connection::Params<'_> = &[
        &buyer.org.as_str(),
        &id.0,
        &buyer.agent.0,
        &sale_item.memory.0,
        &sale_item.seller.org.as_str(),
        &sale_item.seller.agent.0,
        &sale_item.price.0,
        &Json(requirements),
        &payment.payload.to_string().into_bytes(),
        &key(payment),
        from_block,
        &retry_at,
        &now,
    ];
    tx.any(sql, params).await
}

pub async fn paid_with(system: &Conn, payment: &Payment) -> Result<Option<Purchase>> {
    system.first("select * from purchases where payment_key = $1", &[&key(payment)], purchase).await
}

/// The buyer's pending purchase of any of these memories.
pub async fn pending(conn: &Conn, buyer: &OrgId, memories: &[MemoryId]) -> Result<Option<Purchase>> {
    let sql = "select * from purchases where memory_id = any($2) and org_id = $1 and status = 'pending' limit 1";
    conn.first(sql, &[&buyer.as_str(), &column(memories, |id| id.0)], purchase).await
}

/// Does nothing if the purchase is already finished.
pub async fn set_status(conn: &Conn, id: PurchaseId, status: PurchaseStatus, problem: &str) -> Result<()> {
    let sql = "update purchases set status = $2, problem = $3, retry_at = case $2 when 'pending' then retry_at end
        where purchase_id = $1 and retry_at is not null";
    conn.run(sql, &[&id.0, &status.as_str(), &problem]).await
}

/// Leases the purchases that are due for a retry. The delay grows with the purchase's age.
pub async fn lease_due(system: &Conn, now: Timestamp, limit: i64) -> Result<Vec<Purchase>> {
    let sql = "update purchases set retry_at = $1 + least(interval '3 s' + ($1 - created_at) / 4, interval '5 min')
        where purchase_id = any(array(
            select purchase_id from purchases where retry_at <= $1 order by retry_at limit $2 for update skip locked))
        returning *";
    system.all(sql, &[&now, &limit], purchase).await
}
