//! What a vendor's or an architecture's name tells about a device.

use super::reading::Reading;
use crate::devices::Vendor;

/// A CPU of AMD's has none of the launch rules of its GPUs.
pub fn vendor(name: &str, is_gpu: bool) -> Vendor {
    match name {
        _ if name.contains("Intel") => Vendor::Intel,
        _ if is_gpu && name.contains("NVIDIA") => Vendor::Nvidia,
        _ if is_gpu && (name.contains("AMD") || name.contains("Advanced Micro")) => Vendor::Amd,
        _ => Vendor::Other,
    }
}

/// What follows from a compute capability. The opt-in figures are from NVIDIA/cccl's `arch_traits.h`.
pub fn nvidia(major: u64, minor: u64) -> Reading {
    let family = match major {
        1 => "nvidia-cc1",
        2 => "nvidia-cc2",
        _ => "nvidia",
    };
    let local_memory_opt_in = match (major, minor) {
        (3..=6, _) => Some(49_152),
        (7, 0) => Some(98_304),
        (7, 5) => Some(65_536),
        (8, 0 | 7) => Some(166_912),
        (8, 6 | 8 | 9) | (12, 0 | 1) => Some(101_376),
        (9 | 10, 0) => Some(232_448),
        _ => None,
    };
    Reading { family: Some(family), local_memory_opt_in, ..Reading::default() }
}

/// The built-in profile for an AMD target such as `gfx90a` or `gfx942:sramecc+:xnack-`. For a chip that no profile
/// names, the wavefront picks the nearest.
pub fn amd_family(target: &str, wavefront: Option<u64>) -> Option<&'static str> {
    match target.split(':').next()? {
        "gfx908" | "gfx90a" | "gfx940" | "gfx941" | "gfx942" => Some("amd-cdna"),
        "gfx950" => Some("amd-cdna4"),
        chip if chip.starts_with("gfx103") || chip.starts_with("gfx11") => Some("amd-rdna"),
        chip if chip.starts_with("gfx120") => Some("amd-rdna4"),
        _ => wavefront.map(|lanes| if lanes == 64 { "amd-cdna" } else { "amd-rdna" }),
    }
}

/// What follows from a name in DPC++'s `device_architecture.def`.
pub fn of_dpcpp_name(name: &str) -> Reading {
    if let Some(sm) =
        name.strip_prefix("nvidia_gpu_sm_").and_then(|sm| sm.trim_end_matches(['a', 'f']).parse::<u64>().ok())
    {
        return nvidia(sm / 10, sm % 10);
    }
    let family = match name.split_once("_gpu_") {
        Some(("amd", target)) => amd_family(target, None),
        Some(("intel", chip)) => intel_family(chip),
        _ => (name == "x86_64" || name.starts_with("intel_cpu_")).then_some("intel-cpu"),
    };
    Reading { family, ..Reading::default() }
}

/// The built-in profile for a value of `-fsycl-targets`, `-device` or `--offload-arch`.
pub fn profile_for_target(target: &str) -> Option<&'static str> {
    let target = target.replace('-', "_");
    match target.as_str() {
        "spir64_x86_64" => Some("intel-cpu"),
        _ if target.starts_with("nvptx") || target.starts_with("sm_") => Some("nvidia"),
        _ if target.starts_with("ats_m") => Some("intel-arc-a"),
        _ => of_dpcpp_name(&target).family.or_else(|| amd_family(&target, None)).or_else(|| intel_family(&target)),
    }
}

fn intel_family(chip: &str) -> Option<&'static str> {
    match chip.split('_').next()? {
        "bdw" => Some("intel-gen8"),
        "skl" | "kbl" | "cfl" | "whl" | "aml" | "cml" => Some("intel-gen9"),
        "tgllp" | "tgl" | "rkl" | "adl" | "rpl" | "dg1" => Some("intel-iris-xe"),
        "acm" | "dg2" => Some("intel-arc-a"),
        "mtl" | "arl" => Some("intel-meteor-lake"),
        "bmg" | "lnl" => Some("intel-arc-b"),
        "ptl" => Some("intel-panther-lake"),
        "pvc" => Some("intel-max"),
        _ => None,
    }
}
