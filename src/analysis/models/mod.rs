//! What the libraries do that no stub can say: one file for each.

mod assembly;
mod containers;
mod cuda;
mod extents;
mod intrinsics;
mod local_memory;
mod nd_range;
mod openmp;
mod queries;
mod standard;
mod sycl;
mod sycl_launchers;
mod traits;
mod types;
mod work_item;

use rustc_hash::FxHashMap;

pub use containers::gives_proxies;
pub use queries::is_device_description;
pub use types::{
    builtin_type, is_multi_pointer, is_number_class, is_smart_pointer, is_standard_type, library_type,
    narrow_float_bytes, runs_code_later, vector_type,
};

use super::Interpreter;
use super::value::{Opaque, Operand, Ty, Value};
use crate::atom::Atom;
use crate::domain::Term;
use crate::facts::{Allocation, Reason};
use crate::ir::{At, Path};

/// What the GPU runtimes remember between calls.
pub struct Runtime<'a> {
    /// Those of the command group that is being built.
    local_accessors: Vec<Allocation>,
    /// The kernels that may use more dynamic shared memory than the default, with the bytes.
    opted_in: Vec<(Atom, Term)>,
    nd_ranges: FxHashMap<u32, nd_range::Built>,
    axis_names: [Atom; 3],
    /// The managed and the pinned allocations, which both the host and kernels can reach.
    managed_memory: Vec<&'a Opaque<'a>>,
}

impl Default for Runtime<'_> {
    fn default() -> Self {
        let (local_accessors, opted_in, nd_ranges, managed_memory) = Default::default();
        Self { local_accessors, opted_in, nd_ranges, managed_memory, axis_names: ["x", "y", "z"].map(Atom::new) }
    }
}

impl<'a> Runtime<'a> {
    fn note_managed(&mut self, buffer: Value<'a>) {
        if let Value::Unknown(buffer) = buffer {
            self.managed_memory.push(buffer);
        }
    }

    pub fn managed_memory(&self) -> &[&'a Opaque<'a>] {
        &self.managed_memory
    }

    pub fn accessor_count(&self) -> usize {
        self.local_accessors.len()
    }

    pub fn drop_accessors(&mut self, first: usize) {
        self.local_accessors.truncate(first);
    }
}

/// A call of something that the project does not define.
#[derive(Clone, Copy)]
pub struct Call<'a, 'b> {
    pub name: &'static str,
    /// The last namespace or class before the name, or empty.
    pub qualifier: &'static str,
    pub templates: &'a [Value<'a>],
    /// What a method is called on. For a static one, the type.
    pub object: Option<Operand<'a>>,
    pub arguments: &'b [Operand<'a>],
    /// It is C++'s or a toolkit's, so it takes numbers by value.
    pub is_standard: bool,
    pub at: At,
}

impl<'a> Interpreter<'a> {
    pub fn call_library(&mut self, call: &Call<'a, '_>) -> Option<Operand<'a>> {
        if let Some(place) = self.standard_reference(call).or_else(|| self.container_reference(call)) {
            return Some(place);
        }
        let models = [
            Self::work_item_call,
            Self::atomic_call,
            Self::conversion_call,
            Self::extent_call,
            Self::sycl_call,
            Self::query_call,
            Self::cuda_call,
            Self::openmp_call,
            Self::intrinsic_call,
            Self::assembly_call,
            Self::container_call,
            Self::standard_call,
        ];
        let value = models.into_iter().find_map(|model| model(self, call)).or_else(|| {
            let ty = self.type_called(call)?;
            Some(self.construct(ty, call.arguments, call.at))
        });
        value.map(|value| value.at(call.at))
    }

    fn type_called(&mut self, call: &Call<'a, '_>) -> Option<Ty<'a>> {
        if call.object.is_some() {
            return None;
        }
        let is_object = matches!(
            call.name,
            "local_accessor"
                | "accessor"
                | "buffer"
                | "vector"
                | "array"
                | "pair"
                | "tuple"
                | "properties"
                | "launch_config"
                | "launch_policy"
                | "work_group_scratch_size"
                | "local_mem_size"
                | "work_group_memory"
                | "work_group_static"
                | "local_ptr"
                | "raw_local_ptr"
                | "decorated_local_ptr"
                | "atomic_ref"
        ) || call.is_standard && types::is_standard_class(call.name);
        builtin_type(call.name).or_else(|| library_type(call.name, call.templates, &self.terms)).or_else(|| {
            (is_object || vector_type(call.name).is_some()).then(|| self.library(call.name.into(), call.templates))
        })
    }

    /// A type, a constant or a variable that comes with a compiler or a toolkit.
    pub fn library_name(&mut self, path: &'a Path, at: At) -> Option<Value<'a>> {
        let (name, arguments) = (path.last.name, self.template_arguments(&path.last));
        if let Some(ty) = builtin_type(&name).or_else(|| library_type(&name, arguments, &self.terms)) {
            return Some(Value::Type(ty));
        }
        self.work_item_name(&name)
            .or_else(|| self.standard_name(&name, arguments, at))
            .or_else(|| self.sycl_name(&name, arguments, at))
    }

    /// A name that neither the project nor a model has. With template arguments it is taken for a library's type.
    pub fn undeclared(&mut self, path: &'a Path, at: At) -> Value<'a> {
        let is_trait = path.last.name.ends_with("_t");
        if path.last.arguments.is_some() && (is_trait || !path.qualifiers.is_empty()) {
            Value::Type(self.named_type(path.is_global, &path.qualifiers, &path.last))
        } else if path.qualifiers.iter().chain([&path.last]).any(|segment| segment.arguments.is_some()) {
            Value::Unknown(self.fresh_undefined(path.last.name, at))
        } else {
            self.undefined(path.qualifiers.last().map(|scope| scope.name), path.last.name, at)
        }
    }

    /// The name of a library's constant or tag, which stands for itself.
    pub fn undefined_name(&self, value: Value<'a>) -> Option<Atom> {
        let cause = match value {
            Value::Type(ty) if let Ty::Library(library) = ty.plain() => return Some(library.name),
            Value::Unknown(opaque) => opaque.cause,
            Value::Int(int) => *self.facts.causes.get(self.terms.bare(int.term))?,
            _ => return None,
        };
        if let Reason::Undefined(name) = cause.reason { Some(name) } else { None }
    }

    pub fn construct_library(&mut self, ty: Ty<'a>, arguments: &[Operand<'a>], is_list: bool, at: At) -> Value<'a> {
        let construct = |this: &mut Self| {
            let modelled = this.construct_sycl(ty, arguments, at);
            let modelled = modelled.or_else(|| this.construct_standard(ty, arguments, is_list, at));
            modelled.unwrap_or_else(|| this.construct_unseen(ty, arguments, at)).at(at)
        };
        if self.is_on_device() {
            return construct(self).value;
        }
        self.note_followed_call();
        self.tracked_call("", [&[], arguments], at, construct).value
    }
}
