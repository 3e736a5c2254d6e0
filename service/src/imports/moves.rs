//! Moves what was imported into a project's scope, or to its file's new name. The memories keep their ids, readers and reviews.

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

/// Each of a request's drafts as it was before the move, with its real mark and place.
#[derive(Default)]
pub struct Moves(Vec<(Draft, ImportMark, Place)>);

#[derive(Clone)]
pub struct Place {
    pub scope: Scope,
    pub source_uri: String,
}

#[derive(Clone)]
struct Move {
    memory: MemoryId,
    place: Place,
    /// `None` if the mark stays as it is.
    mark: Option<ImportMark>,
}

pub struct MovePlan {
    moves: Vec<Move>,
    /// How many of the request's own memories move.
    pub moved: usize,
    /// The new keys of what was deleted before the move.
    deleted: HashSet<String>,
    /// The new keys of what moves.
    brought: HashSet<String>,
}

impl Moves {
    pub fn add(&mut self, former: Vec<Draft>, drafts: &[Draft]) {
        let place = |draft: &Draft| Place { scope: draft.scope().clone(), source_uri: draft.source_uri().into() };
        self.0.extend(former.into_iter().zip(drafts).map(|(old, new)| (old, mark(new).clone(), place(new))));
    }

    /// All that was imported of `files` moves from the first place to the second, so that the import can then archive the
    /// sections that are gone.
    pub async fn plan(&self, conn: &Conn, importer: &Principal, files: Vec<[Place; 2]>) -> Result<MovePlan> {
        let keys = Vec::from_iter(self.0.iter().flat_map(|(old, new, _)| [mark(old).key.as_str(), &new.key]));
        let known = cg_sql::imports::by_key(conn, importer, &keys).await?;
        let mut moves = HashMap::new();
        let mut brought = HashSet::new();
        for (old, new, place) in &self.0 {
            let Some(earlier) = known.get(&mark(old).key) else { continue };
            // If both are there, the one in the scope was imported on purpose, and the other stays where it is.
            let new_mark = ImportMark { key: new.key.clone(), section: new.section.clone(), ..earlier.mark.clone() };
            let is_free = !known.contains_key(&new.key);
            moves.insert(
                earlier.memory,
                is_free.then(|| Move { memory: earlier.memory, place: place.clone(), mark: Some(new_mark) }),
            );
            brought.insert(new.key.clone());
        }
        let moved = moves.values().flatten().count();
        let sections =
            HashMap::<_, _>::from_iter(self.0.iter().map(|(old, new, _)| (&mark(old).section, &new.section)));
        let by_thread = |[from, to]: [Place; 2]| (memories::thread(importer, &from.scope, &from.source_uri), to);
        let places = HashMap::<_, _>::from_iter(files.into_iter().map(by_thread));
        for (thread, earlier) in
            cg_sql::imports::sections(conn, importer, &Vec::from_iter(places.keys().copied())).await?
        {
            let Some(place) = places.get(&thread) else { continue };
            let section = sections.get(&earlier.mark.section).map(|it| (*it).clone());
            let mark = section
                .filter(|_| !earlier.mark.key.is_empty())
                .map(|section| ImportMark { section, ..earlier.mark.clone() });
            moves.entry(earlier.memory).or_insert(Some(Move { memory: earlier.memory, place: place.clone(), mark }));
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
        for Move { memory, place, mark } in &self.moves {
            // An edit of an imported text is a later version with no mark.
            let ids = cg_sql::imports::with_later_versions(&unit.tx, *memory).await?;
            for (id, mut version) in cg_sql::memories::load(&unit.tx, &ids).await? {
                version.move_to(place.scope.clone());
                version.source_uri.clone_from(&place.source_uri);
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
