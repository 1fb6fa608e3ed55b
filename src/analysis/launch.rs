//! Turns what a model saw at a launch into an observation.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHasher;
use ustr::Ustr;

use super::climb::{Goal, Kernels, Observation, SiteKey};
use super::trail::{Note, Spot, steps};
use super::value::{Operand, Ty, Value};
use super::{Frame, Interpreter};
use crate::domain::{Depends, Term};
use crate::facts::{Call, ExactUse, Gap, Instance, Kernel, Size, Standing, UNBOUNDED, Unread};
use crate::ir::{At, ExprKind, Stmt};
use crate::limits::Limit;
use crate::project::{Decl, Unit};
use crate::report::Api;
use crate::syntax::{Dialect, Site, SiteKind, words};

const OBSERVATION_STEPS: usize = 40;

/// How deep in a kernel's arguments lambdas and functors are sought.
const CALLABLE_DEPTH: usize = 2;

/// How far up a kernel's arguments and the grid are followed, once the group size is known.
const DETAIL_LEVELS: usize = 2;

#[derive(Clone)]
pub struct Sighting<'a> {
    pub instance: Instance,
    pub api: Api,
    /// The call of the function that holds the launch, and the function that makes that call.
    pub call: Option<(Spot<'a>, Ustr)>,
    /// Its group size, or whether it runs at all, is up to its callers.
    pub needs_callers: bool,
    pub standing: Standing,
    pub has_kernel: bool,
}

impl Sighting<'_> {
    pub fn mark_unreached(&mut self) {
        if self.needs_callers {
            self.standing = Standing::Dead;
        }
    }
}

pub fn api_of(site: &Site, unit: &Unit) -> Api {
    match site.kind {
        SiteKind::Pragma => Api::OpenMp,
        SiteKind::NdRange => Api::Sycl,
        SiteKind::Call(entry) if entry.is_sycl() => Api::Sycl,
        _ if unit.dialect == Dialect::Hip => Api::Hip,
        _ => Api::Cuda,
    }
}

/// Hashes which functions, lambdas and functors a value holds.
fn hash_code(value: Value, depth: usize, hasher: &mut FxHasher) {
    match value {
        Value::Function(function) => function.name.hash(hasher),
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

impl<'a> Interpreter<'a> {
    pub(super) fn is_subject(&self) -> bool {
        matches!(self.run.goal, Goal::Launches)
            && self.run.subject.is_some_and(|subject| {
                std::ptr::eq(subject.item(), self.frame.decl.item()) || subject.is(self.frame.decl)
            })
    }

    pub(super) fn api(&self) -> Api {
        match self.frame.decl.unit.dialect {
            Dialect::Hip => Api::Hip,
            Dialect::Sycl => Api::Sycl,
            _ => Api::Cuda,
        }
    }

    pub(super) fn site_key(&self, item: Decl<'a>, site: &Site) -> SiteKey {
        let chunk = item.chunk();
        (chunk.outer_span(site.marker..site.marker + 1), chunk.tokens[site.marker].span)
    }

    /// A size, read from a `dim3`, a range or an integer.
    pub(super) fn size(&mut self, extent: Value<'a>, at: At) -> Size {
        let axes = self.axes(extent, at);
        let is_passed = steps([axes[0].trail]).iter().any(|step| matches!(step.note, Note::Passed(..)));
        Size {
            axes: axes.map(|axis| axis.term),
            span: self.span(at),
            is_passed,
            trail: self.labels(axes.map(|axis| axis.trail)),
        }
    }

    pub(super) fn instance(&mut self, grid: Operand<'a>, block: Operand<'a>) -> Instance {
        let mut instance = Instance::new(self.size(grid.value, grid.at), self.size(block.value, block.at));
        for step in steps(self.axes(grid.value, grid.at).map(|axis| axis.trail)) {
            if let Note::Rounded(source) = step.note {
                instance.conversions.push(self.conversion(source, ExactUse::GridSize, self.spot(grid.at), None));
            }
        }
        instance.id_range = self.frame.decl.unit.sycl.id_range;
        instance
    }

    /// Observes a launch in the running code, and returns its position among the observations.
    pub(super) fn sight(&mut self, mut instance: Instance, api: Api, marker: Option<usize>, at: At) -> Option<usize> {
        (self.is_subject() && self.is_observing()).then_some(())?;
        // An observation holds far more memory than a step's worth.
        self.steps += OBSERVATION_STEPS + self.path.len() + 4 * self.callers.len();
        let item = self.frame.decl;
        let site = item.sites().find(|site| {
            marker.map_or(site.kind == SiteKind::NdRange && site.tokens.end == at.tokens().end, |marker| {
                site.marker == marker
            })
        });
        let whole = site.map_or(at.tokens(), |site| site.tokens.start.min(at.tokens().start)..at.tokens().end);
        let key = site.map_or_else(|| (self.spot(at).outer_span(), self.span(at)), |site| self.site_key(item, site));
        self.run.site_spans.entry(key).or_insert_with(|| item.chunk().outer_span(whole));
        let call_from = |(frame, caller): (&Frame, &Frame)| {
            let caller_code = caller.decl.chunk().outer_span(caller.decl.item().tokens.clone());
            Some(Call { label: frame.call_label()?, caller: caller.decl.name(), caller_code })
        };
        instance.calls = self.frames().zip(self.callers.iter().rev()).filter_map(call_from).collect();
        let own_call =
            self.frames().zip(self.callers.iter().rev()).find(|(frame, _)| frame.decl.is(item) && frame.call.is_some());
        let call = own_call.and_then(|(frame, caller)| Some((frame.call?, caller.decl.name())));
        let launch = Sighting {
            instance,
            api,
            call,
            needs_callers: false,
            has_kernel: false,
            standing: if self.run.enters_dead_code { Standing::Dead } else { Standing::Judged },
        };
        self.run.observations.push(Observation {
            site: Some(key),
            launch: Some(launch),
            written: None,
            conditions: Vec::new(),
            is_open: false,
        });
        self.review(self.run.observations.len() - 1, Value::Void, &[]);
        Some(self.run.observations.len() - 1)
    }

    /// Decides whether the callers should be asked about an observed launch, given its kernel and arguments.
    fn review(&mut self, position: usize, kernel: Value<'a>, arguments: &[Value<'a>]) {
        /// No built-in GPU profile allows fewer work-items in a group.
        const FITS_EVERYWHERE: i128 = 256;
        /// How far up an unbounded size is followed that lies behind a pointer or in a struct.
        const MEMORY_LEVELS: usize = 4;
        let on_arguments = |value: Value<'a>| self.depends(value).contains(Depends::ARGUMENT);
        let (kernel_is_given, takes_arguments) = (on_arguments(kernel), arguments.iter().copied().any(on_arguments));
        let is_method = self.frame.this.is_some() && self.run.chain.len() == 1;
        let is_template = self.run.chain.last().is_some_and(|item| !item.declared().templates.is_empty());
        let Some(Observation { site: Some(site), launch: Some(launch), is_open, .. }) =
            self.run.observations.get_mut(position)
        else {
            return;
        };
        let (instance, terms) = (&mut launch.instance, &self.terms);
        instance.conditions.clone_from(&self.path);
        let any = |some: &[Term], flag| some.iter().any(|&term| terms.depends(term).contains(flag));
        let largest =
            instance.block.axes.iter().fold(1i128, |product, &axis| product.saturating_mul(terms.range(axis).high));
        let is_near = self.run.chain.len() <= DETAIL_LEVELS;
        let size_is_given = any(&instance.block.axes, Depends::PARAMETER);
        let is_worth_asking = any(&instance.block.axes, Depends::ARGUMENT)
            || is_near
            || largest >= UNBOUNDED && self.run.chain.len() <= MEMORY_LEVELS;
        let may_be_too_large = largest > FITS_EVERYWHERE
            && !any(&instance.block.axes, Depends::DEVICE)
            && !any(&instance.block.axes, Depends::DEFERRED);
        launch.needs_callers = size_is_given && is_worth_asking
            || is_near && may_be_too_large && any(&instance.conditions, Depends::ARGUMENT);
        let bytes: Vec<Term> = instance.local_memory.iter().filter_map(|allocation| allocation.bytes).collect();
        let may_be_padded =
            takes_arguments && instance.grid.axes.iter().any(|&count| terms.as_quotient(count).is_some());
        let has_open_detail = any(&instance.grid.axes, if is_method { Depends::PARAMETER } else { Depends::ARGUMENT })
            || any(&bytes, Depends::ARGUMENT)
            || kernel_is_given
            || is_template
            || may_be_padded;
        *is_open = self.run.may_climb && (launch.needs_callers || is_near && has_open_detail);
        if kernel_is_given && size_is_given && self.run.chain.len() == 1 {
            self.run.wrappers.insert(*site);
        }
    }

    /// Gives an observed launch its kernel, and runs that unless the callers will give a better view.
    pub(super) fn attach_kernel(
        &mut self,
        position: usize,
        kernel: Operand<'a>,
        arguments: &[Operand<'a>],
        run: impl FnOnce(&mut Self, &Instance) -> Option<Kernel>,
    ) {
        const MOST_ALIKE: usize = 2;
        let captured = if let Value::Closure(closure) = kernel.value { closure.captures } else { &[] };
        let values: Vec<Value> = captured
            .iter()
            .map(|&(_, place)| self.load(place))
            .chain(arguments.iter().map(|argument| argument.value))
            .collect();
        self.review(position, kernel.value, &values);
        let Some(Observation { site: Some(site), launch: Some(launch), is_open, .. }) =
            self.run.observations.get(position)
        else {
            return;
        };
        let site = (*site, launch.call.map(|(call, _)| call.span()).filter(|_| self.run.wrappers.contains(site)));
        let (mut instance, is_open) = (launch.instance.clone(), *is_open);
        let (sizes, name) = (instance.block.axes.map(|axis| self.terms.value(axis)), self.kernel_name(kernel.value));
        let run_key = (sizes, name, instance.calls.last().map(|outermost| outermost.label.span));
        let earlier = self.run.kernel_runs.entry(site).or_default();
        let should_run = !is_open
            && earlier.len() < Limit::KernelRuns.value()
            && earlier.iter().filter(|&&run| run == run_key).count() < MOST_ALIKE;
        earlier.extend(should_run.then_some(run_key));
        instance.kernel_name = instance.kernel_name.or(name);
        instance.opts_in_to_local_memory =
            !instance.local_memory.is_empty() && instance.kernel_name.is_some_and(|name| self.is_opted_in(name));
        let gap = if should_run { Gap::NoBody } else { Gap::Limit(Limit::KernelRuns) };
        instance.not_run = Unread { gap, span: self.span(kernel.at) };
        let mut code = FxHasher::default();
        values.iter().chain([&kernel.value]).for_each(|&value| hash_code(value, CALLABLE_DEPTH, &mut code));
        instance.kernel_code = code.finish();
        instance.arguments = values
            .into_iter()
            .filter_map(|value| if let Value::Int(int) = value { Some(int.term) } else { None })
            .collect();
        if should_run {
            instance.words =
                if self.run.kernels == Kernels::Compare { self.kernel_words(kernel.value) } else { Vec::new() };
            instance.kernel = run(self, &instance).map(Rc::new);
            let controls = instance
                .kernel
                .iter()
                .flat_map(|kernel| kernel.barriers())
                .flat_map(|barrier| &barrier.controls)
                .map(|control| control.condition);
            let converted =
                instance.kernel.iter().flat_map(|kernel| kernel.conversions()).map(|conversion| conversion.value);
            let turns_on_arguments =
                controls.chain(converted).any(|term| self.terms.depends(term).contains(Depends::ARGUMENT));
            self.run.observations[position].is_open =
                turns_on_arguments && self.run.may_climb && self.run.chain.len() <= DETAIL_LEVELS;
        }
        if let Some(launch) =
            self.run.observations.get_mut(position).and_then(|observation| observation.launch.as_mut())
        {
            (launch.instance, launch.has_kernel) = (instance, true);
        }
    }

    /// The names in a kernel's text, and in that of the function that a lambda hands its work to.
    fn kernel_words(&self, kernel: Value<'a>) -> Vec<Ustr> {
        let named = self
            .kernel_name(kernel)
            .and_then(|name| self.frame.decl.unit.named(name).find(|decl| decl.has_body() || decl.is_class()));
        let (chunk, tokens) = match (named, kernel) {
            (Some(decl), _) => (decl.chunk(), decl.item().tokens.clone()),
            (None, Value::Closure(closure)) => (closure.home.chunk(), closure.at.tokens()),
            _ => return Vec::new(),
        };
        let is_own = |word: &Ustr| {
            !words::is_type_word(word)
                && !words::is_qualifier(word)
                && !word.starts_with("get_")
                && !word.ends_with("Idx")
                && !word.ends_with("Dim")
        };
        tokens.filter(|&at| chunk.text(at + 1) != "::").filter_map(|at| chunk.word(at)).filter(is_own).collect()
    }

    /// A lambda goes by the function that it hands its work to.
    pub(super) fn kernel_name(&self, kernel: Value<'a>) -> Option<Ustr> {
        match (kernel, kernel.ty()) {
            (Value::Function(function), _) => Some(function.name),
            (Value::Closure(closure), _) => match &closure.lambda.body.statements[..] {
                [setup @ .., Stmt::Expr(last)]
                    if setup.iter().all(|statement| matches!(statement, Stmt::Declare(_))) && setup.len() <= 2 =>
                {
                    let ExprKind::Call(callee, _) = &last.kind else { return None };
                    let ExprKind::Name(path) = &callee.kind else { return None };
                    closure.home.unit.named(path.last.name).next().map(Decl::name)
                }
                _ => None,
            },
            (_, Ty::Class(class)) => Some(class.decl.name()),
            _ => self.undefined_name(kernel),
        }
    }
}
