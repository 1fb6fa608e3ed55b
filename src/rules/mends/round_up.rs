//! A grid or a global range that covers every element, with its guard.

use super::guard::guard;
use super::reach::has_one_use;
use crate::domain::Quotient;
use crate::facts::Instance;
use crate::order::Order;
use crate::rules::Context;
use crate::source::Span;
use crate::syntax::text::{Replacement, Text, as_operand};

/// Whether an expression may be computed twice.
fn is_repeatable(text: &str) -> bool {
    !text.contains("++") && !text.contains("--") && !text.contains('=')
}

/// `n / tile` becomes `(n + tile - 1) / tile`.
pub fn rounded_up_count(cx: Context, instance: &Instance, axis: usize, tiles: &Quotient) -> Option<Vec<Replacement>> {
    let [dividend, divisor] = (*cx.facts.divisions.get(&tiles.division)?)?;
    let [extent, tile] = [dividend, divisor].map(|span| cx.sources.snippet(span));
    let between = cx.sources.snippet(Span { start: dividend.end, end: divisor.start, ..dividend });
    let padding = match tile.parse::<u64>() {
        Ok(tile) => tile.checked_sub(1)?.to_string(),
        Err(_) => format!("{} - 1", as_operand(Some(tile).filter(|tile| is_repeatable(tile))?)),
    };
    // An operand's own parentheses lie outside its span, and may hold an operator that binds less than `+`.
    let extent = if between.contains(')') { as_operand(extent) } else { extent.to_owned() };
    let sum = format!("{extent} + {padding}");
    let count = (dividend, if between.contains(')') { sum } else { format!("({sum})") });
    let is_division = between.trim_matches(|letter: char| letter.is_whitespace() || "()".contains(letter)) == "/";
    let guard = guard(cx, instance, axis, &tiles.extent, dividend).filter(|_| is_division)?;
    has_one_use(&Text::new(cx.sources, dividend.file), dividend).then(|| [vec![count], guard].concat())
}

/// `(n + 255) / 256` becomes `(n + 127) / 128`, for groups of 128.
pub fn in_tiles_of_one_group(cx: Context, tiles: &Quotient, size: i128) -> Option<Vec<Replacement>> {
    let ([dividend, divisor], tile) = ((*cx.facts.divisions.get(&tiles.division)?)?, tiles.tile.value()?);
    let text = Text::new(cx.sources, dividend.file);
    let mut edits = vec![(divisor, size.to_string())];
    for at in text.tokens(dividend)?.filter(|&at| text.chunk.is(at - 1, b'+')) {
        let less = text.chunk.text(at).parse::<i128>().ok().map(|padding| tile - padding);
        edits.extend(
            less.filter(|less| matches!(less, 0 | 1)).map(|less| (text.span(at..at + 1), (size - less).to_string())),
        );
    }
    edits.order_by(|(span, _)| span.start);
    Some(edits).filter(|_| cx.sources.snippet(divisor) == tile.to_string() && has_one_use(&text, dividend))
}

/// What a range of one dimension is made from, or else the range itself.
fn simplest(text: &Text, range: Span) -> Option<Span> {
    let (tokens, chunk) = (text.tokens(range)?, &text.chunk);
    let open = chunk.partner(tokens.end - 1);
    let is_constructed = open > tokens.start && (tokens.start..open).any(|at| chunk.text(at) == "range");
    match &chunk.split_commas(chunk.inside(open))[..] {
        [only] if is_constructed || chunk.is(tokens.start, b'{') => Some(text.span(only.clone())),
        _ => Some(range).filter(|_| !chunk.is(tokens.end - 1, b'}')),
    }
}

/// `nd_range(n, size)` becomes `nd_range((n + size - 1) / size * size, size)`. SYCL's ranges have those operators too.
pub fn rounded_up_range(cx: Context, instance: &Instance) -> Option<Vec<Replacement>> {
    let global = instance.global.as_ref().filter(|global| global.span.end < instance.block.span.start)?;
    let text = Text::new(cx.sources, global.span.file);
    let (items, size) = (simplest(&text, global.span)?, simplest(&text, instance.block.span)?);
    let [extent, tile] = [items, size].map(|span| as_operand(cx.sources.snippet(span)));
    let padding = tile.parse::<u64>().map_or_else(|_| format!("{tile} - 1"), |tile| tile.saturating_sub(1).to_string());
    let mut edits = vec![(items, format!("({extent} + {padding}) / {tile} * {tile}"))];
    let is_ragged =
        |&axis: &usize| !cx.terms.is_multiple(global.axes[axis], instance.block.axes[axis], &instance.conditions);
    for axis in (0..3).filter(is_ragged) {
        // A range that has a name was made from the extent somewhere above.
        let made = global.trail.first().filter(|_| items == global.span && instance.rank == Some(1));
        let written = made.and_then(|label| {
            let tokens =
                text.tokens(label.span).filter(|tokens| text.chunk.partner(tokens.start + 1) == tokens.end - 1)?;
            Some(text.span(text.chunk.inside(tokens.start + 1)))
        });
        edits.extend(guard(cx, instance, axis, &cx.terms.polynomial(global.axes[axis]), written.unwrap_or(items))?);
    }
    // `min(n, 256)` is 0 for no elements, and cannot be divided by.
    let follows_extent = (0..3).any(|axis| {
        let size = instance.block.axes[axis];
        cx.terms.value(size).is_none() && cx.terms.mentions(size, cx.terms.bare(global.axes[axis]))
    });
    Some(edits).filter(|_| is_repeatable(&tile) && !follows_extent && has_one_use(&text, items))
}
