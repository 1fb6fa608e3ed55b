//! A launch, as `launchlint launches` lists it.

use serde::Serialize;

use super::{Label, Shrink};
use crate::source::{Span, movable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    Cuda,
    Hip,
    Sycl,
    OpenMp,
}

#[derive(Clone, Debug)]
pub struct ListedLaunch {
    pub span: Span,
    pub api: Api,
    pub kernel: Option<String>,
    /// The function that holds the launch, or empty.
    pub function: String,
    pub work_group: WorkGroup,
    /// Why its kernel was not read to its end.
    pub kernel_unread: Option<String>,
    /// Each target of this launch's dialect, by name.
    pub fits: Vec<(String, Fit)>,
    /// `None` where no target needs it smaller.
    pub shrink: Option<Shrink>,
    /// Where the size came from.
    pub trail: Vec<Label>,
}

movable!(ListedLaunch { span, trail; api, kernel, function, work_group, kernel_unread, fits, shrink });

/// Work-items per group on every execution.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct WorkGroup {
    pub min: u64,
    pub max: Option<u64>,
    /// Every possible shape, in x, y, z order.
    pub shapes: Option<Vec<[u64; 3]>>,
    /// Why nothing bounds it; set exactly when `max` is not.
    pub unknown: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fit {
    Fits,
    Unknown,
    TooLarge,
}

/// `32 × 8`, without the trailing axes that are 1.
pub fn shape_text(shape: [i128; 3]) -> String {
    let rank = shape.iter().rposition(|&size| size != 1).unwrap_or(0);
    shape[..=rank].iter().map(i128::to_string).collect::<Vec<_>>().join(" × ")
}
