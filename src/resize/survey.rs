//! The numbers behind each launch's sizes.

use std::rc::Rc;

use super::{Case, Obstacle};
use crate::analysis::{Experiment, Reading};
use crate::devices::Targets;
use crate::domain::{Node, Op, Term};
use crate::facts::{Facts, Instance, Launch, Literal, Makings, Standing, UNBOUNDED};
use crate::order::Order;
use crate::project::Decl;
use crate::source::Span;

/// One way in which a launch is reached.
#[derive(Clone)]
pub struct Sighted {
    pub launch: Span,
    pub subject: String,
    /// The largest that it has on any target. An axis that nothing bounds is `UNBOUNDED`.
    pub shape: [i128; 3],
    pub block: Vec<Makings>,
    pub block_span: Span,
    /// It is written as an integer, and not as a `dim3` or a range.
    pub block_is_number: bool,
    pub is_from_input: bool,
    pub is_stored: bool,
    /// The kernel is given the same number as an argument.
    pub is_argument: bool,
    pub grid: Vec<Makings>,
    pub counts: [Option<i128>; 3],
    /// For each axis, the constants that its count of groups is divided by.
    pub divisors: [Vec<i128>; 3],
    /// The launch gives its count of work-items, and not of groups.
    pub has_global_range: bool,
    /// Those that reach a kernel of its launch.
    pub inner: Vec<Literal>,
}

pub type Surveyed = Result<Rc<[Sighted]>, Obstacle>;

fn sighted(facts: &Facts, targets: &Targets, launch: &Launch, instance: &Instance) -> Option<Sighted> {
    let cases = targets.of(launch.api).flat_map(|(_, device)| facts.block_cases(instance, device).to_vec());
    let largest = cases.max_by_key(|case| case.product.high)?;
    let divisors = |count: Term| {
        let mut found = Vec::new();
        facts.terms.walk([count], |_, node| {
            if let Node::Binary(Op::Div, _, by) = node {
                found.extend(facts.terms.value(by));
            }
            true
        });
        found
    };
    let kernels = launch.instances.iter().filter_map(|it| it.kernel.as_ref());
    let mut inner = Vec::from_iter(kernels.flat_map(|kernel| &kernel.literals).copied());
    inner.order_by(|literal| (literal.span.start, literal.value));
    inner.dedup();
    Some(Sighted {
        launch: launch.span,
        subject: instance.subject(),
        shape: [0, 1, 2].map(|axis| largest.factors[axis].high.clamp(1, UNBOUNDED)),
        block: instance.block.makings.clone(),
        block_span: instance.block.span,
        block_is_number: instance.is_block_a_number,
        is_from_input: facts.input_behind(&instance.block.axes).is_some(),
        is_stored: instance.is_block_stored,
        is_argument: instance.block.axes.iter().any(|&size| {
            let is_size = |&given: &Term| facts.terms.bare(given) == facts.terms.bare(size);
            facts.terms.value(size) != Some(1) && instance.arguments.iter().any(is_size)
        }),
        grid: instance.grid.makings.clone(),
        counts: instance.grid.axes.map(|count| facts.terms.value(count)),
        divisors: instance.grid.axes.map(divisors),
        has_global_range: instance.global.is_some(),
        inner,
    })
    .filter(|sighted| sighted.block.len() == 3 && sighted.grid.len() == 3)
}

impl<'a> Case<'a, '_> {
    fn survey(&self, starts: &[Vec<Decl<'a>>], users: &[Decl<'a>]) -> Surveyed {
        let route = [&self.route, users].concat();
        let names = |decls: &[Decl]| {
            let mut names = Vec::from_iter(decls.iter().map(|decl| decl.name_span()));
            names.order_by(|&name| self.shop.sources.order(name));
            names.dedup();
            names
        };
        let mut surveys = self.known.surveys.borrow_mut();
        surveys
            .entry([names(&starts.concat()), names(&route)])
            .or_insert_with(|| self.run_survey(starts, &route))
            .clone()
    }

    fn run_survey(&self, starts: &[Vec<Decl<'a>>], route: &[Decl<'a>]) -> Surveyed {
        let experiment = Experiment { reading: Reading::Survey, amendments: &[], names: &[], users: &[], route };
        let targets = self.shop.targets;
        let gather = |facts: &Facts| {
            let judged = facts.launches.iter().filter(|launch| launch.standing == Standing::Judged);
            let instances = judged.flat_map(|launch| {
                let reached = launch.representatives(&facts.terms).into_iter().filter(|it| facts.is_reachable(it));
                reached.map(move |instance| (launch, instance))
            });
            Vec::from_iter(instances.filter_map(|(launch, instance)| sighted(facts, targets, launch, instance)))
        };
        Ok(self.shop.run(&experiment, starts, &gather)?.into_iter().flatten().collect())
    }

    /// The largest instance of the finding's own launch, by way of its own callers.
    pub(super) fn own_survey(&self) -> Result<Sighted, Obstacle> {
        let all = self.survey(std::slice::from_ref(&self.start), &[])?;
        let is_cause = |sighted: &Sighted| {
            let line = |span: Span| (span.file, self.shop.sources.start(span).line);
            let mut literals = sighted.block.iter().flat_map(|axis| &axis.literals);
            self.finding.cause.is_some_and(|cause| literals.any(|literal| line(literal.span) == line(cause)))
        };
        let own = all.iter().filter(|sighted| sighted.launch == self.launch.listed.span);
        own.max_by_key(|sighted| (sighted.shape.iter().product::<i128>(), is_cause(sighted)))
            .cloned()
            .ok_or(Obstacle::NoNumber)
    }

    /// Every launch in the functions that some numbers reach.
    pub(super) fn survey_of(&self, literals: &[Literal]) -> Surveyed {
        let users = self.users_of_all(literals.iter().map(|literal| literal.span))?;
        self.survey(&self.starts_for(&users), &users.callers)
    }
}
