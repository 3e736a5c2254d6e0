//! Reads a database URL, and decides how its connections are protected.

use std::{net::IpAddr, path::Path};

use anyhow::{Context, Result, anyhow, ensure};
use rustls::{
    ClientConfig, RootCertStore,
    crypto::aws_lc_rs::default_provider,
    pki_types::{CertificateDer, pem::PemObject},
};
use tokio_postgres::{
    Config,
    config::{Host, SslMode},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::failure::describe;

/// A connection that leaves this machine is encrypted and verified, unless the URL says `sslmode=disable`. The driver's
/// own default would fall back to plain text.
pub fn config(url: &str) -> Result<Config> {
    // The driver does not know these two modes. With our connector, `require` verifies the certificate anyway.
    let url = url.replace("sslmode=verify-full", "sslmode=require").replace("sslmode=verify-ca", "sslmode=require");
    ensure!(
        !url.contains("sslrootcert="),
        "the database URL cannot hold `sslrootcert`; set CG_TLS_CA_FILE to that file"
    );
    let mut config: Config =
        url.parse().map_err(|error| anyhow!("the database URL is unreadable: {}", describe(&error)))?;
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => cg_domain::core::host::is_loopback(name),
        Host::Unix(_) => true,
    };
    if config.get_ssl_mode() == SslMode::Prefer {
        let is_all_local =
            config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        config.ssl_mode(if is_all_local { SslMode::Disable } else { SslMode::Require });
    }
    Ok(config)
}

/// The system's authorities, and those in `ca_file`.
pub fn trusted_roots(ca_file: Option<&Path>) -> Result<Vec<CertificateDer<'static>>> {
    let mut roots = Vec::new();
    if let Some(path) = ca_file {
        let unreadable = || format!("bad setting: `tls_ca_file` ({}) holds no PEM certificate", path.display());
        roots.extend(CertificateDer::pem_file_iter(path).with_context(unreadable)?.flatten());
        ensure!(!roots.is_empty(), unreadable());
    }
    roots.extend(rustls_native_certs::load_native_certs().certs);
    roots.retain(|root| RootCertStore::empty().add(root.clone()).is_ok());
    ensure!(!roots.is_empty(), "the system has no root certificates; set CG_TLS_CA_FILE");
    Ok(roots)
}

pub fn connector(config: &Config, ca_file: Option<&Path>) -> Result<MakeRustlsConnect> {
    let mut roots = RootCertStore::empty();
    if config.get_ssl_mode() != SslMode::Disable {
        roots.add_parsable_certificates(trusted_roots(ca_file)?);
    }
    let versions =
        ClientConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions()?;
    Ok(MakeRustlsConnect::new(versions.with_root_certificates(roots).with_no_client_auth()))
}

#[cfg(test)]
mod tests {
    use super::{SslMode::*, config};

    #[test]
    fn tls_is_required_unless_the_host_is_local_or_the_url_disables_it() {
        let cases = [
            ("postgres://db.example.com/cg", Require),
            ("postgres://db.example.com/cg?sslmode=prefer", Require),
            ("postgres://db.example.com/cg?sslmode=disable", Disable),
            ("host=localhost hostaddr=192.0.2.1", Require),
            ("host=localhost sslmode=verify-full", Require),
            ("postgres://[::1]/cg", Disable),
            ("host=/run/postgresql", Disable),
        ];
        for (url, mode) in cases {
            assert_eq!(config(url).unwrap().get_ssl_mode(), mode, "{url}");
        }
    }
}
