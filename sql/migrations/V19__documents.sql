-- A digest of an imported section's own text, by which it is known when it moves.
alter table memories add section_digest bigint;
create index memories_by_section on memories (section_digest) where section_digest is not null;

create or replace function imported_file(source_uri text, notes jsonb) returns text language sql immutable
return case when source_uri like 'claude-code:%' or notes ->> 'source_type' in ('message', 'assistant_message')
    then notes #>> '{ingest_metadata,file}'
  when notes ->> 'source_label' like '/%' and notes #> '{section_refs,0}' is null then notes ->> 'source_label' end;

-- Every memory gets its entities anew, and a section its digest. The owner of a table is behind its fence too, and this
-- must see every row.
alter table memories no force row level security;
alter table rereads no force row level security;
insert into rereads select memory_id, org_id from memories on conflict do nothing;
alter table memories force row level security;
alter table rereads force row level security;
