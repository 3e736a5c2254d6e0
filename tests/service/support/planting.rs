//! Stores a unique word in one way (`WayIn`), and deletes it in another (`WayOut`).

use std::fs;

use serde_json::{Value, json};

use super::{Agent, Home, each, eventually, id_of};

#[derive(Debug, Clone, Copy)]
pub enum WayIn {
    Store,
    /// The word is in an earlier version alone.
    Edit,
    Import,
    Job,
    PackQuestion,
    Hook,
    Title,
}

#[derive(Debug, Clone, Copy)]
pub enum WayOut {
    ById,
    ByTool,
    ByScope,
    BySource,
    ByDate,
    ByManager,
    EraseText,
    EraseNumber,
    EraseAll,
    DeleteSession,
}

use WayOut::{ByDate, ById, ByManager, ByScope, BySource, ByTool, DeleteSession, EraseAll, EraseNumber, EraseText};

const OF_MEMORIES: &[WayOut] = &[ById, ByTool, ByScope, BySource, ByDate, ByManager];
pub const WAYS: [(WayIn, &[WayOut]); 7] = [
    (WayIn::Store, OF_MEMORIES),
    (WayIn::Edit, OF_MEMORIES),
    (WayIn::Import, OF_MEMORIES),
    (WayIn::Job, OF_MEMORIES),
    (WayIn::PackQuestion, OF_MEMORIES),
    (WayIn::Hook, &[ById, ByTool, ByScope, BySource, EraseText, EraseNumber, EraseAll, DeleteSession]),
    (WayIn::Title, &[ById, ByScope, EraseText, EraseNumber, EraseAll]),
];

pub struct Plant<'a> {
    pub word: String,
    pub way_in: WayIn,
    pub way_out: WayOut,
    author: &'a Agent,
    home: &'a Home,
    /// The memory whose id, scope, source or date the deletion names.
    memory: Value,
}

impl<'a> Plant<'a> {
    pub fn new(author: &'a Agent, home: &'a Home, seed: &str, way_in: WayIn, way_out: WayOut) -> Self {
        let digest = cg_domain::core::sha256::digest(format!("{seed}{way_in:?}{way_out:?}"));
        let word: String = digest[..12].iter().map(|byte| char::from(b'a' + byte % 26)).collect();
        let name = format!("{way_in:?}-{way_out:?}").to_lowercase();
        let text = format!("We decided to hire {word} for the job.");
        // A different day for each plant, so that a deletion by date takes only this one.
        let day = format!("20{:02}-01-{:02}", way_in as u8, way_out as u8 + 1);
        let fields =
            json!({ "content": text, "scope": name, "source_uri": name, "occurred_at": day, "visibility": "org" });
        let store = || id_of(&author.post("/v1/memory/store", fields.clone()).ok());
        let newest = || each(&author.get("/v1/memories?limit=1").ok(), "/memory_id").remove(0);
        let id = match way_in {
            WayIn::Store => store(),
            WayIn::Edit => {
                id_of(&author.post(&format!("/v1/memories/{}/edit", store()), json!({ "content": "Nobody." })).ok())
            }
            WayIn::Import => {
                fs::create_dir_all(home.path("notes")).unwrap();
                let file = format!("notes/{day}.md");
                fs::write(home.path(&file), &text).unwrap();
                home.cg(&["import", &file, "--scope", &name, "--visibility", "org"]);
                newest()
            }
            WayIn::Job => {
                let job = format!(
                    "/v1/jobs/{}",
                    author.post("/v1/memory/store-async", fields).ok()["job_id"].as_str().unwrap()
                );
                eventually("the job ends", || {
                    author.get(&job).ok()["result_summary"]["memory_id"].as_str().map(Into::into)
                })
            }
            WayIn::PackQuestion => {
                let id = store();
                author
                    .post("/v1/context/compile", json!({ "query": format!("Did we hire {word}?"), "scope": name }))
                    .ok();
                id
            }
            WayIn::Hook | WayIn::Title => {
                let repository = home.repository(&format!("repositories/{name}"));
                home.prompt(&repository, "one", &format!("Plan the quarter. {text}"));
                home.hook(&repository, "one", "SessionEnd", json!({}));
                for session in ["one", "two"] {
                    home.restored(&repository, session);
                }
                newest()
            }
        };
        let plant =
            Self { word, way_in, way_out, author, home, memory: author.get(&format!("/v1/memories/{id}")).ok() };
        if matches!(way_in, WayIn::Title) {
            author
                .post(
                    &format!("/v1/sessions/{}/fork", plant.session()),
                    json!({ "title": format!("Hire {}", plant.word) }),
                )
                .ok();
        }
        plant
    }

    fn field(&self, name: &str) -> &str {
        self.memory[name].as_str().unwrap()
    }

    fn session(&self) -> &str {
        self.field("source_uri").strip_prefix("session:").unwrap()
    }

    pub fn remove(&self, manager: &Agent) {
        let cg = |args: &[&str]| drop(self.home.cg(args));
        let erase = |args: &[&str]| cg(&[&["session", "erase", "--session", self.session()], args].concat());
        let at = self.field("occurred_at");
        match self.way_out {
            ById => cg(&["forget", self.field("memory_id")]),
            ByTool => drop(self.author.call_tool("forget", json!({ "memory_id": self.field("memory_id") }))),
            ByScope => cg(&["forget", "--scope", self.field("scope")]),
            BySource => cg(&["forget", "--source", self.field("source_uri")]),
            ByDate => cg(&["forget", "--since", at, "--until", &at.replace("T00", "T01")]),
            ByManager => {
                manager
                    .post("/v1/memories/forget", json!({ "scope": self.field("scope"), "include_teammates": true }))
                    .ok();
            }
            EraseText => erase(&["--containing", &self.word]),
            EraseNumber => erase(&["2"]),
            EraseAll => erase(&["--all"]),
            DeleteSession => cg(&["session", "delete", self.session()]),
        }
    }
}
