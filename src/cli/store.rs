//! `cg store`, `cg edit` and `cg forget`.

use anyhow::{Context, Result};
use cg_domain::{evolution::Stability, ids::MemoryId, memory::Map, session};
use clap::{ArgGroup, Args};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    client::Client,
    memories::{self, audience},
    options::{OriginArgs, PolicyArgs, TextArgs, finite, former_path, merged, named, pair, source_uri},
    output::{Output, counted, facts, note, say},
};
use crate::api::wire::{Forgotten, Memory, Stored};

#[derive(Args)]
pub struct Store {
    #[command(flatten)]
    text: TextArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    /// With --price: what buyers are told of it, and all that they can find it by
    #[arg(long)]
    description: Option<String>,
    /// A path such as payments/api that keeps one project or end user apart from the next
    #[arg(long)]
    scope: Option<String>,
    /// The document or thread that it comes from. The default is the --file
    #[arg(long, value_name = "URI")]
    source: Option<String>,
    /// When it happened or was said. The default is now
    #[arg(long, visible_alias = "at", value_name = "DATE")]
    occurred_at: Option<String>,
    /// Take it out of recall after this many days
    #[arg(long, value_name = "DAYS")]
    expires_in_days: Option<u32>,
    /// Metadata; may be repeated
    #[arg(long = "meta", value_name = "KEY=VALUE", value_parser = pair)]
    metadata: Vec<(String, String)>,
    /// The terms under which others may use it
    #[arg(long)]
    license: Option<String>,
    /// May be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// How fast it fades if it is not used. The default is permanent
    #[arg(long, ignore_case = true, value_parser = named(Stability::ALL, Stability::as_str))]
    stability: Option<Stability>,
    /// How sure you are of it
    #[arg(long, value_name = "0..1", value_parser = finite)]
    confidence: Option<f64>,
}

impl Store {
    pub fn run(self, out: Output) -> Result<()> {
        let body = json!({
            "content": self.text.read()?,
            "description": self.description,
            "scope": self.scope,
            "source_uri": self.source.or(self.text.file.map(|path| path.display().to_string())).as_deref().map(source_uri),
            "occurred_at": self.occurred_at,
            "expires_in_days": self.expires_in_days,
            "metadata": Map::from_iter(self.metadata),
            "license": self.license,
            "tags": self.tags,
            "stability": self.stability,
            "confidence": self.confidence,
        });
        let client = Client::connect()?;
        out.show(&client.post("/v1/memory/store", &merged(body, self.policy.fields(&client, "")?))?, describe)
    }
}

fn describe(Stored { memory, claims, masked, .. }: Stored) -> Result<()> {
    let audience = audience(memory.visibility, &memory.access_list, memory.price);
    say!(
        "Stored {}  {}",
        memory.memory_id,
        facts(&[&audience, &memory.scope, &counted(claims.len(), "claim", "claims")])
    )?;
    if !memory.replaces.is_empty() {
        say!("Archived {}", memory.replaces)?;
    }
    if memory.price > 0.0 && memory.description.is_empty() {
        note("It has no --description, so strangers can find it, and guess at it, by its first three words.");
    }
    for (kind, count) in masked.0 {
        note(&format!("Masked {}: {kind}", counted(count as usize, "secret", "secrets")));
    }
    Ok(())
}

#[derive(Args)]
pub struct Edit {
    /// The memory to correct
    id: MemoryId,
    #[command(flatten)]
    text: TextArgs,
}

impl Edit {
    pub fn run(self, out: Output) -> Result<()> {
        let body = json!({ "content": self.text.read()? });
        out.show(&Client::connect()?.post(&format!("/v1/memories/{}/edit", self.id), &body)?, describe)
    }
}

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true).multiple(true).args(["ids", "scope", "source", "since", "until"])))]
pub struct Forget {
    /// The memories to delete
    #[arg(conflicts_with_all = ["scope", "source", "since", "until"])]
    ids: Vec<MemoryId>,
    /// Only this scope and those under it
    #[arg(long)]
    scope: Option<String>,
    #[command(flatten)]
    origin: OriginArgs,
    /// Show what would be deleted, and delete nothing
    #[arg(long)]
    dry_run: bool,
}

impl Forget {
    pub fn run(self, out: Output) -> Result<()> {
        let client = Client::connect()?;
        let forgotten = if self.ids.is_empty() { self.by_filter(&client)? } else { self.by_id(&client)? };
        out.show(&json!(forgotten), |Forgotten { matched, deleted, sample }| {
            if !self.dry_run {
                return say!("Deleted {}.", counted(deleted, "memory", "memories"));
            }
            let unlisted = matched - sample.len();
            sample.into_iter().try_for_each(memories::describe_briefly)?;
            let more = if unlisted > 0 { format!(", {unlisted} of them not listed") } else { String::new() };
            say!("Would delete {}{more}.", counted(matched, "memory", "memories"))
        })
    }

    fn by_id(&self, client: &Client) -> Result<Forgotten> {
        let ids = std::collections::BTreeSet::from_iter(&self.ids);
        let me = client.get("/v1/agents/me")?;
        // All are looked up first, so that one wrong id deletes nothing.
        let mut sample = Vec::<Memory>::new();
        for id in &ids {
            let memory = client.get(&format!("/v1/memories/{id}")).with_context(|| id.to_string())?;
            anyhow::ensure!(
                memory.get("agent_id") == me.get("agent_id"),
                "{id}: only the memory's author may delete it"
            );
            sample.push(Deserialize::deserialize(memory)?);
        }
        if self.dry_run {
            return Ok(Forgotten { matched: ids.len(), deleted: 0, sample });
        }
        ids.iter().try_for_each(|id| client.delete(&format!("/v1/memories/{id}")).map(drop))?;
        for id in
            std::collections::BTreeSet::from_iter(sample.iter().filter_map(|it| session::of_source(&it.source_uri)))
        {
            note(&format!(
                "Its session still holds the text: `cg session erase --session {id} --containing TEXT` removes it."
            ));
        }
        Ok(Forgotten { matched: ids.len(), deleted: ids.len(), sample: Vec::new() })
    }

    fn by_filter(&self, client: &Client) -> Result<Forgotten> {
        let body = merged(json!({ "scope": self.scope, "dry_run": self.dry_run }), self.origin.fields());
        let forgotten = self.all_of(client, &body)?;
        // A file that is gone was stored under its full path.
        match body.get("source_uri").and_then(|it| former_path(it.as_str()?)).filter(|_| forgotten.matched == 0) {
            Some(path) => self.all_of(client, &merged(body, json!({ "source_uri": path }))),
            None => Ok(forgotten),
        }
    }

    fn all_of(&self, client: &Client, body: &Value) -> Result<Forgotten> {
        let mut deleted = 0;
        loop {
            let step = Forgotten::deserialize(client.post("/v1/memories/forget", body)?)?;
            if self.dry_run || step.deleted >= step.matched {
                return Ok(Forgotten { matched: deleted + step.matched, deleted: deleted + step.deleted, ..step });
            }
            deleted += step.deleted;
        }
    }
}
