//! The profiles in `rules/devices/`.

use super::Device;

macro_rules! profiles {
    ($($name:literal),* $(,)?) => { [$(include_str!(concat!("../../rules/devices/", $name, ".toml"))),*] };
}

pub fn built_in() -> Vec<Device> {
    let texts = profiles![
        "intel-gen8",
        "intel-gen9",
        "intel-iris-xe",
        "intel-arc-a",
        "intel-meteor-lake",
        "intel-arc-b",
        "intel-panther-lake",
        "intel-max",
        "intel-cpu",
        "nvidia",
        "nvidia-cc1",
        "nvidia-cc2",
        "amd-cdna",
        "amd-cdna4",
        "amd-rdna",
        "amd-rdna4",
    ];
    texts.into_iter().map(|text| Device::from_toml(text).expect("a test loads every built-in profile")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_profile_file_is_built_in_under_its_name_and_cites_sources() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("rules/devices");
        assert_eq!(folder.read_dir().unwrap().count(), built_in().len());
        for device in built_in() {
            assert!(folder.join(format!("{}.toml", device.name)).is_file());
            assert!(!device.sources.is_empty(), "{}", device.name);
            assert_eq!(Device::from_toml(&device.to_toml()), Ok(device));
        }
    }
}
