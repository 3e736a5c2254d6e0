-- A caller's word that one claim supersedes another, or that it does not.
create table rulings (
    org_id text collate "C" not null,
    older_claim uuid not null,
    older_memory uuid not null,
    newer_claim uuid not null,
    newer_memory uuid not null,
    supersedes boolean not null,
    foreign key (older_memory, org_id) references memories on delete cascade,
    foreign key (newer_memory, org_id) references memories on delete cascade
);
create index rulings_by_older on rulings (older_memory);
create index rulings_by_newer on rulings (newer_memory);

call isolate('rulings', false);
create policy audience on rulings for select using (
    org_id <> (select acting_org()) and sees_memory(older_memory, org_id) and sees_memory(newer_memory, org_id));

-- The one node that feeds Meilisearch for now.
alter table instance add indexer uuid, add indexer_until timestamptz;
