//! Holds the abstract arithmetic against C's, on random expressions and random guards.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Depends, IntType, Interval, Op, Overflow, Solver, Term, Terms};

#[derive(Clone, Debug)]
enum Expression {
    Constant(i128),
    Input(usize),
    Cast(IntType, Box<Expression>),
    Binary(Op, Box<[Expression; 2]>),
    /// `a < b ? c : d`
    Choice(Box<[Expression; 4]>),
}

const INPUTS: Interval = Interval { low: 0, high: 300 };

fn expressions() -> impl Strategy<Value = Expression> {
    use Op::*;
    let constants =
        prop_oneof![-3i128..40, Just(256), Just(65535), Just(-32), Just(65504)].prop_map(Expression::Constant);
    prop_oneof![constants, (0usize..2).prop_map(Expression::Input)].prop_recursive(4, 24, 4, |inner| {
        let types = (prop::sample::select(vec![8u8, 16, 32, 64]), any::<bool>()).prop_map(|(bits, signed)| IntType { bits, signed });
        let ops = prop::sample::select(vec![Add, Sub, Mul, Div, Rem, Shl, Shr, BitAnd, BitOr, BitXor, Min, Max, Root]);
        prop_oneof![
            1 => (types, inner.clone()).prop_map(|(ty, value)| Expression::Cast(ty, Box::new(value))),
            4 => (ops, prop::array::uniform2(inner.clone())).prop_map(|(op, sides)| Expression::Binary(op, Box::new(sides))),
            1 => prop::array::uniform4(inner).prop_map(|parts| Expression::Choice(Box::new(parts))),
        ]
    })
}

/// The same expression in both worlds. `None` is undefined behaviour.
fn evaluate(expression: &Expression, inputs: [(Term, i128); 2], terms: &mut Terms) -> Option<(Term, i128, IntType)> {
    let convert = |terms: &mut Terms, (term, value, _): (Term, i128, IntType), ty: IntType| {
        // The solver takes a value this far below zero for input, which it assumes is not negative.
        (terms.range(term).low > -(1 << 24) || value >= 0)
            .then(|| (terms.fit(term, ty, Overflow::Converts), ty.wrap(value)))
    };
    let both = |terms: &mut Terms, a: &Expression, b: &Expression| {
        let (a, b) = (evaluate(a, inputs, terms)?, evaluate(b, inputs, terms)?);
        let ty = a.2.common(b.2);
        Some((convert(terms, a, ty)?, convert(terms, b, ty)?, ty))
    };
    match expression {
        Expression::Constant(value) => Some((terms.constant(*value), *value, IntType::I32)),
        Expression::Input(index) => Some((inputs[*index].0, inputs[*index].1, IntType::I32)),
        Expression::Cast(ty, inner) => {
            let inner = evaluate(inner, inputs, terms)?;
            convert(terms, inner, *ty).map(|(term, value)| (term, value, *ty))
        }
        Expression::Binary(op, sides) => {
            let ((left, a), (right, b), ty) = both(terms, &sides[0], &sides[1])?;
            let shift = || u32::try_from(b).ok().filter(|&by| by < ty.bits.into());
            let exact = match op {
                Op::Add => a + b,
                Op::Sub => a - b,
                Op::Mul => a.checked_mul(b)?,
                Op::Div => a.checked_div(b)?,
                Op::Rem => a.checked_rem(b)?,
                Op::Shl => a << shift()?,
                Op::Shr => a >> shift()?,
                Op::BitAnd => a & b,
                Op::BitOr => a | b,
                Op::BitXor => a ^ b,
                Op::Width => (64 - (a as u64).leading_zeros()).into(),
                Op::Root => a.max(0).isqrt(),
                Op::Min => a.min(b),
                Op::Max => a.max(b),
            };
            (!ty.signed || ty.range().contains(exact))
                .then(|| (terms.arithmetic(*op, left, right, ty), ty.wrap(exact), ty))
        }
        Expression::Choice(parts) => {
            let ((left, a), (right, b), _) = both(terms, &parts[0], &parts[1])?;
            let ((then, c), (otherwise, d), ty) = both(terms, &parts[2], &parts[3])?;
            let condition = terms.less(left, right);
            Some((terms.select(condition, then, otherwise), if a < b { c } else { d }, ty))
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1049), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_run_stays_inside_its_range_and_one_of_its_cases(
        size in expressions(), guarded in expressions(), bound in 0i128..300, values in [0i128..=300, 0i128..=300],
    ) {
        let mut terms = Terms::default();
        let inputs = values.map(|value| (terms.symbol(INPUTS, Depends::empty()), value));
        let Some((term, value, _)) = evaluate(&size, inputs, &mut terms) else { return Ok(()) };
        prop_assert!(terms.range(term).contains(value));

        let Some((tested, tested_value, _)) = evaluate(&guarded, inputs, &mut terms) else { return Ok(()) };
        let limit = terms.constant(bound);
        let below = terms.less(tested, limit);
        let guard = if tested_value < bound { below } else { terms.not(below) };
        // A guard whose own arithmetic may wrap is outside what the analysis promises.
        let wraps = |root| terms.find(root, |_, node| matches!(node, super::Node::Fit(ty, ..) if ty.bits >= 32)).is_some();
        let guards = if wraps(guard) { vec![] } else { vec![guard] };
        let mut solver = Solver::new(&terms, None).assuming(&guards).expect("this run meets the guard");
        prop_assert!(solver.range(term).contains(value));
        if (0..1 << 30).contains(&value) {
            prop_assert!(solver.cases(&[term], &Default::default()).iter().any(|case| case.product.contains(value)));
        }
    }

    #[test]
    fn a_rounding_stays_inside_its_range(value in expressions(), step in 1i128..40, offset in 0i128..40, values in [0i128..=300, 0i128..=300]) {
        let binary = |op, a: &Expression, b: &Expression| Expression::Binary(op, Box::new([a.clone(), b.clone()]));
        let [step, offset] = [step, offset].map(Expression::Constant);
        let rest = binary(Op::Rem, &value, &step);
        let multiple = binary(Op::Mul, &binary(Op::Div, &value, &step), &step);
        let forms = [
            binary(Op::Sub, &binary(Op::Add, &value, &offset), &rest),
            binary(Op::Add, &value, &binary(Op::Sub, &offset, &rest)),
            binary(Op::Add, &value, &binary(Op::Rem, &binary(Op::Sub, &step, &rest), &step)),
            binary(Op::Sub, &value, &multiple),
            binary(Op::Sub, &binary(Op::Min, &Expression::Input(1), &binary(Op::Add, &value, &step)), &value),
            binary(Op::Mul, &binary(Op::Div, &offset, &value), &value),
            binary(Op::Mul, &binary(Op::Max, &step, &binary(Op::Div, &offset, &value)), &value),
        ];
        for rounded in forms {
            let mut terms = Terms::default();
            let inputs = values.map(|value| (terms.symbol(INPUTS, Depends::empty()), value));
            let Some((term, value, _)) = evaluate(&rounded, inputs, &mut terms) else { continue };
            prop_assert!(Solver::new(&terms, None).range(term).contains(value));
        }
    }

    #[test]
    fn a_leftover_stays_inside_its_range(value in expressions(), bits in 0i128..6, offset in 0i128..40, values in [0i128..=300, 0i128..=300]) {
        let binary = |op, a: &Expression, b: &Expression| Expression::Binary(op, Box::new([a.clone(), b.clone()]));
        let [step, mask, bits, offset] = [1 << bits, -(1 << bits), bits, offset].map(Expression::Constant);
        let (padded, open) = (binary(Op::Add, &value, &offset), Expression::Input(1));
        let floors = [
            binary(Op::Mul, &binary(Op::Div, &padded, &step), &step),
            binary(Op::Mul, &binary(Op::Div, &padded, &open), &open),
            binary(Op::Shl, &binary(Op::Shr, &padded, &bits), &bits),
            binary(Op::BitAnd, &padded, &mask),
        ];
        for size in floors.iter().flat_map(|floor| [binary(Op::Sub, &value, floor), binary(Op::Sub, floor, &value)]) {
            let mut terms = Terms::default();
            let inputs = values.map(|value| (terms.symbol(INPUTS, Depends::empty()), value));
            let Some((term, value, _)) = evaluate(&size, inputs, &mut terms) else { continue };
            let range = Solver::new(&terms, None).leftover(terms.untruncated(term));
            prop_assert!(!(0..1 << 30).contains(&value) || range.is_none_or(|range| range.contains(value)));
        }
    }

    #[test]
    fn axes_that_divide_a_limit_stay_inside_their_product(
        parts in prop::array::uniform4(expressions()), limit in 0i128..300, values in [0i128..=300, 0i128..=300],
    ) {
        let binary = |op, a: &Expression, b: &Expression| Expression::Binary(op, Box::new([a.clone(), b.clone()]));
        let [x, rows, other, tested] = &parts;
        let held = |size, by| binary(Op::Min, size, &binary(Op::Div, &Expression::Constant(limit), by));
        let choice = |a, b| Expression::Choice(Box::new([tested.clone(), Expression::Input(0), a, b]));
        let y = held(rows, x);
        let (first, second) = (choice(other.clone(), x.clone()), choice(held(&y, other), y.clone()));
        for axes in [[&first, &second], [&first, &y], [&choice(held(other, &y), other.clone()), &y]] {
            let mut terms = Terms::default();
            let inputs = values.map(|value| (terms.symbol(INPUTS, Depends::empty()), value));
            let [Some((a, width, _)), Some((b, height, _))] = axes.map(|axis| evaluate(axis, inputs, &mut terms)) else { continue };
            if [width, height].iter().all(|size| (0..1 << 30).contains(size)) {
                let mut solver = Solver::new(&terms, None);
                let ranges = [a, b].map(|axis| solver.size(axis));
                prop_assert!(solver.product(&[a, b], &ranges).high >= width * height);
            }
        }
    }

    #[test]
    fn what_is_proven_a_multiple_is_one(size in expressions(), divisor in 1i128..9, values in [0i128..=300, 0i128..=300]) {
        let mut terms = Terms::default();
        let inputs = values.map(|value| (terms.symbol(INPUTS, Depends::empty()), value));
        let Some((term, value, _)) = evaluate(&size, inputs, &mut terms) else { return Ok(()) };
        let by = terms.constant(divisor);
        let converts = terms.find(term, |_, node| matches!(node, super::Node::Fit(..))).is_some();
        prop_assert!(converts || !terms.is_multiple(term, by, &[]) || value % divisor == 0);
    }
}
