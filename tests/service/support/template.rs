//! A migrated, empty database that is made once for each run and copied for each test. `initdb` and the migrations
//! would otherwise be about half of a small test.
//!
//! The template has no identity. A service that starts on a copy picks its own instance id, mode, secret and keys, as
//! at any first start.

use std::{
    fs::{self, Metadata},
    os::unix::{
        fs::{MetadataExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use super::{ADMIN_KEY, App, Finished, Home};

/// Held in memory, so that no stale copy outlives the run.
static TEMPLATE: LazyLock<Vec<Entry>> = LazyLock::new(build);

struct Entry {
    /// Relative to the data directory.
    path: PathBuf,
    metadata: Metadata,
    /// `None` for a folder.
    content: Option<Vec<u8>>,
}

pub fn copy_to(data_dir: &Path) {
    fs::create_dir_all(data_dir).unwrap();
    for entry in TEMPLATE.iter() {
        let path = data_dir.join(&entry.path);
        match &entry.content {
            Some(content) => fs::write(&path, content).unwrap(),
            None => fs::create_dir(&path).unwrap(),
        }
        fs::set_permissions(&path, entry.metadata.permissions()).unwrap();
        // Under root, Postgres runs as another user.
        chown(&path, Some(entry.metadata.uid()), Some(entry.metadata.gid())).unwrap();
    }
}

/// The `postgres` program that last ran this cluster, set to run as the cluster's owner.
pub fn postgres_command(cluster: &Path) -> Command {
    let last_command_line = fs::read_to_string(cluster.join("postmaster.opts")).unwrap();
    let mut postgres = Command::new(last_command_line.split(" \"").next().unwrap());
    postgres.uid(fs::metadata(cluster).unwrap().uid()).current_dir("/");
    postgres
}

fn build() -> Vec<Entry> {
    let mut app = App::serve(Home::new(&[("CG_ADMIN_KEY", ADMIN_KEY)]));
    app.stop();
    let data_dir = app.home.path("data");
    remove_identity(&data_dir.join("postgres/data"));
    let mut entries = Vec::new();
    read_tree(&data_dir, "postgres".into(), &mut entries);
    entries
}

fn remove_identity(cluster: &Path) {
    let mut postgres = postgres_command(cluster);
    postgres.args(["--single", "-c", "exit_on_error=on", "-D"]).arg(cluster).arg("postgres");
    let ran = Finished::of(postgres, b"truncate instance, signing_keys\n");
    assert_eq!(ran.code, 0, "{}", ran.err);
}

/// Lists each folder before what it holds.
fn read_tree(root: &Path, path: PathBuf, entries: &mut Vec<Entry>) {
    let source = root.join(&path);
    let metadata = fs::metadata(&source).unwrap();
    let content = metadata.is_file().then(|| fs::read(&source).unwrap());
    entries.push(Entry { path: path.clone(), metadata, content });
    if source.is_dir() {
        for child in fs::read_dir(source).unwrap() {
            read_tree(root, path.join(child.unwrap().file_name()), entries);
        }
    }
}
