//! Commands, flags and exit statuses.

mod common;

use common::{FORMATS, Project, Run, cuda, launch, sycl, tiled_launch};

#[test]
fn a_clean_tree_prints_only_the_closing_line() {
    let run = Project::with("a.cu", launch(256)).run("");
    assert_eq!(run.exits(0).stdout, "");
    assert_eq!(run.stderr, "Checked 1 file and 1 launch (1 size known, 1 kernel read): no findings.\n");
}

#[test]
fn findings_are_counted_by_rule_and_level() {
    let project = Project::with("a.cu", cuda("k<<<1, 1024>>>();\nk<<<1, 2048>>>();"));
    project.run("check .").exits(1).says("2  oversized-work-group").says(": 1 error, 1 warning.");
    assert_eq!(project.run("--quiet").exits(1).prints("DPCT1049").stderr, "");
}

#[test]
fn the_status_follows_fail_on_in_every_format() {
    let project = Project::with("a.cu", launch(1024));
    for format in FORMATS {
        for (level, status) in [("error", 0), ("warning", 1), ("note", 1), ("never", 0)] {
            project.run(&format!("--format {format} --fail-on {level}")).exits(status);
        }
    }
}

#[test]
fn a_run_that_cannot_start_is_status_2() {
    let project = Project::with("docs/notes.txt", "");
    project.run("missing.cu").exits(2).says("missing.cu");
    project.run("docs --fail-on never").exits(2).says("sources in");
    project.run("launches docs").exits(2);
    project.run("--no-such-flag").exits(2);
    project.write("a.cu", launch(256)).run("a.cu docs").exits(0);
    project.run("-p missing.json").exits(2).says("missing.json");
}

#[test]
fn a_mistyped_name_gets_the_nearest() {
    let project = Project::with("a.cu", launch(256));
    project.run("--device intel-gen99").exits(2).says("`intel-gen9`");
    project.run("--select oversized-workgroup").exits(2).says("`oversized-work-group`");
    project.run("explain DPCT1094").exits(2).says("`DPCT1049`");
    project.run("lanches").exits(2).says("`launchlint launches`");
}

#[test]
fn devices_and_rules_are_chosen_by_flag() {
    let project = Project::with("a.cu", launch(1024));
    project.run("--device nvidia,amd").exits(0);
    project.run("--device intel-gen9").exits(1).prints("error[DPCT1049]");
    project.run("--ignore dpct1049").exits(0);
    project.run("--select lossy-float-cast").exits(0);
    project.run("--select lossy-float-cast --extend-select Oversized-Work-Group").exits(1);
    project.run("--select all").exits(1);
}

#[test]
fn compiler_flags_apply_in_order() {
    let project = Project::with("a.cu", launch("N"));
    project.run("-DN=2048").exits(1);
    project.run("-D N=2048 -UN -DN=256").exits(0);
    project.run("-DN=256 -U N -DN=2048").exits(1);
    let project = Project::with("src/a.cu", tiled_launch());
    project.write("small/tile.h", "#define TILE 256\n").write("large/tile.h", "#define TILE 2048\n");
    project.run("src -Ismall").exits(0);
    project.run("src -I large").exits(1);
}

#[test]
fn a_changed_header_is_checked_through_its_includers() {
    let project = Project::with("a.cu", tiled_launch());
    project.write("tile.h", "#define TILE 1024\n").write("launchlint.toml", "").write("other.cu", launch(1024));
    assert_eq!(project.findings("tile.h"), ["a.cu:4 oversized-work-group"]);
}

#[test]
fn a_hook_reads_untaken_arms_through_the_source_that_a_whole_run_does() {
    let header = "#ifdef GPU\ntemplate <class K> void go(K kernel, int size) { kernel<<<1, size>>>(); }\n#endif\n";
    let project = Project::with("go.h", header);
    project.write("launchlint.toml", "").write("a.cu", "#include \"go.h\"\n");
    project.write("b.cu", "#include \"go.h\"\n__global__ void k() {}\nvoid run() { go(k, 2048); }\n");
    assert_eq!(project.findings("b.cu"), project.findings("."));
    assert_eq!(project.findings("-DGPU b.cu"), ["b.cu:3 oversized-work-group"]);
}

#[test]
fn a_hook_on_a_kernel_finds_its_launch_in_another_source() {
    let project = Project::with("fill.h", "__global__ void fill(int* out);\n");
    project.write("launchlint.toml", "").write("mark.h", "__device__ void mark(int* all) { all[threadIdx.x] = 1; }\n");
    project.write(
        "fill.cu",
        "#include \"mark.h\"\n__global__ void fill(int* out) { __shared__ int all[16]; mark(all); }\n",
    );
    project.write("run.cu", "#include \"fill.h\"\nvoid run(int* out) { fill<<<1, 64>>>(out); }\n");
    for named in [".", "fill.cu", "mark.h"] {
        assert_eq!(project.findings(named), ["mark.h:1 local-memory-overrun"], "{named}");
    }
}

#[test]
fn a_source_takes_the_dialect_of_the_kernels_beside_it() {
    let kernel = "#include <hip/hip_runtime.h>\n#include \"../any.h\"\n__global__ void k() {}\n";
    let project = Project::with("any.h", "#ifdef USE_SYCL\n#include <sycl/sycl.hpp>\n#endif\n");
    project.write("hip/kernel.h", format!("{kernel}#ifdef __HIPCC__\n#define SIZE 64\n#endif\n"));
    project.write("hip/run.cpp", "#include \"kernel.h\"\nvoid run() { k<<<1, SIZE>>>(); }\n");
    project.run("launches").prints("HIP `k`, 64 work-items");
}

#[test]
fn colour_is_off_in_a_pipe_unless_asked_for() {
    let project = Project::with("a.cu", launch(1024));
    let is_coloured = |run: Run| run.stdout.contains('\x1b');
    assert!(!is_coloured(project.run("")));
    assert!(is_coloured(project.run("--color always")));
    assert!(is_coloured(Run::of(project.command("").env("CLICOLOR_FORCE", "1"))));
    assert!(!is_coloured(Run::of(project.command("").env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1"))));
}

#[test]
fn a_closed_pipe_keeps_the_status() {
    let project = Project::with("a.cu", launch(1024));
    for (arguments, status) in [("", 1), ("--format json", 1), ("launches", 0), ("completions bash", 0)] {
        let (_, writer) = std::io::pipe().unwrap();
        Run::of(project.command(arguments).stderr(writer.try_clone().unwrap()).stdout(writer)).exits(status);
    }
}

#[test]
fn launches_are_listed_with_the_devices_that_they_fit() {
    let project = Project::with("a.cu", launch(1024));
    let arguments = "launches --device intel-gen9,nvidia";
    project.run(arguments).exits(0).prints("`k`, 1024 work-items\n    too large for intel-gen9\n    fits nvidia\n");
    let listed = &project.run(&format!("{arguments} --format json")).json()["launches"][0];
    assert_eq!((&listed["api"], &listed["line"], &listed["end_line"]), (&"cuda".into(), &3.into(), &3.into()));
    assert_eq!(listed["work_group"]["shapes"], serde_json::json!([[1024, 1, 1]]));
    assert_eq!(listed["fits"], serde_json::json!({"intel-gen9": "too-large", "nvidia": "fits"}));
}

#[test]
fn compare_lists_pairs() {
    let project = Project::with("cuda/a.cu", launch(64));
    project.write("sycl/a.dp.cpp", sycl("")).write("empty/notes.txt", "");
    project
        .run("compare cuda sycl")
        .exits(0)
        .prints("cuda/a.cu:3")
        .prints("→ sycl/a.dp.cpp:3")
        .says("1 pair, 0 unpaired");
    let json = project.run("compare cuda sycl --format json").json();
    assert_eq!(json["pairs"][0]["sycl"]["work_group"]["max"], 64);
    assert_eq!(json["unpaired"], serde_json::json!([]));
    project.run("compare cuda empty").exits(2).says("empty");
}

#[test]
fn rules_and_devices_are_described() {
    let project = Project::new();
    project.run("rules").exits(0).prints("oversized-work-group").prints("DPCT1049");
    project.run("explain dpct1049").exits(0).prints("# oversized-work-group");
    project.run("devices").exits(0).prints("intel-iris-xe");
    project.run("devices intel-gen9").exits(0).prints("max_work_group_size = 256");
    project.run("completions zsh").exits(0).prints("--write-baseline");
}

#[test]
fn an_imported_dump_is_a_usable_profile() {
    let project = Project::with("dump.txt", include_str!("../fixtures/device-dumps/h100-deviceQuery.txt"));
    let profile = project.run("devices import dump.txt").stdout;
    let piped =
        Run::of(project.command("devices import -").stdin(std::fs::File::open(project.path("dump.txt")).unwrap()));
    assert_eq!(piped.exits(0).stdout, profile);
    project.write("mine.toml", profile).write("a.cu", launch(1024)).run("--device mine.toml").exits(0);
    project.run("devices import a.cu").exits(2);
}

#[test]
fn a_profile_from_the_first_release_is_read() {
    let project = Project::with("mine.toml", include_str!("../fixtures/stored/profile.toml"));
    project.write("a.cu", launch(2048)).run("--device mine.toml").exits(1).prints("(1024)");
}
