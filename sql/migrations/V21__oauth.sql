-- Like a login, an OAuth grant is a key with no secret of its own.
alter table api_keys add is_grant boolean not null default false;

create table oauth_grants (
  key_id uuid primary key references api_keys on delete cascade,
  org_id text collate "C" not null,
  client_digest bytea not null,
  resource text not null,
  redirect_uri text not null,
  code_challenge text not null,
  code_digest bytea not null unique,
  -- Every refresh token of a grant starts with the same secret, by which a reused one is traced to its grant.
  family_digest bytea unique,
  refresh_digest bytea,
  refreshed_at timestamptz,
  -- The expiry of the key that gave consent, which refreshing cannot pass.
  max_expiry timestamptz
);
create index oauth_grants_by_org on oauth_grants (org_id);
call isolate('oauth_grants', true);
