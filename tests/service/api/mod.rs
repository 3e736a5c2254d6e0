//! What holds across all routes, and the protocols and SDKs that reach them.

mod a2a;
mod bad_input;
mod documentation;
mod limits;
mod mcp;
mod pagination;
mod permissions;
mod sdks;
