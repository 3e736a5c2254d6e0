//! Erases events' bodies and every copy of their text in a project's sessions, in one transaction. Every signature
//! stays valid.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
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
        erasure::{self, Copies, Erasure, Texts},
        event::Event,
        prompts, run_events,
    },
    text,
};
use cg_sql::{
    Conn, TenantTx,
    imports::tombstones,
    memories::deletion::{self, SessionMemory},
    sessions::{self, checkpoints, events, publications},
};

use super::{
    folds::FoldStore,
    live::SessionState,
    rewrite::{self, Stale},
};
use crate::{clock, commits::Committed, tenant::UnitOfWork};

pub(super) const EVENTS_AT_ONCE: u64 = 1_000;
const SAMPLE_EVENTS: usize = 20;

#[derive(Debug, Clone)]
pub enum EraseTarget {
    Events(Erasure),
    /// Memories that hooks captured, all in one project.
    Memories(Vec<SessionMemory>),
}

#[derive(Debug, Default)]
pub struct Erased {
    /// The sequence numbers of the events that this erasure emptied, by session.
    pub sequences: BTreeMap<SessionId, Vec<u64>>,
    /// In a dry run, the first few of those events.
    pub sample: Vec<Event>,
    pub memories: usize,
    /// Titles and metadata, counted by session, and checkpoints' reasons.
    pub labels: usize,
    /// The workflow runs that lose an event, and so cannot go on.
    pub runs: usize,
    /// The publications that are withdrawn, since their sessions change.
    pub publications: usize,
    /// The checkpoint that signs the erasure in the session that the request named.
    pub checkpoint: Option<Checkpoint>,
}

/// The events to erase.
#[derive(Default)]
struct ChosenEvents {
    sequences: BTreeMap<SessionId, Vec<u64>>,
    sample: Vec<Event>,
    /// A fingerprint of each event's content, with its session.
    contents: HashSet<(SessionId, u64)>,
    /// Tombstones of the prompts and answers, which the coding tool's transcript also holds.
    tombstones: Vec<Tombstone>,
    /// The titles that the prompts may have given their sessions.
    titles: HashSet<String>,
    /// The sessions whose workflow runs the events belong to.
    runs: HashSet<SessionId>,
}

impl ChosenEvents {
    fn add(&mut self, session: &Session, event: Event) {
        self.sequences.entry(session.id).or_default().push(event.sequence);
        self.contents.insert((session.id, text::fingerprint(&event.body.content)));
        self.titles.extend(erasure::is_prompt(&event).then(|| prompts::title(&event.body.content)));
        self.tombstones.extend(Tombstone::of_event(session, &event));
        self.runs.extend(event.header.event_type.starts_with(run_events::EVENT_PREFIX).then_some(session.id));
        if self.sample.len() < SAMPLE_EVENTS {
            self.sample.push(event);
        }
    }
}

impl SessionState {
    /// If the target is memories, this session may have been deleted already.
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

        let mut chosen = ChosenEvents::default();
        let texts = self.choose_named(&tx, &project, target, &mut chosen).await?;
        let copies = Arc::new(folds.compute.run(move || Copies::of(&texts)).await??);
        for session in &project {
            choose_copies(&folds, &tx, session, &copies, &mut chosen).await?;
        }
        let relabelled = Vec::from_iter(
            project.iter_mut().filter_map(|it| copies.remove_from_labels(it, &chosen.titles).then(|| it.clone())),
        );
        let mut reasons = checkpoints::reasons(&tx, &ids).await?;
        reasons.retain(|reason| copies.are_in_label(reason));
        let changed = HashSet::from_iter(chosen.sequences.keys().copied().chain(relabelled.iter().map(|it| it.id)));
        let memories_to_delete = async |conn: &Conn| {
            let all = deletion::of_sessions(conn, &self.owner, &ids, Some(scope).filter(|it| !it.is_empty())).await?;
            Result::<_>::Ok(self.choose_memories(&all, target, &copies, &chosen, &changed))
        };
        let labels = relabelled.len() + reasons.len();
        let mut erased = Erased { labels, runs: chosen.runs.len(), ..Erased::default() };
        for id in &changed {
            erased.publications += usize::from(publications::get(&tx, *id).await?.is_some());
        }
        if dry_run {
            erased.memories = memories_to_delete(&tx).await?.len();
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
            let checkpoint = append_notices(&folds, &tx, &mut session, sequences, rules).await?;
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
        let memories = memories_to_delete(&unit.tx).await?;
        unit.delete(&self.owner, &memories).await?;
        erased.memories = memories.len();
        let author = self.owner.agent;
        tombstones::insert(&unit.tx, &Vec::from_iter(chosen.tombstones.into_iter().map(|it| (self.owner.clone(), it))))
            .await?;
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
        chosen: &mut ChosenEvents,
    ) -> Result<Texts> {
        let mut texts = Texts::default();
        let erasure = match target {
            EraseTarget::Memories(kept) => {
                texts.statements.extend(kept.iter().filter(|it| !it.is_outcome).map(|it| it.content.clone()));
                choose_turns(conn, project, kept, chosen, &mut texts).await?;
                return Ok(texts);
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
        chosen: &ChosenEvents,
        changed: &HashSet<SessionId>,
    ) -> Vec<MemoryId> {
        let must_delete = |it: &&SessionMemory| {
            (it.session == self.id && matches!(target, EraseTarget::Events(Erasure::All)))
                || (it.is_trace && changed.contains(&it.session))
                || chosen.contents.contains(&(it.session, text::fingerprint(&it.content)))
                || chosen
                    .sequences
                    .get(&it.session)
                    .is_some_and(|erased| it.events.iter().any(|at| erased.binary_search(at).is_ok()))
                || (it.is_outcome && copies.are_in_label(&it.content))
                || copies.are_in_statement(&it.content)
        };
        let mut to_delete = with_corrections(all, all.iter().filter(must_delete).map(|it| it.id).collect());
        if let EraseTarget::Memories(kept) = target {
            // Deleting an earlier version leaves its correction.
            let named = HashSet::from_iter(kept.iter().map(|it| it.id));
            to_delete = &(&to_delete - &with_corrections(all, named.clone())) | &named;
        }
        to_delete.into_iter().collect()
    }
}

fn with_corrections(all: &[SessionMemory], mut ids: HashSet<MemoryId>) -> HashSet<MemoryId> {
    let corrections = Vec::from_iter(all.iter().filter_map(|it| Some((it.replaces?, it.id))));
    while let Some((_, correction)) = corrections.iter().find(|(old, new)| ids.contains(old) && !ids.contains(new)) {
        ids.insert(*correction);
    }
    ids
}

/// Chooses the prompts and answers of the outcomes among `kept`. The prompts take their decisions along.
async fn choose_turns(
    conn: &Conn,
    project: &[Session],
    kept: &[SessionMemory],
    chosen: &mut ChosenEvents,
    texts: &mut Texts,
) -> Result<()> {
    for session in project {
        let own = kept.iter().filter(|it| it.is_outcome && it.session == session.id);
        for sequence in
            BTreeSet::from_iter(own.flat_map(|it| &it.said).filter(|it| (1..=session.head.count).contains(it)))
        {
            let found = events::between(conn, session, sequence - 1, *sequence).await?;
            for event in found.into_iter().filter(|it| !it.is_erased() && erasure::is_in_transcript(it)) {
                if erasure::is_prompt(&event) {
                    texts.add(&event);
                }
                chosen.add(session, event);
            }
        }
    }
    Ok(())
}

async fn choose_copies(
    folds: &FoldStore,
    conn: &Conn,
    session: &Session,
    copies: &Arc<Copies>,
    chosen: &mut ChosenEvents,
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

/// Empties the events' bodies and rebuilds the folds. Returns the project's updated sessions.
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
async fn append_notices(
    folds: &Arc<FoldStore>,
    tx: &TenantTx,
    session: &mut Session,
    sequences: &[u64],
    rules: &Rules,
) -> Result<Checkpoint> {
    let last_used_at = session.updated_at;
    let append = |draft: cg_domain::sessions::event::EventDraft| {
        (draft.append_to(session, clock::new_id(), clock::random_bytes(), clock::now()), None)
    };
    let notices = Vec::from_iter(erasure::notices(sequences, rules).map(append));
    events::insert(tx, session, &notices).await?;
    let mut session_state = SessionState::new(session.owner.clone(), session.id, Arc::clone(folds));
    session_state.reload(tx, session).await?;
    let request = session.checkpoint_for("erasure");
    let (checkpoint, _) = session_state.checkpoint(tx, session, request).await?;
    // A brief tells of the most recently used sessions, so an erasure must not count as use.
    session.updated_at = last_used_at;
    sessions::save(tx, session).await.map(|()| checkpoint)
}
