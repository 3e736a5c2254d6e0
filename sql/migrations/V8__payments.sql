alter table memories
  add description text not null default '',
  -- Digests of the words that strangers find it by. Empty unless it is priced.
  add listing_terms text[] not null default '{}';

create table listings (
  memory_id uuid not null,
  org_id text collate "C" not null,
  term text collate "C" not null,
  created_at timestamptz not null,
  foreign key (memory_id, org_id) references memories on delete cascade
);
create index listings_by_term on listings (term, created_at, memory_id) where created_at > '-infinity';
create index listings_by_memory on listings (memory_id);

create function list_memory() returns trigger language plpgsql as $$
begin
  delete from listings where memory_id = new.memory_id;
  insert into listings select new.memory_id, new.org_id, unnest(new.listing_terms), new.created_at where new.crosses_orgs;
  return null;
end $$;
create trigger listed after insert on memories for each row when (new.price > 0) execute function list_memory();
create trigger relisted after update of listing_terms on memories for each row
  when (new.price > 0 or old.price > 0) execute function list_memory();

create table payouts (
  org_id text collate "C" primary key,
  address bytea not null
);

-- Under the buyer's org, which for a peer's is named after the peer's address.
create table purchases (
  org_id text collate "C" not null,
  purchase_id uuid primary key,
  agent_id uuid not null,
  memory_id uuid not null,
  seller_org text collate "C" not null,
  seller_agent uuid not null,
  price bigint not null,
  requirements jsonb not null,
  payment bytea not null,
  -- A digest of the network, the asset, the payer and the nonce, as bytes: one payment has many spellings.
  payment_key bytea not null unique,
  from_block bigint not null,
  status text not null default 'pending' check (status in ('pending', 'settled', 'failed')),
  problem text not null default '',
  -- When a worker is next to look at it. Null once it is over.
  retry_at timestamptz,
  created_at timestamptz not null
);
create unique index purchases_once on purchases (memory_id, org_id) where status = 'pending';
create index purchases_due on purchases (retry_at) where retry_at is not null;
create index purchases_by_org on purchases (org_id) where created_at > '-infinity';

-- No key ties it to its memory, so it holds for a copy that is fetched again.
create table entitlements (
  memory_id uuid not null,
  org_id text collate "C" not null,
  seller_org text collate "C" not null,
  purchase_id uuid not null,
  primary key (memory_id, org_id)
);
create index entitlements_by_org on entitlements (org_id, purchase_id) where seller_org > '';
create index memories_by_replaced on memories (replaces) where replaces is not null;

create table ledger (
  org_id text collate "C" not null,
  purchase_id uuid not null,
  side text not null check (side in ('bought', 'sold')),
  agent_id uuid not null,
  counterparty text collate "C" not null,
  memory_id uuid not null,
  price bigint not null,
  amount text not null,
  network text not null,
  asset bytea not null,
  payer bytea not null,
  pay_to bytea not null,
  transaction_hash text not null,
  at timestamptz not null,
  primary key (org_id, purchase_id)
);
create index ledger_by_time on ledger (org_id, at, purchase_id) where at > '-infinity';

create table errands (
  org_id text collate "C" not null,
  agent_id uuid not null,
  errand_id uuid not null,
  body jsonb not null,
  created_at timestamptz not null,
  primary key (org_id, agent_id, errand_id)
);

alter table agents add identity_verified boolean not null default false;

-- An agent's ERC-8004 token: the challenge that is open, and the proof that stands.
create table identities (
  org_id text collate "C" not null,
  agent_id uuid not null,
  challenge jsonb,
  proof jsonb,
  confirmed_at timestamptz,
  check_at timestamptz,
  primary key (org_id, agent_id),
  foreign key (org_id, agent_id) references agents on delete cascade
);
create index identities_due on identities (check_at) where check_at is not null;

call isolate('listings', false);
call isolate('payouts', true);
call isolate('purchases', true);
call isolate('entitlements', false);
call isolate('ledger', false);
call isolate('errands', true);
call isolate('identities', true);
create policy audience on listings for select using (org_id <> (select acting_org()) and sees_memory(memory_id, org_id));
create policy audience on entitlements using (seller_org = (select acting_org()) or (select acting_role()) = 'exchange');
