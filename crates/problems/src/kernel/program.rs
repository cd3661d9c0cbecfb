//! The source and the launches of a kernel or of its reference.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use itertools::Itertools;
use tunelab_device::internal::{Launch, SourceCode};
use tunelab_records::hash_bytes;
use tunelab_space::{Assignment, describe};

use super::arguments::Declared;
use super::generator::{GeneratedSource, Generators, SourceGenerator};
use super::source::{Sources, words};
use super::stage::Stage;
use crate::formula::{Formula, Unlaunchable, python_text};
use crate::keys::ProgramSpec;
use crate::place::{Place, unknown};
use tunelab_records::RecordError;

pub(super) struct Program {
    pub(super) sources: Sources,
    pub(super) generator: Option<SourceGenerator>,
    /// Without those that name folders of headers.
    pub(super) options: String,
    /// Definitions on top of the constants and parameters.
    pub(super) macros: IndexMap<String, Formula>,
    pub(super) stages: Vec<Stage>,
    place: Place,
}

/// What a program is made from, beside its own table.
pub(super) struct Surroundings<'a> {
    /// A reference takes from the kernel the sources, folders and options that it does not name itself.
    pub(super) kernel: &'a ProgramSpec,
    pub(super) scope: &'a Assignment,
    /// The texts among the constants and the parameters' values, which can name headers.
    pub(super) texts: &'a [String],
    pub(super) generators: &'a Generators,
}

/// A program for one configuration.
pub struct Instance<'a> {
    /// The name and the text of each definition.
    pub definitions: Vec<(String, String)>,
    /// The definitions and the source.
    pub text: String,
    /// The stages that run.
    pub launches: Vec<Launch>,
    /// Where each launch comes from.
    pub(super) origins: Vec<Origin<'a>>,
    /// The hash of what a generator wrote.
    pub(super) generated_hash: Option<String>,
    program: &'a Program,
}

pub(super) struct Origin<'a> {
    pub(super) stage: &'a Stage,
    /// The names of the arguments that it is given.
    pub(super) arguments: Vec<String>,
}

impl Instance<'_> {
    /// What the compiler gets.
    pub fn code(&self) -> std::io::Result<SourceCode> {
        let Program {
            sources, options, ..
        } = self.program;
        Ok(SourceCode {
            text: self.text.clone(),
            options: format!("{options}{}", sources.include_options),
            folder: sources.folder()?,
        })
    }

    /// The options that the problem file gives.
    pub fn options(&self) -> &str {
        &self.program.options
    }

    /// The names of the launches that are timed.
    pub fn timed_stages(&self) -> Vec<&str> {
        let stages = self.origins.iter().map(|origin| origin.stage);
        stages
            .filter(|stage| stage.timed)
            .map(|stage| stage.name.as_str())
            .collect()
    }

    /// Writes the source, and all that it includes, into a folder.
    pub fn dump(&self, folder: &Path) -> std::io::Result<()> {
        std::fs::write(folder.join("source.cl"), &self.text)?;
        self.program.sources.write_copies(folder)
    }
}

impl Program {
    pub(super) fn new(
        spec: &ProgramSpec,
        place: Place,
        surroundings: &Surroundings<'_>,
    ) -> Result<Self, RecordError> {
        let Surroundings {
            kernel,
            scope,
            texts,
            generators,
        } = *surroundings;
        let has_own = !spec.source.is_empty() || spec.generator.is_some();
        let ProgramSpec {
            source: files,
            generator,
            ..
        } = if has_own { spec } else { kernel };
        place.require(
            !files.is_empty() || generator.is_some(),
            "the key `source` is missing",
        )?;
        let generator = generator.as_ref().map(|name| {
            let found = generators.get(name).cloned();
            found.ok_or_else(|| {
                place
                    .at("generator")
                    .error(unknown("generator", name, generators.keys()))
            })
        });

        let mut folders = spec
            .include
            .iter()
            .chain(&*kernel.include)
            .unique()
            .cloned()
            .collect_vec();
        if let Some(missing) = folders
            .iter()
            .find(|folder| !place.folder().join(folder).is_dir())
        {
            return Err(place
                .at("include")
                .error(format!("there is no folder `{}`", missing.display())));
        }
        let options = spec
            .options
            .as_ref()
            .or(kernel.options.as_ref())
            .map_or(&[][..], |options| options);
        let options = take_include_options(options, place.folder(), &mut folders);
        place
            .at("options")
            .require(!options.contains('\0'), "an option holds a null character")?;
        let hints = [texts, std::slice::from_ref(&options)].concat();
        let sources = Sources::read(place.folder(), files, folders, &hints)
            .map_err(|error| place.at("source").error(error))?;

        let mut macros = IndexMap::new();
        for (name, text) in &spec.macros {
            if sources.names(name) && !scope.contains_key(name) {
                macros.insert(name.clone(), Formula::new(text, scope, place.clone())?);
            }
        }
        let stages = stages(spec, scope, &place)?;
        Ok(Self {
            sources,
            generator: generator.transpose()?,
            options,
            macros,
            stages,
            place,
        })
    }

    pub(super) fn instance(
        &self,
        scope: &Assignment,
        declared: &[Declared],
    ) -> Result<Instance<'_>, Unlaunchable> {
        let generated = self.generate(scope, declared)?;
        let all_arguments = match generated
            .as_ref()
            .and_then(|generated| generated.arguments.clone())
        {
            Some(names) => names,
            None => declared
                .iter()
                .map(|declared| declared.name.clone())
                .collect(),
        };
        let generated_source = generated.as_ref().map_or("", |generated| &generated.source);
        let definitions = self.definitions(generated_source, &all_arguments, scope, declared)?;
        let mut text = definitions
            .iter()
            .map(|(name, value)| format!("#define {name} {value}\n"))
            .join("");
        text += &self.sources.text;
        if generated.is_some() {
            text += &format!("#line 1 \"generated\"\n{generated_source}");
        }

        let mut launches = Vec::new();
        let mut origins = Vec::new();
        for stage in &self.stages {
            if stage.runs_for(scope)? {
                let arguments = stage.arguments.as_ref().unwrap_or(&all_arguments).clone();
                launches.push(stage.launch(&arguments, scope, declared)?);
                origins.push(Origin { stage, arguments });
            }
        }
        if !launches.iter().any(|launch| launch.timed) {
            return Err(self
                .place
                .error(format!("no timed stage runs for {}", describe(scope)))
                .into());
        }
        let generated_hash = generated.is_some().then(|| hash_bytes(generated_source));
        Ok(Instance {
            definitions,
            text,
            launches,
            origins,
            generated_hash,
            program: self,
        })
    }

    fn generate(
        &self,
        scope: &Assignment,
        declared: &[Declared],
    ) -> Result<Option<GeneratedSource>, RecordError> {
        let Some(generate) = &self.generator else {
            return Ok(None);
        };
        let mut buffers = Vec::new();
        let mut scalars = Vec::new();
        for argument in declared {
            if argument.is_buffer() {
                buffers.push(argument.name.as_str());
            } else {
                scalars.push(argument.name.as_str());
            }
        }
        let generated = generate(scope, buffers, scalars)
            .map_err(|cause| self.place.at("generator").error(cause))?;
        Ok(Some(generated))
    }

    /// Leaves out a value that is passed as an argument and never named in the source, so that the driver's
    /// cache of builds serves every size.
    fn definitions(
        &self,
        generated: &str,
        all_arguments: &[String],
        scope: &Assignment,
        declared: &[Declared],
    ) -> Result<Vec<(String, String)>, RecordError> {
        let listed = self
            .stages
            .iter()
            .flat_map(|stage| stage.arguments.as_deref().unwrap_or(all_arguments));
        let scalars = declared.iter().filter(|declared| !declared.is_buffer());
        let computed = scalars
            .flat_map(Declared::formulas)
            .flat_map(|formula| formula.expression.names());
        let mut only_passed = listed.map(String::as_str).chain(computed).collect_vec();
        only_passed.retain(|name| !self.sources.names(name));
        let texts = scope.values().filter_map(|value| value.as_str());
        for word in texts.chain([generated, &self.options]).flat_map(words) {
            only_passed.retain(|name| *name != word);
        }

        let mut definitions = Vec::new();
        for (name, value) in scope {
            if !only_passed.contains(&name.as_str()) {
                definitions.push((name.clone(), python_text(value).replace(['\n', '\r'], " ")));
            }
        }
        for (name, formula) in &self.macros {
            definitions.push((name.clone(), python_text(&formula.value(scope)?)));
        }
        Ok(definitions)
    }

    pub(super) fn fingerprints(&self, whose: &str) -> IndexMap<String, String> {
        let mut fingerprints = IndexMap::new();
        for (file, hash) in &self.sources.hashes {
            fingerprints.insert(format!("file `{file}`"), hash.clone());
        }
        for (name, formula) in &self.macros {
            fingerprints.insert(format!("macro `{name}`"), formula.to_string());
        }
        let launches = self.stages.iter().map(Stage::fingerprint).join("; ");
        fingerprints.insert(
            format!("the {whose}'s compiler options"),
            self.options.clone(),
        );
        fingerprints.insert(format!("the {whose}'s launches"), launches);
        fingerprints
    }

    /// Refuses a name of an argument that does not exist, even in a stage that does not run.
    pub(super) fn check_arguments(
        &self,
        scope: &Assignment,
        declared: &[Declared],
    ) -> Result<(), RecordError> {
        let known = || {
            declared
                .iter()
                .map(|declared| &declared.name)
                .chain(scope.keys())
        };
        for stage in &self.stages {
            if let Some(name) = stage
                .arguments
                .iter()
                .flatten()
                .find(|name| !known().contains(name))
            {
                return Err(stage
                    .place
                    .at("arguments")
                    .error(unknown("argument", name, known())));
            }
        }
        Ok(())
    }

    /// The names that its launch sizes and the arguments that it is given depend on.
    pub(super) fn names_read<'a>(&'a self, declared: &'a [Declared]) -> Vec<&'a str> {
        let mut names = Vec::new();
        for stage in &self.stages {
            let is_given = |argument: &&Declared| match &stage.arguments {
                Some(listed) => listed.contains(&argument.name),
                None => true,
            };
            let of_arguments = declared
                .iter()
                .filter(is_given)
                .flat_map(Declared::formulas);
            for formula in stage.formulas().chain(of_arguments) {
                names.extend(formula.expression.names());
            }
            names.extend(stage.arguments.iter().flatten().map(String::as_str));
        }
        names
    }
}

fn stages(
    spec: &ProgramSpec,
    scope: &Assignment,
    place: &Place,
) -> Result<Vec<Stage>, RecordError> {
    let has_sizes = !spec.global.is_empty() || !spec.local.is_empty();
    let is_single = spec.entry.is_some() || has_sizes || spec.arguments.is_some();
    place.require(
        !is_single || spec.stage.is_empty(),
        "with stages, each has its own `entry`, sizes and `arguments`",
    )?;
    place.require(
        spec.entry.is_some() || !spec.stage.is_empty(),
        "the key `entry` is missing",
    )?;
    let mut stages = Vec::new();
    for (number, stage) in spec.stages().into_iter().enumerate() {
        let place = if is_single {
            place.clone()
        } else {
            place.at("stage").at(number)
        };
        stages.push(Stage::new(stage, scope, place)?);
    }
    Ok(stages)
}

/// Moves the folders of `-I` options to `folders`, so that their headers are hashed like any other.
fn take_include_options(options: &[String], base: &Path, folders: &mut Vec<PathBuf>) -> String {
    let unquoted = |text: &str| PathBuf::from(text.trim().trim_matches(['"', '\'']));
    let mut words = Vec::new();
    for option in options {
        // A folder's name can have spaces.
        let folder = option.trim().strip_prefix("-I").unwrap_or(option);
        if base.join(unquoted(folder)).is_dir() && !option.trim().is_empty() {
            words.push(option.trim());
        } else {
            words.extend(option.split_whitespace());
        }
    }
    let mut words = words.into_iter();
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        match word.strip_prefix("-I") {
            Some("") => folders.extend(words.next().map(unquoted)),
            Some(folder) => folders.push(unquoted(folder)),
            None => kept.push(word),
        }
    }
    kept.join(" ")
}
