//! Holds one argument against the parameter, or the symbol, that takes it.

use tunelab_device::{Argument, Element, KernelParameter, Passing, Scalar, TypeMeaning};
use tunelab_space::Value;

use super::arguments::Declared;

const REINTERPRET: &str = "correct its `type`, or if the kernel is meant to read these bytes so, set `reinterpret = true`";

/// What is given.
pub(super) enum Given<'a> {
    /// With the type of its elements, if it has any.
    Declared(&'a Declared, Option<Element>),
    /// A constant, a parameter or an expression.
    Number(Value),
}

/// An argument beside what takes it.
pub(super) struct Passed<'a> {
    pub(super) name: &'a str,
    pub(super) given: Given<'a>,
    pub(super) parameter: &'a KernelParameter,
    pub(super) meaning: TypeMeaning,
    /// Such as "parameter 2 of kernel `run`".
    pub(super) taker: String,
}

impl Passed<'_> {
    pub(super) fn declared(&self) -> Option<&Declared> {
        match self.given {
            Given::Declared(declared, _) => Some(declared),
            Given::Number(_) => None,
        }
    }

    pub(super) fn is_read_only(&self) -> bool {
        self.parameter.is_const || self.parameter.passing == Passing::Constant
    }

    /// Gives the argument the form that the parameter takes, or advice on why it cannot.
    pub(super) fn fit(&self, argument: &mut Argument) -> Result<(), String> {
        self.check_passing()?;
        if let Given::Number(value) = &self.given {
            *argument = encode(value, self.type_of_number(value).scalar)?;
        }
        match argument {
            Argument::Bytes(bytes) | Argument::Struct(bytes, _) => self.check_size(bytes.len())?,
            Argument::Image(_, shape) if self.parameter.passing == Passing::Image => {
                shape.is_writable = !self.is_read_only();
                let dimensions = shape.sizes.len();
                if self.parameter.type_name != format!("image{dimensions}d_t") {
                    return Err(format!("its `image` makes an image{dimensions}d_t"));
                }
            }
            // A pointer gets the pixels one after another.
            Argument::Image(buffer, _) => *argument = Argument::Buffer(*buffer),
            _ => {}
        }
        self.check_numbers()
    }

    fn passing(&self) -> Passing {
        self.declared().map_or(Passing::Value, Declared::passing)
    }

    fn element(&self) -> Option<Element> {
        match &self.given {
            Given::Declared(_, element) => *element,
            Given::Number(value) => Some(self.type_of_number(value)),
        }
    }

    /// An integer takes on any integer type, and a float any type of floats, or of integers if it is whole.
    fn type_of_number(&self, value: &Value) -> Element {
        let is_float = matches!(value, Value::Float(_));
        if let Some(taken) = self.meaning.element
            && taken.lanes == 1
            && self.parameter.passing == Passing::Value
        {
            let fits = if taken.scalar.is_float() {
                is_float
            } else {
                value.as_whole().is_some()
            };
            if fits {
                return taken;
            }
        }
        own_type(value)
    }

    fn check_passing(&self) -> Result<(), &'static str> {
        match (self.passing(), self.parameter.passing) {
            (Passing::Global | Passing::Image, Passing::Global | Passing::Constant) => Ok(()),
            (given, taken) if given == taken => Ok(()),
            (_, Passing::Image) => Err("an `image` in place of a `length` makes an image"),
            (Passing::Sampler, _) | (_, Passing::Sampler) => {
                Err("a `sampler` makes a sampler, and nothing else")
            }
            (Passing::Value, _) | (_, Passing::Value) => Err(
                "arguments are passed in order; a `value` makes a scalar, and a `length` a buffer",
            ),
            _ => Err("`local = true` is for pointers to local memory, and only for those"),
        }
    }

    fn check_size(&self, given: usize) -> Result<(), String> {
        let taken = self
            .meaning
            .bytes
            .or(self.meaning.element.map(Element::bytes));
        match (taken, self.element(), self.meaning.element) {
            (Some(taken), ..) if taken == given => Ok(()),
            (Some(_), Some(_), Some(_)) => {
                Err("declare an argument with the kernel's `type`".to_owned())
            }
            (Some(taken), ..) => Err(format!(
                "it has {given} bytes, not {taken}; list all of a struct's `fields`"
            )),
            // A driver need not check the size of a struct, and would then read beyond it.
            (None, None, _) => {
                Err("the size of the struct that it takes cannot be found out".to_owned())
            }
            (None, Some(_), _) => Ok(()),
        }
    }

    /// Refuses numbers that the kernel would read as others.
    pub(super) fn check_numbers(&self) -> Result<(), String> {
        let (Some(given), Some(taken)) = (self.element(), self.meaning.element) else {
            return Ok(());
        };
        let sizes = [given.scalar.bytes(), taken.scalar.bytes()];
        let is_memory = self.passing() != Passing::Value;
        let is_raw = is_memory && sizes.contains(&1);
        // Hosts and kernels without a type for halves keep them in 16-bit integers.
        let holds_halves =
            is_memory && sizes == [2, 2] && given.scalar.is_float() != taken.scalar.is_float();
        let is_meant = self.declared().is_some_and(|declared| declared.reinterpret);
        if has_same_bits(given.scalar, taken.scalar) || is_raw || holds_halves || is_meant {
            return Ok(());
        }
        match self.given {
            Given::Declared(..) => Err(REINTERPRET.to_owned()),
            Given::Number(_) => {
                Err("a float is written with a point, as in 2.0, and an integer without".to_owned())
            }
        }
    }

    /// What is given and what is taken.
    pub(super) fn disagreement(&self) -> String {
        let Self {
            name,
            parameter,
            taker,
            ..
        } = self;
        let kind = match self.passing() {
            Passing::Value if self.element().is_none() => "a struct",
            Passing::Value => "a scalar",
            Passing::Local => "a local buffer",
            Passing::Image => "an image",
            Passing::Sampler => "a sampler",
            _ if self.is_read_only() && self.declared().is_some_and(Declared::is_output) => {
                "an output buffer"
            }
            _ => "a buffer",
        };
        let mut text = format!("argument `{name}` is {kind}");
        if let Some(element) = self.element() {
            text += &format!(" of {element} ({})", element.opencl_name());
        }
        text += &format!(", but {taker} is `{parameter}`");
        if let (None, Some(meaning)) = (parameter.element, self.meaning.element) {
            text += &format!(
                ", where `{}` is {}",
                parameter.type_name,
                meaning.opencl_name()
            );
        }
        text
    }
}

/// What a number is passed as when the kernel does not say.
pub(super) fn own_type(value: &Value) -> Element {
    let is_float = matches!(value, Value::Float(_));
    let scalar = if is_float { Scalar::F32 } else { Scalar::I32 };
    Element { scalar, lanes: 1 }
}

pub(super) fn encode(value: &Value, scalar: Scalar) -> Result<Argument, String> {
    let mut bytes = Vec::new();
    scalar.encode(value, &mut bytes)?;
    Ok(Argument::Bytes(bytes))
}

/// Signed and unsigned integers of one size pass for each other, as they do in C.
fn has_same_bits(one: Scalar, other: Scalar) -> bool {
    let are_integers = !one.is_float() && !other.is_float();
    one == other || (are_integers && one.bytes() == other.bytes())
}
