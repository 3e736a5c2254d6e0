//! Background jobs.

use serde_json::json;

use crate::support::{App, eventually};

#[test]
fn a_dead_lettered_job_can_still_succeed() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    let sql = app.sql();
    sql.run("alter table memories add constraint broken check (false)");
    let job = alice.post("/v1/memory/store-async", json!({ "content": "The export runs hourly." })).ok();
    let reaches = |status: &str| {
        eventually(status, || {
            sql.run("update jobs set next_run_at = now() where status = 'retrying'");
            Some(alice.get(&format!("/v1/jobs/{}", job["job_id"].as_str().unwrap())).ok())
                .filter(|job| job["status"] == status)
        })
    };
    assert_eq!(reaches("dead_lettered")["attempt_count"], 5);
    // As if a node had died while it ran the job.
    sql.run("alter table memories drop constraint broken; update jobs set status = 'running', attempt_count = 1, next_run_at = now()");
    let done = reaches("succeeded");
    assert_eq!(alice.recall("export"), [done["result_summary"]["memory_id"].as_str().unwrap()]);
    app.restart(&[]);
}
