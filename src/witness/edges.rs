//! Arithmetic that wraps on the very value that a guard still admits, as in `assert(n <= INT_MAX)`.

use std::cell::Cell;

use super::Setting;
use super::inputs::Choice;
use super::values::{Values, Work};
use crate::devices::Device;
use crate::domain::{Depends, IntType, Term};
use crate::facts::{Facts, Instance};
use crate::limits::witness::{LOOP_WORK, REPAIRS};

/// A guard this far up is there to keep a value within 32 bits.
const NEAR_THE_LIMIT: std::ops::RangeInclusive<i128> = 1 << 30..=u32::MAX as i128;

/// The largest value that a guard admits for one of a term's symbols, if the term passes its type on it.
pub fn wraps_at_edge(facts: &Facts, instance: &Instance, device: &Device, exact: Term, ty: IntType) -> Option<i128> {
    let is_varying = facts.terms.depends(exact).intersects(Depends::WORK_ITEM | Depends::GROUP | Depends::LOOP);
    let limits = Vec::from_iter(instance.conditions.iter().copied().filter(|&it| facts.terms.has_large_constant(it)));
    if is_varying || limits.is_empty() {
        return None;
    }
    let (work, lanes) = (&Work(Cell::new(LOOP_WORK)), device.sub_group_sizes.last().map_or(1, |&size| size as i64));
    let setting = Setting { facts, instance, device, lanes, of_kernel: None, work };
    setting.symbols_in([exact]).into_iter().take(REPAIRS).find_map(|symbol| {
        let mut own = facts.terms.symbols(&[symbol]);
        limits.iter().find(|&&limit| own.occur_in(limit))?;
        let edge = facts.most_admitted(instance, symbol).filter(|edge| NEAR_THE_LIMIT.contains(edge))?;
        let guards = facts.terms.guards_on(&[symbol], &instance.conditions);
        let choice = Choice::at_edge(symbol, edge as i64);
        let mut values = Values::new(setting, &choice);
        let is_admitted =
            guards.iter().all(|&guard| !facts.terms.mentions(guard, symbol) || values.number(guard) == Some(1));
        (is_admitted && i128::from(values.number(exact)?) > ty.range().high).then_some(edge)
    })
}
