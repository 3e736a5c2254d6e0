//! Importing documents, transcripts and other systems' records. The client reads the files, and sends them in parts.

mod files;
mod moves;
mod readers;
mod records;
mod sources;
mod tombstones;

pub use cg_sql::imports::sources::ImportedSource;
pub use records::{ImportCounts, ImportRecordsParams, import_records};
pub use sources::list_sources;
