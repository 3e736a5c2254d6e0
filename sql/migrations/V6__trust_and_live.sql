alter table agents
  add profile_visibility text not null default 'org' check (profile_visibility in ('private', 'org', 'shared', 'published')),
  add profile_access_list text[] not null default '{}',
  add profile_summary text not null default '',
  add profile_links jsonb not null default '{}',
  -- How others have judged its claims. Deleting a claim does not take its review back.
  add attested_claims integer not null default 0 check (attested_claims >= 0),
  add challenged_claims integer not null default 0 check (challenged_claims >= 0),
  add reputation double precision not null default 0 check (reputation between 0 and 1);
create index agents_open_by_reputation on agents (reputation) where profile_visibility in ('shared', 'published');
create policy audience on agents for select using (
  (profile_visibility = 'published' and (select acting_org()) <> '')
  or (profile_visibility = 'shared' and profile_access_list && (select array[acting_org(), acting_agent()])));

-- When it counts as trusted, if it has the votes for that.
alter table claims add trusted_from timestamptz;

-- The logs are also what streams tell of. `subject` is the claim or agent of an entry that is not about a whole memory.
alter table changes add subject uuid, drop constraint changes_kind_check;
alter table exchange_log add kind text not null default 'updated', add subject uuid;

-- What the three sentinels found of one claim.
create table verdicts (
  memory_id uuid not null,
  org_id text collate "C" not null,
  position integer not null,
  claim_id uuid not null,
  -- Equal for claims that say the same within an org's scope.
  repeat_key bigint not null,
  finding jsonb not null,
  decisions text[] not null,
  -- The most urgent reason that anyone could have to review it.
  task text,
  judged_at timestamptz not null,
  primary key (memory_id, org_id, position),
  foreign key (memory_id, org_id) references memories on delete cascade
);
create index verdicts_by_time on verdicts (org_id, judged_at, claim_id) where judged_at > '-infinity';
create index verdicts_by_repeat on verdicts (repeat_key, claim_id) where repeat_key <> 0;
create index verdicts_by_task on verdicts (org_id, task, claim_id) where task is not null;

-- Memories whose expiry the log has yet to be told of.
create table expiries (
  memory_id uuid not null,
  org_id text collate "C" not null,
  expires_at timestamptz not null,
  primary key (memory_id, org_id),
  foreign key (memory_id, org_id) references memories on delete cascade
);
create index expiries_due on expiries (expires_at);
alter table memories no force row level security;
insert into expiries select memory_id, org_id, expires_at from memories where expires_at is not null;
alter table memories force row level security;

create table follows (
  org_id text collate "C" not null,
  agent_id uuid not null,
  subscription_id uuid not null,
  target_type text not null check (target_type in ('agent', 'org', 'entity', 'topic')),
  target_id text not null,
  created_at timestamptz not null,
  primary key (org_id, agent_id, subscription_id)
);
create index follows_of_agents on follows (target_id, created_at, subscription_id) where target_type = 'agent';

-- Watches now share one cursor for each org.
alter table watches no force row level security;
alter table tenants no force row level security;
alter table tenants add watch_version bigint not null default 0, add notification_seq bigint not null default 0;
update tenants set watch_version = 1 where org_id in (select org_id from watches);
alter table watches force row level security;
alter table tenants force row level security;
create index tenants_watching on tenants (watch_version) where watch_version > 0;

alter table watches
  drop change_seq,
  drop exchange_seq,
  add pattern jsonb not null default '{}',
  -- Null for a watch by words.
  add min_similarity double precision;

-- A node keeps an org's watches in memory until this number changes.
create function watches_changed() returns trigger language plpgsql as $$
begin
  update tenants set watch_version = watch_version + 1 where org_id in (select org_id from changed);
  return null;
end $$;
create trigger added after insert on watches referencing new table as changed execute function watches_changed();
create trigger changed after update on watches referencing new table as changed execute function watches_changed();
create trigger removed after delete on watches referencing old table as changed execute function watches_changed();

create table webhooks (
  org_id text collate "C" not null,
  agent_id uuid not null,
  watch_id uuid not null,
  url text not null,
  -- In the clear, since it signs, and must go on doing so on another instance.
  secret bytea not null,
  primary key (org_id, agent_id, watch_id),
  foreign key (org_id, agent_id, watch_id) references watches on delete cascade
);

-- Numbered from tenants.notification_seq, for streams. An imported one has 0.
alter table notifications add seq bigint not null default 0;
create index notifications_by_seq on notifications (org_id, seq) where seq > 0;

alter table jobs
  add max_attempts integer not null default 5,
  -- For a webhook, a digest of the org and the receiver. Few jobs of one lane run at once.
  add lane bigint;
create index jobs_waiting_by_lane on jobs (lane) where lane is not null and next_run_at is not null;

-- Hides the log positions in the ids of stream events.
alter table instance add event_key uuid not null default gen_random_uuid();

call isolate('verdicts', false);
call isolate('expiries', true);
call isolate('follows', false);
call isolate('webhooks', false);
-- These rows hold ids alone, and are counted for whoever sees the followed agent.
create policy audience on follows for select using (target_type = 'agent' and (select acting_org()) <> '');
