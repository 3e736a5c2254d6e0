//! The integration with coding tools.

mod claude_code;
mod hook_faults;
mod hook_privacy;
mod hooks;
mod init;
