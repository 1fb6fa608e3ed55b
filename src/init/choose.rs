//! Which of a build's settings go into the config, and for which files.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use litemap::LiteMap;

use super::survey::{Survey, Usage};
use crate::build::{BuildFiles, Definition, Setting, Taken};
use crate::devices::{Vendor, built_in};
use crate::order::Order;
use crate::project::read_compile_commands;
use crate::syntax::Dialect;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section<'a> {
    Common,
    BackEnd(Dialect),
    Folder(&'a Path),
}

#[derive(Clone, Default)]
pub struct Entries<'a> {
    /// For each macro, the setting that is taken and then its rivals.
    pub macros: LiteMap<&'a str, Vec<&'a Setting<Definition>>>,
    /// The macros that are off by default, and that GPU code needs.
    pub switches: Vec<&'a Setting<Definition>>,
    pub include_folders: Vec<&'a Setting<PathBuf>>,
}

#[derive(Clone, Default)]
pub struct Plan<'a> {
    pub devices: LiteMap<&'static str, &'a Setting<&'static str>>,
    pub wide_ranges: Option<&'a Setting<()>>,
    pub database: Option<PathBuf>,
    pub sections: LiteMap<Section<'a>, Entries<'a>>,
}

/// A database in the project's folder or right under it, as in `build/`.
fn find_database(root: &Path) -> Option<PathBuf> {
    let mut folders = Vec::from_iter(root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    folders.order();
    let mut databases = [root.to_owned()].into_iter().chain(folders).map(|folder| folder.join("compile_commands.json"));
    databases.find(|database| read_compile_commands(database).is_ok())
}

fn is_intel(profile: &str) -> bool {
    built_in().iter().any(|device| device.name == profile && device.vendor == Vendor::Intel)
}

impl<'a> Plan<'a> {
    pub fn of_devices(build: &'a BuildFiles, survey: &Survey) -> Self {
        // SYCL is built for Intel's devices with no flag, so those of an optional back end are not all that it runs on.
        let is_optional = |device: &Setting<&str>| device.taken != Taken::ByDefault && !is_intel(device.what);
        let are_extras = survey.has_dialect(Dialect::Sycl) && build.devices.iter().all(is_optional);
        let mut devices = LiteMap::new();
        for device in build.devices.iter().filter(|_| !are_extras) {
            devices.entry(device.what).or_insert(device);
        }
        Self {
            devices,
            wide_ranges: build.wide_ranges.iter().find(|flag| flag.taken != Taken::OnRequest),
            ..Self::default()
        }
    }

    /// Adds what the build gives to GPU code by default, and the values that the code cannot do without.
    pub fn with_defaults(mut self, root: &Path, build: &'a BuildFiles, survey: &Survey) -> Self {
        self.database = find_database(root);
        let section = |folder: &'a Path| if folder == root { Section::Common } else { Section::Folder(folder) };
        let is_needed = |setting: &Setting<Definition>| {
            let has_value = setting.what.values.as_ref().is_none_or(|values| !values.is_empty());
            has_value && survey.usage.get(&setting.what.name).is_some_and(|usage| usage.is_value && !usage.is_defined)
        };
        let lenders = lenders(build, survey);
        // In a condition, 0 is as good as undefined.
        let is_default = |setting: &Setting<Definition>| setting.taken == Taken::ByDefault && !setting.what.is_zero();
        for setting in build.definitions.iter().filter(|setting| is_default(setting) || is_needed(setting)) {
            let borrowed = lenders.iter().filter(|&(_, lender)| *lender == setting.scope).map(|(folder, _)| *folder);
            for folder in
                borrowed.chain([&*setting.scope]).filter(|folder| survey.is_used_in(&setting.what.name, folder))
            {
                self.add(section(folder), setting);
            }
        }
        for setting in build.include_folders.iter().filter(|setting| survey.needs_folder(&setting.what, &setting.scope))
        {
            let folders = &mut self.sections.entry(section(&setting.scope)).or_default().include_folders;
            if setting.taken != Taken::OnRequest && folders.iter().all(|other| other.what != setting.what) {
                folders.push(setting);
            }
        }
        self
    }

    /// Adds the macro that turns on most of each back end's code, and the one that turns on most code of them all.
    pub fn with_back_ends(mut self, build: &'a BuildFiles, survey: &Survey) -> Self {
        let total = |usage: &Usage| usage.guarded.values().sum::<usize>();
        let main_dialect = |usage: &Usage| {
            usage.guarded.iter().find(|&(_, &words)| 4 * words >= 3 * total(usage)).map(|(&dialect, _)| dialect)
        };
        let mut switches = Vec::from_iter(survey.usage.iter().filter(|(_, usage)| total(usage) > 0));
        // Of two that turn on as much, the build's first is the likelier.
        let position = |name: &str| build.definitions.iter().position(|setting| setting.what.name == name);
        switches.order_by(|(name, usage)| (total(usage), Reverse(position(name))));
        let mut strongest = LiteMap::new_vec();
        for (name, usage) in switches.into_iter().rev() {
            // `USE_GPU` may hold mostly the arms of `USE_SYCL`, and still be needed by every back end.
            let is_free = |back_end: &Option<Dialect>| !strongest.contains_key(back_end);
            let common = Some(None).filter(|_| usage.guarded.len() > 1);
            if let Some(back_end) = [main_dialect(usage)].into_iter().chain(common).find(is_free) {
                strongest.insert(back_end, name);
            }
        }
        for (dialect, name) in strongest {
            let mut taken = self.sections.values().filter_map(|entries| entries.macros.get(name.as_str())?.first());
            if let Some(setting) = build.definition_of(name).filter(|_| taken.all(|setting| setting.what.is_zero())) {
                let entries = self.sections.entry(dialect.map_or(Section::Common, Section::BackEnd)).or_default();
                entries.macros.remove(name.as_str());
                entries.switches.push(setting);
            }
        }
        self
    }

    fn add(&mut self, section: Section<'a>, setting: &'a Setting<Definition>) {
        let rivals = self.sections.entry(section).or_default().macros.entry(&setting.what.name).or_default();
        rivals.push(setting);
        rivals.order_by(|setting| setting.unlikeliness());
    }
}

/// For each folder that other folders' scripts compile, the one whose macros it takes: that of its own dialect.
fn lenders<'a>(build: &'a BuildFiles, survey: &Survey) -> LiteMap<&'a Path, &'a Path> {
    let is_alike = |setting: &&Setting<PathBuf>| {
        survey.dialect_of(&setting.what).is_some_and(|own| Some(own) == survey.dialect_of(&setting.scope))
    };
    let mut lenders = LiteMap::<&Path, &Path>::new();
    let mut borrowed = Vec::from_iter(build.borrowed_folders.iter().filter(is_alike));
    borrowed.order_by(|setting| (&setting.what, setting.scope.components().count()));
    for setting in borrowed {
        if !setting.what.ancestors().any(|above| lenders.contains_key(above)) {
            lenders.insert(&setting.what, &setting.scope);
        }
    }
    lenders
}
