//! Reads the tensors of a BERT model that ONNX Runtime has quantised. Its graph is not run, so the caller must know
//! that the file holds that architecture.

use std::{fs::File, path::Path};

use anyhow::{Context, Result, ensure};
use rten_onnx::onnx::{GraphProto, ModelProto, TensorProto};
use rten_tensor::{NdTensorView, prelude::*};

use super::{Table, Weights};

pub struct QuantisedOnnx(GraphProto);

impl QuantisedOnnx {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self(ModelProto::parse_file(File::open(path)?)?.graph.context("it has no graph")?))
    }

    fn find(&self, name: &str, shape: &[usize]) -> Result<&TensorProto> {
        let tensor = self.0.initializer.iter().find(|it| it.name.as_deref() == Some(name));
        let tensor = tensor.with_context(|| format!("it has no tensor {name}"))?;
        ensure!(tensor.dims.iter().map(|size| *size as usize).eq(shape.iter().copied()), "{name} has another shape");
        Ok(tensor)
    }

    fn bytes(&self, name: &str, shape: &[usize]) -> Result<Vec<u8>> {
        Ok(self.find(name, shape)?.raw_data.as_ref().with_context(|| format!("{name} has no data"))?.take())
    }
}

impl Weights for QuantisedOnnx {
    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        Ok(super::floats(&self.bytes(name, shape)?))
    }

    /// An export names only the nodes after their layers, so the matrix is found as a node's input.
    fn matrix(&self, layer: &str, inputs: usize, outputs: usize) -> Result<Vec<f32>> {
        let node = format!("/{}/MatMul_quant", layer.replace('.', "/").replace("layer/", "layer."));
        let input = self.0.node.iter().find(|it| it.name.as_ref() == Some(&node)).and_then(|it| it.input.get(1));
        let name = input.with_context(|| format!("it has no node {node}"))?;
        let scales = &self.find(&name.replace("_quantized", "_scale"), &[outputs])?.float_data;
        let values = self.bytes(name, &[inputs, outputs])?;
        let by_output = NdTensorView::try_from_data([inputs, outputs], values.as_slice())?.transposed().to_vec();
        let mut matrix = Vec::with_capacity(values.len());
        for (row, scale) in by_output.chunks_exact(inputs).zip(scales) {
            matrix.extend(row.iter().map(|value| f32::from(value.cast_signed()) * scale));
        }
        Ok(matrix)
    }

    fn table(&self, name: &str, rows: usize, width: usize) -> Result<Table> {
        let values = self.bytes(&format!("{name}_quantized"), &[rows, width])?;
        let scale = *self.find(&format!("{name}_scale"), &[])?.float_data.first().context("a table has no scale")?;
        let zero = *self.find(&format!("{name}_zero_point"), &[])?.int32_data.first().context("a table has no zero")?;
        Ok(Box::new(move |row| {
            let row = values.chunks_exact(width).nth(row).context("the table has no such row")?;
            Ok(row.iter().map(|value| (i32::from(*value) - zero) as f32 * scale).collect())
        }))
    }
}
