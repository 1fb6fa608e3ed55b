//! The ways in which SYCL and its extensions give a kernel local memory.

use super::Call;
use super::types::is_multi_pointer;
use crate::analysis::Interpreter;
use crate::analysis::value::{Library, Operand, Ty, Value};
use crate::domain::IntType;
use crate::facts::{Allocation, Memory};
use crate::ir::At;

fn is_local(value: Value) -> bool {
    matches!(value, Value::Unknown(accessor) if accessor.memory == Memory::Local)
}

impl<'a> Interpreter<'a> {
    pub(super) fn local_memory_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let held = |this: &Self| Some(this.as_type(*call.templates.first()?));
        match (call.name, call.object) {
            ("get_pointer" | "get_multi_ptr", Some(accessor)) if self.is_on_device() && call.arguments.is_empty() => {
                self.recast_local(accessor.value, accessor.value.ty().element(), call.at)
            }
            ("group_local_memory_for_overwrite", _) => Some(Value::Pointer(self.shared_object(held(self)?, call.at))),
            ("group_local_memory", _) => {
                let pointer = Value::Pointer(self.shared_object(held(self)?, call.at));
                // It sets what it returns.
                self.let_local_escape(pointer);
                Some(pointer)
            }
            // syclcompat's gives an array as a pointer to its first element.
            ("local_mem", None) if self.is_on_device() && call.arguments.is_empty() => {
                let place = self.shared_object(held(self)?, call.at);
                let object = self.lvalue(place, call.at);
                Some(if let Ty::Array(..) = object.value.ty() { self.decayed(object) } else { Value::Pointer(place) })
            }
            ("get_work_group_scratch_memory", None) if self.is_on_device() => {
                let place = self.declare_shared(Ty::Array(&Ty::Int(IntType::I8), None), call.at, true);
                let bytes = self.lvalue(place, call.at);
                Some(self.decayed(bytes))
            }
            _ => None,
        }
    }

    pub(super) fn construct_local(&mut self, ty: Ty<'a>, arguments: &[Operand<'a>], at: At) -> Option<Value<'a>> {
        let Ty::Library(Library { name, arguments: templates, .. }) = ty else { return None };
        let is_accessor = *name == "local_accessor"
            || *name == "accessor"
                && templates.iter().any(|&target| self.undefined_name(target).is_some_and(|name| name == "local"));
        match (name.as_str(), arguments) {
            // A functor's member copies one. Only that of no dimensions is made from its handler alone.
            (_, [other]) if is_accessor && other.value.ty().library_name() != "handler" => Some(other.value),
            // dpct's own wraps one.
            (_, [other, _]) if is_accessor && self.is_on_device() && is_local(other.value) => Some(other.value),
            (_, [counts @ .., _]) if is_accessor => Some(self.local_accessor(ty, templates.get(1), counts.first(), at)),
            (_, [source]) if is_multi_pointer(ty) && self.is_on_device() && is_local(source.value) => {
                self.recast_local(source.value, ty.element(), at)
            }
            ("work_group_memory", [count @ .., _]) => {
                let held = match (self.as_type(*templates.first()?), count) {
                    (held, [count]) => {
                        let element = if let Ty::Array(&element, _) = held { element } else { held };
                        Ty::Array(self.keep(element), Some(self.int(count.value, count.at).term))
                    }
                    (held, _) => held,
                };
                let allocation = self.allocation_of(held, at);
                self.runtime.local_accessors.push(allocation);
                Some(self.local_proxy(ty, held, at))
            }
            ("work_group_static", []) => {
                let place = self.shared_object(self.as_type(*templates.first()?), at);
                Some(self.proxy_for(place, ty, at))
            }
            _ => None,
        }
    }

    fn local_accessor(&mut self, ty: Ty<'a>, rank: Option<&Value>, counts: Option<&Operand<'a>>, at: At) -> Value<'a> {
        let counts = match counts {
            Some(counts) => self.convert(counts.value, Ty::Range(0), at),
            None => Value::Int(self.constant(1, IntType::U64)),
        };
        let rank = match (rank, counts.ty()) {
            (Some(Value::Int(rank)), _) => self.terms.value(rank.term).map_or(1, |rank| rank.clamp(0, 3) as usize),
            (_, Ty::Range(rank @ 1..)) => rank.into(),
            _ => 1,
        };
        let counts = self.axes(counts, at);
        counts.iter().for_each(|count| self.note_inner_size(count.trail));
        let all = counts.iter().fold(ty.element(), |inner, count| Ty::Array(self.keep(inner), Some(count.term)));
        let trail = self.labels(counts.map(|count| count.trail));
        let allocation = Allocation { trail, ..self.allocation_of(all, at) };
        self.runtime.local_accessors.push(allocation);
        self.note_followed_call();
        if rank == 0 {
            return self.local_proxy(ty, ty.element(), at);
        }
        self.accessor_of(ty, ty.element(), &Vec::from_iter(counts[..rank].iter().rev().map(|count| count.term)), at)
    }
}
