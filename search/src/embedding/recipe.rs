//! How a model was trained to be used: its pooling, and what goes before a question or a passage.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cg_config::{Pooling, Settings};
use serde_json::Value;

const POOLING: &str = "1_Pooling/config.json";
const PROMPTS: &str = "config_sentence_transformers.json";
const MODULES: &str = "modules.json";
/// Where Sentence Transformers records it. A model may lack any of them.
pub const FILES: [&str; 3] = [POOLING, PROMPTS, MODULES];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Recipe {
    pooling: Option<Pooling>,
    query_prefix: Option<String>,
    passage_prefix: Option<String>,
}

impl Recipe {
    pub fn new(settings: &Settings) -> Self {
        Self {
            pooling: settings.embedding_pooling,
            query_prefix: settings.embedding_query_prefix.clone(),
            passage_prefix: settings.embedding_passage_prefix.clone(),
        }
    }

    /// Takes what the settings leave open from the model's own files.
    pub fn completed_from(self, folder: &Path) -> Result<Self> {
        let prompts = read(folder, PROMPTS)?;
        let prompt = |names: &[&str]| {
            let texts = names.iter().filter_map(|name| prompts.get("prompts")?.get(name)?.as_str());
            texts.map(String::from).find(|text| !text.is_empty())
        };
        Ok(Self {
            pooling: if self.pooling.is_some() { self.pooling } else { pooling(&read(folder, POOLING)?)? },
            query_prefix: self.query_prefix.or_else(|| prompt(&["query"])),
            passage_prefix: self.passage_prefix.or_else(|| prompt(&["document", "passage", "corpus"])),
        })
    }

    pub fn pooling(&self) -> Pooling {
        self.pooling.unwrap_or(Pooling::Mean)
    }

    /// Ends with a space, unless it is empty.
    pub fn prefix(&self, is_query: bool) -> String {
        let prefix = if is_query { &self.query_prefix } else { &self.passage_prefix };
        let prefix = prefix.as_deref().map(str::trim_end).filter(|it| !it.is_empty());
        prefix.map(|it| format!("{it} ")).unwrap_or_default()
    }

    /// What sets its stored vectors apart from those of the same model with mean pooling and no prefix.
    pub fn identity(&self) -> String {
        format!("{}{}", if self.pooling() == Pooling::Cls { "cls\n" } else { "" }, self.prefix(false))
    }
}

/// Refuses a model whose vectors need a layer that its main weights lack.
pub fn must_need_no_projection(folder: &Path) -> Result<()> {
    let modules = read(folder, MODULES)?;
    let mut kinds = modules.as_array().into_iter().flatten().filter_map(|module| module.get("type")?.as_str());
    ensure!(!kinds.any(|kind| kind.ends_with("Dense")), "it needs a dense layer after pooling; use an endpoint");
    Ok(())
}

fn pooling(config: &Value) -> Result<Option<Pooling>> {
    let chosen = config.as_object().into_iter().flatten().filter(|(_, value)| **value == true);
    let flagged = chosen.filter_map(|(name, _)| name.strip_prefix("pooling_mode_"));
    match *Vec::from_iter(flagged.chain(config.get("pooling_mode").and_then(Value::as_str))) {
        [] => Ok(None),
        ["mean_tokens" | "mean"] => Ok(Some(Pooling::Mean)),
        ["cls_token" | "cls"] => Ok(Some(Pooling::Cls)),
        ref modes => bail!("it pools by {}, and only mean and cls are run here; use an endpoint", modes.join(" and ")),
    }
}

/// Null if there is no such file.
fn read(folder: &Path, name: &str) -> Result<Value> {
    let path = folder.join(name);
    if !path.exists() {
        return Ok(Value::Null);
    }
    serde_json::from_slice(&std::fs::read(&path)?).with_context(|| format!("{} is no JSON", path.display()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn completed(recipe: Recipe, name: &str, content: Value) -> Result<Recipe> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("1_Pooling")).unwrap();
        std::fs::write(folder.path().join(name), content.to_string()).unwrap();
        recipe.completed_from(folder.path())
    }

    #[test]
    fn pooling_comes_from_the_models_files() {
        let config = json!({ "pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false });
        assert_eq!(completed(Recipe::default(), POOLING, config).unwrap().pooling(), Pooling::Cls);
    }

    #[test]
    fn a_pooling_that_is_not_run_here_is_refused() {
        let error = completed(Recipe::default(), POOLING, json!({ "pooling_mode_max_tokens": true })).unwrap_err();
        assert!(error.to_string().starts_with("it pools by max_tokens"), "{error}");
    }

    #[test]
    fn a_setting_overrides_only_its_own_prefix() {
        let settings = Recipe { query_prefix: Some("ask:".into()), ..Recipe::default() };
        let prompts = json!({ "prompts": { "query": "query: ", "document": "", "passage": "passage: " } });
        let recipe = completed(settings, PROMPTS, prompts).unwrap();
        assert_eq!([true, false].map(|is_query| recipe.prefix(is_query)), ["ask: ", "passage: "]);
    }

    #[test]
    fn mean_pooling_with_no_prefix_leaves_a_models_id_as_it_is() {
        assert_eq!(Recipe { pooling: Some(Pooling::Mean), ..Recipe::default() }.identity(), "");
    }
}
