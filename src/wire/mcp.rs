//! What `cg mcp` and the server's MCP endpoint must agree on.

use serde_json::Value;

use super::{Admission::Read, Authentication::KeyForToolCalls, Endpoint};

/// JSON-RPC, in both directions.
pub const MCP: Endpoint<(), (), Value, Value> = Endpoint::post("/mcp").auth(KeyForToolCalls).admission(Read);

/// Names the project that the MCP client works in.
pub const SCOPE_HEADER: &str = "X-Default-Scope";
/// The key of an x402 payment in a tool call's `_meta`.
pub const PAYMENT_META_KEY: &str = "x402/payment";
