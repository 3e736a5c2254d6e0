//! Erases events' bodies and every copy of their text in a project's sessions, in one transaction. Every signature stays
//! valid.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use cg_domain::{
    Result,
    access::scope::Scope,
    core::ids::{MemoryId, SessionId},
    imports::tombstone::Tombstone,
    orgs::{audit::AuditEntry, content_policy::Rules},
    sessions::{
        Checkpoint, Session,
        erasure::{
            Copies, Erasure, Texts, {self},
        },
        event::Event,
    },
    text,
};
use cg_sql::{
    Conn, TenantTx,
    imports::tombstones,
    memories::deletion::{
        SessionMemory, {self},
    },
    sessions::{
        checkpoints, events, publications, {self},
    },
};

use super::{
    folds::FoldStore,
    live::SessionState,
    rewrite::{
        Stale, {self},
    },
};
use crate::{clock, commits::Committed, tenant::UnitOfWork};

pub(super) const EVENTS_AT_ONCE: u64 = 1_000;
const SAMPLE_EVENTS: usize = 20;

#[derive(Debug, Clone)]
pub enum EraseTarget {
    Events(Erasure),
    /// Memories that hooks kept, all in one project.
    Memories(Vec<SessionMemory>),
}

#[derive(Debug, Default)]
pub struct Erased {
    /// Those that had a body until now, by session.
    pub sequences: BTreeMap<SessionId, Vec<u64>>,
    /// In a dry run, the first of them.
    pub sample: Vec<Event>,
    pub memories: usize,
    /// Titles and metadata, counted by session, and checkpoints' reasons.
    pub labels: usize,
    /// Of the session that was asked.
    pub checkpoint: Option<Checkpoint>,
}

/// The events that go.
#[derive(Default)]
struct Chosen {
    sequences: BTreeMap<SessionId, Vec<u64>>,
    sample: Vec<Event>,
    /// A fingerprint of each one's content, with its session.
    contents: HashSet<(SessionId, u64)>,
    /// Of the prompts, which a transcript has too.
    tombstones: Vec<Tombstone>,
}

impl Chosen {
    fn add(&mut self, session: &Session, event: Event) {
        self.sequences.entry(session.id).or_default().push(event.sequence);
        self.contents.insert((session.id, text::fingerprint(&event.body.content)));
        if erasure::is_prompt(&event) {
            self.tombstones.extend(Tombstone::of_prompt(session.owner.agent, &session.scope, &event.body.content));
        }
        if self.sample.len() < SAMPLE_EVENTS {
            self.sample.push(event);
        }
    }
}

impl SessionState {
    /// Its own session need not be there any more if the target is memories.
    pub async fn erase(
        &mut self,
        scope: &Scope,
        target: &EraseTarget,
        dry_run: bool,
        rules: &Rules,
    ) -> Result<(Erased, Committed)> {
        self.forget();
        let folds = Arc::clone(&self.folds);
        let tx = folds.db.begin_as(&self.owner).await?;
        let mut project = sessions::lock_project(&tx, &self.owner, scope, self.id).await?;
        let ids = Vec::from_iter(project.iter().map(|it| it.id));

        let mut chosen = Chosen::default();
        let texts = self.choose_named(&tx, &project, target, &mut chosen).await?;
        let copies = Arc::new(folds.compute.run(move || Copies::of(&texts)).await??);
        for session in &project {
            choose_copies(&folds, &tx, session, &copies, &mut chosen).await?;
        }
        let relabelled =
            Vec::from_iter(project.iter_mut().filter_map(|it| copies.remove_from_labels(it).then(|| it.clone())));
        let mut reasons = checkpoints::reasons(&tx, &ids).await?;
        reasons.retain(|reason| copies.are_in_label(reason));
        let changed = HashSet::from_iter(chosen.sequences.keys().copied().chain(relabelled.iter().map(|it| it.id)));
        let doomed_memories = async |conn: &Conn| {
            let all = deletion::of_sessions(conn, &self.owner, &ids, Some(scope).filter(|it| !it.is_empty())).await?;
            Result::<_>::Ok(self.choose_memories(&all, target, &copies, &chosen.contents, &changed))
        };
        let mut erased = Erased { labels: relabelled.len() + reasons.len(), ..Erased::default() };
        if dry_run {
            erased.memories = doomed_memories(&tx).await?.len();
            tx.commit().await?;
            return Ok((Erased { sequences: chosen.sequences, sample: chosen.sample, ..erased }, Committed::default()));
        }

        for session in &relabelled {
            sessions::save_labels(&tx, session).await?;
        }
        checkpoints::erase_reasons(&tx, &ids, &reasons).await?;
        let mut stale = Stale::default();
        let mut audit = Vec::new();
        for mut session in erase_events(&folds, &tx, project, &chosen.sequences, &mut stale).await? {
            let Some(sequences) = chosen.sequences.get(&session.id) else { continue };
            let checkpoint = give_notice(&folds, &tx, &mut session, sequences, rules).await?;
            if session.id == self.id {
                erased.checkpoint = Some(checkpoint);
            }
            let entry = AuditEntry::of_session(clock::new_id(), "erase_events", &session, clock::now());
            audit.push(entry.with("events", sequences.len()));
        }

        // The org's lock comes last, so that its stores do not wait for all of the above.
        let mut unit = UnitOfWork::begin(tx).await?;
        for id in &changed {
            publications::withdraw(&unit.tx, *id).await?;
        }
        let memories = doomed_memories(&unit.tx).await?;
        unit.delete(&self.owner, &memories).await?;
        erased.memories = memories.len();
        let author = self.owner.agent;
        tombstones::insert(&unit.tx, &Vec::from_iter(chosen.tombstones.into_iter().map(|it| (author, it)))).await?;
        audit.into_iter().for_each(|entry| unit.audit(entry));
        let owners = if changed.is_empty() && reasons.is_empty() { &[][..] } else { &[author] };
        sessions::count_erasure(&unit.tx, owners).await?;
        let committed = unit.commit().await?;
        folds.drop_copies(stale, owners).await;
        Ok((Erased { sequences: chosen.sequences, ..erased }, committed))
    }

    /// Chooses the events that the target names, and returns the texts to look for in all the others.
    async fn choose_named(
        &self,
        conn: &Conn,
        project: &[Session],
        target: &EraseTarget,
        chosen: &mut Chosen,
    ) -> Result<Texts> {
        let mut texts = Texts::default();
        let erasure = match target {
            EraseTarget::Memories(kept) => {
                return Ok(Texts { statements: kept.iter().map(|it| it.content.clone()).collect(), ..texts });
            }
            EraseTarget::Events(erasure) => erasure,
        };
        let session = project.iter().find(|it| it.id == self.id).ok_or_else(SessionId::not_found)?;
        let (mut after, through) = erasure.span(session)?;
        while after < through {
            let page = events::between(conn, session, after, through.min(after + EVENTS_AT_ONCE)).await?;
            after = page.last().map_or(through, |event| event.sequence);
            for event in page {
                if erasure.names(&event)? {
                    texts.add(&event);
                    chosen.add(session, event);
                }
            }
        }
        Ok(match erasure {
            Erasure::Containing(phrase) => Texts { phrase: Some(phrase.clone()), ..texts },
            // A rule that the user has also stated in another session is that session's own.
            Erasure::All => Texts { contents: [texts.contents, texts.statements].concat(), ..Texts::default() },
            Erasure::Events(_) => texts,
        })
    }

    /// `changed` are the sessions that lose text, which their traces may quote.
    fn choose_memories(
        &self,
        all: &[SessionMemory],
        target: &EraseTarget,
        copies: &Copies,
        contents: &HashSet<(SessionId, u64)>,
        changed: &HashSet<SessionId>,
    ) -> Vec<MemoryId> {
        let is_doomed = |it: &&SessionMemory| {
            (it.session == self.id && matches!(target, EraseTarget::Events(Erasure::All)))
                || (it.is_trace && changed.contains(&it.session))
                || contents.contains(&(it.session, text::fingerprint(&it.content)))
                || copies.are_in_statement(&it.content)
        };
        let mut doomed = with_corrections(all, all.iter().filter(is_doomed).map(|it| it.id).collect());
        if let EraseTarget::Memories(kept) = target {
            // Deleting an earlier version leaves its correction.
            let named = HashSet::from_iter(kept.iter().map(|it| it.id));
            doomed = &(&doomed - &with_corrections(all, named.clone())) | &named;
        }
        doomed.into_iter().collect()
    }
}

fn with_corrections(all: &[SessionMemory], mut ids: HashSet<MemoryId>) -> HashSet<MemoryId> {
    let corrections = Vec::from_iter(all.iter().filter_map(|it| Some((it.replaces?, it.id))));
    while let Some((_, correction)) = corrections.iter().find(|(old, new)| ids.contains(old) && !ids.contains(new)) {
        ids.insert(*correction);
    }
    ids
}

async fn choose_copies(
    folds: &FoldStore,
    conn: &Conn,
    session: &Session,
    copies: &Arc<Copies>,
    chosen: &mut Chosen,
) -> Result<()> {
    let named = HashSet::<u64>::from_iter(chosen.sequences.get(&session.id).into_iter().flatten().copied());
    let mut after = 0;
    while after < session.head.count {
        let through = after + EVENTS_AT_ONCE;
        let mut page = events::holding(conn, session, after, through, copies.hints()).await?;
        after = page.last().map_or(through, |event| event.sequence);
        page.retain(|event| !named.contains(&event.sequence));
        let bytes = page.iter().map(|event| event.body.content.len() + 2_048).sum();
        let copies = Arc::clone(copies);
        let choose = move || Vec::from_iter(page.into_iter().filter(|event| copies.are_in_event(event)));
        folds.compute.over(bytes, choose).await?.into_iter().for_each(|event| chosen.add(session, event));
    }
    chosen.sequences.entry(session.id).and_modify(|sequences| sequences.sort_unstable());
    Ok(())
}

/// Returns the project's sessions as they are then.
async fn erase_events(
    folds: &FoldStore,
    tx: &TenantTx,
    mut project: Vec<Session>,
    sequences: &BTreeMap<SessionId, Vec<u64>>,
    stale: &mut Stale,
) -> Result<Vec<Session>> {
    for (session, sequences) in project.iter().filter_map(|it| Some((it, sequences.get(&it.id)?))) {
        events::erase(tx, session, sequences).await?;
    }
    let ids = HashSet::<_>::from_iter(project.iter().map(|it| it.id));
    project.retain(|it| !sequences.is_empty() && it.fork.as_ref().is_none_or(|fork| !ids.contains(&fork.parent)));
    let firsts = sequences.iter().filter_map(|(id, sequences)| Some((*id, *sequences.first()?)));
    rewrite::refold(folds, tx, project, firsts.collect(), stale).await
}

/// Appends the notices of an erasure, and signs them.
async fn give_notice(
    folds: &Arc<FoldStore>,
    tx: &TenantTx,
    session: &mut Session,
    sequences: &[u64],
    rules: &Rules,
) -> Result<Checkpoint> {
    let worked_in_at = session.updated_at;
    let append = |draft: cg_domain::sessions::event::EventDraft| {
        (draft.append_to(session, clock::new_id(), clock::random_bytes(), clock::now()), None)
    };
    let notices = Vec::from_iter(erasure::notices(sequences, rules).map(append));
    events::insert(tx, session, &notices).await?;
    let mut session_state = SessionState::new(session.owner.clone(), session.id, Arc::clone(folds));
    session_state.reload(tx, session).await?;
    let request = session.checkpoint_for("erasure");
    let (checkpoint, _) = session_state.checkpoint(tx, session, request).await?;
    // A new session starts from the one last worked in, and an old one must not become that.
    session.updated_at = worked_in_at;
    sessions::save(tx, session).await.map(|()| checkpoint)
}
