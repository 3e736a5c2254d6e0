//! Benchmarks of the `cg` that was built beside this program. Machines differ, so each prints ratios within one run.
//! `faults` measures nothing: it checks what survives when servers fail.

mod console;
mod dice;
mod evolution;
mod faults;
mod federation;
mod growth;
mod hooks;
mod imports;
mod live;
mod load;
mod locked;
mod million;
mod outcomes;
mod process;
mod recall;
mod scale;
mod servers;
mod service;
mod sessions;
mod strain;
mod tenants;
mod users;
mod verify;
mod wait;
mod workflow;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

const CONNECTIONS: usize = 16;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.split_first() {
        Some((name, [])) if name == "sessions" => sessions::run(),
        Some((name, [])) if name == "hooks" => hooks::run(),
        Some((name, [file])) if name == "outcomes" => outcomes::run(file),
        Some((name, [])) if name == "verify" => verify::run(),
        Some((name, [])) if name == "tenants" => tenants::run(),
        Some((name, [pdf])) if name == "import" => imports::run(pdf),
        Some((name, [])) if name == "users" => users::run(),
        Some((name, [])) if name == "live" => live::run(),
        Some((name, [])) if name == "federation" => federation::run(),
        Some((name, [])) if name == "locked" => locked::run(),
        Some((name, [])) if name == "console" => console::run(),
        Some((name, [])) if name == "evolution" => evolution::run(),
        Some((name, [])) if name == "workflow" => workflow::run(),
        Some((name, _)) if name == "faults" => faults::run(&arguments),
        Some((name, [])) if name == "million" => million::run(),
        Some((name, [])) if name == "growth" => growth::run(),
        Some((name, names)) if name == "strain" => strain::run(names),
        Some((name, names)) if name == "scale" => scale::run(names),
        Some((name, parts)) if name == "load" => load::run(parts),
        Some((name, sizes)) if name == "recall" => {
            recall::measure(&sizes.iter().map(|it| it.parse()).collect::<Result<Vec<_>, _>>()?, |line| {
                println!("{line}")
            })
        }
        _ => bail!(
            "usage: cg-loadtests sessions | hooks | outcomes FILE | verify | tenants | users | import PDF | live | federation | locked | console | evolution | workflow | million | growth | strain [NAME]... | scale [NAME]... | load [stores|recall|mix]... | recall SIZE... | faults SEED..."
        ),
    }
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let started = Instant::now();
    work().map(|_| started.elapsed())
}

/// Calls `work` with each number below `count`, from several connections.
fn in_parallel(count: usize, work: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
    std::thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (0..CONNECTIONS)
            .map(|first| scope.spawn(move || (first..count).step_by(CONNECTIONS).try_for_each(work)))
            .collect();
        threads.into_iter().try_for_each(|thread| thread.join().ok().context("a thread panicked")?)
    })
}

fn median_ms(times: Vec<Duration>) -> f64 {
    percentile_ms(times, 50)
}

fn percentile_ms(mut times: Vec<Duration>, percent: usize) -> f64 {
    times.sort();
    times.get(times.len() * percent / 100).map_or(f64::NAN, |time| time.as_secs_f64() * 1e3)
}
