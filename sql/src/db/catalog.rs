//! Every table, and how it is isolated, exported and erased. Export, import and erasure are generated from this list,
//! and a test checks it against the schema, column by column.

/// Who sees a table's rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Isolation {
    /// Instance-wide: the table holds no org's data.
    Instance,
    /// Only the owning org.
    Org,
    /// The owning org, and system queries that look up keys and due work.
    OrgAndSystem,
    /// The owning org, and readers in other orgs who may see the row's memory or profile.
    OrgAndAudience,
}

/// Whether a table is part of an org's export.
#[derive(Debug, Clone, Copy)]
pub enum Export {
    Records(Records),
    /// Not exported, for the given reason.
    LeftOut(&'static str),
}

/// How a table's rows are written as export records.
#[derive(Debug, Clone, Copy)]
pub struct Records {
    /// The `type` field of the table's lines in an export.
    pub kind: &'static str,
    /// The columns that identify a row within an org.
    pub key: &'static str,
    /// The other exported columns.
    pub columns: &'static str,
    /// Columns that are not exported, each with the SQL expression that an import sets it to.
    pub recomputed: &'static [(&'static str, &'static str)],
    /// The column that refers to the parent record. An import adds no children to a parent that already existed.
    pub part_of: Option<&'static str>,
    /// The SQL condition for the rows in a partial export. `$1` is the calling agent.
    pub readable: &'static str,
    /// A condition and a JSON object. In a partial export, the object's fields mask those of each matching row.
    pub mask: Option<(&'static str, &'static str)>,
}

/// What becomes of an org's rows when it is erased.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Erasure {
    /// Deleted before anything else, with indexes and caches notified.
    First,
    /// Deleted by a foreign key's cascade from the named table.
    With(&'static str),
    /// Deleted with the org, and also when only the rows' agent is erased.
    ByAgent,
    /// Deleted with the org.
    ByOrg,
    /// Kept, for the given reason.
    Kept(&'static str),
}

#[derive(Debug, Clone, Copy)]
pub struct Table {
    pub name: &'static str,
    pub isolation: Isolation,
    /// How to find one org's rows by an index.
    pub path: Path,
    pub export: Export,
    pub erasure: Erasure,
}

/// The indexed access path to one org's rows in a table.
#[derive(Debug, Clone, Copy)]
pub enum Path {
    /// By `org_id`, plus the condition that the table's partial index needs.
    Direct(&'static str),
    /// Through the rows of a parent table, joined on the given column.
    Through(&'static str, &'static str),
}

const BY_ORG: Path = Path::Direct("true");
const OF_AGENT: Path = Path::Through("agents", "agent_id");
const OF_MEMORY: Path = Path::Through("memories", "memory_id");
const OF_SESSION: Path = Path::Through("sessions", "session_id");

const ALL: &str = "true";
const NONE: &str = "false";
const OWN: &str = "agent_id = $1";

macro_rules! names_readable {
    ($column:literal) => {
        concat!(
            "exists (select from memories m where m.memory_id = ", $column, " and user_id = '' and (
            agent_id = $1 or visibility in ('org', 'published') or access_list && array[acting_org(), acting_agent()]))"
        )
    };
}

const fn records(kind: &'static str, key: &'static str, columns: &'static str, readable: &'static str) -> Records {
    Records { kind, key, columns, recomputed: &[], part_of: None, readable, mask: None }
}

impl Records {
    const fn part_of(self, column: &'static str) -> Self {
        Self { part_of: Some(column), ..self }
    }

    const fn recomputing(self, recomputed: &'static [(&'static str, &'static str)]) -> Self {
        Self { recomputed, ..self }
    }

    const fn masking(self, condition: &'static str, fields: &'static str) -> Self {
        Self { mask: Some((condition, fields)), ..self }
    }

    pub fn has_users(&self) -> bool {
        self.exported().any(|column| column == "user_id")
    }

    pub fn exported(&self) -> impl Iterator<Item = &'static str> {
        self.key.split_whitespace().chain(self.columns.split_whitespace())
    }
}

const fn exported(name: &'static str, isolation: Isolation, path: Path, erasure: Erasure, records: Records) -> Table {
    Table { name, isolation, path, export: Export::Records(records), erasure }
}

const fn left_out(name: &'static str, isolation: Isolation, erasure: Erasure, why: &'static str) -> Table {
    Table { name, isolation, path: BY_ORG, export: Export::LeftOut(why), erasure }
}

const fn of_instance(name: &'static str) -> Table {
    left_out(name, Instance, Kept("nothing of an org"), "nothing of an org")
}

use Erasure::{ByAgent, ByOrg, First, Kept, With};
use Isolation::{Instance, Org, OrgAndAudience, OrgAndSystem};

/// In dependency order: a table comes after the tables that it refers to.
#[rustfmt::skip]
pub const TABLES: &[Table] = &[
    of_instance("migrations"),
    of_instance("instance"),
    of_instance("signing_keys"),
    of_instance("exchange_head"),
    of_instance("console_logins"),
    of_instance("console_forms"),
    of_instance("key_successions"),
    of_instance("peers"),
    of_instance("peer_pulls"),
    of_instance("peer_orgs"),
    of_instance("replicas"),
    of_instance("outbound_head"),
    of_instance("outbound_log"),
    left_out("federating_orgs", OrgAndAudience, Kept("it is opted out, and peers must still be told"), "consent is to one instance's peers"),
    left_out("outbound_memories", OrgAndAudience, Kept("ids alone, which go as they are retracted"), "of this instance's log"),
    left_out("remote_reviews", Org, ByOrg, "they are of copies that only this instance holds"),
    left_out("tenants", OrgAndSystem, Kept("the heads of its logs, with its settings reset"), "in the header"),
    left_out("imported_signing_keys", Org, ByOrg, "in the header"),
    left_out("changes", Org, Kept("ids alone, from which indexes learn what is gone"), "written by the import"),
    left_out("exchange_log", OrgAndAudience, Kept("ids alone, as in the change log"), "written by the import"),
    left_out("cursors", OrgAndSystem, Kept("positions in the change log"), "of this instance's logs"),
    left_out("holdings", OrgAndSystem, Kept("counts, which add up to 0"), "counted again"),
    exported("agents", OrgAndAudience, BY_ORG, ByOrg, records(
        "agent", "agent_id",
        "name role status suspension_reason suspended_at capabilities erc8004_address default_visibility
        default_access_list default_price sponsor registered_by last_activity_at created_at updated_at
        profile_visibility profile_access_list profile_summary profile_links attested_claims challenged_claims reputation",
        ALL,
    ).masking(
        "profile_visibility = 'private' and agent_id <> $1",
        r#"{"profile_summary": "", "profile_links": {}, "attested_claims": 0, "challenged_claims": 0, "reputation": 0}"#,
    ).recomputing(&[("identity_verified", "false"), ("erasures", "0")])),
    left_out("identities", OrgAndSystem, With("agents"), "a proof is to one instance"),
    left_out("payouts", OrgAndSystem, ByOrg, "an owner sets it on each instance, for that one's chain"),
    left_out("errands", OrgAndSystem, ByAgent, "they are of calls to this instance"),
    Table { path: Path::Direct("created_at > '-infinity'"), ..left_out("purchases", OrgAndSystem, ByOrg, "the ledger has the settled ones") },
    Table { path: Path::Direct("seller_org > ''"), ..left_out("entitlements", OrgAndAudience, ByOrg, "they are to other orgs' memories") },
    exported("ledger", Org, BY_ORG, ByOrg, records(
        "ledger_entry", "purchase_id",
        "side agent_id counterparty memory_id price amount network asset payer pay_to transaction_hash at", OWN,
    )),
    exported("people", Org, BY_ORG, With("agents"), records(
        "person", "agent_id", "email password_hash", NONE,
    ).part_of("agent_id")),
    exported("api_keys", OrgAndSystem, OF_AGENT, With("agents"), records(
        "key", "key_id", "agent_id digest name scopes makes_keys expires_at last_used_at created_at user_id", OWN,
    ).part_of("agent_id").recomputing(&[("is_grant", "false")])),
    left_out("oauth_grants", OrgAndSystem, With("api_keys"), "a grant is for one instance's address"),
    left_out("erased_users", OrgAndSystem, ByOrg, "it is about this instance's tokens"),
    left_out("invitations", OrgAndSystem, ByOrg, "an invitation is to one instance, and must not come back once withdrawn"),
    exported("usage", OrgAndSystem, BY_ORG, With("agents"), records(
        "usage", "day key_id", "agent_id key_name requests throttled recalls memories events bytes", OWN,
    )),
    exported("memories", OrgAndAudience, Path::Direct("updated_at > '-infinity'"), First, records(
        "memory", "memory_id",
        "agent_id author_name content scope source_uri thread notes visibility access_list price replaces curation_status
        curation_reason curated_at occurred_at created_at updated_at expires_at description listing_terms traits user_id
        profile_priority",
        "agent_id = $1 or visibility in ('org', 'published') or access_list && array[acting_org(), acting_agent()]",
    ).recomputing(&[("crosses_orgs", "crosses_orgs(org_id, visibility, access_list)"), ("section_digest", "null::bigint"), (
        "import_key",
        "(select key from jsonb_extract_path_text(g.traits, 'imported', 'key') key
            where not exists (select from memories where import_key = key and org_id = g.org_id))",
    )])),
    exported("claims", OrgAndAudience, OF_MEMORY, With("memories"), records(
        "claim", "memory_id position",
        "claim_id statement context confidence entities fact_key occurred_at votes review_status trusted_from promoted", ALL,
    ).part_of("memory_id")),
    left_out("listings", OrgAndAudience, With("memories"), "made again from the memories"),
    left_out("mentions", OrgAndAudience, With("memories"), "made again from the claims"),
    left_out("embeddings", OrgAndAudience, With("memories"), "made again, by the other instance's model"),
    left_out("verdicts", Org, With("memories"), "made again, by the sentinels"),
    left_out("expiries", OrgAndSystem, With("memories"), "made again from the memories"),
    left_out("rereads", OrgAndSystem, With("memories"), "an import queues its memories again"),
    exported("tombstones", Org, BY_ORG, ByAgent, records(
        "tombstone", "agent_id tombstone_id", "import_key section scope_digest sentences user_id", OWN,
    ).recomputing(&[("anchor", "sentences[1]")])),
    exported("rulings", OrgAndAudience, Path::Through("memories", "older_memory"), With("memories"), records(
        "ruling", "older_claim newer_claim", "older_memory newer_memory supersedes",
        names_readable!("newer_memory"),
    )),
    left_out("inferred_supersessions", OrgAndAudience, With("memories"), "found again from the memories"),
    exported("links", OrgAndAudience, OF_MEMORY, With("memories"), records(
        "link", "link_id", "memory_id claim_id relation to_memory to_claim strength created_by created_at", names_readable!("to_memory"),
    ).part_of("memory_id")),
    exported("boosts", Org, Path::Direct("uses > -1"), ByOrg, records(
        "boost", "item_id", "memory_id claim_id boost uses last_used_at", names_readable!("boosts.memory_id"),
    )),
    exported("feedback", Org, Path::Direct("at > '-infinity'"), ByAgent, records(
        "feedback", "item_id agent_id", "memory_id score applied reason at",
        "agent_id = $1 and not exists (select from memories m where m.memory_id = feedback.memory_id and user_id <> '')",
    )),
    exported("flags", Org, OF_MEMORY, With("memories"), records(
        "flag", "claim_id reason", "memory_id rival_memory rival_claim at", "rival_memory is null",
    ).part_of("memory_id")),
    exported("workflows", OrgAndAudience, BY_ORG, ByAgent, records(
        "workflow", "workflow_id", "agent_id provider version description digest visibility access_list approvers bindings created_at",
        "agent_id = $1 or visibility in ('org', 'published') or access_list && array[acting_org(), acting_agent()]",
    )),
    exported("workflow_files", OrgAndAudience, Path::Through("workflows", "workflow_id"), With("workflows"), records(
        "workflow_file", "workflow_id path", "content", ALL,
    ).part_of("workflow_id")),
    exported("sessions", OrgAndSystem, OF_AGENT, First, records(
        "session", "session_id",
        "agent_id author_name title source scope metadata tool_key parent_id fork head latest erasures created_at updated_at
        ended_at workflow_id user_id",
        OWN,
    )),
    exported("session_events", Org, OF_SESSION, With("sessions"), records(
        "event", "session_id sequence", "event_id header event_hash important client_key created_at", ALL,
    ).part_of("session_id")),
    exported("session_event_bodies", Org, OF_SESSION, With("sessions"), records(
        "event_body", "session_id sequence", "salt body", ALL,
    ).part_of("session_id")),
    exported("checkpoints", Org, OF_SESSION, With("sessions"), records(
        "checkpoint", "session_id sequence", "checkpoint_id mark reason commitment signature state digest", ALL,
    ).part_of("session_id").recomputing(&[("replay_cost", "(state = '')::int")])),
    exported("publications", OrgAndAudience, OF_SESSION, With("sessions"), records(
        "publication", "session_id", "agent_id submission created_at", ALL,
    ).part_of("session_id")),
    exported("policies", Org, BY_ORG, ByOrg, records(
        "policy", "policy_hash", "policy source path_key adopted_at", NONE,
    )),
    exported("packs", OrgAndSystem, BY_ORG, ByAgent, records(
        "pack", "pack_id", "agent_id body created_at user_id", OWN,
    )),
    left_out("pack_sources", Org, With("packs"), "made again from the packs"),
    exported("follows", OrgAndAudience, BY_ORG, ByAgent, records(
        "subscription", "agent_id subscription_id", "target_type target_id created_at", OWN,
    )),
    exported("watches", Org, BY_ORG, ByAgent, records(
        "watch", "agent_id watch_id", "name query filters pattern min_similarity active created_at updated_at user_id", OWN,
    )),
    exported("webhooks", OrgAndSystem, BY_ORG, With("watches"), records(
        "webhook", "agent_id watch_id", "url secret", NONE,
    ).part_of("watch_id").recomputing(&[("is_encrypted", "true")])),
    exported("notifications", Org, BY_ORG, ByAgent, records(
        "notification", "agent_id created_at notification_id", "watch_id memory_id claim_id delivered user_id", OWN,
    ).part_of("watch_id").recomputing(&[("seq", "0")])),
    exported("jobs", OrgAndSystem, Path::Direct("created_at > '-infinity'"), ByAgent, records(
        "job", "job_id",
        "agent_id job_type status attempt_count max_attempts lane next_run_at payload payload_summary result_summary error
        actor_only created_at updated_at user_id",
        OWN,
    )),
    exported("idempotency_keys", OrgAndSystem, BY_ORG, ByAgent, records(
        "idempotency_key", "agent_id key_digest", "request_digest result_ids created_at", OWN,
    )),
    exported("audit", Org, BY_ORG, ByOrg, records(
        "audit_entry", "at audit_id", "action actor target details actor_only", "not actor_only or actor = $1",
    )),
];

impl Table {
    pub fn records(&self) -> Option<&Records> {
        match &self.export {
            Export::Records(records) => Some(records),
            Export::LeftOut(_) => None,
        }
    }

    /// A query for the acting org's rows. With `is_partial`, agent `$1` must be able to read each and its parent,
    /// and no user's row is among them. `offset 0` keeps each step a lookup by key.
    pub(crate) fn rows(&self, is_partial: bool) -> String {
        let readable = self.records().filter(|_| is_partial).map_or(ALL, |records| records.readable);
        let of_no_user =
            if is_partial && self.records().is_some_and(Records::has_users) { "user_id = ''" } else { ALL };
        let own = format!(
            "select * from {} where org_id = (select acting_org()) and {of_no_user} and ({readable})",
            self.name
        );
        match self.path {
            Path::Direct(condition) => format!("{own} and {condition}"),
            Path::Through(parent, column) => parts_of(parent, &named(parent).rows(is_partial), &own, column),
        }
    }

    /// A query for the rows of the acting org's user `$2`. `None` if the table holds nothing about users.
    pub(crate) fn rows_of_user(&self, is_partial: bool) -> Option<String> {
        let records = self.records()?;
        let readable = if is_partial { records.readable } else { ALL };
        let own = format!("select * from {} where org_id = (select acting_org()) and ({readable})", self.name);
        match self.path {
            // A key is the application's secret.
            _ if self.name == "api_keys" => None,
            _ if self.name == "memories" => Some(format!("{own} and user_id = $2 and cost > -1")),
            _ if records.has_users() => Some(format!("{own} and user_id = $2 and user_id > ''")),
            Path::Through(parent, column) => {
                Some(parts_of(parent, &named(parent).rows_of_user(is_partial)?, &own, column))
            }
            Path::Direct(_) if records.exported().any(|column| column == "memory_id") => {
                Some(parts_of("memories", &named("memories").rows_of_user(is_partial)?, &own, "memory_id"))
            }
            Path::Direct(_) => None,
        }
    }
}

fn named(name: &str) -> &'static Table {
    TABLES.iter().find(|table| table.name == name).expect("a path names a table")
}

/// The rows of `own` whose `column` refers to one of `parents`.
fn parts_of(parent: &str, parents: &str, own: &str, column: &str) -> String {
    let id = named(parent).records().expect("a path goes through exported rows").key;
    format!("select part.* from ({parents} offset 0) whole, lateral ({own} and {column} = whole.{id} offset 0) part")
}
