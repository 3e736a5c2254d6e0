//! Maps database errors to `Unavailable` or `Internal`, and logs the cause.

use cg_domain::{Code, Error};
use tokio_postgres::error::SqlState;

const TOO_SLOW: &str = "the database took too long; try again shortly";

pub fn is_timeout(error: &Error) -> bool {
    error.message == TOO_SLOW
}

/// The cause in one line. A server error's detail can quote a row, so it is left out.
pub fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(server), _) => format!("{} ({})", server.message(), server.code().code()),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

pub fn from_postgres(error: &tokio_postgres::Error) -> Error {
    // Lost connections, lack of resources, lock timeouts, deadlocks, cancelled statements and shutdowns.
    let is_transient =
        |state: &str| ["08", "53", "55P03", "57", "25P03", "25006", "40P01"].iter().any(|it| state.starts_with(it));
    let is_io = std::error::Error::source(error).is_some_and(|cause| cause.is::<std::io::Error>());
    if error.code() == Some(&SqlState::QUERY_CANCELED) {
        tracing::warn!("a query was cut short: {}", describe(error));
        Code::Unavailable.because(TOO_SLOW).retry_after(1)
    } else if error.code() == Some(&SqlState::DISK_FULL) {
        tracing::error!("the database's disk is full: {}", describe(error));
        Code::Unavailable.because("the database's disk is full; free some space").retry_after(1)
    } else if error.code() == Some(&SqlState::FOREIGN_KEY_VIOLATION) {
        // A request reads a row, such as a peer or a key, before it refers to it. Another can delete it in between, and
        // then a second try gets the right refusal.
        tracing::warn!("a query lost a race with a deletion: {}", describe(error));
        Code::Unavailable.because("something that this request uses was deleted meanwhile; try again").retry_after(1)
    } else if error.is_closed() || is_io || error.code().is_some_and(|state| is_transient(state.code())) {
        unavailable(&describe(error))
    } else {
        internal(&describe(error))
    }
}

pub fn unavailable(cause: &str) -> Error {
    tracing::warn!("the database is unavailable: {cause}");
    Code::Unavailable.because("the database is unavailable; try again shortly").retry_after(1)
}

pub fn internal(cause: &str) -> Error {
    tracing::error!("a query failed: {cause}");
    Code::Internal.because("the service failed; its log has the cause")
}
