//! Generates C programs of arithmetic, guards and loops over four integers.

use crate::common::Random;
use crate::program::Program;

const VARIABLES: [&str; 4] = ["a", "b", "c", "d"];

struct Generator<'a> {
    random: &'a mut Random,
    /// Unsigned programs do not subtract, since a guard's own arithmetic is taken not to wrap.
    is_signed: bool,
}

impl Generator<'_> {
    fn constant(&mut self) -> &'static str {
        self.random.pick(&["1", "2", "3", "4", "8", "16", "32", "100", "256", "1024"])
    }

    fn expression(&mut self, depth: usize) -> String {
        if depth == 0 {
            return if self.random.below(3) == 0 { self.constant() } else { self.random.pick(&VARIABLES) }.to_owned();
        }
        let (left, right, constant) = (self.expression(depth - 1), self.expression(depth - 1), self.constant());
        match self.random.below(12) {
            0 => format!("({left} + {right})"),
            1 if self.is_signed => format!("({left} - {right})"),
            2 => format!("({left} * {})", self.random.pick(&["2", "3", "4"])),
            3 => format!("({left} / {constant})"),
            4 => format!("({left} % {constant})"),
            5 => format!("({left} & {})", self.random.pick(&["7", "31", "255", "96"])),
            6 => format!("({left} >> {})", self.random.below(5)),
            7 => format!("({} ? {left} : {right})", self.condition()),
            8 => format!("(unsigned char){left}"),
            9 => format!("round_up({left}, {constant})"),
            _ => format!("least({left}, {})", if self.random.below(2) == 0 { constant } else { &right }),
        }
    }

    fn condition(&mut self) -> String {
        let depth = self.random.below(3) / 2;
        let comparison = format!(
            "{} {} {}",
            self.expression(depth),
            self.random.pick(&["<", "<=", ">", ">=", "==", "!="]),
            self.expression(0)
        );
        match self.random.below(6) {
            0 => format!("({comparison} && {})", self.condition()),
            1 => format!("({comparison} || {})", self.condition()),
            _ => comparison,
        }
    }

    fn statement(&mut self, depth: usize) -> String {
        let (variable, constant) = (self.random.pick(&VARIABLES), self.constant());
        match if depth == 0 { self.random.below(4) } else { self.random.below(12) } {
            0 | 1 => format!("{variable} = {};", self.expression(2)),
            2 => format!("if ({variable} > {constant}) {variable} = {constant};"),
            3 => format!("clamp(&{variable}, {constant});"),
            4 => format!("if ({}) return;", self.condition()),
            5 | 6 => format!(
                "if ({}) {{ {} }} else {{ {} }}",
                self.condition(),
                self.statement(depth - 1),
                self.statement(depth - 1)
            ),
            7 => format!(
                "{variable} = 1; while ({variable} < {} && {variable} < {constant}) {variable} *= 2;",
                self.expression(0)
            ),
            8 => format!("while ({variable} > {constant}) {variable} /= 2;"),
            9 => format!(
                "for (int i = 0; i < n % 40; i++) {{ {} if ({}) break; {variable} += i; }}",
                self.statement(depth - 1),
                self.condition()
            ),
            10 => format!(
                "for (int i = 0; i < {}; i++) {{ if ({}) continue; {} }}",
                self.random.below(12),
                self.condition(),
                self.statement(depth - 1)
            ),
            _ => format!(
                "switch ({variable} % 4) {{ case 0: {} case 1: {} break; default: {} }}",
                self.statement(0),
                self.statement(0),
                self.statement(0)
            ),
        }
    }

    fn program(&mut self) -> Program {
        let ty = self.random.pick(&["int", "long", "unsigned", "unsigned long"]);
        self.is_signed = !ty.starts_with('u');
        let mut steps: Vec<String> = (0..2 + self.random.below(4)).map(|_| self.statement(2)).collect();
        let start = format!("{ty} a = n, b = m, c = {}, d = {};", self.constant(), self.constant());
        steps.push(format!("k<<<1, {}>>>();", self.expression(1)));
        let definitions = format!(
            "static {ty} least({ty} x, {ty} y) {{ return x < y ? x : y; }}\n\
             static {ty} round_up({ty} x, {ty} to) {{ return (x + to - 1) / to * to; }}\n\
             static void clamp({ty} *x, {ty} most) {{ if (*x > most) *x = most; }}\n"
        );
        Program { definitions, locals: vec![start], steps }
    }
}

/// What each program defines.
pub const FUNCTIONS: [&str; 4] = ["least", "round_up", "clamp", "run"];

pub fn program(random: &mut Random) -> Program {
    Generator { random, is_signed: true }.program()
}
