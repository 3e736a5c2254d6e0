//! The HTTP API's contract, shared by the server and the client: each feature's endpoints, requests and replies.
//!
//! Most replies copy their fields from the domain's types, so that a new domain field stays out of the API. Some domain
//! types, such as enums, ids and `EventRequest`, are sent as they are; a change to one shows in `docs/openapi.json`.

mod common;
mod endpoint;
mod evolution;
mod federation;
mod headers;
mod identity;
mod imports;
mod json;
mod live;
mod mcp;
mod memories;
mod node;
mod orgs;
mod payments;
mod problem;
mod recall;
mod sessions;
mod trust;
mod users;
mod workflows;

pub use common::*;
pub use endpoint::*;
pub use evolution::*;
pub use federation::*;
pub use headers::*;
pub use identity::*;
pub use imports::*;
pub use json::*;
pub use live::*;
pub use mcp::*;
pub use memories::*;
pub use node::*;
pub use orgs::*;
pub use payments::*;
pub use problem::*;
pub use recall::*;
pub use sessions::*;
pub use trust::*;
pub use users::*;
pub use workflows::*;
