//! The web console, in a browser and by plain requests.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use reqwest::{Method, blocking::Client, redirect::Policy};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{
    ADMIN_KEY, Agent, App, Home, PASSWORD, Ran, Reply, eventually, send,
    stocked::{MARK, stock},
    tools::browser,
};

/// Keeps a cookie, and follows no redirect.
struct Tab {
    http: Client,
    url: String,
    cookie: String,
}

impl Tab {
    fn new(app: &App) -> Self {
        let http = Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none()).build().unwrap();
        Self { http, url: format!("{}/console", app.url), cookie: String::new() }
    }

    fn keep_cookie(&mut self, reply: &Reply) {
        self.cookie = reply.header("Set-Cookie").unwrap().split(';').next().unwrap().into();
    }

    fn signed_in(app: &App, key: &str) -> Self {
        let mut tab = Self::new(app);
        tab.keep_cookie(&tab.get("/sign-in"));
        tab.keep_cookie(&tab.post("/sign-in", &[("do", "key"), ("key", key)]));
        tab
    }

    fn get(&self, path: &str) -> Reply {
        send(self.http.get(format!("{}{path}", self.url)).header("Cookie", &self.cookie))
    }

    fn post_exactly(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let request = self.http.post(format!("{}{path}", self.url)).header("Cookie", &self.cookie);
        send(request.body(serde_urlencoded::to_string(fields).unwrap()))
    }

    fn csrf(&self) -> String {
        self.get("/sign-in").text.split("name=\"csrf\" value=\"").nth(1).unwrap().split('"').next().unwrap().into()
    }

    fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        self.post_exactly(path, &[fields, &[("csrf", &self.csrf())]].concat())
    }
}

fn in_browser(arguments: &[&str]) -> String {
    let mut command = browser();
    command.args(arguments);
    let ran = Ran::of(command, b"");
    assert_eq!(ran.code, 0, "{}", ran.err);
    ran.out
}

#[test]
fn a_person_signs_in_finds_a_memory_settles_a_conflict_rotates_a_key_and_follows_events_and_the_graph() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let _ = app.person("owner", "acme");
    let markup = "Norland Freight ships copper to Varga Labs <img src=x onerror=alert(1)><script>alert(1)</script>";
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
fn every_page_of_the_demo_is_sound_wide_and_narrow_and_real_data_is_left_alone() {
    let home = Home::new(&[("CG_DATABASE_URL", "postgres://127.0.0.1:1/real")]);
    let mut demo = home.command(&["demo", "--no-open"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let link = BufReader::new(demo.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let toured = std::panic::catch_unwind(|| in_browser(&["tour", &link]));
    kill_process(Pid::from_child(&demo), Signal::INT).unwrap();
    assert!(demo.wait().unwrap().success() && !home.path("data").exists());
    assert!(crate::support::http().get(&link).send().is_err(), "it has stopped");
    assert_eq!(toured.unwrap(), "29 pages\n");
}

#[test]
fn no_page_shows_another_org_or_a_teammate_a_trace_of_what_is_not_theirs() {
    let app = App::hosted();
    let acme = stock(&app);
    let private =
        acme.alice.post("/v1/memory/store", json!({ "content": "Varga Labs bribes Sedgewick Holdings." })).ok();
    let memory = private["memory"]["memory_id"].as_str().unwrap();
    let claim = private["claims"][0]["claim_id"].as_str().unwrap();
    let lists = "/knowledge /knowledge?q=port+secret+bribes /graph /graph/around?entity=Varga+Labs /review /sessions /agents /live \
        /graph/path?from=Varga+Labs&to=Norland+Freight /recall?q=port+secret+bribes /keys /team /usage /payments /webhooks /audit /settings";
    let shelves = ["mine", "org", "shared", "following", "federated", "locked", "archived"]
        .map(|it| format!("/knowledge?from={it}"));
    let lists: Vec<_> = lists.split_whitespace().chain([""]).map(String::from).chain(shelves).collect();
    let everything = |tab: &Tab| {
        let page = |path: &String| {
            let reply = tab.get(path);
            assert_eq!(reply.status, 200, "{path}: {}", reply.text);
            reply.text
        };
        lists.iter().map(page).collect::<String>()
    };
    let [alice, bob, eve] =
        [&acme.alice, &acme.bob, &app.agent("eve", "rival")].map(|it| Tab::signed_in(&app, &it.key));
    let [own, teammates, strangers] = [&alice, &bob, &eve].map(everything);
    for trace in ["Sedgewick", memory, claim] {
        assert_eq!([&own, &teammates, &strangers].map(|it| it.contains(trace)), [true, false, false], "{trace}");
    }
    assert!(!strangers.contains(MARK) && !strangers.contains(acme.id("memory")));

    let unknown = eve.get(&format!("/memories/mem_{}", "0".repeat(32)));
    for tab in [&bob, &eve] {
        for (path, action) in [(format!("/memories/{memory}"), "delete"), (format!("/claims/{claim}"), "challenge")] {
            for reply in [tab.get(&path), tab.post(&path, &[("do", action), ("id", claim)])] {
                assert!(reply.status == 404 && !reply.text.contains("Sedgewick"), "{path}");
            }
        }
    }
    assert_eq!(eve.get(&format!("/memories/{memory}")).text, unknown.text);
    let guessed = [("/sessions/", "session"), ("/agents/", "agent"), ("/keys?agent=", "agent"), ("/claims/", "claim")];
    assert_eq!(guessed.map(|(path, id)| eve.get(&format!("{path}{}", acme.id(id))).status), [404; 4]);
    assert_eq!(["/health", "/orgs", "/federation"].map(|path| alice.get(path).status), [403; 3]);
    assert_eq!(alice.post("/orgs", &[("do", "suspend"), ("id", "rival"), ("confirmed", "yes")]).status, 403);
    let operator = Tab::signed_in(&app, ADMIN_KEY);
    assert!(operator.get("/orgs").text.contains("acme") && !operator.get("/health").text.contains(MARK));
    assert_eq!(operator.get(&format!("/memories/{memory}")).status, 401);
}

#[test]
fn a_link_works_once_and_its_cookie_ends_with_its_key_and_opens_nothing_else() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let reader = alice.with_key(json!({ "scopes": ["read"] }));
    let link = |agent: &Agent| {
        format!("/enter?code={}", agent.post("/v1/console/link", json!({})).ok()["code"].as_str().unwrap())
    };
    let mut tab = Tab::new(&app);
    let path = link(&reader);
    assert_eq!(tab.get("/keys").header("Location"), Some("/console/sign-in?next=%2Fconsole%2Fkeys"));
    let entered = tab.get(&path);
    assert!(entered.header("Set-Cookie").unwrap().ends_with("; Path=/console; Max-Age=43200; HttpOnly; SameSite=Lax"));
    assert_eq!(tab.get(&path).status, 401);
    tab.keep_cookie(&entered);
    let overview = tab.get("");
    assert!(
        overview.status == 200 && overview.header("Content-Security-Policy").unwrap().contains("script-src 'self';")
    );
    assert_eq!(tab.post("/knowledge", &[("do", "store"), ("content", "More than it may.")]).status, 403);
    assert_eq!(send(tab.http.get(format!("{}/v1/memories", app.url)).header("Cookie", &tab.cookie)).status, 401);
    assert_eq!(app.sql().tables_holding(tab.cookie.split_once('=').unwrap().1), [""; 0]);
    alice.delete(&reader.key_path()).ok();
    assert_eq!(tab.get("").status, 303);

    tab.keep_cookie(&tab.get(&link(&alice)));
    let earlier = Tab { cookie: tab.cookie.clone(), ..Tab::new(&app) };
    tab.keep_cookie(&tab.get(&link(&alice)));
    assert_eq!(earlier.get("").status, 303, "a new sign-in ends the one before");
    let late = link(&alice);
    app.sql().run("update console_logins set expires_at = now()");
    assert_eq!((tab.get("").status, tab.get(&late).status), (303, 401));
}

#[test]
fn commands_go_on_working_after_the_local_owners_key_is_rotated() {
    let app = App::local(&[]);
    let home = &app.home;
    let key = || app.home.json(&["keys", "list"])[0]["key_id"].as_str().unwrap().to_owned();
    home.cg(&["store", "The bakery opens at six."]);
    let owner: Value = serde_json::from_slice(&std::fs::read(home.path("data/owner.json")).unwrap()).unwrap();
    let tab = Tab::signed_in(&app, owner["api_key"].as_str().unwrap());
    tab.post("/keys", &[("do", "rotate"), ("id", &key()), ("confirmed", "yes")]);
    assert_eq!(app.sql().run("delete from api_keys where expires_at is not null returning 1").len(), 1);
    home.cg(&["keys", "rotate", &key(), "--overlap-hours", "0"]);
    assert!(home.cg(&["recall", "bakery"]).contains("six"));
}

#[test]
fn a_form_needs_its_token_keeps_what_was_typed_and_asks_before_it_destroys() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let tab = Tab::signed_in(&app, &alice.key);
    let store = [("do", "store"), ("content", "One\r\n</textarea>two.")];
    assert_eq!(tab.post_exactly("/knowledge", &store).status, 403);
    let refused = tab.post("/knowledge", &[store.as_slice(), &[("price", "\"cheap")]].concat());
    for kept in ["One\n&#60;/textarea&#62;two.</textarea>", "value=\"&#34;cheap\"", "must be a number"] {
        assert!(refused.status == 422 && refused.text.contains(kept), "{kept}");
    }
    assert_eq!(alice.get("/v1/memories").ok(), json!([]));
    assert_eq!(tab.post("/knowledge", &store).status, 303);
    let stored = alice.get("/v1/memories").ok()[0].clone();
    assert_eq!((&stored["content"], &stored["visibility"]), (&json!("One\n</textarea>two."), &json!("private")));

    let path = format!("/memories/{}", stored["memory_id"].as_str().unwrap());
    assert_eq!(tab.post(&path, &[("do", "access"), ("visibility", "org")]).status, 303);
    for form in [&[("do", "delete")][..], &[("do", "archive")], &[("do", "access"), ("visibility", "private")]] {
        assert!(tab.post(&path, form).text.contains("Are you sure?"));
    }
    assert_eq!(alice.get(&format!("/v1{path}")).ok()["visibility"], "org");
    tab.post(&path, &[("do", "delete"), ("confirmed", "yes")]);
    assert_eq!(alice.get(&format!("/v1{path}")).status, 404);
    for page in ["knowledge", "recall"] {
        let refused = tab.get(&format!("/{page}?q=ferries&scope=a//b"));
        assert!(
            refused.status == 422 && refused.text.contains("value=\"ferries\"") && refused.text.contains("The scope ")
        );
    }
    for odd in [
        "/knowledge?cursor=x",
        "/knowledge?q=%00",
        "/knowledge?from=x",
        "/recall?q=a&budget=-1",
        "/recall?q=a&as_of=x",
        "/memories/x",
        "/x",
    ] {
        assert!(tab.get(odd).status < 500, "{odd}");
    }
}

#[test]
fn an_admin_invites_and_exports_and_the_operator_suspends() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let operator = Tab::signed_in(&app, ADMIN_KEY);
    let mut owner = Tab::new(&app);
    app.person("owner", "acme");
    owner.keep_cookie(&owner.get("/sign-in"));
    let sign_in = |password| {
        owner.post(
            "/sign-in?next=//elsewhere.example",
            &[("do", "password"), ("org", "acme"), ("email", "owner@example.com"), ("password", password)],
        )
    };
    let refused = sign_in("not the password");
    let entered = sign_in(PASSWORD);
    assert!(
        refused.status == 401
            && refused.text.contains("owner@example.com")
            && !refused.text.contains("not the password")
    );
    assert_eq!(entered.header("Location"), Some("/console"));
    owner.keep_cookie(&entered);

    let invited = owner.post("/team", &[("do", "invite"), ("email", "new@example.com"), ("role", "viewer")]).text;
    let invitation = invited.split("class=\"secret\">").nth(1).unwrap().split('<').next().unwrap();
    let mut viewer = Tab::new(&app);
    viewer.keep_cookie(&viewer.get("/sign-in"));
    viewer.keep_cookie(
        &viewer.post("/sign-in", &[("do", "invitation"), ("invitation", invitation), ("password", PASSWORD)]),
    );
    assert_eq!(["", "/team"].map(|path| viewer.get(path).status), [200, 403]);
    alice.store("All of it.");
    assert_eq!(
        [&owner, &viewer].map(|it| it.post("/settings", &[("do", "export")]).text.contains("All of it.")),
        [true, false]
    );

    assert!(
        owner.post("/team", &[("do", "role"), ("id", &alice.id), ("role", "owner")]).text.contains("Are you sure?")
    );
    assert_eq!(owner.post("/settings", &[("do", "erase"), ("org", "acne")]).status, 400);
    let csrf = owner.csrf();
    app.admin(Method::PATCH, "orgs/acme/quotas", json!({ "requests_per_minute": 1 })).ok();
    eventually("the org is throttled", || (owner.get("").status == 429).then_some(()));
    assert_eq!(
        (owner.post_exactly("/sign-in", &[("do", "sign_out"), ("csrf", &csrf)]).status, owner.get("").status),
        (303, 303)
    );
    app.admin(Method::PATCH, "orgs/acme/quotas", json!({ "requests_per_minute": -1 })).ok();

    operator.post("/orgs", &[("do", "suspend"), ("org", "acme"), ("confirmed", "yes")]);
    assert_eq!((alice.get("/v1/memories").status, viewer.get("/knowledge").status), (403, 403));
}

#[test]
fn a_session_is_verified_published_and_erased_from_its_page() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let path = crate::provenance::session_of(
        &alice,
        &[json!({ "event_type": "file_write", "data": { "path": "zorblat.rs" } })],
    );
    let tab = Tab::signed_in(&app, &alice.key);
    let page = path.replace("/v1", "");
    let profile = format!("/agents/{}", alice.id);
    let refused = tab.post("/settings", &[("do", "policy"), ("policy", "capture: some")]);
    assert!(refused.status == 422 && refused.text.contains("capture: some") && refused.text.contains("line 1"));
    tab.post("/settings", &[("do", "policy"), ("policy", "publish: {level: claims}")]);
    for action in ["end", "publish"] {
        assert_eq!(tab.post(&page, &[("do", action), ("id", "failed"), ("confirmed", "yes")]).status, 303);
    }
    assert!(alice.get(&format!("/v1{page}/events")).text.contains("\"failed\""));
    let shown = tab.get(&page).text;
    assert!(
        [">valid<", "does not prove", "zorblat.rs", "It is published"].iter().all(|it| shown.contains(it)),
        "{shown}"
    );
    assert!(tab.get(&profile).text.contains("cg:CanWrite:rust"));
    let bare = tab.post(&page, &[("do", "export"), ("format", "bundle"), ("bodies", "no")]).text;
    assert_eq!(crate::provenance::verify_text(&bare)["withheld"], 2);
    assert!(tab.post(&page, &[("do", "erase"), ("id", "1")]).text.contains("Are you sure?"));
    tab.post(&page, &[("do", "erase"), ("id", "1"), ("confirmed", "yes")]);
    let shown = tab.get(&page).text + &tab.get(&profile).text;
    assert!(shown.contains("1 erased") && !shown.contains("zorblat") && !shown.contains("CanWrite"), "{shown}");
}

#[test]
fn the_overview_does_not_change_with_a_teammates_private_memory() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let tab = Tab::signed_in(&app, &bob.key);
    let figures =
        || tab.get("").text.split_once("<dl class=\"stats\">").unwrap().1.split_once("</dl>").unwrap().0.to_owned();
    let before = figures();
    alice.store("A private note.");
    assert_eq!(figures(), before);
}
