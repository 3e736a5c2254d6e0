//! What `cg mcp` and the server's MCP endpoint must agree on.

/// Names the project that the MCP client works in.
pub const SCOPE_HEADER: &str = "X-Default-Scope";
/// The key of an x402 payment in a tool call's `_meta`.
pub const PAYMENT_META_KEY: &str = "x402/payment";
