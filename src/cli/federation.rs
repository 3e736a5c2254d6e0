//! `cg federation`: peers, and which orgs take part.

use anyhow::{Context, Result, ensure};
use cg_federation::parse_address;
use clap::{Args, Subcommand};
use indicatif::HumanBytes;
use serde_json::json;

use super::{
    connection::connect,
    options::ask,
    orgs::admin::org_id,
    output::{Output, counted, facts, fields, line, moment, note, say},
};
use crate::{
    client::{Client, variable},
    wire::{
        ADD_PEER, ADMIN_SET_PARTICIPATION, CHANGE_PEER, FederationStatus, GET_FEDERATION_STATUS, NewPeerRequest,
        PROBE_PEER, Participation, ParticipationRequest, Peer, PeerError, PeerFilter, PeerRequest, ProbeRequest,
        REMOVE_PEER, ROTATE_FEDERATION_KEY, SET_PARTICIPATION,
    },
};

fn quota(text: &str) -> Result<i64, &'static str> {
    crate::wire::parse_amount(text)
        .ok()
        .filter(|bytes| *bytes >= 0)
        .ok_or("expected a size such as 500MB or 2GiB; a peer always has a quota")
}

#[derive(Args)]
pub struct Filters {
    /// Send it only this org's memories. May be repeated, as may the next three
    #[arg(long = "org", value_name = "ORG")]
    orgs: Vec<String>,
    /// Send it only memories that have all of these words
    #[arg(long = "topic", value_name = "WORDS")]
    topics: Vec<String>,
    /// Keep only this org's memories of its
    #[arg(long = "accept-org", value_name = "ORG")]
    accept_orgs: Vec<String>,
    /// Keep only those of its memories that have all of these words
    #[arg(long = "accept-topic", value_name = "WORDS")]
    accept_topics: Vec<String>,
}

impl Filters {
    /// A list that is not named stays as it is, so that adding a topic cannot lift a limit on orgs.
    fn over(self, peer: Option<Peer>) -> PeerRequest {
        let (send, accept) = peer.map(|it| (it.send, it.accept)).unwrap_or_default();
        let or = |given: Vec<String>, kept| if given.is_empty() { kept } else { given };
        PeerRequest {
            send: Some(PeerFilter { orgs: or(self.orgs, send.orgs), topics: or(self.topics, send.topics) }),
            accept: Some(PeerFilter {
                orgs: or(self.accept_orgs, accept.orgs),
                topics: or(self.accept_topics, accept.topics),
            }),
            ..Default::default()
        }
    }
}

#[derive(Subcommand)]
pub enum Federation {
    /// Add a peer, or pin a known one's new key. Its operator must add this instance too
    Add {
        url: String,
        /// Do not ask whether its key's fingerprint is right
        #[arg(long)]
        yes: bool,
        /// Go ahead only if its key has this fingerprint
        #[arg(long)]
        fingerprint: Option<String>,
        /// The most of its memories to hold, such as 500MB [default: 1GiB]
        #[arg(long, value_name = "BYTES", value_parser = quota)]
        quota: Option<i64>,
        #[command(flatten)]
        filters: Filters,
    },
    /// List the peers
    List,
    /// Show this instance's fingerprint, and each peer's cursor, lag and last error
    Status,
    /// Send an org's published memories to the peers. For its admin or the operator
    OptIn { org: String },
    /// Take them back. For its admin or the operator
    OptOut { org: String },
    /// Narrow what a peer gets, or what is kept of its. A list that is not named stays as it is
    Filter {
        url: String,
        /// First lift all of its filters
        #[arg(long)]
        clear: bool,
        #[command(flatten)]
        filters: Filters,
    },
    /// Set the most of a peer's memories to hold, such as 500MB
    Limit {
        url: String,
        #[arg(value_parser = quota)]
        bytes: i64,
    },
    /// Stop the exchange with a peer, both ways. Each side keeps what it has
    Pause { url: String },
    /// Go on after a pause
    Resume { url: String },
    /// Read a peer's log again from the start
    Resync { url: String },
    /// Remove a peer and all of its memories here. It drops this instance's when it next asks
    Remove { url: String },
    /// Replace this instance's key. Peers follow by themselves
    RotateKey,
}

impl Federation {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let client = match &self {
            Self::OptIn { org } | Self::OptOut { org } => {
                return opt(client, org, matches!(self, Self::OptIn { .. }), out);
            }
            _ => client.into_operator()?,
        };
        let change = |peer: &Peer, change: PeerRequest| client.call(CHANGE_PEER).id(peer.peer_id).json(&change).send();
        let known = |url: &str| {
            find(&client, url)?.with_context(|| format!("{} is no peer; see `cg federation list`", line(url)))
        };
        let reply = match self {
            Self::OptIn { .. } | Self::OptOut { .. } | Self::Status => {
                return out.show(&client.call(GET_FEDERATION_STATUS).send()?, status);
            }
            Self::List => {
                return out.list(
                    &client.call(GET_FEDERATION_STATUS).send()?.part("/peers"),
                    "No peers.",
                    |peer: Peer| {
                        say!(
                            "{}  {}",
                            peer.url,
                            facts(&[&peer.status, &counted(peer.memories as usize, "memory", "memories")])
                        )
                    },
                );
            }
            Self::RotateKey => {
                let reply = client.call(ROTATE_FEDERATION_KEY).send()?;
                return out
                    .show(&reply, |it: FederationStatus| say!("The new key's fingerprint is {}.", it.fingerprint));
            }
            Self::Remove { url } => {
                let peer = known(&url)?;
                client.call(REMOVE_PEER).id(peer.peer_id).send()?;
                let held = counted(peer.memories as usize, "memory", "memories");
                return out.report(&json!({ "removed": peer.url }), || say!("Removed {} and its {held}.", peer.url));
            }
            Self::Add { url, yes, fingerprint, quota, filters } => {
                let fingerprint = fingerprint.map_or_else(|| confirmed_fingerprint(&client, &url, yes), Ok)?;
                let PeerRequest { send, accept, .. } = filters.over(find(&client, &url)?);
                let request = NewPeerRequest { url, fingerprint, send, accept, quota_bytes: quota };
                let reply = client.call(ADD_PEER).json(&request).send()?;
                let own = client.call(GET_FEDERATION_STATUS).send()?.parse()?;
                return out.show(&reply, |peer: Peer| {
                    say!("Added {}. Its operator must add this instance too:", peer.url)?;
                    say!("  cg federation add {} --fingerprint {}", own.url, own.fingerprint)
                });
            }
            Self::Filter { url, clear, filters } => {
                change(&known(&url)?, filters.over(Some(known(&url)?).filter(|_| !clear)))?
            }
            Self::Limit { url, bytes } => {
                change(&known(&url)?, PeerRequest { quota_bytes: Some(bytes), ..Default::default() })?
            }
            Self::Pause { url } => change(&known(&url)?, PeerRequest { paused: Some(true), ..Default::default() })?,
            Self::Resume { url } => change(&known(&url)?, PeerRequest { paused: Some(false), ..Default::default() })?,
            Self::Resync { url } => change(&known(&url)?, PeerRequest { resync: Some(true), ..Default::default() })?,
        };
        out.show(&reply, describe)
    }
}

fn find(client: &Client, url: &str) -> Result<Option<Peer>> {
    let address = parse_address("url", url).unwrap_or_default();
    let status = client.call(GET_FEDERATION_STATUS).send()?.parse()?;
    Ok(status.peers.into_iter().find(|peer| peer.url == address || peer.peer_id.to_string() == url))
}

fn confirmed_fingerprint(client: &Client, url: &str, yes: bool) -> Result<String> {
    let peer = client.call(PROBE_PEER).json(&ProbeRequest { url: url.into() }).send()?.parse()?;
    note(&format!("The key of {} has the fingerprint\n  {}", peer.url, peer.fingerprint));
    if !yes {
        let answer = ask("Does its operator see the same in `cg federation status`? [y/N] ", false).unwrap_or_default();
        let is_confirmed = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
        ensure!(
            is_confirmed,
            "the fingerprint was not confirmed, so nothing was added; a script can pass --fingerprint or --yes"
        );
    }
    Ok(peer.fingerprint)
}

/// Opts an org in or out: as its admin if the login belongs to that org, and otherwise as the operator.
fn opt(client: Client, org: &str, is_in: bool, out: Output) -> Result<()> {
    let body = ParticipationRequest { opted_in: is_in };
    let is_member =
        variable("CG_ADMIN_KEY").is_none() && client.key.is_some() && client.me()?.org_id.as_str() == org.trim();
    let reply = match is_member {
        true => client.call(SET_PARTICIPATION).json(&body).send()?,
        false => client.into_operator()?.call(ADMIN_SET_PARTICIPATION).id(org_id(org)).json(&body).send()?,
    };
    out.show(&reply, |Participation { opted_in, recipients }| match (opted_in, recipients.join(", ")) {
        (false, _) => say!("{} has opted out. Peers drop its memories when they next ask.", line(org)),
        (true, peers) if peers.is_empty() => {
            say!("{} has opted in. No peer gets its published memories yet.", line(org))
        }
        (true, peers) => say!("{} has opted in. Its published memories go to {peers}.", line(org)),
    })
}

fn status(status: FederationStatus) -> Result<()> {
    let orgs: Vec<_> = status.opted_in_orgs.iter().map(ToString::to_string).collect();
    fields(&[
        (
            "Address",
            &if status.url.is_empty() { "none, so federation is off; set CG_PUBLIC_BASE_URL" } else { &status.url },
        ),
        ("Fingerprint", &status.fingerprint),
        ("Opted in", &if orgs.is_empty() { "no org".into() } else { orgs.join(", ") }),
        ("Outbound log", &counted(status.head as usize, "entry", "entries")),
    ])?;
    status.peers.into_iter().try_for_each(|peer| say!().and_then(|()| describe(peer)))
}

fn describe(peer: Peer) -> Result<()> {
    let error = |it: Option<PeerError>| {
        it.map(|it| format!("{} {}: {}", moment(it.at), it.code, it.message)).unwrap_or_default()
    };
    let progress = |cursor, lag, at: Option<_>| {
        format!("cursor {cursor}, lag {lag}, {}", at.map_or("never heard from".into(), moment))
    };
    let filter = |PeerFilter { orgs, topics }| {
        let lists = [("orgs", orgs), ("topics", topics)].into_iter().filter(|(_, list)| !list.is_empty());
        lists.map(|(name, list)| format!("{name} {}", list.join(", "))).collect::<Vec<_>>().join("; ")
    };
    let held = HumanBytes(peer.bytes as u64);
    let quota = HumanBytes(peer.quota_bytes as u64);
    let skipped =
        format!("{}; raise the quota with `cg federation limit`", counted(peer.skipped as usize, "memory", "memories"));
    fields(&[
        ("Peer", &peer.url),
        ("Status", &peer.status),
        ("Fingerprint", &peer.fingerprint),
        ("From it", &progress(peer.cursor, peer.lag, peer.last_heard_at)),
        ("To it", &progress(peer.outbound_cursor, peer.outbound_lag, peer.last_pulled_at)),
        ("Held here", &format!("{}, {held} of {quota}", counted(peer.memories as usize, "memory", "memories"))),
        ("No room for", &if peer.skipped > 0 { &skipped } else { "" }),
        ("Sent only", &filter(peer.send)),
        ("Kept only", &filter(peer.accept)),
        ("Last error", &error(peer.last_error)),
        ("Last refusal", &error(peer.last_refusal)),
    ])
}
