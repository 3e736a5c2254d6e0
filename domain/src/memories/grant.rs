//! Proofs that the access rule allows a change to a memory.

use std::marker::PhantomData;

use super::Memory;
use crate::{
    Code, Result,
    access::Access,
    core::{ids::MemoryId, principal::Principal, time::Timestamp},
};

/// Changing a memory's policy, correcting it and erasing it: for its author.
#[derive(Debug)]
pub enum Own {}

/// Hiding, archiving and restoring: for those of its org who can read it.
#[derive(Debug)]
pub enum Curate {}

/// Proof that the rule allowed an action on a memory. The queries that change one demand it.
#[derive(Debug)]
pub struct Grant<Action> {
    memory: MemoryId,
    action: PhantomData<Action>,
}

impl<Action> Grant<Action> {
    pub fn memory(&self) -> MemoryId {
        self.memory
    }

    fn when(allowed: bool, caller: &Principal, memory: &Memory, now: Timestamp, refusal: &str) -> Result<Self> {
        match memory.access(caller, now) {
            Access::Denied => Err(MemoryId::not_found()),
            _ if allowed => Ok(Self { memory: memory.id, action: PhantomData }),
            _ => Err(Code::Forbidden.because(refusal)),
        }
    }
}

impl Grant<Own> {
    pub fn own(caller: &Principal, memory: &Memory, now: Timestamp) -> Result<Self> {
        Self::when(*caller == memory.access_attrs.owner, caller, memory, now, "only the memory's author may do this")
    }
}

impl Grant<Curate> {
    pub fn curate(caller: &Principal, memory: &Memory, now: Timestamp) -> Result<Self> {
        Self::when(
            caller.org == memory.access_attrs.owner.org,
            caller,
            memory,
            now,
            "only the author's org may do this",
        )
    }
}
