//! Keyset and offset paging.

use chrono::DateTime;
use uuid::Uuid;

use super::{
    limits::{self, PAGE_ITEMS_MAX},
    time::Timestamp,
};
use crate::{Code, Result};

/// The sort key of the last item of a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cursor {
    pub at: Timestamp,
    pub id: Uuid,
    /// In lists of claims, the claim's position within the memory `id`.
    pub position: i32,
}

impl Cursor {
    pub fn new(at: Timestamp, id: Uuid) -> Self {
        Self { at, id, position: 0 }
    }

    fn parse(text: &str) -> Option<Self> {
        let (micros, rest) = text.split_once('.')?;
        let (id, position) = rest.split_once('.')?;
        let at = DateTime::from_timestamp_micros(micros.parse().ok().filter(|micros| *micros >= 0)?)?;
        Some(Self { at, id: Uuid::try_parse(id).ok()?, position: position.parse().ok()? })
    }
}

impl std::fmt::Display for Cursor {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}.{}.{}", self.at.timestamp_micros(), self.id.simple(), self.position)
    }
}

pub fn unreadable_cursor() -> crate::Error {
    Code::InvalidParameter.at("cursor", "must be the `X-Next-Cursor` of an earlier reply")
}

#[derive(Debug, Clone, Copy)]
pub struct PageRequest {
    pub limit: usize,
    pub after: Option<Cursor>,
}

impl PageRequest {
    pub fn parse(limit: Option<i64>, default: usize, cursor: Option<&str>) -> Result<Self> {
        let after =
            cursor.filter(|text| !text.is_empty()).map(|text| Cursor::parse(text).ok_or_else(unreadable_cursor));
        Ok(Self { limit: limits::count("limit", limit, default, PAGE_ITEMS_MAX)?, after: after.transpose()? })
    }

    /// Fetching one extra row shows whether another page follows.
    pub fn rows_to_fetch(&self) -> i64 {
        self.limit as i64 + 1
    }
}

#[derive(Debug, Clone)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<Cursor>,
}

impl<T> Page<T> {
    pub fn cut(mut items: Vec<T>, limit: usize, cursor: impl Fn(&T) -> Cursor) -> Self {
        let more = items.len() > limit;
        items.truncate(limit);
        Self { next: items.last().filter(|_| more).map(cursor), items }
    }
}

/// A page of a ranked list, which has no key to page by.
#[derive(Debug, Clone, Copy)]
pub struct OffsetPage {
    pub limit: usize,
    pub offset: usize,
}

impl OffsetPage {
    /// The limit is clamped, as clients of these routes expect.
    pub fn parse(limit: Option<i64>, offset: Option<i64>, offset_max: i64) -> Result<Self> {
        let offset = limits::within("offset", offset.unwrap_or(0), 0..=offset_max)? as usize;
        Ok(Self { limit: limit.unwrap_or(20).clamp(1, limits::WINDOW_ITEMS_MAX) as usize, offset })
    }

    pub fn end(self) -> usize {
        self.offset + self.limit
    }

    pub fn of<T>(self, all: Vec<T>) -> Vec<T> {
        all.into_iter().skip(self.offset).take(self.limit).collect()
    }
}
