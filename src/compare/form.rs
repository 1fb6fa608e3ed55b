//! One way in which a launch is reached, as formulas over its inputs.

use super::rounding::{self, Names};
use super::walk::Walk;
use crate::atom::Atom;
use crate::domain::{Chosen, Depends, Formula, Node, Op, Term, Terms};
use crate::facts::{Facts, Instance, NOMINAL_BYTES, Named};
use crate::order::Order;
use crate::source::Sources;

pub struct Form {
    pub formula: Formula,
    counts: [Term; 3],
    sizes: [Term; 3],
    global: Option<[Term; 3]>,
    conditions: Vec<Term>,
    local_bytes: Option<Vec<Term>>,
    /// In their place, where some element has an unknown size.
    nominal_bytes: Option<Vec<Term>>,
    type_sizes: Vec<Term>,
    /// What its kernel first compares the global id with, along each axis.
    bounds: [Option<Term>; 3],
    /// A shape that it is known to take, for where no formula gives one, as when the device is asked.
    usual_sizes: Chosen,
    /// The integer parameters of its kernel in their order, or of the function that a lambda hands its work to.
    pub parameters: Vec<(Atom, Term)>,
    /// Those, and then a lambda's captures and the parameters of the kernel's callees.
    pub kernel_names: Vec<(Atom, Term)>,
    /// The host's variables that hold an extent, from the latest.
    pub host_names: Vec<(Atom, Term)>,
    /// Each unknown of its ranges, as the source spells it.
    pub spellings: Vec<(String, Term)>,
    /// Its global range is written as a multiple of its local range.
    pub is_written_in_groups: bool,
    /// The names of the inputs that its grid rounds up.
    pub rounded_up: Option<Names>,
    /// The unknowns that its global range has undivided, along each axis.
    pub undivided: [Option<Vec<Names>>; 3],
    pub counts_along_another_axis: bool,
    /// Its kernel's variables that are set from the group's id along one axis, as `row = blockIdx.x`.
    pub id_names: Vec<(Atom, usize)>,
    pub walk: Option<Walk>,
}

/// A launch on one input, in x, y, z order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sample {
    pub counts: [i128; 3],
    pub sizes: [i128; 3],
    pub work_items: [i128; 3],
    pub local_bytes: Option<i128>,
    pub nominal_bytes: Option<i128>,
    /// Along each axis, whether the work-items reach the bound of the kernel's guard.
    pub meets_guard: [bool; 3],
    /// No check of the host is known to refuse this input.
    pub is_reached: bool,
}

impl Sample {
    /// Whether the work-items fill whole groups.
    pub fn is_whole(&self) -> bool {
        (0..3).all(|axis| self.work_items[axis] % self.sizes[axis] == 0)
    }
}

/// A count of groups is none, and to take two of those as equal would hide what is to be compared.
fn is_extent(terms: &Terms, value: Term) -> bool {
    let rounds = |_, node| matches!(node, Node::Binary(op, ..) if !matches!(op, Op::Add | Op::Sub | Op::Mul));
    terms.find(value, rounds).is_none()
}

impl Form {
    pub fn of(facts: &Facts, instance: &Instance, shape: Option<[u64; 3]>, sources: &Sources) -> Self {
        let (terms, counts, sizes) = (&facts.terms, instance.grid.axes, instance.block.axes);
        let global = instance.global.as_ref().map(|global| global.axes);
        let ranges = Vec::from_iter(counts.into_iter().chain(sizes).chain(global.into_iter().flatten()));
        let conditions = terms.guards_on(&ranges, &instance.conditions);
        let is_read = instance.kernel.is_some();
        let local_bytes = instance.allocations().map(|it| it.bytes).collect::<Option<Vec<_>>>().filter(|_| is_read);
        let nominal = instance.allocations().map(|it| it.nominal_bytes).collect::<Option<Vec<_>>>().filter(|_| is_read);
        let in_nominal = Formula::of(terms, nominal.iter().flatten().copied());
        let type_sizes = Vec::from_iter(in_nominal.symbols().filter(|symbol| facts.type_sizes.contains(symbol)));
        let nominal_bytes = nominal.filter(|_| local_bytes.is_none() || !type_sizes.is_empty());

        let is_given = |named: &&Named| {
            let is_size = sizes.iter().any(|&size| terms.bare(size) == terms.bare(named.value));
            named.declaration.is_none()
                && !terms.depends(named.value).intersects(Depends::WORK_ITEM | Depends::GROUP)
                && (!is_size || terms.value(named.value).is_none())
        };
        let given = instance.kernel.iter().flat_map(|kernel| &kernel.names).filter(is_given);
        let entry = |named: &Named| (named.name, terms.bare(named.value));
        // A lambda's captures have no order, and the function that it calls has.
        let via = given.clone().find_map(|named| named.via).filter(|_| global.is_some());
        let parameters = Vec::from_iter(given.clone().filter(|named| named.via == via).map(entry));
        let kernel_names = Vec::from_iter(parameters.iter().copied().chain(given.map(entry)));
        let extents = instance.host_names.iter().filter(|&&(_, value)| is_extent(terms, value));
        let host_names = Vec::from_iter(extents.map(|&(name, value)| (name, terms.bare(value))));

        let of_size = Vec::from_iter(ranges.iter().chain(local_bytes.iter().chain(&nominal_bytes).flatten()).copied());
        let spelled = |symbol: Term| {
            let text = facts.causes.get(symbol).map(|cause| sources.snippet(cause.span));
            let text = text.map(|text| String::from_iter(text.replace("std::", "").split_whitespace()));
            // The members of one object are all spelled as it is, so their names sort first and settle which is which.
            let member = text.as_ref().zip(facts.members.get(symbol)).map(|(text, it)| format!(" {text}.{}", it.name));
            member.into_iter().chain(text).map(move |text| (text, symbol))
        };
        let mut spellings = Vec::from_iter(Formula::of(terms, of_size.iter().copied()).symbols().flat_map(spelled));
        spellings.order();
        let has_factor = |items: Term, size: Term| {
            let factors = terms.factors(items);
            terms.value(size) == Some(1) || factors.len() > 1 && factors.iter().any(|&it| terms.are_equal(it, size))
        };
        let bounds = [0, 1, 2].map(|axis| facts.id_bounds(instance, instance.kernel.as_ref()?, axis).next());
        let roots = of_size
            .iter()
            .chain(&conditions)
            .chain(bounds.iter().flatten())
            .chain(kernel_names.iter().chain(&host_names).map(|(_, term)| term));
        let usual = |axis: usize| Some((terms.bare(sizes[axis]), shape?[axis].into()));
        let id_name = |named: &Named| {
            let is_along =
                |axis: &usize| terms.depends(named.value) & Depends::GROUP == Depends::GROUP_X.on_axis(*axis);
            Some((named.name, (0..3).find(is_along)?))
        };
        let names = [&kernel_names[..], &host_names].concat();
        Self {
            rounded_up: rounding::rounded_up(terms, counts, &names),
            undivided: [0, 1, 2].map(|axis| rounding::undivided(terms, global?[axis], sizes[axis], &names)),
            counts_along_another_axis: rounding::counts_along_another_axis(facts, instance),
            id_names: instance.kernel.iter().flat_map(|kernel| &kernel.names).filter_map(id_name).collect(),
            formula: Formula::of(terms, roots.copied()),
            is_written_in_groups: global.is_none_or(|global| (0..3).all(|axis| has_factor(global[axis], sizes[axis]))),
            walk: instance.kernel.as_ref().map(|kernel| Walk::of(facts, instance, kernel)),
            counts,
            sizes,
            global,
            conditions,
            local_bytes,
            nominal_bytes,
            type_sizes,
            bounds,
            usual_sizes: (0..3).filter_map(usual).collect(),
            kernel_names,
            host_names,
            parameters,
            spellings,
        }
    }

    pub fn has_counts(&self, chosen: &Chosen) -> bool {
        self.counts.iter().all(|&count| self.formula.value(count, chosen).is_some())
    }

    /// The axes whose global range is no multiple of the local one, on an input that the host lets through.
    pub fn ragged_axes(&self, chosen: &Chosen) -> impl Iterator<Item = usize> {
        let value = |term: Term| self.formula.value(term, chosen).filter(|&value| value > 0);
        let is_reached = self.conditions.iter().all(|&it| self.formula.value(it, chosen) != Some(0));
        let size = move |axis: usize| value(self.sizes[axis]);
        let rest = move |axis: usize| Some(value(self.global?[axis])? % size(axis)?);
        (0..3).filter(move |&axis| is_reached && rest(axis).is_some_and(|rest| rest != 0))
    }

    pub fn sample(&self, chosen: &Chosen) -> Option<Sample> {
        let unknown_sizes = self.usual_sizes.iter().filter(|(size, _)| self.formula.value(**size, chosen).is_none());
        let chosen = Chosen::from_iter(chosen.iter().chain(unknown_sizes).map(|(&term, &value)| (term, value)));
        let value = |&term: &Term| self.formula.value(term, &chosen);
        let values = |axes: [Term; 3]| {
            let [x, y, z] = axes.each_ref().map(|axis| value(axis).filter(|it| (1..=i32::MAX.into()).contains(it)));
            Some([x?, y?, z?])
        };
        let is_reached = self.conditions.iter().all(|condition| value(condition) != Some(0));
        let sizes = values(self.sizes)?;
        let work_items = match self.global {
            Some(global) => values(global)?,
            None => values(self.counts).map(|counts| [0, 1, 2].map(|axis| counts[axis] * sizes[axis]))?,
        };
        let counts = [0, 1, 2].map(|axis| (work_items[axis] + sizes[axis] - 1) / sizes[axis]);
        let meets_guard =
            [0, 1, 2].map(|axis| self.bounds[axis].as_ref().and_then(value).is_some_and(|it| it <= work_items[axis]));
        let local_bytes = self.local_bytes.as_ref().and_then(|parts| parts.iter().map(value).sum());
        let mut nominal = chosen.clone();
        nominal.extend(self.type_sizes.iter().map(|&size| (size, NOMINAL_BYTES)));
        let nominal_bytes = self
            .nominal_bytes
            .as_ref()
            .and_then(|parts| parts.iter().map(|&part| self.formula.value(part, &nominal)).sum());
        Some(Sample { counts, sizes, work_items, local_bytes, nominal_bytes, meets_guard, is_reached })
    }
}
