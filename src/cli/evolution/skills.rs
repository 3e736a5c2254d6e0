//! `cg skills` and `cg tools`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use cg_domain::{core::ids::MemoryId, memories::skill::SkillStatus};
use clap::{Args, Subcommand};
use serde_json::json;

use super::skill_export;
use crate::{
    cli::{
        connection::connect,
        options::named,
        output::{Output, counted, facts, line, plain, preview, say},
    },
    client::Client,
    wire::{
        Flag, GET_SKILL, LIST_SKILLS, LIST_TOOLS, OutcomeRequest, PageParams, REPORT_SKILL_OUTCOME, ScopeParams, Skill,
        SkillParams, SkillRequest, ToolFormat, ToolParams, UPDATE_SKILL,
    },
};

#[derive(Subcommand)]
pub enum Skills {
    /// List your org's skills, newest first
    List {
        #[arg(long, ignore_case = true, value_parser = named(SkillStatus::ALL, SkillStatus::as_str))]
        status: Option<SkillStatus>,
        /// Only this scope and those under it
        #[arg(long)]
        scope: Option<String>,
    },
    /// Print a skill, by its id or name
    Show { skill: String },
    /// Say that you have read a skill, and that agents may follow it
    Validate { skill: String },
    /// Say that agents should no longer follow a skill
    Deprecate { skill: String },
    /// Say whether a skill worked
    Outcome {
        skill: String,
        #[arg(value_parser = ["success", "failure"])]
        outcome: String,
    },
    /// Keep a folder of SKILL.md files in step with the validated skills
    Export {
        /// Such as .claude/skills
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Only this scope and those under it
        #[arg(long)]
        scope: Option<String>,
    },
}

fn all(client: &Client) -> Result<Vec<Skill>> {
    client.call(LIST_SKILLS).all_pages(Default::default())?.parse()
}

fn find(client: &Client, skill: &str) -> Result<MemoryId> {
    if let Ok(id) = skill.parse::<MemoryId>() {
        return Ok(id);
    }
    match Vec::from_iter(all(client)?.iter().filter(|it| it.name == skill)).as_slice() {
        [only] => Ok(only.skill_id),
        [] => bail!("no skill is named {skill}; see `cg skills list`"),
        _ => bail!("several skills are named {skill}; give an id from `cg skills list`"),
    }
}

fn describe(it: Skill) -> Result<()> {
    say!("{}  {}", console::style(line(&it.name)).bold(), preview(&it.description))?;
    let uses = counted(it.uses as usize, "use", "uses");
    say!(
        "  {}",
        facts(&[&it.status, &it.kind, &it.scope, &it.agent_name, &uses, &format!("boost {}", it.boost), &it.skill_id])
    )
}

impl Skills {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let set = |skill: String, status: SkillStatus| {
            out.show(
                &client.call(UPDATE_SKILL).id(find(&client, &skill)?).json(&SkillRequest { status }).send()?,
                describe,
            )
        };
        match self {
            Self::List { status, scope } => out.list(
                &client.call(LIST_SKILLS).all_pages((
                    ScopeParams { scope },
                    SkillParams { status },
                    PageParams::default(),
                ))?,
                "No skills.",
                describe,
            ),
            Self::Show { skill } => {
                out.show(&client.call(GET_SKILL).id(find(&client, &skill)?).send()?, |it: Skill| {
                    let front: String =
                        it.front_matter.iter().map(|(name, value)| format!("{name}: {value}\n")).collect();
                    let body = plain(&(front + &it.body));
                    let parameters = it.parameters.clone();
                    describe(it)?;
                    say!("\n{body}")?;
                    parameters.map_or(Ok(()), |schema| say!("\n{}", plain(&format!("{:#}", json!(schema)))))
                })
            }
            Self::Validate { skill } => set(skill, SkillStatus::Validated),
            Self::Deprecate { skill } => set(skill, SkillStatus::Deprecated),
            Self::Outcome { skill, outcome } => {
                let request = OutcomeRequest { success: outcome == "success" };
                out.show(&client.call(REPORT_SKILL_OUTCOME).id(find(&client, &skill)?).json(&request).send()?, describe)
            }
            Self::Export { out: folder, scope } => skill_export::run(
                &client,
                all(&client)?,
                &cg_domain::access::scope::Scope::parse_filter(&scope.unwrap_or_default())?,
                &folder,
                out,
            ),
        }
    }
}

#[derive(Args)]
pub struct Tools {
    #[arg(long, default_value = "openai", ignore_case = true, value_parser = named(ToolFormat::ALL, ToolFormat::as_str))]
    format: ToolFormat,
    /// Add the validated skills of the kinds tool and mcp
    #[arg(long)]
    skills: bool,
}

impl Tools {
    pub fn run(self) -> Result<()> {
        let params = ToolParams { format: Some(self.format), skills: Some(Flag(self.skills)) };
        say!("{:#}", connect()?.call(LIST_TOOLS).query(&(params, ScopeParams::default())).send()?.json)
    }
}
