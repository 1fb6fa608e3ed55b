//! The stack of calls, and the variables in scope.

use rustc_hash::FxHashMap;

use super::destroy::{Ending, Guard};
use super::recursion::Entry;
use crate::analysis::Interpreter;
use crate::analysis::state::{Lifetime, Mark};
use crate::analysis::trail::Spot;
use crate::analysis::types::TypeKey;
use crate::analysis::value::{Class, Closure, Key, Marks, Place, Ty, Value};
use crate::atom::Atom;
use crate::domain::Term;
use crate::ir::{At, Type};
use crate::project::Decl;
use crate::report::Label;

/// Why a frame is run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It is the function that the run starts from, or one of its lambdas.
    Root,
    /// It is on the way from there to what the run observes.
    Followed,
    /// It only helps to compute a value, and nothing in it is observed.
    Helper,
}

pub struct Frame<'a> {
    /// The item whose code is running. For a lambda, the one that holds it.
    pub decl: Decl<'a>,
    pub role: Role,
    /// Tells it from every other frame of the run.
    pub serial: u32,
    pub this: Option<Place<'a>>,
    pub class: Option<&'a Class<'a>>,
    pub mark: Mark,
    /// Where its pending exits start.
    pub first_exit: usize,
    /// Likewise what was observed while it ran.
    pub first_observation: usize,
    /// How many branches and loops of it are open.
    pub nesting: usize,
    /// `None` for a lambda, and for the root.
    pub call: Option<Spot<'a>>,
    pub entry: Entry<'a>,
    pub(super) closure: Option<&'a Closure<'a>>,
    /// It returns a reference that can be written through, or that is kept.
    pub returns_place: bool,
    /// The class of the object that it returns.
    pub(super) returned_class: Option<&'a Class<'a>>,
    /// The call in it whose result a reference is being bound to.
    pub(super) bound_call: Option<At>,
    /// Its own call is such a one.
    pub(super) is_bound: bool,
    /// The last label that it passed and that a later `goto` jumps back to.
    pub(super) repeats_from: Option<Atom>,
    /// Its last token that can matter to the run. The root's is the task's.
    pub horizon: Option<usize>,
    /// Where its variables start on the stack.
    base: usize,
    /// For a stub, the project's code that led to it.
    shown_at: Option<Spot<'a>>,
}

impl<'a> Frame<'a> {
    pub fn bindings(&self) -> &'a [(Atom, Value<'a>)] {
        self.entry.bindings
    }

    pub fn is_root(&self) -> bool {
        self.role == Role::Root
    }

    pub fn call_label(&self) -> Option<Label> {
        let call = self.call.filter(|_| self.shown_at.is_none())?;
        Some(Label::new(call.span(), format!("`{}` is called here", self.decl.name())))
    }
}

#[derive(Clone, Copy)]
struct Local<'a> {
    name: Atom,
    place: Place<'a>,
    /// Those of its declaration.
    marks: Marks,
}

pub struct Scopes<'a> {
    /// Nothing writes a type, so one cell serves all the template parameters that are bound to it.
    types: FxHashMap<TypeKey, Place<'a>>,
    frame: Frame<'a>,
    callers: Vec<Frame<'a>>,
    frames_entered: u32,
    variables: Vec<Local<'a>>,
    /// What runs when a variable ends, each with its position among the variables.
    guards: Vec<(usize, Guard<'a>)>,
    /// The temporaries with a destructor that the running statements have made.
    pub(super) temporaries: Vec<Value<'a>>,
    /// The cells of those that a smart pointer owns.
    pub(super) owned: Vec<u32>,
    /// The object that was built last, and its cell, until a variable or a member takes it.
    pub(super) built: Option<(Value<'a>, u32)>,
    /// The last call, or the last condition, that the project's own code was at.
    last_call: At,
    last_condition: At,
}

impl<'a> Scopes<'a> {
    pub fn new(root: Decl<'a>) -> Self {
        let (callers, variables, guards, temporaries, last_condition) = Default::default();
        let frame = Self::blank(root, Mark::default());
        Self {
            frame,
            callers,
            frames_entered: 0,
            types: FxHashMap::default(),
            variables,
            guards,
            temporaries,
            owned: Vec::new(),
            built: None,
            last_call: root.at(),
            last_condition,
        }
    }

    fn blank(decl: Decl<'a>, mark: Mark) -> Frame<'a> {
        let (this, class, call, entry, shown_at, horizon) = Default::default();
        let (serial, first_exit, first_observation, nesting, base, returns_place) = Default::default();
        Frame {
            decl,
            role: Role::Helper,
            serial,
            this,
            class,
            mark,
            first_exit,
            first_observation,
            nesting,
            call,
            entry,
            closure: None,
            returns_place,
            returned_class: None,
            bound_call: None,
            is_bound: false,
            repeats_from: None,
            horizon,
            base,
            shown_at,
        }
    }
}

impl<'a> Interpreter<'a> {
    pub fn frame(&self) -> &Frame<'a> {
        &self.scopes.frame
    }

    pub fn frame_mut(&mut self) -> &mut Frame<'a> {
        &mut self.scopes.frame
    }

    pub fn decl(&self) -> Decl<'a> {
        self.scopes.frame.decl
    }

    /// Innermost first.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame<'a>> + Clone {
        std::iter::once(&self.scopes.frame).chain(self.scopes.callers.iter().rev())
    }

    pub fn is_running(&self, function: Decl<'a>) -> bool {
        self.frames().any(|frame| frame.decl.is(function))
    }

    /// How many frames lie under the running one.
    pub fn call_depth(&self) -> usize {
        self.scopes.callers.len()
    }

    pub fn spot(&self, at: At) -> Spot<'a> {
        self.scopes.frame.shown_at.unwrap_or(Spot::new(self.decl().chunk(), at))
    }

    /// The built-in function that the project's code called, while that is running.
    pub fn called_stub(&self) -> Option<Decl<'a>> {
        self.frames().take_while(|frame| frame.shown_at.is_some()).last().map(|frame| frame.decl)
    }

    pub fn note_call(&mut self, at: At) {
        self.scopes.last_call = at;
    }

    pub fn last_call(&self) -> At {
        self.scopes.last_call
    }

    pub(super) fn note_condition(&mut self, at: At) {
        self.scopes.last_condition = at;
    }

    pub(super) fn last_condition(&self) -> At {
        self.scopes.last_condition
    }

    /// Runs code of another item, with no variables in scope.
    pub fn in_frame<T>(
        &mut self,
        decl: Decl<'a>,
        class: Option<&'a Class<'a>>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (base, first_exit, first_observation) = (self.scope(), self.state.exits().len(), self.task.observed());
        let (last_call, last_condition) = (self.scopes.last_call, self.scopes.last_condition);
        let shown_at = self.semantics.is_built_in(decl).then(|| self.spot(last_call).as_stand_in());
        self.scopes.frames_entered += 1;
        let serial = self.scopes.frames_entered;
        let frame = Frame {
            class,
            serial,
            first_exit,
            first_observation,
            base,
            shown_at,
            ..Scopes::blank(decl, self.state.mark())
        };
        let caller = std::mem::replace(&mut self.scopes.frame, frame);
        self.scopes.callers.push(caller);
        (self.scopes.last_call, self.scopes.last_condition) = (decl.at(), decl.at());
        self.bind_all(class.map_or(&[], |class| class.bindings));
        let temporaries = self.scopes.temporaries.len();
        let result = self.deeper(4, work);
        self.scopes.temporaries.truncate(temporaries);
        self.forget_scope(base);
        self.state.drop_exits(first_exit);
        self.state.end_blocks(self.frame().mark);
        if let Some(caller) = self.scopes.callers.pop() {
            self.scopes.frame = caller;
        }
        (self.scopes.last_call, self.scopes.last_condition) = (last_call, last_condition);
        result
    }

    /// Runs a branch or a loop of the running function.
    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.frame.nesting += 1;
        let result = work(self);
        self.scopes.frame.nesting -= 1;
        result
    }

    pub fn local(&self, name: Atom) -> Option<Place<'a>> {
        self.innermost(|local| local.name == name).map(|local| local.place)
    }

    fn innermost(&self, is_wanted: impl Fn(&&Local<'a>) -> bool) -> Option<&Local<'a>> {
        self.scopes.variables[self.scopes.frame.base..].iter().rev().find(is_wanted)
    }

    pub fn marks_of_variable(&self, name: Atom) -> Option<Marks> {
        self.innermost(|local| local.name == name).map(|local| local.marks)
    }

    /// Those of the variable that lies there.
    pub fn marks_of_place(&self, place: Place<'a>) -> Option<Marks> {
        self.innermost(|local| local.place == place && local.place.is_const == place.is_const).map(|local| local.marks)
    }

    /// Whether a place lies in the running function's own object, or in a variable that it does not declare `const`.
    pub fn is_plainly_mutable(&self, place: Place<'a>) -> bool {
        let mut own = self.scopes.variables[self.scopes.frame.base..].iter().rev();
        match own.find(|local| local.place.cell == place.cell) {
            Some(local) => !local.marks.is_const && !local.place.is_const,
            None => self.frame().this.is_some_and(|this| this.cell == place.cell && !this.is_const),
        }
    }

    pub fn locals(&self) -> impl Iterator<Item = (Atom, Place<'a>)> {
        self.scopes.variables[self.scopes.frame.base..].iter().map(|local| (local.name, local.place))
    }

    /// Those of the running function and then of its callers, from the latest.
    pub fn all_variables(&self) -> impl Iterator<Item = (Atom, Place<'a>)> {
        self.scopes.variables.iter().rev().map(|local| (local.name, local.place))
    }

    /// A variable's name and value, if it is an integer of its own and no reference to a part of something.
    pub fn named_integer(&self, (name, place): (Atom, Place<'a>)) -> Option<(Atom, Term)> {
        match self.state.get(place.cell) {
            Value::Int(int) if place.path.is_empty() => Some((name, int.term)),
            // One of a template's type is known to be a number once it has been used as one.
            Value::Unknown(opaque) if let Some(Value::Int(int)) = self.unknowns.part(opaque, Key::Number) => {
                Some((name, int.term)).filter(|_| place.path.is_empty())
            }
            _ => None,
        }
    }

    pub fn alias(&mut self, name: Atom, place: Place<'a>) {
        self.scopes.variables.push(Local { name, place, marks: Marks::default() });
    }

    pub fn bind(&mut self, name: Atom, value: Value<'a>) {
        let place = self.state.allocate(value, Lifetime::Block);
        self.alias(name, place);
    }

    /// Binds template parameters.
    pub fn bind_all(&mut self, bindings: &[(Atom, Value<'a>)]) {
        for &(name, value) in bindings {
            let place = match value {
                Value::Reference(variable) => variable,
                Value::Type(ty) if let Some(key) = TypeKey::of(ty) => {
                    let hold = || Place { is_const: true, ..self.state.allocate(value, Lifetime::Block) };
                    *self.scopes.types.entry(key).or_insert_with(hold)
                }
                _ => Place { is_const: true, ..self.state.allocate(value, Lifetime::Block) },
            };
            self.alias(name, place);
        }
    }

    /// Where the variables that are declared from here on start.
    pub fn scope(&self) -> usize {
        self.scopes.variables.len()
    }

    /// Takes the variables of a scope out of it.
    pub(super) fn take_scope(&mut self, scope: usize) -> Vec<(Atom, Place<'a>)> {
        self.scopes.guards.retain(|&(position, _)| position < scope);
        self.scopes.variables.drain(scope..).map(|local| (local.name, local.place)).collect()
    }

    pub fn forget_scope(&mut self, scope: usize) {
        while self.scopes.guards.pop_if(|(position, _)| *position >= scope).is_some() {}
        self.scopes.variables.truncate(scope);
    }

    /// Runs the destructors of a scope, and ends it.
    pub(super) fn leave_scope(&mut self, scope: usize) {
        while let Some((_, guard)) = self.scopes.guards.pop_if(|(position, _)| *position >= scope) {
            self.end(guard);
        }
        self.scopes.variables.truncate(scope);
    }

    /// Runs the destructors that a jump passes.
    pub fn destroy_since(&mut self, mark: Mark) {
        let passed = self.scopes.guards.iter().rev().take_while(|(_, guard)| !mark.has_cell(guard.variable.cell));
        for guard in passed.map(|&(_, guard)| guard).collect::<Vec<_>>() {
            self.end(guard);
        }
    }

    /// A `goto` may leave any block of its function.
    pub fn maybe_destroy_locals(&mut self) {
        let own = self.scopes.guards.iter().rev().take_while(|&&(position, _)| position >= self.scopes.frame.base);
        Vec::from_iter(own.map(|&(_, guard)| guard)).into_iter().for_each(|guard| self.maybe_end(guard));
    }

    /// Notes that the variable declared last is destroyed with its scope.
    pub(super) fn guard(&mut self, variable: Place<'a>, ending: Ending<'a>) {
        self.scopes.guards.push((self.scope() - 1, Guard { variable, ending }));
    }

    /// Notes the type that the variable declared last is written with, which may hide its object's own.
    pub fn note_declared(&mut self, written: &Type, ty: Ty<'a>, marks: Marks) {
        let Some(local) = self.scopes.variables.last_mut() else { return };
        // `const T` says nothing of what a `T` points to.
        let is_const = marks.is_const && (written.pointers > 0 || !matches!(ty, Ty::Pointer(_)));
        local.marks = Marks { is_const, ..marks };
        let place = local.place;
        let seen = self.taken_for(place, ty);
        if let Some(local) = self.scopes.variables.last_mut() {
            local.place = seen;
        }
    }
}
