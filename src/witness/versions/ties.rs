//! `if (value > best) { best = value; at = i; }` has the same sources in groups of any size, and not the same result.

use crate::domain::{Depends, Node, Term};
use crate::facts::dataflow::{Action, Ingredient, Location, Manner, Transfer};
use crate::source::Span;
use crate::witness::Subject;

/// Where a work-item keeps its own index beside a value, under a test of `data`.
pub fn index_of_the_best(subject: Subject, data: &[Term]) -> Option<Span> {
    let (terms, trace) = (&subject.facts.terms, &subject.kernel.trace);
    let has_data =
        |root| terms.find(root, |term, node| matches!(node, Node::Symbol(_)) && data.contains(&term)).is_some();
    let is_own_number = |part: &Ingredient| matches!(*part, Ingredient::Number(index, _) if terms.depends(index).intersects(Depends::WORK_ITEM) && !has_data(index));
    // Whether it is an index, for each variable that is replaced under such a test.
    let kept = |transfer: &Transfer| match &transfer.action {
        Action::Store { to: Location::Register(_), value, manner: Manner::Replaces, .. } => transfer
            .conditions
            .last()
            .filter(|&&test| has_data(test))
            .map(|&test| (test, value.iter().any(is_own_number), transfer.span)),
        _ => None,
    };
    let all = Vec::from_iter(trace.transfers().filter_map(kept));
    let has_value_too = |test| all.iter().any(|&(other, is_index, _)| other == test && !is_index);
    all.iter().find(|&&(test, is_index, _)| is_index && has_value_too(test)).map(|&(.., span)| span)
}
