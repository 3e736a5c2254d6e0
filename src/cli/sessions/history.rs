//! `cg session history` and `cg session brief`.

use anyhow::Result;
use cg_domain::core::ids::SessionId;
use clap::Args;
use console::style;

use crate::{
    cli::{
        connection::connect,
        output::{Output, facts, line, moment, note, say},
    },
    coding::project::Project,
    wire::{BriefParams, GET_BRIEF, HistoryParams, LIST_PAST_SESSIONS, PastSession},
};

#[derive(Args)]
pub struct History {
    /// What to search for. Without it, the latest sessions are listed
    query: Vec<String>,
    /// Only this session, with all of its turns
    #[arg(long, value_name = "ID")]
    session: Option<SessionId>,
    /// The default is this project's if it has `cg init`, and otherwise all
    #[arg(long)]
    scope: Option<String>,
    #[arg(short = 'n', long)]
    limit: Option<i64>,
}

impl History {
    pub fn run(self, out: Output) -> Result<()> {
        let params = HistoryParams {
            scope: self.scope.or(Project::enrolled_scope()?),
            query: Some(self.query.join(" ")),
            session_id: self.session.map(Into::into),
            limit: self.limit,
        };
        out.list(&connect()?.call(LIST_PAST_SESSIONS).query(&params).send()?, "No outcomes.", |session: PastSession| {
            say!("{}\n  {}", style(line(&session.title)).bold(), facts(&[&session.session_id, &session.author]))?;
            for turn in session.turns {
                say!("  > {}\n    {}", line(&turn.request), line(&turn.summary))?;
                say!("    {}", facts(&[&turn.memory_id, &moment(turn.occurred_at)]))?;
            }
            Ok(())
        })
    }
}

pub fn brief(out: Output) -> Result<()> {
    let params = BriefParams { scope: Project::here()?.scope.as_str().into() };
    out.show(&connect()?.call(GET_BRIEF).query(&params).send()?, |brief| {
        if brief.text.is_empty() {
            note("There is nothing to tell of this project yet.");
        }
        brief
            .text
            .lines()
            .try_for_each(|it| say!("{}{}", if it.starts_with(' ') { "  " } else { "" }, line(it).trim_start()))
    })
}
