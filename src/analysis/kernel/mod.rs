//! Runs a kernel as one work-item with symbolic ids, and records what the rules on kernel bodies need.

mod accesses;
mod attributes;
mod barriers;
mod guesses;
mod ids;
mod local;
mod loose;
mod names;
mod nominal;
mod trace;

pub use local::LocalMemory;
pub use trace::ATOMIC_TARGET;

use super::Interpreter;
use super::eval::Frame;
use super::value::{Opaque, Ty, Value};
use crate::analysis::value::Handle;
use crate::domain::{Depends, Interval, Op, Query, Term};
use crate::facts::dataflow::Among;
use crate::facts::trace::Trace;
use crate::facts::{
    Barrier, Event, Gap, GivenCode, Ids, Kernel, Memory, Reason, Requirement, RequirementKind, Scope, Unread,
};
use crate::ir::{At, Base, Signature, Type};
use crate::limits::Limit;
use crate::limits::analysis::SHARE_OF_HOST;
use crate::report::Api;
use crate::semantics::kernel_id;
use crate::source::Span;

pub struct DeviceRun {
    pub kernel: Kernel,
    pub block: [Term; 3],
    pub grid: [Term; 3],
    /// The rank of a SYCL range, once the launch or the kernel has told it.
    pub rank: Option<usize>,
    /// The frame of its launch, as a count of its callers.
    launch_frame: usize,
    /// The kernel's own frame, as a count of its callers, once it has been entered.
    frame: Option<usize>,
    /// Its name, or the head of its lambda or region.
    head: Option<Span>,
    is_hierarchical: bool,
    first_condition: usize,
    first_exit: usize,
    /// The candidates of undecided calls that need not be read again.
    guessed: rustc_hash::FxHashSet<usize>,
    /// Whether each item that touches local memory says `volatile`.
    volatile_items: rustc_hash::FxHashMap<usize, bool>,
    /// Where each element that a reference is bound to was named, and through which call, by its buffer and index.
    bound_elements: rustc_hash::FxHashMap<(u32, Term), (Span, Option<Span>)>,
    /// The conditions that hold by an assertion, and not by a branch.
    pub asserted: Vec<Term>,
    /// The target of the assignment that is storing.
    assignment: Option<At>,
}

impl<'a> Interpreter<'a> {
    pub fn is_on_device(&self) -> bool {
        self.device.is_some()
    }

    /// Runs a kernel under a launch's sizes, and leaves the host's state as it was.
    pub fn run_kernel(
        &mut self,
        grid: [Term; 3],
        block: [Term; 3],
        rank: Option<usize>,
        enter: impl FnOnce(&mut Self),
    ) -> Option<Kernel> {
        if self.is_on_device() {
            return None;
        }
        let (mark, was_alive, first_exit) = (self.state.mark(), self.state.is_alive(), self.state.exits().len());
        let (mut conditions, counts) = (Vec::new(), self.counts_to_try(grid));
        let grid = counts.unwrap_or(grid);
        let mut ids_below = |counts: [Term; 3], flag: Depends, most: i128| {
            std::array::from_fn(|axis| {
                let id = self.terms.symbol(
                    Interval::new(0, self.terms.value(counts[axis]).unwrap_or(most).max(1) - 1),
                    flag.on_axis(axis),
                );
                conditions.push(self.terms.less(id, counts[axis]));
                id
            })
        };
        let (local, group) =
            (ids_below(block, Depends::LOCAL_X, 1024), ids_below(grid, Depends::GROUP_X, i32::MAX.into()));
        let ids = Ids {
            local,
            group,
            lane: self.terms.symbol(Interval::new(0, 127), Depends::LANE),
            sub_group: self.terms.symbol(Interval::new(0, 1023), Depends::SUB_GROUP_ID),
            device_width: self.terms.device(Query::SubGroupSize),
        };
        conditions.retain(|&condition| self.terms.value(condition).is_none());
        conditions.iter().for_each(|&condition| self.assume(condition));
        let (requirements, events) = Default::default();
        let kernel = Kernel {
            name: None,
            functor: None,
            heads: Vec::new(),
            editable_head: None,
            ids,
            conditions,
            requirements,
            events,
            names: Vec::new(),
            loop_heads: Vec::new(),
            last_term: ids.sub_group,
            trace: Trace { counts, ..Trace::default() },
            ids_read: Depends::empty(),
            unread: None,
            architecture_test: None,
            is_explicit_simd: false,
            axes_asked: [false; 3],
            stores: false,
            has_unchecked_doubles: false,
            reads_group_id: false,
            reads_group_count: false,
            uses_group_algorithms: false,
            reads_sub_group_width: false,
            asserted_width: None,
            tile_exchange: None,
            given_code: None,
            literals: Default::default(),
            host_arithmetic: std::mem::take(&mut self.facts.recent_arithmetic),
        };
        self.device = Some(Box::new(DeviceRun {
            kernel,
            block,
            grid,
            rank,
            launch_frame: self.call_depth(),
            frame: None,
            head: None,
            is_hierarchical: false,
            first_condition: self.state.path().len(),
            first_exit,
            guessed: Default::default(),
            volatile_items: Default::default(),
            bound_elements: Default::default(),
            assignment: None,
            asserted: Vec::new(),
        }));
        let finished = self.apart(Limit::KernelWork, SHARE_OF_HOST, enter);
        self.state.rewind(mark);
        self.state.drop_exits(first_exit);
        self.state.set_alive(was_alive);
        let run = self.device.take().filter(|run| run.frame.is_some())?;
        let cut_short = run.head.zip(finished.err()).map(|(span, limit)| Unread { gap: Gap::Limit(limit), span });
        let (unread, last_term) = (cut_short.or(run.kernel.unread), self.terms.either());
        let has_unchecked_doubles = run.kernel.doubles().next().is_some() && !self.has_asked_for_fp64();
        Some(Kernel { unread, last_term, has_unchecked_doubles, literals: self.take_inner_sizes(), ..run.kernel })
    }

    /// Whether a call made now is the host's, on the way into a kernel: a constructor that converts an argument, a
    /// default argument, or a constant in the kernel's signature.
    pub fn is_preparing_kernel(&self) -> bool {
        self.device.as_ref().is_some_and(|run| run.frame.is_none() && self.call_depth() > run.launch_frame)
    }

    pub fn on_host<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let device = self.device.take();
        let result = work(self);
        self.device = device;
        result
    }

    /// The frames of what the kernel has called, outermost first.
    fn kernel_callees(&self) -> impl Iterator<Item = &Frame<'a>> {
        let own = self.device.as_ref().and_then(|run| run.frame);
        self.frames().rev().skip(own.map_or(usize::MAX, |own| own + 1))
    }

    /// Reads the attributes of the first function that a kernel's run enters.
    pub fn enter_kernel(&mut self, signature: &'a Signature, lambda_head: Option<At>) {
        let decl = self.decl();
        let Some(run) = &mut self.device else { return };
        if run.frame.is_none() || lambda_head.is_some() || decl.name() == "operator()" {
            let id = kernel_id(decl.chunk(), lambda_head.unwrap_or(decl.at()));
            run.kernel.heads.extend((!run.kernel.heads.contains(&id)).then_some(id));
        }
        if run.frame.is_some() {
            return;
        }
        let rank = signature.parameters.first().and_then(|item| self.rank_of(&item.ty));
        let is_hierarchical =
            signature.parameters.first().is_some_and(|first| matches!(self.ty(&first.ty), Ty::Handle(Handle::Group)));
        self.device.iter_mut().for_each(|run| {
            (run.rank, run.is_hierarchical) = (rank.filter(|_| is_hierarchical).or(run.rank).or(rank), is_hierarchical)
        });
        let mut requirements = self.requirements(&signature.attributes);
        if lambda_head.is_none() {
            requirements.extend(self.declared_requirements(decl));
        }
        let place = self.span(lambda_head.unwrap_or(self.decl().at()));
        let is_explicit_simd = signature
            .attributes
            .iter()
            .any(|attribute| matches!(attribute.name.as_str(), "sycl_explicit_simd" | "SYCL_ESIMD_KERNEL"));
        // It comes last, so that the kernel's own attribute or property wins.
        if let Some(default) = self.decl().unit.sycl.sub_group_size.filter(|_| !is_explicit_simd) {
            let values = vec![self.terms.constant(default.into())];
            requirements.push(Requirement {
                kind: RequirementKind::SubGroupSize,
                values,
                span: place,
                trail: Vec::new(),
            });
        }
        let (head, callers, name) =
            (lambda_head.and_then(|head| self.spot(head).editable_span()), self.call_depth(), self.decl().name());
        let functor = self.decl().owner().filter(|_| name == "operator()" && lambda_head.is_none()).map(|it| it.name());
        if let Some(run) = &mut self.device {
            run.kernel.functor = functor;
            (run.frame, run.head) = (Some(callers), Some(place));
            run.kernel.requirements.extend(requirements);
            run.kernel.is_explicit_simd = is_explicit_simd;
            (run.kernel.editable_head, run.kernel.name) = (head, lambda_head.is_none().then_some(name));
        }
    }

    /// Takes the next function that is entered for the kernel. Returns whether one is being run.
    pub fn restart_kernel(&mut self) -> bool {
        let depth = self.call_depth();
        self.device.as_mut().map(|run| (run.launch_frame, run.frame) = (depth, None)).is_some()
    }

    /// Whether the running code is a hierarchical kernel's own, whose variables the whole group shares.
    pub fn is_at_group_scope(&self) -> bool {
        self.device.as_ref().is_some_and(|run| run.is_hierarchical && run.frame == Some(self.call_depth()))
    }

    /// That of `nd_item<2>` and its kin.
    fn rank_of(&mut self, item: &'a Type) -> Option<usize> {
        let Base::Named(path) = &item.base else { return None };
        let is_item = matches!(path.last.name.as_str(), "nd_item" | "item" | "id" | "group");
        let &[Value::Int(rank)] = self.template_arguments(&path.last) else { return None };
        self.terms.value(rank.term).filter(|rank| is_item && (1..=3).contains(rank)).map(|rank| rank as usize)
    }

    /// Marks the running code itself as the kernel, as an OpenMP region is.
    pub fn enter_region(&mut self, at: At) {
        let (callers, head) = (self.call_depth(), self.span(at));
        self.device.iter_mut().for_each(|run| (run.frame, run.head) = (Some(callers), Some(head)));
    }

    pub fn record_event(&mut self, event: Event) {
        if let Some(run) = self.device.as_mut().filter(|_| self.state.is_alive()) {
            let is_about_lanes =
                matches!(event, Event::Lanes(..) | Event::Barrier(Barrier { scope: Scope::NamedLanes, .. }));
            run.kernel.events.push(event);
            if is_about_lanes {
                self.record_wait(Scope::NamedLanes, None);
                self.note_exchange(Among::SubGroup);
            }
        }
    }

    pub fn lose_sight_of_kernel(&mut self, gap: Gap, at: At) {
        let spot = self.spot(at);
        if let Some(run) = &mut self.device {
            run.kernel.unread.get_or_insert_with(|| Unread { gap, span: spot.span() });
        }
        // In SYCL a callee needs its group for a barrier, and its call tells whether it has that.
        if self.api() != Api::Sycl || !matches!(gap, Gap::Call(_)) {
            self.record_wait(Scope::Group, None);
        }
    }

    /// Notes a callee, or the object of a call, that a kernel's run does not have.
    pub fn miss_callee(&mut self, callee: Value<'a>, kind: GivenCode) {
        let given = self.depends(callee).contains(Depends::PARAMETER).then_some(kind);
        self.device.iter_mut().for_each(|run| run.kernel.given_code = run.kernel.given_code.max(given));
    }

    /// Whether a place lies in the kernel or in one of the functions that it is in the middle of.
    pub fn is_kernel_code(&self, span: Span) -> bool {
        let mut own = self.frames().take(self.kernel_callees().count() + 1);
        own.any(|frame| frame.decl.chunk().outer_span(frame.decl.code()).contains(span))
    }

    /// The call in the kernel's own body through which the running function was reached.
    fn call_in_kernel(&self) -> Option<Span> {
        self.kernel_callees().next()?.call.map(|call| call.span())
    }

    pub fn note_tiling(&mut self, op: Op, id: Term, amount: Term, at: At) {
        let (Some(run), Some(amount), depends) = (&self.device, self.terms.value(amount), self.terms.depends(amount))
        else {
            return;
        };
        let tile = match op {
            Op::Div | Op::Rem => amount,
            Op::BitAnd => amount + 1,
            Op::Shr if (0..8).contains(&amount) => 1 << amount,
            _ => return,
        };
        let is_id = || {
            !self.terms.depends(id).contains(Depends::LOOP)
                && self
                    .terms
                    .polynomial(id)
                    .monomials()
                    .any(|(atoms, scale)| scale == 1 && atoms == [run.kernel.ids.local[0]])
        };
        if self.terms.depends(id).contains(Depends::LOCAL_X) && !depends.contains(Depends::SUB_GROUP_WIDTH) && is_id() {
            self.record_event(Event::Tiling(tile, self.span(at)));
        }
    }

    pub fn local_buffer(&mut self, ty: Ty<'a>, at: At) -> Value<'a> {
        let opaque = self.opaque(ty, self.cause(Reason::Memory, at));
        self.realise(Opaque { memory: Memory::Local, ..opaque })
    }

    pub fn shared_variable(&mut self, ty: Ty<'a>, at: At, is_dynamic: bool) -> Value<'a> {
        if !is_dynamic {
            let allocation = self.allocation_of(ty, at);
            // A function has one copy of its shared variables, however often it is called.
            if self
                .device
                .as_ref()
                .is_some_and(|run| run.kernel.allocations().all(|other| other.span != allocation.span))
            {
                self.record_event(Event::Allocation(allocation));
            }
        }
        let ty = self.followed_type(ty);
        // Whichever work-item wrote a shared scalar, all read the same.
        self.local_buffer(if ty.is_scalar() { Ty::Unknown } else { ty }, at)
    }
}
