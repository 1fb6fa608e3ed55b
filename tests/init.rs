//! `launchlint init`, and the parts of the config and the remarks that come from a project's build.

mod common;

use common::{Project, launch};

fn sizes(project: &Project) -> Vec<Option<u64>> {
    let listed = project.run("launches --format json").json();
    listed["launches"].as_array().unwrap().iter().map(|launch| launch["work_group"]["max"].as_u64()).collect()
}

#[test]
fn each_kind_of_build_file_gives_its_macro_with_the_place() {
    for (file, text) in [
        ("CMakeLists.txt", "set(WIDE 96)\nadd_compile_definitions(LANES=${WIDE})\n"),
        ("Makefile", "WIDE ?= 96\nCXXFLAGS += -DLANES=$(WIDE)\n"),
        ("setup.py", "import setuptools\nflags = ['-O2', '-DLANES=96']\n"),
    ] {
        let project = Project::with("a.cu", launch("LANES"));
        project.write(file, text).run("").says(&format!("{file}:2")).says("launchlint init");
        project.run("init").exits(0).prints("Before: 1 launch (0 sizes known").prints("After:  1 launch (1 size known");
        assert!(project.read("launchlint.toml").contains(&format!("{file}:2")));
        assert_eq!(sizes(&project), [Some(96)]);
    }
}

#[test]
fn it_turns_on_the_code_that_the_macros_leave_out() {
    for (file, text) in [
        ("config.h.cmake.in", "#cmakedefine WITH_GPU 1\n"),
        ("config.h.in", "#undef WITH_GPU\n"),
        ("build/gpu.py", "def flags():\n    return ['-DWITH_GPU']\n"),
    ] {
        let project = Project::with("run.h", "#ifdef WITH_GPU\n#define RUN(n) k<<<1, n>>>()\n#endif\n");
        project.write("a.cu", format!("#include \"run.h\"\n{}", launch(64)));
        project.write("b.cu", format!("#include \"run.h\"\n{}", common::cuda("RUN(96);")));
        assert_eq!(sizes(&project), [Some(64), None]);
        project.write(file, text).run("init").exits(0);
        assert_eq!(sizes(&project), [Some(64), Some(96)], "{file}");
    }
}

#[test]
fn it_overwrites_nothing() {
    let project = Project::with("a.cu", launch(64));
    project.write("launchlint.toml", "# ours\n").run("init").exits(2).says("is here already");
    assert_eq!(project.read("launchlint.toml"), "# ours\n");
}

#[test]
fn each_folder_gets_the_macros_of_its_own_script() {
    let project = Project::with("CMakeLists.txt", "add_subdirectory(one)\nadd_subdirectory(two)\n");
    for (folder, size) in [("one", 32), ("two", 160)] {
        project.write(&format!("{folder}/a.cu"), launch("LANES"));
        project.write(&format!("{folder}/CMakeLists.txt"), format!("add_compile_definitions(LANES={size})\n"));
    }
    project.run("init").exits(0);
    assert_eq!(sizes(&project), [Some(32), Some(160)]);
}

#[test]
fn the_builds_targets_become_the_devices() {
    let project = Project::with("a.cu", launch(512));
    project.run("").exits(1);
    project.write("Makefile", "FLAGS = -fsycl -fsycl-targets=intel_gpu_pvc\n").run("init").exits(0);
    assert!(project.read("launchlint.toml").contains("\"intel-max\""));
    project.run("").exits(0);
}

#[test]
fn an_optional_back_end_does_not_hide_the_devices_that_sycl_runs_on() {
    for (state, is_chosen) in [("OFF", false), ("ON", true)] {
        let project = Project::with("a.cpp", common::sycl(""));
        let flags = "add_compile_options(-fsycl-targets=nvptx64-nvidia-cuda)";
        project.write("CMakeLists.txt", format!("option(NV \"\" {state})\nif(NV)\n{flags}\nendif()\n"));
        project.run("init").exits(0);
        assert_eq!(project.read("launchlint.toml").contains("\ndevices = ["), is_chosen);
    }
}

#[test]
fn a_back_end_has_its_own_macros_and_the_command_line_wins() {
    let project = Project::with("a.cu", launch("LANES"));
    project.write("b.hip", launch("LANES"));
    project.write("launchlint.toml", "defines = [\"LANES=32\"]\n[back-ends.hip]\ndefines = [\"LANES=64\"]\n");
    assert_eq!(sizes(&project), [Some(32), Some(64)]);
    assert_eq!(project.findings("-DLANES=2048").len(), 2);
}

#[test]
fn a_database_without_the_gpu_sources_gets_a_remark() {
    let project = Project::with("a.cu", launch(64));
    let entry = serde_json::json!([{ "directory": project.path(""), "file": "b.cpp", "command": "c++ -c b.cpp" }]);
    project.write("b.cpp", "").write("compile_commands.json", entry.to_string());
    project.run("-p compile_commands.json").says("covers none of the GPU sources, such as a.cu");
}

#[test]
fn a_build_that_lifts_the_limit_on_ranges_is_heeded() {
    let project = Project::with("a.cpp", common::sycl("").replace("(64, 64)", "(1ull << 32, 64)"));
    assert_eq!(project.findings(""), ["a.cpp:3 oversized-grid"]);
    project.write("CMakeLists.txt", "list(APPEND FLAGS -fno-sycl-id-queries-fit-in-int)\n").run("init").exits(0);
    assert_eq!(project.findings(""), [""; 0]);
}

#[test]
fn a_switch_that_every_back_end_needs_is_turned_on() {
    let project = Project::with("CMakeLists.txt", "option(GPU \"\" OFF)\nif(GPU)\n");
    let switches = "add_definitions(-DUSE_GPU -DUSE_CUDA -DUSE_SYCL)\nendif()\n";
    project.write("CMakeLists.txt", project.read("CMakeLists.txt") + switches);
    project.write(
        "gpu.h",
        "#ifdef USE_GPU\nconstexpr int LANES = 96;\n#if defined(USE_CUDA) || defined(USE_SYCL)\n__global__ void k();\n\
         #endif\n#ifdef USE_SYCL\nsycl::queue a, b(sycl::gpu_selector_v); sycl::event c, d(sycl::event{});\n#endif\n#endif\n\
         #ifdef USE_SYCL\nsycl::device e; sycl::context f;\n#endif\n",
    );
    project.write("a.cu", format!("#include \"gpu.h\"\n{}", launch("LANES"))).run("init").exits(0);
    assert_eq!(sizes(&project), [Some(96)]);
}
