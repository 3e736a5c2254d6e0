#![allow(clippy::indexing_slicing)]

use proptest::prelude::*;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{
    bundle::{self, About, BundleHeader},
    summary::{Summarizer, Summary},
    verify::{FaultCode, Trust, Verification, Verifier},
};
use crate::{
    core::time::Timestamp,
    orgs::content_policy::{ContentPolicy, Rules},
    sessions::{
        chain::{Commitment, InstanceKey},
        event::{Event, EventDraft},
        fold::tests::session,
    },
};

fn key() -> InstanceKey {
    InstanceKey::new(&[7; 32])
}

/// With a checkpoint after every third event, and after the last.
fn recorded(requests: &[Value]) -> (BundleHeader, Vec<Event>) {
    let mut session = session();
    let mut events = Vec::new();
    let mut previous = None;
    let about = About { session_id: session.id.to_string(), agent_id: session.owner.agent.to_string(), title: None };
    let mut bundle_header =
        BundleHeader { session: about, keys: vec![key().public_key().into()], ..BundleHeader::default() };
    for (at, request) in requests.iter().enumerate() {
        let draft = EventDraft::new(serde_json::from_value(request.clone()).unwrap(), &Rules::standard()).unwrap();
        let now = Timestamp::from_timestamp(at as i64, 0).unwrap();
        events.push(draft.append_to(&mut session, Uuid::from_u128(at as u128).into(), [at as u8; 32], now));
        if at % 3 == 2 || at + 1 == requests.len() {
            let commitment = Commitment::new(&session, Uuid::nil().into(), now, &key());
            let (seal, hash) = key().seal(Commitment { prev_checkpoint_hash: previous, ..commitment });
            bundle_header.commitments.push(seal);
            previous = Some(hash);
        }
    }
    (bundle_header, events)
}

fn summarize(policy: &str, requests: &[Value]) -> (Summary, Vec<Event>) {
    let policy = ContentPolicy::read(policy).unwrap();
    let (bundle_header, events) = recorded(requests);
    let mut verifier =
        Verifier::new(bundle_header, &Trust::default(), Summarizer::new(policy.publish.extra_names, &policy.rules));
    events.iter().for_each(|event| verifier.take(bundle::line(event, true).as_bytes()));
    (verifier.finish(None).1, events)
}

fn run(kind: &str, framework: &str, status: &str) -> Value {
    json!({ "event_type": kind, "status": status, "data": { "framework": framework } })
}

fn work() -> Vec<Value> {
    vec![
        json!({ "event_type": "session_start" }),
        json!({ "event_type": "file_change", "content": "src/a.RS" }),
        run("build_run", "cargo", "failed"),
        run("build_run", "inhouse", "succeeded"),
        run("build_run", "Cargo", "succeeded"),
        json!({ "event_type": "test_run", "data": { "framework": "pytest", "passed": 3, "failed": 1, "ratio": 0.1 } }),
        json!({ "event_type": "command", "content": "/usr/bin/git commit -m \"é\"", "metadata": { "exit_code": "0" } }),
        json!({ "event_type": "shell_command", "data": { "program": "docker", "exit_code": 1 } }),
        json!({ "event_type": "test_run", "privacy": "sealed", "data": { "framework": "pytest", "passed": 4 } }),
    ]
}

fn bundle() -> Value {
    let (bundle_header, events) = recorded(&work());
    let (summary, _) = summarize("{}", &work());
    let lines: Vec<_> = events.iter().map(|event| bundle::line(event, true)).collect();
    serde_json::from_str(&[bundle_header.opening(), lines.join(","), bundle::closing(&summary)].concat()).unwrap()
}

fn verify(bytes: &[u8], trust: &Trust) -> Option<Verification> {
    let bundle_header = serde_json::from_value(bundle::read(bytes, |_| Ok(())).ok()?.into()).ok()?;
    let mut verifier = Verifier::of_bundle(bundle_header, trust);
    let take = |line: &str| {
        verifier.take(line.as_bytes());
        Ok(())
    };
    bundle::read(bytes, take).ok().map(|_| verifier.finish(None).0)
}

fn first_fault(change: impl FnOnce(&mut Value)) -> Option<(FaultCode, Option<u64>)> {
    let mut bundle = bundle();
    change(&mut bundle);
    let report = verify(format!("{bundle:#}").as_bytes(), &Trust::default()).unwrap();
    assert_eq!(report.valid, report.errors.is_empty());
    report.errors.first().map(|fault| (fault.code, fault.sequence))
}

fn summarize_work_with_rules() -> (Summary, Vec<Event>) {
    let policy = "{publish: {extra_names: [Other]}, rules: [
        {claim_type: 'acme:Ships', confidence: 0.7, sequence: [{event_type: build_run, status: succeeded, min_count: 2}, {event_type: command}]},
        {claim_type: 'acme:Never', confidence: 0.7, sequence: [{event_type: command}, {event_type: build_run}]}]}";
    summarize(policy, &work())
}

#[test]
fn events_add_up_to_metrics() {
    let (Summary { metrics, .. }, _) = summarize_work_with_rules();
    let expected = json!({ "event_count": 9, "action_count": 7, "duration_ms": 8000, "error_count": 2, "files_written": 1,
        "commands_run": 2, "test_runs": 1, "build_runs": 3, "tests_pass_rate": 0.75, "build_success_rate": 2.0 / 3.0 });
    assert_eq!(json!(metrics), expected);
}

#[test]
fn claims_cite_their_earliest_evidence() {
    let (Summary { claims, .. }, events) = summarize_work_with_rules();
    let sequence = |hash| events.iter().find(|event| event.hash == hash).unwrap().header.sequence;
    let claims: Vec<_> = claims
        .into_iter()
        .map(|it| {
            format!(
                "{} {} {:?}",
                it.claim_type,
                it.confidence,
                Vec::from_iter(it.evidence_hashes.into_iter().map(sequence))
            )
        })
        .collect();
    let expected = [
        "acme:Ships 0.7 [4, 5, 7]",
        "cg:CanFixBuild 0.9 [3, 5]",
        "cg:CanUseFramework:cargo 0.5 [3]",
        "cg:CanUseFramework:pytest 0.5 [6]",
        "cg:CanUseTool:git 0.4 [7]",
        "cg:CanWrite:rust 0.3 [2]",
        "cg:IntegrityValid 1 [9]",
    ];
    assert_eq!(claims, expected);
}

fn claim_types_after_test_runs(policy: &str, statuses: &[&str]) -> String {
    let runs: Vec<_> = statuses.iter().map(|status| run("test_run", "inhouse", status)).collect();
    let claims = summarize(policy, &runs).0.claims;
    claims.iter().map(|it| it.claim_type.replace("cg:", "")).collect::<Vec<_>>().join(" ")
}

#[test]
fn too_few_passing_runs_of_an_unknown_framework_earn_no_capability() {
    assert_eq!(claim_types_after_test_runs("{}", &["succeeded", "succeeded", "failed"]), "IntegrityValid");
}

#[test]
fn enough_passing_runs_of_a_framework_that_the_policy_names_earn_capabilities() {
    assert_eq!(
        claim_types_after_test_runs(
            "publish: {extra_names: [InHouse]}",
            &["succeeded", "failed", "succeeded", "succeeded"]
        ),
        "CanFixTests CanRunTests CanUseFramework:inhouse IntegrityValid"
    );
}

fn events_of(bundle: &mut Value) -> &mut Vec<Value> {
    bundle["events"].as_array_mut().unwrap()
}

/// The index and the sequence number of each event of `work`.
fn event_positions() -> impl Iterator<Item = (usize, u64)> {
    (0..9).zip(1_u64..)
}

#[test]
fn an_unchanged_bundle_verifies() {
    assert_eq!(first_fault(|_| {}), None);
}

#[test]
fn changing_any_body_or_salt_is_a_body_mismatch() {
    for (at, n) in event_positions() {
        let expected = Some((FaultCode::BodyMismatch, Some(n)));
        assert_eq!(first_fault(|it| it["events"][at]["body"]["content"] = json!("x")), expected);
        assert_eq!(first_fault(|it| it["events"][at]["salt"] = Value::Null), expected);
    }
}

#[test]
fn changing_any_header_is_a_hash_mismatch() {
    for (at, n) in event_positions() {
        let expected = Some((FaultCode::HashMismatch, Some(n)));
        assert_eq!(first_fault(|it| it["events"][at]["header"]["event_type"] = json!("x")), expected);
        assert_eq!(first_fault(|it| it["events"][at]["header"]["more"] = json!(1)), expected);
    }
}

#[test]
fn dropping_any_event_is_detected() {
    for (at, n) in event_positions() {
        let code = if n == 9 { FaultCode::CommitmentMismatch } else { FaultCode::SequenceGap };
        assert_eq!(first_fault(|it| drop(events_of(it).remove(at))), Some((code, Some(n))));
    }
}

#[test]
fn swapping_events_is_a_sequence_gap() {
    for (at, n) in event_positions() {
        let expected = Some((FaultCode::SequenceGap, Some(n % 9 + n / 9)));
        assert_eq!(first_fault(|it| events_of(it).swap(at, (at + 1) % 9)), expected);
    }
}

#[test]
fn repeating_any_event_is_a_sequence_gap() {
    for (at, _) in event_positions() {
        let expected = Some((FaultCode::SequenceGap, Some(10)));
        assert_eq!(first_fault(|it| events_of(it).extend_from_within(at..=at)), expected);
    }
}

#[test]
fn an_event_appended_after_the_last_commitment_is_detected() {
    let (_, forged) = recorded(&[work(), work()].concat());
    let line: Value = serde_json::from_str(&bundle::line(&forged[9], true)).unwrap();
    assert_eq!(first_fault(|it| events_of(it).push(line)), Some((FaultCode::UncommittedEvents, Some(10))));
}

#[test]
fn replacing_an_event_breaks_the_link_from_the_next() {
    let (_, other) = recorded(&[run("note", "", "failed")]);
    let line: Value = serde_json::from_str(&bundle::line(&other[0], true)).unwrap();
    assert_eq!(first_fault(|it| it["events"][0] = line), Some((FaultCode::BrokenLink, Some(2))));
}

#[test]
fn changing_a_metric_or_a_claim_is_a_summary_mismatch() {
    let expected = Some((FaultCode::SummaryMismatch, None));
    assert_eq!(first_fault(|it| it["metrics"]["test_runs"] = json!(9)), expected);
    assert_eq!(first_fault(|it| it["claims"][0]["confidence"] = json!(1)), expected);
}

#[test]
fn a_duplicate_key_in_a_body_is_a_body_mismatch() {
    let doubled = bundle().to_string().replace(r#""exit_code":"0""#, r#""exit_code":"1","exit_code":"0""#);
    assert_eq!(verify(doubled.as_bytes(), &Trust::default()).unwrap().errors[0].code, FaultCode::BodyMismatch);
}

#[test]
fn made_up_evidence_fails_even_if_a_body_is_withheld() {
    let made_up = |it: &mut Value| {
        it["events"][0]["body"] = Value::Null;
        it["claims"][0] = json!({ "claim_type": "acme:Audited", "confidence": 1, "evidence_hashes": [format!("sha256:{}", "0".repeat(64))] });
    };
    assert_eq!(first_fault(made_up), Some((FaultCode::SummaryMismatch, None)));
}

#[test]
fn altering_any_field_of_any_commitment_fails() {
    let fields = bundle()["commitments"][0]["commitment"].as_object().unwrap().clone();
    for (at, (name, value)) in (0..3).flat_map(|at| fields.iter().map(move |field| (at, field))) {
        let other = match value {
            Value::Bool(_) => json!(true),
            Value::Number(_) => json!(1),
            _ => json!(format!("sha256:{}", "0".repeat(64))),
        };
        assert!(first_fault(|it| it["commitments"][at]["commitment"][name] = other).is_some(), "{name} of {at}");
    }
}

#[test]
fn removing_any_commitment_fails() {
    for at in 0..3 {
        assert!(first_fault(|it| drop(it["commitments"].as_array_mut().unwrap().remove(at))).is_some());
    }
}

/// Verifies the bundle after cutting it back to its second checkpoint.
fn verify_truncated(trust: Trust) -> Verification {
    let mut bundle = bundle();
    bundle["events"].as_array_mut().unwrap().truncate(6);
    bundle["commitments"].as_array_mut().unwrap().pop();
    bundle["metrics"] = Value::Null;
    bundle["claims"] = Value::Null;
    verify(bundle.to_string().as_bytes(), &trust).unwrap()
}

#[test]
fn without_a_given_key_a_bundle_is_valid_but_not_trusted() {
    let report = verify_truncated(Trust::default());
    assert!(report.valid);
    assert!(!report.trusted_key);
}

#[test]
fn a_bundle_signed_by_the_given_key_is_trusted() {
    let report = verify_truncated(Trust { keys: vec![key().public_key()], checkpoint: None });
    assert!(report.valid);
    assert!(report.trusted_key);
}

#[test]
fn a_bundle_not_signed_by_the_given_key_fails() {
    let report = verify_truncated(Trust { keys: vec![InstanceKey::new(&[8; 32]).public_key()], checkpoint: None });
    assert!(!report.valid);
    assert!(!report.trusted_key);
}

#[test]
fn a_bundle_truncated_before_the_given_checkpoint_fails() {
    let last = serde_json::from_value::<Commitment>(bundle()["commitments"][2]["commitment"].clone()).unwrap();
    let report = verify_truncated(Trust { keys: Vec::new(), checkpoint: Some(key().seal(last).1) });
    assert!(!report.valid);
    assert!(!report.trusted_key);
}

#[test]
fn an_endless_event_is_refused_at_the_limit() {
    let endless = std::io::Read::chain(b"{\"events\": [\"".as_slice(), std::io::repeat(b'a'));
    assert!(
        bundle::read(std::io::BufReader::new(endless), |_| Ok(())).unwrap_err().to_string().contains("past its limit")
    );
}

proptest! {
    #![proptest_config(crate::seeded())]

    /// Only what is not signed, such as a key's label or the JSON's layout, may change unnoticed.
    #[test]
    fn no_damage_panics_or_passes_with_other_events(
        damage in prop::collection::vec((any::<prop::sample::Index>(), 0..40_usize, "[0-9a-f\"\\\\{}\\[\\],:.e\\-]{0,3}|18446744073709551615|null|\\PC"), 1..3),
    ) {
        static WHOLE: std::sync::LazyLock<Value> = std::sync::LazyLock::new(bundle);
        let mut bytes = WHOLE.to_string().into_bytes();
        for (at, cut, text) in damage {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + cut.saturating_sub(30)), text.bytes());
        }
        if verify(&bytes, &Trust::default()).is_some_and(|report| report.valid) {
            prop_assert_eq!(&serde_json::from_slice::<Value>(&bytes).unwrap()["events"], &WHOLE["events"]);
        }
    }
}
