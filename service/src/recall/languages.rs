//! Notices when much of an org's text is in languages that the embedding model cannot read.

use cg_domain::{
    Result,
    core::{paging::PageRequest, user::Users},
    identity::caller::Caller,
    recall::model::FLUENCY_RANGE,
    text::{self, language::Language},
};
use cg_search::embedding::MULTILINGUAL;

use super::index_access;
use crate::{
    Service,
    memories::{self, MemoriesQuery},
};

const SAMPLE_MEMORIES: usize = 100;
const SAMPLE_CHARS: usize = 300;
const UNREADABLE_MIN: usize = 3;
/// Advice is given when at least one memory in so many cannot be read.
const ONE_IN: usize = 5;

#[derive(Debug, Clone, Copy)]
pub struct LanguageCheck {
    pub sampled: usize,
    /// Those that are not in English, and that the model cannot read.
    pub unreadable: usize,
}

impl LanguageCheck {
    pub fn advice(self) -> Option<String> {
        let Self { sampled, unreadable } = self;
        (unreadable >= UNREADABLE_MIN && unreadable * ONE_IN >= sampled).then(|| {
            format!(
                "{unreadable} of the latest {sampled} memories are not in English, so they are found only by their words. \
                To find them by meaning, restart the service with CG_EMBEDDING_MODEL={MULTILINGUAL}."
            )
        })
    }
}

/// Samples the latest memories that the caller may read. For one who manages the org, that includes its users'.
pub async fn check_languages(service: &Service, caller: &Caller) -> Result<LanguageCheck> {
    let users = if caller.manages() { Users::All } else { caller.users.clone() };
    let query = MemoriesQuery {
        read_options: Default::default(),
        include_inactive: false,
        only_users: false,
        origin: Default::default(),
        page: PageRequest { limit: SAMPLE_MEMORIES, after: None },
    };
    let latest = memories::list(service, &Caller { users, ..caller.clone() }, query).await?.items;
    let openings = Vec::from_iter(latest.iter().map(|memory| text::shorten(&memory.content, SAMPLE_CHARS)));
    let sampled = openings.len();
    let embedder = index_access::embedder(service).filter(|_| service.settings.embedding_model != MULTILINGUAL);
    let Some(embedder) = embedder else { return Ok(LanguageCheck { sampled, unreadable: 0 }) };
    let is_unreadable = move |opening: &&String| {
        Language::detect(opening).is_some() && embedder.fluency(opening).is_ok_and(|it| it <= FLUENCY_RANGE.0)
    };
    let unreadable = service.compute.run(move || openings.iter().filter(is_unreadable).count()).await?;
    Ok(LanguageCheck { sampled, unreadable })
}
