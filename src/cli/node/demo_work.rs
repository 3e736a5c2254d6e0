//! The demo's folder of documents, and a coding session as hooks would record it.

use anyhow::Result;
use serde_json::json;

use crate::{
    client::Client,
    wire::{CAPTURE_SESSION, IMPORT_RECORDS, from_value},
};

const DOCUMENTS: [(&str, &str); 3] = [
    (
        "/shop/docs/runbooks/payment-gateway.md",
        "# Payment Gateway\n\n## When it is slow\n\nOnce five calls in a row reach the timeout, the Checkout Service \
         opens its **circuit breaker** and queues new orders.\n\n1. Check the gateway's status page.\n2. Run \
         `shopctl breaker status`.\n3. Do not raise the timeout: requests then pile up.\n\n## Refunds\n\nA refund is \
         written to the Order Ledger first, and sent to the Payment Gateway within a minute.",
    ),
    (
        "/shop/docs/runbooks/order-ledger.md",
        "# Order Ledger\n\n## Restoring a backup\n\nStop the Checkout Service before a restore.\n\n| Step | Command |\n\
         |---|---|\n| List the backups | `shopctl ledger backups` |\n| Restore one | `shopctl ledger restore ID` |",
    ),
    (
        "/shop/docs/onboarding.md",
        "# Onboarding\n\nRun `make dev` to start the shop with test data. Test cards never reach the Payment Gateway.",
    ),
];

pub fn import_documents(owner: &Client) -> Result<()> {
    let records = DOCUMENTS.map(|(path, content)| json!({ "path": path, "content": content }));
    let request = json!({ "format": "files", "records": records, "scope": "shop", "visibility": "org" });
    owner.call(IMPORT_RECORDS).json(&from_value(request)?).send().map(drop)
}

pub fn record_coding_session(owner: &Client) -> Result<()> {
    let test = |status: &str, output: &str| {
        let metadata = json!({ "output": output });
        json!({ "event_type": "command", "content": "cargo test refund", "status": status, "metadata": metadata })
    };
    let answer = "The refund test passes now. It failed because `split_refund` rounded each part **down**, so a refund \
        of 10.00 in three parts lost a cent.\n\nThe last part now takes the remainder.";
    let events = json!([
        { "event_type": "user_prompt", "content": "The refund test fails for orders with three items. Find out why." },
        test("failed", "test refund::three_parts ... FAILED\n  left: 999\n right: 1000"),
        { "event_type": "file_change", "metadata": { "path": "checkout/src/refund.rs" } },
        test("succeeded", "test result: ok. 14 passed; 0 failed"),
        { "event_type": "turn_end", "content": answer },
    ]);
    let session = json!({ "title": "Find the lost cent in refunds", "scope": "shop", "source": "claude-code" });
    let request = json!({ "tool_session": "demo", "session": session, "events": events });
    owner.call(CAPTURE_SESSION).json(&from_value(request)?).send().map(drop)
}
