//! `--write-baseline` and `--baseline`.

mod common;

use common::{Project, cuda, launch};

fn recorded(source: String) -> Project {
    let project = Project::with("src/a.cu", source);
    project.run("--write-baseline known.json").exits(0).says("recorded 1 finding");
    project
}

#[test]
fn only_new_findings_are_reported() {
    let project = recorded(launch(1024));
    project.run("--baseline known.json").exits(0).says("1 known finding");
    project.write("src/b.cu", launch(1024));
    assert_eq!(project.findings("--baseline known.json"), ["src/b.cu:3 oversized-work-group"]);
    project.write("src/a.cu", launch(2048));
    assert_eq!(project.findings("--baseline known.json").len(), 2);
}

#[test]
fn moved_lines_reformatting_and_the_working_directory_do_not_matter() {
    let project = recorded(launch(1024));
    project.write("src/a.cu", cuda("\n\n// moved\n\tk <<< 1,\n\t\t1024 /* wide */ >>> ( ) ;").replace('\n', "\r\n"));
    project.run_in("src", "--baseline ../known.json").exits(0);
}

#[test]
fn a_second_copy_is_new() {
    let project = recorded(launch(1024));
    project.write("src/a.cu", cuda("k<<<1, 1024>>>();\nk<<<1, 1024>>>();"));
    assert_eq!(project.findings("--baseline known.json"), ["src/a.cu:4 oversized-work-group"]);
    project.write("src/a.cu", cuda("k<<<7, 1024>>>();\nk<<<1, 1024>>>();"));
    assert_eq!(project.findings("--baseline known.json"), ["src/a.cu:3 oversized-work-group"]);
    project.write("src/a.cu", cuda("k<<<7, 1024>>>();")).run("--baseline known.json").exits(0);
}

/// Teams commit these files, so this text must stay valid.
#[test]
fn the_format_is_fixed() {
    let expected = include_str!("../fixtures/stored/baseline-with-causes.json");
    let project = with_helper(&["void one() { run(BLOCK); }"]);
    assert_eq!(project.read("known.json"), expected);
    assert!(!project.run("--baseline known.json").exits(0).stderr.contains("remark"));
}

#[test]
fn a_baseline_without_causes_excuses_what_it_did_and_asks_to_be_written_again() {
    let project = Project::with("known.json", include_str!("../fixtures/stored/baseline.json"));
    project.write("src/a.cu", include_str!("../fixtures/stored/a.cu"));
    project.run("--baseline known.json -DBLOCK=2048").exits(0).says("2 known findings").says("write it again");
    project.write("src/b.cu", launch(1024)).run("--baseline known.json").exits(1);
    project.run("--write-baseline known.json").exits(0);
}

#[test]
fn an_entry_at_a_helper_excuses_the_launches_that_take_its_range() {
    let project = Project::with("known.json", include_str!("../fixtures/stored/baseline-at-helper.json"));
    project.write("src/helper.cpp", include_str!("../fixtures/stored/helper.cpp")).run("").exits(1);
    project.run("--baseline known.json").exits(0).says("2 known findings");
}

#[test]
fn a_finding_that_got_worse_is_new_and_one_that_got_better_is_not() {
    let project = Project::with("a.cu", launch("BLOCK"));
    project.run("-DBLOCK=768 --write-baseline known.json").exits(0);
    let status = |flags: &str| project.run(&format!("--baseline known.json {flags}")).status;
    assert_eq!(
        ["-DBLOCK=2048", "-DBLOCK=1024", "-DBLOCK=768", "-DBLOCK=640", "-DBLOCK=512"].map(status),
        [1, 1, 0, 0, 0]
    );
    assert_eq!(status("-DBLOCK=768 --device intel"), 1);
    project.write("launchlint.toml", "levels = { oversized-work-group = 'error' }");
    assert_eq!(status("-DBLOCK=768"), 1);
}

#[test]
fn a_size_that_is_lowered_where_it_is_written_stays_known() {
    let project = recorded(cuda("k<<<4096 / 1024, 1024>>>();"));
    for (body, status) in
        [("k<<<4096 / 512, 512>>>();", 0), ("k<<<4096 / 2048, 2048>>>();", 1), ("other<<<8, 512>>>();", 1)]
    {
        project.write("src/a.cu", cuda(body)).run("--baseline known.json").exits(status);
    }
}

fn helper(callers: &[&str]) -> String {
    let helper = "#define BLOCK 1024\n__global__ void k() {}\nvoid run(int threads) { k<<<1, threads>>>(); }\n";
    format!("{helper}{}\n", callers.join("\n"))
}

fn with_helper(callers: &[&str]) -> Project {
    recorded(helper(callers))
}

#[test]
fn each_new_caller_of_a_helper_is_new_and_is_the_one_shown() {
    let known = ["void one() { run(BLOCK); }", "void two() { run(768); }"];
    let project = with_helper(&known);
    for added in ["void three() { run(BLOCK); }", "void three() { run(512); }", "void three() { int n = 768; run(n); }"]
    {
        project.write("src/a.cu", helper(&[known[0], known[1], added]));
        project.run("--baseline known.json").exits(1).prints(added).says("1 warning");
    }
    let status = |callers: &[&str]| project.write("src/a.cu", helper(callers)).run("--baseline known.json").status;
    assert_eq!(status(&[known[1], known[0], "void fits() { run(256); }"]), 0);
    assert_eq!(status(&[known[1]]), 0);
    assert_eq!(status(&[known[0], "void two() { run(1000); }"]), 1);
    assert_eq!(status(&[known[0], "void two() { run(768); run(768); }"]), 1);
}

#[test]
fn a_new_caller_is_new_among_many_and_in_a_hook() {
    let callers: Vec<_> = (0..20).map(|n| format!("void caller{n}() {{ run(BLOCK); }}")).collect();
    let project = with_helper(&Vec::from_iter(callers.iter().map(String::as_str)));
    project.run("--baseline known.json src/a.cu").exits(0);
    project.write("src/z.cu", "void run(int);\nvoid last() { run(1024); }\n");
    project.run("--baseline known.json").exits(1).prints("src/z.cu:2");
    project.run("--baseline known.json src/z.cu").exits(1).prints("src/z.cu:2");
}

#[test]
fn a_new_caller_is_no_new_cause_of_a_helpers_own_constant() {
    let source = "__global__ void k() {}\nvoid run(int n) { k<<<n, 1024>>>(); }\nvoid one() { run(4); }\n";
    let project = recorded(source.to_owned());
    project.write("src/a.cu", format!("{source}void two() {{ run(5); }}\n")).run("--baseline known.json").exits(0);
}

#[test]
fn only_a_baseline_or_an_empty_file_is_replaced() {
    let project = Project::with("a.cu", launch(1024));
    let report = project.write("b.cu", launch(256)).run("b.cu --format json").stdout;
    let kept = [
        ("a.cu", launch(1024)),
        ("empty.cpp", String::new()),
        ("notes.txt", "mine".into()),
        ("report.json", report),
        ("later.json", r#"{"version": 2, "findings": []}"#.into()),
    ];
    for (name, text) in kept {
        project.write(name, &text).run(&format!("--write-baseline {name} b.cu")).exits(2).says("left as it is");
        assert_eq!(project.read(name), text);
    }
    project.write("known.json", "\n").run("--write-baseline known.json").exits(0);
    project.run("--baseline known.json").exits(0);
}

#[test]
fn a_run_that_fails_writes_no_baseline() {
    let project = recorded(launch(1024));
    let before = project.read("known.json");
    project.write("src/a.cu", launch(2048)).run("--write-baseline known.json missing.cu").exits(2);
    project.run("--write-baseline new.json --device none").exits(2);
    #[cfg(target_os = "linux")]
    {
        // Not even root can read the start of this file.
        std::os::unix::fs::symlink("/proc/self/mem", project.path("unreadable.cu")).unwrap();
        project.run("--write-baseline known.json").exits(2).says("is not written");
        project.run("--write-baseline new.json").exits(2);
    }
    assert_eq!((project.read("known.json"), project.path("new.json").exists()), (before, false));
}

#[test]
fn the_config_can_name_the_baseline() {
    let project = Project::with("src/a.cu", launch(1024));
    project.write("launchlint.toml", "baseline = 'known.json'").run("").exits(2).says("--write-baseline");
    for _ in 0..2 {
        project.run("--write-baseline known.json").exits(0);
        project.run_in("src", "").exits(0);
    }
    project.run("--no-baseline").exits(1);
}

#[test]
fn a_damaged_baseline_is_a_clear_error() {
    let project = Project::with("a.cu", launch(1024));
    for damaged in ["", "<<<<<<< HEAD", r#"{"version": 1}"#, r#"{"version": 1, "findings": [{}]}"#] {
        project.write("known.json", damaged).run("--baseline known.json").exits(2).says("known.json is damaged");
    }
    project.write("known.json", r#"{"version": 2}"#).run("--baseline known.json").exits(2).says("version 2");
    project.run("--write-baseline missing/known.json").exits(2).says("cannot write");
}

#[test]
fn a_fault_in_shared_code_stays_known_in_each_back_end() {
    let swap = "inline void flip(float *part, float *data, int id) { part[id] = data[id]; data[id] = part[63 - id]; }";
    let project = Project::with("flip.h", swap);
    for (folder, kernel) in [("a", "first"), ("b", "second")] {
        let code = format!(
            "#include \"../flip.h\"
            __global__ void {kernel}(float *data) {{ __shared__ float part[64]; flip(part, data, threadIdx.x); }}
            void go(float *data, int size) {{ {kernel}<<<1, size>>>(data); }}
            void run_{kernel}(float *data) {{ go(data, 64); }}"
        );
        project.write(&format!("{folder}/main.cu"), code.replace("void go", "static void go"));
    }
    project.run("b").exits(1).prints("LL3008");
    project.run("--write-baseline known.json").exits(0);
    for part in ["a", "b"] {
        project.run(&format!("{part} --baseline known.json")).exits(0);
    }
}
