//! Which functions look as if they end the program or throw. That only says which are worth entering: running one
//! shows what it does.

use super::Semantics;
use super::library::has_toolkit_prefix;
use crate::atom::Atom;
use crate::ir::{Initialiser, Stmt, Uses};
use crate::limits::semantics::CHECK_DEPTH;
use crate::project::Decl;
use crate::syntax::words::is_spelled_as_macro;
use crate::syntax::{ItemKind, Kind, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stopping {
    Never,
    /// It tests a parameter or a global, and stops on some values.
    OnInput,
    Always,
}

/// The functions of C, C++, the compilers and MPI that do not return.
pub fn never_returns(name: &str) -> bool {
    #[rustfmt::skip]
    const ENDINGS: [&str; 17] = [
        "exit", "_exit", "_Exit", "quick_exit", "abort", "terminate", "err", "errx", "pthread_exit", "longjmp",
        "rethrow_exception", "throw_with_nested", "unreachable", "__builtin_unreachable", "__builtin_trap", "__trap",
        "MPI_Abort",
    ];
    ENDINGS.contains(&name)
}

pub fn is_assertion(name: &str) -> bool {
    matches!(name, "assert" | "static_assert" | "__builtin_assume" | "__launchlint_assert")
}

pub fn is_declared_noreturn(function: Decl) -> bool {
    let attributes = &function.declared().signature.attributes;
    function.has("_Noreturn") || attributes.iter().any(|attribute| attribute.name.trim_matches('_') == "noreturn")
}

/// Whether a function may stop without the help of its callees. Its tokens tell, so most need not be parsed.
fn has_word_that_stops(function: Decl) -> bool {
    let stops = |token: &Token| match token.kind() {
        Kind::Word => {
            let word = token.text.as_str();
            matches!(word, "throw" | "assume") || never_returns(word) || is_assertion(word) || is_spelled_as_macro(word)
        }
        kind => matches!(kind, Kind::Mark(_)),
    };
    !function.item().assumptions.is_empty() || function.chunk().slice(function.code()).iter().any(stops)
}

/// One function, read from its top.
struct Reader<'s, 'a> {
    semantics: &'s Semantics<'a>,
    function: Decl<'a>,
    /// How many further calls are looked into.
    depth: usize,
    /// Its parameters, and the variables that are computed from them.
    inputs: Vec<Atom>,
}

impl<'a> Reader<'_, 'a> {
    fn of_calls(&self, uses: &Uses) -> Stopping {
        let of_callee = |&name: &Atom| match self.depth.checked_sub(1) {
            _ if never_returns(&name) => Stopping::Always,
            _ if is_assertion(&name) || self.may_be_unseen_check(name) => Stopping::OnInput,
            None => Stopping::Never,
            Some(deeper) => {
                let declared = self.semantics.named(self.function.unit, name).into_iter();
                let destructor = |class: Decl<'a>| class.members().find(|member| member.name().starts_with('~'));
                let run = declared.filter_map(|decl| if decl.is_class() { destructor(decl) } else { Some(decl) });
                run.map(|callee| self.semantics.stopping_within(callee, deeper)).max().unwrap_or(Stopping::Never)
            }
        };
        uses.calls.iter().map(of_callee).max().unwrap_or(Stopping::Never)
    }

    /// `CHECK(size <= 256)`, from a header that is missing.
    fn may_be_unseen_check(&self, name: Atom) -> bool {
        let unit = self.function.unit;
        !unit.missing_headers.is_empty() && is_spelled_as_macro(&name) && self.semantics.named(unit, name).is_empty()
    }

    /// The status that a toolkit's call returns tells nothing of its arguments.
    fn has_input(&self, uses: &Uses) -> bool {
        let is_setting = |decl: &Decl| {
            decl.item().kind == ItemKind::Variable
                && decl.owner().is_none()
                && decl.declared().variable.ty.base.is_number()
                && !decl.declared().variable.ty.constant
        };
        let is_input = |name: &Atom| {
            self.inputs.contains(name) || self.semantics.named(self.function.unit, *name).iter().any(is_setting)
        };
        !uses.calls.iter().any(|name| has_toolkit_prefix(name)) && uses.mentions.iter().any(is_input)
    }

    fn read_all(&mut self, statements: &[Stmt]) -> Stopping {
        statements.iter().map(|statement| self.read(statement)).max().unwrap_or(Stopping::Never)
    }

    fn read(&mut self, statement: &Stmt) -> Stopping {
        let tests_input = |this: &Self, test| this.has_input(&Uses::of_expression(test));
        match statement {
            Stmt::Throw => Stopping::Always,
            Stmt::Block(body) => self.read_all(body),
            Stmt::Declare(variables) => {
                for variable in variables.iter().filter(|it| !matches!(it.initialiser, Initialiser::None)) {
                    if self.has_input(&Uses::of_variable(variable)) {
                        self.inputs.push(variable.name);
                    }
                }
                Stopping::Never
            }
            Stmt::Expr(expr) => {
                let uses = Uses::of_expression(expr);
                Some(self.of_calls(&uses))
                    .filter(|&it| it == Stopping::Always || self.has_input(&uses))
                    .unwrap_or(Stopping::Never)
            }
            Stmt::Assume(test) if tests_input(self, test) => Stopping::OnInput,
            Stmt::If { condition: test, .. } | Stmt::Switch { value: test, .. } => {
                let arms = Vec::from_iter(statement.blocks().map(|arm| self.read_all(arm)));
                let is_check = arms.contains(&Stopping::Always) && tests_input(self, test);
                if is_check || arms.contains(&Stopping::OnInput) { Stopping::OnInput } else { Stopping::Never }
            }
            Stmt::Alternatives(arms) => arms.iter().map(|arm| self.read_all(arm)).max().unwrap_or(Stopping::Never),
            Stmt::Loop(repetition) if repetition.runs_once() => self.read(&repetition.body),
            _ => Stopping::Never,
        }
    }
}

impl<'a> Semantics<'a> {
    pub fn stopping(&self, function: Decl<'a>) -> Stopping {
        self.stopping_within(function, CHECK_DEPTH)
    }

    /// Whether some code of a function calls one that always stops.
    pub fn calls_stop(&self, function: Decl<'a>, code: &Uses) -> bool {
        Reader { semantics: self, function, depth: CHECK_DEPTH, inputs: Vec::new() }.of_calls(code) == Stopping::Always
    }

    pub(super) fn leads_to_launch(&self, function: Decl<'a>, depth: usize) -> bool {
        let search = |deeper| {
            let uses = function.uses();
            let mut callees = uses.calls.iter().flat_map(|&name| self.named(function.unit, name));
            callees.any(|callee| callee.has_body() && self.leads_to_launch(callee, deeper))
        };
        function.sites().next().is_some()
            || depth > 0 && self.known.launching.get((function.into(), depth), || search(depth - 1))
    }

    fn stopping_within(&self, function: Decl<'a>, depth: usize) -> Stopping {
        if !function.is_function() || function.has("__global__") || self.is_built_in(function) {
            return Stopping::Never;
        }
        if is_declared_noreturn(function) {
            return Stopping::Always;
        }
        // Each link costs the preprocessing of another file.
        if !function.has_body() && depth < CHECK_DEPTH || depth == 0 && !has_word_that_stops(function) {
            return Stopping::Never;
        }
        self.known.stopping.get((function.into(), depth), || match function.body() {
            Some(body) => {
                let inputs = function.declared().signature.parameters.iter().map(|parameter| parameter.name).collect();
                match (Reader { semantics: self, function, depth, inputs }).read_all(&body.statements) {
                    Stopping::Never => Stopping::Never,
                    // What it checks is for its own launch.
                    _ if self.leads_to_launch(function, CHECK_DEPTH) => Stopping::Never,
                    stopping => stopping,
                }
            }
            None => {
                let bodies = self.definitions(function).into_iter();
                bodies.map(|body| self.stopping(body)).max().unwrap_or(Stopping::Never)
            }
        })
    }
}
