//! Copies and moves.

use crate::analysis::Interpreter;
use crate::analysis::state::{Lifetime, Writer};
use crate::analysis::types::Special;
use crate::analysis::value::{Class, Either, Opaque, Operand, Place, Record, Ty, Value};
use crate::facts::Reason;
use crate::ir::{At, Base, Spelling, Variable};
use crate::lower::Declared;
use crate::project::Decl;

/// `template <class T> Class(T&&)` suits a variable better than `Class(const Class&)` does.
fn takes_anything(constructor: Decl) -> bool {
    let Declared { templates, signature, .. } = constructor.declared();
    let ([parameter], [Variable { ty, .. }]) = (&templates[..], &signature.parameters[..]) else { return false };
    let is_deduced = matches!(&ty.base, Base::Named(path) if path.plain() == Some(parameter.name));
    let is_plain =
        parameter.ty.spelling == Spelling::Typename && signature.constraint.is_none() && !constructor.has("requires");
    is_deduced && is_plain && ty.reference && !ty.constant && ty.pointers == 0 && !constructor.has("explicit")
}

impl<'a> Interpreter<'a> {
    /// A new object of a type, from a value that may be of another.
    pub fn copy(&mut self, source: Operand<'a>, ty: Ty<'a>, at: At) -> Value<'a> {
        if let (Value::Closure(closure), Some(_)) = (source.value, source.place) {
            let copy = self.copy_closure(closure);
            return self.convert(copy, ty, at);
        }
        if !matches!(ty, Ty::Pointer(_)) {
            self.note_copy(source);
        }
        let Ty::Class(own) = source.value.ty() else {
            self.empty_if_moved(source);
            // A constructor may take the array itself. A kernel's conversions keep no place.
            let takes_array = matches!(ty, Ty::Array(..)) || matches!(ty, Ty::Class(_)) && !self.is_on_device();
            let is_decayed = matches!(source.value.ty(), Ty::Array(..)) && !takes_array;
            let source = if is_decayed { self.decayed(source).at(at) } else { source };
            return self.convert_operand(source, ty, at);
        };
        let class = match ty {
            Ty::Class(class) if self.is_derived(own, class) => class,
            Ty::Unknown | Ty::Open(_) => source.place.and_then(|place| self.view_of(place)).unwrap_or(own),
            _ => return self.convert_operand(source, ty, at),
        };
        let same = if own.decl.is(class.decl) { source.value } else { self.retyped(source.value, class) };
        let Some(place) = source.place.filter(|_| !self.is_on_device()) else { return same };
        let moves = place.is_expiring && !place.is_const && self.has_special(class, Special::MoveConstructor);
        let special = if moves { Special::MoveConstructor } else { Special::CopyConstructor };
        let mut written = Vec::from_iter(self.constructors(class).iter().copied().filter(|&decl| special.is(decl)));
        if !place.is_const
            && !place.is_expiring
            && let Some(&greedy) = self.constructors(class).iter().find(|&&decl| takes_anything(decl))
            && written.iter().all(|decl| decl.declared().signature.parameters[0].ty.constant)
        {
            written = vec![greedy];
        }
        if !written.is_empty() {
            return self.construct_by(class, &written, &[source], at);
        }
        if matches!(same, Value::Unknown(_)) || !self.has_special(class, special) {
            return same;
        }
        let this = self.state.allocate(same, Lifetime::Block);
        self.deeper(8, |inner| inner.copy_parts(source, this, class, special));
        self.load(this)
    }

    /// Copies again those parts of an object that have a constructor for it.
    fn copy_parts(&mut self, source: Operand<'a>, this: Place<'a>, class: &'a Class<'a>, special: Special) {
        for (key, part) in self.parts_with(class, special) {
            let original = key.map_or(source, |key| self.part_of(source, key, source.at));
            match (key, self.copy(original, Ty::Class(part), source.at)) {
                (Some(key), member) => self.put(self.inside(this, key), member),
                (None, Value::Record(Record { fields, rest: Value::Void | Value::Unset(_), .. })) => {
                    fields.iter().for_each(|&(key, value)| self.put(self.inside(this, key), value))
                }
                (None, _) => self.doubt(this, self.cause(Reason::Call(part.decl.name()), source.at)),
            }
        }
    }

    /// An assignment through a base leaves the members of the derived class as they were.
    pub(super) fn sliced(&mut self, target: Operand<'a>, new: Value<'a>) -> Value<'a> {
        let old = target.value;
        let (Ty::Class(own), Ty::Class(given)) = (old.ty(), new.ty()) else { return new };
        let base = target.place.and_then(|place| self.view_of(place));
        if base.is_none_or(|base| base.decl.is(own.decl)) || !self.is_derived(given, own) {
            return new;
        }
        let is_in_base = self.terms.either();
        self.merge(is_in_base, old, new)
    }

    /// After `a = b`, the parts that have an `operator=` of their own may hold something else than `b`'s.
    pub(super) fn doubt_assigned_parts(&mut self, target: Operand<'a>) {
        let (Ty::Class(class), Some(place), false) = (target.value.ty(), target.place, self.is_on_device()) else {
            return;
        };
        if self.has_special(class, Special::Assignment) {
            let cause = self.cause(Reason::Call("operator=".into()), target.at);
            for (key, _) in self.parts_with(class, Special::Assignment) {
                self.doubt(key.map_or(place, |key| self.inside(place, key)), cause);
            }
        }
    }

    /// A container that is moved from loses its elements, and a smart pointer its object.
    pub fn empty_if_moved(&mut self, source: Operand<'a>) {
        let Some(place @ Place { is_expiring: true, .. }) = source.place else { return };
        match (source.value, source.value.ty()) {
            (_, Ty::Library(_)) => {
                self.forget(place, self.cause(Reason::Call("move".into()), source.at), Writer::Project)
            }
            // A plain pointer, which it may as well be, stays as it is.
            (Value::Pointer(object), _) if !place.is_const && self.state.lifetime(object.cell) == Lifetime::Lasting => {
                let (is_plain, null) = (self.terms.either(), self.null());
                let left = self.merge(is_plain, source.value, null);
                self.store(place, left);
            }
            _ => {}
        }
    }

    /// The same members, as an object of a base or of the class that is derived from it.
    pub fn retyped(&mut self, object: Value<'a>, class: &'a Class<'a>) -> Value<'a> {
        match object {
            Value::Record(record) => Value::Record(self.keep(Record { ty: Ty::Class(class), ..*record })),
            Value::Unknown(opaque) => Value::Unknown(self.keep(Opaque { ty: Ty::Class(class), ..*opaque })),
            Value::Either(either) => {
                let arms = either.arms.map(|arm| self.retyped(arm, class));
                Value::Either(self.keep(Either::new(either.condition, arms, either.leaves)))
            }
            _ => object,
        }
    }
}
