//! `rocminfo`. An agent's own values come first; `ISA Info` repeats the labels.

use super::architecture;
use super::fields::{Fields, numbers, split_lines};
use super::reading::Reading;
use crate::devices::Vendor;

pub fn read(dump: &str) -> Vec<Reading> {
    let fields = split_lines(dump.lines(), ":");
    let agents = Fields(&fields).sections(|label| label.starts_with("Agent "));
    agents.filter(|agent| agent.text(&["Device Type"]) == Some("GPU")).map(reading).collect()
}

fn reading(agent: Fields) -> Reading {
    let product = agent.text(&["Marketing Name"]).filter(|name| !name.is_empty());
    let wavefront = agent.number(&["Wavefront Size"]);
    let group_pool = agent.sections(|label| label == "Segment").find(|pool| pool.text(&["Segment"]) == Some("GROUP"));
    // The grid lines are passed over: they count work-items in old releases and groups in new ones.
    Reading {
        name: product.or(agent.text(&["Name"])).unwrap_or_default().to_owned(),
        vendor: Vendor::Amd,
        family: architecture::amd_family(agent.text(&["Name"]).unwrap_or_default(), wavefront),
        max_work_group_size: agent.number(&["Workgroup Max Size"]),
        max_work_item_sizes: axes_under(agent, "Workgroup Max Size per Dimension"),
        sub_group_sizes: wavefront.map(|size| vec![size]),
        local_memory: group_pool.and_then(|pool| pool.number(&["Size"])?.checked_mul(1024)),
        ..Reading::default()
    }
}

/// Reads three lines like `x  1024(0x400)`. They have no colon, so the number is in the label.
fn axes_under(agent: Fields, heading: &str) -> Option<[u64; 3]> {
    let rows = agent.sections(|label| label == heading).next()?.0.get(1..4)?;
    let sizes = rows.iter().zip(["x ", "y ", "z "]).filter_map(|((row, _), axis)| row.strip_prefix(axis));
    sizes.filter_map(|size| numbers(size).first().copied()).collect::<Vec<_>>().try_into().ok()
}
