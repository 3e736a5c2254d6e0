//! Where each org is paid.

use cg_domain::{
    Result,
    core::{evm::Address, ids::OrgId},
};

use crate::{Conn, TenantTx};

pub async fn get(conn: &Conn, org: &OrgId) -> Result<Option<Address>> {
    conn.first("select address from payouts where org_id = $1", &[&org.as_str()], |row| {
        row.bytes("address").map(Address)
    })
    .await
}

pub async fn set(tx: &TenantTx, address: Option<Address>) -> Result<()> {
    let Some(Address(address)) = address else {
        return tx.run("delete from payouts where org_id = $1", &[&tx.org().as_str()]).await;
    };
    let sql = "insert into payouts values ($1, $2) on conflict (org_id) do update set address = excluded.address";
    tx.run(sql, &[&tx.org().as_str(), &address.as_slice()]).await
}
