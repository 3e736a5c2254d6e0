//! Writes to memories. The caller must append the returned changes to the change log.

use cg_domain::imports::sections::section_digest;
use cg_domain::{
    Result,
    access::{CurationStatus, policy::Policy},
    core::{ids::AgentId, time::Timestamp},
    memories::{
        Memory,
        grant::{Curate, Grant, Own},
    },
    payments::listing,
    users::profile,
};
use tokio_postgres::types::Json;

use crate::{
    TenantTx,
    db::{
        logs::{Change, ChangeKind},
        row::{Row, column},
    },
};

/// One statement for any number of memories, with their claims and mentions.
pub async fn insert(tx: &TenantTx, memories: &[&Memory]) -> Result<Vec<Change>> {
    let sql = "with new_claims as (
            insert into claims (org_id, memory_id, position, claim_id, statement, confidence, entities, context,
                fact_key, occurred_at)
            select $1, * from unnest($16::uuid[], $17::int[], $18::uuid[], $19::text[], $20::real[], $21::jsonb[],
                $22::text[], $23::bigint[], $24::timestamptz[])
            returning memory_id, position, entities),
        new_expiries as (
            insert into expiries select memory_id, $1, at from unnest($2::uuid[], $15::timestamptz[]) as new (memory_id, at)
            where at is not null),
        new_memories as (insert into memories (org_id, memory_id, agent_id, author_name, content, scope, source_uri, notes, visibility,
            access_list, price, crosses_orgs, replaces, occurred_at, created_at, updated_at, expires_at, thread,
            description, listing_terms, traits, import_key, user_id, profile_priority, section_digest)
        select $1, memory_id, agent_id, author_name, content, scope, source_uri, notes, visibility, grantees, price,
            visibility in ('shared', 'published') and crosses_orgs($1, visibility, grantees),
            replaces, occurred_at, created_at, created_at, expires_at, thread, description,
            array(select jsonb_array_elements_text(listing_terms)), traits, traits #>> '{imported,key}', user_id,
            profile_priority, section_digest
        from unnest($2::uuid[], $3::uuid[], $4::text[], $5::text[], $6::text[], $7::text[], $8::jsonb[], $9::text[],
                $10::jsonb[], $11::bigint[], $12::uuid[], $13::timestamptz[], $14::timestamptz[], $15::timestamptz[],
                $25::bigint[], $26::text[], $27::jsonb[], $28::jsonb[], $29::text[], $30::smallint[], $31::bigint[])
            as new (memory_id, agent_id, author_name, content, scope, source_uri, notes, visibility, access_list, price,
                replaces, occurred_at, created_at, expires_at, thread, description, listing_terms, traits, user_id,
                profile_priority, section_digest),
            lateral (select array(select jsonb_array_elements_text(access_list)) as grantees) list
        returning memory_id, crosses_orgs, user_hash(user_id)),
        new_mentions as (
            insert into mentions (org_id, memory_id, position, alias_key, crosses_orgs)
            select $1, memory_id, position, entity ->> 'key', memory_id in (select memory_id from new_memories where crosses_orgs)
            from new_claims, jsonb_array_elements(entities) entity)
        table new_memories";
    let claims: Vec<_> = (memories.iter())
        .flat_map(|memory| memory.claims.iter().zip(0_i32..).map(|(claim, position)| (*memory, position, claim)))
        .collect();
    let params: crate::db::connection::Params<'_> = &[
        &tx.org().as_str(),
        &column(memories, |it| it.id.0),
        &column(memories, |it| it.access_attrs.owner.agent.0),
        &column(memories, |it| &it.author_name),
        &column(memories, |it| &it.content),
        &column(memories, |it| it.access_attrs.scope.as_str()),
        &column(memories, |it| &it.source_uri),
        &column(memories, |it| Json(&it.source_metadata)),
        &column(memories, |it| it.access_attrs.policy.visibility.as_str()),
        &column(memories, |it| Json(&it.access_attrs.policy.access_list)),
        &column(memories, |it| it.access_attrs.policy.price.0),
        &column(memories, |it| it.replaces.map(|id| id.0)),
        &column(memories, |it| it.occurred_at),
        &column(memories, |it| it.created_at),
        &column(memories, |it| it.expires_at),
        &column(&claims, |it| it.0.id.0),
        &column(&claims, |it| it.1),
        &column(&claims, |it| it.2.id.0),
        &column(&claims, |it| &it.2.statement),
        &column(&claims, |it| it.2.confidence),
        &column(&claims, |it| Json(&it.2.entities)),
        &column(&claims, |it| &it.2.context),
        &column(&claims, |it| it.2.fact_key),
        &column(&claims, |it| it.0.occurred_at),
        &column(memories, |it| it.thread()),
        &column(memories, |it| &it.description),
        &column(memories, |it| Json(listing::keys(it))),
        &column(memories, |it| Json(&it.attributes)),
        &column(memories, |it| it.access_attrs.owner.users.stored()),
        &column(memories, |it| profile::priority(it)),
        &column(memories, |it| section_digest(&it.content, &it.attributes)),
    ];
    tx.all(sql, params, |row| Change::read(row, ChangeKind::Stored)).await
}

fn updated(row: &Row) -> Result<Change> {
    Change::read(row, ChangeKind::Updated)
}

/// Saves the memory's policy and description.
pub async fn set_policy(tx: &TenantTx, grant: &Grant<Own>, memory: &Memory, now: Timestamp) -> Result<Vec<Change>> {
    let sql = "update memories m
        set visibility = $3, access_list = $4, price = $5, crosses_orgs = crosses_orgs($1, $3, $4), updated_at = $6,
            description = $7, listing_terms = $8
        from memories old where m.org_id = $1 and m.memory_id = $2 and old.org_id = $1 and old.memory_id = $2
        returning m.memory_id, m.crosses_orgs or old.crosses_orgs as crosses_orgs";
    let Policy { visibility, access_list, price } = &memory.access_attrs.policy;
    let org = tx.org().as_str();
    let id = grant.memory().0;
    tx.all(
        sql,
        &[&org, &id, &visibility.as_str(), access_list, &price.0, &now, &memory.description, &listing::keys(memory)],
        updated,
    )
    .await
}

pub async fn curate(
    tx: &TenantTx,
    grant: &Grant<Curate>,
    status: CurationStatus,
    reason: &str,
    now: Timestamp,
) -> Result<Vec<Change>> {
    let sql = "update memories set curation_status = $3, curation_reason = $4, curated_at = $5, updated_at = $5
        where org_id = $1 and memory_id = $2 returning memory_id, crosses_orgs";
    tx.all(sql, &[&tx.org().as_str(), &grant.memory().0, &status.as_str(), &reason, &now], updated).await
}

/// Saves the votes on the memory's claims, and the review statuses that result.
pub async fn save_votes(tx: &TenantTx, grant: &Grant<Curate>, memory: &Memory) -> Result<()> {
    let sql = "update claims c set votes = new.votes, review_status = new.status, trusted_from = new.trusted_from
        from unnest($3::jsonb[], $4::text[], $5::timestamptz[]) with ordinality as new (votes, status, trusted_from, number)
        where memory_id = $1 and org_id = $2 and position = number - 1 and (c.votes, c.review_status) <> (new.votes, new.status)";
    let votes = column(&memory.claims, |claim| Json(&claim.votes));
    let statuses = column(&memory.claims, |claim| claim.review_status(memory).as_str());
    let trusted_from = column(&memory.claims, |claim| claim.trusted_from);
    tx.run(sql, &[&grant.memory().0, &tx.org().as_str(), &votes, &statuses, &trusted_from]).await
}

/// Erases up to `limit` memories of `author`, or else of the whole org, whoever may read them.
pub async fn erase_some(tx: &TenantTx, author: Option<AgentId>, limit: i64) -> Result<Vec<Change>> {
    let sql = "delete from memories where org_id = $1 and memory_id = any(array(
            select memory_id from memories
            where org_id = $1 and updated_at > '-infinity' and agent_id = coalesce($2, agent_id) limit $3))
        returning memory_id, crosses_orgs, user_hash(user_id)";
    tx.all(sql, &[&tx.org().as_str(), &author.map(|id| id.0), &limit], |row| Change::read(row, ChangeKind::Erased))
        .await
}
