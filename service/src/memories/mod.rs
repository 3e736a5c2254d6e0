//! Storing, listing, changing and deleting memories, and the links of supersession and conflict between their claims.

mod browse;
mod bulk;
mod claim_links;
mod curate;
mod derived;
mod expire;
mod explore;
mod forget;
mod history;
mod idempotency;
mod reread;
mod store;
mod store_later;
mod visible;

use std::{sync::Arc, time::Duration};

use crate::{
    Service,
    scheduler::{self, POLL},
};

pub use browse::{ClaimsQuery, MemoriesQuery, find_correction, get, get_claim, get_many, list, list_claims};
pub use bulk::{BulkChange, BulkOutcome, change_many};
pub(crate) use claim_links::{RECALLED_STATEMENTS_MAX, find_rivals, load_links};
pub use curate::{AccessChange, edit, set_access, set_claim_access, set_curation};
pub use derived::count_derived;
pub use expire::expire_claims;
pub use explore::{claims_about, list_by_filter, top_entities};
pub use forget::{DeletionPreview, ForgetFilter, Forgotten, forget, forget_matching, preview_deletion};
pub use history::{history, link_claims, override_supersession};
pub(crate) use history::{linked_claim, save_inferred};
pub(crate) use idempotency::IdempotencyGuard;
pub use idempotency::IdempotencyKey;
pub(crate) use store::writer_of;
pub use store::{Stored, store, store_batch};
pub(crate) use store_later::run_store_job;
pub use store_later::store_later;
pub(crate) use visible::{VisibleMemories, affordable, load_visible, load_visible_bounded};

pub(crate) fn start_workers(service: &Arc<Service>) {
    scheduler::repeat(service, "reading anew", Arc::default(), POLL, reread::run_once);
    let expiry_interval = Duration::from_secs(service.settings.claim_expiry_sweep_seconds.get().into());
    scheduler::repeat(service, "sweeping expiries", Arc::default(), expiry_interval, expire::sweep_due_expiries);
}
