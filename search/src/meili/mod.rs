//! Meilisearch: one index for all tenants, which proposes memories when an org's memory index is not loaded.
//!
//! Each log's cursor is a document in the index, written with the entries. So readers can tell when the index is wiped,
//! restored or behind, and take the rest from the log.

mod entry;
mod http;

use std::time::Duration;

use anyhow::{Result, bail};
use cg_domain::{
    access::ReadContext,
    core::ids::MemoryId,
    recall::{filter::RecallFilter, question::Question},
};
pub use entry::MeiliDocument;
use http::Http;
use meilisearch_sdk::{
    client::Client,
    errors::{Error, ErrorCode},
    indexes::Index,
    search::{MatchingStrategies, SearchQuery, Selectors},
    settings::{PaginationSetting, Settings, TypoToleranceSettings},
    task_info::TaskInfo,
    tasks::Task,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{LogSource, Partition, breaker::Breaker};

/// Part of the index's name. Raise it when terms or entries change, and the index is built anew.
const ENTRY_FORMAT: u8 = 5;
const SEARCH_TIMEOUT: Duration = Duration::from_secs(1);
const WRITE_TIMEOUT: Duration = Duration::from_secs(20);
/// Meilisearch refuses a request of more than 100 MB, and entries can be many times the size of their texts.
const REQUEST_BYTES_MAX: usize = 32 << 20;
const TASK_POLL: Duration = Duration::from_millis(25);
/// Meilisearch reads only the first ten words of a query.
const QUERY_TERMS_MAX: usize = 10;
const SINGLE_TERMS_MAX: usize = 16;
const HITS_PER_TERM: usize = 40;
const HITS_PER_SUBQUERY: usize = 60;
/// Meilisearch counts only 1,000 hits by default, which would make all common terms look equally rare.
const COUNTED_HITS_MAX: usize = 100_000_000;
const SUBQUERIES: usize = 4;
const EPOCH_ID: &str = "epoch";

pub struct Meili {
    reader: Client<Http>,
    writer: Client<Http>,
    name: String,
    /// The index's names under earlier values of `ENTRY_FORMAT`.
    former_names: Vec<String>,
    breaker: Breaker,
}

/// The fields that we read from any document of the index.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    id: String,
    #[serde(skip_serializing)]
    memory: Option<MemoryId>,
    /// Changes each time the index is created. A cursor from another epoch is invalid.
    epoch: String,
    seq: i64,
}

/// The memories that Meilisearch found for a question.
#[derive(Debug, Default)]
pub struct Proposed {
    pub memories: Vec<MemoryId>,
    /// The hits reflect the log up to this sequence number.
    pub cursor: i64,
}

fn cursor_id(source: &LogSource) -> String {
    format!("cursor-{}", entry::kind(source))
}

impl Meili {
    /// `instance` sets this installation's index apart.
    pub fn new(url: &str, key: Option<&str>, instance: &str) -> Result<Self> {
        if !reqwest::Url::parse(url).is_ok_and(|url| url.scheme().starts_with("http")) {
            bail!("bad setting: `meili_url` must look like http://host:7700");
        }
        let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).no_proxy().build()?;
        let with = |timeout| {
            Client::new_with_client(
                url.trim_end_matches('/'),
                key,
                Http { client: client.clone(), key: key.map(Into::into), timeout },
            )
        };
        Ok(Self {
            reader: with(SEARCH_TIMEOUT),
            writer: with(WRITE_TIMEOUT),
            name: format!("cg-{ENTRY_FORMAT}-{instance}"),
            former_names: (1..ENTRY_FORMAT).map(|format| format!("cg-{format}-{instance}")).collect(),
            breaker: Breaker::default(),
        })
    }

    fn index(&self) -> Index<Http> {
        self.writer.index(&self.name)
    }

    /// Runs each `(field, words, filter, limit)`, and gives each one's hits with their estimated number.
    async fn search(&self, queries: &[(&str, String, &str, usize)]) -> Result<Vec<(Vec<Record>, usize)>> {
        if self.breaker.is_open() {
            bail!("it has just failed");
        }
        let index = self.reader.index(&self.name);
        let fields: Vec<_> = queries.iter().map(|query| [query.0]).collect();
        let mut all = self.reader.multi_search();
        for ((_, words, expression, limit), field) in queries.iter().zip(&fields) {
            let mut query = SearchQuery::new(&index);
            query.with_query(words).with_filter(expression).with_limit(*limit).with_attributes_to_search_on(field);
            query
                .with_matching_strategy(MatchingStrategies::LAST)
                .with_attributes_to_retrieve(Selectors::Some(&["id", "memory", "epoch", "seq"]));
            all.with_search_query(query.build());
        }
        let results = all.execute::<Record>().await.inspect_err(|_| self.breaker.trip())?.results;
        Ok(results
            .into_iter()
            .map(|it| (it.hits.into_iter().map(|hit| hit.result).collect(), it.estimated_total_hits.unwrap_or(0)))
            .collect())
    }

    /// Meilisearch has no OR, and a query's first word must match. So each term is queried alone, which also shows how
    /// rare it is. Then a few queries combine the terms, rarest first, each dropping the previous query's first word.
    pub async fn propose(
        &self,
        partition: &Partition,
        of_peers: bool,
        read_context: &ReadContext,
        question: &Question,
        filter: &RecallFilter,
    ) -> Result<Proposed> {
        let expression = entry::filter(partition, read_context, filter) + &entry::and_origin(of_peers);
        let cursor_filter = format!("id IN [{EPOCH_ID}, {}]", cursor_id(&partition.source));
        let mut keywords: Vec<_> = question.keywords.iter().collect();
        keywords.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let variants = keywords.iter().filter_map(|keyword| keyword.variant);
        let terms: Vec<_> = question
            .dates
            .days
            .iter()
            .copied()
            .chain(keywords.iter().map(|keyword| keyword.term))
            .chain(variants)
            .take(SINGLE_TERMS_MAX)
            .map(entry::token)
            .collect();
        let singles = terms.iter().map(|term| ("terms", term.clone(), expression.as_str(), HITS_PER_TERM));
        // The cursor is read first, so that the hits are at least as new as it says.
        let mut results = self
            .search(
                &[("terms", String::new(), cursor_filter.as_str(), 2)].into_iter().chain(singles).collect::<Vec<_>>(),
            )
            .await?
            .into_iter();
        let cursor = match results.next().map(|(records, _)| records).as_deref() {
            Some([one, other]) if one.epoch == other.epoch => one.seq.max(other.seq),
            _ => 0,
        };
        let mut found: Vec<_> = results.collect();
        let mut by_rarity: Vec<_> =
            found.iter().map(|(_, count)| *count).zip(&terms).filter(|(count, _)| *count > 0).collect();
        by_rarity.sort();
        if by_rarity.iter().any(|(count, _)| *count > HITS_PER_TERM) && by_rarity.len() > 1 {
            let words = |first| {
                by_rarity
                    .iter()
                    .skip(first)
                    .take(QUERY_TERMS_MAX)
                    .map(|(_, term)| term.as_str())
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            let subqueries = (0..SUBQUERIES.min(by_rarity.len() - 1))
                .map(|first| ("terms", words(first), expression.as_str(), HITS_PER_SUBQUERY));
            let more = self.search(&subqueries.collect::<Vec<_>>()).await?;
            found.extend(more);
        }
        Ok(Proposed {
            memories: found.into_iter().flat_map(|(hits, _)| hits).filter_map(|hit| hit.memory).collect(),
            cursor,
        })
    }

    /// A few memories that contain one of `words`, exactly, as a prefix or with a typo.
    pub async fn spelled_like(
        &self,
        partition: &Partition,
        read_context: &ReadContext,
        words: &[String],
    ) -> Result<Vec<MemoryId>> {
        let expression = entry::filter(partition, read_context, &RecallFilter::default());
        let found = self
            .search(&words.iter().map(|word| ("words", word.clone(), expression.as_str(), 3)).collect::<Vec<_>>())
            .await?;
        Ok(found.into_iter().flat_map(|(hits, _)| hits).filter_map(|hit| hit.memory).collect())
    }

    async fn record(&self, id: &str) -> Result<Option<Record>> {
        match self.index().get_document(id).await {
            Err(Error::Meilisearch(error))
                if matches!(error.error_code, ErrorCode::DocumentNotFound | ErrorCode::IndexNotFound) =>
            {
                Ok(None)
            }
            found => Ok(Some(found?)),
        }
    }

    /// `None` when the index has not been set up.
    pub async fn epoch(&self) -> Result<Option<String>> {
        Ok(self.record(EPOCH_ID).await?.map(|record| record.epoch))
    }

    pub async fn cursor(&self, source: &LogSource, epoch: &str) -> Result<i64> {
        Ok(self.record(&cursor_id(source)).await?.filter(|record| record.epoch == epoch).map_or(0, |record| record.seq))
    }

    pub async fn delete_index(&self) -> Result<()> {
        self.delete(&self.name).await
    }

    async fn delete(&self, name: &str) -> Result<()> {
        match self.wait(self.writer.delete_index(name).await?).await {
            Err(error)
                if error
                    .downcast_ref::<meilisearch_sdk::errors::MeilisearchError>()
                    .is_some_and(|it| it.error_code == ErrorCode::IndexNotFound) =>
            {
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Starts an empty index.
    pub async fn set_up(&self, epoch: &str) -> Result<()> {
        // Nothing follows the log for an index of an earlier format, so it would keep the words of deleted memories.
        for name in self.former_names.iter().chain([&self.name]) {
            self.delete(name).await?;
        }
        self.wait(self.writer.create_index(&self.name, Some("id")).await?).await?;
        let typos = TypoToleranceSettings {
            enabled: Some(true),
            disable_on_attributes: Some(vec!["terms".into()]),
            disable_on_words: Some(Vec::new()),
            ..Default::default()
        };
        let settings = Settings::new()
            .with_searchable_attributes(["terms", "words"])
            .with_filterable_attributes(entry::FILTERABLE)
            .with_ranking_rules(["words", "typo", "exactness", "at:desc"])
            .with_pagination(PaginationSetting { max_total_hits: COUNTED_HITS_MAX })
            .with_typo_tolerance(typos);
        self.wait(self.index().set_settings(&settings).await?).await?;
        self.wait(
            self.index()
                .add_or_replace(&[Record { id: EPOCH_ID.into(), epoch: epoch.into(), ..Record::default() }], Some("id"))
                .await?,
        )
        .await
    }

    /// Applies a page of each log, and moves that log's cursor to the page's `through`.
    pub async fn apply(&self, epoch: &str, log_pages: &[LogPage]) -> Result<()> {
        let gone: Vec<_> =
            log_pages.iter().flat_map(|it| it.gone.iter().map(|memory| entry::id(&it.source, *memory))).collect();
        if !gone.is_empty() {
            self.wait(self.index().delete_documents(&gone).await?).await?;
        }
        let cursors = log_pages
            .iter()
            .map(|it| json!(Record { id: cursor_id(&it.source), memory: None, epoch: epoch.into(), seq: it.through }));
        let documents: Vec<_> =
            log_pages.iter().flat_map(|it| &it.entries).map(|entry| json!(entry)).chain(cursors).collect();
        // The cursors come last, so none is written before its entries.
        for request in split_by_bytes(&documents, REQUEST_BYTES_MAX) {
            self.wait(self.index().add_or_replace(request, Some("id")).await?).await?;
        }
        Ok(())
    }

    /// Polls until the task ends. Writes are only queued, and the SDK's own wait treats a failed task as a success.
    async fn wait(&self, task: TaskInfo) -> Result<()> {
        let started = tokio::time::Instant::now();
        loop {
            match self.writer.get_task(&task).await? {
                Task::Succeeded { .. } => return Ok(()),
                Task::Failed { content } => return Err(content.error.into()),
                _ if started.elapsed() > 30 * WRITE_TIMEOUT => bail!("a task is stuck"),
                _ => tokio::time::sleep(TASK_POLL).await,
            }
        }
    }
}

/// Consecutive runs of about `bytes_max` at most. A larger document is a run of its own.
fn split_by_bytes(mut documents: &[Value], bytes_max: usize) -> Vec<&[Value]> {
    let mut runs = Vec::new();
    while !documents.is_empty() {
        let mut bytes = 0;
        let fitting = documents.iter().take_while(|document| {
            bytes += document.to_string().len();
            bytes <= bytes_max
        });
        let (run, rest) = documents.split_at(fitting.count().max(1));
        runs.push(run);
        documents = rest;
    }
    runs
}

/// The index changes that one page of a log causes.
#[derive(Debug)]
pub struct LogPage {
    pub source: LogSource,
    pub entries: Vec<MeiliDocument>,
    pub gone: Vec<MemoryId>,
    pub through: i64,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_is_split_by_its_bytes() {
        let documents = [json!(11), json!(22), json!(33), json!("far too long"), json!(44)];
        assert_eq!(Vec::from_iter(split_by_bytes(&documents, 4).iter().map(|run| run.len())), [2, 1, 1, 1]);
    }
}
