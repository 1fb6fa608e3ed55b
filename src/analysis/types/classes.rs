//! A class's bases and members.

use crate::analysis::models::vector_type;
use crate::analysis::value::{Class, Identity, Key, Library, Marks, Opaque, Ty, Value};
use crate::analysis::{Interpreter, address};
use crate::atom::Atom;
use crate::domain::IntType;
use crate::ir::{Base, Variable};
use crate::project::Decl;
use crate::semantics::is_field;
use crate::syntax::ItemKind;

#[derive(Clone, Copy, Default)]
pub(super) struct Bases<'a> {
    classes: &'a [&'a Class<'a>],
    /// One that the project does not define, or that only the callers know.
    unseen: Option<Ty<'a>>,
}

/// Those of one name that a class declares itself.
#[derive(Clone, Copy)]
pub(super) struct Members<'a> {
    own: &'a [Decl<'a>],
    /// `using Base::name;`
    uses_base: bool,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub decl: Decl<'a>,
    pub key: Key,
    pub ty: Ty<'a>,
    pub identity: Identity,
    /// The width of a bit-field.
    pub bits: Option<u8>,
    /// It holds a pointer to its referent.
    pub is_reference: bool,
    /// Two bases have a member of this name, and the key does not tell them apart.
    pub is_repeated: bool,
}

/// The members that act for every class that has theirs as a base or a part.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Special {
    CopyConstructor,
    MoveConstructor,
    Assignment,
    Destructor,
    MutableMember,
    /// One that can be written through.
    ReferenceMember,
}

/// `override` tells it too, where the base is not in sight.
fn is_declared_virtual(method: Decl) -> bool {
    let ItemKind::Function { parameters, body } = method.item().kind else { return false };
    let mut after_parameters = method.chunk().after(parameters)..body.unwrap_or(method.item().tokens.end);
    method.has("virtual") || after_parameters.any(|at| method.chunk().text(at) == "override")
}

impl Special {
    pub fn is(self, member: Decl) -> bool {
        let takes_own = |is_rvalue: bool| {
            matches!(&member.declared().signature.parameters[..], [Variable { ty, .. }]
                if ty.reference && ty.rvalue == is_rvalue && ty.pointers == 0 && matches!(&ty.base, Base::Named(path)
                    if member.owner().is_some_and(|class| class.name() == path.last.name)))
        };
        let is_constructor = || member.owner().is_some_and(|class| class.name() == member.name());
        let is_it = || match self {
            Self::MutableMember => member.has("mutable"),
            Self::ReferenceMember => member.declared().variable.ty.is_writable_reference(),
            Self::CopyConstructor => is_constructor() && takes_own(false),
            Self::MoveConstructor => is_constructor() && takes_own(true),
            Self::Assignment => member.name() == "operator=" && takes_own(false),
            Self::Destructor => member.name().starts_with('~'),
        };
        let is_data = matches!(self, Self::MutableMember | Self::ReferenceMember);
        let is_of_its_kind = if is_data { is_field(member) } else { member.is_function() };
        is_of_its_kind && is_it() && member.is_provided()
    }
}

/// Ends the key of a member that hides one of a base, since an object has both.
const HIDES: char = '\'';

impl<'a> Interpreter<'a> {
    /// `template <class... F> struct Overloaded : F... {}`, whose bases may be lambdas.
    pub fn may_derive_from_code(&mut self, ty: Ty<'a>) -> bool {
        let Ty::Class(class) = ty else { return false };
        let declared = class.decl.declared();
        !declared.templates.is_empty() && self.bases(class).len() < declared.bases.len()
    }

    fn all_bases(&mut self, class: &'a Class<'a>) -> Bases<'a> {
        let written = &class.decl.declared().bases;
        if written.is_empty() {
            return Bases::default();
        }
        if let Some(&known) = self.types.bases.get(&address(class)) {
            return known;
        }
        // While they are worked out it has none, so that their names are not sought in it.
        self.types.bases.insert(address(class), Bases::default());
        let around = class.decl.owner().map(|decl| self.keep(Class { decl, ..*class }));
        let types: Vec<Ty> = self.in_frame(class.decl, around, |this| {
            this.bind_all(class.bindings);
            written.iter().map(|base| this.ty(base)).collect()
        });
        let is_other = |ty: &Ty<'a>| {
            if let Ty::Class(base) = *ty { Some(base).filter(|&base| !std::ptr::eq(base, class)) } else { None }
        };
        let classes = self.keep_all(&types.iter().filter_map(is_other).collect::<Vec<_>>());
        let bases = Bases { classes, unseen: types.into_iter().find(|ty| !matches!(ty, Ty::Class(_))) };
        match self.budget.is_spent() {
            true => self.types.bases.remove(&address(class)),
            false => self.types.bases.insert(address(class), bases),
        };
        bases
    }

    pub fn bases(&mut self, class: &'a Class<'a>) -> &'a [&'a Class<'a>] {
        self.all_bases(class).classes
    }

    /// The first answer that one of a class's bases gives.
    fn in_bases<T>(
        &mut self,
        class: &'a Class<'a>,
        mut ask: impl FnMut(&mut Self, &'a Class<'a>) -> Option<T>,
    ) -> Option<T> {
        let bases = self.bases(class);
        if bases.is_empty() || !self.budget.tick() {
            return None;
        }
        self.deeper(16, |this| bases.iter().find_map(|&base| ask(this, base)))
    }

    pub fn unseen_base(&mut self, class: &'a Class<'a>) -> Option<Ty<'a>> {
        self.all_bases(class).unseen.or_else(|| self.in_bases(class, Self::unseen_base))
    }

    /// The class itself or the base of it that passes a test.
    pub fn self_or_base(
        &mut self,
        class: &'a Class<'a>,
        is_wanted: &dyn Fn(&Class<'a>) -> bool,
    ) -> Option<&'a Class<'a>> {
        if is_wanted(class) {
            Some(class)
        } else {
            self.in_bases(class, |this, base| this.self_or_base(base, is_wanted))
        }
    }

    /// Whether it is an instance of the same class as another, or has one as a base.
    pub fn is_derived(&mut self, class: &'a Class<'a>, base: &'a Class<'a>) -> bool {
        self.self_or_base(class, &|own| own.decl.is(base.decl)).is_some()
    }

    /// `None` when we cannot tell.
    pub fn is_base_of(&mut self, base: Ty<'a>, heir: Ty<'a>) -> Option<bool> {
        if [base, heir].iter().any(|ty| ty.marks().is_reference || self.is_union(ty.plain())) {
            return Some(false);
        }
        let (Ty::Class(base), Ty::Class(heir)) = (base.plain(), heir.plain()) else { return None };
        let is_namesake = |own: &Class<'a>| own.decl.name() == base.decl.name();
        match self.self_or_base(heir, &is_namesake) {
            Some(found) => self.is_same_type(Ty::Class(found), Ty::Class(base)).filter(|&is_same| is_same),
            None => self.unseen_base(heir).is_none().then_some(false),
        }
    }

    /// Whether a class derives from another, which may be an instance of its own template: `Rank<2>` from `Rank<1>`.
    pub(super) fn has_base(&mut self, class: &'a Class<'a>, base: &'a Class<'a>) -> bool {
        if class.decl.name() != base.decl.name() {
            return self.is_derived(class, base);
        }
        let leads_there = |this: &mut Self, own: &'a Class<'a>| {
            let is_it = own.decl.is(base.decl) && this.is_same_type(Ty::Class(own), Ty::Class(base)) != Some(false);
            Some(own).filter(|_| is_it || this.has_base(own, base))
        };
        self.in_bases(class, leads_there).is_some()
    }

    /// The members of a name, with the class or base that has them.
    pub fn members(&mut self, class: &'a Class<'a>, name: Atom) -> Option<(&'a [Decl<'a>], &'a Class<'a>)> {
        let Members { own, uses_base } = self.own_members(class.decl, name);
        if !own.is_empty() && !uses_base {
            return Some((own, class));
        }
        match self.in_bases(class, |this, base| this.members(base, name)) {
            inherited if own.is_empty() => inherited,
            Some((inherited, _)) => Some((self.keep_all(&[own, inherited].concat()), class)),
            None => Some((own, class)),
        }
    }

    fn own_members(&mut self, class: Decl<'a>, name: Atom) -> Members<'a> {
        *self.types.members.entry((class.into(), name)).or_insert_with(|| {
            let is_member = |decl: &Decl| name != class.name() && !(decl.is_function() && decl.has("friend"));
            let mut own: Vec<Decl> = class.member(name).filter(is_member).collect();
            let is_using = |decl: &mut Decl| matches!(decl.item().kind, ItemKind::UsingDeclaration { .. });
            let uses_base = own.extract_if(.., is_using).count() > 0;
            Members { own: self.arena.alloc_slice_copy(&own), uses_base }
        })
    }

    /// The names of the conversion operators that a class declares itself.
    pub fn own_conversions(&mut self, class: &Class<'a>) -> &'a [Atom] {
        self.types.conversions.entry(class.decl.into()).or_insert_with(|| {
            let own = class.decl.members().filter(|decl| decl.item().is_conversion(decl.chunk()));
            self.arena.alloc_slice_copy(&Vec::from_iter(own.map(Decl::name)))
        })
    }

    /// Those that a class declares itself.
    pub fn constructors(&mut self, class: &Class<'a>) -> &'a [Decl<'a>] {
        self.types.constructors.entry(class.decl.into()).or_insert_with(|| {
            let own = class.decl.member(class.decl.name()).filter(|&decl| decl.is_function() && decl.is_provided());
            self.arena.alloc_slice_copy(&Vec::from_iter(own))
        })
    }

    /// Whether a class, one of its bases or one of its members has such a member of the project's.
    pub fn has_special(&mut self, class: &'a Class<'a>, special: Special) -> bool {
        if let Some(&known) = self.types.specials.get(&(address(class), special)) {
            return known;
        }
        // An object cannot hold itself.
        self.types.specials.insert((address(class), special), false);
        let has_it = class.decl.members().any(|member| special.is(member)) || {
            let parts = self.deeper(16, |this| this.parts_with(class, special));
            !parts.is_empty()
        };
        match self.budget.is_spent() {
            true => self.types.specials.remove(&(address(class), special)),
            false => self.types.specials.insert((address(class), special), has_it),
        };
        has_it
    }

    /// The bases and then the members that have one, each member with its key.
    pub fn parts_with(&mut self, class: &'a Class<'a>, special: Special) -> Vec<(Option<Key>, &'a Class<'a>)> {
        if !self.budget.tick() {
            return Vec::new();
        }
        let mut parts = Vec::from_iter(self.bases(class).iter().map(|&base| (None, base)));
        for field in self.own_fields(class) {
            if let (Ty::Class(inner), false) = (field.ty, field.is_reference) {
                parts.push((Some(field.key), inner));
            }
        }
        parts.retain(|&(_, part)| self.has_special(part, special));
        parts
    }

    pub fn is_virtual(&mut self, class: &'a Class<'a>, name: Atom) -> bool {
        self.self_or_base(class, &|own| own.decl.member(name).any(is_declared_virtual)).is_some()
    }

    pub fn is_union(&self, ty: Ty<'a>) -> bool {
        matches!(ty, Ty::Class(class) if class.decl.chunk().text(class.decl.item().tokens.start) == "union")
    }

    pub fn field_type(&mut self, field: Decl<'a>, class: &'a Class<'a>) -> Ty<'a> {
        self.in_frame(field, Some(class), |this| this.ty(&field.declared().variable.ty))
    }

    /// A class's own or inherited member of a name, if each object has one.
    pub fn field_named(&mut self, class: &'a Class<'a>, name: Atom) -> Option<&'a Field<'a>> {
        if let Some(&known) = self.types.fields.get(&(address(class), name)) {
            return known;
        }
        let plain = if name.ends_with(HIDES) { Atom::new(name.trim_end_matches(HIDES)) } else { name };
        let mut inherited: Option<&Field> = None;
        self.in_bases(class, |this, base| {
            let field = this.field_named(base, plain)?;
            inherited = Some(inherited.map_or(field, |&first| this.keep(Field { is_repeated: true, ..first })));
            None::<()>
        });
        let own = class.decl.member(plain).find(|&decl| is_field(decl)).map(|decl| {
            let key = match inherited.map(|hidden| hidden.key) {
                Some(Key::Field(hidden)) => Key::Field(Atom::new(&format!("{hidden}{HIDES}"))),
                _ => Key::Field(plain),
            };
            let bits = decl.declared().variable.bits.as_ref().and_then(|bits| {
                let width = self.in_frame(decl, Some(class), |this| this.value(bits));
                let width = self.int(width, decl.at()).term;
                self.terms.value(width).filter(|width| (1..=64).contains(width)).map(|width| width as u8)
            });
            let (ty, marks) = self.in_frame(decl, Some(class), |this| this.ty_and_marks(&decl.declared().variable.ty));
            let Marks { is_reference, identity, .. } = marks;
            self.keep(Field { decl, key, ty, identity, bits, is_reference, is_repeated: false })
        });
        if !self.budget.is_spent() {
            self.types.fields.insert((address(class), name), own.or(inherited));
        }
        own.or(inherited)
    }

    pub fn own_fields(&mut self, class: &'a Class<'a>) -> Vec<&'a Field<'a>> {
        class
            .decl
            .members()
            .filter(|&member| is_field(member))
            .filter_map(|member| self.field_named(class, member.name()))
            .collect()
    }

    /// The type of a member or an element, and a member's declaration.
    pub fn part_type(&mut self, whole: Ty<'a>, key: Key) -> (Ty<'a>, Option<Decl<'a>>) {
        let ty = match (whole, key) {
            (Ty::Class(class), Key::Field(name)) => {
                return self.field_named(class, name).map_or((Ty::Unknown, None), |field| (field.ty, Some(field.decl)));
            }
            (Ty::Dim3, _) => Ty::Int(IntType::U32),
            (Ty::Range(_), _) | (_, Key::Length) => Ty::Int(IntType::U64),
            (Ty::NdRange(rank), _) => Ty::Range(rank),
            (Ty::Library(library), Key::Field(_)) => {
                vector_type(&library.name).map_or(Ty::Unknown, |(element, _)| element)
            }
            (_, Key::Field(_)) => Ty::Unknown,
            _ => whole.element(),
        };
        (ty, None)
    }

    /// The length of an array or a `std::array`.
    pub fn declared_length(&self, ty: Ty<'a>) -> Option<i128> {
        match ty {
            Ty::Array(_, length) => self.terms.value(length?),
            Ty::Library(Library { name, arguments: [_, Value::Int(length)], .. }) if *name == "array" => {
                self.terms.value(length.term)
            }
            _ => None,
        }
    }

    /// The length of an array, a list or a container whose elements we have.
    pub fn known_length(&self, value: Value<'a>) -> Option<i128> {
        let Value::Record(record) = value else { return None };
        let is_list = matches!((record.ty, record.rest), (Ty::Library(_) | Ty::Unknown, Value::Void))
            && record.fields.iter().all(|(key, _)| matches!(key, Key::Element(_)));
        self.declared_length(record.ty).or(is_list.then_some(record.fields.len() as i128))
    }

    /// A static member of a type that only the callers know.
    pub fn open_member(&mut self, parameter: &'a Opaque<'a>, name: Atom) -> Value<'a> {
        self.unknowns.part(parameter, Key::Field(name)).unwrap_or_else(|| {
            let fresh = self.renewed(Opaque { ty: Ty::Unknown, ..*parameter });
            self.unknowns.remember(parameter, Key::Field(name), Value::Unknown(self.arena.alloc(fresh)))
        })
    }
}
