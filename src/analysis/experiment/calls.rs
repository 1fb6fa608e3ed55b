//! A call that is not entered may use, mix and store whatever it is given.

use crate::analysis::Interpreter;
use crate::analysis::value::{Operand, Place, Ty, Value};
use crate::facts::dataflow::{Action, Among, Ingredient, Manner};
use crate::ir::At;

/// A call that is being made.
#[derive(Default)]
pub struct Pending {
    /// What it does with its arguments is seen elsewhere: in its own code, or in a launch.
    is_followed: bool,
    exchange: Option<Among>,
}

/// These only print a launch's sizes, or ask or tell the runtime about them.
fn may_change(name: &str) -> bool {
    let of_runtime = name.strip_prefix("cuda").or(name.strip_prefix("hip"));
    matches!(name, "printf" | "fprintf" | "to_string")
        || matches!(of_runtime, Some("FuncSetAttribute" | "OccupancyMaxActiveBlocksPerMultiprocessor"))
}

/// These take a pointer to read it.
fn only_loads(name: &str) -> bool {
    matches!(name, "__ldg" | "__ldca" | "__ldcg" | "__ldcs" | "__ldcv" | "__ldlu" | "__builtin_nontemporal_load")
}

impl<'a> Interpreter<'a> {
    /// Makes a call. `given` has its object and its arguments.
    pub fn tracked_call(
        &mut self,
        name: &str,
        given: [&[Operand<'a>]; 2],
        at: At,
        call: impl FnOnce(&mut Self) -> Operand<'a>,
    ) -> Operand<'a> {
        if !self.is_tracking() {
            return call(self);
        }
        // Each argument's own recipe is kept, and goes where the argument does.
        self.take_recipe();
        self.tracker.calls.push(Pending::default());
        let result = call(self);
        let Some(pending) = self.tracker.calls.pop().filter(|pending| !pending.is_followed) else { return result };
        // A cast, or another call that only hands a pointer on.
        let gives_pointer = matches!(result.value, Value::Pointer(_)) || matches!(result.value.ty(), Ty::Pointer(_));
        if self.is_on_device() && gives_pointer {
            let all = given.concat().iter().flat_map(|operand| self.recipe_of(operand.at)).collect();
            self.give_result(all, false);
        } else if self.is_on_device() {
            self.mix_arguments(name, given, pending.exchange, at);
        } else if !may_change(name) && !self.is_changed(result.value) && !matches!(result.value.ty(), Ty::NdRange(_)) {
            // A question about a range, such as the size of an axis that stays, leaves the range where it is.
            let is_range = |object: &&Operand| matches!(object.value.ty(), Ty::Range(_) | Ty::NdRange(_));
            let object = given[0].iter().filter(|object| !is_range(object));
            object.chain(given[1]).for_each(|operand| self.note_value_use(operand.value, at));
        }
        result
    }

    /// The call that is being made needs no account of its arguments.
    pub fn note_followed_call(&mut self) {
        self.tracker.calls.last_mut().into_iter().for_each(|pending| pending.is_followed = true);
    }

    /// The call that is being made hands values between work-items.
    pub fn note_exchange(&mut self, among: Among) {
        let widen = |pending: &mut Pending| pending.exchange = pending.exchange.max(Some(among));
        self.tracker.calls.last_mut().into_iter().for_each(widen);
    }

    fn mix_arguments(&mut self, name: &str, [object, arguments]: [&[Operand<'a>]; 2], among: Option<Among>, at: At) {
        let (mut given, mut loaded, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        for (position, &operand) in object.iter().chain(arguments).enumerate() {
            let own = self.recipe_of(operand.at);
            match self.handed_place(operand, position < object.len()) {
                Some(place) => {
                    loaded.extend(self.load_ingredients(place, &own, at));
                    outputs.push((place, own));
                }
                None => {
                    given.extend(own);
                    // CUB's collectives give their results back through their arguments.
                    let is_output = |_: &Place| among.is_some() && !object.is_empty();
                    outputs.extend(operand.place.filter(is_output).map(|place| (place, Vec::new())));
                }
            }
        }
        if let Some(among) = among {
            let is_rough = outputs.iter().any(|&(place, _)| self.is_global_memory(place) && !place.path.is_empty());
            self.device.iter_mut().for_each(|run| run.kernel.trace.is_rough |= is_rough);
            let into = self.new_register();
            self.record_transfer(Action::Exchange { into, value: given, among }, at);
            given = vec![Ingredient::Register(into)];
        }
        if name == "atomicInc" {
            given = self.without_counts(given);
        }
        outputs.retain(|(place, _)| !place.is_const && !only_loads(name));
        let has_output = outputs.iter().any(|&(place, _)| object.is_empty() || self.is_shared_memory(place));
        for (place, address) in outputs {
            self.store_ingredients(Some(place), &address, given.clone(), Manner::Updates, at);
        }
        given.extend(loaded);
        self.give_result(given, among.is_none() && !has_output);
    }

    /// What a callee reaches through a pointer, an `atomic_ref` or its object.
    fn handed_place(&mut self, operand: Operand<'a>, is_object: bool) -> Option<Place<'a>> {
        let value = self.decayed(operand);
        match (value, value.ty()) {
            (Value::Pointer(_), _) | (_, Ty::Pointer(_)) => self.target_of(value),
            (_, Ty::Handle(_) | Ty::Range(_)) => None,
            _ => self.atomic_target(value).or(operand.place.filter(|_| is_object)),
        }
    }
}
