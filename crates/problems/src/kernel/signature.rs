//! Holds the arguments that a problem file declares against what the compiled kernel takes.

use std::collections::HashMap;

use itertools::Itertools;
use tunelab_device::internal::{Compiled, Element, KernelParameter, Passing, Scalar, Signature};
use tunelab_records::Status;
use tunelab_space::suggestion;

use super::arguments::Declared;
use super::key_checks::is_identifier;
use super::program::{Instance, Origin};
use crate::place::Place;

/// What a constant or a parameter is passed as.
const INT: Element = Element {
    scalar: Scalar::I32,
    lanes: 1,
};

/// The scalar or vector that each typedef stands for, if any.
pub type Typedefs = HashMap<String, Option<Element>>;

/// A disagreement between the problem file and a program.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// What a variant is recorded as, if only some variants have it.
    pub status: Status,
    /// With the file and the line.
    pub message: String,
}

impl Mismatch {
    fn new(status: Status, place: &Place, cause: String) -> Self {
        Self {
            status,
            message: place.error(cause).to_string(),
        }
    }
}

/// An argument of one launch, beside the kernel's parameter that takes it.
struct Passed<'a> {
    name: &'a str,
    /// `None` for a constant or a parameter.
    declared: Option<&'a Declared>,
    parameter: &'a KernelParameter,
    /// The parameter's place in its kernel, from 1.
    number: usize,
    entry: &'a str,
    origin: &'a Origin<'a>,
}

/// The types in a program's signatures that need to be looked up.
pub fn typedef_names(compiled: &Compiled) -> Vec<String> {
    let parameters = compiled
        .signatures
        .iter()
        .flat_map(|signature| &signature.parameters)
        .flatten();
    let names = parameters
        .filter(|parameter| parameter.passing != Passing::Handle)
        .map(|each| &each.type_name);
    let is_typedef = |name: &&String| {
        is_identifier(name) && *name != "void" && Element::named_in_opencl(name).is_none()
    };
    names.filter(is_typedef).unique().cloned().collect()
}

pub(super) fn check(
    instance: &Instance<'_>,
    declared: &[Declared],
    compiled: &Compiled,
    typedefs: &Typedefs,
) -> Result<(), Mismatch> {
    let mut all = Vec::new();
    for (launch, origin) in instance.launches.iter().zip(&instance.origins) {
        let signature = find_signature(&launch.entry, origin, compiled)?;
        check_count(signature, origin)?;
        for ((name, parameter), number) in
            origin.arguments.iter().zip(&signature.parameters).zip(1..)
        {
            let Some(parameter) = parameter else { continue };
            let declared = declared.iter().find(|declared| declared.name == *name);
            all.push(Passed {
                name,
                declared,
                parameter,
                number,
                entry: &launch.entry,
                origin,
            });
        }
    }
    let mistyped = all
        .iter()
        .filter_map(|passed| passed.check_type(typedefs).err());
    let messages = mistyped
        .map(|mismatch| mismatch.message)
        .unique()
        .collect_vec();
    if !messages.is_empty() {
        return Err(Mismatch {
            status: Status::Runtime,
            message: messages.join("\n"),
        });
    }
    for output in declared
        .iter()
        .filter(|declared| declared.is_output() && !declared.reinterpret)
    {
        let uses = all
            .iter()
            .filter(|passed| passed.name == output.name)
            .collect_vec();
        if let Some(first) = uses.first()
            && uses.iter().all(|passed| passed.is_read_only())
        {
            let advice =
                "an output must be writable, so check `output` and the order of the arguments";
            return Err(first.mismatch("output", None, advice));
        }
    }
    Ok(())
}

fn find_signature<'a>(
    entry: &str,
    origin: &Origin<'_>,
    compiled: &'a Compiled,
) -> Result<&'a Signature, Mismatch> {
    compiled
        .signatures
        .iter()
        .find(|signature| signature.entry == entry)
        .ok_or_else(|| {
            let known = if compiled.kernels.is_empty() {
                "none".to_owned()
            } else {
                compiled.kernels.join(", ")
            };
            let mut cause = format!("there is no kernel `{entry}`; the program has: {known}");
            let hint = suggestion(entry, compiled.kernels.iter().map(String::as_str));
            if hint.contains("did you mean") {
                cause += &hint;
            }
            Mismatch::new(Status::Compile, &origin.stage.place.at("entry"), cause)
        })
}

fn check_count(signature: &Signature, origin: &Origin<'_>) -> Result<(), Mismatch> {
    let taken = signature.parameters.len();
    let given = origin.arguments.len();
    if taken == given {
        return Ok(());
    }
    let cause = format!(
        "kernel `{}` takes {taken} arguments ({}), but gets {given} ({})",
        signature.entry,
        signature.parameters.iter().flatten().join(", "),
        origin.arguments.join(", ")
    );
    let key = if origin.stage.arguments.is_some() {
        "arguments"
    } else {
        "entry"
    };
    Err(Mismatch::new(
        Status::Runtime,
        &origin.stage.place.at(key),
        cause,
    ))
}

impl Passed<'_> {
    fn element(&self) -> Element {
        self.declared.map_or(INT, |declared| declared.element)
    }

    fn passing(&self) -> Passing {
        self.declared.map_or(Passing::Value, Declared::passing)
    }

    fn is_read_only(&self) -> bool {
        self.parameter.is_const || self.parameter.passing == Passing::Constant
    }

    fn check_type(&self, typedefs: &Typedefs) -> Result<(), Mismatch> {
        let type_name = &self.parameter.type_name;
        let meaning = typedefs.get(type_name).copied().flatten();
        let refuse = |advice| Err(self.mismatch("type", meaning, advice));
        match (self.passing(), self.parameter.passing) {
            (Passing::Global, Passing::Constant) => {}
            (given, taken) if given == taken => {}
            (_, Passing::Handle) => return refuse("images and samplers cannot be declared"),
            (Passing::Value, _) | (_, Passing::Value) => {
                return refuse(
                    "arguments are passed in order; a `value` makes a scalar, and a `length` a buffer",
                );
            }
            _ => {
                return refuse(
                    "`local = true` is for pointers to local memory, and only for those",
                );
            }
        }
        let Some(taken) = Element::named_in_opencl(type_name).or(meaning) else {
            return Ok(());
        };
        let given = self.element();
        let is_value = self.passing() == Passing::Value;
        let is_meant = self.declared.is_some_and(|declared| declared.reinterpret);
        if is_value && given.bytes() != taken.bytes() {
            return refuse("declare an argument with the kernel's `type`");
        }
        let is_raw = !is_value && (given.scalar.bytes() == 1 || taken.scalar.bytes() == 1);
        // Hosts and kernels without a type for halves keep them in 16-bit integers.
        let holds_halves = !is_value && given.scalar.bytes() == 2 && taken.scalar.bytes() == 2;
        if has_same_bits(given.scalar, taken.scalar) || is_raw || holds_halves || is_meant {
            return Ok(());
        }
        refuse(
            "correct its `type`, or if the kernel is meant to read these bytes so, set `reinterpret = true`",
        )
    }

    /// `key` is the one of the argument's keys to point at, and `meaning` what the parameter's typedef stands for.
    fn mismatch(&self, key: &str, meaning: Option<Element>, advice: &str) -> Mismatch {
        let Self {
            name,
            parameter,
            number,
            entry,
            ..
        } = self;
        let kind = match self.passing() {
            Passing::Value => "a scalar",
            Passing::Local => "a local buffer",
            _ if key == "output" => "an output buffer",
            _ => "a buffer",
        };
        let element = self.element();
        let mut cause = format!(
            "argument `{name}` is {kind} of {element} ({}), but parameter {number} of kernel `{entry}` is `{parameter}`",
            element.opencl_name()
        );
        if let Some(meaning) = meaning {
            cause += &format!(
                ", where `{}` is {}",
                parameter.type_name,
                meaning.opencl_name()
            );
        }
        let place = match self.declared {
            Some(declared) => declared.place.at(key),
            None => self.origin.stage.place.at("arguments"),
        };
        Mismatch::new(Status::Runtime, &place, format!("{cause}; {advice}"))
    }
}

/// Signed and unsigned integers of one size pass for each other, as they do in C.
fn has_same_bits(one: Scalar, other: Scalar) -> bool {
    one.bytes() == other.bytes() && one.is_float() == other.is_float()
}
