//! A memory, a claim or a hit as a row of a list: its text, where it is from, and its marks.

use cg_domain::{
    core::time::Timestamp,
    memories::{ValidationStatus, VisibleMemory, claim::VisibleClaim, facts::links::ClaimLinks},
    recall::hits::Hit,
    sessions, text,
};

use super::{PageContext, display::Words, form::address, markdown};

const PASSAGE_CHARS: usize = 700;
/// The page that a memory's page returns to after a deletion.
pub const KNOWLEDGE: &str = "/console/knowledge";

pub struct Excerpt {
    pub url: String,
    pub text: String,
    pub marks: Vec<String>,
    pub author: String,
    pub at: Timestamp,
    pub scope: String,
    /// The file's name and the heading.
    pub source: String,
    pub source_uri: String,
}

impl Excerpt {
    pub fn of_memory(ctx: &PageContext, memory: &VisibleMemory) -> Self {
        let mut excerpt = Self::new(ctx, memory, memory.validation_status(memory.now()));
        if !memory.is_locked() {
            excerpt.text = memory.content.excerpt();
            excerpt.marks.insert(0, memory.access_attrs.policy.visibility.to_string());
        }
        excerpt
    }

    pub fn of_claim(ctx: &PageContext, claim: &VisibleClaim) -> Self {
        let url = address(&format!("/console/claims/{}", claim.id), [("user", user_of(&claim.memory))]);
        Self { url, text: claim.statement.excerpt(), ..Self::new(ctx, &claim.memory, claim.validation_status()) }
    }

    pub fn of_hit(ctx: &PageContext, hit: &Hit) -> Self {
        let mut excerpt = Self::new(ctx, &hit.claim.memory, hit.claim.validation_status());
        if !hit.claim.memory.is_locked() {
            excerpt.text = text::shorten(&text::one_line(&markdown::to_plain(&hit.passage_or_claim())), PASSAGE_CHARS);
        }
        excerpt.marked(hit.superseded_by.is_some(), !hit.conflicts_with.is_empty())
    }

    /// Adds whether the claim is superseded or disputed.
    pub fn linked(self, claim: &VisibleClaim, links: &ClaimLinks) -> Self {
        self.marked(links.successor(claim).is_some(), !links.disputing(claim).is_empty())
    }

    fn marked(mut self, is_superseded: bool, is_disputed: bool) -> Self {
        self.marks.extend(is_superseded.then(|| "superseded".into()));
        self.marks.extend(is_disputed.then(|| "disputed".into()));
        self
    }

    /// Has the text of a locked memory, which callers replace for any other.
    fn new(ctx: &PageContext, memory: &VisibleMemory, status: ValidationStatus) -> Self {
        let attributes = &memory.access_attrs;
        let org = &attributes.owner.org;
        let price = format!("locked · {} {}", attributes.policy.price.units(), ctx.service.settings.payment_currency);
        let marks = [
            memory.is_locked().then_some(price),
            (status != ValidationStatus::Unreviewed).then(|| status.to_string()),
            memory.is_withdrawn().then(|| attributes.curation.to_string()),
            org.is_remote().then(|| "federated".into()),
        ];
        let list = if ctx.request.path() == KNOWLEDGE { ctx.here() } else { String::new() };
        let name = &memory.author_name;
        Self {
            url: address(&format!("/console/memories/{}", memory.id), [("user", user_of(memory)), ("list", &list)]),
            text: memory.description.if_empty("A priced memory with no description"),
            marks: marks.into_iter().flatten().collect(),
            author: if memory.is_of_another_org() { format!("{name} of {org}") } else { name.clone() },
            at: memory.occurred_at,
            scope: attributes.scope.as_str().into(),
            source: source_label(memory),
            source_uri: memory.source_uri.clone(),
        }
    }
}

fn user_of(memory: &VisibleMemory) -> &str {
    memory.access_attrs.owner.users.stored()
}

fn source_label(memory: &VisibleMemory) -> String {
    if sessions::of_source(&memory.source_uri).is_some() {
        return "a session".into();
    }
    // Many files are called README.md, so the folder is named too.
    let mut parts = Vec::from_iter(memory.source_uri.rsplit('/').filter(|part| !part.is_empty()).take(2));
    parts.reverse();
    let heading = memory.source_metadata.source_label.rsplit(" > ").next().unwrap_or_default();
    let labels = [parts.join("/"), heading.excerpt()];
    text::shorten(&Vec::from_iter(labels.into_iter().filter(|it| !it.is_empty())).join(" › "), 120)
}
