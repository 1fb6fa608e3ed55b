//! The conditions under which a file defines a name, for telling a user which macro is missing.

use crate::atom::Atom;
use crate::source::Span;
use crate::syntax::tokenise::Line;
use crate::syntax::{Token, TokenisedFile};

/// Whether a constant of that name is given its value, as in `const int threads = 256;`.
fn defines_constant(text: &[Token], name: Atom) -> bool {
    text.windows(3).any(|three| three[0].is_word() && three[1].text == name && three[2].is(b'='))
}

/// Whether a function of that name is given its body, as in `threads(int n) {`.
fn defines_function(text: &[Token], name: Atom) -> bool {
    let has_body = |rest: &[Token]| {
        let mut depth = 0;
        let closes = |token: &Token| {
            depth += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
            depth == 0
        };
        let end = rest.iter().position(closes).filter(|&end| end > 0);
        end.and_then(|end| rest.get(end + 1)).is_some_and(|next| next.is(b'{') || next.text == "noexcept")
    };
    text.iter().enumerate().any(|(at, token)| token.text == name && has_body(&text[at + 1..]))
}

impl TokenisedFile {
    /// The directives that ask for a macro around the first definition of a name which has any, outermost first.
    pub fn gates_of(&self, name: Atom) -> Option<Vec<Span>> {
        // One for each `#if` that is open. An include guard and an `#else` ask for nothing.
        let mut open = Vec::<Option<Span>>::new();
        for line in &self.lines {
            let defines = match line {
                Line::Define(definition) => definition.name == name,
                Line::Text(range) => {
                    let text = &self.tokens[range.clone()];
                    defines_constant(text, name) || defines_function(text, name)
                }
                Line::Directive(range) => {
                    let [hash, kind, test @ ..] = &self.tokens[range.clone()] else { continue };
                    let asks = !kind.text.ends_with("ndef") && test.first().is_some_and(|first| !first.is(b'!'));
                    let gate = test.last().filter(|_| asks && test.iter().any(Token::is_word));
                    let gate = gate.map(|last| hash.span.to(last.span));
                    match kind.text.as_str() {
                        "if" | "ifdef" | "ifndef" => open.push(gate),
                        "elif" | "elifdef" | "elifndef" | "else" => {
                            open.iter_mut().last().map_or((), |arm| *arm = gate)
                        }
                        "endif" => drop(open.pop()),
                        _ => {}
                    }
                    false
                }
            };
            if defines && open.iter().any(Option::is_some) {
                return Some(open.into_iter().flatten().collect());
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::source::Sources;

    fn gates(text: &str) -> Option<Vec<&str>> {
        let file = TokenisedFile::new(Sources::new().id(Path::new("/a.h")), text);
        Some(file.gates_of("N".into())?.into_iter().map(|gate| &text[gate.range()]).collect())
    }

    #[test]
    fn only_a_condition_that_asks_for_a_macro_is_a_gate() {
        assert_eq!(gates("#ifndef GUARD\n#ifdef GPU // why\n#define N 1\n#endif\n#endif"), Some(vec!["#ifdef GPU"]));
        assert_eq!(gates("#if A\n#if B\n#elif C > 1\nint N = 1;"), Some(vec!["#if A", "#elif C > 1"]));
        for text in [
            "#if A\n#endif\n#define N 1",
            "#if 0\n#define N 1",
            "#if A\n#else\nint N = 1;",
            "#if A\nN = 1;",
            "#if A\nif (N(1)) {}",
        ] {
            assert_eq!(gates(text), None, "{text}");
        }
    }
}
