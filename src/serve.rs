//! `cg serve`: starts the parts in order, and stops them in reverse.

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use cg_config::{Mode, Settings};
use cg_domain::Code;
use cg_service::{identity, live, node, recall};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use secrecy::ExposeSecret;
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    local::{
        data_dir::{DataDir, DataDirLock, RunningService},
        log, owner,
        postgres::PrivatePostgres,
        tls::Certificate,
    },
    server::{self, Gate},
};

#[cfg(target_os = "linux")]
const UNREAD_MILLISECONDS_MAX: u32 = 90_000;

pub fn serve(settings: Settings) -> Result<()> {
    #[cfg(target_os = "linux")]
    crate::allocator::fit_to_limits()?;
    settings.check_secrets()?;
    settings
        .public_base_url
        .as_deref()
        .map(|url| cg_federation::parse_address("public_base_url", url))
        .transpose()
        .context("bad setting")?;
    let certificate = Certificate::load(&settings)?;
    log::start(&settings)?;
    cg_config::unknown_variables().iter().for_each(|warning| tracing::warn!("{warning}"));
    // Hosted nodes on their own database keep nothing on disk, so any number may share a machine.
    let needs_disk = settings.mode() == Mode::Local || settings.database_url.is_none();
    let lock = needs_disk.then(|| DataDir::new(&settings.data_dir).lock()).transpose()?;
    let listener = listen(&settings)?;
    let (database_url, _postgres) = match &settings.database_url {
        Some(url) => (url.expose_secret().to_owned(), None),
        None => {
            let postgres = PrivatePostgres::start(&settings)
                .or_else(|error| DataDir::new(&settings.data_dir).must_have_space().and(Err(error)))?;
            (postgres.url(), Some(postgres))
        }
    };
    actix::System::new().block_on(run(settings, &database_url, listener, certificate, lock.as_ref()))
}

async fn run(
    settings: Settings,
    database_url: &str,
    listener: TcpListener,
    certificate: Option<Arc<Certificate>>,
    lock: Option<&DataDirLock>,
) -> Result<()> {
    let secret = secret(&settings, lock)?;
    let service =
        node::start(settings, database_url, &secret, crate::wire::webhook_body, crate::coding::copies::drop_all)
            .await?;
    if let Some(lock) = lock.filter(|lock| lock.dir.was_restored()) {
        // The index may be ahead of the restored logs, and hold what the backup does not.
        match recall::reindex(&service).await {
            Err(error) if error.code != Code::BrokenRule => {
                tracing::warn!("run `cg reindex` once Meilisearch is back: {error}")
            }
            _ => lock.dir.mark_restored(false)?,
        }
    }
    let admin_key = match &service.settings.admin_key {
        Some(key) => key.expose_secret().to_owned(),
        None => {
            owner::find_or_register(&service, lock.context("a local service holds its data directory")?)
                .await?
                .admin_key
        }
    };
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let url = url_of(listener.local_addr()?, certificate.is_some());
    if let Some(certificate) = certificate.clone() {
        let mut hangup = signal(SignalKind::hangup())?;
        actix::spawn(async move {
            while hangup.recv().await.is_some() {
                certificate.reload();
            }
        });
    }
    let tls = certificate.map(Certificate::server_config).transpose()?;
    let federation = cg_federation::Federation::start(service.clone()).await?;
    let server = server::server(listener, tls, service.clone(), federation, Gate::new(&service.settings, &admin_key))?;
    let handle = server.handle();
    let mut serving = actix::spawn(server);
    let running = RunningService {
        pid: std::process::id(),
        url,
        version: crate::VERSION.into(),
        hosted: service.settings.mode() == Mode::Hosted,
    };
    lock.map(|lock| lock.announce(&running)).transpose()?;
    tracing::info!(
        "serving {} in {} mode; the API is described at /docs",
        running.url,
        service.settings.mode().as_str()
    );

    let notice = tokio::select! {
        _ = terminate.recv() => service.settings.drain_seconds(),
        _ = interrupt.recv() => 0,
        ended = &mut serving => ended?.map(|()| 0)?,
    };
    tracing::info!("stopping");
    node::start_leaving(&service);
    let _a_second_signal_cuts_it_short =
        tokio::time::timeout(Duration::from_secs(notice.into()), terminate.recv()).await;
    lock.map(DataDirLock::withdraw).transpose()?;
    live::end_streams(&service);
    handle.stop(true).await;
    node::drain(&service).await;
    Ok(())
}

/// The secret that encrypts the signing key. Nodes with no data directory fall back on the admin key, which they all
/// share.
fn secret(settings: &Settings, lock: Option<&DataDirLock>) -> Result<String> {
    match (&settings.secret_key, lock) {
        (None, Some(lock)) => lock.secret(identity::new_key),
        (given, _) => {
            Ok(given.as_ref().or(settings.admin_key.as_ref()).context("set CG_SECRET_KEY")?.expose_secret().to_owned())
        }
    }
}

fn listen(settings: &Settings) -> Result<TcpListener> {
    let host = settings.host();
    let port = settings.port;
    let addresses =
        (host, port).to_socket_addrs().with_context(|| format!("bad setting: `host` {host} is no address"))?;
    let addresses: Vec<_> = addresses.collect();
    ensure!(
        settings.mode() == Mode::Hosted || addresses.iter().all(|address| address.ip().is_loopback()),
        "a local service listens on loopback only; set CG_ADMIN_KEY to serve on {host}"
    );
    let listener = TcpListener::bind(addresses.as_slice()).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!("port {port} is in use by another program; set CG_PORT to a free one"),
        _ => anyhow!("cannot listen on {host}:{port}: {error}"),
    })?;
    // Accepted connections inherit this timeout. Without it, a connection whose client has stopped reading is never
    // closed.
    #[cfg(target_os = "linux")]
    rustix::net::sockopt::set_tcp_user_timeout(&listener, UNREAD_MILLISECONDS_MAX)?;
    // Each stream is an open file, and the usual soft limit is 1,024.
    let files = getrlimit(Resource::Nofile);
    let _the_system_may_refuse =
        setrlimit(Resource::Nofile, Rlimit { current: files.maximum.or(Some(65_536)), ..files });
    Ok(listener)
}

fn url_of(mut address: SocketAddr, has_tls: bool) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("{}://{address}", if has_tls { "https" } else { "http" })
}
