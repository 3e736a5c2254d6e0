//! Quotas, and what was done on each day and with each key.

use std::{cmp::Ordering, collections::BTreeMap};

use cg_service::orgs;

use crate::server::console::{
    chart::{self, Chart},
    pages::prelude::*,
};

pub struct Quota {
    pub name: &'static str,
    pub used: i64,
    /// Negative for no limit.
    pub most: i64,
}

impl Quota {
    pub fn warning(&self) -> Option<String> {
        let state = match self.used.cmp(&self.most) {
            _ if self.most < 0 => return None,
            Ordering::Greater => "exceeded",
            Ordering::Equal => "used up",
            Ordering::Less if self.used >= self.most - self.most / 10 => "nearly used up",
            Ordering::Less => return None,
        };
        Some(format!("The quota on {} is {state}", self.name.to_lowercase()))
    }

    fn shown(&self, amount: &i64) -> String {
        if self.name == "Storage" { amount.size() } else { amount.grouped() }
    }
}

pub fn quotas(wire::Org { quotas, holdings, .. }: &wire::Org) -> [Quota; 3] {
    [
        ("Memories", holdings.memories, quotas.memories),
        ("Storage", holdings.bytes, quotas.bytes),
        ("Agents", holdings.agents, quotas.agents),
    ]
    .map(|(name, used, most)| Quota { name, used, most })
}

/// An agent's name and its key's, with requests, recalls, memories and throttled requests.
type KeyTotals = ((String, String), [i64; 4]);

#[derive(Template)]
#[template(path = "usage.html")]
struct Usage<'a> {
    ctx: &'a PageContext,
    quotas: [Quota; 3],
    rate: i64,
    charts: [Chart; 4],
    list: Listing<KeyTotals>,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let names = Names::load(ctx).await?;
    let org = wire::Org::from(orgs::get_own(service, caller).await?);
    let usage = orgs::list_usage(service, caller, &chart::days(), &first_page(10_000)).await?.items;
    let mut keys = BTreeMap::<_, [i64; 4]>::new();
    for it in &usage {
        let key = format!("{} ({})", it.key_name, it.key.short_id());
        let sums = keys.entry((names.of(it.user.agent), key)).or_default();
        let counts = [it.counts.requests, it.counts.recalls, it.counts.memories, it.counts.throttled];
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
    }
    let charts = [
        Chart::new("Requests", &usage, |it| it.requests),
        Chart::new("Recalls and packs", &usage, |it| it.recalls),
        Chart::new("Memories stored", &usage, |it| it.memories),
        Chart::new("Session events", &usage, |it| it.events),
    ];
    let list = Listing::of_all(ctx, keys.into_iter().collect(), |((agent, key), _)| ctx.matches(&[agent, key], ""))?;
    render(Usage { ctx, quotas: quotas(&org), rate: org.quotas.requests_per_minute, charts, list })
}
