//! BM25, over statistics that the caller of these functions has taken from readable memories alone.

const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.6;

/// The weight of a term that `holding` of `total` texts hold.
pub fn rarity(total: usize, holding: usize) -> f32 {
    (1.0 + (total.saturating_sub(holding) as f32 + 0.5) / (holding as f32 + 0.5)).ln()
}

/// What `count` uses of a term are worth in a text whose length is `relative_length` times the mean.
pub fn frequency(count: f32, relative_length: f32) -> f32 {
    count * (SATURATION + 1.0) / (count + SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * relative_length))
}
