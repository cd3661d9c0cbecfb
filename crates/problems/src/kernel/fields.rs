//! A struct that is passed by value, laid out as C lays it out.

use itertools::Itertools;
use tunelab_device::{Argument, Pointer};
use tunelab_records::RecordError;
use tunelab_space::Assignment;

use super::contents::encode;
use super::element_type::ElementType;
use super::setting::Setting;
use crate::dialect::Dialect;
use crate::formula::Formula;
use crate::keys::FieldSpec;
use crate::place::{Place, unknown};

const POINTER_BYTES: usize = 8;
/// No device takes more than 32 KiB of arguments.
const MAX_LENGTH: usize = 32 << 10;

pub(super) struct Fields {
    fields: Vec<Field>,
    dialect: Dialect,
}

enum Field {
    Numbers {
        element: ElementType,
        /// One for all numbers, or one for each.
        values: Vec<Formula>,
        length: usize,
    },
    /// To the buffer with this name and number.
    Pointer(String, usize),
}

impl Fields {
    pub(super) fn new(
        specs: &[FieldSpec],
        setting: &Setting<'_>,
        place: &Place,
    ) -> Result<Self, RecordError> {
        place.require(!specs.is_empty(), "a struct needs at least one field")?;
        let mut fields = Vec::new();
        for (number, spec) in specs.iter().enumerate() {
            fields.push(Field::new(spec, setting, &place.at(number))?);
        }
        Ok(Self {
            fields,
            dialect: setting.dialect,
        })
    }

    pub(super) fn argument(&self, scope: &Assignment) -> Result<Argument, RecordError> {
        let mut bytes = Vec::new();
        let mut pointers = Vec::new();
        let mut strictest = 1;
        for field in &self.fields {
            let alignment = field.alignment(scope, self.dialect);
            strictest = strictest.max(alignment);
            bytes.resize(bytes.len().next_multiple_of(alignment), 0);
            if let Field::Pointer(_, buffer) = *field {
                let offset = bytes.len();
                pointers.push(Pointer { offset, buffer });
            }
            bytes.extend(field.bytes(scope)?);
        }
        bytes.resize(bytes.len().next_multiple_of(strictest), 0);
        Ok(Argument::Struct(bytes, pointers))
    }

    /// The constants and parameters that it depends on.
    pub(super) fn names_read(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for field in &self.fields {
            if let Field::Numbers {
                element, values, ..
            } = field
            {
                names.extend(element.parameter());
                names.extend(values.iter().flat_map(|value| value.expression.names()));
            }
        }
        names
    }

    pub(super) fn fingerprint(&self) -> String {
        let of_field = |field: &Field| match field {
            Field::Numbers {
                element,
                values,
                length,
            } => format!("{length} {element} [{}]", values.iter().join(", ")),
            Field::Pointer(name, _) => format!("&{name}"),
        };
        self.fields.iter().map(of_field).join("; ")
    }
}

impl Field {
    fn new(spec: &FieldSpec, setting: &Setting<'_>, place: &Place) -> Result<Self, RecordError> {
        let (kind, values) = match (&spec.kind, &spec.value, &spec.buffer) {
            (Some(kind), Some(values), None) => (kind, values),
            (None, None, Some(buffer)) if spec.length.is_none() => {
                return Self::pointer(buffer, setting, place);
            }
            _ => {
                return Err(
                    place.error("a field has either a `type` and a `value`, or only a `buffer`")
                );
            }
        };
        let element = ElementType::new(kind, setting.space, setting.dialect, place)?;
        let length = spec.length.unwrap_or(1);
        place.at("length").require(
            (1..=MAX_LENGTH).contains(&length),
            format!("a field's `length` must be from 1 to {MAX_LENGTH}"),
        )?;
        for each in element.all() {
            place.at("value").require(
                [1, length * each.lanes].contains(&values.len()),
                format!("{} values do not make {length} of {each}", values.len()),
            )?;
        }
        let values = Formula::list(values, setting.scope, &place.at("value"))?;
        Ok(Self::Numbers {
            element,
            values,
            length,
        })
    }

    fn pointer(name: &str, setting: &Setting<'_>, place: &Place) -> Result<Self, RecordError> {
        place.require(
            setting.dialect.traits().has_pointers_in_structs,
            "in OpenCL a struct cannot point to a buffer",
        )?;
        let buffers = setting
            .kernel
            .argument
            .iter()
            .filter(|argument| argument.is_buffer());
        let names = buffers.map(|buffer| &buffer.name).collect_vec();
        match names.iter().position(|known| *known == name) {
            Some(number) => Ok(Self::Pointer(name.to_owned(), number)),
            None => Err(place.at("buffer").error(unknown("buffer", name, names))),
        }
    }

    fn alignment(&self, scope: &Assignment, dialect: Dialect) -> usize {
        match self {
            Self::Numbers { element, .. } => element
                .of(scope)
                .bytes()
                .min(dialect.traits().most_alignment),
            Self::Pointer(..) => POINTER_BYTES,
        }
    }

    /// A pointer is null until its buffer exists.
    fn bytes(&self, scope: &Assignment) -> Result<Vec<u8>, RecordError> {
        let Self::Numbers {
            element,
            values,
            length,
        } = self
        else {
            return Ok(vec![0; POINTER_BYTES]);
        };
        let element = element.of(scope);
        let mut values = values.iter().cycle();
        let mut bytes = Vec::new();
        for count in 1..=*length {
            bytes.extend(encode(element, values.by_ref().take(element.lanes), scope)?);
            bytes.resize(count * element.bytes(), 0);
        }
        Ok(bytes)
    }
}
