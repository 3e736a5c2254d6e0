//! Each org's ledger of purchases and sales, and the entitlements that purchases grant.

use cg_domain::{
    Result,
    access::policy::Price,
    core::{
        evm::Address,
        ids::{AgentId, MemoryId, OrgId, PurchaseId},
        paging::{Cursor, Page, PageRequest},
    },
    payments::{LedgerEntry, Receipt, SaleItem, Side},
};

use crate::{
    Conn, TenantTx,
    db::row::{Row, before},
};

pub(crate) fn entry(row: &Row) -> Result<LedgerEntry> {
    let address = |name| row.bytes(name).map(Address);
    let receipt = Receipt {
        purchase_id: row.id("purchase_id")?,
        memory_id: row.id("memory_id")?,
        price: Price(row.get("price")?),
        amount: row.get("amount")?,
        network: row.get("network")?,
        asset: address("asset")?,
        payer: address("payer")?,
        pay_to: address("pay_to")?,
        transaction: row.get("transaction_hash")?,
        at: row.get("at")?,
    };
    Ok(LedgerEntry {
        side: row.named("side")?,
        agent: row.id("agent_id")?,
        counterparty: OrgId::stored(row.get("counterparty")?),
        receipt,
    })
}

/// False if the org already has this entry.
pub async fn insert(tx: &TenantTx, LedgerEntry { side, agent, counterparty, receipt }: &LedgerEntry) -> Result<bool> {
    let sql = "insert into ledger values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) on conflict do nothing returning 1";
    let params: crate::db::connection::Params<'_> = &[
        &tx.org().as_str(),
        &receipt.purchase_id.0,
        &side.as_str(),
        &agent.0,
        &counterparty.as_str(),
        &receipt.memory_id.0,
        &receipt.price.0,
        &receipt.amount,
        &receipt.network,
        &receipt.asset.0.as_slice(),
        &receipt.payer.0.as_slice(),
        &receipt.pay_to.0.as_slice(),
        &receipt.transaction,
        &receipt.at,
    ];
    tx.any(sql, params).await
}

pub async fn get(conn: &Conn, org: &OrgId, id: PurchaseId) -> Result<Option<LedgerEntry>> {
    conn.first("select * from ledger where org_id = $1 and purchase_id = $2", &[&org.as_str(), &id.0], entry).await
}

/// Newest first.
pub async fn list(
    conn: &Conn,
    org: &OrgId,
    agent: Option<AgentId>,
    side: Option<Side>,
    page: &PageRequest,
) -> Result<Page<LedgerEntry>> {
    let sql = "select * from ledger where org_id = $1 and at > '-infinity' and (at, purchase_id) < ($4, $5)
        and agent_id = coalesce($2, agent_id) and side = coalesce($3, side) order by at desc, purchase_id desc limit $6";
    let agent = agent.map(|id| id.0);
    let (at, id) = before(page);
    let side = side.map(Side::as_str);
    conn.page(sql, &[&org.as_str(), &agent, &side, &at, &id, &page.rows_to_fetch()], page, entry, |it| {
        Cursor::new(it.receipt.at, it.receipt.purchase_id.0)
    })
    .await
}

pub async fn total(conn: &Conn, org: &OrgId, agent: Option<AgentId>, side: Side) -> Result<Price> {
    let sql = "select least(coalesce(sum(price), 0), 9e18)::bigint as total from ledger
        where org_id = $1 and agent_id = coalesce($2, agent_id) and side = $3";
    Ok(Price(
        conn.first(sql, &[&org.as_str(), &agent.map(|id| id.0), &side.as_str()], |row| row.get("total"))
            .await?
            .unwrap_or(0),
    ))
}

pub async fn entitle(tx: &TenantTx, sale_item: &SaleItem, purchase: PurchaseId) -> Result<()> {
    let sql = "insert into entitlements values ($1, $2, $3, $4) on conflict do nothing";
    tx.run(sql, &[&sale_item.memory.0, &tx.org().as_str(), &sale_item.seller.org.as_str(), &purchase.0]).await
}

/// The memory and those of its corrections that are still stored.
pub async fn versions(seller: &Conn, memory: MemoryId) -> Result<Vec<MemoryId>> {
    let sql = "with recursive versions (id) as (
            select $1::uuid union select next.memory_id
            from versions, lateral (select memory_id from memories where replaces = id offset 0) next)
        select memory_id from memories where memory_id = any(array(table versions))";
    seller.all(sql, &[&memory.0], |row| row.id("memory_id")).await
}

/// The memory and its earlier versions. A payment for any of them buys the memory.
pub async fn earlier_versions(seller: &Conn, memory: MemoryId) -> Result<Vec<MemoryId>> {
    let sql = "with recursive versions (id) as (
            select $1::uuid union select (select replaces from memories where memory_id = id) from versions where id is not null)
        select id from versions where id is not null";
    seller.all(sql, &[&memory.0], |row| row.id("id")).await
}

/// Those who bought a memory get its correction too.
pub async fn entitle_to_successor(tx: &TenantTx, old: MemoryId, new: MemoryId) -> Result<()> {
    let sql =
        "insert into entitlements select $2, org_id, seller_org, purchase_id from entitlements where memory_id = $1
        on conflict do nothing";
    tx.run(sql, &[&old.0, &new.0]).await
}

/// The purchase that entitles the org to the memory.
pub async fn entitling(conn: &Conn, org: &OrgId, memory: MemoryId) -> Result<Option<LedgerEntry>> {
    let sql = "select * from ledger where org_id = $1
        and purchase_id = (select purchase_id from entitlements where memory_id = $2 and org_id = $1)";
    conn.first(sql, &[&org.as_str(), &memory.0], entry).await
}
