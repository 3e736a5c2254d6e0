//! Verifying, summarising, proving and exporting a session's log. Each reads it a page at a time.

use std::{ops::Range, sync::Arc};

use cg_actors::{clock, compute::Compute, session::SessionState};
use cg_domain::{
    Code, Result,
    core::{ids::SessionId, limits, sha256::Hash},
    identity::caller::Caller,
    orgs::{audit::AuditEntry, content_policy::Rules},
    sessions::{
        Session,
        chain::{Head, Seal},
        event::Event,
        provenance::{
            bundle::{self, About, BundleHeader},
            proof,
            prov::{Graph, Syntax},
            summary::{Summarizer, Summary},
            verify::{Trust, Verification, Verifier},
        },
    },
};
use cg_sql::{
    Conn, Db,
    db::instance,
    sessions::{checkpoints, events, publications},
};
use futures_util::{Stream, stream};

use super::resume;
use crate::{Service, core};

const EVENTS_AT_ONCE: u64 = 1_000;
const HASHES_AT_ONCE: u64 = 20_000;

#[derive(Debug)]
pub struct Verified {
    pub session: Session,
    pub report: Verification,
    pub summary: Summary,
}

#[derive(Debug, Clone, Copy)]
pub enum ProofQuery {
    Inclusion { sequence: i64, to: Option<i64> },
    Consistency { from: i64, to: Option<i64> },
}

#[derive(Debug)]
pub struct Proof {
    /// The event's hash, or the older tree's root.
    pub of: Hash,
    pub size: u64,
    pub root: Hash,
    pub path: Vec<Hash>,
    /// The latest seal that signs this root, if any does.
    pub seal: Option<Seal>,
}

/// One pass over a log.
struct LogReader {
    db: Db,
    compute: Compute,
    session: Session,
    after: u64,
    verifier: Verifier,
}

impl LogReader {
    fn is_over(&self) -> bool {
        self.after >= self.session.head.count
    }

    /// Checks the next page, and hands it to `write` with each event's line.
    async fn step<W: Send + 'static>(mut self, mut writer: W, write: fn(&mut W, &Event, String)) -> Result<(Self, W)> {
        let through = self.session.head.count.min(self.after + EVENTS_AT_ONCE);
        let page = events::between(&self.db.tenant(&self.session.owner.org).await?, &self.session, self.after, through)
            .await?;
        self.after = page.last().map_or(through, |event| event.sequence);
        let compute = self.compute.clone();
        let check = move || {
            for event in &page {
                let line = bundle::line(event, true);
                self.verifier.take(line.as_bytes());
                write(&mut writer, event, line);
            }
            (self, writer)
        };
        compute.run(check).await
    }

    async fn finish(self) -> Result<Verified> {
        let Self { db, session, verifier, .. } = self;
        let now = cg_sql::sessions::get(&db.tenant(&session.owner.org).await?, &session.owner, session.id).await?;
        if now.ok_or_else(SessionId::not_found)?.erasures != session.erasures {
            return Err(Code::Conflict.because("events were erased while the log was read; ask again"));
        }
        let (report, summary) = verifier.finish(Some(&session.head));
        Ok(Verified { session, report, summary })
    }
}

/// Builds an export. `text` is the part that has not been sent yet.
struct ExportWriter {
    with_bodies: bool,
    graph: Option<Graph>,
    text: String,
    separator: &'static str,
}

impl ExportWriter {
    fn add(&mut self, event: &Event, line: String) {
        match &mut self.graph {
            Some(graph) => {
                graph.add(event, self.with_bodies);
                self.text += &graph.take_text();
            }
            None => {
                let line = if self.with_bodies { line } else { bundle::line(event, false) };
                self.text.extend([std::mem::replace(&mut self.separator, ",\n"), &line]);
            }
        }
    }
}

/// Verifies the session's log. It takes no checkpoint, so events after the last one are checked against the session's
/// head.
pub async fn verify(service: &Service, caller: &Caller, id: SessionId) -> Result<Verified> {
    let session = resume::get(service, caller, id).await?;
    let rules = core::content_rules(service, &caller.org).await?;
    let (mut verified, bundle_header) = read_through(service, session, &rules).await?;
    let own = instance::keys(&service.db.tenant(&caller.org.id).await?, instance::Purpose::Checkpoints).await?;
    let is_ours = bundle_header.keys.iter().all(|key| own.iter().any(|own| own.key_id == key.key_id));
    verified.report.trusted_key = verified.report.valid && is_ours;
    Ok(verified)
}

/// Exports the log as a provenance graph in `syntax`, or else as a bundle. If the stream yields an error, the file is
/// incomplete.
pub async fn export(
    service: &Service,
    caller: &Caller,
    id: SessionId,
    syntax: Option<Syntax>,
    with_bodies: bool,
) -> Result<impl Stream<Item = Result<String>> + use<>> {
    let mut session = resume::get(service, caller, id).await?;
    let rules = core::content_rules(service, &caller.org).await?;
    if session.latest.is_none() || session.events_since_checkpoint() > 0 {
        let request = session.checkpoint_for("export");
        let seal = async |session_state: &mut SessionState| session_state.append(Vec::new(), Some(request)).await;
        session = service.sessions.run(&caller.principal(), id, seal).await?.session;
    }
    let entry = AuditEntry::of_session(clock::new_id(), "export_session", &session, clock::now());
    service.tenants.write(&caller.org.id, entry).await?;
    let (log_reader, mut bundle_header) = open_log(service, session, &rules).await?;
    bundle_header.session.title = with_bodies.then(|| log_reader.session.title.clone());
    bundle_header.submission = publications::get(&service.db.tenant(&caller.org.id).await?, id).await?;
    let graph = syntax.map(|syntax| Graph::new(syntax, &log_reader.session));
    let text = if graph.is_none() { bundle_header.opening() } else { String::new() };
    let commitments: Arc<[_]> = bundle_header.commitments.into_iter().map(|seal| seal.commitment).collect();
    let writer = ExportWriter { with_bodies, graph, text, separator: "\n" };
    Ok(stream::try_unfold(Some((log_reader, writer)), move |state| {
        let commitments = Arc::clone(&commitments);
        async move {
            let Some((log_reader, writer)) = state else { return Ok(None) };
            if !log_reader.is_over() {
                let (log_reader, mut writer) = log_reader.step(writer, ExportWriter::add).await?;
                return Ok(Some((std::mem::take(&mut writer.text), Some((log_reader, writer)))));
            }
            let summary = log_reader.finish().await?.summary;
            let end =
                writer.graph.map_or_else(|| bundle::closing(&summary), |it| it.finish(&commitments, &summary.claims));
            Ok(Some((writer.text + &end, None)))
        }
    }))
}

/// A Merkle proof, by default against the tree of the latest checkpoint, or of all events if that tree is too small.
pub async fn prove(service: &Service, caller: &Caller, id: SessionId, params: ProofQuery) -> Result<Proof> {
    let session = resume::get(service, caller, id).await?;
    let (field, at, to) = match params {
        ProofQuery::Inclusion { sequence, to } => ("sequence", sequence, to),
        ProofQuery::Consistency { from, to } => ("from", from, to),
    };
    let count = session.head.count as i64;
    if count == 0 {
        return Err(Code::BrokenRule.because("this session has no event yet"));
    }
    let at = limits::within(field, at, 1..=count)?;
    let signed =
        session.latest.as_ref().map(|checkpoint_ref| checkpoint_ref.event_count as i64).filter(|signed| *signed >= at);
    let size = limits::within("to", to.or(signed).unwrap_or(count), at..=count)? as u64;
    let at = at as u64;
    let conn = service.db.tenant(&caller.org.id).await?;
    let (of, trees) = match params {
        ProofQuery::Inclusion { .. } => (subtree(&conn, &session, at - 1..at).await?.hash, proof::inclusion(at, size)),
        ProofQuery::Consistency { .. } => {
            (Some(subtree(&conn, &session, 0..at).await?.merkle_root()), proof::consistency(at, size))
        }
    };
    let mut path = Vec::new();
    for tree in trees {
        path.push(subtree(&conn, &session, tree).await?.merkle_root());
    }
    let seal = checkpoints::seals(&conn, &session).await?.into_iter().rfind(|it| it.commitment.event_count == size);
    let root = subtree(&conn, &session, 0..size).await?.merkle_root();
    Ok(Proof { of: of.ok_or_else(SessionId::not_found)?, size, root, path, seal })
}

pub(super) async fn read_through(
    service: &Service,
    session: Session,
    rules: &Rules,
) -> Result<(Verified, BundleHeader)> {
    let (mut log_reader, bundle_header) = open_log(service, session, rules).await?;
    while !log_reader.is_over() {
        (log_reader, ()) = log_reader.step((), |(), _, _| {}).await?;
    }
    Ok((log_reader.finish().await?, bundle_header))
}

async fn open_log(service: &Service, session: Session, rules: &Rules) -> Result<(LogReader, BundleHeader)> {
    let conn = service.db.tenant(&session.owner.org).await?;
    let commitments = checkpoints::seals(&conn, &session).await?;
    let mut keys = checkpoints::signers(&conn, &session.owner.org).await?;
    keys.retain(|key| commitments.iter().any(|seal| seal.commitment.key_id == key.id()));
    let about = About { session_id: session.id.to_string(), agent_id: session.owner.agent.to_string(), title: None };
    let bundle_header = BundleHeader {
        session: about,
        keys: keys.into_iter().map(Into::into).collect(),
        commitments,
        ..BundleHeader::default()
    };
    let summarizer = Summarizer::new(rules.policy.publish.extra_names.clone(), &rules.policy.rules);
    let checked = bundle_header.clone();
    let verifier = service.compute.run(move || Verifier::new(checked, &Trust::default(), summarizer)).await?;
    Ok((
        LogReader { db: service.db.clone(), compute: service.compute.clone(), session, after: 0, verifier },
        bundle_header,
    ))
}

async fn subtree(conn: &Conn, session: &Session, leaves: Range<u64>) -> Result<Head> {
    let mut head = Head::default();
    for after in leaves.clone().step_by(HASHES_AT_ONCE as usize) {
        let page = events::hashes(conn, session, after, leaves.end.min(after + HASHES_AT_ONCE)).await?;
        page.into_iter().for_each(|hash| head.push(hash));
    }
    Ok(head)
}
