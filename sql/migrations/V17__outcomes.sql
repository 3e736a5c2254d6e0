-- A project's rules and outcomes, newest first, for the brief that starts a session.
create index memories_rules on memories (org_id, scope, occurred_at)
  where notes ->> 'source_type' = 'session';
create index memories_outcomes on memories (org_id, scope, occurred_at)
  where notes ->> 'source_type' = 'session_outcome';
