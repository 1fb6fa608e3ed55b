//! Turns the output of a device listing tool into a profile.

mod architecture;
mod clinfo;
mod device_query;
mod fields;
mod reading;
mod rocminfo;
mod sycl_ls;
#[cfg(test)]
mod tests;

pub use architecture::profile_for_target;
use reading::Reading;

#[derive(Debug)]
pub struct Imported {
    pub toml: String,
    /// What the dump lacks, and what stands in for it.
    pub remarks: Vec<String>,
}

type Reader = fn(&str) -> Vec<Reading>;

/// Each reader finds no device in another tool's output.
const READERS: [(&str, Reader); 4] = [
    ("clinfo", clinfo::read),
    ("deviceQuery", device_query::read),
    ("rocminfo", rocminfo::read),
    ("sycl-ls --verbose", sycl_ls::read),
];

/// `pick` chooses among several devices, by number from 0 or by part of the name.
pub fn import(dump: &str, pick: Option<&str>) -> Result<Imported, String> {
    let dump = anstream::adapter::strip_str(dump).to_string();
    let (tool, readings) =
        READERS.iter().map(|&(tool, read)| (tool, read(&dump))).find(|(_, readings)| !readings.is_empty()).ok_or_else(
            || format!("found no device; expected the output of one of: {}", READERS.map(|(tool, _)| tool).join(", ")),
        )?;
    let (device, remarks) = choose(&readings, pick)?.to_device(tool)?;
    Ok(Imported { toml: device.to_toml(), remarks })
}

fn choose<'a>(readings: &'a [Reading], pick: Option<&str>) -> Result<&'a Reading, String> {
    let by_number = pick.and_then(|pick| readings.get(pick.parse::<usize>().ok()?));
    let part = pick.unwrap_or_default().to_lowercase();
    let mut by_name: Vec<_> = readings.iter().filter(|reading| reading.name.to_lowercase().contains(&part)).collect();
    // Eight cards of one kind are one choice.
    by_name.dedup();
    let problem = match (by_number, by_name.as_slice(), pick) {
        (Some(reading), ..) | (None, &[reading], _) => return Ok(reading),
        (_, _, None) => "the dump holds several devices".to_owned(),
        (_, [], Some(pick)) => format!("no device matches `{pick}`"),
        (_, _, Some(pick)) => format!("several devices match `{pick}`"),
    };
    let list: Vec<_> = readings.iter().enumerate().map(|(at, reading)| format!("  {at}: {}", reading.name)).collect();
    Err(format!("{problem}; choose one with `--pick NUMBER` or `--pick NAME`:\n{}", list.join("\n")))
}
