//! Compares stores with a baseline: `pgbench` inserting single rows durably into the same Postgres.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::report::Report;
use crate::{
    CONNECTIONS,
    dice::Dice,
    in_parallel,
    service::{Service, query},
    timed,
};

const SINGLES: usize = 15_000;
const BATCHES: usize = 64;
const BATCH: usize = 500;

pub fn compare(report: &mut Report) -> Result<()> {
    let service = Service::hosted()?;
    let floor = pgbench(&service)?;
    let agent = service.caller.register("acme")?;
    let memory = |number: usize| json!({ "content": Dice::named(&number.to_string()).sentence() });
    let single = timed(|| in_parallel(SINGLES, |number| agent.post("/v1/memory/store", &memory(number)).map(drop)))?;
    let batch = |number: usize| json!({ "memories": Vec::from_iter((0..BATCH).map(|at| memory(SINGLES + number * BATCH + at))) });
    let batched =
        timed(|| in_parallel(BATCHES, |number| agent.post("/v1/memory/store-batch", &batch(number)).map(drop)))?;
    report.say(format!("pgbench, from {CONNECTIONS} connections: {floor:.0} inserts a second"));
    for (name, count, time) in [("single stores", SINGLES, single), ("in batches", BATCHES * BATCH, batched)] {
        let rate = count as f64 / time.as_secs_f64();
        report.say(format!("  {name}: {rate:.0} a second, {:.2} times that", rate / floor));
    }
    Ok(())
}

fn pgbench(service: &Service) -> Result<f64> {
    let database = service.database_url();
    let script = service.scratch.path().join("insert.sql");
    query(&database, "create table floor (id bigserial primary key, content text)")?;
    std::fs::write(&script, format!("insert into floor (content) values ('{}')", Dice::seeded(1).sentence()))?;
    let mut pgbench = Command::new(crate::servers::installed_postgres()?.join("pgbench"));
    pgbench.args(["-n", "-M", "prepared", "-T", "10", "-c", &CONNECTIONS.to_string(), "-f"]).arg(script).arg(database);
    let output = pgbench.output().context("cannot run pgbench")?;
    ensure!(output.status.success(), "pgbench failed: {}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout)?;
    Ok(printed.split_once("tps = ").and_then(|it| it.1.split(' ').next()).context("pgbench gave no rate")?.parse()?)
}
