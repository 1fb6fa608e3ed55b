//! Which kernel a launch starts, and whether this run of it is worth making.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHasher;

use super::Kernels;
use super::route::hash;
use super::task::{Outlook, Seen};
use crate::analysis::Interpreter;
use crate::analysis::eval::Frame;
use crate::analysis::value::{Operand, Ty, Value};
use crate::atom::Atom;
use crate::domain::{Depends, FloatType, IntType, Term};
use crate::facts::{Gap, GivenCode, Instance, Kernel, Reason, SiteKey, Standing, Unread};
use crate::ir::{ExprKind, Stmt};
use crate::limits::Limit;
use crate::limits::analysis::{COSTLY_STEPS, DETAIL_LEVELS, LIKE_KERNEL_RUNS, MEMORY_LEVELS, VAST_STEPS};
use crate::limits::semantics::VARIABLES_SEARCHED;
use crate::project::Decl;
use crate::source::Span;
use crate::syntax::words;

/// What sets one run of a kernel apart from the others at its launch.
#[derive(Clone, Copy, PartialEq)]
pub struct KernelRun {
    block: [Option<i128>; 3],
    outermost_call: Option<Span>,
    /// A template on the way is given a 64-bit type.
    is_wide: bool,
    /// A group's size that a template states.
    stated_size: Option<i128>,
    required_width: Option<i128>,
    /// A hash of the `bool`s that the templates on the way are given.
    switches: u64,
}

impl KernelRun {
    /// Whether only the switches differ, if anything.
    fn is_like(self, other: Self) -> bool {
        Self { switches: other.switches, ..self } == other
    }
}

/// A launch, the call of its wrapper, and a hash of the kernel's code.
pub type KernelSite = (SiteKey, Option<Span>, u64);

/// Hashes which functions, lambdas and functors a value holds.
fn hash_code(value: Value, depth: usize, hasher: &mut FxHasher) {
    match value {
        Value::Function(function) => {
            (function.name, function.overloads.first().map(|first| first.name_span())).hash(hasher)
        }
        Value::Closure(closure) => closure.home.chunk().span(closure.at.tokens()).hash(hasher),
        Value::Pack(values) if depth > 0 => values.iter().for_each(|&value| hash_code(value, depth - 1, hasher)),
        _ => {}
    }
    if let Ty::Class(class) = value.ty()
        && class.decl.member("operator()".into()).next().is_some()
    {
        class.decl.name_span().hash(hasher);
    }
    if let (Value::Record(record), 1..) = (value, depth) {
        record.fields.iter().for_each(|&(_, field)| hash_code(field, depth - 1, hasher));
    }
}

/// Hashes which value it is, so that only the same computation on the same unknowns gives the same hash.
fn hash_identity(value: Value, depth: usize, hasher: &mut FxHasher) {
    let mut inner = |parts: &mut dyn Iterator<Item = Value>| {
        parts.filter(|_| depth > 0).for_each(|part| hash_identity(part, depth - 1, hasher))
    };
    match value {
        Value::Function(function) => inner(&mut function.template_arguments.iter().copied()),
        Value::Type(ty) if let Ty::Class(class) = ty.plain() => inner(&mut class.arguments.iter().copied()),
        Value::Record(record) => {
            inner(&mut record.fields.iter().map(|&(_, field)| field).chain([Value::Type(record.ty)]))
        }
        Value::Int(int) => int.term.hash(hasher),
        Value::Unknown(opaque) => opaque.id.hash(hasher),
        Value::Type(ty) if let Ty::Int(ty) = ty.plain() => ty.hash(hasher),
        Value::Type(ty) if let Ty::Float(ty) = ty.plain() => ty.hash(hasher),
        _ => {}
    }
}

impl<'a> Interpreter<'a> {
    /// Gives an observed launch its kernel, and runs that unless the callers will give a better view.
    pub fn attach_kernel(
        &mut self,
        id: u32,
        kernel: Operand<'a>,
        arguments: &[Operand<'a>],
        run: impl FnOnce(&mut Self, &Instance) -> Option<Kernel>,
    ) {
        let captured = if let Value::Closure(closure) = kernel.value { closure.captures } else { &[] };
        let values: Vec<Value> = captured
            .iter()
            .map(|&(_, place)| self.load(place))
            .chain(arguments.iter().map(|argument| argument.value))
            .collect();
        self.review(id, kernel.value, &values);
        let [mut code, mut given] = [(); 2].map(|()| FxHasher::default());
        for &value in values.iter().chain([&kernel.value]) {
            hash_code(value, 2, &mut code);
            hash_identity(value, 2, &mut given);
        }
        let stage = self.task.stage;
        let Some(observation) = self.task.observation(id) else { return };
        let Seen::Launch(launch) = &mut observation.seen else { return };
        launch.given = hash((code.finish(), given.finish()));
        // A kernel is compared with its partner even where we found no way to its launch.
        let is_wanted = observation.outlook == Outlook::Final
            && !observation.approach.is_foreign
            && (launch.standing(stage) == Standing::Judged || self.analysis.kernels == Kernels::Compare);
        let site = (
            observation.approach.site,
            launch.call.map(|(call, _)| call.span()).filter(|_| observation.approach.is_wrapper),
            code.finish(),
        );
        let (mut instance, api) = (launch.instance.clone(), launch.api);

        let is_near = self.task.job.level <= DETAIL_LEVELS;
        let is_wide = self
            .frames()
            .flat_map(Frame::bindings)
            .any(|&(_, value)| matches!(self.as_type(value), Ty::Float(FloatType::Double) | Ty::Int(IntType::I64)));
        let required_width = self.required_width(kernel.value).and_then(|width| self.terms.value(width));
        let run_key = KernelRun {
            block: instance.block.axes.map(|axis| self.terms.value(axis)),
            outermost_call: instance.calls.last().filter(|_| is_near).map(|outermost| outermost.label.span),
            is_wide,
            stated_size: self.stated_size(&instance),
            required_width,
            switches: self.switches(),
        };
        instance.arguments =
            values.iter().filter_map(|value| if let Value::Int(int) = value { Some(int.term) } else { None }).collect();
        let variant = self.variant(
            (site, run_key.outermost_call.filter(|_| self.task.job.root.is_function())),
            kernel.value,
            &instance,
        );
        let is_read_by_kin = self.analysis.kernels == Kernels::Run && self.task.kin.has_enough(variant);
        let (earlier, observations) = (self.task.kernel_runs.entry(site).or_default(), &self.task.observations);
        // A pass over a loop that was thrown away took its kernels with it.
        let outlook_of = |id: &u32| {
            let position = observations.binary_search_by_key(id, |observation| observation.id).ok()?;
            Some(observations[position].outlook)
        };
        earlier.retain(|(_, id)| outlook_of(id).is_some());
        let is_left_to_callers = earlier.iter().any(|(_, id)| outlook_of(id) != Some(Outlook::Final));
        instance.is_read_elsewhere = is_read_by_kin || is_left_to_callers;
        // A further run must not cost the host its other launches.
        let is_affordable = earlier.is_empty() || self.budget.steps() < Limit::AnalysisWork.value() / 2;
        // The last run is kept for another variant, which many sizes of the first would crowd out.
        let is_other_variant = earlier.iter().all(|(own, _)| own.switches != run_key.switches);
        let should_run = is_wanted
            && is_affordable
            && !is_read_by_kin
            && earlier.len() + usize::from(!is_other_variant) < Limit::KernelRuns.value()
            && earlier.iter().filter(|(own, _)| own.is_like(run_key)).count()
                < if is_near { LIKE_KERNEL_RUNS } else { 1 };
        earlier.extend(should_run.then_some((run_key, id)));
        instance.kernel_name = instance.kernel_name.or(self.kernel_name(kernel.value));
        instance.opts_in_to_local_memory = !instance.local_memory.is_empty() && self.is_opted_in(instance.kernel_name);
        instance.opted_bytes = instance.kernel_name.and_then(|name| self.opted_bytes(name));
        let gap = match kernel.value {
            _ if !should_run => Gap::Limit(Limit::KernelRuns),
            Value::Unknown(pointer) if pointer.cause.reason == Reason::Memory => Gap::IndirectCall,
            _ => Gap::NoBody,
        };
        (instance.not_run, instance.kernel_code) = (Unread { gap, span: self.span(kernel.at) }, site.2);
        if should_run {
            if self.analysis.kernels == Kernels::Compare {
                (instance.words, instance.host_names) = (self.kernel_words(kernel.value), self.named_integers());
            }
            instance.kernel = run(self, &instance).map(Rc::new);
        }
        let turns_on_arguments = instance.kernel.as_ref().is_some_and(|kernel| self.turns_on_arguments(kernel));
        let given_code = instance.kernel.as_ref().and_then(|kernel| kernel.given_code);
        let level = self.task.job.level;
        let code_levels = match given_code {
            None => 0,
            // In a template, nearly every kernel calls a method of something that its callers give.
            Some(GivenCode::Method) if self.steps_so_far() > COSTLY_STEPS => DETAIL_LEVELS,
            Some(GivenCode::Callable) if self.steps_so_far() > VAST_STEPS => DETAIL_LEVELS,
            Some(_) => MEMORY_LEVELS,
        };
        let asks_callers = self.may_ask_callers()
            && (turns_on_arguments && level <= DETAIL_LEVELS
                || level <= code_levels
                || is_wanted && self.is_suspect(&instance, api))
            || instance.kernel.as_ref().is_some_and(|kernel| self.leaves_fp64_to_callers(kernel));
        if let Some(observation) = self.task.observation(id)
            && let Seen::Launch(launch) = &mut observation.seen
        {
            launch.variant = instance.kernel.is_some().then_some(variant);
            (launch.instance, launch.has_kernel) = (instance, true);
            observation.outlook = if asks_callers { Outlook::Open } else { observation.outlook };
        }
    }

    fn turns_on_arguments(&self, kernel: &Kernel) -> bool {
        let controls = kernel.barriers().flat_map(|barrier| &barrier.controls).map(|control| control.condition);
        let converted = kernel.conversions().map(|conversion| conversion.value);
        controls.chain(converted).any(|term| self.terms.depends(term).contains(Depends::ARGUMENT))
    }

    fn named_integers(&self) -> Vec<(Atom, Term)> {
        let named = self.all_variables().take(VARIABLES_SEARCHED).filter_map(|variable| self.named_integer(variable));
        named.filter(|&(_, value)| self.terms.value(value).is_none()).collect()
    }

    /// The names in a kernel's text, and in that of the function that a lambda hands its work to.
    fn kernel_words(&self, kernel: Value<'a>) -> Vec<Atom> {
        let named = self.kernel_name(kernel).and_then(|name| {
            self.semantics.named(self.decl().unit, name).into_iter().find(|decl| decl.has_body() || decl.is_class())
        });
        let (chunk, tokens) = match (named, kernel) {
            (Some(decl), _) => (decl.chunk(), decl.item().tokens.clone()),
            (None, Value::Closure(closure)) => (closure.home.chunk(), closure.at.tokens()),
            _ => return Vec::new(),
        };
        let is_own = |word: &Atom| {
            !words::is_type_word(word)
                && !words::is_qualifier(word)
                && !word.starts_with("get_")
                && !word.ends_with("Idx")
                && !word.ends_with("Dim")
        };
        tokens.filter(|&at| chunk.text(at + 1) != "::").filter_map(|at| chunk.word(at)).filter(is_own).collect()
    }

    /// A lambda goes by the function that it hands its work to.
    pub fn kernel_name(&self, kernel: Value<'a>) -> Option<Atom> {
        match (kernel, kernel.ty()) {
            (Value::Function(function), _) => Some(function.name),
            (Value::Closure(closure), _) => match &closure.lambda.body.statements[..] {
                [setup @ .., Stmt::Expr(last)]
                    if setup.iter().all(|statement| matches!(statement, Stmt::Declare(_))) && setup.len() <= 2 =>
                {
                    let ExprKind::Call(callee, _) = &last.kind else { return None };
                    let ExprKind::Name(path) = &callee.kind else { return None };
                    self.semantics.named(closure.home.unit, path.last.name).into_iter().next().map(Decl::name)
                }
                _ => None,
            },
            (_, Ty::Class(class)) => Some(class.decl.name()),
            _ => self.undefined_name(kernel),
        }
    }
}

impl<'a> Interpreter<'a> {
    /// A kernel with local memory may be told its group's size by a template, where the launch computes it.
    fn stated_size(&self, instance: &Instance) -> Option<i128> {
        let is_computed = instance.block.axes.iter().any(|&axis| self.terms.value(axis).is_none());
        // A port that has lost its attribute no longer shows which argument is the size of a sub-group.
        let may_state = is_computed && !instance.local_memory.is_empty() || self.analysis.kernels == Kernels::Compare;
        let bindings = self.frames().flat_map(Frame::bindings).take_while(|_| may_state);
        bindings
            .filter_map(|&(_, value)| if let Value::Int(int) = value { self.terms.value(int.term) } else { None })
            .max()
    }

    fn switches(&self) -> u64 {
        let switch = |&(_, value): &(Atom, Value)| match value {
            Value::Int(int) if int.ty == IntType::BOOL => self.terms.value(int.term),
            _ => None,
        };
        self.frames().flat_map(Frame::bindings).filter_map(switch).fold(0, |all, switch| hash((all, switch)))
    }

    /// A kernel's sub-group size, where a template on the way may decide it.
    pub(super) fn required_width(&mut self, kernel: Value<'a>) -> Option<Term> {
        let stated = if let Value::Closure(closure) = kernel { self.stated_width(closure) } else { None };
        stated.or_else(|| self.width_from_template())
    }

    /// The template argument that the running function names as its kernel's sub-group size.
    fn width_from_template(&self) -> Option<Term> {
        let (decl, chunk) = (self.decl(), self.decl().chunk());
        let attribute = Atom::new("reqd_sub_group_size");
        let has_one =
            !decl.item().templates.is_empty() && decl.module.mentioning(decl.unit, attribute).any(|it| it.is(decl));
        let mut attributes = decl.code().take_while(|_| has_one).filter(|&at| chunk.word(at) == Some(attribute));
        let name = attributes.find_map(|at| chunk.word(at + 2))?;
        let bindings = self.frames().filter(|frame| frame.decl.is(decl)).flat_map(Frame::bindings);
        let bound = bindings.filter(|(own, _)| *own == name).map(|&(_, value)| value).next();
        let Value::Int(width) = bound.or_else(|| Some(self.state.get(self.local(name)?.cell)))? else { return None };
        Some(width.term)
    }
}
