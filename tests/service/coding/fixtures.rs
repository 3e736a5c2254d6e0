//! Set-up that the tests of this folder share.

use crate::support::{App, Home};

pub fn home_of(app: &App) -> Home {
    Home::new(&[("CG_SERVER_URL", &app.url), ("CG_AGENT_KEY", &app.agent("alice", "acme").key)])
}
