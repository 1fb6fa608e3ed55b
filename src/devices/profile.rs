//! A device's limits, and their TOML form.

use crate::order::Order;
use serde::{Deserialize, Serialize};

/// Of the file format. A change that older files would not survive takes a new number, and keeps a reader for the old.
const VERSION: i64 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    Intel,
    Nvidia,
    Amd,
    #[default]
    Other,
}

/// Triples are in x, y, z order. A limit that the device does not have is `None`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Device {
    pub name: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub vendor: Vendor,
    pub max_work_group_size: u64,
    pub max_work_item_sizes: [u64; 3],
    pub max_group_counts: Option<[u64; 3]>,
    /// Groups × work-items along one axis.
    pub max_global_size: Option<u64>,
    /// Ascending, never empty.
    pub sub_group_sizes: Vec<u64>,
    pub local_memory: u64,
    /// The most that a CUDA kernel can opt in to, and that DPC++ opts in to by itself.
    pub local_memory_opt_in: Option<u64>,
    pub fp64: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<String>,
}

impl Device {
    pub fn from_toml(text: &str) -> Result<Self, String> {
        let one_line = |error: toml::de::Error| error.to_string().trim_end().replace("\nin `", " in `");
        let mut table: toml::Table = text.parse().map_err(one_line)?;
        match table.remove("version") {
            Some(toml::Value::Integer(VERSION)) => table.try_into::<Self>().map_err(one_line)?.validated(),
            Some(other) => {
                Err(format!("profile version {other} is not known; this launchlint reads version {VERSION}"))
            }
            None => Err(format!("`version` is missing; write `version = {VERSION}`")),
        }
    }

    pub fn to_toml(&self) -> String {
        #[derive(Serialize)]
        struct Sourced<'a> {
            sources: &'a [String],
        }
        // Triples read best on one line, and sources on a line each.
        let limits = toml::to_string(&Self { sources: Vec::new(), ..self.clone() });
        let sources = toml::to_string_pretty(&Sourced { sources: &self.sources });
        let [limits, sources] = [limits, sources].map(|text| text.expect("validated limits fit TOML's integers"));
        format!("version = {VERSION}\n{limits}{sources}")
    }

    /// Establishes what the rules rely on.
    pub(super) fn validated(mut self) -> Result<Self, String> {
        if self.name.is_empty() || !self.name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
            return Err("`name` must be made of letters, digits, `-`, `_` and `.`".to_owned());
        }
        let limits: [(&str, &[u64]); 7] = [
            ("max_work_group_size", &[self.max_work_group_size]),
            ("max_work_item_sizes", &self.max_work_item_sizes),
            ("max_group_counts", self.max_group_counts.as_slice().as_flattened()),
            ("max_global_size", self.max_global_size.as_slice()),
            ("sub_group_sizes", &self.sub_group_sizes),
            ("local_memory", &[self.local_memory]),
            ("local_memory_opt_in", self.local_memory_opt_in.as_slice()),
        ];
        let allowed = 1..=i64::MAX.unsigned_abs();
        if let Some((key, _)) = limits.iter().find(|(_, values)| !values.iter().all(|value| allowed.contains(value))) {
            return Err(format!("`{key}` must be from 1 to {}", allowed.end()));
        }
        if self.sub_group_sizes.is_empty() {
            return Err("`sub_group_sizes` must hold at least one size".to_owned());
        }
        if self.local_memory_opt_in.is_some_and(|opt_in| opt_in < self.local_memory) {
            return Err("`local_memory_opt_in` must not be below `local_memory`".to_owned());
        }
        self.sub_group_sizes.order();
        self.sub_group_sizes.dedup();
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Users keep files like this one, so it must load in every later release.
    const VERSION_1: &str = "version = 1\nname = 'lab'\nmax_work_group_size = 256\n\
        max_work_item_sizes = [256, 256, 64]\nsub_group_sizes = [32, 16, 32]\nlocal_memory = 32768\nfp64 = false\n";

    #[test]
    fn a_minimal_profile_loads_and_survives_a_round_trip() {
        let device = Device::from_toml(VERSION_1).unwrap();
        assert_eq!((device.vendor, device.sub_group_sizes.as_slice()), (Vendor::Other, [16, 32].as_slice()));
        assert_eq!(Device::from_toml(&device.to_toml()), Ok(device));
    }

    #[test]
    fn a_faulty_profile_names_its_key() {
        for (from, to, named) in [
            ("version = 1", "", "`version` is missing"),
            ("version = 1", "version = 2", "version 2"),
            ("'lab'", "'a,b'", "`name`"),
            ("size = 256", "size = 0", "`max_work_group_size`"),
            ("size = 256", "size = -1", "`max_work_group_size`"),
            ("[256, 256, 64]", "[256, 256]", "`max_work_item_sizes`"),
            ("[32, 16, 32]", "[]", "`sub_group_sizes`"),
            ("fp64 = false", "", "`fp64`"),
            ("fp64 = false", "fp64 = false\nfp16 = true", "`fp16`"),
            ("fp64 = false", "fp64 = false\nlocal_memory_opt_in = 1", "`local_memory_opt_in`"),
        ] {
            let error = Device::from_toml(&VERSION_1.replace(from, to)).unwrap_err();
            assert!(error.contains(named), "{to}: {error}");
        }
    }
}
