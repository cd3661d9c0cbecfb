//! A kernel's declared arguments, and what one variant is given for each.

use itertools::Itertools;
use tunelab_device::{
    Argument, BufferSpec, Element, Expected, ImageShape, Passing, Sampler, Tolerance,
};
use tunelab_space::Assignment;

use super::contents::{Contents, encode};
use super::element_type::ElementType;
use super::fields::Fields;
use crate::fingerprint;
use crate::formula::{Formula, Unlaunchable};
use crate::place::Place;

pub(super) struct Declared {
    pub(super) name: String,
    /// Whether the kernel is meant to take it as something else.
    pub(super) reinterpret: bool,
    /// The program's variable that it fills.
    pub(super) symbol: Option<String>,
    /// Whether kernels reach it through a symbol or a struct, so that it is not passed unless it is listed.
    pub(super) is_indirect: bool,
    /// Its number among the buffers, if it is one.
    pub(super) buffers_before: usize,
    pub(super) place: Place,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    /// One formula for all lanes, or one for each.
    Scalar(ElementType, Vec<Formula>),
    Local(ElementType, Formula),
    Buffer(Box<Buffer>),
    Struct(Fields),
    Sampler(Sampler),
}

pub(super) struct Buffer {
    pub(super) element: ElementType,
    /// Its length, or the sides of an image.
    pub(super) sizes: Vec<Formula>,
    pub(super) is_image: bool,
    pub(super) normalized: bool,
    pub(super) fill: Contents,
    pub(super) expected: Option<Contents>,
    pub(super) is_output: bool,
    pub(super) tolerance: Tolerance,
    /// Whether the tolerance is another than the reference's.
    pub(super) has_own_tolerance: bool,
    pub(super) restore: bool,
}

impl Declared {
    pub(super) fn passing(&self) -> Passing {
        match &self.kind {
            Kind::Scalar(..) | Kind::Struct(_) => Passing::Value,
            Kind::Local(..) => Passing::Local,
            Kind::Buffer(buffer) if buffer.is_image => Passing::Image,
            Kind::Buffer(_) => Passing::Global,
            Kind::Sampler(_) => Passing::Sampler,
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

    /// The type of its elements. A struct or a sampler has none.
    pub(super) fn element(&self, scope: &Assignment) -> Option<Element> {
        Some(self.element_type()?.of(scope))
    }

    fn element_type(&self) -> Option<&ElementType> {
        match &self.kind {
            Kind::Scalar(element, _) | Kind::Local(element, _) => Some(element),
            Kind::Buffer(buffer) => Some(&buffer.element),
            Kind::Struct(_) | Kind::Sampler(_) => None,
        }
    }

    /// The constants and parameters that decide its type, and its size or value.
    pub(super) fn names_read(&self) -> Vec<&str> {
        let formulas = match &self.kind {
            Kind::Scalar(_, lanes) => &lanes[..],
            Kind::Local(_, length) => std::slice::from_ref(length),
            Kind::Buffer(buffer) => &buffer.sizes,
            Kind::Struct(fields) => return fields.names_read(),
            Kind::Sampler(_) => &[],
        };
        let in_formulas = formulas
            .iter()
            .flat_map(|formula| formula.expression.names());
        let in_type = self.element_type().and_then(ElementType::parameter);
        in_formulas.chain(in_type).collect()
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
        let text = match &self.kind {
            Kind::Scalar(element, lanes) => {
                format!("{element} [{}] scalar", lanes.iter().join(", "))
            }
            Kind::Local(element, length) => format!("{element} [{length}] local"),
            Kind::Buffer(buffer) => buffer.fingerprint(),
            Kind::Struct(fields) => format!("struct {}", fields.fingerprint()),
            Kind::Sampler(sampler) => fingerprint::of_sampler(*sampler),
        };
        match &self.symbol {
            Some(symbol) => format!("{text} in {symbol}"),
            None => text,
        }
    }

    pub(super) fn argument(&self, scope: &Assignment) -> Result<Argument, Unlaunchable> {
        Ok(match &self.kind {
            Kind::Scalar(element, lanes) => {
                let element = element.of(scope);
                let stored = lanes.iter().cycle().take(element.stored_lanes());
                Argument::Bytes(encode(element, stored, scope)?)
            }
            Kind::Local(element, length) => Argument::Local(
                length
                    .size(scope)?
                    .saturating_mul(element.of(scope).bytes()),
            ),
            Kind::Buffer(buffer) if buffer.is_image => {
                let shape = ImageShape {
                    sizes: Formula::sizes(&buffer.sizes, scope)?,
                    pixel: buffer.element.of(scope),
                    normalized: buffer.normalized,
                    is_writable: true,
                };
                Argument::Image(self.buffers_before, shape)
            }
            Kind::Buffer(_) => Argument::Buffer(self.buffers_before),
            Kind::Struct(fields) => fields.argument(scope)?,
            Kind::Sampler(sampler) => Argument::Sampler(*sampler),
        })
    }

    /// The size of its value or its contents.
    pub(super) fn bytes(&self, scope: &Assignment) -> Result<usize, Unlaunchable> {
        if let Kind::Buffer(buffer) = &self.kind {
            return Ok(buffer
                .length(scope)?
                .saturating_mul(buffer.element.of(scope).bytes()));
        }
        Ok(match self.argument(scope)? {
            Argument::Bytes(bytes) | Argument::Struct(bytes, _) => bytes.len(),
            _ => 0,
        })
    }

    pub(super) fn buffer(
        &self,
        scope: &Assignment,
        is_checked: bool,
    ) -> Result<Option<BufferSpec>, Unlaunchable> {
        let Kind::Buffer(buffer) = &self.kind else {
            return Ok(None);
        };
        let element = buffer.element.of(scope);
        let expected = match &buffer.expected {
            Some(contents) => Expected::Given(contents.fill(element, scope)?),
            None if is_checked => Expected::AsReference,
            None => Expected::Anything,
        };
        Ok(Some(BufferSpec {
            name: self.name.clone(),
            element,
            length: buffer.length(scope)?,
            fill: buffer.fill.fill(element, scope)?,
            expected,
            tolerance: buffer.tolerance,
            restore: buffer.restore,
        }))
    }
}

impl Buffer {
    fn length(&self, scope: &Assignment) -> Result<usize, Unlaunchable> {
        let sizes = Formula::sizes(&self.sizes, scope)?;
        Ok(sizes.into_iter().fold(1, usize::saturating_mul))
    }

    fn fingerprint(&self) -> String {
        let role = if self.is_output { "output" } else { "input" };
        let sizes = self.sizes.iter().join(", ");
        let mut text = format!(
            "{} [{sizes}] {role} {}",
            self.element,
            self.fill.fingerprint()
        );
        if let Some(expected) = &self.expected {
            text += &format!(" → {}", expected.fingerprint());
        }
        if self.has_own_tolerance {
            text += &format!(" within {}", fingerprint::of_tolerance(self.tolerance));
        }
        if !self.restore {
            text += " not restored";
        }
        if self.is_image {
            text += " image";
        }
        if self.normalized {
            text += " normalized";
        }
        text
    }
}
