//! The audit log.

use crate::support::{App, each, eventually};

#[test]
fn audit_entries_expire_for_reads_but_not_for_writes() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    alice.store("The bakery opens at six.");
    alice.recall("bakery");
    app.stop();
    app.restart(&[]);
    let actions = || each(&alice.get("/v1/audit").ok(), "/action");
    assert_eq!(actions(), ["register_agent", "store_memory", "recall"]);
    app.sql().run(
        "update audit set at = at - interval '401 days'; update tenants set created_at = now() - interval '402 days'",
    );
    let _node = app.second_node(&[]);
    eventually("the read is gone", || (actions() == ["register_agent", "store_memory"]).then_some(()));
}
