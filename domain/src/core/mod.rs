//! What every feature needs: errors, ids, limits, time, paging and formats.

pub mod error;
pub mod evm;
pub mod host;
pub mod ids;
pub mod job;
pub mod json;
pub mod limits;
pub(crate) mod named;
pub mod paging;
pub mod principal;
pub mod sha256;
pub mod source_filter;
pub mod strings;
pub mod time;
pub mod user;
pub mod yaml;
