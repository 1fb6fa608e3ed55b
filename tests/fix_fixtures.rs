//! Runs `--fix --unsafe-fixes` over `fixtures/fixes/`.
//!
//! `name.cu` must become `name.fixed.cu`, which draws no warning. `name.stays.cu` must stay as it is, and its second
//! line has something that the output says.

mod common;

use std::fs;
use std::path::Path;

use common::Project;
use rayon::prelude::*;

fn check(path: &Path) {
    let (source, extension) = (fs::read_to_string(path).unwrap(), path.extension().unwrap().to_str().unwrap());
    let mut lines = source.lines();
    let (main, devices) = (format!("main.{extension}"), lines.next().unwrap().strip_prefix("// devices: ").unwrap());
    let fixed = |source: &str| {
        let project = Project::with(&main, source);
        (project.run(&format!("--device {devices} --fix --unsafe-fixes")), project.read(&main))
    };
    let (run, text) = fixed(&source);
    if let Some(words) = lines.next().unwrap().strip_prefix("// says: ") {
        assert_eq!(text, source, "{}", path.display());
        run.exits(1).prints(words);
        return;
    }
    let expected = fs::read_to_string(path.with_extension(format!("fixed.{extension}"))).unwrap();
    assert_eq!(text, expected, "{}", path.display());
    run.exits(0);
    assert_eq!(fixed(&source.replace('\n', "\r\n")).1, expected.replace('\n', "\r\n"), "{}", path.display());
}

#[test]
fn each_fixture_is_fixed_or_left_as_it_says() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/fixes");
    let mut cases = Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    cases.retain(|path| !path.to_string_lossy().contains(".fixed."));
    assert!(!cases.is_empty());
    cases.par_iter().for_each(|path| check(path));
}
