//! What happens to a local service's files: power losses, copies, and things that go missing.

use std::{fs, process::Command};

use crate::support::Home;

fn with_a_note() -> Home {
    let home = Home::with_database(&[]);
    home.cg(&["store", "The bakery opens at six."]);
    home
}

#[test]
fn lock_files_whose_pid_has_been_reused_do_not_stop_the_start() {
    let [home, other] = [with_a_note(), with_a_note()];
    let locks = ["data/postgres/data/postmaster.pid", "data/postgres/.s.PGSQL.5432.lock"];
    let left = locks.map(|name| fs::read_to_string(home.path(name)).unwrap());
    home.cg(&["stop"]);
    let others = fs::read_to_string(other.path(locks[0])).unwrap();
    for (name, text) in locks.into_iter().zip(left) {
        home.write(name, format!("{}\n{}", others.lines().next().unwrap(), text.split_once('\n').unwrap().1));
    }
    assert!(home.cg(&["recall", "bakery"]).contains("six"));
}

#[test]
fn starting_a_copy_of_a_live_data_directory_leaves_the_original_running() {
    let home = with_a_note();
    let pid = || fs::read_to_string(home.path("data/postgres/data/postmaster.pid")).unwrap();
    let before = pid();
    let copy = Home::new(&[]);
    Command::new("cp").arg("-a").arg(home.path("data")).arg(copy.path("")).output().unwrap();
    fs::remove_file(copy.path("data/service.json")).unwrap();
    assert!(copy.cg(&["recall", "bakery"]).contains("six"));
    assert_eq!(pid(), before);
}

#[test]
fn an_owner_whose_file_is_lost_keeps_their_memories() {
    let home = with_a_note();
    home.cg(&["stop"]);
    fs::remove_file(home.path("data/owner.json")).unwrap();
    assert!(home.cg(&["recall", "bakery"]).contains("six"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_download_that_cannot_run_is_named_with_the_loaders_error_and_not_fetched_again() {
    let home = Home::new(&[("CG_POSTGRES_DOWNLOAD_URL", "no address")]);
    // The data is of a version that is not installed.
    let major = ["14", "16"].into_iter().find(|it| !fs::exists(format!("/usr/lib/postgresql/{it}")).unwrap()).unwrap();
    home.write("data/postgres/data/PG_VERSION", major);
    let release = if major == "14" { "14.18.0" } else { "16.9.0" };
    let program = format!("data/postgresql-{release}-{}-unknown-linux-gnu/bin/postgres", std::env::consts::ARCH);
    home.write(&program, "#!/bin/sh\necho 'error while loading shared libraries: libxml2.so.2' >&2\nexit 127\n");
    Command::new("chmod").args(["-R", "a+rx"]).arg(home.path("data")).output().unwrap();
    let ran = home.run(&["serve"]);
    assert!(ran.err.contains("does not run here: error while loading shared libraries: libxml2.so.2"), "{ran:?}");
}
