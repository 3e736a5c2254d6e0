//! The access rule, restated in SQL so that a limit counts only what the reader may see. Callers still pass what is
//! found through `cg_domain::access`.

use cg_domain::{Result, access::ReadContext, core::principal::Principal};
use tokio_postgres::types::ToSql;

use crate::{Conn, db::row::Row};

// Every statement that uses these macros starts with the eight parameters of `with_read_context`.
macro_rules! active {
    () => {
        " (m.curation_status = 'active' and (m.expires_at is null or m.expires_at > $4)) "
    };
}
macro_rules! in_scope {
    () => {
        " ($5 = '' or m.scope = $5 or starts_with(m.scope, $5 || '/') or ($6 and m.scope = '')) "
    };
}
/// For a memory `m` of the reader's org. It needs only `$2` and `Principal::names`, which is `$3` by default.
macro_rules! in_audience {
    () => {
        $crate::memories::access::in_audience!("$3")
    };
    ($names:literal) => {
        concat!(
            " ((m.agent_id = $2 and (m.user_id > '' or cardinality(",
            $names,
            "::text[]) > 1)) or m.visibility in ('org', 'published') or m.access_list && ",
            $names,
            ") "
        )
    };
}
macro_rules! of_own_org {
    () => {
        concat!(
            " m.org_id = $1 and ($8::text is null or m.user_id in ('', $8))
            and (coalesce($8, '') = '' or m.user_id > '' or m.visibility <> 'private' or $5 > '' or m.scope = '') and",
            $crate::memories::access::in_audience!(),
            "and",
            in_scope!()
        )
    };
}
macro_rules! of_other_orgs {
    () => {
        concat!(
            " $7 and m.crosses_orgs and m.org_id <> $1 and ($8::text is null or m.user_id = '')
            and (m.visibility = 'published' or m.access_list && $3) and",
            active!(),
            "and",
            in_scope!()
        )
    };
}

/// The mentions of `$keys` that the reader might be able to read. Never scans another org's internal mentions.
macro_rules! mentions {
    ($keys:literal) => {
        concat!(
            " (select * from mentions where alias_key = ",
            $keys,
            " and org_id = $1 and position > -1
            union all select * from mentions where $7 and alias_key = ",
            $keys,
            " and crosses_orgs and org_id <> $1) "
        )
    };
}

/// Whether another org's memory `m` is free, or has been bought by the reader's org.
macro_rules! unlocked {
    () => {
        " (m.price = 0 or (select true from entitlements e where e.memory_id = m.memory_id and e.org_id = $1)) "
    };
}

/// The column that `AccessAttributes::buyers` is read from.
macro_rules! buyers {
    () => {
        " case m.price when 0 then '{}' else array(select org_id from entitlements e where e.memory_id = m.memory_id) end as buyers "
    };
}

/// The acting org's votes on the claim `c`, if the claim came from a peer.
macro_rules! own_review {
    () => {
        " from remote_reviews where c.org_id like '%://%' and org_id = (select acting_org()) and claim_id = c.claim_id "
    };
}

/// The validation status of claim `c` of memory `m`.
macro_rules! claim_status {
    () => {
        concat!(
            " case when m.expires_at <= $4 then 'expired' else coalesce((select",
            claim_status!(@of ""),
            $crate::memories::access::own_review!(),
            "),",
            claim_status!(@of "c."),
            ") end "
        )
    };
    (@of $row:literal) => {
        concat!(
            " case when ", $row, "review_status = 'attested' and ", $row, "trusted_from <= $4 then 'trusted' else ",
            $row, "review_status end "
        )
    };
}

pub(crate) use active;
pub(crate) use buyers;
pub(crate) use claim_status;
pub(crate) use in_audience;
pub(crate) use in_scope;
pub(crate) use mentions;
pub(crate) use of_other_orgs;
pub(crate) use of_own_org;
pub(crate) use own_review;
pub(crate) use unlocked;

pub(crate) type Owned = Box<dyn ToSql + Send + Sync>;

pub(crate) fn with_read_context<const N: usize>(read_context: &ReadContext, more: [Owned; N]) -> Vec<Owned> {
    let Principal { org, agent, users, .. } = &read_context.reader;
    let first: [Owned; 8] = [
        Box::new(org.to_string()),
        Box::new(agent.0),
        Box::new(read_context.reader.names()),
        Box::new(read_context.now),
        Box::new(read_context.scopes.under.as_str().to_owned()),
        Box::new(read_context.scopes.include_unscoped),
        Box::new(read_context.other_orgs),
        Box::new(users.filter().map(str::to_owned)),
    ];
    first.into_iter().chain(more).collect()
}

pub(crate) async fn find<T>(
    conn: &Conn,
    sql: &'static str,
    params: Vec<Owned>,
    read: fn(&Row) -> Result<T>,
) -> Result<Vec<T>> {
    let params: Vec<_> = params.iter().map(|param| param.as_ref() as &(dyn ToSql + Sync)).collect();
    conn.all(sql, &params, read).await
}
