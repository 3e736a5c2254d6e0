//! Running the service: start-up, faults, load and several nodes.

mod durability;
mod jobs;
mod laptop;
mod log_compaction;
mod managed_postgres;
mod operating;
mod overload;
mod starting;
mod tls;
mod two_nodes;
