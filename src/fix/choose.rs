//! Which fixes can be made together.

use rustc_hash::FxHashMap;

use crate::report::{Edit, Fix};
use crate::source::{FileId, Span};

#[derive(Default)]
pub struct Chosen<'a> {
    pub fixes: usize,
    /// Ascending and apart.
    pub edits: FxHashMap<FileId, Vec<&'a Edit>>,
}

/// Takes fixes in order, and leaves out each that touches an earlier one.
pub fn choose<'a>(fixes: impl Iterator<Item = &'a Fix>) -> Chosen<'a> {
    let mut chosen = Chosen::default();
    for fix in fixes {
        let is_free = |edit: &Edit| {
            let taken = chosen.edits.get(&edit.span.file).map_or(&[][..], Vec::as_slice);
            let next = taken.get(taken.partition_point(|other| other.span.end < edit.span.start));
            next.is_none_or(|other| edit.span.end < other.span.start)
        };
        if fix.edits.is_empty() || !fix.edits.iter().all(is_free) {
            continue;
        }
        chosen.fixes += 1;
        for edit in &fix.edits {
            let taken = chosen.edits.entry(edit.span.file).or_default();
            let order = |span: Span| (span.start, span.end);
            taken.insert(taken.partition_point(|other| order(other.span) <= order(edit.span)), edit);
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::report::Safety;
    use crate::source::Sources;

    #[test]
    fn a_fix_that_touches_another_is_left_out_whole() {
        let file = Sources::new().id(Path::new("/a.cu"));
        let fix = |ranges: &[(usize, usize)]| Fix {
            title: String::new(),
            safety: Safety::Safe,
            edits: Vec::from_iter(
                ranges.iter().map(|&(start, end)| Edit { span: Span::new(file, start..end), replacement: "x".into() }),
            ),
        };
        let fixes = [fix(&[(10, 20)]), fix(&[(0, 1), (15, 25)]), fix(&[(30, 30), (2, 4)]), fix(&[(30, 30)])];
        let chosen = choose(fixes.iter());
        assert_eq!(chosen.fixes, 2);
        assert_eq!(Vec::from_iter(chosen.edits[&file].iter().map(|edit| edit.span.range())), [2..4, 10..20, 30..30]);
    }
}
