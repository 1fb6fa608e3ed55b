//! `if (value > best) { best = value; at = i; }` has the same sources in groups of any size, and not the same result.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::domain::{Depends, Node, Term};
use crate::facts::dataflow::{Action, Ingredient, Location, Manner, Register};
use crate::source::Span;
use crate::witness::Subject;

/// A variable that gets a value which owes nothing to its old one, under a test of data.
struct Replacement<'a> {
    variable: Register,
    test: Term,
    value: &'a [Ingredient],
    span: Span,
}

/// What each variable starts as, and what each call gives.
type Definitions<'a> = FxHashMap<Register, Vec<&'a Ingredient>>;

/// Where a work-item keeps its own index beside the best of `data` so far.
pub fn index_of_the_best(subject: Subject, data: &[Term]) -> Option<Span> {
    let (terms, trace) = (&subject.facts.terms, &subject.kernel.trace);
    let is_data = |term, node| matches!(node, Node::Symbol(_)) && data.contains(&term);
    let has_data = |root| terms.find(root, is_data).is_some();
    let (mut replacements, mut definitions) = (Vec::new(), Definitions::default());
    for transfer in trace.transfers() {
        let Action::Store { to: Location::Register(variable), ref value, manner, .. } = transfer.action else {
            continue;
        };
        if manner != Manner::Replaces {
            definitions.entry(variable).or_default().extend(value);
        } else if let Some(&test) = transfer.conditions.last().filter(|&&test| has_data(test))
            && !is_made_from(value.iter().filter(|part| !is_choice(part)), variable, &Definitions::default())
        {
            replacements.push(Replacement { variable, test, value, span: transfer.span });
        }
    }
    let is_own_number = |part: &Ingredient| match *part {
        Ingredient::Number(index, _) => terms.depends(index).intersects(Depends::WORK_ITEM) && !has_data(index),
        _ => false,
    };
    let (indices, values): (Vec<_>, Vec<_>) = replacements.iter().partition(|it| it.value.iter().any(is_own_number));
    let is_held_against_the_new =
        |it: &Replacement| is_made_from(it.value.iter().filter(|part| is_choice(part)), it.variable, &definitions);
    let keeps_the_best = |test| values.iter().any(|it| it.test == test && is_held_against_the_new(it));
    indices.iter().find(|index| keeps_the_best(index.test)).map(|index| index.span)
}

fn is_choice(ingredient: &Ingredient) -> bool {
    matches!(ingredient, Ingredient::Choice(..))
}

fn is_made_from<'a>(
    ingredients: impl Iterator<Item = &'a Ingredient>,
    variable: Register,
    definitions: &Definitions<'a>,
) -> bool {
    let mut open = Vec::from_iter(ingredients);
    let (mut registers, mut recipes) = (FxHashSet::default(), FxHashSet::default());
    while let Some(ingredient) = open.pop() {
        match ingredient {
            Ingredient::Register(register) if *register == variable => return true,
            Ingredient::Register(register) if registers.insert(register) => {
                open.extend(definitions.get(register).into_iter().flatten());
            }
            Ingredient::Number(_, parts) | Ingredient::Choice(_, parts) if recipes.insert(parts.as_ptr()) => {
                open.extend(parts.iter());
            }
            _ => {}
        }
    }
    false
}
