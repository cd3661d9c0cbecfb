//! The scalar and vector types of kernels.

use std::fmt;
use std::str::FromStr;

use num_traits::NumCast;
use serde::{Deserialize, Serialize};
use tunelab_space::Value;

use crate::outputs::{Number, Precision};

/// A type of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names are those of Rust")]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    Bf16,
}

/// Each type's name in problem files and in OpenCL C, and NumPy's code for it. Neither of those has bfloat16.
const NAMES: [(Scalar, &str, &str, &str); 12] = [
    (Scalar::I8, "i8", "char", "i1"),
    (Scalar::U8, "u8", "uchar", "u1"),
    (Scalar::I16, "i16", "short", "i2"),
    (Scalar::U16, "u16", "ushort", "u2"),
    (Scalar::I32, "i32", "int", "i4"),
    (Scalar::U32, "u32", "uint", "u4"),
    (Scalar::I64, "i64", "long", "i8"),
    (Scalar::U64, "u64", "ulong", "u8"),
    (Scalar::F16, "f16", "half", "f2"),
    (Scalar::F32, "f32", "float", "f4"),
    (Scalar::F64, "f64", "double", "f8"),
    (Scalar::Bf16, "bf16", "bfloat16", ""),
];

/// What CUDA C++ calls the types, where OpenCL C does not call them the same.
const CUDA_NAMES: [(&str, &str); 16] = [
    ("bool", "u8"),
    ("signed char", "i8"),
    ("unsigned char", "u8"),
    ("unsigned short", "u16"),
    ("unsigned", "u32"),
    ("unsigned int", "u32"),
    ("unsigned long", "u64"),
    ("long long", "i64"),
    ("unsigned long long", "u64"),
    ("size_t", "u64"),
    ("__half", "f16"),
    ("__half2", "f16x2"),
    ("__nv_bfloat16", "bf16"),
    ("__nv_bfloat162", "bf16x2"),
    ("nv_bfloat16", "bf16"),
    ("nv_bfloat162", "bf16x2"),
];

/// Evaluates `$body` with `$T` as the Rust type of a [`Scalar`].
macro_rules! with_type {
    ($scalar:expr, $T:ident => $body:expr) => {
        with_type!($scalar, $T, $body, I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32, I64 i64, U64 u64,
            F16 half::f16, F32 f32, F64 f64, Bf16 half::bf16)
    };
    ($scalar:expr, $T:ident, $body:expr, $($variant:ident $rust:ty),*) => {
        match $scalar {
            $($crate::element::Scalar::$variant => {
                type $T = $rust;
                $body
            })*
        }
    };
}
pub(crate) use with_type;

impl Scalar {
    pub(crate) const ALL: [Self; 12] = {
        use Scalar::*;
        [I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64, Bf16]
    };

    /// The size of one number.
    pub fn bytes(self) -> usize {
        with_type!(self, T => size_of::<T>())
    }

    pub(crate) fn opencl_name(self) -> &'static str {
        NAMES[self as usize].2
    }

    pub(crate) fn numpy_code(self) -> Option<&'static str> {
        Some(NAMES[self as usize].3).filter(|code| !code.is_empty())
    }

    /// Whether it is a floating-point type.
    pub fn is_float(self) -> bool {
        self.precision().is_some()
    }

    pub(crate) fn precision(self) -> Option<Precision> {
        match self {
            Self::F16 => Some(Precision::F16),
            Self::Bf16 => Some(Precision::BF16),
            Self::F32 => Some(Precision::F32),
            Self::F64 => Some(Precision::F64),
            _ => None,
        }
    }

    /// Appends a value's bytes, unless the type cannot hold it.
    pub fn encode(self, value: &Value, bytes: &mut Vec<u8>) -> Result<(), String> {
        let fitted = with_type!(self, T => {
            let number: Option<T> = match self.precision() {
                Some(_) => value.as_float().and_then(cast_within_range),
                None => value.as_whole().and_then(num_traits::cast),
            };
            number.map(|number| bytes.extend(number.to_ne_bytes()))
        });
        fitted.ok_or_else(|| format!("{value} does not fit the type {self}"))
    }

    /// Appends one of its numbers as one of the type `wanted`. An integer stays exact or is refused.
    pub(crate) fn convert(
        self,
        number: &[u8],
        wanted: Self,
        bytes: &mut Vec<u8>,
    ) -> Result<(), String> {
        if self == wanted {
            bytes.extend(number);
            return Ok(());
        }
        let is_whole = !self.is_float()
            || self
                .numbers(number)
                .all(|number| number.real().fract() == 0.0);
        let fitted = with_type!(self, From => with_type!(wanted, To => {
            let converted: Option<To> = cast_within_range(bytemuck::pod_read_unaligned::<From>(number));
            converted.map(|converted| bytes.extend(converted.to_ne_bytes()))
        }));
        if fitted.is_some() && (is_whole || wanted.is_float()) {
            return Ok(());
        }
        Err(format!(
            "{} does not fit the type {wanted}",
            self.display(number, 0)
        ))
    }

    /// The number with this index among `bytes`, in full.
    fn display(self, bytes: &[u8], index: usize) -> String {
        let number = &bytes[index * self.bytes()..][..self.bytes()];
        with_type!(self, T => format!("{:?}", bytemuck::pod_read_unaligned::<T>(number)))
    }

    /// Each number among `bytes`, in full.
    pub(crate) fn numbers(self, bytes: &[u8]) -> impl Iterator<Item = Number> {
        bytes.chunks_exact(self.bytes()).map(move |bytes| {
            with_type!(self, T => {
                let number: T = bytemuck::pod_read_unaligned(bytes);
                match self.is_float() {
                    true => Number::Real(num_traits::cast(number).unwrap_or(f64::NAN)),
                    false => Number::Whole(num_traits::cast(number).unwrap_or_default()),
                }
            })
        })
    }
}

/// The same number in another type, unless it is beyond that type's range. A bare cast would make it infinite.
pub(crate) fn cast_within_range<From: NumCast + Copy, To: NumCast + Copy>(
    number: From,
) -> Option<To> {
    let cast: To = num_traits::cast(number)?;
    (cast.to_f64()?.is_finite() || !number.to_f64()?.is_finite()).then_some(cast)
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(NAMES[*self as usize].1)
    }
}

/// A scalar, or a vector of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Element {
    /// The type of each lane.
    pub scalar: Scalar,
    /// 1 for a scalar.
    pub lanes: usize,
}

impl Element {
    /// The lanes that an element can have.
    pub(crate) const LANES: [usize; 6] = [1, 2, 3, 4, 8, 16];

    /// The type that OpenCL C calls so, such as `uint4`.
    pub fn named_in_opencl(name: &str) -> Option<Self> {
        Self::all_in_opencl().find(|element| element.opencl_name() == name)
    }

    /// The type that CUDA C++ calls so, such as `unsigned int` or `__half2`.
    pub fn named_in_cuda(name: &str) -> Option<Self> {
        if let Some((_, own)) = CUDA_NAMES.iter().find(|(cuda, _)| *cuda == name) {
            return Self::all().find(|element| element.to_string() == *own);
        }
        // Since CUDA 13 the largest vectors name their alignment.
        let name = name.trim_end_matches("_16a").trim_end_matches("_32a");
        Self::named_in_opencl(&name.replace("longlong", "long"))
    }

    pub(crate) fn all_in_opencl() -> impl Iterator<Item = Self> {
        Self::all().filter(|element| element.scalar != Scalar::Bf16)
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        itertools::iproduct!(Scalar::ALL, Self::LANES).map(|(scalar, lanes)| Self { scalar, lanes })
    }

    /// Its name in OpenCL C.
    pub fn opencl_name(self) -> String {
        match self.lanes {
            1 => self.scalar.opencl_name().to_owned(),
            lanes => format!("{}{lanes}", self.scalar.opencl_name()),
        }
    }

    /// The scalars that one element takes up: a vector of three is stored as four.
    pub fn stored_lanes(self) -> usize {
        self.lanes.next_power_of_two()
    }

    /// The size of one element.
    pub fn bytes(self) -> usize {
        self.stored_lanes() * self.scalar.bytes()
    }
}

impl FromStr for Element {
    type Err = String;

    /// Reads `f32` and `f32x4`, or OpenCL's and CUDA's names such as `float4` and `__half`.
    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_lowercase();
        let found = Self::all()
            .find(|element| lower == element.to_string() || lower == element.opencl_name());
        found.or_else(|| Self::named_in_cuda(text)).ok_or_else(|| {
            let known = NAMES.map(|(_, short, ..)| short).join(", ");
            format!("unknown type `{text}`; known are {known}, vectors such as f32x4, and OpenCL's or CUDA's names such as float4")
        })
    }
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            1 => write!(formatter, "{}", self.scalar),
            lanes => write!(formatter, "{}x{lanes}", self.scalar),
        }
    }
}
