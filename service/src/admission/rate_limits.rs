//! Rate limits. A window opens with its first request. Redis shares the counts among nodes; without it, or while it is
//! down, each node counts by itself.

use std::{
    collections::HashMap,
    sync::LazyLock,
    time::{Duration, Instant},
};

use cg_actors::redis::Redis;
use cg_domain::{Code, Result, core::sha256};
use parking_lot::Mutex;
use redis::Script;

const WINDOWS_MAX: usize = 1_000_000;

/// What `RateLimiter::spend_here` does, for all nodes at once. Each key comes with its limit and its window.
static SPEND: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local before, fits = {}, true
        for i, key in ipairs(KEYS) do
            local count = tonumber(redis.call('GET', key) or 0)
            before[i] = {count, count > 0 and math.max(redis.call('PTTL', key), 0) or tonumber(ARGV[2 * i])}
            fits = fits and count < tonumber(ARGV[2 * i - 1])
        end
        for i, key in ipairs(fits and KEYS or {}) do
            if redis.call('INCR', key) == 1 then redis.call('PEXPIRE', key, ARGV[2 * i]) end
        end
        return before",
    )
});

#[derive(Debug, Clone, Copy)]
pub struct RateLimit {
    /// A digest, so that Redis holds no name or address.
    pub id: u128,
    pub limit: i64,
    pub window: Duration,
    /// What is counted, for the error message.
    pub of: &'static str,
}

impl RateLimit {
    pub fn new(of: &'static str, whose: impl std::fmt::Display, limit: i64, window: Duration) -> Self {
        let digest = sha256::digest(format!("{of}\n{whose}"));
        Self { id: u128::from_be_bytes(digest.first_chunk().copied().unwrap_or_default()), limit, window, of }
    }
}

/// The state of the rate limit that is closest to being used up.
#[derive(Debug, Clone, Copy)]
pub struct RateLimitStatus {
    pub limit: i64,
    pub remaining: i64,
    pub reset_seconds: u64,
    refused: Option<&'static str>,
}

impl RateLimitStatus {
    pub fn must_allow(&self) -> Result<()> {
        let Some(of) = self.refused else { return Ok(()) };
        let Self { limit, reset_seconds: seconds, .. } = self;
        Err(Code::RateLimited
            .because(format!("too many {of}: the limit is {limit}; try again in {seconds} s"))
            .retry_after(*seconds))
    }
}

pub struct RateLimiter {
    redis: Option<Redis>,
    /// Each open window's count and end.
    windows: Mutex<HashMap<u128, (i64, Instant)>>,
}

impl RateLimiter {
    pub fn new(redis: Option<Redis>) -> Self {
        Self { redis, windows: Mutex::default() }
    }

    /// Counts a request against all of the limits, or against none if any is used up.
    pub async fn spend(&self, rate_limits: &[RateLimit]) -> RateLimitStatus {
        let shared = match &self.redis {
            Some(redis) => spend_in_redis(redis, rate_limits).await,
            None => None,
        };
        let before = shared.unwrap_or_else(|| self.spend_locally(rate_limits, Instant::now()));
        let statuses = rate_limits.iter().zip(before).map(|(rate_limit, (count, left))| RateLimitStatus {
            limit: rate_limit.limit,
            remaining: (rate_limit.limit - count - 1).max(0),
            reset_seconds: left.as_millis().div_ceil(1_000).max(1) as u64,
            refused: (count >= rate_limit.limit).then_some(rate_limit.of),
        });
        let tightest =
            statuses.min_by_key(|it| (it.refused.is_none(), it.remaining, std::cmp::Reverse(it.reset_seconds)));
        tightest.expect("there is always an allowance")
    }

    /// Counts in memory. Returns each limit's count before this request, and the time left in its window.
    fn spend_locally(&self, rate_limits: &[RateLimit], now: Instant) -> Vec<(i64, Duration)> {
        let mut windows = self.windows.lock();
        let unopened = |it: &RateLimit| (if windows.len() < WINDOWS_MAX { 0 } else { it.limit }, now + it.window);
        let state =
            |it: &RateLimit| windows.get(&it.id).copied().filter(|(_, end)| *end > now).unwrap_or_else(|| unopened(it));
        let before: Vec<_> = rate_limits.iter().map(state).collect();
        if rate_limits.iter().zip(&before).all(|(it, (count, _))| *count < it.limit) {
            windows.extend(rate_limits.iter().zip(&before).map(|(it, (count, end))| (it.id, (count + 1, *end))));
        }
        before.into_iter().map(|(count, end)| (count, end - now)).collect()
    }

    /// Resets the limit's count.
    pub async fn reset(&self, rate_limit: &RateLimit) {
        self.windows.lock().remove(&rate_limit.id);
        if let Some(redis) = &self.redis {
            redis.delete(&[redis_key(redis, rate_limit)]).await;
        }
    }

    pub fn forget_closed_windows(&self) {
        let now = Instant::now();
        self.windows.lock().retain(|_, (_, end)| *end > now);
    }
}

/// The braces keep all counts in one slot of a cluster, which a script needs of its keys.
fn redis_key(redis: &Redis, rate_limit: &RateLimit) -> String {
    redis.key(format_args!("{{rate}}:{:032x}", rate_limit.id))
}

async fn spend_in_redis(redis: &Redis, rate_limits: &[RateLimit]) -> Option<Vec<(i64, Duration)>> {
    let mut call = SPEND.prepare_invoke();
    for rate_limit in rate_limits {
        call.key(redis_key(redis, rate_limit)).arg(rate_limit.limit).arg(rate_limit.window.as_millis() as u64);
    }
    let before: Vec<(i64, u64)> = redis.invoke(&call).await?;
    Some(before.into_iter().map(|(count, left)| (count, Duration::from_millis(left))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    /// Spends against an agent's limit of 2 and an org's limit of 9. Returns both counts before the request.
    fn spend_at(limiter: &RateLimiter, now: Instant) -> Vec<i64> {
        let both = [RateLimit::new("agent", "a", 2, MINUTE), RateLimit::new("org", "a", 9, MINUTE)];
        limiter.spend_locally(&both, now).iter().map(|(count, _)| *count).collect()
    }

    #[test]
    fn a_refused_request_counts_against_no_limit() {
        let limiter = RateLimiter::new(None);
        let start = Instant::now();
        assert_eq!([start; 4].map(|now| spend_at(&limiter, now)), [[0, 0], [1, 1], [2, 2], [2, 2]]);
    }

    #[test]
    fn counts_reset_when_the_window_ends() {
        let limiter = RateLimiter::new(None);
        let start = Instant::now();
        for _ in 0..3 {
            spend_at(&limiter, start);
        }
        assert_eq!(spend_at(&limiter, start + MINUTE), [0, 0]);
    }
}
