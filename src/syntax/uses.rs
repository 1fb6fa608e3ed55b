//! Where a file's text uses a name, whichever of its arms are read.

use super::tokenise::Line;
use super::words::precedes_expression;
use super::{Token, TokenisedFile};
use crate::atom::Atom;
use crate::source::Span;

/// Whether a type ends with these tokens, or stands before the qualifiers that they end with.
fn ends_with_type(before: &[Token]) -> bool {
    match before {
        [rest @ .., scope, colons] if colons.text == "::" && scope.is_word() => {
            !precedes_expression(&scope.text) && ends_with_type(rest)
        }
        [.., last] if last.is_word() => !precedes_expression(&last.text),
        [.., ty, last] if last.is(b'*') || last.is(b'&') => ty.is_word() || ty.is(b'>') || ty.is(b'*'),
        [.., last] => last.is(b'>'),
        [] => false,
    }
}

/// Whether a macro's body gives a name with its token at `at`, alone or as in `option_##name`.
fn may_spell(body: &[Token], at: usize, name: Atom) -> bool {
    let is_paste = |at: usize| body.get(at).is_some_and(|token| token.text == "##");
    let part = body[at].text;
    part == name
        || part.len() > 1
            && (is_paste(at + 1) && name.starts_with(&*part) || is_paste(at.wrapping_sub(1)) && name.ends_with(&*part))
}

impl TokenisedFile {
    /// Its macros that may expand to a name. A member's has to follow its object.
    pub fn macros_with(&self, name: Atom, is_member: bool) -> Vec<Atom> {
        let name_of = |line: &Line| {
            let Line::Define(definition) = line else { return None };
            let body = definition.body();
            let follows_object = |at: usize| at > 0 && matches!(body[at - 1].text.as_str(), "." | "->");
            let has_it = (0..body.len()).any(|at| may_spell(body, at, name) && (!is_member || follows_object(at)));
            has_it.then(|| definition.name())
        };
        self.lines.iter().filter_map(name_of).collect()
    }

    /// The places outside directives that name something and do not declare it.
    pub fn uses_of_name(&self, name: Atom) -> impl Iterator<Item = Span> {
        const LOOK_BACK: usize = 16;
        let texts = self.lines.iter().filter_map(|line| match line {
            Line::Text(range) => Some(&self.tokens[range.clone()]),
            _ => None,
        });
        texts.flat_map(move |text| {
            let is_use =
                move |&at: &usize| text[at].text == name && !ends_with_type(&text[at.saturating_sub(LOOK_BACK)..at]);
            (0..text.len()).filter(is_use).map(|at| text[at].span)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::source::Sources;

    fn count_uses(text: &str) -> usize {
        TokenisedFile::new(Sources::new().id(Path::new("/a.cu")), text).uses_of_name("go".into()).count()
    }

    #[test]
    fn a_declaration_is_no_use() {
        for text in ["void go();", "int* a::b::go() {}", "vector<int>& go();", "#define RUN go()", "// go();"] {
            assert_eq!(count_uses(text), 0, "{text}");
        }
        for text in
            ["{ go(); }", "return a::go<2>();", "return ::go();", "def(\"go\", &go);", "#if A\nx->go();\n#endif"]
        {
            assert_eq!(count_uses(text), 1, "{text}");
        }
    }
}
