//! Applies an org's content policy to an event's body.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::{
    checks::{CAUSE, CHECKS},
    event::Body,
    provenance::names,
    turn::COMMITS,
};
use crate::{
    core::sha256::Hash,
    orgs::content_policy::{Capture, Rules},
};

/// The strings of an event's data that `capture: hashes` keeps.
const KEPT_STRINGS: [&str; 4] = ["path_hash", "path_extension", "program", "framework"];

impl Rules {
    pub fn redact(&self, event_type: &str, body: &mut Body) {
        let drops = |name: &str| self.dropped.iter().any(|it| it == name);
        // A command is its event's content, and some of its metadata quotes it and its output.
        let is_command = matches!(event_type, "shell_command" | "command");
        if drops("content") || (is_command && drops("command")) {
            body.content.clear();
        }
        if is_command && ["content", "command", "output"].into_iter().any(drops) {
            body.metadata.retain(|key, _| !["error", CAUSE, CHECKS, COMMITS].contains(&key.as_str()));
        }
        let mut masker = self.masker();
        masker.mask(&mut body.content);
        masker.mask_map(&mut body.metadata);
        masker.mask_object(&mut body.data);
    }

    /// Reduces a body to what the policy's capture mode keeps, and redacts it.
    pub fn apply(&self, event_type: &str, body: &mut Body) {
        if self.policy.capture == Capture::Full {
            return self.redact(event_type, body);
        }
        let path = body.field("path").map(str::to_owned);
        *body = Body { data: std::mem::take(&mut body.data), ..Body::default() };
        // A client's own hash of a path could be guessed.
        let hashed = path.clone().or_else(|| Some(body.data.get("path_hash")?.as_str()?.to_owned()));
        body.data.extend(hashed.map(|path| ("path_hash".to_owned(), self.path_hash(&path).into())));
        body.data.extend(path.as_deref().and_then(names::extension).map(|it| ("path_extension".to_owned(), it.into())));
        body.data.retain(|name, value| {
            value.is_number() || value.is_boolean() || (value.is_string() && KEPT_STRINGS.contains(&name.as_str()))
        });
        self.redact(event_type, body);
    }

    fn path_hash(&self, path: &str) -> String {
        let mac = Hmac::<Sha256>::new_from_slice(&self.path_key).expect("HMAC takes a key of any length");
        Hash(mac.chain_update(path).finalize().into_bytes().into()).to_string()
    }
}
