//! `clinfo`, plain or with `--raw` or `--json`, and AMD's program of the same name.

use serde_json::Value;

use super::architecture;
use super::fields::{Field, Fields, numbers, split_lines};
use super::reading::Reading;
use crate::devices::Vendor;

// Each limit's plain label and raw key, then AMD's label where it differs.
const NAME: &[&str] = &["Device Name", "CL_DEVICE_NAME", "Name"];
const BOARD: &[&str] = &["Device Board Name (AMD)", "CL_DEVICE_BOARD_NAME_AMD", "Board name"];
const VENDOR: &[&str] = &["Device Vendor", "CL_DEVICE_VENDOR", "Vendor"];
const TYPE: &[&str] = &["Device Type", "CL_DEVICE_TYPE"];
const GROUP_SIZE: &[&str] = &["Max work group size", "CL_DEVICE_MAX_WORK_GROUP_SIZE"];
const AMD_GROUP_SIZE: &[&str] = &["Max work group size (AMD)", "CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD"];
const ITEM_SIZES: &[&str] = &["Max work item sizes", "CL_DEVICE_MAX_WORK_ITEM_SIZES"];
const SUB_GROUP_SIZES: &[&str] = &["Sub-group sizes (Intel)", "CL_DEVICE_SUB_GROUP_SIZES_INTEL"];
const WARP: &[&str] = &["Warp size (NV)", "CL_DEVICE_WARP_SIZE_NV"];
const WAVEFRONT: &[&str] = &["Wavefront width (AMD)", "CL_DEVICE_WAVEFRONT_WIDTH_AMD"];
const PREFERRED_MULTIPLE: &[&str] = &[
    "Preferred work group size multiple",
    "Preferred work group size multiple (kernel)",
    "Preferred work group size multiple (device)",
    "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE",
    "CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE",
    "Kernel Preferred work group size multiple",
];
const LOCAL_MEMORY: &[&str] = &["Local memory size", "CL_DEVICE_LOCAL_MEM_SIZE"];
const EXTENSIONS: &[&str] = &["Device Extensions", "CL_DEVICE_EXTENSIONS", "Extensions"];

pub fn read(dump: &str) -> Vec<Reading> {
    if let Ok(json) = serde_json::from_str::<Value>(dump) {
        return json_devices(&json).map(|fields| reading(Fields(&fields))).collect();
    }
    let (fields, start) = if dump.contains("CL_DEVICE_NAME") {
        (split_lines(dump.lines().filter_map(|line| Some(line.split_once(']')?.1)), " "), "CL_DEVICE_NAME")
    } else if dump.contains("Max work items[0]:") {
        (split_lines(dump.lines(), ":"), "Device Type")
    } else {
        // The devices are named again after this heading.
        let lines = dump.lines().take_while(|line| !line.contains("NULL platform behavior"));
        (split_lines(lines, "  "), "Device Name")
    };
    Fields(&fields).sections(|label| label == start).map(reading).collect()
}

fn json_devices(json: &Value) -> impl Iterator<Item = Vec<Field>> {
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let platforms = json["devices"].as_array().into_iter().flatten();
    let devices = platforms.filter_map(|platform| platform["online"].as_array()).flatten().filter_map(Value::as_object);
    devices.map(move |device| device.iter().map(|(key, value)| (key.clone(), as_text(value))).collect())
}

fn reading(fields: Fields) -> Reading {
    let name = fields.text(NAME).unwrap_or_default();
    let is_gpu = fields.text(TYPE).is_some_and(|kind| kind.contains("GPU"));
    let vendor = architecture::vendor(fields.text(VENDOR).unwrap_or_default(), is_gpu);
    let (sub_group_sizes, sub_group_remark) = sub_group_sizes(fields, vendor, is_gpu);
    let mut implied = match (vendor, compute_capability(fields)) {
        (Vendor::Nvidia, Some([major, minor])) => architecture::nvidia(major, minor),
        (Vendor::Amd, _) => {
            let wavefront = sub_group_sizes.as_ref().and_then(|sizes| sizes.last().copied());
            Reading { family: architecture::amd_family(name, wavefront), ..Reading::default() }
        }
        (Vendor::Intel, _) if !is_gpu && sub_group_sizes.is_none() => {
            Reading { family: Some("intel-cpu"), ..Reading::default() }
        }
        _ => Reading::default(),
    };
    if vendor == Vendor::Amd && fields.number(AMD_GROUP_SIZE).is_none() {
        let remark = "AMD's OpenCL reports its preferred work-group size; rocminfo gives the limit under HIP";
        implied.remarks.push(remark.to_owned());
    }
    implied.remarks.extend(sub_group_remark);
    let along = |axis| fields.number(&[&format!("Max work items[{axis}]")]);
    Reading {
        name: fields.text(BOARD).filter(|board| !board.is_empty()).unwrap_or(name).to_owned(),
        vendor,
        max_work_group_size: fields.number(AMD_GROUP_SIZE).or(fields.number(GROUP_SIZE)),
        max_work_item_sizes: fields.triple(ITEM_SIZES).or_else(|| Some([along(0)?, along(1)?, along(2)?])),
        sub_group_sizes,
        local_memory: fields.number(LOCAL_MEMORY),
        fp64: fields.has_word(EXTENSIONS, "cl_khr_fp64"),
        ..implied
    }
}

/// The sizes, and a remark where they are inferred: AMD's program and older drivers list none.
fn sub_group_sizes(fields: Fields, vendor: Vendor, is_gpu: bool) -> (Option<Vec<u64>>, Option<String>) {
    let mut listed = fields.text(SUB_GROUP_SIZES).map(numbers).unwrap_or_default();
    // PoCL lists 0 among its sizes.
    listed.retain(|&size| size > 0);
    if !listed.is_empty() {
        return (Some(listed), None);
    }
    if let Some(only) = fields.number(WARP).or(fields.number(WAVEFRONT)) {
        return (Some(vec![only]), None);
    }
    let stand_in = |what: &str| Some(format!("the dump gives no sub_group_sizes; {what}"));
    match (vendor, fields.number(PREFERRED_MULTIPLE)) {
        // Intel's compiler picks a width for each kernel, so the multiple shows only that of clinfo's own.
        (Vendor::Intel, _) if is_gpu => (Some(vec![8, 16, 32]), stand_in("the driver's usual 8, 16 and 32 stand in")),
        (Vendor::Intel, _) | (_, None) => (None, None),
        (_, Some(multiple)) => (Some(vec![multiple]), stand_in("its preferred work-group size multiple stands in")),
    }
}

fn compute_capability(fields: Fields) -> Option<[u64; 2]> {
    match fields.text(&["Compute Capability (NV)"]) {
        Some(text) => numbers(text).try_into().ok(),
        None => Some([
            fields.number(&["CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV"])?,
            fields.number(&["CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV"])?,
        ]),
    }
}
