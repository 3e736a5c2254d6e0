//! A project's past sessions, as their outcomes tell them.

use std::sync::Arc;

use super::{of_source, outcome::OutcomeText, prompts};
use crate::{core::ids::SessionId, memories::VisibleMemory};

#[derive(Debug, Clone)]
pub struct PastSession {
    pub id: SessionId,
    pub title: String,
    /// Never empty.
    pub turns: Vec<PastTurn>,
}

#[derive(Debug, Clone)]
pub struct PastTurn {
    pub outcome: Arc<VisibleMemory>,
    /// In a search, the passage that matched.
    pub passage: Option<String>,
}

impl PastTurn {
    pub fn text(&self) -> OutcomeText<'_> {
        OutcomeText::of(&self.outcome.content)
    }

    /// The passage that matched, or the start of the answer if the match was in the request.
    pub fn summary(&self, chars: usize) -> String {
        let passage = self.passage.as_deref().filter(|it| OutcomeText::of(it).request.is_empty());
        passage.map_or_else(|| self.text().gist(if self.passage.is_some() { 2 * chars } else { chars }), Into::into)
    }
}

/// Groups the turns by session, in the order in which they come. A session is named after its earliest turn here, since
/// a teammate may read its outcomes and not the session.
pub fn by_session(turns: impl IntoIterator<Item = PastTurn>) -> Vec<PastSession> {
    let mut sessions = Vec::<PastSession>::new();
    for turn in turns {
        let Some(id) = of_source(&turn.outcome.source_uri) else { continue };
        match sessions.iter_mut().find(|it| it.id == id) {
            Some(session) => session.turns.push(turn),
            None => sessions.push(PastSession { id, title: String::new(), turns: vec![turn] }),
        }
    }
    for PastSession { title, turns, .. } in &mut sessions {
        let named = turns.iter().filter(|it| !it.text().request.is_empty());
        *title = named
            .min_by_key(|it| it.outcome.occurred_at)
            .map(|it| prompts::title(it.text().request))
            .unwrap_or_default();
    }
    sessions
}
