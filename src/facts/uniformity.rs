//! Whether a condition differs between the work-items of one group.

use super::rounds::edge;
use super::{Cause, Control, Facts, Instance, Kernel, Reason, Scope};
use crate::domain::{Depends, Interval, Node, Op, Polynomial, Rounding, Term};

impl Facts {
    /// True only where we can show it: a condition that we cannot read counts as the same for all.
    pub fn differs(&self, instance: &Instance, kernel: &Kernel, control: &Control, scope: Scope) -> bool {
        let (condition, conditions) = (control.condition, [&instance.conditions[..], &kernel.conditions].concat());
        let Some(mut solver) = self.solver(&[condition], &conditions, None) else {
            return false;
        };
        // Shuffles are how work-items come to agree.
        if self
            .terms
            .find(condition, |term, _| self.causes.get(term).is_some_and(|cause| cause.reason == Reason::Exchange))
            .is_some()
        {
            return false;
        }
        let varying = if scope == Scope::Group { Depends::WORK_ITEM } else { Depends::LOCAL_X | Depends::LANE };
        let varying = varying - self.ids_of_hidden_axes(instance);
        let lanes = self.terms.id_run(&kernel.ids.local[..1], &[kernel.sub_group_width()]);
        let is_same_in_sub_group = |term| {
            !self.terms.depends(term).contains(Depends::LANE)
                && lanes.as_ref().is_some_and(|lanes| self.terms.is_same_over(term, lanes))
        };
        let mut differs = false;
        self.terms.walk([condition], |term, node| {
            let is_shared = !kernel.ids.varying(&self.terms, term, instance.block.axes).intersects(varying)
                || scope == Scope::SubGroup && is_same_in_sub_group(term);
            if is_shared || solver.range(term).value().is_some() {
                return false;
            }
            match node {
                Node::Less(a, b) | Node::Equal(a, b) => {
                    differs |= self.comparison_differs(
                        instance,
                        kernel,
                        [a, b],
                        matches!(node, Node::Less(..)),
                        scope,
                        varying,
                    ) && self.may_decide(term, control, &conditions)
                }
                Node::Symbol(_) => {
                    differs |= scope == Scope::Group && !self.terms.depends(term).contains(Depends::LOOP)
                }
                _ => return true,
            }
            false
        });
        differs
    }

    /// A part of a condition decides it only where the parts beside it hold: `id == 0` does not in
    /// `!(flag == 0 && id == 0) && flag == 1`.
    fn may_decide(&self, part: Term, control: &Control, held: &[Term]) -> bool {
        let has_part = |term| self.terms.find(term, |own, _| own == part).is_some();
        let (mut whole, mut beside) = (control.condition, Vec::from_iter(control.shared));
        loop {
            whole = match self.terms.node(whole) {
                Node::Not(inner) => inner,
                Node::And(a, b) if has_part(a) != has_part(b) => {
                    let (inner, other) = if has_part(a) { (a, b) } else { (b, a) };
                    beside.push(other);
                    inner
                }
                _ => return beside.is_empty() || self.solver(&beside, &[held, &beside].concat(), None).is_some(),
            };
        }
    }

    /// Whether a condition tells the first work-item from its neighbour, whatever the group's size and the data are.
    pub fn splits_neighbours(&self, kernel: &Kernel, conditions: &[Term], condition: Term, scope: Scope) -> bool {
        let local = kernel.ids.local;
        let value_at = |neighbour: Option<usize>| {
            let mut solver = self.solver(&[&[condition], &local[..]].concat(), conditions, None)?;
            for (axis, id) in local.into_iter().enumerate() {
                solver = solver.holding(id, Interval::exactly((neighbour == Some(axis)).into()))?;
            }
            solver.range(condition).value()
        };
        let axes = if scope == Scope::Group { 0..3 } else { 0..1 };
        value_at(None).is_some_and(|first| axes.filter_map(|axis| value_at(Some(axis))).any(|other| other != first))
    }

    fn comparison_differs(
        &self,
        instance: &Instance,
        kernel: &Kernel,
        [a, b]: [Term; 2],
        is_order: bool,
        scope: Scope,
        varying: Depends,
    ) -> bool {
        let terms = &self.terms;
        let parts = |is_id: &dyn Fn(Term) -> bool| {
            self.difference([a, b], is_id).partition(|atom| terms.depends(atom).intersects(varying))
        };
        let (by_item, shared) = parts(&|id| is_order && kernel.ids.local.contains(&terms.bare(id)));
        let follows_width = (terms.depends(a) | terms.depends(b)).contains(Depends::SUB_GROUP_WIDTH)
            && self.causes_of(&[a, b]).iter().all(|cause| cause.reason == Reason::Loop);
        // Other macros or include paths would only show which count is passed in.
        let is_hidden = self.causes_of(&[a, b]).iter().any(|cause| match cause.reason {
            Reason::LeftOutCaller(_) | Reason::UnlinkedCaller(_) => false,
            reason => reason.hides(),
        });
        if by_item.value().is_some() || is_hidden || follows_width && scope == Scope::SubGroup {
            return false;
        }
        if is_order {
            let (undivided, rest) = parts(&|id| terms.depends(id).intersects(varying));
            if self.is_cut_between_groups(instance, kernel, &undivided, &rest) {
                return false;
            }
        }
        let width = kernel.required_sub_group().map_or(Some(32), |(width, _)| terms.value(width));
        let lanes = width.filter(|_| scope == Scope::SubGroup);
        if is_order && self.is_cut_between_rounds(instance, kernel, &by_item, &shared, lanes) {
            return false;
        }
        let axis = (0..3).find(|&axis| by_item.ratio_to(&terms.polynomial(kernel.ids.local[axis])).is_some());
        let Some((axis, scale)) =
            axis.and_then(|axis| Some((axis, by_item.ratio_to(&terms.polynomial(kernel.ids.local[axis]))?)))
        else {
            // `id / 32` and the like are the same across a sub-group, and so may `id - lane` be.
            let is_coarse = |atom: &Term| !self.follows_lane(kernel, *atom);
            let atoms = || {
                by_item
                    .monomials()
                    .flat_map(|(atoms, _)| atoms)
                    .filter(|&&atom| terms.depends(atom).intersects(varying))
            };
            let is_open = |atom: &Term| {
                terms.depends(*atom).contains(Depends::DEFERRED | Depends::LOOP)
                    || matches!(terms.node(*atom), Node::Binary(Op::Min, ..))
                    || matches!(terms.node(*atom), Node::Select(test, ..) if !terms.depends(test).intersects(varying))
                    || matches!(terms.node(*atom), Node::Binary(Op::Div | Op::Shr, _, by) if terms.value(by).is_none())
            };
            // `id * n` against a bound that also comes from `n` may cover it exactly.
            let is_scaled = by_item.monomials().any(|(atoms, _)| atoms.len() > 1);
            // Data that is loaded by `id / 32` is the same across a sub-group too.
            let is_loaded = |term, node| {
                matches!(node, Node::Symbol(_))
                    && terms.depends(term).intersects(varying)
                    && self.causes.get(term).is_some()
            };
            return !is_scaled
                && (scope == Scope::Group || atoms().all(|&atom| terms.find(atom, is_loaded).is_none()))
                && !atoms().any(is_open)
                && (scope == Scope::Group || !atoms().all(is_coarse) && atoms().count() == 1);
        };
        if !is_order {
            return true;
        }
        // The test is `id < edge` or `edge <= id`. It splits no group whose ids all lie on one side of the edge.
        let edge = edge(scale, &shared);
        let size = terms.polynomial(instance.block.axes[axis]);
        let unit = if scope == Scope::Group { Some(size.clone()) } else { width.map(Polynomial::constant) };
        let (_, bound) = edge.partition(|atom| terms.depends(atom).intersects(Depends::GROUP));
        let Some(stride) = unit.and_then(|unit| unit.times(&Polynomial::constant(scale.abs()))) else { return false };
        let is_aligned = |edge: &Polynomial| edge.value() == Some(0) || edge.divided_by(&stride).is_some();
        let (with_group, _) = edge.partition(|atom| terms.depends(atom).intersects(Depends::GROUP));
        let (rounds, bound) = bound.partition(|atom| terms.is_counter(atom));
        let covers_less = self
            .tiling(instance, instance.grid.axes[axis], axis)
            .is_some_and(|tiles| tiles.rounding == Rounding::Down && tiles.extent == bound)
            && rounds.value().is_some();
        let is_whole = is_aligned(&bound) || scale.abs() == 1 && self.is_whole_tiles(instance, &bound, axis);
        let is_given = bound.monomials().flat_map(|(atoms, _)| atoms).all(|&atom| {
            self.causes_of(&[terms.bare(atom)]).iter().all(|cause| {
                !matches!(cause.reason, Reason::Call(_) | Reason::TooCostly(_) | Reason::Loop | Reason::Float)
            })
        });
        // `row * width / 4` may be whole groups of `width / 4`, which only a witness can tell.
        let mut in_size = terms.symbols(&[instance.block.axes[axis]]);
        let is_quotient = |atom: Term| matches!(terms.node(atom), Node::Binary(Op::Div | Op::Shr, ..));
        let mut in_group_start = with_group.monomials().flat_map(|(atoms, _)| atoms);
        let may_be_aligned = in_group_start.any(|&atom| is_quotient(atom) && in_size.occur_in(atom));
        let is_always_aligned = is_aligned(&with_group) && is_aligned(&rounds) && is_whole;
        is_given && !covers_less && !may_be_aligned && !is_always_aligned
    }

    /// Whether a term holds a work-item's id undivided, as `(base + id) % 8` does and `id / 32 % 8` does not.
    fn follows_lane(&self, kernel: &Kernel, term: Term) -> bool {
        let mut follows = false;
        self.terms.walk([term], |term, node| {
            follows |= term == kernel.ids.lane || kernel.ids.local.contains(&term);
            let keeps_low_bits =
                matches!(node, Node::Binary(Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Rem | Op::BitAnd, ..));
            keeps_low_bits || self.terms.bare(term) != term
        });
        follows
    }

    /// The ids along those of several axes whose size a call hides. Such an axis is often 1 long.
    fn ids_of_hidden_axes(&self, instance: &Instance) -> Depends {
        let axes = instance.block.axes;
        if axes.iter().filter(|&&size| self.terms.value(size) != Some(1)).count() < 2 {
            return Depends::empty();
        }
        let is_unseen = |cause: &Cause| matches!(cause.reason, Reason::Call(_) | Reason::TooCostly(_));
        let hidden = (0..3).filter(|&axis| self.causes.get(self.terms.bare(axes[axis])).is_some_and(is_unseen));
        hidden.map(|axis| Depends::LOCAL_X.on_axis(axis)).collect()
    }

    /// What is positive where `a < b`, and zero where `a == b`. `id / 32 < n` is read as `id < n * 32`.
    fn difference(&self, [a, b]: [Term; 2], is_id: &dyn Fn(Term) -> bool) -> Polynomial {
        let terms = &self.terms;
        let divided_id = |side: Term| {
            let (id, by) = match terms.node(terms.bare(side)) {
                Node::Binary(Op::Div, id, by) => (id, terms.value(by)?),
                Node::Binary(Op::Shr, id, by) if let Some(bits @ 0..64) = terms.value(by) => (id, 1 << bits),
                _ => return None,
            };
            (by > 0 && is_id(id)).then(|| (terms.polynomial(id), by))
        };
        let (left, right) = (terms.polynomial(a), terms.polynomial(b));
        match (divided_id(a), divided_id(b)) {
            (Some((id, by)), None) => Polynomial::constant(0).plus(by, &right).plus(-1, &id),
            (None, Some((id, by))) => Polynomial::constant(1 - by).plus(1, &id).plus(-by, &left),
            _ => right.plus(-1, &left),
        }
    }

    /// The `n` of `min(n, 256)`, where the conditions keep it below that.
    fn without_idle_clamp(&self, size: Term, conditions: &[Term]) -> Option<Term> {
        let Node::Binary(Op::Min, a, b) = self.terms.node(self.terms.bare(size)) else { return None };
        let mut solver = self.solver(&[size], conditions, None)?;
        let kept = [(a, b), (b, a)].into_iter().find(|&(own, other)| solver.range(own).high <= solver.range(other).low);
        kept.map(|(own, _)| own)
    }

    /// Whether an extent is a multiple of the group's size along an axis.
    pub fn is_whole_tiles(&self, instance: &Instance, extent: &Polynomial, axis: usize) -> bool {
        let size = instance.block.axes[axis];
        let unclamped = self.without_idle_clamp(size, &instance.conditions);
        let is_multiple = |(atoms, coefficient): (&[Term], i128)| {
            self.terms.value(size).is_some_and(|size| size != 0 && coefficient % size == 0)
                || atoms.iter().any(|&atom| self.terms.is_multiple(atom, size, &instance.conditions))
                || unclamped.is_some_and(|size| atoms.contains(&self.terms.bare(size)))
        };
        let is_global_range =
            instance.global.as_ref().is_some_and(|global| self.terms.polynomial(global.axes[axis]) == *extent);
        is_global_range
            || extent.monomials().all(is_multiple)
            || self.terms.is_known_multiple(extent, size, &instance.conditions)
    }
}
