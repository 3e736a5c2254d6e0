//! Set-up that the tests of this folder share.

use crate::support::{Home, each};

/// Runs `cg import`. Returns how many memories were added, updated, unchanged and archived.
#[track_caller]
pub fn import(home: &Home, args: &[&str]) -> [u64; 4] {
    let totals = home.json(&[&["import"], args].concat());
    ["added", "updated", "unchanged", "archived"].map(|it| totals[it].as_u64().unwrap())
}

pub fn contents(home: &Home, scope: &str) -> Vec<String> {
    let mut all = each(&home.json(&["memories", "--scope", scope, "-n", "1000"]), "/content");
    all.sort();
    all
}
