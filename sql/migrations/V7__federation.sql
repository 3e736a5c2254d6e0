alter table signing_keys
  drop constraint signing_keys_purpose_check,
  add check (purpose in ('checkpoints', 'tokens', 'federation'));

create table key_successions (
  created_at timestamptz primary key,
  previous_key bytea not null,
  next_key bytea not null,
  signature bytea not null
);

-- Which node pulls from the peers.
alter table instance add puller uuid, add puller_until timestamptz;

create table peers (
  peer_id uuid primary key,
  url text collate "C" not null unique,
  public_key bytea not null,
  state text not null default 'active' check (state in ('active', 'paused', 'removing')),
  send_filter jsonb not null,
  accept_filter jsonb not null,
  bytes_max bigint not null,
  revision integer not null default 0,
  cursor_seq bigint not null default 0,
  bookmark text not null default '',
  round integer not null default 0,
  has_stale boolean not null default false,
  head bigint not null default 0,
  memories bigint not null default 0,
  bytes bigint not null default 0,
  skipped bigint not null default 0,
  heard_at timestamptz,
  failures integer not null default 0,
  failure jsonb,
  failed_at timestamptz,
  retry_at timestamptz,
  refusal jsonb,
  refused_at timestamptz,
  created_at timestamptz not null
);

-- A peer's recent requests, so that none is taken twice.
create table peer_pulls (
  peer_id uuid not null references peers on delete cascade,
  nonce text collate "C" not null,
  -- Null for a request that is no pull.
  after_seq bigint,
  at timestamptz not null,
  primary key (peer_id, nonce)
);
create index peer_pulls_by_time on peer_pulls (peer_id, at) where at > '-infinity';

-- The copies themselves are in `memories`, under tenants that are named after the peer's address.
create table replicas (
  memory_id uuid primary key,
  peer_id uuid not null references peers,
  remote_id uuid not null,
  remote_org text collate "C" not null,
  digest bytea not null,
  text_digest bytea not null,
  bytes bigint not null,
  round integer not null
);
create index replicas_by_round on replicas (peer_id, round) where bytes > 0;

create table peer_orgs (
  peer_id uuid not null references peers on delete cascade,
  remote_org text collate "C" not null,
  primary key (peer_id, remote_org)
);

-- An org's votes on a copy's claim. No other org sees them.
create table remote_reviews (
  org_id text collate "C" not null,
  claim_id uuid not null,
  memory_id uuid not null references replicas on delete cascade,
  votes jsonb not null,
  review_status text not null,
  trusted_from timestamptz,
  primary key (org_id, claim_id)
);
create index remote_reviews_by_memory on remote_reviews (memory_id);

-- The orgs that have ever opted in. After a change of mind, a walk brings the outbound log into line.
create table federating_orgs (
  org_id text collate "C" primary key,
  is_opted_in boolean not null,
  is_walking boolean not null,
  walked_at timestamptz,
  walked_id uuid
);
create index federating_orgs_walking on federating_orgs (is_opted_in) where is_walking;

create table outbound_head (
  only_row boolean primary key default true check (only_row),
  seq bigint not null,
  -- How far the exchange log has been read into it.
  exchange_seq bigint not null
) with (fillfactor = 10);
insert into outbound_head (seq, exchange_seq) select 0, seq from exchange_head;

-- Ids alone. `mark` is random, so that a log which was restored and has grown again differs from the one it was.
create table outbound_log (
  seq bigint primary key,
  memory_id uuid not null,
  kind text not null check (kind in ('publish', 'update', 'retract')),
  mark uuid not null default gen_random_uuid()
);

-- What the log has published and not retracted, with the entry that stands for it.
create table outbound_memories (
  memory_id uuid primary key,
  org_id text collate "C" not null,
  seq bigint not null
);
create index outbound_memories_by_org on outbound_memories (org_id) where seq > 0;

call isolate('remote_reviews', false);
call isolate('federating_orgs', false);
call isolate('outbound_memories', false);
create policy exchange on federating_orgs using ((select acting_role()) = 'exchange');
create policy exchange on outbound_memories using ((select acting_role()) = 'exchange');
