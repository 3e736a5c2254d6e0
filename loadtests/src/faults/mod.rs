//! A seeded fault-injection run: clients record what two nodes acknowledge while each server fails, and a checker
//! compares the service with that record.

mod check;
mod client;
mod cluster;
mod disk;
mod ledger;
mod plant;
mod relay;
mod schedule;
mod workload;

use std::{
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Instant,
};

use anyhow::{Result, ensure};
use clap::Parser;

use self::{
    client::Org,
    cluster::Cluster,
    ledger::{Check, Ledger},
    plant::Plant,
    workload::Workload,
};
use crate::{dice::Dice, wait};

const ORGS: usize = 3;
const CLIENTS_PER_ORG: usize = 3;

/// Kills, pauses and cuts off two nodes, Postgres, Valkey and Meilisearch, fills the disk, promotes a standby,
/// and checks what is left
#[derive(Parser)]
#[command(name = "faults", bin_name = "cg-loadtests faults")]
struct Options {
    /// One run for each
    #[arg(required = true)]
    seeds: Vec<u64>,
    /// Tamper with the database before the check, which must then fail
    #[arg(long)]
    plant: Option<Plant>,
    /// Inject no faults
    #[arg(long)]
    calm: bool,
    /// Then pause each node and Postgres for 35 seconds, which outlasts every lease
    #[arg(long)]
    long_pauses: bool,
    /// The default is the one beside this program
    #[arg(long, value_name = "PROGRAM")]
    cg: Option<PathBuf>,
    /// The folder with `postgres` and `initdb`. The default is what `pg_config --bindir` says
    #[arg(long, value_name = "FOLDER")]
    postgres_bin: Option<PathBuf>,
    #[arg(long, value_name = "PROGRAM", default_value = "valkey-server")]
    valkey: PathBuf,
    #[arg(long, value_name = "PROGRAM", default_value = "meilisearch")]
    meilisearch: PathBuf,
}

pub fn run(arguments: &[String]) -> Result<()> {
    let options = Options::parse_from(arguments);
    wait::heed_signals()?;
    let mut failed = Vec::new();
    for &seed in &options.seeds {
        if !is_clean(&options, seed)? {
            failed.push(seed);
        }
    }
    ensure!(failed.is_empty(), "these seeds failed: {failed:?}");
    Ok(())
}

fn is_clean(options: &Options, seed: u64) -> Result<bool> {
    let started = Instant::now();
    let ledger = Ledger::default();
    let mut cluster = Cluster::start(options)?;
    let outcome = exercise(options, seed, &mut cluster, &ledger);
    wait::must_go_on()?;
    if let Err(error) = outcome {
        ledger.report(Check::Service, format!("{error:#}"));
    }
    let findings = ledger.findings();
    let verdict = if findings.is_empty() { "clean" } else { "FAILED" };
    println!("seed {seed}: {verdict} in {:.0} s; {}", started.elapsed().as_secs_f64(), ledger.summary());
    for (check, found) in &findings {
        println!("  {check}: {}", Vec::from_iter(found.iter().take(3).map(String::as_str)).join("; "));
    }
    if !findings.is_empty() && options.plant.is_none() {
        println!("  the logs are in {}", cluster.keep_logs().display());
    }
    Ok(findings.is_empty())
}

fn exercise(options: &Options, seed: u64, cluster: &mut Cluster, ledger: &Ledger) -> Result<()> {
    let orgs = (0..ORGS).map(|number| Org::found(number, &cluster.node_urls())).collect::<Result<Vec<_>>>()?;
    let mut steps = match options.calm {
        true => Vec::new(),
        false => schedule::draw(&mut Dice::named(&format!("faults {seed}")), cluster.disk.is_own()),
    };
    if options.long_pauses {
        steps.extend(schedule::long_pauses());
    }
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for (number, org) in orgs.iter().cycle().take(ORGS * CLIENTS_PER_ORG).enumerate() {
            let workload = Workload::new(org, &orgs, ledger, Dice::named(&format!("client {number} of {seed}")));
            scope.spawn(|| workload.run_until(&is_over));
        }
        let outcome = wait::until("every org has stored, deleted and erased", || Ok(ledger.is_stocked(ORGS)))
            .and_then(|()| steps.iter().try_for_each(|step| step.run(cluster, ledger)))
            .and_then(|()| if options.calm { Ok(()) } else { schedule::fail_over(cluster, ledger) });
        is_over.store(true, Relaxed);
        outcome
    })?;
    check::settle(cluster)?;
    if let Some(plant) = options.plant {
        plant.apply(cluster, ledger)?;
    }
    check::all(cluster, &orgs, ledger)
}
