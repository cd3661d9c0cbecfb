//! Decides which stored spelling stands for a device. `c_header/lookup.h` does the same in C.

use crate::device::{Device, Layer, Scope};

/// Drivers' spellings with those that CLBlast stores.
pub(crate) const ALIASES: [(&str, &str); 6] = [
    ("Intel(R) Corporation", "Intel"),
    ("GenuineIntel", "Intel"),
    ("Advanced Micro Devices, Inc.", "AMD"),
    ("NVIDIA Corporation", "NVIDIA"),
    ("gfx803", "Fiji"),
    ("gfx900", "Vega"),
];
/// What PoCL puts before a processor's name.
pub(crate) const POCL_PREFIX: &str = "pthread-";
/// CLBlast keeps this many bytes of a name.
pub(crate) const CLBLAST_NAME_BYTES: usize = 50;
/// The bytes of a field that count when it is matched loosely, so that C needs no allocation.
pub(crate) const FOLDED_BYTES: usize = 255;

/// Lower case with single spaces between words, without what only some drivers put in front, and without aliases.
pub(crate) fn fold(text: &[u8]) -> Vec<u8> {
    let words = text
        .split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty());
    let mut folded = words.collect::<Vec<_>>().join(&b' ');
    folded.truncate(FOLDED_BYTES);
    folded.make_ascii_lowercase();
    if let Some((_, usual)) = ALIASES
        .iter()
        .find(|(alias, _)| alias.as_bytes().eq_ignore_ascii_case(&folded))
    {
        return usual.to_ascii_lowercase().into_bytes();
    }
    let prefix = [POCL_PREFIX, "nvidia "]
        .into_iter()
        .find(|prefix| folded.starts_with(prefix.as_bytes()));
    folded.drain(..prefix.map_or(0, str::len));
    folded
}

/// Type, vendor, architecture and name, each folded.
pub(crate) type Folded = [Vec<u8>; 4];

pub(crate) fn fold_device(device: &Device) -> Folded {
    device.fields().map(|field| fold(field.as_bytes()))
}

/// Places in [`Device::fields`] and in [`Folded`].
const VENDOR: usize = 1;
const ARCHITECTURE: usize = 2;
const NAME: usize = 3;

/// How well one field of a stored device agrees with the one that is wanted.
#[derive(Clone, Copy)]
enum FieldMatch {
    /// One side lacks the field.
    Unknown = 0,
    /// The names are equal as far as CLBlast keeps them.
    CutName = 1,
    Folded = 2,
    Exact = 3,
}

/// The device of a query, ready to be held against many scopes.
pub(crate) struct Wanted<'a> {
    fields: [&'a str; 4],
    folded: Folded,
    /// The name as CLBlast would have stored it, folded.
    cut_name: Vec<u8>,
}

impl<'a> Wanted<'a> {
    pub(crate) fn new(device: &'a Device) -> Self {
        let name = device
            .name
            .strip_prefix(POCL_PREFIX)
            .unwrap_or(&device.name)
            .as_bytes();
        let cut_name = fold(&name[..name.len().min(CLBLAST_NAME_BYTES)]);
        Self {
            fields: device.fields(),
            folded: fold_device(device),
            cut_name,
        }
    }

    /// How well a scope fits, higher being better, unless it is for other devices.
    ///
    /// The field that defines the layer must agree. Each wider one must agree unless one side lacks it.
    pub(crate) fn fit(&self, scope: &Scope, folded: &Folded) -> Option<u32> {
        let defining = match scope.layer {
            Layer::Device => NAME,
            Layer::Architecture => ARCHITECTURE,
            Layer::Vendor => VENDOR,
            Layer::Global => return Some(0),
        };
        let stored = scope.device.fields();
        let mut score = 0;
        for field in (0..=defining).rev() {
            let ours = &self.folded[field];
            let theirs = &folded[field];
            let agreement = if ours.is_empty() || theirs.is_empty() {
                if field == defining {
                    return None;
                }
                FieldMatch::Unknown
            } else if ours == theirs {
                if self.fields[field] == stored[field] {
                    FieldMatch::Exact
                } else {
                    FieldMatch::Folded
                }
            } else if field == NAME && self.cut_name == *theirs {
                FieldMatch::CutName
            } else {
                return None;
            };
            // A narrower field outweighs all wider ones together.
            score = score * 4 + agreement as u32;
        }
        Some(score)
    }
}
