//! The hook through which a Rust program supplies each configuration's source.

use tunelab_problems::GeneratedSource;
use tunelab_space::Assignment;

/// What a generator is given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GeneratorInput<'a> {
    /// The problem's constants and the configuration's parameters. The source also gets them as definitions.
    pub values: &'a Assignment,
    /// The names of the problem's global buffers.
    pub buffers: Vec<&'a str>,
    /// The names of its other arguments.
    pub scalars: Vec<&'a str>,
}

/// What a generator makes.
#[derive(Clone, Debug)]
pub struct Generated(pub(crate) GeneratedSource);

impl Generated {
    /// OpenCL C that is compiled after any source files of the problem.
    pub fn new(source: impl Into<String>) -> Self {
        Self(GeneratedSource {
            source: source.into(),
            arguments: None,
        })
    }

    /// Sets what stages get that list no `arguments` of their own: names of arguments or of integer constants.
    #[must_use]
    pub fn with_arguments(mut self, names: Vec<String>) -> Self {
        self.0.arguments = Some(names);
        self
    }
}
