//! Records what each value in a kernel is made from. The ingredients of an expression are its recipe.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::host::indices;
use crate::analysis::Interpreter;
use crate::analysis::eval::Usage;
use crate::analysis::state::Lifetime;
use crate::analysis::value::{Key, Operand, Place, Ty, Value};
use crate::domain::{Depends, Term};
use crate::facts::dataflow::{Action, Element, Ingredient, Location, Manner, Register, Transfer};
use crate::facts::trace::Step;
use crate::facts::{Memory, Reason};
use crate::ir::{At, BinaryOp, Expr, ExprKind, Stmt, Variable};

#[derive(Default)]
pub struct Recipes {
    /// Those of the expressions that are being evaluated, and where each starts.
    open: Vec<Ingredient>,
    starts: Vec<usize>,
    /// The latest recipe of each expression, and of the address of each that names a place.
    values: FxHashMap<At, Vec<Ingredient>>,
    addresses: FxHashMap<At, Vec<Ingredient>>,
    /// The conditions of the statements that are running.
    controls: Vec<Ingredient>,
    /// Where each function that is running puts its result.
    results: Vec<Register>,
    /// The last call was not entered, and had nowhere to put a result but its own.
    may_be_for_effect: bool,
}

impl<'a> Interpreter<'a> {
    fn follows_data(&self) -> bool {
        self.is_on_device() && self.is_tracking()
    }

    pub(super) fn begin_recipe(&mut self) {
        let recipes = &mut self.tracker.recipes;
        recipes.starts.push(recipes.open.len());
    }

    /// What the innermost expression or statement has gathered so far.
    pub(super) fn take_recipe(&mut self) -> Vec<Ingredient> {
        let recipes = &mut self.tracker.recipes;
        recipes.open.split_off(recipes.starts.last().map_or(0, |&start| start.min(recipes.open.len())))
    }

    pub(super) fn recipe_of(&self, at: At) -> Vec<Ingredient> {
        self.tracker.recipes.values.get(&at).cloned().unwrap_or_default()
    }

    pub(super) fn give_result(&mut self, result: Vec<Ingredient>, may_be_for_effect: bool) {
        self.tracker.recipes.open.extend(result);
        self.tracker.recipes.may_be_for_effect = may_be_for_effect;
    }

    pub(super) fn end_recipe(&mut self, expr: &'a Expr, operand: Operand<'a>, usage: Usage) {
        if self.follows_data() {
            let parts = self.take_recipe();
            let parts = self.with_place_read(expr, operand, usage, parts);
            let number = match operand.value {
                Value::Int(int) => Some(int.term),
                Value::Pointer(Place { path: &&[.., Key::Index(index)], .. }) => Some(index),
                _ => None,
            };
            let parts = if matches!(expr.kind, ExprKind::Binary(BinaryOp::Equal, ..)) {
                self.without_counts(parts)
            } else {
                parts
            };
            let recipe = match number.filter(|_| usage != Usage::Store) {
                Some(term) if self.terms.value(term).is_some() => Vec::new(),
                Some(term) => vec![Ingredient::Number(term, parts.into())],
                None => parts,
            };
            self.tracker.recipes.open.extend(recipe.iter().cloned());
            self.tracker.recipes.values.insert(expr.at, recipe);
        }
        self.tracker.recipes.starts.pop();
    }

    /// The parts of an expression that names a place only say where to look.
    fn with_place_read(
        &mut self,
        expr: &'a Expr,
        operand: Operand<'a>,
        usage: Usage,
        parts: Vec<Ingredient>,
    ) -> Vec<Ingredient> {
        if matches!(usage, Usage::Store | Usage::Update) {
            self.tracker.recipes.addresses.insert(expr.at, parts.clone());
        }
        let is_read = matches!(usage, Usage::Load | Usage::Update) && !matches!(operand.value.ty(), Ty::Array(..));
        match (operand.place, &expr.kind) {
            _ if usage == Usage::Store => Vec::new(),
            (None, _) | (_, ExprKind::Assign(..) | ExprKind::Conditional(_) | ExprKind::Binary(..)) => parts,
            (Some(place), _) if self.is_in_memory(place) && !is_read => parts,
            (Some(place), ExprKind::Call(..)) if !self.is_in_memory(place) => {
                [parts, vec![Ingredient::Register(place.cell)]].concat()
            }
            (Some(place), _) => self.load_ingredients(place, &parts, expr.at),
        }
    }

    /// Groups find out which is the last by counting up to their number, as in `atomicInc(&done, gridDim.x)`.
    pub(super) fn without_counts(&self, mut recipe: Vec<Ingredient>) -> Vec<Ingredient> {
        let only_counts = |term| self.terms.depends(term) == Depends::GROUP_COUNT;
        recipe.retain(|ingredient| !matches!(*ingredient, Ingredient::Number(term, _) if only_counts(term)));
        recipe
    }

    /// A work-item's own array is unknown too, once a loop has filled it.
    pub(super) fn is_shared_memory(&self, place: Place<'a>) -> bool {
        let is_local = matches!(self.state.get(place.cell), Value::Unknown(it) if it.memory == Memory::Local);
        self.is_device_memory(place) && (is_local || self.state.lifetime(place.cell) != Lifetime::Block)
    }

    fn is_in_memory(&self, place: Place<'a>) -> bool {
        self.is_shared_memory(place) || self.choices(place).is_some()
    }

    pub(super) fn is_global_memory(&self, place: Place<'a>) -> bool {
        self.is_shared_memory(place) && !self.is_in_local_memory(place)
    }

    pub(super) fn new_register(&mut self) -> Register {
        self.state.allocate(Value::Void, Lifetime::Lasting).cell
    }

    pub(super) fn record_transfer(&mut self, action: Action, at: At) {
        if self.state.is_alive() {
            let (span, conditions) = (self.span(at), self.kernel_conditions());
            self.record_step(Step::Transfer(Box::new(Transfer { action, span, conditions })));
        }
    }

    /// Does some work for each place that a place may be, under the condition that it is.
    fn for_each_arm(&mut self, place: Place<'a>, at: At, work: &mut dyn FnMut(&mut Self, Place<'a>)) {
        let Some((condition, places)) = self.choices(place).filter(|_| self.budget.tick()) else {
            return work(self, place);
        };
        self.fork(condition, at, |this, holds| {
            this.deeper(2, |this| this.for_each_arm(places[usize::from(!holds)], at, work));
            Value::Void
        });
    }

    fn location(&mut self, place: Place<'a>) -> Location {
        if let Some(local) = self.local_location(place) {
            return local;
        }
        let (Value::Unknown(buffer), true) = (self.state.get(place.cell), self.is_shared_memory(place)) else {
            return Location::Register(place.cell);
        };
        let is_computed = buffer.depends.intersects(Depends::WORK_ITEM | Depends::GROUP | Depends::RESIZED)
            || buffer.cause.reason == Reason::Loop && self.is_kernel_code(buffer.cause.span);
        let indices = Vec::from_iter(place.path.iter().filter_map(|&key| self.index_term(key)));
        let members = Vec::from_iter(place.path.iter().filter_map(|key| match key {
            Key::Field(name) => Some(name.as_str()),
            _ => None,
        }));
        Location::Global(Element {
            buffer: place.cell,
            memory: buffer.memory,
            indices: Some(indices).filter(|_| !is_computed),
            members: FxBuildHasher.hash_one(members),
        })
    }

    pub(super) fn load_ingredients(&mut self, place: Place<'a>, address: &[Ingredient], at: At) -> Vec<Ingredient> {
        let mut found = Vec::new();
        self.for_each_arm(place, at, &mut |this, place| match this.location(place) {
            Location::Register(variable) => {
                found.push(Ingredient::Register(variable));
                // A table that is the same for all gives each work-item what its index says.
                let ingredient = |index| match this.terms.depends(index).intersects(Depends::WORK_ITEM | Depends::GROUP)
                {
                    true => Ingredient::Number(index, address.into()),
                    false => Ingredient::Choice(index, address.into()),
                };
                found.extend(indices(place).map(ingredient));
            }
            from => {
                let into = this.new_register();
                this.record_transfer(Action::Load { into, from, address: address.to_vec() }, at);
                found.push(Ingredient::Register(into));
            }
        });
        found
    }

    /// With no place, it is a store to something that we cannot place.
    pub(super) fn store_ingredients(
        &mut self,
        place: Option<Place<'a>>,
        address: &[Ingredient],
        mut value: Vec<Ingredient>,
        manner: Manner,
        at: At,
    ) {
        value.extend(self.tracker.recipes.controls.iter().cloned());
        let store = |to, manner| Action::Store { to, address: address.to_vec(), value: value.clone(), manner };
        let Some(place) = place else {
            let somewhere = Element { buffer: u32::MAX, memory: Memory::Unknown, indices: None, members: 0 };
            return self.record_transfer(store(Location::Global(somewhere), manner), at);
        };
        self.for_each_arm(place, at, &mut |this, place| {
            let to = this.location(place);
            let is_part = matches!(to, Location::Register(_)) && !place.path.is_empty();
            this.record_transfer(store(to, if is_part { Manner::Adds } else { manner }), at);
        });
    }

    /// Notes the store of the assignment that is being evaluated.
    pub fn note_assignment(&mut self, target: Operand<'a>, new: Value<'a>, is_atomic: bool) {
        if self.follows_data() {
            let value = self.take_recipe();
            self.tracker.recipes.open.extend(value.iter().cloned());
            let address = self.tracker.recipes.addresses.get(&target.at).cloned().unwrap_or_default();
            let manner = if is_atomic { Manner::Updates } else { Manner::Replaces };
            self.store_ingredients(target.place, &address, value, manner, target.at);
        } else if let Some(place) = target.place {
            self.note_host_store(place, new, target.at);
        }
    }

    /// Notes a new variable. It is set from an argument, or else from what its statement has evaluated.
    pub fn note_variable(&mut self, variable: &Variable, place: Place<'a>, argument: Option<At>) {
        if self.is_tracking() && argument.is_none() {
            self.note_declaration(variable, self.state.get(place.cell));
        }
        if self.follows_data() && !self.is_shared_memory(place) {
            let value = match argument {
                Some(argument) => self.recipe_of(argument),
                None => self.take_recipe(),
            };
            // `kernel<<<1, 32>>>(SIZE)` for a parameter of type `float`
            let held = self.state.get(place.cell);
            if value.is_empty() && matches!(held, Value::Float(_)) && self.is_changed(held) {
                self.note_change(variable.at);
            }
            self.store_ingredients(Some(place), &[], value, Manner::Declares, variable.at);
        }
    }

    /// Notes a variable that holds copies of some arguments or variables, as a pack and a capture do.
    pub fn note_copies(&mut self, copy: Place<'a>, originals: &[Operand<'a>], at: At) {
        if self.follows_data() {
            let recipe = |original: &Operand| match original.place.filter(|_| original.at == at) {
                Some(variable) => vec![Ingredient::Register(variable.cell)],
                None => self.recipe_of(original.at),
            };
            let value = originals.iter().flat_map(recipe).collect();
            self.store_ingredients(Some(copy), &[], value, Manner::Declares, at);
        }
    }

    /// The condition that was evaluated last decides whether the rest of its statement runs.
    pub fn note_control(&mut self, condition: Term, at: At) {
        self.tracker.is_in_changed_branch |= self.terms.depends(condition).contains(Depends::RESIZED);
        if self.follows_data() && self.terms.value(condition).is_none() {
            let choice = Ingredient::Choice(condition, self.recipe_of(at).into());
            let recipes = &mut self.tracker.recipes;
            let own = recipes.values.get(&at).map_or(0, Vec::len);
            recipes.open.truncate(recipes.open.len().saturating_sub(own));
            recipes.open.push(choice.clone());
            recipes.controls.push(choice);
        }
    }

    pub fn tracked_statement(&mut self, statement: &'a Stmt, run: impl FnOnce(&mut Self)) {
        let was_in_changed_branch = self.tracker.is_in_changed_branch;
        if self.follows_data() {
            self.followed_statement(statement, run)
        } else {
            run(self)
        }
        self.tracker.is_in_changed_branch = was_in_changed_branch;
    }

    fn followed_statement(&mut self, statement: &'a Stmt, run: impl FnOnce(&mut Self)) {
        let controls = self.tracker.recipes.controls.len();
        self.begin_recipe();
        self.tracker.recipes.may_be_for_effect = false;
        run(self);
        let left_over = self.take_recipe();
        if let Stmt::Expr(Expr { kind: ExprKind::Call(..), at }) = statement
            && std::mem::take(&mut self.tracker.recipes.may_be_for_effect)
            && !left_over.is_empty()
        {
            self.record_transfer(Action::Effect(left_over), *at);
        }
        self.tracker.recipes.starts.pop();
        self.tracker.recipes.controls.truncate(controls);
    }

    /// Runs a function's body, whose result is all that its caller's recipe takes from it.
    pub fn tracked_body<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        if !self.is_tracking() {
            return run(self);
        }
        let (decl, at) = (self.decl(), self.decl().at());
        self.facts.resizing.entered.insert(decl.name_span());
        // An object is taken to be made from all the arguments of its constructor.
        let is_constructor = self.frame().class.is_some_and(|class| class.decl.name() == decl.name());
        if !(is_constructor && self.is_on_device()) {
            self.note_followed_call();
        }
        if !self.is_on_device() {
            return run(self);
        }
        let result = self.new_register();
        let empty = Action::Store {
            to: Location::Register(result),
            address: Vec::new(),
            value: Vec::new(),
            manner: Manner::Declares,
        };
        self.record_transfer(empty, at);
        self.tracker.recipes.results.push(result);
        let returned = run(self);
        self.tracker.recipes.results.pop();
        self.give_result(vec![Ingredient::Register(result)], false);
        returned
    }

    pub fn note_result(&mut self, at: At) {
        if let Some(&cell) = self.tracker.recipes.results.last().filter(|_| self.follows_data()) {
            let value = self.take_recipe();
            self.store_ingredients(Some(Place::of(cell)), &[], value, Manner::Adds, at);
        }
    }
}
