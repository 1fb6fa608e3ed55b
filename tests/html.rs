//! What the HTML report holds. `scripts/check_html.py` tests how it behaves in a browser.

mod common;

use common::{Project, Run, cuda, launch, tiled_launch};
use serde_json::{Value, json};

/// A `<` in the data would cut it short.
fn data(run: &Run) -> Value {
    let json = run.stdout.split_once("id=\"report\">").unwrap().1.split_once('<').unwrap().0;
    serde_json::from_str(json).unwrap()
}

fn addresses(project: &Project) -> Vec<Value> {
    let page = data(&project.run("--format html"));
    page["findings"].as_array().unwrap().iter().map(|finding| finding["id"].clone()).collect()
}

#[test]
fn source_text_stays_inside_the_data() {
    let code = "k<<<1, 64>>>(\"</script><!-- {json}\")";
    let page = data(&Project::with("a.cu", cuda(&format!("{code};"))).run("launches --format html"));
    assert_eq!(page["launches"][0]["code"][0]["lines"][0], json!([3, ["", code, ";"], []]));
}

#[test]
fn paths_start_from_the_project_wherever_it_was_run() {
    let project = Project::with("src/a.cu", tiled_launch());
    project.write("include/tile.h", "#define TILE 1024\n");
    let mut command = Project::new().command("--format html -I");
    let run = Run::of(command.arg(project.path("include")).arg(project.path("src")).current_dir(std::env::temp_dir()));
    let page = data(&run);
    assert_eq!(page["command"], "launchlint --format html -I include src");
    let code = &page["findings"][0]["code"];
    assert_eq!([&code[0]["path"], &code[1]["path"]], ["src/a.cu", "include/tile.h"]);
    let name = page["project"].as_str().unwrap();
    assert!(project.path("").ends_with(name));
    assert_eq!(run.stdout.matches(name).count(), 1);
}

#[test]
fn a_finding_keeps_its_address_when_others_come_and_go() {
    let project = Project::with("a.cu", cuda("k<<<1, 2048>>>();\nk<<<2, 2048>>>();\nk<<<2, 2048>>>();"));
    let before = addresses(&project);
    assert_ne!(before[1], before[2]);
    project.write("a.cu", cuda("\n// Moved down.\n  k<<<2, 2048>>>();\n  k<<<2, 2048>>>();"));
    project.write("b.cu", launch(2048));
    assert_eq!(addresses(&project)[..2], before[1..]);
}

#[test]
fn only_checked_devices_are_listed() {
    let page = data(&Project::with("a.cu", launch(256)).run("--format html"));
    let names = Vec::from_iter(page["devices"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()));
    assert!(names.contains(&"nvidia") && !names.contains(&"amd-cdna"), "{names:?}");
    assert_eq!(page["launches"][0]["fits"], json!(vec!["fits"; names.len()]));
}

#[test]
fn findings_that_the_baseline_holds_back_are_counted() {
    let project = Project::with("a.cu", launch(2048));
    project.run("--write-baseline known.json").exits(0);
    let page = data(&project.run("--baseline known.json --format html"));
    assert_eq!((&page["known"], &page["findings"]), (&json!(1), &json!([])));
}
