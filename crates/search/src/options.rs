//! Typed, documented options.

use std::fmt::Debug;
use std::ops::{Bound, RangeBounds};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Options by name, as an experiment file gives them.
pub type OptionValues = serde_json::Map<String, serde_json::Value>;

/// A strategy's options. Implement it with [`options!`](crate::options!), or use `()` for none.
pub trait Options: Sized {
    /// Each option with its documentation and default.
    fn describe() -> Vec<OptionInfo>;

    /// Reads the options in `given`, using defaults for the rest.
    fn read(given: &OptionValues) -> Result<Self, OptionError>;

    /// The value of every option.
    fn values(&self) -> OptionValues;
}

impl Options for () {
    fn describe() -> Vec<OptionInfo> {
        Vec::new()
    }

    fn read(given: &OptionValues) -> Result<Self, OptionError> {
        OptionInfo::refuse_unknown(&[], given)
    }

    fn values(&self) -> OptionValues {
        OptionValues::new()
    }
}

/// Takes any options unchecked, for strategies that pass them on to another program.
impl Options for OptionValues {
    fn describe() -> Vec<OptionInfo> {
        Vec::new()
    }

    fn read(given: &OptionValues) -> Result<Self, OptionError> {
        Ok(given.clone())
    }

    fn values(&self) -> OptionValues {
        self.clone()
    }
}

/// An option that is unknown, or has a value that is not allowed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("option `{name}` {cause}")]
#[non_exhaustive]
pub struct OptionError {
    /// The option's name, as given.
    pub name: String,
    /// What is wrong.
    pub cause: String,
}

/// The documentation of one option.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OptionInfo {
    /// The option's name.
    pub name: &'static str,
    /// Its Rust type.
    pub type_name: &'static str,
    /// What it does.
    pub doc: String,
    /// Its default value.
    pub default: serde_json::Value,
    /// The lower and the upper end of the range that it is declared to lie within.
    pub range: (Bound<serde_json::Value>, Bound<serde_json::Value>),
}

/// What [`options!`](crate::options!) expands to.
#[doc(hidden)]
impl OptionInfo {
    pub fn new(
        name: &'static str,
        type_name: &'static str,
        doc: &str,
        default: impl Serialize,
    ) -> Self {
        Self {
            name,
            type_name,
            doc: doc.trim().to_owned(),
            default: Self::to_value(default),
            range: (Bound::Unbounded, Bound::Unbounded),
        }
    }

    #[must_use]
    pub fn within<T: Serialize>(mut self, range: impl RangeBounds<T>) -> Self {
        self.range.0 = range.start_bound().map(Self::to_value);
        self.range.1 = range.end_bound().map(Self::to_value);
        self
    }

    pub fn to_value(value: impl Serialize) -> serde_json::Value {
        serde_json::to_value(value).unwrap_or_default()
    }

    pub fn refuse_unknown(known: &[&str], given: &OptionValues) -> Result<(), OptionError> {
        let Some(name) = given.keys().find(|name| !known.contains(&name.as_str())) else {
            return Ok(());
        };
        let hint = if known.is_empty() {
            "; this strategy has no options".to_owned()
        } else {
            tunelab_space::suggestion(name, known.iter().copied())
        };
        Err(OptionError {
            name: name.clone(),
            cause: format!("is unknown{hint}"),
        })
    }

    pub fn read<T: DeserializeOwned>(
        given: &OptionValues,
        name: &str,
        default: T,
    ) -> Result<T, OptionError> {
        let Some(value) = given.get(name) else {
            return Ok(default);
        };
        T::deserialize(value).map_err(|error| OptionError {
            name: name.to_owned(),
            cause: format!("has an {error}"),
        })
    }

    pub fn check<T: PartialOrd + Debug>(
        name: &str,
        value: &T,
        range: impl RangeBounds<T> + Debug,
    ) -> Result<(), OptionError> {
        if range.contains(value) {
            return Ok(());
        }
        Err(OptionError {
            name: name.to_owned(),
            cause: format!("is {value:?}, outside the range {range:?}"),
        })
    }
}

/// Declares a struct of options, each with its documentation, type, default and, if wanted, range.
///
/// ```
/// tunelab_search::options! {
///     /// Options of my search.
///     pub struct MyOptions {
///         /// Random configurations to start from.
///         starts: usize = 5, within 1..;
///         /// Whether to stop at the first local optimum.
///         stop_early: bool = false;
///     }
/// }
/// assert_eq!(MyOptions::default().starts, 5);
/// ```
#[macro_export]
macro_rules! options {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[doc = $doc:literal])+ $field:ident: $kind:ty = $default:expr $(, within $range:expr)?;)+
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug)]
        $visibility struct $name {
            $($(#[doc = $doc])+ $visibility $field: $kind,)+
        }

        impl ::std::default::Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }

        impl $crate::Options for $name {
            fn describe() -> ::std::vec::Vec<$crate::OptionInfo> {
                let defaults = Self::default();
                ::std::vec![$(
                    $crate::OptionInfo::new(stringify!($field), stringify!($kind), concat!($($doc),+), defaults.$field)
                        $(.within::<$kind>($range))?,
                )+]
            }

            fn read(given: &$crate::OptionValues) -> ::std::result::Result<Self, $crate::OptionError> {
                $crate::OptionInfo::refuse_unknown(&[$(stringify!($field)),+], given)?;
                let options = Self { $($field: $crate::OptionInfo::read(given, stringify!($field), $default)?,)+ };
                $($($crate::OptionInfo::check(stringify!($field), &options.$field, $range)?;)?)+
                ::std::result::Result::Ok(options)
            }

            fn values(&self) -> $crate::OptionValues {
                [$((stringify!($field).to_owned(), $crate::OptionInfo::to_value(&self.$field)),)+].into_iter().collect()
            }
        }
    };
}
