//! Loads memories by id. Callers must apply the access rule to the results.

use std::collections::HashMap;

use cg_domain::{
    Result,
    access::{AccessAttributes, scope::Scope},
    core::{
        ids::{ClaimId, MemoryId, OrgId},
        principal::Principal,
        user::UserId,
    },
    memories::{
        Embedding, Indexable, Memory, ValidationStatus,
        attributes::{Attributes, Facets},
        claim::Claim,
        item::{ItemId, ItemRef},
    },
};
use futures_util::try_join;

use super::{access::buyers, boosts};
use crate::{
    Conn, TenantTx,
    db::row::{Row, column},
};

pub(super) fn access_attrs(row: &Row) -> Result<AccessAttributes> {
    // Reading `user_id` here fails a query that forgot it, which would otherwise open the memory to every user.
    let user = UserId::stored(row.get("user_id")?);
    Ok(AccessAttributes {
        owner: Principal::new(row.org()?, row.id("agent_id")?).acting_for(user.into()),
        policy: row.policy(["visibility", "access_list", "price"])?,
        scope: Scope::stored(row.get("scope")?),
        curation: row.named("curation_status")?,
        buyers: row.get_if_selected::<Vec<&str>>("buyers")?.into_iter().map(OrgId::stored).collect(),
    })
}

pub(crate) fn claim(row: &Row) -> Result<Claim> {
    Ok(Claim {
        id: row.id("claim_id")?,
        statement: row.get("statement")?,
        context: row.get("context")?,
        confidence: row.get("confidence")?,
        entities: row.optional_json("entities")?.unwrap_or_default(),
        votes: row.optional_json("votes")?.unwrap_or_default(),
        trusted_from: row.get("trusted_from")?,
        fact_key: row.get("fact_key")?,
        promoted: row.get_if_selected("promoted")?,
        usage: Default::default(),
    })
}

pub(crate) fn memory(row: &Row) -> Result<Memory> {
    Ok(Memory {
        id: row.id("memory_id")?,
        access_attrs: access_attrs(row)?,
        author_name: row.get("author_name")?,
        author_reputation: row.get_if_selected("reputation")?,
        content: row.get("content")?,
        description: row.get("description")?,
        claims: Vec::new(),
        source_uri: row.get("source_uri")?,
        source_metadata: row.json("notes")?,
        attributes: row.json("traits")?,
        usage: Default::default(),
        replaces: row.optional_id("replaces")?,
        curation_reason: row.get("curation_reason")?,
        curated_at: row.get("curated_at")?,
        occurred_at: row.get("occurred_at")?,
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
        expires_at: row.get("expires_at")?,
    })
}

/// The memories among `ids` that exist and that the row policies admit.
pub async fn load(conn: &Conn, ids: &[MemoryId]) -> Result<HashMap<MemoryId, Memory>> {
    if ids.is_empty() {
        return Ok(HashMap::new());
    }
    let boosts = boosts::boosts(conn, ids);
    let ids = column(ids, |id| id.0);
    let ids: crate::db::connection::Params<'_> = &[&ids];
    let memories = concat!("select", buyers!(), ", memory_id, org_id, agent_id, user_id, author_name, content, description, scope, source_uri, notes, traits, visibility,
            access_list, price, replaces, curation_status, curation_reason, curated_at, occurred_at, created_at, updated_at, expires_at,
            coalesce((select reputation from agents a where a.agent_id = m.agent_id and profile_visibility <> 'private'), 0) as reputation
        from memories m where memory_id = any($1)");
    // Most of these lists are empty, and a null is much cheaper to send and read.
    let claims = "select memory_id, claim_id, statement, context, confidence, fact_key, promoted, trusted_from,
            nullif(entities, '[]') as entities, nullif(votes, '[]') as votes
        from claims where memory_id = any($1) order by memory_id, org_id, position";
    let (memories, claims, boosts) = try_join!(conn.all(memories, ids, memory), conn.query(claims, ids), boosts)?;
    let mut memories: HashMap<_, _> = memories.into_iter().map(|memory| (memory.id, memory)).collect();
    for row in &claims {
        if let Some(memory) = memories.get_mut(&row.id("memory_id")?) {
            memory.claims.push(claim(row)?);
        }
    }
    apply_own_reviews(conn, &mut memories).await?;
    for (place, usage) in boosts {
        let Some(memory) = memories.get_mut(&place.memory) else { continue };
        match place.claim {
            Some(id) => memory.claims.iter_mut().filter(|it| it.id == id).for_each(|claim| claim.usage = usage),
            None => memory.usage = usage,
        }
    }
    // Every memory has a claim, so one without was erased between the two statements.
    memories.retain(|_, memory| !memory.claims.is_empty());
    Ok(memories)
}

/// A claim from a peer has the votes of the acting org, if it has cast any.
async fn apply_own_reviews(conn: &Conn, memories: &mut HashMap<MemoryId, Memory>) -> Result<()> {
    let remote = Vec::from_iter(memories.values().filter(|it| it.access_attrs.owner.org.is_remote()).map(|it| it.id.0));
    if remote.is_empty() {
        return Ok(());
    }
    let sql = "select memory_id, claim_id, votes, trusted_from from remote_reviews
        where memory_id = any($1) and org_id = (select acting_org())";
    for row in conn.query(sql, &[&remote]).await? {
        let id: ClaimId = row.id("claim_id")?;
        let memory = memories.get_mut(&row.id("memory_id")?);
        if let Some(claim) = memory.and_then(|memory| memory.claims.iter_mut().find(|claim| claim.id == id)) {
            claim.votes = row.json("votes")?;
            claim.trusted_from = row.get::<Option<_>>("trusted_from")?.or(claim.trusted_from);
        }
    }
    Ok(())
}

pub async fn get(conn: &Conn, id: MemoryId) -> Result<Memory> {
    load(conn, &[id]).await?.remove(&id).ok_or_else(MemoryId::not_found)
}

/// Loads a memory, and keeps other transactions from changing it.
pub async fn lock(tx: &TenantTx, id: MemoryId) -> Result<Memory> {
    tx.run("select from memories where memory_id = $1 and org_id = $2 for update", &[&id.0, &tx.org().as_str()])
        .await?;
    get(tx, id).await
}

pub async fn of_claim(conn: &Conn, id: ClaimId) -> Result<MemoryId> {
    let sql = "select memory_id from claims where claim_id = $1";
    conn.first(sql, &[&id.0], |row| row.id("memory_id")).await?.ok_or_else(ClaimId::not_found)
}

/// Resolves item ids to their memory and claim. Memory ids are not checked for existence.
pub async fn places(conn: &Conn, ids: &[ItemId]) -> Result<HashMap<ItemId, ItemRef>> {
    let (claims, memories): (Vec<&ItemId>, Vec<_>) = ids.iter().partition(|id| matches!(id, ItemId::Claim(_)));
    let sql = "select memory_id, claim_id from claims where claim_id = any($1)";
    let read = |row: &Row| Ok(ItemRef { memory: row.id("memory_id")?, claim: Some(row.id("claim_id")?) });
    let found = conn.all(sql, &[&column(&claims, |id| id.uuid())], read).await?;
    Ok(found
        .into_iter()
        .chain(memories.into_iter().map(|id| ItemRef::of_memory(id.uuid().into())))
        .map(|it| (it.id(), it))
        .collect())
}

/// The vectors that `model` has produced for these memories so far.
pub async fn vectors(conn: &Conn, ids: &[MemoryId], model: &str) -> Result<HashMap<MemoryId, Vec<u8>>> {
    let sql = "select memory_id, vectors from embeddings where memory_id = any($1) and model = $2";
    let rows = conn
        .all(sql, &[&column(ids, |id| id.0), &model], |row| Ok((row.id("memory_id")?, row.get("vectors")?)))
        .await?;
    Ok(rows.into_iter().collect())
}

/// Loads memories for an index. `None` loads for the exchange, and skips priced memories that no org has bought.
pub async fn for_index(conn: &Conn, org: Option<&OrgId>, ids: &[MemoryId], model: &str) -> Result<Vec<Indexable>> {
    let sql = concat!("select", buyers!(), ", memory_id, org_id, agent_id, user_id, content, scope, visibility, access_list, price, curation_status,
            author_name, source_uri, coalesce(imported_file(source_uri, notes), '') as imported_file, notes -> 'metadata' as metadata, thread, occurred_at, expires_at,
            traits - '{abstract,summary}'::text[] as traits, notes ->> 'source_type' as source_type, c.*, e.*,
            coalesce((notes -> 'utc_offset_minutes')::smallint, 0::smallint) as utc_offset_minutes
        from memories m left join lateral (
            select vectors, words from embeddings e
            where e.memory_id = m.memory_id and e.org_id = m.org_id and model = $3 offset 0) e on true, lateral (
            select max(position) + 1 as claims, bool_or(not promoted) as has_plain, bool_or(promoted) as has_promoted,
                coalesce(max(review_status) filter (where review_status in ('attested', 'challenged')), 'unreviewed') as review
            from claims c where c.memory_id = m.memory_id and c.org_id = m.org_id) c
        where memory_id = any($1) and coalesce(org_id = $2, crosses_orgs and (
            price = 0 or (select true from entitlements e where e.memory_id = m.memory_id limit 1) is not null))
        order by memory_id");
    let indexed = |row: &Row| {
        let attributes: Attributes = row.json("traits")?;
        let review = row.named("review")?;
        let source_type = row.get::<Option<_>>("source_type")?;
        let promoted = [row.get("has_plain")?, row.get("has_promoted")?];
        Ok(Indexable {
            facets: Facets::new(
                &attributes,
                source_type.unwrap_or_default(),
                promoted,
                review == ValidationStatus::Attested,
            ),
            tags: attributes.tags,
            author_name: row.get("author_name")?,
            source_uri: row.get("source_uri")?,
            imported_file: row.get("imported_file")?,
            metadata: row.optional_json("metadata")?.unwrap_or_default(),
            thread: row.get("thread")?,
            occurred_at: row.get("occurred_at")?,
            id: row.id("memory_id")?,
            access_attrs: access_attrs(row)?,
            content: row.get("content")?,
            claim_count: row.get::<i32>("claims")? as usize,
            review,
            expires_at: row.get("expires_at")?,
            utc_offset_minutes: row.get("utc_offset_minutes")?,
            embedding: Embedding {
                passages: row.get::<Option<_>>("vectors")?.unwrap_or_default(),
                words: row.get::<Option<_>>("words")?.unwrap_or_default(),
            },
        })
    };
    conn.all(sql, &[&column(ids, |id| id.0), &org.map(OrgId::as_str), &model], indexed).await
}
