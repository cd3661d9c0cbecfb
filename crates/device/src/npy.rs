//! Reads and writes NumPy's arrays.

use std::fs::File;
use std::io::{self, BufReader, BufWriter};
use std::path::Path;

use npyz::{DType, NpyFile, Order, WriteOptions, WriterBuilder};

use crate::element::{Scalar, with_type};

/// Reads an array of any numeric type, and converts it to `wanted`.
pub(crate) fn read_npy(path: &Path, wanted: Scalar) -> io::Result<Vec<u8>> {
    let file = NpyFile::new(BufReader::new(File::open(path)?))?;
    let dimensions = file.shape().iter().filter(|&&length| length > 1).count();
    if file.order() == Order::Fortran && dimensions > 1 {
        return Err(io::Error::other(
            "the array is in Fortran order; save it flattened, in the order the kernel reads",
        ));
    }
    let described = file.dtype().descr();
    let is_stored = |scalar: &Scalar| {
        described
            .trim_end_matches('\'')
            .ends_with(scalar.numpy_code())
    };
    let Some(stored) = Scalar::ALL.into_iter().find(is_stored) else {
        return Err(io::Error::other(format!(
            "the type {described} is not a plain number"
        )));
    };
    let mut bytes = Vec::new();
    with_type!(stored, T => for number in file.data::<T>().map_err(io::Error::other)? {
        stored.convert(&number?.to_ne_bytes(), wanted, &mut bytes).map_err(io::Error::other)?;
    });
    Ok(bytes)
}

pub(crate) fn write_npy(path: &Path, scalar: Scalar, bytes: &[u8]) -> io::Result<()> {
    let stored = DType::new_scalar(
        format!("<{}", scalar.numpy_code())
            .parse()
            .map_err(io::Error::other)?,
    );
    let file = BufWriter::new(File::create(path)?);
    let shape = [(bytes.len() / scalar.bytes()) as u64];
    with_type!(scalar, T => {
        let mut writer = WriteOptions::<T>::new().dtype(stored).shape(&shape).writer(file).begin_nd()?;
        writer.extend(bytes.chunks_exact(scalar.bytes()).map(bytemuck::pod_read_unaligned::<T>))?;
        writer.finish()
    })
}
