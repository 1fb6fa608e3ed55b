//! Questions about a launch's sizes that several rules ask.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Cause, Facts, Instance, Kernel, Reason};
use crate::devices::Device;
use crate::domain::{
    Case, Depends, DeviceLimits, IntType, Interval, Node, Op, Overflow, Pattern, Polynomial, Query, Quotient, Solver,
    Term,
};
use crate::limits::Limit;

/// A size that may reach this is bounded by its type at most, which tells a user nothing.
pub const UNBOUNDED: i128 = 1 << 24;

/// The range of a tensor's extent, which no type of C++ has.
pub const EXTENTS: Interval = Interval { low: 0, high: i64::MAX as i128 };

/// The cases of each question so far: its terms, how many of those are sizes, and the device's answers to it.
pub type Solved = RefCell<FxHashMap<(Pattern, usize, Vec<u64>), Vec<Case>>>;

impl DeviceLimits for Device {
    fn limit(&self, query: Query) -> u64 {
        match query {
            Query::WorkGroupSize => self.max_work_group_size,
            Query::WorkItemSize(axis) => self.max_work_item_sizes[usize::from(axis)],
            Query::GroupCount(axis) => {
                self.max_group_counts.map_or(i32::MAX as u64, |counts| counts[usize::from(axis)])
            }
            Query::SubGroupSize => self.sub_group_sizes.last().copied().unwrap_or(1),
            Query::NarrowestSubGroup => self.sub_group_sizes.first().copied().unwrap_or(1),
            Query::LocalMemory => self.local_memory,
            Query::LocalMemoryOptIn => self.local_memory_opt_in.unwrap_or(self.local_memory),
        }
    }
}

impl Facts {
    /// A solver for questions about some terms. `None` when no run on the device meets the conditions.
    pub fn solver<'a>(&'a self, about: &[Term], conditions: &[Term], device: Option<&'a Device>) -> Option<Solver<'a>> {
        Solver::new(&self.terms, device.map(|device| device as &dyn DeviceLimits))
            .assuming(&self.terms.guards_on(about, conditions))
    }

    /// A solver whose finite bounds are those that the code's own constants and guards admit.
    pub fn admitting(&self, about: &[Term], conditions: &[Term]) -> Option<Solver<'_>> {
        self.admitting_on(about, conditions, None)
    }

    /// As [`Self::admitting`], with a device's own answers to queries.
    pub fn admitting_on<'a>(
        &'a self,
        about: &[Term],
        conditions: &[Term],
        device: Option<&'a Device>,
    ) -> Option<Solver<'a>> {
        let limits = device.map(|device| device as &dyn DeviceLimits);
        Solver::new(&self.terms, limits).open_ended().assuming(&self.terms.guards_on(about, conditions))
    }

    /// The largest value of a size in any of its cases, so that `n == 64 || n == 128` bounds it.
    pub fn highest(&self, size: Term, conditions: &[Term]) -> Option<i128> {
        let cases = self.solver(&[size], conditions, None)?.cases(&[size], &Cell::default());
        cases.iter().map(|case| case.product.high).max()
    }

    /// The largest value that an instance's guards admit for a symbol.
    pub fn most_admitted(&self, instance: &Instance, symbol: Term) -> Option<i128> {
        let solve = || Some(self.admitting(&[symbol], &instance.conditions)?.range(symbol).high);
        *instance.edges.borrow_mut().entry(symbol).or_insert_with(solve)
    }

    /// Whether the host holds each symbol under a term by constants alone, so that all reach their limits together.
    /// A check of another tensor's size, or of a logarithm, may bear on one in a way that no term shows.
    pub fn is_checked_apart(&self, instance: &Instance, root: Term) -> bool {
        let (terms, mut own) = (&self.terms, self.terms.symbols(&[root]));
        let is_derived =
            |&it: &Term| self.causes.get(it).is_some_and(|it| matches!(it.reason, Reason::Float | Reason::Loop));
        let is_limited_extent =
            |&it: &Term| self.is_extent(it) && self.most_admitted(instance, it) < Some(i32::MAX.into());
        let is_plain = |check: Term| {
            let mut symbols = Vec::new();
            terms.walk([check], |term, node| {
                symbols.extend(Some(term).filter(|_| matches!(node, Node::Symbol(_) | Node::Device(_))));
                true
            });
            if symbols.iter().any(is_derived) {
                return false;
            }
            if own.occur_in(check) { symbols.len() == 1 } else { !symbols.iter().any(is_limited_extent) }
        };
        terms.conjuncts(&instance.conditions).into_iter().all(is_plain)
    }

    /// The limits that an instance's group size and its conditions ask of the device.
    pub(super) fn queries<'i>(&self, instance: &'i Instance) -> &'i [Query] {
        instance.queries.get_or_init(|| {
            let mut queries = Vec::new();
            self.terms.walk(instance.block.axes.iter().chain(&instance.conditions).copied(), |term, node| {
                if let Node::Device(query) = node {
                    queries.push(query);
                }
                self.terms.depends(term).intersects(Depends::DEVICE | Depends::DEFERRED)
            });
            queries
        })
    }

    pub fn cases(&self, instance: &Instance, sizes: &[Term], device: &Device) -> Vec<Case> {
        let solver = || Solver::new(&self.terms, Some(device));
        if self.case_work.get() > Limit::SizeWork.value() && sizes.iter().any(|&size| self.terms.value(size).is_none())
        {
            let unguarded = solver().cases(sizes, &self.case_work);
            return unguarded.into_iter().map(|case| Case { is_witnessed: false, is_rough: true, ..case }).collect();
        }
        let guards = self.terms.guards_on(sizes, &instance.conditions);
        // Unseen code that is given a condition on the device's limits may stop where that fails.
        let may_be_stopped_by = |&guard: &Term| {
            self.terms.depends(guard).contains(Depends::DOUBT | Depends::DEVICE)
                && solver().range(self.terms.bare(guard)).value() == Some(0)
        };
        let solve = || {
            let guarded = solver().assuming(&guards);
            let mut cases = guarded.map(|solver| solver.cases(sizes, &self.case_work)).unwrap_or_default();
            let is_open = cases.iter().any(|case| case.product.high >= UNBOUNDED);
            let likely = if is_open { self.held_as_narrowed(solver(), sizes, &guards) } else { None };
            let is_stopped = guards.iter().any(may_be_stopped_by);
            if is_stopped || likely.is_some() {
                cases.iter_mut().for_each(|case| (case.is_witnessed, case.is_rough) = (false, true));
            }
            cases.extend(likely.filter(|_| !is_stopped).into_iter().flat_map(|it| it.cases(sizes, &self.case_work)));
            cases
        };
        let Some(pattern) = self.terms.pattern(sizes.iter().chain(&guards).copied()) else { return solve() };
        let limits = pattern.queries.iter().map(|&query| device.limit(query)).collect();
        self.solved.borrow_mut().entry((pattern, sizes.len(), limits)).or_insert_with(solve).clone()
    }

    /// After `int width = x.size(1); CHECK(width <= 256);` only an extent past 32 bits gets by, which is no likely input.
    /// Gives the solver that leaves those out, if there are any.
    fn held_as_narrowed<'s>(&self, solver: Solver<'s>, sizes: &[Term], guards: &[Term]) -> Option<Solver<'s>> {
        let (terms, mut narrowings) = (&self.terms, Vec::new());
        terms.walk(guards.iter().copied(), |narrowed, node| {
            if let Node::Fit(IntType { bits: 32, .. }, Overflow::Converts, wide) = node
                && sizes.iter().any(|&size| terms.mentions(size, wide) && !terms.mentions(size, narrowed))
            {
                narrowings.push((narrowed, wide));
            }
            true
        });
        let mut solver = narrowings.first().and_then(|_| solver.assuming(guards))?;
        narrowings.retain(|&(narrowed, wide)| {
            solver.range(narrowed).high < UNBOUNDED && solver.range(wide).high >= UNBOUNDED
        });
        narrowings.first()?;
        narrowings.into_iter().try_fold(solver, |mut solver, (narrowed, wide)| {
            let range = solver.range(narrowed);
            solver.holding(wide, range)
        })
    }

    /// The group's shapes on a device. A group of no work-items runs nowhere, so it is left out where there are others.
    pub fn block_cases(&self, instance: &Instance, device: &Device) -> Rc<[Case]> {
        let solve = || {
            let mut cases = self.cases(instance, &instance.block.axes, device);
            if cases.iter().any(|case| case.product.high > 0) {
                cases.retain(|case| case.product.high > 0);
            }
            let is_doubtful =
                |case: &Case| instance.is_lowered_to_device || !self.is_written_together(instance, case, device);
            for case in cases.iter_mut().filter(|case| is_doubtful(case)) {
                (case.is_witnessed, case.is_rough) = (false, true);
            }
            cases.into()
        };
        let key = self.queries(instance).iter().map(|&query| device.limit(query)).collect();
        Rc::clone(instance.cases.borrow_mut().entry(key).or_insert_with(solve))
    }

    fn is_written_together(&self, instance: &Instance, case: &Case, device: &Device) -> bool {
        let admits = |&condition: &Term| {
            let Some(mut solver) = Solver::new(&self.terms, Some(device)).assuming(&[condition]) else { return false };
            let mut sizes = instance.block.axes.iter().zip(&case.factors);
            sizes.all(|(&axis, &factor)| solver.range(axis).meet(factor).is_some())
        };
        instance.together.as_ref().is_none_or(|together| together.each.iter().any(admits))
    }

    pub fn cause_of(&self, symbol: Term) -> Option<Cause> {
        let cause = *self.causes.get(symbol)?;
        // A method's object comes from its callers too.
        let is_from_callers = || {
            matches!(cause.reason, Reason::UnaskedCaller(_) | Reason::Memory)
                && self.terms.depends(symbol).contains(Depends::PARAMETER)
        };
        Some(if self.supposes_input.get() && is_from_callers() {
            Cause { reason: Reason::Input, ..cause }
        } else {
            cause
        })
    }

    /// The causes of the symbols that some terms are computed from, leaving out those that only choose between values.
    pub fn causes_of(&self, roots: &[Term]) -> Vec<Cause> {
        let (mut causes, mut choices) = (Vec::new(), rustc_hash::FxHashSet::default());
        self.terms.walk(roots.iter().copied(), |term, node| {
            if let Node::Select(condition, ..) = node {
                choices.insert(condition);
            }
            let is_open = self.terms.value(term).is_none()
                && !choices.contains(&term)
                && self.terms.range(term) != Interval::BOOLEAN;
            causes.extend(self.cause_of(term).filter(|_| is_open && self.terms.definition(term).is_none()));
            is_open
        });
        causes
    }

    /// The input that some terms come from, unless part of them is hidden from us.
    pub fn input_behind(&self, roots: &[Term]) -> Option<Cause> {
        let causes = self.causes_of(roots);
        causes.first().copied().filter(|_| causes.iter().all(|cause| cause.reason.is_input()))
    }

    pub fn is_extent(&self, term: Term) -> bool {
        let terms = &self.terms;
        matches!(terms.node(term), Node::Symbol(_)) && terms.range(term) == EXTENTS && !terms.is_counter(term)
    }

    /// As [`Self::input_behind`], where a tensor's extent counts whoever made the tensor.
    pub fn extent_behind(&self, root: Term) -> Option<Cause> {
        let mut extent = None;
        let is_other = |term, node| {
            let Some(cause) = self.cause_of(term).filter(|_| matches!(node, Node::Symbol(_))) else { return false };
            let is_open = cause.reason.is_input() || self.is_extent(term) && !matches!(cause.reason, Reason::Unused(_));
            extent = extent.or(Some(cause).filter(|_| is_open));
            !is_open && cause.reason != Reason::Dispatch && self.terms.range(term) != Interval::BOOLEAN
        };
        if self.terms.find(root, is_other).is_some() { None } else { extent }
    }

    /// Whether a launch only hands on a `dim3` that it was given, so that holding it to a limit is its caller's job.
    pub fn has_given_grid(&self, instance: &Instance) -> bool {
        let member = |count| self.members.get(self.terms.bare(count)).map(|member| member.name.as_str());
        instance.grid.axes.map(member) == ["x", "y", "z"].map(Some)
    }

    /// Whether part of some terms is a value that a build or a missing file would have shown us.
    pub fn is_hidden(&self, roots: &[Term]) -> bool {
        self.causes_of(roots).iter().any(|cause| cause.reason.hides())
    }

    /// Whether some conditions hold or fail by a value that we could not follow.
    pub fn turns_on_the_unseen(&self, conditions: &[Term]) -> bool {
        let is_open = |cause: &Cause| cause.reason.is_input() || cause.reason.is_from_unseen_caller();
        self.turns_on(conditions, |cause| !cause.is_some_and(is_open))
    }

    /// Whether some conditions have a symbol whose cause passes a test.
    pub fn turns_on(&self, conditions: &[Term], is_meant: impl Fn(Option<&Cause>) -> bool) -> bool {
        let is_it = |term, node| matches!(node, Node::Symbol(_)) && is_meant(self.causes.get(term));
        conditions.iter().any(|&condition| self.terms.find(condition, is_it).is_some())
    }

    pub fn is_reachable(&self, instance: &Instance) -> bool {
        *instance.is_reachable.get_or_init(|| Solver::new(&self.terms, None).assuming(&instance.conditions).is_some())
    }

    /// Whether a case's largest size is one that the code's own constants admit, as in `min(n, 1024)`.
    pub fn is_admitted(&self, instance: &Instance, case: &Case) -> bool {
        let is_data =
            |cause: &Cause| cause.reason.is_input() || matches!(cause.reason, Reason::Memory | Reason::Device);
        case.product.high < UNBOUNDED
            && !case.is_rough
            && self.causes_of(&instance.block.axes).iter().all(is_data)
            && (case.is_exact()
                || instance.block.axes.iter().filter(|&&axis| self.terms.value(axis).is_none()).count() == 1)
    }

    /// The largest group that the code says it may have, by a clamp or a check on a size that we cannot follow.
    pub fn believed_size(&self, instance: &Instance, device: &Device) -> Option<i128> {
        let axes = instance.block.axes;
        let mut open = axes.into_iter().filter(|&axis| self.terms.value(axis).is_none());
        let (Some(size), None) = (open.next(), open.next()) else { return None };
        let (written, is_unread) = (self.terms.bare(size), |cause: &Cause| cause.reason.hides_without_caller());
        let cap = self.caps.get(&written);
        let is_unknown =
            matches!(self.terms.node(written), Node::Symbol(_)) && self.terms.definition(written).is_none();
        if cap.is_none() && !is_unknown || self.causes_of(&[size]).iter().any(is_unread) {
            return None;
        }
        let held = self.solver(&[size], &instance.conditions, Some(device))?.size(size).high;
        let is_stated = match cap {
            Some(cap) => self.terms.value(cap.ceiling) == Some(held),
            None => held < self.solver(&[size], &[], Some(device))?.size(size).high,
        };
        if !is_stated || held >= UNBOUNDED {
            return None;
        }
        axes.iter().filter_map(|&axis| self.terms.value(axis)).try_fold(held, i128::checked_mul)
    }

    /// Whether a term's upper bound is one that it really reaches: its parts grow together, and none is data.
    pub fn is_plain_arithmetic(&self, term: Term) -> bool {
        let mut is_plain = true;
        self.terms.walk([term], |part, node| {
            let is_open = self.terms.value(part).is_none();
            is_plain &= !is_open
                || match node {
                    Node::Binary(Op::Add | Op::Mul | Op::Max, ..)
                    | Node::Fit(..)
                    | Node::Tagged(..)
                    | Node::Device(Query::WorkGroupSize | Query::SubGroupSize | Query::NarrowestSubGroup) => true,
                    Node::Binary(Op::Min, a, b) => return self.terms.value(a).or(self.terms.value(b)).is_none(),
                    Node::Binary(Op::Sub | Op::Div, _, by) => self.terms.value(by).is_some(),
                    Node::Symbol(_) => {
                        self.cause_of(part).is_none_or(|cause| cause.reason.is_input() || self.terms.is_counter(part))
                    }
                    _ => false,
                };
            is_open
        });
        is_plain
    }

    /// Whether a count is zero when all that it comes from is.
    pub fn can_be_zero(&self, instance: &Instance, count: Term) -> bool {
        let mut symbols = Vec::new();
        self.terms.walk([count], |term, node| {
            symbols.extend(matches!(node, Node::Symbol(_)).then_some(term));
            true
        });
        // A run that divides by it does not have it at zero.
        let mut divisors = Vec::new();
        self.terms.walk([count], |_, node| {
            if let Node::Binary(Op::Div | Op::Rem, _, by) = node {
                divisors.extend(self.terms.factors(by).into_iter().map(|factor| self.terms.bare(factor)));
            }
            true
        });
        symbols.retain(|symbol| !divisors.iter().any(|&divisor| self.terms.mentions(divisor, *symbol)));
        let when_zero = |symbol| {
            self.solver(&[count], &instance.conditions, None)?
                .holding(symbol, Interval::exactly(0))?
                .range(count)
                .value()
        };
        let when_all_zero = || {
            let mut sizes = symbols.iter().filter(|&&symbol| {
                self.terms.range(symbol) != Interval::BOOLEAN && self.terms.definition(symbol).is_none()
            });
            let solver = self.solver(&[count], &instance.conditions, None)?;
            sizes.try_fold(solver, |solver, &symbol| solver.holding(symbol, Interval::exactly(0)))?.range(count).value()
        };
        symbols.iter().any(|&symbol| when_zero(symbol) == Some(0)) || when_all_zero() == Some(0)
    }

    /// The work-items in a group, where that is one constant.
    pub fn block_size(&self, instance: &Instance) -> Option<i128> {
        instance.block.axes.iter().try_fold(1i128, |product, &axis| product.checked_mul(self.terms.value(axis)?))
    }

    /// A count along an axis, read as an extent divided by the group's size along it.
    pub fn tiling(&self, instance: &Instance, count: Term, axis: usize) -> Option<Quotient> {
        let tile = self.terms.polynomial(instance.block.axes[axis]);
        self.terms
            .as_quotient(count)
            .filter(|quotient| quotient.tile == tile && tile.value().is_none_or(|tile| tile > 1))
    }

    pub fn global_id(&self, instance: &Instance, kernel: &Kernel, axis: usize) -> Option<Polynomial> {
        let of = |term| self.terms.polynomial(term);
        Some(of(kernel.ids.group[axis]).times(&of(instance.block.axes[axis]))?.plus(1, &of(kernel.ids.local[axis])))
    }

    /// All that the kernel compares its global id along an axis with, in order.
    pub fn id_bounds(&self, instance: &Instance, kernel: &Kernel, axis: usize) -> impl Iterator<Item = Term> {
        let id = self.global_id(instance, kernel, axis);
        let sides = kernel.comparisons().flat_map(|(a, b)| [(a, b), (b, a)]);
        let is_id = move |side: Term| id.as_ref().is_some_and(|id| self.terms.polynomial(side) == *id);
        sides.filter(move |&(side, _)| is_id(side)).map(|(_, bound)| bound)
    }

    pub fn checks_id_against(&self, instance: &Instance, kernel: &Kernel, axis: usize, extent: &Polynomial) -> bool {
        self.id_bounds(instance, kernel, axis).any(|bound| self.terms.polynomial(bound) == *extent)
    }

    /// Whether the kernel asks how many groups there are, or is told.
    pub fn knows_grid(&self, instance: &Instance, kernel: &Kernel) -> bool {
        let from_grid = |term: Term| {
            instance.grid.axes.iter().any(|&count| {
                self.terms.node(count) != Node::Constant(1) && self.terms.mentions(term, self.terms.bare(count))
            })
        };
        kernel.reads_group_count || instance.arguments.iter().any(|&argument| from_grid(argument))
    }

    /// Whether the kernel may loop on past its own element, so that a small grid loses no work.
    pub fn may_stride(&self, instance: &Instance, kernel: &Kernel) -> bool {
        let knows_grid = self.knows_grid(instance, kernel);
        let strides = |counter: Option<(Term, Term)>| {
            counter.is_none_or(|(start, _)| self.terms.depends(start).intersects(Depends::GROUP))
        };
        instance.teams.is_some_and(|teams| teams.distributes)
            || !kernel.is_complete()
            || kernel.loops().any(|each| knows_grid || strides(each.counter))
    }
}
