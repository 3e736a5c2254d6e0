//! A whole local installation in one file: a tar archive of its keys and a dump of its database. A dump, unlike the
//! data directory, can be taken while the service runs and opens with a later Postgres.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use cg_config::Settings;
use serde::{Deserialize, Serialize};

use super::{
    daemon,
    data_dir::{DataDir, KEY_FILES},
    files,
    postgres::{self, PrivatePostgres},
};

const MANIFEST: &str = "contextgraph-backup.json";
const DUMP: &str = "database.dump";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    /// The version of the `cg` that made the backup.
    version: String,
    /// So that a file that was cut between two entries is noticed.
    entries: Vec<String>,
}

fn private_database(settings: &Settings) -> Result<DataDir> {
    ensure!(
        settings.database_url.is_none(),
        "CG_DATABASE_URL is set: use that database's own tools, and keep the secret key with its copies"
    );
    Ok(DataDir::new(&settings.data_dir))
}

/// Also matches the keys of replaced owners, and those of the Python SDK's agents.
fn is_key_file(name: &str) -> bool {
    let is_named = |(start, end)| name.starts_with::<&str>(start) && name.ends_with::<&str>(end) && !name.contains('/');
    KEY_FILES.contains(&name) || [("owner.agt_", ".json"), ("agent.", ".key")].into_iter().any(is_named)
}

fn key_files(dir: &DataDir) -> Result<Vec<String>> {
    let names = fs::read_dir(dir.path())?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    Ok(names.filter(|name| is_key_file(name)).collect())
}

pub fn back_up(settings: &Settings, to: &Path) -> Result<()> {
    let dir = private_database(settings)?;
    ensure!(postgres::has_data(dir.path()), "there is nothing to back up in {}", dir.path().display());
    let archive = files::temp_file_for(to)?;
    let dump = files::temp_file_for(to)?;
    if dir.running()?.is_some() {
        postgres::dump(settings, dump.path())?;
    } else {
        let _held = dir.clone().lock()?;
        let _running = PrivatePostgres::start(settings)?;
        postgres::dump(settings, dump.path())?;
    }
    let keys = key_files(&dir)?;
    let manifest = Manifest {
        format: FORMAT,
        version: crate::VERSION.into(),
        entries: [keys.clone(), vec![DUMP.into()]].concat(),
    };
    let mut header = tar::Header::new_gnu();
    let mut tar = tar::Builder::new(archive);
    let manifest = serde_json::to_vec(&manifest)?;
    header.set_size(manifest.len() as u64);
    header.set_mode(0o600);
    tar.append_data(&mut header, MANIFEST, manifest.as_slice())?;
    keys.iter().try_for_each(|name| tar.append_path_with_name(dir.path().join(name), name))?;
    tar.append_path_with_name(dump.path(), DUMP)?;
    files::persist(tar.into_inner()?, to)
}

/// Builds the installation aside, and touches the present one only once that has worked. Returns where the present one
/// was moved to, if there was one.
pub fn restore(settings: &Settings, from: &Path, may_replace: bool) -> Result<Option<PathBuf>> {
    let dir = private_database(settings)?;
    let has_data = postgres::has_data(dir.path());
    ensure!(may_replace || !has_data, "{} holds an installation; add --force to set it aside", dir.path().display());
    let file = File::open(from).with_context(|| format!("cannot read {}", from.display()))?;
    dir.create()?;
    let scratch = tempfile::Builder::new().prefix("restoring-").tempdir_in(dir.path())?;
    let staged = DataDir::new(scratch.path());
    staged.create()?;
    unpack(file, staged.path()).with_context(|| format!("{} cannot be restored", from.display()))?;
    let mut aside = settings.clone();
    aside.data_dir = staged.path().into();
    // If Postgres must be downloaded, it goes into the real data directory and not the staging one.
    aside.postgres_bin = Some(postgres::programs(settings)?);
    let running = PrivatePostgres::start(&aside)?;
    postgres::load(&aside, &staged.path().join(DUMP))
        .with_context(|| format!("{} cannot be restored", from.display()))?;
    drop(running);

    daemon::stop(&dir)?;
    let _held = dir.clone().lock()?;
    dir.mark_restored(true)?;
    let replaced = dir.path().join(format!("replaced-{}", chrono::Utc::now().format("%Y%m%dT%H%M%S%.3fZ")));
    let present = key_files(&dir)?.into_iter().chain(dir.path().join("postgres").exists().then(|| "postgres".into()));
    for name in present {
        files::create_private_dir(&replaced)?;
        fs::rename(dir.path().join(&name), replaced.join(&name))?;
    }
    for name in key_files(&staged)?.into_iter().chain(["postgres".into()]) {
        fs::rename(staged.path().join(&name), dir.path().join(&name))?;
    }
    File::open(dir.path())?.sync_all()?;
    Ok(has_data.then_some(replaced))
}

/// Takes only entries with the names that we write, as plain files, so nothing lands outside `folder`.
fn unpack(file: File, folder: &Path) -> Result<()> {
    let mut archive = tar::Archive::new(file);
    let mut entries = archive.entries()?;
    let first = entries.next().and_then(Result::ok).filter(|entry| entry.path_bytes().as_ref() == MANIFEST.as_bytes());
    let manifest = first.and_then(|entry| serde_json::from_reader::<_, Manifest>(entry.take(1 << 20)).ok());
    let manifest = manifest.context("it is not a file that `cg backup` made; an export is for `cg import`")?;
    ensure!(
        manifest.format <= FORMAT && !daemon::is_older(crate::VERSION, &manifest.version),
        "it was made by version {}; upgrade this one",
        manifest.version
    );
    for name in &manifest.entries {
        let mut entry = match entries.next() {
            Some(Ok(entry))
                if entry.path_bytes().as_ref() == name.as_bytes() && (name == DUMP || is_key_file(name)) =>
            {
                entry
            }
            _ => bail!("it is cut short or damaged"),
        };
        let mut copy = files::open_private(&folder.join(name))?;
        ensure!(std::io::copy(&mut entry, &mut copy)? == entry.size(), "it is cut short");
        copy.sync_all()?;
    }
    Ok(())
}
