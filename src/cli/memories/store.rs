//! `cg store` and `cg edit`.

use anyhow::Result;
use cg_domain::{
    core::ids::{ClaimId, MemoryId},
    memories::attributes::Stability,
};
use clap::Args;

use super::manage::audience;
use crate::{
    cli::{
        connection::connect,
        options::{Access, PolicyArgs, TextArgs, finite, named, pair, source_uri},
        output::{Output, counted, facts, moment, note, preview, say},
    },
    coding::project::Project,
    wire::{EDIT_MEMORY, EarlierClaim, EditRequest, STORE_MEMORY, StoreRequest, Stored},
};

#[derive(Args)]
pub struct Store {
    #[command(flatten)]
    text: TextArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    /// With --price: what buyers are told of it, and all that they can find it by
    #[arg(long)]
    description: Option<String>,
    /// A path such as payments/api that keeps one project or end user apart from the next. In a project that has
    /// `cg init`, the default is its scope, and "" means none
    #[arg(long)]
    scope: Option<String>,
    /// The document or thread that it comes from. The default is the --file
    #[arg(long, value_name = "URI")]
    source: Option<String>,
    /// When it happened or was said. The default is now
    #[arg(long, visible_alias = "at", value_name = "DATE")]
    occurred_at: Option<String>,
    /// Take it out of recall after this many days
    #[arg(long, value_name = "DAYS")]
    expires_in_days: Option<u32>,
    /// Metadata; may be repeated
    #[arg(long = "meta", value_name = "KEY=VALUE", value_parser = pair)]
    metadata: Vec<(String, String)>,
    /// The terms under which others may use it
    #[arg(long)]
    license: Option<String>,
    /// May be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// How fast it fades if it is not used. The default is permanent
    #[arg(long, ignore_case = true, value_parser = named(Stability::ALL, Stability::as_str))]
    stability: Option<Stability>,
    /// How sure you are of it
    #[arg(long, value_name = "0..1", value_parser = finite)]
    confidence: Option<f64>,
    /// One of your earlier claims that this makes outdated; may be repeated
    #[arg(long, value_name = "CLAIM")]
    replaces: Vec<ClaimId>,
    /// List earlier claims that this may replace
    #[arg(long)]
    check_changes: bool,
}

impl Store {
    pub fn run(self, out: Output) -> Result<()> {
        let content = self.text.read()?;
        let source = self.source.or(self.text.file.map(|path| path.display().to_string()));
        let client = connect()?;
        let Access { visibility, access_list, price } = self.policy.parse()?;
        let request = StoreRequest {
            content,
            visibility,
            access_list,
            price,
            description: self.description,
            scope: self.scope.or(Project::enrolled_scope()?),
            source_uri: source.as_deref().map(source_uri),
            occurred_at: self.occurred_at,
            expires_in_days: self.expires_in_days.map(Into::into),
            metadata: Some(self.metadata.into_iter().collect()),
            license: self.license,
            tags: Some(self.tags),
            stability: self.stability,
            confidence: self.confidence,
            replaces: Some(self.replaces),
            check_changes: Some(self.check_changes),
            ..Default::default()
        };
        out.show(&client.call(STORE_MEMORY).json(&request).send()?, describe)
    }
}

fn describe(Stored { memory, claims, masked, may_replace, .. }: Stored) -> Result<()> {
    let audience = audience(memory.visibility, &memory.access_list, memory.price);
    say!(
        "Stored {}  {}",
        memory.memory_id,
        facts(&[&audience, &memory.scope, &counted(claims.len(), "claim", "claims")])
    )?;
    if !memory.replaces.is_empty() {
        say!("Archived {}, which only you can read now", memory.replaces)?;
    }
    for EarlierClaim { claim_id, statement, occurred_at, is_own, .. } in may_replace.into_iter().flatten() {
        say!("May replace {}  {}", moment(occurred_at), preview(&statement))?;
        match claims.first().filter(|_| is_own) {
            Some(new) => say!("  If so: cg claims supersede {claim_id} {}", new.claim_id)?,
            None => say!("  If so: cg claims review {claim_id} --challenge")?,
        }
    }
    if memory.price > 0.0 && memory.description.is_empty() {
        note("It has no --description, so strangers can find it, and guess at it, by its first three words.");
    }
    for (kind, count) in masked.0 {
        note(&format!("Masked {}: {kind}", counted(count as usize, "secret", "secrets")));
    }
    Ok(())
}

#[derive(Args)]
pub struct Edit {
    /// The memory to correct
    id: MemoryId,
    #[command(flatten)]
    text: TextArgs,
}

impl Edit {
    pub fn run(self, out: Output) -> Result<()> {
        let body = EditRequest { content: self.text.read()? };
        out.show(&connect()?.call(EDIT_MEMORY).id(self.id).json(&body).send()?, describe)
    }
}
