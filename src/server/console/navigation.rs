//! The sidebar. Each of its entries is a section, whose pages are tabs.

use cg_service::payments::{self, PaymentState};

use super::{PageContext, ROOT};

/// A page's path, its tab's label, and what it needs to be offered.
type PageLink = (&'static str, &'static str, Need);
/// A section's label and pages.
type Section = (&'static str, &'static [PageLink]);

#[derive(Clone, Copy)]
enum Need {
    /// The page works while the org is suspended.
    Member,
    Read,
    Manage,
    Password,
    Payments,
    Operator,
    Federation,
}

const GROUPS: &[(&str, &[Section])] = &[
    ("", &[("Overview", &[("", "Overview", Need::Read)])]),
    (
        "What agents know",
        &[
            (
                "Knowledge",
                &[
                    ("/knowledge", "Memories", Need::Read),
                    ("/sources", "Sources", Need::Read),
                    ("/scopes", "Scopes", Need::Read),
                    ("/graph", "Graph", Need::Read),
                    ("/skills", "Skills", Need::Read),
                ],
            ),
            ("Sessions", &[("/sessions", "Sessions", Need::Read)]),
            ("End users", &[("/users", "End users", Need::Manage)]),
            ("Recall lab", &[("/recall", "Recall lab", Need::Read)]),
        ],
    ),
    (
        "Needs a decision",
        &[
            ("Review", &[("/review", "Review", Need::Read)]),
            ("Workflows", &[("/workflows", "Workflows", Need::Read)]),
            (
                "Activity",
                &[
                    ("/notifications", "Notifications", Need::Read),
                    ("/feed", "Feed", Need::Read),
                    ("/live", "Live", Need::Read),
                    ("/watches", "Watches", Need::Read),
                    ("/following", "Following", Need::Read),
                ],
            ),
        ],
    ),
    (
        "Settings",
        &[
            (
                "Team",
                &[
                    ("/team", "People", Need::Manage),
                    ("/team/agents", "Agents", Need::Manage),
                    ("/agents", "Profiles", Need::Read),
                ],
            ),
            ("Account", &[("/keys", "API keys", Need::Member), ("/password", "Password", Need::Password)]),
            (
                "Organisation",
                &[
                    ("/settings", "Settings", Need::Member),
                    ("/usage", "Usage", Need::Member),
                    ("/payments", "Payments", Need::Payments),
                    ("/webhooks", "Webhooks", Need::Read),
                    ("/dead-letters", "Dead letters", Need::Read),
                    ("/audit", "Audit trail", Need::Read),
                ],
            ),
            (
                "Operator",
                &[
                    ("/health", "Health and jobs", Need::Operator),
                    ("/orgs", "Orgs", Need::Operator),
                    ("/federation", "Federation", Need::Federation),
                ],
            ),
        ],
    ),
];

/// Pages of single items, each with the list that it belongs to.
const PARENTS: [(&str, &str); 4] =
    [("/memories", "/knowledge"), ("/claims", "/knowledge"), ("/evidence", "/knowledge"), ("/runs", "/workflows")];

pub struct Link {
    pub url: String,
    pub label: &'static str,
    pub is_current: bool,
}

impl PageContext {
    /// The groups that have a section for this visitor.
    pub fn sidebar(&self) -> Vec<(&'static str, Vec<Link>)> {
        let entry = |&(label, pages): &Section| {
            let url = self.links(pages).into_iter().next()?.url;
            Some(Link { url, label, is_current: pages.iter().any(|(path, ..)| self.is_in(path)) })
        };
        let groups = GROUPS.iter().map(|(name, sections)| (*name, Vec::from_iter(sections.iter().filter_map(entry))));
        groups.filter(|(_, entries)| !entries.is_empty()).collect()
    }

    /// The pages of this page's section, if it has several.
    pub fn tabs(&self) -> Vec<Link> {
        let mut sections = GROUPS.iter().flat_map(|(_, sections)| *sections).map(|(_, pages)| self.links(pages));
        sections.find(|links| links.len() > 1 && links.iter().any(|link| link.is_current)).unwrap_or_default()
    }

    pub fn is_in(&self, section: &str) -> bool {
        let path = self.request.path().strip_prefix(ROOT).unwrap_or_default();
        let path = PARENTS.into_iter().find(|(child, _)| path.starts_with(child)).map_or(path, |(_, parent)| parent);
        path == section || (!section.is_empty() && path.strip_prefix(section).is_some_and(|rest| rest.starts_with('/')))
    }

    fn links(&self, pages: &[PageLink]) -> Vec<Link> {
        let current = pages.iter().map(|(path, ..)| *path).rfind(|path| self.is_in(path));
        let link = |&(path, label, _): &PageLink| Link {
            url: format!("{ROOT}{path}"),
            label,
            is_current: current == Some(path),
        };
        pages.iter().filter(|(.., need)| self.meets(*need)).map(link).collect()
    }

    fn meets(&self, need: Need) -> bool {
        match need {
            Need::Member => self.member.is_some(),
            Need::Read => self.can("read"),
            Need::Manage => self.can("manage"),
            Need::Password => self.member.as_ref().is_some_and(|caller| caller.key.is_login),
            Need::Payments => self.can("read") && payments::payment_state(&self.service) != PaymentState::Off,
            Need::Operator => self.is_operator,
            Need::Federation => self.is_operator && self.service.settings.public_base_url.is_some(),
        }
    }
}
