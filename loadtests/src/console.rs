//! Times each page of the console with few memories and with many, alternating between two services.
//!
//! The memories run from a line to 100 kB, and the visitor has imported a folder of documents.

use anyhow::{Context, Result, ensure};
use reqwest::{Method, blocking::Client, redirect::Policy};
use serde_json::{Value, json};

use crate::{
    dice::Dice,
    median_ms,
    service::{ADMIN_KEY, Service, text},
    timed,
};

const SIZES: [usize; 2] = [1_000, 100_000];
const BATCH: usize = 100;
const ROUNDS: usize = 7;
const TIMES_MAX: f64 = 3.0;
const ALWAYS_FINE_MS: f64 = 200.0;
const PAGES: &str = "/ /knowledge /knowledge?q=invoice+backup /knowledge?from=mine /knowledge?from=org
    /knowledge?from=shared /knowledge?from=federated /knowledge?from=locked /knowledge?from=archived
    /knowledge?from=expired /knowledge?author={agent} /knowledge?source=/docs/7 /knowledge?until=2020-01-01 /sources
    /scopes /skills /memories/{memory} /claims/{claim} /review /graph /graph/around?entity=Team+Alder
    /graph/path?from=Team+Alder&to=Team+Birch /recall?q=Which+service+checks+the+invoice /sessions /workflows /agents
    /agents/{agent} /live /live?q=xylophone /feed /notifications /watches /following /keys /team /team/agents /usage
    /payments /webhooks /dead-letters /audit /settings /health /orgs /federation";
/// The visitor imports one document for each so many memories.
const MEMORIES_PER_DOCUMENT: usize = 100;
const DOCUMENT_BYTES: usize = 6_000;
const TEAMS: [&str; 5] = ["Alder", "Birch", "Cedar", "Rowan", "Willow"];

/// A browser that is signed in as a member and as the operator.
struct Tab {
    service: Service,
    http: Client,
    cookie: String,
    ids: [(&'static str, String); 3],
}

impl Tab {
    fn with_memories(count: usize) -> Result<Self> {
        // Embedding this much text would take most of the run, and the recall benchmarks time search by meaning.
        let service = Service::hosted_with(&[("CG_EMBEDDING_MODEL", "none")])?;
        let mut dice = Dice::seeded(1);
        let author = service.caller.register("acme")?;
        let reader = service.caller.register("acme")?;
        let mut teams = TEAMS.iter().cycle();
        let mut memory = |text: String| {
            let content = format!("{text}\n\nIt was checked by Team {}.", teams.next().unwrap_or(&""));
            json!({ "content": content, "visibility": "org" })
        };
        for _ in 0..count / BATCH {
            let memories = Vec::from_iter((0..BATCH).map(|_| memory(dice.memory())));
            author.post("/v1/memory/store-batch", &json!({ "memories": memories }))?;
        }
        for number in 0..count / MEMORIES_PER_DOCUMENT {
            let path = format!("/docs/{}/{number}.md", number % 10);
            let file = json!({ "path": path, "content": dice.document(DOCUMENT_BYTES) });
            reader.post("/v1/import", &json!({ "format": "files", "records": [file] }))?;
        }
        let last = author.post("/v1/memory/store", &memory(dice.document(DOCUMENT_BYTES)))?;
        let id = |pointer| last.pointer(pointer).and_then(Value::as_str).map(String::from).context("no id");
        let ids = [
            ("{memory}", id("/memory/memory_id")?),
            ("{claim}", id("/claims/0/claim_id")?),
            ("{agent}", id("/memory/agent_id")?),
        ];
        reader.post("/v1/follow", &json!({ "target_type": "entity", "target_id": "Team Alder" }))?;
        service.wait_until_indexed()?;
        while reader.request(Method::GET, "/v1/sentinel/health").send()?.text()?.contains(r#""behind":true"#) {
            std::thread::sleep(std::time::Duration::from_millis(500));
        }

        let link = reader.request(Method::POST, "/v1/console/link").header("X-Admin-Key", ADMIN_KEY).send()?.json()?;
        let http = Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none()).build()?;
        let entered = http.get(format!("{}/console/enter?code={}", reader.url, text(&link, "code")?)).send()?;
        let cookie = entered.headers().get("Set-Cookie").context("no cookie")?.to_str()?.split(';').take(1).collect();
        Ok(Self { service, http, cookie, ids })
    }

    fn load(&self, page: &str) -> Result<()> {
        let path =
            self.ids.iter().fold(page.trim_end_matches('/').to_owned(), |path, (name, id)| path.replace(name, id));
        let reply = self
            .http
            .get(format!("{}/console{path}", self.service.caller.url))
            .header("Cookie", &self.cookie)
            .send()?;
        ensure!(reply.status() == 200, "{page} answered {}", reply.status());
        Ok(reply.bytes().map(drop)?)
    }
}

pub fn run() -> Result<()> {
    let [few, many] = SIZES;
    let tabs = [Tab::with_memories(few)?, Tab::with_memories(many)?];
    println!("median ms with {few} and with {many} memories");
    for page in PAGES.split_whitespace() {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            for (tab, times) in tabs.iter().zip(&mut times) {
                times.push(timed(|| tab.load(page))?);
            }
        }
        let [few, many] = times.map(median_ms);
        let verdict = if many > (few * TIMES_MAX).max(ALWAYS_FINE_MS) { "  too slow" } else { "" };
        println!("{few:8.1} {many:8.1}  {page}{verdict}");
    }
    Ok(())
}
