//! The pages of one column of one row group.

use std::io;

use indexmap::IndexSet;
use polars_parquet::parquet::CowBuffer;
use polars_parquet::parquet::compression::Compression;
use polars_parquet::parquet::encoding::{Encoding, hybrid_rle};
use polars_parquet::parquet::metadata::Descriptor;
use polars_parquet::parquet::page::{
    CompressedDataPage, CompressedDictPage, CompressedPage, DataPageHeader, DataPageHeaderV1,
};
use polars_parquet::parquet::schema::types::{
    PhysicalType, PrimitiveConvertedType, PrimitiveLogicalType, PrimitiveType,
};
use rustc_hash::FxBuildHasher;

/// Values that are ready to be written. Any of them may be missing.
pub(super) struct EncodedColumn {
    pub(super) field: PrimitiveType,
    pub(super) pages: Vec<CompressedPage>,
}

impl EncodedColumn {
    pub(super) fn numbers(
        name: &str,
        values: impl Iterator<Item = Option<f64>>,
    ) -> io::Result<Self> {
        let words = values.map(|value| value.map(f64::to_le_bytes));
        Self::of_words(name, PhysicalType::Double, words)
    }

    pub(super) fn counts(
        name: &str,
        values: impl Iterator<Item = Option<usize>>,
    ) -> io::Result<Self> {
        let words = values.map(|value| value.map(|count| (count as i64).to_le_bytes()));
        Self::of_words(name, PhysicalType::Int64, words)
    }

    fn of_words(
        name: &str,
        kind: PhysicalType,
        words: impl Iterator<Item = Option<[u8; 8]>>,
    ) -> io::Result<Self> {
        let (is_present, words) = without_gaps(words);
        let field = PrimitiveType::from_physical(name.into(), kind);
        Self::new(field, &is_present, words.as_flattened(), Encoding::Plain)
    }

    pub(super) fn flags(
        name: &str,
        values: impl Iterator<Item = Option<bool>>,
    ) -> io::Result<Self> {
        let (is_present, flags) = without_gaps(values);
        let mut bits = Vec::new();
        hybrid_rle::bitpacked_encode(&mut bits, flags.into_iter())?;
        let field = PrimitiveType::from_physical(name.into(), PhysicalType::Boolean);
        Self::new(field, &is_present, &bits, Encoding::Plain)
    }

    /// Each distinct text is stored once, which is what makes millions of configurations cheap.
    pub(super) fn texts<'a>(
        name: &str,
        values: impl Iterator<Item = Option<&'a str>>,
    ) -> io::Result<Self> {
        let mut distinct = IndexSet::<&str, FxBuildHasher>::default();
        // A run's rows all point to one name, which need not be looked up again.
        let mut last: Option<(&str, u32)> = None;
        let numbers = values.map(|text| {
            let text = text?;
            let number = match last {
                Some((known, number)) if std::ptr::eq(known, text) => number,
                _ => distinct.insert_full(text).0 as u32,
            };
            last = Some((text, number));
            Some(number)
        });
        let (is_present, numbers) = without_gaps(numbers);
        let bits = (usize::BITS - distinct.len().leading_zeros()).max(1);
        let mut encoded = vec![bits as u8];
        hybrid_rle::encode::<u32, _, _>(&mut encoded, numbers.into_iter(), bits)?;
        let mut dictionary = Vec::new();
        for text in &distinct {
            dictionary.extend((text.len() as u32).to_le_bytes());
            dictionary.extend(text.as_bytes());
        }
        let mut field = PrimitiveType::from_physical(name.into(), PhysicalType::ByteArray);
        field.logical_type = Some(PrimitiveLogicalType::String);
        field.converted_type = Some(PrimitiveConvertedType::Utf8);
        let mut column = Self::new(field, &is_present, &encoded, Encoding::RleDictionary)?;
        let page = CompressedDictPage::new(
            compressed(&dictionary)?,
            Compression::Lz4Raw,
            dictionary.len(),
            distinct.len(),
            false,
        );
        column.pages.insert(0, CompressedPage::Dict(page));
        Ok(column)
    }

    fn new(
        field: PrimitiveType,
        is_present: &[bool],
        values: &[u8],
        encoding: Encoding,
    ) -> io::Result<Self> {
        let mut levels = Vec::new();
        hybrid_rle::encode::<bool, _, _>(&mut levels, is_present.iter().copied(), 1)?;
        let length = (levels.len() as u32).to_le_bytes();
        let header = DataPageHeader::V1(DataPageHeaderV1 {
            num_values: is_present.len() as i32,
            encoding: encoding.into(),
            definition_level_encoding: Encoding::Rle.into(),
            repetition_level_encoding: Encoding::Rle.into(),
            statistics: None,
        });
        let descriptor = Descriptor {
            primitive_type: field.clone(),
            max_def_level: 1,
            max_rep_level: 0,
        };
        let bytes = [&length[..], &levels, values].concat();
        let page = CompressedDataPage::new(
            header,
            compressed(&bytes)?,
            Compression::Lz4Raw,
            bytes.len(),
            descriptor,
            is_present.len(),
        );
        Ok(Self {
            field,
            pages: vec![CompressedPage::Data(page)],
        })
    }
}

/// The library's own compressor is unoptimised, and clears its buffer a byte at a time.
fn compressed(bytes: &[u8]) -> io::Result<CowBuffer> {
    lz4::block::compress(bytes, None, false).map(CowBuffer::Owned)
}

/// Whether each value is there, and those that are.
fn without_gaps<T>(values: impl Iterator<Item = Option<T>>) -> (Vec<bool>, Vec<T>) {
    let mut is_present = Vec::with_capacity(values.size_hint().0);
    let mut present = Vec::with_capacity(values.size_hint().0);
    for value in values {
        is_present.push(value.is_some());
        if let Some(value) = value {
            present.push(value);
        }
    }
    (is_present, present)
}
