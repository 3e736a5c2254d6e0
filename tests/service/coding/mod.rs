//! The integration with coding tools.

mod adapters;
mod brief;
mod hook_faults;
mod hook_privacy;
mod hooks;
mod init;
mod outcomes;
mod projects;
mod real_tools;
mod transcripts;
