//! Which memories a command changes: one by its id, or all of the caller's that match filters.

use anyhow::{Result, ensure};
use cg_domain::core::{ids::MemoryId, limits::BATCH_ITEMS_MAX};
use clap::{ArgGroup, Args};
use serde_json::json;

use crate::{
    cli::{
        options::{OriginArgs, first_items},
        output::{Output, counted, line, say},
    },
    client::Client,
    wire::{BulkOutcome, BulkRequest, CHANGE_MEMORIES, LIST_MEMORIES, ReadParams},
};

const FILTERS: [&str; 4] = ["scope", "source", "since", "until"];

#[derive(Args)]
#[command(group(ArgGroup::new("which").required(true).multiple(true).args(FILTERS).arg("id")))]
pub struct Selection {
    #[arg(conflicts_with_all = FILTERS)]
    pub id: Option<MemoryId>,
    /// In place of an id: all of your memories in this scope and those under it
    #[arg(long)]
    scope: Option<String>,
    #[command(flatten)]
    origin: OriginArgs,
}

impl Selection {
    /// Applies `change` to the caller's memories in recall that match the filters.
    pub fn change_all(&self, client: &Client, change: &BulkRequest, out: Output) -> Result<()> {
        let mut total = BulkOutcome::default();
        for ids in self.matching(client)?.chunks(BATCH_ITEMS_MAX) {
            let request = BulkRequest { memory_ids: ids.into(), ..change.clone() };
            let BulkOutcome { changed, refused } = client.call(CHANGE_MEMORIES).json(&request).send()?.parse()?;
            total.changed += changed;
            total.refused.extend(refused);
        }
        out.report(&json!(total), || {
            total.refused.iter().try_for_each(|it| say!("{}: {}", it.memory_id, line(&it.message)))?;
            say!("Changed {}.", counted(total.changed, "memory", "memories"))
        })?;
        ensure!(total.refused.is_empty(), "{} refused", counted(total.refused.len(), "memory was", "memories were"));
        Ok(())
    }

    fn matching(&self, client: &Client) -> Result<Vec<MemoryId>> {
        // A blank filter is likely an unset variable. Ignoring it would change every memory.
        let is_blank = |filter: &str| filter.trim_matches(|c: char| c == '/' || c.is_whitespace()).is_empty();
        ensure!(!self.scope.as_deref().into_iter().chain(self.origin.given()).any(is_blank), "a filter is blank");
        let me = client.me()?.agent_id;
        let user = crate::client::users().stored().to_owned();
        let read = ReadParams { scope: self.scope.clone(), ..ReadParams::default() };
        let params = (self.origin.params(client)?, read, first_items(BATCH_ITEMS_MAX as _));
        let listed = client.call(LIST_MEMORIES).all_pages(params)?.parse()?;
        Ok(listed.into_iter().filter(|it| it.agent_id == me && it.user_id == user).map(|it| it.memory_id).collect())
    }
}
