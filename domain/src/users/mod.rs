//! An application's end users: their conversations, their profiles, and giving older memories a user.

pub mod assignment;
pub mod conversation;
pub mod profile;
pub mod standing;
