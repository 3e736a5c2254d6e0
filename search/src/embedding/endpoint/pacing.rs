//! When the endpoint may be asked again, and for how many texts at once.

use std::time::{Duration, Instant};

use super::request::Blame;

const TEXTS_AT_ONCE_MAX: usize = 32;
const DELAY_MIN: Duration = Duration::from_secs(1);
const DELAY_MAX: Duration = Duration::from_secs(300);
/// A passing fault can look like a limit on batches, so a learned limit ends.
const LIMIT_LIFETIME: Duration = Duration::from_secs(600);

#[derive(Debug, Default)]
pub struct Pacing {
    /// Why the endpoint last failed, until it next succeeds.
    pub problem: Option<String>,
    pub reported_problem: Option<String>,
    delay: Duration,
    paused_until: Option<Instant>,
    /// The endpoint itself asked for this pause, so it holds for questions too.
    throttled_until: Option<Instant>,
    limit: Option<(usize, Instant)>,
}

impl Pacing {
    pub fn pause(&mut self, blame: Blame, problem: String, now: Instant) {
        // Requests that fail side by side count as one failure.
        if self.pause_left(now).is_zero() {
            self.delay = (self.delay * 2).clamp(DELAY_MIN, DELAY_MAX);
            self.paused_until = Some(now + self.delay);
        }
        if let Blame::Rate(asked) = blame {
            self.throttled_until = self.throttled_until.max(Some(now + asked.unwrap_or(self.delay)));
        }
        self.problem = Some(problem);
    }

    pub fn reset_delay(&mut self) {
        self.delay = Duration::ZERO;
    }

    pub fn pause_left(&self, now: Instant) -> Duration {
        self.paused_until.max(self.throttled_until).map_or(Duration::ZERO, |until| until.duration_since(now))
    }

    pub fn is_throttled(&self, now: Instant) -> bool {
        self.throttled_until.is_some_and(|until| now < until)
    }

    pub fn texts_at_once(&self, now: Instant) -> usize {
        self.limit.filter(|(_, until)| now < *until).map_or(TEXTS_AT_ONCE_MAX, |(limit, _)| limit)
    }

    pub fn learn_limit(&mut self, texts: usize, now: Instant) {
        self.limit = Some((texts, now + LIMIT_LIFETIME));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_five_minutes() {
        let mut pacing = Pacing::default();
        let mut now = Instant::now();
        for seconds in [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300] {
            pacing.pause(Blame::Endpoint, String::new(), now);
            assert_eq!(pacing.pause_left(now).as_secs(), seconds);
            now += pacing.pause_left(now);
        }
    }

    #[test]
    fn a_learned_limit_ends() {
        let mut pacing = Pacing::default();
        let now = Instant::now();
        pacing.learn_limit(1, now);
        assert_eq!(pacing.texts_at_once(now + LIMIT_LIFETIME), TEXTS_AT_ONCE_MAX);
    }
}
