//! The recall lab: why each hit ranks where it does, and how a pack fills its budget.

use cg_service::recall;

use crate::server::console::pages::prelude::*;

const BUDGET: i64 = 500;
const DECISIONS_SHOWN: usize = 25;

#[derive(Template)]
#[template(path = "recall.html")]
struct Lab<'a> {
    ctx: &'a PageContext,
    budget: i64,
    answer: Option<(wire::Explanation, wire::Pack)>,
    /// One for each of the explanation's decisions.
    excerpts: Vec<Excerpt>,
}

/// The signals that contributed to the score, each with its share.
fn signals(decision: &wire::Decision) -> Vec<(&'static str, f64)> {
    let Some(it) = &decision.score_breakdown else { return Vec::new() };
    let all = [
        ("Words", it.text_score),
        ("Meaning", it.meaning_score),
        ("Word meanings", it.word_meaning_score),
        ("Dates", it.date_score),
        ("Neighbours", it.neighbour_score),
        ("Thread", it.thread_score),
        ("Speaker", it.speaker_bonus),
        ("Kind of answer", it.time_bonus),
        ("Form", it.form_score),
        ("Update", it.update_bonus),
        ("Trust", it.validation_bonus),
        ("Feedback", it.feedback_bonus),
    ];
    all.into_iter().filter(|(_, share)| share.abs() >= 0.005).collect()
}

/// All bars are drawn to one scale.
fn largest_share(explanation: &wire::Explanation) -> f64 {
    explanation.decisions.iter().flat_map(signals).map(|(_, share)| share.abs()).fold(0.01, f64::max)
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let budget = ctx.query.number("budget")?.unwrap_or(BUDGET);
    let Some(question) = ctx.query.given("q") else {
        return render(Lab { ctx, budget, answer: None, excerpts: Vec::new() });
    };
    let fields = json!({ "query": question, "token_budget": budget, "include_explanations": true });
    let query = ctx.query.request::<wire::RecallRequest>(&["scope", "as_of"], fields.clone())?.parse(caller)?;
    let recalled = recall::explain(service, caller, &query).await?;
    let decided = recalled.hits.iter().chain(recalled.left_out.iter().map(|(hit, _)| hit));
    let excerpts = decided.take(DECISIONS_SHOWN).map(|hit| Excerpt::of_hit(ctx, hit)).collect();
    let explanation = wire::Explanation::new(question.into(), recalled, DECISIONS_SHOWN, Default::default());
    let pack = recall::compile_pack(
        service,
        caller,
        &ctx.query.request::<wire::CompileRequest>(&["scope", "as_of"], fields)?.parse(caller)?,
    )
    .await?;
    let pack = wire::Pack::new(pack, caller.agent.id, service.settings.claim_staleness_threshold_days);
    render(Lab { ctx, budget, answer: Some((explanation, pack)), excerpts })
}
