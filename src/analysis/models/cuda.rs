//! Launches and allocations in CUDA and HIP.

use ustr::Ustr;

use super::Call;
use crate::analysis::Interpreter;
use crate::analysis::eval::{Invocation, Role};
use crate::analysis::summary::Marker;
use crate::analysis::value::{Int, Key, Opaque, Operand, Ty, Value};
use crate::facts::{Allocation, Memory, Reason};
use crate::ir::{At, Expr};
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

    pub fn chevrons(
        &mut self,
        kernel: &'a Expr,
        sizes: &'a [Expr],
        arguments: &'a [Expr],
        chevrons: At,
        at: At,
    ) -> Value<'a> {
        let (kernel, sizes, arguments) = (self.operand(kernel), self.operands(sizes), self.operands(arguments));
        if let [grid, block, ref rest @ ..] = sizes[..] {
            let (api, marker) = (self.cuda_api(), Marker::At(chevrons.tokens().start));
            self.launch(&Request {
                kernel,
                grid,
                block,
                shared_bytes: rest.first().copied(),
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
                this.launch(&Request { kernel: either.arms[usize::from(!holds)].at(kernel.at), ..*request });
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
        request.arguments.into_iter().flatten().for_each(|argument| self.share_with_kernel(argument.value, at));
        let Some(approach) = self.approach_launch(request.marker, at) else { return };
        let [grid, block] =
            [request.grid, request.block].map(|size| self.convert(size.value, Ty::Dim3, size.at).at(size.at));
        let mut instance = self.instance(grid, block);
        instance.is_module_launch = request.is_module_launch;
        if let Some(bytes) = request.shared_bytes {
            let int = self.int(bytes.value, bytes.at);
            let allocation =
                Allocation { bytes: Some(int.term), span: self.span(bytes.at), trail: self.labels([int.trail]) };
            instance.local_memory.extend((self.terms.value(int.term) != Some(0)).then_some(allocation));
        }
        let sighting = self.sight(approach, instance, request.api);
        let arguments = request.arguments.unwrap_or_default();
        self.attach_kernel(sighting, kernel, arguments, |this, instance| {
            this.run_kernel(instance.grid.axes, instance.block.axes, Some(3), |this| {
                let Value::Function(function) = kernel.value else { return };
                let count = function.overloads.first().map_or(0, |decl| decl.declared().signature.parameters.len());
                let unknown: Vec<Operand> =
                    (0..count).map(|_| this.unknown(Ty::Unknown, Reason::Memory, at).at(at)).collect();
                this.call_function(&Invocation::of(function, request.arguments.unwrap_or(&unknown), at));
            })
        });
    }

    /// A kernel may write the memory that the host shares with it.
    pub(super) fn share_with_kernel(&mut self, given: Value<'a>, at: At) {
        if matches!(given, Value::Unknown(_) | Value::Pointer(_)) {
            self.hand_over(given, self.cause(Reason::Memory, at));
        }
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
                let pointer = argument(position)?;
                let config = self.target_of(pointer.value).map(|place| self.load(place))?;
                let is_driver = !call.name.starts_with("cuda") && !call.name.starts_with("hip");
                let [grid, block] = ["gridDim", "blockDim"].map(|name| match is_driver {
                    true => {
                        let sizes =
                            ["X", "Y", "Z"].map(|axis| self.field(config, &format!("{name}{axis}")).at(pointer.at));
                        self.construct_extent(Ty::Dim3, &sizes, at)
                    }
                    false => self.field(config, name),
                });
                let shared =
                    self.field(config, if position == 0 && !is_driver { "dynamicSmemBytes" } else { "sharedMemBytes" });
                let kernel = if position == 0 { argument(1)? } else { self.field(config, "func").at(at) };
                let arguments = arguments.get(2..).filter(|_| call.name == "cudaLaunchKernelEx");
                request = Request {
                    kernel,
                    grid: grid.at(pointer.at),
                    block: block.at(pointer.at),
                    shared_bytes: Some(shared.at(pointer.at)),
                    arguments,
                    ..request
                };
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
            (Some("Malloc" | "MallocManaged" | "MallocAsync" | "MallocHost"), [pointer, bytes, ..]) => {
                let place = self.target_of(pointer.value)?;
                let (ty, bytes) = (self.load(place).ty(), self.int(bytes.value, bytes.at).term);
                let memory = self.length_in(ty.element(), Memory::Allocated(bytes));
                let buffer = self.allocation(ty, memory, call.at);
                self.store(place, buffer);
            }
            (Some("FuncSetAttribute"), [kernel, attribute, _]) => {
                let raises_limit = self
                    .undefined_name(attribute.value)
                    .is_some_and(|name| name.to_lowercase().replace('_', "").contains("maxdynamicshared"));
                let name = self.kernel_name(kernel.value).filter(|_| raises_limit);
                self.runtime.opted_in.extend(name);
            }
            (Some(_), _) => self.entry_point(EntryPoint::named("", call.name)?, call)?,
            _ => return None,
        }
        Some(self.status(call))
    }

    /// A kernel opts in once, often in a function that this run never calls.
    pub fn is_opted_in(&self, kernel: Ustr) -> bool {
        let mut setters = self.decl().unit.mentioning("cudaFuncAttributeMaxDynamicSharedMemorySize".into());
        let names_kernel = |setter: Decl| {
            !self.frames().any(|frame| frame.decl.is(setter))
                && setter.code().any(|at| setter.chunk().word(at) == Some(kernel))
        };
        self.runtime.opted_in.contains(&kernel) || setters.any(names_kernel)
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
                Value::Int(Int { term: length, ty: crate::domain::IntType::U64, trail: None }),
            );
        }
        self.realise(Opaque { memory, is_closed: true, ..opaque })
    }
}
