//! Adding and removing peers, and their keys.

use crate::support::{App, Finished, Home, eventually, instance::Instance};

#[test]
fn a_removed_peer_drops_its_copies() {
    let [a, b] = Instance::pair();
    a.publish("The lighthouse is red.");
    b.wait_for_copies(&a.url, &["The lighthouse is red."]);
    b.publish("Bword is ours.");
    a.wait_for_copies(&b.url, &["Bword is ours."]);
    assert_eq!(b.cg(&["remove", &a.url]), format!("Removed {} and its 1 memory.\n", a.url));
    a.wait_for_peer_error(&b.url, "not_a_peer");
    assert_eq!(a.app.sql().tables_holding("Bword"), [""; 0], "a former peer drops what it held");
}

#[test]
fn a_peer_that_is_removed_during_its_pull_drops_its_copies() {
    let [a, b] = Instance::pair();
    b.publish("Bword is ours.");
    a.wait_for_copies(&b.url, &["Bword is ours."]);
    let removal = b.app.sql();
    removal.run("begin; delete from peers");
    a.cg(&["resync", &b.url]);
    let waiting = "select 1 from pg_stat_activity where wait_event_type = 'Lock' and query like '%into peer_pulls%'";
    eventually("a pull waits for the peer's row", || b.app.sql().run(waiting).pop());
    removal.run("commit");
    a.wait_for_copies(&b.url, &[]);
    assert!(b.app.log().contains("lost a race with a deletion"));
}

#[test]
fn a_peer_follows_a_rotated_key() {
    let [a, b] = Instance::pair();
    b.cg(&["pause", &a.url]);
    let old = a.status()["fingerprint"].clone();
    for _ in 0..2 {
        a.cg(&["rotate-key"]);
    }
    a.publish("Before the loss.");
    b.publish("From the other side.");
    b.cg(&["resume", &a.url]);
    b.wait_for_copies(&a.url, &["Before the loss."]);
    a.wait_for_copies(&b.url, &["From the other side."]);
    assert_eq!(b.peer(&a.url)["fingerprint"], a.status()["fingerprint"]);
    assert_ne!(a.status()["fingerprint"], old);
}

#[test]
fn a_lost_key_must_be_confirmed_by_the_peers_operator() {
    let [mut a, b] = Instance::pair();
    let old = a.status()["fingerprint"].clone();
    a.publish("Before the loss.");
    b.publish("From the other side.");
    b.wait_for_copies(&a.url, &["Before the loss."]);
    a.wait_for_copies(&b.url, &["From the other side."]);

    a.lose_everything();
    a.publish("After the loss.");
    a.cg(&["add", &b.url, "--yes"]);
    b.wait_for_peer_error(&a.url, "key_changed");
    b.wait_for_copies(&a.url, &["Before the loss."]);
    let operator = b.app.operator();
    let fingerprint = a.status()["fingerprint"].as_str().unwrap().to_owned();
    let wrong = operator.run(&["federation", "add", &a.url, "--fingerprint", old.as_str().unwrap()]);
    assert_eq!(wrong.code, 1, "{wrong:?}");
    assert!(wrong.err.contains("is not that of the peer's key"), "{wrong:?}");
    let asked =
        [&b""[..], b"n\n", b"y\n"].map(|answer| Finished::of(operator.command(&["federation", "add", &a.url]), answer));
    assert!(asked.iter().all(|ran| ran.err.contains(&fingerprint)));
    assert_eq!(asked.map(|ran| ran.code), [1, 1, 0]);
    b.wait_for_copies(&a.url, &["After the loss."]);
    a.wait_for_copies(&b.url, &["From the other side."]);
}

#[test]
fn a_bad_address_is_refused_with_its_cause() {
    let a = Instance::start(&[]);
    let plain = App::hosted();
    let add = |app: &App, url: &str| app.operator().run(&["federation", "add", url, "--yes"]).err;
    assert!(add(&a.app, "http://peer.invalid").contains("must be https, unless it is on loopback"));
    assert!(add(&a.app, &a.url).contains("own address"));
    assert!(add(&a.app, &a.app.url).contains(&format!("the address that the peer gives itself, {}", a.url)));
    assert!(add(&a.app, &plain.url).contains("it has no CG_PUBLIC_BASE_URL"));
    assert!(add(&plain, &a.url).contains("this service has no CG_PUBLIC_BASE_URL"));
    assert!(a.app.operator().run(&["federation", "pause", &plain.url]).err.contains("is no peer"));
    assert!(
        Home::new(&[("CG_PUBLIC_BASE_URL", "memory.invalid")])
            .run(&["serve"])
            .err
            .contains("`public_base_url` must be")
    );
    assert_eq!(a.cg(&["list"]), "No peers.\n");
}
