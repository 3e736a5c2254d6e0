//! The whole service under load: baselines, an open-loop mix on one node and on two, and twice its capacity.

mod mix;
mod report;
mod stack;
mod stores;

use std::{path::Path, thread::sleep, time::Duration};

use anyhow::Result;

pub use self::mix::{Kind, Mix, Tenant};
use self::{mix::Outcome, report::Report, stack::Stack};
use crate::{dice::Dice, recall, service::Service};

const TENANTS: usize = 50;
/// The tenant of rank N has 1/N as many memories as this, and 1/N of the first tenant's requests.
const LARGEST: usize = 4_500;
const STAGE: Duration = Duration::from_secs(15);
const OVERLOAD: Duration = Duration::from_secs(45);
const SHARES_OF_CAPACITY: [f64; 4] = [0.25, 0.5, 0.75, 0.9];

/// Runs the named parts, or all.
pub fn run(parts: &[String]) -> Result<()> {
    let mut report = Report::default();
    let is_wanted = |part: &str| parts.is_empty() || parts.iter().any(|it| it == part);
    if is_wanted("stores") {
        stores::compare(&mut report)?;
    }
    if is_wanted("recall") {
        recall::measure(&[10_000, 100_000], |line| report.say(line))?;
    }
    if is_wanted("mix") {
        drive(&mut report)?;
    }
    report.write(Path::new("load-report.html"))
}

fn drive(report: &mut Report) -> Result<()> {
    let stack = Stack::start()?;
    let mut dice = Dice::seeded(1);
    let first = stack.node(None)?;
    let tenant = |rank| Tenant::stocked(&first.caller, &format!("org-{rank}"), LARGEST / rank, &mut dice);
    let mut mix = Mix::new((1..=TENANTS).map(tenant).collect::<Result<_>>()?, Kind::USUAL, &first.caller.url);
    first.wait_until_indexed()?;
    let capacity = ramp("One node", &mix, &first, report)?;
    overload(&mix, &first, capacity, report)?;
    let second = stack.node(Some(&first))?;
    mix.nodes.push(second.caller.url.clone());
    ramp("Two nodes", &mix, &first, report).map(drop)
}

/// Returns the capacity, in requests a second.
fn ramp(title: &str, mix: &Mix, node: &Service, report: &mut Report) -> Result<f64> {
    mix.saturate(STAGE / 3)?;
    let capacity = mix.saturate(STAGE)?.served_rate();
    let mut stages = Vec::new();
    report.say(format!("{title}: a capacity of {capacity:.0} requests a second"));
    for share in SHARES_OF_CAPACITY {
        node.wait_until_indexed()?;
        let outcome = mix.offer(&[(share * capacity, STAGE)])?;
        report.say(format!("  offered {:.0} a second: {outcome}", share * capacity));
        stages.push((share * capacity, outcome));
    }
    report.plot_by_rate(title, &stages).map(|()| capacity)
}

fn overload(mix: &Mix, node: &Service, capacity: f64, report: &mut Report) -> Result<()> {
    node.wait_until_indexed()?;
    let calm = (capacity / 2.0, STAGE);
    let before = node.resident_bytes()?;
    let (outcome, peak) = with_peak(node, || mix.offer(&[calm, (2.0 * capacity, OVERLOAD), calm, calm]))?;
    let end = STAGE + OVERLOAD;
    report.say(format!("Twice the capacity: {}", outcome.between(STAGE, end)));
    report.say(format!("  memory went from {} MB to at most {} MB", before >> 20, peak >> 20));
    report.say(format!("  before, at half of it: {}", outcome.between(Duration::ZERO, STAGE)));
    let settled = end + Duration::from_secs(5);
    report.say(format!("  from 5 s after, at half of it: {}", outcome.between(settled, end + 2 * STAGE)));
    report.plot_by_time("Half, twice and half the capacity", &outcome)
}

/// Runs `work`, and also returns the node's peak resident memory meanwhile.
pub fn with_peak(node: &Service, work: impl FnOnce() -> Result<Outcome> + Send) -> Result<(Outcome, usize)> {
    std::thread::scope(|scope| {
        let working = scope.spawn(work);
        let mut peak = 0;
        while !working.is_finished() {
            peak = node.resident_bytes()?.max(peak);
            sleep(Duration::from_millis(500));
        }
        Ok((working.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?, peak))
    })
}
