//! BM25. Callers must take the statistics from readable memories only.

const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.6;

/// The inverse document frequency of a term that occurs in `holding` of `total` texts.
pub fn rarity(total: usize, holding: usize) -> f32 {
    (1.0 + (total.saturating_sub(holding) as f32 + 0.5) / (holding as f32 + 0.5)).ln()
}

/// The saturated frequency of a term that occurs `count` times in a text of `relative_length` times the mean length.
pub fn frequency(count: f32, relative_length: f32) -> f32 {
    count * (SATURATION + 1.0) / (count + SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * relative_length))
}
