//! Tools that store, correct and forget memories.

use cg_domain::identity::keys::KeyScope;
use cg_service::{
    memories::{self, IdempotencyKey},
    recall,
};
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    ToolContext,
    shared::{ClaimArgument, brief_history},
};
use crate::{
    server::mcp::{
        arguments::{Both, Deferred, Lenient, Parameters},
        results::{ToolResult, pick, success, without_blanks},
    },
    wire,
};

/// A longer text is a document and no statement of change, and checking it would take several times as long as storing it.
const CHECKED_BYTES_MAX: usize = 1_000;

/// The model has just written them, and needs only their ids.
const CLAIMS_SHOWN_MAX: usize = 10;
const HOW_TO_CONFIRM: &str = "If what you stored makes one of may_replace untrue, call supersede with its claim_id, and with \
    the new claim's id as by. If is_own is false, challenge it with review. If all are still true, do nothing.";

#[derive(Deserialize, JsonSchema)]
struct ForgetArguments {
    /// The memory's id, mem_…
    memory_id: Lenient<String>,
}

#[derive(Deserialize, JsonSchema)]
struct OutdatedClaim {
    /// The outdated claim.
    claim_id: Lenient<String>,
}

#[tool_router(router = memory_tools, vis = "pub(super)")]
impl ToolContext {
    /// Store something worth knowing later. Write sentences that make sense by themselves.
    #[tool]
    async fn store(&self, Parameters(request): Parameters<wire::StoreRequest>) -> ToolResult {
        self.caller.must_be(request.agent_id.as_deref())?;
        let key = IdempotencyKey::default();
        let is_checked_by_default =
            request.content.len() <= CHECKED_BYTES_MAX && self.caller.must_have(KeyScope::Read).is_ok();
        let stored = match request.check_changes.unwrap_or(is_checked_by_default) {
            true => recall::store_and_check(&self.service, &self.caller, request.into(), &key).await?.into(),
            false => memories::store(&self.service, &self.caller, request.into(), &key).await?.into(),
        };
        Ok(success(brief_stored(stored)))
    }

    /// See how the fact that a claim states has changed.
    #[tool(annotations(read_only_hint = true))]
    async fn history(&self, Parameters(claim): Parameters<ClaimArgument>) -> ToolResult {
        Ok(success(brief_history(&memories::history(&self.service, &self.caller, claim.id()?).await?)))
    }

    /// Say that one of your claims has been replaced by another, or undo that.
    #[tool]
    async fn supersede(
        &self,
        Parameters(Both(claim, Deferred(request))): Parameters<
            Both<OutdatedClaim, Deferred<wire::SupersessionRequest>>,
        >,
    ) -> ToolResult {
        let older = claim.claim_id.required("claim_id")?.parse()?;
        Ok(success(brief_history(
            &memories::override_supersession(&self.service, &self.caller, request?.into_override(older)?).await?,
        )))
    }

    /// Delete a memory of yours for good, with its versions and copies.
    #[tool(annotations(destructive_hint = true))]
    async fn forget(&self, Parameters(arguments): Parameters<ForgetArguments>) -> ToolResult {
        let id = arguments.memory_id.required("memory_id")?.parse()?;
        memories::forget(&self.service, &self.caller, id).await?;
        Ok(success(json!({ "memory_id": id, "deleted": true })))
    }
}

fn brief_stored(stored: wire::Stored) -> Value {
    let brief_claim = |claim| pick(claim, &["claim_id", "statement"]);
    let mut brief = json!({
        "memory_id": stored.memory.memory_id,
        "visibility": stored.memory.visibility,
        "scope": stored.memory.scope,
        "claims": stored.claims.iter().take(CLAIMS_SHOWN_MAX).map(brief_claim).collect::<Value>(),
        "further_claims": stored.claims.len().checked_sub(CLAIMS_SHOWN_MAX).filter(|it| *it > 0),
        "masked": stored.masked,
    });
    if let Some((fields, earlier)) = brief.as_object_mut().zip(stored.may_replace.filter(|it| !it.is_empty())) {
        fields.extend([("may_replace".into(), json!(earlier)), ("next".into(), HOW_TO_CONFIRM.into())]);
    }
    without_blanks(brief)
}
