//! A size from input that has to stay as it is can at least fail with a clear message.

use super::Case;
use super::survey::Sighted;
use crate::facts::UNBOUNDED;
use crate::report::{Api, Certainty, Excess};
use crate::syntax::text::{Replacement, Text, as_operand};
use crate::syntax::{Chunk, Tokens};

/// How every message ends, by which a second run knows the check.
const ENDING: &str = "too large for this device";

/// Whether a size means the same just before its statement, and is safe to compute twice.
fn can_be_hoisted(chunk: &Chunk, size: Tokens, statement: Tokens) -> bool {
    let is_in_size = |at: usize| chunk.word(at).is_some() && size.clone().any(|own| chunk.word(own) == chunk.word(at));
    let is_set = |at: usize| is_in_size(at) && matches!(chunk.text(at + 1), "=" | "++" | "+=" | "*=" | "<<=" | ":");
    let is_call =
        |at: usize| chunk.word(at).is_some() && chunk.is(at + 1, b'(') && !matches!(chunk.text(at), "dim3" | "range");
    let is_guarded = matches!(chunk.text(statement.start), "if" | "case" | "default");
    !is_guarded && !statement.into_iter().any(is_set) && !size.clone().any(is_call)
}

/// Whether the statements after a launch ask for its error, so that it fails loudly as it is.
fn is_checked_after(text: &Text, launch: &Tokens) -> bool {
    let Some(block) = text.blocks_around(launch.start).next() else { return false };
    let mut next = text.statements(block).into_iter().filter(|it| it.start >= launch.end).take(1).flatten();
    next.any(|at| {
        let name = text.chunk.text(at);
        ["GetLastError", "PeekAtLastError", "KERNEL_LAUNCH_CHECK"].iter().any(|end| name.ends_with(end))
    })
}

/// The `CHECK` of `CHECK(cudaMalloc(…));`, where a file has such a statement.
fn error_checker<'t>(text: &'t Text, runtime: &str) -> Option<&'t str> {
    let chunk = &text.chunk;
    let wraps_call = |&at: &usize| {
        chunk.tokens[at - 1].ends_statement()
            && !matches!(chunk.text(at), "if" | "while" | "switch" | "return")
            && chunk.word(at).is_some_and(|name| !name.starts_with(runtime))
            && chunk.is(at + 1, b'(')
            && chunk.text(at + 2).starts_with(runtime)
            && chunk.is(at + 3, b'(')
            && chunk.after(at + 3) == chunk.partner(at + 1)
    };
    (1..chunk.tokens.len()).find(wraps_call).map(|at| chunk.text(at))
}

/// The lines that hold a count of threads to the limit of the current CUDA or HIP device.
fn runtime_check(text: &Text, api: Api, items: &str, message: &str, step: &str) -> Vec<String> {
    let (runtime, attribute) = match api {
        Api::Hip => ("hip", "hipDeviceAttributeMaxThreadsPerBlock"),
        _ => ("cuda", "cudaDevAttrMaxThreadsPerBlock"),
    };
    let [device, limit] = ["device_id", "max_threads"].map(|name| text.fresh_name(name));
    let checker = error_checker(text, runtime);
    let call = |call: String| match checker {
        Some(checker) => format!("{step}{checker}({runtime}{call});"),
        None => format!("{step}{runtime}{call};"),
    };
    vec![
        "{".to_owned(),
        format!("{step}int {device} = 0, {limit} = 0;"),
        call(format!("GetDevice(&{device})")),
        call(format!("DeviceGetAttribute(&{limit}, {attribute}, {device})")),
        format!("{step}if (static_cast<long long>({items}) > {limit})"),
        format!("{step}{step}throw std::length_error({message});"),
        "}".to_owned(),
    ]
}

fn torch_check(items: &str, message: &str) -> Vec<String> {
    vec![
        "TORCH_CHECK(".to_owned(),
        format!("    {items} <= at::cuda::getCurrentDeviceProperties()->maxThreadsPerBlock,"),
        format!("    {message});"),
    ]
}

impl Case<'_, '_> {
    pub(super) fn check_before_launch(&self, own: &Sighted) -> Option<Vec<Replacement>> {
        let api = self.launch.listed.api;
        let is_open = own.is_from_input && self.finding.certainty == Certainty::Possible;
        // CUDA code that bounds its size does so for the devices that it runs on, where a check would never fail.
        let can_fail = api == Api::Sycl || own.shape.contains(&UNBOUNDED);
        let is_in_place = own.launch.contains(own.block_span) && self.launch.wrapped.is_none();
        if !(is_open && can_fail && is_in_place && matches!(self.excess, Excess::Items(_))) {
            return None;
        }
        let text = Text::new(self.shop.sources, own.launch.file);
        let size = text.tokens(own.block_span)?;
        let statement = text.statement_at(size.start)?;
        let before = text.statement_at(statement.start.checked_sub(1)?);
        let is_there_already = before.is_some_and(|before| text.snippet(before).contains(ENDING));
        if is_there_already
            || is_checked_after(&text, &statement)
            || !can_be_hoisted(&text.chunk, size.clone(), statement.clone())
        {
            return None;
        }
        let (block, step) = (as_operand(text.snippet(size.clone())), text.indentation_step(size.start));
        let (items, group) = match (api, own.block_is_number) {
            (Api::Sycl, true) => (block, "work-group"),
            (Api::Sycl, false) => (format!("{block}.size()"), "work-group"),
            (_, true) => (block, "block"),
            (_, false) => (format!("{block}.x * {block}.y * {block}.z"), "block"),
        };
        let message = format!("\"{}: {group} {ENDING}\"", own.subject.replace('`', ""));
        let context = if api == Api::Hip { "ATen/hip/HIPContext.h" } else { "ATen/cuda/CUDAContext.h" };
        let (include, lines) = if api == Api::Sycl {
            let test = format!("if ({items} > {})", self.device_limit(&text, statement.start)?);
            (None, vec![test, format!("{step}throw sycl::exception(sycl::errc::nd_range, {message});")])
        } else if text.includes(context) || text.chunk.tokens.iter().any(|token| token.text == "TORCH_CHECK") {
            (text.include(context), torch_check(&items, &message))
        } else {
            (text.include("stdexcept"), runtime_check(&text, api, &items, &message, step))
        };
        Some(include.into_iter().chain([text.insert_before(statement.start, &lines)]).collect())
    }
}
