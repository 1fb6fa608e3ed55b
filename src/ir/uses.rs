//! What a piece of code names, calls and may change. Code that is not run is known by this alone.

use rustc_hash::FxHashSet;

use super::{
    Argument, Base, BinaryOp, Body, Expr, ExprKind, Initialiser, Lambda, Path, Signature, Stmt, Storage, Type, UnaryOp,
    Variable,
};
use crate::atom::Atom;
use crate::domain::Op;
use crate::limits::semantics::VARIABLES_SEARCHED;

/// What is done to an object that could change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Assigned,
    /// Its address is taken, or a reference is bound to it.
    Aliased,
    /// Whether it changes is up to the callee, whose name is empty when it is not a plain one.
    Passed {
        callee: Atom,
        position: usize,
    },
    /// A method is called on it.
    Called(Atom),
    /// It is returned, or is an entry of a braced list. That binds a reference only if the receiver is one.
    Offered,
    /// It is an entry of the braced list that makes an object of this class.
    Listed(Atom),
    /// A variable of the type with this name is made from it, and that may be an alias of a reference.
    Initialises(Atom),
    /// It is an argument of this template, whose parameter may be a reference.
    Instantiates(Atom),
    /// `stream >> it`, which may also be a shift.
    Extracted,
}

/// In `a.b[i].c = 0` the name is `a`, the members are `b` and `c`, and one of them is direct.
#[derive(Clone, Debug)]
pub struct Touch {
    /// Empty when the object is a call's result.
    pub name: Atom,
    pub members: Vec<Atom>,
    /// How many of the members come before the first `[]`, `*` or `->`. `None` when there is no such step.
    pub direct_members: Option<usize>,
    pub change: Change,
    /// The name is of a variable that the code itself declares.
    pub is_own: bool,
}

impl Touch {
    /// The members that lead from the name to the part that changes, or to the pointer that it lies behind.
    pub fn way(&self) -> &[Atom] {
        &self.members[..self.direct_members.unwrap_or(self.members.len())]
    }

    pub fn is_plain_assignment(&self) -> bool {
        self.change == Change::Assigned && self.members.is_empty() && self.direct_members.is_none()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Uses {
    pub touches: Vec<Touch>,
    /// The names from outside it, in the order of their first use.
    pub mentions: Vec<Atom>,
    /// The last names of its callees and of the types that it constructs. A callee with no name is an empty one.
    pub calls: Vec<Atom>,
    /// It writes through a pointer or a reference that it makes itself, or that a call returns.
    pub writes_elsewhere: bool,
    /// It writes `a::b`, which a local `b` does not hide.
    pub writes_qualified: bool,
    /// It has a `return`, a `goto`, a `throw` or an assumption, so it may tell something of the code after it.
    pub may_leave: bool,
    pub launches: bool,
}

impl Uses {
    pub fn of_statements<'a>(statements: impl IntoIterator<Item = &'a Stmt>) -> Self {
        Self::gather(|walk| statements.into_iter().for_each(|statement| walk.statement(statement)))
    }

    pub fn of_expression(expr: &Expr) -> Self {
        Self::gather(|walk| walk.expr(expr))
    }

    pub fn of_path(path: &Path) -> Self {
        Self::gather(|walk| walk.path(path))
    }

    pub fn of_variable(variable: &Variable) -> Self {
        Self::gather(|walk| walk.initialiser(variable))
    }

    pub fn of_function(signature: &Signature, body: &Body) -> Self {
        Self::gather(|walk| walk.function(signature, body))
    }

    pub(super) fn of_loop(repetition: &super::Loop) -> Self {
        Self::gather(|walk| walk.repetition(repetition))
    }

    fn gather(visit: impl FnOnce(&mut Walk)) -> Self {
        let mut walk = Walk::default();
        visit(&mut walk);
        walk.uses.touches.shrink_to_fit();
        walk.uses
    }

    /// The outer variables that it assigns as a whole, each once.
    pub fn reassigned(&self) -> impl Iterator<Item = Atom> {
        let mut seen = FxHashSet::default();
        let assigned = self.touches.iter().filter(|touch| touch.is_plain_assignment() && !touch.is_own);
        assigned.map(|touch| touch.name).filter(move |&name| seen.insert(name))
    }
}

fn makes_view(callee: &Expr) -> bool {
    matches!(&callee.kind, ExprKind::Name(path) if path.qualifiers.last().is_some_and(|it| it.name == "views"))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Binding {
    Outer,
    Own,
    OwnReference,
}

#[derive(Default)]
struct Walk {
    uses: Uses,
    /// The names that the code has declared and that are in scope.
    scope: Vec<(Atom, Binding)>,
    mentioned: FxHashSet<Atom>,
    called: FxHashSet<Atom>,
    /// The innermost function or lambda does.
    returns_reference: bool,
}

impl Walk {
    fn binding(&self, name: Atom) -> Binding {
        let declared = self.scope.iter().rev().take(VARIABLES_SEARCHED).find(|(own, _)| *own == name);
        declared.map_or(Binding::Outer, |&(_, binding)| binding)
    }

    fn bring_into_scope(&mut self, variable: &Variable) {
        let binding = match variable.storage {
            Storage::Extern => Binding::Outer,
            _ if variable.ty.reference => Binding::OwnReference,
            _ => Binding::Own,
        };
        self.scope.push((variable.name, binding));
    }

    fn mention(&mut self, name: Atom) {
        if !self.mentioned.contains(&name) && self.binding(name) == Binding::Outer {
            self.mentioned.insert(name);
            self.uses.mentions.push(name);
        }
    }

    fn call(&mut self, name: Atom) {
        if self.called.insert(name) {
            self.uses.calls.push(name);
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.scope.len();
        visit(self);
        self.scope.truncate(outer);
    }

    fn function(&mut self, Signature { parameters, returns, .. }: &Signature, body: &Body) {
        let outer = std::mem::replace(&mut self.returns_reference, returns.is_writable_reference());
        self.scoped(|this| {
            for parameter in parameters {
                if let Initialiser::Value(default) = &parameter.initialiser {
                    this.bound(&parameter.ty, default);
                }
            }
            // In `width(width)` the first is the member, whatever the parameters are called.
            body.initialisers.iter().for_each(|member| this.record(member.name, Vec::new(), None, Change::Assigned));
            parameters.iter().for_each(|parameter| this.bring_into_scope(parameter));
            body.initialisers.iter().for_each(|member| this.initialiser(member));
            body.statements.iter().for_each(|statement| this.statement(statement));
        });
        self.returns_reference = outer;
    }

    fn statement(&mut self, statement: &Stmt) {
        let nested = |this: &mut Self, inner: &Stmt| this.scoped(|this| this.statement(inner));
        match statement {
            Stmt::Expr(expr) | Stmt::Case(Some(expr)) => self.expr(expr),
            Stmt::Declare(variables) => variables.iter().for_each(|variable| self.declare(variable)),
            Stmt::Alias(name, ty) => {
                self.ty(ty);
                self.scope.push((*name, Binding::Own));
            }
            Stmt::Using(path) => self.path(path),
            Stmt::Block(body) => self.scoped(|this| body.iter().for_each(|inner| this.statement(inner))),
            Stmt::If { condition, then, otherwise } => {
                self.expr(condition);
                [then].into_iter().chain(otherwise).for_each(|arm| nested(self, arm));
            }
            Stmt::Loop(repetition) => self.repetition(repetition),
            Stmt::Switch { value, body } => {
                self.expr(value);
                self.scoped(|this| body.iter().for_each(|inner| this.statement(inner)));
            }
            Stmt::Return(value) => {
                self.uses.may_leave = true;
                let change = if self.returns_reference { Change::Aliased } else { Change::Offered };
                value.iter().for_each(|value| self.changed(value, change));
            }
            Stmt::Throw | Stmt::Goto(_) => self.uses.may_leave = true,
            Stmt::Assume(condition) => {
                self.uses.may_leave = true;
                self.expr(condition);
            }
            Stmt::Try { body, handlers } => [&**body].into_iter().chain(handlers).for_each(|way| nested(self, way)),
            Stmt::Alternatives(arms) => arms.iter().flatten().for_each(|inner| self.statement(inner)),
            Stmt::OpenMp(directive) => {
                self.uses.launches |= directive.launches;
                directive.clauses.iter().flat_map(|clause| &clause.arguments).for_each(|size| self.expr(size));
                nested(self, &directive.body);
            }
            Stmt::StaticAssertion(_) | Stmt::Case(None) | Stmt::Break | Stmt::Continue | Stmt::Label { .. } => {}
        }
    }

    fn repetition(&mut self, repetition: &super::Loop) {
        self.scoped(|this| {
            if let Some((variable, range)) = &repetition.each {
                this.bound(&variable.ty, range);
                this.bring_into_scope(variable);
            }
            repetition.condition.iter().chain(&repetition.step).for_each(|expr| this.expr(expr));
            this.statement(&repetition.body);
        });
    }

    fn declare(&mut self, variable: &Variable) {
        self.initialiser(variable);
        self.bring_into_scope(variable);
    }

    fn initialiser(&mut self, variable: &Variable) {
        self.ty(&variable.ty);
        let constructor = match &variable.ty.base {
            Base::Named(path) if variable.ty.pointers == 0 && !variable.ty.reference => Some(path.last.name),
            _ => None,
        };
        constructor.into_iter().for_each(|name| self.call(name));
        match &variable.initialiser {
            Initialiser::None => {}
            Initialiser::Value(Expr { kind: ExprKind::List(entries), .. }) if let Some(class) = constructor => {
                let change = if variable.ty.holds_references() { Change::Aliased } else { Change::Listed(class) };
                self.listed(entries, change)
            }
            Initialiser::Value(value) => self.bound(&variable.ty, value),
            Initialiser::Arguments(values) if variable.ty.reference || variable.ty.base.is_number() => {
                values.iter().for_each(|value| self.bound(&variable.ty, value))
            }
            Initialiser::Arguments(arguments) => self.arguments(constructor.unwrap_or(variable.name), arguments),
        }
    }

    fn listed(&mut self, entries: &[(Option<Atom>, Expr)], change: Change) {
        for (_, entry) in entries {
            match &entry.kind {
                ExprKind::List(inner) => self.listed(inner, change),
                _ => self.changed(entry, change),
            }
        }
    }

    fn bound(&mut self, ty: &Type, value: &Expr) {
        match &ty.base {
            _ if ty.reference && !ty.constant => self.changed(value, Change::Aliased),
            Base::Named(path) if ty.pointers == 0 && !ty.reference => {
                self.changed(value, Change::Initialises(path.last.name))
            }
            _ => self.expr(value),
        }
    }

    fn arguments(&mut self, callee: Atom, arguments: &[Expr]) {
        for (position, argument) in arguments.iter().enumerate() {
            self.changed(argument, Change::Passed { callee, position });
        }
    }

    fn ty(&mut self, ty: &Type) {
        match &ty.base {
            Base::Named(path) => self.path(path),
            Base::Of(expr) => self.expr(expr),
            Base::Row(array) => self.ty(array),
            _ => {}
        }
        ty.extents.iter().flatten().for_each(|length| self.expr(length));
    }

    fn path(&mut self, path: &Path) {
        for segment in path.qualifiers.iter().chain([&path.last]) {
            self.mention(segment.name);
            for argument in segment.arguments.iter().flatten() {
                match argument {
                    Argument::Value(value) => self.changed(value, Change::Instantiates(segment.name)),
                    Argument::Type(ty) => self.ty(ty),
                }
            }
        }
    }

    fn argument(&mut self, argument: &Argument) {
        match argument {
            Argument::Type(ty) => self.ty(ty),
            Argument::Value(value) => self.expr(value),
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Int(..) | ExprKind::Float(..) | ExprKind::Text => {}
            ExprKind::Name(path) => self.path(path),
            ExprKind::PackLength(name) => self.mention(*name),
            ExprKind::Type(ty) => self.ty(ty),
            ExprKind::Unary(UnaryOp::AddressOf, inner) => self.changed(inner, Change::Aliased),
            ExprKind::Unary(_, inner) | ExprKind::Spread(inner) => self.expr(inner),
            ExprKind::Fold(_, parts) => parts.iter().for_each(|part| self.expr(part)),
            ExprKind::Binary(BinaryOp::Arithmetic(Op::Shr), left, right) => {
                self.expr(left);
                self.changed(right, Change::Extracted);
            }
            ExprKind::Binary(_, left, right) if expr.may_cast_address() => {
                self.expr(left);
                self.changed(right, Change::Aliased);
            }
            ExprKind::Binary(_, left, right) | ExprKind::Index(left, right) => {
                [left, right].into_iter().for_each(|side| self.expr(side))
            }
            ExprKind::Assign(_, target, value) => {
                self.expr(value);
                self.changed(target, Change::Assigned);
            }
            ExprKind::Postfix(_, target) => self.changed(target, Change::Assigned),
            ExprKind::Conditional(parts) => parts.iter().for_each(|part| self.expr(part)),
            ExprKind::Cast(ty, inner) => {
                self.ty(ty);
                self.expr(inner);
            }
            ExprKind::Call(callee, arguments) => self.invocation(callee, arguments),
            ExprKind::Launch(launch) => {
                self.uses.launches = true;
                launch.sizes.iter().for_each(|size| self.expr(size));
                self.invocation(&launch.kernel, &launch.arguments);
            }
            ExprKind::Member(owner, member) => {
                self.expr(owner);
                member.last.arguments.iter().flatten().for_each(|argument| self.argument(argument));
            }
            ExprKind::List(entries) => entries.iter().for_each(|(_, entry)| self.changed(entry, Change::Offered)),
            ExprKind::Lambda(lambda) => self.lambda(lambda),
            ExprKind::Statements(body) => self.scoped(|this| body.iter().for_each(|inner| this.statement(inner))),
            ExprKind::SizeOf(argument) | ExprKind::AlignOf(argument) => self.argument(argument),
            ExprKind::New(created, _) => self.initialiser(created),
            ExprKind::Unparsed(unparsed) => {
                self.call(Atom::default());
                for &word in &unparsed.words {
                    self.mention(word);
                    self.record(word, vec![word], Some(0), Change::Aliased);
                    self.record(word, Vec::new(), None, Change::Aliased);
                }
            }
        }
    }

    fn invocation(&mut self, callee: &Expr, arguments: &[Expr]) {
        let name = match &callee.kind {
            ExprKind::Type(_) => return arguments.iter().for_each(|argument| self.expr(argument)),
            ExprKind::Member(owner, method) => {
                self.changed(owner, Change::Called(method.last.name));
                self.path(method);
                method.last.name
            }
            ExprKind::Name(path) => {
                self.changed(callee, Change::Called(Atom::new("operator()")));
                path.last.name
            }
            _ => {
                self.expr(callee);
                Atom::default()
            }
        };
        self.call(name);
        // `span{sizes}`
        if let [Expr { kind: ExprKind::List(entries), .. }] = arguments
            && let [(None, only)] = &entries[..]
        {
            self.trace(only, &mut Vec::new(), Change::Initialises(name));
        }
        self.arguments(name, arguments);
    }

    fn lambda(&mut self, lambda: &Lambda) {
        let may_leave = self.uses.may_leave;
        self.scoped(|this| {
            lambda.initialised_captures.iter().for_each(|capture| this.declare(capture));
            this.function(&lambda.signature, &lambda.body);
        });
        self.uses.may_leave = may_leave;
    }

    fn changed(&mut self, object: &Expr, change: Change) {
        self.expr(object);
        self.trace(object, &mut Vec::new(), change);
    }

    /// Follows an lvalue down to its name. `steps` holds the members passed, and `None` for each indirection.
    fn trace(&mut self, object: &Expr, steps: &mut Vec<Option<Atom>>, change: Change) {
        let is_behind_pointer = steps.last() == Some(&None);
        let (step, inner): (_, &[&Expr]) = match &object.kind {
            ExprKind::Name(path) if !path.is_unqualified() => {
                let scope = std::mem::take(&mut self.scope);
                self.arrive(path.last.name, steps, change);
                self.uses.writes_qualified |= matches!(change, Change::Assigned | Change::Aliased);
                return self.scope = scope;
            }
            ExprKind::Name(path) => return self.arrive(path.last.name, steps, change),
            ExprKind::Call(..) if !steps.is_empty() || change == Change::Assigned => {
                return self.arrive(Atom::default(), steps, change);
            }
            // `for (int& size : views::reverse(sizes))`
            ExprKind::Call(callee, ranges) if change == Change::Aliased && makes_view(callee) => {
                return ranges.iter().for_each(|range| self.trace(range, steps, change));
            }
            ExprKind::Member(owner, member) => (Some(Some(member.last.name)), &[owner]),
            ExprKind::Index(pointer, _) | ExprKind::Unary(UnaryOp::Dereference, pointer) => (Some(None), &[pointer]),
            ExprKind::Cast(ty, inner) if ty.reference || is_behind_pointer => (None, &[inner]),
            ExprKind::Assign(_, inner, _) | ExprKind::Binary(BinaryOp::Comma, _, inner) | ExprKind::Spread(inner) => {
                (None, &[inner])
            }
            ExprKind::Postfix(_, inner) if is_behind_pointer => (None, &[inner]),
            ExprKind::Binary(BinaryOp::Arithmetic(Op::Add | Op::Sub), pointer, _) => {
                // `f(array + 1)` hands out the array.
                (Some(None), &[pointer])
            }
            // `for (int& size : sizes | views::reverse)`
            ExprKind::Binary(BinaryOp::Arithmetic(Op::BitOr), range, _) if change == Change::Aliased => {
                (None, &[range])
            }
            ExprKind::Conditional(parts) => (None, &[&parts[1], &parts[2]]),
            _ => return,
        };
        let outer = steps.len();
        steps.extend(step);
        inner.iter().for_each(|inner| self.trace(inner, steps, change));
        steps.truncate(outer);
    }

    fn arrive(&mut self, name: Atom, steps: &[Option<Atom>], change: Change) {
        let members = steps.iter().rev().flatten().copied().collect();
        self.record(name, members, steps.iter().rev().position(Option::is_none), change);
    }

    fn record(&mut self, name: Atom, members: Vec<Atom>, direct_members: Option<usize>, change: Change) {
        let binding = self.binding(name);
        let is_own = binding != Binding::Outer;
        let is_elsewhere = name.is_empty() || binding == Binding::OwnReference || is_own && direct_members.is_some();
        self.uses.writes_elsewhere |= is_elsewhere && change == Change::Assigned;
        if !is_own || !members.is_empty() {
            self.uses.touches.push(Touch { name, members, direct_members, change, is_own });
        }
    }
}
