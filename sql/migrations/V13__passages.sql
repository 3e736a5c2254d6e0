-- Null until a model that gives word vectors has made them.
alter table embeddings add words bytea;

-- The embedding worker's cursors are named after models. Without them it reads each log again, and adds the word
-- vectors. Recall goes on with the passages' vectors meanwhile.
alter table cursors no force row level security;
delete from cursors where follower ~ '^[0-9a-f]{24}$';
alter table cursors force row level security;

-- Memories whose claims and listed terms may come from an earlier way of reading text.
create table rereads (
  memory_id uuid not null,
  org_id text collate "C" not null,
  primary key (org_id, memory_id),
  foreign key (memory_id, org_id) references memories on delete cascade
);
alter table memories no force row level security;
insert into rereads select memory_id, org_id from memories where content ~ '[\r\n]' or price > 0;
alter table memories force row level security;
call isolate('rereads', true);
