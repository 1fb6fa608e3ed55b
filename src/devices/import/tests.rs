use std::path::{Path, PathBuf};

use super::import;
use crate::devices::{Device, Vendor};
use crate::source::read_text;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/device-dumps")
}

fn dump(name: &str) -> String {
    read_text(&folder().join(name)).unwrap()
}

fn imported(dump: &str, pick: Option<&str>) -> (Device, String) {
    let imported = import(dump, pick).unwrap();
    (Device::from_toml(&imported.toml).unwrap(), imported.remarks.join("\n"))
}

fn limits(device: &Device) -> (u64, [u64; 3], &[u64], u64, bool) {
    (device.max_work_group_size, device.max_work_item_sizes, &device.sub_group_sizes, device.local_memory, device.fp64)
}

#[test]
fn the_three_forms_of_clinfo_agree() {
    let (plain, remarks) = imported(&dump("clinfo.txt"), None);
    assert_eq!(limits(&plain), (8192, [8192; 3], [4, 8, 16, 32, 64].as_slice(), 262_144, true));
    assert_eq!((plain.name.as_str(), plain.vendor), ("amd-epyc", Vendor::Intel));
    assert!(remarks.contains("max_group_counts"));
    assert_eq!(imported(&dump("clinfo-raw.txt"), None).0, plain);
    assert_eq!(imported(&dump("clinfo.json"), None).0, plain);
}

#[test]
fn pocl_on_an_amd_cpu_is_no_amd_gpu_and_has_no_size_zero() {
    let (device, _) = imported(&dump("pocl-clinfo-raw.txt"), None);
    assert_eq!((device.vendor, device.max_work_group_size, device.sub_group_sizes[0]), (Vendor::Other, 256, 1));
}

#[test]
fn clinfo_gives_each_vendors_own_limits() {
    let dump = dump("three-gpus-clinfo.txt");
    let (intel, _) = imported(&dump, Some("iris"));
    assert_eq!(limits(&intel), (512, [512; 3], [8, 16, 32].as_slice(), 65_536, false));
    assert_eq!(intel.name, "intel-iris-xe-graphics");
    let (nvidia, _) = imported(&dump, Some("3060"));
    assert_eq!(limits(&nvidia), (1024, [1024, 1024, 64], [32].as_slice(), 49_152, true));
    assert_eq!(nvidia.local_memory_opt_in, Some(101_376));
    let (amd, _) = imported(&dump, Some("2"));
    assert_eq!(limits(&amd), (1024, [1024; 3], [32].as_slice(), 65_536, true));
}

#[test]
fn several_devices_need_a_pick() {
    let dump = dump("three-gpus-clinfo.txt");
    for (pick, problem) in [(None, "several devices"), (Some("voodoo"), "no device"), (Some("r"), "several devices")] {
        let error = import(&dump, pick).unwrap_err();
        assert!(error.contains(problem) && error.contains("  1: NVIDIA GeForce RTX 3060"), "{error}");
    }
}

#[test]
fn amds_clinfo_agrees_with_the_common_one() {
    let (common, _) = imported(&dump("h100-clinfo.txt"), None);
    assert_eq!(limits(&common), (1024, [1024, 1024, 64], [32].as_slice(), 49_152, true));
    let (amds, remarks) = imported(&dump("h100-amd-clinfo.txt"), None);
    assert_eq!((limits(&amds), amds.vendor), (limits(&common), Vendor::Nvidia));
    assert!(remarks.contains("preferred work-group size multiple"), "{remarks}");
}

#[test]
fn the_preferred_multiple_is_a_wavefront_but_no_width_of_intels() {
    let of_vendor = |vendor| dump("h100-amd-clinfo.txt").replace("NVIDIA Corporation", vendor);
    let (amd, remarks) =
        imported(&of_vendor("Advanced Micro Devices, Inc.").replace("multiple:\t 32", "multiple: 64"), None);
    assert_eq!((amd.sub_group_sizes, amd.max_global_size), (vec![64], Some(u32::MAX.into())));
    assert!(remarks.contains("rocminfo gives the limit"), "{remarks}");
    assert_eq!(imported(&of_vendor("Intel(R) Corporation"), None).0.sub_group_sizes, [8, 16, 32]);
}

#[test]
fn an_older_driver_lists_no_sub_group_sizes() {
    assert_eq!(imported(&dump("pocl-3.1-clinfo.txt"), None).0.sub_group_sizes, [8]);
}

#[test]
fn identical_devices_need_no_pick() {
    let dump = dump("eight-cpus-amd-clinfo.txt");
    assert_eq!(imported(&dump, None), imported(&dump, Some("7")));
    assert_eq!(imported(&dump, Some("pthread")), imported(&dump, Some("7")));
    let one_differs = dump.replacen("Max work group size:\t\t\t\t 4096", "Max work group size: 64", 1);
    assert!(import(&one_differs, None).unwrap_err().contains("several devices"));
}

#[test]
fn sycl_ls_is_read_under_a_selector() {
    let dump = dump("sycl-ls-verbose-with-selector.txt");
    let (device, _) = imported(&dump, None);
    assert_eq!(limits(&device), (1024, [1024; 3], [16, 32].as_slice(), 131_072, true));
    assert_eq!(device.name, "intel-data-center-gpu-max-1550");
    let of = |architecture| imported(&dump.replace("intel_gpu_pvc", architecture), None).0;
    let local_memory = ["intel_gpu_arl_h", "intel_gpu_ptl_u", "amd_gpu_gfx950"].map(|name| of(name).local_memory);
    assert_eq!(local_memory, [65_536, 131_072, 163_840]);
    assert_eq!(of("amd_gpu_gfx1201").max_group_counts, Some([u32::MAX.into(), 65_536, 65_536]));
    let opt_in = ["nvidia_gpu_sm_87", "nvidia_gpu_sm_121"].map(|name| of(name).local_memory_opt_in);
    assert_eq!(opt_in, [Some(166_912), Some(101_376)]);
}

#[test]
fn device_query_new_and_old() {
    let (new, remarks) = imported(&dump("h100-deviceQuery.txt"), None);
    assert_eq!(limits(&new), (1024, [1024, 1024, 64], [32].as_slice(), 49_152, true));
    assert_eq!((new.max_group_counts, new.local_memory_opt_in), (Some([2_147_483_647, 65_535, 65_535]), Some(232_448)));
    assert!(remarks.contains("no fp64"));
    let (old, _) = imported(&dump("old-deviceQuery.txt"), None);
    assert_eq!(limits(&old), (512, [512, 512, 64], [32].as_slice(), 16_384, false));
    assert_eq!((old.max_group_counts, old.local_memory_opt_in), (Some([65_535, 65_535, 1]), None));
}

#[test]
fn rocminfo_skips_the_cpu_agent() {
    let (device, remarks) = imported(&dump("rocminfo.txt"), None);
    assert_eq!(limits(&device), (1024, [1024; 3], [64].as_slice(), 65_536, true));
    assert_eq!((device.name.as_str(), device.max_global_size), ("amd-instinct-mi210", Some(u32::MAX.into())));
    assert!(!remarks.contains("local_memory") && !remarks.contains("max_work"), "{remarks}");
}

#[test]
fn sycl_ls_borrows_from_the_profile_that_its_architecture_names() {
    let cpu = dump("sycl-ls-verbose.txt");
    let (device, remarks) = imported(&cpu, None);
    assert_eq!(device.max_work_group_size, 8192);
    assert!(remarks.contains("max_work_group_size") && remarks.contains("`intel-cpu`"));
    assert_eq!(imported(&cpu.replace("x86_64", "intel_gpu_bmg_g21"), None).0.local_memory, 131_072);
    assert_eq!(imported(&cpu.replace("x86_64", "nvidia_gpu_sm_80"), None).0.local_memory_opt_in, Some(166_912));
    let error = import(&cpu.replace("x86_64", "intel_gpu_icllp"), None).unwrap_err();
    assert!(error.contains("max_work_group_size") && error.contains("intel_gpu_icllp"), "{error}");
}

#[test]
fn a_missing_limit_is_named() {
    let error = import(&dump("clinfo.txt").replace("Local memory size", "Gone"), None).unwrap_err();
    assert!(error.contains("gives no local_memory for"), "{error}");
    assert!(import("{ \"platforms\" : [] }", None).unwrap_err().starts_with("found no device"));
}

#[test]
fn a_ci_log_reads_like_the_plain_dump() {
    for name in ["clinfo.txt", "clinfo-raw.txt", "h100-deviceQuery.txt", "rocminfo.txt", "sycl-ls-verbose.txt"] {
        let plain = dump(name);
        let logged: String =
            plain.lines().map(|line| ["2026-03-01T10:15:00.1234567Z \x1b[37m", line, "\x1b[0m\r\n"].concat()).collect();
        assert_eq!(imported(&logged, None), imported(&plain, None), "{name}");
    }
}

#[test]
fn a_dump_cut_anywhere_gives_a_valid_profile_or_an_error() {
    for entry in folder().read_dir().unwrap() {
        let whole = read_text(&entry.unwrap().path()).unwrap();
        for (cut, _) in whole.char_indices().step_by(whole.len() / 100) {
            if let Ok(imported) = import(&whole[..cut], Some("0")) {
                Device::from_toml(&imported.toml).unwrap();
            }
        }
    }
}
