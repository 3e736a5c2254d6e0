alter table tenants
  add status text not null default 'active' check (status in ('active', 'suspended', 'erasing', 'erased')),
  add status_changed_at timestamptz,
  add memories_max bigint,
  add bytes_max bigint,
  add agents_max bigint,
  add requests_per_minute_max bigint;
create index tenants_closed on tenants (status_changed_at) where status in ('erasing', 'erased');

-- A person acts through an agent of their own, which has a role.
alter table agents
  add role text check (role in ('viewer', 'member', 'admin', 'owner')),
  add status text not null default 'active' check (status in ('active', 'suspended', 'deleted')),
  add suspension_reason text not null default '',
  add suspended_at timestamptz,
  add last_activity_at timestamptz,
  drop constraint agents_sponsor_check,
  add check (sponsor in ('admin', 'member', 'founder', 'invitation'));

create table people (
  org_id text collate "C" not null,
  agent_id uuid not null,
  email text collate "C" not null,
  password_hash text not null,
  primary key (org_id, agent_id),
  unique (org_id, email),
  foreign key (org_id, agent_id) references agents on delete cascade
);

create table invitations (
  org_id text collate "C" not null,
  invitation_id uuid not null,
  digest bytea not null unique,
  email text collate "C" not null,
  role text not null,
  -- Null for the operator.
  invited_by uuid,
  expires_at timestamptz not null,
  created_at timestamptz not null,
  primary key (org_id, invitation_id)
);

-- A row with no digest is a person's login. Every token names a row, so deleting the row ends the token.
alter table api_keys rename powers to scopes;
alter table api_keys
  drop constraint api_keys_pkey,
  add primary key (key_id),
  add unique (digest),
  alter scopes drop default,
  add makes_keys boolean not null default false,
  add expires_at timestamptz,
  add last_used_at timestamptz;
alter table api_keys alter digest drop not null;

alter table signing_keys
  drop constraint signing_keys_secret_id_key,
  add purpose text not null default 'checkpoints' check (purpose in ('checkpoints', 'tokens')),
  add retired_at timestamptz;
create unique index signing_keys_in_use on signing_keys (purpose, secret_id) where retired_at is null;

-- The keys with which other instances signed an imported org's checkpoints. This instance does not vouch for them.
create table imported_signing_keys (
  org_id text collate "C" not null,
  key_id text collate "C" not null,
  public_key bytea not null,
  primary key (org_id, key_id)
);

create table usage (
  org_id text collate "C" not null,
  day date not null,
  -- For a person's logins, the agent's id.
  key_id uuid not null,
  agent_id uuid not null,
  key_name text not null,
  requests bigint not null,
  throttled bigint not null,
  recalls bigint not null,
  memories bigint not null,
  events bigint not null,
  bytes bigint not null,
  primary key (org_id, day, key_id),
  foreign key (org_id, agent_id) references agents on delete cascade
);
create index usage_by_day on usage (day, key_id) where day > '-infinity';

-- An org holds the sum of its rows. Each connection counts in a slot of its own, so no writer waits for another.
create table holdings (
  org_id text collate "C" not null,
  slot integer not null,
  memories bigint not null,
  bytes bigint not null,
  agents bigint not null,
  primary key (org_id, slot)
) with (fillfactor = 50);

-- Counts a table's rows in the holdings, those that are there and those that come and go by any path. `amounts` is what
-- one row adds to memories, bytes and agents. Later migrations call it too.
create procedure meter(name regclass, amounts text, can_change boolean) language plpgsql as $$
declare
  adding text := $sql$
    insert into holdings
    select org_id, %s, sum(sign * memories), sum(sign * bytes), sum(sign * agents)
    from (%s) delta (org_id, sign, memories, bytes, agents) group by org_id
    having (sum(sign * memories), sum(sign * bytes), sum(sign * agents)) <> (0, 0, 0)
    on conflict (org_id, slot) do update set memories = holdings.memories + excluded.memories,
      bytes = holdings.bytes + excluded.bytes, agents = holdings.agents + excluded.agents $sql$;
  came text := format('select org_id, 1, %s from came', amounts);
  went text := format('select org_id, -1, %s from went', amounts);
  kind record;
begin
  execute format(adding, 0, format('select org_id, 1, %s from %s', amounts, name));
  for kind in select * from (values
      ('insert', 'new table as came', came),
      ('delete', 'old table as went', went),
      ('update', 'old table as went new table as came', came || ' union all ' || went)) kinds (event, tables, delta)
    where event <> 'update' or can_change
  loop
    execute format('create function meter_%s_%s() returns trigger language plpgsql as %L', name, kind.event,
      format('begin %s; return null; end', format(adding, 'pg_backend_pid()', kind.delta)));
    execute format('create trigger meter_%2$s after %2$s on %1$s referencing %3$s execute function meter_%1$s_%2$s()',
      name, kind.event, kind.tables);
  end loop;
end $$;

-- The owner of a table is behind its fence too, and what follows must see every row.
alter table agents no force row level security;
alter table api_keys no force row level security;
alter table memories no force row level security;
alter table sessions no force row level security;
alter table session_event_bodies no force row level security;
alter table checkpoints no force row level security;

update api_keys set scopes = '{read,write,review}' || scopes, makes_keys = 'manage' = any(scopes);
update agents set role = 'owner'
where agent_id = (select agent_id from agents where org_id = 'local' and sponsor = 'admin' order by created_at limit 1)
  and (select mode from instance) = 'local';

call meter('agents', '0, 0, (status <> ''deleted'')::int', true);
call meter('memories', '1, octet_length(content) + octet_length(source_uri) + octet_length(notes::text), 0', false);
call meter('sessions', '0, octet_length(title) + octet_length(metadata::text), 0', false);
call meter('session_event_bodies', '0, octet_length(body), 0', false);
call meter('checkpoints', '0, octet_length(state), 0', true);

-- A session that is started while its org is being erased must not outlive it.
alter table sessions add foreign key (org_id, agent_id) references agents;

alter table agents force row level security;
alter table api_keys force row level security;
alter table memories force row level security;
alter table sessions force row level security;
alter table session_event_bodies force row level security;
alter table checkpoints force row level security;

-- An import brings its own ids, and must not take one that another org has.
create unique index agents_by_id on agents (agent_id);
create unique index memories_by_id on memories (memory_id);
drop index claims_by_id;
create unique index claims_by_id on claims (claim_id);
create unique index rulings_by_pair on rulings (org_id, older_claim, newer_claim);

call isolate('people', false);
call isolate('invitations', true);
call isolate('imported_signing_keys', false);
call isolate('usage', true);
call isolate('holdings', true);
