//! The rules. Each has one file here, one page in `rules/`, one folder in `fixtures/rules/` and one line below.

mod context;
mod coverage;
mod draft;
mod evidence;
mod grid_bounds;
mod large_inputs;
mod mends;
mod overflow_beliefs;
mod remainders;
mod run;
mod widening;

pub use context::Context;
pub use run::{check_facts, check_files, check_listed, check_loose, check_pairing, would_speak_of_input};

use crate::report::RuleInfo;
use run::Check;

pub struct Rule {
    info: RuleInfo,
    check: Check,
}

/// Declares a file's rule, whose page is `rules/<name>.md`.
macro_rules! rule {
    ($name:literal, $code:literal, $level:ident, $summary:literal, $check:expr) => {
        rule!($name, $code, $level, $summary, $check, on_by_default: true);
    };
    ($name:literal, $code:literal, $level:ident, $summary:literal, $check:expr, on_by_default: $on:literal) => {
        pub static RULE: super::Rule = super::Rule {
            info: crate::report::RuleInfo {
                name: $name,
                code: $code,
                summary: $summary,
                level: crate::report::Severity::$level,
                on_by_default: $on,
                page: include_str!(concat!("../../rules/", $name, ".md")),
            },
            check: $check,
        };
    };
}

macro_rules! registry {
    ($($file:ident,)*) => {
        $(mod $file;)*
        static RULES: &[&Rule] = &[$(&$file::RULE),*];
    };
}

registry! {
    oversized_work_group,
    lossy_float_cast,
    hard_coded_team_cap,
    oversized_dimension,
    oversized_grid,
    indivisible_nd_range,
    groups_as_global_range,
    truncated_grid,
    launch_bounds_mismatch,
    oversized_local_memory,
    partial_sub_group,
    empty_grid,
    assumed_sub_group_size,
    unsupported_sub_group_size,
    divergent_barrier,
    index_overflow,
    unguarded_index,
    unchecked_fp64,
    local_memory_race,
    local_memory_overrun,
    unset_local_memory,
    assumed_group_size,
    unused_axis,
    wrong_stride,
    stale_dpct_comment,
    changed_group_shape,
    changed_group_count,
    unreversed_axes,
    lost_local_memory,
    lost_barrier,
    lost_sub_group_size,
    unpaired_launch,
    unused_suppression,
    unchecked_launch,
}

pub static UNUSED_SUPPRESSION: &RuleInfo = &unused_suppression::RULE.info;

/// Those whose findings a smaller group may mend.
pub fn on_group_size() -> [&'static RuleInfo; 3] {
    [&oversized_work_group::RULE.info, &oversized_dimension::RULE.info, &oversized_local_memory::RULE.info]
}

pub fn all() -> impl Iterator<Item = &'static RuleInfo> {
    RULES.iter().map(|rule| &rule.info)
}

/// Whether only `compare` runs it.
pub fn is_comparison(info: &RuleInfo) -> bool {
    RULES.iter().any(|rule| rule.info.name == info.name && matches!(rule.check, Check::Pair(_) | Check::Unpaired(_)))
}
