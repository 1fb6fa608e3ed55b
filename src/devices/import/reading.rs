//! What a dump says about one device, and how its gaps are filled.

use crate::devices::{Device, Vendor, built_in};

#[derive(Default, PartialEq, Eq)]
pub struct Reading {
    pub name: String,
    pub vendor: Vendor,
    /// The built-in profile of the same family, which stands in for what the dump lacks.
    pub family: Option<&'static str>,
    pub max_work_group_size: Option<u64>,
    pub max_work_item_sizes: Option<[u64; 3]>,
    pub max_group_counts: Option<[u64; 3]>,
    pub sub_group_sizes: Option<Vec<u64>>,
    pub local_memory: Option<u64>,
    pub local_memory_opt_in: Option<u64>,
    pub fp64: Option<bool>,
    pub remarks: Vec<String>,
}

/// The keys that the dump left open.
#[derive(Default)]
struct Gaps {
    family: Option<Device>,
    borrowed: Vec<&'static str>,
    missing: Vec<&'static str>,
}

impl Gaps {
    fn optional<T>(&mut self, key: &'static str, read: Option<T>, of: fn(&Device) -> Option<T>) -> Option<T> {
        read.or_else(|| self.family.as_ref().and_then(of).inspect(|_| self.borrowed.push(key)))
    }

    fn required<T: Default>(&mut self, key: &'static str, read: Option<T>, of: fn(&Device) -> Option<T>) -> T {
        self.optional(key, read, of).unwrap_or_else(|| {
            self.missing.push(key);
            T::default()
        })
    }
}

impl Reading {
    /// The profile, and remarks on where it departs from the dump.
    pub fn to_device(&self, tool: &str) -> Result<(Device, Vec<String>), String> {
        let family = built_in().into_iter().find(|device| Some(device.name.as_str()) == self.family);
        let mut gaps = Gaps { family, ..Gaps::default() };
        let mut device = Device {
            name: profile_name(&self.name),
            description: self.name.clone(),
            vendor: self.vendor,
            max_work_group_size: gaps
                .required("max_work_group_size", self.max_work_group_size, |d| Some(d.max_work_group_size)),
            max_work_item_sizes: gaps
                .required("max_work_item_sizes", self.max_work_item_sizes, |d| Some(d.max_work_item_sizes)),
            max_group_counts: gaps.optional("max_group_counts", self.max_group_counts, |d| d.max_group_counts),
            max_global_size: gaps.optional("max_global_size", None, |d| d.max_global_size),
            sub_group_sizes: gaps
                .required("sub_group_sizes", self.sub_group_sizes.clone(), |d| Some(d.sub_group_sizes.clone())),
            local_memory: gaps.required("local_memory", self.local_memory, |d| Some(d.local_memory)),
            local_memory_opt_in: gaps
                .optional("local_memory_opt_in", self.local_memory_opt_in, |d| d.local_memory_opt_in),
            fp64: gaps.required("fp64", self.fp64, |d| Some(d.fp64)),
            sources: vec![format!("Imported from the output of {tool}")],
        };
        if !gaps.missing.is_empty() {
            let why: String = self.remarks.iter().map(|remark| format!(" ({remark})")).collect();
            return Err(format!(
                "the dump gives no {} for `{}`{why}; import another tool's output, or write the profile by hand",
                gaps.missing.join(", "),
                self.name
            ));
        }
        let mut remarks = self.remarks.clone();
        if let Some(family) = gaps.family.filter(|_| !gaps.borrowed.is_empty()) {
            let keys = gaps.borrowed.join(", ");
            remarks.push(format!("the dump gives no {keys}; the built-in profile `{}` stands in", family.name));
            device.sources.push(format!("Taken from the built-in profile {}: {keys}", family.name));
        }
        if device.max_group_counts.is_none() {
            remarks.push("the dump gives no max_group_counts, so group counts are not checked".to_owned());
        }
        let device = device.validated().map_err(|error| format!("the dump of `{}` is damaged: {error}", self.name))?;
        Ok((device, remarks))
    }
}

fn profile_name(product: &str) -> String {
    let plain = product.to_lowercase().replace("(r)", "").replace("(tm)", "");
    let words: Vec<_> = plain.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "imported".to_owned() } else { words.join("-") }
}
