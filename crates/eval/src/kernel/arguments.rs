//! A kernel's arguments, from the problem file to what one variant is given.

use std::path::PathBuf;

use itertools::Itertools;
use tunelab_device::internal::{Argument, BufferSpec, Element, Expected, Fill, Passing, Tolerance};
use tunelab_records::hash_file;
use tunelab_space::{Assignment, Value};

use crate::error::Error;
use crate::place::Place;
use crate::problem_file::formula::Formula;
use crate::problem_file::spec::{ArgumentSpec, FillSpec, ProgramSpec};
use crate::setback::Setback;

pub(super) struct Declared {
    pub(super) name: String,
    pub(super) element: Element,
    /// Whether the kernel is meant to take it as something else.
    pub(super) reinterpret: bool,
    pub(super) place: Place,
    kind: Kind,
}

enum Kind {
    /// One formula for all lanes, or one for each.
    Scalar(Vec<Formula>),
    Local(Formula),
    Buffer(Box<Buffer>),
}

struct Buffer {
    length: Formula,
    fill: Contents,
    expected: Option<Contents>,
    is_output: bool,
    tolerance: Tolerance,
    /// Whether the tolerance is another than the reference's.
    has_own_tolerance: bool,
    restore: bool,
}

enum Contents {
    Fixed(Fill),
    /// A file, with its hash.
    File(Fill, String),
    Computed(Formula),
}

impl ArgumentSpec {
    /// The type, which may be given as the name of a constant.
    pub(crate) fn element(&self, constants: &Assignment, place: &Place) -> Result<Element, Error> {
        let name = constants
            .get(&self.kind)
            .map_or(self.kind.clone(), Value::to_string);
        name.parse().map_err(|cause| place.at("type").error(cause))
    }
}

impl Contents {
    fn new(spec: &FillSpec, scope: &Assignment, place: Place) -> Result<Self, Error> {
        let from_file = |file: &PathBuf, fill: fn(PathBuf) -> Fill| {
            let path = place.folder().join(file);
            let hash = hash_file(&path).map_err(|error| place.error(error))?;
            Ok(Self::File(fill(path), hash))
        };
        match spec {
            FillSpec::Raw { raw } => from_file(raw, Fill::Raw),
            FillSpec::Written(Value::Str(file)) if file.to_lowercase().ends_with(".npy") => {
                from_file(&file.as_ref().into(), Fill::Npy)
            }
            FillSpec::Written(text) => {
                let with_index = scope
                    .clone()
                    .into_iter()
                    .chain([("i".to_owned(), Value::Int(0))])
                    .collect();
                Formula::new(text, &with_index, place).map(Self::Computed)
            }
        }
    }

    fn fill(&self, element: Element, scope: &Assignment) -> Result<Fill, Error> {
        match self {
            Self::Fixed(fill) | Self::File(fill, _) => Ok(fill.clone()),
            Self::Computed(formula) if formula.expression.names().contains("i") => {
                let read = scope
                    .iter()
                    .filter(|(name, _)| formula.expression.names().contains(name.as_str()));
                let read: serde_json::Map<_, _> = read
                    .map(|(name, value)| (name.clone(), serde_json::json!(value)))
                    .collect();
                Ok(Fill::Expression {
                    text: formula.to_string(),
                    scope: serde_json::Value::from(read).to_string(),
                })
            }
            Self::Computed(formula) => encode(element, [formula], scope).map(Fill::Pattern),
        }
    }

    fn fingerprint(&self) -> String {
        match self {
            Self::Fixed(fill) => serde_json::json!(fill).to_string(),
            Self::File(_, hash) => hash.clone(),
            Self::Computed(formula) => formula.to_string(),
        }
    }
}

fn encode<'a>(
    element: Element,
    formulas: impl IntoIterator<Item = &'a Formula>,
    scope: &Assignment,
) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    for formula in formulas {
        element
            .scalar
            .encode(&formula.value(scope)?, &mut bytes)
            .map_err(|cause| formula.place.error(cause))?;
    }
    Ok(bytes)
}

/// The arguments of `kernel`. `scope` has the `constants` and some configuration.
pub(super) fn declare(
    kernel: &ProgramSpec,
    reference: &ProgramSpec,
    constants: &Assignment,
    scope: &Assignment,
    file: &Place,
) -> Result<Vec<Declared>, Error> {
    let mut declared = Vec::new();
    for (number, spec) in kernel.argument.iter().enumerate() {
        let place = file.at("kernel").at("argument").at(number);
        let element = spec.element(constants, &place)?;
        check_keys(spec, reference, &place)?;
        let kind = match (&spec.value, &spec.length) {
            (Some(lanes), None) if !spec.local => {
                let fits = [1, element.lanes].contains(&lanes.len());
                place.at("value").require(
                    fits,
                    format!("{} values do not make a {element}", lanes.len()),
                )?;
                Kind::Scalar(Formula::list(lanes, scope, &place.at("value"))?)
            }
            (None, Some(length)) if spec.local => {
                Kind::Local(Formula::new(length, scope, place.at("length"))?)
            }
            (None, Some(length)) => {
                let at_expected = file.at("reference").at("expected").at(&spec.name);
                let expected = reference
                    .expected
                    .get(&spec.name)
                    .map(|fill| Contents::new(fill, scope, at_expected));
                let shared = Tolerance::Combined {
                    relative: reference.relative_tolerance,
                    absolute: reference.absolute_tolerance,
                };
                Kind::Buffer(Box::new(Buffer {
                    length: Formula::new(length, scope, place.at("length"))?,
                    fill: first_contents(spec, number as u64, scope, &place)?,
                    is_output: spec.output || expected.is_some(),
                    expected: expected.transpose()?,
                    tolerance: spec.tolerance.unwrap_or(shared),
                    has_own_tolerance: spec.tolerance.is_some_and(|own| own != shared),
                    restore: spec.restore.unwrap_or(true),
                }))
            }
            _ => {
                return Err(place.error(format!(
                    "argument `{}` needs either a `value` or a `length`",
                    spec.name
                )));
            }
        };
        declared.push(Declared {
            name: spec.name.clone(),
            element,
            reinterpret: spec.reinterpret,
            place,
            kind,
        });
    }
    Ok(declared)
}

fn is_random(spec: &ArgumentSpec) -> bool {
    matches!(&spec.fill, Some(FillSpec::Written(word)) if word.to_string().eq_ignore_ascii_case("random"))
}

/// Refuses keys that do not go together.
fn check_keys(spec: &ArgumentSpec, reference: &ProgramSpec, place: &Place) -> Result<(), Error> {
    let is_buffer = spec.length.is_some() && !spec.local;
    let is_output = spec.output || reference.expected.contains_key(&spec.name);
    place.require(
        is_buffer || (spec.fill.is_none() && !is_output),
        format!(
            "argument `{}` needs a `length`, and no `local`, to have a `fill` or be an output",
            spec.name
        ),
    )?;
    place.at("restore").require(
        is_buffer || spec.restore.is_none(),
        "only a global buffer can be restored",
    )?;
    let has_random_keys = spec.seed.is_some() || spec.range.is_some();
    place.require(
        is_random(spec) || !has_random_keys,
        "`seed` and `range` need a random fill",
    )?;
    let is_ordered = spec
        .range
        .is_none_or(|(low, high)| low < high && (high - low).is_finite());
    place.at("range").require(
        is_ordered,
        "a `range` goes from a lower to a higher finite number",
    )
}

/// `seed` is the default for a random fill.
fn first_contents(
    spec: &ArgumentSpec,
    seed: u64,
    scope: &Assignment,
    place: &Place,
) -> Result<Contents, Error> {
    if is_random(spec) {
        return Ok(Contents::Fixed(Fill::Random {
            seed: spec.seed.unwrap_or(seed),
            range: spec.range,
        }));
    }
    match &spec.fill {
        Some(fill) => Contents::new(fill, scope, place.at("fill")),
        None => Ok(Contents::Fixed(Fill::Pattern(vec![0]))),
    }
}

impl Declared {
    pub(super) fn passing(&self) -> Passing {
        match self.kind {
            Kind::Scalar(_) => Passing::Value,
            Kind::Local(_) => Passing::Local,
            Kind::Buffer(_) => Passing::Global,
        }
    }

    pub(super) fn is_buffer(&self) -> bool {
        matches!(self.kind, Kind::Buffer(_))
    }

    pub(super) fn is_output(&self) -> bool {
        matches!(&self.kind, Kind::Buffer(buffer) if buffer.is_output)
    }

    pub(super) fn needs_reference_kernel(&self) -> bool {
        matches!(&self.kind, Kind::Buffer(buffer) if buffer.is_output && buffer.expected.is_none())
    }

    /// The formulas that decide this argument's size or value.
    pub(super) fn formulas(&self) -> &[Formula] {
        match &self.kind {
            Kind::Scalar(lanes) => lanes,
            Kind::Local(length) => std::slice::from_ref(length),
            Kind::Buffer(buffer) => std::slice::from_ref(&buffer.length),
        }
    }

    /// The names that a buffer's first contents are computed from.
    pub(super) fn names_in_contents(&self) -> Vec<&str> {
        if let Kind::Buffer(buffer) = &self.kind
            && let Contents::Computed(formula) = &buffer.fill
        {
            return formula.expression.names().collect();
        }
        Vec::new()
    }

    pub(super) fn fingerprint(&self) -> String {
        let more = match &self.kind {
            Kind::Scalar(_) => "scalar".to_owned(),
            Kind::Local(_) => "local".to_owned(),
            Kind::Buffer(buffer) => buffer.fingerprint(),
        };
        format!(
            "{} [{}] {more}",
            self.element,
            self.formulas().iter().join(", ")
        )
    }

    /// `buffer` is this argument's number among the buffers, if it is one.
    pub(super) fn argument(&self, buffer: usize, scope: &Assignment) -> Result<Argument, Setback> {
        Ok(match &self.kind {
            Kind::Scalar(lanes) => {
                let stored = lanes.iter().cycle().take(self.element.stored_lanes());
                Argument::Bytes(encode(self.element, stored, scope)?)
            }
            Kind::Local(length) => {
                Argument::Local(length.size(scope)?.saturating_mul(self.element.bytes()))
            }
            Kind::Buffer(_) => Argument::Buffer(buffer),
        })
    }

    pub(super) fn buffer(
        &self,
        scope: &Assignment,
        has_reference: bool,
    ) -> Result<Option<BufferSpec>, Setback> {
        let Kind::Buffer(buffer) = &self.kind else {
            return Ok(None);
        };
        let expected = match &buffer.expected {
            Some(contents) => Expected::Given(contents.fill(self.element, scope)?),
            None if buffer.is_output && has_reference => Expected::AsReference,
            None => Expected::Anything,
        };
        Ok(Some(BufferSpec {
            name: self.name.clone(),
            element: self.element,
            length: buffer.length.size(scope)?,
            fill: buffer.fill.fill(self.element, scope)?,
            expected,
            tolerance: buffer.tolerance,
            restore: buffer.restore,
        }))
    }
}

impl Buffer {
    fn fingerprint(&self) -> String {
        let role = if self.is_output { "output" } else { "input" };
        let mut text = format!("{role} {}", self.fill.fingerprint());
        if let Some(expected) = &self.expected {
            text += &format!(" → {}", expected.fingerprint());
        }
        if self.has_own_tolerance {
            text += &match self.tolerance {
                Tolerance::Combined { relative, absolute } => {
                    format!(" within {}", serde_json::json!([relative, absolute]))
                }
                Tolerance::Either { relative, absolute } => {
                    format!(" within {relative} of itself or {absolute}")
                }
                Tolerance::Total(total) => format!(" within {total} in all"),
            };
        }
        if !self.restore {
            text += " not restored";
        }
        text
    }
}
