//! Launches and allocations in CUDA and HIP.

use super::Call;
use crate::analysis::Interpreter;
use crate::analysis::eval::{Invocation, Role};
use crate::analysis::summary::Marker;
use crate::analysis::value::{Int, Key, Opaque, Operand, Ty, Value};
use crate::atom::Atom;
use crate::domain::IntType;
use crate::facts::{Allocation, Memory, Reason};
use crate::ir::{At, Chevrons};
use crate::project::Decl;
use crate::report::Api;
use crate::syntax::EntryPoint;

pub(super) struct Request<'a, 'b> {
    pub kernel: Operand<'a>,
    pub grid: Operand<'a>,
    pub block: Operand<'a>,
    pub shared_bytes: Option<Operand<'a>>,
    /// `None` when they are packed in a way that we do not follow.
    pub arguments: Option<&'b [Operand<'a>]>,
    pub api: Api,
    pub is_module_launch: bool,
    pub marker: Marker,
    pub at: At,
}

impl<'a> Interpreter<'a> {
    pub fn cuda_api(&self) -> Api {
        if self.api() == Api::Hip { Api::Hip } else { Api::Cuda }
    }

    pub fn chevrons(&mut self, Chevrons { kernel, sizes, arguments, opening }: &'a Chevrons, at: At) -> Value<'a> {
        let (kernel, sizes, arguments) = (self.operand(kernel), self.operands(sizes), self.operands(arguments));
        if let [grid, block, ref rest @ ..] = sizes[..] {
            let (api, marker) = (self.cuda_api(), Marker::At(opening.tokens().start));
            let no_bytes = Value::Int(self.constant(0, IntType::U64)).at(at);
            self.launch(&Request {
                kernel,
                grid,
                block,
                shared_bytes: rest.first().copied().or(Some(no_bytes)),
                arguments: Some(&arguments),
                is_module_launch: false,
                api,
                marker,
                at,
            });
        }
        Value::Void
    }

    pub(super) fn launch(&mut self, request: &Request<'a, '_>) {
        let Request { kernel, at, .. } = *request;
        if let Value::Either(either) = kernel.value {
            self.fork(either.condition, at, |this, holds| {
                let arm = either.arms[usize::from(!holds)];
                let is_null = matches!(arm, Value::Int(int) if this.terms.value(int.term) == Some(0));
                if !is_null {
                    this.launch(&Request { kernel: arm.at(kernel.at), ..*request });
                }
                Value::Void
            });
            return;
        }
        // A kernel that launches is a function of the chain like any other.
        if let (Value::Function(function), Some(arguments)) = (kernel.value, request.arguments)
            && self.frame().role != Role::Helper
            && self.is_followed_code(kernel.value)
        {
            self.call_function(&Invocation { is_indirect: true, ..Invocation::of(function, arguments, at) });
        }
        self.share_with_kernel(request.arguments.unwrap_or_default(), at);
        for argument in request.arguments.into_iter().flatten() {
            self.note_float_use(argument.value, argument.at);
        }
        let Some(approach) = self.approach_launch(request.marker, at) else { return };
        let [grid, block] =
            [request.grid, request.block].map(|size| self.convert(size.value, Ty::Dim3, size.at).at(size.at));
        let mut instance = self.instance(grid, block);
        instance.is_module_launch = request.is_module_launch;
        instance.is_block_a_number = matches!(request.block.value, Value::Int(_));
        if let Some(bytes) = request.shared_bytes {
            let int = self.int(bytes.value, bytes.at);
            self.note_inner_size(int.trail);
            let allocation = Allocation {
                bytes: Some(int.term),
                nominal_bytes: Some(int.term),
                span: self.span(bytes.at),
                trail: self.labels([int.trail]),
            };
            instance.has_no_dynamic_bytes = self.terms.value(int.term) == Some(0);
            instance.local_memory.extend((!instance.has_no_dynamic_bytes).then_some(allocation));
        }
        let sighting = self.sight(approach, instance, request.api);
        let arguments = request.arguments.unwrap_or_default();
        self.attach_kernel(sighting, kernel, arguments, |this, instance| {
            this.run_kernel(instance.grid.axes, instance.block.axes, Some(3), |this| {
                let Value::Function(function) = kernel.value else {
                    let is_code =
                        matches!(kernel.value, Value::Closure(_)) || matches!(kernel.value.ty(), Ty::Class(_));
                    return if is_code {
                        _ = this.call_value(kernel, arguments, at)
                    };
                };
                let count = function.overloads.first().map_or(0, |decl| decl.declared().signature.parameters.len());
                let unknown: Vec<Operand> =
                    (0..count).map(|_| this.unknown(Ty::Unknown, Reason::Memory, at).at(at)).collect();
                this.call_function(&Invocation::of(function, request.arguments.unwrap_or(&unknown), at));
            })
        });
    }

    /// The arguments behind `void *args[] = {&a, &b}`.
    fn unpack(&mut self, array: Operand<'a>) -> Option<Vec<Operand<'a>>> {
        let Value::Record(record) = array.value else { return None };
        record
            .fields
            .iter()
            .map(
                |&(_, pointer)| {
                    if let Value::Pointer(place) = pointer { Some(self.load(place).at(array.at)) } else { None }
                },
            )
            .collect()
    }

    fn loaded(&mut self, pointer: Operand<'a>) -> Option<Operand<'a>> {
        self.target_of(pointer.value).map(|place| self.load(place).at(pointer.at))
    }

    /// Takes a launch's sizes from a struct, whose members go by the runtime's names or by the driver's.
    pub(super) fn configured<'b>(&mut self, config: Operand<'a>, request: Request<'a, 'b>) -> Request<'a, 'b> {
        let has = |this: &mut Self, name: &str| match (config.value, config.value.ty()) {
            (_, Ty::Class(class)) => this.field_named(class, name.into()).is_some(),
            (Value::Record(record), _) => record.fields.iter().any(|&(key, _)| key == Key::Field(name.into())),
            _ => false,
        };
        let [grid, block] = ["gridDim", "blockDim"].map(|name| {
            if !has(self, "gridDimX") {
                return self.field(config.value, name).at(config.at);
            }
            let sizes = ["X", "Y", "Z"].map(|axis| self.field(config.value, &format!("{name}{axis}")).at(config.at));
            self.construct_extent(Ty::Dim3, &sizes, config.at).at(config.at)
        });
        let bytes = ["dynamicSmemBytes", "sharedMemBytes"].into_iter().find(|name| has(self, name));
        Request { grid, block, shared_bytes: bytes.map(|name| self.field(config.value, name).at(config.at)), ..request }
    }

    /// CCCL's `cuda::make_config` and the parts that it takes.
    fn configuration(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let sizes: Vec<Operand> =
            call.templates.iter().map(|size| size.at(call.at)).chain(call.arguments.iter().copied()).collect();
        let dims = |this: &mut Self, name: &str, sizes: &[Operand<'a>]| {
            (Key::Field(name.into()), this.construct_extent(Ty::Dim3, sizes, call.at))
        };
        let fields = match (call.name, &sizes[..]) {
            ("grid_dims", _) => vec![dims(self, "gridDim", &sizes)],
            ("block_dims", _) => vec![dims(self, "blockDim", &sizes)],
            ("distribute", &[each, all]) => {
                let [size, count] = [each, all].map(|size| self.int(size.value, size.at));
                let groups = Value::Int(Int { term: self.terms.ceiling_quotient(count.term, size.term), ..count });
                vec![dims(self, "gridDim", &[groups.at(all.at)]), dims(self, "blockDim", &[each])]
            }
            ("make_config" | "make_hierarchy", parts) => parts
                .iter()
                .flat_map(|part| if let Value::Record(part) = part.value { part.fields } else { &[] })
                .copied()
                .collect(),
            _ => return None,
        };
        Some(self.record(self.library("kernel_config".into(), &[]), &fields, Value::Unset(Ty::Unknown)))
    }

    fn entry_point(&mut self, entry: EntryPoint, call: &Call<'a, '_>) -> Option<()> {
        let (arguments, at) = (call.arguments, call.at);
        let argument = |position: usize| arguments.get(position).copied();
        let api = if call.name.starts_with("hip") { Api::Hip } else { self.cuda_api() };
        let mut request = Request {
            kernel: argument(0)?,
            grid: argument(0)?,
            block: argument(0)?,
            shared_bytes: None,
            arguments: None,
            is_module_launch: entry == EntryPoint::Driver,
            api,
            marker: Marker::EndOf(at),
            at,
        };
        let unpacked;
        match entry {
            EntryPoint::ArgumentArray => {
                unpacked = argument(3).and_then(|array| self.unpack(array));
                request = Request {
                    grid: argument(1)?,
                    block: argument(2)?,
                    shared_bytes: argument(4),
                    arguments: unpacked.as_deref(),
                    ..request
                };
            }
            EntryPoint::Variadic { arguments: first } => {
                request = Request {
                    grid: argument(1)?,
                    block: argument(2)?,
                    shared_bytes: argument(3),
                    arguments: arguments.get(first..),
                    ..request
                }
            }
            EntryPoint::Driver | EntryPoint::DriverInWorkItems => {
                let [mut grid, block] = [arguments.get(1..4)?, arguments.get(4..7)?].map(|sizes| {
                    self.construct_extent(Ty::Dim3, sizes, at)
                        .at((sizes[0].at.tokens().start..sizes[2].at.tokens().end).into())
                });
                if entry == EntryPoint::DriverInWorkItems {
                    let (items, sizes) = (self.axes(grid.value, at), self.axes(block.value, at));
                    let counts = std::array::from_fn(|axis| Int {
                        term: self.terms.ceiling_quotient(items[axis].term, sizes[axis].term),
                        ..items[axis]
                    });
                    grid.value = self.extent(Ty::Dim3, counts);
                }
                request = Request { grid, block, shared_bytes: argument(7), ..request };
            }
            EntryPoint::Configure => {
                request =
                    Request { kernel: Value::Void.at(at), block: argument(1)?, shared_bytes: argument(2), ..request }
            }
            EntryPoint::Config { position } => {
                let config = self.loaded(argument(position)?)?;
                let kernel = if position == 0 { argument(1)? } else { self.field(config.value, "func").at(at) };
                let arguments =
                    arguments.get(2..).filter(|_| matches!(call.name, "cudaLaunchKernelEx" | "hipLaunchKernelEx"));
                request = self.configured(config, Request { kernel, arguments, ..request });
            }
            EntryPoint::GraphNode => {
                let node = self.loaded(*arguments.last()?)?;
                let config = self.field(node.value, "kernel").at(node.at);
                let kernel = self.field(config.value, "func").at(at);
                if !matches!(kernel.value, Value::Function(_)) {
                    self.approach_launch(request.marker, at);
                    return Some(());
                }
                request = self.configured(config, Request { kernel, ..request });
            }
            EntryPoint::Configured => {
                request = self.configured(
                    argument(1)?,
                    Request { kernel: argument(2)?, arguments: arguments.get(3..), ..request },
                )
            }
            EntryPoint::Stub => {
                let (grid, block) = (argument(1)?, argument(2)?);
                request = Request {
                    grid,
                    block,
                    shared_bytes: argument(3),
                    arguments: arguments.get(4..),
                    api: self.api(),
                    ..request
                }
            }
            _ => return None,
        }
        self.launch(&request);
        Some(())
    }

    pub fn cuda_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let name = call
            .name
            .strip_prefix("cuda")
            .or(call.name.strip_prefix("hip"))
            .or(call.name.strip_prefix("cu"))
            .filter(|_| call.object.is_none());
        match (name, call.arguments) {
            _ if call.name == "HIP_KERNEL_NAME" => return call.arguments.first().map(|kernel| kernel.value),
            (Some("Malloc" | "MallocManaged" | "MallocAsync" | "MallocHost" | "HostAlloc"), [pointer, bytes, ..]) => {
                let place = self.target_of(pointer.value)?;
                let (ty, bytes) = (self.load(place).ty(), self.int(bytes.value, bytes.at).term);
                let memory = self.length_in(ty.element(), Memory::Allocated(bytes));
                let buffer = self.allocation(ty, memory, call.at);
                self.store(place, buffer);
                if matches!(name, Some("MallocManaged" | "MallocHost" | "HostAlloc")) {
                    self.runtime.note_managed(buffer);
                }
            }
            (Some("GraphLaunch"), _) => self.share_with_kernel(&[], call.at),
            (Some("HostGetDevicePointer"), [on_device, on_host, ..]) => {
                let place = self.target_of(on_device.value)?;
                self.store(place, self.decayed(*on_host));
            }
            (Some("FuncSetAttribute"), [kernel, attribute, bytes]) => {
                let raises_limit = self
                    .undefined_name(attribute.value)
                    .is_some_and(|name| name.to_lowercase().replace('_', "").contains("maxdynamicshared"));
                let (bytes, mut kernels) = (self.int(bytes.value, bytes.at).term, vec![kernel.value]);
                while let Some(kernel) = kernels.pop().filter(|_| raises_limit) {
                    if let Value::Either(either) = kernel {
                        kernels.extend(either.arms);
                    } else if let Some(name) = self.kernel_name(kernel) {
                        self.runtime.opted_in.push((name, bytes));
                    }
                }
            }
            // `driver.cuLaunchKernel(…)` goes through a table of the functions that were loaded.
            _ if call.object.is_some() && !self.is_site(call.at) => return None,
            _ => match EntryPoint::named(call.qualifier, call.name) {
                Some(entry) if entry != EntryPoint::Configured || self.is_site(call.at) => {
                    self.entry_point(entry, call)?
                }
                _ if matches!(call.qualifier, "cuda" | "cudax") => return self.configuration(call),
                _ => return None,
            },
        }
        Some(self.status(call))
    }

    /// A kernel opts in once, often in a function that this run never calls.
    pub fn is_opted_in(&self, kernel: Option<Atom>) -> bool {
        // A handle may stand for any kernel that has.
        let Some(kernel) = kernel else {
            let attributes =
                ["cudaFuncAttributeMaxDynamicSharedMemorySize", "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES"];
            return attributes.iter().any(|&name| self.decl().unit.mentioning(name.into()).next().is_some());
        };
        let mut setters = self.decl().unit.mentioning("cudaFuncAttributeMaxDynamicSharedMemorySize".into());
        let names_kernel = |setter: Decl<'a>| {
            !self.is_running(setter) && setter.code().any(|at| setter.chunk().word(at) == Some(kernel))
        };
        self.opted_bytes(kernel).is_some() || setters.any(names_kernel)
    }

    /// The most that this run has opted a kernel in to.
    pub fn opted_bytes(&self, kernel: Atom) -> Option<i128> {
        self.runtime
            .opted_in
            .iter()
            .filter(|(name, _)| *name == kernel)
            .map(|&(_, bytes)| self.terms.range(bytes).high)
            .max()
    }

    pub fn status(&mut self, call: &Call<'a, '_>) -> Value<'a> {
        self.call_unseen(Reason::Call(call.name.into()), &[], Ty::Unknown, call.at)
    }

    pub fn allocation(&mut self, ty: Ty<'a>, memory: Memory, at: At) -> Value<'a> {
        let opaque = self.opaque(ty, self.cause(Reason::Memory, at));
        if let Memory::Allocated(length) = memory
            && matches!(ty, Ty::Library(_))
        {
            self.unknowns.remember(
                &opaque,
                Key::Length,
                Value::Int(Int { term: length, ty: IntType::U64, trail: None }),
            );
        }
        self.realise(Opaque { memory, is_closed: true, ..opaque })
    }
}
