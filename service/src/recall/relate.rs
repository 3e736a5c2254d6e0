//! How two entities are connected.

use cg_actors::clock;
use cg_domain::{
    Result,
    access::Access,
    core::limits::{self, LABEL_CHARS_MAX, RELATE_CLAIMS_PER_STEP_MAX, RELATE_DEPTH_MAX},
    identity::{
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    recall::relate::{ChainSearch, ClaimChain},
    text::entities::alias_key,
};

use crate::{Service, core};

/// How two entities are connected: the readable claims that name both, or else a shortest chain of at most `depth`
/// claims.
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
    core::audit_read(service, caller, "relate");
    let conn = service.db.reader(&read_context.reader).await?;
    let mut search = ChainSearch::new(from, to.clone());
    for _ in 0..depth {
        let found =
            cg_sql::memories::claims_naming(&conn, &read_context, search.frontier(), &to, RELATE_CLAIMS_PER_STEP_MAX)
                .await?;
        let readable =
            found.into_iter().filter(|(access_attrs, _)| read_context.access(access_attrs, false) == Access::Readable);
        let paths = search.step(&readable.map(|(_, claim)| claim).collect::<Vec<_>>());
        if !paths.is_empty() || search.frontier().is_empty() {
            return Ok(paths);
        }
    }
    Ok(Vec::new())
}
