//! Importing records. What has been imported before and has not changed costs one lookup, so a broken-off import is
//! resumed by sending everything again.

use std::{collections::HashMap, sync::Arc};

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Error, Result,
    access::{
        CurationStatus,
        policy::{Policy, PolicyChange},
        scope::Scope,
    },
    core::{
        ids::{MemoryId, SessionId},
        limits::{self, BATCH_ITEMS_MAX},
    },
    identity::{agent::Agent, caller::Caller, keys::KeyScope},
    imports::{self, Format, ImportBudget, ImportEntry, Options, RECORDS_MAX, sections::section_digest},
    memories::{Memory, attributes::ImportMark, draft::Draft},
    orgs::{RequestCounts, StorageUsage},
    sessions::{event::Privacy, fold::Fold},
};
use cg_sql::{Conn, imports::tombstones, memories::amend, sessions::events};
use serde_json::Value;
use uuid::Uuid;

use super::{
    files::{FilePart, Files},
    moves::{Moves, Place},
    readers,
};
use crate::{
    Service, core, identity,
    memories::{self, AccessChange},
    sessions,
};

const EVENTS_AT_ONCE: u64 = 1_000;
const PROGRAMS_MAX: usize = 20;
const LEFT_OUT_NAMED_MAX: usize = 20;

#[derive(Debug, Clone)]
pub struct ImportRecordsParams {
    pub format: Format,
    pub records: Vec<Value>,
    pub options: Options,
    /// With nothing set, new memories are private and earlier ones keep their audience.
    pub policy: PolicyChange,
    /// Also import text that the importer has deleted, and drop its tombstones.
    pub restore_deleted: bool,
    /// The scope is only for records that have none, and what was imported of them with none moves into it.
    pub scope_is_default: bool,
    pub dry_run: bool,
}

/// Counts of memories.
#[derive(Debug, Default)]
pub struct ImportCounts {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub moved: usize,
    /// Sections that were removed from their file.
    pub archived: usize,
    /// Left out, because the importer deleted them.
    pub left_out: usize,
    /// The sources of the first few memories that were left out.
    pub left_out_sources: Vec<String>,
    pub masked: u32,
    /// The indexes of the files that gave no memory.
    pub without_text: Vec<usize>,
    /// Each with its record's index.
    pub errors: Vec<(usize, Error)>,
}

/// Converts records to memories and stores those that are new or changed. A bad record is reported in the counts, and
/// does not stop the others.
pub async fn import_records(service: &Service, caller: &Caller, params: ImportRecordsParams) -> Result<ImportCounts> {
    caller.must_read_and(KeyScope::Write)?;
    let ImportRecordsParams { format, records, options, mut policy, restore_deleted, scope_is_default, dry_run } =
        params;
    limits::at_most_items("records", records.len(), RECORDS_MAX)?;
    limits::at_most_chars("source", &options.source, limits::LABEL_CHARS_MAX)?;
    imports::check_tags(&options.tags)?;
    identity::resolve_grantees(service, caller, &mut policy, "").await?;
    let rules = core::content_rules(service, &caller.org).await?;
    let importer = caller.principal();
    let scope = rules.scope(&options.scope)?;
    let audience = Policy::default().changed(&policy, "")?;
    identity::check_may_publish(&service.db.tenant(&importer.org).await?, caller, &audience).await?;
    core::must_be_payable(service, audience.price).await?;

    let mut files = HashMap::new();
    let mut traces = Vec::new();
    let mut traced = Vec::new();
    for (index, record) in records.iter().enumerate() {
        match format {
            Format::Files => files.extend(FilePart::of(record).map(|it| (index, it))),
            Format::Session => traces.push(trace_of(service, caller, record, &mut traced).await),
            _ => break,
        }
    }
    let author = Agent { defaults: Policy::default(), ..caller.agent.clone() };
    let users = caller.users.clone();
    let requested = policy.clone();
    let masker = Arc::clone(&rules);
    let scope_is_default = scope_is_default && !scope.is_empty() && format != Format::Session;
    let prepare = move || {
        let mut traces = traces.into_iter();
        let into_drafts = |entries: Vec<ImportEntry>| {
            entries
                .into_iter()
                .map(|mut it| {
                    it.submission.user = users.owner_of_new(it.submission.user.take())?;
                    it.into_draft(&requested, &author, &masker, clock::now())
                })
                .collect::<Result<Vec<_>>>()
        };
        let unscoped = Options { scope: String::new(), ..options.clone() };
        let mut made = ImportBudget::default();
        let prepared = records.into_iter().map(|record| {
            let old_path = record.get("renamed_from").filter(|it| format == Format::Files && it.is_string());
            let former = match old_path {
                Some(path) => Some((with_path(record.clone(), path), &options)),
                None => scope_is_default.then(|| (record.clone(), &unscoped)),
            };
            let is_renamed = old_path.is_some();
            let entries = traces.next().unwrap_or_else(|| imports::convert(format, record, &options))?;
            entries.iter().try_for_each(|entry| made.add(entry))?;
            let former = former.map(|(it, options)| into_drafts(imports::convert(format, it, options)?)).transpose()?;
            match former.unwrap_or_default() {
                own if !is_renamed && own.iter().any(|it| !it.scope().is_empty() || it.user.is_some()) => {
                    Ok((own, Vec::new()))
                }
                former => Ok((into_drafts(entries)?, former)),
            }
        });
        prepared.collect::<Vec<Result<_>>>()
    };
    let mut counts = ImportCounts::default();
    let mut all = Vec::new();
    let mut keys = HashMap::new();
    let mut moves = Moves::default();
    for (index, prepared) in service.compute.run(prepare).await?.into_iter().enumerate() {
        let (drafts, former) = prepared.unwrap_or_else(|error| {
            files.remove(&index);
            counts.errors.push((index, error));
            Default::default()
        });
        counts.without_text.extend((drafts.is_empty() && files.contains_key(&index)).then_some(index));
        moves.add(former, &drafts);
        for draft in drafts {
            let ImportMark { key, digest, .. } = mark(&draft);
            match keys.get(key) {
                Some(twin) if twin == digest => counts.unchanged += 1,
                Some(_) => counts.errors.push((index, imports::repeated_id())),
                None => {
                    keys.insert(key.clone(), digest.clone());
                    all.push(draft);
                }
            }
        }
    }
    let place = |scope: &Scope, path: &str| Place { scope: scope.clone(), source_uri: rules.masked(path) };
    let moved_file = |file: &FilePart| {
        let renamed = file.renamed_from.as_ref().map(|path| place(&scope, path));
        let from = renamed.or_else(|| scope_is_default.then(|| place(&Scope::default(), file.path())))?;
        Some([from, place(&scope, file.path())])
    };
    let moved_files = Vec::from_iter(files.values().filter_map(moved_file));
    if scope_is_default || !moved_files.is_empty() {
        let plan = moves.plan(&service.db.tenant(&importer.org).await?, &importer, moved_files).await?;
        counts.moved = plan.moved;
        let deleted = Vec::from_iter(all.extract_if(.., |it| !restore_deleted && plan.was_deleted(it)));
        counts.left_out += deleted.len();
        counts.left_out_sources.extend(deleted.iter().take(LEFT_OUT_NAMED_MAX).map(Draft::source_name));
        if dry_run {
            counts.unchanged += all.extract_if(.., |it| plan.brings(it)).count();
        } else {
            plan.apply(service, &importer).await?;
        }
    }
    let mut gone = Vec::new();
    let mut inherited = 0;
    if !files.is_empty() {
        let conn = service.db.tenant(&importer.org).await?;
        let files = Files::load(&conn, caller, files.into_values().collect(), &scope, &rules).await?;
        gone = files.vanished(&all);
        counts.unchanged += files.hold_back(&importer, &mut all);
        counts.unchanged += files.hold_back_moved(&conn, &importer, &scope, &mut all).await?;
        inherited = files.inherit_policy(&conn, caller, &mut all, &policy).await?;
    }
    counts.archived = gone.len();
    // A trace is made of what its session still holds.
    let restore_deleted = restore_deleted || format == Format::Session;
    let keeps_readers = format == Format::Files && policy == PolicyChange::default() && !dry_run;
    let digests = Vec::from_iter(
        all.iter().filter(|_| keeps_readers).filter_map(|it| section_digest(&it.content, &it.attributes)),
    );
    let blank = ImportBatch { caller: caller.clone(), policy, restore_deleted, traced, memories: Vec::new() };
    while !all.is_empty() {
        let some = all.drain(..all.len().min(BATCH_ITEMS_MAX)).collect();
        import_batch(service, &blank, some, dry_run, &mut counts).await?;
    }
    inherited = inherited.min(counts.added);
    (counts.added, counts.updated) = (counts.added - inherited, counts.updated + inherited);
    if !dry_run && !gone.is_empty() {
        service.tenants.write(&importer.org, ArchiveRemovedSections(gone.clone())).await?;
    }
    if keeps_readers && counts.added + counts.updated + counts.archived > 0 {
        readers::pass_on(service, caller, &digests, &gone).await?;
    }
    Ok(counts)
}

fn with_path(mut record: Value, path: &Value) -> Value {
    record.as_object_mut().into_iter().for_each(|fields| fields.extend([("path".into(), path.clone())]));
    record
}

pub(super) fn mark(draft: &Draft) -> &ImportMark {
    draft.attributes.imported.as_ref().expect("every draft of an import is marked")
}

async fn import_batch(
    service: &Service,
    blank: &ImportBatch,
    mut drafts: Vec<Draft>,
    dry_run: bool,
    counts: &mut ImportCounts,
) -> Result<()> {
    let ImportBatch { caller, policy, .. } = blank;
    let importer = caller.principal();
    let keys = Vec::from_iter(drafts.iter().map(|it| mark(it).key.as_str()));
    let earlier = cg_sql::imports::by_key(&service.db.tenant(&importer.org).await?, &importer, &keys).await?;
    let is_same = |draft: &mut Draft| earlier.get(&mark(draft).key).is_some_and(|it| it.makes_redundant(mark(draft)));
    for same in Vec::from_iter(drafts.extract_if(.., is_same)).iter().filter_map(|it| earlier.get(&mark(it).key)) {
        let requested = same.policy.changed(policy, "")?;
        // What was hidden or edited away must not reach new readers.
        let is_moved = requested != same.policy && !(same.is_withdrawn && requested.is_wider_than(&same.policy));
        *(if is_moved { &mut counts.updated } else { &mut counts.unchanged }) += 1;
        if is_moved && !dry_run {
            memories::set_access(
                service,
                &caller.for_user(same.user.clone())?,
                same.memory,
                AccessChange { policy: policy.clone(), description: None },
            )
            .await?;
        }
    }
    let count = drafts.len();
    if count == 0 {
        return Ok(());
    }
    let masked =
        HashMap::<_, u32>::from_iter(drafts.iter().map(|it| (mark(it).key.clone(), it.masked.0.values().sum())));
    let author = caller.agent.clone();
    let into_memory =
        move |it: Draft| it.into_memory(author.principal(), &author.name, clock::now(), clock::new_id).into();
    let memories = service.compute.run(move || drafts.into_iter().map(into_memory).collect()).await?;
    let write = ImportBatch { memories, ..blank.clone() };
    let ImportPlan { new, left_out, .. } = match dry_run {
        true => write.plan(&service.db.tenant(&importer.org).await?).await?,
        false => service.tenants.write(&importer.org, write).await?,
    };
    if !dry_run {
        let bytes = new.iter().map(|it| it.content.len() as i64).sum();
        service.usage.count(caller, RequestCounts { memories: new.len() as i64, bytes, ..RequestCounts::default() });
    }
    let replacing = new.iter().filter(|it| it.replaces.is_some()).count();
    counts.added += new.len() - replacing;
    counts.updated += replacing;
    counts.unchanged += count - new.len() - left_out.len();
    counts.masked += new.iter().filter_map(|it| masked.get(&it.attributes.imported.as_ref()?.key)).sum::<u32>();
    counts.left_out += left_out.len();
    let room = LEFT_OUT_NAMED_MAX - counts.left_out_sources.len();
    counts.left_out_sources.extend(left_out.iter().take(room).map(|it| it.source_metadata.source_name(&it.source_uri)));
    Ok(())
}

/// Builds a trace from a session's events, and adds the session and its erasure count to `traced`.
async fn trace_of(
    service: &Service,
    caller: &Caller,
    record: &Value,
    traced: &mut Vec<(SessionId, i64)>,
) -> Result<Vec<ImportEntry>> {
    let id: SessionId = record.get("session_id").unwrap_or(record).as_str().unwrap_or_default().parse()?;
    let session = sessions::get(service, caller, id).await?;
    let mut fold = Fold::default();
    let mut programs = Vec::new();
    let mut failed = None;
    let mut after = 0;
    while after < session.head.count {
        let page =
            events::between(&service.db.tenant(&caller.org.id).await?, &session, after, after + EVENTS_AT_ONCE).await?;
        after = page.last().map_or(session.head.count, |event| event.sequence);
        for event in page.iter().filter(|it| it.header.privacy != Privacy::Sealed) {
            fold.apply(event);
            let program = event.body.field("program").filter(|it| {
                event.failed() == Some(true)
                    && programs.len() < PROGRAMS_MAX
                    && !programs.iter().any(|known| known == it)
            });
            programs.extend(program.map(|it| cg_domain::text::shorten(it, 40)));
            failed = if event.header.event_type == cg_domain::sessions::event::SESSION_END {
                event.failed()
            } else {
                failed
            };
        }
        tokio::task::yield_now().await;
    }
    traced.push((id, session.erasures));
    Ok(vec![imports::traces::of_session(&session, &fold, &programs, failed)])
}

async fn retire(unit: &mut UnitOfWork, ids: &[MemoryId], reason: &str) -> Result<()> {
    if !ids.is_empty() {
        unit.log(cg_sql::imports::release(&unit.tx, ids).await?);
        unit.log(amend::withdraw(&unit.tx, ids, CurationStatus::Archived, reason, unit.now).await?);
    }
    Ok(())
}

#[derive(Clone)]
struct ImportBatch {
    caller: Caller,
    policy: PolicyChange,
    restore_deleted: bool,
    /// The sessions that traces were read from, each with its count of erasures then.
    traced: Vec<(SessionId, i64)>,
    memories: Vec<Arc<Memory>>,
}

#[derive(Default)]
struct ImportPlan {
    new: Vec<Arc<Memory>>,
    left_out: Vec<Arc<Memory>>,
    /// The tombstones of what is restored.
    lifted_tombstones: Vec<Uuid>,
}

impl ImportBatch {
    async fn plan(&self, conn: &Conn) -> Result<ImportPlan> {
        let importer = self.caller.principal();
        let marked = || self.memories.iter().filter_map(|it| Some((it, it.attributes.imported.as_ref()?)));
        let earlier =
            cg_sql::imports::by_key(conn, &importer, &Vec::from_iter(marked().map(|it| it.1.key.as_str()))).await?;
        let mut changed = Vec::new();
        for (memory, mark) in marked() {
            match earlier.get(&mark.key) {
                Some(old) if old.makes_redundant(mark) => {}
                Some(old) => {
                    let mut memory = Memory {
                        replaces: Some(old.memory),
                        description: old.description.clone(),
                        ..memory.as_ref().clone()
                    };
                    memory.access_attrs.policy = old.policy.changed(&self.policy, "")?;
                    changed.push(Arc::new(memory));
                }
                None => changed.push(Arc::clone(memory)),
            }
        }
        for memory in &changed {
            let writer = memories::writer_of(&self.caller, memory);
            if memory.replaces.is_some() || writer.users != self.caller.users {
                identity::check_may_publish(conn, &writer, &memory.access_attrs.policy).await?;
            }
        }
        let tombstones =
            super::tombstones::tombstones_of(conn, &importer, &Vec::from_iter(changed.iter().map(Arc::as_ref))).await?;
        let mut plan = ImportPlan::default();
        for (memory, tombstones) in changed.into_iter().zip(tombstones) {
            if tombstones.is_empty() || self.restore_deleted {
                plan.new.push(memory);
                plan.lifted_tombstones.extend(tombstones);
            } else {
                plan.left_out.push(memory);
            }
        }
        Ok(plan)
    }
}

impl Write for ImportBatch {
    type Output = ImportPlan;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<ImportPlan> {
        for (id, erasures) in &self.traced {
            if cg_sql::sessions::get(&unit.tx, &self.caller.principal(), *id)
                .await?
                .is_none_or(|it| it.erasures != *erasures)
            {
                return Err(Code::Conflict.because("events were erased while the session was read; ask again"));
            }
        }
        // Another import may have been first, also within this transaction.
        unit.flush().await?;
        let mut plan = self.plan(&unit.tx).await?;
        let new = &plan.new;
        unit.reserve(StorageUsage::of_memories(new.len(), new.iter().map(|it| it.stored_bytes()).sum())).await?;
        retire(unit, &Vec::from_iter(new.iter().filter_map(|it| it.replaces)), "replaced by a later import").await?;
        for memory in new {
            if let Some(old) = memory.replaces {
                cg_sql::payments::ledger::entitle_to_successor(&unit.tx, old, memory.id).await?;
            }
            unit.store(memory);
        }
        if self.traced.is_empty() {
            tombstones::delete(&unit.tx, self.caller.agent.id, &std::mem::take(&mut plan.lifted_tombstones)).await?;
        }
        Ok(plan)
    }

    fn bytes(&self) -> usize {
        self.memories.iter().map(|memory| 2 * memory.content.len()).sum()
    }
}

struct ArchiveRemovedSections(Vec<MemoryId>);

impl Write for ArchiveRemovedSections {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        retire(unit, &self.0, "no longer in its file").await
    }
}
