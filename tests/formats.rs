//! The output formats.

mod common;

use common::{FORMATS, Project, Run, cuda, launch, tiled_launch};
use serde_json::json;

fn tiled() -> Project {
    let project = Project::with("my src/a.cu", tiled_launch());
    project.write("my src/tile.h", "#define TILE 1024\n");
    project
}

#[test]
fn human_shows_a_shared_cause_once() {
    let project = tiled();
    project.write("my src/b.cu", tiled_launch());
    let run = project.run("");
    run.prints("┌─ my src/a.cu:4:10").prints("#define TILE 1024").prints("my src/b.cu:4\n").says("2 warnings");
    assert_eq!(run.stdout.matches("warning[DPCT1049]").count(), 1);
    assert_eq!(project.findings("").len(), 2);
}

#[test]
fn dpct_has_one_line_per_finding() {
    let run = Project::with("a.cu", cuda("k<<<1, 1024>>>();\nk<<<1, 2048>>>();")).run("--format dpct");
    let [first, second] = run.stdout.lines().collect::<Vec<_>>()[..] else { panic!("{run:?}") };
    assert!(first.starts_with("a.cu:3:8: warning: DPCT1049:0: ") && first.ends_with('.'), "{first}");
    assert!(second.starts_with("a.cu:4:8: error: DPCT1049:1: "), "{second}");
}

#[test]
fn json_has_the_documented_fields() {
    let document = tiled().run("--format json").json();
    assert_eq!((&document["version"], &document["skipped"]), (&json!(1), &json!([])));
    let expected = json!({
        "rule": "oversized-work-group", "code": "DPCT1049", "severity": "warning", "certainty": "proven",
        "path": "my src/a.cu", "line": 4, "column": 10, "end_line": 4, "end_column": 14, "function": "run",
    });
    let finding = &document["findings"][0];
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&finding[key], value, "{key}");
    }
    assert!(finding["labels"].as_array().unwrap().iter().any(|label| label["path"] == "my src/tile.h"));
}

#[test]
fn a_label_gives_a_value_only_where_it_is_the_one_that_is_launched() {
    let label_of_step = |limit: &str| {
        let source =
            format!("void run(int n) {{ int size = 512;\nwhile (size < {limit}) size *= 2;\nk<<<1, size>>>(); }}");
        let report = Project::with("a.cu", source).run("--format json").json();
        let labels = report["findings"][0]["labels"].as_array().unwrap();
        labels.iter().find(|label| label["line"] == 2).unwrap()["message"].clone()
    };
    assert_eq!([label_of_step("2000"), label_of_step("n")], ["2048", "set here"]);
}

#[test]
fn github_puts_the_worst_first_and_appends_a_summary() {
    let project = Project::with("src/a,b.cu", cuda("k<<<1, 1024>>>();\nk<<<1, 2048>>>();"));
    project.write("summary.md", "earlier\n");
    let mut command = project.command("--format github");
    let run = Run::of(command.current_dir(project.path("src")).env("GITHUB_STEP_SUMMARY", project.path("summary.md")));
    let start = "::error file=src/a%2Cb.cu,line=4,endLine=4,col=8,endColumn=12,title=oversized-work-group (DPCT1049)::";
    assert!(run.stdout.starts_with(start) && run.stdout.lines().count() == 2, "{run:?}");
    let summary = project.read("summary.md");
    assert!(summary.starts_with("earlier\n## launchlint") && summary.contains("| `oversized-work-group` | 2 |"));
}

#[test]
fn sarif_has_what_github_requires_and_a_code_flow() {
    let log = tiled().run_in("my src", "--format sarif").json();
    let run = &log["runs"][0];
    let result = &run["results"][0];
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!((&log["version"], &rule["id"]), (&json!("2.1.0"), &result["ruleId"]));
    for required in ["shortDescription", "fullDescription", "help"] {
        assert_ne!(rule[required]["text"].as_str().unwrap(), "");
    }
    let place = json!({
        "artifactLocation": {"uri": "my%20src/a.cu"},
        "region": {"startLine": 4, "startColumn": 10, "endLine": 4, "endColumn": 14},
    });
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    let flow = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    assert!(flow.iter().any(|step| step.to_string().contains("my%20src/tile.h")));
    assert_eq!(flow.last().unwrap()["location"]["physicalLocation"], place);
}

#[test]
fn gitlab_fingerprints_are_unique_and_survive_moved_lines() {
    let report = |gap| {
        Project::with("a.cu", cuda(&format!("{gap}k<<<1, 1024>>>();\nk<<<1, 1024>>>();"))).run("--format gitlab").json()
    };
    let (issues, moved) = (report(""), report("\n\n"));
    assert_eq!(issues[0]["location"], json!({"path": "a.cu", "lines": {"begin": 3, "end": 3}}));
    assert_eq!(issues[0]["severity"], "minor");
    assert_ne!(issues[0]["fingerprint"], issues[1]["fingerprint"]);
    assert_eq!(issues[1]["fingerprint"], moved[1]["fingerprint"]);
}

#[test]
fn output_does_not_depend_on_the_thread_count() {
    let project = Project::new();
    for index in 0..24 {
        project.write(&format!("{index}/a.cu"), launch(256 << (index % 4)));
    }
    let output = |threads| Run::of(project.command("--format json").env("RAYON_NUM_THREADS", threads)).stdout;
    assert_eq!(output("1"), output("4"));
}

#[cfg(unix)]
#[test]
fn escapes_and_workflow_commands_stay_text() {
    const ACTIVE: &str = "::stop::\x1b[2J\u{202e}##[error]\r\n::stop::";
    let source = cuda(&format!("k<<<1, 1024>>>(); /* {ACTIVE} */\n// launchlint: ignore[\x1b##[]"));
    let project = Project::with(&format!("{ACTIVE}.cu"), source);
    project.write(&format!("{ACTIVE}.h"), "\0");
    project.write(&format!("{ACTIVE}.cpp"), common::sycl(&format!("{}// {ACTIVE}k();\n", common::DPCT_COMMENT)));
    let formats = FORMATS.map(|format| format!("--format {format}"));
    for arguments in formats.iter().map(String::as_str).chain(["launches", "launches --format json", "--diff"]) {
        let run = project.run(&format!("{arguments} --color always"));
        let all = run.stdout + &run.stderr;
        assert!(!["\x1b[2J", "\u{202e}", "##["].iter().any(|active| all.contains(active)), "{arguments}: {all:?}");
        let plain = anstream::adapter::strip_str(&all).to_string();
        assert!(!plain.split(['\r', '\n']).any(|line| line.trim_start().starts_with("::stop")), "{arguments}: {all:?}");
    }
}

#[test]
fn an_annotation_lies_in_a_named_file() {
    let project = Project::with("a.cu", common::tiled_launch());
    project.write("tile.h", "\n#define TILE 1024\n");
    project.run("tile.h --format github").prints("file=tile.h,line=2,").prints("(at a.cu:4:10)");
    assert_eq!(project.run("tile.h --format gitlab").json()[0]["location"]["path"], "tile.h");
    let result = &project.run("tile.h --format sarif").json()["runs"][0]["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "tile.h");
    for paths in ["", "a.cu", "a.cu tile.h"] {
        project.run(&format!("{paths} --format github")).prints("file=a.cu,line=4,");
    }
}

#[test]
fn sizes_that_only_small_default_devices_refuse_are_shown_in_brief_and_first() {
    let launches = ["2048", "1024", "1024", "512", "WIDE", "WIDE", "768"].map(|size| format!("k<<<1, {size}>>>();"));
    let project = Project::with("a.cu", format!("#define WIDE 1024\n{}", common::cuda(&launches.join("\n"))));
    let shown = project.run("").exits(1).says("1 error, 6 warnings").stdout.clone();
    let lines: Vec<_> = shown.lines().filter(|line| line.contains("[DPCT1049]") || line.contains("--device")).collect();
    let starts = ["warning[", "warning[", "warning[", "a.cu:8:8: warning[", "a.cu:10:8: warning[", "Choose", "error["];
    assert!(
        lines.len() == starts.len() && lines.iter().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{shown}"
    );
    assert!(lines[3].ends_with("; set at a.cu:1, as in 1 more place"), "{shown}");
    assert_eq!(project.findings("").len(), 7);
    let chosen = project.run("--device intel-gen9,nvidia").stdout;
    assert!(chosen.starts_with("error[") && chosen.matches("\nwarning[").count() == 5 && !chosen.contains("Choose"));
}

#[test]
fn launches_say_whether_they_can_shrink() {
    let source = "__global__ void all(int *a) { a[blockIdx.x * blockDim.x + threadIdx.x] = 0; }
        __global__ void rows(int *a) { a[blockIdx.x * 4000 + threadIdx.x] = 0; }
        void fits(int *a) { all<<<8, 128>>>(a); }
        void can(int *a) { all<<<8, 512>>>(a); }
        void cannot(int *a) { rows<<<8, 512>>>(a); }
        void unknown(int *a) { unseen<<<8, 512>>>(a); }";
    let document = Project::with("a.cu", source).run("launches --format json").json();
    let answers = document["launches"].as_array().unwrap().iter().map(|launch| launch["shrink"]["answer"].as_str());
    assert_eq!(Vec::from_iter(answers), [None, Some("can"), Some("cannot"), Some("unknown")]);
}
