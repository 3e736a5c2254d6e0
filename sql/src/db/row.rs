//! Reading columns as domain values, and laying values out as columns.

use std::str::FromStr;

use cg_domain::{
    Result,
    access::policy::{Policy, Price},
    core::{ids::OrgId, paging::PageRequest, principal::Principal, time::Timestamp, user::UserId},
    memories::item::ItemRef,
};
use serde::de::DeserializeOwned;
use tokio_postgres::types::{FromSql, Json};
use uuid::Uuid;

use super::failure;

pub(crate) struct Row(pub tokio_postgres::Row);

impl Row {
    pub fn get<'a, T: FromSql<'a>>(&'a self, column: &str) -> Result<T> {
        self.0.try_get(column).map_err(|error| failure::internal(&format!("{column}: {}", failure::describe(&error))))
    }

    /// The type's default if the query did not select the column.
    pub fn get_if_selected<'a, T: FromSql<'a> + Default>(&'a self, column: &str) -> Result<T> {
        if self.0.columns().iter().any(|it| it.name() == column) { self.get(column) } else { Ok(T::default()) }
    }

    pub fn id<T: From<Uuid>>(&self, column: &str) -> Result<T> {
        self.get::<Uuid>(column).map(T::from)
    }

    pub fn optional_id<T: From<Uuid>>(&self, column: &str) -> Result<Option<T>> {
        Ok(self.get::<Option<Uuid>>(column)?.map(T::from))
    }

    pub fn named<T: FromStr>(&self, column: &str) -> Result<T> {
        self.get::<&str>(column)?.parse().map_err(|_| failure::internal(&format!("{column} holds an unknown name")))
    }

    pub fn optional_named<T: FromStr>(&self, column: &str) -> Result<Option<T>> {
        self.get::<Option<&str>>(column)?.map(|_| self.named(column)).transpose()
    }

    pub fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        self.get::<Json<T>>(column).map(|json| json.0)
    }

    pub fn optional_json<T: DeserializeOwned>(&self, column: &str) -> Result<Option<T>> {
        Ok(self.get::<Option<Json<T>>>(column)?.map(|json| json.0))
    }

    /// Parses JSON that is stored as bytes, to keep its exact form.
    pub fn json_bytes<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        serde_json::from_slice(self.get(column)?)
            .map_err(|_| failure::internal(&format!("{column} holds unreadable JSON")))
    }

    pub fn bytes<const N: usize>(&self, column: &str) -> Result<[u8; N]> {
        self.get::<&[u8]>(column)?.try_into().map_err(|_| failure::internal(&format!("{column} has the wrong length")))
    }

    pub fn org(&self) -> Result<OrgId> {
        self.get("org_id").map(OrgId::stored)
    }

    /// For a table with no `user_id`, the agent acts for no user.
    pub fn principal(&self) -> Result<Principal> {
        let user = UserId::stored(self.get_if_selected("user_id")?);
        Ok(Principal::new(self.org()?, self.id("agent_id")?).acting_for(user.into()))
    }

    pub fn policy(&self, [visibility, access_list, price]: [&str; 3]) -> Result<Policy> {
        Ok(Policy {
            visibility: self.named(visibility)?,
            access_list: self.get(access_list)?,
            price: Price(self.get(price)?),
        })
    }
}

/// One column of a bulk insert, for `unnest`.
pub(crate) fn column<'a, T, V>(items: &'a [T], value: impl Fn(&'a T) -> V) -> Vec<V> {
    items.iter().map(value).collect()
}

/// Where a page of an ascending list starts. The bound is always a plain parameter: under a row policy, an
/// expression such as `coalesce` keeps the comparison off the index.
pub(crate) fn after(page: &PageRequest) -> (Timestamp, Uuid) {
    page.after.map_or((Timestamp::UNIX_EPOCH, Uuid::nil()), |cursor| (cursor.at, cursor.id))
}

/// Where a page of a descending list starts.
pub(crate) fn before(page: &PageRequest) -> (Timestamp, Uuid) {
    let end_of_time = Timestamp::from_timestamp(1 << 40, 0).unwrap_or_default();
    page.after.map_or((end_of_time, Uuid::nil()), |cursor| (cursor.at, cursor.id))
}

pub(crate) fn place(row: &Row, [memory, claim]: [&str; 2]) -> Result<ItemRef> {
    Ok(ItemRef { memory: row.id(memory)?, claim: row.optional_id(claim)? })
}
