//! What a launch is called on either side of a port, without the words that only say which side.

use super::Side;
use crate::source::Sources;

const FILLERS: [&str; 14] = [
    "cuda", "hip", "sycl", "dpcpp", "gpu", "device", "kernel", "kernels", "k", "functor", "run", "launch", "impl", "op",
];

pub struct Names {
    /// As it is spelled, but for case and underscores.
    pub kernel: Option<String>,
    pub tag: Option<String>,
    /// Either of those, without fillers.
    pub core: Option<String>,
    pub function: String,
    pub file: String,
}

/// `runHeatStep_2D` has `run`, `heat`, `step` and `2d`.
fn parts(name: &str) -> Vec<String> {
    let (mut parts, mut last) = (vec![String::new()], '_');
    for letter in name.chars() {
        if !letter.is_alphanumeric() || letter.is_uppercase() && last.is_lowercase() {
            parts.push(String::new());
        }
        if let Some(part) = parts.last_mut().filter(|_| letter.is_alphanumeric()) {
            part.extend(letter.to_lowercase());
        }
        last = letter;
    }
    parts
}

pub fn plain(name: &str) -> String {
    parts(name).concat()
}

fn core(name: &str) -> String {
    // The `K` of `q4_K` is no filler.
    let is_filler = |at: usize, part: &str| FILLERS.contains(&part) && (part != "k" || at == 0);
    let kept = parts(name).into_iter().enumerate().filter(|(at, part)| !is_filler(*at, part)).map(|(_, part)| part);
    Some(String::from_iter(kept)).filter(|core| !core.is_empty()).unwrap_or_else(|| plain(name))
}

impl Names {
    pub fn of(side: &Side, sources: &Sources) -> Self {
        let file = sources.path(side.listed.span.file).file_name().unwrap_or_default().to_string_lossy();
        let (kernel, tag) = (side.listed.kernel.as_deref(), side.tag.as_deref());
        Self {
            kernel: kernel.map(plain),
            tag: tag.or(kernel).map(plain),
            core: kernel.or(tag).map(core),
            function: core(&side.listed.function),
            file: core(file.split('.').next().unwrap_or_default()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_core_leaves_out_what_names_a_side() {
        assert_eq!(["runHeatStepKernel", "heat_step_sycl", "k_heat_step"].map(core), ["heatstep"; 3]);
        assert_eq!(["dequantize_q4_K", "kernel"].map(core), ["dequantizeq4k", "kernel"]);
    }
}
