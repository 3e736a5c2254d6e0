-- "The new host is" now has the fact key of "The host is", so those keys are made anew. Callers' rulings name claims by id,
-- which stays. The owner of a table is behind its fence too, and this must see every row.
alter table claims no force row level security;
alter table rereads no force row level security;
insert into rereads select distinct memory_id, org_id from claims where statement ~ '\m(new|current)\M' on conflict do nothing;
alter table claims force row level security;
alter table rereads force row level security;

-- Supersessions that the service has found, by a statement of change or by the org's LLM, between two claims of one author.
-- A caller's ruling on the pair comes first.
create table inferred_supersessions (
  org_id text collate "C" not null,
  older_claim uuid not null,
  older_memory uuid not null,
  newer_claim uuid not null,
  newer_memory uuid not null,
  primary key (older_memory, org_id, older_claim, newer_claim),
  foreign key (older_memory, org_id) references memories on delete cascade,
  foreign key (newer_memory, org_id) references memories on delete cascade
);
create index inferred_supersessions_by_newer on inferred_supersessions (newer_memory);
call isolate('inferred_supersessions', false);
create policy audience on inferred_supersessions for select using (
  org_id <> (select acting_org()) and sees_memory(older_memory, org_id) and sees_memory(newer_memory, org_id));
