//! `Launcher()(size)` names no operator, and may not name its class either. The users of what stands for the class
//! are taken for the callers of its operators and constructors.

use super::unnamed_makers::returns_list;
use super::{Semantics, distinct, is_field, modules_of};
use crate::atom::Atom;
use crate::ir::Initialiser;
use crate::limits::semantics::STAND_INS;
use crate::lower::Declared;
use crate::project::{Decl, Views};
use crate::syntax::ItemKind;

struct StandIns<'a> {
    /// The class, its aliases, and the classes that derive from it or that have an alias of it.
    types: Vec<Decl<'a>>,
    /// The variables, members and functions that give an object of one of those.
    holders: Vec<Decl<'a>>,
}

/// Whether an item has a type's name in its own type, its result or its bases.
fn is_declared_with(decl: Decl, ty: Decl) -> bool {
    let (item, chunk) = (decl.item(), decl.chunk());
    let mut head = match item.kind {
        ItemKind::Alias => item.tokens.clone(),
        ItemKind::Class { body } => item.name_at + 1..body,
        ItemKind::Variable | ItemKind::Function { .. } => item.tokens.start..item.name_at,
        _ => return false,
    };
    // `void Config::reset()`
    let is_owner = |at: usize| at + 2 == item.name_at && chunk.text(at + 1) == "::";
    decl.name() != ty.name() && head.any(|at| chunk.word(at) == Some(ty.name()) && !is_owner(at))
}

/// `using Same = decltype(launcher);`
fn is_type_of_any(alias: Decl, holders: &[Decl]) -> bool {
    let (chunk, tokens) = (alias.chunk(), alias.item().tokens.clone());
    let mut operand = tokens.skip_while(|&at| chunk.text(at) != "decltype");
    operand.any(|at| holders.iter().any(|holder| chunk.word(at) == Some(holder.name())))
}

/// `Config* current;` and `void renew(Config*& config)`
fn has_pointer_to(decl: Decl, class: Decl) -> bool {
    let (item, chunk) = (decl.item(), decl.chunk());
    let end = if decl.has_body() { decl.code().start } else { item.name_at };
    (item.tokens.start..end).any(|at| chunk.word(at) == Some(class.name()) && chunk.is(at + 1, b'*'))
}

/// Whether a variable is an object of a type, or a function's body makes one to return.
fn is_object_of(holder: Decl, ty: Decl) -> bool {
    let Declared { signature, variable, .. } = holder.declared();
    let own = if holder.has_body() { &signature.returns } else { &variable.ty };
    own.pointers == 0 && !own.reference && own.is_named(ty.name())
}

/// `Config fallback(512);` and `Config make() { return {512}; }`
fn builds_object(holder: Decl) -> bool {
    match holder.is_function() {
        true => returns_list(holder),
        false => !matches!(holder.declared().variable.initialiser, Initialiser::None),
    }
}

impl<'a> Semantics<'a> {
    /// `None` when there are too many to follow.
    fn stand_ins(&self, callee: Decl<'a>, class: Decl<'a>) -> Option<StandIns<'a>> {
        let (mut holders, is_constructor) = (Vec::new(), self.is_constructor(callee));
        let types = self.types_for(class, &mut |decl, ty| match decl.item().kind {
            ItemKind::Alias if is_type_of_any(decl, &holders) => Some(decl.owner().unwrap_or(decl)),
            _ if !is_declared_with(decl, ty) => None,
            ItemKind::Alias => Some(decl.owner().unwrap_or(decl)),
            ItemKind::Class { .. } => Some(decl),
            _ => {
                let may_construct = || is_object_of(decl, ty) && (is_field(decl) || builds_object(decl));
                if (!is_constructor || may_construct()) && !self.runs_unnamed(decl) && holders.len() <= STAND_INS {
                    decl.add_to(&mut holders);
                }
                None
            }
        })?;
        Some(StandIns { types, holders }).filter(|found| found.holders.len() <= STAND_INS)
    }

    /// A class, and the types that stand for it. `visit` is shown each item in a file that names one of them, with that
    /// type, and may give a further one. `None` when there are too many.
    pub(super) fn types_for(
        &self,
        class: Decl<'a>,
        visit: &mut dyn FnMut(Decl<'a>, Decl<'a>) -> Option<Decl<'a>>,
    ) -> Option<Vec<Decl<'a>>> {
        let (mut types, mut next) = (vec![class], 0);
        while let Some(&ty) = types.get(next) {
            let decls = self.modules_naming(ty)?.into_iter().flat_map(|(unit, module)| module.decls(unit));
            for further in decls.filter_map(|decl| visit(decl, ty)) {
                further.add_to(&mut types);
                if types.len() > STAND_INS {
                    return None;
                }
            }
            next += 1;
        }
        Some(types)
    }

    /// The items that may run a constructor or an operator without naming its class. `None` when there are too many.
    pub(super) fn unnamed_callers(&self, callee: Decl<'a>, class: Decl<'a>, views: Views) -> Option<Vec<Decl<'a>>> {
        let users = |stand_in: Decl<'a>| {
            let modules = modules_of(self.program.calling_units(stand_in, stand_in.name(), views));
            modules.flat_map(move |(unit, module)| module.mentioning(unit, stand_in.name()))
        };
        let StandIns { types, holders } = self.stand_ins(callee, class)?;
        let by_other_names = types[1..].iter().flat_map(|&ty| users(ty).chain(ty.members().filter(|it| it.has_body())));
        let holders = holders.into_iter();
        if !self.is_constructor(callee) {
            let uses_itself = |method: &Decl| method.has_body() && method.uses().mentions.contains(&"this".into());
            let methods = class.members().filter(uses_itself);
            return Some(distinct(holders.flat_map(users).chain(by_other_names).chain(methods)));
        }
        let members = holders.clone().filter(|&holder| is_field(holder));
        let initialisers = members.flat_map(users).filter(|&user| self.is_constructor(user));
        let builders = holders.filter(|&holder| builds_object(holder));
        let deducers = self.pointer_users(class).into_iter().filter(|&user| self.builds_deduced_type(user));
        Some(distinct(builders.chain(initialisers).chain(by_other_names).chain(deducers)))
    }

    /// In the files that name a class, the items with a pointer to it in their heads, and those that use such an item.
    fn pointer_users(&self, class: Decl<'a>) -> Vec<Decl<'a>> {
        let modules = self.modules_naming(class).unwrap_or_default();
        let all = modules.iter().flat_map(|&(unit, module)| module.decls(unit));
        let mut users = Vec::from_iter(all.filter(|&decl| has_pointer_to(decl, class)));
        let names = Vec::from_iter(users.iter().filter(|&&it| is_declared_with(it, class)).map(|it| it.name()));
        for &(unit, module) in &modules {
            users.extend(names.iter().flat_map(|&name| module.mentioning(unit, name)));
        }
        distinct(users.into_iter())
    }

    /// `void renew() { make(config); }` never names the class, and a template builds one.
    fn builds_deduced_type(&self, function: Decl<'a>) -> bool {
        let has_word = |decl: Decl, word: &str| decl.code().any(|at| decl.chunk().text(at) == word);
        let builds = |&callee: &Atom| {
            let is_maker = |it: &Decl| !it.item().templates.is_empty() && has_word(*it, "new");
            callee == "construct_at" || self.named(function.unit, callee).iter().any(is_maker)
        };
        function.has_body()
            && (has_word(function, "decltype") && has_word(function, "new") || function.uses().calls.iter().any(builds))
    }

    /// `None` when there are too many to follow.
    pub(super) fn types_standing_in(&self, callee: Decl<'a>, class: Decl<'a>) -> Option<Vec<Decl<'a>>> {
        Some(self.stand_ins(callee, class)?.types)
    }
}
