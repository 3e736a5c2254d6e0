-- Lets the tokens of an erased user be refused. A row is kept only until they would have expired.
create table erased_users (
  org_id text collate "C" not null,
  user_digest bytea not null,
  erased_at timestamptz not null,
  primary key (org_id, user_digest)
);
call isolate('erased_users', true);

-- The same result as before, from a plan that is kept and with no regular expression for each entry.
create or replace function note_pack_sources() returns trigger language plpgsql as $$
begin
  insert into pack_sources
  select org_id, pack_id, substr(memory, 5)::uuid from came, lateral (
    select memory from (
      select memory #>> '{}' as memory, place
      from jsonb_array_elements(jsonb_path_query_array(body, '$.included[*].memory') || jsonb_path_query_array(body, '$.excluded[*].memory'))
        with ordinality as entries (memory, place)) named
    group by memory order by min(place) limit 8) best
  where memory ~ '^mem_[0-9a-f]{32}$';
  return null;
end $$;
