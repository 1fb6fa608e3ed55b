//! `for (int i = 0; i < SIZE; i++) x = x * x;` has the same sources in any number of rounds, and not the same result.

use crate::domain::{Depends, Term};
use crate::facts::dataflow::{Action, Ingredient, Location, Manner};
use crate::facts::trace::{Step, loop_ends};
use crate::source::Span;
use crate::witness::Subject;

/// The head of a loop that a changed number ends for all work-items, and whose rounds all work on the same data.
pub fn loop_over_the_same_data(subject: Subject) -> Option<Span> {
    let (terms, steps) = (&subject.facts.terms, &subject.kernel.trace.steps);
    let moves = |&index: &Term| terms.depends(index).contains(Depends::LOOP);
    let may_move = |place: &Location| match place {
        Location::Register(_) => false,
        Location::Local { offset, .. } => offset.as_ref().is_none_or(moves),
        Location::Global(element) => element.indices.as_ref().is_none_or(|indices| indices.iter().any(moves)),
    };
    let reaches_other_data = |action: &Action| match action {
        Action::Load { from: place, .. } | Action::Store { to: place, .. } => may_move(place),
        Action::Exchange { .. } => true,
        Action::Effect(_) => false,
    };
    let differs_by_round = |part: &Ingredient| matches!(part, Ingredient::Number(number, _) if moves(number));
    let updates_data = |action: &Action| match action {
        Action::Store { value, .. } if value.iter().any(differs_by_round) => false,
        Action::Store { value, manner, .. } => {
            *manner == Manner::Updates || value.iter().any(|part| matches!(part, Ingredient::Register(_)))
        }
        _ => false,
    };
    loop_ends(steps).find_map(|(start, end)| {
        let Step::Repeat(rounds) = &steps[end] else { return None };
        let mut actions = steps[start..end]
            .iter()
            .filter_map(|step| if let Step::Transfer(it) = step { Some(&it.action) } else { None });
        let test = terms.depends(rounds.ends?);
        let is_resized = test.contains(Depends::RESIZED) && !test.intersects(Depends::WORK_ITEM);
        (is_resized && actions.clone().any(updates_data) && !actions.any(reaches_other_data)).then_some(rounds.head)
    })
}
