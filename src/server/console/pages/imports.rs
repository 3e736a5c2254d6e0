//! What the visitor has imported, by folder, and removing it.

use std::collections::BTreeMap;

use cg_domain::{
    core::{source_filter, time::Timestamp},
    memories::filters::OriginFilter,
};
use cg_service::{
    imports::{self, ImportedSource},
    memories::{self, ForgetFilter},
};

use super::prelude::*;

const SOURCES_MAX: usize = 50_000;
const SAMPLE_ITEMS: usize = 5;

/// A file, or a folder with all that is under it.
struct Entry {
    path: String,
    /// The folders that all of its files are in, outermost first. Empty for a single file.
    folders: Vec<String>,
    files: usize,
    memories: i64,
    imported_at: Timestamp,
}

#[derive(Template)]
#[template(path = "sources.html")]
struct Sources<'a> {
    ctx: &'a PageContext,
    folder: &'a str,
    list: Listing<Entry>,
    is_cut: bool,
}

impl Sources<'_> {
    fn name(&self, entry: &Entry) -> String {
        entry.path.strip_prefix(self.folder).unwrap_or(&entry.path).if_empty("No source")
    }
}

/// The folders of `source` that lie under `parent`, outermost first.
fn folders_under(parent: &str, source: &str) -> Vec<String> {
    let is_between = |it: &String| it.len() > parent.len().max(1) && source.starts_with(it.as_str());
    source_filter::keys(source).into_iter().filter(|it| it.ends_with('/')).filter(is_between).collect()
}

/// Groups sources by the folder that comes next, and names each group by the innermost folder that its files share.
fn entries(parent: &str, sources: Vec<ImportedSource>, is_flat: bool) -> Vec<Entry> {
    let mut files = BTreeMap::<_, (i64, Timestamp)>::new();
    for source in sources {
        let (memories, imported_at) = files.entry(source.source).or_default();
        *memories += source.memories;
        *imported_at = source.imported_at.max(*imported_at);
    }
    let mut groups = BTreeMap::<String, Entry>::new();
    for (path, (memories, imported_at)) in files {
        let folders = if is_flat { Vec::new() } else { folders_under(parent, &path) };
        let new = Entry { path: path.clone(), folders: Vec::new(), files: 0, memories: 0, imported_at };
        let group = groups.entry(folders.first().cloned().unwrap_or(path)).or_insert(new);
        if group.files == 0 {
            group.folders = folders;
        } else {
            group.folders.retain(|folder| folders.contains(folder));
            group.path = group.folders.last().cloned().unwrap_or_default();
        }
        group.files += 1;
        group.memories += memories;
        group.imported_at = imported_at.max(group.imported_at);
    }
    groups.into_values().collect()
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let folder = ctx.query.get("folder");
    let (sources, next) =
        imports::list_sources(&ctx.service, ctx.caller()?, folder, &Default::default(), SOURCES_MAX).await?;
    let all = entries(folder, sources, ctx.is_filtered());
    let list = Listing::of_all(ctx, all, |entry| ctx.matches(&[&entry.path], ""))?;
    render(Sources { ctx, folder, list, is_cut: next.is_some() })
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    if action != "remove" {
        return no_action(ctx, action).await;
    }
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let source = ctx.form.get("id");
    let origin = OriginFilter::parse(Some(source.into()), None, None)?;
    let filter = ForgetFilter { scope: Default::default(), origin, include_teammates: false, dry_run: true };
    let preview = memories::forget_matching(service, caller, &filter).await?;
    if preview.matched == 0 {
        return refuse("you have no memory from this source, so nothing was deleted");
    }
    let question = Question::new(format!("Delete {} from {source} for good?", preview.matched.of("memory")))
        .effect("That count includes archived versions. The files themselves are not touched.")
        .effect("A later import leaves this text out, unless it is run with --restore-deleted.")
        .counting(preview.not_deletable, "memory", "{} of other authors from this source will stay.")
        .counting(preview.erased_events, "session event", "{} with the same text will be erased.")
        .hiding_derived(preview.derived);
    ctx.confirm(question.showing(preview.sample.iter().take(SAMPLE_ITEMS).map(|it| it.content.excerpt())))?;
    let forgotten = memories::forget_matching(service, caller, &ForgetFilter { dry_run: false, ..filter }).await?;
    let deleted = format!("Deleted {} from {source}.", forgotten.deleted.of("memory"));
    match forgotten.matched.saturating_sub(forgotten.deleted) {
        0 => done(deleted),
        left => {
            let message = format!("{deleted} Remove it again for the other {}.", left.grouped());
            Receipt { is_partial: true, ..Receipt::new(message) }.done()
        }
    }
}
