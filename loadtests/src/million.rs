//! A million memories in a thousand orgs, on a node that may have 1 GB.

use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use crate::{
    dice::Dice,
    in_parallel,
    load::{Kind, Mix, Tenant, with_peak},
    service::{Service, query},
};

const ORGS: usize = 1_000;
const MEMORIES: usize = 1_000;
pub const CAP_BYTES: u64 = 1_000_000_000;
/// Requests a second, and for how long.
const RATE: (f64, Duration) = (25.0, Duration::from_secs(90));

/// Gives every memory one of the vectors of the org `first`, and leaves the workers nothing to catch up on.
pub fn settle_with_copied_vectors(service: &Service) -> Result<()> {
    let statements = [
        "insert into embeddings (memory_id, org_id, model, vectors, words)
            select memory_id, org_id, model, vectors, words
            from (select memory_id, org_id, row_number() over (partition by org_id, user_id order by memory_id)
                from memories where org_id <> 'first') m
            join (select model, vectors, words, row_number() over (order by memory_id) from embeddings) real using (row_number)",
        "insert into cursors (org_id, follower, seq)
            select org_id, follower, change_seq
            from tenants, unnest(array['sentinels', 'compact', (select model from embeddings limit 1)]) follower
            on conflict (org_id, follower) do update set seq = excluded.seq",
        "vacuum analyze",
    ];
    statements.iter().try_for_each(|sql| query(&service.database_url(), sql).map(drop))
}

pub fn run() -> Result<()> {
    let mut service = Service::hosted()?;
    let tenants = Mutex::new(vec![Tenant::stocked(&service.caller, "first", MEMORIES, &mut Dice::seeded(0))?]);
    service.wait_until_indexed()?;
    service.serve(&[("CG_EMBEDDING_MODEL", "none"), ("CG_EVOLUTION_SECONDS", "0")])?;
    in_parallel(ORGS - 1, |number| {
        let org = format!("org-{number}");
        let tenant = Tenant::stocked(&service.caller, &org, MEMORIES, &mut Dice::named(&org))?;
        tenants.lock().push(tenant);
        Ok(())
    })?;
    settle_with_copied_vectors(&service)?;
    let count = "select count(*) from embeddings";
    let bytes = "select pg_database_size('postgres')";
    println!("{} memories with vectors take {} MB in Postgres", service.count(count)?, service.count(bytes)? >> 20);

    service.serve_capped(CAP_BYTES, &[])?;
    let mix = Mix::new(tenants.into_inner(), &[(Kind::Recall, 1)], &service.caller.url);
    for state in ["from a cold start", "later"] {
        let (outcome, peak) = with_peak(&service, || mix.offer(&[RATE]))?;
        println!("{state}: {outcome}; at most {} MB", peak >> 20);
    }
    Ok(())
}
