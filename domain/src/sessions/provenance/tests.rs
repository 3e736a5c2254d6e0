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

#[test]
fn events_give_metrics_and_claims_with_their_earliest_evidence() {
    let policy = "{publish: {extra_names: [Other]}, rules: [
        {claim_type: 'acme:Ships', confidence: 0.7, sequence: [{event_type: build_run, status: succeeded, min_count: 2}, {event_type: command}]},
        {claim_type: 'acme:Never', confidence: 0.7, sequence: [{event_type: command}, {event_type: build_run}]}]}";
    let (Summary { metrics, claims, .. }, events) = summarize(policy, &work());
    let expected = json!({ "event_count": 9, "action_count": 7, "duration_ms": 8000, "error_count": 2, "files_written": 1,
        "commands_run": 2, "test_runs": 1, "build_runs": 3, "tests_pass_rate": 0.75, "build_success_rate": 2.0 / 3.0 });
    assert_eq!(json!(metrics), expected);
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

#[test]
fn test_claims_need_their_runs_and_extra_names_their_policy() {
    let types = |policy, statuses: &[&str]| {
        let runs: Vec<_> = statuses.iter().map(|status| run("test_run", "inhouse", status)).collect();
        let claims = summarize(policy, &runs).0.claims;
        claims.iter().map(|it| it.claim_type.replace("cg:", "")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(types("{}", &["succeeded", "succeeded", "failed"]), "IntegrityValid");
    assert_eq!(
        types("publish: {extra_names: [InHouse]}", &["succeeded", "failed", "succeeded", "succeeded"]),
        "CanFixTests CanRunTests CanUseFramework:inhouse IntegrityValid"
    );
}

#[test]
fn changing_dropping_swapping_or_inserting_any_event_fails_with_a_code() {
    use FaultCode::*;
    assert_eq!(first_fault(|_| {}), None);
    fn events(bundle: &mut Value) -> &mut Vec<Value> {
        bundle["events"].as_array_mut().unwrap()
    }
    for (at, n) in (0..9).zip(1_u64..) {
        assert_eq!(first_fault(|it| it["events"][at]["body"]["content"] = json!("x")), Some((BodyMismatch, Some(n))));
        assert_eq!(first_fault(|it| it["events"][at]["salt"] = Value::Null), Some((BodyMismatch, Some(n))));
        assert_eq!(
            first_fault(|it| it["events"][at]["header"]["event_type"] = json!("x")),
            Some((HashMismatch, Some(n)))
        );
        assert_eq!(first_fault(|it| it["events"][at]["header"]["more"] = json!(1)), Some((HashMismatch, Some(n))));
        let dropped = if n == 9 { CommitmentMismatch } else { SequenceGap };
        assert_eq!(first_fault(|it| drop(events(it).remove(at))), Some((dropped, Some(n))));
        assert_eq!(first_fault(|it| events(it).swap(at, (at + 1) % 9)), Some((SequenceGap, Some(n % 9 + n / 9))));
        assert_eq!(first_fault(|it| events(it).extend_from_within(at..=at)), Some((SequenceGap, Some(10))));
    }
    let (_, forged) = recorded(&[work(), work()].concat());
    let line = |at: usize| serde_json::from_str(&bundle::line(&forged[at], true)).unwrap();
    assert_eq!(first_fault(|it| events(it).push(line(9))), Some((UncommittedEvents, Some(10))));
    let (_, other) = recorded(&[run("note", "", "failed")]);
    let line = serde_json::from_str(&bundle::line(&other[0], true)).unwrap();
    assert_eq!(first_fault(|it| it["events"][0] = line), Some((BrokenLink, Some(2))));
    assert_eq!(first_fault(|it| it["metrics"]["test_runs"] = json!(9)), Some((SummaryMismatch, None)));
    assert_eq!(first_fault(|it| it["claims"][0]["confidence"] = json!(1)), Some((SummaryMismatch, None)));
}

#[test]
fn a_doubled_key_and_made_up_evidence_fail_also_beside_a_withheld_body() {
    let doubled = bundle().to_string().replace(r#""exit_code":"0""#, r#""exit_code":"1","exit_code":"0""#);
    assert_eq!(verify(doubled.as_bytes(), &Trust::default()).unwrap().errors[0].code, FaultCode::BodyMismatch);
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
    for at in 0..3 {
        assert!(first_fault(|it| drop(it["commitments"].as_array_mut().unwrap().remove(at))).is_some());
    }
}

#[test]
fn only_a_given_key_is_trusted_and_only_a_given_checkpoint_stops_a_cut() {
    let mut bundle = bundle();
    let last = serde_json::from_value::<Commitment>(bundle["commitments"][2]["commitment"].clone()).unwrap();
    bundle["events"].as_array_mut().unwrap().truncate(6);
    bundle["commitments"].as_array_mut().unwrap().pop();
    (bundle["metrics"], bundle["claims"]) = (Value::Null, Value::Null);
    let outcome = |trust: Trust| verify(bundle.to_string().as_bytes(), &trust).map(|it| (it.valid, it.trusted_key));
    assert_eq!(outcome(Trust::default()), Some((true, false)));
    assert_eq!(outcome(Trust { keys: vec![key().public_key()], checkpoint: None }), Some((true, true)));
    assert_eq!(
        outcome(Trust { keys: vec![InstanceKey::new(&[8; 32]).public_key()], checkpoint: None }),
        Some((false, false))
    );
    assert_eq!(outcome(Trust { keys: Vec::new(), checkpoint: Some(key().seal(last).1) }), Some((false, false)));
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
