//! The console in a real browser.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::{App, Finished, Home, PASSWORD, eventually, http, tools::browser};

pub fn in_browser(arguments: &[&str]) -> String {
    let mut command = browser();
    command.args(arguments);
    let ran = Finished::of(command, b"");
    assert_eq!(ran.code, 0, "{}", ran.err);
    ran.out
}

#[test]
fn a_person_completes_the_main_tasks_in_a_browser() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let _ = app.person("owner", "acme");
    let markup = "Norland Freight ships copper to Varga Labs <img src=x onerror=alert(1)><script>alert(1)</script>\n\n\
        ![a chart](https://chart.invalid/a.png) [a link](javascript:alert(1))\n\n| right |\n|--:|\n| 1 |";
    alice.store_with(markup, json!({ "visibility": "org", "source_uri": "javascript:alert(1)" }));
    let org = json!({ "visibility": "org" });
    alice.store_with("Varga Labs supplies Heron Works.", org.clone());
    alice.store_with("The billing port is 8080.", org.clone());
    bob.store_with("The billing port is 9090.", org);
    eventually("the conflict is found", || bob.get("/v1/review-queue").ok().get(0).cloned());
    in_browser(&["journey", &app.url, PASSWORD, &alice.key]);
    assert_eq!(bob.get("/v1/claims?validation_status=challenged").ok()[0]["statement"], "The billing port is 8080");
    assert!(!bob.get("/v1/claims").text.contains("It is wrong"), "Enter casts no vote");
}

#[test]
fn every_page_of_the_demo_passes_the_browsers_checks_without_touching_real_data() {
    let home = Home::new(&[("CG_DATABASE_URL", "postgres://127.0.0.1:1/real")]);
    let mut demo = home.command(&["demo", "--no-open"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let link = BufReader::new(demo.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let toured = std::panic::catch_unwind(|| in_browser(&["tour", &link]));
    kill_process(Pid::from_child(&demo), Signal::INT).unwrap();
    assert!(demo.wait().unwrap().success());
    assert!(!home.path("data").exists());
    assert!(http().get(&link).send().is_err(), "it has stopped");
    assert_eq!(toured.unwrap(), "41 pages\n");
}
