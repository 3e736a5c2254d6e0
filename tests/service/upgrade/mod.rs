//! Data that earlier versions stored.

mod migrations;
mod released;
