-- Fingerprints of deleted text, by which an import knows it again.
create table tombstones (
  org_id text collate "C" not null,
  agent_id uuid not null,
  tombstone_id uuid not null,
  import_key text collate "C",
  section text collate "C",
  scope_digest bigint not null,
  -- The longest sentence is the first.
  sentences bigint[] not null,
  anchor bigint,
  primary key (org_id, agent_id, tombstone_id)
);
create index tombstones_by_key on tombstones (import_key) where import_key is not null;
create index tombstones_by_section on tombstones (section) where section is not null;
create index tombstones_by_anchor on tombstones (anchor) where anchor is not null;
call isolate('tombstones', false);

-- The memories that answered a pack's question best. The question goes with any of them, since it may quote it.
create table pack_sources (
  org_id text collate "C" not null,
  pack_id uuid not null,
  memory_id uuid not null,
  primary key (pack_id, org_id, memory_id),
  foreign key (org_id, pack_id) references packs on delete cascade
);
create index pack_sources_by_memory on pack_sources (memory_id);

create function best_memories(pack jsonb) returns setof uuid language sql immutable as $$
  select substr(entry ->> 'memory', 5)::uuid
  from jsonb_array_elements((pack -> 'included') || (pack -> 'excluded')) with ordinality as entries (entry, place)
  where entry ->> 'memory' ~ '^mem_[0-9a-f]{32}$' group by 1 order by min(place) limit 8
$$;
create function note_pack_sources() returns trigger language plpgsql as $$
begin
  insert into pack_sources select org_id, pack_id, best_memories(body) from came;
  return null;
end $$;
create trigger added after insert on packs referencing new table as came execute function note_pack_sources();

-- The owner of a table is behind its fence too, and what follows must see every row.
alter table packs no force row level security;
alter table memories no force row level security;
alter table agents no force row level security;
alter table sessions no force row level security;
alter table tenants no force row level security;
alter table policies no force row level security;

insert into pack_sources select org_id, pack_id, best_memories(body) from packs;
update packs set body = body || '{"query": ""}' where (org_id, pack_id) in (
  select org_id, pack_id from pack_sources s where not exists (select from memories where memory_id = s.memory_id));

-- How often text was taken out of the agent's sessions. A machine that sees another number drops its copies of them.
alter table agents add erasures bigint not null default 0;
update agents set erasures = 1 where agent_id in (select agent_id from sessions);

update tenants t set policy_hash = null
where policy_hash is not null and not exists (select from policies where (org_id, policy_hash) = (t.org_id, t.policy_hash));
update tenants set use_llm = false, include_other_orgs = true where status = 'erased';

alter table packs force row level security;
alter table memories force row level security;
alter table agents force row level security;
alter table sessions force row level security;
alter table tenants force row level security;
alter table policies force row level security;
call isolate('pack_sources', false);

create index memories_of_sessions on memories (agent_id) where source_uri like 'session:%';

-- An erasure can change a title. A trigger on the whole table would also run for every event.
create function meter_session_labels() returns trigger language plpgsql as $$
begin
  insert into holdings values (new.org_id, pg_backend_pid(), 0,
    octet_length(new.title) + octet_length(new.metadata::text) - octet_length(old.title) - octet_length(old.metadata::text), 0)
  on conflict (org_id, slot) do update set bytes = holdings.bytes + excluded.bytes;
  return null;
end $$;
create trigger meter_labels after update of title, metadata on sessions for each row execute function meter_session_labels();

-- The next start encrypts the secrets that are there, since only a node has the key.
alter table webhooks add is_encrypted boolean not null default false;
create index webhooks_in_the_clear on webhooks (watch_id) where not is_encrypted;
alter policy own_org on webhooks using (org_id = (select acting_org()) or (select acting_role()) = 'system');

-- `wanted` is a source's key, as `cg_domain::source` makes it. A record also has the file that it was imported from.
create function is_within(source text, wanted text) returns boolean language sql immutable
return wanted in (source, source || '/') or (wanted like '%/' and wanted !~ ':/+$' and starts_with(source, wanted));
create function imported_file(source_uri text, notes jsonb) returns text language sql immutable
return case when source_uri like 'claude-code:%' then notes #>> '{ingest_metadata,file}'
  when notes ->> 'source_label' like '/%' and notes #> '{section_refs,0}' is null then notes ->> 'source_label' end;

-- No org's name starts with `_`, so a closed grant names nobody.
create or replace function crosses_orgs(org text, visibility text, grantees text[]) returns boolean language sql stable
return visibility = 'published' or exists (
  select from unnest(grantees) grantee
  where grantee <> org and not starts_with(grantee, '_closed:') and not exists (
    select from agents where org_id = org and 'agt_' || replace(agent_id::text, '-', '') = grantee));

create function is_org(name text, founded_by timestamptz) returns boolean language plpgsql as $$
declare
  role text := coalesce(acting_role(), '');
  is_there boolean;
begin
  perform set_config('cg.role', 'system', true);
  is_there := exists (select from tenants
    where org_id = name and status in ('active', 'suspended') and created_at <= coalesce(founded_by, 'infinity'));
  perform set_config('cg.role', role, true);
  return is_there;
end $$;

create function with_absent_closed(grantees text[], granted_by timestamptz default null) returns text[] language sql
return array(
  select case when starts_with(grantee, 'agt_') or starts_with(grantee, '_closed:') or grantee = acting_org() then grantee
    when is_org(grantee, granted_by) then grantee else left('_closed:' || grantee, 128) end
  from unnest(grantees) with ordinality as list (grantee, place) order by place);

-- The procedures below change the acting org, whose lock the caller holds. An import of an export calls them too.
create procedure log_updates(updated uuid[], crossing uuid[]) language sql as $$
  with head as (
    update tenants set change_seq = change_seq + cardinality(updated) where org_id = acting_org() and cardinality(updated) > 0
    returning change_seq - cardinality(updated) as before)
  insert into changes (org_id, seq, memory_id, kind)
  select acting_org(), before + number, id, 'updated' from head, unnest(updated) with ordinality as entry (id, number);
  with head as (
    update exchange_head set seq = seq + cardinality(crossing) where only_row and cardinality(crossing) > 0
    returning seq - cardinality(crossing) as before)
  insert into exchange_log (seq, org_id, memory_id, kind)
  select before + number, acting_org(), id, 'updated' from head, unnest(crossing) with ordinality as entry (id, number);
$$;

-- Grants to orgs that are not here, so that they open nothing to whoever takes such a name. With `by_date`, also those
-- of memories whose grantee was founded after their last change.
create procedure close_absent_grants(by_date boolean default false) language plpgsql as $$
declare
  updated uuid[];
  crossing uuid[];
begin
  with lists as materialized (
    select memory_id as id, access_list as was, crosses_orgs as crossed,
      with_absent_closed(access_list, case when by_date then updated_at end) as list
    from memories where org_id = acting_org() and updated_at > '-infinity' and visibility = 'shared'),
  closed as (
    update memories set access_list = list, crosses_orgs = crosses_orgs(org_id, visibility, list)
    from lists where memory_id = id and list <> was returning id, crossed)
  select array_agg(id), array_agg(id) filter (where crossed) into updated, crossing from closed;
  call log_updates(updated, crossing);
  update agents set default_access_list = with_absent_closed(default_access_list),
    profile_access_list = with_absent_closed(profile_access_list)
  where org_id = acting_org() and default_access_list || profile_access_list <> '{}';
  update workflows set access_list = with_absent_closed(access_list) where org_id = acting_org() and access_list <> '{}';
  update jobs set payload = jsonb_set(payload, '{draft,policy,access_list}',
    to_jsonb(with_absent_closed(array(select jsonb_array_elements_text(payload #> '{draft,policy,access_list}')))))
  where org_id = acting_org() and created_at > '-infinity' and jsonb_typeof(payload #> '{draft,policy,access_list}') = 'array';
end $$;

-- Leaves earlier versions to their authors, with what was derived from them and so may quote them.
create procedure confine_earlier_versions() language plpgsql as $$
declare
  updated uuid[];
  crossing uuid[];
begin
  with recursive earlier as (
    select m.memory_id, m.agent_id, m.author_name from memories m
    where m.org_id = acting_org() and m.updated_at > '-infinity' and m.visibility <> 'private' and (
      (m.curation_status <> 'active' and starts_with(m.curation_reason, 'replaced by mem_'))
      or exists (select from memories later where later.replaces = m.memory_id
        and (later.curation_status = 'active' or m.curation_status <> 'active') offset 0))),
  confined (id, keeper, keeper_name) as (
    table earlier
    union select derived.memory_id, keeper, keeper_name from confined, lateral (
      select d.memory_id from links l join memories d using (memory_id, org_id)
      where l.to_memory = id and l.org_id = acting_org() and d.curation_status <> 'active' and d.visibility <> 'private'
        and l.relation in ('derived_from', 'merged_from', 'distilled_from', 'synthesized_from') offset 0) derived),
  changed as (
    update memories m set visibility = 'private', access_list = '{}', crosses_orgs = false, listing_terms = '{}',
      curation_status = replace(curation_status, 'active', 'archived'),
      agent_id = case when traits ? 'made_by' then keeper else agent_id end,
      author_name = case when traits ? 'made_by' then keeper_name else author_name end
    from (select distinct on (id) *, (select crosses_orgs from memories where memory_id = id) as crossed from confined) it
    where m.memory_id = id returning id, crossed)
  select array_agg(id), array_agg(id) filter (where crossed) into updated, crossing from changed;
  call log_updates(updated, crossing);
end $$;

do $$
declare
  orgs text[];
  org text;
begin
  perform set_config('cg.role', 'system', true);
  orgs := array(select org_id from tenants where org_id not like '%://%');
  perform set_config('cg.role', '', true);
  foreach org in array orgs loop
    perform set_config('cg.org', org, true);
    call close_absent_grants(by_date => true);
    call confine_earlier_versions();
  end loop;
  perform set_config('cg.org', '', true);
end $$;
