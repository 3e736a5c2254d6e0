//! Options that several commands share.

use std::{
    fs::File,
    io::{IsTerminal, Read, stdin},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use cg_domain::{
    access::policy::Visibility,
    core::limits::{BODY_BYTES_MAX, CONTENT_CHARS_MAX},
    memories::attributes::Stage,
};
use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use console::Term;
use serde_json::Value;

use super::output::line;
use crate::{
    client::Client,
    wire::{FilterFields, Filters, Flag, LIST_MEMORIES, MemoryParams, PageParams, ReadParams, WindowParams},
};

/// Adds the fields of `more` to `object`.
pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}

/// Has the user type `name` before `what` is erased.
pub fn confirm(yes: bool, what: &str, name: &str) -> Result<()> {
    if !yes {
        ensure!(stdin().is_terminal(), "this erases {what} for good; add --yes to go ahead");
        let typed = ask(&format!("This erases {what} for good. Type {} to go ahead: ", line(name)), false)?;
        ensure!(typed.trim() == name, "that was not the name, so nothing was erased");
    }
    Ok(())
}

/// A line from the terminal, or from what is piped in.
pub fn ask(question: &str, is_secret: bool) -> Result<String> {
    let mut answer = String::new();
    if stdin().is_terminal() {
        Term::stderr().write_str(question)?;
    }
    if stdin().is_terminal() && is_secret {
        answer = Term::stderr().read_secure_line()?;
    } else {
        stdin().read_line(&mut answer)?;
    }
    Ok(answer.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}

#[derive(Args)]
pub struct TextArgs {
    /// The text. With none, or `-`, it is read from standard input
    #[arg(conflicts_with = "file", allow_hyphen_values = true)]
    text: Option<String>,
    /// Read the text from a UTF-8 file
    #[arg(short, long)]
    pub file: Option<PathBuf>,
}

impl TextArgs {
    pub fn read(&self) -> Result<String> {
        let (source, name): (Box<dyn Read>, _) = match (&self.file, self.text.as_deref()) {
            (Some(path), _) => {
                let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
                (Box::new(file), path.display().to_string())
            }
            (None, Some(text)) if text != "-" => {
                ensure!(!text.starts_with("--") || text.contains(' '), "there is no option {text}");
                return Ok(text.to_owned());
            }
            (None, text) => {
                ensure!(text.is_some() || !stdin().is_terminal(), "give the text, or --file, or pipe it in");
                (Box::new(stdin()), "standard input".to_owned())
            }
        };
        let mut bytes = Vec::new();
        source.take(BODY_BYTES_MAX as u64).read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
        ensure!(bytes.len() < BODY_BYTES_MAX, "{name} is too long: a memory may have {CONTENT_CHARS_MAX} characters");
        String::from_utf8(bytes).ok().with_context(|| format!("{name} is not UTF-8 text; save it as UTF-8"))
    }
}

#[derive(Args)]
pub struct PolicyArgs {
    /// Who may read
    #[arg(long, ignore_case = true, value_parser = named(Visibility::ALL, Visibility::as_str))]
    visibility: Option<Visibility>,
    /// Whom to share with: teammates' names or emails, agent ids or org ids. Implies `--visibility shared`
    #[arg(long, visible_alias = "share-with", value_delimiter = ',', value_name = "ID,ID")]
    access_list: Option<Vec<String>>,
    /// What other orgs must pay to read
    #[arg(long, value_parser = finite)]
    price: Option<f64>,
}

/// Reads one of an enum's names, which the help lists.
pub fn named<T>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + std::str::FromStr<Err: Into<Box<dyn std::error::Error + Send + Sync>>> + 'static,
{
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(|name| name.parse::<T>())
}

/// Refuses infinity and NaN, which JSON would send as null, meaning "not set".
pub fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number such as 0.5")
}

impl PolicyArgs {
    pub fn is_empty(&self) -> bool {
        self.visibility.is_none() && self.access_list.is_none() && self.price.is_none()
    }

    pub fn parse(&self) -> Result<Access> {
        let visibility = self.visibility.or(self.access_list.as_ref().map(|_| Visibility::Shared));
        ensure!(
            self.access_list.is_none() || visibility == Some(Visibility::Shared),
            "an access list needs --visibility shared"
        );
        Ok(Access { visibility, access_list: self.access_list.clone(), price: self.price })
    }
}

/// The checked form of [`PolicyArgs`].
pub struct Access {
    pub visibility: Option<Visibility>,
    pub access_list: Option<Vec<String>>,
    pub price: Option<f64>,
}

/// A file becomes its absolute path, so that `notes.md` in two folders gives two sources.
pub fn source_uri(given: &str) -> String {
    Path::new(given)
        .canonicalize()
        .ok()
        .filter(|path| path.is_file())
        .map_or_else(|| given.into(), |path| path.display().to_string())
}

/// The canonical path of a file or folder, which need not exist any more.
pub fn full_path(given: &str) -> Option<String> {
    let path = std::path::absolute(given).ok()?;
    let full = path.ancestors().find_map(|it| Some(it.canonicalize().ok()?.join(path.strip_prefix(it).ok()?)))?;
    Some(full.components().as_path().display().to_string())
}

/// Resolves a `--source` filter. It may be a relative path or any other name, so this asks the service which of the two
/// forms is stored.
fn stored_source(client: &Client, given: &str) -> Result<String> {
    let Some(path) =
        full_path(given).filter(|path| path != given && !given.trim().is_empty() && !given.contains("://"))
    else {
        return Ok(given.into());
    };
    let is_stored = |source: &str| {
        let filter =
            MemoryParams { source_uri: Some(source.into()), include_inactive: Some(Flag(true)), ..Default::default() };
        anyhow::Ok(
            !client.call(LIST_MEMORIES).query(&(filter, ReadParams::default(), first_items(1))).send()?.is_empty(),
        )
    };
    let is_path = if Path::new(given).exists() {
        is_stored(&path)? || !is_stored(given)?
    } else {
        !is_stored(given)? && is_stored(&path)?
    };
    Ok(if is_path { path } else { given.into() })
}

#[derive(Args)]
pub struct ReadScopeArgs {
    /// Only this scope and those under it
    #[arg(long)]
    pub scope: Option<String>,
    /// Leave out what other orgs publish or share
    #[arg(long)]
    own_org: bool,
}

impl ReadScopeArgs {
    pub fn include_other_orgs(&self) -> Option<bool> {
        self.own_org.then_some(false)
    }

    pub fn params(&self) -> ReadParams {
        ReadParams {
            scope: self.scope.clone(),
            include_unscoped: None,
            include_other_orgs: self.include_other_orgs().map(Flag),
        }
    }

    pub fn filters(&self) -> FilterFields {
        FilterFields { scope: self.scope.clone(), include_other_orgs: self.include_other_orgs(), ..Default::default() }
    }
}

#[derive(Args)]
pub struct OriginArgs {
    /// Only memories with this source, or from under this folder
    #[arg(long, value_name = "URI")]
    source: Option<String>,
    /// Only memories that occurred on or after this date
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Only memories that occurred before this date
    #[arg(long, visible_alias = "before", value_name = "DATE")]
    until: Option<String>,
}

impl OriginArgs {
    pub fn given(&self) -> impl Iterator<Item = &str> {
        [&self.source, &self.since, &self.until].into_iter().filter_map(Option::as_deref)
    }

    pub fn params(&self, client: &Client) -> Result<MemoryParams> {
        let source_uri = self.source.as_deref().map(|given| stored_source(client, given)).transpose()?;
        Ok(MemoryParams {
            only_users: None,
            include_inactive: None,
            source_uri,
            since: self.since.clone(),
            until: self.until.clone(),
        })
    }
}

#[derive(Args)]
pub struct FilterArgs {
    #[command(flatten)]
    read_scope: ReadScopeArgs,
    #[command(flatten)]
    origin: OriginArgs,
    /// Answer as if nothing had occurred after this date
    #[arg(long, value_name = "DATE")]
    as_of: Option<String>,
    /// Only this agent's memories, by id or name
    #[arg(long)]
    author: Option<String>,
    /// Only memories with this metadata; may be repeated
    #[arg(long = "meta", value_name = "KEY=VALUE", value_parser = pair)]
    metadata: Vec<(String, String)>,
    /// Only memories with this tag; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Only items of this stage
    #[arg(long, ignore_case = true, value_parser = named(Stage::ALL, Stage::as_str))]
    stage: Option<Stage>,
    /// Only memories of this confidence or more
    #[arg(long, value_name = "0..1", value_parser = finite)]
    min_confidence: Option<f64>,
    /// Only hits of this score or more; 0.55 keeps the good ones
    #[arg(long, value_name = "0..1", value_parser = finite)]
    min_score: Option<f64>,
    /// Also the hypotheses of dreams that nobody has attested
    #[arg(long)]
    hypotheses: bool,
    /// Have the LLM order the first hits, if your org has opted in to it
    #[arg(long)]
    rerank: bool,
}

impl FilterArgs {
    pub fn filters(&self, client: &Client) -> Result<Filters> {
        let MemoryParams { source_uri, since, until, .. } = self.origin.params(client)?;
        let fields = FilterFields {
            source_uri,
            since,
            until,
            as_of: self.as_of.clone(),
            author: self.author.clone(),
            metadata: Some(self.metadata.iter().cloned().collect()),
            tags: Some(self.tags.clone()),
            stage: self.stage,
            min_confidence: self.min_confidence,
            min_score: self.min_score,
            include_hypotheses: Some(self.hypotheses),
            rerank: Some(self.rerank),
            ..self.read_scope.filters()
        };
        Ok(fields.into())
    }
}

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("expected KEY=VALUE")
}

#[derive(Args)]
pub struct CursorPaging {
    /// How many to show
    #[arg(short = 'n', long, default_value_t = 20)]
    limit: u32,
    /// Go on from an earlier page
    #[arg(long)]
    cursor: Option<String>,
}

impl CursorPaging {
    pub fn params(&self) -> PageParams {
        PageParams { limit: Some(self.limit.into()), cursor: self.cursor.clone() }
    }
}

pub fn first_items(count: i64) -> PageParams {
    PageParams { limit: Some(count), cursor: None }
}

#[derive(Args)]
pub struct OffsetPaging {
    /// How many to show, up to 100
    #[arg(short = 'n', long, default_value_t = 20)]
    limit: u32,
    /// How many to pass over
    #[arg(long, default_value_t = 0)]
    offset: u32,
}

impl OffsetPaging {
    pub fn params(&self) -> WindowParams {
        WindowParams { limit: Some(self.limit.into()), offset: Some(self.offset.into()) }
    }
}
