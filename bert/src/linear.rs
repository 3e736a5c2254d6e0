//! A linear layer whose matrix product is in 8-bit integers.

use anyhow::Result;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix, QuantParams};
use rten_tensor::NdTensorView;

use crate::weights::Weights;

/// Without VNNI, a processor adds pairs of products in 16 bits, which larger weights would overflow.
const WEIGHT_MAX: f32 = 64.0;

thread_local! {
    /// Making one asks the processor for its features, which is slow in a virtual machine.
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

pub struct Linear {
    weight: PackedBMatrix<i8>,
    /// One for each output.
    scales: Vec<f32>,
    bias: Vec<f32>,
    inputs: usize,
}

impl Linear {
    /// Layers that take the same input run as one, with their outputs side by side.
    pub fn load(weights: &dyn Weights, layers: &[String], inputs: usize, outputs: usize) -> Result<Self> {
        let mut quantised = Vec::new();
        let mut scales = Vec::new();
        let mut bias = Vec::new();
        for layer in layers {
            for row in weights.matrix(layer, inputs, outputs)?.chunks_exact(inputs) {
                let [low, high] = range(row);
                let scale = high.max(-low).max(f32::EPSILON) / WEIGHT_MAX;
                quantised.extend(row.iter().map(|value| (value / scale + 0.5_f32.copysign(*value)) as i8));
                scales.push(scale);
            }
            bias.extend(weights.tensor(&format!("{layer}.bias"), &[outputs])?);
        }
        let weight = NdTensorView::from_data([scales.len(), inputs], quantised.as_slice());
        Ok(Self { weight: GEMM.with(|gemm| gemm.prepack_b(weight.transposed())), scales, bias, inputs })
    }

    /// Each token is quantised by its own range, so one with large values costs the others no precision.
    pub fn apply(&self, input: &[f32]) -> Result<Vec<f32>> {
        let tokens = input.len() / self.inputs;
        let mut quantised = Vec::with_capacity(input.len());
        let mut token_scales = Vec::with_capacity(tokens);
        let mut zero_points = Vec::with_capacity(tokens);
        for token in input.chunks_exact(self.inputs) {
            let [low, high] = range(token);
            let scale = (high - low).max(f32::EPSILON) / f32::from(u8::MAX);
            let zero_point = (0.5 - low / scale) as u8;
            let inverse = scale.recip();
            quantised.extend(token.iter().map(|value| nearest_byte(value * inverse + f32::from(zero_point))));
            token_scales.push(scale);
            zero_points.push(zero_point);
        }
        let mut products = Box::new_uninit_slice(tokens * self.bias.len());
        let input = GemmInputA::Unpacked(NdTensorView::from_data([tokens, self.inputs], quantised.as_slice()));
        let options =
            GemmUninitOptions { a_quant: Some(QuantParams { zero_point: &zero_points }), ..Default::default() };
        let products =
            GEMM.with(|gemm| gemm.gemm_uninit(&mut products, input, GemmInputB::Packed(&self.weight), options))?;
        let mut output = Vec::with_capacity(products.len());
        for (products, token_scale) in products.chunks_exact(self.bias.len()).zip(token_scales) {
            let columns = products.iter().zip(&self.scales).zip(&self.bias);
            output.extend(columns.map(|((product, scale), bias)| *product as f32 * scale * token_scale + bias));
        }
        Ok(output)
    }
}

/// Adding 2^23 leaves the rounded value in the lowest bits. Unlike `round` and `as`, the compiler vectorises that.
fn nearest_byte(value: f32) -> u8 {
    (value.clamp(0.0, 255.0) + 8_388_608.0).to_bits() as u8
}

/// The least and the greatest of the values and zero. It works in lanes, so that the compiler vectorises it.
fn range(values: &[f32]) -> [f32; 2] {
    let mut lows = [0.0; 16];
    let mut highs = [0.0; 16];
    let (chunks, rest) = values.as_chunks::<16>();
    for chunk in chunks {
        for ((low, high), value) in lows.iter_mut().zip(&mut highs).zip(chunk) {
            *low = if *value < *low { *value } else { *low };
            *high = if *value > *high { *value } else { *high };
        }
    }
    let rest = rest.iter().copied();
    [lows.into_iter().chain(rest.clone()).fold(0.0, f32::min), highs.into_iter().chain(rest).fold(0.0, f32::max)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_goes_to_the_nearest_byte() {
        assert_eq!([-0.6, 0.4, 0.6, 127.7, 254.6, 255.6].map(nearest_byte), [0, 0, 1, 128, 255, 255]);
    }

    #[test]
    fn a_range_takes_in_zero_and_the_values_after_the_last_full_lane() {
        assert_eq!(range(&Vec::from_iter((1..=19_u8).map(f32::from))), [0.0, 19.0]);
    }
}
