//! A kernel's arguments, from the problem file to what one variant is given.

use itertools::Itertools;
use tunelab_device::internal::{Argument, BufferSpec, Element, Expected, Passing, Tolerance};
use tunelab_records::RecordError;
use tunelab_space::Assignment;

use super::contents::{Contents, encode};
use crate::fingerprint;
use crate::formula::{Formula, Unlaunchable};
use crate::keys::{ArgumentSpec, FillSpec, ProgramSpec};
use crate::place::Place;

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

/// The arguments of `kernel`. `scope` has the `constants` and some configuration.
pub(super) fn declare(
    kernel: &ProgramSpec,
    reference: &ProgramSpec,
    constants: &Assignment,
    scope: &Assignment,
    file: &Place,
) -> Result<Vec<Declared>, RecordError> {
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
                let shared = reference.tolerance();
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
fn check_keys(
    spec: &ArgumentSpec,
    reference: &ProgramSpec,
    place: &Place,
) -> Result<(), RecordError> {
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
) -> Result<Contents, RecordError> {
    if is_random(spec) {
        return Ok(Contents::Random {
            seed: spec.seed.unwrap_or(seed),
            range: spec.range,
        });
    }
    match &spec.fill {
        Some(fill) => Contents::new(fill, scope, place.at("fill")),
        None => Ok(Contents::Zeros),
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
    pub(super) fn argument(
        &self,
        buffer: usize,
        scope: &Assignment,
    ) -> Result<Argument, Unlaunchable> {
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
    ) -> Result<Option<BufferSpec>, Unlaunchable> {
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
            text += &format!(" within {}", fingerprint::of_tolerance(self.tolerance));
        }
        if !self.restore {
            text += " not restored";
        }
        text
    }
}
