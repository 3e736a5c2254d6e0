//! `cg recall`, `cg explain`, `cg pack`, `cg history` and `cg relate`.

use anyhow::Result;
use cg_domain::{evolution::Stage, ids::ClaimId, memory::ValidationStatus, policy::Price, recall::GOOD_SCORE};
use clap::Args;
use console::style;
use serde_json::{Value, json};

use super::{
    connection::connect,
    options::{FilterArgs, LensArgs, merged},
    output::{Output, counted, day, facts, line, note, plain, preview, say},
    payments::describe_offer,
    wallet,
};
use crate::{
    client::Client,
    wire::{self, Decision, EntityPath, Explanation, Hit, RecallReply, Version},
};

#[derive(Args)]
pub struct Recall {
    /// A question, or some words
    #[arg(allow_hyphen_values = true)]
    query: String,
    /// The most hits to show
    #[arg(short = 'n', long, default_value_t = 10)]
    limit: u32,
    #[command(flatten)]
    filters: FilterArgs,
}

#[derive(Args)]
pub struct PaidRecall {
    #[command(flatten)]
    recall: Recall,
    /// Also show what other orgs sell on this
    #[arg(long, conflicts_with = "pay")]
    offers: bool,
    /// If only priced memories match, buy the best with the key in CG_WALLET_KEY
    #[arg(long, requires = "max_price")]
    pay: bool,
    /// The most to pay
    #[arg(long, requires = "pay", value_parser = wallet::price)]
    max_price: Option<Price>,
}

impl PaidRecall {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let body = merged(self.recall.body(&client)?, json!({ "include_offers": self.offers }));
        let reply = match self.max_price.filter(|_| self.pay) {
            Some(cap) => wallet::post_and_pay(&client, "/v1/memory/recall", &body, cap)?,
            None => client.post("/v1/memory/recall", &body)?,
        };
        out.show(&reply, |reply| {
            let (hits, offers) = match reply {
                RecallReply::Hits(hits) => (hits, Vec::new()),
                RecallReply::WithOffers { hits, offers } => (hits, offers),
            };
            if hits.is_empty() {
                say!("Nothing is known about that.")?;
            }
            // Several claims of a short memory have one passage.
            let mut shown = std::collections::HashSet::new();
            let is_new = |hit: &Hit| shown.insert((hit.claim.memory_id, shown_text(hit)));
            hits.into_iter().filter(is_new).try_for_each(describe_hit)?;
            if !offers.is_empty() {
                say!("\nFor sale, with `cg buy`:")?;
            }
            offers.into_iter().try_for_each(describe_offer)
        })
    }
}

/// A claim that is marked as superseded, disputed or challenged is shown alone, so that the mark is of nothing else.
fn shown_text(Hit { claim, passage, superseded_by, conflicts_with, .. }: &Hit) -> String {
    let is_marked =
        !standing(superseded_by, conflicts_with).is_empty() || claim.validation_status == ValidationStatus::Challenged;
    match claim.context.as_str() {
        _ if !is_marked => passage.clone(),
        "" => claim.statement.clone(),
        context => format!("{context} > {}", claim.statement),
    }
}

fn describe_hit(hit: Hit) -> Result<()> {
    let Hit { claim, source_agent_name, source_uri, .. } = &hit;
    let author = format!("{source_agent_name} of {}", claim.source_org_id);
    say!("{}  {}", score(hit.score), plain(&shown_text(&hit)).replace('\n', "\n      "))?;
    say!(
        "      {}",
        facts(&[
            &standing(&hit.superseded_by, &hit.conflicts_with),
            &reviewed(claim.validation_status),
            &day(claim.occurred_at),
            &author,
            &claim.scope,
            source_uri,
            &hit.source_label,
            &if claim.stage > Stage::Extracted { claim.stage.as_str() } else { "" },
            &claim.memory_id
        ])
    )
}

impl Recall {
    fn body(self, client: &Client) -> Result<Value> {
        Ok(merged(json!({ "query": self.query, "limit": self.limit }), self.filters.fields(client)?))
    }

    pub fn explain(self, out: Output) -> Result<()> {
        let client = connect()?;
        out.show(&client.post("/v1/memory/recall/explain", &self.body(&client)?)?, |explanation: Explanation| {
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

fn standing(superseded_by: &str, conflicts_with: &[ClaimId]) -> &'static str {
    match (superseded_by, conflicts_with) {
        ("", []) => "",
        ("", _) => "disputed",
        _ => "superseded",
    }
}

fn reviewed(status: ValidationStatus) -> &'static str {
    if status == ValidationStatus::Unreviewed { "" } else { status.as_str() }
}

fn words(name: impl ToString) -> String {
    name.to_string().replace('_', " ")
}

fn describe(decision: &Decision) -> Result<()> {
    let reasons = decision.reasons.iter().map(words).collect::<Vec<_>>().join(", ");
    let signals = decision.score_breakdown.as_ref().map_or_else(String::new, |it| {
        let words = format!("words {:+.2} ({:.0}% of the question)", it.text_score, 100.0 * it.coverage);
        let meaning = it.closeness.map(|cosine| format!("meaning {:+.2} (cosine {cosine:.2})", it.meaning_score));
        let others = [
            ("word meanings", it.word_meaning_score),
            ("dates", it.date_score),
            ("neighbours", it.neighbour_score),
            ("thread", it.thread_score),
            ("speaker", it.speaker_bonus),
            ("kind of answer", it.time_bonus),
            ("form", it.form_score),
            ("update", it.update_bonus),
            ("trust", it.validation_bonus),
            ("feedback", it.feedback_bonus),
        ];
        let others = others
            .into_iter()
            .filter(|(_, share)| share.abs() >= 0.005)
            .map(|(name, share)| format!("{name} {share:+.2}"));
        [words].into_iter().chain(meaning).chain(others).collect::<Vec<_>>().join(" · ")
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
    filters: FilterArgs,
}

impl Pack {
    pub fn run(self, out: Output) -> Result<()> {
        let body = json!({ "query": self.query, "token_budget": self.token_budget, "limit": self.limit });
        let client = connect()?;
        out.show(
            &client.post("/v1/context/compile", &merged(body, self.filters.fields(&client)?))?,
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
        out.list(&connect()?.post("/v1/memory/relate", &body)?, &none, |path: EntityPath| {
            say!("{}", style(line(&path.entities.join(" → "))).bold())?;
            path.statements.iter().try_for_each(|statement| say!("  {}", line(statement)))
        })
    }
}

#[derive(Args)]
pub struct History {
    /// A claim's id, or a question whose best hit is meant
    about: String,
    #[command(flatten)]
    lens: LensArgs,
}

impl History {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let id = match self.about.parse::<ClaimId>() {
            Ok(id) => Some(id.to_string()),
            Err(_) => {
                let hits = client.post(
                    "/v1/memory/recall",
                    &merged(json!({ "query": self.about, "limit": 1 }), self.lens.fields()),
                )?;
                hits.pointer("/0/claim/claim_id").and_then(Value::as_str).map(Into::into)
            }
        };
        describe_history(&id.map_or(Ok(json!([])), |id| client.get(&format!("/v1/claims/{id}/history")))?, out)
    }
}

pub fn describe_history(reply: &Value, out: Output) -> Result<()> {
    out.list(
        reply,
        "Nothing is known about that.",
        |Version { claim, source_agent_name, superseded_by, conflicts_with }| {
            let state =
                Some(standing(&superseded_by, &conflicts_with)).filter(|state| !state.is_empty()).unwrap_or("current");
            say!(
                "{}  {}\n            {}",
                day(claim.occurred_at),
                preview(&claim.statement),
                facts(&[&state, &source_agent_name, &claim.claim_id])
            )
        },
    )
}
