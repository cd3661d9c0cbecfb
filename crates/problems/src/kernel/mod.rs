//! A problem file's kernel, and the variant of it that a configuration stands for.

mod arguments;
mod contents;
mod declaration;
mod element_type;
mod extents;
mod fields;
mod generator;
mod ineffective;
mod instance;
mod key_checks;
mod options;
mod passed;
mod program;
mod setting;
mod signature;
mod source;
mod stage;
mod usage;

use arguments::Declared;
pub use generator::{GeneratedSource, Generators, SourceGenerator};
use indexmap::IndexMap;
pub use instance::Instance;
use itertools::Itertools;
use program::Program;
use setting::Setting;
pub use signature::{Mismatch, Typedefs, needs_own_typedefs, typedef_names};
pub use source::relocate_log;
use tunelab_device::{BufferSpec, Compiled, Launch, Timing, Tolerance};
use tunelab_records::{RecordError, hash_bytes};
use tunelab_search::Generator;
use tunelab_space::{Assignment, Orders, Space};
pub use usage::resource_metrics;

use crate::dialect::Dialect;
use crate::fingerprint;
use crate::formula::{Timeouts, Unlaunchable};
use crate::keys::ProblemSpec;
use crate::place::{Place, unknown};

/// The configurations of each of two kinds that stand for a whole space.
const PROBES: usize = 8;

/// A `[kernel]` table with its `[reference]`, checked as far as they can be without a compiler.
pub struct Kernel {
    program: Program,
    reference: Option<Program>,
    declared: Vec<Declared>,
    dialect: Dialect,
    space: Space,
    /// The constants, with the default configuration or else some other.
    example: Assignment,
    /// The parameters in which the reference follows the variant.
    followed: Vec<String>,
    /// That of the outputs which have none of their own.
    tolerance: Tolerance,
    /// The hash of what a generator writes for the example.
    generated_hash: Option<String>,
    /// How long a variant may take.
    pub timeouts: Timeouts,
    /// How often it is launched.
    pub timing: Timing,
    pub(crate) is_verified: bool,
    /// The buffers in which variants must agree with each other.
    compared: Vec<String>,
    /// Those in which they are allowed to differ.
    pub exempt: Vec<String>,
    /// Whether the reference is meant to leave part of an output as it was.
    pub has_partial_reference: bool,
    /// What is likely to be a mistake in the file.
    pub(crate) warnings: Vec<String>,
}

impl Kernel {
    pub(crate) fn new(
        spec: &ProblemSpec,
        space: &Space,
        example: &Assignment,
        place: &Place,
        generators: &Generators,
    ) -> Result<Self, RecordError> {
        let kernel = spec.kernel.clone().unwrap_or_default();
        let mut reference = spec.reference.clone().unwrap_or_default();
        if spec.reference.is_none() {
            reference.relative_tolerance = kernel.relative_tolerance;
            reference.absolute_tolerance = kernel.absolute_tolerance;
        }
        let at_reference = place.at("reference");
        key_checks::check_keys(&kernel, spec.reference.as_ref(), place)?;
        key_checks::check_names(example.keys(), place)?;
        let dialect = kernel.dialect();
        usage::check_names(dialect, example, place)?;
        let texts = texts(space);
        let setting = Setting {
            kernel: &kernel,
            reference: &reference,
            dialect,
            space,
            scope: example,
            texts: &texts,
            generators,
        };
        let declared = declaration::declare(&setting, place)?;
        let is_verified = spec.reference.is_some();
        let has_output = declared.iter().any(Declared::is_output);
        at_reference.require(
            !is_verified || has_output,
            "no argument has `output = true`",
        )?;

        let program = Program::new(&kernel, place.at("kernel"), &setting, &declared)?;
        let mut reference_program = None;
        let mut followed = reference.depends_on.clone();
        if is_verified && declared.iter().any(Declared::needs_reference_kernel) {
            let program = Program::new(&reference, at_reference.clone(), &setting, &declared)?;
            followed.extend(program.names_read(&declared).into_iter().map(str::to_owned));
            reference_program = Some(program);
        }
        if let Some(name) = reference
            .depends_on
            .iter()
            .find(|name| !example.contains_key(*name))
        {
            return Err(at_reference.at("depends_on").error(unknown(
                "parameter",
                name,
                example.keys(),
            )));
        }
        followed.retain(|name| example.contains_key(name) && !space.constants().contains_key(name));
        // Without a reference, the outputs are compared, or all buffers if none is marked as one.
        let compared = declared
            .iter()
            .filter(|each| each.is_buffer() && (each.is_output() || !has_output));
        let compared = compared.map(|each| each.name.clone());
        let compared = compared
            .filter(|name| !is_verified && !kernel.exempt.contains(name))
            .collect();
        let mut kernel = Self {
            compared,
            exempt: kernel.exempt.iter().cloned().sorted().dedup().collect(),
            has_partial_reference: reference.partial,
            warnings: ineffective::warnings(&program, &declared, space, &texts, place),
            program,
            reference: reference_program,
            declared,
            dialect,
            space: space.clone(),
            example: example.clone(),
            followed,
            tolerance: reference.tolerance(),
            generated_hash: None,
            timeouts: Timeouts::new(
                kernel.timeout_s,
                kernel.compile_timeout_s,
                &place.at("kernel"),
            )?,
            timing: spec.timing.clone(),
            is_verified,
        };
        kernel.generated_hash = kernel.rehearse()?;
        Ok(kernel)
    }

    /// Works the example out, so that a mistake in an expression or a generator shows before any work. Gives the
    /// hash of what a generator has written.
    fn rehearse(&self) -> Result<Option<String>, RecordError> {
        let example = self.example();
        let rehearsal = || {
            self.reference(&example, &example)?;
            self.buffers(&example)?;
            self.variant(&example)
        };
        match rehearsal() {
            Ok(instance) => Ok(instance.generated_hash),
            Err(Unlaunchable::Variant(_)) => Ok(None),
            Err(Unlaunchable::Run(error)) => Err(error),
        }
    }

    /// The default configuration, or else some other.
    pub fn example(&self) -> Assignment {
        let mut values = self.example.clone();
        values.retain(|name, _| !self.space.constants().contains_key(name));
        values
    }

    /// What to compile and launch for a configuration.
    pub fn variant(&self, values: &Assignment) -> Result<Instance<'_>, Unlaunchable> {
        self.program.instance(&self.scope(values), &self.declared)
    }

    /// The data that a configuration works on.
    pub fn buffers(&self, values: &Assignment) -> Result<Vec<BufferSpec>, Unlaunchable> {
        let scope = self.scope(values);
        let mut buffers = Vec::new();
        for declared in &self.declared {
            let is_checked = self.compared.contains(&declared.name)
                || (self.reference.is_some() && declared.is_output());
            buffers.extend(declared.buffer(&scope, is_checked)?);
        }
        Ok(buffers)
    }

    /// The reference kernel for the configuration `base`, but with `values` where it follows the variant.
    pub fn reference(
        &self,
        base: &Assignment,
        values: &Assignment,
    ) -> Result<Option<Instance<'_>>, Unlaunchable> {
        let Some(reference) = &self.reference else {
            return Ok(None);
        };
        let mut scope = self.scope(base);
        for (name, value) in values {
            if self.followed.contains(name) {
                scope.insert(name.clone(), value.clone());
            }
        }
        reference.instance(&scope, &self.declared).map(Some)
    }

    /// Whether any output is checked against a kernel, and not against given contents.
    pub fn has_reference_kernel(&self) -> bool {
        self.reference.is_some()
    }

    /// Whether, for lack of a reference, variants are compared with each other.
    pub fn compares_variants(&self) -> bool {
        !self.compared.is_empty()
    }

    /// Whether the reference differs from one variant to the next.
    pub fn reference_follows_variant(&self) -> bool {
        !self.followed.is_empty()
    }

    /// Holds the arguments of a variant, or of the reference, against what it has compiled to, and gives its
    /// launches as they can be made.
    pub fn fit(
        &self,
        instance: &Instance<'_>,
        compiled: &Compiled,
        typedefs: &Typedefs,
    ) -> Result<Vec<Launch>, Mismatch> {
        signature::fit(instance, &self.declared, compiled, typedefs)
    }

    /// Whether a compiler's message is the source's own way of turning a configuration down.
    pub fn is_own_error(&self, message: &str) -> bool {
        let is_assertion =
            message.contains("static_assert") || message.contains("static assertion");
        let mut own_errors = self.program.sources.directives("error");
        is_assertion || own_errors.any(|(_, own)| message.contains(own))
    }

    /// The example, and then a few configurations from all over the space. A small space is given whole.
    pub fn probes(&self) -> Vec<Assignment> {
        let mut configurations = Vec::new();
        if self.space.size().is_some_and(|size| size <= 2 * PROBES) {
            configurations.extend(self.space.iter());
        } else {
            let mut generator = Generator::new(0);
            for step in 0..PROBES {
                let along = |count: usize| (step * (count - 1) / (PROBES - 1)) as u32;
                let positions = self
                    .space
                    .parameters()
                    .iter()
                    .map(|parameter| along(parameter.values().len()));
                configurations.push(self.space.repair(&positions.collect_vec()));
                configurations.push(self.space.sample(&mut generator));
            }
        }
        let mut probes = vec![self.example()];
        for configuration in &configurations {
            let values = self.space.assignment(configuration);
            if !probes.contains(&values) {
                probes.push(values);
            }
        }
        probes
    }

    /// The names of what is measured beside the time.
    pub(crate) fn measured_metrics(&self) -> Vec<String> {
        let mut names = self.stage_metrics();
        names.extend(
            usage::metric_names(self.dialect)
                .iter()
                .copied()
                .map(str::to_owned),
        );
        names
    }

    /// The names under which stages' times are kept, if there are several.
    fn stage_metrics(&self) -> Vec<String> {
        let timed = self.program.stages.iter().filter(|stage| stage.timed);
        let names = timed
            .map(|stage| stage_metric(&stage.name))
            .unique()
            .collect_vec();
        if names.len() > 1 { names } else { Vec::new() }
    }

    pub(crate) fn source(&self) -> &str {
        &self.program.sources.text
    }

    pub(crate) fn source_hash(&self) -> String {
        match &self.generated_hash {
            Some(hash) => hash.clone(),
            None => hash_bytes(self.program.sources.hashes.values().join("")),
        }
    }

    pub(crate) fn fingerprints(&self) -> IndexMap<String, String> {
        let mut fingerprints = self.program.fingerprints("kernel");
        if let Some(reference) = &self.reference {
            fingerprints.extend(reference.fingerprints("reference"));
        }
        for (declared, number) in self.declared.iter().zip(1..) {
            let text = format!("{number}: {}", declared.fingerprint());
            fingerprints.insert(format!("argument `{}`", declared.name), text);
        }
        fingerprints.insert(
            "the tolerances".to_owned(),
            fingerprint::of_tolerance(self.tolerance),
        );
        if let Some(hash) = &self.generated_hash {
            fingerprints.insert("the generated source".to_owned(), hash.clone());
        }
        fingerprints
    }

    fn scope(&self, values: &Assignment) -> Assignment {
        let mut scope = self.example.clone();
        scope.extend(values.clone());
        scope
    }
}

/// The name under which a stage's time is kept.
pub fn stage_metric(stage: &str) -> String {
    format!("time_{stage}")
}

/// The texts among a space's constants and values.
fn texts(space: &Space) -> Vec<String> {
    let listed = space
        .parameters()
        .iter()
        .flat_map(|parameter| parameter.orders().map_or(parameter.values(), Orders::items));
    let values = space.constants().values().chain(listed);
    values
        .filter_map(|value| value.as_str())
        .map(str::to_owned)
        .collect()
}
