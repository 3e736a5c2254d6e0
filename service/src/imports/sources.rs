//! Listing what an agent has imported.

use cg_domain::{
    Result,
    identity::{caller::Caller, keys::KeyScope},
};
use cg_sql::imports::sources::{self, ImportedSource};

use crate::Service;

/// The source and the scope at which a page starts.
pub type SourceCursor = (String, String);

/// A page of the caller's sources that start with `prefix`, and where the next page starts.
pub async fn list_sources(
    service: &Service,
    caller: &Caller,
    prefix: &str,
    first: &SourceCursor,
    limit: usize,
) -> Result<(Vec<ImportedSource>, Option<SourceCursor>)> {
    caller.must_have(KeyScope::Read)?;
    let conn = service.db.tenant(&caller.org.id).await?;
    let mut sources = sources::list(&conn, &caller.principal(), prefix, first, limit + 1).await?;
    let next = sources.drain(limit.min(sources.len())..).next().map(|it| (it.source, it.scope));
    Ok((sources, next))
}
