//! `cg recall`, `cg explain`, `cg pack` and `cg relate`.

use anyhow::Result;
use cg_domain::recall::GOOD_SCORE;
use clap::Args;
use console::style;
use serde_json::{Value, json};

use super::{
    client::Client,
    options::{LensArgs, merged},
    output::{Output, counted, day, facts, line, note, plain, preview, say},
};
use crate::api::wire::{self, Decision, EntityPath, Explanation, Hit};

#[derive(Args)]
pub struct Recall {
    /// A question, or some words
    #[arg(allow_hyphen_values = true)]
    query: String,
    /// The most hits to show
    #[arg(short = 'n', long, default_value_t = 10)]
    limit: u32,
    #[command(flatten)]
    lens: LensArgs,
}

impl Recall {
    fn ask(self, path: &str) -> Result<Value> {
        Client::connect()?.post(path, &merged(json!({ "query": self.query, "limit": self.limit }), self.lens.fields()))
    }

    pub fn run(self, out: Output) -> Result<()> {
        out.list(&self.ask("/v1/memory/recall")?, "Nothing is known about that.", |hit: Hit| {
            let Hit { claim, source_agent_name, source_uri, .. } = &hit;
            let author = format!("{source_agent_name} of {}", claim.source_org_id);
            let context = if claim.context.is_empty() { String::new() } else { format!("{} > ", line(&claim.context)) };
            say!(
                "{}  {}{}",
                score(hit.score),
                style(context).dim(),
                plain(&claim.statement).replace('\n', "\n      ")
            )?;
            say!("      {}", facts(&[&day(claim.occurred_at), &author, &claim.scope, source_uri, &claim.memory_id]))
        })
    }

    pub fn explain(self, out: Output) -> Result<()> {
        out.show(&self.ask("/v1/memory/recall/explain")?, |explanation: Explanation| {
            explanation.decisions.iter().try_for_each(describe)?;
            let filtered =
                explanation.filtered_counts.iter().map(|(reason, count)| format!(", {count} {}", words(reason)));
            let hits = counted(explanation.hits.len(), "hit", "hits");
            say!(
                "{hits} among {}{}.",
                counted(explanation.total_claims, "readable claim", "readable claims"),
                String::from_iter(filtered)
            )
        })
    }
}

fn score(score: f64) -> String {
    let text = style(format!("{score:.2}"));
    if score >= GOOD_SCORE.into() { text.green() } else { text.yellow() }.to_string()
}

fn words(name: impl ToString) -> String {
    name.to_string().replace('_', " ")
}

fn describe(decision: &Decision) -> Result<()> {
    let reasons = decision.reasons.iter().map(words).collect::<Vec<_>>().join(", ");
    let signals = decision.score_breakdown.as_ref().map_or_else(String::new, |it| {
        let meaning = it.closeness.map(|cosine| format!(" · meaning {:+.2} (cosine {cosine:.2})", it.meaning_score));
        format!(
            "words {:+.2} ({:.0}% of the question){}",
            it.text_score,
            100.0 * it.coverage,
            meaning.unwrap_or_default()
        )
    });
    let mark = if decision.outcome == "hit" { score(decision.score) } else { style(" out").red().to_string() };
    say!("{mark}  {}\n      {}", preview(&decision.statement), facts(&[&reasons, &signals]))
}

#[derive(Args)]
pub struct Pack {
    /// The task or question that the context is for
    #[arg(allow_hyphen_values = true)]
    query: String,
    /// The most tokens to use
    #[arg(short = 'b', long, visible_alias = "budget", default_value_t = 4_000)]
    token_budget: u32,
    /// The most claims to take
    #[arg(short = 'n', long, default_value_t = 50)]
    limit: u32,
    #[command(flatten)]
    lens: LensArgs,
}

impl Pack {
    pub fn run(self, out: Output) -> Result<()> {
        let body = json!({ "query": self.query, "token_budget": self.token_budget, "limit": self.limit });
        out.show(
            &Client::connect()?.post("/v1/context/compile", &merged(body, self.lens.fields()))?,
            |pack: wire::Pack| {
                if !pack.text.is_empty() {
                    say!("{}", plain(&pack.text))?;
                }
                let claims = counted(pack.included_claims.len() + pack.conflicting_claims.len(), "claim", "claims");
                let omitted = if pack.omitted_claim_count > 0 {
                    format!("; {} more did not fit", pack.omitted_claim_count)
                } else {
                    String::new()
                };
                note(&format!("{claims}, {} of {} tokens{omitted}", pack.tokens_used, pack.token_budget));
                Ok(())
            },
        )
    }
}

#[derive(Args)]
pub struct Relate {
    /// An entity's name
    a: String,
    /// Another entity's name
    b: String,
    /// The most claims in a chain
    #[arg(long, default_value_t = 2)]
    max_depth: u32,
    #[command(flatten)]
    lens: LensArgs,
}

impl Relate {
    pub fn run(self, out: Output) -> Result<()> {
        let body =
            merged(json!({ "entity_a": self.a, "entity_b": self.b, "max_depth": self.max_depth }), self.lens.fields());
        let none = format!(
            "No chain of up to {} connects them. Give each name in full, as it is capitalised in a memory.",
            counted(self.max_depth as usize, "claim", "claims")
        );
        out.list(&Client::connect()?.post("/v1/memory/relate", &body)?, &none, |path: EntityPath| {
            say!("{}", style(line(&path.entities.join(" → "))).bold())?;
            path.statements.iter().try_for_each(|statement| say!("  {}", line(statement)))
        })
    }
}
