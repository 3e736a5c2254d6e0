//! How two entities are connected.

use cg_actors::clock;
use cg_domain::{
    Result,
    access::{Access, ReadContext},
    core::{
        ids::MemoryId,
        limits::{self, LABEL_CHARS_MAX, RELATE_CLAIMS_PER_STEP_MAX, RELATE_DEPTH_MAX, RELATE_PATHS_MAX},
    },
    identity::{
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    recall::relate::{ChainSearch, ClaimChain},
    text::entities::alias_key,
};

use crate::{Service, core, memories};

/// How many claims apart two names may be, and still share a passage.
const PASSAGE_CLAIMS: i32 = 12;

/// How two entities are connected: the readable claims that name both, or else a shortest chain of at most `depth`
/// claims, or else the passages that name both.
pub async fn relate(
    service: &Service,
    caller: &Caller,
    [a, b]: [&str; 2],
    depth: Option<i64>,
    read_options: &ReadOptions,
) -> Result<Vec<ClaimChain>> {
    caller.must_have(KeyScope::Read)?;
    let depth = limits::count("max_depth", depth, 2, RELATE_DEPTH_MAX)?;
    let from = alias_key(limits::required("entity_a", a, LABEL_CHARS_MAX)?);
    let to = alias_key(limits::required("entity_b", b, LABEL_CHARS_MAX)?);
    let read_context = caller.read_context(read_options, clock::now());
    core::audited(service, caller, "relate", find_chains(service, read_context, [from, to], depth)).await
}

async fn find_chains(
    service: &Service,
    read_context: ReadContext,
    [from, to]: [String; 2],
    depth: usize,
) -> Result<Vec<ClaimChain>> {
    let conn = service.db.reader(&read_context.reader).await?;
    let mut search = ChainSearch::new(from.clone(), to.clone());
    for _ in 0..depth {
        let found =
            cg_sql::memories::claims_naming(&conn, &read_context, search.frontier(), &to, RELATE_CLAIMS_PER_STEP_MAX)
                .await?;
        let readable =
            found.into_iter().filter(|(access_attrs, _)| read_context.access(access_attrs, false) == Access::Readable);
        let paths = search.step(&readable.map(|(_, claim)| claim).collect::<Vec<_>>());
        if !paths.is_empty() {
            return Ok(paths);
        }
        if search.frontier().is_empty() {
            break;
        }
    }
    let keys = [from.as_str(), &to];
    let pairs =
        cg_sql::memories::claims_in_one_passage(&conn, &read_context, keys, PASSAGE_CLAIMS, RELATE_PATHS_MAX).await?;
    let ids = Vec::from_iter(pairs.iter().map(|(id, _)| *id));
    let visible = memories::load_visible(&conn, &read_context.reader, &ids, read_context.now).await?;
    let chain = |(id, positions): &(MemoryId, [usize; 2])| {
        let claims = &visible.get(id).filter(|memory| memory.is_readable())?.claims;
        let [near, far] = positions.map(|at| claims.get(at));
        ClaimChain::of_passage(keys, [near?, far?])
    };
    Ok(pairs.iter().filter_map(chain).collect())
}
