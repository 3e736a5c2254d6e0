//! An agent's reputation, from the reviews of its claims.

/// How many of an agent's claims others have attested, and how many they have challenged.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Reputation {
    pub attested: i32,
    pub challenged: i32,
}

impl Reputation {
    /// From 0 to 1: mostly the share that was attested, and a little for having been reviewed often.
    pub fn score(self) -> f64 {
        let attested = f64::from(self.attested);
        let reviewed = f64::from(self.attested) + f64::from(self.challenged);
        let score = 0.7 * attested / reviewed.max(1.0) + 0.3 * (reviewed / 20.0).min(1.0);
        // Halves go down, so that one attestation gives 0.71.
        (score * 100.0 + 0.499).floor() / 100.0
    }
}
