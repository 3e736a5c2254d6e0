//! Checks a log against its signed commitments, a line at a time. All of its input may be forged.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};
use utoipa::ToSchema;

use super::{
    bundle::{self, BundleHeader},
    names,
    public::Submission,
    summary::{BUILT_IN, Capability, Metrics, Summarizer, Summary},
};
use crate::{
    core::{json, sha256::Hash},
    named_enum,
    sessions::{
        chain::{self, Commitment, Head, PublicKey, Seal},
        event::{Body, CONTENT_ERASED, Header, SESSION_END},
    },
};

const FAULTS_MAX: usize = 100;

named_enum! {
    FaultCode {
        SequenceGap = "sequence_gap",
        HashMismatch = "hash_mismatch",
        BrokenLink = "broken_link",
        BodyMismatch = "body_mismatch",
        CommitmentMismatch = "commitment_mismatch",
        BadSignature = "bad_signature",
        UncommittedEvents = "uncommitted_events",
        SummaryMismatch = "summary_mismatch",
    }
}
use FaultCode::*;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Fault {
    pub code: FaultCode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sequence: Option<u64>,
    /// For people.
    #[serde(skip)]
    pub cause: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Verification {
    pub valid: bool,
    /// Every signature is by a key that the checker had from elsewhere.
    pub trusted_key: bool,
    pub ended: bool,
    pub event_count: u64,
    pub erased: u64,
    pub withheld: u64,
    /// The first 100.
    pub errors: Vec<Fault>,
}

impl Verification {
    pub fn fault(&mut self, code: FaultCode, sequence: impl Into<Option<u64>>, cause: impl Into<String>) {
        (self.valid, self.trusted_key) = (false, false);
        if self.errors.len() < FAULTS_MAX {
            self.errors.push(Fault { code, sequence: sequence.into(), cause: cause.into() });
        }
    }
}

/// The keys and checkpoint that the verifier trusts from outside the log.
#[derive(Debug, Clone, Default)]
pub struct Trust {
    /// With none, the keys that come with the log are used.
    pub keys: Vec<PublicKey>,
    pub checkpoint: Option<Hash>,
}

impl Trust {
    fn blank_report(&self) -> Verification {
        Verification { valid: true, trusted_key: !self.keys.is_empty(), ..Verification::default() }
    }

    /// Why the signature is not accepted, or `None` if it is valid.
    fn signature_problem(
        &self,
        offered: &[PublicKey],
        key_id: &str,
        message: &[u8],
        signature: &[u8],
    ) -> Option<&'static str> {
        let keys = if self.keys.is_empty() { offered } else { &self.keys };
        match keys.iter().find(|key| key.id() == key_id) {
            Some(key) => (!key.has_signed(message, signature)).then_some("the signature does not fit what is signed"),
            None if self.keys.is_empty() => Some("its signer's key is not listed"),
            None => Some("it is signed by another key than those given"),
        }
    }

    fn check_seal(&self, offered: &[PublicKey], seal: &Seal, report: &mut Verification) -> Hash {
        let Commitment { key_id, event_count, .. } = &seal.commitment;
        let message = seal.commitment.message();
        if let Some(problem) = self.signature_problem(offered, key_id, &message, &seal.signature) {
            report.fault(BadSignature, *event_count, format!("a commitment: {problem}"));
        }
        Hash::of(&[&message])
    }

    /// Returns its commitment's hash.
    fn check_submission(&self, submission: &Submission, report: &mut Verification) -> Option<Hash> {
        let Some((seal, keys)) = submission.seal_and_keys() else {
            report.fault(CommitmentMismatch, None, "the submission lacks the signed commitment of its session");
            return None;
        };
        if let Some(problem) =
            self.signature_problem(&keys, &submission.key_id, &submission.message(), &submission.signature)
        {
            report.fault(BadSignature, None, format!("the submission: {problem}"));
        }
        (report.ended, report.event_count) = (seal.commitment.ended, seal.commitment.event_count);
        Some(self.check_seal(&keys, &seal, report))
    }

    pub fn verify_submission(&self, submission: &Submission) -> Verification {
        let mut report = self.blank_report();
        let hash = self.check_submission(submission, &mut report);
        report.erased = submission.graph.get("erased_events").and_then(Value::as_u64).unwrap_or(0);
        if self.checkpoint.is_some_and(|known| Some(known) != hash) {
            report.fault(CommitmentMismatch, None, "its commitment is not the given checkpoint");
        }
        report
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line<'a> {
    #[serde(borrow)]
    header: &'a RawValue,
    event_hash: Hash,
    salt: Option<String>,
    #[serde(borrow)]
    body: Option<&'a RawValue>,
}

fn parsed<T: DeserializeOwned>(json: &RawValue) -> Option<T> {
    serde_json::from_str(json.get()).ok()
}

/// We write canonical JSON, so only JSON that was reformatted has to be canonicalised and hashed again.
fn digest(json: &RawValue, expected: Hash, hash: impl Fn(&[u8]) -> Hash) -> Hash {
    match hash(json.get().as_bytes()) {
        as_written if as_written == expected => as_written,
        as_written => bundle::parse_strict(json, &mut { bundle::VALUES_MAX })
            .map_or(as_written, |value| hash(&json::canonical(&value))),
    }
}

/// The name in a claim that only a policy's `extra_names` can have allowed.
fn extra_name(claim: &Capability) -> Option<&str> {
    let (kind, name) = claim.parts()?;
    name.filter(|it| kind.starts_with("CanUse") && !names::is_known(it))
}

fn built_in(claims: &[Capability]) -> Vec<&Capability> {
    let mut claims = Vec::from_iter(claims.iter().filter(|it| it.claim_type.to_lowercase().starts_with(BUILT_IN)));
    claims.sort_by_key(|it| &it.claim_type);
    claims
}

pub struct Verifier {
    bundle_header: BundleHeader,
    /// The commitments that the log has not reached yet.
    pending_commitments: VecDeque<Commitment>,
    /// The event count of the last commitment that was checked.
    committed: Option<u64>,
    head: Head,
    last_sequence: u64,
    bodiless: Vec<u64>,
    named_erased: BTreeSet<u64>,
    /// The claims' evidence hashes that have not appeared in the log yet.
    missing_evidence: BTreeSet<[u8; 32]>,
    summarizer: Summarizer,
    report: Verification,
}

impl Verifier {
    /// A verifier for a bundle from any org. That org's policy is unknown, so claims may name any tool that the events
    /// do.
    pub fn of_bundle(bundle_header: BundleHeader, trust: &Trust) -> Self {
        let named = bundle_header.claims.iter().flatten().filter_map(extra_name).map(Into::into).collect();
        Self::new(bundle_header, trust, Summarizer::new(named, &[]))
    }

    pub fn new(mut bundle_header: BundleHeader, trust: &Trust, summarizer: Summarizer) -> Self {
        let mut report = trust.blank_report();
        let mut hashes = Vec::new();
        let keys: Vec<_> = bundle_header.keys.iter().map(|key| key.public_key).collect();
        let forked_from = bundle_header.commitments.first().and_then(|seal| seal.commitment.forked_from);
        for seal in &bundle_header.commitments {
            let it = &seal.commitment;
            if (&it.session_id, &it.agent_id, it.forked_from)
                != (&bundle_header.session.session_id, &bundle_header.session.agent_id, forked_from)
            {
                report.fault(CommitmentMismatch, it.event_count, "a commitment is of another session");
            } else if it.prev_checkpoint_hash != hashes.last().copied() {
                report.fault(CommitmentMismatch, it.event_count, "a commitment does not follow the one before it");
            }
            hashes.push(trust.check_seal(&keys, seal, &mut report));
        }
        if trust.checkpoint.is_some_and(|known| !hashes.contains(&known)) {
            report.fault(CommitmentMismatch, None, "the given checkpoint is not in this log");
        }
        let published = bundle_header.submission.as_ref().and_then(|it| trust.check_submission(it, &mut report));
        if published.is_some_and(|hash| !hashes.contains(&hash)) {
            report.fault(CommitmentMismatch, None, "the submission is of another log");
        }
        let signed =
            |field| bundle_header.submission.as_ref().filter(|_| published == hashes.last().copied())?.graph.get(field);
        if let Some((signed, given)) = signed("metrics").zip(bundle_header.metrics.as_ref())
            && Metrics::deserialize(signed).ok().as_ref() != Some(given)
        {
            report.fault(SummaryMismatch, None, "the metrics are not those of the submission");
        }
        if let Some((signed, given)) = signed("claims").zip(bundle_header.claims.as_ref()) {
            let signed = Vec::<Capability>::deserialize(signed).unwrap_or_default();
            let signed = BTreeMap::from_iter(signed.iter().map(|it| (&it.claim_type, it)));
            // The policy may have changed since it was published.
            if built_in(given).iter().any(|it| extra_name(it).is_none() && signed.get(&it.claim_type) != Some(it)) {
                report.fault(SummaryMismatch, None, "the claims are not those of the submission");
            }
        }
        let missing_evidence =
            bundle_header.claims.iter().flatten().flat_map(|claim| &claim.evidence_hashes).map(|hash| hash.0).collect();
        (report.ended, report.event_count) = (false, 0);
        let pending_commitments =
            std::mem::take(&mut bundle_header.commitments).into_iter().map(|seal| seal.commitment).collect();
        let (committed, head, last_sequence, bodiless, named_erased) = Default::default();
        Self {
            bundle_header,
            pending_commitments,
            committed,
            head,
            last_sequence,
            bodiless,
            named_erased,
            missing_evidence,
            summarizer,
            report,
        }
    }

    /// Notes a fault at the event that would come next.
    pub fn fault(&mut self, code: FaultCode, cause: impl Into<String>) {
        self.report.fault(code, self.last_sequence.saturating_add(1), cause);
    }

    pub fn take(&mut self, line: &[u8]) {
        self.check_reached_commitments();
        let line = serde_json::from_slice::<Line>(line).ok();
        let Some((header, line)) = line.and_then(|line| Some((parsed::<Header>(line.header)?, line))) else {
            self.fault(HashMismatch, "the event is cut short or unreadable");
            self.last_sequence = self.last_sequence.saturating_add(1);
            return;
        };
        if Some(header.sequence) != self.last_sequence.checked_add(1) {
            self.fault(SequenceGap, format!("event {} stands in its place", header.sequence));
        }
        let sequence = header.sequence;
        let hash = digest(line.header, line.event_hash, Hash::of_event);
        if hash != line.event_hash {
            self.report.fault(HashMismatch, sequence, "the header does not fit its hash");
        }
        if header.session_id != self.bundle_header.session.session_id {
            self.report.fault(BrokenLink, sequence, "the event is of another session");
        } else if header.prev_event_hash != self.head.hash {
            self.report.fault(BrokenLink, sequence, "the event does not follow the one before it");
        }
        let body = self.check_body(&header, &line);
        if let Some(body) = body.as_ref().filter(|_| header.event_type == CONTENT_ERASED) {
            let named = body.data.get("sequences").and_then(Value::as_array).into_iter().flatten();
            self.named_erased.extend(named.filter_map(Value::as_u64).filter(|named| *named < sequence));
        }
        self.summarizer.take(&header, hash, body.as_ref());
        self.report.ended |= header.event_type == SESSION_END;
        self.missing_evidence.remove(&hash.0);
        self.head.push(hash);
        self.last_sequence = sequence;
    }

    fn check_body(&mut self, header: &Header, line: &Line) -> Option<Body> {
        let Some(json) = line.body else {
            if header.event_type == CONTENT_ERASED {
                self.report.fault(BodyMismatch, header.sequence, "the record of an erasure is never withheld");
            }
            self.bodiless.push(header.sequence);
            return None;
        };
        let salt = line.salt.as_deref().and_then(chain::from_base64).filter(|salt| salt.len() == 32);
        let fits =
            |salt: &Vec<u8>| digest(json, header.body_hash, |body| Hash::of_body(salt, body)) == header.body_hash;
        let body = salt.filter(fits).and_then(|_| parsed(json));
        if body.is_none() {
            self.report.fault(BodyMismatch, header.sequence, "the body and its salt do not fit their hash");
        }
        body
    }

    fn check_reached_commitments(&mut self) {
        let count = self.head.count;
        while let Some(it) = self.pending_commitments.pop_front_if(|it| it.event_count <= count) {
            if (it.event_count, it.head_hash, it.merkle_root, it.ended)
                != (count, self.head.hash, self.head.merkle_root(), self.report.ended)
            {
                self.report.fault(CommitmentMismatch, it.event_count, "the log up to here is not what was signed");
            }
            self.committed = Some(count);
        }
    }

    /// For a log that is still being written, `open_end` is the session's stored head.
    pub fn finish(mut self, open_end: Option<&Head>) -> (Verification, Summary) {
        self.check_reached_commitments();
        if let Some(signed) = self.pending_commitments.back().map(|it| it.event_count) {
            self.fault(CommitmentMismatch, format!("the log stops here, and {signed} events were signed"));
        } else if open_end.is_some_and(|end| (end.count, end.hash) != (self.head.count, self.head.hash)) {
            self.fault(BrokenLink, "the log does not end at the session's head");
        } else if self.committed != Some(self.head.count) && open_end.is_none() {
            let first = self.committed.unwrap_or(0) + 1;
            self.report.fault(UncommittedEvents, first, "no commitment covers the log from here on");
        }
        let Self { bundle_header, head, bodiless, named_erased, missing_evidence, summarizer, mut report, .. } = self;
        report.event_count = head.count;
        report.erased = bodiless.iter().filter(|sequence| named_erased.contains(sequence)).count() as u64;
        report.withheld = bodiless.len() as u64 - report.erased;
        let summary = summarizer.finish(head.hash.filter(|_| report.valid));
        let has_no_evidence = bundle_header.claims.iter().flatten().any(|claim| claim.evidence_hashes.is_empty())
            || !missing_evidence.is_empty();
        if report.valid
            && (has_no_evidence || bundle_header.metrics.as_ref().is_some_and(|it| it.event_count != head.count))
        {
            report.fault(SummaryMismatch, None, "the metrics or claims speak of events that are not in the log");
        }
        if report.valid && report.withheld == 0 {
            if bundle_header.metrics.is_some_and(|metrics| metrics != summary.metrics) {
                report.fault(SummaryMismatch, None, "the metrics are not those of the events");
            }
            if bundle_header.claims.is_some_and(|claims| built_in(&claims) != built_in(&summary.claims)) {
                report.fault(SummaryMismatch, None, "the claims are not those of the events");
            }
        }
        (report, summary)
    }
}
