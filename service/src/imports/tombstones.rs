//! Keeps an import from bringing back what its importer deleted.

use std::collections::{HashMap, HashSet};

use cg_domain::{
    Result,
    access::scope::Scope,
    core::principal::Principal,
    imports::tombstone::{Fingerprints, Tombstones},
    memories::Memory,
};
use cg_sql::{Conn, imports::tombstones};
use uuid::Uuid;

/// For each of `memories`, the tombstones of the text that it would bring back.
pub(super) async fn tombstones_of(conn: &Conn, importer: &Principal, memories: &[&Memory]) -> Result<Vec<Vec<Uuid>>> {
    let mut found = HashMap::new();
    if !memories.is_empty() && tombstones::exist(conn, importer).await? {
        // What one user has deleted does not keep the same words from another.
        let mut by_owner = HashMap::<_, Vec<_>>::new();
        for memory in memories {
            by_owner.entry(&memory.access_attrs.owner).or_default().push(*memory);
        }
        for (owner, owned) in by_owner {
            found.extend(owned.iter().map(|it| it.id).zip(of_one_owner(conn, owner, &owned).await?));
        }
    }
    Ok(memories.iter().map(|it| found.remove(&it.id).unwrap_or_default()).collect())
}

async fn of_one_owner(conn: &Conn, importer: &Principal, memories: &[&Memory]) -> Result<Vec<Vec<Uuid>>> {
    let texts = Vec::from_iter(memories.iter().map(|it| {
        Fingerprints::new(importer.agent, &it.access_attrs.scope, it.attributes.imported.as_ref(), &it.content)
    }));
    let (ids, near): (Vec<_>, Vec<_>) = tombstones::near(conn, importer, &texts).await?.into_iter().unzip();
    if near.is_empty() {
        return Ok(Vec::new());
    }
    let mut known = Tombstones::default();
    near.into_iter().for_each(|it| known.add(it));
    let threads = Vec::from_iter(memories.iter().filter_map(|it| it.thread()));
    let live_sentences = live_sentences(conn, importer, &texts, &threads).await?;
    let nothing = HashSet::new();
    let of_text = |text: &Fingerprints| {
        let live = text.section().or(text.import_key()).and_then(|name| live_sentences.get(name)).unwrap_or(&nothing);
        known.matching(text, live).into_iter().filter_map(|place| ids.get(place).copied()).collect()
    };
    Ok(texts.iter().map(of_text).collect())
}

/// The sentences that are in recall from the same sections and records, by section or else by key.
async fn live_sentences(
    conn: &Conn,
    importer: &Principal,
    texts: &[Fingerprints],
    threads: &[i64],
) -> Result<HashMap<String, HashSet<i64>>> {
    let keys = Vec::from_iter(texts.iter().filter_map(Fingerprints::import_key));
    let sections = Vec::from_iter(texts.iter().filter_map(Fingerprints::section));
    let mut live = HashMap::<_, HashSet<_>>::new();
    for (mark, content) in cg_sql::imports::texts(conn, &keys, threads, &sections).await? {
        let text = Fingerprints::new(importer.agent, &Scope::default(), None, &content);
        live.entry(mark.section.unwrap_or(mark.key)).or_default().extend(text.digests());
    }
    Ok(live)
}
