//! Reads and writes NumPy's arrays.

use std::fs::File;
use std::io::{self, BufReader, BufWriter};
use std::path::Path;

use npyz::{DType, NpyFile, Order, WriteOptions, WriterBuilder};

use crate::element::Scalar;

/// Evaluates `$body` with `$T` as the Rust type of a [`Scalar`] that NumPy has.
macro_rules! with_numpy_type {
    ($scalar:expr, $T:ident => $body:expr) => {
        with_numpy_type!($scalar, $T, $body, I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32, I64 i64, U64 u64,
            F16 half::f16, F32 f32, F64 f64)
    };
    ($scalar:expr, $T:ident, $body:expr, $($variant:ident $rust:ty),*) => {
        match $scalar {
            $(Scalar::$variant => {
                type $T = $rust;
                $body
            })*
            Scalar::Bf16 => return Err(io::Error::other("NumPy has no bfloat16")),
        }
    };
}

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
        let code = scalar.numpy_code();
        code.is_some_and(|code| described.trim_end_matches('\'').ends_with(code))
    };
    let Some(stored) = Scalar::ALL.into_iter().find(is_stored) else {
        return Err(io::Error::other(format!(
            "the type {described} is not a plain number"
        )));
    };
    let mut bytes = Vec::new();
    with_numpy_type!(stored, T => for number in file.data::<T>().map_err(io::Error::other)? {
        stored.convert(&number?.to_ne_bytes(), wanted, &mut bytes).map_err(io::Error::other)?;
    });
    Ok(bytes)
}

/// Writes a type that NumPy lacks as `f32`.
pub(crate) fn write_npy(path: &Path, scalar: Scalar, bytes: &[u8]) -> io::Result<()> {
    let Some(code) = scalar.numpy_code() else {
        let widened = scalar
            .numbers(bytes)
            .map(|number| number.real())
            .flat_map(|number| (number as f32).to_ne_bytes());
        return write_npy(path, Scalar::F32, &widened.collect::<Vec<u8>>());
    };
    let stored = DType::new_scalar(format!("<{code}").parse().map_err(io::Error::other)?);
    let file = BufWriter::new(File::create(path)?);
    let shape = [(bytes.len() / scalar.bytes()) as u64];
    with_numpy_type!(scalar, T => {
        let mut writer = WriteOptions::<T>::new().dtype(stored).shape(&shape).writer(file).begin_nd()?;
        writer.extend(bytes.chunks_exact(scalar.bytes()).map(bytemuck::pod_read_unaligned::<T>))?;
        writer.finish()
    })
}
