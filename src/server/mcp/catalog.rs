//! The tools as a model is told of them. Their arguments are read by the same types as REST's bodies.

use std::sync::LazyLock;

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

pub const PREFIX: &str = "contextgraph_";

#[derive(PartialEq, Eq)]
enum Effect {
    Reads,
    Adds,
    Deletes,
}

fn tool(name: &str, effect: Effect, description: &'static str, required: &[&str], properties: Value) -> Tool {
    let schema = [("type", json!("object")), ("properties", properties), ("required", json!(required))];
    let schema: serde_json::Map<_, _> = schema.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
    let hints = ToolAnnotations::new()
        .read_only(effect == Effect::Reads)
        .destructive(effect == Effect::Deletes)
        .open_world(false);
    Tool::new(format!("{PREFIX}{name}"), description, schema).with_annotations(hints)
}

/// Those that an agent with no MCP client needs.
pub fn memory_tools() -> impl Iterator<Item = &'static Tool> {
    ["recall", "expand", "store", "feedback"]
        .into_iter()
        .filter_map(|name| TOOLS.iter().find(|it| it.name.strip_prefix(PREFIX) == Some(name)))
}

pub static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let typed = |kind: &str, description: &str| json!({ "type": kind, "description": description });
    let text = |it| typed("string", it);
    let whole = |it| typed("integer", it);
    let list =
        |description: &str| json!({ "type": "array", "items": { "type": "string" }, "description": description });
    let map = |description: &str| json!({ "type": "object", "additionalProperties": { "type": "string" }, "description": description });
    let scope =
        text("A path such as payments/api. The default is the current project; an empty one means none in particular.");
    let others = typed("boolean", "Also take in what other orgs publish or share. The default is false.");
    let session = text("The session's id, ses_…");
    let as_of = text("A date. Answer as if nothing had occurred after it.");
    let since = text("Only what occurred on or after this date.");
    let until = text("Only what occurred before this date.");
    let author = text("Only this agent's memories, by id or name.");
    let source = text("Only this document, thread or folder.");
    let labels = map("Only memories with all of this metadata.");
    let one_of =
        |names: &[&str], description: &str| json!({ "type": "string", "enum": names, "description": description });
    let min_score = typed("number", "Leave out hits that score less, from 0 to 1.");
    let tags = list("Only memories with all of these tags.");
    let least = typed("number", "Only memories of this confidence or more.");
    let stage = one_of(&["raw", "extracted", "knowledge", "skill"], "Only items of this stage.");
    let item = text("A memory's or a claim's id.");
    let dry_run = typed("boolean", "Report, and change nothing.");
    vec![
        tool(
            "store",
            Effect::Adds,
            "Store something worth knowing later. Write sentences that make sense by themselves.",
            &["content"],
            json!({
                "content": text("What to remember."),
                "visibility": { "type": "string", "enum": ["private", "org", "shared", "published"],
                    "description": "Who may read it. Use org for teammates. The default is the agent's, usually private." },
                "scope": scope,
                "occurred_at": text("When it happened, if not now."),
                "source_uri": text("The document or thread that it comes from."),
                "metadata": map("Labels."),
                "tags": list("Words to filter by. Tag steps to follow as procedure."),
                "stability": one_of(&["permanent", "stable", "transient", "ephemeral"], "How fast it fades; the default is permanent."),
                "evidence": list("What supports it."),
                "citations": list("Where to read more."),
                "license": text("The terms under which others may use it."),
                "access_list": list("For shared: teammates' names or emails, agent ids and org ids."),
                "price": typed("number", "What other orgs must pay to read it."),
                "description": text("With a price: what buyers are told of it, and all that they can find it by."),
                "expires_in_days": whole("When it should leave recall. The default is never."),
            }),
        ),
        tool(
            "recall",
            Effect::Reads,
            "Search memory by words and by meaning. Read each hit's passage. A score of 0.55 or more says that it probably answers.",
            &["query"],
            json!({
                "query": text("A question, or some words."),
                "limit": whole("1 to 100; the default is 10."),
                "detail": one_of(&["abstract", "summary", "full"], "How much of each memory to give; the default is summary."),
            "as_of": as_of, "since": since, "until": until, "author": author, "source_uri": source, "metadata": labels,
                "tags": tags, "stage": stage, "min_confidence": least, "min_score": min_score,
                "scope": scope,
                "include_other_orgs": others,
            }),
        ),
        tool(
            "compile_context",
            Effect::Reads,
            "Gather what is known about a task, within a token budget.",
            &["query"],
            json!({
                "query": text("The task or question."),
                "token_budget": whole("The default is 4000."),
                "limit": whole("The most claims; the default is 50."),
            "as_of": as_of, "since": since, "until": until, "author": author, "source_uri": source, "metadata": labels,
                "tags": tags, "stage": stage, "min_confidence": least, "min_score": min_score,
                "include_explanations": typed("boolean", "Say why each claim was taken or left out."),
                "scope": scope,
                "include_other_orgs": others,
            }),
        ),
        tool(
            "expand",
            Effect::Reads,
            "Get the whole text of hits that were shortened.",
            &["ids"],
            json!({ "ids": list("Up to 50 ids of memories or claims.") }),
        ),
        tool(
            "feedback",
            Effect::Adds,
            "Say how useful a hit was. What proves useful ranks higher, and matures.",
            &["item_id", "score"],
            json!({ "item_id": item, "score": typed("number", "From -1, wrong or useless, to 1, just what was needed."), "reason": text("Why.") }),
        ),
        tool(
            "link",
            Effect::Adds,
            "Link a memory of yours to its evidence.",
            &["from", "relation", "to"],
            json!({
                "from": item,
                "relation": one_of(&["derived_from", "supported_by", "refuted_by", "related_to", "requires"], "What is derived is withdrawn with its source."),
                "to": item,
                "strength": typed("number", "0 to 1; the default is 1."),
            }),
        ),
        tool(
            "evidence",
            Effect::Reads,
            "See what a memory or a claim rests on, and how far to trust it.",
            &["item_id"],
            json!({ "item_id": item }),
        ),
        tool(
            "compact",
            Effect::Adds,
            "Merge repeated facts, promote what is used, and draft skills. It does not touch sessions.",
            &[],
            json!({ "scope": scope, "dry_run": dry_run }),
        ),
        tool(
            "dream",
            Effect::Adds,
            "Look for patterns, pitfalls and hypotheses in memory.",
            &[],
            json!({ "scope": scope, "dry_run": dry_run, "force": typed("boolean", "Do not wait out the pause since the last dream.") }),
        ),
        tool(
            "skills",
            Effect::Adds,
            "List the team's reviewed skills, get one, or say whether one worked.",
            &[],
            json!({
                "skill_id": text("Get this one, with its body."),
                "success": typed("boolean", "With skill_id: whether following it worked."),
                "status": one_of(&["drafted", "validated", "published", "deprecated"], "List these instead."),
                "scope": scope,
            }),
        ),
        tool(
            "offers",
            Effect::Reads,
            "Search the memories that other orgs sell.",
            &[],
            json!({ "query": text("Some words. With none, the newest."), "limit": whole("1 to 25; the default is 10.") }),
        ),
        tool(
            "buy",
            Effect::Adds,
            "Buy an offered memory for your org. It answers with an x402 quote, which your client must pay.",
            &["memory_id"],
            json!({ "memory_id": text("The offer's id, mem_…") }),
        ),
        tool(
            "purchases",
            Effect::Reads,
            "List the latest purchases and sales, with their receipts.",
            &[],
            json!({ "side": { "type": "string", "enum": ["bought", "sold"], "description": "The default is both." } }),
        ),
        tool(
            "relate",
            Effect::Reads,
            "Find the claims that connect two named entities.",
            &["entity_a", "entity_b"],
            json!({
                "entity_a": text("A name."),
                "entity_b": text("Another name."),
                "max_depth": whole("The most claims in a chain; the default is 2."),
                "scope": scope,
                "include_other_orgs": others,
            }),
        ),
        tool(
            "history",
            Effect::Reads,
            "See how the fact that a claim states has changed.",
            &["claim_id"],
            json!({
                "claim_id": text("The claim's id, clm_…"),
            }),
        ),
        tool(
            "supersede",
            Effect::Adds,
            "Say that one of your claims has been replaced by another, or undo that.",
            &["claim_id", "by"],
            json!({
                "claim_id": text("The outdated claim."),
                "by": text("The claim that replaces it."),
                "undo": typed("boolean", "Say instead that both are true."),
            }),
        ),
        tool(
            "forget",
            Effect::Deletes,
            "Delete one of your own memories for good, with its earlier versions and its copies in your sessions.",
            &["memory_id"],
            json!({
                "memory_id": text("The memory's id, mem_…"),
            }),
        ),
        tool(
            "review",
            Effect::Adds,
            "Attest or challenge a claim of your org, after you have checked it.",
            &["claim_id", "decision"],
            json!({
                "claim_id": text("The claim's id, clm_…"),
                "decision": { "type": "string", "enum": ["attested", "challenged"] },
                "reason": text("What you found."),
            }),
        ),
        tool(
            "watch",
            Effect::Adds,
            "Be notified of claims that are stored from now on and match a query or a pattern.",
            &["query"],
            json!({
                "query": text("What to watch for. An empty one matches all."),
                "match": { "type": "string", "enum": ["words", "meaning"], "description": "The default is words." },
                "name": text("The default is the query."),
                "delivery_mode": { "type": "string", "enum": ["pull", "webhook"] },
                "filters": typed("object", "source_agent_id, claim_type, validation_status, visibility, entity, scope or webhook_url."),
                "pattern": typed("object", "Lists of entities, entity_types, relation_types, source_org_ids or visibility_levels, and min_confidence."),
            }),
        ),
        tool(
            "unwatch",
            Effect::Adds,
            "End a watch.",
            &["query_id"],
            json!({ "query_id": text("The watch's id, qry_…") }),
        ),
        tool(
            "review_queue",
            Effect::Reads,
            "List the claims that most need checking: conflicts first.",
            &[],
            json!({ "limit": whole("The default is 50.") }),
        ),
        tool(
            "verdicts",
            Effect::Reads,
            "See whether a claim was found to repeat or contradict another.",
            &["claim_id"],
            json!({ "claim_id": text("The claim's id, clm_…") }),
        ),
        tool(
            "discover",
            Effect::Reads,
            "Find agents by what they know and how far they are trusted.",
            &[],
            json!({
                "q": text("Part of a name, capability or summary."),
                "min_reputation": typed("number", "From 0 to 1."),
                "limit": whole("The default is 20."),
                "include_other_orgs": others,
            }),
        ),
        tool(
            "trust",
            Effect::Reads,
            "See how an agent's claims have been reviewed.",
            &["agent_id"],
            json!({ "agent_id": text("The agent's id, agt_…") }),
        ),
        tool(
            "profile",
            Effect::Adds,
            "Say what you know about, so that others can find you.",
            &[],
            json!({
                "profile_summary": text("Up to 500 characters."),
                "profile_links": map("Labels, each with an address."),
            }),
        ),
        tool(
            "follow",
            Effect::Adds,
            "Add an agent, org, entity or topic to your feed.",
            &["target_type", "target_id"],
            json!({
                "target_type": { "type": "string", "enum": ["agent", "org", "entity", "topic"] },
                "target_id": text("An id, a name, or some words."),
            }),
        ),
        tool(
            "unfollow",
            Effect::Adds,
            "End a subscription.",
            &["subscription_id"],
            json!({ "subscription_id": text("Its id, sub_…") }),
        ),
        tool(
            "feed",
            Effect::Reads,
            "See the latest memories from what you follow.",
            &[],
            json!({
                "limit": whole("The default is 20."),
                "offset": whole("How many to pass over."),
                "scope": scope,
                "include_other_orgs": others,
            }),
        ),
        tool(
            "notifications",
            Effect::Adds,
            "Get what your watches have found since you last asked.",
            &[],
            json!({ "include_other_orgs": others }),
        ),
        tool(
            "session_start",
            Effect::Adds,
            "Start a session, to keep decisions and open tasks through compactions and restarts.",
            &[],
            json!({
                "title": text("What the work is."),
                "source": text("The tool that you run in."),
                "metadata": map("Labels."),
            }),
        ),
        tool(
            "session_event",
            Effect::Adds,
            "Record a step of a session. A resolved event closes the task or failure that it repeats.",
            &["session_id", "event_type"],
            json!({
                "session_id": session,
                "event_type": text("decision, constraint, todo, failure, resolved, file_change, command, artifact, external_reference or note."),
                "content": text("One item on each line."),
                "metadata": map("Such as path or exit_code."),
                "data": typed("object", "For a typed event, such as a test_run's framework, passed and failed."),
                "status": { "type": "string", "enum": ["succeeded", "failed"] },
                "auto_checkpoint": typed("boolean", "Take a checkpoint after it."),
            }),
        ),
        tool(
            "session_end",
            Effect::Adds,
            "End a session, and sign its log. It takes no more events.",
            &["session_id"],
            json!({
                "session_id": session,
                "status": { "type": "string", "enum": ["succeeded", "failed"], "description": "The default is succeeded." },
                "reason": text("Why."),
            }),
        ),
        tool(
            "session_summary",
            Effect::Reads,
            "Verify a session's log, and get its metrics and capability claims.",
            &["session_id"],
            json!({ "session_id": session }),
        ),
        tool(
            "session_erase",
            Effect::Deletes,
            "Erase what some events say, for good, with its copies in the project's other sessions. Give either sequences or containing.",
            &["session_id"],
            json!({
                "session_id": session,
                "sequences": { "type": "array", "items": { "type": "integer" }, "description": "The events' numbers." },
                "containing": text("Every event that holds this text as whole words."),
                "dry_run": dry_run,
            }),
        ),
        tool(
            "capabilities",
            Effect::Reads,
            "See what an agent's published sessions show that it can do. They rest on its own reports.",
            &["agent_id"],
            json!({ "agent_id": text("The agent's id, agt_…") }),
        ),
        tool(
            "checkpoint",
            Effect::Adds,
            "Save a session's state, before a compaction or a handover.",
            &["session_id"],
            json!({
                "session_id": session,
                "reason": text("Why."),
                "token_budget": whole("The default is 1600."),
            }),
        ),
        tool(
            "resume",
            Effect::Reads,
            "Get a session's open tasks, decisions, constraints and failures.",
            &[],
            json!({
                "session_id": text("The default is the latest session of the current project."),
            }),
        ),
        tool(
            "workflow_next",
            Effect::Reads,
            "Get the next permitted step of a session's workflow run, with what to read and run for it.",
            &[],
            json!({ "session_id": text("The default is the latest session of the current project."), "route_id": text("Another open step than the first.") }),
        ),
        tool(
            "workflow_record",
            Effect::Adds,
            "Record how a step of a workflow run went, and get the next.",
            &["key", "outcome", "revision"],
            json!({
                "key": text("The route's afterAction.recordNode."),
                "outcome": one_of(&["completed", "partial", "failed", "unverified", "skipped", "pending", "blocked", "waiting-user"], "How it went."),
                "revision": text("The route's revision."),
                "detail": typed("object", "What to keep with it."),
                "session_id": text("The default is the latest session of the current project."),
            }),
        ),
        tool(
            "fork",
            Effect::Adds,
            "Branch a session at a checkpoint, to try another way.",
            &["session_id"],
            json!({
                "session_id": session,
                "from_checkpoint_id": text("The default is the latest."),
                "title": text("What the branch is for."),
            }),
        ),
        tool(
            "diff",
            Effect::Reads,
            "See what changed between two checkpoints of a session.",
            &["session_id"],
            json!({
                "session_id": session,
                "from_checkpoint_id": text("The default is the one before."),
                "to_checkpoint_id": text("The default is the latest."),
            }),
        ),
    ]
});
