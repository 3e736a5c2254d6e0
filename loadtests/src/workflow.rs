//! Times `cg workflow evaluate` as a whole process, at three sizes, against a Node.js process that does nothing.

use std::{
    fs,
    process::{Command, Stdio},
};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{median_ms, timed};

const ROUNDS: usize = 41;

fn median(mut command: Command) -> Result<f64> {
    let mut run = || {
        command.stdout(Stdio::null()).status().map_err(anyhow::Error::from).and_then(|it| {
            ensure!(it.success(), "it failed");
            Ok(())
        })
    };
    Ok(median_ms((0..ROUNDS).map(|_| timed(&mut run)).collect::<Result<_>>()?))
}

pub fn run() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let mut node = Command::new("node");
    node.args(["--eval", ""]);
    let floor = median(node)?;
    let write = |name: &str, text: &str| fs::write(scratch.path().join(name), text);
    write("provider.yaml", "{schema: agent-graph.provider.v1, id: chain, version: 1.0.0, graphs: [main.yaml]}")?;
    write("work.yaml", "{schema: agent-graph.action.v1, id: work, runner: command, effect: write, command: make}")?;
    for size in [10, 100, 1_000] {
        let nodes: String = (1..size)
            .map(|at| format!("- {{id: n{at}, kind: action, action: work.yaml, reasonCode: route.work}}\n"))
            .collect();
        let edges: String = (1..size).map(|at| format!("- {{from: n{at}, to: n{}}}\n", at + 1)).collect();
        let head = "schema: agent-graph.graph.v1\nid: main\nentrypoints: {default: n1}";
        write(
            "main.yaml",
            &format!(
                "{head}\nnodes:\n{nodes}- {{id: n{size}, kind: terminal, terminalOutcome: completed}}\nedges:\n{edges}"
            ),
        )?;
        let outcomes: Value = (1..size - 1).map(|at| (format!("main/n{at}"), json!("completed"))).collect();
        let mut cg = Command::new(std::env::current_exe()?.with_file_name("cg"));
        cg.current_dir(scratch.path()).args([
            "workflow",
            "--format",
            "json",
            "evaluate",
            "main",
            "--outcomes",
            &outcomes.to_string(),
        ]);
        let time = median(cg)?;
        println!(
            "{size} nodes: {time:.1} ms; an empty Node.js process takes {floor:.1} ms, {:.1} times as long",
            floor / time
        );
    }
    Ok(())
}
