//! The stubs that stand for libraries: ours, and the user's own.

mod common;

use common::Project;

fn largest_sizes(project: &Project) -> Vec<Option<u64>> {
    let listed = project.run("launches --format json --device nvidia").json();
    listed["launches"].as_array().unwrap().iter().map(|launch| launch["work_group"]["max"].as_u64()).collect()
}

/// The manual's examples, by the file that each one's first line names.
fn manuals_project() -> Project {
    let (project, page) = (Project::new(), include_str!("../docs/stubs.md").replace("\r\n", "\n"));
    for (_, example) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        project.write(example.lines().next().unwrap().trim_start_matches(['/', '#', ' ']), example);
    }
    project
}

#[test]
fn the_manuals_stubs_give_a_limit_an_assertion_and_a_launch() {
    let project = manuals_project();
    assert_eq!(largest_sizes(&project), [Some(1024), Some(512)]);
    assert_eq!(project.findings("--device intel-max"), [""; 0]);
    assert_eq!(project.findings("--device intel-gen9"), ["scale.cu:10 oversized-work-group"]);
}

#[test]
fn a_stub_wins_over_a_body_in_the_project() {
    let project = Project::with("a.cu", format!("int pick() {{ return 2048; }}\n{}", common::launch("pick()")));
    assert_eq!(largest_sizes(&project), [Some(2048)]);
    project.write("launchlint.toml", "stubs = [\"own\"]").write("own/pick.h", "int pick() { return 96; }");
    assert_eq!(largest_sizes(&project), [Some(96)]);
}

#[test]
fn a_stub_that_does_not_parse_is_refused_with_its_place() {
    let project = Project::with("a.cu", common::launch(64));
    project.write("launchlint.toml", "stubs = [\"own\"]").write("own/notes.txt", "");
    project.run("").exits(2).says("no stub headers in");
    project.write("own/pick.h", "int fine();\nint pick() { return 1 + ; }\n");
    project.run("").exits(2).says("own/pick.h:2:").says("does not parse");
}

#[test]
fn a_tensors_size_is_input() {
    let source = |guard: &str| {
        format!(
            "#include <torch/extension.h>\n__global__ void k() {{}}
            void norm(torch::Tensor x) {{ int width = x.size(1); {guard} k<<<1, width>>>(); }}
            PYBIND11_MODULE(ops, m) {{ m.def(\"norm\", &norm); }}"
        )
    };
    assert_eq!(Project::with("a.cu", source("")).findings("--device nvidia"), ["a.cu:3 oversized-work-group"]);
    assert_eq!(
        Project::with("a.cu", source("TORCH_CHECK(width <= 1024, \"wide\");")).findings("--device nvidia"),
        [""; 0]
    );
}
