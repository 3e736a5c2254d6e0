//! The session commands, and the files that they keep in a project.

use crate::support::{
    Home,
    coding::{all_text, git},
};

#[test]
fn session_commands_keep_the_project_folder_up_to_date() {
    let home = Home::with_database(&[]);
    let shop = home.repository("shop");
    let read = |name: &str| std::fs::read_to_string(shop.join(".contextgraph").join(name)).unwrap();
    let first = home.json(&["session", "start", "--workspace", "shop"])["session_id"].as_str().unwrap().to_owned();
    assert_eq!(read("latest_delta_pack.json"), "null\n");
    assert_eq!(read("resume_prompt.md"), "_No active items._\n");
    home.cg(&["session", "event", "todo", "- Write docs\n- Ship"]);
    assert!(home.cg(&["checkpoint"]).starts_with("Checkpoint 1"));
    home.cg(&["session", "event", "resolved", "ship", "--auto-checkpoint"]);
    assert_eq!(home.cg(&["context-diff"]), "+ ship  Resolved\n- Ship  Open tasks\n1 added, 1 dropped.\n");
    home.cg(&["session", "fork"]);
    assert_eq!(read("open_tasks.md"), "# Open Tasks\n\n- Write docs\n");
    assert!(home.cg(&["resume"]).contains("Open tasks:\n- \"Write docs\"\n"));
    assert!(read("session.json").contains("prefix_hit"));
    assert!(home.cg(&["doctor", "memory"]).contains("There is no checkpoint yet. Take a checkpoint."));
    assert_eq!(home.json(&["memdir", "sync"])["files_written"].as_array().unwrap().len(), 12);
    assert_eq!(home.run(&["memdir", "sync", "--workspace", "missing"]).code, 1);
    assert_eq!(git(&shop, &["status", "--porcelain"]), "");
    home.cg(&["session", "delete", &first]);
    assert!(!all_text(&shop.join(".contextgraph")).contains("Write docs"));
    assert!(!home.cg(&["resume"]).contains("Write docs"));
    assert!(home.cg(&["session", "list"]).contains("branch"));
}
