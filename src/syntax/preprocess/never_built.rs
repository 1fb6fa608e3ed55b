//! The arms that no flags select, such as that of `#if 0` and the `#else` of `#if 1`.

use super::condition;
use crate::source::Span;
use crate::syntax::TokenisedFile;
use crate::syntax::tokenise::Line;

#[derive(Default)]
struct Group {
    /// An earlier arm is taken under any flags.
    is_settled: bool,
    dead_from: Option<Span>,
}

impl TokenisedFile {
    /// Each runs from the name of the directive that opens it to that of the one which ends it.
    pub fn never_built(&self) -> Vec<Span> {
        let (mut regions, mut open) = (Vec::new(), Vec::<Group>::new());
        for line in &self.lines {
            let Line::Directive(range) = line else { continue };
            let [_, name, test @ ..] = &self.tokens[range.clone()] else { continue };
            let mut group = match name.text.as_str() {
                "if" | "ifdef" | "ifndef" => Group::default(),
                "elif" | "elifdef" | "elifndef" | "else" | "endif" => open.pop().unwrap_or_default(),
                _ => continue,
            };
            regions.extend(group.dead_from.take().map(|start| start.to(name.span)));
            let verdict = match name.text.as_str() {
                "endif" => continue,
                "if" | "elif" => condition::under_any_flags(test),
                _ => None,
            };
            group.dead_from = (group.is_settled || verdict == Some(false)).then_some(name.span);
            group.is_settled |= verdict == Some(true);
            open.push(group);
        }
        regions.extend(open.iter().filter_map(|group| Some(group.dead_from?.to(self.tokens.last()?.span))));
        regions
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::source::Sources;

    fn dead_words(text: &str) -> String {
        let file = Sources::new().id(Path::new("/a.cu"));
        let regions = TokenisedFile::new(file, text).never_built();
        let is_dead = |at: usize| regions.iter().any(|region| region.range().contains(&at));
        text.match_indices(['P', 'Q', 'R']).filter(|&(at, _)| is_dead(at)).map(|(_, word)| word).collect()
    }

    #[test]
    fn a_condition_that_no_macro_can_change_settles_its_arms() {
        for test in ["0", "(0)", "false", "!1", "0 && X", "defined(X) && 0", "defined X && 0 // why"] {
            assert_eq!(dead_words(&format!("#if {test}\nP\n#else\nQ\n#endif\nR")), "P", "{test}");
        }
        assert_eq!(dead_words("#if 1 || X\nP\n#elif Y\nQ\n#else\nR\n#endif"), "QR");
        assert_eq!(dead_words("#ifdef X\nP\n#elif 0\n#if 1\nQ\n#endif\nR"), "QR");
        assert_eq!(dead_words("#if X || 0\nP\n#elif X == 0\nQ\n#else\nR\n#endif"), "");
    }
}
