//! The API's own headers.

pub const AGENT_KEY_HEADER: &str = "X-Agent-Key";
pub const ADMIN_KEY_HEADER: &str = "X-Admin-Key";
/// The end user that a request acts for, percent-encoded.
pub const USER_HEADER: &str = "X-User-Id";
pub const IDEMPOTENCY_KEY_HEADER: &str = "Idempotency-Key";
/// A list is a bare JSON array, so the cursor of its next page travels here.
pub const NEXT_CURSOR_HEADER: &str = "X-Next-Cursor";
/// The caller's id and its count of erasures. When that changes, local copies of its sessions are out of date.
pub const ERASURES_HEADER: &str = "x-erasures";
/// The last event that a stream's reader has seen.
pub const LAST_EVENT_ID_HEADER: &str = "Last-Event-ID";

/// x402: the quote of a 402.
pub const QUOTE_HEADER: &str = "PAYMENT-REQUIRED";
/// x402: the buyer's signed payment.
pub const PAYMENT_HEADER: &str = "PAYMENT-SIGNATURE";
/// x402: the settlement.
pub const RECEIPT_HEADER: &str = "PAYMENT-RESPONSE";
