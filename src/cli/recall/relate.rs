//! `cg relate`.

use anyhow::Result;
use clap::Args;
use console::style;
use serde_json::json;

use crate::{
    cli::{
        connection::connect,
        options::{ReadScopeArgs, merged},
        output::{Output, counted, line, say},
    },
    wire::EntityPath,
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
        let body = merged(
            json!({ "entity_a": self.a, "entity_b": self.b, "max_depth": self.max_depth }),
            self.read_scope.fields(),
        );
        let none = format!(
            "No chain of up to {} connects them. Give each name in full, as it is capitalised in a memory.",
            counted(self.max_depth as usize, "claim", "claims")
        );
        out.list(&connect()?.post("/v1/memory/relate", &body)?, &none, |path: EntityPath| {
            say!("{}", style(line(&path.entities.join(" → "))).bold())?;
            path.statements.iter().try_for_each(|statement| say!("  {}", line(statement)))
        })
    }
}
