//! `cg`: ContextGraph's server and its command line.

#[cfg(target_os = "linux")]
mod allocator;
mod cli;
mod client;
mod coding;
mod local;
mod serve;
mod server;
mod wire;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

fn main() -> std::process::ExitCode {
    // This must run before any library builds a TLS configuration. It fails only if a provider is already installed.
    let _already_installed = rustls::crypto::aws_lc_rs::default_provider().install_default();
    cli::main()
}

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
