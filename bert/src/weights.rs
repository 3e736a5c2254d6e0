//! Reads tensors from a safetensors file, without loading the whole file.

use std::{fs::File, io::Read, os::unix::fs::FileExt, path::Path};

use anyhow::{Context, Result, ensure};
use safetensors::{Dtype, tensor::Metadata};

const HEADER_BYTES_MAX: u64 = 16 << 20;
const VALUE_BYTES: usize = size_of::<f32>();

pub struct Weights {
    file: File,
    metadata: Metadata,
    data_start: usize,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        let mut length = [0; size_of::<u64>()];
        file.read_exact(&mut length)?;
        let header_bytes = u64::from_le_bytes(length);
        ensure!(header_bytes <= HEADER_BYTES_MAX, "it has no safetensors header");
        let mut header = vec![0; header_bytes as usize];
        file.read_exact(&mut header)?;
        let metadata: Metadata = serde_json::from_slice(&header)?;
        let data_start = length.len() + header.len();
        ensure!(file.metadata()?.len() >= (data_start + metadata.data_len()) as u64, "it is cut short");
        Ok(Self { file, metadata, data_start })
    }

    /// Where a tensor starts in the file. It must have this shape.
    pub fn locate(&self, name: &str, shape: &[usize]) -> Result<usize> {
        // A checkpoint that has a task's head puts the encoder under `bert.`.
        let info = self.metadata.info(name).or_else(|| self.metadata.info(&format!("bert.{name}")));
        let info = info.with_context(|| format!("it has no tensor {name}"))?;
        ensure!(info.dtype == Dtype::F32, "{name} is {}, and only F32 is read", info.dtype);
        ensure!(info.shape == shape, "{name} has the shape {:?}, but config.json says {shape:?}", info.shape);
        Ok(self.data_start + info.data_offsets.0)
    }

    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        self.row(self.locate(name, shape)?, 0, shape.iter().product())
    }

    /// One row of the table that starts at `start`.
    pub fn row(&self, start: usize, row: usize, width: usize) -> Result<Vec<f32>> {
        let mut bytes = vec![0; width * VALUE_BYTES];
        self.file.read_exact_at(&mut bytes, (start + row * width * VALUE_BYTES) as u64)?;
        Ok(bytes.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value)).collect())
    }
}
