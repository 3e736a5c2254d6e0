//! Skills and tool specs.

use cg_domain::{
    access::policy::Visibility,
    core::ids::{AgentId, ClaimId, MemoryId},
    memories::{
        VisibleMemory,
        skill::{SkillKind, SkillStatus},
    },
    named_enum,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::{IntoParams, ToSchema};

use crate::wire::{Flag, OneOf, Time, rounded};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Skill {
    /// Its memory's id.
    pub skill_id: MemoryId,
    /// Attesting this validates the skill.
    pub claim_id: ClaimId,
    pub name: String,
    pub description: String,
    pub kind: SkillKind,
    pub version: String,
    pub body: String,
    /// A JSON Schema.
    #[schema(value_type = Option<Object>)]
    pub parameters: Option<Map<String, Value>>,
    /// The other fields of its `SKILL.md`.
    #[schema(value_type = Object)]
    pub front_matter: Map<String, Value>,
    pub status: SkillStatus,
    pub scope: String,
    pub visibility: Visibility,
    pub agent_id: AgentId,
    pub agent_name: String,
    pub boost: f64,
    pub uses: i32,
    pub created_at: Time,
}

impl Skill {
    pub fn of(memory: &VisibleMemory) -> Option<Self> {
        let skill = memory.skill()?;
        let usage = memory.total_usage();
        Some(Self {
            skill_id: memory.id,
            claim_id: memory.claims.first()?.id,
            name: skill.name,
            description: skill.description,
            kind: skill.kind,
            version: skill.version,
            body: memory.content.clone(),
            parameters: skill.parameters,
            front_matter: skill.front_matter,
            status: skill.status,
            scope: memory.access_attrs.scope.as_str().into(),
            visibility: memory.access_attrs.policy.visibility,
            agent_id: memory.access_attrs.owner.agent,
            agent_name: memory.author_name.clone(),
            boost: rounded(usage.boost),
            uses: usage.uses,
            created_at: Time(memory.created_at),
        })
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams, JsonSchema)]
#[into_params(parameter_in = Query)]
pub struct SkillParams {
    #[schemars(with = "Option<OneOf<SkillStatus>>", description = "List these instead.")]
    pub status: Option<SkillStatus>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SkillRequest {
    /// `validated` needs the scope `review`.
    pub status: SkillStatus,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct OutcomeRequest {
    pub success: bool,
}

named_enum! {
    #[derive(Default)]
    ToolFormat {
        #[default]
        Openai = "openai",
        Anthropic = "anthropic",
        Mcp = "mcp",
    }
}

impl ToolFormat {
    pub fn spec(self, name: &str, description: &str, schema: &Map<String, Value>) -> Value {
        match self {
            Self::Openai => {
                json!({ "type": "function", "function": { "name": name, "description": description, "parameters": schema } })
            }
            Self::Anthropic => json!({ "name": name, "description": description, "input_schema": schema }),
            Self::Mcp => json!({ "name": name, "description": description, "inputSchema": schema }),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ToolParams {
    /// The default is `openai`.
    #[param(inline)]
    pub format: Option<ToolFormat>,
    /// Add the validated skills of the kinds `tool` and `mcp`.
    #[param(value_type = Option<bool>)]
    pub skills: Option<Flag>,
}
