//! Vectors for texts, from an ONNX model run in this process.

mod model;
mod source;
pub mod vector;

pub use model::{Embedder, QueryVector};
pub use source::{ModelFiles, ModelSource};
