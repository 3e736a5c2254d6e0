//! Moves what was imported with no scope into a project's scope. The memories keep their ids, readers and reviews.

use std::collections::{HashMap, HashSet};

use cg_actors::tenant::{UnitOfWork, Write};
use cg_domain::{
    Result,
    access::scope::Scope,
    core::{ids::MemoryId, principal::Principal},
    imports::tombstone::Tombstones,
    memories::{self, attributes::ImportMark, draft::Draft},
};
use cg_sql::{Conn, imports::tombstones, memories::amend};

use super::records::mark;
use crate::Service;

/// How many memories one write moves.
const MOVED_AT_ONCE: usize = 50;

/// Each of a request's drafts as it would be with no scope, with its real mark and scope.
#[derive(Default)]
pub struct Moves(Vec<(Draft, ImportMark, Scope)>);

#[derive(Clone)]
struct Move {
    memory: MemoryId,
    scope: Scope,
    /// `None` if the mark stays as it is.
    mark: Option<ImportMark>,
}

pub struct MovePlan {
    moves: Vec<Move>,
    /// How many of the request's own memories move.
    pub moved: usize,
    /// The new keys of what was deleted while it had no scope.
    deleted: HashSet<String>,
    /// The new keys of what moves.
    brought: HashSet<String>,
}

impl Moves {
    pub fn add(&mut self, former: Vec<Draft>, drafts: &[Draft]) {
        self.0.extend(former.into_iter().zip(drafts).map(|(old, new)| (old, mark(new).clone(), new.scope().clone())));
    }

    /// All that was imported of the files at `paths` moves, so that the import can then archive the sections that are
    /// gone.
    pub async fn plan(&self, conn: &Conn, importer: &Principal, scope: &Scope, paths: Vec<String>) -> Result<MovePlan> {
        let keys = Vec::from_iter(self.0.iter().flat_map(|(old, new, _)| [mark(old).key.as_str(), &new.key]));
        let known = cg_sql::imports::by_key(conn, importer, &keys).await?;
        let mut moves = HashMap::new();
        let mut brought = HashSet::new();
        for (old, new, scope) in &self.0 {
            let Some(earlier) = known.get(&mark(old).key) else { continue };
            // If both are there, the one in the scope was imported on purpose, and the other stays where it is.
            let new_mark = ImportMark { key: new.key.clone(), section: new.section.clone(), ..earlier.mark.clone() };
            let is_free = !known.contains_key(&new.key);
            moves.insert(
                earlier.memory,
                is_free.then(|| Move { memory: earlier.memory, scope: scope.clone(), mark: Some(new_mark) }),
            );
            brought.insert(new.key.clone());
        }
        let moved = moves.values().flatten().count();
        let sections =
            HashMap::<_, _>::from_iter(self.0.iter().map(|(old, new, _)| (&mark(old).section, &new.section)));
        let threads = Vec::from_iter(paths.iter().map(|path| memories::thread(importer, &Scope::default(), path)));
        for (_, earlier) in cg_sql::imports::sections(conn, importer, &threads).await? {
            let section = sections.get(&earlier.mark.section).map(|it| (*it).clone());
            let mark = section
                .filter(|_| !earlier.mark.key.is_empty())
                .map(|section| ImportMark { section, ..earlier.mark.clone() });
            moves.entry(earlier.memory).or_insert(Some(Move { memory: earlier.memory, scope: scope.clone(), mark }));
        }
        let moves = Vec::from_iter(moves.into_values().flatten());
        let absent =
            self.0.iter().filter(|(old, new, _)| !known.contains_key(&mark(old).key) && !known.contains_key(&new.key));
        let (texts, keys): (Vec<_>, Vec<_>) =
            absent.map(|(old, new, _)| (old.fingerprints(importer.agent), &new.key)).unzip();
        let mut tombstones = Tombstones::default();
        if tombstones::exist(conn, importer).await? {
            tombstones::near(conn, importer, &texts).await?.into_iter().for_each(|(_, it)| tombstones.add(it));
        }
        let deleted =
            texts.iter().zip(keys).filter(|(text, _)| tombstones.covers(text)).map(|(_, key)| key.clone()).collect();
        Ok(MovePlan { moves, moved, deleted, brought })
    }
}

impl MovePlan {
    pub fn was_deleted(&self, draft: &Draft) -> bool {
        self.deleted.contains(&mark(draft).key)
    }

    pub fn brings(&self, draft: &Draft) -> bool {
        self.brought.contains(&mark(draft).key)
    }

    pub async fn apply(&self, service: &Service, importer: &Principal) -> Result<()> {
        for moves in self.moves.chunks(MOVED_AT_ONCE) {
            service
                .tenants
                .write(&importer.org, MoveMemories { importer: importer.clone(), moves: moves.to_vec() })
                .await?;
        }
        Ok(())
    }
}

struct MoveMemories {
    importer: Principal,
    moves: Vec<Move>,
}

impl Write for MoveMemories {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        unit.flush().await?;
        for Move { memory, scope, mark } in &self.moves {
            // An edit of an imported text is a later version with no mark.
            let ids = cg_sql::imports::with_later_versions(&unit.tx, *memory).await?;
            for (id, mut version) in cg_sql::memories::load(&unit.tx, &ids).await? {
                version.move_to(scope.clone());
                if id == *memory && mark.is_some() {
                    version.attributes.imported.clone_from(mark);
                }
                let entry =
                    unit.entry("move_memory", &self.importer).about(&version.access_attrs).with("memory_id", id);
                unit.audit(entry);
                unit.log(cg_sql::imports::save_move(&unit.tx, &version, unit.now).await?);
                amend::reword(&unit.tx, &version).await?;
            }
        }
        Ok(())
    }
}
