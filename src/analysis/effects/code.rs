//! The effects of code in the running function, from what it names and calls.

use rustc_hash::FxHashSet;

use super::{Effects, Globals};
use crate::analysis::Interpreter;
use crate::analysis::state::{Lifetime, Writer};
use crate::analysis::value::{Key, Operand, Place, Ty, Value};
use crate::atom::Atom;
use crate::facts::{Cause, Gap, Reason};
use crate::ir::{At, Change, Expr, Touch, Unparsed, Uses};
use crate::semantics::{Passing, takes_values};
use crate::syntax::ItemKind;

impl<'a> Interpreter<'a> {
    pub fn havoc_code(&mut self, uses: &Uses, cause: Cause) {
        let effects = self.effects_of(uses);
        self.havoc(effects, cause, Writer::Project);
    }

    /// For code of which we have only the words.
    pub fn havoc_words(&mut self, words: &[Atom], cause: Cause) {
        let places: Vec<Place> = words.iter().filter_map(|&word| self.place_named(word)).collect();
        let handed = places.iter().map(|&place| self.load(place)).collect();
        let (written, doubted) = if self.is_on_device() { (places, Vec::new()) } else { (Vec::new(), places) };
        let effects =
            Effects { written, doubted, handed, reaches_escaped: true, globals: Globals::All, ..Effects::default() };
        self.havoc(effects, cause, Writer::Unseen);
    }

    pub fn skip_unparsed(&mut self, unparsed: &Unparsed, at: At) -> Operand<'a> {
        let (reason, gap) =
            unparsed.limit.map_or((Reason::Unparsed, Gap::Unparsed), |limit| (Reason::Limit(limit), Gap::Limit(limit)));
        self.note_unread(&unparsed.words, reason);
        self.havoc_words(&unparsed.words, self.cause(reason, at));
        self.lose_sight_of_kernel(gap, at);
        let (value, chunk) = (self.unknown(Ty::Unknown, reason, at), self.decl().chunk());
        let selects_member = |at: usize| {
            matches!(chunk.text(at), ".*" | "->*") || matches!(chunk.text(at), "." | "->") && chunk.is(at + 1, b'*')
        };
        if self.is_on_device() || unparsed.limit.is_some() || !at.tokens().any(selects_member) {
            return value.at(at);
        }
        // `object.*member` is some part of what it names.
        for &word in &unparsed.words {
            self.place_named(word).into_iter().for_each(|place| self.let_escape(place));
            self.watch_unseen_write_by_name(word, self.cause(reason, at));
        }
        Operand { value, place: Some(self.state.allocate(value, Lifetime::Foreign)), at }
    }

    pub fn skip_expression(&mut self, expr: &Expr, reason: Reason) -> Value<'a> {
        let uses = Uses::of_expression(expr);
        self.note_unread(&uses.mentions, reason);
        self.havoc_code(&uses, self.cause(reason, expr.at));
        self.unknown(Ty::Unknown, reason, expr.at)
    }

    /// A variable, a member of the running method's object, or a global that the run has met.
    fn place_named(&mut self, name: Atom) -> Option<Place<'a>> {
        let (this, class) = (self.frame().this, self.frame().class);
        if name == "this" {
            return this;
        }
        self.local(name)
            .or_else(|| {
                let field = self.field_named(class?, name)?;
                Some(self.inside(this?, field.key))
            })
            .or_else(|| {
                self.globals.mutable().iter().find(|global| global.name == Some(name)).map(|global| global.place)
            })
    }

    pub(super) fn effects_of(&mut self, uses: &Uses) -> Effects<'a> {
        self.budget.charge((uses.touches.len() + uses.calls.len()) / 2);
        let mut effects = Effects { reaches_escaped: uses.writes_elsewhere, ..Effects::default() };
        uses.touches.iter().filter(|touch| !touch.is_own).for_each(|touch| self.add_touch(touch, &mut effects));
        // Its own pointers may have been made from any array or pointer that it names.
        if uses.writes_elsewhere {
            for place in uses.mentions.iter().filter_map(|&name| self.place_named(name)).collect::<Vec<_>>() {
                let named = self.lvalue(place, At::default());
                effects.handed.extend(Some(self.decayed(named)).filter(|value| !matches!(value, Value::Closure(_))));
            }
        }
        let mut callees = Vec::new();
        for &name in uses.calls.iter().filter(|name| !takes_values(name)) {
            let declared = self.semantics.named(self.decl().unit, name);
            effects.reaches_escaped |= !self.semantics.is_only_stub(self.decl().unit, name);
            if let (Some(this), Some(class)) = (self.frame().this, self.frame().class)
                && self.members(class, name).is_some_and(|(methods, _)| {
                    methods.iter().any(|own| own.is_function() && !own.declared().signature.is_const)
                })
            {
                effects.written.push(this);
            }
            callees.extend(declared.into_iter().filter(|decl| decl.is_function()));
        }
        effects.handles = self.handles_changed_in(uses);
        if uses.writes_qualified {
            effects.globals = Globals::All;
        } else if !callees.is_empty() || self.may_write_unnamed(uses) {
            effects.globals = Globals::NamedBy(callees);
        }
        for places in [&mut effects.written, &mut effects.doubted] {
            let mut seen = FxHashSet::default();
            places.retain(|place| seen.insert((place.cell, place.path)));
        }
        effects
    }

    /// Code that changes some handle may have copied any that it names.
    fn handles_changed_in(&mut self, uses: &Uses) -> Vec<Value<'a>> {
        let unit = self.decl().unit;
        if !self.semantics.has_handles(unit)
            || !uses.calls.iter().any(|&it| self.semantics.call_may_change_handles(unit, it))
        {
            return Vec::new();
        }
        let places = Vec::from_iter(uses.mentions.iter().filter_map(|&name| self.place_named(name)));
        let named = Vec::from_iter(places.into_iter().map(|place| self.load(place)));
        self.handles_in(named)
    }

    /// Whether some code uses a global, which may be a pointer to another or an object whose operators write one.
    fn may_write_unnamed(&self, uses: &Uses) -> bool {
        let is_global = |name| {
            self.semantics.named(self.decl().unit, name).iter().any(|decl| decl.item().kind == ItemKind::Variable)
        };
        self.globals.mutable().iter().any(|global| global.is_written_unnamed)
            && uses.mentions.iter().any(|&name| self.local(name).is_none() && is_global(name))
    }

    fn add_touch(&mut self, touch: &Touch, effects: &mut Effects<'a>) {
        let Some(mut place) = self.place_named(touch.name) else { return };
        // `this->a` is `a`.
        let is_through_this = touch.name == "this" && !touch.members.is_empty();
        let (way, mut is_indirect) =
            if is_through_this { (&touch.members[..1], false) } else { (touch.way(), touch.direct_members.is_some()) };
        for &member in way {
            let Ty::Class(class) = self.load(place).ty() else { break };
            // The code may mean the base's member that this one hides.
            let Some(field) = self.field_named(class, member).filter(|field| field.key == Key::Field(member)) else {
                break;
            };
            place = self.inside(place, field.key);
            is_indirect |= field.is_reference;
        }
        let (value, may_change) = (self.load(place), self.semantics.may_change(self.decl(), touch));
        let is_pointer = matches!(value, Value::Pointer(_)) || matches!(value.ty(), Ty::Pointer(_));
        let passing = match touch.change {
            Change::Passed { callee, position } => self.semantics.passing(self.decl().unit, callee, position),
            _ => Some(Passing::Value),
        };
        if !may_change && matches!(touch.change, Change::Passed { .. } | Change::Called(_)) {
            effects.doubted.extend(self.mutable_members(place));
        }
        match touch.change {
            _ if matches!(value, Value::Closure(_)) && touch.change != Change::Assigned => effects.handed.push(value),
            _ if may_change
                && is_indirect
                && (is_pointer
                    || matches!(value, Value::Unknown(_))
                        && !matches!(value.ty(), Ty::Class(_) | Ty::Range(_) | Ty::Array(..))) =>
            {
                effects.handed.push(value)
            }
            Change::Passed { .. } if may_change && passing.is_none() => effects.doubted.push(place),
            Change::Extracted => effects.doubted.push(place),
            Change::Called(_)
                if may_change && matches!(value, Value::Unknown(_)) && !matches!(value.ty(), Ty::Class(_)) =>
            {
                effects.doubted.push(place)
            }
            Change::Aliased | Change::Initialises(_) | Change::Instantiates(_) if may_change => {
                effects.aliased.push(place);
                effects.written.push(place);
            }
            _ if may_change => effects.written.push(place),
            // `f(array)` and `f(array + 1)` hand out the array, and we do not tell `f(array[1])` from them.
            Change::Passed { .. } | Change::Called(_) if passing != Some(Passing::ReadOnly) => {
                let is_array = matches!(value.ty(), Ty::Array(..));
                effects.handed.push(if is_array { Value::Pointer(self.inside(place, Key::Element(0))) } else { value });
            }
            _ => {}
        }
    }
}
