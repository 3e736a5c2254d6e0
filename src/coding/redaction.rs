//! The org's own masking rules as the service last gave them, so that nothing they match is ever spooled.

use anyhow::Result;
use cg_domain::orgs::content_policy::{ContentPolicy, Redact, Rules};

use super::project::Project;
use crate::local::files;

const FILE: &str = "redact.json";

/// The built-in rules always apply on this machine.
pub fn saved(project: &Project) -> Result<Rules> {
    let redact = files::read_json::<Redact>(&project.state(FILE)).ok().flatten().unwrap_or_default();
    Ok(Rules::new(ContentPolicy { redact: Redact { builtin: true, ..redact }, ..ContentPolicy::default() }, &[])?)
}

pub fn keep(project: &Project, known: &Rules, current: &Redact) -> Result<()> {
    if known.policy.redact == (Redact { builtin: true, ..current.clone() }) {
        return Ok(());
    }
    files::write_json(&project.state(FILE), current)
}
