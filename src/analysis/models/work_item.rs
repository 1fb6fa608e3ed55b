//! What a kernel can ask and do: ids, barriers, shuffles and votes, in CUDA, HIP and SYCL.

use super::Call;
use crate::analysis::Interpreter;
use crate::analysis::value::{Handle, Int, Key, Opaque, Operand, Ty, Value};
use crate::domain::{Depends, IntType, Interval, Node, Op, Query, Solver, Term};
use crate::facts::dataflow::Among;
use crate::facts::{Barrier, Event, LaneUse, Reason, Scope, Shuffle};
use crate::ir::At;
use crate::report::Api;

type PerAxis<'a> = fn(&mut Interpreter<'a>, usize) -> Int<'a>;

impl<'a> Interpreter<'a> {
    /// A project's class may derive from one.
    fn handle_of(&mut self, value: Value<'a>) -> Option<Handle> {
        let ty = if let Ty::Class(class) = value.ty() { self.unseen_base(class)? } else { value.ty() };
        if let Ty::Handle(handle) = ty { Some(handle) } else { None }
    }

    fn per_axis(&mut self, of: PerAxis<'a>, ty: Ty<'a>) -> Value<'a> {
        let member = if matches!(ty, Ty::Dim3) { IntType::U32 } else { IntType::U64 };
        let axes = [0, 1, 2].map(|axis| Int { ty: member, ..of(self, axis) });
        self.extent(ty, axes)
    }

    pub fn work_item_name(&mut self, name: &str) -> Option<Value<'a>> {
        let hip = name.strip_prefix("hip").and_then(|rest| rest.split_once('_'));
        let of: PerAxis = match hip.map_or(name, |(variable, _)| variable) {
            "threadIdx" | "ThreadIdx" => Self::local_id,
            "blockIdx" | "BlockIdx" => Self::group_id,
            "blockDim" | "BlockDim" => Self::group_size,
            "gridDim" | "GridDim" => Self::group_count,
            "warpSize" => return Some(Value::Int(self.sub_group_width())),
            _ => return None,
        };
        let all = self.per_axis(of, Ty::Dim3);
        Some(hip.map_or(all, |(_, axis)| self.field(all, axis)))
    }

    fn along(&mut self, of: PerAxis<'a>, index: Option<Operand<'a>>) -> Value<'a> {
        let rank = self.device.as_ref().and_then(|run| run.rank).unwrap_or(3);
        let Some(index) = index else {
            // Any axis of an id may be read later, while `get_local_range()` has no id at all.
            for axis in 0..3 {
                let term = of(self, axis).term;
                self.note_ids(self.terms.depends(term) & (Depends::LOCAL | Depends::GROUP));
            }
            return self.per_axis(of, Ty::Range(rank as u8));
        };
        let position = self.int(index.value, index.at).term;
        match self.axis_of(rank, position) {
            Some(axis) => {
                self.device.iter_mut().for_each(|run| run.kernel.axes_asked[axis] = true);
                Value::Int(of(self, axis))
            }
            None => {
                self.note_ids(Depends::LOCAL | Depends::GROUP);
                self.unknown(Ty::Int(IntType::U64), Reason::Runtime, index.at)
            }
        }
    }

    pub fn item_element(&mut self, index: Operand<'a>) -> Value<'a> {
        self.along(Self::global_id, Some(index))
    }

    fn handle(&mut self, handle: Handle, call: &Call<'a, '_>) -> Value<'a> {
        self.unknown(Ty::Handle(handle), Reason::Runtime, call.at)
    }

    fn handle_method(&mut self, handle: Handle, call: &Call<'a, '_>) -> Option<Value<'a>> {
        use Handle::{Grid, Group, Item, SubGroup, Tile};
        let index = call.arguments.first().copied();
        let int = match (handle, call.name) {
            (Item, "get_group") if index.is_none() => return Some(self.handle(Group, call)),
            (Item, "get_sub_group") => return Some(self.handle(SubGroup, call)),
            (Item, "get_global_id" | "get_id") => return Some(self.along(Self::global_id, index)),
            (Item, "get_global_range" | "get_range") => return Some(self.along(Self::global_size, index)),
            (Item | Group, "get_local_id") => return Some(self.along(Self::local_id, index)),
            (Item | Group, "get_local_range") => return Some(self.along(Self::group_size, index)),
            (Item | Group, "get_group" | "get_group_id" | "get_id") => return Some(self.along(Self::group_id, index)),
            (Item | Group, "get_group_range") => return Some(self.along(Self::group_count, index)),
            (Group, "thread_index") => return Some(self.per_axis(Self::local_id, Ty::Dim3)),
            (Group, "group_index") => return Some(self.per_axis(Self::group_id, Ty::Dim3)),
            (Item, "get_global_linear_id" | "get_linear_id") | (Grid, "thread_rank") => {
                self.linear(Some(Self::global_id), |this, axis| {
                    let (count, size) = (this.id_bound(axis), this.group_size(axis));
                    this.scaled(count, size, None)
                })
            }
            (Item | Group, "get_local_linear_id" | "thread_rank") => {
                self.linear(Some(Self::local_id), Self::group_size)
            }
            (Item | Group, "get_group_linear_id") => self.linear(Some(Self::group_id), Self::id_bound),
            (Group, "get_local_linear_range" | "size" | "num_threads") => self.linear(None, Self::group_size),
            (Grid, "size" | "num_threads") => self.linear(None, Self::global_size),
            (SubGroup, "get_local_id" | "get_local_linear_id") => self.lane(),
            (SubGroup, "get_group_id" | "get_group_linear_id") => self.sub_group_id(),
            (SubGroup, "get_local_range" | "get_max_local_range" | "get_local_linear_range") => self.sub_group_width(),
            (SubGroup, "get_group_range" | "get_group_linear_range") => {
                let (items, width) = (self.linear(None, Self::group_size), self.sub_group_width());
                Int { term: self.terms.ceiling_quotient(items.term, width.term), ..width }
            }
            (Group | SubGroup, "leader") => {
                let (id, zero) = (
                    if handle == Group { self.linear(Some(Self::local_id), Self::group_size) } else { self.lane() },
                    self.terms.constant(0),
                );
                Int { term: self.terms.equal(id.term, zero), ty: IntType::BOOL, trail: None }
            }
            (_, "barrier" | "sync") => return Some(self.synchronise(handle, call)),
            (SubGroup, "shuffle" | "shuffle_down" | "shuffle_up" | "shuffle_xor") => {
                return self.shuffle(call.arguments, None, call);
            }
            (Group, "parallel_for_work_item") => {
                let item = self.handle(Item, call).at(call.at);
                self.call_value(*call.arguments.last()?, &[item], call.at);
                return Some(self.synchronise(Group, call));
            }
            (Tile, _) if let Some(answer) = self.ask_tile(call) => answer,
            (Tile, _) => {
                self.note_tile_exchange(call.object?.value, call.at);
                return Some(self.same_type_as(index, call));
            }
            _ => return None,
        };
        let is_id = handle == SubGroup
            && matches!(
                call.name,
                "get_local_id" | "get_group_id" | "get_local_range" | "get_max_local_range" | "get_group_range"
            );
        Some(if is_id {
            self.construct_extent(Ty::Range(1), &[Value::Int(int).at(call.at)], call.at)
        } else {
            Value::Int(int)
        })
    }

    /// A block is cut into tiles in the order of its linear ids.
    fn ask_tile(&mut self, call: &Call<'a, '_>) -> Option<Int<'a>> {
        let Value::Unknown(tile) = call.object?.value else { return None };
        let Value::Int(size) = self.unknowns.part(tile, Key::Length)? else { return None };
        let op = match call.name {
            "size" | "num_threads" => return Some(size),
            "thread_rank" => Op::Rem,
            "meta_group_rank" => Op::Div,
            "meta_group_size" => {
                let items = self.linear(None, Self::group_size);
                return Some(Int { term: self.terms.ceiling_quotient(items.term, size.term), ..size });
            }
            _ => return None,
        };
        let id = self.linear(Some(Self::local_id), Self::group_size);
        Some(Int { term: self.terms.binary(op, id.term, size.term), ty: IntType::U32, trail: None })
    }

    /// PTX runs only in warps of 32.
    pub(super) fn lane_of_warp(&mut self) -> Int<'a> {
        let id = self.linear(Some(Self::local_id), Self::group_size);
        Int { term: self.terms.with_constant(Op::Rem, id.term, 32), ty: IntType::U32, trail: None }
    }

    /// A tile of several warps orders more than the lanes of one.
    fn is_wide_tile(&self, group: Value<'a>) -> bool {
        let Value::Unknown(tile @ Opaque { ty: Ty::Handle(Handle::Tile), .. }) = group else { return false };
        matches!(self.unknowns.part(tile, Key::Length), Some(Value::Int(size)) if self.terms.range(size.term).high > 32)
    }

    fn note_tile_exchange(&mut self, tile: Value<'a>, at: At) {
        let Value::Unknown(tile) = tile else { return };
        let span = self.span(at);
        if let (Some(Value::Int(size)), Some(run)) = (self.unknowns.part(tile, Key::Length), &mut self.device) {
            run.kernel.tile_exchange.get_or_insert((size.term, span));
        }
    }

    fn tile(&mut self, call: &Call<'a, '_>) -> Value<'a> {
        let (tile, size) =
            (self.handle(Handle::Tile, call), call.templates.first().or(call.arguments.get(1).map(|size| &size.value)));
        if let (Value::Unknown(tile), Some(&size @ Value::Int(_))) = (tile, size) {
            self.unknowns.remember(tile, Key::Length, size);
        }
        tile
    }

    pub(super) fn synchronise(&mut self, handle: Handle, call: &Call<'a, '_>) -> Value<'a> {
        match handle {
            Handle::Item | Handle::Group | Handle::Grid => self.record_barrier(Scope::Group, call.at),
            Handle::SubGroup => self.record_barrier(Scope::SubGroup, call.at),
            _ => self.record_event(Event::Barrier(Barrier {
                span: self.span(call.at),
                scope: Scope::NamedLanes,
                controls: Vec::new(),
                is_nested: false,
                calls: Vec::new(),
            })),
        }
        Value::Void
    }

    pub(super) fn same_type_as(&mut self, operand: Option<Operand<'a>>, call: &Call<'a, '_>) -> Value<'a> {
        self.note_exchange(Among::SubGroup);
        self.unknown(operand.map_or(Ty::Unknown, |operand| operand.value.ty()), Reason::Exchange, call.at)
    }

    /// Whether the running code is under a branch on the real width, or on a constant that we cannot see and that may
    /// be it. An assertion only stops the kernel.
    fn may_be_chosen_by_width(&self) -> bool {
        let is_unseen_constant = |term, _| {
            let cause = self.facts.causes.get(term).filter(|_| self.terms.depends(term).is_empty());
            cause.is_some_and(|cause| matches!(cause.reason, Reason::Call(_) | Reason::Undefined(_)))
        };
        let is_held_to_a_width = |term, node| {
            matches!(node, Node::Equal(..))
                && node.operands().any(|side| matches!(self.terms.value(side), Some(8 | 16 | 32 | 64)))
                && self.terms.find(term, is_unseen_constant).is_some()
        };
        self.kernel_conditions().into_iter().any(|condition| {
            let depends = self.terms.depends(condition);
            self.device.as_ref().is_some_and(|run| !run.asserted.contains(&condition))
                && !depends.intersects(Depends::LOOP | Depends::WORK_ITEM)
                && (depends.contains(Depends::SUB_GROUP_WIDTH)
                    || self.terms.find(condition, is_held_to_a_width).is_some())
        })
    }

    pub(super) fn note_assertion(&mut self, condition: Term, at: At) {
        let is_width = |side: Term| matches!(self.terms.node(self.terms.bare(side)), Node::Device(Query::SubGroupSize));
        let width = match self.terms.node(condition) {
            Node::Equal(a, b) if !self.may_be_chosen_by_width() => {
                [(a, b), (b, a)].into_iter().find(|&(asked, _)| is_width(asked)).map(|(_, size)| (size, self.span(at)))
            }
            _ => None,
        };
        if let Some(run) = &mut self.device {
            run.asserted.push(condition);
            run.kernel.asserted_width = run.kernel.asserted_width.or(width);
        }
    }

    fn note_collective(&mut self, at: At) {
        if !self.may_be_chosen_by_width() {
            self.record_event(Event::Lanes(LaneUse::Collective, self.span(at)));
        }
    }

    /// The arguments are the value, the lane or distance, and perhaps a width.
    fn shuffle(
        &mut self,
        arguments: &[Operand<'a>],
        default_width: Option<i128>,
        call: &Call<'a, '_>,
    ) -> Option<Value<'a>> {
        let kind = match call.name.trim_end_matches("_sync") {
            "shuffle" | "__shfl" | "select_from_group" | "select_from_sub_group" => Shuffle::FromLane,
            "shuffle_up" | "__shfl_up" | "shift_group_right" | "shift_sub_group_right" => Shuffle::Up,
            _ => Shuffle::Relative,
        };
        let mut term =
            |position: usize| arguments.get(position).map(|operand| self.int(operand.value, operand.at).term);
        let (amount, width) = (term(1), term(2));
        let amount = amount.unwrap_or_else(|| self.terms.constant(i128::from(kind != Shuffle::FromLane)));
        let amount =
            if self.may_be_chosen_by_width() { self.terms.tagged(Depends::SUB_GROUP_WIDTH, amount) } else { amount };
        let width = width.or(default_width.map(|width| self.terms.constant(width)));
        let has_short_mask = self.has_short_mask(call);
        self.record_event(Event::Lanes(LaneUse::Shuffle { kind, amount, width, has_short_mask }, self.span(call.at)));
        Some(self.same_type_as(arguments.first().copied(), call))
    }

    fn has_short_mask(&mut self, call: &Call<'a, '_>) -> bool {
        let Some(mask) = call.arguments.first().filter(|_| call.name.ends_with("_sync")) else { return false };
        let (mask, id) = (self.int(mask.value, mask.at), self.linear(Some(Self::local_id), Self::group_size).term);
        // A ballot is as wide as the device's sub-group.
        let is_short = (mask.ty.bits <= 32 || self.terms.range(mask.term).high <= u32::MAX.into())
            && !self.terms.depends(mask.term).contains(Depends::BALLOT);
        let solver =
            || Solver::new(&self.terms, None).assuming(&self.terms.guards_on(&[id], &self.kernel_conditions()));
        is_short && solver().is_some_and(|mut solver| solver.range(id).high >= 32)
    }

    fn group_function(&mut self, handle: Handle, rest: &[Operand<'a>], call: &Call<'a, '_>) -> Option<Value<'a>> {
        let is_collective = call.name.ends_with("_over_group")
            || call.name.ends_with("_of_group")
            || call.name.starts_with("joint_")
            || call.name == "group_broadcast";
        let is_shuffle = matches!(
            call.name,
            "shift_group_left" | "shift_group_right" | "permute_group_by_xor" | "select_from_group"
        );
        let is_dpct_shuffle = matches!(
            call.name,
            "shift_sub_group_left" | "shift_sub_group_right" | "permute_sub_group_by_xor" | "select_from_sub_group"
        );
        if !(is_collective || is_shuffle || is_dpct_shuffle || matches!(call.name, "group_barrier" | "sync")) {
            return None;
        }
        self.synchronise(handle, call);
        // The third argument is where the results go.
        if call.name.starts_with("joint_") && call.name.ends_with("_scan") {
            rest.get(2).into_iter().for_each(|&output| self.let_local_escape(self.decayed(output)));
        }
        if is_shuffle || is_dpct_shuffle {
            return self.shuffle(rest, is_dpct_shuffle.then_some(32), call);
        }
        self.device.iter_mut().for_each(|run| run.kernel.uses_group_algorithms |= is_collective);
        if is_collective && handle == Handle::SubGroup {
            self.note_collective(call.at);
        }
        Some(self.same_type_as(rest.first().copied(), call))
    }

    pub fn work_item_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        self.device.as_ref()?;
        if call.object.iter().chain(call.arguments.first()).any(|group| self.is_wide_tile(group.value))
            && !matches!(call.name, "size" | "num_threads" | "thread_rank" | "meta_group_rank" | "meta_group_size")
        {
            self.record_wait(Scope::Group, None);
        }
        if let Some(object) = call.object {
            let handle = self.handle_of(object.value)?;
            return self.handle_method(handle, call);
        }
        if let Some(tile) = call.arguments.first().filter(|group| matches!(group.value.ty(), Ty::Handle(Handle::Tile)))
        {
            self.note_exchange(Among::SubGroup);
            self.note_tile_exchange(tile.value, call.at);
        }
        if let [group, rest @ ..] = call.arguments
            && let Some(result) = self.handle_of(group.value).and_then(|handle| self.group_function(handle, rest, call))
        {
            return Some(result);
        }
        let unmasked = call.arguments.get(usize::from(call.name.ends_with("_sync"))..)?;
        let handle = match call.name.trim_end_matches("_sync") {
            "get_nd_item" | "this_nd_item" => {
                // syclcompat launches every range as one of three dimensions.
                if let (Some(run), Some(Value::Int(rank))) = (&mut self.device, call.templates.first()) {
                    run.rank = run.rank.max(self.terms.value(rank.term).map(|rank| rank.clamp(1, 3) as usize));
                }
                Handle::Item
            }
            "get_work_group" | "this_group" | "this_thread_block" => Handle::Group,
            "get_sub_group" | "this_sub_group" => Handle::SubGroup,
            "tiled_partition" => return Some(self.tile(call)),
            "coalesced_threads" | "labeled_partition" | "binary_partition" => Handle::Tile,
            "sync" if call.qualifier == "thread_block" => return Some(self.synchronise(Handle::Group, call)),
            "this_grid" => Handle::Grid,
            "__syncthreads" | "__syncthreads_and" | "__syncthreads_or" | "__syncthreads_count" => {
                self.synchronise(Handle::Group, call);
                self.device.iter_mut().for_each(|run| run.kernel.uses_group_algorithms |= call.name != "__syncthreads");
                return Some(self.same_type_as(None, call));
            }
            "__lane_id" => return Some(Value::Int(self.lane())),
            "__syncwarp" => return Some(self.synchronise(Handle::Tile, call)),
            "__shfl" | "__shfl_down" | "__shfl_up" | "__shfl_xor" => return self.shuffle(unmasked, None, call),
            "__ballot" | "__activemask" => {
                self.note_collective(call.at);
                let ty = if self.api() == Api::Hip { IntType::U64 } else { IntType::U32 };
                return Some(Value::Int(Int { term: self.terms.symbol(ty.range(), Depends::BALLOT), ty, trail: None }));
            }
            "__popc" | "__ffs" | "__clz" => {
                let word = self.int(call.arguments.first()?.value, call.at);
                self.fitted(word, IntType::U32, call.at);
                let depends = if self.terms.ranks_lanes(word.term) { Depends::RANK } else { Depends::empty() };
                return Some(Value::Int(Int {
                    term: self.terms.symbol(Interval::new(0, 32), depends),
                    ty: IntType::I32,
                    trail: None,
                }));
            }
            _ => return None,
        };
        Some(self.handle(handle, call))
    }
}
