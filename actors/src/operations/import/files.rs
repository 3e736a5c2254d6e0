//! Holds a file's sections against what earlier imports made of that file.

use std::collections::{HashMap, HashSet};

use cg_domain::{
    Result,
    caller::Caller,
    content::Rules,
    draft::Draft,
    ids::MemoryId,
    memory,
    policy::{PolicyChange, Visibility},
    scope::Scope,
};
use cg_sql::{
    Conn,
    evolution::imports::{self, Earlier},
};
use serde_json::Value;

use super::{check_reach, mark};

pub struct FilePart {
    path: String,
    part: u32,
    /// Another part follows.
    goes_on: bool,
}

impl FilePart {
    pub fn of(record: &Value) -> Option<Self> {
        let part = record.get("part").and_then(Value::as_u64).unwrap_or(0) as u32;
        Some(Self {
            path: record.get("path")?.as_str()?.trim().into(),
            part,
            goes_on: record.get("goes_on") == Some(&Value::Bool(true)),
        })
    }

    fn covers(&self, part: u32) -> bool {
        part == self.part || (!self.goes_on && part > self.part)
    }
}

/// The files of a request, and their sections as they were imported before. Both have their file's thread.
pub struct Files {
    parts: Vec<(i64, FilePart)>,
    earlier: Vec<(i64, Earlier)>,
}

impl Files {
    pub async fn load(
        conn: &Conn,
        caller: &Caller,
        parts: Vec<FilePart>,
        scope: &Scope,
        rules: &Rules,
    ) -> Result<Self> {
        let thread = |it: &FilePart| memory::thread(&caller.org.id, scope, &rules.masked(&it.path));
        let parts = Vec::from_iter(parts.into_iter().map(|it| (thread(&it), it)));
        let threads = Vec::from_iter(parts.iter().map(|(thread, _)| *thread));
        Ok(Self { earlier: imports::sections(conn, &caller.principal(), &threads).await?, parts })
    }

    /// The sections of which somebody has hidden, archived or edited a piece.
    fn frozen(&self) -> HashSet<&Option<String>> {
        self.earlier.iter().filter(|(_, it)| it.is_withdrawn).map(|(_, it)| &it.mark.section).collect()
    }

    fn keys(&self) -> HashSet<&str> {
        self.earlier.iter().map(|(_, it)| it.mark.key.as_str()).collect()
    }

    /// What the files no longer have.
    pub fn vanished(&self, drafts: &[Draft]) -> Vec<MemoryId> {
        let (frozen, keys) = (self.frozen(), HashSet::<_>::from_iter(drafts.iter().map(|it| &mark(it).key)));
        let left_alone =
            HashSet::<_>::from_iter(drafts.iter().map(|it| &mark(it).section).filter(|it| frozen.contains(it)));
        let is_gone = |(thread, it): &&(i64, Earlier)| {
            let is_put_away = it.is_withdrawn && it.policy.visibility == Visibility::Private;
            !(is_put_away || keys.contains(&it.mark.key) || left_alone.contains(&it.mark.section))
                && self.parts.iter().any(|(of, file)| of == thread && file.covers(it.mark.part))
        };
        self.earlier.iter().filter(is_gone).map(|(_, it)| it.memory).collect()
    }

    /// Takes out what would bring withdrawn text back under a new key. Returns how many.
    pub fn hold_back(&self, caller: &Caller, drafts: &mut Vec<Draft>) -> usize {
        let (frozen, known) = (self.frozen(), self.keys());
        let withdrawn = self.earlier.iter().filter(|(_, it)| it.is_withdrawn);
        let said = HashSet::<_>::from_iter(withdrawn.map(|(thread, it)| (*thread, it.mark.digest.as_str())));
        let comes_back = |draft: &mut Draft| {
            let it = mark(draft);
            !known.contains(it.key.as_str())
                && (frozen.contains(&it.section) || said.contains(&(draft.thread(&caller.org.id), it.digest.as_str())))
        };
        drafts.extract_if(.., comes_back).count()
    }

    /// A new piece of a section gets the readers of its earlier pieces, if those all had the same.
    pub async fn pass_on_readers(
        &self,
        conn: &Conn,
        caller: &Caller,
        drafts: &mut [Draft],
        wish: &PolicyChange,
    ) -> Result<()> {
        let (known, mut common) = (self.keys(), HashMap::new());
        for (_, it) in &self.earlier {
            common.entry(&it.mark.section).or_insert(Some(&it.policy)).take_if(|policy| **policy != it.policy);
        }
        for draft in drafts.iter_mut().filter(|it| !known.contains(mark(it).key.as_str())) {
            if let Some(policy) = common.get(&mark(draft).section.clone()).copied().flatten() {
                draft.policy = policy.changed(wish, "")?;
                check_reach(conn, caller, &draft.policy).await?;
            }
        }
        Ok(())
    }
}
