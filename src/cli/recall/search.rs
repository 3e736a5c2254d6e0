//! `cg recall` and `cg explain`.

use anyhow::Result;
use cg_domain::{
    access::policy::Price,
    core::ids::ClaimId,
    memories::{ValidationStatus, attributes::Stage},
    recall::GOOD_SCORE,
};
use clap::Args;
use console::style;

use crate::{
    cli::{
        connection::connect,
        options::FilterArgs,
        output::{Output, counted, day, facts, plain, preview, say},
        payments::{trade::describe_offer, wallet},
    },
    client::Client,
    wire::{Decision, EXPLAIN_RECALL, Explanation, Hit, RECALL, RecallReply, RecallRequest},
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
        let body = RecallRequest { include_offers: Some(self.offers), ..self.recall.request(&client)? };
        let call = || client.call(RECALL).json(&body);
        let reply = match self.max_price.filter(|_| self.pay) {
            Some(cap) => wallet::send_and_pay(&client, call, cap)?,
            None => call().send()?,
        };
        out.show(&reply, |reply| {
            let (hits, offers) = match reply {
                RecallReply::Hits(hits) => (hits, Vec::new()),
                RecallReply::WithOffers { hits, offers } => (hits, offers),
            };
            if hits.is_empty() {
                say!("Nothing is known about that.")?;
            }
            // Claims of one short memory share a passage, which is shown once.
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

/// The hit's passage. A superseded, disputed or challenged claim is shown without its passage, so that the mark cannot
/// be read as applying to the neighbouring sentences.
fn shown_text(Hit { claim, passage, superseded_by, conflicts_with, .. }: &Hit) -> String {
    let is_marked = !conflict_mark(superseded_by, conflicts_with).is_empty()
        || claim.validation_status == ValidationStatus::Challenged;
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
            &conflict_mark(&hit.superseded_by, &hit.conflicts_with),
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
    fn request(self, client: &Client) -> Result<RecallRequest> {
        let filters = self.filters.filters(client)?;
        Ok(RecallRequest { query: self.query, limit: Some(self.limit.into()), filters, ..Default::default() })
    }

    pub fn explain(self, out: Output) -> Result<()> {
        let client = connect()?;
        out.show(&client.call(EXPLAIN_RECALL).json(&self.request(&client)?).send()?, |explanation: Explanation| {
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

pub fn conflict_mark(superseded_by: &str, conflicts_with: &[ClaimId]) -> &'static str {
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
