//! `cg serve`: starts the parts in order, and stops them in reverse.

use std::{
    io::{ErrorKind, IsTerminal},
    net::{Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs},
};

use anyhow::{Context, Result, anyhow, ensure};
use cg_actors::Service;
use cg_config::{Mode, Settings};
use cg_domain::{
    Code,
    agent::{Registration, Sponsor},
};
use secrecy::ExposeSecret;
use tokio::signal::unix::{SignalKind, signal};
use tracing::{Level, level_filters::LevelFilter};
use tracing_subscriber::{filter::Targets, prelude::*};

use super::{
    data_dir::{DataDir, Held, Owner, Running},
    postgres::PrivatePostgres,
};
use crate::api::{self, Gate};

const OWNER_ORG: &str = "local";

pub fn serve(settings: Settings) -> Result<()> {
    start_log(&settings.log_level)?;
    // Hosted nodes on their own database keep nothing on disk, so any number may share a machine.
    let needs_disk = settings.mode() == Mode::Local || settings.database_url.is_none();
    let held = needs_disk.then(|| DataDir::new(&settings.data_dir).hold()).transpose()?;
    let listener = listen(&settings)?;
    let (database_url, _postgres) = match &settings.database_url {
        Some(url) => (url.expose_secret().to_owned(), None),
        None => PrivatePostgres::start(&settings).map(|postgres| (postgres.url(), Some(postgres)))?,
    };
    actix::System::new().block_on(run(settings, &database_url, listener, held.as_ref()))
}

async fn run(settings: Settings, database_url: &str, listener: TcpListener, held: Option<&Held>) -> Result<()> {
    let secret = secret(&settings, held)?;
    let service = Service::start(settings, database_url, &secret).await?;
    let admin_key = match &service.settings.admin_key {
        Some(key) => key.expose_secret().to_owned(),
        None => owner(&service, held.context("a local service holds its data directory")?).await?.admin_key,
    };
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let url = url_of(listener.local_addr()?);
    let server = api::server(listener, service.clone(), Gate::new(&service.settings, &admin_key))?;
    let (handle, mut serving) = (server.handle(), actix::spawn(server));
    let running = Running {
        pid: std::process::id(),
        url,
        version: crate::VERSION.into(),
        hosted: service.settings.mode() == Mode::Hosted,
    };
    held.map(|held| held.announce(&running)).transpose()?;
    tracing::info!(
        "serving {} in {} mode; the API is described at /docs",
        running.url,
        service.settings.mode().as_str()
    );

    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        ended = &mut serving => ended??,
    }
    tracing::info!("stopping");
    held.map(Held::withdraw).transpose()?;
    handle.stop(true).await;
    service.drain().await;
    Ok(())
}

/// What the signing key is encrypted under. Nodes that keep nothing on disk share only the admin key.
fn secret(settings: &Settings, held: Option<&Held>) -> Result<String> {
    match (&settings.secret_key, held) {
        (None, Some(held)) => held.secret(Service::new_key),
        (given, _) => {
            Ok(given.as_ref().or(settings.admin_key.as_ref()).context("set CG_SECRET_KEY")?.expose_secret().to_owned())
        }
    }
}

fn start_log(level: &str) -> Result<()> {
    let level: LevelFilter =
        level.parse().map_err(|_| anyhow!("bad setting: `log_level` must be error, warn, info or debug"))?;
    // Libraries log statements and their parameters at the lower levels.
    let targets = Targets::new().with_default(level.min(Level::WARN.into())).with_target("cg", level);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    tracing_subscriber::registry().with(lines.with_ansi(std::io::stderr().is_terminal())).with(targets).init();
    Ok(())
}

fn listen(settings: &Settings) -> Result<TcpListener> {
    let (host, port) = (settings.host(), settings.port);
    let addresses =
        (host, port).to_socket_addrs().with_context(|| format!("bad setting: `host` {host} is no address"))?;
    let addresses: Vec<_> = addresses.collect();
    ensure!(
        settings.mode() == Mode::Hosted || addresses.iter().all(|address| address.ip().is_loopback()),
        "a local service listens on loopback only; set CG_ADMIN_KEY to serve on {host}"
    );
    TcpListener::bind(addresses.as_slice()).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!("port {port} is in use by another program; set CG_PORT to a free one"),
        _ => anyhow!("cannot listen on {host}:{port}: {error}"),
    })
}

fn url_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}")
}

/// Registers the owner before anyone else can connect, so that nobody else founds its org.
async fn owner(service: &Service, held: &Held) -> Result<Owner> {
    if let Some(saved) = held.dir.owner()? {
        match service.authenticate(&saved.api_key).await {
            Ok(_) => return Ok(saved),
            // Another database. These keys are the only way to the owner's private memories in the one before.
            Err(error) if error.code == Code::Unauthenticated => {
                let kept = held.dir.path().join(format!("owner.{}.json", saved.agent_id));
                super::files::write_json(&kept, &saved)?;
                tracing::warn!("this database does not know the saved owner, whose keys are now in {}", kept.display());
            }
            Err(error) => return Err(error.into()),
        }
    }
    let user = nix::unistd::User::from_uid(nix::unistd::getuid()).ok().flatten();
    let name = user.map_or_else(|| "owner".into(), |user| user.name);
    let registered =
        service.register(Sponsor::Admin, Registration { name, org: OWNER_ORG.into(), ..Default::default() }).await?;
    let owner = Owner { admin_key: Service::new_key(), agent_id: registered.agent.id, api_key: registered.api_key };
    held.save_owner(&owner)?;
    Ok(owner)
}
