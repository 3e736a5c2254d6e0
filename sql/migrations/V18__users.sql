-- The end user that a row belongs to. The empty text stands for no user.
alter table memories
  add user_id text collate "C" not null default '',
  -- Above 0 for a user's memory that states a standing fact. Profiles read the highest first.
  add profile_priority smallint not null default 0,
  add constraint users_stay_in_their_org check (user_id = '' or not crosses_orgs);
create index memories_by_user on memories (org_id, user_id, updated_at, memory_id) where cost > -1;
create index memories_in_profiles on memories (org_id, user_id, profile_priority, occurred_at) where profile_priority > 0;

alter table sessions add user_id text collate "C" not null default '';
alter table watches add user_id text collate "C" not null default '';
alter table notifications add user_id text collate "C" not null default '';
alter table jobs add user_id text collate "C" not null default '';
alter table packs add user_id text collate "C" not null default '';
alter table tombstones add user_id text collate "C" not null default '';
alter table errands add user_id text collate "C" not null default '';
-- The only user that the key can act for.
alter table api_keys add user_id text collate "C" not null default '';

drop index sessions_by_agent;
create index sessions_by_agent on sessions (agent_id, user_id, scope);
create index sessions_by_user on sessions (org_id, user_id) where user_id > '';
create index watches_by_user on watches (org_id, user_id) where user_id > '';
create index notifications_by_user on notifications (org_id, user_id) where user_id > '';
create index jobs_by_user on jobs (org_id, user_id) where user_id > '';
create index packs_by_user on packs (org_id, user_id) where user_id > '';
create index tombstones_by_user on tombstones (org_id, user_id) where user_id > '';
create index errands_by_user on errands (org_id, user_id) where user_id > '';
create index api_keys_by_user on api_keys (org_id, user_id) where user_id > '';

-- Lets one user's search index find its entries in the org's log. It is too short to identify anyone, and readers check
-- the memory's own user.
create function user_hash(user_id text) returns integer language sql immutable
return case user_id when '' then 0 else hashtext(user_id) | 1 end;
alter table changes add user_hash integer not null default 0;
create index changes_by_user on changes (org_id, user_hash, seq) where user_hash <> 0;

create or replace procedure log_updates(updated uuid[], crossing uuid[]) language sql as $$
  with head as (
    update tenants set change_seq = change_seq + cardinality(updated) where org_id = acting_org() and cardinality(updated) > 0
    returning change_seq - cardinality(updated) as before)
  insert into changes (org_id, seq, memory_id, kind, user_hash)
  select acting_org(), before + number, id, 'updated',
    coalesce((select user_hash(user_id) from memories where memory_id = id and org_id = acting_org()), 0)
  from head, unnest(updated) with ordinality as entry (id, number);
  with head as (
    update exchange_head set seq = seq + cardinality(crossing) where only_row and cardinality(crossing) > 0
    returning seq - cardinality(crossing) as before)
  insert into exchange_log (seq, org_id, memory_id, kind)
  select before + number, acting_org(), id, 'updated' from head, unnest(crossing) with ordinality as entry (id, number);
$$;
