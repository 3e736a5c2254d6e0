alter table api_keys
    add key_id uuid not null default gen_random_uuid(),
    add name text not null default 'registration',
    add powers text[] not null default '{publish,manage}';
create index api_keys_by_agent on api_keys (agent_id);

-- Names this database in a Redis that others may share.
alter table instance add instance_id uuid not null default gen_random_uuid();

create table signing_keys (
    key_id text primary key,
    public_key bytea not null,
    -- Encrypted under the secret that secret_id stands for.
    private_key bytea not null,
    secret_id bytea not null unique,
    created_at timestamptz not null
);

create table sessions (
    session_id uuid not null,
    org_id text collate "C" not null,
    agent_id uuid not null,
    author_name text not null,
    title text not null,
    source text not null,
    scope text collate "C" not null,
    metadata jsonb not null,
    -- A digest of the agent and of the name by which a coding tool knows this session.
    tool_key bytea,
    parent_id uuid,
    fork jsonb,
    head jsonb not null,
    latest jsonb,
    erasures bigint not null default 0,
    created_at timestamptz not null,
    updated_at timestamptz not null,
    primary key (session_id, org_id)
) with (fillfactor = 70);
-- updated_at is in no index, so that an event's update of this row touches none.
create index sessions_by_agent on sessions (agent_id, scope);
create index sessions_by_parent on sessions (parent_id) where parent_id is not null;
create unique index sessions_by_tool_key on sessions (tool_key) where tool_key is not null;

-- Headers, bodies and commitments are the canonical bytes that were hashed. jsonb would rewrite them.
create table session_events (
    session_id uuid not null,
    org_id text collate "C" not null,
    sequence bigint not null,
    event_id uuid not null,
    header bytea not null,
    event_hash bytea not null,
    important boolean not null,
    -- A digest of the session and the client's key.
    client_key bytea,
    created_at timestamptz not null,
    primary key (session_id, org_id, sequence),
    foreign key (session_id, org_id) references sessions on delete cascade
);
create unique index session_events_by_key on session_events (client_key) where client_key is not null;

create table session_event_bodies (
    session_id uuid not null,
    org_id text collate "C" not null,
    sequence bigint not null,
    salt bytea not null,
    body bytea not null,
    primary key (session_id, org_id, sequence),
    foreign key (session_id, org_id) references sessions on delete cascade
);

create table checkpoints (
    session_id uuid not null,
    org_id text collate "C" not null,
    sequence bigint not null,
    checkpoint_id uuid not null,
    mark jsonb not null,
    reason text not null,
    commitment bytea not null,
    signature bytea not null,
    -- The fold, and its digest. Erasure rewrites these two.
    state bytea not null,
    digest jsonb not null,
    primary key (session_id, org_id, sequence),
    foreign key (session_id, org_id) references sessions on delete cascade
);
create index checkpoints_by_id on checkpoints (checkpoint_id);

call isolate('sessions', true);
call isolate('session_events', false);
call isolate('session_event_bodies', false);
call isolate('checkpoints', false);
