//! Finds Postgres's programs: where the settings say, where packages put them, or else by download.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use cg_config::Settings;
use cg_search::download::{DownloadOptions, Progress, download, progress_bar};

const MAJOR_MIN: u32 = 14;
/// What a new database gets when none is installed.
const DEFAULT_MAJOR: u32 = 17;
/// What is downloaded for each major version.
const RELEASES: [(u32, &str); 5] = [(14, "14.18.0"), (15, "15.13.0"), (16, "16.9.0"), (17, "17.5.0"), (18, "18.0.0")];
/// Folders that hold one folder for each installed version, with the start of those folders' names.
const PACKAGE_ROOTS: [(&str, &str); 5] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/Applications/Postgres.app/Contents/Versions", ""),
];

/// The folder of the programs to use. `runs` gives the major version in a folder, or why its programs do not run.
/// Existing data opens only with its own major version.
pub fn find(settings: &Settings, data_major: Option<u32>, runs: impl Fn(&Path) -> Result<u32>) -> Result<PathBuf> {
    let suits =
        |folder: &PathBuf| runs(folder).is_ok_and(|major| data_major.map_or(major >= MAJOR_MIN, |it| it == major));
    let wanted =
        data_major.map_or_else(|| format!("Postgres {MAJOR_MIN} or later"), |major| format!("Postgres {major}"));
    if let Some(folder) = &settings.postgres_bin {
        let folder = std::path::absolute(folder)?;
        ensure!(suits(&folder), "CG_POSTGRES_BIN ({}) has no {wanted} that can be run", folder.display());
        return Ok(folder);
    }
    if let Some(folder) = installed().find(suits) {
        return Ok(folder);
    }
    let major = data_major.unwrap_or(DEFAULT_MAJOR);
    let advice = format!(
        "{wanted} is needed: install it (`apt install postgresql`, `brew install postgresql@{major}`), or set CG_DATABASE_URL"
    );
    let (_, release) = RELEASES.into_iter().find(|(it, _)| *it == major).with_context(|| advice.clone())?;
    let fetched = settings.data_dir.join(format!("postgresql-{release}-{}", target()));
    // A download that does not run here would not run the next time either.
    if !fetched.exists() {
        fetch(&settings.postgres_download_url, release, &fetched)
            .with_context(|| format!("{advice}. The download failed"))?;
    }
    let programs = fetched.join("bin");
    runs(&programs).with_context(|| format!("{advice}. The downloaded one does not run here"))?;
    Ok(programs)
}

/// Reads `postgres (PostgreSQL) 15.8 (Debian …)`.
pub fn major_version(mut postgres: Command) -> Result<u32> {
    let output = postgres.arg("--version").output()?;
    // The loader names a missing library here.
    ensure!(output.status.success(), "{}", cg_domain::text::one_line(&String::from_utf8_lossy(&output.stderr)));
    let version = String::from_utf8(output.stdout)?;
    let number = version.split_whitespace().nth(2).and_then(|it| it.split(|c: char| !c.is_ascii_digit()).next());
    number.and_then(|it| it.parse().ok()).context("it gives no version")
}

fn installed() -> impl Iterator<Item = PathBuf> {
    let on_path: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let packaged = PACKAGE_ROOTS.into_iter().flat_map(|(root, prefix)| {
        let entries = fs::read_dir(root).into_iter().flatten().flatten();
        let versions = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
        let mut folders: Vec<_> = versions.map(|entry| entry.path().join("bin")).collect();
        folders.sort();
        folders.into_iter().rev()
    });
    let configured = std::iter::once_with(|| {
        let output = Command::new("pg_config").arg("--bindir").output().ok()?;
        Some(PathBuf::from(String::from_utf8(output.stdout).ok()?.trim()))
    });
    let folders = on_path.into_iter().chain(packaged).chain(configured.flatten());
    folders.filter(|folder| folder.is_absolute() && folder.join("initdb").is_file())
}

fn target() -> String {
    let system = match (std::env::consts::OS, cfg!(target_env = "musl")) {
        ("macos", _) => "apple-darwin",
        (_, true) => "unknown-linux-musl",
        (_, false) => "unknown-linux-gnu",
    };
    format!("{}-{system}", std::env::consts::ARCH)
}

/// Downloads the archive that holds a folder named like `folder`, checks it, and moves that folder into place.
fn fetch(base_url: &str, release: &str, folder: &Path) -> Result<()> {
    let (parent, name) = folder.parent().zip(folder.file_name()).context("the data directory has no name")?;
    let url = format!("{}/{release}/{}.tar.gz", base_url.trim_end_matches('/'), name.display());
    let scratch = tempfile::tempdir_in(parent)?;
    let archive = scratch.path().join("archive");
    let checksum = scratch.path().join("checksum");
    download(&format!("{url}.sha256"), &checksum, DownloadOptions::default(), &Progress::hidden())?;
    let published = fs::read_to_string(checksum)?;
    let checksum = published.split_whitespace().find(|word| word.len() == 64).or(Some(""));
    let progress = progress_bar("Postgres");
    download(&url, &archive, DownloadOptions { checksum, bearer: None }, &progress)?;
    progress.finish_and_clear();
    tar::Archive::new(flate2::read::GzDecoder::new(File::open(archive)?)).unpack(scratch.path())?;
    Ok(fs::rename(scratch.path().join(name), folder)?)
}

#[cfg(test)]
mod tests {
    use std::{
        io::{BufRead, BufReader, Write},
        net::TcpListener,
    };

    use flate2::{Compression, write::GzEncoder};
    use sha2::{Digest, Sha256};

    use super::*;

    /// Serves an archive, and `checksum` or else the archive's true one, for two requests.
    fn serve(checksum: Option<&'static str>) -> String {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        let mut header = tar::Header::new_gnu();
        header.set_size(2);
        header.set_mode(0o755);
        archive.append_data(&mut header, "postgresql-x/bin/initdb", &b"ok"[..]).unwrap();
        let archive = archive.into_inner().unwrap().finish().unwrap();
        let checksum = checksum.map_or_else(|| hex::encode(Sha256::digest(&archive)), Into::into);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().take(2).flatten() {
                let head: String =
                    BufReader::new(&stream).lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
                assert!(head.starts_with("GET /17.5.0/postgresql-x.tar.gz"), "{head}");
                let body = if head.contains(".sha256") { checksum.as_bytes() } else { &archive };
                write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
                stream.write_all(body).unwrap();
            }
        });
        url
    }

    #[test]
    fn a_download_with_the_wrong_checksum_is_discarded() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("postgresql-x");
        assert!(
            fetch(&serve(Some("00")), "17.5.0", &folder)
                .unwrap_err()
                .to_string()
                .contains("does not match its checksum")
        );
        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
    }

    #[test]
    fn a_download_with_the_right_checksum_is_unpacked() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("postgresql-x");
        fetch(&serve(None), "17.5.0", &folder).unwrap();
        assert_eq!(fs::read(folder.join("bin/initdb")).unwrap(), b"ok");
    }
}
