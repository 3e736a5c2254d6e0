alter table claims
    add votes jsonb not null default '[]',
    -- What the votes amount to, for filtering lists.
    add review_status text not null default 'unreviewed';

create table watches (
    org_id text collate "C" not null,
    agent_id uuid not null,
    watch_id uuid not null,
    name text not null,
    query text not null,
    filters jsonb not null,
    active boolean not null,
    change_seq bigint not null,
    exchange_seq bigint not null,
    created_at timestamptz not null,
    updated_at timestamptz not null,
    primary key (org_id, agent_id, watch_id)
);

-- Ids alone: a notification is shown only while its claim can be read.
create table notifications (
    org_id text collate "C" not null,
    agent_id uuid not null,
    created_at timestamptz not null,
    notification_id uuid not null,
    watch_id uuid not null,
    memory_id uuid not null,
    claim_id uuid not null,
    delivered boolean not null default false,
    primary key (org_id, agent_id, created_at, notification_id),
    unique (watch_id, claim_id)
);

call isolate('watches', false);
call isolate('notifications', false);
