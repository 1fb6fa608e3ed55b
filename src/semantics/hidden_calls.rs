//! Calls that no run of a caller shows: the language, its library or a template makes them.

use rustc_hash::FxHashSet;

use super::unnamed_makers::template_around;
use super::{Semantics, parameter_count};
use crate::atom::Atom;
use crate::ir::{Base, Type};
use crate::project::{Decl, Module, Unit, Views};
use crate::syntax::{Chunk, ItemKind, Role};

const LOCKS: &[&str] = &["lock_guard", "unique_lock", "scoped_lock", "shared_lock"];

/// The functions that the standard library calls by a fixed name, with the words that lead it to.
const CONVENTIONS: [(&str, &[&str]); 7] = [
    ("get", &["tuple_size"]),
    ("push_back", &["back_inserter", "back_insert_iterator"]),
    ("push_front", &["front_inserter", "front_insert_iterator"]),
    ("insert", &["inserter", "insert_iterator"]),
    ("lock", LOCKS),
    ("try_lock", LOCKS),
    ("unlock", LOCKS),
];

/// The standard templates that make a functor and call it, with the first of their parameters that is one.
#[rustfmt::skip]
const FUNCTOR_USERS: [(&str, usize); 10] = [
    ("set", 1), ("multiset", 1), ("unordered_set", 1), ("unordered_multiset", 1), ("unique_ptr", 1),
    ("map", 2), ("multimap", 2), ("unordered_map", 2), ("unordered_multimap", 2), ("priority_queue", 2),
];

fn is_called_by_symbol(function: Decl) -> bool {
    let name = function.name();
    name.starts_with("operator") && !name.ends_with(|letter: char| letter.is_alphanumeric() || letter == '_')
}

/// The token before `&outer::name`, given that of the name.
fn before_name(chunk: &Chunk, mut name: usize) -> usize {
    while chunk.text(name.wrapping_sub(1)) == "::" {
        name -= 1 + usize::from(chunk.word(name.wrapping_sub(2)).is_some());
    }
    name.wrapping_sub(1 + usize::from(chunk.is(name.wrapping_sub(1), b'&')))
}

/// `set<int, Compare>`
fn is_functor_of_library(chunk: &Chunk, name: usize) -> bool {
    template_around(chunk, name).is_some_and(|(template, open)| {
        let position = (open..name).filter(|&at| chunk.is(at, b',')).count();
        FUNCTOR_USERS.iter().any(|&(user, first)| template == user && position >= first)
    })
}

/// `template <class Launch = Direct>`
fn is_template_default(unit: &Unit, module: &Module, name: usize) -> bool {
    let has_it = |user: Decl| user.item().templates.iter().any(|head| head.contains(&name));
    module.chunk.is(before_name(&module.chunk, name), b'=') && module.decls(unit).any(has_it)
}

impl<'a> Semantics<'a> {
    /// Whether a function may be called from a place that [`Self::callers`] does not give.
    pub fn has_hidden_callers(&self, callee: Decl<'a>) -> bool {
        if !callee.is_function() {
            return false;
        }
        if self.stands_for_primary_elsewhere(callee) {
            return true;
        }
        let name = self.name_in_calls(callee);
        let Some(class) = self.class_of(callee).filter(|class| class.name() == name) else {
            // `config << 512` names neither the operator nor a class that has it.
            return is_called_by_symbol(callee)
                || self.is_called_by_convention(callee)
                || self.is_handed_over(callee)
                || self.is_linked_unseen(callee);
        };
        let Some(types) = self.types_standing_in(callee, class) else { return true };
        if self.is_constructor(callee) {
            return self.is_in_container(class) || self.is_made_unnamed(callee, class, &types);
        }
        let is_made_by_template = |unit, module: &Module, at| {
            is_template_default(unit, module, at)
                || callee.name() == "operator()" && is_functor_of_library(&module.chunk, at)
        };
        let allocates = matches!(callee.chunk().text(callee.item().name_at + 1), "new" | "delete");
        allocates || self.is_default_argument(callee, name) || self.any_mention(callee, name, &is_made_by_template)
    }

    /// A base in a missing header may call its heir's methods, as `torch::autograd::Function` calls `forward`.
    pub fn may_be_called_by_base(&self, method: Decl<'a>) -> bool {
        let is_unseen = |base: &Type| match &base.base {
            Base::Named(path) => self.classes_named(method.unit, path.last.name).next().is_none(),
            _ => false,
        };
        self.class_of(method).is_some_and(|class| class.declared().bases.iter().any(is_unseen))
    }

    /// Whether a function copies or moves an object, as it does for whatever holds one.
    pub fn copies(&self, function: Decl<'a>) -> bool {
        let Some(class) = self.class_of(function).filter(|_| function.is_function()) else { return false };
        let [only] = &function.declared().signature.parameters[..] else { return false };
        let takes_own = only.ty.is_named(class.name()) && only.ty.pointers == 0;
        takes_own && (function.name() == class.name() || function.name() == "operator=")
    }

    fn is_called_by_convention(&self, function: Decl<'a>) -> bool {
        let class = self.class_of(function).filter(|_| !function.has("friend"));
        // Counts the object of a method.
        let operands = parameter_count(function) + usize::from(class.is_some());
        match function.name().as_str() {
            "begin" | "end" => operands == 1,
            "swap" => class.is_none() && operands == 2,
            "allocate" | "deallocate" => class.is_some_and(|class| class.member("value_type".into()).next().is_some()),
            name => CONVENTIONS.iter().any(|&(own, words)| own == name && class.is_some() && self.mentions_any(words)),
        }
    }

    /// Whether a function is named where no run follows it to its calls.
    fn is_handed_over(&self, function: Decl<'a>) -> bool {
        let is_method = self.class_of(function).is_some() && !function.has("friend");
        let is_lost_at = |unit: &'a Unit, module: &Module, at: usize| {
            let (chunk, before) = (&module.chunk, before_name(&module.chunk, at));
            if chunk.is(at + 1, b'(') {
                return is_call_outside_code(unit, module, at);
            }
            if is_method && chunk.text(at.wrapping_sub(1)) != "::" {
                return false;
            }
            let is_address = is_method && chunk.is(before.wrapping_add(1), b'&');
            let is_member_pointer = is_address && !function.has("static");
            // `&T::run`
            let is_of_unknown_class =
                || chunk.word(at.wrapping_sub(2)).is_some_and(|class| self.named(unit, class).is_empty());
            // A call through `->*` is not read, nor is the declaration of `void (Config::*step)(int)`.
            is_member_pointer && (chunk.is(before, b'<') || declares_member_pointer(unit))
                || is_address && is_of_unknown_class()
                || is_cleanup_attribute(chunk, before)
                || is_argument_outside_code(unit, module, at)
                || is_template_default(unit, module, at)
                || self.is_argument_of_class(unit, chunk, at)
        };
        self.is_default_argument(function, function.name()) || self.any_mention(function, function.name(), &is_lost_at)
    }

    /// `new Step<launch>` may be called anywhere. `step<launch>()` and `Step<launch>::run()` are followed.
    fn is_argument_of_class(&self, unit: &'a Unit, chunk: &Chunk, name: usize) -> bool {
        let starts_argument = matches!(chunk.text(before_name(chunk, name)), "<" | ",");
        if !starts_argument {
            return false;
        }
        let Some((template, open)) = template_around(chunk, name) else { return false };
        let is_type = |decl: &Decl| decl.is_class() || decl.item().kind == ItemKind::Alias;
        let is_called_at_once =
            chunk.after_angles(open).is_some_and(|after| chunk.text(after) == "::" && chunk.is(after + 2, b'('));
        !is_called_at_once && self.named(unit, template).iter().any(is_type)
    }

    fn is_default_argument(&self, callee: Decl<'a>, name: Atom) -> bool {
        let has_it = |user: Decl| user.defaults().any(|at| user.chunk().word(at) == Some(name));
        callee.unit.mentioning(name).any(has_it)
    }

    /// Whether a test holds for some token with a name, in the files that can use a function.
    fn any_mention(&self, callee: Decl<'a>, name: Atom, test: &dyn Fn(&'a Unit, &Module, usize) -> bool) -> bool {
        let files = FxHashSet::from_iter(self.program.project.files_with(&name, Role::Mentions));
        let modules = self.calling_modules(callee, Views::Own).into_iter();
        modules.filter(|(_, module)| files.contains(&module.chunk.file)).any(|(unit, module)| {
            module.chunk.tokens.iter().enumerate().any(|(at, token)| token.text == name && test(unit, module, at))
        })
    }
}

/// `REGISTER_OP("blur").set_body(blur);` at file scope, or a default argument. No run comes by either.
fn is_argument_outside_code(unit: &Unit, module: &Module, name: usize) -> bool {
    let (chunk, before) = (&module.chunk, before_name(&module.chunk, name));
    let is_argument = matches!(chunk.text(before), "(" | "," | "=") && matches!(chunk.text(name + 1), ")" | ",");
    is_argument && chunk.text(before.wrapping_sub(1)) != "decltype" && !is_in_code(unit, module, name)
}

/// `REGISTER_OP("blur", [](int size) { blur(size); });` at file scope, or a body whose head was not understood.
fn is_call_outside_code(unit: &Unit, module: &Module, name: usize) -> bool {
    let chunk = &module.chunk;
    let is_declared =
        || chunk.word(name).is_some_and(|word| module.named(unit, word).any(|it| it.item().name_at == name));
    let around = (0..name).rev().filter(|&open| chunk.partner(open) > name);
    let is_body = |open: usize| chunk.is(open, b'{') && matches!(chunk.text(open.wrapping_sub(1)), ")" | "]");
    let is_in_argument = || {
        let mut around = around.clone();
        around.any(|open| chunk.is(open, b'{')) && around.any(|open| chunk.is(open, b'('))
    };
    !is_in_code(unit, module, name) && !is_declared() && (around.clone().any(is_body) || is_in_argument())
}

fn is_in_code(unit: &Unit, module: &Module, name: usize) -> bool {
    let mut users = module.chunk.word(name).into_iter().flat_map(|word| module.mentioning(unit, word));
    users.any(|user| user.code().contains(&name))
}

fn declares_member_pointer(unit: &Unit) -> bool {
    unit.modules
        .iter()
        .any(|module| module.chunk.tokens.windows(2).any(|pair| pair[1].is(b'*') && pair[0].text == "::"))
}

/// `__attribute__((cleanup(release)))` and `[[gnu::cleanup(release)]]`, given the parenthesis of the argument.
fn is_cleanup_attribute(chunk: &Chunk, open: usize) -> bool {
    chunk.text(open.wrapping_sub(1)).trim_matches('_') == "cleanup"
        && matches!(chunk.text(open.wrapping_sub(4)), "__attribute__" | "[")
}
