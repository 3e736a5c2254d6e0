//! Links from an item to its evidence, and the audience that a derived item may have.

use crate::{
    access::{Access, AccessAttributes, CurationStatus, access, policy::Visibility},
    core::{
        ids::{AgentId, LinkId},
        principal::Principal,
        time::Timestamp,
    },
    memories::item::ItemRef,
    named_enum,
};

pub const LINKS_PER_MEMORY_MAX: usize = 100;

named_enum! {
    Relation {
        DerivedFrom = "derived_from",
        MergedFrom = "merged_from",
        #[serde(alias = "distilled_into")]
        DistilledFrom = "distilled_from",
        SynthesizedFrom = "synthesized_from",
        SupportedBy = "supported_by",
        RefutedBy = "refuted_by",
        Supersedes = "supersedes",
        RelatedTo = "related_to",
        Requires = "requires",
    }
}

impl Relation {
    pub fn is_lineage(self) -> bool {
        self <= Self::SynthesizedFrom
    }

    pub fn factor(self) -> f64 {
        match self {
            Self::DerivedFrom => 0.9,
            Self::MergedFrom => 0.85,
            Self::DistilledFrom => 0.95,
            Self::SupportedBy => 0.7,
            Self::RefutedBy => -0.5,
            _ => 0.0,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Link {
    pub id: LinkId,
    pub from: ItemRef,
    pub relation: Relation,
    pub to: ItemRef,
    pub strength: f64,
    /// `None` if the service made the link.
    pub created_by: Option<AgentId>,
    pub created_at: Timestamp,
}

impl Link {
    /// The id is a digest of the two ends and the relation, so the same link cannot be made twice.
    pub fn new(from: ItemRef, relation: Relation, to: ItemRef, strength: f64, now: Timestamp) -> Self {
        let digest = crate::core::sha256::digest(format!("{} {relation} {}", from.id(), to.id()));
        let id = uuid::Uuid::from_bytes(digest.first_chunk().copied().unwrap_or_default()).into();
        Self { id, from, relation, to, strength, created_by: None, created_at: now }
    }

    /// The implicit link from a claim to its own memory. It is not stored and does not affect confidence.
    pub fn to_own_memory(claim: ItemRef, at: Timestamp) -> Self {
        Self::new(claim, Relation::RelatedTo, ItemRef::of_memory(claim.memory), 1.0, at)
    }

    pub fn is_to_own_memory(&self) -> bool {
        self.created_by.is_none() && self.relation == Relation::RelatedTo
    }
}

pub fn too_wide() -> crate::Error {
    crate::Code::Conflict.because(
        "a derived memory may not have readers whom its source lacks, or cost less; to cite without that tie, use `supported_by`",
    )
}

pub fn is_open_to(source: &AccessAttributes, reader: &Principal) -> bool {
    access(reader, &AccessAttributes { curation: CurationStatus::Active, ..source.clone() }, false) == Access::Readable
}

/// Whether everyone who can see `derived` can see `source`, and pays no less for it. Both must be of one org.
/// An agent in an access list is assumed to be of any org.
pub fn covers(source: &AccessAttributes, derived: &AccessAttributes) -> bool {
    let of_source = &source.policy;
    let of_derived = &derived.policy;
    let org = derived.owner.org.as_str();
    let admits_org = match of_source.visibility {
        Visibility::Private => false,
        Visibility::Shared => of_source.access_list.iter().any(|it| it == org),
        Visibility::Org | Visibility::Published => true,
    };
    let is_owner = |grantee: &String| [&source.owner, &derived.owner].iter().any(|it| grantee.parse() == Ok(it.agent));
    let admits = |grantee: &String| {
        is_owner(grantee) || of_source.access_list.contains(grantee) || (grantee == org && admits_org)
    };
    let has_no_more_readers = match of_derived.visibility {
        _ if of_source.visibility == Visibility::Published => true,
        Visibility::Private => true,
        Visibility::Org => admits_org,
        Visibility::Shared => of_derived.access_list.iter().all(admits),
        Visibility::Published => false,
    };
    let is_no_cheaper = of_derived.visibility <= Visibility::Org || of_derived.price >= of_source.price;
    has_no_more_readers && is_no_cheaper && is_open_to(source, &derived.owner)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use uuid::Uuid;

    use super::*;
    use crate::{
        access::policy::{Policy, Price},
        core::ids::OrgId,
    };

    fn agent(number: usize) -> Principal {
        Principal::new(
            OrgId::stored(["acme", "rival"].get(number / 3).unwrap()),
            Uuid::from_u128(number as u128).into(),
        )
    }

    fn access_attrs() -> impl Strategy<Value = AccessAttributes> {
        let grantees =
            Vec::from_iter((0..6).map(|it| agent(it).agent.to_string()).chain(["acme".into(), "rival".into()]));
        (0..3_usize, prop::sample::select(Visibility::ALL), prop::sample::subsequence(grantees, 1..4), 0..2_i64)
            .prop_map(|(owner, visibility, list, price)| AccessAttributes {
                owner: agent(owner),
                policy: Policy {
                    visibility,
                    access_list: if visibility == Visibility::Shared { list } else { Vec::new() },
                    price: Price(price),
                },
                scope: Default::default(),
                curation: CurationStatus::Active,
                buyers: Vec::new(),
            })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5_000, ..crate::seeded() })]

        #[test]
        fn no_reader_of_a_covered_item_lacks_its_source(source in access_attrs(), derived in access_attrs()) {
            prop_assert!(covers(&source, &source));
            for reader in (0..6).map(agent).filter(|_| covers(&source, &derived)) {
                prop_assert!(is_open_to(&source, &reader) || !is_open_to(&derived, &reader));
                prop_assert!(access(&reader, &source, false) != Access::Denied || access(&reader, &derived, false) == Access::Denied);
            }
        }
    }
}
