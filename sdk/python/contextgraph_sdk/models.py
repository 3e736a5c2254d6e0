"""The shapes of requests and replies.

Generated from docs/openapi.json by `python3 sdk/generator`. Do not edit.
"""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict


class AccessRequest(TypedDict):
    """What is left out stays as it is."""

    access_list: NotRequired['list[str] | None']
    description: NotRequired['str | None']
    price: NotRequired['float | None']
    user_id: NotRequired['str | None']
    visibility: NotRequired['Visibility | None']


class Activity(TypedDict):
    audit: NotRequired['Audit | None']
    claim: NotRequired['Claim | None']
    details: 'dict[str, str]'
    event_type: str
    timestamp: 'Time'


class Agent(TypedDict):
    agent_id: 'AgentId'
    capabilities: 'list[str]'
    created_at: 'Time'
    followers_count: int
    identity_verified: bool
    name: str
    org_id: 'OrgId'
    profile_access_list: 'list[str]'
    profile_links: 'dict[str, str]'
    profile_summary: str
    profile_visibility: 'Visibility'
    reputation_score: float
    status: 'AgentStatus'
    updated_at: 'Time'
    default_access_list: 'list[str]'
    default_price: float
    default_visibility: 'Visibility'
    erc8004_address: str
    last_activity_at: NotRequired['Time | None']
    role: str
    suspended_at: NotRequired['Time | None']
    suspension_reason: NotRequired['str | None']


class AssignRequest(TypedDict):
    """Takes one of `from_metadata` and `scopes`."""

    dry_run: NotRequired['bool | None']
    from_metadata: NotRequired['bool | None']
    scopes: NotRequired['dict[str, str] | None']


class Assigned(TypedDict):
    invalid_ids: int
    memories: int
    open_to_other_orgs: int
    unmatched: int
    users: int


class Audit(TypedDict):
    action: str
    actor_agent_id: 'AgentId'
    audit_id: 'AuditId'
    details: 'dict[str, str]'
    target_agent_id: NotRequired['AgentId | None']
    timestamp: 'Time'


class AuthoritiesRequest(TypedDict):
    authorities: 'list[str]'
    user_id: NotRequired['str | None']


class BadRecord(TypedDict):
    code: str
    index: int
    message: str


class BatchRequest(TypedDict):
    memories: 'list[StoreRequest]'
    user_id: NotRequired['str | None']


class BindingsRequest(TypedDict):
    bindings: 'list[WorkflowBinding]'
    user_id: NotRequired['str | None']


class Boost(TypedDict):
    boost: float
    item_id: 'ItemId'
    uses: int


class Bought(TypedDict):
    claims: 'list[Claim]'
    memory: 'Memory'
    receipt: NotRequired['Receipt | None']


class Brief(TypedDict):
    text: str


class Buckets(TypedDict):
    changed_files: NotRequired['list[str]']
    commands: NotRequired['list[str]']
    constraints: NotRequired['list[str]']
    decisions: NotRequired['list[str]']
    external_references: NotRequired['list[str]']
    failures: NotRequired['list[str]']
    important_artifacts: NotRequired['list[str]']
    notes: NotRequired['list[str]']
    open_tasks: NotRequired['list[str]']
    requests: NotRequired['list[str]']
    resolved_items: NotRequired['list[str]']


class BulkOutcome(TypedDict):
    changed: int
    refused: 'list[RefusedMemory]'


class BulkRequest(TypedDict):
    """Takes just one of `access`, `curation` and `delete`."""

    access: NotRequired['AccessRequest | None']
    curation: NotRequired['CurationRequest | None']
    delete: NotRequired['bool | None']
    memory_ids: 'list[MemoryId]'
    user_id: NotRequired['str | None']


class Capabilities(TypedDict):
    agent_id: 'AgentId'
    capabilities: 'list[CountedClaim]'
    publications: 'list[Publication]'


class Capability(TypedDict):
    claim_type: str
    confidence: float
    evidence_hashes: 'list[Hash]'


class CaptureRequest(TypedDict):
    error: NotRequired[str]
    events: NotRequired['list[EventRequest]']
    prompt: NotRequired[str]
    replay: NotRequired[bool]
    session: 'SessionRequest'
    share: NotRequired[bool]
    shown: NotRequired['list[MemoryId]']
    tool_session: str
    user_id: NotRequired['str | None']


class Captured(TypedDict):
    brief: NotRequired['str | None']
    context: str
    kept: NotRequired['list[MemoryId]']
    last: NotRequired['Recorded | None']
    memories: str
    redact: 'Redact'
    session: 'Session'
    shown: NotRequired['list[MemoryId]']


class Cart(TypedDict):
    line_items: 'list[dict[str, Any]]'


class CatalogLookup(TypedDict):
    ids: 'list[str]'


class CatalogSearch(TypedDict):
    filters: NotRequired['dict[str, Any]']
    pagination: NotRequired['dict[str, Any]']
    query: NotRequired['str | None']


class ChallengeRequest(TypedDict):
    token_id: int


class Checkpoint(TypedDict):
    agent_id: str
    base_checkpoint_id: str
    checkpoint_hash: 'Hash'
    checkpoint_id: 'CheckpointId'
    commitment: 'Commitment'
    created_at: 'Time'
    delta_pack_id: 'DeltaPackId'
    event_count: int
    reason: str
    restoration_instructions: 'list[str]'
    restoration_prompt: str
    sequence: int
    session_id: 'SessionId'
    signature: str
    summary: str


class CheckpointRequest(TypedDict):
    agent_id: NotRequired['str | None']
    reason: NotRequired['str | None']
    token_budget: NotRequired['int | None']
    user_id: NotRequired['str | None']


class Claim(TypedDict):
    access_list: 'list[str]'
    attestation_count: int
    boost: float
    challenge_count: int
    citations: 'list[str]'
    claim_id: 'ClaimId'
    claim_type: str
    confidence: float
    context: str
    created_at: 'Time'
    derived_from: 'list[MemoryId]'
    entity_ids: 'list[EntityId]'
    evidence: 'list[str]'
    expires_at: NotRequired['Time | None']
    freshness_score: float
    impact: 'Impact'
    license: str
    locked: bool
    memory_id: 'MemoryId'
    occurred_at: 'Time'
    origin: str
    price: float
    provenance: 'list[Provenance]'
    quorum_met: bool
    quorum_required: int
    relation_type: NotRequired['str | None']
    review_reasons: 'list[str]'
    scope: str
    source_agent_id: 'AgentId'
    source_memory_section: str
    source_org_id: 'OrgId'
    stage: 'Stage'
    statement: str
    updated_at: 'Time'
    user_id: str
    uses: int
    validated_at: NotRequired['Time | None']
    validation_status: 'ValidationStatus'
    visibility: 'Visibility'


class ClaimRule(TypedDict):
    """Gives a claim to a session whose events match these steps, in order."""

    claim_type: str
    confidence: float
    sequence: 'list[RuleStep]'


class Commitment(TypedDict):
    agent_id: str
    checkpoint_id: str
    created_at: str
    ended: bool
    event_count: int
    forked_from: NotRequired['Hash | None']
    head_hash: NotRequired['Hash | None']
    key_id: str
    merkle_root: 'Hash'
    prev_checkpoint_hash: NotRequired['Hash | None']
    session_id: str


class CompileRequest(TypedDict):
    as_of: NotRequired['str | None']
    author: NotRequired['str | None']
    include_hypotheses: NotRequired['bool | None']
    include_other_orgs: NotRequired['bool | None']
    include_unscoped: NotRequired['bool | None']
    metadata: NotRequired['dict[str, Any] | None']
    min_confidence: NotRequired['float | None']
    min_score: NotRequired['float | None']
    rerank: NotRequired['bool | None']
    scope: NotRequired['str | None']
    since: NotRequired['str | None']
    source_uri: NotRequired['str | None']
    stage: NotRequired['Stage | None']
    tags: NotRequired['list[str] | None']
    until: NotRequired['str | None']
    agent_id: NotRequired['str | None']
    all_users: NotRequired['bool | None']
    include_explanations: NotRequired['bool | None']
    include_profile: NotRequired['bool | None']
    limit: NotRequired['int | None']
    query: str
    token_budget: NotRequired['int | None']
    user_id: NotRequired['str | None']


class Completion(TypedDict):
    payment: NotRequired['dict[str, Any]']


class ConsoleLink(TypedDict):
    code: str


class ContentPolicy(TypedDict):
    """Hashed and stored as JSON, under these names."""

    capture: NotRequired['Capture']
    event_types: NotRequired['dict[str, Any]']
    publish: NotRequired['Publishing']
    redact: NotRequired['Redact']
    rules: NotRequired['list[ClaimRule]']


class CountedClaim(TypedDict):
    claim_type: str
    confidence: float
    sessions: int


class CreatedOrg(TypedDict):
    created_at: 'Time'
    holdings: 'Holdings'
    include_other_orgs: bool
    org_id: 'OrgId'
    quotas: 'Quotas'
    status: 'OrgStatus'
    use_llm: bool
    invited: NotRequired['Invited | None']


class CurationRequest(TypedDict):
    curation_status: 'CurationStatus'
    reason: NotRequired['str | None']
    user_id: NotRequired['str | None']


class Decision(TypedDict):
    claim_id: 'ClaimId'
    memory_id: 'MemoryId'
    outcome: str
    reasons: 'list[Reason]'
    score: float
    score_breakdown: NotRequired['ScoreBreakdown | None']
    statement: str
    validation_status: 'ValidationStatus'
    visibility: 'Visibility'


class DefaultsRequest(TypedDict):
    """What is left out stays as it is."""

    default_access_list: NotRequired['list[str] | None']
    default_price: NotRequired['float | None']
    default_visibility: NotRequired['Visibility | None']


class DeltaPack(TypedDict):
    """A session's whole state, cut to a budget."""

    changed_files: NotRequired['list[str]']
    commands: NotRequired['list[str]']
    constraints: NotRequired['list[str]']
    decisions: NotRequired['list[str]']
    external_references: NotRequired['list[str]']
    failures: NotRequired['list[str]']
    important_artifacts: NotRequired['list[str]']
    notes: NotRequired['list[str]']
    open_tasks: NotRequired['list[str]']
    requests: NotRequired['list[str]']
    resolved_items: NotRequired['list[str]']
    agent_id: str
    base_pack_id: str
    cache_base_checkpoint_id: str
    cache_status: 'CacheStatus'
    checkpoint_id: str
    checkpoint_reason: str
    delta_from_pack_id: str
    delta_pack_id: str
    diff: NotRequired['Difference | None']
    dropped_items: 'list[str]'
    event_count: int
    generated_at: 'Time'
    included_event_ids: 'list[EventId]'
    invalidated_reasons: 'list[str]'
    omitted_counts: 'dict[str, int]'
    recomputed_event_count: int
    restoration_instructions: 'list[str]'
    restoration_prompt: str
    reused_event_count: int
    sequence: int
    session_id: str
    stale_items: 'list[str]'
    summary: str
    token_budget: int
    tokens_used: int
    untrusted_items: 'list[str]'
    workflow_step: str


class Diff(TypedDict):
    added: 'dict[str, list[str]]'
    dropped: 'dict[str, list[str]]'
    agent_id: 'AgentId'
    from_checkpoint_id: str
    from_delta_pack_id: str
    session_id: 'SessionId'
    summary: str
    to_checkpoint_id: 'CheckpointId'
    to_delta_pack_id: 'DeltaPackId'


class Difference(TypedDict):
    added: 'dict[str, list[str]]'
    dropped: 'dict[str, list[str]]'


class Doctor(TypedDict):
    agent_id: 'AgentId'
    branch_backed: bool
    checkpoint_count: int
    failure_count: int
    latest_cache_status: str
    latest_checkpoint_at: NotRequired['Time | None']
    likely_prefix_reuse: bool
    recommendations: 'list[str]'
    session_id: 'SessionId'
    stale_item_count: int
    status: str
    total_events: int
    unresolved_task_count: int
    untrusted_item_count: int
    warnings: 'list[str]'


class EarlierClaim(TypedDict):
    """A claim that a new memory may replace."""

    claim_id: 'ClaimId'
    context: str
    is_own: bool
    occurred_at: 'Time'
    statement: str


class EditRequest(TypedDict):
    content: str
    user_id: NotRequired['str | None']


class Embedding(TypedDict):
    detail: str
    pending: int
    state: 'ModelState'


class EndRequest(TypedDict):
    reason: NotRequired['str | None']
    status: NotRequired['EventStatus | None']
    user_id: NotRequired['str | None']


class Entity(TypedDict):
    """An entity as one memory names it, with that memory's spelling and time."""

    alias_key: str
    created_at: 'Time'
    entity_id: 'EntityId'
    entity_type: str
    name: str
    updated_at: 'Time'


class EntityPath(TypedDict):
    claim_ids: 'list[ClaimId]'
    entities: 'list[str]'
    statements: 'list[str]'


class EraseEventsRequest(TypedDict):
    """Takes just one of `sequences`, `containing` and `all`."""

    all: NotRequired['bool | None']
    containing: NotRequired['str | None']
    dry_run: NotRequired['bool | None']
    sequences: NotRequired['list[int] | None']
    user_id: NotRequired['str | None']


class EraseUserRequest(TypedDict):
    dry_run: NotRequired['bool | None']
    user_id: NotRequired['str | None']


class ErasedEvents(TypedDict):
    checkpoint: NotRequired['Checkpoint | None']
    deleted_memories: int
    erased_events: int
    erased_labels: int
    sample: 'list[Event]'
    sequences: 'list[int]'
    session_id: 'SessionId'
    sessions: 'list[SessionId]'


class ErasedUser(TypedDict):
    jobs: int
    keys: int
    memories: int
    packs: int
    sessions: int
    watches: int


class ErasureRequest(TypedDict):
    org_id: str


class EvaluateRequest(TypedDict):
    authorities: NotRequired['list[str]']
    entry: NotRequired['str | None']
    facts: NotRequired['dict[str, Any]']
    graph: str
    outcomes: NotRequired['dict[str, WorkflowOutcome]']


class Event(TypedDict):
    agent_id: str
    body_hash: 'Hash'
    content: str
    created_at: 'Time'
    data: 'dict[str, Any]'
    erased: bool
    event_hash: 'Hash'
    event_id: str
    event_type: str
    important: bool
    metadata: 'dict[str, str]'
    policy_hash: 'Hash'
    prev_event_hash: NotRequired['Hash | None']
    privacy: 'Privacy'
    salt: NotRequired['str | None']
    sequence: int
    session_id: str
    status: NotRequired['EventStatus | None']


class EventRequest(TypedDict):
    """An event as a client sends it."""

    agent_id: NotRequired['str | None']
    auto_checkpoint: NotRequired['bool | None']
    checkpoint_reason: NotRequired['str | None']
    content: NotRequired['str | None']
    data: NotRequired['dict[str, Any] | None']
    event_type: str
    important: NotRequired['bool | None']
    key: NotRequired['str | None']
    metadata: NotRequired['dict[str, str] | None']
    privacy: NotRequired['Privacy | None']
    status: NotRequired['EventStatus | None']
    token_budget: NotRequired['int | None']
    user_id: NotRequired['str | None']


class Evidence(TypedDict):
    conflicts: 'list[EvidenceEdge]'
    critical_path: 'list[ItemId]'
    edges: 'list[EvidenceEdge]'
    needs_reverification: bool
    nodes: 'list[EvidenceNode]'
    overall_confidence: float
    total_sources: int
    truncated: bool


class EvidenceEdge(TypedDict):
    contribution: float
    link_id: NotRequired['LinkId | None']
    relation: str
    source_id: 'ItemId'
    strength: float
    target_id: 'ItemId'


class EvidenceNode(TypedDict):
    depth: int
    effective_confidence: float
    intrinsic_confidence: float
    item_id: 'ItemId'
    memory_id: 'MemoryId'
    preview: str
    source_agent_name: str
    stage: 'Stage'


class EvolutionEvent(TypedDict):
    from_stage: 'Stage'
    item_id: 'ItemId'
    other_id: NotRequired['ItemId | None']
    reason: str
    result: 'EvolutionResult'
    to_stage: 'Stage'


class EvolutionReport(TypedDict):
    """It holds no text."""

    archived: int
    conflicts: int
    converged: int
    distilled: int
    events: 'list[EvolutionEvent]'
    hypotheses: int
    patterns: int
    pitfalls: int
    promoted: int
    scanned: int
    skipped: NotRequired['str | None']
    stages: 'dict[str, int]'


class EvolutionRequest(TypedDict):
    dry_run: NotRequired['bool | None']
    force: NotRequired['bool | None']
    scope: NotRequired['str | None']
    user_id: NotRequired['str | None']


class ExpandRequest(TypedDict):
    all_users: NotRequired['bool | None']
    ids: 'list[str]'
    user_id: NotRequired['str | None']


class Expanded(TypedDict):
    abstract: str
    content: str
    item_id: 'ItemId'
    locked: bool
    memory_id: 'MemoryId'
    source_agent_name: str
    source_label: str
    source_uri: str
    stage: 'Stage'


class Explanation(TypedDict):
    decisions: 'list[Decision]'
    filtered_counts: 'dict[str, int]'
    hits: 'list[Hit]'
    query: str
    total_claims: int


class FactsRequest(TypedDict):
    facts: 'dict[str, Any]'
    replace: NotRequired[bool]
    user_id: NotRequired['str | None']


class Fault(TypedDict):
    code: 'FaultCode'
    sequence: NotRequired['int | None']


class FederationIdentity(TypedDict):
    """An instance, as its peers know it."""

    fingerprint: NotRequired[str]
    protocol: int
    public_key: str
    url: str


class FederationStatus(TypedDict):
    fingerprint: str
    head: int
    opted_in_orgs: 'list[OrgId]'
    peers: 'list[Peer]'
    url: str


class FeedItem(TypedDict):
    agent_id: 'AgentId'
    claims: 'list[Claim]'
    created_at: 'Time'
    description: str
    entities: 'list[Entity]'
    is_locked: bool
    is_paid: bool
    memory_content: str
    memory_id: 'MemoryId'
    origin: str
    price: float
    requires_payment: bool
    source_agent_name: str
    source_org_id: 'OrgId'
    source_reputation_score: float
    summary: str
    visibility: 'Visibility'


class FeedbackRequest(TypedDict):
    item_id: str
    reason: NotRequired['str | None']
    score: float
    user_id: NotRequired['str | None']


class FieldProblem(TypedDict):
    input: NotRequired['str | None']
    loc: 'list[str]'
    msg: str
    type: str


class FilterFields(TypedDict):
    as_of: NotRequired['str | None']
    author: NotRequired['str | None']
    include_hypotheses: NotRequired['bool | None']
    include_other_orgs: NotRequired['bool | None']
    include_unscoped: NotRequired['bool | None']
    metadata: NotRequired['dict[str, Any] | None']
    min_confidence: NotRequired['float | None']
    min_score: NotRequired['float | None']
    rerank: NotRequired['bool | None']
    scope: NotRequired['str | None']
    since: NotRequired['str | None']
    source_uri: NotRequired['str | None']
    stage: NotRequired['Stage | None']
    tags: NotRequired['list[str] | None']
    until: NotRequired['str | None']


class FollowRequest(TypedDict):
    target_id: str
    target_type: 'TargetType'


class ForgetRequest(TypedDict):
    """Needs at least one filter, and deletes the caller's own memories that match them all, with their earlier versions."""

    dry_run: NotRequired['bool | None']
    include_teammates: NotRequired['bool | None']
    scope: NotRequired['str | None']
    since: NotRequired['str | None']
    source_uri: NotRequired['str | None']
    until: NotRequired['str | None']
    user_id: NotRequired['str | None']


class Forgotten(TypedDict):
    deleted: int
    erased_events: int
    matched: int
    not_deletable: int
    pack_questions: int
    sample: 'list[Memory]'


class ForkRequest(TypedDict):
    agent_id: NotRequired['str | None']
    from_checkpoint_id: NotRequired['str | None']
    title: NotRequired['str | None']
    user_id: NotRequired['str | None']


class Health(TypedDict):
    embedding: 'Embedding'
    indexing: bool
    mode: str
    payments: 'PaymentState'
    search_index: 'SearchIndex'
    set_aside: int
    status: str
    version: str


class Hit(TypedDict):
    claim: 'Claim'
    conflicts_with: 'list[ClaimId]'
    entities: 'list[Entity]'
    memory_content: str
    passage: str
    score: float
    shortened: bool
    source_agent_name: str
    source_label: str
    source_reputation_score: float
    source_uri: str
    superseded_by: str


class Holdings(TypedDict):
    agents: int
    bytes: int
    memories: int


class IdentityChallenge(TypedDict):
    expires_at: 'Time'
    message: str


class IdentityProof(TypedDict):
    agent_registry: str
    erc8004_address: 'Address'
    token_id: int


class ImportRequest(TypedDict):
    access_list: NotRequired['list[str] | None']
    date_order: NotRequired['DateOrder | None']
    dry_run: NotRequired['bool | None']
    format: NotRequired['ImportFormat | None']
    price: NotRequired['float | None']
    records: 'list[dict[str, Any]]'
    restore_deleted: NotRequired['bool | None']
    scope: NotRequired['str | None']
    scope_is_default: NotRequired['bool | None']
    source: NotRequired['str | None']
    tags: NotRequired['list[str] | None']
    user_id: NotRequired['str | None']
    visibility: NotRequired['Visibility | None']


class Imported(TypedDict):
    added: int
    api_key: str
    differing: int
    exported_by: 'AgentId'
    org_id: 'OrgId'
    partial: bool
    unchanged: int


class ImportedSource(TypedDict):
    """A file or a system that the caller has imported into one scope."""

    imported_at: 'Time'
    kind: str
    memory_count: int
    scope: str
    source: str
    without_vectors: int


class Intake(TypedDict):
    """Counts of memories."""

    added: int
    archived: int
    errors: 'list[BadRecord]'
    left_out: int
    left_out_sources: 'list[str]'
    masked: int
    moved: NotRequired[int]
    unchanged: int
    updated: int
    without_text: NotRequired['list[int]']


class Invitation(TypedDict):
    created_at: 'Time'
    email: str
    expires_at: 'Time'
    invitation_id: 'InvitationId'
    invited_by: str
    org_id: 'OrgId'
    role: 'Role'


class InvitationRequest(TypedDict):
    email: str
    expires_in_days: NotRequired['int | None']
    role: NotRequired['Role | None']


class Invited(TypedDict):
    created_at: 'Time'
    email: str
    expires_at: 'Time'
    invitation_id: 'InvitationId'
    invited_by: str
    org_id: 'OrgId'
    role: 'Role'
    invitation: str


class IssueKeyRequest(TypedDict):
    scopes: NotRequired['list[KeyScope] | None']


class ItemCheckout(TypedDict):
    item_id: str


class Job(TypedDict):
    agent_id: 'AgentId'
    attempt_count: int
    created_at: 'Time'
    error: NotRequired['str | None']
    job_id: 'JobId'
    job_type: 'JobType'
    max_attempts: int
    next_run_at: NotRequired['Time | None']
    org_id: 'OrgId'
    payload_summary: 'dict[str, Any]'
    result_summary: 'dict[str, Any]'
    status: 'JobStatus'
    updated_at: 'Time'


class JoinRequest(TypedDict):
    invitation: str
    name: NotRequired['str | None']
    password: str


class Jwk(TypedDict):
    alg: str
    crv: str
    kid: str
    kty: str
    use: str
    x: str


class Jwks(TypedDict):
    keys: 'list[Jwk]'


class Key(TypedDict):
    created_at: 'Time'
    expires_at: NotRequired['Time | None']
    is_grant: bool
    key_id: 'KeyId'
    last_used_at: NotRequired['Time | None']
    makes_keys: bool
    name: str
    scopes: 'list[KeyScope]'
    user_id: str


class KeyRequest(TypedDict):
    """A misspelled field would leave a key with more than was meant, so it is refused."""

    expires_at: NotRequired['str | None']
    expires_in_days: NotRequired['int | None']
    makes_keys: NotRequired['bool | None']
    name: str
    scopes: NotRequired['list[KeyScope] | None']
    user_id: NotRequired['str | None']


class LanguageCheck(TypedDict):
    advice: str
    sampled: int
    unreadable: int


class LedgerEntry(TypedDict):
    amount: str
    asset: 'Address'
    memory_id: 'MemoryId'
    network: str
    pay_to: 'Address'
    payer: 'Address'
    price: float
    purchase_id: 'PurchaseId'
    settled_at: 'Time'
    transaction: str
    agent_id: 'AgentId'
    counterparty_org_id: 'OrgId'
    side: 'Side'


Link = TypedDict('Link', {'created_at': 'Time', 'created_by': NotRequired['AgentId | None'], 'from': 'ItemId', 'link_id': 'LinkId', 'relation': 'Relation', 'strength': float, 'to': 'ItemId'})


LinkRequest = TypedDict('LinkRequest', {'from': str, 'relation': 'Relation', 'strength': NotRequired['float | None'], 'to': str, 'user_id': NotRequired['str | None']})


class Me(TypedDict):
    agent_id: 'AgentId'
    capabilities: 'list[str]'
    created_at: 'Time'
    followers_count: int
    identity_verified: bool
    name: str
    org_id: 'OrgId'
    profile_access_list: 'list[str]'
    profile_links: 'dict[str, str]'
    profile_summary: str
    profile_visibility: 'Visibility'
    reputation_score: float
    status: 'AgentStatus'
    updated_at: 'Time'
    default_access_list: 'list[str]'
    default_price: float
    default_visibility: 'Visibility'
    erc8004_address: str
    last_activity_at: NotRequired['Time | None']
    role: str
    suspended_at: NotRequired['Time | None']
    suspension_reason: NotRequired['str | None']
    key: 'Key'


class Memory(TypedDict):
    abstract: str
    access_list: 'list[str]'
    agent_id: 'AgentId'
    agent_name: str
    boost: float
    citations: 'list[str]'
    confidence: float
    content: str
    created_at: 'Time'
    curated_at: NotRequired['Time | None']
    curation_reason: str
    curation_status: 'CurationStatus'
    description: str
    evidence: 'list[str]'
    expires_at: NotRequired['Time | None']
    ingest_metadata: 'dict[str, str]'
    license: str
    locked: bool
    memory_id: 'MemoryId'
    metadata: 'dict[str, str]'
    occurred_at: 'Time'
    org_id: 'OrgId'
    origin: str
    price: float
    replaces: str
    scope: str
    section_refs: 'list[str]'
    skill: NotRequired['SkillFields | None']
    source_label: str
    source_type: str
    source_uri: str
    stability: 'Stability'
    stage: 'Stage'
    summary: str
    tags: 'list[str]'
    updated_at: 'Time'
    user_id: str
    uses: int
    validated_at: NotRequired['Time | None']
    validation_status: 'ValidationStatus'
    visibility: 'Visibility'
    worded_by: str


class MessagesRequest(TypedDict):
    access_list: NotRequired['list[str] | None']
    conversation_id: NotRequired['str | None']
    expires_in_days: NotRequired['int | None']
    messages: 'list[Any]'
    metadata: NotRequired['dict[str, Any] | None']
    occurred_at: NotRequired['str | None']
    scope: NotRequired['str | None']
    tags: NotRequired['list[str] | None']
    user_id: NotRequired['str | None']
    visibility: NotRequired['Visibility | None']


class Metrics(TypedDict):
    action_count: int
    build_runs: int
    build_success_rate: NotRequired['float | None']
    commands_run: int
    duration_ms: int
    error_count: int
    event_count: int
    files_written: int
    test_runs: int
    tests_pass_rate: NotRequired['float | None']


class NewKey(TypedDict):
    created_at: 'Time'
    expires_at: NotRequired['Time | None']
    is_grant: bool
    key_id: 'KeyId'
    last_used_at: NotRequired['Time | None']
    makes_keys: bool
    name: str
    scopes: 'list[KeyScope]'
    user_id: str
    api_key: str


class NewOrgRequest(TypedDict):
    org_id: str
    owner_email: NotRequired['str | None']
    quotas: NotRequired['QuotaRequest | None']


class NewPeerRequest(TypedDict):
    accept: NotRequired['PeerFilter | None']
    fingerprint: str
    quota_bytes: NotRequired['int | None']
    send: NotRequired['PeerFilter | None']
    url: str


class NewWatch(TypedDict):
    agent_id: 'AgentId'
    created_at: 'Time'
    delivery_mode: 'DeliveryMode'
    filters: 'dict[str, Any]'
    match: 'MatchBy'
    min_similarity: float
    name: str
    pattern: 'dict[str, Any]'
    problem: str
    query: str
    query_id: 'WatchId'
    status: str
    updated_at: 'Time'
    user_id: str
    webhook_secret: str


class NoSession(TypedDict):
    """Always empty in a context pack."""

    base_pack_id: str
    checkpoint_reason: str
    delta_from_pack_id: str
    restoration_instructions: 'list[str]'
    restoration_prompt: str
    session_id: str


class Notification(TypedDict):
    agent_id: 'AgentId'
    claim_id: 'ClaimId'
    created_at: 'Time'
    delivered: bool
    event_type: str
    message: str
    notification_id: 'NotificationId'
    query_id: 'WatchId'
    source_agent_name: str


class Offer(TypedDict):
    """All that a stranger is told of a priced memory."""

    created_at: 'Time'
    currency: str
    description: str
    license: str
    memory_id: 'MemoryId'
    occurred_at: 'Time'
    origin: str
    price: float
    seller_agent_id: 'AgentId'
    seller_name: str
    seller_org_id: 'OrgId'
    seller_reputation: float


class Org(TypedDict):
    created_at: 'Time'
    holdings: 'Holdings'
    include_other_orgs: bool
    org_id: 'OrgId'
    quotas: 'Quotas'
    status: 'OrgStatus'
    use_llm: bool


class OrgRequest(TypedDict):
    """What is left out stays as it is."""

    include_other_orgs: NotRequired['bool | None']
    use_llm: NotRequired['bool | None']


class OutcomeRequest(TypedDict):
    success: bool
    user_id: NotRequired['str | None']


class Pack(TypedDict):
    base_pack_id: str
    checkpoint_reason: str
    delta_from_pack_id: str
    restoration_instructions: 'list[str]'
    restoration_prompt: str
    session_id: str
    agent_id: 'AgentId'
    compression_ratio: float
    conflicting_claims: 'list[PackClaim]'
    excluded_claims: 'list[PackClaim]'
    explanation: NotRequired['PackExplanation | None']
    generated_at: 'Time'
    included_claims: 'list[PackClaim]'
    omitted_claim_count: int
    pack_id: 'PackId'
    profile: 'list[StandingFact]'
    query: str
    source_tokens: int
    sources: 'list[Source]'
    stale_claim_count: int
    summary: str
    text: str
    token_budget: int
    tokens_used: int


class PackClaim(TypedDict):
    claim_id: 'ClaimId'
    confidence: float
    conflicts_with: 'list[ClaimId]'
    freshness_score: float
    locked: bool
    occurred_at: 'Time'
    origin: str
    score: float
    source_agent_id: 'AgentId'
    source_agent_name: str
    source_label: str
    source_memory_id: 'MemoryId'
    source_memory_section: str
    source_reputation_score: float
    staleness_warning: str
    statement: str
    superseded_by: str
    truncated: bool
    validation_status: 'ValidationStatus'
    visibility: 'Visibility'


class PackExplanation(TypedDict):
    conflict_pairs: 'list[list[ClaimId]]'
    excluded_reasons: 'dict[str, list[Reason]]'
    filter_counts: 'dict[str, int]'
    included_reasons: 'dict[str, list[Reason]]'


class Participation(TypedDict):
    opted_in: bool
    recipients: 'list[str]'


class ParticipationRequest(TypedDict):
    opted_in: bool


class PasswordRequest(TypedDict):
    new_password: str
    password: str


class PastSession(TypedDict):
    author: str
    session_id: 'SessionId'
    title: str
    turns: 'list[PastTurn]'


class PastTurn(TypedDict):
    memory_id: 'MemoryId'
    occurred_at: 'Time'
    request: str
    summary: str


class PaymentDue(TypedDict):
    """The body of a 402."""

    code: str
    detail: str
    field: str
    offer: 'Offer'
    x402: NotRequired['dict[str, Any] | None']


class PaymentTerms(TypedDict):
    asset: str
    currency: str
    decimals: int
    network: str
    payout_address: str
    state: 'PaymentState'


class PayoutRequest(TypedDict):
    payout_address: str


class Peer(TypedDict):
    accept: 'PeerFilter'
    bytes: int
    created_at: 'Time'
    cursor: int
    fingerprint: str
    lag: int
    last_error: NotRequired['PeerError | None']
    last_heard_at: NotRequired['Time | None']
    last_pulled_at: NotRequired['Time | None']
    last_refusal: NotRequired['PeerError | None']
    memories: int
    outbound_cursor: int
    outbound_lag: int
    peer_id: 'PeerId'
    quota_bytes: int
    retry_at: NotRequired['Time | None']
    send: 'PeerFilter'
    skipped: int
    status: 'PeerStatus'
    url: str


class PeerError(TypedDict):
    at: 'Time'
    code: 'PeerFault'
    message: str


class PeerFilter(TypedDict):
    """An empty list admits all."""

    orgs: NotRequired['list[str]']
    topics: NotRequired['list[str]']


class PeerPurchase(TypedDict):
    memory_id: 'MemoryId'
    org_id: str
    origin: str
    payment: NotRequired['dict[str, Any] | None']
    protocol: int
    successions: NotRequired['list[Succession]']


class PeerRequest(TypedDict):
    """What is left out stays as it is."""

    accept: NotRequired['PeerFilter | None']
    paused: NotRequired['bool | None']
    quota_bytes: NotRequired['int | None']
    resync: NotRequired['bool | None']
    send: NotRequired['PeerFilter | None']


class PeerSale(TypedDict):
    nonce: str
    outcome: 'dict[str, Any]'
    protocol: int
    recipient: str
    successions: NotRequired['list[Succession]']


class Person(TypedDict):
    agent_id: 'AgentId'
    created_at: 'Time'
    email: str
    last_activity_at: NotRequired['Time | None']
    name: str
    role: 'Role'
    status: 'AgentStatus'


class PolicyVersion(TypedDict):
    adopted_at: NotRequired['Time | None']
    policy: 'ContentPolicy'
    policy_hash: 'Hash'
    yaml: str


class Probe(TypedDict):
    status: str


class ProbeRequest(TypedDict):
    url: str


class Problem(TypedDict):
    code: str
    detail: 'ProblemDetail'
    field: str


class Profile(TypedDict):
    agent_id: 'AgentId'
    capabilities: 'list[str]'
    created_at: 'Time'
    followers_count: int
    identity_verified: bool
    name: str
    org_id: 'OrgId'
    profile_access_list: 'list[str]'
    profile_links: 'dict[str, str]'
    profile_summary: str
    profile_visibility: 'Visibility'
    reputation_score: float
    status: 'AgentStatus'
    updated_at: 'Time'


class ProfileRequest(TypedDict):
    """What is left out stays as it is."""

    profile_access_list: NotRequired['list[str] | None']
    profile_links: NotRequired['dict[str, str] | None']
    profile_summary: NotRequired['str | None']
    profile_visibility: NotRequired['Visibility | None']


Proof = TypedDict('Proof', {'checkpoint': NotRequired['Seal | None'], 'event_hash': NotRequired['Hash | None'], 'from': NotRequired['int | None'], 'from_root': NotRequired['Hash | None'], 'merkle_root': 'Hash', 'path': 'list[Hash]', 'sequence': NotRequired['int | None'], 'tree_size': int})


class ProofRequest(TypedDict):
    signature: str


class Provenance(TypedDict):
    """One step in a claim's life."""

    action: str
    agent_id: str
    confidence_at_action: float
    detail: str
    replaced: bool
    timestamp: 'Time'


class PublicKey(TypedDict):
    """An Ed25519 key that has signed checkpoints."""

    created_at: 'Time'
    key_id: str
    public_key: str


class PublicKeys(TypedDict):
    federation: NotRequired['FederationIdentity | None']
    keys: 'list[PublicKey]'


class Publication(TypedDict):
    graph: 'dict[str, Any]'
    key_id: str
    signature: str


class PublishRequest(TypedDict):
    level: NotRequired['PublishLevel | None']


class Publishing(TypedDict):
    extra_names: NotRequired['list[str]']
    include_task: NotRequired[bool]
    level: NotRequired['PublishLevel']
    target: NotRequired['str | None']


class Pull(TypedDict):
    after: int
    bookmark: NotRequired[str]
    origin: str
    protocol: int
    successions: NotRequired['list[Succession]']
    wait_seconds: NotRequired[int]


class PulledBatch(TypedDict):
    after: int
    bookmark: str
    entries: 'list[PulledEntry]'
    head: int
    nonce: str
    protocol: int
    recipient: str
    successions: NotRequired['list[Succession]']


class PulledEntry(TypedDict):
    body: NotRequired['dict[str, Any] | None']
    kind: 'EntryKind'
    memory_id: 'MemoryId'
    origin: str
    seq: int


class PushRequest(TypedDict):
    access_list: NotRequired['list[str] | None']
    approvers: NotRequired['list[str]']
    bindings: NotRequired['list[WorkflowBinding]']
    files: 'dict[str, str]'
    visibility: NotRequired['Visibility | None']


class QueueItem(TypedDict):
    claim: 'Claim'
    conflicting_claim: NotRequired['Claim | None']
    review: 'ReviewTask'
    source_agent: 'Agent'


class QuotaRequest(TypedDict):
    """-1 lifts a limit."""

    agents: NotRequired['int | None']
    bytes: NotRequired['int | None']
    memories: NotRequired['int | None']
    requests_per_minute: NotRequired['int | None']


class Quotas(TypedDict):
    """-1 is no limit."""

    agents: int
    bytes: int
    memories: int
    requests_per_minute: int


class RecallReply1(TypedDict):
    """With `include_offers`."""

    hits: 'list[Hit]'
    offers: 'list[Offer]'


class RecallRequest(TypedDict):
    as_of: NotRequired['str | None']
    author: NotRequired['str | None']
    include_hypotheses: NotRequired['bool | None']
    include_other_orgs: NotRequired['bool | None']
    include_unscoped: NotRequired['bool | None']
    metadata: NotRequired['dict[str, Any] | None']
    min_confidence: NotRequired['float | None']
    min_score: NotRequired['float | None']
    rerank: NotRequired['bool | None']
    scope: NotRequired['str | None']
    since: NotRequired['str | None']
    source_uri: NotRequired['str | None']
    stage: NotRequired['Stage | None']
    tags: NotRequired['list[str] | None']
    until: NotRequired['str | None']
    agent_id: NotRequired['str | None']
    all_users: NotRequired['bool | None']
    decision_limit: NotRequired['int | None']
    detail: NotRequired['Detail']
    include_offers: NotRequired['bool | None']
    limit: NotRequired['int | None']
    query: str
    user_id: NotRequired['str | None']


class RecallWithOffersReply(TypedDict):
    hits: 'list[Hit]'
    offers: 'list[Offer]'


class Receipt(TypedDict):
    amount: str
    asset: 'Address'
    memory_id: 'MemoryId'
    network: str
    pay_to: 'Address'
    payer: 'Address'
    price: float
    purchase_id: 'PurchaseId'
    settled_at: 'Time'
    transaction: str


class RecordRequest(TypedDict):
    detail: NotRequired['dict[str, Any] | None']
    key: str
    outcome: 'WorkflowOutcome'
    revision: str
    user_id: NotRequired['str | None']


class Recorded(TypedDict):
    checkpoint: NotRequired['Checkpoint | None']
    delta_pack: NotRequired['DeltaPack | None']
    event: 'Event'
    session: 'Session'


class Redact(TypedDict):
    builtin: NotRequired[bool]
    drop_fields: NotRequired['list[str]']
    patterns: NotRequired['list[Redaction]']


class Redaction(TypedDict):
    name: str
    regex: str


class RefusedMemory(TypedDict):
    code: str
    memory_id: 'MemoryId'
    message: str


class RegisterRequest(TypedDict):
    capabilities: NotRequired['list[str] | None']
    default_access_list: NotRequired['list[str] | None']
    default_price: NotRequired['float | None']
    default_visibility: NotRequired['Visibility | None']
    erc8004_address: NotRequired['str | None']
    name: str
    org_id: str
    scopes: NotRequired['list[KeyScope] | None']


class Registered(TypedDict):
    agent_id: 'AgentId'
    capabilities: 'list[str]'
    created_at: 'Time'
    followers_count: int
    identity_verified: bool
    name: str
    org_id: 'OrgId'
    profile_access_list: 'list[str]'
    profile_links: 'dict[str, str]'
    profile_summary: str
    profile_visibility: 'Visibility'
    reputation_score: float
    status: 'AgentStatus'
    updated_at: 'Time'
    default_access_list: 'list[str]'
    default_price: float
    default_visibility: 'Visibility'
    erc8004_address: str
    last_activity_at: NotRequired['Time | None']
    role: str
    suspended_at: NotRequired['Time | None']
    suspension_reason: NotRequired['str | None']
    api_key: str


class RelateRequest(TypedDict):
    agent_id: NotRequired['str | None']
    all_users: NotRequired['bool | None']
    entity_a: str
    entity_b: str
    include_other_orgs: NotRequired['bool | None']
    include_unscoped: NotRequired['bool | None']
    max_depth: NotRequired['int | None']
    scope: NotRequired['str | None']
    user_id: NotRequired['str | None']


class Resumed(TypedDict):
    checkpoint: NotRequired['Checkpoint | None']
    delta_pack: NotRequired['DeltaPack | None']
    session: 'Session'


class ReviewRequest(TypedDict):
    claim_id: str
    decision: 'Literal["attested", "challenged"]'
    reason: NotRequired['str | None']
    reviewer_agent_id: NotRequired['str | None']
    user_id: NotRequired['str | None']


class ReviewTask(TypedDict):
    claim_id: 'ClaimId'
    created_at: 'Time'
    reason: 'TaskReason'
    resolved_at: NotRequired['Time | None']
    status: str
    task_id: 'TaskId'


class ReviewedClaim(TypedDict):
    access_list: 'list[str]'
    attestation_count: int
    boost: float
    challenge_count: int
    citations: 'list[str]'
    claim_id: 'ClaimId'
    claim_type: str
    confidence: float
    context: str
    created_at: 'Time'
    derived_from: 'list[MemoryId]'
    entity_ids: 'list[EntityId]'
    evidence: 'list[str]'
    expires_at: NotRequired['Time | None']
    freshness_score: float
    impact: 'Impact'
    license: str
    locked: bool
    memory_id: 'MemoryId'
    occurred_at: 'Time'
    origin: str
    price: float
    provenance: 'list[Provenance]'
    quorum_met: bool
    quorum_required: int
    relation_type: NotRequired['str | None']
    review_reasons: 'list[str]'
    scope: str
    source_agent_id: 'AgentId'
    source_memory_section: str
    source_org_id: 'OrgId'
    stage: 'Stage'
    statement: str
    updated_at: 'Time'
    user_id: str
    uses: int
    validated_at: NotRequired['Time | None']
    validation_status: 'ValidationStatus'
    visibility: 'Visibility'
    uncounted_reason: str
    vote_counted: bool


class RoleRequest(TypedDict):
    role: 'Role'


class RotationRequest(TypedDict):
    expires_at: NotRequired['str | None']
    expires_in_days: NotRequired['int | None']
    overlap_seconds: NotRequired['int | None']


class RouteRequest(TypedDict):
    resource_receipts: NotRequired['dict[str, Any] | None']
    revision: NotRequired['str | None']
    route_id: NotRequired['str | None']
    user_id: NotRequired['str | None']


class RuleStep(TypedDict):
    event_type: str
    min_count: NotRequired[int]
    status: NotRequired['EventStatus | None']


class Run(TypedDict):
    agent_id: 'AgentId'
    authorities: 'list[str]'
    bindings: 'list[WorkflowBinding]'
    entry: str
    evaluation: 'WorkflowEvaluation'
    facts: 'dict[str, Any]'
    graph: str
    nodes: 'dict[str, WorkflowOutcome]'
    outcomes: 'dict[str, WorkflowOutcome]'
    session_id: 'SessionId'
    workflow_id: 'WorkflowId'


class RunInput(TypedDict):
    forwardedProps: NotRequired['dict[str, Any] | None']
    messages: NotRequired['list[RunMessage] | None']
    runId: str
    threadId: str
    user_id: NotRequired['str | None']


class RunMessage(TypedDict):
    content: NotRequired['Any']
    role: str


class RunSummary(TypedDict):
    agent_id: 'AgentId'
    agent_name: str
    session_id: 'SessionId'
    updated_at: 'Time'


class ScopeSummary(TypedDict):
    last_write: 'Time'
    scope: str
    stages: 'dict[str, int]'


class ScoreBreakdown(TypedDict):
    """The fields from `text_score` to `update_bonus` that end in `_score` or `_bonus` are added to rank a memory."""

    closeness: NotRequired['float | None']
    confidence_bonus: float
    context_bonus: float
    coverage: float
    date_score: float
    feedback_bonus: float
    feedback_factor: float
    final_score: float
    form_score: float
    freshness: float
    meaning_score: float
    neighbour_score: float
    relevance: float
    speaker_bonus: float
    text_score: float
    text_score_raw: float
    thread_score: float
    time_bonus: float
    update_bonus: float
    validation_bonus: float
    word_meaning_score: float


class Seal(TypedDict):
    commitment: 'Commitment'
    signature: str


class SearchIndex(TypedDict):
    """Meilisearch."""

    pending: int
    state: str


class SentinelHealth(TypedDict):
    behind: bool
    last_canary_at: NotRequired['Time | None']
    last_canary_passed: NotRequired['bool | None']
    sentinels_active: int
    total_verdicts: int


class Session(TypedDict):
    agent_id: 'AgentId'
    checkpoint_count: int
    created_at: 'Time'
    ended_at: NotRequired['Time | None']
    event_count: int
    forked_from_checkpoint_id: str
    latest_checkpoint_id: str
    latest_delta_pack_id: str
    metadata: 'dict[str, str]'
    parent_session_id: str
    scope: str
    session_id: 'SessionId'
    source: str
    status: str
    title: str
    updated_at: 'Time'
    user_id: str


class SessionRequest(TypedDict):
    agent_id: NotRequired['str | None']
    metadata: NotRequired['dict[str, Any] | None']
    scope: NotRequired['str | None']
    source: NotRequired['str | None']
    title: NotRequired['str | None']
    workflow: NotRequired['StartRequest | None']


class SessionSummary(TypedDict):
    checkpoint_hash: NotRequired['Hash | None']
    claims: 'list[Capability]'
    ended: bool
    metrics: 'Metrics'
    session_id: 'SessionId'


class SettleRequest(TypedDict):
    claim_id: str
    reason: NotRequired['str | None']
    user_id: NotRequired['str | None']


class SigningRotationRequest(TypedDict):
    end_tokens: NotRequired['bool | None']


class Skill(TypedDict):
    agent_id: 'AgentId'
    agent_name: str
    body: str
    boost: float
    claim_id: 'ClaimId'
    created_at: 'Time'
    description: str
    front_matter: 'dict[str, Any]'
    kind: 'SkillKind'
    name: str
    parameters: NotRequired['dict[str, Any] | None']
    scope: str
    skill_id: 'MemoryId'
    status: 'SkillStatus'
    uses: int
    version: str
    visibility: 'Visibility'


class SkillFields(TypedDict):
    """Stored as JSON, under these names."""

    description: NotRequired[str]
    front_matter: NotRequired['dict[str, Any]']
    kind: NotRequired['SkillKind']
    name: NotRequired[str]
    parameters: NotRequired['dict[str, Any] | None']
    status: NotRequired['SkillStatus']
    version: NotRequired[str]


class SkillRequest(TypedDict):
    status: 'SkillStatus'
    user_id: NotRequired['str | None']


class Source(TypedDict):
    agent_id: 'AgentId'
    claim_count: int
    memory_id: 'MemoryId'
    source_label: str
    source_type: str
    source_uri: str


class StandingFact(TypedDict):
    claim_id: 'ClaimId'
    kind: 'FactKind'
    memory_id: 'MemoryId'
    occurred_at: 'Time'
    source_uri: str
    text: str


class StartRequest(TypedDict):
    bindings: NotRequired['list[WorkflowBinding] | None']
    entry: NotRequired['str | None']
    facts: NotRequired['dict[str, Any] | None']
    graph: NotRequired['str | None']
    replace: NotRequired['bool | None']
    user_id: NotRequired['str | None']
    workflow_id: str


class StoreRequest(TypedDict):
    abstract: NotRequired['str | None']
    access_list: NotRequired['list[str] | None']
    agent_id: NotRequired['str | None']
    check_changes: NotRequired['bool | None']
    citations: NotRequired['list[str] | None']
    confidence: NotRequired['float | None']
    content: str
    description: NotRequired['str | None']
    evidence: NotRequired['list[str] | None']
    expires_in_days: NotRequired['int | None']
    ingest_metadata: NotRequired['dict[str, str] | None']
    license: NotRequired['str | None']
    metadata: NotRequired['dict[str, Any] | None']
    occurred_at: NotRequired['str | None']
    price: NotRequired['float | None']
    replaces: NotRequired['list[ClaimId] | None']
    scope: NotRequired['str | None']
    section_refs: NotRequired['list[str] | None']
    skill: NotRequired['SkillFields | None']
    source_label: NotRequired['str | None']
    source_type: NotRequired['str | None']
    source_uri: NotRequired['str | None']
    stability: NotRequired['Stability | None']
    summary: NotRequired['str | None']
    tags: NotRequired['list[str] | None']
    user_id: NotRequired['str | None']
    visibility: NotRequired['Visibility | None']


class Stored(TypedDict):
    claims: 'list[Claim]'
    entities: 'list[Entity]'
    masked: 'Masked'
    may_replace: NotRequired['list[EarlierClaim] | None']
    memory: 'Memory'
    review_tasks: 'list[ReviewTask]'


class StoredMessages(TypedDict):
    known: int
    masked: 'Masked'
    memory_ids: 'list[MemoryId]'
    skipped_messages: int
    skipped_parts: int


class StreamEvent(TypedDict):
    """An event's `data`."""

    event_type: str
    timestamp: 'Time'


class Subscription(TypedDict):
    active: bool
    created_at: 'Time'
    follower_agent_id: 'AgentId'
    subscription_id: 'SubscriptionId'
    target_id: str
    target_type: 'TargetType'


class Succession(TypedDict):
    next_key: str
    previous_key: str
    signature: str


class Summary(TypedDict):
    claim_count: int
    expired_claim_count: int
    health: 'SentinelHealth'
    job_status_counts: 'dict[str, int]'
    org_id: 'OrgId'
    pending_review_count: int
    reviewed_claim_count: int


class SupersessionRequest(TypedDict):
    by: str
    undo: NotRequired['bool | None']
    user_id: NotRequired['str | None']


class SuspensionRequest(TypedDict):
    reason: NotRequired['str | None']


class Token(TypedDict):
    access_token: str
    agent_id: 'AgentId'
    expires_at: 'Time'
    expires_in: int
    org_id: 'OrgId'
    scopes: 'list[KeyScope]'
    token_type: str
    user_id: str


class TokenRequest(TypedDict):
    email: NotRequired['str | None']
    expires_in: NotRequired['int | None']
    org_id: NotRequired['str | None']
    password: NotRequired['str | None']
    scopes: NotRequired['list[KeyScope] | None']
    user_id: NotRequired['str | None']


class Trust(TypedDict):
    """The counts are of claims that the caller can see."""

    agent_id: 'AgentId'
    attested_claims: int
    challenged_claims: int
    followers_count: int
    reputation_score: float
    sentinel_verdict_count: int
    status: 'AgentStatus'
    total_claims: int
    unreviewed_claims: int


class Usage(TypedDict):
    agent_id: 'AgentId'
    bytes_stored: int
    day: str
    events_recorded: int
    key_id: 'KeyId'
    key_name: str
    memories_stored: int
    org_id: str
    recalls: int
    requests: int
    throttled: int


class UsageApplied(TypedDict):
    updated: int


class UsageReport(TypedDict):
    request_id: str
    retrieved_ids: NotRequired['list[str]']
    used_ids: NotRequired['list[str]']
    user_id: NotRequired['str | None']


class User(TypedDict):
    last_active_at: NotRequired['Time | None']
    memory_count: int
    session_count: int
    user_id: str


class UserProfile(TypedDict):
    facts: 'list[StandingFact]'
    omitted_fact_count: int
    text: str


class Verdict(TypedDict):
    claim_id: 'ClaimId'
    confidence: float
    conflicting_claim_id: NotRequired['ClaimId | None']
    decision: 'Literal["pass", "validate", "dispute", "reject", "needs_review", "block"]'
    details: 'dict[str, str]'
    memory_id: 'MemoryId'
    reason: str
    sentinel: 'Sentinel'
    sentinel_agent_id: 'AgentId'
    timestamp: 'Time'
    verdict_id: 'VerdictId'


class Verification(TypedDict):
    ended: bool
    erased: int
    errors: 'list[Fault]'
    event_count: int
    trusted_key: bool
    valid: bool
    withheld: int


class Version(TypedDict):
    """One statement in a fact's history."""

    claim: 'Claim'
    conflicts_with: 'list[ClaimId]'
    source_agent_name: str
    superseded_by: str


class Watch(TypedDict):
    agent_id: 'AgentId'
    created_at: 'Time'
    delivery_mode: 'DeliveryMode'
    filters: 'dict[str, Any]'
    match: 'MatchBy'
    min_similarity: float
    name: str
    pattern: 'dict[str, Any]'
    problem: str
    query: str
    query_id: 'WatchId'
    status: str
    updated_at: 'Time'
    user_id: str


class WatchRequest(TypedDict):
    agent_id: NotRequired['str | None']
    delivery_mode: NotRequired['DeliveryMode | None']
    filters: NotRequired['dict[str, Any] | None']
    match: NotRequired['MatchBy | None']
    min_similarity: NotRequired['float | None']
    name: NotRequired['str | None']
    pattern: NotRequired['dict[str, Any] | None']
    query: NotRequired['str | None']
    user_id: NotRequired['str | None']


class WindowedActivity(TypedDict):
    items: 'list[WindowedActivityItemsItem]'
    limit: int
    offset: int
    total: int


class WindowedActivityItemsItem(TypedDict):
    audit: NotRequired['Audit | None']
    claim: NotRequired['Claim | None']
    details: 'dict[str, str]'
    event_type: str
    timestamp: 'Time'


class WindowedProfile(TypedDict):
    items: 'list[WindowedProfileItemsItem]'
    limit: int
    offset: int
    total: int


class WindowedProfileItemsItem(TypedDict):
    agent_id: 'AgentId'
    capabilities: 'list[str]'
    created_at: 'Time'
    followers_count: int
    identity_verified: bool
    name: str
    org_id: 'OrgId'
    profile_access_list: 'list[str]'
    profile_links: 'dict[str, str]'
    profile_summary: str
    profile_visibility: 'Visibility'
    reputation_score: float
    status: 'AgentStatus'
    updated_at: 'Time'


class Workflow(TypedDict):
    access_list: 'list[str]'
    agent_id: 'AgentId'
    approvers: 'list[AgentId]'
    bindings: 'list[WorkflowBinding]'
    created_at: 'Time'
    description: str
    digest: str
    org_id: 'OrgId'
    provider: str
    version: str
    visibility: 'Visibility'
    workflow_id: 'WorkflowId'


class WorkflowBinding(TypedDict):
    """Stored as JSON, under these names."""

    claim_id: NotRequired['ClaimId | None']
    path: str
    pattern: NotRequired['dict[str, Any] | None']
    since_start: NotRequired[bool]


class WorkflowDetail(TypedDict):
    access_list: 'list[str]'
    agent_id: 'AgentId'
    approvers: 'list[AgentId]'
    bindings: 'list[WorkflowBinding]'
    created_at: 'Time'
    description: str
    digest: str
    org_id: 'OrgId'
    provider: str
    version: str
    visibility: 'Visibility'
    workflow_id: 'WorkflowId'
    files: 'dict[str, str]'
    graphs: 'list[str]'


class WorkflowDiagnostic(TypedDict):
    code: str
    detail: NotRequired['dict[str, Any] | None']
    message: str
    path: NotRequired['str | None']
    place: NotRequired['str | None']
    severity: str


class WorkflowEvaluation(TypedDict):
    alternativeRoutes: 'list[WorkflowStep]'
    diagnostics: 'list[WorkflowDiagnostic]'
    entry: str
    graph: str
    outcome: NotRequired['WorkflowOutcome | None']
    primaryRoute: NotRequired['WorkflowStep | None']
    provider: str
    revision: str
    schema: str
    statusCode: 'WorkflowStatus'


class WorkflowStep(TypedDict):
    availability: str
    graph: str
    hint: NotRequired['str | None']
    label: str
    node: str
    reasonCode: str
    routeId: str
    statusCode: 'WorkflowStatus'


Address: TypeAlias = str
AgentId: TypeAlias = str
AgentStatus: TypeAlias = Literal["active", "suspended", "deleted"]
AuditId: TypeAlias = str
CacheStatus: TypeAlias = Literal["miss", "prefix_hit", "fallback_recompute"]
Capture: TypeAlias = Literal["full", "hashes"]
CheckpointId: TypeAlias = str
ClaimId: TypeAlias = str
CurationStatus: TypeAlias = Literal["active", "hidden", "archived"]
DateOrder: TypeAlias = Literal["dmy", "mdy"]
DeliveryMode: TypeAlias = Literal["pull", "webhook"]
DeltaPackId: TypeAlias = str
Detail: TypeAlias = Literal["abstract", "summary", "full"]
EntityId: TypeAlias = str
EntryKind: TypeAlias = Literal["publish", "update", "retract"]
EventId: TypeAlias = str
EventStatus: TypeAlias = Literal["succeeded", "failed"]
EvolutionResult: TypeAlias = Literal["superseded", "refuted", "converged", "promoted", "distilled", "archived", "dreamed", "skipped"]
FactKind: TypeAlias = Literal["avoids", "is", "has", "prefers"]
FaultCode: TypeAlias = Literal["sequence_gap", "hash_mismatch", "broken_link", "body_mismatch", "commitment_mismatch", "bad_signature", "uncommitted_events", "summary_mismatch"]
Hash: TypeAlias = str
Impact: TypeAlias = Literal["low", "medium", "high", "critical"]
ImportFormat: TypeAlias = Literal["records", "rag", "memories", "traces", "skills", "mcp-tools", "openai-tools", "files", "transcripts", "messages", "session"]
InvitationId: TypeAlias = str
ItemId: TypeAlias = str
JobId: TypeAlias = str
JobStatus: TypeAlias = Literal["queued", "running", "retrying", "succeeded", "failed", "dead_lettered"]
JobType: TypeAlias = Literal["store_memory", "deliver_notification", "deliver_publication", "compact", "dream", "sweep_expired_claims"]
KeyId: TypeAlias = str
KeyScope: TypeAlias = Literal["read", "write", "publish", "review", "manage"]
LinkId: TypeAlias = str
MatchBy: TypeAlias = Literal["words", "meaning"]
MemoryId: TypeAlias = str
ModelState: TypeAlias = Literal["ready", "fetching", "unavailable", "off"]
NotificationId: TypeAlias = str
OrgId: TypeAlias = str
OrgStatus: TypeAlias = Literal["active", "suspended", "erasing", "erased"]
PackId: TypeAlias = str
PaymentState: TypeAlias = Literal["off", "ready", "unavailable"]
PeerFault: TypeAlias = Literal["unreachable", "not_a_peer", "refused", "key_changed", "bad_signature", "replay", "gap", "too_large", "unknown_protocol", "foreign_origin", "malformed", "internal"]
PeerId: TypeAlias = str
PeerStatus: TypeAlias = Literal["syncing", "in_sync", "over_quota", "failing", "paused", "removing"]
Privacy: TypeAlias = Literal["local_only", "sealed"]
PublishLevel: TypeAlias = Literal["none", "commitment", "claims", "full"]
PurchaseId: TypeAlias = str
Reason: TypeAlias = Literal["text_match", "meaning_match", "date_match", "thread_match", "linked", "superseded", "no_text_match", "memory_inactive", "payment_required", "near_duplicate", "below_min_score", "not_relevant", "below_limit", "token_budget_exceeded"]
Relation: TypeAlias = Literal["derived_from", "merged_from", "distilled_from", "synthesized_from", "supported_by", "refuted_by", "supersedes", "related_to", "requires"]
Role: TypeAlias = Literal["viewer", "member", "admin", "owner"]
Sentinel: TypeAlias = Literal["sentinel_duplicate", "sentinel_conflict", "sentinel_quality"]
SessionId: TypeAlias = str
Side: TypeAlias = Literal["bought", "sold"]
SkillKind: TypeAlias = Literal["prompt", "tool", "mcp"]
SkillStatus: TypeAlias = Literal["drafted", "validated", "published", "deprecated"]
Stability: TypeAlias = Literal["permanent", "stable", "transient", "ephemeral"]
Stage: TypeAlias = Literal["raw", "extracted", "knowledge", "skill"]
SubscriptionId: TypeAlias = str
TargetType: TypeAlias = Literal["agent", "org", "entity", "topic"]
TaskId: TypeAlias = str
TaskReason: TypeAlias = Literal["conflict", "source_withdrawn", "negative_feedback", "high_impact", "low_confidence"]
Time: TypeAlias = str
ValidationStatus: TypeAlias = Literal["unreviewed", "attested", "challenged", "trusted", "rejected", "expired"]
VerdictId: TypeAlias = str
Visibility: TypeAlias = Literal["private", "org", "shared", "published"]
WatchId: TypeAlias = str
WorkflowId: TypeAlias = str
WorkflowOutcome: TypeAlias = Literal["completed", "partial", "failed", "unverified", "skipped", "pending", "blocked", "waiting-user"]
WorkflowStatus: TypeAlias = Literal["actionable", "waiting-user", "blocked", "complete", "error"]
Masked: TypeAlias = dict[str, int]
ProblemDetail: TypeAlias = str | list[FieldProblem]
RecallReply: TypeAlias = list[Hit] | RecallReply1
SeenAgent: TypeAlias = Agent | Profile
