//! Compares a file's sections with the memories that earlier imports made of that file.

use std::collections::{HashMap, HashSet};

use cg_domain::{
    Result,
    access::{
        policy::{PolicyChange, Visibility},
        scope::Scope,
    },
    core::{ids::MemoryId, principal::Principal},
    identity::caller::Caller,
    imports::{
        sections::section_digest,
        tombstone::{Fingerprints, Tombstones},
    },
    memories::{self, draft::Draft},
    orgs::content_policy::Rules,
};
use cg_sql::{
    Conn,
    imports::{EarlierImport, moved_sections},
};
use serde_json::Value;

use super::records::mark;
use crate::identity;

pub struct FilePart {
    path: String,
    /// The path under which it was imported before.
    pub renamed_from: Option<String>,
    part: u32,
    /// Another part follows.
    goes_on: bool,
}

impl FilePart {
    pub fn of(record: &Value) -> Option<Self> {
        let part = record.get("part").and_then(Value::as_u64).unwrap_or(0) as u32;
        Some(Self {
            path: record.get("path")?.as_str()?.trim().into(),
            renamed_from: record.get("renamed_from").and_then(Value::as_str).map(|path| path.trim().into()),
            part,
            goes_on: record.get("goes_on") == Some(&Value::Bool(true)),
        })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    fn covers(&self, part: u32) -> bool {
        part == self.part || (!self.goes_on && part > self.part)
    }
}

/// The files of a request, and their sections from earlier imports. Each is paired with its file's thread id.
pub struct Files {
    parts: Vec<(i64, FilePart)>,
    earlier: Vec<(i64, EarlierImport)>,
}

impl Files {
    pub async fn load(
        conn: &Conn,
        caller: &Caller,
        parts: Vec<FilePart>,
        scope: &Scope,
        rules: &Rules,
    ) -> Result<Self> {
        let thread = |it: &FilePart| memories::thread(&caller.principal(), scope, &rules.masked(&it.path));
        let parts = Vec::from_iter(parts.into_iter().map(|it| (thread(&it), it)));
        let threads = Vec::from_iter(parts.iter().map(|(thread, _)| *thread));
        Ok(Self { earlier: cg_sql::imports::sections(conn, &caller.principal(), &threads).await?, parts })
    }

    fn keys(&self) -> HashSet<&str> {
        self.earlier.iter().map(|(_, it)| it.mark.key.as_str()).collect()
    }

    /// The memories of sections that have been removed from their files.
    pub fn vanished(&self, drafts: &[Draft]) -> Vec<MemoryId> {
        let keys = HashSet::<_>::from_iter(drafts.iter().map(|it| &mark(it).key));
        let mut parts = HashMap::<_, Vec<_>>::new();
        self.parts.iter().for_each(|(thread, file)| parts.entry(thread).or_default().push(file));
        let is_gone = |(thread, it): &&(i64, EarlierImport)| {
            let is_retired = it.is_withdrawn && it.policy.visibility == Visibility::Private;
            !(is_retired || keys.contains(&it.mark.key))
                && parts.get(thread).into_iter().flatten().any(|file| file.covers(it.mark.part))
        };
        self.earlier.iter().filter(is_gone).map(|(_, it)| it.memory).collect()
    }

    /// Removes the drafts that would bring withdrawn text back under a new key. Returns how many it removed.
    pub fn hold_back(&self, importer: &Principal, drafts: &mut Vec<Draft>) -> usize {
        let mut withdrawn = HashMap::<i64, Tombstones>::new();
        let mut live_sentences = HashMap::<Option<&str>, HashSet<i64>>::new();
        for (thread, it) in &self.earlier {
            let Some(text) = &it.text else { continue };
            let text = Fingerprints::new(importer.agent, &Scope::default(), Some(&it.mark), text);
            match it.is_withdrawn {
                true => withdrawn.entry(*thread).or_default().add(text.tombstone()),
                false => live_sentences.entry(it.mark.section.as_deref()).or_default().extend(text.digests()),
            }
        }
        let known = self.keys();
        let nothing = HashSet::new();
        let comes_back = |it: &mut Draft| {
            let live = live_sentences.get(&mark(it).section.as_deref()).unwrap_or(&nothing);
            let repeats =
                |withdrawn: &Tombstones| !withdrawn.matching(&it.fingerprints(importer.agent), live).is_empty();
            !known.contains(mark(it).key.as_str()) && withdrawn.get(&it.thread(importer)).is_some_and(repeats)
        };
        drafts.extract_if(.., comes_back).count()
    }

    /// Removes the new drafts whose text was hidden, archived or edited in another place. Returns how many it removed.
    pub async fn hold_back_moved(
        &self,
        conn: &Conn,
        importer: &Principal,
        scope: &Scope,
        drafts: &mut Vec<Draft>,
    ) -> Result<usize> {
        let known = self.keys();
        let digest =
            |it: &Draft| section_digest(&it.content, &it.attributes).filter(|_| !known.contains(mark(it).key.as_str()));
        let digests = Vec::from_iter(drafts.iter().filter_map(digest));
        let withdrawn = moved_sections::withdrawn_among(conn, importer, scope, &digests).await?;
        Ok(drafts
            .extract_if(.., |it| !withdrawn.is_empty() && digest(it).is_some_and(|it| withdrawn.contains(&it)))
            .count())
    }

    /// Gives a new piece of a section the policy and description of its earlier pieces, if those all agree. Returns how
    /// many drafts inherited them.
    pub async fn inherit_policy(
        &self,
        conn: &Conn,
        caller: &Caller,
        drafts: &mut [Draft],
        params: &PolicyChange,
    ) -> Result<usize> {
        let known = self.keys();
        let mut common = HashMap::new();
        let mut count = 0;
        for (_, it) in &self.earlier {
            let terms = (&it.policy, &it.description);
            common.entry(&it.mark.section).or_insert(Some(terms)).take_if(|first| *first != terms);
        }
        for draft in drafts.iter_mut().filter(|it| !known.contains(mark(it).key.as_str())) {
            if let Some((policy, description)) = common.get(&mark(draft).section.clone()).copied().flatten() {
                (draft.policy, draft.description, count) =
                    (policy.changed(params, "")?, description.clone(), count + 1);
                identity::check_may_publish(conn, caller, &draft.policy).await?;
            }
        }
        Ok(count)
    }
}
