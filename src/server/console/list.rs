//! Searching, filtering and paging, for every list. A list's address has `q`, `state` and `cursor`.

use cg_domain::{
    Result,
    core::paging::{Page, PageRequest},
};

use super::PageContext;

pub const PAGE_SIZE: usize = 30;
/// How many pages are read for one page of matches. The next page goes on from there.
const SCANNED_PAGES_MAX: usize = 40;

/// One page of a list.
pub struct Listing<T> {
    pub items: Vec<T>,
    /// The next page's address.
    pub next: Option<String>,
}

impl<T> Listing<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Listing<U> {
        Listing { items: self.items.into_iter().map(convert).collect(), next: self.next }
    }

    /// Pages a list that is held whole.
    pub fn of_all(ctx: &PageContext, all: Vec<T>, keep: impl Fn(&T) -> bool) -> Result<Self> {
        let offset = offset(ctx)?;
        let mut matches = all.into_iter().filter(keep).skip(offset);
        let items = matches.by_ref().take(PAGE_SIZE).collect();
        Ok(Self { items, next: matches.next().map(|_| ctx.url_with("cursor", offset.saturating_add(PAGE_SIZE))) })
    }

    /// Pages a list that the service pages by key.
    pub async fn of_pages(
        ctx: &PageContext,
        size: usize,
        fetch: impl AsyncFn(PageRequest) -> Result<Page<T>>,
        keep: impl Fn(&T) -> bool,
    ) -> Result<Self> {
        let fetch_after = async |cursor: String| {
            let page = fetch(PageRequest::parse(None, size, Some(&cursor))?).await?;
            Ok((page.items, page.next.map(|next| next.to_string())))
        };
        Self::scan(ctx, size, fetch_after, keep).await
    }

    /// Reads pages until `size` items match. `fetch` takes a cursor, empty at first, and returns the next one.
    pub async fn scan(
        ctx: &PageContext,
        size: usize,
        fetch: impl AsyncFn(String) -> Result<(Vec<T>, Option<String>)>,
        keep: impl Fn(&T) -> bool,
    ) -> Result<Self> {
        let mut items = Vec::new();
        let mut next = Some(ctx.query.get("cursor").to_owned());
        for _ in 0..SCANNED_PAGES_MAX {
            let Some(cursor) = next.take_if(|_| items.len() < size) else { break };
            let (fetched, following) = fetch(cursor).await?;
            let is_cut_short = fetched.len() < size;
            items.extend(fetched.into_iter().filter(&keep));
            next = following;
            // The service ends a page of long items early, and the console must not undo that bound.
            if is_cut_short && !items.is_empty() {
                break;
            }
        }
        Ok(Self { items, next: next.map(|cursor| ctx.url_with("cursor", cursor)) })
    }
}

/// How many items come before this page, in a list that is paged by position.
pub fn offset(ctx: &PageContext) -> Result<usize> {
    Ok(ctx.query.number("cursor")?.unwrap_or(0))
}

impl PageContext {
    pub fn is_filtered(&self) -> bool {
        self.query.given("q").or(self.query.given("state")).is_some()
    }

    /// Whether a row is in the chosen state, and has every word of the search in one of its texts.
    pub fn matches(&self, texts: &[&str], state: &str) -> bool {
        let has_words = |search: &str| {
            let text = texts.join("\n").to_lowercase();
            search.to_lowercase().split_whitespace().all(|word| text.contains(word))
        };
        self.query.given("state").is_none_or(|chosen| chosen == state) && self.query.given("q").is_none_or(has_words)
    }
}
