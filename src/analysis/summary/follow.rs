//! Which calls and lambdas lead to what a run observes, and when it has lost sight of one.

use super::job::{Goal, item_id};
use crate::analysis::Interpreter;
use crate::analysis::eval::{Invocation, Role};
use crate::analysis::models::Call;
use crate::analysis::state::Writer;
use crate::analysis::value::{Class, Closure, Function, Operand, Place, Ty, Value};
use crate::atom::Atom;
use crate::facts::Reason;
use crate::ir::{At, Lambda, Uses};
use crate::limits::analysis::{CALLABLE_DEPTH, GUESS_STEPS, GUESSES};
use crate::project::Decl;
use crate::semantics::{accepts, kernel_id};
use crate::syntax::{is_host_device_word, is_launch_word};

impl<'a> Interpreter<'a> {
    pub fn must_follow(&mut self, call: &Invocation<'a, '_>) -> bool {
        let (frame, name) = (self.frame(), call.function.name);
        if frame.role == Role::Helper {
            return false;
        }
        if self.task.names.contains(&name) {
            // Any other function that names a top is the root of a run of its own.
            let is_own_call =
                frame.is_root() || call.is_indirect || frame.decl.name() == name || name.starts_with("operator");
            if is_own_call && self.is_top(call.function) || self.task.edges.contains(&(self.span(call.at), name)) {
                return true;
            }
        }
        self.is_given_followed_code(call) || self.may_construct_followed(call)
    }

    /// `template <class T> void make(T*& out)` has a class from a pointer alone.
    fn may_construct_followed(&mut self, call: &Invocation<'a, '_>) -> bool {
        let is_template = call.function.overloads.iter().any(|decl| !decl.item().templates.is_empty());
        let may_deduce = matches!(self.task.job.goal, Goal::Writes { .. }) && is_template;
        let leads_to_class = |argument: &Operand<'a>| match self.type_of(argument.value) {
            Ty::Pointer(&class @ Ty::Class(_)) => self.is_followed_code(Value::Type(class)),
            _ => false,
        };
        may_deduce && call.arguments.iter().any(leads_to_class)
    }

    /// Of several overloads that a call may mean, one that is not on the way has a run of its own if it leads there.
    pub fn is_beside_the_way(&self, overload: Decl<'a>, call: &Invocation<'a, '_>) -> bool {
        self.task.job.level > 1 && self.task.level_of(overload).is_none() && !self.is_given_followed_code(call)
    }

    pub(super) fn is_given_followed_code(&self, call: &Invocation<'a, '_>) -> bool {
        let given = call
            .arguments
            .iter()
            .map(|argument| argument.value)
            .chain(call.function.template_arguments.iter().copied())
            .chain(call.function.class.into_iter().flat_map(|class| class.arguments).copied());
        given.into_iter().any(|value| {
            self.holds(value, CALLABLE_DEPTH, &|this, part| this.is_followed_code(part) || this.is_observed_range(part))
        })
    }

    fn is_top(&self, function: &Function<'a>) -> bool {
        let is_it =
            |top: &Decl<'a>| function.overloads.iter().any(|&decl| top.is(decl) || self.semantics.defines(*top, decl));
        self.task.is_top(function.name) && self.task.tops.iter().filter(|top| top.name() == function.name).any(is_it)
    }

    /// A function, a lambda or a functor whose call leads to what is observed.
    pub fn is_followed_code(&self, value: Value<'a>) -> bool {
        match (value, value.ty()) {
            (Value::Function(function), _) => self.task.names.contains(&function.name),
            (Value::Closure(closure), _) => closure.matters,
            (Value::Type(ty), _) if let Ty::Class(class) = ty.plain() => {
                self.has_followed_member(class, true, CALLABLE_DEPTH)
            }
            (_, Ty::Class(class)) => self.has_followed_member(class, false, CALLABLE_DEPTH),
            _ => false,
        }
    }

    /// Whether a top is an operator of a class, of a base or of a template's argument. A type can be constructed too.
    fn has_followed_member(&self, class: &Class<'a>, is_type: bool, depth: usize) -> bool {
        let is_unnamed = |top: &Decl| match top.name().as_str() {
            "operator()" => true,
            // Searches for writes would enter every function that is given such an object.
            name if name.starts_with("operator") => matches!(self.task.job.goal, Goal::Launches),
            _ => is_type && top.item().scope.last() == Some(&top.name()),
        };
        let mut tops = self.task.tops.iter().filter(|top| is_unnamed(top)).peekable();
        if tops.peek().is_none() {
            return false;
        }
        let is_base = |name: Atom| class.decl.declared().bases.iter().any(|base| base.is_named(name));
        let is_in_argument = |&argument: &Value<'a>| match self.as_type(argument) {
            Ty::Class(inner) if depth > 0 => self.has_followed_member(inner, true, depth - 1),
            _ => false,
        };
        tops.filter_map(|top| top.item().scope.last()).any(|&owner| owner == class.decl.name() || is_base(owner))
            || class.arguments.iter().any(is_in_argument)
    }

    fn holds(&self, value: Value<'a>, depth: usize, is_wanted: &dyn Fn(&Self, Value<'a>) -> bool) -> bool {
        let inner = |part| depth > 0 && self.holds(part, depth - 1, is_wanted);
        match value {
            Value::Int(_) | Value::Float(_) => false,
            _ if is_wanted(self, value) => true,
            Value::Either(either) => either.arms.into_iter().any(|arm| self.holds(arm, depth, is_wanted)),
            Value::Record(record) => record.fields.iter().any(|&(_, field)| inner(field)),
            Value::Pack(values) => values.iter().copied().any(inner),
            Value::Pointer(place) | Value::Reference(place) => inner(self.state.get(place.cell)),
            Value::Closure(closure) => closure.captures.iter().any(|(_, place)| inner(self.state.get(place.cell))),
            _ => false,
        }
    }

    /// Notes that the tops which a value holds may be called by code that we do not follow.
    pub fn lose_code(&mut self, value: Value<'a>) {
        if self.task.tops.is_empty()
            || self.is_on_device()
            || self.frame().role == Role::Helper && matches!(value, Value::Unknown(_))
        {
            return;
        }
        let lost = std::cell::RefCell::new(Vec::new());
        let note = |this: &Self, part: Value<'a>| {
            match part {
                Value::Function(function) if this.is_top(function) => lost.borrow_mut().push(function.name),
                Value::Record(_) if this.is_followed_code(part) => lost.borrow_mut().push("operator()".into()),
                _ => {}
            }
            false
        };
        // A lambda's own calls are seen when it is run.
        if !matches!(value, Value::Closure(_)) {
            self.holds(value, CALLABLE_DEPTH, &note);
        }
        self.task.report.lost.extend(lost.into_inner().into_iter().map(|name| (name, Reason::HiddenCaller(name))));
    }

    /// Hands a function or a lambda to callers outside the project, whose arguments are input.
    pub fn export(&mut self, code: Value<'a>) {
        match code {
            Value::Function(function) if self.is_top(function) => {
                self.task.report.lost.push((function.name, Reason::EntryPoint(Some(function.name))))
            }
            Value::Closure(closure) if closure.matters => {
                let mark = self.state.mark();
                self.call_from_outside(closure, Reason::EntryPoint(None));
                self.state.rewind(mark);
            }
            _ => self.lose_code(code),
        }
    }

    /// Notes a call that had to be followed and was not. It hides the rest of each call that it lies in.
    pub fn lose_call(&mut self, name: Atom, reason: Reason) {
        let around: Vec<Atom> =
            self.frames().filter(|frame| frame.role == Role::Followed).map(|frame| frame.decl.name()).collect();
        let reason_for = |lost| if let Reason::HiddenCaller(_) = reason { Reason::HiddenCaller(lost) } else { reason };
        self.task.report.lost.extend(around.into_iter().chain([name]).map(|lost| (lost, reason_for(lost))));
    }

    /// Notes code of which we have only the words.
    pub fn note_unread(&mut self, words: &[Atom], reason: Reason) {
        if let Reason::Limit(limit) = reason {
            self.task.report.limit_met = Some(limit);
        }
        if self.frame().role != Role::Helper {
            for &word in words.iter().filter(|word| self.task.names.contains(word)).collect::<Vec<_>>() {
                self.lose_call(word, Reason::HiddenCaller(word));
            }
        }
    }

    /// A function that is named and not called can be called at any later point.
    #[inline]
    pub fn note_named(&mut self, value: Value<'a>) {
        if !self.task.tops.is_empty()
            && self.task.horizon != usize::MAX
            && !matches!(value, Value::Closure(_) | Value::Int(_))
            && self.holds(value, 2, &|this, part| this.is_followed_code(part))
        {
            self.task.horizon = usize::MAX;
        }
    }

    pub fn note_entered(&mut self) {
        if self.frame().role != Role::Helper && self.task.is_top(self.decl().name()) {
            self.task.report.entered.insert(item_id(self.decl()));
        }
    }

    /// A call that resolves to nothing is taken for one of a top of that name.
    pub fn call_by_name(&mut self, call: &Call<'a, '_>) {
        let name = Atom::new(call.name);
        if !self.task.names.contains(&name)
            || self.frame().role == Role::Helper
            || self.is_on_device()
            || call.is_standard
        {
            return;
        }
        let is_method = matches!(call.object, Some(object) if !matches!(object.value, Value::Type(_)));
        let is_of_its_class = |method| match call.object.map(|object| object.value.ty()) {
            Some(Ty::Class(class)) => self.semantics.may_be_method_of(method, class.decl),
            _ => true,
        };
        let fits = |decl: &Decl<'a>| {
            decl.name() == name
                && decl.is_function()
                && !decl.is(self.task.job.root)
                && (call.arguments.len() <= decl.declared().signature.parameters.len()
                    || accepts(*decl, call.arguments.len()))
                && (!is_method || self.semantics.class_of(*decl).is_some())
                && is_of_its_class(*decl)
        };
        let mut named: Vec<Decl> = self.task.chain.iter().map(|&(decl, _)| decl).filter(fits).collect();
        // Every `run` may call every other, so a guess leads back into none.
        if named.extract_if(.., |decl| self.is_running(*decl)).count() > 0 {
            self.lose_call(name, Reason::HiddenCaller(name));
            named.retain(|_| self.frame().is_root());
        }
        if named.len() > GUESSES {
            return self.lose_call(name, Reason::HiddenCaller(name));
        }
        // It may be another function of the name, so only what it launches counts.
        let (mark, was_alive) = (self.state.mark(), self.state.is_alive());
        for decl in named {
            self.budget.charge(GUESS_STEPS);
            if self.budget.is_spent() {
                return;
            }
            let (class, object) = self.unknown_owner(decl, Reason::Memory);
            let overloads = [&[decl][..], &self.semantics.prototypes(decl)].concat();
            if !overloads.iter().any(|&own| accepts(own, call.arguments.len())) {
                self.lose_call(name, Reason::HiddenCaller(name));
            }
            let function =
                Function { name, overloads: self.keep_all(&overloads), template_arguments: call.templates, class };
            self.call_function(&Invocation { this: object, ..Invocation::of(&function, call.arguments, call.at) });
            self.state.rewind(mark);
            self.state.set_alive(was_alive);
        }
    }

    /// The bodies of a function that its unit only declares. One that the run follows is taken as it was analysed.
    pub fn linked_bodies(&mut self, prototype: Decl<'a>) -> Vec<Decl<'a>> {
        let followed = self
            .task
            .chain
            .iter()
            .map(|&(decl, _)| decl)
            .filter(|&decl| decl.has_body() && self.semantics.defines(decl, prototype));
        let followed: Vec<Decl> =
            if self.task.names.contains(&prototype.name()) { followed.collect() } else { Vec::new() };
        let linked = self.semantics.definitions(prototype);
        // No outline has a name that a macro writes.
        let unlinked = followed.iter().copied().filter(|own| linked.iter().all(|body| !body.is(*own)));
        let views = |body: Decl<'a>| {
            let own: Vec<Decl> = followed.iter().copied().filter(|own| own.is(body)).collect();
            if own.is_empty() { vec![body] } else { own }
        };
        linked.iter().copied().flat_map(views).chain(unlinked).collect()
    }

    /// Whether the running code is, or was called by, a function whose launches are observed.
    pub fn is_in_subject(&self) -> bool {
        let subjects = || self.task.chain.iter().take_while(|&&(_, level)| level == 1);
        matches!(self.task.job.goal, Goal::Launches)
            && self
                .frames()
                .any(|frame| frame.role != Role::Helper && subjects().any(|(subject, _)| subject.is(frame.decl)))
    }

    fn word_matters(&self, word: Atom) -> bool {
        self.task.names.contains(&word)
            || match self.task.job.goal {
                Goal::Launches => is_host_device_word(&word) || is_launch_word(&word),
                Goal::KernelsBut(_) => word == "nd_item",
                Goal::Writes { .. } => false,
            }
    }

    /// Whether some code of the running function has to be run for what it may launch, call or write.
    pub fn bears_on_goal(&self, uses: &Uses) -> bool {
        let written = uses.touches.iter().flat_map(|touch| &touch.members);
        let calls_what_matters =
            |&name: &Atom| self.local(name).is_some_and(|place| self.is_followed_code(self.state.get(place.cell)));
        let is_followed = self.frame().role != Role::Helper;
        is_followed && (uses.launches || uses.mentions.iter().chain(written).any(|&word| self.word_matters(word)))
            || uses.mentions.iter().any(calls_what_matters)
            || is_followed && self.task.tops.iter().any(|top| top.name().starts_with("operator"))
    }

    pub fn lambda_matters(&self, lambda: &'a Lambda, at: At) -> bool {
        let holds_followed =
            |word| self.local(word).is_some_and(|place| self.is_followed_code(self.state.get(place.cell)));
        let launches = || {
            matches!(self.task.job.goal, Goal::Launches)
                && self.decl().sites().any(|site| at.tokens().contains(&site.marker))
        };
        self.frame().role != Role::Helper
            && !self.is_on_device()
            && (lambda.captures.iter().any(|&(word, _)| self.word_matters(word) || holds_followed(word)) || launches())
    }

    pub fn note_closure(&mut self, closure: &'a Closure<'a>) {
        self.task.note_may_be_called(closure);
        if closure.matters && !closure.is_kernel() && self.frame().is_root() && self.is_being_stored(closure.at) {
            self.task.horizon = usize::MAX;
        }
        if let Goal::KernelsBut(read) = self.task.job.goal
            && closure.matters
            && closure.is_kernel()
            && !read.contains(&kernel_id(closure.home.chunk(), closure.lambda.head))
        {
            self.unlaunched_lambda(closure);
        }
    }

    /// `auto name = [] {…}`, which can be called at any later point.
    fn is_being_stored(&self, lambda: At) -> bool {
        !matches!(self.decl().chunk().text(lambda.tokens().start.wrapping_sub(1)), "(" | ",")
    }

    /// A lambda that is kept runs later, when the objects that it refers to may have changed.
    fn forget_what_outlives(&mut self, closure: &'a Closure<'a>) {
        let mut referred = Vec::from_iter(closure.this.filter(|_| !closure.lambda.copies_object));
        for &(_, capture) in closure.captures {
            match self.load(capture) {
                Value::Pointer(target) => referred.push(target),
                _ if self.frame().mark.has_cell(capture.cell) => referred.push(capture),
                _ => {}
            }
        }
        let cause = self.cause(Reason::HiddenCaller(closure.home.name()), self.decl().at());
        for place in referred {
            self.forget(Place { is_const: false, ..place }, cause, Writer::Project);
        }
    }

    /// Calls the lambdas from `first` on that nothing has called, but for those that `result` hands to a caller.
    pub fn call_the_uncalled(&mut self, first: usize, result: Value<'a>) {
        let (mut handed_on, was_alive, mark) = (Vec::new(), self.state.is_alive(), self.state.mark());
        let mut done: Vec<&Closure> = Vec::new();
        while self.task.uncalled.len() > first
            && self.budget.tick()
            && let Some(closure) = self.task.uncalled.pop()
        {
            let is_it = |_: &Self, part: Value<'a>| matches!(part, Value::Closure(own) if own.is(closure));
            if self.holds(result, CALLABLE_DEPTH, &is_it) {
                handed_on.push(closure);
            } else if done.iter().all(|other| !std::ptr::eq(other.lambda, closure.lambda)) {
                done.push(closure);
                self.state.set_alive(true);
                self.forget_what_outlives(closure);
                self.call_from_outside(closure, Reason::HiddenCaller(closure.home.name()));
                self.state.rewind(mark);
            }
        }
        self.task.uncalled.extend(handed_on);
        self.state.set_alive(was_alive);
    }
}
