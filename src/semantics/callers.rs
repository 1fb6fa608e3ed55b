//! The call graph, by name. Running a caller shows whether it really calls.

use super::arity::{Given, has_open_parameters, parameter_count};
use super::lookup::defines;
use super::{Semantics, distinct, modules_of};
use crate::atom::Atom;
use crate::ir::{Base, Initialiser, Variable};
use crate::project::{Decl, Module, Unit, Views};
use crate::syntax::ItemKind;

impl<'a> Semantics<'a> {
    /// The bodies, in other units, of a function that a unit only declares.
    pub fn definitions(&self, prototype: Decl<'a>) -> Vec<Decl<'a>> {
        if self.is_stub(prototype) {
            return Vec::new();
        }
        let roots = self.known.definers.get(prototype.into(), || self.program.defining_roots(prototype).into());
        let decls =
            roots.iter().flat_map(|&root| self.program.units(root)).flat_map(|unit| self.named(unit, prototype.name()));
        distinct(decls.filter(|&decl| decl.has_body() && !decl.item().internal && defines(decl, prototype)))
    }

    /// Whether a body is that of a prototype, as far as their scopes tell.
    pub fn defines(&self, body: Decl, prototype: Decl) -> bool {
        body.name() == prototype.name() && defines(body, prototype)
    }

    /// `a(b)` and `a + b` name neither operator, so the users of its class stand in.
    pub(super) fn name_in_calls(&self, callee: Decl<'a>) -> Atom {
        let class = self.class_of(callee).filter(|_| !callee.has("friend") && callee.name().starts_with("operator"));
        class.unwrap_or(callee).name()
    }

    pub fn is_constructor(&self, function: Decl<'a>) -> bool {
        self.class_of(function).is_some_and(|class| class.name() == function.name())
    }

    /// Whether code can call a function without its name: a constructor, a destructor or an operator.
    pub fn runs_unnamed(&self, function: Decl<'a>) -> bool {
        function.name().starts_with("operator") || function.name().starts_with('~') || self.is_constructor(function)
    }

    /// Whether an item's code has the name by which another is called.
    pub fn may_call(&self, caller: Decl<'a>, callee: Decl<'a>) -> bool {
        let name = self.name_in_calls(callee);
        !caller.is(callee)
            && caller.code().any(|at| caller.chunk().word(at) == Some(name))
            && !(is_device_only(caller) && self.is_host_only(callee))
    }

    /// Whether CUDA keeps device code from calling a function.
    fn is_host_only(&self, function: Decl<'a>) -> bool {
        let is_for_device = |decl: Decl| ["__device__", "__global__", "constexpr"].iter().any(|word| decl.has(word));
        function.is_function() && !self.prototypes(function).into_iter().chain([function]).any(is_for_device)
    }

    /// How many files may hold a call of a function.
    pub fn files_naming(&self, callee: Decl<'a>) -> usize {
        if callee.item().internal { 1 } else { self.program.project.count_mentions(&self.name_in_calls(callee)) }
    }

    pub fn mentions_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.program.project.count_mentions(word) > 0)
    }

    /// The files of the units in which a function's name may mean it.
    pub(super) fn calling_modules(&self, callee: Decl<'a>, views: Views) -> Vec<(&'a Unit, &'a Module)> {
        let declarations = std::iter::once(callee).chain(self.overridden_by(callee));
        modules_of(declarations.flat_map(|declared| self.units_seeing(declared, views))).collect()
    }

    /// The virtual methods that a method may override. A file that knows only their class calls it too.
    fn overridden_by(&self, method: Decl<'a>) -> Vec<Decl<'a>> {
        let Some(class) = self.class_of(method).filter(|class| !class.declared().bases.is_empty()) else {
            return Vec::new();
        };
        let mut bases = self.named(method.unit, method.name());
        bases.retain(|&base| {
            base.has("virtual") && base.chunk().file != class.chunk().file && self.may_override(method, base)
        });
        bases
    }

    fn units_seeing(&self, callee: Decl<'a>, views: Views) -> Vec<&'a Unit> {
        // A unit that declares other things of its name, and not it, means those.
        let may_see_it = |unit: &&Unit| {
            let declared = self.named(unit, callee.name());
            let is_like_it = |other: Decl| {
                other.is_function() == callee.is_function()
                    && (parameter_count(other) == parameter_count(callee) || has_open_parameters(other))
            };
            let is_it =
                |&other: &Decl| other.is(callee) || !other.has_body() && defines(callee, other) && is_like_it(other);
            declared.is_empty() && callee.item().templates.is_empty() || declared.iter().any(is_it)
        };
        let units = self.program.calling_units(callee, self.name_in_calls(callee), views);
        units.into_iter().filter(may_see_it).collect()
    }

    /// The items that may call a function or read a table. The function itself is among them if it names itself.
    pub fn callers(&self, callee: Decl<'a>, views: Views) -> Vec<Decl<'a>> {
        let class = self.class_of(callee).filter(|_| !callee.has("friend"));
        let name = self.name_in_calls(callee);
        let modules = self.calling_modules(callee, views);
        let needs_template_arguments = callee.is_function()
            && self
                .prototypes(callee)
                .into_iter()
                .chain([callee])
                .all(|decl| decl.declared().templates.iter().any(|own| is_beyond_deduction(decl, own)));
        let is_called_by_name = callee.is_function() && class.is_none_or(|class| class.name() != name);
        let is_host_only = self.is_host_only(callee);
        let can_name_it = |caller: &Decl| {
            let chunk = caller.chunk();
            let is_free = |at: usize| !matches!(chunk.text(at.wrapping_sub(1)), "." | "->");
            let lacks_template_arguments = |at: usize| needs_template_arguments && chunk.is(at + 1, b'(');
            let may_be_it = |&at: &usize| class.is_some() || is_free(at) && !lacks_template_arguments(at);
            let mut mentions = caller.code().filter(|&at| chunk.word(at) == Some(name));
            mentions
                .any(|at| may_be_it(&at) && !(is_called_by_name && self.calls_another_overload(*caller, at, callee)))
        };
        let unnamed = class
            .filter(|_| callee.is_function() && !is_called_by_name)
            .and_then(|class| self.unnamed_callers(callee, class, views));
        modules
            .into_iter()
            .flat_map(|(unit, module)| module.mentioning(unit, name))
            .filter(can_name_it)
            .chain(unnamed.into_iter().flatten())
            .filter(|&caller| !self.is_built_in(caller))
            .filter(|&caller| !(is_host_only && is_device_only(caller)))
            .collect()
    }

    /// Whether other macros would give a function a caller.
    pub fn has_left_out_callers(&self, callee: Decl<'a>) -> bool {
        !self.runs_unnamed(callee) && self.program.has_left_out_use(callee, callee.name())
    }

    /// Whether the build's include paths may give a function further callers.
    pub fn has_unlinked_callers(&self, callee: Decl<'a>) -> bool {
        self.program.has_unlinked_use(callee, self.name_in_calls(callee))
    }

    /// Whether the count of arguments after a name suits some functions of that name, and none like `callee`.
    fn calls_another_overload(&self, caller: Decl<'a>, name: usize, callee: Decl<'a>) -> bool {
        let Some(given) = Given::after_name(caller.chunk(), name).filter(|given| !given.may_suit(callee)) else {
            return false;
        };
        let mut suited = self.named(caller.unit, callee.name());
        suited.retain(|&other| other.is_function() && given.may_suit(other));
        // A prototype, a base's method or a primary template may have the default arguments.
        !suited.is_empty() && suited.into_iter().all(|other| parameter_count(other) != parameter_count(callee))
    }

    /// `void* choose(int kind) { return (void*)blur<4>; }`
    pub fn may_return_kernel(&self, function: Decl<'a>) -> bool {
        let returns = &function.declared().signature.returns;
        let is_kernel = |&name: &Atom| self.named(function.unit, name).iter().any(|decl| decl.has("__global__"));
        matches!(returns.base, Base::Void) && returns.pointers > 0 && function.uses().mentions.iter().any(is_kernel)
    }

    /// Whether a variable's initialiser keeps a function, rather than only calling it.
    pub fn keeps(&self, variable: Decl, kept: Decl) -> bool {
        let holds_lambda =
            || variable.code().any(|at| variable.chunk().is(at, b'[') && variable.chunk().word(at - 1).is_none());
        variable.item().kind == ItemKind::Variable && (!variable.uses().calls.contains(&kept.name()) || holds_lambda())
    }

    /// The declarations in its own unit that a body defines.
    pub fn prototypes(&self, body: Decl<'a>) -> Vec<Decl<'a>> {
        let mut found = self.named(body.unit, body.name());
        found.retain(|&other| other.is_function() && !other.has_body() && defines(body, other));
        found
    }

    /// Whether code outside the project is invited to call it.
    pub fn is_exported(&self, function: Decl<'a>) -> bool {
        self.visibility(function) == Some(Visibility::Exported)
    }

    /// Whether its library keeps it from callers outside.
    pub fn is_hidden(&self, function: Decl<'a>) -> bool {
        self.visibility(function) == Some(Visibility::Hidden)
    }

    fn visibility(&self, function: Decl<'a>) -> Option<Visibility> {
        let stated = |decl: Decl| {
            decl.declared().signature.attributes.iter().find_map(|attribute| {
                let is_gnu = attribute.name.trim_matches('_') == "visibility";
                decl.chunk().slice(attribute.at.tokens()).iter().find_map(|token| match token.text.as_str() {
                    "dllexport" => Some(Visibility::Exported),
                    "\"default\"" if is_gnu => Some(Visibility::Exported),
                    "\"hidden\"" if is_gnu => Some(Visibility::Hidden),
                    _ => None,
                })
            })
        };
        stated(function).or_else(|| self.prototypes(function).into_iter().find_map(stated))
    }
}

fn is_device_only(function: Decl) -> bool {
    function.is_function() && (function.has("__device__") || function.has("__global__")) && !function.has("__host__")
}

#[derive(PartialEq)]
enum Visibility {
    Exported,
    Hidden,
}

/// Whether each call has to give a template's parameter, as with `template <int Size> void run(int count)`.
pub fn is_beyond_deduction(function: Decl, parameter: &Variable) -> bool {
    function.is_function()
        && !parameter.is_pack
        && !parameter.name.is_empty()
        && matches!(parameter.initialiser, Initialiser::None)
        && !is_named_in_parameters(function, parameter.name)
}

pub fn is_named_in_parameters(function: Decl, name: Atom) -> bool {
    let ItemKind::Function { parameters, .. } = function.item().kind else { return false };
    function.chunk().inside(parameters).any(|at| function.chunk().word(at) == Some(name))
}
