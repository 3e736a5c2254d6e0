//! `cg usage` and `cg admin usage`.

use std::collections::BTreeMap;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use crate::{
    cli::{
        options::merged,
        output::{Output, line, say},
    },
    client::Client,
    wire,
};

#[derive(Args)]
#[group(skip)]
pub struct Usage {
    /// The first day. The default is 30 days ago
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// The day after the last
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
    /// Print a row for each key and day, as CSV
    #[arg(long)]
    csv: bool,
}

impl Usage {
    /// `label` names what a day's rows are added up by.
    pub fn run(
        self,
        client: &Client,
        path: &str,
        only: Value,
        label: fn(&wire::Usage) -> String,
        out: Output,
    ) -> Result<()> {
        let reply = client.all_pages(path, &merged(json!({ "since": self.since, "until": self.until }), only))?;
        out.show(&reply, |rows: Vec<wire::Usage>| {
            if self.csv {
                return say!("{}", wire::Usage::csv(rows)?.trim_end());
            }
            let mut totals = BTreeMap::<_, [i64; 6]>::new();
            for it in &rows {
                let counts =
                    [it.requests, it.throttled, it.recalls, it.memories_stored, it.events_recorded, it.bytes_stored];
                totals
                    .entry((it.day, label(it)))
                    .or_default()
                    .iter_mut()
                    .zip(counts)
                    .for_each(|(total, count)| *total += count);
            }
            let headings = ["requests", "throttled", "recalls", "memories", "events", "bytes"];
            say!("{:10}{}", "day", headings.map(|heading| format!("{heading:>11}")).concat())?;
            totals.iter().try_for_each(|((day, label), counts)| {
                say!("{day}{}  {}", counts.map(|count| format!("{count:>11}")).concat(), line(label))
            })
        })
    }
}
