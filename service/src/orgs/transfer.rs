//! Exporting an org and importing one. Both stream, so memory does not grow with the org.

use std::{
    collections::{BTreeSet, HashSet},
    pin::pin,
    sync::Arc,
    time::Duration,
};

use cg_actors::{clock, signing::Keyring};
use cg_config::Mode;
use cg_domain::{
    Code, Result,
    core::{ids::OrgId, principal::Principal},
    identity::{
        caller::Caller,
        keys::{Key, KeyScope},
    },
    orgs::{
        audit::AuditEntry,
        export::{self, Grants, Header, Line, Reader},
    },
};
use cg_sql::orgs::transfer::{ImportTally, OrgImport, Snapshot};
use futures_util::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::mpsc;

use crate::{
    Service,
    identity::{self, NewKey},
};

/// The limit for one node. Each transfer has a database connection of its own.
const TRANSFERS_MAX: usize = 4;
const CHUNK_BYTES: usize = 64 << 10;
const STALL_MAX: Duration = Duration::from_secs(60);
const BATCH_RECORDS_MAX: usize = 500;
const BATCH_BYTES_MAX: usize = 2 << 20;

/// The orgs that are being exported or imported on this node.
#[derive(Default, Clone)]
pub struct Transfers(Arc<Mutex<HashSet<OrgId>>>);

struct TransferGuard(Transfers, OrgId);

impl Transfers {
    fn begin(&self, org: &OrgId) -> Result<TransferGuard> {
        let mut running = self.0.lock();
        if running.len() >= TRANSFERS_MAX || !running.insert(org.clone()) {
            return Err(Code::QueueFull
                .because("another export or import is running; try again shortly")
                .retry_after(10));
        }
        Ok(TransferGuard(self.clone(), org.clone()))
    }
}

impl Drop for TransferGuard {
    fn drop(&mut self) {
        self.0.0.lock().remove(&self.1);
    }
}

#[derive(Debug)]
pub struct Imported {
    pub header: Header,
    pub records: u64,
    pub tally: ImportTally,
    /// On a local service, a key for the agent that made the export, if it is new here.
    pub key: Option<NewKey>,
}

/// Exports the org, even a suspended one. An owner gets everything, and anyone else what they may read. If the stream
/// yields an error, the file is incomplete.
pub async fn export(service: &Service, caller: &Caller) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
    caller.key.must_have(KeyScope::Read)?;
    let entry = AuditEntry::new(clock::new_id(), "export_org", &caller.principal(), clock::now());
    stream_export(service, caller, export::FORMAT, entry.with("partial", !caller.is_owner())).await
}

/// Exports what the caller may read of its org, or of its user if it acts for one.
pub(crate) async fn stream_export(
    service: &Service,
    caller: &Caller,
    format: &str,
    entry: AuditEntry,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
    let reader = caller.principal();
    let partial = !caller.is_owner();
    let now = entry.at;
    let transfer = service.orgs.transfers.begin(&reader.org)?;
    service.tenants.write(&reader.org, entry).await?;
    service.usage.save(&service.db).await?;
    let snapshot = Snapshot::take(&service.orgs.database, &reader).await?;
    let header = Header {
        format: format.into(),
        version: export::VERSION,
        org_id: reader.org,
        partial,
        exported_by: reader.agent,
        exported_at: now,
        org_created_at: caller.org.created_at,
        include_other_orgs: caller.org.include_other_orgs,
        signing_keys: snapshot.signing_keys().await?,
    };
    let (chunks, mut written) = mpsc::channel(2);
    let revoked = identity::until_revoked(service, caller);
    let keyring = Arc::clone(&service.keyring);
    let writing = actix::spawn(async move {
        let _running = transfer;
        tokio::select! {
            outcome = write_export(&snapshot, &header, &keyring, chunks) => outcome,
            reason = revoked => Err(reason),
        }
    });
    let failure =
        async { writing.await.unwrap_or_else(|_| Err(Code::Internal.because("the export failed"))).err().map(Err) };
    let chunks = stream::poll_fn(move |context| written.poll_recv(context)).map(Ok);
    Ok(chunks.chain(stream::once(failure).filter_map(std::future::ready)))
}

/// Restores an org's export. For the operator. On a hosted service, adding to an org that has agents needs `may_merge`,
/// since a file can name any org and bring an owner with it. If the file grants access to orgs that exist here, `grants`
/// must say what to do, since a name may mean another org here.
pub async fn import(
    service: &Service,
    file: impl Stream<Item = Result<impl AsRef<[u8]>>>,
    may_merge: bool,
    grants: Option<Grants>,
) -> Result<Imported> {
    let mut file = pin!(file);
    let mut reader = Reader::default();
    let mut import: Option<BatchedImport> = None;
    let mut grantees = BTreeSet::new();
    let stalled = |_| Code::BodyTimeout.because("the file stopped arriving; nothing was imported");
    while let Some(bytes) = tokio::time::timeout(STALL_MAX, file.next()).await.map_err(stalled)? {
        for line in reader.take(bytes?.as_ref())? {
            match (line, &mut import) {
                (Line::Header(header), _) => import = Some(BatchedImport::begin(service, header).await?),
                (Line::Record { number, kind, mut data }, Some(import)) => {
                    let close = || export::close_grants(&kind, &data, &import.header.org_id);
                    match grants {
                        Some(Grants::Keep) => {}
                        Some(Grants::Close) => data = close().map_or(data, |(_, closed)| closed),
                        None => grantees.extend(close().into_iter().flat_map(|(orgs, _)| orgs)),
                    }
                    let encrypted = convert_webhook_secret(&kind, &data, |secret| {
                        service.keyring.encrypt_webhook_secret(secret).ok()
                    });
                    import.take(number, kind, encrypted.unwrap_or(data)).await?;
                }
                (Line::Record { .. }, None) => unreachable!("the reader starts with the header"),
            }
        }
    }
    let records = reader.finish()?;
    let mut import = import.expect("a whole file has a header");
    import.flush().await?;
    let BatchedImport { org_import, header, .. } = import;
    let tally = org_import.tally;
    let is_local = service.settings.mode() == Mode::Local;
    if org_import.is_merge && tally.added > 0 && !may_merge && !is_local {
        let problem = format!("the org {} is here already; ask to merge if this file should add to it", header.org_id);
        return Err(Code::BrokenRule.because(problem));
    }
    if tally.added > 0 {
        refuse_grants_to_existing(service, &grantees).await?;
    }
    let gets_key = is_local && org_import.has_added(header.exported_by).await?;
    org_import.commit(&header, clock::new_id(), clock::now()).await?;
    let mut key = None;
    if gets_key {
        let exporter = Principal::new(header.org_id.clone(), header.exported_by);
        key = Some(
            identity::add_key(service, exporter, Key::unbounded(clock::new_id(), "import", clock::now()), None).await?,
        );
    }
    Ok(Imported { header, records, tally, key })
}

async fn refuse_grants_to_existing(service: &Service, grantees: &BTreeSet<String>) -> Result<()> {
    let names = Vec::from_iter(grantees.iter().map(String::as_str));
    let existing = cg_sql::identity::grantees::orgs(&service.db.system().await?, &names).await?;
    if existing.is_empty() {
        return Ok(());
    }
    let names = Vec::from_iter(existing.iter().map(OrgId::as_str)).join(", ");
    Err(Code::BrokenRule.because(format!(
        "the file shares data with orgs whose names exist here ({names}); nothing was imported; \
         set `grants` to keep if they are the same orgs, and else to close"
    )))
}

/// The record with its secret converted, if it is a webhook's.
fn convert_webhook_secret(kind: &str, data: &str, convert: impl Fn(&[u8]) -> Option<Vec<u8>>) -> Option<String> {
    if kind != "webhook" {
        return None;
    }
    let mut record: serde_json::Value = serde_json::from_str(data).ok()?;
    let secret = record.get_mut("secret")?;
    let converted = convert(&hex::decode(secret.as_str()?.strip_prefix("\\x")?).ok()?)?;
    *secret = format!("\\x{}", hex::encode(converted)).into();
    Some(record.to_string())
}

async fn write_export(
    snapshot: &Snapshot,
    header: &Header,
    keyring: &Keyring,
    chunks: mpsc::Sender<Vec<u8>>,
) -> Result<()> {
    let send = async |chunk: String| {
        let sent = chunks.send_timeout(chunk.into(), STALL_MAX).await;
        sent.map_err(|_| Code::BodyTimeout.because("the export was not being read"))
    };
    let mut chunk = serde_json::to_string(header).unwrap_or_default() + "\n";
    let mut records = 0;
    let write = async |kind: &str, data: &str| {
        records += 1;
        // Another instance has another key. A secret that cannot be decrypted is exported empty, which pauses its
        // webhook.
        let decrypted =
            convert_webhook_secret(kind, data, |secret| Some(keyring.webhook_secret(secret).unwrap_or_default()));
        chunk.push_str(&export::record_line(kind, decrypted.as_deref().unwrap_or(data)));
        if chunk.len() < CHUNK_BYTES { Ok(()) } else { send(std::mem::take(&mut chunk)).await }
    };
    snapshot.read(header.partial, write).await?;
    send(chunk + &export::end_line(records)).await
}

/// Gathers neighbouring records of one type into batches.
struct BatchedImport {
    org_import: OrgImport,
    header: Header,
    kind: String,
    batch: Vec<(u64, String)>,
    bytes: usize,
    _running: TransferGuard,
}

impl BatchedImport {
    async fn begin(service: &Service, header: Header) -> Result<Self> {
        let running = service.orgs.transfers.begin(&header.org_id)?;
        let org_import = OrgImport::begin(&service.orgs.database, &header).await?;
        Ok(Self { org_import, header, kind: String::new(), batch: Vec::new(), bytes: 0, _running: running })
    }

    async fn take(&mut self, line: u64, kind: String, data: String) -> Result<()> {
        if kind != self.kind || self.batch.len() >= BATCH_RECORDS_MAX || self.bytes >= BATCH_BYTES_MAX {
            self.flush().await?;
            self.kind = kind;
        }
        self.bytes += data.len();
        self.batch.push((line, data));
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        self.bytes = 0;
        match std::mem::take(&mut self.batch).as_slice() {
            [] => Ok(()),
            batch => self.org_import.add(&self.kind, batch).await,
        }
    }
}
