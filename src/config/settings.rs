//! The config file and the flags, merged. Flags win.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::options::{BackEnd, PartOptions};
use super::patterns::Patterns;
use super::{FailOn, Options, RuleName, RuleSet, file};
use crate::devices::{self, Targets};
use crate::project::{self, Build, Flags, IdRange, Part, SyclFlags};
use crate::report::{RuleInfo, Severity};
use crate::rules;
use crate::source::absolute;
use crate::syntax::Dialect;

pub struct Settings {
    pub targets: Targets,
    pub build: Build,
    pub rules: Vec<&'static RuleInfo>,
    pub pairs: BTreeMap<String, String>,
    pub fail_on: FailOn,
    /// Absolute.
    pub baseline: Option<PathBuf>,
    levels: BTreeMap<RuleName, Severity>,
    excludes: [Patterns; 2],
    per_path_ignores: Vec<(Patterns, Vec<RuleSet>)>,
}

impl Settings {
    pub fn load(config_file: Option<&Path>, flags: &Options) -> Result<Self, String> {
        let config = config_file.map(file::read).transpose()?.unwrap_or_default();
        Self::new(config, flags)
    }

    /// As if a config file in a folder had some text.
    pub fn of_text(text: &str, folder: &Path) -> Result<Self, String> {
        Self::new(Options { base: folder.to_owned(), ..file::parse(text)? }, &Options::default())
    }

    fn new(config: Options, flags: &Options) -> Result<Self, String> {
        let chooser = if flags.devices.is_empty() { &config } else { flags };
        let per_path_ignores = config.per_path_ignores.iter().map(|(pattern, rules)| {
            config.patterns(std::slice::from_ref(pattern)).map(|patterns| (patterns, rules.clone()))
        });
        Ok(Self {
            targets: Targets {
                large_inputs: flags.large_inputs || config.large_inputs,
                ..devices::resolve(&chooser.devices, &chooser.base)?
            },
            build: build(&config, flags)?,
            rules: rules::all().filter(|rule| flags.enables(rule, config.enables(rule, rule.on_by_default))).collect(),
            fail_on: flags.fail_on.or(config.fail_on).unwrap_or_default(),
            baseline: [flags, &config].iter().find_map(|layer| Some(layer.path(layer.baseline.as_ref()?))),
            excludes: [config.patterns(&config.exclude)?, flags.patterns(&flags.exclude)?],
            per_path_ignores: per_path_ignores.collect::<Result<_, _>>()?,
            levels: config.levels,
            pairs: config.pairs,
        })
    }

    pub fn is_enabled(&self, rule: &RuleInfo) -> bool {
        self.rules.iter().any(|enabled| enabled.name == rule.name)
    }

    pub fn is_excluded(&self, file: &Path) -> bool {
        self.build.stubs.iter().any(|stub| stub == file) || self.excludes.iter().any(|patterns| patterns.matches(file))
    }

    pub fn is_ignored_in(&self, rule: &'static RuleInfo, file: &Path) -> bool {
        self.per_path_ignores.iter().any(|(paths, rules)| RuleSet::any_holds(rules, rule) && paths.matches(file))
    }

    /// The level that the user gave to all of a rule's findings.
    pub fn level(&self, rule: &'static RuleInfo) -> Option<Severity> {
        self.levels.get(&RuleName(rule)).copied()
    }
}

fn build(config: &Options, flags: &Options) -> Result<Build, String> {
    let layers = [flags, config];
    let database = layers.iter().find_map(|layer| Some(layer.path(layer.compile_commands.as_ref()?)));
    let include_folders = layers.iter().flat_map(|layer| layer.include_paths.iter().map(|folder| layer.path(folder)));
    let id_range = if config.wide_sycl_ranges { IdRange::Size } else { IdRange::Int };
    Ok(Build {
        common: Flags {
            include_folders: include_folders.collect(),
            macros: config.macros.clone(),
            sycl: SyclFlags { id_range, ..SyclFlags::default() },
            ..Flags::default()
        },
        per_file: database.as_deref().map(project::read_compile_commands).transpose()?.unwrap_or_default(),
        per_part: config.parts(),
        last_macros: flags.macros.clone(),
        stubs: project::find_stubs(&Vec::from_iter(config.stubs.iter().map(|path| config.path(path))))?,
    })
}

impl Options {
    fn path(&self, path: &Path) -> PathBuf {
        absolute(&self.base.join(path))
    }

    fn parts(&self) -> Vec<(Part, Flags)> {
        let dialect = |back_end: BackEnd| match back_end {
            BackEnd::Cuda => Dialect::Cuda,
            BackEnd::Hip => Dialect::Hip,
            BackEnd::Sycl => Dialect::Sycl,
            BackEnd::OpenMp => Dialect::OpenMp,
        };
        let flags = |own: &PartOptions| Flags {
            include_folders: own.include_paths.iter().map(|folder| self.path(folder)).collect(),
            macros: own.macros.clone(),
            ..Flags::default()
        };
        let back_ends = self.back_ends.iter().map(|(&back_end, own)| (Part::BackEnd(dialect(back_end)), flags(own)));
        back_ends
            .chain(self.folders.iter().map(|(folder, own)| (Part::Folder(self.path(folder)), flags(own))))
            .collect()
    }

    fn patterns(&self, patterns: &[String]) -> Result<Patterns, String> {
        Patterns::new(patterns, self.named_paths.iter().chain([&self.base]).cloned().collect())
    }

    /// Whether a rule is on after this layer, given whether it was on before.
    fn enables(&self, rule: &'static RuleInfo, before: bool) -> bool {
        let selected = self.select.as_ref().map_or(before, |select| RuleSet::any_holds(select, rule));
        (selected || RuleSet::any_holds(&self.extend_select, rule)) && !RuleSet::any_holds(&self.ignore, rule)
    }
}
