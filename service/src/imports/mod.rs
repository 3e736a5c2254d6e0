//! Importing documents, transcripts and other systems' records. The client reads the files, and sends them in parts.

mod files;
mod moves;
mod records;
mod tombstones;

pub use records::{ImportCounts, ImportRecordsParams, import_records};
