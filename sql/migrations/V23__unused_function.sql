-- `note_pack_sources` no longer calls it.
drop function best_memories;
