//! The index of a chunk's declarations, found from its tokens so that each is parsed only when asked for.

use rustc_hash::FxHashSet;

use super::{CLASS_DEFAULTS, Chunk, Item, ItemKind, Kind, Mark, Tokens, USING_DIRECTIVE, words};
use crate::atom::Atom;
use crate::limits::Limit;

pub fn index_items(chunk: &Chunk) -> Vec<Item> {
    let [class_keys @ .., namespace_key, enum_key] = ["struct", "class", "union", "namespace", "enum"].map(Atom::new);
    let (items, values, c_linkage_end) = Default::default();
    let mut indexer = Indexer { chunk, items, values, class_keys, namespace_key, enum_key, c_linkage_end };
    indexer.declarations(0..chunk.tokens.len(), &Context::default());
    indexer.items
}

#[derive(Clone, Default)]
struct Context {
    scope: Vec<Atom>,
    owner: Option<usize>,
    local_to: Option<usize>,
    internal: bool,
    depth: usize,
    templates: Vec<Tokens>,
    assumptions: Vec<usize>,
}

/// In `requires requires(T item) { item.size(); }` the braces are no body.
fn after_requires_expression(chunk: &Chunk, at: usize) -> Option<usize> {
    if chunk.text(at) != "requires" || !matches!(chunk.text(at.wrapping_sub(1)), "requires" | "&&" | "||") {
        return None;
    }
    let open = if chunk.is(at + 1, b'(') { chunk.after(at + 1) } else { at + 1 };
    chunk.is(open, b'{').then(|| chunk.after(open))
}

/// The name in `template <int Size = 4> struct Tile;`, given the position of its `struct`.
fn class_with_defaults(chunk: &Chunk, key: usize, context: &Context) -> Option<usize> {
    chunk.find(context.templates.last()?.clone(), b'=')?;
    let name_at = chunk.after_attributes(key + 1);
    Some(name_at).filter(|&at| chunk.word(at).is_some() && chunk.is(at + 1, b';'))
}

impl Context {
    fn within(&self, names: impl IntoIterator<Item = Atom>, owner: Option<usize>) -> Self {
        let scope = self.scope.iter().copied().chain(names).collect();
        Self {
            scope,
            owner,
            local_to: self.local_to,
            internal: self.internal,
            depth: self.depth + 1,
            ..Self::default()
        }
    }
}

struct Indexer<'a> {
    chunk: &'a Chunk,
    items: Vec<Item>,
    /// The names of the globals, the functions and the enumerators so far.
    values: FxHashSet<Atom>,
    class_keys: [Atom; 3],
    namespace_key: Atom,
    enum_key: Atom,
    /// Where the last `extern "C"` ends.
    c_linkage_end: usize,
}

impl Indexer<'_> {
    fn add(&mut self, name: Atom, name_at: usize, kind: ItemKind, tokens: Tokens, context: &Context) {
        let Context { scope, owner, local_to, internal, templates, assumptions, .. } = context.clone();
        // A file that is cut short leaves its last brace open.
        let tokens = tokens.start..tokens.end.min(self.chunk.tokens.len());
        let has_c_linkage = tokens.start < self.c_linkage_end && owner.is_none();
        let mut item = Item {
            name,
            name_at,
            kind,
            tokens,
            scope,
            templates,
            owner,
            local_to,
            internal,
            has_c_linkage,
            assumptions,
        };
        if matches!(item.kind, ItemKind::UsingDeclaration { .. } | ItemKind::UsingDirective { .. }) {
            return self.items.push(item);
        }
        let is_free_function = matches!(item.kind, ItemKind::Function { .. })
            && name_at > item.tokens.start
            && self.chunk.text(name_at - 1) != "::";
        if owner.is_none()
            && (is_free_function || matches!(item.kind, ItemKind::Variable | ItemKind::Enumerator { .. }))
        {
            self.values.insert(name);
        }
        let mut qualifier = name_at;
        let outer = item.scope.len();
        while self.chunk.text(qualifier.wrapping_sub(1)) == "::" && item.scope.len() < Limit::Nesting.value() {
            qualifier = self.chunk.name_before(qualifier - 1);
            item.scope.splice(outer..outer, self.chunk.word(qualifier));
        }
        item.internal |=
            owner.is_none() && self.chunk.slice(item.tokens.start..name_at).iter().take(16).any(|t| t.text == "static");
        self.items.push(item);
    }

    fn declarations(&mut self, range: Tokens, outer: &Context) {
        if outer.depth > Limit::Nesting.value() {
            return;
        }
        let chunk = self.chunk;
        let mut context = outer.clone();
        let mut at = range.start;
        while at < range.end {
            at = match (chunk.kind(at), chunk.text(at)) {
                (Some(Kind::Mark(Mark::Assume)), _) => {
                    context.assumptions.push(at);
                    chunk.after(at)
                }
                (Some(Kind::Mark(Mark::Pragma)), _) => chunk.after(at),
                (Some(Kind::Mark(_)), _) | (_, ";" | "}") => at + 1,
                (_, "public" | "private" | "protected") if chunk.is(at + 1, b':') => at + 2,
                (_, "inline") if chunk.text(at + 1) == "namespace" => at + 1,
                (_, "export") => at + 1 + usize::from(chunk.is(at + 1, b'{')),
                (_, "extern") if chunk.kind(at + 1) == Some(Kind::Text) => {
                    self.c_linkage_end = self.c_linkage_end.max(chunk.after(at + 2));
                    at + 2 + usize::from(chunk.is(at + 2, b'{'))
                }
                (_, "template") if chunk.is(at + 1, b'<') => {
                    let after = chunk.after_angles(at + 1).unwrap_or(at + 2);
                    context.templates.truncate(Limit::Nesting.value());
                    context.templates.push(at + 2..after - 1);
                    after
                }
                _ => {
                    let end = self.declaration(at..range.end, &context);
                    context.templates.clear();
                    context.assumptions.clear();
                    end.max(at + 1)
                }
            };
        }
    }

    /// Indexes the declaration at the start of a range, and returns where it ends.
    fn declaration(&mut self, range: Tokens, context: &Context) -> usize {
        let (chunk, start) = (self.chunk, range.start);
        let statement_end = || chunk.find(range.clone(), b';').unwrap_or(range.end);
        match chunk.text(start) {
            "namespace" => return self.namespace(range, context),
            "using" => {
                self.using(start..statement_end(), context);
                return statement_end();
            }
            "static_assert" | "_Static_assert" => return statement_end(),
            "struct" | "class" | "union" if let Some(name_at) = class_with_defaults(chunk, start, context) => {
                self.add(CLASS_DEFAULTS.into(), name_at, ItemKind::ClassDefaults, start..name_at + 1, context);
                return name_at + 1;
            }
            _ => {}
        }
        let mut at = start;
        while at < range.end {
            let word = chunk.text(at);
            if let Some(after) = chunk.after_attribute(at).or_else(|| after_requires_expression(chunk, at)) {
                at = after;
            } else if let Some(after) = (words::is_class_key(word) || word == "enum")
                .then(|| self.type_definition(start, at, context))
                .flatten()
            {
                if chunk.is(after, b';') {
                    return after;
                }
                at = after;
            } else if word == "operator" {
                let ends_name = |&end: &usize| chunk.is(end, b'(') || chunk.after_attribute(end).is_some();
                let conversion_end = || (at + 1..range.end.min(at + 16)).find(ends_name);
                let end = chunk.after_operator(at).or_else(conversion_end).unwrap_or(at + 1);
                return self.function(chunk.joined(at..end), at, chunk.after_attributes(end), range, context);
            } else if let Some(name) = chunk.word(at) {
                let after = chunk.after_angles(at + 1).unwrap_or(at + 1);
                // `void blur [[noreturn]] (…)`
                let after = if chunk.is(after, b'[') { chunk.after_attributes(after) } else { after };
                let keyword = words::is_type_word(word) || word == "decltype" || word == "requires";
                if chunk.is(after, b'(')
                    && !keyword
                    && !chunk.is(after + 1, b'*')
                    && !self.is_constructed(start, at, after)
                {
                    return self.function(name, at, after, range, context);
                }
                at = after;
            } else if matches!(word, "=" | ";" | "," | "{") || matches!(chunk.kind(at), Some(Kind::Mark(_))) {
                break;
            } else {
                at = chunk.after(at);
            }
        }
        // A block that no declarator leads to, as after an unknown macro.
        if chunk.is(at, b'{') && !chunk.is(chunk.after(at), b';') && !chunk.is(chunk.after(at), b',') {
            return chunk.after(at);
        }
        let end = statement_end();
        self.variables(start..end, context);
        end
    }

    fn using(&mut self, range: Tokens, context: &Context) {
        let (chunk, start) = (self.chunk, range.start);
        if let Some(name) = chunk.word(start + 1).filter(|_| chunk.is(start + 2, b'=')) {
            return self.add(name, start + 1, ItemKind::Alias, range, context);
        }
        let is_directive = matches!(chunk.text(start + 1), "namespace" | "enum");
        let first = start + 1 + usize::from(is_directive || chunk.text(start + 1) == "typename");
        let after_name = |&at: &usize| Some(chunk.after_angles(at + 1).unwrap_or(at + 1));
        let positions = std::iter::successors(Some(first), after_name).take_while(|&at| at < range.end);
        let mut names: Vec<Atom> = positions.filter_map(|at| chunk.word(at)).collect();
        if is_directive {
            self.add(Atom::new(USING_DIRECTIVE), start, ItemKind::UsingDirective { target: names }, range, context);
        } else if let Some(mut name) = names.pop() {
            if let Some(at) = range.clone().find(|&at| chunk.text(at) == "operator") {
                name = chunk.joined(at..range.end);
            }
            self.add(name, range.end - 1, ItemKind::UsingDeclaration { qualifiers: names }, range, context);
        }
    }

    fn namespace(&mut self, range: Tokens, context: &Context) -> usize {
        let chunk = self.chunk;
        let end =
            chunk.top_level(range.clone()).find(|&at| chunk.is(at, b'{') || chunk.is(at, b';')).unwrap_or(range.end);
        let is_name = |&at: &usize| chunk.after_attribute(at).is_none() && chunk.text(at) != "inline";
        let names: Vec<Atom> =
            chunk.top_level(range.start + 1..end).filter(is_name).filter_map(|at| chunk.word(at)).collect();
        if chunk.is(end, b'{') {
            if chunk.text(range.start.wrapping_sub(1)) == "inline" && !names.is_empty() {
                let kind = ItemKind::UsingDirective { target: names.clone() };
                self.add(Atom::new(USING_DIRECTIVE), range.start, kind, range.start..end, context);
            }
            let internal = context.internal || names.is_empty();
            self.declarations(chunk.inside(end), &Context { internal, ..context.within(names, None) });
        } else if let [name, ref target @ ..] = names[..] {
            let kind = ItemKind::NamespaceAlias { target: target.to_vec() };
            self.add(name, range.start + 1, kind, range.start..end, context);
        }
        chunk.after(end)
    }

    /// Whether `name(…)` constructs a variable, as `dim3 block(X, Y);` does, though it reads as a prototype.
    fn is_constructed(&self, start: usize, name: usize, open: usize) -> bool {
        let chunk = self.chunk;
        let arguments = chunk.split_commas(chunk.inside(open));
        let is_value = |argument: &Tokens| {
            let (first, second) = (argument.start, argument.start + 1);
            let is_named = chunk.word(first).is_some_and(|name| self.values.contains(&name) || name == "sizeof");
            matches!(chunk.kind(first), Some(Kind::Number | Kind::Text))
                || matches!(chunk.text(first), "(" | "-" | "~" | "!" | "&")
                || chunk.is(first, b'[') && !chunk.is(second, b'[')
                || matches!(chunk.text(second), "+" | "-" | "/" | "%" | "|" | "<<" | ">>" | "?" | ".")
                // A type may have a variable's name, as in `void open(stat status);`.
                || is_named && chunk.word(second).is_none() && chunk.text(second) != "::"
        };
        let is_bare_name = |argument: &Tokens| argument.len() == 1 && !words::is_type_word(chunk.text(argument.start));
        let is_size = chunk
            .slice(start..name)
            .iter()
            .take(16)
            .any(|token| matches!(token.text.as_str(), "dim3" | "range" | "nd_range"));
        name > start
            && (chunk.is(chunk.after(open), b';') || chunk.is(chunk.after(open), b','))
            && (arguments.iter().any(is_value) || (is_size && arguments.iter().any(is_bare_name)))
    }

    fn function(&mut self, name: Atom, name_at: usize, open: usize, range: Tokens, context: &Context) -> usize {
        let (chunk, start) = (self.chunk, range.start);
        let (mut at, mut in_initialisers, mut in_type) = (chunk.after(open), false, false);
        while at < range.end && !chunk.is(at, b';') {
            let initialises_member = in_initialisers && (chunk.word(at - 1).is_some() || chunk.is(at - 1, b'>'));
            if chunk.is(at, b'{') && !initialises_member {
                break;
            }
            in_initialisers |= chunk.is(at, b':');
            in_type |= matches!(chunk.text(at), "->" | "requires" | "=");
            let specifier =
                matches!(chunk.text(at), "const" | "volatile" | "noexcept" | "override" | "final" | "try" | "throw");
            let ends_head = chunk.is(at + 1, b';') || chunk.is(at + 1, b'{');
            let unexpected =
                chunk.word(at).is_some() && !specifier && !ends_head && chunk.after_attribute(at).is_none();
            if (unexpected && !in_initialisers && !in_type) || matches!(chunk.kind(at), Some(Kind::Mark(_))) {
                // That was an unknown macro, and the declaration starts here.
                return at;
            }
            at = after_requires_expression(chunk, at).unwrap_or(chunk.after(at));
        }
        let body = chunk.is(at, b'{').then_some(at);
        let mut end = if body.is_some() { chunk.after(at) } else { at };
        while chunk.text(end) == "catch" {
            end = chunk.after(chunk.after(end + 1));
        }
        let is_deduction_guide =
            chunk.text(chunk.after(open)) == "->" && chunk.word(chunk.after(open) + 1) == Some(name);
        let kind = match (chunk.text(start), chunk.text(start + 1)) {
            ("template", _) => ItemKind::Instantiation,
            ("typedef", _) | ("extern", "template") => return end,
            _ if is_deduction_guide => return end,
            _ if chunk.is(name_at.wrapping_sub(1), b'~') => {
                self.add(
                    Atom::new(&format!("~{name}")),
                    name_at - 1,
                    ItemKind::Function { parameters: open, body },
                    start..end,
                    context,
                );
                return end;
            }
            _ => ItemKind::Function { parameters: open, body },
        };
        self.add(name, name_at, kind, start..end, context);
        if let Some(open) = body {
            self.local_declarations(chunk.inside(open));
        }
        end
    }

    /// Indexes the classes, the namespace aliases and the `using namespace`s in the body of the last item.
    fn local_declarations(&mut self, body: Tokens) {
        let Some(function) = self.items.last().filter(|function| function.local_to.is_none()) else { return };
        let (chunk, scope, local_to) = (self.chunk, function.scope.clone(), Some(self.items.len() - 1));
        let context = Context { scope, local_to, internal: true, ..Context::default() };
        let mut next = body.start;
        for (at, token) in (body.start..).zip(chunk.slice(body.clone())) {
            let is_used_enum = token.text == self.enum_key && chunk.text(at - 1) == "using";
            if (token.text == self.namespace_key || is_used_enum) && at >= next {
                self.local_namespace(at..body.end, &context);
            } else if token.is_word()
                && at >= next
                && self.class_keys.contains(&token.text)
                && chunk.text(at - 1) != "enum"
            {
                let start = if chunk.text(at - 1) == "typedef" { at - 1 } else { at };
                next = self.type_definition(start, at, &context).unwrap_or(next);
            }
        }
    }

    /// The item's tokens reach to the end of its block, as its effect does.
    fn local_namespace(&mut self, rest: Tokens, context: &Context) {
        let (chunk, first) = (self.chunk, self.items.len());
        if chunk.text(rest.start - 1) == "using" {
            self.using(rest.start - 1..chunk.find(rest.clone(), b';').unwrap_or(rest.end), context);
        } else if chunk.is(rest.start + 2, b'=') {
            self.namespace(rest.clone(), context);
        }
        let block_end = chunk.find(rest.clone(), b'}').unwrap_or(rest.end);
        self.items[first..].iter_mut().for_each(|item| item.tokens.end = block_end);
    }

    /// Indexes a class or an enum whose keyword is at `key`, and returns where its body ends.
    fn type_definition(&mut self, start: usize, key: usize, context: &Context) -> Option<usize> {
        let chunk = self.chunk;
        let (mut at, mut name_at, mut in_bases) = (key + 1, None, false);
        while !chunk.is(at, b'{') {
            if let Some(after) = chunk.after_attribute(at).or_else(|| chunk.after_angles(at)) {
                at = after;
                continue;
            }
            match chunk.text(at) {
                ":" => in_bases = true,
                "::" | "final" | "class" | "struct" => {}
                "," | "..." if in_bases => {}
                _ if in_bases => drop(chunk.word(at)?),
                _ => name_at = chunk.word(at).map(|_| at).map(Some)?,
            }
            at += 1;
            if at - key >= Limit::Nesting.value() {
                return None;
            }
        }
        let end = chunk.after(at);
        // `typedef struct { … } Name;`
        let name_at = name_at.or((chunk.text(start) == "typedef").then_some(end));
        let name = name_at.and_then(|at| chunk.word(at));
        let index = self.items.len();
        if chunk.text(key) == "enum" {
            self.add(name.unwrap_or_default(), name_at.unwrap_or(key), ItemKind::Enum, key..end, context);
            let scoped = words::is_class_key(chunk.text(key + 1));
            self.enumerators(at, index, &context.within(name.filter(|_| scoped), context.owner.filter(|_| !scoped)));
        } else {
            let name = name.or_else(|| chunk.name_of_unnamed(start, at)).unwrap_or_default();
            self.add(name, name_at.unwrap_or(key), ItemKind::Class { body: at }, key..end, context);
            // `class Outer::Inner {…}`
            let around = Context { scope: self.items[index].scope.clone(), ..context.clone() };
            self.declarations(chunk.inside(at), &around.within([name], Some(index)));
        }
        Some(end)
    }

    fn enumerators(&mut self, open: usize, of: usize, context: &Context) {
        let (mut value, mut offset) = (None, 0);
        for entry in self.chunk.split_commas(self.chunk.inside(open)) {
            if let Some(equals) = self.chunk.find(entry.clone(), b'=') {
                (value, offset) = (Some(equals + 1..entry.end), 0);
            }
            if let Some(name) = self.chunk.word(entry.start) {
                self.add(name, entry.start, ItemKind::Enumerator { value: value.clone(), offset, of }, entry, context);
            }
            offset += 1;
        }
    }

    fn variables(&mut self, range: Tokens, context: &Context) {
        let chunk = self.chunk;
        // `extern template struct Tile<float>;`
        let first = range.start + usize::from(chunk.text(range.start) == "extern");
        if matches!(chunk.text(first), "friend" | "template") {
            return;
        }
        let kind = if chunk.is_typedef(range.start) { ItemKind::Alias } else { ItemKind::Variable };
        for (index, declarator) in chunk.split_commas(range.clone()).into_iter().enumerate() {
            let (mut at, mut name_at, mut names) = (declarator.start, None, index.min(1));
            while at < declarator.end && !chunk.is(at, b'=') && !(names >= 2 && chunk.is(at, b':')) {
                if let Some(after) = chunk.after_attribute(at).or_else(|| chunk.after_angles(at)) {
                    at = after;
                    continue;
                }
                // `void (&step)(int)`, and not `Guard guard(&lock)`
                let is_reference = chunk.is(at + 1, b'&') && matches!(chunk.text(chunk.after(at)), "(" | "[");
                if chunk.is(at, b'(') && (chunk.is(at + 1, b'*') || is_reference) {
                    (name_at, names) = (
                        chunk
                            .inside(at)
                            .find(|&inner| chunk.word(inner).is_some_and(|word| !words::is_qualifier(&word))),
                        2,
                    );
                    break;
                }
                if chunk.is(at, b'{') && chunk.after(at) < declarator.end {
                    (name_at, names) = (None, 1);
                } else if chunk.word(at).is_some_and(|word| !words::is_qualifier(&word)) {
                    (name_at, names) = (Some(at), names + 1);
                }
                at = chunk.after(at);
            }
            let defines_type = chunk.is(declarator.end.wrapping_sub(1), b'}')
                && !chunk.slice(declarator.clone()).iter().any(|token| token.is(b'='))
                && chunk
                    .slice(declarator.clone())
                    .iter()
                    .take(4)
                    .any(|token| words::is_class_key(&token.text) || token.text == "enum");
            if let Some(at) = name_at.filter(|_| names >= 2 && !defines_type) {
                self.add(chunk.tokens[at].text, at, kind.clone(), range.clone(), context);
            }
        }
    }
}
