//! The service's TLS certificate. It can be reloaded while the service runs, since certificates are renewed.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use cg_config::Settings;
use parking_lot::RwLock;
use rustls::{
    ServerConfig,
    crypto::aws_lc_rs::default_provider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};

#[derive(Debug)]
pub struct Certificate {
    files: [PathBuf; 2],
    current: RwLock<Arc<CertifiedKey>>,
}

impl Certificate {
    /// `None` when the settings name none.
    pub fn load(settings: &Settings) -> Result<Option<Arc<Self>>> {
        let Some(files) = settings.tls_cert_file.clone().zip(settings.tls_key_file.clone()).map(Into::into) else {
            return Ok(None);
        };
        Ok(Some(Arc::new(Self { current: read(&files)?.into(), files })))
    }

    /// If the files are bad, the certificate in use stays.
    pub fn reload(&self) {
        match read(&self.files) {
            Ok(renewed) => {
                *self.current.write() = renewed;
                tracing::info!("read the TLS certificate again");
            }
            Err(error) => tracing::warn!("keeping the TLS certificate in use: {error:#}"),
        }
    }

    pub fn server_config(self: Arc<Self>) -> Result<ServerConfig> {
        let versions =
            ServerConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions()?;
        Ok(versions.with_no_client_auth().with_cert_resolver(self))
    }
}

impl ResolvesServerCert for Certificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(Arc::clone(&self.current.read()))
    }
}

fn read([chain, key]: &[PathBuf; 2]) -> Result<Arc<CertifiedKey>> {
    let chain = (CertificateDer::pem_file_iter(chain).and_then(Iterator::collect))
        .with_context(|| format!("bad setting: cannot read `tls_cert_file` ({})", chain.display()))?;
    // The parser's own message can quote the file.
    let key = PrivateKeyDer::from_pem_file(key)
        .ok()
        .with_context(|| format!("bad setting: `tls_key_file` ({}) cannot be read as a PEM key", key.display()))?;
    let pair = CertifiedKey::from_der(chain, key, &default_provider());
    Ok(Arc::new(pair.context("bad setting: `tls_cert_file` must hold the certificate of `tls_key_file`")?))
}
