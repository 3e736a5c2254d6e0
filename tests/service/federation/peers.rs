//! Adding and removing peers, and their keys.

use crate::support::{App, Home, Ran, instance::Instance};

#[test]
fn a_rotated_key_is_followed_and_a_lost_one_must_be_confirmed() {
    let [mut a, b] = Instance::pair();
    b.cg(&["pause", &a.url]);
    let old = a.status()["fingerprint"].clone();
    for _ in 0..2 {
        a.cg(&["rotate-key"]);
    }
    a.publish("Before the loss.");
    b.publish("From the other side.");
    b.cg(&["resume", &a.url]);
    b.comes_to_hold(&a.url, &["Before the loss."]);
    a.comes_to_hold(&b.url, &["From the other side."]);
    assert!(b.peer(&a.url)["fingerprint"] == a.status()["fingerprint"] && a.status()["fingerprint"] != old);

    a.lose_everything();
    a.publish("After the loss.");
    a.cg(&["add", &b.url, "--yes"]);
    b.comes_to_fail(&a.url, "key_changed");
    b.comes_to_hold(&a.url, &["Before the loss."]);
    let operator = b.app.operator();
    let fingerprint = a.status()["fingerprint"].as_str().unwrap().to_owned();
    let wrong = operator.run(&["federation", "add", &a.url, "--fingerprint", old.as_str().unwrap()]);
    assert!(wrong.code == 1 && wrong.err.contains("is not that of the peer's key"), "{wrong:?}");
    let asked =
        [&b""[..], b"n\n", b"y\n"].map(|answer| Ran::of(operator.command(&["federation", "add", &a.url]), answer));
    assert!(asked.iter().all(|ran| ran.err.contains(&fingerprint)));
    assert_eq!(asked.map(|ran| ran.code), [1, 1, 0]);
    b.comes_to_hold(&a.url, &["After the loss."]);
    a.comes_to_hold(&b.url, &["From the other side."]);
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
