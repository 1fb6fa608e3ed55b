//! Runs the rules, and gives their findings the places and labels that all of them share.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::context::KernelRun;
use super::draft::Draft;
use super::{Context, RULES, Rule};
use crate::compare::{Pair, Pairing, Side};
use crate::facts::{Call, Instance, Launch, LooseKernel, Standing, Verdict};
use crate::order::Order;
use crate::report::{Caller, Comparison, Finding, Former, Label, RuleInfo};
use crate::source::{FileId, Sources};

type LaunchCheck = fn(Context, &Instance) -> Option<Draft>;
type KernelCheck = fn(Context, KernelRun) -> Vec<Draft>;

pub enum Check {
    /// Once for each way that a launch is reached. The launch gets the worst finding of each cause.
    Launch(LaunchCheck),
    Kernel(KernelCheck),
    /// Whether it would speak if the function's parameters were input. The callers are then asked what they pass.
    OnInput(fn(Context, &Instance) -> bool),
    /// Once for each analysed function, on what belongs to no launch.
    Host(fn(Context) -> Vec<Draft>),
    File(fn(&Sources, FileId, &[&Verdict]) -> Vec<Draft>),
    /// Once for each listed launch.
    Listed(fn(&Sources, &Verdict) -> Option<Draft>),
    /// On an original launch and its port.
    Pair(fn(&Pair) -> Option<Draft>),
    /// On a launch with no partner, and the one that is most like it.
    Unpaired(fn(&Side, Option<&Side>) -> Draft),
    All(&'static [Check]),
    /// It is about launchlint's own comments, which the pipeline reads.
    Pipeline,
}

fn checks<'a>(enabled: &'a [&RuleInfo]) -> impl Iterator<Item = (&'static Rule, &'static Check)> + 'a {
    let rules = RULES.iter().filter(|rule| enabled.iter().any(|info| info.name == rule.info.name));
    rules.flat_map(|&rule| {
        if let Check::All(checks) = rule.check { checks } else { std::slice::from_ref(&rule.check) }
            .iter()
            .map(move |check| (rule, check))
    })
}

fn finish(rule: &'static Rule, draft: Draft, function: &str) -> Finding {
    let mut finding = Finding { rule: &rule.info, function: function.to_owned(), ..draft.finding };
    let mut seen = vec![finding.place.span];
    finding.labels.retain(|label| {
        let is_new = !seen.contains(&label.span);
        seen.push(label.span);
        is_new
    });
    finding
}

fn tie_to_launch(mut draft: Draft, launch: &Launch, instance: &Instance, is_about_launch: bool) -> Draft {
    let finding = &mut draft.finding;
    finding.is_in_kernel = !is_about_launch;
    let bears_on_it = |call: &&Call| finding.spans().any(|span| call.caller_code.contains(span));
    finding.caller = instance
        .calls
        .iter()
        .rev()
        .find(bears_on_it)
        .map(|call| Caller { function: call.caller, call: call.label.span });
    finding.former = instance.former.filter(|_| is_about_launch && !draft.keeps_place).map(|former| {
        if former.span.contains(finding.place.span) { Former { span: finding.place.span, ..former } } else { former }
    });
    if !launch.span.contains(finding.place.span) {
        let mut label = Label::new(launch.span, "launched here");
        if is_about_launch && !draft.keeps_place {
            label.message.clone_from(&finding.place.message);
            std::mem::swap(&mut label, &mut finding.place);
        }
        finding.labels.insert(0, label);
    }
    finding.labels.extend(instance.former.map(|former| Label::new(former.span, "the range is built here")));
    let submission = instance.submission.clone().filter(|call| !is_about_launch && !call.span.contains(launch.span));
    finding.labels.extend(submission);
    finding.labels.extend(launch.wrapped.map(|span| Label::new(span, "the wrapper launches it here")));
    let is_labelled =
        |call: &&Label| finding.labels.iter().chain([&finding.place]).any(|label| call.span.contains(label.span));
    let calls: Vec<Label> =
        instance.calls.iter().map(|call| &call.label).filter(|call| !is_labelled(call)).cloned().collect();
    finding.labels.extend(calls);
    draft
}

/// The findings of a launch's instances, at the place of the worst.
fn judge_launch(rule: &'static Rule, check: LaunchCheck, context: Context, launch: &Launch) -> Vec<Finding> {
    let finding = |instance: &Instance| {
        let draft = check(context, instance).filter(|_| context.facts.is_reachable(instance))?;
        Some(finish(rule, tie_to_launch(draft, launch, instance, true), &launch.function))
    };
    context.facts.case_work.set(0);
    let mut findings: Vec<_> = launch.representatives(context.terms).into_iter().filter_map(finding).collect();
    findings.order_by(|finding| Reverse(finding.badness()));
    let (place, mut causes) = (findings.first().map(|worst| worst.place.span), FxHashSet::default());
    findings.retain(|finding| Some(finding.place.span) == place && causes.insert((finding.caller, finding.cause)));
    findings
}

fn judge_kernels(rule: &'static Rule, check: KernelCheck, context: Context, launch: &Launch) -> Vec<Finding> {
    let mut findings = Vec::new();
    for instance in &launch.instances {
        let Some(run) = KernelRun::of(instance) else { continue };
        let drafts = check(context, run);
        let function = run.kernel.name.unwrap_or(launch.function);
        let reachable = drafts.into_iter().filter(|_| context.facts.is_reachable(instance));
        findings.extend(reachable.map(|draft| finish(rule, tie_to_launch(draft, launch, instance, false), &function)));
    }
    findings
}

pub fn check_facts(context: Context, enabled: &[&RuleInfo]) -> Vec<Finding> {
    let (facts, mut findings) = (context.facts, Vec::new());
    for (rule, check) in checks(enabled) {
        for launch in facts.launches.iter().filter(|launch| launch.standing == Standing::Judged) {
            let context = Context { api: launch.api, ..context };
            match *check {
                Check::Launch(check) => findings.extend(judge_launch(rule, check, context, launch)),
                Check::Kernel(check) => findings.extend(judge_kernels(rule, check, context, launch)),
                _ => {}
            }
        }
        if let Check::Host(check) = check {
            let placed = |draft: Draft| (facts.function_at(draft.finding.place.span), draft);
            findings
                .extend(check(context).into_iter().map(placed).map(|(function, draft)| finish(rule, draft, &function)));
        }
    }
    findings
}

/// Whether only its unknown callers keep a rule quiet about a launch. Every rule that is on by default is asked,
/// so that the user's choice of rules changes no other result.
pub fn would_speak_of_input(context: Context, instance: &Instance) -> bool {
    let enabled = Vec::from_iter(super::all().filter(|rule| rule.on_by_default));
    checks(&enabled).any(|(_, check)| {
        let Check::OnInput(speaks) = check else { return false };
        context.facts.supposing_input(|| speaks(context, instance)) && !speaks(context, instance)
    })
}

pub fn check_loose(context: Context, loose: &LooseKernel, enabled: &[&RuleInfo]) -> Vec<Finding> {
    let run = KernelRun { kernel: &loose.kernel, instance: None, host_conditions: &loose.conditions };
    let findings = |(rule, check): (_, &Check)| {
        let drafts = if let Check::Kernel(check) = check {
            check(Context { api: loose.api, ..context }, run)
        } else {
            Vec::new()
        };
        drafts.into_iter().map(move |draft| finish(rule, draft.label(loose.span, "the kernel"), &loose.function))
    };
    checks(enabled).flat_map(findings).collect()
}

/// `launches` are those spelled in the file.
pub fn check_files(sources: &Sources, file: FileId, launches: &[&Verdict], enabled: &[&RuleInfo]) -> Vec<Finding> {
    let drafts = |(rule, check): (_, &Check)| {
        if let Check::File(check) = check { check(sources, file, launches) } else { Vec::new() }
            .into_iter()
            .map(move |draft| finish(rule, draft, ""))
    };
    checks(enabled).flat_map(drafts).collect()
}

pub fn check_listed(sources: &Sources, launch: &Verdict, enabled: &[&RuleInfo]) -> Vec<Finding> {
    let finding = |(rule, check): (_, &Check)| {
        let Check::Listed(check) = check else { return None };
        Some(finish(rule, check(sources, launch)?, &launch.listed.function))
    };
    checks(enabled).filter_map(finding).collect()
}

/// The findings of a comparison, and its pairs with what those say of each.
pub fn check_pairing(pairing: &Pairing, enabled: &[&RuleInfo]) -> (Vec<Finding>, Comparison) {
    let (mut findings, mut comparison) = (Vec::new(), pairing.listed());
    for (rule, check) in checks(enabled) {
        match check {
            Check::Pair(check) => {
                for (pair @ Pair { original, port, .. }, listed) in pairing.pairs.iter().zip(&mut comparison.pairs) {
                    let Some(draft) = check(pair) else { continue };
                    listed.differences.extend(draft.difference(rule.info.name));
                    let lines = draft.original.clone();
                    let draft = draft.labels(&lines).label(original.listed.span, "the original");
                    findings.push(finish(rule, draft, &port.listed.function));
                }
            }
            Check::Unpaired(check) => findings.extend(
                pairing.unpaired.iter().map(|&(side, like)| finish(rule, check(side, like), &side.listed.function)),
            ),
            _ => {}
        }
    }
    (findings, comparison)
}
