//! A run's page, and deciding its gates.

use cg_domain::workflows::{Outcome as StepOutcome, evaluate::Evaluated};
use cg_service::workflows::{self, RecordedOutcome, RunCaller, RunCommand, RunStatus};

use super::drawing::{Drawn, OpenGate, draw, open_gates};
use crate::server::console::pages::prelude::*;

#[derive(Template)]
#[template(path = "run.html")]
struct Run<'a> {
    ctx: &'a PageContext,
    agent_name: String,
    nodes: Vec<Drawn>,
    gates: Vec<OpenGate>,
    run: wire::Run,
    recorded: Vec<RecordedOutcome>,
    names: Names,
}

impl Run<'_> {
    fn label(&self, key: &str) -> String {
        self.nodes.iter().find(|node| node.key == key).map_or(key, |node| &node.label).into()
    }
}

pub fn decider(ctx: &PageContext) -> Result<RunCaller> {
    if !ctx.is_operator {
        ctx.caller()?;
    }
    Ok(RunCaller { caller: ctx.member.clone(), is_operator: ctx.is_operator })
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let who = decider(ctx)?;
    let status = workflows::get_run(&ctx.service, &who, ctx.id()?).await?;
    let agent_name = status.session.author_name.clone();
    let recorded = workflows::recorded_outcomes(&ctx.service, &status).await?;
    let read = move |it: &RunStatus, evaluated: Evaluated<'_>| {
        Ok((draw(&evaluated), open_gates(&who, it, &evaluated), wire::Run::new(it, evaluated)))
    };
    let (nodes, gates, run) = workflows::read_run(&ctx.service, status, read).await?;
    let names = if ctx.member.is_some() { Names::load(ctx).await? } else { Names::default() };
    render(Run { ctx, agent_name, nodes, gates, run, recorded, names })
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    let (outcome, past_tense) = match action {
        "approve" => (StepOutcome::Completed, "Approved"),
        "refuse" => (StepOutcome::Failed, "Refused"),
        _ => return no_action(ctx, action).await,
    };
    let service = &ctx.service;
    let who = decider(ctx)?;
    let key = ctx.form.get("id").to_owned();
    let status = workflows::get_run(service, &who, ctx.id()?).await?;
    let agent_name = status.session.author_name.clone();
    let (gate, ends_run) = preview(ctx, status, key.clone(), outcome).await?;
    let Some(gate) = gate else { return refuse("this gate no longer waits, so nothing was recorded") };
    if outcome == StepOutcome::Completed && !gate.waits_for.is_empty() {
        return refuse(format!("an approval does not open this gate: {}", gate.waits_for.join("; ")));
    }
    if outcome == StepOutcome::Failed {
        let effect =
            if ends_run { "This ends the run. It cannot be taken up again." } else { "The gate will count as failed." };
        ctx.confirm(Question::new(format!("Refuse “{}” for {agent_name}?", gate.prompt)).effect(effect))?;
    }
    let detail = ctx.form.given("reason").map(|reason| [("reason".into(), reason.into())].into_iter().collect());
    let record = RunCommand::Record { key, outcome, revision: ctx.form.get("revision").into(), detail };
    let status = workflows::apply_command(service, &who, ctx.id()?, record).await?;
    let evaluation = workflows::read_run(service, status, |_, evaluated| Ok(evaluated.evaluation)).await?;
    done(match (evaluation.outcome, evaluation.primary_route) {
        (Some(outcome), _) => format!("{past_tense}. The run has ended as {outcome}."),
        (None, Some(step)) => format!("{past_tense}. The next step is “{}”.", step.label),
        (None, None) => format!("{past_tense}. The run has no open step."),
    })
}

/// The gate if it is open, and whether the run would end with this outcome for it.
async fn preview(
    ctx: &PageContext,
    status: RunStatus,
    key: String,
    outcome: StepOutcome,
) -> Result<(Option<OpenGate>, bool)> {
    let who = decider(ctx)?;
    let read = move |status: &RunStatus, evaluated: Evaluated<'_>| {
        let gate = open_gates(&who, status, &evaluated).into_iter().find(|gate| gate.key == key);
        let mut after = status.clone();
        after.state.outcomes.insert(key, outcome);
        let ends_run = after.evaluate()?.evaluation.outcome.is_some();
        Ok((gate, ends_run))
    };
    workflows::read_run(&ctx.service, status, read).await
}
