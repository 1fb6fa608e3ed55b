//! Queues, accessors and kernel properties in SYCL, dpct and syclcompat.

use super::Call;
use super::cuda::Request;
use crate::analysis::Interpreter;
use crate::analysis::eval::Method;
use crate::analysis::state::Lifetime;
use crate::analysis::summary::Marker;
use crate::analysis::value::{Handle, Int, Key, Library, Opaque, Operand, Ty, Value};
use crate::domain::{Depends, IntType, Op};
use crate::facts::{Allocation, Memory, Reason, Requirement, RequirementKind};
use crate::ir::At;
use crate::report::Api;
use crate::syntax::EntryPoint;

const PROPERTIES: [(&str, RequirementKind); 4] = [
    ("work_group_size", RequirementKind::ExactShape),
    ("max_work_group_size", RequirementKind::LargestShape),
    ("max_linear_work_group_size", RequirementKind::LargestProduct),
    ("sub_group_size", RequirementKind::SubGroupSize),
];

impl<'a> Interpreter<'a> {
    pub(super) fn enter_sycl_kernel(&mut self, kernel: Operand<'a>, call: &Call<'a, '_>) {
        let mut properties: Vec<Value> = call.arguments.iter().map(|argument| argument.value).collect();
        if let Ty::Class(class) = kernel.value.ty()
            && self.members(class, "get".into()).is_some()
        {
            let device = self.device.take();
            properties.push(self.call_method(kernel, Method::named("get"), &[Value::Void.at(call.at)], call.at).value);
            self.device = device;
        }
        properties.into_iter().for_each(|list| self.require(list, 2));
        let item = self.unknown(Ty::Handle(Handle::Item), Reason::Runtime, call.at).at(call.at);
        self.call_value(kernel, if call.name == "single_task" { &[] } else { std::slice::from_ref(&item) }, call.at);
    }

    fn require(&mut self, property: Value<'a>, depth: usize) {
        match property {
            Value::Record(list) if depth > 0 && list.ty.library_name() == "properties" => {
                list.fields.iter().for_each(|&(_, inner)| self.require(inner, depth - 1))
            }
            Value::Unknown(Opaque { ty: Ty::Library(Library { name, arguments: values, .. }), cause, .. }) => {
                let Some(&(_, kind)) = PROPERTIES.iter().find(|(own, _)| name == own) else { return };
                let values = values.iter().map(|&value| self.int(value, self.decl().at()).term).collect();
                self.device.iter_mut().for_each(|run| {
                    run.kernel.requirements.push(Requirement { kind, values: Vec::clone(&values), span: cause.span })
                });
            }
            _ => {}
        }
    }

    pub fn sycl_name(&mut self, name: &str, arguments: &'a [Value<'a>], at: At) -> Option<Value<'a>> {
        (!arguments.is_empty() && PROPERTIES.iter().any(|&(own, _)| own == name))
            .then(|| self.unknown(self.library(name.into(), arguments), Reason::Runtime, at))
    }

    /// The launches that take counts of groups.
    fn helper_launch(&mut self, entry: EntryPoint, call: &Call<'a, '_>) -> Option<()> {
        let (arguments, at) = (call.arguments, call.at);
        let (kernel, grid, block, rest) = match (entry, arguments) {
            (EntryPoint::DpctModule, [kernel, _, grid, block, ..]) => (*kernel, *grid, *block, None),
            (EntryPoint::DpctLauncher, [kernel, grid, block, ..]) => (*kernel, *grid, *block, arguments.get(5..)),
            (EntryPoint::SyclCompat, [range, ..]) if matches!(range.value.ty(), Ty::NdRange(_)) => return Some(()),
            (EntryPoint::SyclCompat, [grid, block, ..]) => {
                (call.templates.last()?.at(at), *grid, *block, arguments.get(2..))
            }
            (EntryPoint::Hierarchical, [grid, block, kernel]) => (*kernel, *grid, *block, None),
            (EntryPoint::Hierarchical, [grid, kernel]) => {
                (*kernel, *grid, self.unknown(Ty::Dim3, Reason::Runtime, at).at(at), None)
            }
            _ => return None,
        };
        self.launch(&Request {
            kernel,
            grid,
            block,
            shared_bytes: None,
            arguments: rest,
            api: Api::Sycl,
            is_module_launch: false,
            marker: Marker::EndOf(at),
            at,
        });
        Some(())
    }

    pub fn sycl_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let object = call.object.map(|object| object.value);
        match (call.name, call.arguments) {
            ("submit", [.., last]) | ("submit", [last, ..]) if matches!(last.value, Value::Closure(_)) => {
                let outer = self.runtime.local_accessors.len();
                let handler = self.unknown(self.library("handler".into(), &[]), Reason::Runtime, call.at);
                self.call_value(*last, &[handler.at(call.at)], call.at);
                self.runtime.local_accessors.truncate(outer);
            }
            ("parallel_for" | "single_task", [_, ..]) if object.is_some() || call.is_standard => {
                self.parallel_for(call)?
            }
            ("nd_launch", [_, ..]) => self.parallel_for(call)?,
            ("launch_config", [range, ..]) => return Some(range.value),
            ("compute_nd_range", &[items, local]) => {
                let [items, local] =
                    [items, local].map(|size| self.convert(size.value, Ty::Range(0), size.at).at(size.at));
                let (all, each) = (self.axes(items.value, call.at), self.axes(local.value, call.at));
                let rounded = std::array::from_fn(|axis| {
                    let groups = self.terms.ceiling_quotient(all[axis].term, each[axis].term);
                    Int { term: self.terms.binary(Op::Mul, groups, each[axis].term), ..all[axis] }
                });
                return Some(self.construct_nd_range(
                    0,
                    [self.extent(items.value.ty(), rounded).at(items.at), local],
                    call.at,
                ));
            }
            ("malloc_device" | "malloc_shared" | "malloc_host", [length, ..])
            | ("aligned_alloc_device" | "aligned_alloc_shared", [_, length, ..]) => {
                let element = call.templates.first().map_or(Ty::Void, |&element| self.as_type(element));
                let length = self.int(length.value, length.at).term;
                return Some(self.allocation(Ty::Pointer(self.keep(element)), Memory::Allocated(length), call.at));
            }
            ("get_access" | "get_pointer" | "get_multi_ptr" | "get_raw" | "get", _) if matches!(object, Some(Value::Unknown(buffer)) if buffer.memory != Memory::Unknown && (call.name != "get" || call.arguments.is_empty())) =>
            {
                return object;
            }
            ("group_local_memory" | "group_local_memory_for_overwrite", _) => {
                let ty = self.as_type(*call.templates.first()?);
                let value = self.shared_variable(ty, call.at, false);
                return Some(Value::Pointer(self.state.allocate(value, Lifetime::Lasting)));
            }
            ("get_range", []) if matches!(object, Some(Value::Unknown(_))) => {
                let Value::Unknown(buffer @ Opaque { ty: Ty::Library(Library { arguments: templates, .. }), .. }) =
                    object?
                else {
                    return None;
                };
                let ty = super::library_type("range", templates.get(1..)?, &self.terms)?;
                if matches!(ty, Ty::Range(2 | 3)) {
                    return Some(self.realise(Opaque { ty, ..*buffer }));
                }
                let length = self.part(object?, Key::Length).at(call.at);
                return Some(self.construct_extent(Ty::Range(1), &[length], call.at));
            }
            ("aspect_selector", aspects)
                if aspects
                    .iter()
                    .any(|aspect| self.undefined_name(aspect.value).is_some_and(|name| name == "fp64")) =>
            {
                let is_selected = self.terms.symbol(crate::domain::Interval::BOOLEAN, Depends::FP64_ASPECT);
                self.assume(is_selected);
            }
            ("has", [aspect]) if self.undefined_name(aspect.value).is_some_and(|name| name == "fp64") => {
                return Some(Value::Int(Int {
                    term: self.terms.symbol(crate::domain::Interval::BOOLEAN, Depends::FP64_ASPECT),
                    ty: IntType::BOOL,
                    trail: None,
                }));
            }
            _ => {
                self.helper_launch(EntryPoint::named(call.qualifier, call.name).filter(|entry| entry.is_sycl())?, call)?
            }
        }
        Some(self.status(call))
    }

    pub fn construct_sycl(&mut self, ty: Ty<'a>, arguments: &[Operand<'a>], at: At) -> Option<Value<'a>> {
        let Ty::Library(Library { name, arguments: templates, .. }) = ty else { return None };
        let is_local = *name == "local_accessor"
            || *name == "accessor"
                && templates.iter().any(|&target| self.undefined_name(target).is_some_and(|name| name == "local"));
        match (name.as_str(), arguments) {
            (_, [.., _]) if is_local => {
                let counts = if let [count, _, ..] = arguments {
                    self.convert(count.value, Ty::Range(0), at)
                } else {
                    Value::Int(self.constant(1, IntType::U64))
                };
                let counts = self.axes(counts, at);
                let bytes = self
                    .bytes_of(ty.element())
                    .map(|each| counts.iter().fold(each, |bytes, count| self.terms.binary(Op::Mul, bytes, count.term)));
                let allocation =
                    Allocation { bytes, span: self.span(at), trail: self.labels(counts.map(|count| count.trail)) };
                self.runtime.local_accessors.push(allocation);
                Some(self.local_buffer(ty, at))
            }
            ("accessor", [buffer, ..]) => Some(buffer.value),
            ("buffer", [.., length]) if matches!(length.value.ty(), Ty::Int(_) | Ty::Range(1)) => {
                self.hand_over(self.decayed(arguments[0]), self.cause(Reason::Memory, at));
                let length = self.int(length.value, at).term;
                Some(self.allocation(ty, Memory::Allocated(length), at))
            }
            ("properties", _) => Some(self.filled(ty, arguments)),
            _ => None,
        }
    }
}
