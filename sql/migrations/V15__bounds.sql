-- About how many bytes a memory takes with its claims, loaded or in a reply. `Memory::cost` restates it. Each line or
-- sentence is taken for a claim, which repeats the grantees and some of the notes.
alter table memories add cost integer not null generated always as (
  2 * octet_length(content) + octet_length(notes::text) + octet_length(traits::text)
  + (1024 + 40 * cardinality(access_list) + least(4096, octet_length(notes::text)))
    * least(1000, cardinality(regexp_split_to_array(content, '\n+|[.!?]\s+|[。！？]')))) stored;

-- Through `cut_seq`, a log has only the last entry of each kind about what is still there. It is next cut at the head that
-- it had at `next_cut_noted_at`.
alter table tenants add cut_seq bigint not null default 0, add next_cut_seq bigint not null default 0, add next_cut_noted_at timestamptz;
alter table exchange_head add cut_seq bigint not null default 0, add next_cut_seq bigint not null default 0, add next_cut_noted_at timestamptz;
create policy compaction on exchange_log for delete using ((select acting_role()) = 'exchange');

-- How many memories the follower has passed over, because it failed on each again and again.
alter table cursors add set_aside bigint not null default 0;

-- What folding this state again would cost, in events. One at 0 keeps its state. Any other gives up its state and its
-- digest once a checkpoint builds on it.
alter table checkpoints add replay_cost integer not null default 0;

-- With these, a lookup never walks over other orgs' private mentions, or over teammates' private repeats.
alter table mentions add crosses_orgs boolean not null default false;
alter table verdicts add private_to uuid not null default '00000000-0000-0000-0000-000000000000';
drop index mentions_by_key, verdicts_by_repeat;

-- The owner of a table is behind its fence too, and what follows must see every row.
alter table memories no force row level security;
alter table mentions no force row level security;
alter table verdicts no force row level security;
update mentions set crosses_orgs = true where memory_id in (select memory_id from memories where crosses_orgs);
update verdicts v set private_to = agent_id from memories m where m.memory_id = v.memory_id and visibility = 'private';
alter table memories force row level security;
alter table mentions force row level security;
alter table verdicts force row level security;

create index mentions_by_key on mentions (alias_key, org_id) where position > -1;
create index mentions_crossing on mentions (alias_key) where crosses_orgs;
create index verdicts_by_repeat on verdicts (repeat_key, private_to, claim_id) where repeat_key <> 0;

create function mark_mentions() returns trigger language plpgsql as $$
begin
  update mentions set crosses_orgs = new.crosses_orgs where memory_id = new.memory_id;
  return null;
end $$;
create trigger mark_mentions after update of crosses_orgs on memories for each row
when (old.crosses_orgs <> new.crosses_orgs) execute function mark_mentions();
