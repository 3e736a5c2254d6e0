alter table tenants add use_llm boolean not null default false, add swept_at timestamptz, add dreamed_at timestamptz;
alter table memories add traits jsonb not null default '{}', add import_key text collate "C";
alter table claims add promoted boolean not null default false;

create unique index memories_by_import_key on memories (import_key, org_id) where import_key is not null;
create index memories_skills on memories (org_id, created_at, memory_id) where traits ? 'skill';
create index memories_decaying on memories (org_id, memory_id) where traits ? 'stability' and curation_status = 'active';
create index memories_traces on memories (org_id, memory_id) where notes ->> 'source_type' = 'trace_extraction';

-- From a dependent item to its evidence, which may be another org's and so has no foreign key.
create table links (
  org_id text collate "C" not null,
  link_id uuid not null,
  memory_id uuid not null,
  claim_id uuid,
  relation text not null,
  to_memory uuid not null,
  to_claim uuid,
  strength float8 not null check (strength between 0 and 1),
  created_by uuid,
  created_at timestamptz not null,
  primary key (link_id, org_id),
  foreign key (memory_id, org_id) references memories on delete cascade
);
create index links_from on links (memory_id);
create index links_to on links (to_memory);

-- What the org's feedback has made of an item, which again may be another org's. No claim stands for the memory.
create table boosts (
  org_id text collate "C" not null,
  item_id uuid not null,
  memory_id uuid not null,
  claim_id uuid,
  boost float8 not null check (boost between 0.1 and 5),
  uses integer not null check (uses >= 0),
  last_used_at timestamptz,
  primary key (item_id, org_id)
);
create index boosts_by_memory on boosts (memory_id);
create index boosts_by_use on boosts (org_id, uses) where uses > -1;

create table feedback (
  org_id text collate "C" not null,
  item_id uuid not null,
  agent_id uuid not null,
  memory_id uuid not null,
  score float8 not null check (score between -1 and 1),
  -- What it added to the boost, which its bounds may have cut.
  applied float8 not null check (applied between -1.1 and 1.1),
  reason text not null,
  at timestamptz not null,
  primary key (item_id, agent_id, org_id)
);
create index feedback_by_memory on feedback (memory_id);
create index feedback_by_org on feedback (org_id) where at > '-infinity';

-- Review tasks that no sentinel's verdict gives.
create table flags (
  org_id text collate "C" not null,
  claim_id uuid not null,
  reason text not null,
  memory_id uuid not null,
  rival_memory uuid,
  rival_claim uuid,
  at timestamptz not null,
  primary key (claim_id, reason, org_id),
  foreign key (memory_id, org_id) references memories on delete cascade
);
create index flags_by_memory on flags (memory_id);
create index flags_by_time on flags (org_id, at) where at > '-infinity';

call isolate('links', false);
call isolate('boosts', false);
call isolate('feedback', false);
call isolate('flags', false);
-- Whoever may read the dependent item. The service still hides a link whose other end they may not.
create policy audience on links for select using (exists (select from memories m where m.memory_id = links.memory_id));

-- Traits count towards the quota, and can change. The procedure counts the rows that are there, so they are taken off first.
alter table memories no force row level security;
alter table holdings no force row level security;
drop function meter_memories_insert, meter_memories_delete cascade;
insert into holdings
select org_id, 0, -count(*), -sum(octet_length(content) + octet_length(source_uri) + octet_length(notes::text)), 0
from memories group by org_id
on conflict (org_id, slot) do update set memories = holdings.memories + excluded.memories, bytes = holdings.bytes + excluded.bytes;
call meter('memories',
  '1, octet_length(content) + octet_length(source_uri) + octet_length(notes::text) + octet_length(traits::text) - 2, 0', true);
alter table memories force row level security;
alter table holdings force row level security;
