//! Which tools are listed. A listing costs tokens in every prompt, so it has the daily tools and the sets that are
//! asked for.

use std::sync::Arc;

use cg_domain::{Code, Result, named_enum};
use rmcp::model::Tool;
use serde_json::Value;

use super::tools::{PREFIX, TOOLS};

named_enum! {
    ToolSet {
        /// The arguments in `RARE_ARGUMENTS`.
        Options = "options",
        Sessions = "sessions",
        Workflows = "workflows",
        Evolution = "evolution",
        Trust = "trust",
        Live = "live",
        Payments = "payments",
        All = "all",
    }
}

/// Arguments of the daily tools that are accepted always, and listed only with `options`.
const RARE_ARGUMENTS: [(&str, &str); 6] = [
    ("store", "description occurred_at source_uri stability check_changes tags scope"),
    ("recall", "detail author metadata tags stage min_confidence min_score as_of source_uri"),
    (
        "compile_context",
        "author metadata tags stage min_confidence min_score as_of source_uri since until scope include_other_orgs",
    ),
    ("relate", "scope include_other_orgs"),
    ("watch", "pattern"),
    ("session_event", "data status metadata"),
];

impl ToolSet {
    /// `names` are separated by commas.
    pub fn parse_all(names: &str) -> Result<Vec<Self>> {
        let known = || Vec::from_iter(Self::ALL.iter().map(|it| it.as_str())).join(", ");
        let parse = |name: &str| {
            let found = Self::ALL.iter().copied().find(|it| it.as_str().eq_ignore_ascii_case(name));
            found.ok_or_else(|| Code::InvalidValue.at("tools", format!("must be among {}", known())))
        };
        names.split(',').map(str::trim).filter(|name| !name.is_empty()).map(parse).collect()
    }

    fn tools(self) -> &'static str {
        match self {
            Self::Options | Self::All => "",
            Self::Sessions => "fork diff session_end session_summary session_erase capabilities",
            Self::Workflows => "workflow_next workflow_record",
            Self::Evolution => "feedback link evidence compact dream skills",
            Self::Trust => "history settle review_queue verdicts discover trust profile",
            Self::Live => "unwatch follow unfollow feed",
            Self::Payments => "offers buy purchases",
        }
    }
}

/// A tool that is in no set is a daily one.
pub fn list(sets: &[ToolSet]) -> Vec<Tool> {
    let is_on = |set: ToolSet| sets.contains(&set) || sets.contains(&ToolSet::All);
    let listed = |tool: &Tool| {
        let name = tool.name.strip_prefix(PREFIX)?;
        let set = ToolSet::ALL.iter().find(|set| set.tools().split(' ').any(|it| it == name));
        let mut tool = Some(tool).filter(|_| set.is_none_or(|set| is_on(*set)))?.clone();
        let rare = RARE_ARGUMENTS.iter().find(|(of, _)| *of == name && !is_on(ToolSet::Options));
        if let Some((_, rare)) = rare
            && let Some(Value::Object(arguments)) = Arc::make_mut(&mut tool.input_schema).get_mut("properties")
        {
            arguments.retain(|name, _| rare.split(' ').all(|it| it != name));
        }
        Some(tool)
    };
    TOOLS.iter().filter_map(listed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_daily_tools_are_few() {
        let names = Vec::from_iter(list(&[]).into_iter().map(|it| it.name.replace(PREFIX, ""))).join(" ");
        let daily = "store recall compile_context expand sessions relate supersede forget review watch notifications \
            session_start session_event checkpoint resume";
        assert_eq!(names, daily);
    }

    #[test]
    fn every_rare_argument_exists() {
        for (name, arguments) in RARE_ARGUMENTS {
            let tool = TOOLS.iter().find(|it| it.name == format!("{PREFIX}{name}")).unwrap();
            let unknown =
                Vec::from_iter(arguments.split(' ').filter(|it| tool.input_schema["properties"].get(it).is_none()));
            assert_eq!(unknown, [""; 0], "{name}");
        }
    }
}
