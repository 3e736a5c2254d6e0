alter table sessions add ended_at timestamptz;
-- Null for the default policy.
alter table tenants add policy_hash bytea;

create table policies (
  org_id text collate "C" not null references tenants,
  policy_hash bytea not null,
  policy jsonb not null,
  -- As its author wrote it, with the comments.
  source text not null,
  -- The secret under which paths are hashed. Each version takes it from the one before.
  path_key bytea not null,
  adopted_at timestamptz not null,
  primary key (org_id, policy_hash)
);

create table publications (
  session_id uuid not null,
  org_id text collate "C" not null,
  agent_id uuid not null,
  submission jsonb not null,
  created_at timestamptz not null,
  primary key (session_id, org_id),
  foreign key (session_id, org_id) references sessions on delete cascade
);
create index publications_by_agent on publications (agent_id, created_at, session_id);

call isolate('policies', false);
call isolate('publications', false);
-- Whoever may see the agent's profile.
create policy audience on publications for select using (exists (
  select from agents a where a.agent_id = publications.agent_id and a.org_id = publications.org_id));
