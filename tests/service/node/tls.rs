//! TLS for serving, and towards a real Postgres and a real Valkey.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt, chown},
    path::Path,
};

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustix::process::Signal;

use crate::support::{
    ADMIN_KEY, App, Home, eventually,
    servers::Valkey,
    template::postgres_command,
    tools::{Server, free_port},
};

/// A new authority, and its certificate for `name`: the paths of the authority, the certificate and the key.
fn certify(folder: &Path, name: &str) -> [String; 3] {
    let mut authority = CertificateParams::default();
    let authority_key = KeyPair::generate().unwrap();
    let key = KeyPair::generate().unwrap();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "test authority");
    let root = authority.self_signed(&authority_key).unwrap();
    let leaf = CertificateParams::new([name.to_owned()])
        .unwrap()
        .signed_by(&key, &Issuer::new(authority, authority_key))
        .unwrap();
    [("ca.pem", root.pem()), ("server.crt", leaf.pem()), ("server.key", key.serialize_pem())].map(|(name, pem)| {
        let path = folder.join(name);
        let owner = fs::metadata(folder).unwrap().uid();
        fs::write(&path, pem).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        chown(&path, Some(owner), None).unwrap();
        path.to_str().unwrap().into()
    })
}

/// A Valkey that the test reads on a plain port, and the URL of its TLS port.
fn valkey_with_tls(certificate: &str, key: &str) -> (Valkey, String) {
    let secure = free_port().to_string();
    let plain = free_port();
    let options =
        ["--tls-port", &secure, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"];
    let valkey = Valkey::with(plain, &[&options[..], &["--port", &plain.to_string()]].concat());
    (valkey, format!("rediss://127.0.0.1:{secure}"))
}

#[test]
fn the_service_reloads_its_certificate_on_sighup() {
    let folder = tempfile::tempdir().unwrap();
    let [authority, certificate, key] = certify(folder.path(), "127.0.0.1");
    let app = App::with(&[("CG_TLS_CERT_FILE", &certificate), ("CG_TLS_KEY_FILE", &key)]);
    let mut operator = app.operator();
    assert!(app.url.starts_with("https://"));
    assert!(operator.run(&["admin", "list"]).err.contains("certificate"));
    operator.set(&[("CG_TLS_CA_FILE", &authority)]);
    assert_eq!(operator.cg(&["admin", "create", "acme"]), "Created acme.\n");

    certify(folder.path(), "127.0.0.1");
    assert_eq!(operator.run(&["admin", "list"]).code, 1);
    app.signal(Signal::HUP);
    eventually("the new one is shown", || (operator.run(&["admin", "list"]).code == 0).then_some(()));
}

#[test]
fn a_certificate_of_another_key_stops_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let [authority, _, key] = certify(folder.path(), "127.0.0.1");
    let swapped = Home::new(&[("CG_TLS_CERT_FILE", &authority), ("CG_TLS_KEY_FILE", &key)]).run(&["serve"]).err;
    assert!(
        swapped.starts_with("error: bad setting: `tls_cert_file` must hold the certificate of `tls_key_file`"),
        "{swapped}"
    );
}

#[test]
fn connections_to_backing_servers_verify_the_certificate() {
    // A cluster that the service made, started again on a port that takes only TLS.
    let mut maker = App::hosted();
    let data = maker.home.path("data/postgres/data");
    let port = free_port();
    maker.stop();
    let [authority, certificate, key] = certify(&data, "127.0.0.1");
    fs::write(data.join("pg_hba.conf"), "hostssl all all 127.0.0.1/32 trust").unwrap();
    let mut postgres = postgres_command(&data);
    postgres.arg("-D").arg(&data).args(["-h", "127.0.0.1", "-p", &port.to_string(), "-k", "", "--ssl=on"]);
    let postgres = Server::start(postgres, port);
    eventually("Postgres is ready", || {
        fs::read_to_string(data.join("postmaster.pid")).ok().filter(|it| it.contains("ready"))
    });
    let url = |host: &str| format!("postgres://contextgraph@{host}:{port}/postgres?sslmode=verify-full");
    for (host, authority) in [("127.0.0.1", ""), ("localhost", authority.as_str())] {
        let refused =
            Home::new(&[("CG_ADMIN_KEY", ADMIN_KEY), ("CG_DATABASE_URL", &url(host)), ("CG_TLS_CA_FILE", authority)])
                .run(&["serve"]);
        assert!(refused.err.contains("cannot reach the database"), "{refused:?}");
        assert!(refused.err.contains("invalid peer certificate"), "{refused:?}");
    }

    let (valkey, redis) = valkey_with_tls(&certificate, &key);
    let database = url("127.0.0.1");
    let mut app =
        App::with(&[("CG_DATABASE_URL", &database), ("CG_REDIS_URL", &redis), ("CG_TLS_CA_FILE", &authority)]);
    let alice = app.agent("alice", "acme");
    let id = alice.store("The bakery opens at six.");
    assert!(alice.get("/v1/export").text.contains(&id));
    eventually("Valkey counts requests", || {
        (alice.status() == 200 && valkey.contents().contains(":{rate}:")).then_some(())
    });
    app.stop();
    postgres.signal(Signal::INT);
    eventually("Postgres has ended", || (!data.join("postmaster.pid").exists()).then_some(()));
}

#[test]
fn peers_connect_only_with_a_trusted_certificate() {
    let folder = tempfile::tempdir().unwrap();
    let [authority, certificate, key] = certify(folder.path(), "127.0.0.1");
    let start = || {
        let port = free_port().to_string();
        let address = [("CG_PORT", &*port), ("CG_PUBLIC_BASE_URL", &format!("https://127.0.0.1:{port}"))];
        App::with(&[address, [("CG_TLS_CERT_FILE", &certificate), ("CG_TLS_KEY_FILE", &key)]].concat())
    };
    let run = |app: &App, args: &[&str]| {
        let mut operator = app.operator();
        operator.set(&[("CG_TLS_CA_FILE", &authority)]);
        operator.run(&[&["federation"], args].concat())
    };
    let mut pair = [start(), start()];
    assert!(run(&pair[0], &["add", &pair[1].url, "--yes"]).err.contains("certificate"));
    pair.iter_mut().for_each(|app| app.restart(&[("CG_TLS_CA_FILE", &authority)]));
    for (one, other) in [(0, 1), (1, 0)] {
        assert_eq!(run(&pair[one], &["add", &pair[other].url, "--yes"]).code, 0);
    }
    eventually("they are in step", || pair.iter().all(|app| run(app, &["list"]).out.contains("in_sync")).then_some(()));
}

#[test]
fn an_own_authority_adds_to_the_systems() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [systems, certificate, key] = certify(folders[0].path(), "127.0.0.1");
    let [own, ..] = certify(folders[1].path(), "database.example.com");
    let (valkey, redis) = valkey_with_tls(&certificate, &key);
    let app = App::with(&[("CG_REDIS_URL", &redis), ("CG_TLS_CA_FILE", &own), ("SSL_CERT_FILE", &systems)]);
    let alice = app.agent("alice", "acme");
    eventually("Valkey counts requests", || {
        (alice.status() == 200 && valkey.contents().contains(":{rate}:")).then_some(())
    });
}

#[test]
fn the_probe_follows_the_nodes_port_and_tls() {
    let folder = tempfile::tempdir().unwrap();
    let [_, certificate, key] = certify(folder.path(), "memory.example.com");
    let port = free_port().to_string();
    let mut app = App::with(&[("CG_TLS_CERT_FILE", &certificate), ("CG_TLS_KEY_FILE", &key), ("CG_PORT", &port)]);
    assert_eq!(app.home.cg(&["status", "--probe"]), "Ready.\n");
    app.stop();
    assert_eq!(app.home.run(&["status", "--probe"]).code, 1);
}
