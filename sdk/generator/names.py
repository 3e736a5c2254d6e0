"""What the OpenAPI document does not say. An operation that is not named here keeps its id as its method's name."""

RENAMED = {
    "create_watch": "watch",
    "diff_session": "context_diff",
    "discover_agents": "discover",
    "examine_session": "doctor_memory",
    "get_agent": "agent",
    "get_claim": "claim",
    "get_feed": "feed",
    "get_job": "job_status",
    "get_memory": "memory",
    "get_own_agent": "me",
    "get_session": "session",
    "get_trust": "agent_trust",
    "get_user_profile": "user_profile",
    "list_activity": "agent_activity",
    "list_agents": "agents",
    "list_checkpoints": "session_checkpoints",
    "list_claims": "claims",
    "list_events": "session_events",
    "list_followers": "followers",
    "list_following": "following",
    "list_jobs": "jobs",
    "list_memories": "memories",
    "list_notifications": "notifications",
    "list_sessions": "sessions",
    "list_users": "users",
    "list_verdicts": "sentinel_verdicts",
    "list_watches": "watches",
    "open_stream": "stream",
    "profile": "ucp_profile",
    "record_event": "record_session_event",
    "take_checkpoint": "checkpoint_session",
    "update_profile": "update_agent_profile",
}

BETWEEN_PEERS = {"answer_pull", "answer_purchase"}
# Sending one of these twice does no harm.
REPEATABLE = {
    *("recall", "explain_recall", "relate", "expand", "compile_context", "evaluate_workflow", "resolve_route"),
    "store_messages",
}
PAYABLE = {"recall", "explain_recall", "buy_memory"}
# The admin key may decide these, but only when the caller says so.
APPROVING = {"get_run", "record_outcome", "set_authorities", "set_bindings", "set_facts"}
# Their body's `agent_id` is the acting agent, which the service checks against the key.
SIGNED = {
    *("store", "store_async", "recall", "explain_recall", "relate", "compile_context", "create_watch"),
    *("create_session", "record_event", "take_checkpoint", "fork_session"),
}

_STORE = (
    "agent_id content visibility license metadata evidence citations source_type source_uri source_label section_refs "
    "ingest_metadata access_list price expires_in_days"
)
# Python's positional arguments. `name>id` fills the path's `{id}`, and `name=N` has that default. For any other method
# they are `agent_id`, the path's ids and the required fields.
POSITIONAL = {
    "agent": "requester_agent_id agent_id>id",
    "agent_activity": "requester_agent_id agent_id>id limit offset",
    "agent_trust": "requester_agent_id agent_id>id",
    "agents": "requester_agent_id",
    "checkpoint_session": "agent_id session_id>id reason token_budget",
    "claim": "requester_agent_id claim_id>id",
    "claims": "requester_agent_id validation_status only_needing_review limit=100",
    "compile_context": "agent_id query token_budget limit include_explanations",
    "context_diff": "agent_id session_id>id from_checkpoint_id to_checkpoint_id",
    "create_session": "agent_id title source metadata",
    "create_token": "agent_id",
    "deactivate_watch": "requester_agent_id query_id>id",
    "delete_agent": "agent_id>id",
    "discover": "requester_agent_id q status min_reputation org_id visibility sort_by limit offset",
    "erase_agent": "agent_id>id",
    "expire_claims": "requester_agent_id",
    "explain_context_pack": "pack_id>id",
    "explain_recall": "agent_id query limit decision_limit payment_token",
    "feed": "agent_id limit offset",
    "follow": "agent_id target_type target_id",
    "fork_session": "agent_id session_id>id from_checkpoint_id title",
    "get_capabilities": "requester_agent_id agent_id>id",
    "get_context_pack": "pack_id>id",
    "job_status": "job_id>id requester_agent_id",
    "jobs": "requester_agent_id",
    "me": "",
    "memories": "requester_agent_id include_inactive limit=500",
    "memory": "requester_agent_id memory_id>id",
    "notifications": "agent_id>id mark_delivered",
    "operator_summary": "requester_agent_id",
    "reactivate_agent": "agent_id>id",
    "recall": "agent_id query limit payment_token",
    "record_session_event": (
        "agent_id session_id>id event_type content metadata important auto_checkpoint token_budget checkpoint_reason"
    ),
    "register_agent": "name org_id capabilities default_visibility default_access_list default_price",
    "relate": "agent_id entity_a entity_b max_depth",
    "review_claim": "reviewer_agent_id claim_id decision reason",
    "review_queue": "requester_agent_id",
    "sentinel_health": "",
    "sentinel_verdicts": "claim_id decision limit=100",
    "store": _STORE,
    "store_async": _STORE,
    "suspend_agent": "agent_id>id reason",
    "update_agent_defaults": "agent_id>id default_visibility default_access_list default_price",
    "update_agent_profile": (
        "requester_agent_id agent_id>id profile_visibility profile_access_list profile_summary profile_links"
    ),
    "update_memory_access": "requester_agent_id memory_id>id visibility price access_list",
    "update_memory_curation": "requester_agent_id memory_id>id curation_status reason",
    "watch": "agent_id query name delivery_mode filters",
    "watches": "requester_agent_id include_inactive",
    "list_keys": "requester_agent_id",
    "create_key": "requester_agent_id",
    "issue_key": "requester_agent_id agent_id>id",
}
# The agent in their path is the acting one.
ON_ITSELF = {"notifications", "update_agent_defaults"}
# What the `{id}` after each part of a path is called.
PATH_IDS = {
    "checkout-sessions": "checkout_id",
    "follow": "subscription_id",
    "fulfillment": "order_id",
    "memories": "memory_id",
    "people": "person_id",
}
