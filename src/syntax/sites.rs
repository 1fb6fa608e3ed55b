//! Launches as the tokens show them, so that one that we fail to parse is still listed.

use super::{Chunk, Kind, Mark, Token, Tokens, words};

/// A function that launches a kernel, by where its sizes stand among its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryPoint {
    /// Kernel, grid, block, an array of arguments, shared bytes.
    ArgumentArray,
    /// Kernel, grid, block, shared bytes, stream, and from the given position the kernel's arguments.
    Variadic { arguments: usize },
    /// Kernel, three grid sizes, three block sizes, shared bytes.
    Driver,
    /// As `Driver`, with the grid in work-items.
    DriverInWorkItems,
    /// Grid, block, shared bytes.
    Configure,
    /// A pointer to a struct of sizes at the given position, and the kernel after it or in it.
    Config { position: usize },
    /// `dpct::invoke_kernel_function`: kernel, queue, group counts and local range in SYCL's order.
    DpctModule,
    /// `dpct::kernel_launcher::launch`: kernel, grid and block in CUDA's order, shared bytes, queue.
    DpctLauncher,
    /// `syclcompat::launch<F>`: an `nd_range`, or grid and block in CUDA's order.
    SyclCompat,
    /// `parallel_for_work_group`: group counts and perhaps a local range.
    Hierarchical,
    /// `khr::launch_grouped`: a queue, the global and the local range, the kernel.
    Grouped,
    /// `syclcompat::experimental::launch<F>`: a policy that holds the sizes.
    Policy,
    /// `cuda::launch`: a stream, a configuration that holds the sizes, the kernel.
    Configured,
    /// `cudaGraphAddNode`, whose last argument may describe a kernel.
    GraphNode,
    /// `__launchlint_launch`, in a stub: kernel, grid, block, shared bytes, the kernel's arguments.
    Stub,
}

impl EntryPoint {
    pub fn named(qualifier: &str, name: &str) -> Option<Self> {
        Some(match name {
            "cudaLaunchKernel"
            | "cudaLaunchCooperativeKernel"
            | "hipLaunchKernel"
            | "hipLaunchCooperativeKernel"
            | "hipExtLaunchKernel" => Self::ArgumentArray,
            "hipLaunchKernelGGL" => Self::Variadic { arguments: 5 },
            "hipExtLaunchKernelGGL" => Self::Variadic { arguments: 8 },
            "cuLaunchKernel"
            | "cuLaunchCooperativeKernel"
            | "hipModuleLaunchKernel"
            | "hipModuleLaunchCooperativeKernel" => Self::Driver,
            "hipExtModuleLaunchKernel" | "hipHccModuleLaunchKernel" => Self::DriverInWorkItems,
            "hipConfigureCall" | "cudaConfigureCall" => Self::Configure,
            "cudaLaunchKernelEx"
            | "cudaLaunchKernelExC"
            | "cuLaunchKernelEx"
            | "hipLaunchKernelEx"
            | "hipLaunchKernelExC"
            | "hipDrvLaunchKernelEx" => Self::Config { position: 0 },
            "cudaGraphKernelNodeSetParams" | "hipGraphKernelNodeSetParams" | "cuGraphKernelNodeSetParams" => {
                Self::Config { position: 1 }
            }
            "cudaGraphExecKernelNodeSetParams"
            | "hipGraphExecKernelNodeSetParams"
            | "cuGraphExecKernelNodeSetParams" => Self::Config { position: 2 },
            "cudaGraphAddKernelNode" | "hipGraphAddKernelNode" | "cuGraphAddKernelNode" => Self::Config { position: 4 },
            "cudaGraphAddNode" | "hipGraphAddNode" => Self::GraphNode,
            "__launchlint_launch" => Self::Stub,
            "launch_grouped" if qualifier == "khr" => Self::Grouped,
            "launch" if qualifier == "experimental" => Self::Policy,
            "launch" if matches!(qualifier, "cuda" | "cudax") => Self::Configured,
            "invoke_kernel_function" => Self::DpctModule,
            "parallel_for_work_group" => Self::Hierarchical,
            "launch" if qualifier == "kernel_launcher" => Self::DpctLauncher,
            "launch" if matches!(qualifier, "syclcompat" | "compat") => Self::SyclCompat,
            _ => return None,
        })
    }

    pub fn is_sycl(self) -> bool {
        matches!(
            self,
            Self::DpctModule
                | Self::DpctLauncher
                | Self::SyclCompat
                | Self::Hierarchical
                | Self::Grouped
                | Self::Policy
        )
    }

    /// Projects have a `cuda::launch` of their own too, so the library's is told by the words that go with it.
    fn telltales(self) -> &'static [&'static str] {
        match self {
            Self::Policy => &["launch_policy"],
            Self::Configured => &["block_dims", "distribute"],
            _ => &[],
        }
    }
}

/// Whether text that has this token may hold a launch.
pub fn is_launch_word(word: &str) -> bool {
    matches!(word, "<<<" | "nd_range" | "compute_nd_range" | "teams" | "kernel_launcher" | "syclcompat" | "compat")
        || matches!(word, "launch_grouped" | "launch_policy" | "block_dims" | "metadirective")
        || word.starts_with("\"omp t")
        || (word.len() >= "cuLaunchKernel".len() && EntryPoint::named("", word).is_some())
}

/// Whether a function that has this word is worth running, though it may hold no launch with a group size.
pub fn is_device_word(word: &str) -> bool {
    matches!(word, "__global__" | "nd_item") || is_host_device_word(word)
}

/// As [`is_device_word`], for code on the host.
pub fn is_host_device_word(word: &str) -> bool {
    matches!(word, "parallel_for" | "single_task" | "nd_launch" | "omp_set_num_teams") || asks_grid_limit(word)
}

pub fn asks_grid_limit(word: &str) -> bool {
    word == "maxGridSize"
        || ["CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_", "cudaDevAttrMaxGridDim", "hipDeviceAttributeMaxGridDim"]
            .iter()
            .any(|prefix| word.starts_with(prefix))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    Chevrons,
    Call(EntryPoint),
    NdRange,
    /// A `parallel_for` of a lambda that takes an `nd_item`, with a range that is built elsewhere.
    Submit,
    Pragma,
}

#[derive(Clone, Debug)]
pub struct Site {
    pub kind: SiteKind,
    /// The token that gave it away.
    pub marker: usize,
    pub tokens: Tokens,
}

/// Whether the OpenMP directive that opens here starts work on a device.
pub fn pragma_launches(chunk: &Chunk, mark: usize) -> bool {
    match chunk.text(mark + 1) {
        "target" => !matches!(chunk.text(mark + 2), "data" | "enter" | "exit" | "update"),
        "teams" => !(mark.saturating_sub(2)..mark).any(|end| nested_teams(chunk, chunk.partner(end)) == Some(mark)),
        _ => false,
    }
}

/// The `teams` directive right under a `target`, which is one launch with it.
pub fn nested_teams(chunk: &Chunk, target: usize) -> Option<usize> {
    let opens =
        |mark: usize, name: &str| chunk.kind(mark) == Some(Kind::Mark(Mark::Pragma)) && chunk.text(mark + 1) == name;
    let inner = chunk.after(target) + usize::from(chunk.is(chunk.after(target), b'{'));
    (opens(target, "target") && opens(inner, "teams") && pragma_launches(chunk, target)).then_some(inner)
}

pub fn find_sites(chunk: &Chunk) -> Vec<Site> {
    let site = |(marker, token): (usize, &Token)| {
        let (kind, tokens) = match token.kind() {
            Kind::Operator if token.text == "<<<" => (SiteKind::Chevrons, marker.saturating_sub(1)..marker + 1),
            Kind::Mark(Mark::Pragma) if pragma_launches(chunk, marker) => {
                (SiteKind::Pragma, marker..chunk.after(marker))
            }
            Kind::Word if token.text == "nd_range" => (SiteKind::NdRange, marker..nd_range_end(chunk, marker)?),
            Kind::Word if token.text == "parallel_for" => (SiteKind::Submit, marker..submit_end(chunk, marker)?),
            Kind::Word => {
                let entry = EntryPoint::named(chunk.text(marker.wrapping_sub(2)), &token.text)?;
                let open = chunk.after_angles(marker + 1).unwrap_or(marker + 1);
                let forwards_range = chunk.split_commas(chunk.inside(open)).len() < 2 && entry != EntryPoint::Policy;
                let has = |word: &&str| chunk.tokens.iter().any(|token| token.text == *word);
                let is_the_librarys = entry.telltales().is_empty() || entry.telltales().iter().any(has);
                if !chunk.is(open, b'(') || is_declared(&chunk.tokens, marker) || forwards_range || !is_the_librarys {
                    return None;
                }
                (SiteKind::Call(entry), marker..chunk.after(open))
            }
            _ => return None,
        };
        Some(Site { kind, marker, tokens })
    };
    chunk.tokens.iter().enumerate().filter_map(site).collect()
}

/// Whether a type stands before a name, or before its class: `int Driver::launch`
pub(super) fn is_declared(tokens: &[Token], name: usize) -> bool {
    let before = |distance: usize| tokens.get(name.wrapping_sub(distance));
    let is_type = |token: &Token| token.is_word() && !words::precedes_expression(&token.text);
    let is_qualified = before(1).is_some_and(|it| it.text == "::") && before(2).is_some_and(is_type);
    before(if is_qualified { 3 } else { 1 }).is_some_and(is_type)
}

fn submit_end(chunk: &Chunk, name: usize) -> Option<usize> {
    let open = chunk.after_angles(name + 1).unwrap_or(name + 1);
    let is_call = chunk.is(open, b'(') && matches!(chunk.text(name.wrapping_sub(1)), "." | "->" | "template");
    let head = || chunk.inside(open).take_while(|&at| !chunk.is(at, b';'));
    let has = |word: &str| head().any(|at| chunk.text(at) == word);
    (is_call && has("nd_item") && !has("nd_range")).then(|| chunk.after(open))
}

/// The end of `nd_range<N>(g, l)` or `nd_range<N> name(g, l)`, but not of a function that returns one.
fn nd_range_end(chunk: &Chunk, name: usize) -> Option<usize> {
    // The variable in `nd_range<1> nd_range{…}`
    let follows_type = matches!(chunk.text(name.wrapping_sub(1)), ">" | "nd_range");
    if follows_type && !chunk.is(name + 1, b'<') {
        return None;
    }
    let after_type = chunk.after_angles(name + 1).unwrap_or(name + 1);
    let open = after_type + usize::from(chunk.word(after_type).is_some());
    let arguments = chunk.split_commas(chunk.inside(open));
    let declares = |argument: &Tokens| {
        let last = argument.end.saturating_sub(1);
        argument.len() > 1
            && chunk.word(last).is_some()
            && (chunk.word(last - 1).is_some() || chunk.is(last - 1, b'>') && !chunk.is(last - 2, b'>'))
    };
    let function = open > after_type && (chunk.is(chunk.after(open), b'{') || arguments.iter().any(declares));
    ((chunk.is(open, b'(') || chunk.is(open, b'{')) && arguments.len() >= 2 && !function).then(|| chunk.after(open))
}
