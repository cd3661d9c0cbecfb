//! The source and the launches of a kernel or of its reference.

use indexmap::IndexMap;
use itertools::Itertools;
use tunelab_records::{RecordError, hash_bytes};
use tunelab_space::{Assignment, Parameter, Value, describe};

use super::arguments::Declared;
use super::generator::{GeneratedSource, SourceGenerator};
use super::instance::{Filled, Instance, Origin};
use super::options;
use super::setting::Setting;
use super::source::{Sources, words};
use super::stage::{Stage, template_words};
use crate::dialect::Dialect;
use crate::formula::{Formula, Unlaunchable, python_text};
use crate::keys::ProgramSpec;
use crate::place::{Place, unknown};

pub(super) struct Program {
    pub(super) sources: Sources,
    pub(super) generator: Option<SourceGenerator>,
    /// Without those that name folders of headers.
    pub(super) options: String,
    /// Definitions on top of the constants and parameters.
    pub(super) macros: IndexMap<String, Formula>,
    pub(super) stages: Vec<Stage>,
    parameters: Vec<Parameter>,
    /// The names that are template parameters of its source, which a definition would break.
    templated: Vec<String>,
    /// Whether it is compiled from the kernel's sources, and so has all their symbols.
    has_kernel_sources: bool,
    dialect: Dialect,
    place: Place,
}

impl Program {
    pub(super) fn new(
        spec: &ProgramSpec,
        place: Place,
        setting: &Setting<'_>,
        declared: &[Declared],
    ) -> Result<Self, RecordError> {
        let Setting {
            kernel,
            scope,
            texts,
            generators,
            ..
        } = *setting;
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
        let has_kernel_sources = **files == *kernel.source && *generator == kernel.generator;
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
        let options = options::take_include_options(options, place.folder(), &mut folders);
        options::check(&options, setting.space, scope, &place.at("options"))?;
        let hints = [texts, std::slice::from_ref(&options)].concat();
        let sources = Sources::read(place.folder(), files, folders, &hints)
            .map_err(|error| place.at("source").error(error))?;

        let mut macros = IndexMap::new();
        for (name, text) in &spec.macros {
            if sources.names(name) && !scope.contains_key(name) {
                macros.insert(name.clone(), Formula::new(text, scope, place.clone())?);
            }
        }
        for (name, text) in &spec.defines {
            let place = place.at("defines").at(name);
            if scope.contains_key(name) {
                return Err(place.error(format!(
                    "`{name}` is a constant or a parameter, and so is defined already"
                )));
            }
            let formula = Formula::new(text, scope, place)?;
            // One that nothing names would only keep the driver's cache from serving other sizes.
            let is_nested = spec.defines.values().any(|other| {
                other
                    .as_str()
                    .into_iter()
                    .flat_map(words)
                    .any(|word| word == name)
            });
            if sources.names(name) || is_nested || spec.generator.is_some() {
                macros.insert(name.clone(), formula);
            }
        }
        let stages = stages(spec, setting, declared, &place)?;
        let mut templated = Vec::new();
        for stage in kernel.stages().iter().chain(&spec.stages()) {
            let names =
                template_words(&stage.entry).filter(|word| sources.has_template_parameter(word));
            templated.extend(names.map(str::to_owned));
        }
        Ok(Self {
            sources,
            generator: generator.transpose()?,
            options,
            macros,
            stages,
            parameters: setting.space.parameters().to_vec(),
            templated,
            has_kernel_sources,
            dialect: setting.dialect,
            place,
        })
    }

    pub(super) fn instance<'a>(
        &'a self,
        scope: &Assignment,
        declared: &'a [Declared],
    ) -> Result<Instance<'a>, Unlaunchable> {
        let generated = self.generate(scope, declared)?;
        let all_arguments = match generated
            .as_ref()
            .and_then(|generated| generated.arguments.clone())
        {
            Some(names) => names,
            None => declared
                .iter()
                .filter(|declared| !declared.is_indirect)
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

        let symbols = self.symbols(scope, declared)?;
        let mut launches = Vec::new();
        let mut origins = Vec::new();
        for stage in &self.stages {
            if stage.runs_for(scope)? {
                let arguments = stage.arguments.as_ref().unwrap_or(&all_arguments).clone();
                let mut launch = stage.launch(&arguments, scope, declared)?;
                for filled in &symbols {
                    launch
                        .symbols
                        .push((filled.symbol.to_owned(), filled.declared.argument(scope)?));
                }
                launches.push(launch);
                let is_declared = |name: &&String| declared.iter().any(|it| it.name == **name);
                let literals = arguments
                    .iter()
                    .filter(|name| !is_declared(name))
                    .cloned()
                    .collect();
                origins.push(Origin {
                    stage,
                    arguments,
                    literals,
                });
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
            options: options::with_values(&self.options, scope),
            symbols,
            scope: scope.clone(),
            sources: &self.sources,
            dialect: self.dialect,
        })
    }

    /// A reference with a source of its own need not have the kernel's symbols.
    fn symbols<'a>(
        &self,
        scope: &Assignment,
        declared: &'a [Declared],
    ) -> Result<Vec<Filled<'a>>, Unlaunchable> {
        let mut symbols = Vec::new();
        for declared in declared {
            let Some(symbol) = &declared.symbol else {
                continue;
            };
            let mut needed = words(symbol).chain(["__constant__"]);
            if self.has_kernel_sources || needed.all(|word| self.sources.names(word)) {
                let bytes = declared.bytes(scope)?;
                symbols.push(Filled {
                    symbol,
                    declared,
                    bytes,
                });
            }
        }
        Ok(symbols)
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

    /// Leaves out a value that only serves as an argument or a size and is never named in the source, so that one
    /// build serves every size.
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
        let computed = scalars.flat_map(Declared::names_read);
        let computed = computed.chain(self.stages.iter().flat_map(Stage::names_in_literals));
        let is_constant = |name: &&str| self.parameters.iter().all(|it| it.name() != *name);
        let sizes = self.names_read(declared).into_iter().filter(is_constant);
        let passed = listed.map(String::as_str).chain(computed).chain(sizes);
        let mut only_passed = passed.collect_vec();
        only_passed.retain(|name| !self.sources.names(name) && !self.sources.can_paste(name));
        let mut own = Vec::new();
        for (name, formula) in &self.macros {
            own.push((name.clone(), one_line(&formula.value(scope)?)));
        }
        let texts = scope.values().filter_map(|value| value.as_str());
        let texts = texts.chain(own.iter().map(|(_, text)| text.as_str()));
        for word in texts.chain([generated, &self.options]).flat_map(words) {
            only_passed.retain(|name| *name != word);
        }

        let mut definitions = Vec::new();
        for (name, value) in scope {
            let macros = match self.parameters.iter().find(|it| it.name() == name) {
                Some(parameter) => parameter.definitions(value),
                None => vec![(name.clone(), value.clone())],
            };
            for (name, value) in macros {
                if !only_passed.contains(&name.as_str()) && !self.templated.contains(&name) {
                    definitions.push((name, one_line(&value)));
                }
            }
        }
        definitions.extend(own);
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

    /// The names that its launch sizes and the arguments that it is given depend on.
    pub(super) fn names_read<'a>(&'a self, declared: &'a [Declared]) -> Vec<&'a str> {
        let mut names = self
            .macros
            .values()
            .flat_map(|formula| formula.expression.names())
            .collect_vec();
        for stage in &self.stages {
            let is_given = |argument: &&Declared| match &stage.arguments {
                Some(listed) => listed.contains(&argument.name) || argument.is_indirect,
                None => true,
            };
            names.extend(
                declared
                    .iter()
                    .filter(is_given)
                    .flat_map(Declared::names_read),
            );
            names.extend(stage.names_read());
        }
        names
    }
}

fn one_line(value: &Value) -> String {
    python_text(value).replace(['\n', '\r'], " ")
}

fn stages(
    spec: &ProgramSpec,
    setting: &Setting<'_>,
    declared: &[Declared],
    place: &Place,
) -> Result<Vec<Stage>, RecordError> {
    let sizes = [&spec.global, &spec.local, &spec.grid, &spec.block];
    let has_sizes = sizes.iter().any(|sizes| !sizes.is_empty()) || spec.shared_memory.is_some();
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
        stages.push(Stage::new(
            stage,
            setting.dialect,
            setting.scope,
            declared,
            place,
        )?);
    }
    Ok(stages)
}
