//! Types and variables.

use super::Lowering;
use super::shape::starts_type;
use crate::domain::{FloatType, IntType};
use crate::ir::{Argument, Base, Expr, ExprKind, Initialiser, Path, Spelling, Storage, Type, Variable};
use crate::syntax::{Tokens, words};

impl Lowering<'_> {
    /// The position after any attributes and qualifiers.
    fn after_qualifiers(self, mut at: usize, limit: usize) -> usize {
        while at < limit {
            match self.chunk.after_attribute(at) {
                Some(after) => at = after,
                None if self.chunk.word(at).is_some_and(|word| words::is_qualifier(&word)) => at += 1,
                None => break,
            }
        }
        at
    }

    /// The tokens that name the type at the start of a range, and where its qualifiers end.
    fn base_tokens(self, range: Tokens) -> Option<(Tokens, usize)> {
        let (chunk, limit) = (self.chunk, range.end);
        let start = self.after_qualifiers(range.start, limit);
        let mut end = start;
        if words::is_type_word(chunk.text(start)) {
            while end < limit && words::is_type_word(chunk.text(end)) {
                end = self.after_qualifiers(end + 1, limit);
            }
        } else if chunk.is(start, b'{') && (range.start..start).any(|at| words::is_class_key(chunk.text(at))) {
            end = chunk.after(start);
        } else if self.only_type_starts_at(start) {
            end = chunk.after(start + 1);
        } else if !words::precedes_expression(chunk.text(start)) {
            end = self.path_end(start, limit);
            // `std::integral auto`
            if start < end && end < limit && chunk.text(end) == "auto" {
                return self.base_tokens(end..limit);
            }
        }
        (start < end && end <= limit).then(|| (start..end, self.after_qualifiers(end, limit)))
    }

    /// The type at the start of a range, before any `*` or `&`, and where it ends.
    pub(super) fn base_type(self, range: Tokens) -> Option<(Type, usize)> {
        let (name, end) = self.base_tokens(range.clone())?;
        let has = |word: &str| self.chunk.slice(name.clone()).iter().any(|token| token.text == word);
        let integer = |bits| Base::Int(IntType { bits, signed: !has("unsigned") });
        let base = match self.chunk.text(name.start) {
            "auto" => Base::Auto,
            "void" => Base::Void,
            "bool" | "_Bool" => Base::Int(IntType::BOOL),
            "float" => Base::Float(FloatType::Single),
            word if words::is_type_word(word) => match () {
                () if has("double") => Base::Float(FloatType::Double),
                () if has("char") => integer(8),
                () if has("short") => integer(16),
                () if has("long") => integer(64),
                () => integer(32),
            },
            "{" => Base::Named(Box::new(Path::of(self.chunk.name_of_unnamed(range.start, name.start)?))),
            _ if self.only_type_starts_at(name.start) => {
                Base::Of(Box::new(self.expression(self.chunk.inside(name.start + 1))))
            }
            _ => Base::Named(Box::new(self.path(name.clone()))),
        };
        let longs = self.chunk.slice(name.clone()).iter().filter(|token| token.text == "long").count();
        let is_twin = base.is_number()
            && (longs + usize::from(has("double")) > 1 || has("char") && !has("signed") && !has("unsigned"));
        let spelling = if is_twin { Spelling::Twin } else { Spelling::Usual };
        let outside_arguments = if matches!(base, Base::Named(_)) { name } else { end..end };
        let says = |word| (range.start..end).any(|at| !outside_arguments.contains(&at) && self.chunk.text(at) == word);
        let (constant, volatile) = (says("const") || says("constexpr"), says("volatile"));
        Some((Type { base, spelling, constant, volatile, ..Type::default() }, end))
    }

    /// Adds any `*` and `&` to a type, and returns the position after them.
    fn indirections(self, ty: &mut Type, mut at: usize, limit: usize) -> usize {
        while at < limit {
            match self.chunk.text(at) {
                "*" => ty.pointers = ty.pointers.saturating_add(1),
                "&" => ty.reference = true,
                "&&" => (ty.reference, ty.rvalue) = (true, true),
                _ => break,
            }
            at = self.after_qualifiers(at + 1, limit);
        }
        at
    }

    /// Whether the tokens could be a type, and nothing more.
    pub(super) fn is_whole_type(self, range: Tokens) -> bool {
        self.base_tokens(range.clone()).is_some_and(|(_, end)| {
            let end = self.indirections(&mut Type::default(), end, range.end);
            // `T (*)[N]`, `T (&)[N]`, `T (*)(…)` and `float[N]`
            let points = self.chunk.is(end, b'(')
                && matches!(self.chunk.text(end + 1), "*" | "&")
                && self.chunk.is(end + 2, b')');
            end == range.end || points || (self.chunk.is(end, b'[') && starts_type(self.chunk.text(range.start)))
        })
    }

    /// Whether a whole type could not be an expression too.
    pub(super) fn must_be_type(self, range: Tokens) -> bool {
        self.only_type_starts_at(range.start) || self.path_end(range.start, range.end) < range.end
    }

    pub(super) fn whole_type(self, range: Tokens) -> Type {
        self.parameter(range).map(|unnamed| unnamed.ty).unwrap_or_default()
    }

    /// One variable whose name is optional.
    pub(super) fn parameter(self, range: Tokens) -> Option<Variable> {
        let (ty, end) = self.base_type(range.clone())?;
        Some(self.declarator(ty, end..range.end))
    }

    fn declarator(self, mut ty: Type, range: Tokens) -> Variable {
        let (chunk, limit) = (self.chunk, range.end);
        let mut at = self.indirections(&mut ty, range.start, limit);
        let is_pack = chunk.text(at) == "...";
        at += usize::from(is_pack);
        let name_at = at;
        let mut name = None;
        if at < limit && chunk.is(at, b'(') && matches!(chunk.text(at + 1), "*" | "&") {
            // A pointer to a function or to an array, or a reference to one.
            name = chunk.inside(at).filter_map(|inner| chunk.word(inner)).find(|word| !words::is_qualifier(word));
            let (is_reference, after) = (chunk.is(at + 1, b'&'), chunk.after(at));
            let points_to_rows =
                chunk.is(after, b'[') && chunk.inside(at).skip(1).all(|inner| chunk.word(inner).is_some());
            at = if matches!(chunk.text(after), "(" | "[") { chunk.after(after) } else { after };
            ty = if is_reference {
                Type { reference: true, constant: ty.constant, ..Type::default() }
            } else if points_to_rows {
                at = self.extents(&mut ty, after, limit);
                Type { constant: ty.constant, pointers: 1, base: Base::Row(Box::new(ty)), ..Type::default() }
            } else {
                Type::default()
            };
        } else if at < limit && chunk.word(at).is_some() {
            let end = self.path_end(at, limit);
            name = chunk.word(end - 1).or(chunk.word(at));
            at = end;
        }
        at = self.extents(&mut ty, at, limit);
        let mut bits = None;
        if at < limit && chunk.is(at, b':') {
            let end = chunk.top_level(at..limit).find(|&at| matches!(chunk.text(at), "=" | "{")).unwrap_or(limit);
            (bits, at) = (Some(Box::new(self.expression(at + 1..end))), end);
        }
        let initialiser = match chunk.text(at) {
            _ if at >= limit => Initialiser::None,
            "=" => Initialiser::Value(match self.argument(at + 1..limit) {
                Argument::Value(value) => value,
                Argument::Type(ty) => Expr { kind: ExprKind::Type(Box::new(ty)), at: (at + 1..limit).into() },
            }),
            "{" => Initialiser::Value(self.expression(at..chunk.after(at))),
            "(" => Initialiser::Arguments(self.expressions(chunk.inside(at))),
            _ => Initialiser::None,
        };
        let at = (name_at.min(limit.saturating_sub(1))..limit).into();
        Variable { name: name.unwrap_or_default(), at, ty, initialiser, is_pack, bits, ..Variable::default() }
    }

    /// Adds the `[N]` from a token on to a type, and returns the position after them.
    fn extents(self, ty: &mut Type, mut at: usize, limit: usize) -> usize {
        let chunk = self.chunk;
        while at < limit && (chunk.is(at, b'[') || chunk.after_attribute(at).is_some()) {
            if chunk.after_attribute(at).is_none() {
                ty.extents.push(
                    Some(chunk.inside(at)).filter(|length| !length.is_empty()).map(|length| self.expression(length)),
                );
            }
            at = chunk.after_attribute(at).unwrap_or(chunk.after(at));
        }
        ty.extents.truncate(8);
        at
    }

    /// The variables that a statement declares, or `None` when it is not a declaration.
    pub fn variables(self, range: Tokens) -> Option<Vec<Variable>> {
        let chunk = self.chunk;
        let (mut name, mut end) = self.base_tokens(range.clone())?;
        let mut start = range.start;
        // An unknown macro may stand before the type.
        if name.len() == 1
            && !starts_type(chunk.text(name.start))
            && chunk.word(end).is_some()
            && chunk.word(end + 1).is_some()
            && chunk.after_attribute(end + 1).is_none()
        {
            start = end;
            (name, end) = self.base_tokens(start..range.end)?;
        }
        // `struct Name { … } name`
        if chunk.is(end, b'{') && words::is_class_key(chunk.text(name.start.wrapping_sub(1))) {
            end = self.after_qualifiers(chunk.after(end), range.end);
        }
        let first = self.indirections(&mut Type::default(), end, range.end);
        let certain = self.only_type_starts_at(start);
        let follows_name = |at| {
            at >= range.end
                || matches!(chunk.text(at), "=" | "(" | "{" | "[" | "," | "::" | "<" | ":")
                || chunk.after_attribute(at).is_some()
        };
        let named = first < range.end && chunk.word(first).is_some() && follows_name(first + 1);
        let is_in_parentheses = match (chunk.text(first), chunk.text(first + 1)) {
            ("(", "*") => certain || chunk.is(chunk.after(first), b'('),
            ("(", "&") => certain,
            _ => false,
        };
        if !named && !is_in_parentheses {
            return None;
        }
        let has = |word: &str| chunk.top_level(range.start..end).take(32).any(|at| chunk.text(at) == word);
        let is_extern = has("extern") || chunk.follows_linkage(range.start);
        let storage = match () {
            () if has("__shared__") => Storage::Shared { dynamic: is_extern },
            () if is_extern => Storage::Extern,
            () if has("static") || has("thread_local") => Storage::Static { is_constexpr: has("constexpr") },
            () => Storage::Automatic,
        };
        let (ty, _) = self.base_type(start..range.end)?;
        let has_cleanup = chunk.top_level(range.clone()).any(|at| self.is_cleanup(at));
        let declare = |declarator| Variable { storage, has_cleanup, ..self.declarator(ty.clone(), declarator) };
        Some(chunk.split_commas(end..range.end).into_iter().map(declare).collect())
    }

    /// `__attribute__((cleanup(release)))`
    pub(super) fn is_cleanup(self, at: usize) -> bool {
        let chunk = self.chunk;
        chunk.text(at) == "__attribute__"
            && chunk.inside(at + 1).any(|at| chunk.text(at).trim_matches('_') == "cleanup")
    }

    /// The names and types of a `typedef` or of `using name = type`.
    pub fn aliases(self, range: Tokens) -> Vec<Variable> {
        match self.chunk.word(range.start + 1).filter(|_| self.chunk.is(range.start + 2, b'=')) {
            Some(name) => {
                vec![Variable { name, ty: self.whole_type(range.start + 3..range.end), ..Variable::default() }]
            }
            None => self.variables(range).unwrap_or_default(),
        }
    }

    /// A template's parameters. One that is a type has the type `auto`.
    pub fn template_parameters(self, list: Tokens) -> Vec<Variable> {
        let parameter = |range: Tokens| match self.chunk.text(range.start) {
            "typename" | "class" if !matches!(self.chunk.text(range.start + 2), "::" | "<") => {
                self.declarator(Type { spelling: Spelling::Typename, ..Type::default() }, range.start + 1..range.end)
            }
            "template" => self.parameter_for_template(range),
            _ => self.parameter(range).unwrap_or_default(),
        };
        self.chunk.split_commas(list).into_iter().map(parameter).collect()
    }

    /// `template <class, int = 8> class Policy = Usual`
    fn parameter_for_template(self, range: Tokens) -> Variable {
        let key = self.chunk.after_angles(range.start + 1).unwrap_or(range.end).min(range.end);
        let has_defaults = self.chunk.slice(range.start..key).iter().any(|token| token.is(b'='));
        let spelling = if has_defaults { Spelling::TemplateWithDefaults } else { Spelling::Usual };
        self.declarator(Type { spelling, ..Type::default() }, (key + 1).min(range.end)..range.end)
    }
}
