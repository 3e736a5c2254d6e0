//! After the faults, checks what each node, Postgres and Meilisearch hold against the ledger.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{
    client::{Client, Org, Request},
    cluster::{Cluster, NODES, Part},
    ledger::{Check, Entry, Kind, Ledger, Marker, WriteStatus},
};
use crate::{in_parallel, service::text, wait};

/// How many of each org's memories are recalled on each node. The list check covers them all.
const RECALLED: usize = 20;

/// The ids or hashes under which each text was found.
type Found = BTreeMap<Marker, Vec<String>>;

/// Waits for the jobs and Meilisearch to catch up.
pub fn settle(cluster: &Cluster) -> Result<()> {
    cluster.end_job_leases()?;
    wait::until("the jobs have run", || {
        cluster.sql("update jobs set next_run_at = now() where status = 'retrying'")?;
        Ok(cluster.sql("select status from jobs where next_run_at is not null")?.is_empty())
    })?;
    wait::until("Meilisearch has caught up", || {
        let health = cluster.get(Part::Node(0), "/health")?;
        let index = |name| health.get("search_index").and_then(|index| index.get(name));
        Ok(index("state") == Some(&json!("ready")) && index("pending") == Some(&json!(0)))
    })
}

pub fn all(cluster: &Cluster, orgs: &[Org], ledger: &Ledger) -> Result<()> {
    in_parallel(orgs.len() * NODES, |number| {
        let client = Client { org: orgs.get(number / NODES).context("no such org")?, ledger };
        let node = number % NODES;
        memories(client, node)?;
        recall(client, node)?;
        events(client, node)?;
        client
            .org
            .sessions
            .iter()
            .skip(node)
            .step_by(NODES)
            .try_for_each(|session| chain(cluster, client, node, session))
    })?;
    tables(cluster, ledger)?;
    index(cluster, orgs, ledger)
}

fn list(client: Client, node: usize, path: &str) -> Result<Vec<Value>> {
    let mut items = Vec::new();
    let mut page = format!("{path}?limit=200");
    loop {
        let reply = client.ask(node, &Request::get(&page))?;
        items.extend(serde_json::from_value::<Vec<Value>>(reply.json()?)?);
        let Some(cursor) = reply.next_cursor else { return Ok(items) };
        page = format!("{path}?limit=200&cursor={cursor}");
    }
}

fn by_marker(items: &[Value], receipt: &str) -> Result<Found> {
    let mut found = Found::new();
    for item in items {
        for marker in Marker::all_in(&text(item, "content")?) {
            found.entry(marker).or_default().push(text(item, receipt)?);
        }
    }
    Ok(found)
}

fn exactly_once(ledger: &Ledger, entries: &[Entry], found: &Found, place: &str) {
    let begun = BTreeSet::from_iter(entries.iter().filter(|it| found.contains_key(&it.marker)).map(|it| it.batch));
    for Entry { marker, batch, status, receipt, .. } in entries {
        let copies = found.get(marker).map_or(&[][..], Vec::as_slice);
        if copies.len() > 1 {
            ledger.report(Check::Doubled, format!("{marker} is {} times in {place}", copies.len()));
        }
        let is_lost = match status {
            WriteStatus::Sent => copies.is_empty() && begun.contains(batch),
            WriteStatus::Queued => copies.is_empty(),
            WriteStatus::Acknowledged => !copies.iter().any(|copy| Some(copy) == receipt.as_ref()),
            WriteStatus::Deleting | WriteStatus::Deleted(_) => false,
        };
        if is_lost {
            ledger.report(Check::Lost, format!("{marker} ({status:?}) is not in {place}"));
        }
    }
}

fn memories(client: Client, node: usize) -> Result<()> {
    let found = by_marker(&list(client, node, "/v1/memories")?, "memory_id")?;
    let entries = client.ledger.entries(client.org.number, Kind::Memory);
    exactly_once(client.ledger, &entries, &found, &format!("node {node}'s memories"));
    Ok(())
}

/// The memory index or Meilisearch could lack what Postgres has.
fn recall(client: Client, node: usize) -> Result<()> {
    let entries = client.ledger.entries(client.org.number, Kind::Memory);
    for Entry { marker, status, .. } in entries.iter().step_by(entries.len().div_ceil(RECALLED).max(1)) {
        let reply = client.ask(node, &Request::recall(*marker))?;
        reply.must_succeed()?;
        if matches!(status, WriteStatus::Acknowledged | WriteStatus::Queued) && !reply.markers.contains(marker) {
            client.ledger.report(Check::Lost, format!("{marker} is not in {}", reply.place));
        }
    }
    Ok(())
}

fn events(client: Client, node: usize) -> Result<()> {
    let lists = client.org.sessions.iter().map(|session| list(client, node, &format!("{session}/events")));
    let events = lists.collect::<Result<Vec<_>>>()?.concat();
    let entries = client.ledger.entries(client.org.number, Kind::Event);
    let place = format!("node {node}'s events");
    exactly_once(client.ledger, &entries, &by_marker(&events, "event_hash")?, &place);
    // An erased event must keep its hash in the chain.
    let hashes = events.iter().map(|event| text(event, "event_hash")).collect::<Result<BTreeSet<_>>>()?;
    for entry in entries.iter().filter(|entry| entry.receipt.as_ref().is_some_and(|hash| !hashes.contains(hash))) {
        client.ledger.report(Check::Lost, format!("the hash of {} is not in {place}", entry.marker));
    }
    Ok(())
}

/// Verifies the session's hash chain on the node, and then offline from its export.
fn chain(cluster: &Cluster, client: Client, node: usize, session: &str) -> Result<()> {
    let verdict = client.ask(node, &Request::get(&format!("{session}/verify")))?;
    if verdict.json()?.get("valid") != Some(&json!(true)) {
        client.ledger.report(Check::Chain, format!("{} is {:.200}", verdict.place, verdict.text));
        return Ok(());
    }
    let export = client.ask(node, &Request::get(&format!("{session}/export")))?;
    let bundle = cluster.file(&session.replace('/', "-"));
    export.must_succeed()?;
    std::fs::write(&bundle, &export.text)?;
    let output = cluster.cg()?.arg("verify").arg(bundle).output()?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        client.ledger.report(Check::Chain, format!("`cg verify` refuses {}: {complaint:.200}", export.place));
    }
    Ok(())
}

/// Deleted text must be in no column of any table.
fn tables(cluster: &Cluster, ledger: &Ledger) -> Result<()> {
    let selects = cluster.sql(
        "select format('select %L || coalesce(string_agg(%s, '' ''), '''') from %I', table_name || '.' || column_name || ' ',
            format(case data_type when 'bytea' then 'encode(%I, ''escape'')' else '%I::text' end, column_name), table_name)
        from information_schema.columns where table_schema = 'public' and data_type in ('text', 'jsonb', 'bytea', 'ARRAY')",
    )?;
    let mut seen = 0;
    for column in cluster.sql(&selects.join(" union all "))? {
        let (name, values) = column.split_once(' ').context("no column name")?;
        seen += ledger.screen(&format!("the column {name}"), values, Instant::now()).len();
    }
    ensure!(seen > 0, "the search of the tables sees no text at all");
    Ok(())
}

/// Once it has caught up, Meilisearch must have every memory's words, and no deleted one's.
fn index(cluster: &Cluster, orgs: &[Org], ledger: &Ledger) -> Result<()> {
    let indexes = cluster.get(Part::Meilisearch, "/indexes")?;
    let name = text(indexes.pointer("/results/0").context("no index")?, "uid")?;
    let documents = cluster.get(Part::Meilisearch, &format!("/indexes/{name}/documents?limit=1000000"))?;
    let seen = ledger.screen("Meilisearch", &documents.to_string(), Instant::now());
    for Entry { marker, status, .. } in orgs.iter().flat_map(|org| ledger.entries(org.number, Kind::Memory)) {
        if matches!(status, WriteStatus::Acknowledged | WriteStatus::Queued) && !seen.contains(&marker) {
            ledger.report(Check::Lost, format!("{marker} is not in Meilisearch"));
        }
    }
    Ok(())
}
