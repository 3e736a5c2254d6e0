-- A browser's cookie, or a link that is traded for one. It stands for a key, for the operator, or for both.
create table console_logins (
  digest bytea primary key,
  key_id uuid references api_keys on delete cascade,
  -- Stands for the admin key that it was made with, so that a new admin key ends it.
  operator_mark bytea,
  is_link boolean not null,
  expires_at timestamptz not null
);
create index console_logins_by_key on console_logins (key_id);

-- One for each shelf, so that a page of a small shelf does not walk a large org.
create index memories_by_author on memories (agent_id, updated_at, memory_id) where created_at > '-infinity';
create index memories_shared on memories (updated_at, memory_id) where visibility = 'shared';
create index memories_of_peers on memories (updated_at, memory_id) where org_id like '%://%';
create index memories_priced on memories (updated_at, memory_id) where price > 0 and crosses_orgs;
create index memories_withdrawn on memories (org_id, updated_at, memory_id) where curation_status <> 'active';

create index jobs_dead on jobs (updated_at) where status = 'dead_lettered';
