//! The units that some launches need, preprocessed when first asked for and held until all are done.

use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use elsa::sync::FrozenMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::cache::Holder;
use super::headers::search_key;
use super::lasting::Search;
use super::recent::{Arms, Holdings, UnitKey, Units};
use super::{Flags, MacroFlag, Project, SyclFlags, Unit};
use crate::limits::Limit;
use crate::limits::front_end::VARIANTS;
use crate::order::Order;
use crate::parallel::lock;
use crate::source::{FileId, Reliance, Span, is_configured_header, language_extension};
use crate::syntax::preprocess::Stub;
use crate::syntax::preprocess::{Files, Preprocessor, Standard, Toolkit, UntakenArm};
use crate::syntax::{Dialect, Include, TokenisedFile};

type Lazy<T> = FrozenMap<FileId, Box<OnceLock<T>>>;

fn lazily<T>(cache: &Lazy<T>, file: FileId, make: impl FnOnce() -> T) -> &T {
    cache.get(&file).unwrap_or_else(|| cache.insert(file, Box::default())).get_or_init(make)
}

pub struct Program<'a> {
    pub project: &'a Project<'a>,
    command_line: FileId,
    /// Most files are read once, so tokens are kept only from a file's second reading on.
    tokens: Mutex<FxHashMap<FileId, Option<Arc<TokenisedFile>>>>,
    never_built: Lazy<Vec<Span>>,
    units: Lazy<Arc<Units>>,
    variants: Lazy<Arc<Units>>,
    holdings: Mutex<Holdings>,
}

struct UnitFiles<'a> {
    program: &'a Program<'a>,
    folders: Arc<[PathBuf]>,
    tokens: elsa::FrozenMap<FileId, Arc<TokenisedFile>, FxBuildHasher>,
}

impl Files for UnitFiles<'_> {
    fn text(&self, span: Span) -> &str {
        self.program.project.sources.snippet(span)
    }

    fn tokens(&self, file: FileId) -> &TokenisedFile {
        self.tokens.get(&file).unwrap_or_else(|| self.tokens.insert(file, self.program.tokens(file)))
    }

    fn resolve(&self, includer: FileId, include: &Include) -> Option<FileId> {
        let project = self.program.project;
        let found = project.find_header(includer, include, &self.folders);
        if let Some(lasting) = &project.cache.lasting {
            let search = Search { includer, include: include.clone(), folders: Arc::clone(&self.folders) };
            lasting.note_search(search, found);
        }
        found
    }

    fn stub_for(&self, include: &Include) -> Option<FileId> {
        self.program.project.stubs.for_header(include)
    }

    fn is_template(&self, file: FileId) -> bool {
        is_configured_header(self.program.project.sources.path(file))
    }

    fn stub_kind(&self, file: FileId) -> Option<Stub> {
        self.program.project.stubs.kind(file)
    }
}

impl<'a> Program<'a> {
    pub fn new(project: &'a Project<'a>) -> Self {
        Self {
            project,
            command_line: project.sources.command_line(),
            tokens: Mutex::default(),
            never_built: Lazy::new(),
            units: Lazy::new(),
            variants: Lazy::new(),
            holdings: Mutex::default(),
        }
    }

    pub fn tokens(&self, file: FileId) -> Arc<TokenisedFile> {
        if let Some(lasting) = &self.project.cache.lasting {
            return lasting.tokens(file, self.project.sources.text(file));
        }
        let earlier = lock(&self.tokens).get(&file).cloned();
        if let Some(Some(kept)) = earlier {
            return kept;
        }
        let tokens = Arc::new(TokenisedFile::new(file, self.project.sources.text(file)));
        lock(&self.tokens).insert(file, earlier.map(|_| Arc::clone(&tokens)));
        tokens
    }

    /// Makes room once many units have been read, since later work reads few more.
    pub fn drop_kept_tokens(&self) {
        lock(&self.tokens).values_mut().for_each(|kept| *kept = None);
    }

    /// How many tokens its units hold, with each shared module counted once.
    pub fn weight(&self) -> usize {
        lock(&self.holdings).weight()
    }

    fn load(&self, root: FileId, arms: Arms, preprocess: impl FnOnce() -> Units) -> Arc<Units> {
        let key = UnitKey { root, arms, dialect: self.project.dialect(root) };
        let units = self.project.cache.units(key, preprocess);
        lock(&self.holdings).add(&units);
        units
    }

    pub(super) fn is_never_built(&self, code: Span) -> bool {
        let regions = lazily(&self.never_built, code.file, || self.tokens(code.file).never_built());
        regions.iter().any(|region| region.contains(code))
    }

    /// One unit for each way that the build compiles a file.
    pub fn try_units(&self, root: FileId) -> Result<&[Unit], Limit> {
        Reliance::Units(root).note();
        let units = lazily(&self.units, root, || {
            self.load(root, Arms::Selected, || {
                let units = self.flags_of(root).iter().map(|flags| self.preprocess(root, flags, Vec::new())).collect();
                // Its readings for several back ends are no sign that another will come.
                lock(&self.tokens).remove(&root);
                units
            })
        });
        units.as_deref().map_err(|&limit| limit)
    }

    pub fn units(&self, root: FileId) -> &[Unit] {
        self.try_units(root).unwrap_or_default()
    }

    /// The file again, with the `#if` arms that hold launches and that its flags do not select.
    pub fn variants(&self, root: FileId) -> &[Unit] {
        Reliance::Units(root).note();
        let variants = lazily(&self.variants, root, || self.load(root, Arms::Forced, || Ok(self.force_arms(root))));
        variants.as_deref().unwrap_or_default()
    }

    pub(super) fn units_with(&self, root: FileId, arms: Arms) -> &[Unit] {
        match arms {
            Arms::Selected => self.units(root),
            Arms::Forced => self.variants(root),
        }
    }

    /// Tells a unit from the others of its compiled file.
    pub fn position_of(&self, unit: &Unit) -> impl Hash + use<> {
        let arms = if unit.forced_arms.is_empty() { Arms::Selected } else { Arms::Forced };
        (arms, self.units_with(unit.root, arms).iter().position(|own| std::ptr::eq(own, unit)))
    }

    fn force_arms(&self, root: FileId) -> Vec<Unit> {
        let (flags, mut variants) = (self.flags_of(root), Vec::<Unit>::new());
        let mut seen = FxHashSet::default();
        let mut next = 0;
        let mut parent = self.units(root).first().map(|unit| (unit.untaken.clone(), Vec::new()));
        while let Some((mut untaken, inherited)) = parent {
            untaken.retain(|arm| {
                !inherited.iter().any(|forced: &UntakenArm| forced.group == arm.group) && seen.insert(arm.directive)
            });
            // What no build has is read apart, so that it bears on nothing else.
            untaken.order_by(|arm| self.is_never_built(arm.region));
            while let Some(first) = untaken.first().filter(|_| variants.len() < VARIANTS) {
                let is_never_built = self.is_never_built(first.region);
                let mut forced = inherited.clone();
                untaken.retain(|arm| {
                    let joins = self.is_never_built(arm.region) == is_never_built
                        && forced[inherited.len()..].iter().all(|other| arm.agrees_with(other));
                    forced.extend(joins.then(|| arm.clone()));
                    !joins
                });
                let together = self.preprocess(root, &flags[0], forced.clone()).ok();
                // One arm may lie in an `#else` that forcing another has closed.
                let own = &forced[inherited.len()..];
                let unread: Vec<_> = own
                    .iter()
                    .filter(|arm| own.len() > 1 && !together.iter().any(|unit| unit.launches_in(arm.region)))
                    .cloned()
                    .collect();
                variants.extend(together);
                let room = VARIANTS.saturating_sub(variants.len());
                variants.extend(
                    unread
                        .into_iter()
                        .take(room)
                        .flat_map(|arm| self.preprocess(root, &flags[0], [&inherited[..], &[arm]].concat())),
                );
            }
            parent = variants.get(next).map(|unit| (unit.untaken.clone(), unit.forced_arms.clone()));
            next += 1;
        }
        variants.order_by(|unit| unit.is_never_built);
        variants
    }

    fn flags_of(&self, root: FileId) -> Vec<Flags> {
        let listed = self.project.build.per_file.get(self.project.sources.path(root)).filter(|ways| !ways.is_empty());
        listed.cloned().unwrap_or_else(|| vec![Flags::default()])
    }

    fn preprocess(&self, root: FileId, own: &Flags, forced_arms: Vec<UntakenArm>) -> Result<Unit, Limit> {
        let extension = language_extension(self.project.sources.path(root)).unwrap_or_default();
        let guess = own.dialect.unwrap_or_else(|| match self.project.dialect(root) {
            Dialect::Plain | Dialect::Cuda if extension == "hip" => Dialect::Hip,
            Dialect::Plain | Dialect::OpenMp if extension == "cu" => Dialect::Cuda,
            dialect => dialect,
        });
        let unit = self.preprocess_as(guess, root, own, forced_arms)?;
        // `<<<` looks like CUDA until a header brings in HIP, whose compiler defines other macros. A `.cu` file is
        // written for CUDA's macros, which hipify maps.
        if own.dialect.is_none() && unit.dialect != guess && extension != "cu" {
            return self.preprocess_as(unit.dialect, root, own, unit.forced_arms);
        }
        Ok(unit)
    }

    fn preprocess_as(
        &self,
        mut dialect: Dialect,
        root: FileId,
        own: &Flags,
        forced_arms: Vec<UntakenArm>,
    ) -> Result<Unit, Limit> {
        let (sources, build) = (self.project.sources, self.project.build);
        let extension = language_extension(sources.path(root)).unwrap_or_default();
        let (common, parts) = (&build.common, build.flags_of_parts(sources.path(root), dialect));
        let searchers = [common].into_iter().chain(parts.iter().copied().rev()).chain([own]);
        let folders: Arc<[PathBuf]> = searchers.flat_map(|flags| flags.include_folders.clone()).collect();
        let holder = Holder::new(&self.project.cache, search_key(&folders));
        let files = UnitFiles { program: self, folders, tokens: elsa::FrozenMap::default() };
        let standard =
            own.standard.unwrap_or(if extension == "c" { Standard::DEFAULT_C } else { Standard::DEFAULT_CPP });
        let command_line = self.command_line;
        let mut preprocessor = Preprocessor::new(&files, Toolkit { dialect, standard }, &forced_arms, command_line);
        for flag in [own, common].into_iter().chain(parts).flat_map(|flags| &flags.macros).chain(&build.last_macros) {
            match flag {
                MacroFlag::Define(text) if text.contains('=') => {
                    preprocessor.define(&text.replacen('=', " ", 1), command_line)
                }
                MacroFlag::Define(name) => preprocessor.define(&format!("{name} 1"), command_line),
                MacroFlag::Undefine(name) => preprocessor.undefine(name),
            }
        }
        let forced = own.forced_includes.iter().chain(&common.forced_includes).map(|path| sources.id(path));
        let stubs = self.project.stubs.users.iter().copied().filter(|&stub| stub != root);
        let read = preprocessor.sharing(&holder).run(stubs.chain(forced).chain([root]))?;
        if read.includes_hip && dialect != Dialect::Sycl {
            dialect = Dialect::Hip;
        }
        Ok(Unit {
            root,
            dialect,
            is_c: self.project.sources.path(root).extension().is_some_and(|extension| extension == "c"),
            modules: holder.into_modules(&read.shared),
            files: read.files,
            missing_headers: read.missing_headers,
            sycl: SyclFlags { id_range: own.sycl.id_range.max(common.sycl.id_range), ..own.sycl },
            is_never_built: forced_arms.iter().any(|arm| self.is_never_built(arm.region)),
            errors: read.errors,
            forced_arms,
            untaken: read.untaken,
        })
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        self.project.cache.trim(self.weight());
    }
}
