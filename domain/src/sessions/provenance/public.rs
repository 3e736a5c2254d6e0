//! The public graph of an ended session. It is built field by field, so it holds nothing that is not named here.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{prov, summary::Summary};
use crate::{
    Code, Result,
    orgs::content_policy::{PublishLevel, Rules},
    sessions::{
        Session,
        chain::{self, InstanceKey, PublicKey, Seal},
    },
};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Publication)]
pub struct Submission {
    /// JSON-LD.
    #[schema(value_type = Object)]
    pub graph: Value,
    pub key_id: String,
    #[serde(with = "chain::as_base64")]
    #[schema(value_type = String)]
    pub signature: Vec<u8>,
}

/// The facts from a session's log that go into its public graph.
pub struct LogFindings {
    pub last: Seal,
    pub signer: PublicKey,
    pub summary: Summary,
    pub erased: u64,
}

/// The level asked for, or else the policy's.
pub fn level(wished: Option<PublishLevel>, rules: &Rules) -> Result<PublishLevel> {
    match (wished, rules.policy.publish.level) {
        (_, PublishLevel::None) => {
            Err(Code::BrokenRule.because("the org's policy allows no publishing; an admin can raise `publish.level`"))
        }
        (Some(level), most) if level > most || level == PublishLevel::None => {
            Err(Code::BrokenRule.at("level", format!("must be from commitment up to the policy's, {most}")))
        }
        (level, most) => Ok(level.unwrap_or(most)),
    }
}

impl Submission {
    pub fn new(
        session: &Session,
        findings: &LogFindings,
        level: PublishLevel,
        rules: &Rules,
        key: &InstanceKey,
    ) -> Self {
        let mut context = prov::context();
        let time = |name| json!({ "@id": name, "@type": "xsd:dateTime" });
        context.extend([
            ("@version".into(), json!(1.1)),
            ("@vocab".into(), json!(prov::TERMS)),
            ("agent".into(), json!({ "@id": "prov:wasAssociatedWith", "@type": "@id" })),
            ("started_at".into(), time("prov:startedAtTime")),
            ("ended_at".into(), time("prov:endedAtTime")),
        ]);
        context.extend(["checkpoint", "claims", "metrics"].map(|name| (name.into(), json!({ "@type": "@json" }))));
        let mut keys = vec![key.public_key(), findings.signer];
        keys.dedup();
        let fields = [
            ("@context", Some(context.into())),
            ("@id", Some(json!(format!("id:{}", session.id)))),
            ("@type", Some(json!(["prov:Activity", "ctx:Session"]))),
            ("agent", Some(json!(format!("id:{}", session.owner.agent)))),
            ("level", Some(json!(level))),
            ("started_at", Some(json!(chain::time_text(session.created_at)))),
            ("ended_at", session.ended_at.map(|time| json!(chain::time_text(time)))),
            ("policy_hash", Some(json!(rules.hash))),
            ("checkpoint", Some(json!(findings.last))),
            // Otherwise an agent could erase or seal its failures unseen.
            ("erased_events", Some(json!(findings.erased))),
            ("sealed_events", Some(json!(findings.summary.sealed))),
            ("public_keys", Some(json!(keys))),
            ("task", rules.policy.publish.include_task.then(|| json!(rules.masked(&session.title)))),
            ("claims", (level >= PublishLevel::Claims).then(|| json!(findings.summary.claims))),
            ("metrics", (level == PublishLevel::Full).then(|| json!(findings.summary.metrics))),
        ];
        let graph = fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        let unsigned = Self { graph, key_id: key.id(), signature: Vec::new() };
        Self { signature: key.sign(&unsigned.message()), ..unsigned }
    }

    pub fn message(&self) -> Vec<u8> {
        [b"cg.public.v1\n".as_slice(), &crate::core::json::canonical(&self.graph)].concat()
    }

    /// `None` unless the graph has the commitment of its own session and agent.
    pub fn seal_and_keys(&self) -> Option<(Seal, Vec<PublicKey>)> {
        let seal = Seal::deserialize(self.graph.get("checkpoint")?).ok()?;
        let names = |field, id: &str| self.graph.get(field).is_some_and(|it| *it == format!("id:{id}"));
        let is_its_own = names("@id", &seal.commitment.session_id) && names("agent", &seal.commitment.agent_id);
        Some((seal, Vec::deserialize(self.graph.get("public_keys")?).ok()?)).filter(|_| is_its_own)
    }
}
