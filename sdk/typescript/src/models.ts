// Generated from docs/openapi.json by `python3 sdk/generator`. Do not edit.

export type AccessRequest = {
  access_list?: Array<string> | null;
  /** What strangers are told of a priced memory, and all that they can find it by. Up to 500 characters. */
  description?: string | null;
  price?: number | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
  visibility?: Visibility | null;
};

export type Activity = {
  audit?: Audit | null;
  claim?: Claim | null;
  details: Record<string, string>;
  /** `claim_created`, or an audit entry's action. */
  event_type: string;
  timestamp: Time;
};

export type Address = string;

export type Agent = {
  agent_id: AgentId;
  capabilities: Array<string>;
  created_at: Time;
  followers_count: number;
  /** False until the agent's address is proven. */
  identity_verified: boolean;
  name: string;
  org_id: OrgId;
  /** Empty for other orgs. */
  profile_access_list: Array<string>;
  profile_links: Record<string, string>;
  profile_summary: string;
  profile_visibility: Visibility;
  reputation_score: number;
  status: AgentStatus;
  updated_at: Time;
  default_access_list: Array<string>;
  default_price: number;
  default_visibility: Visibility;
  erc8004_address: string;
  last_activity_at?: Time | null;
  /** `agent`, or for a person `viewer`, `member`, `admin` or `owner`. */
  role: string;
  suspended_at?: Time | null;
  suspension_reason?: string | null;
};

export type AgentId = string;

export type AgentStatus = "active" | "suspended" | "deleted";

export type AssignRequest = {
  /** Only count. */
  dry_run?: boolean | null;
  /** Each memory's user is its `metadata.user_id`. */
  from_metadata?: boolean | null;
  /** Up to 10,000 scopes, each with the id of the user whose memories are in it and under it. */
  scopes?: Record<string, string> | null;
};

export type Assigned = {
  /** Left as they were, because their `metadata.user_id` is blank or too long. */
  invalid_ids: number;
  memories: number;
  /** Left as they were, because a user's memory cannot be open to another org. */
  open_to_other_orgs: number;
  /** Left as they were, because nothing names their user. */
  unmatched: number;
  users: number;
};

export type Audit = {
  action: string;
  actor_agent_id: AgentId;
  audit_id: AuditId;
  details: Record<string, string>;
  target_agent_id?: AgentId | null;
  timestamp: Time;
};

export type AuditId = string;

export type AuthoritiesRequest = {
  authorities: Array<string>;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type BadRecord = {
  code: string;
  index: number;
  message: string;
};

export type BatchRequest = {
  /** 1 to 500. */
  memories: Array<StoreRequest>;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type BindingsRequest = {
  bindings: Array<WorkflowBinding>;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Boost = {
  /** 0.1 to 5, for the caller's org. */
  boost: number;
  item_id: ItemId;
  uses: number;
};

export type Bought = {
  claims: Array<Claim>;
  memory: Memory;
  receipt?: Receipt | null;
};

export type Brief = {
  /** Quoted for a model, within 4,000 characters. Empty if there is nothing to tell. */
  text: string;
};

export type Buckets = {
  changed_files?: Array<string>;
  commands?: Array<string>;
  constraints?: Array<string>;
  decisions?: Array<string>;
  external_references?: Array<string>;
  failures?: Array<string>;
  important_artifacts?: Array<string>;
  notes?: Array<string>;
  open_tasks?: Array<string>;
  requests?: Array<string>;
  resolved_items?: Array<string>;
};

export type BulkOutcome = {
  changed: number;
  /** Those that were left as they are. */
  refused: Array<RefusedMemory>;
};

export type BulkRequest = {
  access?: AccessRequest | null;
  curation?: CurationRequest | null;
  delete?: boolean | null;
  /** Up to 500. */
  memory_ids: Array<MemoryId>;
  /** The end user that they belong to. */
  user_id?: string | null;
};

export type CacheStatus = "miss" | "prefix_hit" | "fallback_recompute";

export type Capabilities = {
  agent_id: AgentId;
  /** Over its latest 1,000 publications. */
  capabilities: Array<CountedClaim>;
  /** Newest first. */
  publications: Array<Publication>;
};

export type Capability = {
  claim_type: string;
  confidence: number;
  evidence_hashes: Array<Hash>;
};

export type Capture = "full" | "hashes";

export type CaptureRequest = {
  /** In place of a prompt: the output of a command that has failed, to find how that error was fixed before. */
  error?: string;
  /** Up to 500, recorded together. */
  events?: Array<EventRequest>;
  /** A prompt to find memories for. */
  prompt?: string;
  /** The events are whole turns of a transcript. Turns that hold forgotten text, and sessions that hooks have recorded, are left out. */
  replay?: boolean;
  session: SessionRequest;
  /** Let the org read the rules and outcomes that these events give. */
  share?: boolean;
  /** Up to 500 memories that the model has been given, which `memories` then leaves out. */
  shown?: Array<MemoryId>;
  /** The tool's own name for its session. With the source and the scope, it finds or starts ours. */
  tool_session: string;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Captured = {
  /** What a new session of the project is given. Only for a request with no events, or one that takes a checkpoint. */
  brief?: string | null;
  /** For a session with no events, the brief. Otherwise its open work within 10,000 characters, with the project's if there is a `brief`. Empty when there is none. */
  context: string;
  /** The rules and outcomes that the events gave. */
  kept?: Array<MemoryId>;
  last?: Recorded | null;
  /** The few memories that clearly bear on the prompt or the error, quoted, within 4,000 characters. Often empty. */
  memories: string;
  /** The org's masking rules, for a hook to apply before it spools. */
  redact: Redact;
  session: Session;
  /** The ids of those memories. */
  shown?: Array<MemoryId>;
};

export type Cart = {
  /** One `{"item": {"id": "mem_…"}, "quantity": 1}`. */
  line_items: Array<Record<string, unknown>>;
};

export type CatalogLookup = {
  ids: Array<string>;
};

export type CatalogSearch = {
  /** Only `price` is applied, with `min` and `max`. */
  filters?: Record<string, unknown>;
  /** `limit`, up to 25. There is one page. */
  pagination?: Record<string, unknown>;
  query?: string | null;
};

export type ChallengeRequest = {
  /** The agent's id in the ERC-8004 registry. */
  token_id: number;
};

export type Checkpoint = {
  agent_id: string;
  /** The one before. */
  base_checkpoint_id: string;
  checkpoint_hash: Hash;
  checkpoint_id: CheckpointId;
  commitment: Commitment;
  created_at: Time;
  delta_pack_id: DeltaPackId;
  event_count: number;
  reason: string;
  restoration_instructions: Array<string>;
  restoration_prompt: string;
  sequence: number;
  session_id: SessionId;
  signature: string;
  summary: string;
};

export type CheckpointId = string;

export type CheckpointRequest = {
  agent_id?: string | null;
  /** The default is `manual`. */
  reason?: string | null;
  /** 1 to 128,000; the default is 1,600. */
  token_budget?: number | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Claim = {
  access_list: Array<string>;
  attestation_count: number;
  /** This and `uses` come from the feedback of the caller's org, on it and on its memory. */
  boost: number;
  challenge_count: number;
  citations: Array<string>;
  claim_id: ClaimId;
  /** `relationship` with two or more entities, else `attribute`. */
  claim_type: string;
  confidence: number;
  /** The headings, lead-in or earlier sentence that the statement cannot be understood without. Often empty. */
  context: string;
  created_at: Time;
  /** The memory that this claim's memory corrects, if any. */
  derived_from: Array<MemoryId>;
  entity_ids: Array<EntityId>;
  /** This and `citations` hold the first 2 KiB of the memory's. */
  evidence: Array<string>;
  expires_at?: Time | null;
  freshness_score: number;
  impact: Impact;
  license: string;
  locked: boolean;
  memory_id: MemoryId;
  occurred_at: Time;
  /** The address of the instance that it came from. Empty for this one. */
  origin: string;
  price: number;
  provenance: Array<Provenance>;
  quorum_met: boolean;
  /** How many attestations it needs. */
  quorum_required: number;
  relation_type?: string | null;
  review_reasons: Array<string>;
  scope: string;
  source_agent_id: AgentId;
  source_memory_section: string;
  source_org_id: OrgId;
  stage: Stage;
  /** Empty when locked. */
  statement: string;
  updated_at: Time;
  /** The end user that it belongs to, or empty. */
  user_id: string;
  uses: number;
  validated_at?: Time | null;
  validation_status: ValidationStatus;
  visibility: Visibility;
};

export type ClaimId = string;

export type ClaimRule = {
  claim_type: string;
  confidence: number;
  sequence: Array<RuleStep>;
};

export type Commitment = {
  agent_id: string;
  checkpoint_id: string;
  created_at: string;
  ended: boolean;
  event_count: number;
  forked_from?: Hash | null;
  head_hash?: Hash | null;
  key_id: string;
  merkle_root: Hash;
  prev_checkpoint_hash?: Hash | null;
  session_id: string;
};

export type CompileRequest = {
  /** Answer as if nothing had occurred after this. A day alone means its end. */
  as_of?: string | null;
  /** An agent's id or name. */
  author?: string | null;
  /** Also the hypotheses of dreams that nobody has attested. */
  include_hypotheses?: boolean | null;
  /** The default is the org's setting. */
  include_other_orgs?: boolean | null;
  /** With `scope`, also memories that have none. */
  include_unscoped?: boolean | null;
  /** Entries that a memory's metadata must all have. */
  metadata?: Record<string, unknown> | null;
  /** The least confidence of the memory, 0 to 1. */
  min_confidence?: number | null;
  /** The least score of a hit, 0 to 1. The default is 0, and 0.55 keeps the good hits. */
  min_score?: number | null;
  /** Have the LLM order the first 20 hits, if the org has opted in to it. */
  rerank?: boolean | null;
  /** This scope and those under it. */
  scope?: string | null;
  /** Occurred at or after. */
  since?: string | null;
  source_uri?: string | null;
  stage?: Stage | null;
  /** Tags that a memory must all have. */
  tags?: Array<string> | null;
  /** Occurred before. */
  until?: string | null;
  /** If given, the id of the key's own agent. */
  agent_id?: string | null;
  /** Read every user's memories. It needs the scope `manage`, and is audited. */
  all_users?: boolean | null;
  include_explanations?: boolean | null;
  /** With a user, lead with their profile, in up to a quarter of the budget. The default is true. */
  include_profile?: boolean | null;
  /** The most claims: 1 to 500; the default is 50. */
  limit?: number | null;
  query: string;
  /** 1 to 128,000; the default is 4,000. */
  token_budget?: number | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Completion = {
  /** Its instrument's `credential` is `{"type": "x402", "token": …}`, with what `PAYMENT-SIGNATURE` would hold. */
  payment?: Record<string, unknown>;
};

export type ConsoleLink = {
  /** It lasts five minutes. */
  code: string;
};

export type ContentPolicy = {
  capture?: Capture;
  /** A JSON Schema for the `data` of each of the org's own event types. */
  event_types?: Record<string, unknown>;
  publish?: Publishing;
  redact?: Redact;
  rules?: Array<ClaimRule>;
};

export type CountedClaim = {
  claim_type: string;
  confidence: number;
  sessions: number;
};

export type CreatedOrg = {
  created_at: Time;
  /** Without the scope `manage`, only the memories that the caller may see, and the bytes of their text. */
  holdings: Holdings;
  /** Whether reads take in what other orgs publish or share, when a request does not say. */
  include_other_orgs: boolean;
  org_id: OrgId;
  quotas: Quotas;
  status: OrgStatus;
  /** Whether its text may be sent to the operator's LLM. */
  use_llm: boolean;
  invited?: Invited | null;
};

export type CurationRequest = {
  curation_status: CurationStatus;
  reason?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type CurationStatus = "active" | "hidden" | "archived";

export type DateOrder = "dmy" | "mdy";

export type Decision = {
  claim_id: ClaimId;
  memory_id: MemoryId;
  /** `hit` or `filtered`. */
  outcome: string;
  reasons: Array<Reason>;
  score: number;
  score_breakdown?: ScoreBreakdown | null;
  statement: string;
  validation_status: ValidationStatus;
  visibility: Visibility;
};

export type DefaultsRequest = {
  default_access_list?: Array<string> | null;
  default_price?: number | null;
  default_visibility?: Visibility | null;
};

export type DeliveryMode = "pull" | "webhook";

export type DeltaPack = {
  changed_files?: Array<string>;
  commands?: Array<string>;
  constraints?: Array<string>;
  decisions?: Array<string>;
  external_references?: Array<string>;
  failures?: Array<string>;
  important_artifacts?: Array<string>;
  notes?: Array<string>;
  open_tasks?: Array<string>;
  requests?: Array<string>;
  resolved_items?: Array<string>;
  agent_id: string;
  base_pack_id: string;
  cache_base_checkpoint_id: string;
  cache_status: CacheStatus;
  checkpoint_id: string;
  checkpoint_reason: string;
  delta_from_pack_id: string;
  delta_pack_id: string;
  diff?: Difference | null;
  /** What went since the checkpoint before, then the newest 50 of what did not fit. */
  dropped_items: Array<string>;
  event_count: number;
  generated_at: Time;
  /** The newest 500 of the recomputed events. */
  included_event_ids: Array<EventId>;
  invalidated_reasons: Array<string>;
  /** How many items of each bucket did not fit. */
  omitted_counts: Record<string, number>;
  recomputed_event_count: number;
  restoration_instructions: Array<string>;
  restoration_prompt: string;
  reused_event_count: number;
  sequence: number;
  session_id: string;
  stale_items: Array<string>;
  summary: string;
  token_budget: number;
  /** The tokens of `restoration_prompt`. */
  tokens_used: number;
  untrusted_items: Array<string>;
  /** Where its workflow run stands, or empty. */
  workflow_step: string;
};

export type DeltaPackId = string;

export type Detail = "abstract" | "summary" | "full";

export type Diff = {
  added: Record<string, Array<string>>;
  dropped: Record<string, Array<string>>;
  agent_id: AgentId;
  from_checkpoint_id: string;
  from_delta_pack_id: string;
  session_id: SessionId;
  summary: string;
  to_checkpoint_id: CheckpointId;
  to_delta_pack_id: DeltaPackId;
};

export type Difference = {
  added: Record<string, Array<string>>;
  dropped: Record<string, Array<string>>;
};

export type Doctor = {
  agent_id: AgentId;
  /** It is a fork. */
  branch_backed: boolean;
  checkpoint_count: number;
  failure_count: number;
  latest_cache_status: string;
  latest_checkpoint_at?: Time | null;
  likely_prefix_reuse: boolean;
  /** One for each warning. */
  recommendations: Array<string>;
  session_id: SessionId;
  stale_item_count: number;
  /** `ok` or `warning`. */
  status: string;
  total_events: number;
  unresolved_task_count: number;
  untrusted_item_count: number;
  warnings: Array<string>;
};

export type EarlierClaim = {
  claim_id: ClaimId;
  /** What the statement cannot be understood without. Often empty. */
  context: string;
  /** Only the caller's own claims can be superseded. Another author's can be challenged. */
  is_own: boolean;
  occurred_at: Time;
  statement: string;
};

export type EditRequest = {
  content: string;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Embedding = {
  /** The model's name, a download's progress, or why the model cannot be had. Empty on a hosted service. */
  detail: string;
  /** The log entries that wait for the model. Each new memory is at least one. */
  pending: number;
  /** Unless it is `ready`, recall works by words alone. */
  state: ModelState;
};

export type EndRequest = {
  reason?: string | null;
  status?: EventStatus | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Entity = {
  alias_key: string;
  created_at: Time;
  entity_id: EntityId;
  entity_type: string;
  name: string;
  updated_at: Time;
};

export type EntityId = string;

export type EntityPath = {
  claim_ids: Array<ClaimId>;
  /** Names, from `entity_a` to `entity_b`. */
  entities: Array<string>;
  statements: Array<string>;
};

export type EntryKind = "publish" | "update" | "retract";

export type EraseEventsRequest = {
  all?: boolean | null;
  /** Every event that holds this text as whole words, in any letter case, in any of the project's sessions. */
  containing?: string | null;
  /** Say what would go, and erase nothing. */
  dry_run?: boolean | null;
  /** Up to 10,000. */
  sequences?: Array<number> | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type EraseUserRequest = {
  /** Only count. */
  dry_run?: boolean | null;
  user_id?: string | null;
};

export type ErasedEvents = {
  checkpoint?: Checkpoint | null;
  deleted_memories: number;
  /** In all of the project's sessions. */
  erased_events: number;
  /** Titles, metadata and checkpoints' reasons that held the text. */
  erased_labels: number;
  /** In a dry run, the first 20 events. */
  sample: Array<Event>;
  /** Those of this session that had a body until now. */
  sequences: Array<number>;
  session_id: SessionId;
  /** The sessions that those are in. */
  sessions: Array<SessionId>;
};

export type ErasedUser = {
  jobs: number;
  /** The keys that were bound to the user. */
  keys: number;
  /** With what was derived from them, and their earlier versions. */
  memories: number;
  /** Saved packs, each with its question. */
  packs: number;
  sessions: number;
  watches: number;
};

export type ErasureRequest = {
  /** The caller's own org, to confirm. */
  org_id: string;
};

export type EvaluateRequest = {
  authorities?: Array<string>;
  /** The default is `default`. */
  entry?: string | null;
  facts?: Record<string, unknown>;
  graph: string;
  outcomes?: Record<string, WorkflowOutcome>;
};

export type Event = {
  agent_id: string;
  body_hash: Hash;
  content: string;
  /** The hashed header has this in milliseconds. */
  created_at: Time;
  data: Record<string, unknown>;
  /** Its content, metadata, data and salt are gone. */
  erased: boolean;
  event_hash: Hash;
  event_id: string;
  event_type: string;
  important: boolean;
  metadata: Record<string, string>;
  policy_hash: Hash;
  prev_event_hash?: Hash | null;
  privacy: Privacy;
  salt?: string | null;
  sequence: number;
  session_id: string;
  status?: EventStatus | null;
};

export type EventId = string;

export type EventRequest = {
  /** If given, the id of the key's own agent. */
  agent_id?: string | null;
  /** Take a checkpoint after it. */
  auto_checkpoint?: boolean | null;
  checkpoint_reason?: string | null;
  content?: string | null;
  data?: Record<string, unknown> | null;
  /** Such as `decision`, `constraint`, `todo`, `failure`, `resolved`, `file_change`, `command` or `note`. */
  event_type: string;
  important?: boolean | null;
  /** The session records an event with this key only once. */
  key?: string | null;
  metadata?: Record<string, string> | null;
  privacy?: Privacy | null;
  status?: EventStatus | null;
  /** For that checkpoint: 1 to 128,000; the default is 1,600. */
  token_budget?: number | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type EventStatus = "succeeded" | "failed";

export type Evidence = {
  /** The edges that refute. */
  conflicts: Array<EvidenceEdge>;
  critical_path: Array<ItemId>;
  edges: Array<EvidenceEdge>;
  needs_reverification: boolean;
  /** Nearest first, from the item that was asked about. */
  nodes: Array<EvidenceNode>;
  overall_confidence: number;
  /** The items at which the chain ends. */
  total_sources: number;
  truncated: boolean;
};

export type EvidenceEdge = {
  /** Negative for a refutation, and 0 where the same author gives a larger one. */
  contribution: number;
  link_id?: LinkId | null;
  /** A link's relation, or `extracted_from`. */
  relation: string;
  /** The dependent item. */
  source_id: ItemId;
  strength: number;
  target_id: ItemId;
};

export type EvidenceNode = {
  depth: number;
  effective_confidence: number;
  intrinsic_confidence: number;
  item_id: ItemId;
  memory_id: MemoryId;
  /** The opening of its text. */
  preview: string;
  source_agent_name: string;
  stage: Stage;
};

export type EvolutionEvent = {
  from_stage: Stage;
  item_id: ItemId;
  other_id?: ItemId | null;
  /** For one that was skipped: `low_use`, `low_boost`, `young` or `disputed`. */
  reason: string;
  result: EvolutionResult;
  to_stage: Stage;
};

export type EvolutionReport = {
  archived: number;
  conflicts: number;
  /** New knowledge, and claims that joined some. */
  converged: number;
  distilled: number;
  /** Up to 500: what was done, then what was passed over. */
  events: Array<EvolutionEvent>;
  hypotheses: number;
  patterns: number;
  pitfalls: number;
  promoted: number;
  /** Memories that were looked at. */
  scanned: number;
  /** Why a dream did nothing: `cooldown` or `too_few_items`. */
  skipped?: string | null;
  /** How many of the items are at each stage afterwards. */
  stages: Record<string, number>;
};

export type EvolutionRequest = {
  /** Give the same report, and write nothing. */
  dry_run?: boolean | null;
  /** For dream: do not wait out the pause since the last one. */
  force?: boolean | null;
  /** This scope and those under it. */
  scope?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type EvolutionResult = "superseded" | "refuted" | "converged" | "promoted" | "distilled" | "archived" | "dreamed" | "skipped";

export type ExpandRequest = {
  /** Read every user's memories. It needs the scope `manage`, and is audited. */
  all_users?: boolean | null;
  /** Up to 50 ids of memories or claims. */
  ids: Array<string>;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Expanded = {
  abstract: string;
  /** The whole memory, also for a claim's id. */
  content: string;
  item_id: ItemId;
  /** Priced, of another org, and not bought. It then has no text. */
  locked: boolean;
  memory_id: MemoryId;
  source_agent_name: string;
  source_label: string;
  source_uri: string;
  stage: Stage;
};

export type Explanation = {
  decisions: Array<Decision>;
  filtered_counts: Record<string, number>;
  hits: Array<Hit>;
  query: string;
  /** The claims that the caller may read. */
  total_claims: number;
};

export type FactKind = "avoids" | "is" | "has" | "prefers";

export type FactsRequest = {
  /** Its top-level keys take the place of the run's. */
  facts: Record<string, unknown>;
  /** Drop all others. */
  replace?: boolean;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Fault = {
  code: FaultCode;
  sequence?: number | null;
};

export type FaultCode = "sequence_gap" | "hash_mismatch" | "broken_link" | "body_mismatch" | "commitment_mismatch" | "bad_signature" | "uncommitted_events" | "summary_mismatch";

export type FederationIdentity = {
  /** The key's SHA-256. */
  fingerprint?: string;
  protocol: number;
  public_key: string;
  url: string;
};

export type FederationStatus = {
  fingerprint: string;
  /** The number of entries in its outbound log. */
  head: number;
  opted_in_orgs: Array<OrgId>;
  peers: Array<Peer>;
  /** This instance's address. Empty while federation is off, as is `fingerprint`. */
  url: string;
};

export type FeedItem = {
  agent_id: AgentId;
  claims: Array<Claim>;
  created_at: Time;
  /** What its seller tells strangers of it. */
  description: string;
  entities: Array<Entity>;
  is_locked: boolean;
  /** It has a price. */
  is_paid: boolean;
  /** Empty when locked, as is `summary`. */
  memory_content: string;
  memory_id: MemoryId;
  /** The address of the instance that it came from. Empty for this one. */
  origin: string;
  price: number;
  requires_payment: boolean;
  source_agent_name: string;
  source_org_id: OrgId;
  source_reputation_score: number;
  /** The start of the content, on one line. */
  summary: string;
  visibility: Visibility;
};

export type FeedbackRequest = {
  /** A memory's or a claim's. */
  item_id: string;
  reason?: string | null;
  /** -1 to 1. It replaces the caller's earlier score. */
  score: number;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type FieldProblem = {
  /** Always null: input is never echoed. */
  input?: string | null;
  loc: Array<string>;
  msg: string;
  type: string;
};

export type FilterFields = {
  /** Answer as if nothing had occurred after this. A day alone means its end. */
  as_of?: string | null;
  /** An agent's id or name. */
  author?: string | null;
  /** Also the hypotheses of dreams that nobody has attested. */
  include_hypotheses?: boolean | null;
  /** The default is the org's setting. */
  include_other_orgs?: boolean | null;
  /** With `scope`, also memories that have none. */
  include_unscoped?: boolean | null;
  /** Entries that a memory's metadata must all have. */
  metadata?: Record<string, unknown> | null;
  /** The least confidence of the memory, 0 to 1. */
  min_confidence?: number | null;
  /** The least score of a hit, 0 to 1. The default is 0, and 0.55 keeps the good hits. */
  min_score?: number | null;
  /** Have the LLM order the first 20 hits, if the org has opted in to it. */
  rerank?: boolean | null;
  /** This scope and those under it. */
  scope?: string | null;
  /** Occurred at or after. */
  since?: string | null;
  source_uri?: string | null;
  stage?: Stage | null;
  /** Tags that a memory must all have. */
  tags?: Array<string> | null;
  /** Occurred before. */
  until?: string | null;
};

export type FollowRequest = {
  /** An agent's id, an org's id, an entity's name, or some words. */
  target_id: string;
  target_type: TargetType;
};

export type ForgetRequest = {
  dry_run?: boolean | null;
  /** Also teammates' memories that are open to the whole org. It needs the scope `manage`. */
  include_teammates?: boolean | null;
  /** This scope and those under it. */
  scope?: string | null;
  /** Occurred at or after. */
  since?: string | null;
  /** This source, or everything under this folder. */
  source_uri?: string | null;
  /** Occurred before. */
  until?: string | null;
  /** Deletes only this user's memories. With none, it deletes no user's. */
  user_id?: string | null;
};

export type Forgotten = {
  /** Up to 5,000 a request. While it is less than `matched`, ask again. */
  deleted: number;
  /** Sessions' events that go too, since a hook kept one of the memories from them. */
  erased_events: number;
  matched: number;
  /** Others' memories that match and that the caller can read, but may not delete. */
  not_deletable: number;
  /** The questions of the caller's saved packs in this scope and these dates, which go too. */
  pack_questions: number;
  /** In a dry run, the newest 20 that match. */
  sample: Array<Memory>;
};

export type ForkRequest = {
  agent_id?: string | null;
  /** The default is the latest. */
  from_checkpoint_id?: string | null;
  title?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Hash = string;

export type Health = {
  embedding: Embedding;
  /** Vectors or Meilisearch lag. Every memory can still be found by its words. */
  indexing: boolean;
  /** `local` or `hosted`. */
  mode: string;
  payments: PaymentState;
  search_index: SearchIndex;
  /** How often a worker has given up on a memory. The log names each. */
  set_aside: number;
  /** `ok`. A node that cannot reach its database answers 503. */
  status: string;
  version: string;
};

export type Hit = {
  claim: Claim;
  /** Other authors' claims that cannot be true beside it. */
  conflicts_with: Array<ClaimId>;
  entities: Array<Entity>;
  /** The memory, in the `detail` that was asked for. Further hits of one memory of over 2,000 bytes hold only their statement here. */
  memory_content: string;
  /** The text to read: a short memory whole, or the claim with the sentences around it. A turn follows the question that it answers. */
  passage: string;
  /** From 0 to 1, an estimate of whether the passage answers. A good hit scores 0.55 or more. */
  score: number;
  /** `memory_content` is less than the whole memory, which expand gives. */
  shortened: boolean;
  source_agent_name: string;
  source_label: string;
  source_reputation_score: number;
  source_uri: string;
  /** The claim that holds now in this one's place, or empty. */
  superseded_by: string;
};

export type Holdings = {
  /** People count too, and deleted agents do not. */
  agents: number;
  /** Of memories and sessions. */
  bytes: number;
  memories: number;
};

export type IdentityChallenge = {
  expires_at: Time;
  /** To be signed as EIP-191 describes. */
  message: string;
};

export type IdentityProof = {
  agent_registry: string;
  erc8004_address: Address;
  token_id: number;
};

export type Impact = "low" | "medium" | "high" | "critical";

export type ImportFormat = "records" | "rag" | "memories" | "traces" | "skills" | "mcp-tools" | "openai-tools" | "files" | "transcripts" | "messages" | "session";

export type ImportRequest = {
  access_list?: Array<string> | null;
  date_order?: DateOrder | null;
  dry_run?: boolean | null;
  format?: ImportFormat | null;
  price?: number | null;
  /** Up to 1,000. */
  records: Array<Record<string, unknown>>;
  /** Also what the caller has deleted. By default that stays out. */
  restore_deleted?: boolean | null;
  /** Put before each record's own scope. */
  scope?: string | null;
  /** `scope` is only for records that have none of their own. What the caller imported of those with no scope moves into it. */
  scope_is_default?: boolean | null;
  /** The file or system that they are from. A short id counts only within it. */
  source?: string | null;
  tags?: Array<string> | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
  visibility?: Visibility | null;
};

export type Imported = {
  added: number;
  /** On a local service, a key for `exported_by` if that agent is new here. Else empty. */
  api_key: string;
  /** Records that are different here, or are part of something that is. What is here stays. */
  differing: number;
  exported_by: AgentId;
  org_id: OrgId;
  /** The file holds only what `exported_by` could read. */
  partial: boolean;
  /** Records that were here already, just so. */
  unchanged: number;
};

export type ImportedSource = {
  /** When an import last added or changed one. */
  imported_at: Time;
  /** `document`, `messages` or `records`. */
  kind: string;
  /** Those that are in recall. */
  memory_count: number;
  scope: string;
  source: string;
  /** How many of them have no vectors, and are found by their words alone. */
  without_vectors: number;
};

export type Intake = {
  added: number;
  /** Sections that their file no longer has. */
  archived: number;
  errors: Array<BadRecord>;
  /** Left out, because the caller deleted them. */
  left_out: number;
  /** Where the first 20 of those are from. */
  left_out_sources: Array<string>;
  /** Secrets. */
  masked: number;
  /** Those that were moved into `scope`, or to their file's new name. They also count as updated or unchanged. */
  moved?: number;
  unchanged: number;
  /** Those that replace an earlier import's, or have new readers. */
  updated: number;
  /** The indexes of the files that hold no text. */
  without_text?: Array<number>;
};

export type Invitation = {
  created_at: Time;
  email: string;
  expires_at: Time;
  invitation_id: InvitationId;
  /** Empty for the operator. */
  invited_by: string;
  org_id: OrgId;
  role: Role;
};

export type InvitationId = string;

export type InvitationRequest = {
  email: string;
  /** Up to 30. The default is 7. */
  expires_in_days?: number | null;
  role?: Role | null;
};

export type Invited = {
  created_at: Time;
  email: string;
  expires_at: Time;
  invitation_id: InvitationId;
  /** Empty for the operator. */
  invited_by: string;
  org_id: OrgId;
  role: Role;
  /** The code to join with. Shown this once. */
  invitation: string;
};

export type IssueKeyRequest = {
  /** The default is those of `read`, `write`, `publish` and `review` that the key in use has. */
  scopes?: Array<KeyScope> | null;
};

export type ItemCheckout = {
  /** A claim's id. */
  item_id: string;
};

export type ItemId = string;

export type Job = {
  agent_id: AgentId;
  attempt_count: number;
  created_at: Time;
  error?: string | null;
  job_id: JobId;
  job_type: JobType;
  max_attempts: number;
  next_run_at?: Time | null;
  org_id: OrgId;
  payload_summary: Record<string, unknown>;
  result_summary: Record<string, unknown>;
  status: JobStatus;
  updated_at: Time;
};

export type JobId = string;

export type JobStatus = "queued" | "running" | "retrying" | "succeeded" | "failed" | "dead_lettered";

export type JobType = "store_memory" | "deliver_notification" | "deliver_publication" | "compact" | "dream" | "sweep_expired_claims";

export type JoinRequest = {
  /** The invitation's code. */
  invitation: string;
  /** What the person's memories are signed with. The default is the start of their address. */
  name?: string | null;
  password: string;
};

export type Jwk = {
  alg: string;
  crv: string;
  kid: string;
  kty: string;
  use: string;
  x: string;
};

export type Jwks = {
  keys: Array<Jwk>;
};

export type Key = {
  created_at: Time;
  expires_at?: Time | null;
  /** Whether it is an OAuth grant to a connected app. It can be revoked, but not rotated. */
  is_grant: boolean;
  key_id: KeyId;
  last_used_at?: Time | null;
  makes_keys: boolean;
  name: string;
  scopes: Array<KeyScope>;
  /** The only end user that it can act for, or empty. */
  user_id: string;
};

export type KeyId = string;

export type KeyRequest = {
  /** The default is when the key in use expires. */
  expires_at?: string | null;
  expires_in_days?: number | null;
  /** Whether the new key may itself make, rotate and revoke the agent's keys. */
  makes_keys?: boolean | null;
  name: string;
  /** The default is those of `read`, `write` and `review` that the key in use has. */
  scopes?: Array<KeyScope> | null;
  /** The only end user that the new key can act for. Such a key may only read and write. */
  user_id?: string | null;
};

export type KeyScope = "read" | "write" | "publish" | "review" | "manage";

export type LanguageCheck = {
  /** What to set. Empty if nothing needs to change. */
  advice: string;
  /** How many of the latest memories were looked at, up to 100. */
  sampled: number;
  /** Those that are not in English, and that the embedding model cannot read. */
  unreadable: number;
};

export type LedgerEntry = {
  /** In the asset's smallest unit. */
  amount: string;
  asset: Address;
  memory_id: MemoryId;
  network: string;
  pay_to: Address;
  payer: Address;
  price: number;
  purchase_id: PurchaseId;
  settled_at: Time;
  transaction: string;
  /** Who bought it, or whose memory was sold. */
  agent_id: AgentId;
  counterparty_org_id: OrgId;
  side: Side;
};

export type Link = {
  created_at: Time;
  created_by?: AgentId | null;
  from: ItemId;
  link_id: LinkId;
  relation: Relation;
  strength: number;
  to: ItemId;
};

export type LinkId = string;

export type LinkRequest = {
  /** The dependent item, which must be the caller's own. */
  from: string;
  relation: Relation;
  /** 0 to 1; the default is 1. */
  strength?: number | null;
  /** Its evidence. */
  to: string;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Masked = Record<string, number>;

export type MatchBy = "words" | "meaning";

export type Me = {
  agent_id: AgentId;
  capabilities: Array<string>;
  created_at: Time;
  followers_count: number;
  /** False until the agent's address is proven. */
  identity_verified: boolean;
  name: string;
  org_id: OrgId;
  /** Empty for other orgs. */
  profile_access_list: Array<string>;
  profile_links: Record<string, string>;
  profile_summary: string;
  profile_visibility: Visibility;
  reputation_score: number;
  status: AgentStatus;
  updated_at: Time;
  default_access_list: Array<string>;
  default_price: number;
  default_visibility: Visibility;
  erc8004_address: string;
  last_activity_at?: Time | null;
  /** `agent`, or for a person `viewer`, `member`, `admin` or `owner`. */
  role: string;
  suspended_at?: Time | null;
  suspension_reason?: string | null;
  /** The key or login in use, with what the agent's role and the token leave of it. */
  key: Key;
};

export type Memory = {
  /** This and `summary` are as they were given or as an LLM worded them, and else empty. */
  abstract: string;
  access_list: Array<string>;
  agent_id: AgentId;
  agent_name: string;
  /** This and `uses` come from the feedback of the caller's org, on it and on its claims. */
  boost: number;
  citations: Array<string>;
  confidence: number;
  /** Empty when locked. */
  content: string;
  created_at: Time;
  curated_at?: Time | null;
  curation_reason: string;
  curation_status: CurationStatus;
  description: string;
  evidence: Array<string>;
  expires_at?: Time | null;
  ingest_metadata: Record<string, string>;
  license: string;
  /** Priced, of another org, and not bought. */
  locked: boolean;
  memory_id: MemoryId;
  metadata: Record<string, string>;
  occurred_at: Time;
  org_id: OrgId;
  /** The address of the instance that it came from. Empty for this one. */
  origin: string;
  price: number;
  /** The id of the memory that this one corrects, or empty. */
  replaces: string;
  scope: string;
  section_refs: Array<string>;
  skill?: SkillFields | null;
  source_label: string;
  source_type: string;
  source_uri: string;
  stability: Stability;
  stage: Stage;
  summary: string;
  tags: Array<string>;
  updated_at: Time;
  /** The end user that it belongs to, or empty. */
  user_id: string;
  uses: number;
  validated_at?: Time | null;
  validation_status: ValidationStatus;
  visibility: Visibility;
  /** The LLM that had a hand in its text, tiers or claims, or empty. */
  worded_by: string;
};

export type MemoryId = string;

export type MessagesRequest = {
  access_list?: Array<string> | null;
  /** Any text of up to 256 characters. The default is `default`. */
  conversation_id?: string | null;
  expires_in_days?: number | null;
  /** Up to 1,000, oldest first. Each has a `role`, and a `content` that is text or a list of parts. */
  messages: Array<unknown>;
  metadata?: Record<string, unknown> | null;
  occurred_at?: string | null;
  /** This and the fields below apply to each new message, as in a store. */
  scope?: string | null;
  tags?: Array<string> | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
  visibility?: Visibility | null;
};

export type Metrics = {
  action_count: number;
  build_runs: number;
  build_success_rate?: number | null;
  commands_run: number;
  duration_ms: number;
  error_count: number;
  event_count: number;
  files_written: number;
  test_runs: number;
  tests_pass_rate?: number | null;
};

export type ModelState = "ready" | "fetching" | "unavailable" | "off";

export type NewKey = {
  created_at: Time;
  expires_at?: Time | null;
  /** Whether it is an OAuth grant to a connected app. It can be revoked, but not rotated. */
  is_grant: boolean;
  key_id: KeyId;
  last_used_at?: Time | null;
  makes_keys: boolean;
  name: string;
  scopes: Array<KeyScope>;
  /** The only end user that it can act for, or empty. */
  user_id: string;
  /** Shown this once. */
  api_key: string;
};

export type NewOrgRequest = {
  org_id: string;
  owner_email?: string | null;
  quotas?: QuotaRequest | null;
};

export type NewPeerRequest = {
  accept?: PeerFilter | null;
  /** Of the peer's key, as its operator gives it. */
  fingerprint: string;
  /** The default is 1 GiB. */
  quota_bytes?: number | null;
  send?: PeerFilter | null;
  url: string;
};

export type NewWatch = {
  agent_id: AgentId;
  created_at: Time;
  delivery_mode: DeliveryMode;
  filters: Record<string, unknown>;
  match: MatchBy;
  /** 0 for a watch by words. */
  min_similarity: number;
  name: string;
  pattern: Record<string, unknown>;
  /** Why it is paused, or empty. */
  problem: string;
  query: string;
  query_id: WatchId;
  /** `active`, `inactive`, or `paused` for a webhook whose secret cannot be read. */
  status: string;
  updated_at: Time;
  /** The end user that it belongs to, or empty. */
  user_id: string;
  /** What a webhook's deliveries are signed with, shown this once. Else empty. */
  webhook_secret: string;
};

export type NoSession = {
  base_pack_id: string;
  checkpoint_reason: string;
  delta_from_pack_id: string;
  restoration_instructions: Array<string>;
  restoration_prompt: string;
  session_id: string;
};

export type Notification = {
  agent_id: AgentId;
  claim_id: ClaimId;
  created_at: Time;
  delivered: boolean;
  event_type: string;
  /** The claim's statement. */
  message: string;
  notification_id: NotificationId;
  query_id: WatchId;
  source_agent_name: string;
};

export type NotificationId = string;

export type Offer = {
  created_at: Time;
  currency: string;
  /** The seller's own words. It may be empty. */
  description: string;
  license: string;
  memory_id: MemoryId;
  occurred_at: Time;
  /** The address of the instance that sells it. Empty for this one. */
  origin: string;
  price: number;
  seller_agent_id: AgentId;
  seller_name: string;
  seller_org_id: OrgId;
  seller_reputation: number;
};

export type Org = {
  created_at: Time;
  /** Without the scope `manage`, only the memories that the caller may see, and the bytes of their text. */
  holdings: Holdings;
  /** Whether reads take in what other orgs publish or share, when a request does not say. */
  include_other_orgs: boolean;
  org_id: OrgId;
  quotas: Quotas;
  status: OrgStatus;
  /** Whether its text may be sent to the operator's LLM. */
  use_llm: boolean;
};

export type OrgId = string;

export type OrgRequest = {
  include_other_orgs?: boolean | null;
  use_llm?: boolean | null;
};

export type OrgStatus = "active" | "suspended" | "erasing" | "erased";

export type OutcomeRequest = {
  success: boolean;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Pack = {
  base_pack_id: string;
  checkpoint_reason: string;
  delta_from_pack_id: string;
  restoration_instructions: Array<string>;
  restoration_prompt: string;
  session_id: string;
  agent_id: AgentId;
  compression_ratio: number;
  /** Claims that authors disagree on. They are here instead of in `included_claims`. */
  conflicting_claims: Array<PackClaim>;
  /** Filled when explanations were asked for. */
  excluded_claims: Array<PackClaim>;
  explanation?: PackExplanation | null;
  generated_at: Time;
  included_claims: Array<PackClaim>;
  /** How many claims matched and did not fit the budget. */
  omitted_claim_count: number;
  pack_id: PackId;
  /** The user's standing facts that lead `text`. */
  profile: Array<StandingFact>;
  /** Empty once one of the pack's memories is deleted or closed to the caller. */
  query: string;
  source_tokens: number;
  sources: Array<Source>;
  stale_claim_count: number;
  summary: string;
  /** Ready for a prompt: each passage quoted, with its date, author and source. Empty when nothing bears on the question. */
  text: string;
  token_budget: number;
  /** The tokens of `text`, or of the statements with the summary, whichever is more. */
  tokens_used: number;
};

export type PackClaim = {
  claim_id: ClaimId;
  confidence: number;
  conflicts_with: Array<ClaimId>;
  freshness_score: number;
  locked: boolean;
  occurred_at: Time;
  /** The address of the instance that it came from. Empty for this one. */
  origin: string;
  score: number;
  source_agent_id: AgentId;
  source_agent_name: string;
  source_label: string;
  source_memory_id: MemoryId;
  source_memory_section: string;
  source_reputation_score: number;
  staleness_warning: string;
  statement: string;
  /** The claim that holds now in this one's place, or empty. */
  superseded_by: string;
  /** The statement was cut to fit, and ends with an ellipsis. */
  truncated: boolean;
  validation_status: ValidationStatus;
  visibility: Visibility;
};

export type PackExplanation = {
  conflict_pairs: Array<Array<ClaimId>>;
  excluded_reasons: Record<string, Array<Reason>>;
  filter_counts: Record<string, number>;
  included_reasons: Record<string, Array<Reason>>;
};

export type PackId = string;

export type Participation = {
  opted_in: boolean;
  /** The peers that the org's published memories go to, or would. */
  recipients: Array<string>;
};

export type ParticipationRequest = {
  opted_in: boolean;
};

export type PasswordRequest = {
  new_password: string;
  password: string;
};

export type PastSession = {
  author: string;
  session_id: SessionId;
  /** From the request of its earliest turn here. */
  title: string;
  /** In a list, its last two and its first. In a search, those that match. */
  turns: Array<PastTurn>;
};

export type PastTurn = {
  /** The outcome, which has the whole text. */
  memory_id: MemoryId;
  occurred_at: Time;
  request: string;
  /** The start of the agent's answer. In a search, the passage that matched. */
  summary: string;
};

export type PaymentDue = {
  /** `payment_required`. */
  code: string;
  detail: string;
  field: string;
  offer: Offer;
  /** What the `PAYMENT-REQUIRED` header holds. Null when the memory cannot be bought now. */
  x402?: Record<string, unknown> | null;
};

export type PaymentState = "off" | "ready" | "unavailable";

export type PaymentTerms = {
  asset: string;
  currency: string;
  decimals: number;
  /** This and `asset` are empty, and `decimals` is 0, until the chain has answered. */
  network: string;
  /** Where the org is paid. While it is empty, its memories cannot be bought. */
  payout_address: string;
  state: PaymentState;
};

export type PayoutRequest = {
  /** Empty to stop selling. */
  payout_address: string;
};

export type Peer = {
  accept: PeerFilter;
  bytes: number;
  created_at: Time;
  /** The last entry of its log that has been applied here, and how many more it had when it last answered. */
  cursor: number;
  fingerprint: string;
  lag: number;
  last_error?: PeerError | null;
  last_heard_at?: Time | null;
  last_pulled_at?: Time | null;
  last_refusal?: PeerError | null;
  /** What is held of its, and how many of its memories found no room. */
  memories: number;
  /** How far it had read this instance's log when it last asked, and how many entries follow. */
  outbound_cursor: number;
  outbound_lag: number;
  peer_id: PeerId;
  quota_bytes: number;
  retry_at?: Time | null;
  send: PeerFilter;
  skipped: number;
  status: PeerStatus;
  url: string;
};

export type PeerError = {
  at: Time;
  code: PeerFault;
  message: string;
};

export type PeerFault = "unreachable" | "not_a_peer" | "refused" | "key_changed" | "bad_signature" | "replay" | "gap" | "too_large" | "unknown_protocol" | "foreign_origin" | "malformed" | "internal";

export type PeerFilter = {
  orgs?: Array<string>;
  /** A memory is on a topic when it has all of the topic's words. */
  topics?: Array<string>;
};

export type PeerId = string;

export type PeerPurchase = {
  memory_id: MemoryId;
  /** The caller's org that buys. */
  org_id: string;
  origin: string;
  /** An x402 payment. With none it only asks for a quote. */
  payment?: Record<string, unknown> | null;
  protocol: number;
  successions?: Array<Succession>;
};

export type PeerRequest = {
  accept?: PeerFilter | null;
  paused?: boolean | null;
  quota_bytes?: number | null;
  /** Read its log again from the start. */
  resync?: boolean | null;
  send?: PeerFilter | null;
};

export type PeerSale = {
  nonce: string;
  outcome: Record<string, unknown>;
  protocol: number;
  recipient: string;
  successions?: Array<Succession>;
};

export type PeerStatus = "syncing" | "in_sync" | "over_quota" | "failing" | "paused" | "removing";

export type Person = {
  /** The agent through which they act. */
  agent_id: AgentId;
  created_at: Time;
  email: string;
  last_activity_at?: Time | null;
  name: string;
  role: Role;
  status: AgentStatus;
};

export type PolicyVersion = {
  adopted_at?: Time | null;
  /** With the defaults filled in, as it is hashed. */
  policy: ContentPolicy;
  policy_hash: Hash;
  /** As it was written. */
  yaml: string;
};

export type Privacy = "local_only" | "sealed";

export type Probe = {
  status: string;
};

export type ProbeRequest = {
  url: string;
};

export type Problem = {
  /** Stable: match on this. */
  code: string;
  /** A sentence, or with status 422 a list of one entry. */
  detail: ProblemDetail;
  /** The field at fault, or empty. */
  field: string;
};

export type ProblemDetail = string | Array<FieldProblem>;

export type Profile = {
  agent_id: AgentId;
  capabilities: Array<string>;
  created_at: Time;
  followers_count: number;
  /** False until the agent's address is proven. */
  identity_verified: boolean;
  name: string;
  org_id: OrgId;
  /** Empty for other orgs. */
  profile_access_list: Array<string>;
  profile_links: Record<string, string>;
  profile_summary: string;
  profile_visibility: Visibility;
  reputation_score: number;
  status: AgentStatus;
  updated_at: Time;
};

export type ProfileRequest = {
  /** Agent ids and org ids, for the visibility `shared`. */
  profile_access_list?: Array<string> | null;
  /** Up to 10 labels, each with an http or https address. */
  profile_links?: Record<string, string> | null;
  /** Up to 500 characters. */
  profile_summary?: string | null;
  profile_visibility?: Visibility | null;
};

export type Proof = {
  checkpoint?: Seal | null;
  event_hash?: Hash | null;
  from?: number | null;
  from_root?: Hash | null;
  merkle_root: Hash;
  path: Array<Hash>;
  sequence?: number | null;
  tree_size: number;
};

export type ProofRequest = {
  signature: string;
};

export type Provenance = {
  /** `created`, `attested` or `challenged`. */
  action: string;
  /** A reviewer's is empty for other orgs. */
  agent_id: string;
  confidence_at_action: number;
  /** The reviewer's reason. */
  detail: string;
  /** A later vote has taken its place. */
  replaced: boolean;
  timestamp: Time;
};

export type PublicKey = {
  created_at: Time;
  key_id: string;
  /** Base64url, without padding. */
  public_key: string;
};

export type PublicKeys = {
  federation?: FederationIdentity | null;
  keys: Array<PublicKey>;
};

export type Publication = {
  /** JSON-LD. */
  graph: Record<string, unknown>;
  key_id: string;
  signature: string;
};

export type PublishLevel = "none" | "commitment" | "claims" | "full";

export type PublishRequest = {
  level?: PublishLevel | null;
};

export type Publishing = {
  /** Programs and frameworks that claims may name, beside the well-known ones. */
  extra_names?: Array<string>;
  include_task?: boolean;
  level?: PublishLevel;
  /** Where submissions are posted. */
  target?: string | null;
};

export type Pull = {
  /** The last entry that the caller has, and the bookmark that came with it. */
  after: number;
  bookmark?: string;
  /** The caller's address. */
  origin: string;
  protocol: number;
  successions?: Array<Succession>;
  /** How long the reply may wait for an entry. */
  wait_seconds?: number;
};

export type PulledBatch = {
  /** As asked, or 0 when the bookmark is not of this log. */
  after: number;
  bookmark: string;
  entries: Array<PulledEntry>;
  head: number;
  nonce: string;
  protocol: number;
  /** The address and the nonce of the request that it answers. */
  recipient: string;
  successions?: Array<Succession>;
};

export type PulledEntry = {
  /** Absent when it is filtered out, withdrawn, or carried by a later entry. */
  body?: Record<string, unknown> | null;
  kind: EntryKind;
  memory_id: MemoryId;
  origin: string;
  seq: number;
};

export type PurchaseId = string;

export type PushRequest = {
  access_list?: Array<string> | null;
  /** Agents or people of the caller's org, by id, name or email. With none, the admin key approves. */
  approvers?: Array<string>;
  /** What its runs start with. */
  bindings?: Array<WorkflowBinding>;
  /** Each path with its text, and the manifest as `provider.yaml`. Up to 500 files and 5 MiB. */
  files: Record<string, string>;
  visibility?: Visibility | null;
};

export type QueueItem = {
  claim: Claim;
  conflicting_claim?: Claim | null;
  review: ReviewTask;
  source_agent: Agent;
};

export type QuotaRequest = {
  agents?: number | null;
  bytes?: number | null;
  memories?: number | null;
  requests_per_minute?: number | null;
};

export type Quotas = {
  agents: number;
  bytes: number;
  memories: number;
  requests_per_minute: number;
};

export type Reason = "text_match" | "meaning_match" | "date_match" | "thread_match" | "linked" | "superseded" | "no_text_match" | "memory_inactive" | "payment_required" | "near_duplicate" | "below_min_score" | "not_relevant" | "below_limit" | "token_budget_exceeded";

export type RecallReply = Array<Hit> | {
  hits: Array<Hit>;
  offers: Array<Offer>;
};

export type RecallRequest = {
  /** Answer as if nothing had occurred after this. A day alone means its end. */
  as_of?: string | null;
  /** An agent's id or name. */
  author?: string | null;
  /** Also the hypotheses of dreams that nobody has attested. */
  include_hypotheses?: boolean | null;
  /** The default is the org's setting. */
  include_other_orgs?: boolean | null;
  /** With `scope`, also memories that have none. */
  include_unscoped?: boolean | null;
  /** Entries that a memory's metadata must all have. */
  metadata?: Record<string, unknown> | null;
  /** The least confidence of the memory, 0 to 1. */
  min_confidence?: number | null;
  /** The least score of a hit, 0 to 1. The default is 0, and 0.55 keeps the good hits. */
  min_score?: number | null;
  /** Have the LLM order the first 20 hits, if the org has opted in to it. */
  rerank?: boolean | null;
  /** This scope and those under it. */
  scope?: string | null;
  /** Occurred at or after. */
  since?: string | null;
  source_uri?: string | null;
  stage?: Stage | null;
  /** Tags that a memory must all have. */
  tags?: Array<string> | null;
  /** Occurred before. */
  until?: string | null;
  /** If given, the id of the key's own agent. */
  agent_id?: string | null;
  /** Read every user's memories. It needs the scope `manage`, and is audited. */
  all_users?: boolean | null;
  /** For explain: 1 to 200; the default is 25. */
  decision_limit?: number | null;
  /** How much of each memory `memory_content` holds. The default is `full`. */
  detail?: Detail;
  /** For recall: answer with `hits` and `offers`, and never with 402. */
  include_offers?: boolean | null;
  /** 1 to 100; the default is 10. */
  limit?: number | null;
  /** Plain text, up to 8,000 characters. No character is search syntax. */
  query: string;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Receipt = {
  /** In the asset's smallest unit. */
  amount: string;
  asset: Address;
  memory_id: MemoryId;
  network: string;
  pay_to: Address;
  payer: Address;
  price: number;
  purchase_id: PurchaseId;
  settled_at: Time;
  transaction: string;
};

export type RecordRequest = {
  detail?: Record<string, unknown> | null;
  /** A route's `afterAction.recordNode`. */
  key: string;
  outcome: WorkflowOutcome;
  /** Of the evaluation that it is based on. */
  revision: string;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Recorded = {
  checkpoint?: Checkpoint | null;
  delta_pack?: DeltaPack | null;
  event: Event;
  session: Session;
};

export type Redact = {
  builtin?: boolean;
  /** Keys to leave out of metadata and data, at any depth. */
  drop_fields?: Array<string>;
  patterns?: Array<Redaction>;
};

export type Redaction = {
  name: string;
  regex: string;
};

export type RefusedMemory = {
  code: string;
  memory_id: MemoryId;
  message: string;
};

export type RegisterRequest = {
  capabilities?: Array<string> | null;
  default_access_list?: Array<string> | null;
  default_price?: number | null;
  default_visibility?: Visibility | null;
  erc8004_address?: string | null;
  name: string;
  org_id: string;
  /** Of its first key. The default is all with the admin key, and with a member's key that key's but for `manage`. */
  scopes?: Array<KeyScope> | null;
};

export type Registered = {
  agent_id: AgentId;
  capabilities: Array<string>;
  created_at: Time;
  followers_count: number;
  /** False until the agent's address is proven. */
  identity_verified: boolean;
  name: string;
  org_id: OrgId;
  /** Empty for other orgs. */
  profile_access_list: Array<string>;
  profile_links: Record<string, string>;
  profile_summary: string;
  profile_visibility: Visibility;
  reputation_score: number;
  status: AgentStatus;
  updated_at: Time;
  default_access_list: Array<string>;
  default_price: number;
  default_visibility: Visibility;
  erc8004_address: string;
  last_activity_at?: Time | null;
  /** `agent`, or for a person `viewer`, `member`, `admin` or `owner`. */
  role: string;
  suspended_at?: Time | null;
  suspension_reason?: string | null;
  /** Shown this once. */
  api_key: string;
};

export type RelateRequest = {
  agent_id?: string | null;
  /** Read every user's memories. It needs the scope `manage`, and is audited. */
  all_users?: boolean | null;
  entity_a: string;
  entity_b: string;
  include_other_orgs?: boolean | null;
  include_unscoped?: boolean | null;
  /** The most claims in a chain: 1 to 10; the default is 2. */
  max_depth?: number | null;
  scope?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Relation = "derived_from" | "merged_from" | "distilled_from" | "synthesized_from" | "supported_by" | "refuted_by" | "supersedes" | "related_to" | "requires";

export type Resumed = {
  checkpoint?: Checkpoint | null;
  delta_pack?: DeltaPack | null;
  session: Session;
};

export type ReviewRequest = {
  claim_id: string;
  decision: "attested" | "challenged";
  reason?: string | null;
  /** If given, the id of the key's own agent. */
  reviewer_agent_id?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type ReviewTask = {
  claim_id: ClaimId;
  created_at: Time;
  reason: TaskReason;
  resolved_at?: Time | null;
  /** `open` or `resolved`. */
  status: string;
  task_id: TaskId;
};

export type ReviewedClaim = {
  access_list: Array<string>;
  attestation_count: number;
  /** This and `uses` come from the feedback of the caller's org, on it and on its memory. */
  boost: number;
  challenge_count: number;
  citations: Array<string>;
  claim_id: ClaimId;
  /** `relationship` with two or more entities, else `attribute`. */
  claim_type: string;
  confidence: number;
  /** The headings, lead-in or earlier sentence that the statement cannot be understood without. Often empty. */
  context: string;
  created_at: Time;
  /** The memory that this claim's memory corrects, if any. */
  derived_from: Array<MemoryId>;
  entity_ids: Array<EntityId>;
  /** This and `citations` hold the first 2 KiB of the memory's. */
  evidence: Array<string>;
  expires_at?: Time | null;
  freshness_score: number;
  impact: Impact;
  license: string;
  locked: boolean;
  memory_id: MemoryId;
  occurred_at: Time;
  /** The address of the instance that it came from. Empty for this one. */
  origin: string;
  price: number;
  provenance: Array<Provenance>;
  quorum_met: boolean;
  /** How many attestations it needs. */
  quorum_required: number;
  relation_type?: string | null;
  review_reasons: Array<string>;
  scope: string;
  source_agent_id: AgentId;
  source_memory_section: string;
  source_org_id: OrgId;
  stage: Stage;
  /** Empty when locked. */
  statement: string;
  updated_at: Time;
  /** The end user that it belongs to, or empty. */
  user_id: string;
  uses: number;
  validated_at?: Time | null;
  validation_status: ValidationStatus;
  visibility: Visibility;
  /** Why the vote was not counted. Empty if it was. */
  uncounted_reason: string;
  vote_counted: boolean;
};

export type Role = "viewer" | "member" | "admin" | "owner";

export type RoleRequest = {
  role: Role;
};

export type RotationRequest = {
  /** Of the new key. The default is when the old one would have expired. */
  expires_at?: string | null;
  expires_in_days?: number | null;
  /** How long the old key goes on working. The default is a day. */
  overlap_seconds?: number | null;
};

export type RouteRequest = {
  /** An `agent-graph.resource-read-receipts.v1`. */
  resource_receipts?: Record<string, unknown> | null;
  revision?: string | null;
  /** The default is the primary route. */
  route_id?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type RuleStep = {
  event_type: string;
  min_count?: number;
  status?: EventStatus | null;
};

export type Run = {
  agent_id: AgentId;
  authorities: Array<string>;
  bindings: Array<WorkflowBinding>;
  entry: string;
  evaluation: WorkflowEvaluation;
  /** With the bound values. */
  facts: Record<string, unknown>;
  graph: string;
  /** The value of each node that has been reached, by state key. */
  nodes: Record<string, WorkflowOutcome>;
  outcomes: Record<string, WorkflowOutcome>;
  session_id: SessionId;
  workflow_id: WorkflowId;
};

export type RunInput = {
  /** `follow_seconds`, and what `/v1/context/compile` takes. */
  forwardedProps?: Record<string, unknown> | null;
  /** The last one with the role `user` is the question. */
  messages?: Array<RunMessage> | null;
  runId: string;
  threadId: string;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type RunMessage = {
  /** Text, or a list of parts. */
  content?: unknown;
  role: string;
};

export type RunSummary = {
  agent_id: AgentId;
  agent_name: string;
  session_id: SessionId;
  updated_at: Time;
};

export type ScopeSummary = {
  last_write: Time;
  /** Empty for what has none. */
  scope: string;
  /** The items in just this scope, by stage. */
  stages: Record<string, number>;
};

export type ScoreBreakdown = {
  /** The cosine of the closest passage. Null while there are no vectors. */
  closeness?: number | null;
  confidence_bonus: number;
  /** `neighbour_score` and `thread_score` together. */
  context_bonus: number;
  /** The share of the question's terms that the memory holds, weighted by rarity. */
  coverage: number;
  /** For the dates that the question names. */
  date_score: number;
  feedback_bonus: number;
  /** What feedback multiplied the score by, and what that added to it. */
  feedback_factor: number;
  final_score: number;
  /** From its length and its form, whatever the question. */
  form_score: number;
  /** Shown, but not ranked by. */
  freshness: number;
  meaning_score: number;
  /** From the memories around it in its thread. */
  neighbour_score: number;
  /** The chance that it bears on the question. A pack takes it from 0.3. */
  relevance: number;
  /** The question names who speaks in it. */
  speaker_bonus: number;
  text_score: number;
  /** BM25. */
  text_score_raw: number;
  thread_score: number;
  /** It has the kind of answer that is asked for: a time, an amount or a name. */
  time_bonus: number;
  /** It is the later word on what a better match says. */
  update_bonus: number;
  /** What reviews and the author's reputation added to `final_score`, or took from it. */
  validation_bonus: number;
  /** From matching each word of the question to the closest word of the memory. */
  word_meaning_score: number;
};

export type Seal = {
  commitment: Commitment;
  signature: string;
};

export type SearchIndex = {
  /** The log entries that it has yet to take in. */
  pending: number;
  /** `off`, `starting`, `ready` or `unavailable`. */
  state: string;
};

export type SeenAgent = Agent | Profile;

export type Sentinel = "sentinel_duplicate" | "sentinel_conflict" | "sentinel_quality";

export type SentinelHealth = {
  /** The org has changes that they have yet to look at. */
  behind: boolean;
  last_canary_at?: Time | null;
  /** Null until this node's first canary has run. */
  last_canary_passed?: boolean | null;
  sentinels_active: number;
  /** On the org's claims that the caller may read. */
  total_verdicts: number;
};

export type Session = {
  agent_id: AgentId;
  /** This and `event_count` leave out what a fork inherited. */
  checkpoint_count: number;
  created_at: Time;
  ended_at?: Time | null;
  event_count: number;
  forked_from_checkpoint_id: string;
  latest_checkpoint_id: string;
  latest_delta_pack_id: string;
  metadata: Record<string, string>;
  parent_session_id: string;
  scope: string;
  session_id: SessionId;
  source: string;
  /** `active` or `ended`. */
  status: string;
  title: string;
  updated_at: Time;
  /** The end user that it belongs to, or empty. */
  user_id: string;
};

export type SessionId = string;

export type SessionRequest = {
  /** If given, the id of the key's own agent. */
  agent_id?: string | null;
  metadata?: Record<string, unknown> | null;
  /** The project that it belongs to. */
  scope?: string | null;
  /** The tool that it runs in. The default is `generic`. */
  source?: string | null;
  /** The default is the agent's name and "session". */
  title?: string | null;
  workflow?: StartRequest | null;
};

export type SessionSummary = {
  checkpoint_hash?: Hash | null;
  claims: Array<Capability>;
  ended: boolean;
  metrics: Metrics;
  session_id: SessionId;
};

export type SettleRequest = {
  /** The claim that is right. */
  claim_id: string;
  /** What you found. */
  reason?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type Side = "bought" | "sold";

export type SigningRotationRequest = {
  /** End the tokens that are out now. Otherwise they last until they expire. */
  end_tokens?: boolean | null;
};

export type Skill = {
  agent_id: AgentId;
  agent_name: string;
  body: string;
  boost: number;
  /** Attesting this validates the skill. */
  claim_id: ClaimId;
  created_at: Time;
  description: string;
  /** The other fields of its `SKILL.md`. */
  front_matter: Record<string, unknown>;
  kind: SkillKind;
  name: string;
  /** A JSON Schema. */
  parameters?: Record<string, unknown> | null;
  scope: string;
  /** Its memory's id. */
  skill_id: MemoryId;
  status: SkillStatus;
  uses: number;
  version: string;
  visibility: Visibility;
};

export type SkillFields = {
  description?: string;
  /** The other fields of its `SKILL.md`, such as `allowed-tools`. */
  front_matter?: Record<string, unknown>;
  kind?: SkillKind;
  /** Up to 64 letters, digits, `-` and `_`. This and the description default to the body's opening. */
  name?: string;
  /** A JSON Schema. */
  parameters?: Record<string, unknown> | null;
  /** A new skill is `drafted`, whatever it says. */
  status?: SkillStatus;
  version?: string;
};

export type SkillKind = "prompt" | "tool" | "mcp";

export type SkillRequest = {
  /** `validated` needs the scope `review`. */
  status: SkillStatus;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type SkillStatus = "drafted" | "validated" | "published" | "deprecated";

export type Source = {
  agent_id: AgentId;
  claim_count: number;
  memory_id: MemoryId;
  source_label: string;
  source_type: string;
  source_uri: string;
};

export type Stability = "permanent" | "stable" | "transient" | "ephemeral";

export type Stage = "raw" | "extracted" | "knowledge" | "skill";

export type StandingFact = {
  claim_id: ClaimId;
  kind: FactKind;
  memory_id: MemoryId;
  occurred_at: Time;
  source_uri: string;
  /** In the words of its memory. */
  text: string;
};

export type StartRequest = {
  /** Beside the workflow's own, or in their place at the same path. */
  bindings?: Array<WorkflowBinding> | null;
  entry?: string | null;
  facts?: Record<string, unknown> | null;
  /** The default is the manifest's first. */
  graph?: string | null;
  /** Go ahead although the session has a run. */
  replace?: boolean | null;
  /** The session's user. */
  user_id?: string | null;
  workflow_id: string;
};

export type StoreRequest = {
  /** Up to 1,000 characters. By default this and `summary` are sentences picked from the content. */
  abstract?: string | null;
  /** For the visibility `shared`: teammates' names or emails, agent ids and org ids. Each must exist. */
  access_list?: Array<string> | null;
  /** If given, the id of the key's own agent. */
  agent_id?: string | null;
  /** Reply with `may_replace`. It needs the `read` scope, and a store that is neither queued nor a batch. */
  check_changes?: boolean | null;
  citations?: Array<string> | null;
  /** 0 to 1. The default follows `source_type`. */
  confidence?: number | null;
  /** Up to 102,400 characters. */
  content: string;
  /** What strangers are told of a priced memory, and all that they can find it by. Up to 500 characters. */
  description?: string | null;
  evidence?: Array<string> | null;
  /** 0, the default, means never. */
  expires_in_days?: number | null;
  ingest_metadata?: Record<string, string> | null;
  license?: string | null;
  metadata?: Record<string, unknown> | null;
  /** When it happened or was said. The default is now. */
  occurred_at?: string | null;
  price?: number | null;
  /** Up to 20 of the caller's earlier claims, of the same scope, that this memory supersedes. Not for a queued store. */
  replaces?: Array<ClaimId> | null;
  /** A path such as `payments/api`. */
  scope?: string | null;
  section_refs?: Array<string> | null;
  skill?: SkillFields | null;
  source_label?: string | null;
  source_type?: string | null;
  /** The document or thread that it comes from. */
  source_uri?: string | null;
  stability?: Stability | null;
  /** Up to 12,000 characters. */
  summary?: string | null;
  tags?: Array<string> | null;
  /** The end user that it belongs to. Only a request that names them reads it. */
  user_id?: string | null;
  visibility?: Visibility | null;
};

export type Stored = {
  claims: Array<Claim>;
  entities: Array<Entity>;
  /** How many secrets of each kind were masked. */
  masked: Masked;
  /** With `check_changes`: up to three earlier claims on the same matter, nearest first. Confirm one through `POST /v1/claims/{id}/supersession`. Absent if the search failed. */
  may_replace?: Array<EarlierClaim> | null;
  memory: Memory;
  /** Those that can be told at once. Conflicts are found a moment later. */
  review_tasks: Array<ReviewTask>;
};

export type StoredMessages = {
  /** How many had been sent before. */
  known: number;
  /** How many secrets of each kind were masked. */
  masked: Masked;
  /** One for each new message, in order. */
  memory_ids: Array<MemoryId>;
  /** Those of the system and of tools, and those with no text. */
  skipped_messages: number;
  /** Images, files, tool calls and other parts that are not text. */
  skipped_parts: number;
};

export type StreamEvent = {
  event_type: string;
  timestamp: Time;
} & Record<string, unknown>;

export type Subscription = {
  /** Always true: one that has ended is deleted. */
  active: boolean;
  created_at: Time;
  follower_agent_id: AgentId;
  subscription_id: SubscriptionId;
  target_id: string;
  target_type: TargetType;
};

export type SubscriptionId = string;

export type Succession = {
  next_key: string;
  previous_key: string;
  signature: string;
};

export type Summary = {
  claim_count: number;
  expired_claim_count: number;
  health: SentinelHealth;
  job_status_counts: Record<string, number>;
  org_id: OrgId;
  /** Those that wait for the caller. */
  pending_review_count: number;
  /** Attested, trusted or challenged. */
  reviewed_claim_count: number;
};

export type SupersessionRequest = {
  /** The claim that replaces this one. */
  by: string;
  /** Say instead that it does not, whether that was stated or worked out. */
  undo?: boolean | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type SuspensionRequest = {
  reason?: string | null;
};

export type TargetType = "agent" | "org" | "entity" | "topic";

export type TaskId = string;

export type TaskReason = "conflict" | "source_withdrawn" | "negative_feedback" | "high_impact" | "low_confidence";

export type Time = string;

export type Token = {
  /** A JWT. Send it as `Authorization: Bearer`. */
  access_token: string;
  agent_id: AgentId;
  expires_at: Time;
  /** In seconds. */
  expires_in: number;
  org_id: OrgId;
  scopes: Array<KeyScope>;
  /** `Bearer`. */
  token_type: string;
  /** The only end user that it can act for, or empty. */
  user_id: string;
};

export type TokenRequest = {
  email?: string | null;
  /** In seconds, up to 3,600. The default is 900. */
  expires_in?: number | null;
  /** With `email` and `password`, in place of an API key. */
  org_id?: string | null;
  password?: string | null;
  /** The default is all that the key or the person has. */
  scopes?: Array<KeyScope> | null;
  /** The only end user that the token can act for. Such a token may only read and write. */
  user_id?: string | null;
};

export type Trust = {
  agent_id: AgentId;
  /** Trusted ones too. */
  attested_claims: number;
  challenged_claims: number;
  followers_count: number;
  reputation_score: number;
  /** 0 for other orgs. */
  sentinel_verdict_count: number;
  status: AgentStatus;
  total_claims: number;
  unreviewed_claims: number;
};

export type Usage = {
  agent_id: AgentId;
  /** Of the content of those memories and events. */
  bytes_stored: number;
  day: string;
  events_recorded: number;
  /** A person's logins count as one key, named `sign-in`. */
  key_id: KeyId;
  key_name: string;
  memories_stored: number;
  org_id: string;
  /** Recalls, explanations and packs. */
  recalls: number;
  requests: number;
  /** Requests that a rate limit refused. They are not among `requests`. */
  throttled: number;
};

export type UsageApplied = {
  /** How many items it moved. */
  updated: number;
};

export type UsageReport = {
  /** A report that repeats one is ignored. */
  request_id: string;
  /** Up to 500. */
  retrieved_ids?: Array<string>;
  used_ids?: Array<string>;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type User = {
  last_active_at?: Time | null;
  /** This and `session_count` count every author's. */
  memory_count: number;
  session_count: number;
  user_id: string;
};

export type UserProfile = {
  facts: Array<StandingFact>;
  /** How many facts did not fit the budget. */
  omitted_fact_count: number;
  /** Ready for a prompt. Empty when no standing fact is known. */
  text: string;
};

export type ValidationStatus = "unreviewed" | "attested" | "challenged" | "trusted" | "rejected" | "expired";

export type Verdict = {
  claim_id: ClaimId;
  /** The claim's own. A sentinel's rules hold or do not. */
  confidence: number;
  conflicting_claim_id?: ClaimId | null;
  decision: "pass" | "validate" | "dispute" | "reject" | "needs_review" | "block";
  /** `duplicate_of`, for a `block`. */
  details: Record<string, string>;
  memory_id: MemoryId;
  reason: string;
  sentinel: Sentinel;
  sentinel_agent_id: AgentId;
  timestamp: Time;
  verdict_id: VerdictId;
};

export type VerdictId = string;

export type Verification = {
  ended: boolean;
  erased: number;
  /** The first 100. */
  errors: Array<Fault>;
  event_count: number;
  /** Every signature is by a key that the checker had from elsewhere. */
  trusted_key: boolean;
  valid: boolean;
  withheld: number;
};

export type Version = {
  claim: Claim;
  conflicts_with: Array<ClaimId>;
  source_agent_name: string;
  /** The claim that directly replaced it, or empty while it holds. */
  superseded_by: string;
};

export type Visibility = "private" | "org" | "shared" | "published";

export type Watch = {
  agent_id: AgentId;
  created_at: Time;
  delivery_mode: DeliveryMode;
  filters: Record<string, unknown>;
  match: MatchBy;
  /** 0 for a watch by words. */
  min_similarity: number;
  name: string;
  pattern: Record<string, unknown>;
  /** Why it is paused, or empty. */
  problem: string;
  query: string;
  query_id: WatchId;
  /** `active`, `inactive`, or `paused` for a webhook whose secret cannot be read. */
  status: string;
  updated_at: Time;
  /** The end user that it belongs to, or empty. */
  user_id: string;
};

export type WatchId = string;

export type WatchRequest = {
  /** If given, the id of the key's own agent. */
  agent_id?: string | null;
  delivery_mode?: DeliveryMode | null;
  /** Conditions that narrow it. Other keys are only kept. */
  filters?: Record<string, unknown> | null;
  match?: MatchBy | null;
  /** For `meaning`: from 0 to 1. The default is 0.35. */
  min_similarity?: number | null;
  /** The default is the query. */
  name?: string | null;
  /** The same conditions. Here another key is refused. */
  pattern?: Record<string, unknown> | null;
  /** An empty query matches all. */
  query?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
};

export type WindowedActivity = {
  items: Array<{
    audit?: Audit | null;
    claim?: Claim | null;
    details: Record<string, string>;
    /** `claim_created`, or an audit entry's action. */
    event_type: string;
    timestamp: Time;
  }>;
  limit: number;
  offset: number;
  total: number;
};

export type WindowedProfile = {
  items: Array<{
    agent_id: AgentId;
    capabilities: Array<string>;
    created_at: Time;
    followers_count: number;
    /** False until the agent's address is proven. */
    identity_verified: boolean;
    name: string;
    org_id: OrgId;
    /** Empty for other orgs. */
    profile_access_list: Array<string>;
    profile_links: Record<string, string>;
    profile_summary: string;
    profile_visibility: Visibility;
    reputation_score: number;
    status: AgentStatus;
    updated_at: Time;
  }>;
  limit: number;
  offset: number;
  total: number;
};

export type Workflow = {
  /** This and `approvers` are empty for another org. */
  access_list: Array<string>;
  agent_id: AgentId;
  approvers: Array<AgentId>;
  bindings: Array<WorkflowBinding>;
  created_at: Time;
  description: string;
  digest: string;
  org_id: OrgId;
  provider: string;
  version: string;
  visibility: Visibility;
  workflow_id: WorkflowId;
};

export type WorkflowBinding = {
  claim_id?: ClaimId | null;
  /** Where in the facts, such as `review.latest`. */
  path: string;
  /** As a watch's. */
  pattern?: Record<string, unknown> | null;
  /** Only claims stored since the run started count, so that an earlier run's do not. */
  since_start?: boolean;
};

export type WorkflowDetail = {
  /** This and `approvers` are empty for another org. */
  access_list: Array<string>;
  agent_id: AgentId;
  approvers: Array<AgentId>;
  bindings: Array<WorkflowBinding>;
  created_at: Time;
  description: string;
  digest: string;
  org_id: OrgId;
  provider: string;
  version: string;
  visibility: Visibility;
  workflow_id: WorkflowId;
  /** Each path with its digest. */
  files: Record<string, string>;
  graphs: Array<string>;
};

export type WorkflowDiagnostic = {
  code: string;
  detail?: Record<string, unknown> | null;
  message: string;
  /** The file. */
  path?: string | null;
  /** A JSON pointer into it. */
  place?: string | null;
  severity: string;
};

export type WorkflowEvaluation = {
  alternativeRoutes: Array<WorkflowStep>;
  diagnostics: Array<WorkflowDiagnostic>;
  entry: string;
  graph: string;
  outcome?: WorkflowOutcome | null;
  primaryRoute?: WorkflowStep | null;
  provider: string;
  revision: string;
  schema: string;
  statusCode: WorkflowStatus;
};

export type WorkflowId = string;

export type WorkflowOutcome = "completed" | "partial" | "failed" | "unverified" | "skipped" | "pending" | "blocked" | "waiting-user";

export type WorkflowStatus = "actionable" | "waiting-user" | "blocked" | "complete" | "error";

export type WorkflowStep = {
  /** `immediate` or `requires-user`. */
  availability: string;
  graph: string;
  hint?: string | null;
  label: string;
  node: string;
  reasonCode: string;
  routeId: string;
  statusCode: WorkflowStatus;
};
