-- A connection says whom it acts for in three settings. The row policies below are a second fence behind the
-- access rule: they admit the owning org, grantees, and readers of what is published.
create function acting_org() returns text language sql stable return current_setting('cg.org', true);
create function acting_agent() returns text language sql stable return current_setting('cg.agent', true);
-- 'system' finds keys and due work, and reads no memory. 'exchange' reads the memories that cross orgs.
create function acting_role() returns text language sql stable return current_setting('cg.role', true);

create table instance (
    only_row boolean primary key default true check (only_row),
    mode text not null check (mode in ('local', 'hosted'))
);

create table tenants (
    org_id text collate "C" primary key,
    change_seq bigint not null default 0,
    last_store_seq bigint not null default 0,
    include_other_orgs boolean not null default true,
    created_at timestamptz not null
) with (fillfactor = 50);

create table agents (
    org_id text collate "C" not null references tenants,
    agent_id uuid not null,
    name text not null,
    capabilities text[] not null,
    erc8004_address text not null,
    default_visibility text not null,
    default_access_list text[] not null,
    default_price bigint not null,
    sponsor text not null check (sponsor in ('admin', 'member', 'founder')),
    registered_by uuid,
    created_at timestamptz not null,
    updated_at timestamptz not null,
    primary key (org_id, agent_id)
);

create table api_keys (
    digest bytea primary key,
    org_id text collate "C" not null,
    agent_id uuid not null,
    created_at timestamptz not null,
    foreign key (org_id, agent_id) references agents on delete cascade
);

create table memories (
    memory_id uuid not null,
    org_id text collate "C" not null,
    agent_id uuid not null,
    author_name text not null,
    content text not null,
    scope text collate "C" not null,
    source_uri text not null,
    -- A digest of the org, the scope and the source.
    thread bigint,
    notes jsonb not null,
    visibility text not null check (visibility in ('private', 'org', 'shared', 'published')),
    access_list text[] not null,
    price bigint not null check (price >= 0),
    crosses_orgs boolean not null,
    replaces uuid,
    curation_status text not null default 'active' check (curation_status in ('active', 'hidden', 'archived')),
    curation_reason text not null default '',
    curated_at timestamptz,
    occurred_at timestamptz not null,
    created_at timestamptz not null,
    updated_at timestamptz not null,
    expires_at timestamptz,
    primary key (memory_id, org_id)
);
-- While a table is small every index costs the planner the same, and a plan that it caches then, such as a foreign
-- key's check, may walk a whole org for each row ever after. So an index for listing has a condition that is always
-- true, and only the queries that repeat the condition can use it.
create index memories_by_update on memories (org_id, updated_at, memory_id) where updated_at > '-infinity';
create index memories_crossing_by_update on memories (updated_at, memory_id)
    where crosses_orgs and updated_at > '-infinity';

create index memories_by_thread on memories (thread, occurred_at, memory_id) where thread is not null;

create function crosses_orgs(org text, visibility text, grantees text[]) returns boolean language sql stable
return visibility = 'published' or exists (
    select from unnest(grantees) grantee
    where grantee <> org and not exists (
        select from agents where org_id = org and 'agt_' || replace(agent_id::text, '-', '') = grantee));

create table claims (
    memory_id uuid not null,
    org_id text collate "C" not null,
    position integer not null,
    claim_id uuid not null,
    statement text not null,
    context text not null,
    confidence real not null,
    entities jsonb not null,
    -- Equal for claims that could clash. The memory's time is here too, so that the newest of them are found at once.
    fact_key bigint,
    occurred_at timestamptz not null,
    primary key (memory_id, org_id, position),
    foreign key (memory_id, org_id) references memories on delete cascade
);
create index claims_by_id on claims (claim_id);
create index claims_by_fact on claims (fact_key, occurred_at) where fact_key is not null;

-- Finds claims by entity. A GIN index on claims.entities would not be used under a row policy.
create table mentions (
    memory_id uuid not null,
    org_id text collate "C" not null,
    position integer not null,
    alias_key text collate "C" not null,
    foreign key (memory_id, org_id) references memories on delete cascade
);
create index mentions_by_key on mentions (alias_key);
create index mentions_by_memory on mentions (memory_id);

create table embeddings (
    memory_id uuid not null,
    org_id text collate "C" not null,
    model text collate "C" not null,
    vectors bytea not null,
    primary key (memory_id, org_id, model),
    foreign key (memory_id, org_id) references memories on delete cascade
);

-- The change log: ids alone, numbered from tenants.change_seq without gaps.
create table changes (
    org_id text collate "C" not null,
    seq bigint not null,
    memory_id uuid not null,
    kind text not null check (kind in ('stored', 'updated', 'embedded', 'erased')),
    primary key (org_id, seq)
);

-- The exchange log: the same, for memories that cross or crossed orgs.
create table exchange_head (
    only_row boolean primary key default true check (only_row),
    seq bigint not null
) with (fillfactor = 10);
insert into exchange_head (seq) values (0);

create table exchange_log (
    seq bigint primary key,
    org_id text collate "C" not null,
    memory_id uuid not null
);

-- How far each lasting follower has read a tenant's change log.
create table cursors (
    org_id text collate "C" not null,
    follower text collate "C" not null,
    seq bigint not null,
    primary key (org_id, follower)
);

create table audit (
    org_id text collate "C" not null,
    at timestamptz not null,
    audit_id uuid not null,
    action text not null,
    actor uuid not null,
    target uuid,
    details jsonb not null,
    actor_only boolean not null,
    primary key (org_id, at, audit_id)
);

create table jobs (
    org_id text collate "C" not null,
    job_id uuid not null,
    agent_id uuid not null,
    job_type text not null,
    status text not null,
    attempt_count integer not null default 0,
    -- When it is due, or when a running attempt's lease ends. Null once it is over.
    next_run_at timestamptz,
    payload jsonb,
    payload_summary jsonb not null,
    result_summary jsonb not null default '{}',
    error text,
    actor_only boolean not null,
    created_at timestamptz not null,
    updated_at timestamptz not null,
    primary key (job_id, org_id)
);
create index jobs_due on jobs (next_run_at) where next_run_at is not null;
create index jobs_by_creation on jobs (org_id, created_at, job_id) where created_at > '-infinity';

create table idempotency_keys (
    org_id text collate "C" not null,
    agent_id uuid not null,
    key_digest bytea not null,
    -- Salted with the key, so that it cannot confirm a guess at erased text.
    request_digest bytea not null,
    result_ids uuid[] not null,
    created_at timestamptz not null,
    primary key (org_id, agent_id, key_digest)
);

create table packs (
    org_id text collate "C" not null,
    pack_id uuid not null,
    agent_id uuid not null,
    body jsonb not null,
    created_at timestamptz not null,
    primary key (org_id, pack_id)
);

-- Gives a tenant table its fence. Later migrations call it too.
create procedure isolate(name regclass, open_to_system boolean) language plpgsql as $$
begin
    execute format('alter table %s enable row level security, force row level security', name);
    execute format('create policy own_org on %s using (org_id = (select acting_org())%s)', name,
        case when open_to_system then $or$ or (select acting_role()) = 'system'$or$ else '' end);
end $$;

call isolate('tenants', true);
call isolate('agents', true);
call isolate('api_keys', true);
call isolate('cursors', true);
call isolate('jobs', true);
call isolate('idempotency_keys', true);
call isolate('packs', true);
call isolate('memories', false);
call isolate('claims', false);
call isolate('mentions', false);
call isolate('embeddings', false);
call isolate('changes', false);
call isolate('audit', false);
call isolate('exchange_log', false);

create policy audience on memories for select using (
    crosses_orgs and (
        (select acting_role()) = 'exchange'
        or (visibility = 'published' and (select acting_org()) <> '')
        or access_list && (select array[acting_org(), acting_agent()])));

-- A function, so that the planner looks up one memory and never hashes them all.
create function sees_memory(memory uuid, org text) returns boolean language plpgsql stable as $$
begin
    return exists (select from memories where memory_id = memory and org_id = org);
end $$;

create policy audience on claims for select using (org_id <> (select acting_org()) and sees_memory(memory_id, org_id));
create policy audience on mentions for select using (org_id <> (select acting_org()) and sees_memory(memory_id, org_id));
create policy audience on embeddings for select using (org_id <> (select acting_org()) and sees_memory(memory_id, org_id));
create policy exchange on exchange_log for select using ((select acting_role()) = 'exchange');
