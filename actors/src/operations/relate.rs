//! How two entities are connected.

use cg_domain::{
    Result,
    access::Access,
    caller::{Caller, Lens},
    keys::KeyScope,
    limits::{self, LABEL_CHARS_MAX, RELATE_CLAIMS_PER_STEP_MAX, RELATE_DEPTH_MAX},
    relate::{Path, Search},
    text::entities::alias_key,
};
use cg_sql::memories;

use crate::{Service, clock};

impl Service {
    pub async fn relate(
        &self,
        caller: &Caller,
        [a, b]: [&str; 2],
        depth: Option<i64>,
        lens: &Lens,
    ) -> Result<Vec<Path>> {
        caller.must_have(KeyScope::Read)?;
        let depth = limits::count("max_depth", depth, 2, RELATE_DEPTH_MAX)?;
        let from = alias_key(limits::required("entity_a", a, LABEL_CHARS_MAX)?);
        let to = alias_key(limits::required("entity_b", b, LABEL_CHARS_MAX)?);
        let reach = caller.reach(lens, clock::now());
        self.audit_read(caller, "relate");
        let conn = self.db.reader(&reach.reader).await?;
        let mut search = Search::new(from, to.clone());
        for _ in 0..depth {
            let found =
                memories::claims_naming(&conn, &reach, search.frontier(), &to, RELATE_CLAIMS_PER_STEP_MAX).await?;
            let readable = found.into_iter().filter(|(standing, _)| reach.access(standing, false) == Access::Readable);
            let paths = search.step(&readable.map(|(_, claim)| claim).collect::<Vec<_>>());
            if !paths.is_empty() || search.frontier().is_empty() {
                return Ok(paths);
            }
        }
        Ok(Vec::new())
    }
}
