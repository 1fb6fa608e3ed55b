//! Bounds on an id that fall between two rounds of it, and so split no group.

use super::{Facts, Instance, Kernel};
use crate::domain::{Depends, Node, Op, Polynomial, Term};

/// The values that an id runs through, from 0.
struct Round {
    length: Polynomial,
    /// The length, where the code has a term for it.
    count: Option<Term>,
}

/// Reads `0 < scale * id + shared` as `id < edge` or `edge <= id`, with the id still scaled.
pub(super) fn edge(scale: i128, shared: &Polynomial) -> Polynomial {
    if scale < 0 { shared.clone() } else { Polynomial::constant(1).plus(-1, shared) }
}

impl Facts {
    /// `y * 32 + x < 256 * k` holds for all or for none of a group of 32 × 8.
    pub(super) fn is_cut_between_groups(
        &self,
        instance: &Instance,
        kernel: &Kernel,
        by_item: &Polynomial,
        shared: &Polynomial,
    ) -> bool {
        let Some(run) = self.terms.id_run(&kernel.ids.local, &instance.block.axes) else { return false };
        let Some(scale) = by_item.ratio_to(&run.id).filter(|&scale| scale != 0) else { return false };
        let edge = edge(scale, shared);
        let stride = Polynomial::default().plus(scale.abs(), &run.length);
        self.terms.without_remainders(edge, &stride).divided_by(&stride).is_some()
    }

    /// How many values an id takes before it starts again, among the work-items that have to agree.
    fn round_of(&self, id: Term, instance: &Instance, kernel: &Kernel, is_in_sub_group: bool) -> Option<Round> {
        let terms = &self.terms;
        let of = |count: Term| Round { length: terms.polynomial(count), count: Some(count) };
        let axis = kernel.ids.local.iter().position(|&local| local == id);
        Some(match (terms.node(id), axis) {
            _ if id == kernel.ids.lane => of(kernel.sub_group_width()),
            (_, Some(0)) if is_in_sub_group => of(kernel.sub_group_width()),
            (_, Some(axis)) => of(instance.block.axes[axis]),
            (Node::Binary(Op::Rem, _, by), _) => of(by),
            _ if let Some((_, length)) = terms.as_remainder(id) => {
                let width = Some(kernel.sub_group_width());
                Round { count: width.filter(|&width| terms.polynomial(width) == length), length }
            }
            (Node::Binary(Op::Div | Op::Shr, ..), _) if terms.range(id).low == 0 => {
                Round { length: Polynomial::constant(terms.range(id).high + 1), count: None }
            }
            _ => return None,
        })
    }

    /// `id % 32 < 64 * k` holds for all or for none. So does `lane < width * k`, and so does `id % 256 < 32` in each
    /// sub-group of 32 `lanes`.
    pub(super) fn is_cut_between_rounds(
        &self,
        instance: &Instance,
        kernel: &Kernel,
        by_item: &Polynomial,
        shared: &Polynomial,
        lanes: Option<i128>,
    ) -> bool {
        let terms = &self.terms;
        let [(&[id], scale @ (-1 | 1))] = Vec::from_iter(by_item.monomials())[..] else { return false };
        let edge = edge(scale, shared);
        // The count of sub-groups is the group's size over their width.
        if id == kernel.ids.sub_group {
            let (_, rest) = edge.partition(|atom| terms.depends(atom).contains(Depends::SUB_GROUP_WIDTH));
            return edge.value().is_none() && rest.value() == Some(0);
        }
        let Some(Round { length, count }) = self.round_of(id, instance, kernel, lanes.is_some()) else { return false };
        let is_width = length == terms.polynomial(kernel.sub_group_width());
        let lanes = lanes.filter(|&lanes| lanes > 0 && (is_width || length.value().is_some_and(|it| it % lanes == 0)));
        // A group whose size only a run shows is taken to hold whole sub-groups.
        let is_whole = |&part: &Term| {
            count.is_some_and(|count| terms.is_multiple(part, count, &[]))
                || is_width && part == terms.bare(instance.block.axes[0])
        };
        terms.without_remainders(edge, &length).monomials().all(|(parts, coefficient)| {
            lanes.or(length.value()).is_some_and(|unit| unit > 0 && coefficient % unit == 0)
                || parts.iter().any(is_whole)
        })
    }
}
