//! `cg policy`.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use cg_domain::{
    core::sha256::Hash,
    orgs::content_policy::{ContentPolicy, POLICY_BYTES_MAX, Rules},
};
use clap::Subcommand;
use serde_json::json;

use crate::{
    cli::{
        connection::connect,
        output::{Output, note, plain, say},
        sessions::bundle,
    },
    wire::{GET_CONTENT_POLICY, PolicyParams, PolicyVersion, SET_CONTENT_POLICY},
};

#[derive(Subcommand)]
pub enum Policy {
    /// Print the policy as YAML
    Show {
        /// An earlier version, by an event's policy_hash
        #[arg(long, value_parser = bundle::hash)]
        hash: Option<Hash>,
    },
    /// Replace the policy
    Set {
        /// YAML or JSON, or - for standard input
        file: PathBuf,
    },
    /// Print a text as it would be stored. The text stays on this machine
    Test {
        /// The default is standard input
        #[arg(allow_hyphen_values = true)]
        text: Option<String>,
        /// Try this policy, and not the org's
        #[arg(long)]
        file: Option<PathBuf>,
    },
}

fn read(path: &Path) -> Result<String> {
    let cannot = || format!("cannot read {}", path.display());
    let file: Box<dyn Read> = match path.as_os_str() == "-" {
        true => Box::new(std::io::stdin()),
        false => Box::new(std::fs::File::open(path).with_context(cannot)?),
    };
    std::io::read_to_string(file.take(2 * POLICY_BYTES_MAX as u64)).with_context(cannot)
}

impl Policy {
    pub fn run(self, out: Output) -> Result<()> {
        match self {
            Self::Show { hash } => out.show(
                &connect()?.call(GET_CONTENT_POLICY).query(&PolicyParams { hash }).send()?,
                |it: PolicyVersion| {
                    note(&it.policy_hash.to_string());
                    say!("{}", plain(it.yaml.trim_end()))
                },
            ),
            Self::Set { file } => {
                let text = read(&file)?;
                let client = connect()?;
                let call = client.call(SET_CONTENT_POLICY).raw_body(text).header("Content-Type", "application/yaml");
                out.show(&call.send()?, |it: PolicyVersion| {
                    say!("The policy is now {}. What is stored already stays as it is.", it.policy_hash)
                })
            }
            Self::Test { text, file } => {
                let policy = match file {
                    Some(file) => ContentPolicy::read(&read(&file)?)?,
                    None => connect()?.call(GET_CONTENT_POLICY).query(&PolicyParams::default()).send()?.parse()?.policy,
                };
                let rules = Rules::new(policy, &[])?;
                let mut text = text.map_or_else(|| std::io::read_to_string(std::io::stdin()), Ok)?;
                let mut masker = rules.masker();
                masker.mask(&mut text);
                out.report(&json!({ "text": text, "masked": masker.found }), || say!("{}", plain(text.trim_end())))
            }
        }
    }
}
