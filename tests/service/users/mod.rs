//! An application's end users.

mod access;
mod assigning;
mod conversations;
mod interfaces;
mod profiles;
mod rights;

use crate::support::{Agent, App};

/// A service, and the first agent of an org, which manages it.
fn application() -> (App, Agent) {
    let app = App::local(&[]);
    let agent = Agent::new(&app.url, &app.register("assistant", "shop", &[]).ok());
    (app, agent)
}

/// The texts of the memories that a caller can list, in alphabetical order.
fn listed(agent: &Agent) -> Vec<String> {
    let mut texts = crate::support::each(&agent.get("/v1/memories").ok(), "/content");
    texts.sort();
    texts
}
