//! `sycl-ls --verbose`. It prints no size limits, so they come from the profile that its architecture names.

use super::architecture;
use super::fields::{Fields, numbers, split_lines};
use super::reading::Reading;

pub fn read(dump: &str) -> Vec<Reading> {
    let dump = dump.replace("info::device::", "");
    let fields = split_lines(dump.lines(), ":");
    // Under `ONEAPI_DEVICE_SELECTOR` a device has no heading, so its first field starts it.
    let is_own_output = dump.contains("Platform [#") || dump.contains("Device [#");
    Fields(&fields).sections(|label| is_own_output && label == "Type").map(reading).collect()
}

fn reading(fields: Fields) -> Reading {
    let named = fields.text(&["Architecture"]).unwrap_or("unknown");
    let implied = architecture::of_dpcpp_name(named);
    Reading {
        name: fields.text(&["Name"]).unwrap_or_default().to_owned(),
        vendor: architecture::vendor(
            fields.text(&["Vendor"]).unwrap_or_default(),
            fields.text(&["Type"]) == Some("gpu"),
        ),
        sub_group_sizes: fields.text(&["sub_group_sizes"]).map(numbers).filter(|sizes| !sizes.is_empty()),
        fp64: fields.has_word(&["Aspects"], "fp64"),
        remarks: Vec::from_iter(
            implied.family.is_none().then(|| format!("its architecture, {named}, has no built-in profile")),
        ),
        ..implied
    }
}
