//! Erases events' bodies and all that was made from them, in one transaction. Every signature stays valid.

use cg_domain::{
    Result,
    audit::AuditEntry,
    content::Rules,
    memory,
    session::{
        Checkpoint, Session,
        erasure::{self, Erasure},
        source_uri,
    },
};
use cg_sql::{
    memories,
    sessions::{self, events, publications},
};

use super::{Live, rewrite};
use crate::{
    clock,
    operations::Erase,
    tenant::{Committed, Unit, Write},
};

const EVENTS_AT_ONCE: u64 = 1_000;

#[derive(Debug)]
pub struct Erased {
    pub session: Session,
    /// Those that had a body until now.
    pub sequences: Vec<u64>,
    pub memories: usize,
    pub checkpoint: Option<Checkpoint>,
}

impl Live {
    pub async fn erase(&mut self, wish: &Erasure, rules: &Rules) -> Result<(Erased, Committed)> {
        self.forget();
        let (folds, mut stale) = (self.folds.clone(), rewrite::Stale::default());
        let tx = folds.db.begin(&self.owner.org).await?;
        let mut session = sessions::lock(&tx, &self.owner, self.id).await?;
        let (mut sequences, mut kept, source) = (Vec::new(), Vec::new(), source_uri(session.id));
        let source = (memory::thread(&self.owner.org, &session.scope, &source), source.as_str());
        let (mut after, through) = wish.span(&session)?;
        while after < through {
            let page = events::between(&tx, &session, after, through.min(after + EVENTS_AT_ONCE)).await?;
            after = page.last().map_or(through, |event| event.sequence);
            let doomed = wish.choose(&page)?;
            let texts: Vec<_> = doomed.iter().map(|event| event.body.content.as_str()).collect();
            kept.extend(memories::kept_from(&tx, &self.owner, source, Some(&texts)).await?);
            sequences.extend(doomed.iter().map(|event| event.sequence));
        }
        if matches!(wish, Erasure::All) {
            kept = memories::kept_from(&tx, &self.owner, source, None).await?;
        }
        let mut checkpoint = None;
        if let Some(&first) = sequences.first() {
            events::erase(&tx, &session, &sequences).await?;
            rewrite::rebuild(&folds, &tx, &mut session, first, &mut stale).await?;
            rewrite::descendants(&folds, &tx, vec![session.id], first, &mut stale).await?;
            let notices = erasure::notices(&sequences, rules).map(|draft| {
                (draft.append_to(&mut session, clock::new_id(), clock::random_bytes(), clock::now()), None)
            });
            let notices: Vec<_> = notices.collect();
            events::insert(&tx, &session, &notices).await?;
            self.reload(&tx, &session).await?;
            let request = session.checkpoint_for("erasure");
            checkpoint = Some(self.checkpoint(&tx, &mut session, request).await?.0);
            sessions::save(&tx, &session).await?;
        }
        // The org's lock comes last, so that its stores do not wait for all of the above.
        let mut unit = Unit::begin(tx).await?;
        if checkpoint.is_some() {
            publications::withdraw(&unit.tx, session.id).await?;
        }
        let memories = Erase { author: self.owner.clone(), ids: kept }.apply(&mut unit).await?;
        unit.audit(
            AuditEntry::of_session(clock::new_id(), "erase_events", &session, unit.now).with("events", sequences.len()),
        );
        let committed = unit.commit().await?;
        stale.delete(&folds).await;
        Ok((Erased { session, sequences, memories, checkpoint }, committed))
    }
}
