//! `cg`: ContextGraph's server and its command line.

mod api;
mod cli;
mod coding;
mod runtime;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

fn main() -> std::process::ExitCode {
    cli::main()
}
