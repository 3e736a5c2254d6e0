//! Signing in from the command line.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::support::{Agent, App, Finished, Home, PASSWORD};

#[test]
fn a_saved_login_is_sent_only_to_its_own_service() {
    let app = App::hosted();
    app.agent("alice", "acme").store_with("Dana owns billing.", serde_json::json!({ "visibility": "org" }));
    let operator = app.operator();
    let key = operator.json(&["agents", "register", "bob", "--org", "acme"])["api_key"].as_str().unwrap().to_owned();

    let mut home = Home::new(&[]);
    assert_eq!(home.run(&["auth", "login", "--url", &app.url, "--key", "cgk_wrong"]).code, 1);
    let login = Finished::of(home.command(&["auth", "login"]), format!("{}\n{key}\n", app.url).as_bytes());
    assert_eq!(login.out, format!("Logged in to {} as bob of acme.\n", app.url));
    assert_eq!(fs::metadata(home.path("home/.contextgraph/config.json")).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(home.cg(&["recall", "billing"]).contains("alice of acme"));
    assert!(home.cg(&["agents", "defaults", "--visibility", "org"]).contains("Stores as  org"));
    assert!(!home.path("data").exists());

    home.set(&[("CG_SERVER_URL", &app.url.replace("127.0.0.1", "localhost"))]);
    assert_eq!(home.run(&["recall", "billing"]).err, "error: send an API key as `X-Agent-Key`; see `cg auth login`\n");
}

#[test]
fn a_person_manages_their_sign_in_from_the_command_line() {
    let app = App::hosted();
    let printed =
        app.operator().cg(&["admin", "create", "Acme & Co/EU", "--owner", "owner@example.com", "--memories", "5k"]);
    let command: Vec<_> =
        printed.lines().find_map(|line| line.trim().strip_prefix("cg ")).unwrap().split(' ').collect();
    let home = Home::new(&[]);
    let typed = |args: &[&str], input: &str| Finished::of(home.command(args), input.as_bytes());
    let greeting = format!("Logged in to {} as owner of Acme & Co/EU.\n", app.url);
    assert_eq!(typed(&command, &format!("{PASSWORD}\r\n")).out, greeting);
    home.cg(&["store", "The bakery opens at six."]);
    assert!(home.cg(&["org"]).contains("Memories    1 of 5000"));

    let first = home.json(&["keys", "list"])[0]["key_id"].as_str().unwrap().to_owned();
    home.cg(&["keys", "rotate", &first, "--overlap-hours", "0"]);
    assert!(home.cg(&["people", "invite", "member@example.com"]).contains("cg auth join cgi_"));
    assert!(home.cg(&["people", "list"]).starts_with("owner  owner@example.com · owner · active"));
    let token =
        Agent { user: None, url: app.url.clone(), id: String::new(), key: home.cg(&["auth", "token"]).trim().into() };
    assert_eq!(token.status(), 200);
    let again = ["auth", "login", "--url", &app.url, "--org", "Acme & Co/EU", "--email", "owner@example.com"];
    assert_eq!(typed(&again, PASSWORD).code, 0);
    assert_eq!(token.status(), 401);
    let token = Agent { key: home.cg(&["auth", "token"]).trim().into(), ..token };
    home.cg(&["auth", "logout"]);
    assert_eq!(token.status(), 401);

    let login = ["auth", "login", "--url", &app.url, "--org", "Acme & Co/EU", "--email", "owner@example.com"];
    assert_eq!(typed(&login, "a wrong guess\n").err, "error: the org, address or password is wrong\n");
    assert_eq!(typed(&login, PASSWORD).out, greeting);
    assert!(home.cg(&["recall", "bakery"]).contains("opens at six"));
    assert!(app.operator().cg(&["admin", "suspend", "Acme & Co/EU"]).contains("Status      suspended"));
}
