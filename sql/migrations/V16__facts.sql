-- "The new host is" now has the fact key of "The host is", so those keys are made anew. Callers' rulings name claims by id,
-- which stays. The owner of a table is behind its fence too, and this must see every row.
alter table claims no force row level security;
alter table rereads no force row level security;
insert into rereads select distinct memory_id, org_id from claims where statement ~ '\m(new|current)\M' on conflict do nothing;
alter table claims force row level security;
alter table rereads force row level security;
