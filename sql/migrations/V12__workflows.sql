create table workflows (
  org_id text collate "C" not null,
  workflow_id uuid not null,
  agent_id uuid not null,
  provider text not null,
  version text not null,
  description text not null,
  digest text not null,
  visibility text not null,
  access_list text[] not null,
  approvers jsonb not null,
  bindings jsonb not null,
  created_at timestamptz not null,
  primary key (org_id, workflow_id)
);
create unique index workflows_by_id on workflows (workflow_id);
create unique index workflows_by_version on workflows (agent_id, provider, version);

create table workflow_files (
  workflow_id uuid not null,
  org_id text collate "C" not null,
  path text collate "C" not null,
  content text not null,
  primary key (workflow_id, org_id, path),
  foreign key (org_id, workflow_id) references workflows on delete cascade
);

call isolate('workflows', false);
call isolate('workflow_files', false);
create policy audience on workflows for select using (
  (visibility = 'published' and (select acting_org()) <> '') or access_list && (select array[acting_org(), acting_agent()]));
create policy audience on workflow_files for select using (exists (
  select from workflows w where w.workflow_id = workflow_files.workflow_id));
call meter('workflow_files', '0, octet_length(path) + octet_length(content), 0', false);

-- The log says which run a session has. This only lets approvers find it.
alter table sessions add workflow_id uuid;
create index sessions_by_workflow on sessions (workflow_id, session_id) where workflow_id is not null;
