//! What a call gives that is not entered, as far as declarations tell.

use std::borrow::Cow;

use crate::analysis::Interpreter;
use crate::analysis::eval::Invocation;
use crate::analysis::models::is_device_description;
use crate::analysis::state::Lifetime;
use crate::analysis::value::{Class, Operand, Place, Ty, Value};
use crate::ir::{At, Base, Type};
use crate::project::Decl;

fn written_result<'a>(function: Decl<'a>) -> &'a Type {
    &function.declared().signature.returns
}

fn have_one_result(functions: &[Decl]) -> bool {
    functions.windows(2).all(|pair| {
        let [own, other] = [pair[0], pair[1]].map(written_result);
        let have_one_base = match (&own.base, &other.base) {
            (Base::Int(own), Base::Int(other)) => own == other,
            (Base::Float(own), Base::Float(other)) => own == other,
            (Base::Named(own), Base::Named(other)) => own.last.name == other.last.name,
            (own, other) => matches!((own, other), (Base::Void, Base::Void) | (Base::Auto, Base::Auto)),
        };
        have_one_base && own.pointers == other.pointers
    })
}

impl<'a> Interpreter<'a> {
    /// The callees that the result may come from. They are only ranked where their results differ.
    pub(super) fn deciding_result<'b>(
        &mut self,
        call: &Invocation<'a, '_>,
        callees: &'b [Decl<'a>],
    ) -> Cow<'b, [Decl<'a>]> {
        let best = if have_one_result(callees) { Vec::new() } else { self.best_overloads(callees, call) };
        if best.is_empty() { Cow::Borrowed(callees) } else { Cow::Owned(best) }
    }

    pub(super) fn result_type(&mut self, callees: &[Decl<'a>], class: Option<&'a Class<'a>>, at: At) -> Ty<'a> {
        self.note_call(at);
        let Some(&declared) = callees.first().filter(|_| have_one_result(callees)) else { return Ty::Unknown };
        let written = written_result(declared);
        let (returns, marks) = self.in_frame(declared, class, |inner| inner.ty_and_marks(written));
        self.note_result_type(at, marks);
        let is_vague = matches!(returns, Ty::Library(_)) && !is_device_description(returns)
            || !declared.declared().templates.is_empty() && !written.base.is_number();
        if is_vague { Ty::Unknown } else { returns }
    }

    /// What is stored through a reference that such a call returns may land in anything that it can reach.
    pub(super) fn result_of(
        &mut self,
        callees: &[Decl<'a>],
        this: Option<Place<'a>>,
        value: Value<'a>,
        at: At,
    ) -> Operand<'a> {
        let may_be_written = |&callee: &Decl| {
            let written = written_result(callee);
            written.may_be_reference() && !written.constant
        };
        let returns_place = callees.iter().any(may_be_written) && !self.is_on_device();
        if let Some(this) = this.filter(|_| returns_place) {
            self.let_escape(this);
        }
        let place = returns_place.then(|| self.state.allocate(value, Lifetime::Foreign));
        Operand { value, place, at }
    }
}
