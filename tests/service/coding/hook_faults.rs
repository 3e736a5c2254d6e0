//! The hook under outages, bad input and load.

use std::{fs, io::Write, net::TcpListener, process::Stdio};

use serde_json::json;

use crate::support::{App, Home, each, eventually, stub, tools::free_port};

#[test]
fn a_failing_service_never_blocks_the_agent_nor_loses_an_event() {
    let app = App::hosted();
    let mut home = app.shell(&app.agent("alice", "acme"));
    let shop = home.repository("shop");
    let key = app.agent("bob", "acme").key;
    home.set(&[("CG_AGENT_KEY", &key)]);
    home.prompt(&shop, "one", "Never skip the first request.");
    home.restored(&shop, "one");
    let saved = home.restored(&shop, "new");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let closed = format!("http://127.0.0.1:{}", free_port());
    let failing = stub::serve(|_, _| (500, "text/plain", "oops".into()));
    let troubles = [
        (closed, key.as_str(), "cannot reach"),
        (format!("http://{}", silent.local_addr().unwrap()), &key, "did not answer"),
        (failing, &key, "answered 500"),
        (app.url.clone(), "cgk_wrong", "key is unknown"),
    ];
    for (number, (url, key, cause)) in troubles.iter().enumerate() {
        home.set(&[("CG_SERVER_URL", url), ("CG_AGENT_KEY", key)]);
        assert_eq!(home.prompt(&shop, "one", &format!("Request {number}")), "");
        assert_eq!(home.hook(&shop, "one", "PreCompact", json!({})), "");
        assert_eq!(home.hook(&shop, "other", "SessionStart", json!({})), saved);
        let doctor = home.run_in(&shop, &["doctor"], b"");
        assert_eq!(doctor.code, 1, "{}", doctor.out);
        assert!(doctor.out.contains(cause), "{}", doctor.out);
    }
    (0..100).for_each(|number| home.tool(&shop, "one", "Write", json!({ "file_path": format!("{number}.txt") })));

    // As if the hook had been killed after each delivery, before it could clear the spool.
    let spool =
        fs::read_dir(home.path("home/.contextgraph/projects")).unwrap().next().unwrap().unwrap().path().join("spool");
    let waiting: Vec<_> = fs::read_dir(&spool)
        .unwrap()
        .map(|it| it.unwrap().path())
        .map(|path| (fs::read(&path).unwrap(), path))
        .collect();
    home.set(&[("CG_AGENT_KEY", &key)]);
    for _ in 0..2 {
        waiting.iter().for_each(|(bytes, path)| fs::write(path, bytes).unwrap());
        fs::write(spool.join("0.json"), "damaged").unwrap();
        assert!(home.restored(&shop, "one").contains("Request 3"));
        assert_eq!(app.sql().run("select count(*) from session_events"), ["110"]);
    }
}

#[test]
fn unreadable_input_never_fails_the_hook() {
    let app = App::hosted();
    let home = app.shell(&app.agent("alice", "acme"));
    let shop = home.repository("shop");
    home.prompt(&shop, "one", "The first request");
    home.restored(&shop, "one");
    for (args, input) in
        [(&["hook"][..], ""), (&["hook"], "{\"cut"), (&["hook"], "[1]"), (&["hook", "--typo"], "{\"event_type\": 1}")]
    {
        let ran = home.run_in(&shop, args, input.as_bytes());
        assert_eq!(ran.code, 0);
        assert_eq!(ran.out + &ran.err, "");
    }
    let mut never_closed = home.command(&["hook"]).stdin(Stdio::piped()).spawn().unwrap();
    let _input = never_closed.stdin.take();
    assert!(never_closed.wait().unwrap().success());
    assert!(home.restored(&shop, "one").contains("The first request"));
    assert_eq!(app.sql().run("select count(*) from session_events"), ["1"]);
}

#[test]
fn a_storm_of_hooks_leaves_only_one_service_running() {
    let home = Home::new(&[]);
    let shop = home.repository("shop");
    std::thread::scope(|scope| {
        for caller in 0..20 {
            let home = &home;
            let shop = &shop;
            scope.spawn(move || {
                for call in 0..25 {
                    let mut hook = home.command(&["hook"]).current_dir(shop).stdin(Stdio::piped()).spawn().unwrap();
                    let input = json!({ "hook_event_name": "PostToolUse", "session_id": "one", "tool_name": "Write", "tool_input": { "file_path": format!("{caller}-{call}") } });
                    write!(hook.stdin.take().unwrap(), "{input}").unwrap();
                    if call % 5 == 0 {
                        hook.kill().unwrap();
                    }
                    assert!(hook.wait().unwrap().success() || call % 5 == 0);
                }
            });
        }
    });
    home.restored(&shop, "one");
    let paths = each(
        &serde_json::from_str(&home.run_in(&shop, &["--json", "session", "events", "-n", "999"], b"").out).unwrap(),
        "/data/path",
    );
    assert!((400..=500).contains(&paths.len()));
    assert_eq!(std::collections::BTreeSet::from_iter(&paths).len(), paths.len());
    assert_eq!(home.run_in(&shop, &["mcp"], b"").code, 0);
    #[cfg(target_os = "linux")]
    eventually("only the service is left", || {
        let marker = format!("CG_DATA_DIR={}\0", home.path("data").display());
        let is_ours = |process: &fs::DirEntry| {
            fs::read_to_string(process.path().join("environ")).is_ok_and(|it| it.contains(&marker))
        };
        (fs::read_dir("/proc").unwrap().flatten().filter(is_ours).count() == 1).then_some(())
    });
}
