//! Unit vectors at one byte a dimension. The stored form is a little-endian `f32` scale, then the signed bytes.

const SCALE_BYTES: usize = size_of::<f32>();

/// The bytes that one vector of `width` dimensions takes.
pub fn size(width: usize) -> usize {
    SCALE_BYTES + width
}

/// Normalises `values` and appends their stored form.
pub fn quantise(values: &[f32], out: &mut Vec<u8>) {
    let norm = values.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    let step = values.iter().fold(f32::MIN_POSITIVE, |max, value| max.max(value.abs())) / 127.0;
    out.extend((step / norm).to_le_bytes());
    out.extend(values.iter().map(|value| ((value / step).round() as i8).cast_unsigned()));
}

/// The unit mean of stored vectors that have `size` bytes each. Empty when there are none.
pub fn mean(vectors: &[u8], size: usize) -> Vec<f32> {
    let mut sum = Vec::new();
    for (scale, values) in vectors.chunks_exact(size).filter_map(<[u8]>::split_first_chunk) {
        sum.resize(values.len(), 0.0);
        sum.iter_mut()
            .zip(values)
            .for_each(|(sum, value)| *sum += f32::from(value.cast_signed()) * f32::from_le_bytes(*scale));
    }
    let norm = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    sum.into_iter().map(|value| value / norm).collect()
}

/// The cosine of `query` with each vector in `vectors`.
pub fn cosines(query: &[u8], vectors: &[u8]) -> Vec<f32> {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512bw")]
        fn with_avx512(query: &[u8], vectors: &[u8]) -> Vec<f32> {
            scan(query, vectors)
        }
        #[target_feature(enable = "avx2")]
        fn with_avx2(query: &[u8], vectors: &[u8]) -> Vec<f32> {
            scan(query, vectors)
        }
        // SAFETY: each function asks only for the feature that has just been detected.
        #[allow(unsafe_code)]
        if is_x86_feature_detected!("avx512bw") {
            return unsafe { with_avx512(query, vectors) };
        } else if is_x86_feature_detected!("avx2") {
            return unsafe { with_avx2(query, vectors) };
        }
    }
    scan(query, vectors)
}

/// Written so that the compiler turns it into whatever vector instructions the caller has enabled.
#[inline(always)]
fn scan(query: &[u8], vectors: &[u8]) -> Vec<f32> {
    let Some((query_scale, query_values)) = query.split_first_chunk() else { return Vec::new() };
    let query_values: Vec<i16> = query_values.iter().map(|value| value.cast_signed().into()).collect();
    let mut cosines = Vec::with_capacity(vectors.len() / query.len());
    for (scale, values) in vectors.chunks_exact(query.len()).filter_map(<[u8]>::split_first_chunk) {
        let mut dot = 0_i32;
        for (a, b) in query_values.iter().zip(values) {
            dot += i32::from(*a) * i32::from(b.cast_signed());
        }
        cosines.push(dot as f32 * f32::from_le_bytes(*scale) * f32::from_le_bytes(*query_scale));
    }
    cosines
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn quantised_cosines_are_close_to_exact_ones(pairs in prop::collection::vec((-1_f32..1.0, -1_f32..1.0), 16..400)) {
            let (a, b): (Vec<f32>, Vec<f32>) = pairs.into_iter().unzip();
            let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
            let mut query = Vec::new();
            let mut stored = Vec::new();
            quantise(&a, &mut query);
            quantise(&a, &mut stored);
            quantise(&b, &mut stored);
            let cosines = cosines(&query, &stored);
            prop_assert!((cosines[0] - 1.0).abs() < 0.01);
            prop_assert!((cosines[1] - dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()).abs() < 0.01);
        }
    }
}
