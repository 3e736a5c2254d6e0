//! A memory's visibility and price. The policy is stored once, on the memory, and its claims inherit it.

use serde::{Deserialize, Serialize};

use crate::{
    Code, Result,
    core::{
        ids::AgentId,
        limits::{self, LIST_ITEMS_MAX, PRICE_MAX},
    },
    named_enum,
};

named_enum! {
    #[derive(Default)]
    Visibility {
        #[default]
        Private = "private",
        Org = "org",
        Shared = "shared",
        Published = "published",
    }
}

/// Money in millionths of the currency's unit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Price(pub i64);

impl Price {
    const PER_UNIT: f64 = 1e6;

    pub fn parse(field: &str, units: f64) -> Result<Self> {
        let exact = limits::within(field, units, 0.0..=PRICE_MAX)? * Self::PER_UNIT;
        let price = Self(exact.round() as i64);
        // Rounding a tiny price to zero would unlock the memory.
        if units > 0.0 && price.is_free() {
            return Err(Code::OutOfRange.at(field, "must be 0 or at least 0.000001"));
        }
        // The tolerance keeps floating-point error from counting as a seventh decimal.
        if (exact - exact.round()).abs() > exact * 1e-14 {
            return Err(Code::OutOfRange.at(field, "may have 6 decimals"));
        }
        Ok(price)
    }

    pub fn is_free(self) -> bool {
        self.0 == 0
    }

    pub fn units(self) -> f64 {
        self.0 as f64 / Self::PER_UNIT
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Policy {
    pub visibility: Visibility,
    /// Agent ids, org names and closed grants (`_closed:NAME`). Empty unless the visibility is `shared`.
    pub access_list: Vec<String>,
    pub price: Price,
}

/// The parts of a policy that a request sets.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct PolicyChange {
    pub visibility: Option<Visibility>,
    pub access_list: Option<Vec<String>>,
    pub price: Option<f64>,
}

impl PolicyChange {
    /// The non-blank entries of the access list. Empty if the change sets a visibility other than `shared`.
    pub fn grantees(&self) -> impl Iterator<Item = &str> {
        let list = self.access_list.iter().filter(|_| self.visibility.is_none_or(|it| it == Visibility::Shared));
        list.flatten().map(|grantee| grantee.trim()).filter(|grantee| !grantee.is_empty())
    }
}

impl Policy {
    /// This policy with `change` applied. `prefix` is put before field names in errors.
    pub fn changed(&self, change: &PolicyChange, prefix: &str) -> Result<Self> {
        let list_field = format!("{prefix}access_list");
        let visibility = change.visibility.unwrap_or(self.visibility);
        let mut access_list = Vec::new();
        if visibility == Visibility::Shared {
            let given = change.access_list.as_ref().unwrap_or(&self.access_list);
            limits::at_most_items(&list_field, given.len(), LIST_ITEMS_MAX)?;
            for grantee in given.iter().filter(|grantee| !grantee.trim().is_empty()) {
                let grantee = limits::name(&list_field, grantee)?.to_owned();
                if grantee.starts_with(AgentId::PREFIX) && grantee.parse::<AgentId>().is_err() {
                    return Err(Code::InvalidValue.at(&list_field, "holds a malformed agent id"));
                }
                if !access_list.contains(&grantee) {
                    access_list.push(grantee);
                }
            }
            if access_list.is_empty() {
                return Err(Code::BrokenRule.at(&list_field, "must name an agent or org when the visibility is shared"));
            }
        }
        let price = change.price.map_or(Ok(self.price), |units| Price::parse(&format!("{prefix}price"), units))?;
        Ok(Self { visibility, access_list, price })
    }

    /// An agent's defaults as they apply to a user's memory, which stays in its org.
    pub fn within_org(&self) -> Self {
        let is_open = matches!(self.visibility, Visibility::Org | Visibility::Published);
        Self { visibility: if is_open { Visibility::Org } else { Visibility::Private }, ..Self::default() }
    }

    /// Whether this policy may let someone read who could not under `before`.
    pub fn is_wider_than(&self, before: &Self) -> bool {
        let more_readers = match (before.visibility, self.visibility) {
            (_, Visibility::Private) | (Visibility::Published, _) | (Visibility::Org, Visibility::Org) => false,
            (Visibility::Shared, Visibility::Shared) => {
                self.access_list.iter().any(|grantee| !before.access_list.contains(grantee))
            }
            _ => true,
        };
        more_readers || (self.price < before.price && self.visibility > Visibility::Org)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shared(list: &[&str]) -> PolicyChange {
        let access_list = Some(list.iter().map(ToString::to_string).collect());
        PolicyChange { visibility: Some(Visibility::Shared), access_list, price: None }
    }

    fn shared_with(list: &[&str]) -> Policy {
        Policy::default().changed(&shared(list), "").unwrap()
    }

    #[test]
    fn an_access_list_loses_blank_and_repeated_entries() {
        assert_eq!(shared_with(&["eve", " eve", ""]).access_list, ["eve"]);
    }

    #[test]
    fn a_new_access_list_replaces_the_old() {
        assert_eq!(shared_with(&["eve"]).changed(&shared(&["frank"]), "").unwrap().access_list, ["frank"]);
    }

    #[test]
    fn a_policy_is_wider_only_with_a_new_grantee() {
        let before = shared_with(&["eve"]);
        assert!(shared_with(&["frank"]).is_wider_than(&before));
        assert!(!before.is_wider_than(&before));
    }

    #[test]
    fn another_visibility_clears_the_access_list() {
        let org = PolicyChange { visibility: Some(Visibility::Org), ..Default::default() };
        assert!(shared_with(&["frank"]).changed(&org, "").unwrap().access_list.is_empty());
    }

    #[test]
    fn sharing_with_nobody_is_refused() {
        assert_eq!(Policy::default().changed(&shared(&[]), "").unwrap_err().code, Code::BrokenRule);
    }

    #[test]
    fn a_price_is_exact() {
        assert_eq!(Price::parse("price", 0.29), Ok(Price(290_000)));
    }

    #[test]
    fn a_price_out_of_range_is_refused() {
        for units in [-1.0, 1e-9, 1e300, f64::NAN] {
            assert_eq!(Price::parse("price", units).unwrap_err().code, Code::OutOfRange);
        }
    }
}
