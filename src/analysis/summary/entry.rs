//! Starts a run at an item, with unknowns for all that its callers would give it.

use super::job::{Goal, Report, Stage, listing};
use super::task::{Observation, Outlook, Seen};
use crate::analysis::Interpreter;
use crate::analysis::eval::{Invocation, Role};
use crate::analysis::state::Lifetime;
use crate::analysis::trail::Note;
use crate::analysis::value::{Class, Function, Opaque, Place, Ty, Value};
use crate::domain::Depends;
use crate::facts::{Cause, Reason};
use crate::ir::{Base, Body, Variable};
use crate::limits::Limit;
use crate::limits::analysis::WRITER_STEPS;
use crate::project::{Decl, Views};
use crate::semantics::{is_foreign, is_kernel_function};
use crate::syntax::ItemKind;

impl<'a> Interpreter<'a> {
    /// Runs the job, and returns the observations that are final. `body` stands in for the root's own.
    pub(super) fn run(&mut self, body: Option<&'a Body>) -> (Vec<Observation<'a>>, Report) {
        let root = self.task.job.root;
        self.task.horizon = self.horizon_of_root().filter(|_| !self.reads_both_versions()).unwrap_or(usize::MAX);
        if matches!(self.task.job.goal, Goal::Writes { .. }) {
            self.budget.cut_to(WRITER_STEPS);
        }
        let reason = self.reason_for_parameters();
        match root.item().kind {
            ItemKind::Instantiation => self.in_frame(root, None, |inner| inner.run_instantiation(root, reason)),
            ItemKind::Function { .. }
                if matches!(self.task.job.goal, Goal::KernelsBut(_)) && is_kernel_function(root) =>
            {
                self.unlaunched_function(root, |this| this.run_root(root, body, reason));
            }
            ItemKind::Function { .. } => self.run_root(root, body, reason),
            _ => {
                let class = self.unknown_owner(root, reason).0;
                let value = self.first_value(root, class);
                self.watch_first_value(value);
                self.call_the_uncalled(0, Value::Void);
            }
        }
        if let Some(limit) = self.budget.limit_met(Limit::AnalysisWork) {
            return (Vec::new(), Report { gave_up: Some(limit), ..Report::default() });
        }
        let mut observations = std::mem::take(&mut self.task.observations);
        let open = observations.extract_if(.., |observation| observation.outlook != Outlook::Final).collect();
        let listings = |Observation { approach, .. }: &Observation| {
            [approach.is_wrapper, false].map(|by_call| listing(approach.site, &approach.edges, by_call))
        };
        let settled = observations.iter().flat_map(listings).collect();
        let variant = |it: &Observation| if let Seen::Launch(launch) = &it.seen { launch.variant } else { None };
        let (leads, variants) = (self.leads(open), observations.iter().filter_map(variant).collect());
        (
            observations,
            Report { leads, settled, variants, steps: self.budget.steps(), ..std::mem::take(&mut self.task.report) },
        )
    }

    fn reason_for_parameters(&self) -> Reason {
        let (root, name) = (self.task.job.root, self.task.job.root.name());
        match (self.task.stage, self.task.job.goal) {
            _ if name == "main" => Reason::CommandLine,
            (Stage::Closing { reason, .. }, _) => *reason,
            (_, Goal::KernelsBut(_))
                if root.has("__global__") && self.semantics.callers(root, Views::Own).is_empty() =>
            {
                Reason::NoCaller(name)
            }
            (Stage::DeadCode { .. }, _) | (_, Goal::KernelsBut(_)) => Reason::Unused(name),
            _ if root.item().kind == ItemKind::Instantiation => {
                self.task.job.unseen_calls.unwrap_or(Reason::NoCaller(name))
            }
            _ if !self.may_ask_callers() => Reason::Unused(name),
            _ => Reason::UnaskedCaller(name),
        }
    }

    pub(super) fn may_ask_callers(&self) -> bool {
        let job = self.task.job;
        matches!(self.task.stage, Stage::First)
            && job.root.name() != "main"
            && job.root.item().kind != ItemKind::Instantiation
            && !(job.level == 1 && is_foreign(job.root))
    }

    fn run_root(&mut self, root: Decl<'a>, body: Option<&'a Body>, reason: Reason) {
        let (declared, Some(body)) = (root.declared(), body.or_else(|| root.body())) else { return };
        let (class, this) = self.unknown_owner(root, reason);
        self.in_frame(root, class, |inner| {
            let role = if inner.is_on_device() { Role::Helper } else { Role::Root };
            (inner.frame_mut().this, inner.frame_mut().role) = (this, role);
            for parameter in &declared.templates {
                let value = inner.unknown_parameter(parameter, without_outside_callers(reason));
                inner.bind_all(&[(parameter.name, value)]);
            }
            for parameter in &declared.signature.parameters {
                let value = inner.unknown_parameter(parameter, reason);
                inner.bind_variable(
                    parameter,
                    value,
                    if parameter.ty.reference { Lifetime::Foreign } else { Lifetime::Block },
                );
            }
            inner.enter_kernel(&declared.signature, None);
            let result = inner.run_function(&declared.signature, body, root.at());
            if role == Role::Root {
                inner.state.set_alive(true);
                inner.note_returned(result.value);
                inner.lose_track(result.place.map_or(result.value, Value::Pointer));
                inner.call_the_uncalled(0, Value::Void);
            }
        });
    }

    /// `template void f<64>(…);` lets code outside the project call that instance.
    fn run_instantiation(&mut self, item: Decl<'a>, reason: Reason) {
        self.frame_mut().role = Role::Root;
        let fits = |top: &&Decl| top.name() == item.name();
        let Some(&template) = self.task.tops.iter().find(fits) else { return };
        let explicit =
            item.declared().specialisation.as_ref().map_or(&[][..], |arguments| self.spread_arguments(arguments));
        let (class, this) = self.unknown_owner(template, reason);
        let function =
            Function { name: item.name(), overloads: self.keep_all(&[template]), template_arguments: explicit, class };
        let arguments: Vec<_> = self.in_frame(template, class, |inner| {
            template
                .declared()
                .templates
                .iter()
                .zip(explicit)
                .for_each(|(parameter, &value)| inner.bind(parameter.name, value));
            template
                .declared()
                .signature
                .parameters
                .iter()
                .map(|parameter| inner.unknown_parameter(parameter, reason).at(item.at()))
                .collect()
        });
        self.call_function(&Invocation { this, ..Invocation::of(&function, &arguments, item.at()) });
    }

    fn unknown_parameter(&mut self, parameter: &'a Variable, reason: Reason) -> Value<'a> {
        let ty = match self.ty(&parameter.ty) {
            _ if parameter.is_pack => self.unknown_pack_type(),
            Ty::Array(element, _) => Ty::Pointer(element),
            ty => ty,
        };
        let said = if reason == Reason::CommandLine { "from the command line" } else { "from the caller" };
        let is_type = matches!(parameter.ty.base, Base::Auto);
        let trail = if is_type { None } else { self.step(self.spot(parameter.at), Note::Said(said), None) };
        let depends =
            if reason == Reason::CommandLine { Depends::empty() } else { Depends::PARAMETER | Depends::ARGUMENT };
        let opaque = self.opaque(ty, self.cause(reason, parameter.at));
        // Code outside the project fills in a plain struct itself, and leaves any other to its constructors.
        let is_constructed =
            matches!(ty, Ty::Class(class) if self.has_constructors(class) && !self.semantics.is_stub(class.decl));
        self.realise(Opaque { depends, trail, is_closed: !reason.is_input() || is_constructed, ..opaque })
    }

    /// The class of a member, and an object of it that only the project's own code has written.
    pub fn unknown_owner(&mut self, member: Decl<'a>, reason: Reason) -> (Option<&'a Class<'a>>, Option<Place<'a>>) {
        let Some(decl) = self.semantics.class_of(member) else { return (None, None) };
        let bindings: Vec<_> = self.in_frame(decl, None, |inner| {
            let bind = |parameter: &'a Variable| {
                (parameter.name, inner.unknown_parameter(parameter, without_outside_callers(reason)))
            };
            decl.templates_in_scope().map(bind).collect()
        });
        let arguments = self.keep_all(
            &bindings.iter().take(decl.declared().templates.len()).map(|&(_, value)| value).collect::<Vec<_>>(),
        );
        let class = self.keep(Class { decl, arguments, bindings: self.keep_all(&bindings) });
        if member.has("friend") {
            return (Some(class), None);
        }
        let object = self.opaque(Ty::Class(class), Cause { reason: Reason::Memory, span: member.name_span() });
        let depends = if reason == Reason::Memory { Depends::empty() } else { Depends::PARAMETER };
        let object = self.realise(Opaque { depends, is_closed: true, ..object });
        let is_const = member.declared().signature.is_const;
        (Some(class), Some(Place { is_const, ..self.state.allocate(object, Lifetime::Foreign) }))
    }
}

/// A template with no instance in the project has no size to speak of.
fn without_outside_callers(reason: Reason) -> Reason {
    if let Reason::NoCaller(name) | Reason::EntryPoint(Some(name)) = reason { Reason::Unused(name) } else { reason }
}
