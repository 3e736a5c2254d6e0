//! Keeps the events of a transcript from repeating what hooks have recorded, or bringing back what was forgotten.

use cg_domain::{
    Result,
    imports::tombstone::{Fingerprints, Tombstones},
    sessions::{Session, event::EventDraft, outcome, prompts},
    text,
};
use cg_sql::{Conn, imports::tombstones, sessions::kept};

use crate::Service;

/// The entry of metadata that a session has if a transcript started it.
pub(super) fn mark() -> (String, String) {
    ("read_from".into(), "transcript".into())
}

/// Those of a transcript's events that may be recorded. A request must hold whole turns.
pub(super) async fn unknown_events(
    service: &Service,
    session: &Session,
    mut drafts: Vec<EventDraft>,
) -> Result<Vec<EventDraft>> {
    if !session.metadata.contains_key(&mark().0) || session.ended_at.is_some() {
        return Ok(Vec::new());
    }
    // Hooks have seen whatever happened after the first reading.
    drafts.retain(|it| it.body.occurred_at().is_none_or(|at| at <= session.created_at));
    let author = session.owner.agent;
    let scope = session.scope.clone();
    let fingerprint = move || {
        let of_draft = |it: &EventDraft| {
            Fingerprints::of_message(author, &scope, if it.is_said() { &it.body.content } else { "" })
        };
        (Vec::from_iter(drafts.iter().map(of_draft)), drafts)
    };
    let (texts, drafts) = service.compute.run(fingerprint).await?;
    let conn = service.db.tenant(&session.owner.org).await?;
    let mut forgotten = Tombstones::default();
    tombstones::near(&conn, &session.owner, &texts.concat()).await?.into_iter().for_each(|(_, it)| forgotten.add(it));
    let is_forgotten = |pieces: &Vec<Fingerprints>| pieces.iter().any(|it| forgotten.covers(it));
    let events = Vec::from_iter(drafts.into_iter().zip(texts.iter().map(is_forgotten)));
    let mut unknown = Vec::new();
    for turn in events.split_inclusive(|(draft, _)| draft.ends_turn()) {
        if !is_forgotten_turn(turn) && !is_kept(&conn, session, turn).await? {
            unknown.extend(turn.iter().cloned().map(|(mut draft, is_forgotten)| {
                draft.body.content.retain(|_| !is_forgotten);
                draft
            }));
        }
    }
    Ok(unknown)
}

/// An answer repeats its prompt, and commands repeat both, so the whole turn stays out. But "yes" and "Done." are in
/// many turns, and only lose their own text.
fn is_forgotten_turn(turn: &[(EventDraft, bool)]) -> bool {
    let has_rule = turn.iter().any(|(draft, _)| draft.is_rule());
    let is_telling = |draft: &EventDraft| match draft.ends_turn() {
        true => !outcome::is_minor(&draft.body.content),
        false => has_rule || prompts::stands_alone(&draft.body.content),
    };
    turn.iter().any(|(draft, is_forgotten)| *is_forgotten && is_telling(draft))
}

/// Another transcript may share the turn, and retention deletes a session without its memories.
async fn is_kept(conn: &Conn, session: &Session, turn: &[(EventDraft, bool)]) -> Result<bool> {
    for (draft, _) in turn.iter().filter(|(it, _)| (it.ends_turn() || it.is_rule()) && !it.body.content.is_empty()) {
        let Some(at) = draft.body.occurred_at() else { continue };
        if kept::has_one_holding(conn, &session.owner, &session.scope, at, text::first_chars(&draft.body.content, 200))
            .await?
        {
            return Ok(true);
        }
    }
    Ok(false)
}
