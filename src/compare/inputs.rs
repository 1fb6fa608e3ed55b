//! Gives two launches the same input. What both kernels take as one parameter is the same, however each host gets it.

use super::form::{Form, Sample};
use crate::atom::Atom;
use crate::domain::{Chosen, Term};
use crate::order::{Order, distinct};

/// Primes come first, since every way to round up agrees on them. The others pass checks of a range or of divisibility.
const INPUTS: [[i128; 5]; 4] =
    [[1009, 1123, 1301, 1423, 1549], [263, 41, 71, 11, 137], [2048, 3072, 1024, 5120, 4096], [128, 64, 256, 32, 512]];

/// Both launches on one input.
#[derive(Clone, Copy)]
pub struct Trial {
    pub before: Sample,
    pub after: Sample,
    /// An argument came out differently, a match was a guess, or a host refuses the input. So only agreement counts.
    pub is_doubtful: bool,
    /// The counts of groups rest on unknowns that were matched by their order alone.
    is_order_guessed: bool,
}

impl Trial {
    /// Whether both launches spread along the same axes, so that a wrong guess alone could exchange their counts.
    pub fn may_exchange_counts(&self) -> bool {
        let spread = |it: Sample| [it.sizes, it.counts].map(|extents| extents.map(|extent| extent > 1));
        self.is_order_guessed && spread(self.before) == spread(self.after)
    }
}

type Named = [(Atom, Term)];

fn find(names: &Named, name: Atom) -> Option<Term> {
    names.iter().find(|(own, _)| *own == name).map(|&(_, term)| term)
}

fn by_name(original: &Named, port: &Named) -> Vec<[Term; 2]> {
    let mut links =
        Vec::from_iter(original.iter().filter_map(|&(name, _)| Some([find(original, name)?, find(port, name)?])));
    // A term is made after its parts, which so get their values first.
    links.order();
    links.dedup();
    links
}

/// The parameters that the kernels have at one place under different names.
fn by_place(original: &Form, port: &Form) -> Vec<[Term; 2]> {
    let is_renamed = |(old, new): &(&(Atom, Term), &(Atom, Term))| {
        find(&port.kernel_names, old.0).is_none() && find(&original.kernel_names, new.0).is_none()
    };
    let places = original.parameters.iter().zip(&port.parameters).filter(is_renamed);
    places.filter(|_| original.parameters.len() == port.parameters.len()).map(|(old, new)| [old.1, new.1]).collect()
}

#[derive(Clone)]
struct Matching<'a, V> {
    forms: [&'a Form; 2],
    chosen: [Chosen; 2],
    fresh: V,
    is_doubtful: bool,
    is_order_guessed: bool,
}

impl<V: Iterator<Item = i128>> Matching<'_, V> {
    fn value(&self, side: usize, term: Term) -> Option<i128> {
        self.forms[side].formula.value(term, &self.chosen[side])
    }

    /// Gives two terms one value: that which one of them has already, or else a new one. Fails where both have theirs.
    fn link(&mut self, terms: [Term; 2]) -> bool {
        let known = [0, 1].map(|side| self.value(side, terms[side]));
        let value = known[0].or(known[1]).or_else(|| self.fresh.next());
        for side in (0..2).filter(|&side| known[side].is_none()) {
            self.chosen[side].extend(value.map(|value| (terms[side], value)));
        }
        known.iter().all(|&own| own.is_none() || own == value)
    }

    fn link_arguments(&mut self, arguments: &[[Term; 2]]) {
        for &terms in arguments {
            self.is_doubtful |= !self.link(terms);
        }
    }

    /// Unknowns that nothing names are the same where they are spelled alike. Several of one spelling go by their order.
    fn link_by_spelling(&mut self) {
        let [originals, ports] = self.forms.map(|form| form.spellings.chunk_by(|a, b| a.0 == b.0));
        for old in originals {
            let Some(new) = ports.clone().find(|new| new[0].0 == old[0].0) else { continue };
            let is_open = |side: usize, term: Term| self.value(side, term).is_none();
            let open =
                [(0, old), (1, new)].map(|(side, alike)| Vec::from_iter(alike.iter().filter(|it| is_open(side, it.1))));
            if let [[old], [new]] = open.each_ref().map(Vec::as_slice) {
                self.link([old.1, new.1]);
                continue;
            }
            let lacks_counts = |side: usize| !self.forms[side].has_counts(&self.chosen[side]);
            self.is_order_guessed |= open.iter().any(|open| open.len() > 1) && (0..2).any(lacks_counts);
            for at in 0..old.len().max(new.len()) {
                let terms = [old, new].map(|alike| alike[at.min(alike.len() - 1)].1);
                self.is_doubtful |=
                    old.len().max(new.len()) > 1 && (0..2).any(|it| self.value(it, terms[it]).is_none());
                self.link(terms);
            }
        }
    }

    fn trial(&self) -> Option<Trial> {
        let [before, after] = [0, 1].map(|side| self.forms[side].sample(&self.chosen[side]));
        let (before, after) = before.zip(after)?;
        Some(Trial {
            before,
            after,
            is_order_guessed: self.is_order_guessed,
            is_doubtful: self.is_doubtful || !before.is_reached || !after.is_reached,
        })
    }
}

/// Whether some input leaves a part of a group in the port's global range, where the original rounds its grid up.
pub fn lacks_rounding(original: &Form, port: &Form) -> bool {
    let Some(rounded_up) = &original.rounded_up else { return false };
    // What a kernel is told is the problem's own size. Any other unknown may be a padded one.
    let is_raw = |name: &Atom| rounded_up.contains(name) || find(&port.parameters, *name).is_some();
    let has_only_raw_sizes =
        |axis: usize| port.undivided[axis].as_ref().is_some_and(|all| all.iter().all(|names| names.iter().any(is_raw)));
    let is_ragged_on = |unknowns: &[Term], values: [i128; 5]| {
        let (mut chosen, mut fresh) = (Chosen::default(), values.into_iter().cycle());
        for &term in unknowns {
            if port.formula.value(term, &chosen).is_none() {
                chosen.extend(fresh.next().map(|value| (term, value)));
            }
        }
        port.ragged_axes(&chosen).any(has_only_raw_sizes)
    };
    let unknowns = [distinct(port.parameters.iter().map(|&(_, term)| term)), distinct(port.formula.symbols())];
    !port.is_written_in_groups && unknowns.iter().any(|own| INPUTS.into_iter().any(|values| is_ragged_on(own, values)))
}

/// The inputs on which the ranges of both launches are known.
pub fn trials<'a>(original: &'a Form, port: &'a Form) -> impl Iterator<Item = Trial> {
    let arguments = [by_name(&original.kernel_names, &port.kernel_names), by_place(original, port)].concat();
    let is_plain = |&[old, new]: &[Term; 2]| original.formula.is_symbol(old) && port.formula.is_symbol(new);
    let (plain, computed): (Vec<_>, Vec<_>) = arguments.into_iter().partition(is_plain);
    let variables = by_name(&original.host_names, &port.host_names);
    INPUTS.into_iter().filter_map(move |values| {
        let fresh = values.into_iter().cycle();
        let mut matching = Matching {
            forms: [original, port],
            chosen: Default::default(),
            fresh,
            is_doubtful: false,
            is_order_guessed: false,
        };
        matching.link_arguments(&plain);
        variables.iter().for_each(|&terms| _ = matching.link(terms));
        // A computed argument gets a value of its own only where its parts cannot be matched.
        let mut by_parts = matching.clone();
        by_parts.link_by_spelling();
        let finished = [by_parts, matching].into_iter().filter_map(|mut matching| {
            matching.link_arguments(&computed);
            matching.link_by_spelling();
            matching.trial()
        });
        finished.min_by_key(|trial| trial.is_doubtful)
    })
}
