//! Queues, accessors and kernel properties in SYCL, dpct and syclcompat.

use super::Call;
use crate::analysis::Interpreter;
use crate::analysis::eval::Method;
use crate::analysis::kernel::ATOMIC_TARGET;
use crate::analysis::value::{Handle, Int, Key, Library, Opaque, Operand, Ty, Value};
use crate::domain::{Depends, IntType, Interval, Op};
use crate::facts::{Memory, Reason, Requirement, RequirementKind};
use crate::ir::At;
use crate::syntax::EntryPoint;

/// The member that holds a size of local memory, in a property and in an `nd_range` that is configured with one.
const SCRATCH: &str = "scratch";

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
            let tag = [Value::Void.at(call.at)];
            properties.push(self.on_host(|this| this.call_method(kernel, Method::named("get"), &tag, call.at)).value);
        }
        properties.into_iter().for_each(|list| self.require(list, 2));
        // A free function gets its own arguments, and asks for its item.
        if matches!(kernel.value, Value::Function(_)) {
            let after_kernel =
                call.arguments.iter().position(|argument| argument.value.is(kernel.value)).map_or(0, |at| at + 1);
            self.call_value(kernel, &call.arguments[after_kernel..], call.at);
            return;
        }
        let item = self.unknown(Ty::Handle(Handle::Item), Reason::Runtime, call.at).at(call.at);
        self.call_value(kernel, if call.name == "single_task" { &[] } else { std::slice::from_ref(&item) }, call.at);
    }

    pub fn require(&mut self, property: Value<'a>, depth: usize) {
        match property {
            Value::Record(list) if depth > 0 && list.ty.library_name() == "properties" => {
                list.fields.iter().for_each(|&(_, inner)| self.require(inner, depth - 1))
            }
            Value::Unknown(Opaque { ty: Ty::Library(Library { name, arguments: values, .. }), cause, .. }) => {
                let Some(&(_, kind)) = PROPERTIES.iter().find(|(own, _)| name == own) else { return };
                let values = values.iter().map(|&value| self.int(value, self.decl().at()).term).collect();
                self.device.iter_mut().for_each(|run| {
                    run.kernel.requirements.push(Requirement {
                        kind,
                        values: Vec::clone(&values),
                        span: cause.span,
                        trail: Vec::new(),
                    })
                });
            }
            _ => {}
        }
    }

    pub fn sycl_name(&mut self, name: &str, arguments: &'a [Value<'a>], at: At) -> Option<Value<'a>> {
        if name == "kernel_function" {
            return arguments.first().copied();
        }
        (!arguments.is_empty() && PROPERTIES.iter().any(|&(own, _)| own == name))
            .then(|| self.unknown(self.library(name.into(), arguments), Reason::Runtime, at))
    }

    /// The local memory that a property, a list of them or a configured `nd_range` asks for.
    pub(super) fn scratch_bytes(&self, holder: Value<'a>) -> Option<Value<'a>> {
        let Value::Record(record) = holder else { return None };
        let is_list = record.ty.library_name() == "properties";
        record.fields.iter().find_map(|&(key, part)| match key {
            Key::Field(name) if name == SCRATCH => Some(part),
            _ => self.scratch_bytes(Some(part).filter(|_| is_list)?),
        })
    }

    pub(super) fn with_scratch(&self, range: Value<'a>, bytes: Option<Value<'a>>) -> Value<'a> {
        let (Value::Record(record), Some(bytes)) = (range, bytes) else { return range };
        self.record(record.ty, &[record.fields, &[(Key::Field(SCRATCH.into()), bytes)]].concat(), record.rest)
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
                let buffer = self.allocation(Ty::Pointer(self.keep(element)), Memory::Allocated(length), call.at);
                if !call.name.ends_with("device") {
                    self.runtime.note_managed(buffer);
                }
                return Some(buffer);
            }
            ("get" | "get_raw", []) if matches!(object, Some(Value::Pointer(_))) && self.is_on_device() => {
                return object;
            }
            _ if let Some(memory) = self.local_memory_call(call) => return Some(memory),
            ("get_access" | "get_pointer" | "get_multi_ptr" | "get_raw" | "get", _) if matches!(object, Some(Value::Unknown(buffer)) if (buffer.memory != Memory::Unknown || buffer.ty.library_name().ends_with("accessor")) && (call.name != "get" || call.arguments.is_empty())) =>
            {
                return object;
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
                let is_selected = self.terms.symbol(Interval::BOOLEAN, Depends::FP64_ASPECT);
                self.assume(is_selected);
            }
            ("has", [aspect]) if self.undefined_name(aspect.value).is_some_and(|name| name == "fp64") => {
                return Some(Value::Int(Int {
                    term: self.terms.symbol(Interval::BOOLEAN, Depends::FP64_ASPECT),
                    ty: IntType::BOOL,
                    trail: None,
                }));
            }
            _ => {
                self.sycl_launcher(EntryPoint::named(call.qualifier, call.name).filter(|entry| entry.is_sycl())?, call)?
            }
        }
        Some(self.status(call))
    }

    pub fn construct_sycl(&mut self, ty: Ty<'a>, arguments: &[Operand<'a>], at: At) -> Option<Value<'a>> {
        let Ty::Library(Library { name, .. }) = ty else { return None };
        match (name.as_str(), arguments) {
            _ if let Some(memory) = self.construct_local(ty, arguments, at) => Some(memory),
            ("accessor", [buffer, ..]) => Some(buffer.value),
            ("atomic_ref", &[Operand { place: Some(place), .. }]) if self.is_on_device() => {
                self.take_back_read(place);
                Some(self.record(ty, &[(Key::Field(ATOMIC_TARGET.into()), Value::Pointer(place))], Value::Unset(ty)))
            }
            ("buffer", [.., length]) if matches!(length.value.ty(), Ty::Int(_) | Ty::Range(1)) => {
                self.hand_over(self.decayed(arguments[0]), self.cause(Reason::Memory, at));
                let length = self.int(length.value, at).term;
                Some(self.allocation(ty, Memory::Allocated(length), at))
            }
            ("buffer", &[container, ..]) => {
                self.lend_elements(container);
                None
            }
            ("work_group_scratch_size" | "local_mem_size", [bytes]) => {
                Some(self.record(ty, &[(Key::Field(SCRATCH.into()), bytes.value)], Value::Unset(ty)))
            }
            ("launch_config", [range, properties @ ..]) => {
                Some(self.with_scratch(range.value, properties.iter().find_map(|list| self.scratch_bytes(list.value))))
            }
            ("launch_policy", _) => self.launch_policy(arguments),
            ("properties", _) => Some(self.filled(ty, arguments)),
            _ => None,
        }
    }
}
