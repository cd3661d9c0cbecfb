//! Holds the arguments that a problem file declares against what the compiled kernel takes.

use std::collections::HashMap;

use itertools::Itertools;
use tunelab_device::{
    Compiled, KernelParameter, Launch, Passing, Signature, TypeMeaning, TypeName,
};
use tunelab_records::Status;
use tunelab_space::{Value, suggestion};

use super::arguments::Declared;
use super::instance::{Instance, Origin};
use super::key_checks::is_identifier;
use super::passed::{Given, Passed, encode, own_type};
use crate::place::Place;

/// What each typedef stands for.
pub type Typedefs = HashMap<TypeName, TypeMeaning>;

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

/// The types in a program's signatures that need to be looked up.
pub fn typedef_names(compiled: &Compiled) -> Vec<TypeName> {
    let signatures = compiled.signatures.iter();
    let parameters = signatures
        .flat_map(|signature| &signature.parameters)
        .flatten();
    parameters.filter_map(open_type).unique().collect()
}

/// A parameter's type, unless the signature says all there is to know of it.
fn open_type(parameter: &KernelParameter) -> Option<TypeName> {
    let text = &parameter.type_name;
    let is_value = parameter.passing == Passing::Value;
    let is_known = parameter.element.is_some() || parameter.bytes.is_some() || text == "void";
    let is_handle = matches!(parameter.passing, Passing::Image | Passing::Sampler);
    let is_tagged = is_value && text.strip_prefix("struct ").is_some_and(is_identifier);
    let is_open = !is_known && !is_handle && (is_identifier(text) || is_tagged);
    is_open.then(|| TypeName {
        text: text.clone(),
        is_value,
    })
}

fn meaning(parameter: &KernelParameter, typedefs: &Typedefs) -> TypeMeaning {
    let looked_up = open_type(parameter).and_then(|name| typedefs.get(&name).copied());
    looked_up.unwrap_or(TypeMeaning {
        element: parameter.element,
        bytes: parameter.bytes,
    })
}

/// Whether an undeclared float gets its type from a typedef, which is then needed of this very variant.
pub fn needs_own_typedefs(instance: &Instance<'_>, compiled: &Compiled) -> bool {
    for (launch, origin) in instance.launches.iter().zip(&instance.origins) {
        let Ok(signature) = find_signature(&launch.entry, origin, compiled) else {
            continue;
        };
        for (name, parameter) in origin.arguments.iter().zip(&signature.parameters) {
            let is_float = matches!(
                origin.stage.literal(name, &instance.scope),
                Ok(Value::Float(_))
            );
            if is_float && parameter.as_ref().and_then(open_type).is_some() {
                return true;
            }
        }
    }
    false
}

/// The launches of `instance`, with their arguments as the compiled kernels take them.
pub(super) fn fit(
    instance: &Instance<'_>,
    declared: &[Declared],
    compiled: &Compiled,
    typedefs: &Typedefs,
) -> Result<Vec<Launch>, Mismatch> {
    let mut launches = instance.launches.clone();
    let mut all = Vec::new();
    let mut messages = symbol_complaints(instance, compiled);
    for (launch, origin) in launches.iter_mut().zip(&instance.origins) {
        let signature = find_signature(&launch.entry, origin, compiled)?;
        check_count(signature, origin)?;
        let at_list = origin.stage.place.at("arguments");
        for (number, name) in origin.arguments.iter().enumerate() {
            let given = given(name, origin, instance, declared)?;
            let argument = &mut launch.arguments[number];
            let Some(parameter) = &signature.parameters[number] else {
                if let Given::Number(value) = given {
                    let encoded = encode(&value, own_type(&value).scalar);
                    *argument =
                        encoded.map_err(|cause| Mismatch::new(Status::Runtime, &at_list, cause))?;
                }
                continue;
            };
            let passed = Passed {
                name,
                given,
                parameter,
                meaning: meaning(parameter, typedefs),
                taker: format!("parameter {} of kernel `{}`", number + 1, launch.entry),
            };
            if let Err(advice) = passed.fit(argument) {
                let place = passed
                    .declared()
                    .map_or(at_list.clone(), |declared| declared.place.at("type"));
                messages.push(complaint(&passed, &place, &advice));
            }
            all.push(passed);
        }
    }
    if messages.is_empty() {
        messages.extend(
            declared
                .iter()
                .find_map(|output| read_only_output(output, &all)),
        );
    }
    if messages.is_empty() {
        return Ok(launches);
    }
    Err(Mismatch {
        status: Status::Runtime,
        message: messages.into_iter().unique().join("\n"),
    })
}

fn given<'a>(
    name: &str,
    origin: &Origin<'_>,
    instance: &Instance<'_>,
    declared: &'a [Declared],
) -> Result<Given<'a>, Mismatch> {
    if let Some(declared) = declared.iter().find(|declared| declared.name == name) {
        return Ok(Given::Declared(declared, declared.element(&instance.scope)));
    }
    let value = origin.stage.literal(name, &instance.scope);
    value.map(Given::Number).map_err(|error| Mismatch {
        status: Status::Runtime,
        message: error.to_string(),
    })
}

fn complaint(passed: &Passed<'_>, place: &Place, advice: &str) -> String {
    place
        .error(format!("{}; {advice}", passed.disagreement()))
        .to_string()
}

fn symbol_complaints(instance: &Instance<'_>, compiled: &Compiled) -> Vec<String> {
    let mut messages = Vec::new();
    for (filled, variable) in instance.symbols.iter().zip(&compiled.symbols) {
        let declared = filled.declared;
        let passed = Passed {
            name: &declared.name,
            given: Given::Declared(declared, declared.element(&instance.scope)),
            parameter: variable,
            meaning: meaning(variable, &Typedefs::new()),
            taker: "its symbol".to_owned(),
        };
        let room = variable.bytes.unwrap_or(0);
        // An array can have room to spare.
        let fits = filled.bytes == room || (declared.is_buffer() && filled.bytes < room);
        let outcome = if variable.passing != Passing::Value {
            Err("a symbol is filled with contents, and not with an address".to_owned())
        } else if !fits {
            Err(format!(
                "it has {} bytes, and the symbol {room}",
                filled.bytes
            ))
        } else {
            passed.check_numbers()
        };
        if let Err(advice) = outcome {
            messages.push(complaint(&passed, &declared.place.at("symbol"), &advice));
        }
    }
    messages
}

/// The complaint about an output that every kernel takes as `const`.
fn read_only_output(output: &Declared, all: &[Passed<'_>]) -> Option<String> {
    if !output.is_output() || output.reinterpret || output.is_indirect {
        return None;
    }
    let uses = all
        .iter()
        .filter(|passed| passed.name == output.name)
        .collect_vec();
    let first = uses.first()?;
    let advice = "an output must be writable, so check `output` and the order of the arguments";
    let is_read_only = uses.iter().all(|passed| passed.is_read_only());
    is_read_only.then(|| complaint(first, &output.place.at("output"), advice))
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
