//! From the names that a user gives to devices.

use std::path::Path;

use super::{Device, Targets, Vendor, built_in};
use crate::source::read_text;
use crate::suggest::nearest;

const DEFAULTS: [&str; 7] = ["intel-gen9", "intel-iris-xe", "intel-arc-a", "intel-arc-b", "intel-max", "nvidia", "amd"];

/// Each group with the vendor that it is limited to.
const GROUPS: [(&str, Option<Vendor>); 3] = [("intel", Some(Vendor::Intel)), ("amd", Some(Vendor::Amd)), ("all", None)];

/// Each name is a built-in profile, a group, or a profile's file relative to `base`. No names gives the defaults.
pub fn resolve(names: &[String], base: &Path) -> Result<Targets, String> {
    let (known, named) = (built_in(), !names.is_empty());
    let names = if named { names.iter().map(String::as_str).collect() } else { DEFAULTS.to_vec() };
    let mut devices: Vec<Device> = Vec::new();
    for name in names {
        for device in look_up(name.trim(), &known, base)? {
            match devices.iter().find(|earlier| earlier.name == device.name) {
                None => devices.push(device),
                Some(earlier) if *earlier == device => {}
                Some(_) => return Err(format!("two different profiles are named `{}`; rename one", device.name)),
            }
        }
    }
    Ok(Targets { devices, named, large_inputs: false })
}

fn look_up(name: &str, known: &[Device], base: &Path) -> Result<Vec<Device>, String> {
    if let Some(device) = known.iter().find(|device| device.name.eq_ignore_ascii_case(name)) {
        return Ok(vec![device.clone()]);
    }
    if let Some((_, vendor)) = GROUPS.iter().find(|(group, _)| group.eq_ignore_ascii_case(name)) {
        return Ok(known.iter().filter(|device| vendor.is_none_or(|only| only == device.vendor)).cloned().collect());
    }
    let path = base.join(name);
    if path.is_file() || name.ends_with(".toml") || name.contains(std::path::is_separator) {
        let device = read_text(&path).map_err(|error| error.to_string()).and_then(|text| Device::from_toml(&text));
        return device.map(|device| vec![device]).map_err(|error| format!("device profile {name}: {error}"));
    }
    let names = known.iter().map(|device| device.name.as_str()).chain(GROUPS.map(|(group, _)| group));
    Err(match nearest(name, names) {
        Some(near) => format!("unknown device `{name}`; did you mean `{near}`?"),
        None => format!("unknown device `{name}`; `launchlint devices` lists the built-in ones"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_of(names: &[&str], base: &Path) -> Result<Vec<String>, String> {
        let names: Vec<_> = names.iter().map(|&name| name.to_owned()).collect();
        Ok(resolve(&names, base)?.devices.into_iter().map(|device| device.name).collect())
    }

    #[test]
    fn no_names_gives_the_defaults() {
        assert!(!resolve(&[], Path::new("")).unwrap().named);
        assert_eq!(names_of(&[], Path::new("")).unwrap()[4..7], ["intel-max", "nvidia", "amd-cdna"]);
    }

    #[test]
    fn groups_expand_without_repeats() {
        let base = Path::new("");
        let expected = ["amd-rdna", "amd-cdna", "amd-cdna4", "amd-rdna4", "nvidia"];
        assert_eq!(names_of(&["amd-rdna", "AMD", "nvidia"], base).unwrap(), expected);
        assert_eq!(names_of(&["intel"], base).unwrap().len(), 9);
        assert_eq!(names_of(&["intel", "all"], base).unwrap().len(), built_in().len());
    }

    #[test]
    fn a_mistyped_name_gets_the_nearest() {
        assert!(names_of(&["intel-irisxe"], Path::new("")).unwrap_err().contains("`intel-iris-xe`?"));
    }

    #[test]
    fn a_file_is_read_relative_to_the_base() {
        let folder = tempfile::tempdir().unwrap();
        let changed = Device { local_memory: 1024, ..built_in().remove(0) };
        let text = format!("\u{feff}{}", changed.to_toml().replace('\n', "\r\n"));
        std::fs::write(folder.path().join("lab.toml"), text).unwrap();
        assert_eq!(names_of(&["lab.toml", "./lab.toml"], folder.path()).unwrap(), ["intel-gen8"]);
        assert!(names_of(&["lab.toml", "intel"], folder.path()).unwrap_err().contains("two different profiles"));
        assert!(names_of(&["gone.toml"], folder.path()).unwrap_err().starts_with("device profile gone.toml"));
    }
}
