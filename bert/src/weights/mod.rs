//! Where a model's tensors come from. Their names are those of Hugging Face's `BertModel`.

mod onnx;
mod safetensors;

pub use self::safetensors::Safetensors;
use anyhow::Result;
pub use onnx::QuantisedOnnx;

/// Gives a row of an embedding table.
pub type Table = Box<dyn Fn(usize) -> Result<Vec<f32>> + Send + Sync>;

pub trait Weights {
    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>>;

    /// A linear layer's weights, with a row for each output.
    fn matrix(&self, layer: &str, inputs: usize, outputs: usize) -> Result<Vec<f32>>;

    fn table(&self, name: &str, rows: usize, width: usize) -> Result<Table>;
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value)).collect()
}
