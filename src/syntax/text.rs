//! A file as its author wrote it, for fixes that add statements in its own style.

use std::ops::Range;

use super::{Chunk, Lexeme, Lexer, Tokens};
use crate::source::{FileId, Reliance, Sources, Span};

/// What a fix puts in place of a span.
pub type Replacement = (Span, String);

pub struct Text<'a> {
    text: &'a str,
    /// Without its directives, and with its macros unexpanded.
    pub chunk: Chunk,
}

/// The directives of a text, each with its continuation lines.
pub fn directives(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut open, mut is_line_start) = (Vec::new(), None, true);
    for (lexeme, range) in Lexer::new(text).filter(|(lexeme, _)| *lexeme != Lexeme::Comment) {
        if lexeme == Lexeme::Newline {
            found.extend(open.take().map(|start| start..range.start));
        } else if is_line_start && &text[range.clone()] == "#" {
            open = Some(range.start);
        }
        is_line_start = lexeme == Lexeme::Newline;
    }
    found.extend(open.map(|start| start..text.len()));
    found
}

/// The words of a piece of text, with where they are.
pub fn words_in(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    Lexer::new(text).filter(|(lexeme, _)| *lexeme == Lexeme::Word).map(|(_, range)| (&text[range.clone()], range))
}

/// A header's top folder, or else whether it has an extension, as the standard ones do not.
fn library_of(header: &str) -> (&str, bool) {
    header.split_once('/').map_or(("", header.contains('.')), |(folder, _)| (folder, true))
}

/// An expression, in parentheses unless it is one operand already.
pub fn as_operand(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "_.:".contains(letter));
    if is_plain { text.to_owned() } else { format!("({text})") }
}

impl<'a> Text<'a> {
    pub fn new(sources: &'a Sources, file: FileId) -> Self {
        Reliance::Text(file).note();
        let (text, directives) = (sources.text(file), directives(sources.text(file)));
        let is_code = |offset: usize| {
            let next = directives.partition_point(|directive| directive.end <= offset);
            directives.get(next).is_none_or(|directive| offset < directive.start)
        };
        Self { text, chunk: Chunk::of_plain_text_where(file, text, is_code) }
    }

    /// The tokens in a span. There are none inside a directive.
    pub fn tokens(&self, span: Span) -> Option<Tokens> {
        let first_from = |offset| self.chunk.tokens.partition_point(|token| token.span.start < offset);
        Some(first_from(span.start)..first_from(span.end)).filter(|it| span.file == self.chunk.file && !it.is_empty())
    }

    pub fn span(&self, tokens: Tokens) -> Span {
        self.chunk.span(tokens)
    }

    pub fn snippet(&self, tokens: Tokens) -> &'a str {
        self.text.get(self.span(tokens).range()).unwrap_or_default()
    }

    /// The opening brackets around a token, innermost first.
    pub fn brackets_around(&self, at: usize) -> impl Iterator<Item = usize> {
        let earlier = std::iter::successors(at.checked_sub(1), |&at| self.chunk.partner(at).min(at).checked_sub(1));
        earlier.filter(move |&open| self.chunk.partner(open) >= at && self.chunk.tokens[open].opens())
    }

    /// The braces around a token that hold statements, innermost first.
    pub fn blocks_around(&self, at: usize) -> impl Iterator<Item = usize> {
        let holds_statements = |open: usize| {
            let mut inside = self.chunk.top_level(self.chunk.inside(open));
            inside.any(|at| matches!(self.chunk.text(at), ";" | "if" | "for" | "while" | "switch"))
        };
        self.brackets_around(at).filter(move |&open| self.chunk.is(open, b'{') && holds_statements(open))
    }

    /// The parameters of the function or the lambda whose body a brace opens.
    pub fn parameters_of(&self, open: usize) -> Option<Tokens> {
        let chunk = &self.chunk;
        let is_trailing = |&at: &usize| {
            chunk.is(at, b']') || matches!(chunk.text(at), "const" | "noexcept" | "mutable" | "try" | "override")
        };
        let before = std::iter::successors(open.checked_sub(1), |&at| chunk.partner(at).min(at).checked_sub(1));
        let list = chunk.partner(before.take(8).find(|at| !is_trailing(at)).filter(|&at| chunk.is(at, b')'))?);
        let is_control =
            matches!(chunk.text(list.wrapping_sub(1)), "if" | "for" | "while" | "switch" | "constexpr" | "catch");
        (!is_control).then(|| chunk.inside(list))
    }

    /// The statements of a block.
    pub fn statements(&self, open: usize) -> Vec<Tokens> {
        let (chunk, mut statements) = (&self.chunk, Vec::new());
        let mut start = open + 1;
        for at in chunk.top_level(chunk.inside(open)) {
            let next = chunk.after(at);
            let ends_with_block = chunk.is(at, b'{')
                && (at == start || chunk.is(at - 1, b')') || matches!(chunk.text(at - 1), "else" | "try"))
                && !matches!(chunk.text(next), ";" | ",");
            let is_do_loop = chunk.text(start) == "do" && chunk.text(next) == "while";
            if (chunk.is(at, b';') || ends_with_block) && !matches!(chunk.text(next), "else" | "catch") && !is_do_loop {
                statements.push(start..next);
                start = next;
            }
        }
        statements
    }

    pub fn statement_in(&self, open: usize, at: usize) -> Option<Tokens> {
        self.statements(open).into_iter().find(|statement| statement.contains(&at))
    }

    /// The statement of the innermost block that holds a token.
    pub fn statement_at(&self, at: usize) -> Option<Tokens> {
        self.statement_in(self.blocks_around(at).next()?, at)
    }

    pub fn line_end(&self) -> &'static str {
        if self.text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" }
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |end| end + 1)
    }

    /// The blanks that start a token's line.
    pub fn indentation(&self, at: usize) -> &'a str {
        let line = &self.text[self.line_start(self.span(at..at + 1).range().start)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    /// One level of indentation, as the blocks around a token have it.
    pub fn indentation_step(&self, at: usize) -> &'a str {
        let step = |open: usize| self.indentation(open + 1).strip_prefix(self.indentation(self.chunk.partner(open)));
        self.blocks_around(at).filter_map(step).find(|step| !step.is_empty()).unwrap_or("  ")
    }

    fn starts_line(&self, at: usize) -> bool {
        let start = self.span(at..at + 1).range().start;
        self.text[self.line_start(start)..start].trim().is_empty()
    }

    fn insertion(&self, offset: usize, text: String) -> Replacement {
        (Span::new(self.chunk.file, offset..offset), text)
    }

    /// Adds lines before a statement, and before the pragmas and the comments that belong to it.
    pub fn insert_before(&self, statement: usize, lines: &[String]) -> Replacement {
        let start = self.span(statement..statement + 1).range().start;
        if !self.starts_line(statement) {
            return self.insertion(start, lines.iter().map(|line| format!("{} ", line.trim())).collect());
        }
        let mut offset = self.line_start(start);
        while let Some(above) = offset.checked_sub(1).map(|end| self.line_start(end))
            && ["#pragma", "//"].iter().any(|lead| self.text[above..offset].trim_start().starts_with(lead))
        {
            offset = above;
        }
        let (indentation, end) = (self.indentation(statement), self.line_end());
        self.insertion(offset, lines.iter().map(|line| format!("{indentation}{line}{end}")).collect())
    }

    /// Adds a line after a statement, and after a comment that ends its line.
    pub fn insert_after(&self, statement: Tokens, line: &str) -> Replacement {
        let end = self.span(statement.clone()).range().end;
        let rest = self.text[end..].split(['\r', '\n']).next().unwrap_or_default();
        if !(rest.trim().is_empty() || rest.trim_start().starts_with("//")) || !self.starts_line(statement.start) {
            return self.insertion(end, format!(" {line}"));
        }
        self.insertion(end + rest.len(), format!("{}{}{line}", self.line_end(), self.indentation(statement.start)))
    }

    pub fn includes(&self, header: &str) -> bool {
        let names_it =
            |directive: &Range<usize>| self.text[directive.clone()].split(['<', '>', '"']).nth(1) == Some(header);
        directives(self.text).iter().any(names_it)
    }

    /// Includes a header, unless the file has it. It goes in order among the first others of its library that every
    /// build reads, or else after the file's first lines of includes.
    pub fn include(&self, header: &str) -> Option<Replacement> {
        if self.includes(header) {
            return None;
        }
        let all = directives(self.text);
        let name = |directive: &Range<usize>| words_in(&self.text[directive.clone()]).next().map_or("", |it| it.0);
        let has_guard =
            matches!(&all[..], [test, definition, ..] if name(test) == "ifndef" && name(definition) == "define");
        let (mut depth, mut includes) = (0, Vec::new());
        for directive in all.iter().skip(usize::from(has_guard)) {
            match name(directive) {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" => depth -= 1,
                "include" if depth == 0 => includes.push(directive),
                _ => {}
            }
        }
        let header_of = |directive: &Range<usize>| self.text[directive.clone()].split(['<', '>']).nth(1);
        let next_line = |it: &Range<usize>| self.text[it.end..].find('\n').map_or(it.end, |end| it.end + end + 1);
        let is_kin = |it: &&Range<usize>| header_of(it).is_some_and(|name| library_of(name) == library_of(header));
        let mut runs = includes.chunk_by(|a, b| next_line(a) == self.line_start(b.start));
        let kin =
            runs.clone().map(|run| Vec::from_iter(run.iter().copied().filter(is_kin))).find(|kin| !kin.is_empty());
        let offset = match kin.iter().flatten().find(|other| header_of(other) > Some(header)) {
            Some(later) => self.line_start(later.start),
            None => {
                let last = kin.as_deref().or(runs.next()).and_then(|run| run.last().copied());
                last.or(all.get(1).filter(|_| has_guard)).map_or(0, next_line)
            }
        };
        Some(self.insertion(offset, format!("#include <{header}>{}", self.line_end())))
    }

    /// A name that the file does not have yet.
    pub fn fresh_name(&self, wanted: &str) -> String {
        let is_free = |name: &String| words_in(self.text).all(|(word, _)| word != name);
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        std::iter::once(wanted.to_owned()).chain(numbered).find(is_free).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn with_text<T>(text: &str, work: impl FnOnce(&Text, usize) -> T) -> T {
        let sources = Sources::new();
        let text = Text::new(&sources, sources.overlay(Path::new("/a.cu"), text.to_owned()));
        work(&text, text.chunk.tokens.iter().position(|token| token.text == "here").unwrap())
    }

    fn edited(text: &str, edit: impl FnOnce(&Text, usize) -> Replacement) -> String {
        let (span, new) = with_text(text, edit);
        format!("{}{new}{}", &text[..span.range().start], &text[span.range().end..])
    }

    #[test]
    fn a_statement_takes_in_its_arms_and_its_lists() {
        let statement = |text| with_text(text, |text, at| text.snippet(text.statement_at(at).unwrap()).to_owned());
        assert_eq!(statement("void f() { a(); if (x) { b(); } else here(); c(); }"), "if (x) { b(); } else here();");
        assert_eq!(statement("void f() { for (;;) {} dim3 b{here, 2}; }"), "dim3 b{here, 2};");
        assert_eq!(statement("void f() { do { a(); } while (here); b(); }"), "do { a(); } while (here);");
        assert_eq!(
            statement("void f() { a();\n#define X {\n auto g = [&]() { b(); }, h = here; }"),
            "auto g = [&]() { b(); }, h = here;"
        );
    }

    #[test]
    fn new_lines_keep_the_files_style() {
        let before = |text: &Text, at| text.insert_before(at, &["new();".to_owned()]);
        let text = "void f() {\r\n\ta();\r\n\t// why\r\n\there();\r\n}";
        assert_eq!(edited(text, before), "void f() {\r\n\ta();\r\n\tnew();\r\n\t// why\r\n\there();\r\n}");
        assert_eq!(edited("void f() { here(); }", before), "void f() { new(); here(); }");
        let after = |text: &Text, at| text.insert_after(text.statement_at(at).unwrap(), "new();");
        assert_eq!(edited("{\n  here(); // why\n}", after), "{\n  here(); // why\n  new();\n}");
    }

    #[test]
    fn an_include_goes_where_every_build_reads_it() {
        let include = |text: &Text, _| text.include("algorithm").unwrap();
        let text = "#ifndef H\n#define H\n#if X\n#include <a>\n#endif\n#include <b>\nhere\n#endif";
        assert_eq!(edited(text, include), text.replace("#include <b>", "#include <algorithm>\n#include <b>"));
        assert_eq!(edited("here", include), "#include <algorithm>\nhere");
    }
}
