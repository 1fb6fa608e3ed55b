//! Whether some code sets a class's members without their names: by position, as bytes, as another type, or
//! through a member pointer.

use super::unnamed_makers::returns_list;
use super::{Semantics, distinct, is_field};
use crate::atom::Atom;
use crate::project::Decl;
use crate::syntax::words::precedes_expression;
use crate::syntax::{Chunk, ItemKind, Tokens, UNNAMED_CLASS};

/// The functions that fill their destination with bytes.
#[rustfmt::skip]
const BYTE_WRITERS: [&str; 10] = [
    "fread", "read", "pread", "recv", "memcpy", "memmove", "cudaMemcpy", "cudaMemcpyAsync", "hipMemcpy", "hipMemcpyAsync",
];

/// A class, and all that code may call its objects by.
#[derive(Default)]
struct Names<'a> {
    /// The class, its aliases, and the classes without a constructor that have it as a base or a member.
    types: Vec<Decl<'a>>,
    /// The variables and members that are or point to one of those, and the functions that return a way to one.
    holders: Vec<Decl<'a>>,
    /// The functions that take one by value, so that a braced list may be their argument.
    takers: Vec<Decl<'a>>,
}

pub(super) fn has_constructor(class: Decl) -> bool {
    class.member(class.name()).any(|member| member.is_function() && member.is_provided())
}

fn has_word(decl: Decl, tokens: Tokens, word: Atom) -> bool {
    decl.chunk().slice(tokens).iter().any(|token| token.text == word)
}

/// `{1, 512}`, and none of `{}`, `{0}` and `{nullptr}`.
fn is_list(chunk: &Chunk, at: usize) -> bool {
    chunk.is(at, b'{') && chunk.inside(at).any(|entry| !matches!(chunk.text(entry), "0" | "nullptr" | "NULL"))
}

/// One item's tokens, with the words in them that stand for an object.
struct User<'a> {
    decl: Decl<'a>,
    objects: Vec<Atom>,
    /// Where it declares some of those.
    declarations: Vec<usize>,
}

impl<'a> User<'a> {
    fn new(decl: Decl<'a>, names: &Names<'a>, is_method: bool) -> Self {
        let (chunk, this) = (decl.chunk(), is_method.then(|| Atom::new("this")));
        let objects = names.holders.iter().map(|holder| holder.name()).chain(this).collect();
        let mut user = Self { decl, objects, declarations: Vec::new() };
        for at in decl.item().tokens.clone() {
            let Some(declared) = user.declared_after(at) else { continue };
            if names.is_type(chunk, at)
                || chunk.text(at) == "auto" && user.has_object(user.rest_of_statement(declared + 1))
            {
                user.objects.extend(chunk.word(declared));
                user.declarations.push(declared);
            }
        }
        user
    }

    /// The `config` of `Config<2>* const config` and of `unique_ptr<Config>& config`.
    fn declared_after(&self, ty: usize) -> Option<usize> {
        let chunk = self.decl.chunk();
        chunk.word(ty)?;
        let start = chunk.after_template_arguments(ty + 1).unwrap_or(ty + 1);
        let name = (start..).find(|&at| !matches!(chunk.text(at), "*" | "&" | "&&" | "const" | ">"))?;
        chunk.word(name).map(|_| name)
    }

    fn rest_of_statement(&self, from: usize) -> Tokens {
        let (chunk, end) = (self.decl.chunk(), self.decl.item().tokens.end);
        from..chunk.top_level(from..end).find(|&at| matches!(chunk.text(at), ";" | ")" | "}")).unwrap_or(end)
    }

    /// The position after `config` or `configs[i]`, unless a member of it is meant.
    fn after_object(&self, at: usize) -> Option<usize> {
        let chunk = self.decl.chunk();
        chunk.word(at).filter(|word| self.objects.contains(word))?;
        let is_step = |at: usize| chunk.is(at, b'[') || chunk.is(at, b'(') && chunk.inside(at).is_empty();
        let after = chunk.top_level(at + 1..usize::MAX).find(|&at| !is_step(at))?;
        Some(after).filter(|&after| !matches!(chunk.text(after), "." | "->"))
    }

    fn has_object(&self, mut tokens: Tokens) -> bool {
        tokens.any(|at| self.after_object(at).is_some())
    }

    /// `{1, 512}` or `(1, 512)`, and no copy of another object.
    fn gives_members(&self, open: usize) -> bool {
        let (chunk, given) = (self.decl.chunk(), self.decl.chunk().inside(open));
        let is_copy = || chunk.find(given.clone(), b',').is_none() && self.has_object(given.clone());
        let is_call = chunk.is(open, b'(') && !given.is_empty() && self.is_in_expression(open);
        (is_list(chunk, open) && !self.is_body(open) || is_call) && !is_copy()
    }

    /// `Config first, second = {1, 512};` and `array<Config, 2> both = {…};`
    fn declares_with_list(&self, ty: usize) -> bool {
        let chunk = self.decl.chunk();
        let mut declarators = chunk.top_level(self.rest_of_statement(ty + 1)).take_while(|&at| !self.is_body(at));
        declarators.any(|at| is_list(chunk, at) && !matches!(chunk.text(at - 1), ")" | "const"))
    }

    fn is_body(&self, open: usize) -> bool {
        matches!(self.decl.item().kind, ItemKind::Function { body: Some(body), .. } if body == open)
    }

    /// Where a constructor initialises its members.
    fn is_before_body(&self, at: usize) -> bool {
        matches!(self.decl.item().kind, ItemKind::Function { body: Some(body), .. } if at < body)
    }

    fn is_in_expression(&self, at: usize) -> bool {
        !matches!(self.decl.item().kind, ItemKind::Function { parameters, .. } if at <= parameters)
    }

    /// Whether the object or the type that is named at a token is given its members in their order.
    fn fills_by_position(&self, at: usize, names: &Names<'a>) -> bool {
        let chunk = self.decl.chunk();
        if names.is_type(chunk, at) {
            let after = chunk.after_template_arguments(at + 1).unwrap_or(at + 1);
            // `make_shared<Config>(1, 512)`, `(Config){1, 512}` and `new Config[2]{…}`
            let is_passed = |at: usize| chunk.is(at, b'>') || chunk.is(at, b'[');
            let open = chunk.top_level(after..usize::MAX).find(|&at| !is_passed(at)).unwrap_or(after);
            let is_literal = chunk.is(open, b')') && is_list(chunk, open + 1) && !self.is_body(open + 1);
            return self.gives_members(open) || is_literal || self.declares_with_list(at);
        }
        if names.takers.iter().any(|taker| chunk.word(at) == Some(taker.name())) {
            let open = chunk.after_template_arguments(at + 1).unwrap_or(at + 1);
            let is_argument = |&at: &usize| matches!(chunk.text(at - 1), "(" | ",");
            let mut arguments = chunk.top_level(chunk.inside(open)).filter(is_argument);
            return arguments.any(|at| is_list(chunk, at));
        }
        self.after_object(at).is_some_and(|after| {
            let is_type_of_it = chunk.text(at.wrapping_sub(2)) == "decltype";
            let is_function = names.holders.iter().any(|it| it.is_function() && Some(it.name()) == chunk.word(at));
            let value = if is_function && chunk.is(after, b'(') { chunk.after(after) } else { after };
            let is_initialised = self.declarations.contains(&at) || self.is_before_body(at);
            let is_assigned = chunk.is(value, b'=') && is_list(chunk, value + 1);
            is_assigned || is_initialised && self.gives_members(value) || is_type_of_it
        })
    }

    /// `fread(&config, …)`, and a `memcpy` from anything but another object.
    fn fills_with_bytes(&self, at: usize) -> bool {
        let chunk = self.decl.chunk();
        if !chunk.is(at + 1, b'(') || !BYTE_WRITERS.contains(&chunk.text(at)) {
            return false;
        }
        let arguments = chunk.split_commas(chunk.inside(at + 1));
        let is_object = |position: usize| arguments.get(position).is_some_and(|it| self.has_object(it.clone()));
        match chunk.text(at) {
            "fread" => is_object(0),
            // A stream's `read` takes its buffer first, and the system's takes it second.
            "read" | "pread" | "recv" => is_object(0) || is_object(1),
            _ => is_object(0) && !is_object(1),
        }
    }

    /// The type and the operand of a cast that starts at a token: `(int*)&config` or `reinterpret_cast<int&>(config)`
    fn cast_at(&self, at: usize) -> Option<(Tokens, usize)> {
        let chunk = self.decl.chunk();
        if chunk.text(at) == "reinterpret_cast" {
            let open = chunk.after_angles(at + 1)?;
            return Some((at + 2..open - 1, open + 1));
        }
        let is_call = chunk.word(at.wrapping_sub(1)).is_some_and(|word| !precedes_expression(&word));
        (chunk.is(at, b'(') && !is_call).then(|| (chunk.inside(at), chunk.after(at)))
    }

    /// Whether a cast lets an object be written as a type that is no relative of its class.
    fn writes_as_another_type(&self, at: usize, is_relative: &dyn Fn(Atom) -> bool) -> bool {
        let chunk = self.decl.chunk();
        let Some((ty, operand)) = self.cast_at(at) else { return false };
        let is_writable = matches!(chunk.text(ty.end - 1), "*" | "&") && ty.clone().all(|at| chunk.text(at) != "const");
        let start = (operand..).find(|&at| !matches!(chunk.text(at), "&" | "*" | "(")).unwrap_or(operand);
        is_writable
            && self.after_object(start).is_some()
            && !ty.filter_map(|at| chunk.word(at)).any(|word| word == "void" || is_relative(word))
    }

    /// `auto& [x, y] = config`
    fn binds_members(&self, at: usize) -> bool {
        let chunk = self.decl.chunk();
        chunk.is(at + 2, b'[')
            && chunk.text(at) == "auto"
            && matches!(chunk.text(at + 1), "&" | "&&")
            && chunk.text(at.wrapping_sub(1)) != "const"
            && self.has_object(self.rest_of_statement(chunk.after(at + 2)))
    }

    /// `&Config::threads`
    fn takes_member_pointer(&self, at: usize, class: Decl) -> bool {
        let chunk = self.decl.chunk();
        chunk.word(at) == Some(class.name())
            && chunk.text(at + 1) == "::"
            && chunk.word(at + 2).is_some_and(|name| class.member(name).any(is_field))
            && (0..at).rev().find(|&at| chunk.text(at) != "::" && chunk.word(at).is_none()).map(|at| chunk.text(at))
                == Some("&")
    }

    /// `Config make() { return {1, 512}; }`, and likewise a lambda.
    fn returns_list(&self, names: &Names<'a>) -> bool {
        let (chunk, item) = (self.decl.chunk(), self.decl.item());
        let is_result = |&at: &usize| at < item.name_at || chunk.text(at.wrapping_sub(1)) == "->";
        item.tokens.clone().filter(is_result).any(|at| names.is_type(chunk, at)) && returns_list(self.decl)
    }
}

impl<'a> Names<'a> {
    fn is_type(&self, chunk: &Chunk, at: usize) -> bool {
        chunk.word(at).is_some_and(|word| self.types.iter().any(|ty| ty.name() == word))
    }

    /// Takes in an item that may be declared with one of the types, and gives the further type that it shows.
    fn add(&mut self, decl: Decl<'a>, ty: Decl<'a>, takes_lists: bool) -> Option<Decl<'a>> {
        let (item, has_it) = (decl.item(), |tokens| has_word(decl, tokens, ty.name()));
        let is_aggregate = |class: &Decl| takes_lists && !has_constructor(*class);
        match item.kind {
            ItemKind::Alias if has_it(item.tokens.clone()) && decl.name() != ty.name() => Some(decl),
            ItemKind::Class { body } if has_it(item.name_at + 1..body) && is_aggregate(&decl) => Some(decl),
            ItemKind::Variable if has_it(item.tokens.start..item.name_at) => {
                decl.add_to(&mut self.holders);
                let is_part = is_field(decl) && decl.declared().variable.ty.pointers == 0;
                decl.owner().filter(|owner| is_part && is_aggregate(owner))
            }
            ItemKind::Function { parameters, .. } if has_it(item.tokens.start..decl.chunk().after(parameters)) => {
                let signature = &decl.declared().signature;
                let returns = &signature.returns;
                if returns.is_named(ty.name()) && !returns.constant && (returns.reference || returns.pointers > 0) {
                    decl.add_to(&mut self.holders);
                }
                let mut given = signature.parameters.iter().map(|parameter| &parameter.ty);
                let is_value = |it: &crate::ir::Type| it.pointers == 0 && !it.is_writable_reference();
                if takes_lists && ty.is_value_type() && given.any(|it| it.is_named(ty.name()) && is_value(it)) {
                    decl.add_to(&mut self.takers);
                }
                None
            }
            _ => None,
        }
    }
}

impl<'a> Semantics<'a> {
    pub fn has_unnamed_writes(&self, class: Decl<'a>) -> bool {
        self.known
            .unnamed_writes
            .get(class.into(), || self.finds_unnamed_write(class).unwrap_or(!has_constructor(class)))
    }

    /// `None` when there is too much to search.
    fn finds_unnamed_write(&self, class: Decl<'a>) -> Option<bool> {
        let takes_lists = !has_constructor(class);
        let names = self.names_of(class, takes_lists)?;
        if takes_lists && names.types.iter().any(|&ty| self.is_in_container(ty)) {
            return Some(true);
        }
        let mut users = Vec::from_iter(class.members().filter(|member| member.has_body()));
        for &named in names.types.iter().chain(&names.holders).chain(&names.takers) {
            let all = self.modules_naming(named)?.into_iter().flat_map(|(unit, module)| module.decls(unit));
            let has_code = |decl: &Decl| decl.is_function() || decl.item().kind == ItemKind::Variable;
            users.extend(all.filter(has_code).filter(|&it| has_word(it, it.item().tokens.clone(), named.name())));
        }
        let writes = |decl: Decl<'a>| {
            let is_relative = |word: Atom| {
                let has_bases = |it: &Decl| it.is_class() && !it.declared().bases.is_empty();
                names.types.iter().any(|ty| ty.name() == word)
                    || class.declared().bases.iter().any(|base| base.is_named(word))
                    || self.named(decl.unit, word).iter().any(has_bases)
            };
            let user = User::new(decl, &names, self.class_of(decl).is_some_and(|own| own.is(class)));
            let is_write = |at| {
                user.fills_with_bytes(at)
                    || user.writes_as_another_type(at, &is_relative)
                    || user.takes_member_pointer(at, class)
                    || takes_lists && (user.fills_by_position(at, &names) || user.binds_members(at))
            };
            decl.item().tokens.clone().any(is_write) || takes_lists && user.returns_list(&names)
        };
        Some(distinct(users.into_iter()).into_iter().any(writes))
    }

    fn names_of(&self, class: Decl<'a>, takes_lists: bool) -> Option<Names<'a>> {
        let mut names = Names::default();
        let types = self.types_for(class, &mut |decl, ty| names.add(decl, ty, takes_lists))?;
        let all_have_names = types.iter().all(|ty| !ty.name().starts_with(UNNAMED_CLASS));
        all_have_names.then_some(Names { types, ..names })
    }
}
