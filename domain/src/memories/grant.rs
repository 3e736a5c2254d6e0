//! Proofs that the access rule allows a change to a memory.

use std::marker::PhantomData;

use super::Memory;
use crate::{
    Code, Result,
    access::Access,
    core::{ids::MemoryId, principal::Principal, time::Timestamp},
};

/// The author's actions: changing a memory's policy, correcting it and erasing it.
#[derive(Debug)]
pub enum Own {}

/// Hiding, archiving and restoring, which any member of the memory's org who can read it may do.
#[derive(Debug)]
pub enum Curate {}

/// Proof that the access rule allowed an action on a memory. Queries that change a memory require one.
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
            // What is no user's reaches every user's prompt.
            _ if caller.users != memory.access_attrs.owner.users => {
                Err(Code::Forbidden.because("a request for a user may change only that user's memories"))
            }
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
