//! Postgres as a provider runs it: under a role that is no superuser, behind a pooler, and on several hosts.

use std::{fs, process::Command};

use crate::support::{
    App, Home,
    tools::{Server, free_port},
};

/// A database whose owner has the attributes of Neon's and Supabase's default role. Returns its socket's folder too.
fn managed() -> (App, String) {
    let host = App::hosted();
    let socket = host.database_url().split(' ').next().unwrap().trim_start_matches("host=").to_owned();
    host.sql().run("create role managed login createrole createdb bypassrls");
    host.sql().run("create database theirs owner managed");
    // From Postgres 16 on, this is what the creator of our role is given.
    host.sql().run(
        "do $$ begin if current_setting('server_version_num')::int >= 160000 then
            execute 'grant contextgraph_service to managed with admin true, inherit false, set false'; end if; end $$",
    );
    (host, socket)
}

/// PgBouncer, and the URL that leads through it.
fn pooler(host: &App, socket: &str, mode: &str) -> (Server, String) {
    let port = free_port();
    // It refuses root, and the socket's folder is private to whoever runs Postgres.
    let user =
        if !rustix::process::geteuid().is_root() { String::new() } else { format!("user = {}", owner_of(socket)) };
    let settings = format!(
        "[databases]\ntheirs = host={socket} port=5432 user=managed\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
        unix_socket_dir =\nauth_type = any\npool_mode = {mode}\ndefault_pool_size = 50\n{user}\n"
    );
    fs::write(host.home.path("pgbouncer.ini"), settings).unwrap();
    let mut command = Command::new("pgbouncer");
    command.env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap())).arg(host.home.path("pgbouncer.ini"));
    (Server::start(command, port), format!("postgres://managed@127.0.0.1:{port}/theirs"))
}

fn owner_of(path: &str) -> String {
    let uid = std::os::unix::fs::MetadataExt::uid(&fs::metadata(path).unwrap());
    nix::unistd::User::from_uid(uid.into()).unwrap().unwrap().name
}

fn assert_serves(app: &App) {
    let alice = app.agent("alice", "acme");
    let id = alice.store("The bakery opens at six.");
    assert_eq!(alice.recall("bakery"), [id]);
    assert!(alice.get("/v1/export").text.contains("bakery"));
}

#[test]
fn a_providers_role_serves_through_a_session_pooler_and_obeys_row_policies() {
    let (host, socket) = managed();
    let (_pooler, url) = pooler(&host, &socket, "session");
    let app = App::with(&[("CG_DATABASE_URL", &url)]);
    assert_serves(&app);
    app_is_bound_by_policies(&app, &socket);
}

/// A policy that admits nothing hides every memory only from a role that obeys policies.
fn app_is_bound_by_policies(app: &App, socket: &str) {
    let bob = app.agent("bob", "acme");
    let id = bob.store("A note.");
    let sql = crate::support::Sql::connect(&format!("host={socket} user=managed dbname=theirs"));
    sql.run("create policy nothing on memories as restrictive using (false)");
    assert_eq!(bob.get(&format!("/v1/memories/{id}")).status, 404);
}

#[test]
fn a_transaction_pooler_is_refused_by_name() {
    let (host, socket) = managed();
    let (_pooler, url) = pooler(&host, &socket, "transaction");
    let ran = Home::new(&[("CG_DATABASE_URL", &url)]).run(&["serve"]);
    assert!(ran.err.starts_with("error: the database URL leads to a pooler in transaction mode"), "{ran:?}");
}

#[test]
fn a_database_whose_row_policies_are_off_is_refused() {
    let host = App::hosted();
    host.sql().run("alter table memories disable row level security");
    let env = [("CG_DATABASE_URL", host.database_url()), ("CG_ADMIN_KEY", crate::support::ADMIN_KEY.into())];
    let ran = Home::new(&env.each_ref().map(|(name, value)| (*name, value.as_str()))).run(&["serve"]);
    assert!(ran.err.starts_with("error: cannot serve from this database: row policies do not bind"), "{ran:?}");
}

#[test]
fn of_several_hosts_the_one_that_takes_writes_is_used() {
    let [(standby, first), (_primary, second)] = [managed(), managed()];
    standby.sql().run("alter database theirs set default_transaction_read_only = on");
    let url = format!("postgres://managed@/theirs?host=/nowhere&host={first}&host={second}");
    assert_serves(&App::with(&[("CG_DATABASE_URL", &url)]));
}
