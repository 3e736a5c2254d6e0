use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
};

use serde_json::json;

use crate::support::{App, Home, eventually, models};

/// Downloads the default model, once.
#[test]
fn the_default_model_finds_a_paraphrase_and_nothing_for_an_unrelated_question() {
    let app = App::with(&[("CG_EMBEDDING_MODEL", "")]);
    let alice = app.agent("alice", "acme");
    let notes = ["My automobile would not start this morning.", "Invoices are paid on Fridays.", "Сервер перезапущен."];
    let ids = alice.store_all(notes.map(String::from), &json!({}));
    app.wait_until_indexed();
    assert_eq!(app.health()["embedding"]["state"], "ready");
    assert_eq!(alice.recall("car trouble"), ids[..1]);
    for unrelated in ["Which planet has rings?", "погода завтра"] {
        assert_eq!(alice.recall(unrelated), [""; 0], "{unrelated}");
    }
}

/// F19.
#[test]
fn another_model_gets_vectors_of_its_own_while_recall_by_words_goes_on() {
    let folders = tempfile::tempdir().unwrap();
    let model = |name: &str, width, groups| models::write(&folders.path().join(name), width, groups);
    let mut app = App::with(&[("CG_EMBEDDING_MODEL", &model("first", 4, &[&["pet", "cat"], &["dog"], &["owl"]]))]);
    let alice = app.agent("alice", "acme");
    let ids = alice.store_all(["cat", "dog", "owl"].map(String::from), &json!({}));
    alice.store_all((3..100).map(|number| format!("note {number}")), &json!({}));
    app.wait_until_indexed();
    assert_eq!(alice.recall("pet"), ids[..1]);

    // In both, `pet` lies on the axis that was the cat's, so comparing with old vectors would find the cat.
    let same_width = model("second", 4, &[&["pet", "dog"], &["cat"], &["owl"]]);
    let wider = model("third", 9, &[&["pet", "owl"], &["cat"], &["dog"]]);
    for (model, expected) in [(same_width, &ids[1]), (wider, &ids[2])] {
        let blocker = app.sql();
        blocker.run("begin; lock table embeddings in share mode");
        let changed = app.second_node(&[("CG_EMBEDDING_MODEL", &model)]);
        let alice = alice.at(&changed.url);
        assert_eq!(changed.health()["indexing"], true);
        assert_eq!((alice.recall("pet"), alice.recall("cat")), (vec![], ids[..1].to_vec()));
        blocker.run("commit");
        changed.wait_until_indexed();
        assert_eq!(alice.recall("pet"), [expected.as_str()]);
    }
    assert_eq!(app.sql().run("select count(*) from embeddings group by model"), ["100"; 3]);
    app.restart(&[("CG_EMBEDDING_MODEL", &folders.path().join("third").to_string_lossy())]);
    assert_eq!(alice.recall("pet"), ids[2..]);
}

#[test]
fn recall_works_by_words_until_the_model_has_been_fetched() {
    let files = tempfile::tempdir().unwrap();
    models::write(files.path(), 4, &[&["pet", "cat"]]);
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, cache) = (format!("http://{}", hub.local_addr().unwrap()), files.path().join("cache"));
    let env = [
        ("CG_EMBEDDING_MODEL", "tiny/model"),
        ("CG_MODEL_HUB_URL", &url),
        ("CG_MODEL_CACHE_DIR", cache.to_str().unwrap()),
    ];
    let home = Home::new(&env);
    home.cg(&["store", "The cat sleeps."]);
    assert!(home.cg(&["status"]).contains("by words only, until the embedding model has been fetched"));
    assert!(home.cg(&["recall", "cat"]).contains("The cat sleeps") && !home.cg(&["recall", "pet"]).contains("cat"));

    let answer = |fail: bool| {
        let mut stream = hub.accept().unwrap().0;
        let head: Vec<_> =
            BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let file = head[0].split(' ').nth(1).unwrap().strip_prefix("/tiny/model/resolve/main/").unwrap();
        let body = std::fs::read(files.path().join(file)).ok().filter(|_| !fail);
        let (status, body) = body.map_or((404, Vec::new()), |body| (200, body));
        write!(stream, "HTTP/1.1 {status} -\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
        stream.write_all(&body).unwrap();
    };
    answer(true);
    eventually("status names the failure", || home.cg(&["status"]).contains("cannot be had").then_some(()));
    // It tries again: the tokenizer, the quantised weights that this model lacks, and the full ones.
    (0..3).for_each(|_| answer(false));
    eventually("meaning works", || home.cg(&["recall", "pet"]).contains("The cat sleeps").then_some(()));
}
