//! A project's past sessions, and its brief.

use cg_domain::{
    Result,
    access::scope::Scope,
    core::ids::{MemoryId, SessionId},
    sessions::history,
    text,
};
use cg_service::sessions::HistoryQuery;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::wire::Time;

const REQUEST_CHARS_MAX: usize = 200;
const GIST_CHARS_MAX: usize = 300;

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams, JsonSchema)]
#[into_params(parameter_in = Query)]
pub struct HistoryParams {
    /// The project. The default is all.
    #[schemars(skip)]
    pub scope: Option<String>,
    /// What to search for. Without it, the latest are listed.
    pub query: Option<String>,
    /// Only this session, with up to 50 turns.
    pub session_id: Option<String>,
    /// 1 to 50; the default is 5.
    pub limit: Option<i64>,
}

impl HistoryParams {
    pub fn parse(self) -> Result<HistoryQuery> {
        Ok(HistoryQuery {
            scope: Scope::parse_filter(&self.scope.unwrap_or_default())?,
            text: self.query.unwrap_or_default(),
            session: self.session_id.map(|id| id.parse()).transpose()?,
            limit: self.limit,
        })
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PastSession {
    pub session_id: SessionId,
    /// From the request of its earliest turn here.
    pub title: String,
    pub author: String,
    /// In a list, its last two and its first. In a search, those that match.
    pub turns: Vec<PastTurn>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PastTurn {
    /// The outcome, which has the whole text.
    pub memory_id: MemoryId,
    pub occurred_at: Time,
    pub request: String,
    /// The start of the agent's answer. In a search, the passage that matched.
    pub summary: String,
}

impl From<history::PastSession> for PastSession {
    fn from(history::PastSession { id, title, turns }: history::PastSession) -> Self {
        let turn = |turn: &history::PastTurn| PastTurn {
            memory_id: turn.outcome.id,
            occurred_at: Time(turn.outcome.occurred_at),
            request: text::shorten(turn.text().request, REQUEST_CHARS_MAX),
            summary: turn.summary(GIST_CHARS_MAX),
        };
        let author = turns.first().map(|it| it.outcome.author_name.clone()).unwrap_or_default();
        Self { session_id: id, title, author, turns: turns.iter().map(turn).collect() }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct BriefParams {
    /// The project.
    pub scope: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Brief {
    /// Quoted for a model, within 4,000 characters. Empty if there is nothing to tell.
    pub text: String,
}
