//! A provider's own test files.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Object, Result, evaluate::GivenState, route::Locator};

/// Each expectation with the JSON pointer to its actual value. The field after `*` is taken from each item of a list.
const EXPECTATION_POINTERS: &[(&str, &str)] = &[
    ("statusCode", "/evaluation/statusCode"),
    ("outcome", "/evaluation/outcome"),
    ("primaryNode", "/evaluation/primaryRoute/node"),
    ("primaryReasonCode", "/evaluation/primaryRoute/reasonCode"),
    ("availability", "/evaluation/primaryRoute/availability"),
    ("alternativeNodes", "/evaluation/alternativeRoutes*node"),
    ("diagnosticsInclude", "/evaluation/diagnostics*code"),
    ("command", "/route/commandPlan/0/command"),
    ("handler", "/route/commandPlan/0/handler"),
    ("requiredResources", "/route/resources/required*id"),
    ("recommendedResources", "/route/resources/recommended*id"),
    ("recordNode", "/route/afterAction/recordNode"),
    ("gateResolution", "/route/gate/resolution"),
    ("inspectionCommand", "/route/gate/inspectionAction/commandPlan/0/command"),
    ("inspectionHandler", "/route/gate/inspectionAction/commandPlan/0/handler"),
    ("inspectionSkill", "/route/gate/inspectionAction/action/skill/id"),
    ("inspectionInputSchema", "/route/gate/inspectionAction/action/inputSchema/id"),
    ("resolutionCommand", "/route/gate/resolutionAction/commandPlan/0/command"),
    ("resolutionHandler", "/route/gate/resolutionAction/commandPlan/0/handler"),
    ("resolutionSkill", "/route/gate/resolutionAction/action/skill/id"),
    ("resolutionInputSchema", "/route/gate/resolutionAction/action/inputSchema/id"),
];

/// Each expectation's name, and whether its value is a list.
pub(super) fn expectations() -> impl Iterator<Item = (&'static str, bool)> {
    EXPECTATION_POINTERS.iter().map(|(name, place)| (*name, place.contains('*')))
}

#[derive(Debug, Deserialize)]
pub struct Case {
    pub name: String,
    graph: String,
    entry: String,
    #[serde(default)]
    state: GivenState,
    expect: Object,
}

impl Case {
    /// Empty if it passes.
    pub fn failures(&self, provider: &super::provider::Provider, locator: &Locator<'_>) -> Result<Vec<String>> {
        let state = self.state.read()?;
        let evaluated = provider.evaluate(&self.graph, &self.entry, &state)?;
        let all = json!({ "evaluation": evaluated.evaluation, "route": evaluated.route(None, locator).ok() });
        let failure = |(name, place): &(&str, &str)| {
            let expected = self.expect.get(*name)?;
            let (place, field) = place.split_once('*').unwrap_or((place, ""));
            let found = match all.pointer(place).cloned().unwrap_or_default() {
                Value::Array(items) => items.iter().filter_map(|it| it.get(field).cloned()).collect(),
                other => other,
            };
            let includes = |(found, expected): (&Vec<Value>, &Vec<Value>)| expected.iter().all(|it| found.contains(it));
            let holds = found == *expected
                || (*name == "diagnosticsInclude" && found.as_array().zip(expected.as_array()).is_some_and(includes));
            (!holds).then(|| format!("{name}: expected {expected}, got {found}"))
        };
        Ok(EXPECTATION_POINTERS.iter().filter_map(failure).collect())
    }
}
