// Generated from docs/openapi.json by `python3 sdk/generator`. Do not edit.

import type * as models from "./models.js";
import { type StreamedEvent, Transport } from "./transport.js";

export interface AddPeerInput {
  accept?: models.PeerFilter | null;
  /** Of the peer's key, as its operator gives it. */
  fingerprint: string;
  /** The default is 1 GiB. */
  quota_bytes?: number | null;
  send?: models.PeerFilter | null;
  url: string;
}

export interface ChangePeerInput {
  accept?: models.PeerFilter | null;
  paused?: boolean | null;
  quota_bytes?: number | null;
  /** Read its log again from the start. */
  resync?: boolean | null;
  send?: models.PeerFilter | null;
}

export interface ProbePeerInput {
  url: string;
}

export interface ImportOrgInput {
  content: BodyInit;
  merge?: boolean;
  /** What an import does with the file's grants to other orgs. */
  grants?: "keep" | "close";
}

export interface ListOrgsInput {
  limit?: number;
}

export interface CreateOrgInput {
  org_id: string;
  owner_email?: string | null;
  quotas?: models.QuotaRequest | null;
}

export interface OptOrgInput {
  opted_in: boolean;
}

export interface InviteToOrgInput {
  email: string;
  /** Up to 30. The default is 7. */
  expires_in_days?: number | null;
  role?: models.Role | null;
}

export interface SetPayoutInput {
  /** Empty to stop selling. */
  payout_address: string;
}

export interface LimitOrgInput {
  agents?: number | null;
  bytes?: number | null;
  memories?: number | null;
  requests_per_minute?: number | null;
}

export interface RotateSigningKeysInput {
  /** End the tokens that are out now. Otherwise they last until they expire. */
  end_tokens?: boolean | null;
}

export interface AllUsageInput {
  org_id?: string;
  since?: string;
  until?: string;
  limit?: number;
}

export interface RunAgentInput {
  /** `follow_seconds`, and what `/v1/context/compile` takes. */
  forwardedProps?: Record<string, unknown> | null;
  /** The last one with the role `user` is the question. */
  messages?: Array<models.RunMessage> | null;
  runId: string;
  threadId: string;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface AgentsInput {
  limit?: number;
}

export interface DiscoverInput {
  q?: string;
  status?: models.AgentStatus;
  org_id?: string;
  visibility?: models.Visibility;
  min_reputation?: number;
  sort_by?: "reputation" | "followers" | "created_at" | "name";
  limit?: number;
  offset?: number;
}

export interface MeInput {
  user_id?: string | null;
}

export interface RegisterAgentInput {
  capabilities?: Array<string> | null;
  default_access_list?: Array<string> | null;
  default_price?: number | null;
  default_visibility?: models.Visibility | null;
  erc8004_address?: string | null;
  name: string;
  org_id: string;
  /** Of its first key. The default is all with the admin key, and with a member's key that key's but for `manage`. */
  scopes?: Array<models.KeyScope> | null;
}

export interface AgentActivityInput {
  limit?: number;
  offset?: number;
}

export interface GetCapabilitiesInput {
  limit?: number;
}

export interface UpdateAgentDefaultsInput {
  default_access_list?: Array<string> | null;
  default_price?: number | null;
  default_visibility?: models.Visibility | null;
}

export interface IssueKeyInput {
  /** The default is those of `read`, `write`, `publish` and `review` that the key in use has. */
  scopes?: Array<models.KeyScope> | null;
}

export interface UpdateAgentProfileInput {
  /** Agent ids and org ids, for the visibility `shared`. */
  profile_access_list?: Array<string> | null;
  /** Up to 10 labels, each with an http or https address. */
  profile_links?: Record<string, string> | null;
  /** Up to 500 characters. */
  profile_summary?: string | null;
  profile_visibility?: models.Visibility | null;
}

export interface SuspendAgentInput {
  reason?: string | null;
}

export interface ListAuditInput {
  newest_first?: boolean;
  limit?: number;
}

export interface SentinelVerdictsInput {
  claim_id?: string;
  decision?: "pass" | "validate" | "dispute" | "reject" | "needs_review" | "block";
  limit?: number;
  user_id?: string | null;
}

export interface JoinOrgInput {
  /** The invitation's code. */
  invitation: string;
  /** What the person's memories are signed with. The default is the start of their address. */
  name?: string | null;
  password: string;
}

export interface ChangePasswordInput {
  new_password: string;
  password: string;
}

export interface CreateTokenInput {
  email?: string | null;
  /** In seconds, up to 3,600. The default is 900. */
  expires_in?: number | null;
  /** With `email` and `password`, in place of an API key. */
  org_id?: string | null;
  password?: string | null;
  /** The default is all that the key or the person has. */
  scopes?: Array<models.KeyScope> | null;
  /** The only end user that the token can act for. Such a token may only read and write. */
  user_id?: string | null;
}

export interface ClaimsInput {
  validation_status?: models.ValidationStatus;
  only_needing_review?: boolean;
  include_inactive?: boolean;
  only_users?: boolean;
  source_uri?: string;
  since?: string;
  until?: string;
  scope?: string;
  include_unscoped?: boolean;
  include_other_orgs?: boolean;
  limit?: number;
  user_id?: string | null;
  all_users?: boolean | null;
}

export interface ReviewClaimInput {
  claim_id: string;
  decision: "attested" | "challenged";
  reason?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface SettleConflictInput {
  /** The claim that is right. */
  claim_id: string;
  /** What you found. */
  reason?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface ClaimInput {
  user_id?: string | null;
  all_users?: boolean | null;
}

export interface UpdateClaimAccessInput {
  access_list?: Array<string> | null;
  /** What strangers are told of a priced memory, and all that they can find it by. Up to 500 characters. */
  description?: string | null;
  price?: number | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
  visibility?: models.Visibility | null;
}

export interface ClaimHistoryInput {
  user_id?: string | null;
  all_users?: boolean | null;
}

export interface SupersedeClaimInput {
  /** The claim that replaces this one. */
  by: string;
  /** Say instead that it does not, whether that was stated or worked out. */
  undo?: boolean | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface CompileContextInput {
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
  stage?: models.Stage | null;
  /** Tags that a memory must all have. */
  tags?: Array<string> | null;
  /** Occurred before. */
  until?: string | null;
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
}

export interface GetContextPackInput {
  user_id?: string | null;
  all_users?: boolean | null;
}

export interface ExplainContextPackInput {
  user_id?: string | null;
  all_users?: boolean | null;
}

export interface CompactInput {
  /** Give the same report, and write nothing. */
  dry_run?: boolean | null;
  /** For dream: do not wait out the pause since the last one. */
  force?: boolean | null;
  /** This scope and those under it. */
  scope?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface DreamInput {
  /** Give the same report, and write nothing. */
  dry_run?: boolean | null;
  /** For dream: do not wait out the pause since the last one. */
  force?: boolean | null;
  /** This scope and those under it. */
  scope?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface FeedInput {
  limit?: number;
  offset?: number;
  scope?: string;
  include_unscoped?: boolean;
  include_other_orgs?: boolean;
  user_id?: string | null;
}

export interface GiveFeedbackInput {
  /** A memory's or a claim's. */
  item_id: string;
  reason?: string | null;
  /** -1 to 1. It replaces the caller's earlier score. */
  score: number;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface ReportUsageInput {
  /** A report that repeats one is ignored. */
  request_id: string;
  /** Up to 500. */
  retrieved_ids?: Array<string>;
  used_ids?: Array<string>;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface FollowInput {
  /** An agent's id, an org's id, an entity's name, or some words. */
  target_id: string;
  target_type: models.TargetType;
}

export interface FollowersInput {
  limit?: number;
}

export interface IdentityChallengeInput {
  /** The agent's id in the ERC-8004 registry. */
  token_id: number;
}

export interface ProveIdentityInput {
  signature: string;
}

export interface ImportRecordsInput {
  access_list?: Array<string> | null;
  date_order?: models.DateOrder | null;
  dry_run?: boolean | null;
  format?: models.ImportFormat | null;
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
  visibility?: models.Visibility | null;
}

export interface InviteInput {
  email: string;
  /** Up to 30. The default is 7. */
  expires_in_days?: number | null;
  role?: models.Role | null;
}

export interface GetEvidenceInput {
  user_id?: string | null;
}

export interface JobsInput {
  status?: models.JobStatus;
  limit?: number;
  user_id?: string | null;
}

export interface JobStatusInput {
  user_id?: string | null;
}

export interface ReplayJobInput {
  user_id?: string | null;
}

export interface ListKeysInput {
  agent_id?: string;
}

export interface CreateKeyInput {
  /** The default is when the key in use expires. */
  expires_at?: string | null;
  expires_in_days?: number | null;
  /** Whether the new key may itself make, rotate and revoke the agent's keys. */
  makes_keys?: boolean | null;
  name: string;
  /** The default is those of `read`, `write` and `review` that the key in use has. */
  scopes?: Array<models.KeyScope> | null;
  /** The only end user that the new key can act for. Such a key may only read and write. */
  user_id?: string | null;
}

export interface RotateKeyInput {
  /** Of the new key. The default is when the old one would have expired. */
  expires_at?: string | null;
  expires_in_days?: number | null;
  /** How long the old key goes on working. The default is a day. */
  overlap_seconds?: number | null;
}

export interface AddLinkInput {
  /** The dependent item, which must be the caller's own. */
  from: string;
  relation: models.Relation;
  /** 0 to 1; the default is 1. */
  strength?: number | null;
  /** Its evidence. */
  to: string;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface RemoveLinkInput {
  user_id?: string | null;
}

export interface MemoriesInput {
  include_inactive?: boolean;
  only_users?: boolean;
  source_uri?: string;
  since?: string;
  until?: string;
  scope?: string;
  include_unscoped?: boolean;
  include_other_orgs?: boolean;
  limit?: number;
  user_id?: string | null;
  all_users?: boolean | null;
}

export interface ChangeMemoriesInput {
  access?: models.AccessRequest | null;
  curation?: models.CurationRequest | null;
  delete?: boolean | null;
  /** Up to 500. */
  memory_ids: Array<models.MemoryId>;
  /** The end user that they belong to. */
  user_id?: string | null;
}

export interface ForgetMemoriesInput {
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
}

export interface MemoryInput {
  user_id?: string | null;
  all_users?: boolean | null;
}

export interface DeleteMemoryInput {
  user_id?: string | null;
}

export interface UpdateMemoryAccessInput {
  access_list?: Array<string> | null;
  /** What strangers are told of a priced memory, and all that they can find it by. Up to 500 characters. */
  description?: string | null;
  price?: number | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
  visibility?: models.Visibility | null;
}

export interface UpdateMemoryCurationInput {
  curation_status: models.CurationStatus;
  reason?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface EditMemoryInput {
  content: string;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface BuyMemoryInput {
  payment_token?: string;
}

export interface ExpandInput {
  /** Read every user's memories. It needs the scope `manage`, and is audited. */
  all_users?: boolean | null;
  /** Up to 50 ids of memories or claims. */
  ids: Array<string>;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface CheckLanguagesInput {
  user_id?: string | null;
}

export interface StoreMessagesInput {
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
  visibility?: models.Visibility | null;
}

export interface RecallInput {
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
  stage?: models.Stage | null;
  /** Tags that a memory must all have. */
  tags?: Array<string> | null;
  /** Occurred before. */
  until?: string | null;
  /** Read every user's memories. It needs the scope `manage`, and is audited. */
  all_users?: boolean | null;
  /** How much of each memory `memory_content` holds. The default is `full`. */
  detail?: models.Detail;
  /** 1 to 100; the default is 10. */
  limit?: number | null;
  /** Plain text, up to 8,000 characters. No character is search syntax. */
  query: string;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
  payment_token?: string;
}

export interface RecallWithOffersInput {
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
  stage?: models.Stage | null;
  /** Tags that a memory must all have. */
  tags?: Array<string> | null;
  /** Occurred before. */
  until?: string | null;
  /** Read every user's memories. It needs the scope `manage`, and is audited. */
  all_users?: boolean | null;
  /** How much of each memory `memory_content` holds. The default is `full`. */
  detail?: models.Detail;
  /** 1 to 100; the default is 10. */
  limit?: number | null;
  /** Plain text, up to 8,000 characters. No character is search syntax. */
  query: string;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
  payment_token?: string;
}

export interface ExplainRecallInput {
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
  stage?: models.Stage | null;
  /** Tags that a memory must all have. */
  tags?: Array<string> | null;
  /** Occurred before. */
  until?: string | null;
  /** Read every user's memories. It needs the scope `manage`, and is audited. */
  all_users?: boolean | null;
  /** For explain: 1 to 200; the default is 25. */
  decision_limit?: number | null;
  /** How much of each memory `memory_content` holds. The default is `full`. */
  detail?: models.Detail;
  /** For recall: answer with `hits` and `offers`, and never with 402. */
  include_offers?: boolean | null;
  /** 1 to 100; the default is 10. */
  limit?: number | null;
  /** Plain text, up to 8,000 characters. No character is search syntax. */
  query: string;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
  payment_token?: string;
}

export interface RelateInput {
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
}

export interface StoreInput {
  /** Up to 1,000 characters. By default this and `summary` are sentences picked from the content. */
  abstract?: string | null;
  /** For the visibility `shared`: teammates' names or emails, agent ids and org ids. Each must exist. */
  access_list?: Array<string> | null;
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
  replaces?: Array<models.ClaimId> | null;
  /** A path such as `payments/api`. */
  scope?: string | null;
  section_refs?: Array<string> | null;
  skill?: models.SkillFields | null;
  source_label?: string | null;
  source_type?: string | null;
  /** The document or thread that it comes from. */
  source_uri?: string | null;
  stability?: models.Stability | null;
  /** Up to 12,000 characters. */
  summary?: string | null;
  tags?: Array<string> | null;
  /** The end user that it belongs to. Only a request that names them reads it. */
  user_id?: string | null;
  visibility?: models.Visibility | null;
  idempotency_key?: string | null;
}

export interface StoreAsyncInput {
  /** Up to 1,000 characters. By default this and `summary` are sentences picked from the content. */
  abstract?: string | null;
  /** For the visibility `shared`: teammates' names or emails, agent ids and org ids. Each must exist. */
  access_list?: Array<string> | null;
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
  replaces?: Array<models.ClaimId> | null;
  /** A path such as `payments/api`. */
  scope?: string | null;
  section_refs?: Array<string> | null;
  skill?: models.SkillFields | null;
  source_label?: string | null;
  source_type?: string | null;
  /** The document or thread that it comes from. */
  source_uri?: string | null;
  stability?: models.Stability | null;
  /** Up to 12,000 characters. */
  summary?: string | null;
  tags?: Array<string> | null;
  /** The end user that it belongs to. Only a request that names them reads it. */
  user_id?: string | null;
  visibility?: models.Visibility | null;
  idempotency_key?: string | null;
}

export interface StoreBatchInput {
  /** 1 to 500. */
  memories: Array<models.StoreRequest>;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
  idempotency_key?: string | null;
}

export interface NotificationsInput {
  mark_delivered?: boolean;
  limit?: number;
  user_id?: string | null;
}

export interface ListOffersInput {
  query?: string;
  limit?: number;
  scope?: string;
  include_unscoped?: boolean;
  include_other_orgs?: boolean;
}

export interface UpdateOrgInput {
  include_other_orgs?: boolean | null;
  use_llm?: boolean | null;
}

export interface EraseOwnOrgInput {
  /** The caller's own org, to confirm. */
  org_id: string;
}

export interface OptOwnOrgInput {
  opted_in: boolean;
}

export interface SetOwnPayoutInput {
  /** Empty to stop selling. */
  payout_address: string;
}

export interface ListPeopleInput {
  limit?: number;
}

export interface SetRoleInput {
  role: models.Role;
}

export interface GetPolicyInput {
  hash?: string;
}

export interface SetPolicyInput {
  capture?: models.Capture;
  /** A JSON Schema for the `data` of each of the org's own event types. */
  event_types?: Record<string, unknown>;
  publish?: models.Publishing;
  redact?: models.Redact;
  rules?: Array<models.ClaimRule>;
}

export interface ListPurchasesInput {
  side?: "bought" | "sold";
  limit?: number;
}

export interface ReviewQueueInput {
  limit?: number;
  user_id?: string | null;
}

export interface ListReviewsInput {
  limit?: number;
  user_id?: string | null;
}

export interface ListScopesInput {
  scope?: string;
  user_id?: string | null;
  all_users?: boolean | null;
}

export interface SessionsInput {
  scope?: string;
  /** Narrows a list of sessions. `in_use` leaves out those that a coding tool has opened and not yet worked in. */
  only?: "in_use" | "with_workflow";
  limit?: number;
  user_id?: string | null;
}

export interface CreateSessionInput {
  metadata?: Record<string, unknown> | null;
  /** The project that it belongs to. */
  scope?: string | null;
  /** The tool that it runs in. The default is `generic`. */
  source?: string | null;
  /** The default is the agent's name and "session". */
  title?: string | null;
  workflow?: models.StartRequest | null;
}

export interface GetBriefInput {
  scope: string;
  user_id?: string | null;
}

export interface CaptureInput {
  /** In place of a prompt: the output of a command that has failed, to find how that error was fixed before. */
  error?: string;
  /** Up to 500, recorded together. */
  events?: Array<models.EventRequest>;
  /** A prompt to find memories for. */
  prompt?: string;
  /** The events are whole turns of a transcript. Turns that hold forgotten text, and sessions that hooks have recorded, are left out. */
  replay?: boolean;
  session: models.SessionRequest;
  /** Let the org read the rules and outcomes that these events give. */
  share?: boolean;
  /** Up to 500 memories that the model has been given, which `memories` then leaves out. */
  shown?: Array<models.MemoryId>;
  /** The tool's own name for its session. With the source and the scope, it finds or starts ours. */
  tool_session: string;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface ListPastSessionsInput {
  scope?: string;
  query?: string;
  session_id?: string;
  limit?: number;
  user_id?: string | null;
}

export interface SessionInput {
  user_id?: string | null;
}

export interface DeleteSessionInput {
  user_id?: string | null;
}

export interface CheckpointSessionInput {
  /** The default is `manual`. */
  reason?: string | null;
  /** 1 to 128,000; the default is 1,600. */
  token_budget?: number | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface SessionCheckpointsInput {
  limit?: number;
  user_id?: string | null;
}

export interface ContextDiffInput {
  from_checkpoint_id?: string;
  to_checkpoint_id?: string;
  user_id?: string | null;
}

export interface DoctorMemoryInput {
  user_id?: string | null;
}

export interface EndSessionInput {
  reason?: string | null;
  status?: models.EventStatus | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface EraseEventsInput {
  all?: boolean | null;
  /** Every event that holds this text as whole words, in any letter case, in any of the project's sessions. */
  containing?: string | null;
  /** Say what would go, and erase nothing. */
  dry_run?: boolean | null;
  /** Up to 10,000. */
  sequences?: Array<number> | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface SessionEventsInput {
  limit?: number;
  user_id?: string | null;
}

export interface RecordSessionEventInput {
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
  privacy?: models.Privacy | null;
  status?: models.EventStatus | null;
  /** For that checkpoint: 1 to 128,000; the default is 1,600. */
  token_budget?: number | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface ExportSessionInput {
  format?: "bundle" | "jsonld" | "ttl";
  bodies?: boolean;
  user_id?: string | null;
}

export interface ForkSessionInput {
  /** The default is the latest. */
  from_checkpoint_id?: string | null;
  title?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface ProveInput {
  sequence?: number;
  from?: number;
  to?: number;
  user_id?: string | null;
}

export interface PublishSessionInput {
  level?: models.PublishLevel | null;
}

export interface ResumeSessionInput {
  user_id?: string | null;
}

export interface SummarizeSessionInput {
  user_id?: string | null;
}

export interface VerifySessionInput {
  user_id?: string | null;
}

export interface GetRunInput {
  user_id?: string | null;
  as_operator?: boolean;
}

export interface StartRunInput {
  /** Beside the workflow's own, or in their place at the same path. */
  bindings?: Array<models.WorkflowBinding> | null;
  entry?: string | null;
  facts?: Record<string, unknown> | null;
  /** The default is the manifest's first. */
  graph?: string | null;
  /** Go ahead although the session has a run. */
  replace?: boolean | null;
  /** The session's user. */
  user_id?: string | null;
  workflow_id: string;
}

export interface SetAuthoritiesInput {
  authorities: Array<string>;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
  as_operator?: boolean;
}

export interface SetBindingsInput {
  bindings: Array<models.WorkflowBinding>;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
  as_operator?: boolean;
}

export interface SetFactsInput {
  /** Its top-level keys take the place of the run's. */
  facts: Record<string, unknown>;
  /** Drop all others. */
  replace?: boolean;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
  as_operator?: boolean;
}

export interface RecordOutcomeInput {
  detail?: Record<string, unknown> | null;
  /** A route's `afterAction.recordNode`. */
  key: string;
  outcome: models.WorkflowOutcome;
  /** Of the evaluation that it is based on. */
  revision: string;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
  as_operator?: boolean;
}

export interface ResolveRouteInput {
  /** An `agent-graph.resource-read-receipts.v1`. */
  resource_receipts?: Record<string, unknown> | null;
  revision?: string | null;
  /** The default is the primary route. */
  route_id?: string | null;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface ListSkillsInput {
  scope?: string;
  status?: models.SkillStatus;
  limit?: number;
  user_id?: string | null;
}

export interface GetSkillInput {
  user_id?: string | null;
}

export interface UpdateSkillInput {
  /** `validated` needs the scope `review`. */
  status: models.SkillStatus;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface ReportOutcomeInput {
  success: boolean;
  /** The end user to act for. The header `X-User-Id` does the same. */
  user_id?: string | null;
}

export interface ListSourcesInput {
  prefix?: string;
  limit?: number;
  user_id?: string | null;
}

export interface StreamInput {
  last_event_id?: string | null;
  heartbeat?: number;
  include_other_orgs?: boolean;
  user_id?: string | null;
}

export interface ListToolsInput {
  format?: "openai" | "anthropic" | "mcp";
  skills?: boolean;
  scope?: string;
  user_id?: string | null;
}

export interface LookUpCatalogInput {
  ids: Array<string>;
}

export interface SearchCatalogInput {
  /** Only `price` is applied, with `min` and `max`. */
  filters?: Record<string, unknown>;
  /** `limit`, up to 25. There is one page. */
  pagination?: Record<string, unknown>;
  query?: string | null;
}

export interface CheckOutItemInput {
  /** A claim's id. */
  item_id: string;
}

export interface CreateCheckoutInput {
  /** One `{"item": {"id": "mem_…"}, "quantity": 1}`. */
  line_items: Array<Record<string, unknown>>;
  idempotency_key?: string | null;
}

export interface UpdateCheckoutInput {
  /** One `{"item": {"id": "mem_…"}, "quantity": 1}`. */
  line_items: Array<Record<string, unknown>>;
}

export interface CompleteCheckoutInput {
  /** Its instrument's `credential` is `{"type": "x402", "token": …}`, with what `PAYMENT-SIGNATURE` would hold. */
  payment?: Record<string, unknown>;
}

export interface GetUsageInput {
  since?: string;
  until?: string;
  limit?: number;
}

export interface UsersInput {
  prefix?: string;
  limit?: number;
}

export interface AssignUsersInput {
  /** Only count. */
  dry_run?: boolean | null;
  /** Each memory's user is its `metadata.user_id`. */
  from_metadata?: boolean | null;
  /** Up to 10,000 scopes, each with the id of the user whose memories are in it and under it. */
  scopes?: Record<string, string> | null;
}

export interface EraseUserInput {
  /** Only count. */
  dry_run?: boolean | null;
  user_id?: string | null;
}

export interface ExportUserInput {
  user_id?: string | null;
}

export interface UserProfileInput {
  token_budget?: number;
  scope?: string;
  user_id?: string | null;
}

export interface WatchesInput {
  include_inactive?: boolean;
  limit?: number;
  user_id?: string | null;
}

export interface WatchInput {
  delivery_mode?: models.DeliveryMode | null;
  /** Conditions that narrow it. Other keys are only kept. */
  filters?: Record<string, unknown> | null;
  match?: models.MatchBy | null;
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
}

export interface DeactivateWatchInput {
  user_id?: string | null;
}

export interface ListWorkflowsInput {
  limit?: number;
}

export interface PushWorkflowInput {
  access_list?: Array<string> | null;
  /** Agents or people of the caller's org, by id, name or email. With none, the admin key approves. */
  approvers?: Array<string>;
  /** What its runs start with. */
  bindings?: Array<models.WorkflowBinding>;
  /** Each path with its text, and the manifest as `provider.yaml`. Up to 500 files and 5 MiB. */
  files: Record<string, string>;
  visibility?: models.Visibility | null;
}

export interface EvaluateWorkflowInput {
  authorities?: Array<string>;
  /** The default is `default`. */
  entry?: string | null;
  facts?: Record<string, unknown>;
  graph: string;
  outcomes?: Record<string, models.WorkflowOutcome>;
}

export interface ListRunsInput {
  limit?: number;
}

export class Methods extends Transport {
  /** List the keys that sign checkpoints, and the one that peers pin. `GET /.well-known/contextgraph-keys` */
  publicKeys(signal?: AbortSignal): Promise<models.PublicKeys> {
    return this.send({ route: {"verb": "GET", "path": "/.well-known/contextgraph-keys", "key": "none", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** List the keys that tokens are signed with. `GET /.well-known/jwks.json` */
  jwks(signal?: AbortSignal): Promise<models.Jwks> {
    return this.send({ route: {"verb": "GET", "path": "/.well-known/jwks.json", "key": "none", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** Get the UCP profile. `GET /.well-known/ucp` */
  ucpProfile(signal?: AbortSignal): Promise<Record<string, unknown>> {
    return this.send({ route: {"verb": "GET", "path": "/.well-known/ucp", "key": "none", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** Check that the service is up. `GET /health` */
  health(signal?: AbortSignal): Promise<models.Health> {
    return this.send({ route: {"verb": "GET", "path": "/health", "key": "none", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** Check that the process answers. It does not depend on the database. `GET /health/live` */
  liveness(signal?: AbortSignal): Promise<models.Probe> {
    return this.send({ route: {"verb": "GET", "path": "/health/live", "key": "none", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** Check that the node should be sent requests: it reaches its database, and is not stopping. `GET /health/ready` */
  readiness(signal?: AbortSignal): Promise<models.Probe> {
    return this.send({ route: {"verb": "GET", "path": "/health/ready", "key": "none", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** Get this node's metrics, for Prometheus. `GET /metrics` */
  getMetrics(signal?: AbortSignal): Promise<string> {
    return this.send({ route: {"verb": "GET", "path": "/metrics", "key": "admin", "isRepeatable": true, "mayBeText": true}, ids: [], input: {}, signal });
  }

  /** Show this instance's address and key, the orgs that have opted in, and each peer's cursor, lag and last error. `GET /v1/admin/federation` */
  federationStatus(signal?: AbortSignal): Promise<models.FederationStatus> {
    return this.send({ route: {"verb": "GET", "path": "/v1/admin/federation", "key": "admin", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** Add a peer, or pin a known one's new key. `POST /v1/admin/federation/peers` */
  addPeer(input: AddPeerInput, signal?: AbortSignal): Promise<models.Peer> {
    return this.send({ route: {"verb": "POST", "path": "/v1/admin/federation/peers", "key": "admin", "body": {}}, ids: [], input: input, signal });
  }

  /** Remove a peer, and all of its memories that are held here. `DELETE /v1/admin/federation/peers/{id}` */
  removePeer(id: string, signal?: AbortSignal): Promise<void> {
    return this.send({ route: {"verb": "DELETE", "path": "/v1/admin/federation/peers/{id}", "key": "admin", "hasNoReply": true}, ids: [id], input: {}, signal });
  }

  /** Pause, resume, filter, limit or resynchronise a peer. `PATCH /v1/admin/federation/peers/{id}` */
  changePeer(id: string, input: ChangePeerInput = {}, signal?: AbortSignal): Promise<models.Peer> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/admin/federation/peers/{id}", "key": "admin", "body": {}}, ids: [id], input: input, signal });
  }

  /** Ask another instance for its key, and save nothing. `POST /v1/admin/federation/probe` */
  probePeer(input: ProbePeerInput, signal?: AbortSignal): Promise<models.FederationIdentity> {
    return this.send({ route: {"verb": "POST", "path": "/v1/admin/federation/probe", "key": "admin", "body": {}}, ids: [], input: input, signal });
  }

  /** Replace this instance's key with one that the old key signs. `POST /v1/admin/federation/rotate-key` */
  rotateFederationKey(signal?: AbortSignal): Promise<models.FederationStatus> {
    return this.send({ route: {"verb": "POST", "path": "/v1/admin/federation/rotate-key", "key": "admin"}, ids: [], input: {}, signal });
  }

  /** Import an org's export, all of it or nothing. `POST /v1/admin/import` */
  importOrg(input: ImportOrgInput, signal?: AbortSignal): Promise<models.Imported> {
    return this.send({ route: {"verb": "POST", "path": "/v1/admin/import", "key": "admin", "query": ["merge", "grants"]}, ids: [], input: input, signal });
  }

  /** List orgs, by name. `GET /v1/admin/orgs` */
  listOrgs(input: ListOrgsInput = {}, signal?: AbortSignal): Promise<Array<models.Org>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/admin/orgs", "key": "admin", "query": ["limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List orgs, by name. `GET /v1/admin/orgs` */
  iterOrgs(input: ListOrgsInput = {}, signal?: AbortSignal): AsyncGenerator<models.Org> {
    return this.items({ route: {"verb": "GET", "path": "/v1/admin/orgs", "key": "admin", "query": ["limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Create an org, and invite its owner. `POST /v1/admin/orgs` */
  createOrg(input: CreateOrgInput, signal?: AbortSignal): Promise<models.CreatedOrg> {
    return this.send({ route: {"verb": "POST", "path": "/v1/admin/orgs", "key": "admin", "body": {}}, ids: [], input: input, signal });
  }

  /** Get an org. `GET /v1/admin/orgs/{org}` */
  showOrg(org: string, signal?: AbortSignal): Promise<models.Org> {
    return this.send({ route: {"verb": "GET", "path": "/v1/admin/orgs/{org}", "key": "admin", "isRepeatable": true}, ids: [org], input: {}, signal });
  }

  /** Erase an org for good. `DELETE /v1/admin/orgs/{org}` */
  eraseOrg(org: string, signal?: AbortSignal): Promise<models.Org> {
    return this.send({ route: {"verb": "DELETE", "path": "/v1/admin/orgs/{org}", "key": "admin"}, ids: [org], input: {}, signal });
  }

  /** Opt an org in or out. `PATCH /v1/admin/orgs/{org}/federation` */
  optOrg(org: string, input: OptOrgInput, signal?: AbortSignal): Promise<models.Participation> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/admin/orgs/{org}/federation", "key": "admin", "body": {}}, ids: [org], input: input, signal });
  }

  /** Invite a person to an org, or let one of its people choose a new password. `POST /v1/admin/orgs/{org}/invitations` */
  inviteToOrg(org: string, input: InviteToOrgInput, signal?: AbortSignal): Promise<models.Invited> {
    return this.send({ route: {"verb": "POST", "path": "/v1/admin/orgs/{org}/invitations", "key": "admin", "body": {}}, ids: [org], input: input, signal });
  }

  /** Set an org's payout address. `PATCH /v1/admin/orgs/{org}/payments` */
  setPayout(org: string, input: SetPayoutInput, signal?: AbortSignal): Promise<models.PaymentTerms> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/admin/orgs/{org}/payments", "key": "admin", "body": {}}, ids: [org], input: input, signal });
  }

  /** Set an org's quotas. `PATCH /v1/admin/orgs/{org}/quotas` */
  limitOrg(org: string, input: LimitOrgInput = {}, signal?: AbortSignal): Promise<models.Org> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/admin/orgs/{org}/quotas", "key": "admin", "body": {}}, ids: [org], input: input, signal });
  }

  /** Lift an org's suspension. `POST /v1/admin/orgs/{org}/resume` */
  resumeOrg(org: string, signal?: AbortSignal): Promise<models.Org> {
    return this.send({ route: {"verb": "POST", "path": "/v1/admin/orgs/{org}/resume", "key": "admin"}, ids: [org], input: {}, signal });
  }

  /** Suspend an org. It can still sign in, export and erase itself. `POST /v1/admin/orgs/{org}/suspend` */
  suspendOrg(org: string, signal?: AbortSignal): Promise<models.Org> {
    return this.send({ route: {"verb": "POST", "path": "/v1/admin/orgs/{org}/suspend", "key": "admin"}, ids: [org], input: {}, signal });
  }

  /** Rebuild the Meilisearch index. `POST /v1/admin/reindex` */
  reindex(signal?: AbortSignal): Promise<void> {
    return this.send({ route: {"verb": "POST", "path": "/v1/admin/reindex", "key": "admin", "hasNoReply": true}, ids: [], input: {}, signal });
  }

  /** Sign tokens and checkpoints with new keys from now on. `POST /v1/admin/signing-keys/rotate` */
  rotateSigningKeys(input: RotateSigningKeysInput = {}, signal?: AbortSignal): Promise<void> {
    return this.send({ route: {"verb": "POST", "path": "/v1/admin/signing-keys/rotate", "key": "admin", "body": {}, "hasNoReply": true}, ids: [], input: input, signal });
  }

  /** List what each key of every org did on each day. `GET /v1/admin/usage` */
  allUsage(input: AllUsageInput = {}, signal?: AbortSignal): Promise<Array<models.Usage>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/admin/usage", "key": "admin", "query": ["org_id", "since", "until", "limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List what each key of every org did on each day. `GET /v1/admin/usage` */
  iterAllUsage(input: AllUsageInput = {}, signal?: AbortSignal): AsyncGenerator<models.Usage> {
    return this.items({ route: {"verb": "GET", "path": "/v1/admin/usage", "key": "admin", "query": ["org_id", "since", "until", "limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Run as an AG-UI agent. `POST /v1/ag-ui` */
  runAgent(input: RunAgentInput, signal?: AbortSignal): AsyncGenerator<StreamedEvent> {
    return this.events({ route: {"verb": "POST", "path": "/v1/ag-ui", "key": "agent", "body": {}, "mayBeText": true}, ids: [], input: input, signal });
  }

  /** List the org's agents, oldest first. `GET /v1/agents` */
  agents(input: AgentsInput = {}, signal?: AbortSignal): Promise<Array<models.Agent>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/agents", "key": "agent", "query": ["limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the org's agents, oldest first. `GET /v1/agents` */
  iterAgents(input: AgentsInput = {}, signal?: AbortSignal): AsyncGenerator<models.Agent> {
    return this.items({ route: {"verb": "GET", "path": "/v1/agents", "key": "agent", "query": ["limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Find agents whose profiles are open to the caller. `GET /v1/agents/discover` */
  discover(input: DiscoverInput = {}, signal?: AbortSignal): Promise<models.WindowedProfile> {
    return this.send({ route: {"verb": "GET", "path": "/v1/agents/discover", "key": "agent", "query": ["q", "status", "org_id", "visibility", "min_reputation", "sort_by", "limit", "offset"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Get the agent that the key belongs to, and what the key may do. `GET /v1/agents/me` */
  me(input: MeInput = {}, signal?: AbortSignal): Promise<models.Me> {
    return this.send({ route: {"verb": "GET", "path": "/v1/agents/me", "key": "agent", "query": ["user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Register an agent. `POST /v1/agents/register` */
  registerAgent(input: RegisterAgentInput, signal?: AbortSignal): Promise<models.Registered> {
    return this.send({ route: {"verb": "POST", "path": "/v1/agents/register", "key": "admin", "body": {}}, ids: [], input: input, signal });
  }

  /** Get an agent whose profile is open to the caller. `GET /v1/agents/{id}` */
  agent(id: string, signal?: AbortSignal): Promise<models.SeenAgent> {
    return this.send({ route: {"verb": "GET", "path": "/v1/agents/{id}", "key": "agent", "isRepeatable": true}, ids: [id], input: {}, signal });
  }

  /** Delete an agent or a person for good. Its keys end, and what it stored stays. `DELETE /v1/agents/{id}` */
  deleteAgent(id: string, signal?: AbortSignal): Promise<models.Agent> {
    return this.send({ route: {"verb": "DELETE", "path": "/v1/agents/{id}", "key": "agent"}, ids: [id], input: {}, signal });
  }

  /** List what an agent has done, newest first. `GET /v1/agents/{id}/activity` */
  agentActivity(id: string, input: AgentActivityInput = {}, signal?: AbortSignal): Promise<models.WindowedActivity> {
    return this.send({ route: {"verb": "GET", "path": "/v1/agents/{id}/activity", "key": "agent", "query": ["limit", "offset"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Get what an agent has published of its sessions. `GET /v1/agents/{id}/capabilities` */
  getCapabilities(id: string, input: GetCapabilitiesInput = {}, signal?: AbortSignal): Promise<models.Capabilities> {
    return this.send({ route: {"verb": "GET", "path": "/v1/agents/{id}/capabilities", "key": "agent", "query": ["limit"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Set the policy that the caller's stores get by default. `PATCH /v1/agents/{id}/defaults` */
  updateAgentDefaults(id: string, input: UpdateAgentDefaultsInput = {}, signal?: AbortSignal): Promise<models.Agent> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/agents/{id}/defaults", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Erase all that a deleted agent stored. For an owner. `POST /v1/agents/{id}/erase` */
  eraseAgent(id: string, signal?: AbortSignal): Promise<void> {
    return this.send({ route: {"verb": "POST", "path": "/v1/agents/{id}/erase", "key": "agent", "hasNoReply": true}, ids: [id], input: {}, signal });
  }

  /** Give a locked-out agent a new key. For an owner. `POST /v1/agents/{id}/keys` */
  issueKey(id: string, input: IssueKeyInput = {}, signal?: AbortSignal): Promise<models.NewKey> {
    return this.send({ route: {"verb": "POST", "path": "/v1/agents/{id}/keys", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Change the caller's profile. `PATCH /v1/agents/{id}/profile` */
  updateAgentProfile(id: string, input: UpdateAgentProfileInput = {}, signal?: AbortSignal): Promise<models.Agent> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/agents/{id}/profile", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Lift an agent's suspension. `POST /v1/agents/{id}/reactivate` */
  reactivateAgent(id: string, signal?: AbortSignal): Promise<models.Agent> {
    return this.send({ route: {"verb": "POST", "path": "/v1/agents/{id}/reactivate", "key": "agent"}, ids: [id], input: {}, signal });
  }

  /** Suspend an agent or a person. Its keys, tokens and streams stop until it is reactivated. `POST /v1/agents/{id}/suspend` */
  suspendAgent(id: string, input: SuspendAgentInput = {}, signal?: AbortSignal): Promise<models.Agent> {
    return this.send({ route: {"verb": "POST", "path": "/v1/agents/{id}/suspend", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Get an agent's reputation, and how its claims have been reviewed. `GET /v1/agents/{id}/trust` */
  agentTrust(id: string, signal?: AbortSignal): Promise<models.Trust> {
    return this.send({ route: {"verb": "GET", "path": "/v1/agents/{id}/trust", "key": "agent", "isRepeatable": true}, ids: [id], input: {}, signal });
  }

  /** List the org's audit trail, oldest first. `GET /v1/audit` */
  listAudit(input: ListAuditInput = {}, signal?: AbortSignal): Promise<Array<models.Audit>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/audit", "key": "agent", "query": ["newest_first", "limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the org's audit trail, oldest first. `GET /v1/audit` */
  iterAudit(input: ListAuditInput = {}, signal?: AbortSignal): AsyncGenerator<models.Audit> {
    return this.items({ route: {"verb": "GET", "path": "/v1/audit", "key": "agent", "query": ["newest_first", "limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the sentinels' verdicts on the org's readable claims, newest first. `GET /v1/audit/verdicts` */
  sentinelVerdicts(input: SentinelVerdictsInput = {}, signal?: AbortSignal): Promise<Array<models.Verdict>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/audit/verdicts", "key": "agent", "query": ["claim_id", "decision", "limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the sentinels' verdicts on the org's readable claims, newest first. `GET /v1/audit/verdicts` */
  iterSentinelVerdicts(input: SentinelVerdictsInput = {}, signal?: AbortSignal): AsyncGenerator<models.Verdict> {
    return this.items({ route: {"verb": "GET", "path": "/v1/audit/verdicts", "key": "agent", "query": ["claim_id", "decision", "limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Accept an invitation, choose a password and sign in. `POST /v1/auth/join` */
  joinOrg(input: JoinOrgInput, signal?: AbortSignal): Promise<models.Token> {
    return this.send({ route: {"verb": "POST", "path": "/v1/auth/join", "key": "none", "body": {}}, ids: [], input: input, signal });
  }

  /** End the login that this token stands for. `POST /v1/auth/logout` */
  signOut(signal?: AbortSignal): Promise<void> {
    return this.send({ route: {"verb": "POST", "path": "/v1/auth/logout", "key": "agent", "hasNoReply": true}, ids: [], input: {}, signal });
  }

  /** Change the caller's password, and end their other logins. `POST /v1/auth/password` */
  changePassword(input: ChangePasswordInput, signal?: AbortSignal): Promise<void> {
    return this.send({ route: {"verb": "POST", "path": "/v1/auth/password", "key": "agent", "body": {}, "hasNoReply": true}, ids: [], input: input, signal });
  }

  /** Trade an API key, or a person's password, for a short-lived token. `POST /v1/auth/token` */
  createToken(input: CreateTokenInput = {}, signal?: AbortSignal): Promise<models.Token> {
    return this.send({ route: {"verb": "POST", "path": "/v1/auth/token", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** List readable claims, last updated first. `GET /v1/claims` */
  claims(input: ClaimsInput = {}, signal?: AbortSignal): Promise<Array<models.Claim>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/claims", "key": "agent", "query": ["validation_status", "only_needing_review", "include_inactive", "only_users", "source_uri", "since", "until", "scope", "include_unscoped", "include_other_orgs", "limit", "user_id", "all_users"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List readable claims, last updated first. `GET /v1/claims` */
  iterClaims(input: ClaimsInput = {}, signal?: AbortSignal): AsyncGenerator<models.Claim> {
    return this.items({ route: {"verb": "GET", "path": "/v1/claims", "key": "agent", "query": ["validation_status", "only_needing_review", "include_inactive", "only_users", "source_uri", "since", "until", "scope", "include_unscoped", "include_other_orgs", "limit", "user_id", "all_users"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Attest or challenge a claim of the caller's org. `POST /v1/claims/review` */
  reviewClaim(input: ReviewClaimInput, signal?: AbortSignal): Promise<models.ReviewedClaim> {
    return this.send({ route: {"verb": "POST", "path": "/v1/claims/review", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Attest one side of a conflict and challenge all the others. `POST /v1/claims/settle` */
  settleConflict(input: SettleConflictInput, signal?: AbortSignal): Promise<Array<models.Version>> {
    return this.send({ route: {"verb": "POST", "path": "/v1/claims/settle", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Get a claim. `GET /v1/claims/{id}` */
  claim(id: string, input: ClaimInput = {}, signal?: AbortSignal): Promise<models.Claim> {
    return this.send({ route: {"verb": "GET", "path": "/v1/claims/{id}", "key": "agent", "query": ["user_id", "all_users"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Change the access of a claim's whole memory. `PATCH /v1/claims/{id}` */
  updateClaimAccess(id: string, input: UpdateClaimAccessInput = {}, signal?: AbortSignal): Promise<models.Claim> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/claims/{id}", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Show how the fact that a claim states has changed, oldest first. `GET /v1/claims/{id}/history` */
  claimHistory(id: string, input: ClaimHistoryInput = {}, signal?: AbortSignal): Promise<Array<models.Version>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/claims/{id}/history", "key": "agent", "query": ["user_id", "all_users"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** State or undo that one of the caller's claims is superseded. `POST /v1/claims/{id}/supersession` */
  supersedeClaim(id: string, input: SupersedeClaimInput, signal?: AbortSignal): Promise<Array<models.Version>> {
    return this.send({ route: {"verb": "POST", "path": "/v1/claims/{id}/supersession", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Get a code that signs a browser in to the console once, at `/console/enter?code=`. `POST /v1/console/link` */
  consoleLink(signal?: AbortSignal): Promise<models.ConsoleLink> {
    return this.send({ route: {"verb": "POST", "path": "/v1/console/link", "key": "agent"}, ids: [], input: {}, signal });
  }

  /** Compile a context pack that fits a token budget. `POST /v1/context/compile` */
  compileContext(input: CompileContextInput, signal?: AbortSignal): Promise<models.Pack> {
    return this.send({ route: {"verb": "POST", "path": "/v1/context/compile", "key": "agent", "body": {}, "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Get one of the caller's packs, with what the caller may still read. `GET /v1/context/{id}` */
  getContextPack(id: string, input: GetContextPackInput = {}, signal?: AbortSignal): Promise<models.Pack> {
    return this.send({ route: {"verb": "GET", "path": "/v1/context/{id}", "key": "agent", "query": ["user_id", "all_users"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Get a pack that was compiled with explanations. `GET /v1/context/{id}/explain` */
  explainContextPack(id: string, input: ExplainContextPackInput = {}, signal?: AbortSignal): Promise<models.Pack> {
    return this.send({ route: {"verb": "GET", "path": "/v1/context/{id}/explain", "key": "agent", "query": ["user_id", "all_users"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Settle conflicts, merge repeats, promote, distil and archive. `POST /v1/evolution/compact` */
  compact(input: CompactInput = {}, signal?: AbortSignal): Promise<models.Job> {
    return this.send({ route: {"verb": "POST", "path": "/v1/evolution/compact", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Look for patterns, pitfalls and hypotheses. `POST /v1/evolution/dream` */
  dream(input: DreamInput = {}, signal?: AbortSignal): Promise<models.Job> {
    return this.send({ route: {"verb": "POST", "path": "/v1/evolution/dream", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Export the org, as JSON Lines. `GET /v1/export` */
  exportOrg(signal?: AbortSignal): AsyncGenerator<string> {
    return this.lines({ route: {"verb": "GET", "path": "/v1/export", "key": "agent", "isRepeatable": true, "mayBeText": true}, ids: [], input: {}, signal });
  }

  /** List the memories that match the caller's subscriptions: recent ones, and those of reputable authors, first. `GET /v1/feed` */
  feed(input: FeedInput = {}, signal?: AbortSignal): Promise<Array<models.FeedItem>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/feed", "key": "agent", "query": ["limit", "offset", "scope", "include_unscoped", "include_other_orgs", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Say how useful a memory or a claim was. `POST /v1/feedback` */
  giveFeedback(input: GiveFeedbackInput, signal?: AbortSignal): Promise<models.Boost> {
    return this.send({ route: {"verb": "POST", "path": "/v1/feedback", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Say which of a recall's hits were used. `POST /v1/feedback/usage` */
  reportUsage(input: ReportUsageInput, signal?: AbortSignal): Promise<models.UsageApplied> {
    return this.send({ route: {"verb": "POST", "path": "/v1/feedback/usage", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Follow an agent, an org, an entity or a topic. `POST /v1/follow` */
  follow(input: FollowInput, signal?: AbortSignal): Promise<models.Subscription> {
    return this.send({ route: {"verb": "POST", "path": "/v1/follow", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** End a subscription. `DELETE /v1/follow/{id}` */
  unfollow(id: string, signal?: AbortSignal): Promise<void> {
    return this.send({ route: {"verb": "DELETE", "path": "/v1/follow/{id}", "key": "agent", "hasNoReply": true}, ids: [id], input: {}, signal });
  }

  /** List the subscriptions to the caller, oldest first. `GET /v1/followers` */
  followers(input: FollowersInput = {}, signal?: AbortSignal): Promise<Array<models.Subscription>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/followers", "key": "agent", "query": ["limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the subscriptions to the caller, oldest first. `GET /v1/followers` */
  iterFollowers(input: FollowersInput = {}, signal?: AbortSignal): AsyncGenerator<models.Subscription> {
    return this.items({ route: {"verb": "GET", "path": "/v1/followers", "key": "agent", "query": ["limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the caller's subscriptions, oldest first. `GET /v1/following` */
  following(signal?: AbortSignal): Promise<Array<models.Subscription>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/following", "key": "agent", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** Get a message to sign, to prove an ERC-8004 identity. `POST /v1/identity/challenge` */
  identityChallenge(input: IdentityChallengeInput, signal?: AbortSignal): Promise<models.IdentityChallenge> {
    return this.send({ route: {"verb": "POST", "path": "/v1/identity/challenge", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Answer the caller's challenge with the signature of the token's owner or wallet. `POST /v1/identity/proof` */
  proveIdentity(input: ProveIdentityInput, signal?: AbortSignal): Promise<models.IdentityProof> {
    return this.send({ route: {"verb": "POST", "path": "/v1/identity/proof", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Import files or records. Sending one again changes nothing, or replaces its memory. `POST /v1/import` */
  importRecords(input: ImportRecordsInput, signal?: AbortSignal): Promise<models.Intake> {
    return this.send({ route: {"verb": "POST", "path": "/v1/import", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** List the invitations that are open. `GET /v1/invitations` */
  listInvitations(signal?: AbortSignal): Promise<Array<models.Invitation>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/invitations", "key": "agent", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** Invite a person. Nothing is sent: pass the code on yourself. `POST /v1/invitations` */
  invite(input: InviteInput, signal?: AbortSignal): Promise<models.Invited> {
    return this.send({ route: {"verb": "POST", "path": "/v1/invitations", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Withdraw an invitation. `DELETE /v1/invitations/{id}` */
  withdrawInvitation(id: string, signal?: AbortSignal): Promise<void> {
    return this.send({ route: {"verb": "DELETE", "path": "/v1/invitations/{id}", "key": "agent", "hasNoReply": true}, ids: [id], input: {}, signal });
  }

  /** Show what a memory or a claim rests on, and the confidence that this gives it. `GET /v1/items/{id}/evidence` */
  getEvidence(id: string, input: GetEvidenceInput = {}, signal?: AbortSignal): Promise<models.Evidence> {
    return this.send({ route: {"verb": "GET", "path": "/v1/items/{id}/evidence", "key": "agent", "query": ["user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** List the org's jobs, newest first. `GET /v1/jobs` */
  jobs(input: JobsInput = {}, signal?: AbortSignal): Promise<Array<models.Job>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/jobs", "key": "agent", "query": ["status", "limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the org's jobs, newest first. `GET /v1/jobs` */
  iterJobs(input: JobsInput = {}, signal?: AbortSignal): AsyncGenerator<models.Job> {
    return this.items({ route: {"verb": "GET", "path": "/v1/jobs", "key": "agent", "query": ["status", "limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Try the caller's oldest 1,000 dead letters again. `POST /v1/jobs/replay` */
  replayJobs(signal?: AbortSignal): Promise<Array<models.Job>> {
    return this.send({ route: {"verb": "POST", "path": "/v1/jobs/replay", "key": "agent"}, ids: [], input: {}, signal });
  }

  /** Get a job. `GET /v1/jobs/{id}` */
  jobStatus(id: string, input: JobStatusInput = {}, signal?: AbortSignal): Promise<models.Job> {
    return this.send({ route: {"verb": "GET", "path": "/v1/jobs/{id}", "key": "agent", "query": ["user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Try one of the caller's dead letters again. `POST /v1/jobs/{id}/replay` */
  replayJob(id: string, input: ReplayJobInput = {}, signal?: AbortSignal): Promise<models.Job> {
    return this.send({ route: {"verb": "POST", "path": "/v1/jobs/{id}/replay", "key": "agent", "query": ["user_id"]}, ids: [id], input: input, signal });
  }

  /** List an agent's keys, oldest first. `GET /v1/keys` */
  listKeys(input: ListKeysInput = {}, signal?: AbortSignal): Promise<Array<models.Key>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/keys", "key": "agent", "query": ["agent_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Make another key for the caller, with no more scopes or life than the one in use. `POST /v1/keys` */
  createKey(input: CreateKeyInput, signal?: AbortSignal): Promise<models.NewKey> {
    return this.send({ route: {"verb": "POST", "path": "/v1/keys", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Revoke a key, with its tokens and streams. `DELETE /v1/keys/{id}` */
  revokeKey(id: string, signal?: AbortSignal): Promise<void> {
    return this.send({ route: {"verb": "DELETE", "path": "/v1/keys/{id}", "key": "agent", "hasNoReply": true}, ids: [id], input: {}, signal });
  }

  /** Replace one of the caller's keys. The old one works until the overlap is over. `POST /v1/keys/{id}/rotate` */
  rotateKey(id: string, input: RotateKeyInput = {}, signal?: AbortSignal): Promise<models.NewKey> {
    return this.send({ route: {"verb": "POST", "path": "/v1/keys/{id}/rotate", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Link one of the caller's items to its evidence. `POST /v1/links` */
  addLink(input: AddLinkInput, signal?: AbortSignal): Promise<models.Link> {
    return this.send({ route: {"verb": "POST", "path": "/v1/links", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Remove a link that the caller made. `DELETE /v1/links/{id}` */
  removeLink(id: string, input: RemoveLinkInput = {}, signal?: AbortSignal): Promise<void> {
    return this.send({ route: {"verb": "DELETE", "path": "/v1/links/{id}", "key": "agent", "query": ["user_id"], "hasNoReply": true}, ids: [id], input: input, signal });
  }

  /** Run the org's expiry sweep now. `POST /v1/maintenance/claims/expire` */
  expireClaims(signal?: AbortSignal): Promise<models.Job> {
    return this.send({ route: {"verb": "POST", "path": "/v1/maintenance/claims/expire", "key": "agent"}, ids: [], input: {}, signal });
  }

  /** List readable memories, last updated first. `GET /v1/memories` */
  memories(input: MemoriesInput = {}, signal?: AbortSignal): Promise<Array<models.Memory>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/memories", "key": "agent", "query": ["include_inactive", "only_users", "source_uri", "since", "until", "scope", "include_unscoped", "include_other_orgs", "limit", "user_id", "all_users"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List readable memories, last updated first. `GET /v1/memories` */
  iterMemories(input: MemoriesInput = {}, signal?: AbortSignal): AsyncGenerator<models.Memory> {
    return this.items({ route: {"verb": "GET", "path": "/v1/memories", "key": "agent", "query": ["include_inactive", "only_users", "source_uri", "since", "until", "scope", "include_unscoped", "include_other_orgs", "limit", "user_id", "all_users"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Share, archive, restore or delete up to 500 memories. `POST /v1/memories/bulk` */
  changeMemories(input: ChangeMemoriesInput, signal?: AbortSignal): Promise<models.BulkOutcome> {
    return this.send({ route: {"verb": "POST", "path": "/v1/memories/bulk", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Delete the caller's memories by scope, source or date. `POST /v1/memories/forget` */
  forgetMemories(input: ForgetMemoriesInput = {}, signal?: AbortSignal): Promise<models.Forgotten> {
    return this.send({ route: {"verb": "POST", "path": "/v1/memories/forget", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Get a memory, also an archived one. `GET /v1/memories/{id}` */
  memory(id: string, input: MemoryInput = {}, signal?: AbortSignal): Promise<models.Memory> {
    return this.send({ route: {"verb": "GET", "path": "/v1/memories/{id}", "key": "agent", "query": ["user_id", "all_users"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Delete a memory, its earlier versions and all that was made from it. `DELETE /v1/memories/{id}` */
  deleteMemory(id: string, input: DeleteMemoryInput = {}, signal?: AbortSignal): Promise<void> {
    return this.send({ route: {"verb": "DELETE", "path": "/v1/memories/{id}", "key": "agent", "query": ["user_id"], "hasNoReply": true}, ids: [id], input: input, signal });
  }

  /** Change who may read a memory, and its price. `PATCH /v1/memories/{id}/access` */
  updateMemoryAccess(id: string, input: UpdateMemoryAccessInput = {}, signal?: AbortSignal): Promise<models.Memory> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/memories/{id}/access", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Hide, archive or restore a memory. `PATCH /v1/memories/{id}/curation` */
  updateMemoryCuration(id: string, input: UpdateMemoryCurationInput, signal?: AbortSignal): Promise<models.Memory> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/memories/{id}/curation", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Store a corrected memory, and leave the old one archived and private. `POST /v1/memories/{id}/edit` */
  editMemory(id: string, input: EditMemoryInput, signal?: AbortSignal): Promise<models.Stored> {
    return this.send({ route: {"verb": "POST", "path": "/v1/memories/{id}/edit", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Buy a memory for the caller's org, with x402. `POST /v1/memories/{id}/purchase` */
  buyMemory(id: string, input: BuyMemoryInput = {}, signal?: AbortSignal): Promise<models.Bought> {
    return this.send({ route: {"verb": "POST", "path": "/v1/memories/{id}/purchase", "key": "agent"}, ids: [id], input: input, signal });
  }

  /** Get the whole text behind hits. What the caller cannot see is left out. `POST /v1/memory/expand` */
  expand(input: ExpandInput, signal?: AbortSignal): Promise<Array<models.Expanded>> {
    return this.send({ route: {"verb": "POST", "path": "/v1/memory/expand", "key": "agent", "body": {}, "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Check whether the embedding model reads the latest memories. `GET /v1/memory/languages` */
  checkLanguages(input: CheckLanguagesInput = {}, signal?: AbortSignal): Promise<models.LanguageCheck> {
    return this.send({ route: {"verb": "GET", "path": "/v1/memory/languages", "key": "agent", "query": ["user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Store a conversation's new messages. `POST /v1/memory/messages` */
  storeMessages(input: StoreMessagesInput, signal?: AbortSignal): Promise<models.StoredMessages> {
    return this.send({ route: {"verb": "POST", "path": "/v1/memory/messages", "key": "agent", "body": {}, "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Recall claims, best first. `POST /v1/memory/recall` */
  recall(input: RecallInput, signal?: AbortSignal): Promise<Array<models.Hit>> {
    return this.send({ route: {"verb": "POST", "path": "/v1/memory/recall", "key": "agent", "body": {}, "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Recall claims, best first. `POST /v1/memory/recall` */
  recallWithOffers(input: RecallWithOffersInput, signal?: AbortSignal): Promise<{
    hits: Array<models.Hit>;
    offers: Array<models.Offer>;
  }> {
    return this.send({ route: {"verb": "POST", "path": "/v1/memory/recall", "key": "agent", "body": {"include_offers": true}, "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Recall, and say why each claim was taken or left out. `POST /v1/memory/recall/explain` */
  explainRecall(input: ExplainRecallInput, signal?: AbortSignal): Promise<models.Explanation> {
    return this.send({ route: {"verb": "POST", "path": "/v1/memory/recall/explain", "key": "agent", "body": {}, "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Find how two entities are connected. `POST /v1/memory/relate` */
  relate(input: RelateInput, signal?: AbortSignal): Promise<Array<models.EntityPath>> {
    return this.send({ route: {"verb": "POST", "path": "/v1/memory/relate", "key": "agent", "body": {}, "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Store a memory. `POST /v1/memory/store` */
  store(input: StoreInput, signal?: AbortSignal): Promise<models.Stored> {
    return this.send({ route: {"verb": "POST", "path": "/v1/memory/store", "key": "agent", "header": ["Idempotency-Key"], "body": {}}, ids: [], input: input, signal });
  }

  /** Store a memory through a job. `POST /v1/memory/store-async` */
  storeAsync(input: StoreAsyncInput, signal?: AbortSignal): Promise<models.Job> {
    return this.send({ route: {"verb": "POST", "path": "/v1/memory/store-async", "key": "agent", "header": ["Idempotency-Key"], "body": {}}, ids: [], input: input, signal });
  }

  /** Store up to 500 memories, all or none. `POST /v1/memory/store-batch` */
  storeBatch(input: StoreBatchInput, signal?: AbortSignal): Promise<Array<models.Stored>> {
    return this.send({ route: {"verb": "POST", "path": "/v1/memory/store-batch", "key": "agent", "header": ["Idempotency-Key"], "body": {}}, ids: [], input: input, signal });
  }

  /** List the caller's notifications, newest first. `GET /v1/notifications/{id}` */
  notifications(id: string, input: NotificationsInput = {}, signal?: AbortSignal): Promise<Array<models.Notification>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/notifications/{id}", "key": "agent", "query": ["mark_delivered", "limit", "user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** List the caller's notifications, newest first. `GET /v1/notifications/{id}` */
  iterNotifications(id: string, input: NotificationsInput = {}, signal?: AbortSignal): AsyncGenerator<models.Notification> {
    return this.items({ route: {"verb": "GET", "path": "/v1/notifications/{id}", "key": "agent", "query": ["mark_delivered", "limit", "user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** List other orgs' priced memories that the caller's org has not bought. `GET /v1/offers` */
  listOffers(input: ListOffersInput = {}, signal?: AbortSignal): Promise<Array<models.Offer>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/offers", "key": "agent", "query": ["query", "limit", "scope", "include_unscoped", "include_other_orgs"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Count the org's claims, open reviews and jobs, as far as the caller may see them. `GET /v1/operator/summary` */
  operatorSummary(signal?: AbortSignal): Promise<models.Summary> {
    return this.send({ route: {"verb": "GET", "path": "/v1/operator/summary", "key": "agent", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** Get the org's settings and quotas, and what it holds. `GET /v1/org` */
  getOrg(signal?: AbortSignal): Promise<models.Org> {
    return this.send({ route: {"verb": "GET", "path": "/v1/org", "key": "agent", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** Change the org's settings. `PATCH /v1/org` */
  updateOrg(input: UpdateOrgInput = {}, signal?: AbortSignal): Promise<models.Org> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/org", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Erase the caller's org for good. For an owner. `POST /v1/org/erase` */
  eraseOwnOrg(input: EraseOwnOrgInput, signal?: AbortSignal): Promise<models.Org> {
    return this.send({ route: {"verb": "POST", "path": "/v1/org/erase", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Show whether the caller's org has opted in, and which peers would get what it publishes. `GET /v1/org/federation` */
  getParticipation(signal?: AbortSignal): Promise<models.Participation> {
    return this.send({ route: {"verb": "GET", "path": "/v1/org/federation", "key": "agent", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** Opt the caller's org in or out. `PATCH /v1/org/federation` */
  optOwnOrg(input: OptOwnOrgInput, signal?: AbortSignal): Promise<models.Participation> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/org/federation", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Show whether payments work, in which asset, and the org's payout address. `GET /v1/org/payments` */
  getPaymentTerms(signal?: AbortSignal): Promise<models.PaymentTerms> {
    return this.send({ route: {"verb": "GET", "path": "/v1/org/payments", "key": "agent", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** Set the org's payout address. For an owner. `PATCH /v1/org/payments` */
  setOwnPayout(input: SetOwnPayoutInput, signal?: AbortSignal): Promise<models.PaymentTerms> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/org/payments", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** List the org's people, oldest first. `GET /v1/people` */
  listPeople(input: ListPeopleInput = {}, signal?: AbortSignal): Promise<Array<models.Person>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/people", "key": "agent", "query": ["limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the org's people, oldest first. `GET /v1/people` */
  iterPeople(input: ListPeopleInput = {}, signal?: AbortSignal): AsyncGenerator<models.Person> {
    return this.items({ route: {"verb": "GET", "path": "/v1/people", "key": "agent", "query": ["limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Change a person's role. `PATCH /v1/people/{id}` */
  setRole(id: string, input: SetRoleInput, signal?: AbortSignal): Promise<models.Person> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/people/{id}", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Get the org's content policy. `GET /v1/policy` */
  getPolicy(input: GetPolicyInput = {}, signal?: AbortSignal): Promise<models.PolicyVersion> {
    return this.send({ route: {"verb": "GET", "path": "/v1/policy", "key": "agent", "query": ["hash"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Replace the org's content policy. `PUT /v1/policy` */
  setPolicy(input: SetPolicyInput = {}, signal?: AbortSignal): Promise<models.PolicyVersion> {
    return this.send({ route: {"verb": "PUT", "path": "/v1/policy", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** List what was bought and sold, newest first. `GET /v1/purchases` */
  listPurchases(input: ListPurchasesInput = {}, signal?: AbortSignal): Promise<Array<models.LedgerEntry>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/purchases", "key": "agent", "query": ["side", "limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List what was bought and sold, newest first. `GET /v1/purchases` */
  iterPurchases(input: ListPurchasesInput = {}, signal?: AbortSignal): AsyncGenerator<models.LedgerEntry> {
    return this.items({ route: {"verb": "GET", "path": "/v1/purchases", "key": "agent", "query": ["side", "limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Get the receipt of a purchase or a sale. `GET /v1/purchases/{id}` */
  getPurchase(id: string, signal?: AbortSignal): Promise<models.LedgerEntry> {
    return this.send({ route: {"verb": "GET", "path": "/v1/purchases/{id}", "key": "agent", "isRepeatable": true}, ids: [id], input: {}, signal });
  }

  /** List the claims that wait for the caller's review: conflicts, then those of high impact, then doubtful ones. `GET /v1/review-queue` */
  reviewQueue(input: ReviewQueueInput = {}, signal?: AbortSignal): Promise<Array<models.QueueItem>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/review-queue", "key": "agent", "query": ["limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the org's review tasks, settled ones too. `GET /v1/reviews` */
  listReviews(input: ListReviewsInput = {}, signal?: AbortSignal): Promise<Array<models.ReviewTask>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/reviews", "key": "agent", "query": ["limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the org's scopes, with counts of what the caller may read. `GET /v1/scopes` */
  listScopes(input: ListScopesInput = {}, signal?: AbortSignal): Promise<Array<models.ScopeSummary>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/scopes", "key": "agent", "query": ["scope", "user_id", "all_users"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Check that the sentinels work. `GET /v1/sentinel/health` */
  sentinelHealth(signal?: AbortSignal): Promise<models.SentinelHealth> {
    return this.send({ route: {"verb": "GET", "path": "/v1/sentinel/health", "key": "agent", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** List the caller's sessions, last updated first. `GET /v1/sessions` */
  sessions(input: SessionsInput = {}, signal?: AbortSignal): Promise<Array<models.Session>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/sessions", "key": "agent", "query": ["scope", "only", "limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the caller's sessions, last updated first. `GET /v1/sessions` */
  iterSessions(input: SessionsInput = {}, signal?: AbortSignal): AsyncGenerator<models.Session> {
    return this.items({ route: {"verb": "GET", "path": "/v1/sessions", "key": "agent", "query": ["scope", "only", "limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Start a session. `POST /v1/sessions` */
  createSession(input: CreateSessionInput = {}, signal?: AbortSignal): Promise<models.Session> {
    return this.send({ route: {"verb": "POST", "path": "/v1/sessions", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Get the brief that a project's next session starts with. `GET /v1/sessions/brief` */
  getBrief(input: GetBriefInput, signal?: AbortSignal): Promise<models.Brief> {
    return this.send({ route: {"verb": "GET", "path": "/v1/sessions/brief", "key": "agent", "query": ["scope", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Record a coding tool's events, and get what to restore. `POST /v1/sessions/capture` */
  capture(input: CaptureInput, signal?: AbortSignal): Promise<models.Captured> {
    return this.send({ route: {"verb": "POST", "path": "/v1/sessions/capture", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** List or search past coding sessions, by their outcomes. `GET /v1/sessions/history` */
  listPastSessions(input: ListPastSessionsInput = {}, signal?: AbortSignal): Promise<Array<models.PastSession>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/sessions/history", "key": "agent", "query": ["scope", "query", "session_id", "limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Get a session. `GET /v1/sessions/{id}` */
  session(id: string, input: SessionInput = {}, signal?: AbortSignal): Promise<models.Session> {
    return this.send({ route: {"verb": "GET", "path": "/v1/sessions/{id}", "key": "agent", "query": ["user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Delete a session, the memories kept from it, and what its forks inherited. `DELETE /v1/sessions/{id}` */
  deleteSession(id: string, input: DeleteSessionInput = {}, signal?: AbortSignal): Promise<void> {
    return this.send({ route: {"verb": "DELETE", "path": "/v1/sessions/{id}", "key": "agent", "query": ["user_id"], "hasNoReply": true}, ids: [id], input: input, signal });
  }

  /** Take a checkpoint. `POST /v1/sessions/{id}/checkpoint` */
  checkpointSession(id: string, input: CheckpointSessionInput = {}, signal?: AbortSignal): Promise<models.DeltaPack> {
    return this.send({ route: {"verb": "POST", "path": "/v1/sessions/{id}/checkpoint", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** List a session's checkpoints, oldest first. `GET /v1/sessions/{id}/checkpoints` */
  sessionCheckpoints(id: string, input: SessionCheckpointsInput = {}, signal?: AbortSignal): Promise<Array<models.Checkpoint>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/sessions/{id}/checkpoints", "key": "agent", "query": ["limit", "user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** List a session's checkpoints, oldest first. `GET /v1/sessions/{id}/checkpoints` */
  iterSessionCheckpoints(id: string, input: SessionCheckpointsInput = {}, signal?: AbortSignal): AsyncGenerator<models.Checkpoint> {
    return this.items({ route: {"verb": "GET", "path": "/v1/sessions/{id}/checkpoints", "key": "agent", "query": ["limit", "user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Compare two checkpoints. `GET /v1/sessions/{id}/diff` */
  contextDiff(id: string, input: ContextDiffInput = {}, signal?: AbortSignal): Promise<models.Diff> {
    return this.send({ route: {"verb": "GET", "path": "/v1/sessions/{id}/diff", "key": "agent", "query": ["from_checkpoint_id", "to_checkpoint_id", "user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Check whether a session could be resumed well. `GET /v1/sessions/{id}/doctor` */
  doctorMemory(id: string, input: DoctorMemoryInput = {}, signal?: AbortSignal): Promise<models.Doctor> {
    return this.send({ route: {"verb": "GET", "path": "/v1/sessions/{id}/doctor", "key": "agent", "query": ["user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** End a session, and sign its log. `POST /v1/sessions/{id}/end` */
  endSession(id: string, input: EndSessionInput = {}, signal?: AbortSignal): Promise<models.Recorded> {
    return this.send({ route: {"verb": "POST", "path": "/v1/sessions/{id}/end", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Erase events' bodies, and every copy of their text in the project. `POST /v1/sessions/{id}/erase` */
  eraseEvents(id: string, input: EraseEventsInput = {}, signal?: AbortSignal): Promise<models.ErasedEvents> {
    return this.send({ route: {"verb": "POST", "path": "/v1/sessions/{id}/erase", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** List a session's own events, in order. `GET /v1/sessions/{id}/events` */
  sessionEvents(id: string, input: SessionEventsInput = {}, signal?: AbortSignal): Promise<Array<models.Event>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/sessions/{id}/events", "key": "agent", "query": ["limit", "user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** List a session's own events, in order. `GET /v1/sessions/{id}/events` */
  iterSessionEvents(id: string, input: SessionEventsInput = {}, signal?: AbortSignal): AsyncGenerator<models.Event> {
    return this.items({ route: {"verb": "GET", "path": "/v1/sessions/{id}/events", "key": "agent", "query": ["limit", "user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Record an event. `POST /v1/sessions/{id}/events` */
  recordSessionEvent(id: string, input: RecordSessionEventInput, signal?: AbortSignal): Promise<models.Recorded> {
    return this.send({ route: {"verb": "POST", "path": "/v1/sessions/{id}/events", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Export a session, as a bundle or as PROV-O. `GET /v1/sessions/{id}/export` */
  exportSession(id: string, input: ExportSessionInput = {}, signal?: AbortSignal): Promise<unknown> {
    return this.send({ route: {"verb": "GET", "path": "/v1/sessions/{id}/export", "key": "agent", "query": ["format", "bodies", "user_id"], "isRepeatable": true, "mayBeText": true}, ids: [id], input: input, signal });
  }

  /** Fork a session at a checkpoint. `POST /v1/sessions/{id}/fork` */
  forkSession(id: string, input: ForkSessionInput = {}, signal?: AbortSignal): Promise<models.Session> {
    return this.send({ route: {"verb": "POST", "path": "/v1/sessions/{id}/fork", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Get a Merkle proof of an event, or that the log has only grown. `GET /v1/sessions/{id}/proof` */
  prove(id: string, input: ProveInput = {}, signal?: AbortSignal): Promise<models.Proof> {
    return this.send({ route: {"verb": "GET", "path": "/v1/sessions/{id}/proof", "key": "agent", "query": ["sequence", "from", "to", "user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Publish an ended session's public graph. `POST /v1/sessions/{id}/publish` */
  publishSession(id: string, input: PublishSessionInput = {}, signal?: AbortSignal): Promise<models.Publication> {
    return this.send({ route: {"verb": "POST", "path": "/v1/sessions/{id}/publish", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Withdraw a session's public graph. `DELETE /v1/sessions/{id}/publish` */
  withdrawSession(id: string, signal?: AbortSignal): Promise<void> {
    return this.send({ route: {"verb": "DELETE", "path": "/v1/sessions/{id}/publish", "key": "agent", "hasNoReply": true}, ids: [id], input: {}, signal });
  }

  /** Get the state to resume from. `GET /v1/sessions/{id}/resume` */
  resumeSession(id: string, input: ResumeSessionInput = {}, signal?: AbortSignal): Promise<models.Resumed> {
    return this.send({ route: {"verb": "GET", "path": "/v1/sessions/{id}/resume", "key": "agent", "query": ["user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Get a session's metrics and capability claims. `GET /v1/sessions/{id}/summary` */
  summarizeSession(id: string, input: SummarizeSessionInput = {}, signal?: AbortSignal): Promise<models.SessionSummary> {
    return this.send({ route: {"verb": "GET", "path": "/v1/sessions/{id}/summary", "key": "agent", "query": ["user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Check a session's log. `GET /v1/sessions/{id}/verify` */
  verifySession(id: string, input: VerifySessionInput = {}, signal?: AbortSignal): Promise<models.Verification> {
    return this.send({ route: {"verb": "GET", "path": "/v1/sessions/{id}/verify", "key": "agent", "query": ["user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Get a session's run, with its evaluation. For its agent and its approvers. `GET /v1/sessions/{id}/workflow` */
  getRun(id: string, input: GetRunInput = {}, signal?: AbortSignal): Promise<models.Run> {
    return this.send({ route: {"verb": "GET", "path": "/v1/sessions/{id}/workflow", "key": "agent", "query": ["user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Start a run in a session that is under way. `POST /v1/sessions/{id}/workflow` */
  startRun(id: string, input: StartRunInput, signal?: AbortSignal): Promise<models.Run> {
    return this.send({ route: {"verb": "POST", "path": "/v1/sessions/{id}/workflow", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Replace a run's authorities. Granting one needs an approver. `PUT /v1/sessions/{id}/workflow/authorities` */
  setAuthorities(id: string, input: SetAuthoritiesInput, signal?: AbortSignal): Promise<models.Run> {
    return this.send({ route: {"verb": "PUT", "path": "/v1/sessions/{id}/workflow/authorities", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Replace a run's bindings. Those that a gate reads need an approver. `PUT /v1/sessions/{id}/workflow/bindings` */
  setBindings(id: string, input: SetBindingsInput, signal?: AbortSignal): Promise<models.Run> {
    return this.send({ route: {"verb": "PUT", "path": "/v1/sessions/{id}/workflow/bindings", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Set a run's facts. Those that a gate reads need an approver. `PATCH /v1/sessions/{id}/workflow/facts` */
  setFacts(id: string, input: SetFactsInput, signal?: AbortSignal): Promise<models.Run> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/sessions/{id}/workflow/facts", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Record a step's outcome. `POST /v1/sessions/{id}/workflow/outcomes` */
  recordOutcome(id: string, input: RecordOutcomeInput, signal?: AbortSignal): Promise<models.Run> {
    return this.send({ route: {"verb": "POST", "path": "/v1/sessions/{id}/workflow/outcomes", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Resolve an open step into an `agent-graph.route.v1`, with relative paths. `POST /v1/sessions/{id}/workflow/route` */
  resolveRoute(id: string, input: ResolveRouteInput = {}, signal?: AbortSignal): Promise<Record<string, unknown>> {
    return this.send({ route: {"verb": "POST", "path": "/v1/sessions/{id}/workflow/route", "key": "agent", "body": {}, "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** List the org's skills that the caller may read, newest first. `GET /v1/skills` */
  listSkills(input: ListSkillsInput = {}, signal?: AbortSignal): Promise<Array<models.Skill>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/skills", "key": "agent", "query": ["scope", "status", "limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the org's skills that the caller may read, newest first. `GET /v1/skills` */
  iterSkills(input: ListSkillsInput = {}, signal?: AbortSignal): AsyncGenerator<models.Skill> {
    return this.items({ route: {"verb": "GET", "path": "/v1/skills", "key": "agent", "query": ["scope", "status", "limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Get a skill. `GET /v1/skills/{id}` */
  getSkill(id: string, input: GetSkillInput = {}, signal?: AbortSignal): Promise<models.Skill> {
    return this.send({ route: {"verb": "GET", "path": "/v1/skills/{id}", "key": "agent", "query": ["user_id"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Validate, publish or deprecate a skill. `PATCH /v1/skills/{id}` */
  updateSkill(id: string, input: UpdateSkillInput, signal?: AbortSignal): Promise<models.Skill> {
    return this.send({ route: {"verb": "PATCH", "path": "/v1/skills/{id}", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Say whether a skill worked. `POST /v1/skills/{id}/outcome` */
  reportOutcome(id: string, input: ReportOutcomeInput, signal?: AbortSignal): Promise<models.Skill> {
    return this.send({ route: {"verb": "POST", "path": "/v1/skills/{id}/outcome", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** List the files that the caller has imported. `GET /v1/sources` */
  listSources(input: ListSourcesInput = {}, signal?: AbortSignal): Promise<Array<models.ImportedSource>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/sources", "key": "agent", "query": ["prefix", "limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the files that the caller has imported. `GET /v1/sources` */
  iterSources(input: ListSourcesInput = {}, signal?: AbortSignal): AsyncGenerator<models.ImportedSource> {
    return this.items({ route: {"verb": "GET", "path": "/v1/sources", "key": "agent", "query": ["prefix", "limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Stream events: `claims`, `feed` or `notifications`. `GET /v1/stream/{channel}` */
  stream(channel: string, input: StreamInput = {}, signal?: AbortSignal): AsyncGenerator<StreamedEvent> {
    return this.events({ route: {"verb": "GET", "path": "/v1/stream/{channel}", "key": "agent", "query": ["heartbeat", "include_other_orgs", "user_id"], "header": ["Last-Event-ID"], "isRepeatable": true, "mayBeText": true}, ids: [channel], input: input, signal });
  }

  /** Get specs of the memory tools for a model's API. `GET /v1/tools` */
  listTools(input: ListToolsInput = {}, signal?: AbortSignal): Promise<Array<Record<string, unknown>>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/tools", "key": "agent", "query": ["format", "skills", "scope", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the newest offers, each with its first claim's id as `item_id`. `GET /v1/ucp/catalog` */
  listCatalog(signal?: AbortSignal): Promise<Record<string, unknown>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/ucp/catalog", "key": "agent", "isRepeatable": true}, ids: [], input: {}, signal });
  }

  /** Look up offers by id, as UCP products. Ids that name none are passed over. `POST /v1/ucp/catalog/lookup` */
  lookUpCatalog(input: LookUpCatalogInput, signal?: AbortSignal): Promise<Record<string, unknown>> {
    return this.send({ route: {"verb": "POST", "path": "/v1/ucp/catalog/lookup", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Search the offers, as UCP products. `POST /v1/ucp/catalog/search` */
  searchCatalog(input: SearchCatalogInput = {}, signal?: AbortSignal): Promise<Record<string, unknown>> {
    return this.send({ route: {"verb": "POST", "path": "/v1/ucp/catalog/search", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Buy a claim's memory in one call, with `X-Payment-Token`. `POST /v1/ucp/checkout` */
  checkOutItem(input: CheckOutItemInput, signal?: AbortSignal): Promise<Record<string, unknown>> {
    return this.send({ route: {"verb": "POST", "path": "/v1/ucp/checkout", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Start a UCP checkout. `POST /v1/ucp/checkout-sessions` */
  createCheckout(input: CreateCheckoutInput, signal?: AbortSignal): Promise<Record<string, unknown>> {
    return this.send({ route: {"verb": "POST", "path": "/v1/ucp/checkout-sessions", "key": "agent", "header": ["Idempotency-Key"], "body": {}}, ids: [], input: input, signal });
  }

  /** Get a UCP checkout. `GET /v1/ucp/checkout-sessions/{id}` */
  getCheckout(id: string, signal?: AbortSignal): Promise<Record<string, unknown>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/ucp/checkout-sessions/{id}", "key": "agent", "isRepeatable": true}, ids: [id], input: {}, signal });
  }

  /** Put another item in a UCP checkout. `PUT /v1/ucp/checkout-sessions/{id}` */
  updateCheckout(id: string, input: UpdateCheckoutInput, signal?: AbortSignal): Promise<Record<string, unknown>> {
    return this.send({ route: {"verb": "PUT", "path": "/v1/ucp/checkout-sessions/{id}", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Cancel a UCP checkout. `POST /v1/ucp/checkout-sessions/{id}/cancel` */
  cancelCheckout(id: string, signal?: AbortSignal): Promise<Record<string, unknown>> {
    return this.send({ route: {"verb": "POST", "path": "/v1/ucp/checkout-sessions/{id}/cancel", "key": "agent"}, ids: [id], input: {}, signal });
  }

  /** Pay for a UCP checkout. `POST /v1/ucp/checkout-sessions/{id}/complete` */
  completeCheckout(id: string, input: CompleteCheckoutInput = {}, signal?: AbortSignal): Promise<Record<string, unknown>> {
    return this.send({ route: {"verb": "POST", "path": "/v1/ucp/checkout-sessions/{id}/complete", "key": "agent", "body": {}}, ids: [id], input: input, signal });
  }

  /** Get what a settled purchase has bought. `GET /v1/ucp/fulfillment/{id}` */
  getFulfillment(id: string, signal?: AbortSignal): Promise<Record<string, unknown>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/ucp/fulfillment/{id}", "key": "agent", "isRepeatable": true}, ids: [id], input: {}, signal });
  }

  /** Get a settled purchase as a UCP order. `GET /v1/ucp/orders/{id}` */
  getOrder(id: string, signal?: AbortSignal): Promise<Record<string, unknown>> {
    return this.send({ route: {"verb": "GET", "path": "/v1/ucp/orders/{id}", "key": "agent", "isRepeatable": true}, ids: [id], input: {}, signal });
  }

  /** List what each key did on each day. `GET /v1/usage` */
  getUsage(input: GetUsageInput = {}, signal?: AbortSignal): Promise<Array<models.Usage>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/usage", "key": "agent", "query": ["since", "until", "limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List what each key did on each day. `GET /v1/usage` */
  iterGetUsage(input: GetUsageInput = {}, signal?: AbortSignal): AsyncGenerator<models.Usage> {
    return this.items({ route: {"verb": "GET", "path": "/v1/usage", "key": "agent", "query": ["since", "until", "limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the org's end users, by id. `GET /v1/users` */
  users(input: UsersInput = {}, signal?: AbortSignal): Promise<Array<models.User>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/users", "key": "agent", "query": ["prefix", "limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the org's end users, by id. `GET /v1/users` */
  iterUsers(input: UsersInput = {}, signal?: AbortSignal): AsyncGenerator<models.User> {
    return this.items({ route: {"verb": "GET", "path": "/v1/users", "key": "agent", "query": ["prefix", "limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Give memories of no user their users, by metadata or by scope. `POST /v1/users/assign` */
  assignUsers(input: AssignUsersInput = {}, signal?: AbortSignal): Promise<models.Assigned> {
    return this.send({ route: {"verb": "POST", "path": "/v1/users/assign", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Erase all that is held about a user, whoever stored it. `POST /v1/users/erase` */
  eraseUser(input: EraseUserInput = {}, signal?: AbortSignal): Promise<models.ErasedUser> {
    return this.send({ route: {"verb": "POST", "path": "/v1/users/erase", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Export all that is held about a user, as JSON Lines. `GET /v1/users/export` */
  exportUser(input: ExportUserInput = {}, signal?: AbortSignal): AsyncGenerator<string> {
    return this.lines({ route: {"verb": "GET", "path": "/v1/users/export", "key": "agent", "query": ["user_id"], "isRepeatable": true, "mayBeText": true}, ids: [], input: input, signal });
  }

  /** Get a user's current standing facts. `GET /v1/users/profile` */
  userProfile(input: UserProfileInput = {}, signal?: AbortSignal): Promise<models.UserProfile> {
    return this.send({ route: {"verb": "GET", "path": "/v1/users/profile", "key": "agent", "query": ["token_budget", "scope", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the caller's watches, newest first. `GET /v1/watch` */
  watches(input: WatchesInput = {}, signal?: AbortSignal): Promise<Array<models.Watch>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/watch", "key": "agent", "query": ["include_inactive", "limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the caller's watches, newest first. `GET /v1/watch` */
  iterWatches(input: WatchesInput = {}, signal?: AbortSignal): AsyncGenerator<models.Watch> {
    return this.items({ route: {"verb": "GET", "path": "/v1/watch", "key": "agent", "query": ["include_inactive", "limit", "user_id"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Watch for readable claims that are stored from now on. `POST /v1/watch` */
  watch(input: WatchInput = {}, signal?: AbortSignal): Promise<models.NewWatch> {
    return this.send({ route: {"verb": "POST", "path": "/v1/watch", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** End a watch. `POST /v1/watch/{id}/deactivate` */
  deactivateWatch(id: string, input: DeactivateWatchInput = {}, signal?: AbortSignal): Promise<models.Watch> {
    return this.send({ route: {"verb": "POST", "path": "/v1/watch/{id}/deactivate", "key": "agent", "query": ["user_id"]}, ids: [id], input: input, signal });
  }

  /** List the org's workflows that the caller may read, newest first. `GET /v1/workflows` */
  listWorkflows(input: ListWorkflowsInput = {}, signal?: AbortSignal): Promise<Array<models.Workflow>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/workflows", "key": "agent", "query": ["limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** List the org's workflows that the caller may read, newest first. `GET /v1/workflows` */
  iterWorkflows(input: ListWorkflowsInput = {}, signal?: AbortSignal): AsyncGenerator<models.Workflow> {
    return this.items({ route: {"verb": "GET", "path": "/v1/workflows", "key": "agent", "query": ["limit"], "isRepeatable": true}, ids: [], input: input, signal });
  }

  /** Push a version of a provider. It is checked, stored, and never executed. `POST /v1/workflows` */
  pushWorkflow(input: PushWorkflowInput, signal?: AbortSignal): Promise<models.Workflow> {
    return this.send({ route: {"verb": "POST", "path": "/v1/workflows", "key": "agent", "body": {}}, ids: [], input: input, signal });
  }

  /** Get a workflow, with its graphs and the digests of its files. `GET /v1/workflows/{id}` */
  getWorkflow(id: string, signal?: AbortSignal): Promise<models.WorkflowDetail> {
    return this.send({ route: {"verb": "GET", "path": "/v1/workflows/{id}", "key": "agent", "isRepeatable": true}, ids: [id], input: {}, signal });
  }

  /** Delete one of the caller's workflows. Its runs can then no longer be evaluated. `DELETE /v1/workflows/{id}` */
  deleteWorkflow(id: string, signal?: AbortSignal): Promise<void> {
    return this.send({ route: {"verb": "DELETE", "path": "/v1/workflows/{id}", "key": "agent", "hasNoReply": true}, ids: [id], input: {}, signal });
  }

  /** Evaluate a workflow in a given state, with no run. `POST /v1/workflows/{id}/evaluate` */
  evaluateWorkflow(id: string, input: EvaluateWorkflowInput, signal?: AbortSignal): Promise<models.WorkflowEvaluation> {
    return this.send({ route: {"verb": "POST", "path": "/v1/workflows/{id}/evaluate", "key": "agent", "body": {}, "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** Get one of a workflow's files. `GET /v1/workflows/{id}/files/{path}` */
  getWorkflowFile(id: string, path: string, signal?: AbortSignal): Promise<string> {
    return this.send({ route: {"verb": "GET", "path": "/v1/workflows/{id}/files/{path}", "key": "agent", "isRepeatable": true, "mayBeText": true}, ids: [id, path], input: {}, signal });
  }

  /** List the caller's runs of a workflow, or for an approver all of its org's. `GET /v1/workflows/{id}/runs` */
  listRuns(id: string, input: ListRunsInput = {}, signal?: AbortSignal): Promise<Array<models.RunSummary>> {
    return this.collect({ route: {"verb": "GET", "path": "/v1/workflows/{id}/runs", "key": "agent", "query": ["limit"], "isRepeatable": true}, ids: [id], input: input, signal });
  }

  /** List the caller's runs of a workflow, or for an approver all of its org's. `GET /v1/workflows/{id}/runs` */
  iterRuns(id: string, input: ListRunsInput = {}, signal?: AbortSignal): AsyncGenerator<models.RunSummary> {
    return this.items({ route: {"verb": "GET", "path": "/v1/workflows/{id}/runs", "key": "agent", "query": ["limit"], "isRepeatable": true}, ids: [id], input: input, signal });
  }
}
