//! Where a class's objects are made by code that cannot be named: a container, a conversion or a template.

use super::unnamed_writes::has_constructor;
use super::{Semantics, accepts, is_field, modules_of, parameter_count};
use crate::atom::Atom;
use crate::ir::{Initialiser, Type, Variable};
use crate::lower::Declared;
use crate::project::{Decl, Module, Unit};
use crate::source::Reliance;
use crate::syntax::Chunk;

/// Whether the type that is named at a token is the element of a standard container: `map<int, Config>`
fn is_element(chunk: &Chunk, name: usize) -> bool {
    #[rustfmt::skip]
    const CONTAINERS: [&str; 9] = [
        "vector", "deque", "list", "map", "unordered_map", "multimap", "set", "optional", "variant",
    ];
    template_around(chunk, name).is_some_and(|(template, _)| CONTAINERS.contains(&template.as_str()))
}

/// The template that is given the type which is named at a token, with the position of its `<`.
pub(super) fn template_around(chunk: &Chunk, name: usize) -> Option<(Atom, usize)> {
    let ends_argument = chunk.after_template_arguments(name + 1).unwrap_or(name + 1);
    let mut before =
        (0..name).rev().take_while(|&at| chunk.word(at).is_some() || matches!(chunk.text(at), "::" | "," | "<" | "&"));
    let is_whole = chunk.is(ends_argument, b'>') || chunk.is(ends_argument, b',');
    let open = before.find(|&at| is_whole && chunk.is(at, b'<'))?;
    Some((chunk.word(open.wrapping_sub(1))?, open))
}

/// `Config table[2]` and `new Config[2]`
fn is_of_array(chunk: &Chunk, name: usize) -> bool {
    let after = chunk.after_template_arguments(name + 1).unwrap_or(name + 1);
    chunk.is(after + usize::from(chunk.word(after).is_some()), b'[')
}

fn assigns_list(function: Decl) -> bool {
    let chunk = function.chunk();
    function.code().any(|at| chunk.is(at, b'=') && chunk.is(at + 1, b'{'))
}

/// How a constructor can be called without its name.
#[derive(Clone, Copy)]
struct Ways {
    converts: bool,
    takes_list: bool,
    has_defaults: bool,
}

/// Whether an item's own type, parameters or bases have an object of a type made.
fn is_declared_to_make(user: Decl, ty: Decl, ways: Ways) -> bool {
    let Declared { signature, variable, bases, .. } = user.declared();
    let is_it = |written: &Type| written.pointers == 0 && written.is_named(ty.name());
    let is_object = is_it(&variable.ty) && !variable.ty.reference;
    let is_left_alone = is_object && matches!(variable.initialiser, Initialiser::None);
    let is_in_aggregate = is_object && is_field(user) && user.owner().is_some_and(|owner| !has_constructor(owner));
    let is_converted_to = |it: &Variable| is_it(&it.ty) && !it.ty.is_writable_reference();
    let is_assigned_to = |it: &Variable| it.ty.is_named(ty.name()) && assigns_list(user);
    ways.converts && signature.parameters.iter().any(is_converted_to)
        || ways.takes_list && (is_in_aggregate || signature.parameters.iter().any(is_assigned_to))
        || ways.has_defaults && (is_left_alone || bases.iter().any(is_it))
}

pub(super) fn returns_list(function: Decl) -> bool {
    let chunk = function.chunk();
    function.code().any(|at| chunk.text(at) == "return" && chunk.is(at + 1, b'{'))
}

impl<'a> Semantics<'a> {
    /// Each file that has a class's name, once. `None` when they lie all over the project.
    pub(super) fn modules_naming(&self, class: Decl<'a>) -> Option<Vec<(&'a Unit, &'a Module)>> {
        Reliance::Mentioning(class.name()).note();
        Some(modules_of(self.program.naming_units(class)?).collect())
    }

    /// A container builds its elements from a braced list or from arguments alone: `tuned["gemm"] = {1, 512}`
    pub fn is_in_container(&self, class: Decl<'a>) -> bool {
        let holds = |(_, module): (&Unit, &Module)| {
            let chunk = &module.chunk;
            (0..chunk.tokens.len()).any(|at| chunk.tokens[at].text == class.name() && is_element(chunk, at))
        };
        self.known.in_container.get(class.into(), || self.modules_naming(class).into_iter().flatten().any(holds))
    }

    /// Whether a constructor may be given arguments by a conversion, a braced list, its defaults or a template.
    pub(super) fn is_made_unnamed(&self, constructor: Decl<'a>, class: Decl<'a>, stand_ins: &[Decl<'a>]) -> bool {
        let forms = Vec::from_iter(
            class
                .member(class.name())
                .filter(|&own| own.is_function() && parameter_count(own) == parameter_count(constructor)),
        );
        let Some(first) = constructor.declared().signature.parameters.first() else { return false };
        let takes = |count| forms.iter().any(|&form| accepts(form, count));
        let takes_list = !first.ty.is_named(class.name()) && !forms.iter().all(|form| form.has("explicit"));
        let ways = Ways { converts: takes_list && takes(1), takes_list, has_defaults: takes(0) };
        let is_made = |&ty: &Decl<'a>| {
            let mut users = self.modules_naming(ty).into_iter().flatten().flat_map(|(unit, module)| module.decls(unit));
            // `struct Traits { using Sizes = Config; };`
            let is_trait = ty.is_class() && !ty.is(class);
            users.any(|user| self.makes_unnamed(user, ty, is_trait, ways))
        };
        // A derived class calls it by name.
        stand_ins.iter().filter(|ty| ty.is(class) || ty.declared().bases.is_empty()).any(is_made)
    }

    fn makes_unnamed(&self, user: Decl<'a>, ty: Decl<'a>, is_trait: bool, ways: Ways) -> bool {
        let (chunk, item) = (user.chunk(), user.item());
        let mut mentions = item.whole().filter(|&at| chunk.word(at) == Some(ty.name())).peekable();
        if mentions.peek().is_none() || user.is(ty) || self.class_of(user).is_some_and(|own| own.is(ty)) {
            return false;
        }
        let is_out_of_sight = |at: usize| {
            let is_default_argument = at < item.tokens.start && chunk.is(at.wrapping_sub(1), b'=');
            let is_thrown = chunk.text(at.wrapping_sub(1)) == "throw";
            is_default_argument
                || is_thrown
                || ways.takes_list && is_of_array(chunk, at)
                || self.is_handed_on(user, at, is_trait)
        };
        is_declared_to_make(user, ty, ways) || self.initialises_distant_base(user, ty) || mentions.any(is_out_of_sight)
    }

    /// The most derived class gives a virtual base its arguments.
    fn initialises_distant_base(&self, user: Decl<'a>, base: Decl<'a>) -> bool {
        let is_direct = |class: Decl| class.declared().bases.iter().any(|own| own.is_named(base.name()));
        self.is_constructor(user)
            && !self.class_of(user).is_some_and(is_direct)
            && user.body().is_some_and(|body| body.initialisers.iter().any(|part| part.name == base.name()))
    }

    /// Whether the type at a token is given to a template that may construct it, in a way that no run follows.
    fn is_handed_on(&self, user: Decl<'a>, name: usize, is_trait: bool) -> bool {
        let chunk = user.chunk();
        let Some((template, open)) = template_around(chunk, name) else { return false };
        // A call is followed if it is given the class itself.
        let is_followed = !is_trait && chunk.after_angles(open).is_some_and(|after| chunk.is(after, b'('));
        let is_function =
            || self.named(user.unit, template).iter().any(|it| it.is_function() && !self.is_constructor(*it));
        let only_points = template.ends_with("_ptr") || template.ends_with("_cast");
        !only_points && !(is_followed && (matches!(template.as_str(), "make_unique" | "make_shared") || is_function()))
    }
}
