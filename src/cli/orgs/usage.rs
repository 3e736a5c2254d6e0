//! `cg usage` and `cg admin usage`.

use std::collections::BTreeMap;

use anyhow::Result;
use clap::Args;

use crate::{
    cli::{
        connection::connect,
        output::{Output, line, say},
    },
    client::{Client, Reply},
    wire::{self, ADMIN_GET_USAGE, GET_USAGE, OrgParams, PageParams, UsageParams},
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
    pub fn of_own_org(self, out: Output) -> Result<()> {
        let reply = connect()?.call(GET_USAGE).all_pages((self.params(), PageParams::default()))?;
        self.show(&reply, |it| format!("{} {}", it.key_name, it.key_id), out)
    }

    pub fn of_all_orgs(self, operator: &Client, only: Option<String>, out: Output) -> Result<()> {
        let params = (OrgParams { org_id: only }, self.params(), PageParams::default());
        self.show(&operator.call(ADMIN_GET_USAGE).all_pages(params)?, |it| it.org_id.clone(), out)
    }

    fn params(&self) -> UsageParams {
        UsageParams { since: self.since.clone(), until: self.until.clone(), format: None }
    }

    /// Adds up each day's rows by their `label`.
    fn show(&self, reply: &Reply<Vec<wire::Usage>>, label: fn(&wire::Usage) -> String, out: Output) -> Result<()> {
        out.show(reply, |rows: Vec<wire::Usage>| {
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
