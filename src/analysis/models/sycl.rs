//! Launches, accessors and kernel properties in SYCL, dpct and syclcompat.

use super::Call;
use super::cuda::Request;
use crate::analysis::Interpreter;
use crate::analysis::value::{Handle, Int, Key, Opaque, Operand, Ty, Value};
use crate::domain::{Depends, IntType, Op};
use crate::facts::{Allocation, Memory, Reason, Requirement, RequirementKind, Size};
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
    pub(in crate::analysis) fn construct_nd_range(&mut self, rank: u8, sizes: [Operand<'a>; 2], at: At) -> Value<'a> {
        let [global, local] = sizes.map(|size| self.convert(size.value, Ty::Range(rank), size.at).at(size.at));
        let rank = [global, local]
            .iter()
            .find_map(|size| if let Ty::Range(own @ 1..) = size.value.ty() { Some(own) } else { None })
            .unwrap_or(rank);
        let mut fields = vec![(Key::Field("global".into()), global.value), (Key::Field("local".into()), local.value)];
        if self.is_subject() {
            let (items, sizes) = (self.axes(global.value, at), self.axes(local.value, at));
            let counts = std::array::from_fn(|axis| Int {
                term: self.terms.exact_quotient(items[axis].term, sizes[axis].term),
                ..items[axis]
            });
            let mut instance = self.instance(self.extent(Ty::Range(3), counts).at(global.at), local);
            instance.global = Some(Size { axes: items.map(|items| items.term), ..instance.grid.clone() });
            instance.rank = (rank > 0).then_some(rank.into());
            if let Some(position) = self.sight(instance, Api::Sycl, None, at) {
                fields.push((Key::Length, Value::Int(self.constant(position as i128, IntType::U64))));
            }
        }
        self.record(Ty::NdRange(rank), &fields, Value::Unset(Ty::NdRange(rank)))
    }

    /// The observation that an `nd_range` made, or a copy if a kernel has taken that one.
    fn observation_of(&mut self, range: Value<'a>) -> Option<usize> {
        let Value::Int(position) = self.part(range, Key::Length) else { return None };
        let position = usize::try_from(self.terms.value(position.term)?).ok()?;
        let observation = self.run.observations.get(position)?;
        if observation.launch.as_ref()?.has_kernel {
            self.run.observations.push(observation.clone());
            return Some(self.run.observations.len() - 1);
        }
        Some(position)
    }

    fn parallel_for(&mut self, call: &Call<'a, '_>) -> Option<()> {
        let is_callable = |argument: &&Operand| {
            matches!(argument.value, Value::Closure(_) | Value::Function(_))
                || matches!(argument.value.ty(), Ty::Class(_))
        };
        let kernel = *call.arguments.iter().rev().find(is_callable).or(call.arguments.last())?;
        let mut range = call
            .arguments
            .iter()
            .find(|argument| matches!(argument.value.ty(), Ty::NdRange(_)))
            .map(|range| range.value);
        // `parallel_for({global, local}, …)`
        if let (None, Value::Closure(closure), Value::Record(list)) = (range, kernel.value, call.arguments[0].value)
            && let (Ty::Unknown, [(_, global), (_, local)]) = (list.ty, list.fields)
        {
            let takes_item = closure.lambda.head.tokens().any(|at| closure.home.chunk().text(at) == "nd_item");
            range = takes_item.then(|| {
                self.construct_nd_range(
                    0,
                    [global.at(call.arguments[0].at), local.at(call.arguments[0].at)],
                    call.arguments[0].at,
                )
            });
        }
        let name = call.templates.first().and_then(|&tag| {
            self.kernel_name(tag).or(if let Value::Type(Ty::Class(class)) = tag {
                Some(class.decl.name())
            } else {
                None
            })
        });
        match range.and_then(|range| self.observation_of(range)) {
            Some(position) => {
                let (accessors, own_name) = (self.local_accessors.clone(), self.kernel_name(kernel.value));
                if let Some(launch) = self.run.observations[position].launch.as_mut() {
                    (launch.instance.local_memory, launch.instance.kernel_name, launch.instance.kernel_tag) =
                        (accessors, own_name.or(name), name);
                }
                self.attach_kernel(position, kernel, &[], |this, instance| {
                    this.run_kernel(instance.grid.axes, instance.block.axes, instance.rank.unwrap_or(3), |this| {
                        this.enter_sycl_kernel(kernel, call)
                    })
                });
            }
            None if self.is_subject() && range.is_none() => {
                let first = call.arguments[0];
                let range =
                    matches!(first.value.ty(), Ty::Range(_) | Ty::Int(_)).then(|| self.size(first.value, first.at));
                let callee = call.at.tokens().start..first.at.tokens().end.min(kernel.at.tokens().start);
                self.loose_kernel(range, callee.into(), |this| this.enter_sycl_kernel(kernel, call));
            }
            None => {}
        }
        if let Value::Closure(closure) = kernel.value {
            for &(_, place) in closure.captures {
                if let shared @ Value::Unknown(_) = self.load(place) {
                    self.hand_over(shared, self.cause(Reason::Memory, call.at));
                }
            }
            self.run.uncalled.retain(|other| !std::ptr::eq(*other, closure));
        }
        Some(())
    }

    fn enter_sycl_kernel(&mut self, kernel: Operand<'a>, call: &Call<'a, '_>) {
        let mut properties: Vec<Value> = call.arguments.iter().map(|argument| argument.value).collect();
        if let Ty::Class(class) = kernel.value.ty()
            && self.members(class, "get".into()).is_some()
        {
            let device = self.device.take();
            properties.push(self.call_method(kernel, "get".into(), &[], &[Value::Void.at(call.at)], call.at).value);
            self.device = device;
        }
        properties.into_iter().for_each(|list| self.require(list, 2));
        let item = self.unknown(Ty::Handle(Handle::Item), Reason::Runtime, call.at).at(call.at);
        self.call_value(
            kernel,
            None,
            if call.name == "single_task" { &[] } else { std::slice::from_ref(&item) },
            call.at,
        );
    }

    fn require(&mut self, property: Value<'a>, depth: usize) {
        match property {
            Value::Record(list) if depth > 0 && list.ty.library_name() == "properties" => {
                list.fields.iter().for_each(|&(_, inner)| self.require(inner, depth - 1))
            }
            Value::Unknown(Opaque { ty: Ty::Library((name, values)), cause, .. }) => {
                let Some(&(_, kind)) = PROPERTIES.iter().find(|(own, _)| name == own) else { return };
                let values = values.iter().map(|&value| self.int(value, self.frame.decl.at()).term).collect();
                self.device.iter_mut().for_each(|run| {
                    run.kernel.requirements.push(Requirement { kind, values: Vec::clone(&values), span: cause.span })
                });
            }
            _ => {}
        }
    }

    pub(super) fn sycl_name(&mut self, name: &str, arguments: &'a [Value<'a>], at: At) -> Option<Value<'a>> {
        (!arguments.is_empty() && PROPERTIES.iter().any(|&(own, _)| own == name))
            .then(|| self.unknown(Ty::Library(self.keep((name.into(), arguments))), Reason::Runtime, at))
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
            marker: self.marker_of(call),
            at,
        });
        Some(())
    }

    pub(super) fn sycl_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let object = call.object.map(|object| object.value);
        match (call.name, call.arguments) {
            ("submit", [.., last]) | ("submit", [last, ..]) if matches!(last.value, Value::Closure(_)) => {
                let outer = self.local_accessors.len();
                let handler =
                    self.unknown(Ty::Library(self.keep(("handler".into(), &[][..]))), Reason::Runtime, call.at);
                self.call_value(*last, None, &[handler.at(call.at)], call.at);
                self.local_accessors.truncate(outer);
            }
            ("parallel_for" | "single_task", [_, ..]) if object.is_some() || call.is_library => {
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
                return Some(Value::Pointer(self.memory.allocate(value, crate::analysis::memory::Lifetime::Lasting)));
            }
            ("get_range", []) if matches!(object, Some(Value::Unknown(_))) => {
                let Value::Unknown(buffer @ Opaque { ty: Ty::Library((_, templates)), .. }) = object? else {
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

    pub(super) fn construct_sycl(&mut self, ty: Ty<'a>, arguments: &[Operand<'a>], at: At) -> Option<Value<'a>> {
        let Ty::Library((name, templates)) = ty else { return None };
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
                self.local_accessors.push(Allocation {
                    bytes,
                    span: self.span(at),
                    trail: self.labels(counts.map(|count| count.trail)),
                });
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
