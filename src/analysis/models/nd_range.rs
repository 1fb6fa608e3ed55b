//! SYCL's `nd_range` and the `parallel_for` that takes it.
//!
//! The launch stands at the `nd_range` while the function that built it is running. One that a helper returns is a
//! launch at each `parallel_for` that takes it, and so is one that a conversion builds.

use super::Call;
use crate::analysis::Interpreter;
use crate::analysis::eval::Role;
use crate::analysis::summary::Marker;
use crate::analysis::value::{Int, Key, Operand, Record, Ty, Value};
use crate::domain::Depends;
use crate::facts::Allocation;
use crate::facts::{Instance, Reason, Size};
use crate::ir::At;
use crate::report::{Api, Former, Label};
use crate::semantics::is_kernel_function;
use crate::source::Span;

/// Where an `nd_range` came from.
#[derive(Clone, Copy)]
pub struct Built {
    /// The serial number of the frame that built it.
    builder: u32,
    place: Former,
    /// Its global and its local range.
    sizes: [Span; 2],
    observation: Option<u32>,
    /// The code names its type there, and does not leave it to a conversion: `launch(queue, {global, local})`
    is_spelled: bool,
}

/// What a kernel's first parameter says about its launch.
#[derive(PartialEq, Eq)]
enum Takes {
    NdItem,
    Other,
    Unknown,
}

impl<'a> Interpreter<'a> {
    pub fn construct_nd_range(&mut self, rank: u8, sizes: [Operand<'a>; 2], at: At) -> Value<'a> {
        let is_block_a_number = matches!(sizes[1].value, Value::Int(_));
        let sizes @ [global, local] = sizes.map(|size| self.convert(size.value, Ty::Range(rank), size.at).at(size.at));
        let own_rank = |size: &Operand| if let Ty::Range(own @ 1..) = size.value.ty() { Some(own) } else { None };
        let rank = sizes.iter().find_map(own_rank).unwrap_or(rank);
        let observation = self.approach_launch(Marker::EndOf(at), at).map(|approach| {
            let mut instance = self.nd_instance(rank, sizes, at);
            instance.is_block_a_number = is_block_a_number;
            self.sight(approach, instance, Api::Sycl)
        });
        let identity = self.opaque(Ty::NdRange(rank), self.cause(Reason::Memory, at));
        let place = Former { span: self.spot(at).outer_span(), function: self.decl().name() };
        let is_spelled = self.decl().sites().any(|site| site.tokens.end == at.tokens().end);
        let (builder, spans) = (self.frame().serial, sizes.map(|size| self.span(size.at)));
        let built = Built { builder, place, sizes: spans, observation, is_spelled };
        self.runtime.nd_ranges.insert(identity.id, built);
        let fields = [(Key::Field("global".into()), global.value), (Key::Field("local".into()), local.value)];
        self.record(Ty::NdRange(rank), &fields, Value::Unknown(self.keep(identity)))
    }

    fn nd_instance(&mut self, rank: u8, [global, local]: [Operand<'a>; 2], at: At) -> Instance {
        let (items, sizes) = (self.axes(global.value, at), self.axes(local.value, at));
        let counts = std::array::from_fn(|axis| Int {
            term: self.terms.exact_quotient(items[axis].term, sizes[axis].term),
            ..items[axis]
        });
        let mut instance = self.instance(self.extent(Ty::Range(3), counts).at(global.at), local);
        instance.global = Some(Size { axes: items.map(|items| items.term), ..instance.grid.clone() });
        instance.rank = (rank > 0).then_some(rank.into());
        instance
    }

    fn built(&self, range: Value<'a>) -> Option<Built> {
        let Value::Record(Record { ty: Ty::NdRange(_), rest: Value::Unknown(identity), .. }) = range else {
            return None;
        };
        self.runtime.nd_ranges.get(&identity.id).copied()
    }

    pub fn observation_of_range(&self, range: Value<'a>) -> Option<u32> {
        self.built(range)?.observation
    }

    pub fn is_observed_range(&self, value: Value<'a>) -> bool {
        self.observation_of_range(value).is_some()
    }

    fn takes(&self, kernel: Value<'a>) -> Takes {
        let is_nd = match (kernel, kernel.ty()) {
            (Value::Closure(closure), _) => match closure.lambda.signature.parameters.first() {
                Some(item) if matches!(item.ty.base, crate::ir::Base::Auto) => return Takes::Unknown,
                _ => closure.lambda.head.tokens().any(|at| closure.home.chunk().text(at) == "nd_item"),
            },
            (_, Ty::Class(class)) if class.decl.member("operator()".into()).any(|call| call.has_body()) => {
                class.decl.member("operator()".into()).any(is_kernel_function)
            }
            _ => return Takes::Unknown,
        };
        if is_nd { Takes::NdItem } else { Takes::Other }
    }

    pub(super) fn parallel_for(&mut self, call: &Call<'a, '_>) -> Option<()> {
        let is_callable = |argument: &&Operand| {
            matches!(argument.value, Value::Closure(_) | Value::Function(_))
                || matches!(argument.value.ty(), Ty::Class(_))
        };
        // A free function's own arguments follow it.
        let function = call.arguments.iter().find(|argument| matches!(argument.value, Value::Function(_)));
        let kernel = *function.or(call.arguments.iter().skip(1).rev().find(is_callable)).or(call.arguments.last())?;
        // The wrapper that dpct's launcher calls is run as the kernel, and hands over to the real one here.
        if self.undefined_name(call.arguments[0].value).is_some_and(|name| name == "_nr") {
            if self.restart_kernel() {
                self.enter_sycl_kernel(kernel, call);
            }
            self.approach_launch(Marker::Submit(call.arguments[0].at.tokens().end), call.at);
            return Some(());
        }
        let typed = call.arguments.iter().find(|argument| matches!(argument.value.ty(), Ty::NdRange(_)));
        let first = typed.or(call.arguments.get(usize::from(call.name == "nd_launch"))).copied()?;
        let is_untyped = matches!(first.value.ty(), Ty::Unknown | Ty::Open(_) | Ty::Library(_) | Ty::Class(_));
        match first.value {
            _ if typed.is_some() => self.submit(first, kernel, call),
            // `parallel_for({global, local}, …)`
            Value::Record(Record { ty: Ty::Unknown, fields: [(_, global), (_, local)], .. })
                if self.takes(kernel.value) == Takes::NdItem || matches!(local.ty(), Ty::Range(_)) =>
            {
                let range = self.nd_range_of_list([global, local].map(|size| size.at(first.at)));
                self.submit(range.at(first.at), kernel, call)
            }
            _ if call.name != "single_task" && is_untyped && self.takes(kernel.value) == Takes::NdItem => {
                let range = self.convert(first.value, Ty::NdRange(0), first.at);
                self.submit(range.at(first.at), kernel, call)
            }
            _ => self.submit_range(first, kernel, call),
        }
        self.share_with_kernel(call.arguments, call.at);
        if let Value::Closure(closure) = kernel.value {
            self.task.note_called(closure);
        }
        Some(())
    }

    pub(super) fn nd_range_of_list(&mut self, sizes: [Operand<'a>; 2]) -> Value<'a> {
        let [global, local] = sizes.map(|size| self.convert(size.value, Ty::Range(0), size.at));
        let ty = Ty::NdRange(if let Ty::Range(rank) = local.ty() { rank } else { 0 });
        self.record(ty, &[(Key::Field("global".into()), global), (Key::Field("local".into()), local)], Value::Unset(ty))
    }

    /// A kernel over a plain `range`, or a `single_task`.
    fn submit_range(&mut self, range: Operand<'a>, kernel: Operand<'a>, call: &Call<'a, '_>) {
        let approach = self.approach_launch(Marker::Submit(range.at.tokens().end), call.at);
        let is_sized = matches!(range.value.ty(), Ty::Range(_) | Ty::Int(_));
        let may_be_nd_range = !is_sized && call.name != "single_task" && self.takes(kernel.value) == Takes::Unknown;
        if let Some(approach) =
            approach.clone().filter(|_| may_be_nd_range && self.depends(range.value).contains(Depends::ARGUMENT))
        {
            self.ask_callers(approach);
        }
        if self.may_observe() && self.is_in_subject() && !self.task.enters_dead_code() {
            let size = is_sized.then(|| self.size(range.value, range.at));
            let callee = call.at.tokens().start..range.at.tokens().end.min(kernel.at.tokens().start);
            if let Some(found) = self.range_kernel(size, callee.into(), |this| this.enter_sycl_kernel(kernel, call)) {
                self.observe_range_kernel(found, approach);
            }
        }
    }

    pub(super) fn submit(&mut self, range: Operand<'a>, kernel: Operand<'a>, call: &Call<'a, '_>) {
        for (chosen, is_range) in [(range, true), (kernel, false)] {
            let Value::Either(either) = chosen.value else { continue };
            if self.frame().role != Role::Helper && self.budget.tick() {
                self.fork(either.condition, call.at, |this, holds| {
                    let arm = either.arms[usize::from(!holds)].at(chosen.at);
                    if is_range {
                        this.submit(arm, kernel, call)
                    } else {
                        this.submit(range, arm, call)
                    }
                    Value::Void
                });
                return;
            }
        }
        let Some(id) = self.sight_submission(range, call) else { return };
        let tag = call.templates.first().and_then(|&tag| match self.as_type(tag) {
            Ty::Class(class) => Some(class.decl.name()),
            _ => self.kernel_name(tag),
        });
        let (mut accessors, name) = (self.runtime.local_accessors.clone(), self.kernel_name(kernel.value));
        if let Some(bytes) = self.scratch_bytes(range.value).map(|bytes| self.int(bytes, range.at)) {
            accessors.push(Allocation {
                bytes: Some(bytes.term),
                nominal_bytes: Some(bytes.term),
                span: self.span(range.at),
                trail: self.labels([bytes.trail]),
            });
        }
        if let Some(launch) = self.sighting(id) {
            let instance = &mut launch.instance;
            (instance.local_memory, instance.kernel_name, instance.kernel_tag) = (accessors, name.or(tag), tag);
        }
        let given = if matches!(kernel.value, Value::Function(_)) { call.arguments } else { &[] };
        self.attach_kernel(id, kernel, given, |this, instance| {
            this.run_kernel(instance.grid.axes, instance.block.axes, instance.rank, |this| {
                this.enter_sycl_kernel(kernel, call)
            })
        });
    }

    /// The observation that a `parallel_for` gives its kernel to.
    fn sight_submission(&mut self, range: Operand<'a>, call: &Call<'a, '_>) -> Option<u32> {
        let (approach, built) =
            (self.approach_launch(Marker::Submit(range.at.tokens().end), call.at), self.built(range.value));
        let is_the_launch = |built: &Built| {
            (built.is_spelled || built.observation.is_some())
                && self.frames().any(|frame| frame.serial == built.builder)
        };
        if let Some(built) = built.filter(is_the_launch) {
            let id = self.unsubmitted(built.observation?)?;
            let label = Label::new(self.span((call.at.tokens().start..range.at.tokens().end).into()), "submitted here");
            self.sighting(id)?.instance.submission = Some(label);
            return Some(id);
        }
        built.and_then(|built| built.observation).into_iter().for_each(|id| self.withdraw(id));
        let (approach, Ty::NdRange(rank)) = (approach?, range.value.ty()) else { return None };
        let sizes = ["global", "local"].map(|name| self.field(range.value, name).at(range.at));
        let mut instance = self.nd_instance(rank, sizes, range.at);
        if let Some(Built { place, sizes: [global, local], .. }) = built {
            (instance.grid.span, instance.block.span, instance.former) = (global, local, Some(place));
            instance.global.iter_mut().for_each(|items| items.span = global);
        }
        Some(self.sight(approach, instance, Api::Sycl))
    }
}
