-- A console form that has been sent, so that sending it again repeats nothing.
create table console_forms (
  digest bytea primary key,
  -- What the visitor is told, encrypted under their cookie. Null while the form's action runs.
  receipt bytea,
  updated_at timestamptz not null
);

create index memories_expiring on memories (org_id, updated_at, memory_id) where expires_at is not null;
