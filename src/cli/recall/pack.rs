//! `cg pack`.

use anyhow::Result;
use clap::Args;

use crate::{
    cli::{
        connection::connect,
        options::FilterArgs,
        output::{Output, counted, note, plain, say},
    },
    wire::{self, COMPILE_CONTEXT, CompileRequest},
};

#[derive(Args)]
pub struct Pack {
    /// The task or question that the context is for
    #[arg(allow_hyphen_values = true)]
    query: String,
    /// The most tokens to use
    #[arg(short = 'b', long, visible_alias = "budget", default_value_t = 4_000)]
    token_budget: u32,
    /// The most claims to take
    #[arg(short = 'n', long, default_value_t = 50)]
    limit: u32,
    /// With --user, leave out the user's profile
    #[arg(long)]
    no_profile: bool,
    #[command(flatten)]
    filters: FilterArgs,
}

impl Pack {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let request = CompileRequest {
            query: self.query,
            token_budget: Some(self.token_budget.into()),
            limit: Some(self.limit.into()),
            include_profile: Some(!self.no_profile),
            filters: self.filters.filters(&client)?,
            ..Default::default()
        };
        out.show(&client.call(COMPILE_CONTEXT).json(&request).send()?, |pack: wire::Pack| {
            if !pack.text.is_empty() {
                say!("{}", plain(&pack.text))?;
            }
            let claims = counted(pack.included_claims.len() + pack.conflicting_claims.len(), "claim", "claims");
            let omitted = if pack.omitted_claim_count > 0 {
                format!("; {} more did not fit", pack.omitted_claim_count)
            } else {
                String::new()
            };
            note(&format!("{claims}, {} of {} tokens{omitted}", pack.tokens_used, pack.token_budget));
            Ok(())
        })
    }
}
