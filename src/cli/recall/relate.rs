//! `cg relate`.

use anyhow::Result;
use clap::Args;
use console::style;

use crate::{
    cli::{
        connection::connect,
        options::ReadScopeArgs,
        output::{Output, counted, line, say},
    },
    wire::{EntityPath, RELATE, RelateRequest},
};

#[derive(Args)]
pub struct Relate {
    /// An entity's name
    a: String,
    /// Another entity's name
    b: String,
    /// The most claims in a chain
    #[arg(long, default_value_t = 2)]
    max_depth: u32,
    #[command(flatten)]
    read_scope: ReadScopeArgs,
}

impl Relate {
    pub fn run(self, out: Output) -> Result<()> {
        let body = RelateRequest {
            entity_a: self.a,
            entity_b: self.b,
            max_depth: Some(self.max_depth.into()),
            include_other_orgs: self.read_scope.include_other_orgs(),
            scope: self.read_scope.scope,
            ..Default::default()
        };
        let none = format!(
            "No chain of up to {} connects them. Give each name in full, as it is capitalised in a memory.",
            counted(self.max_depth as usize, "claim", "claims")
        );
        out.list(&connect()?.call(RELATE).json(&body).send()?, &none, |path: EntityPath| {
            say!("{}", style(line(&path.entities.join(" → "))).bold())?;
            path.statements.iter().try_for_each(|statement| say!("  {}", line(statement)))
        })
    }
}
