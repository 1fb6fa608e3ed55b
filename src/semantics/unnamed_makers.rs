//! Where a class's objects are made by code that cannot be named: a container, a conversion or a template.

use super::{Semantics, accepts, is_field, modules_of, parameter_count};
use crate::atom::Atom;
use crate::ir::{Base, Expr, ExprKind, Initialiser, Type, Variable};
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
    template_around(chunk, name).is_some_and(|template| CONTAINERS.contains(&template.as_str()))
}

/// The template that is given the type which is named at a token.
fn template_around(chunk: &Chunk, name: usize) -> Option<Atom> {
    let ends_argument = chunk.after_template_arguments(name + 1).unwrap_or(name + 1);
    let mut before =
        (0..name).rev().take_while(|&at| chunk.word(at).is_some() || matches!(chunk.text(at), "::" | "," | "<"));
    let is_whole = chunk.is(ends_argument, b'>') || chunk.is(ends_argument, b',');
    chunk.word(before.find(|&at| is_whole && chunk.is(at, b'<'))?.wrapping_sub(1))
}

/// `member(other)` and `member(std::move(other))`, in a constructor's list.
fn is_copied(member: &Variable) -> bool {
    let is_object = |given: &Expr| matches!(given.kind, ExprKind::Name(_) | ExprKind::Call(..) | ExprKind::Member(..));
    match &member.initialiser {
        Initialiser::Arguments(given) => given.len() <= 1 && given.iter().all(is_object),
        Initialiser::Value(Expr { kind: ExprKind::List(given), .. }) => {
            given.len() <= 1 && given.iter().all(|(_, it)| is_object(it))
        }
        _ => true,
    }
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

    /// Whether a constructor may be given arguments by a conversion, by its defaults, or by a template that holds its class.
    pub(super) fn is_made_unnamed(&self, constructor: Decl<'a>, class: Decl<'a>) -> bool {
        let forms = Vec::from_iter(
            class
                .member(class.name())
                .filter(|&own| own.is_function() && parameter_count(own) == parameter_count(constructor)),
        );
        let takes = |count| parameter_count(constructor) > 0 && forms.iter().any(|&form| accepts(form, count));
        let is_other = |first: &Variable| !first.ty.is_named(class.name());
        let takes_other = constructor.declared().signature.parameters.first().is_some_and(is_other);
        let converts = takes(1) && takes_other && !forms.iter().all(|form| form.has("explicit"));
        let is_class = |ty: &Type| ty.pointers == 0 && ty.is_named(class.name());
        let makes_one = |user: Decl<'a>| {
            let (chunk, tokens) = (user.chunk(), user.item().tokens.clone());
            let mut mentions = tokens.filter(|&at| chunk.word(at) == Some(class.name())).peekable();
            if mentions.peek().is_none() || user.is(class) || self.class_of(user).is_some_and(|own| own.is(class)) {
                return false;
            }
            let Declared { signature, variable, bases, .. } = user.declared();
            let is_left_alone =
                is_class(&variable.ty) && !variable.ty.reference && matches!(variable.initialiser, Initialiser::None);
            converts && signature.parameters.iter().any(|it| is_class(&it.ty) && !it.ty.is_writable_reference())
                || takes(0) && (is_left_alone || bases.iter().any(is_class))
                || mentions
                    .any(|at| template_around(chunk, at).is_some_and(|name| self.builds_its_argument(user.unit, name)))
        };
        self.modules_naming(class).into_iter().flatten().flat_map(|(unit, module)| module.decls(unit)).any(makes_one)
    }

    /// Whether a class template of a name has a member of its parameter's type, and constructs it.
    fn builds_its_argument(&self, unit: &'a Unit, template: Atom) -> bool {
        let builds = |class: Decl<'a>| {
            let is_parameter = |ty: &Type| matches!(&ty.base, Base::Named(path) if class.declared().templates.iter().any(|own| Some(own.name) == path.plain()));
            let is_held =
                |name| class.member(name).any(|field| is_field(field) && is_parameter(&field.declared().variable.ty));
            let mut initialisers = class.member(template).filter_map(Decl::body).flat_map(|body| &body.initialisers);
            initialisers.any(|member| is_held(member.name) && !is_copied(member))
        };
        self.named(unit, template).into_iter().filter(|&decl| decl.is_class() && !self.is_stub(decl)).any(builds)
    }
}
