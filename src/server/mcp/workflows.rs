//! The workflow tools. A model cannot open a server's files, so a step comes with the text that it must read.

use cg_actors::operations::Standing;
use cg_domain::{Result, text, workflow::evaluate::Evaluated};
use serde_json::{Map, Value, json};

use super::tools::Call;
use crate::wire::{self, from_value};

const TEXT_CHARS_MAX: usize = 20_000;

impl Call<'_> {
    pub(super) async fn workflow_step(&self, name: &str, arguments: Value) -> Result<Value> {
        let service = self.service;
        let who = self.caller.into();
        let id = self.named_or_latest(&arguments).await?;
        let (standing, wish) = match name {
            "workflow_record" => (
                service.steer(&who, id, from_value::<wire::RecordRequest>(arguments)?.into()).await?,
                Default::default(),
            ),
            _ => (service.run(&who, id).await?, from_value::<wire::RouteRequest>(arguments)?),
        };
        let read = move |it: &Standing, evaluated: Evaluated<'_>| {
            let route = (!evaluated.steps.is_empty()).then(|| wish.resolve(&evaluated)).transpose()?;
            let required = route.iter().filter_map(|route| route.pointer("/resources/required")?.as_array()).flatten();
            let with_text = |location: &Value| {
                let path = location.get("filePath")?.as_str()?;
                Some((
                    path.to_owned(),
                    text::shorten(&String::from_utf8_lossy(&it.provider.files.get(path)?.bytes), TEXT_CHARS_MAX).into(),
                ))
            };
            let files: Map<_, _> = required
                .filter(|it| it.get("readState").is_some_and(|it| it != "current"))
                .filter_map(with_text)
                .collect();
            Ok(
                json!({ "session_id": id, "workflow_id": it.workflow.id, "evaluation": evaluated.evaluation, "route": route, "files": files }),
            )
        };
        service.read_run(standing, read).await
    }
}
