//! Starting the service, and the reasons why it refuses to.

use std::{fs, net::TcpListener};

use serde_json::Value;

use crate::support::{App, Finished, Home, Sql};

#[track_caller]
fn refuses(env: &[(&str, &str)], start_of_line: &str) {
    let ran = Home::new(env).run(&["serve"]);
    assert_eq!(ran.code, 1, "{ran:?}");
    assert_eq!(ran.err.lines().count(), 1, "{ran:?}");
    assert!(ran.err.starts_with(start_of_line), "{ran:?}");
    assert!(!ran.err.contains("swordfish"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_service_runs_under_a_limit_on_its_data() {
    let app = App::under_ulimit("-d 1000000");
    let alice = app.agent("alice", "acme");
    let id = alice.store("The bakery opens at six.");
    assert_eq!(alice.recall("bakery"), [id]);
    assert!(app.environment().contains("MALLOC_CONF=retain:false"));
}

#[test]
fn a_second_service_on_one_data_directory_is_refused() {
    let app = App::hosted();
    let second = app.home.run(&["serve"]);
    let advice = format!(
        "error: another service is using {}; end it with `cg stop`, or set CG_DATA_DIR\n",
        app.home.path("data").display()
    );
    assert_eq!(second.code, 1);
    assert_eq!(second.err, advice);
}

#[test]
fn a_newer_program_restarts_an_older_local_service() {
    let home = Home::with_database(&[]);
    home.cg(&["store", "A note."]);
    let running = || serde_json::from_slice::<Value>(&fs::read(home.path("data/service.json")).unwrap()).unwrap();
    let before = running();
    for (version, restarts) in [("0.10.0", false), ("0.4.9", true)] {
        let mut claimed = before.clone();
        claimed["version"] = version.into();
        fs::write(home.path("data/service.json"), claimed.to_string()).unwrap();
        assert!(Finished::of(home.command(&["recall", "note"]), b"").out.contains("A note"));
        assert_eq!(running()["pid"] != before["pid"], restarts);
    }
}

#[test]
fn a_bad_settings_file_stops_the_start() {
    let home = Home::new(&[("CG_CONFIG", "cg.toml")]);
    let cases = [
        (
            "\u{feff}# ours\r\nview_memory = 64\r\n",
            "error: bad setting in cg.toml: there is no setting `view_memory`; the nearest is `view_memory_mb`",
        ),
        ("[server]\nport = 1", "there is no setting `server`"),
        ("view_memory_mb = \"plenty\"", "`view_memory_mb`"),
        ("log_format = \"xml\"", "`log_format`"),
        ("admin_key = \"swordfish\"", "error: bad setting: `admin_key` is too weak"),
        ("tls_cert_file = \"cert.pem\"", "`tls_cert_file` and `tls_key_file` go together"),
        ("admin_key = swordfish", "line 1"),
    ];
    for (text, problem) in cases {
        fs::write(home.path("cg.toml"), text).unwrap();
        let ran = home.run(&["serve"]);
        assert_eq!(ran.code, 1, "{ran:?}");
        assert!(ran.err.contains(problem), "{ran:?}");
        assert!(!ran.err.contains("swordfish"), "{ran:?}");
    }
}

#[test]
fn an_unknown_variable_gets_a_warning() {
    let warning = "CG_REDIS_URI is no setting, and has no effect; the nearest is CG_REDIS_URL";
    let app = App::with(&[("CG_REDIS_URI", "redis://swordfish@host")]);
    assert!(app.log().contains(warning));
    assert!(!app.log().contains("swordfish"));
    assert!(app.home.run(&["status"]).err.contains(warning));
}

#[test]
fn each_reason_not_to_start_gets_one_clear_line() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    refuses(
        &[("CG_PORT", &port)],
        &format!("error: port {port} is in use by another program; set CG_PORT to a free one"),
    );
    let through_a_command = Home::new(&[("CG_PORT", &port)]).run(&["recall", "anything"]);
    assert!(
        through_a_command.err.starts_with(&format!("error: the local service did not start: port {port} is in use"))
    );

    let nowhere = tempfile::tempdir().unwrap();
    let url = format!("host={} user=a password=swordfish", nowhere.path().display());
    refuses(&[("CG_DATABASE_URL", &url)], "error: cannot reach the database: ");
    refuses(&[("CG_DATABASE_URL", "mysql://a:swordfish@b")], "error: the database URL is unreadable");
    refuses(&[("CG_HOST", "0.0.0.0")], "error: a local service listens on loopback only");
    refuses(&[("CG_PORT", "eighty")], "error: bad setting");
    refuses(&[("CG_POSTGRES_BIN", nowhere.path().to_str().unwrap())], "error: CG_POSTGRES_BIN (");
}

#[test]
fn a_local_service_refuses_a_hosted_database() {
    let app = App::hosted();
    let url = app.database_url();
    refuses(&[("CG_DATABASE_URL", &url)], "error: this database belongs to a hosted service; set CG_ADMIN_KEY");
}

#[test]
fn a_database_of_a_newer_version_is_refused() {
    let app = App::hosted();
    let url = app.database_url();
    app.sql().run("insert into migrations select 999, 'future', applied_on, '1' from migrations limit 1");
    refuses(&[("CG_DATABASE_URL", &url)], "error: the database was written by a newer version");
}

#[test]
fn nodes_that_start_together_migrate_once_also_as_a_plain_role() {
    let host = App::hosted();
    host.sql().run("create role plain login");
    host.sql().run("create database theirs owner plain");
    let url = format!("{} user=plain dbname=theirs", host.database_url().split(' ').next().unwrap());
    let nodes = std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(|| App::with(&[("CG_DATABASE_URL", &url)]))).map(|node| node.join().unwrap())
    });
    let alice = nodes[0].agent("alice", "acme");
    let id = alice.at(&nodes[1].url).store("The bakery opens at six.");
    assert_eq!(alice.at(&nodes[2].url).recall("bakery"), [id]);
    assert_eq!(
        Sql::connect(&url).run("select count(*) from memories"),
        ["0"],
        "row policies bind the database's owner too"
    );
}

#[test]
fn a_data_directory_may_have_a_long_path_with_punctuation() {
    let mut home = Home::new(&[]);
    let path = home.path(&format!("it's, {}", "long ".repeat(20)));
    home.set(&[("CG_DATA_DIR", path.to_str().unwrap())]);
    home.cg(&["store", "The bakery opens at six."]);
    assert!(home.cg(&["recall", "bakery"]).contains("opens at six"));
}

#[test]
fn services_on_copies_of_the_template_database_share_no_identity() {
    let identity = |app: &App| {
        let sql = "select instance_id::text from instance union all select event_key::text from instance
            union all select public_key::text from signing_keys";
        let mut parts = app.sql().run(sql);
        parts.push(std::fs::read_to_string(app.home.path("data/secret.key")).unwrap());
        parts
    };
    let [first, second] = [App::hosted(), App::local(&[])].each_ref().map(identity);
    assert!(first.len() > 3, "{first:?}");
    assert!(first.iter().all(|part| !second.contains(part)), "{first:?} {second:?}");
}
