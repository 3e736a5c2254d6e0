//! Reads tensors from a safetensors file, without loading the whole file.

use std::{fs::File, io::Read, os::unix::fs::FileExt, path::Path};

use super::{Table, Weights};
use anyhow::{Context, Result, ensure};
use safetensors::{Dtype, tensor::Metadata};

const HEADER_BYTES_MAX: u64 = 16 << 20;
const VALUE_BYTES: usize = size_of::<f32>();

pub struct Safetensors {
    file: File,
    metadata: Metadata,
    data_start: usize,
}

impl Safetensors {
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
    fn locate(&self, name: &str, shape: &[usize]) -> Result<usize> {
        // A checkpoint that has a task's head puts the encoder under `bert.`.
        let info = self.metadata.info(name).or_else(|| self.metadata.info(&format!("bert.{name}")));
        let info = info.with_context(|| format!("it has no tensor {name}"))?;
        ensure!(info.dtype == Dtype::F32, "{name} is {}, and only F32 is read", info.dtype);
        ensure!(info.shape == shape, "{name} has the shape {:?}, but config.json says {shape:?}", info.shape);
        Ok(self.data_start + info.data_offsets.0)
    }
}

impl Weights for Safetensors {
    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        read(&self.file, self.locate(name, shape)?, shape.iter().product())
    }

    fn matrix(&self, layer: &str, inputs: usize, outputs: usize) -> Result<Vec<f32>> {
        self.tensor(&format!("{layer}.weight"), &[outputs, inputs])
    }

    /// It is most of a multilingual model, so it stays in the file.
    fn table(&self, name: &str, rows: usize, width: usize) -> Result<Table> {
        let start = self.locate(name, &[rows, width])?;
        let file = self.file.try_clone()?;
        Ok(Box::new(move |row| read(&file, start + row * width * VALUE_BYTES, width)))
    }
}

fn read(file: &File, start: usize, count: usize) -> Result<Vec<f32>> {
    let mut bytes = vec![0; count * VALUE_BYTES];
    file.read_exact_at(&mut bytes, start as u64)?;
    Ok(super::floats(&bytes))
}
