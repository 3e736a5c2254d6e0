//! Set-up that the tests of this folder share.

use crate::support::{Agent, each};

pub fn scopes(agent: &Agent) -> String {
    each(&agent.get("/v1/agents/me").ok()["key"]["scopes"], "").join(" ")
}
