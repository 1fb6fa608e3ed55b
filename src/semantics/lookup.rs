//! Looking a name up in namespaces. A class's members depend on its template arguments, so the analysis finds those.

use std::cell::LazyCell;
use std::sync::Arc;

use super::library::{may_be_library_namespace, stub_namespace};
use super::{Semantics, is_foreign, is_library_namespace, unit_key};
use crate::atom::Atom;
use crate::ir::{Base, Segment, Variable};
use crate::limits::semantics::USINGS;
use crate::project::{Decl, Unit};
use crate::syntax::{Item, ItemKind, USING_DIRECTIVE};

#[derive(Clone, Copy)]
pub struct Name<'n> {
    pub is_global: bool,
    pub qualifiers: &'n [Atom],
    pub last: Atom,
    /// Its token, in the item that it is looked up from.
    pub position: usize,
}

impl Name<'_> {
    pub fn plain(last: Atom) -> Self {
        Self { is_global: false, qualifiers: &[], last, position: 0 }
    }
}

/// `using namespace target;`, with one of the namespaces that the target could be.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Directive {
    within: Vec<Atom>,
    target: Vec<Atom>,
}

/// Those in force at a token, which most lookups never ask for.
type Directives<'d> = LazyCell<Arc<[Directive]>, &'d dyn Fn() -> Arc<[Directive]>>;

/// What the blocks around a token have brought into scope.
fn in_blocks(from: Decl, position: usize) -> impl Iterator<Item = Decl> {
    let function = from.enclosing_function().unwrap_or(from);
    function.local_items().filter(move |local| local.item().tokens.contains(&position))
}

fn shared_length(a: &[Atom], b: &[Atom]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// Whether one namespace is another, or has its names through `using` directives.
fn leads_to(directives: &[Directive], from: &[Atom], to: &[Atom], hops: usize) -> bool {
    let leads_on = |next: &Directive| next.within == from && leads_to(directives, &next.target, to, hops - 1);
    from == to || hops > 0 && directives.iter().any(leads_on)
}

impl<'a> Semantics<'a> {
    /// What C++ finds from inside an item. It is empty for a library's name that has no stub, and `None` when
    /// nothing is in scope.
    pub fn in_scope(&self, from: Decl<'a>, name: Name) -> Option<Vec<Decl<'a>>> {
        self.look_up(from, name, USINGS)
    }

    fn look_up(&self, from: Decl<'a>, name: Name, hops: usize) -> Option<Vec<Decl<'a>>> {
        let qualifiers = self.without_alias(from, name.qualifiers, name.position);
        let stubs = || self.stubs(from.unit, name.last).filter(|stub| stub.owner().is_none());
        let is_in = |stub: &Decl, namespace: &[Atom]| match (stub.item().scope.first(), namespace.first()) {
            (None, Some(_)) => namespace == ["std"],
            (Some(own), Some(first)) => *own == stub_namespace(first) && (*own != "std" || namespace.len() == 1),
            _ => false,
        };
        let find_directives = || self.directives_at(from, name.position);
        let directives: Directives = LazyCell::new(&find_directives);
        let here = if name.is_global { &[][..] } else { &from.item().scope };
        if self.is_toolkit_stub(from) || qualifiers.first().is_some_and(|first| is_library_namespace(first)) {
            // Inside `namespace acme`, `sycl::queue` is `acme::sycl::queue` if there is one.
            if !here.is_empty() && qualifiers.first().is_some_and(|first| *first != "std") {
                let mut own = self.qualified(from.unit, here, &qualifiers, name.last, &directives);
                own.retain(|&decl| !is_foreign(decl) && decl.item().scope.first() == here.first());
                if !own.is_empty() {
                    return Some(own);
                }
            }
            return Some(stubs().filter(|stub| qualifiers.is_empty() || is_in(stub, &qualifiers)).collect());
        }
        if let Some(local) = self.local_classes(from, name) {
            return Some(local);
        }
        let mut found = match qualifiers[..] {
            [] => self.unqualified(from, here, name.last, &directives),
            _ => self.qualified(from.unit, here, &qualifiers, name.last, &directives),
        };
        if found.is_empty() {
            let is_used = |stub: &Decl| directives.iter().any(|each| is_in(stub, &each.target));
            found.extend(
                stubs().filter(|stub| stub.item().scope == qualifiers || qualifiers.is_empty() && is_used(stub)),
            );
            return (!found.is_empty()).then_some(found);
        }
        if matches!(found[..], [only] if !matches!(only.item().kind, ItemKind::UsingDeclaration { .. })) {
            return Some(found);
        }
        let brought_in = |decl: Decl<'a>| match &decl.item().kind {
            ItemKind::UsingDeclaration { qualifiers } if hops > 0 => {
                let name = Name { is_global: qualifiers.is_empty(), qualifiers, ..Name::plain(name.last) };
                self.look_up(decl, name, hops - 1).unwrap_or_else(|| self.anywhere(decl, name))
            }
            ItemKind::UsingDeclaration { .. } => Vec::new(),
            _ => vec![decl],
        };
        Some(super::distinct(found.into_iter().flat_map(brought_in)))
    }

    /// What the name could be if a macro hides the way to it. Any of these may be meant.
    pub fn anywhere(&self, from: Decl<'a>, name: Name) -> Vec<Decl<'a>> {
        let qualifiers = self.without_alias(from, name.qualifiers, name.position);
        let mut found = self.namespace_members(from.unit, name.last);
        found.retain(|&decl| {
            let scope = &decl.item().scope;
            let is_scoped_enumerator = || {
                matches!(decl.item().kind, ItemKind::Enumerator { .. })
                    && scope.last().is_some_and(|&last| {
                        self.named(from.unit, last).iter().any(|outer| outer.item().kind == ItemKind::Enum)
                    })
            };
            !is_foreign(decl)
                && !matches!(decl.item().kind, ItemKind::UsingDeclaration { .. })
                && qualifiers.last().map_or_else(|| !is_scoped_enumerator(), |last| scope.contains(last))
        });
        // `a::b::f` is likelier to be in `a::v2::b` than in `c::b`.
        let likeness = |decl: &Decl| {
            let scope = &decl.item().scope;
            (
                qualifiers.iter().filter(|each| scope.contains(each)).count(),
                !qualifiers.is_empty() && scope.last() == qualifiers.last(),
            )
        };
        let best = found.iter().map(likeness).max();
        found.retain(|decl| Some(likeness(decl)) == best);
        found
    }

    /// The functions that an argument of a class brings in: those beside the class, and its friends.
    pub fn associated(&self, class: Decl<'a>, name: Atom) -> Vec<Decl<'a>> {
        let outermost = class.outermost();
        let mut found = self.namespace_members(class.unit, name);
        found.retain(|decl| decl.item().scope == outermost.item().scope && !is_foreign(*decl));
        found.extend(class.member(name).filter(|member| member.has("friend") && member.has_body()));
        found.retain(|decl| decl.is_function());
        found
    }

    /// The operators of a name that take an enum.
    pub fn enum_operators(&self, unit: &'a Unit, name: Atom) -> Vec<Decl<'a>> {
        let is_enum = |parameter: &Variable| matches!(&parameter.ty.base, Base::Named(path) if self.named(unit, path.last.name).iter().any(|it| it.item().kind == ItemKind::Enum));
        let mut found = self.namespace_members(unit, name);
        found.retain(|decl| decl.is_function() && decl.declared().signature.parameters.iter().any(is_enum));
        found
    }

    pub(super) fn classes_named(&self, unit: &'a Unit, name: Atom) -> impl Iterator<Item = Decl<'a>> {
        self.named(unit, name).into_iter().filter(|decl| decl.is_class())
    }

    /// The class of a member, wherever the member is defined.
    pub fn class_of(&self, member: Decl<'a>) -> Option<Decl<'a>> {
        if let Some(owner) = member.owner() {
            return Some(owner);
        }
        let is_qualified = member.chunk().text(member.item().name_at.wrapping_sub(1)) == "::";
        let (&name, around) = member.item().scope.split_last().filter(|_| is_qualified)?;
        let written = member.declared().class_arguments.is_some();
        self.classes_named(member.unit, name).min_by_key(|class| {
            let scope = &class.item().scope;
            (scope != around, !scope.ends_with(around), written && class.declared().specialisation.is_some())
        })
    }

    /// `struct Outer::Inner {…};`
    pub fn inner_classes(&self, unit: &'a Unit, outer: Decl<'a>, name: Atom) -> Vec<Decl<'a>> {
        let mut found = self.named(unit, name);
        found.retain(|&inner| inner.is_class() && self.class_of(inner).is_some_and(|own| own.is(outer)));
        found
    }

    /// The definitions, outside its class, of a member that the class declares.
    pub fn outer_definitions(&self, member: Decl<'a>) -> Vec<Decl<'a>> {
        let mut found = self.named(member.unit, member.name());
        found.retain(|&other| {
            other.owner().is_none()
                && !other.item().scope.is_empty()
                && defines(other, member)
                && !self.is_built_in(member)
        });
        found
    }

    fn namespace_members(&self, unit: &'a Unit, name: Atom) -> Vec<Decl<'a>> {
        let mut found = self.named(unit, name);
        found.retain(|&decl| {
            decl.item().local_to.is_none()
                && decl.owner().is_none()
                && decl.item().kind != ItemKind::Instantiation
                && !matches!(decl.item().kind, ItemKind::NamespaceAlias { .. })
                && (matches!(decl.item().kind, ItemKind::UsingDeclaration { .. }) || self.class_of(decl).is_none())
        });
        self.keep_unhidden(&mut found);
        found
    }

    fn local_classes(&self, from: Decl<'a>, name: Name) -> Option<Vec<Decl<'a>>> {
        let function = from.enclosing_function().unwrap_or(from);
        let found: Vec<Decl> = function.local_classes().filter(|class| class.name() == name.last).collect();
        (!found.is_empty() && name.qualifiers.is_empty() && !name.is_global).then_some(found)
    }

    /// The innermost scope that has the name wins. A directive's names count as in the scope that holds both ends.
    fn unqualified(&self, from: Decl<'a>, here: &[Atom], name: Atom, directives: &Directives) -> Vec<Decl<'a>> {
        let mut found = self.namespace_members(from.unit, name);
        let is_declared_later = |decl: &Decl| {
            std::ptr::eq(decl.module, from.module) && decl.position() > from.position() && !decl.is_function()
        };
        // In C, a later `int size = 512;` is the same variable as an earlier `int size;`.
        if !from.unit.is_c && !found.iter().all(|decl| is_declared_later(decl) || decl.has("extern")) {
            found.retain(|decl| !is_declared_later(decl) || decl.declared().specialisation.is_some());
        }
        let level = |decl: Decl| {
            let scope = &decl.item().scope;
            if here.starts_with(scope) {
                return Some(scope.len());
            }
            let in_force = directives.iter().filter(|each| !is_foreign(decl) && here.starts_with(&each.within));
            let leading = in_force.filter(|each| leads_to(directives, &each.target, scope, USINGS));
            leading.map(|each| shared_length(&each.within, scope)).max()
        };
        let innermost = found.iter().filter_map(|&decl| level(decl)).max();
        found.retain(|&decl| innermost.is_some() && level(decl) == innermost);
        found
    }

    fn qualified(
        &self,
        unit: &'a Unit,
        here: &[Atom],
        qualifiers: &[Atom],
        name: Atom,
        directives: &Directives,
    ) -> Vec<Decl<'a>> {
        let members = self.namespace_members(unit, name);
        if members.is_empty() {
            return members;
        }
        let enclosing = (0..=here.len()).rev().map(|length| &here[..length]);
        let in_force =
            std::iter::once_with(|| directives.iter()).flatten().filter(|each| here.starts_with(&each.within));
        let nominated = in_force.map(|each| &each.target[..]);
        let found_in = |start: &[Atom]| {
            let namespace = [start, qualifiers].concat();
            [0, USINGS].into_iter().find_map(|hops| {
                let is_inside = |decl: &Decl| leads_to(directives, &namespace, &decl.item().scope, hops);
                Some(members.iter().copied().filter(is_inside).collect::<Vec<_>>()).filter(|found| !found.is_empty())
            })
        };
        enclosing.chain(nominated).find_map(found_in).unwrap_or_default()
    }

    /// Whether the first part of a name is a library's namespace, as `cg` is after `namespace cg = cooperative_groups`.
    pub fn leads_into_library(&self, from: Decl<'a>, first: &Segment) -> bool {
        let meant = || self.without_alias(from, &[first.name], first.position as usize);
        may_be_library_namespace(&first.name) || meant().first().is_some_and(|it| may_be_library_namespace(it))
    }

    fn without_alias(&self, from: Decl<'a>, qualifiers: &[Atom], position: usize) -> Vec<Atom> {
        let mut qualifiers = qualifiers.to_vec();
        for _ in 0..USINGS {
            let Some(&first) = qualifiers.first().filter(|first| !is_library_namespace(first)) else { break };
            let shared = self.named(from.unit, first).into_iter().filter(|decl| decl.item().local_to.is_none());
            let local = in_blocks(from, position).filter(|decl| decl.name() == first);
            let aliases = shared.chain(local).filter_map(|decl| match &decl.item().kind {
                ItemKind::NamespaceAlias { target } => Some((&decl.item().scope, target)),
                _ => None,
            });
            // Of equally near ones the last wins, which is the innermost.
            let nearest = aliases.max_by_key(|(scope, _)| (from.item().scope.starts_with(scope), scope.len()));
            let Some((_, target)) = nearest else { break };
            qualifiers.splice(..1, target.iter().copied());
            if target.contains(&first) {
                break;
            }
        }
        qualifiers
    }

    /// Those of the unit, and of the blocks around a token.
    fn directives_at(&self, from: Decl<'a>, position: usize) -> Arc<[Directive]> {
        let shared = self.known.directives.get(unit_key(from.unit), || {
            let outside_functions =
                from.unit.named(USING_DIRECTIVE.into()).filter(|decl| decl.item().local_to.is_none());
            crate::order::distinct(outside_functions.flat_map(|decl| self.meanings(decl))).into()
        });
        // Nested dispatch macros each repeat the same one.
        let mut written = Vec::from_iter(in_blocks(from, position));
        written.dedup_by_key(|decl| &decl.item().kind);
        let meanings = written.into_iter().flat_map(|decl| self.meanings(decl));
        let local = Vec::from_iter(meanings.filter(|meaning| !shared.contains(meaning)));
        if local.is_empty() { shared } else { [&shared[..], &local].concat().into() }
    }

    fn meanings(&self, directive: Decl<'a>) -> Vec<Directive> {
        let Item { kind: ItemKind::UsingDirective { target }, scope: within, name_at, .. } = directive.item() else {
            return Vec::new();
        };
        let target = self.without_alias(directive, target, *name_at);
        let under = |length| Directive { within: within.clone(), target: [&within[..length], &target].concat() };
        (0..=within.len()).map(under).collect()
    }
}

/// Whether a definition can be that of a declaration of its name. Under `using namespace`, it omits outer scopes.
pub(super) fn defines(definition: Decl, declaration: Decl) -> bool {
    let (own, declared) = (&definition.item().scope, &declaration.item().scope);
    let is_member = declaration.owner().is_some() && !declaration.has("friend");
    definition.owner().is_none()
        && (declaration.item().has_c_linkage && definition.item().has_c_linkage
            || declared.ends_with(own) && !(is_member && own.is_empty())
            || !own.is_empty() && own.ends_with(declared) && !declared.is_empty())
}
