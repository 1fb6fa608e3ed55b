//! Sizes, without any rule: within a file, by `fixtures/sizes/`, and across the files of a project.

mod common;

use std::fs;
use std::path::Path;

use common::Project;
use serde_json::Value;

fn launches(project: &Project, arguments: &str) -> Vec<Value> {
    let output = project.command(&format!("launches --format json --device nvidia {arguments}")).output().unwrap();
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["launches"].as_array().unwrap().clone()
}

/// A size in the words of a mark.
fn size(launch: &Value) -> String {
    let group = &launch["work_group"];
    let shape = |shape: &Value| shape.to_string().trim_matches(['[', ']']).trim_end_matches(",1").replace(',', "x");
    match (group["shapes"].as_array(), group["unknown"].as_str()) {
        (Some(shapes), _) => shapes.iter().map(shape).collect::<Vec<_>>().join(", "),
        (None, Some(reason)) => format!("unknown, {reason}"),
        (None, None) => format!("at most {}", group["max"]),
    }
}

fn sizes(project: &Project, arguments: &str) -> Vec<String> {
    launches(project, arguments).iter().map(size).collect()
}

#[test]
fn every_launch_has_its_marked_size() {
    let mut faults = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/sizes").read_dir().unwrap() {
        let (name, source) = entry
            .map(|entry| (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap()))
            .unwrap();
        if name == "README.md" {
            continue;
        }
        let found = launches(&Project::with(&name, &source), &name);
        for (line, text) in (1..).zip(source.lines()) {
            let listed: Vec<String> = found.iter().filter(|launch| launch["line"] == line).map(size).collect();
            let is_right = match (text.split_once("// size: "), &listed[..]) {
                (Some((_, mark)), [size]) => {
                    size == mark || mark.strip_prefix("unknown, ").is_some_and(|words| size.contains(words))
                }
                (mark, sizes) => mark.is_none() && sizes.is_empty(),
            };
            faults.extend((!is_right).then(|| format!("{name}:{line}: {} has {listed:?}", text.trim())));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

const LAUNCHER: &str = "__global__ void k() {}\nvoid run(int threads) { k<<<1, threads>>>(); }\n";

fn caller(threads: u32) -> String {
    format!("void run(int);\nint main() {{ run({threads}); }}\n")
}

#[test]
fn programs_that_share_names_get_the_same_answers_in_a_tree_as_alone() {
    let project = Project::new();
    for threads in [32, 64, 96] {
        project.write(&format!("p{threads}/run.cu"), LAUNCHER).write(&format!("p{threads}/main.cpp"), caller(threads));
    }
    assert_eq!(sizes(&project, "."), ["32", "64", "96"]);
    assert_eq!(sizes(&project, "p64"), ["64"]);
}

#[test]
fn a_library_takes_the_sizes_of_all_its_users() {
    let project = Project::with("lib/run.cu", LAUNCHER);
    project.write("app/main.cpp", caller(128)).write("bench/main.cpp", caller(512));
    assert_eq!(sizes(&project, "."), ["128, 512"]);
    assert_eq!(sizes(&project, "lib/run.cu"), ["128, 512"]);
}

#[test]
fn a_global_takes_the_writes_of_files_that_have_no_header_or_no_word_for_it() {
    let macros = "#define SET(n) opt_size = n\n#define OPTION(name, n) opt_##name = n\n";
    for writer in [
        "extern int other, opt_size;\nint main() { opt_size = 512; }",
        "#include \"../gpu/run.h\"\nint main() { SET(512); }",
        "#include \"../gpu/run.h\"\nint main() { OPTION(size, 512); }",
    ] {
        let project = Project::with("gpu/run.h", format!("extern int opt_size;\n{macros}"));
        project.write("gpu/run.cu", format!("#include \"run.h\"\nint opt_size = 64;\n{}", common::launch("opt_size")));
        assert_eq!(sizes(project.write("app/main.cpp", writer), "."), ["64, 512"], "{writer}");
    }
}

#[test]
fn a_member_takes_the_writes_of_a_file_that_does_not_name_its_class() {
    let header =
        "struct Base { Base() {} int size = 64, sizes[1] = {1}; void run(); };\nstruct Heir : Base { void grow(); };";
    let launcher = "#include \"types.h\"\nHeir* one = new Heir;\nvoid Base::run() { k<<<1, size * sizes[0]>>>(); }";
    for writer in [
        "void Heir::grow() { size = 512; }",
        "void f() { int& size = one->size; size = 512; }",
        "void f() { int* all = one->sizes; *all = 8; }",
    ] {
        let project = Project::with("types.h", format!("{header}\nextern Heir* one;\n"));
        assert_eq!(sizes(project.write("run.cu", launcher), "."), ["64"]);
        assert_ne!(
            sizes(project.write("other.cpp", format!("#include \"types.h\"\n{writer}")), "."),
            ["64"],
            "{writer}"
        );
    }
}

#[test]
fn an_extern_constant_is_not_another_units_own() {
    let project = Project::with("run.cu", format!("extern const int size;\n{}", common::launch("size")));
    project.write("shared.cpp", "extern const int size = 512;").write("own.cpp", "const int size = 64;");
    assert_eq!(sizes(&project, "."), ["512"]);
}

#[test]
fn a_caller_may_have_a_functions_name_from_a_macro() {
    for (header, defined) in
        [("#define API(f) f\n#define run lib_run", "lib_run"), ("#define API(f) lib_##f", "API(run)")]
    {
        let project = Project::with("api.h", format!("{header}\nvoid API(run)(int);\n"));
        let code = format!("void {defined}(int n) {{ k<<<1, n>>>(); }}\nvoid small() {{ {defined}(64); }}");
        project.write("run.cu", format!("#include \"api.h\"\n{code}"));
        project.write("app/main.cpp", "#include \"../api.h\"\nint main() { API(run)(512); }");
        assert_eq!(sizes(&project, "."), ["64, 512"], "{header}");
    }
}

#[test]
fn an_override_may_be_called_by_a_file_that_knows_only_the_base() {
    let project = Project::with("base.h", "struct Base { virtual void run(int) = 0; };\n");
    let class = "struct Own : Base { void run(int n) override { k<<<1, n>>>(); } };";
    project.write("own.cu", format!("#include \"base.h\"\n{class}\nvoid small() {{ Own().run(64); }}\n"));
    assert_eq!(sizes(&project, "."), ["64"]);
    project.write("user.cpp", "#include \"base.h\"\nvoid large(Base& any) { any.run(512); }\n");
    assert_eq!(sizes(&project, "."), ["64, 512"]);
}

#[test]
fn a_limit_cached_in_another_file_is_followed() {
    let project = Project::with("info.h", "struct Info { int limits[8]; };\nconst Info &info();\n");
    let fill = "Info all; cudaDeviceProp p; for (int d = 0; d < count(); ++d) all.limits[d] = p.maxThreadsPerBlock; return all;";
    project.write("info.cu", format!("#include \"info.h\"\nInfo fill() {{ {fill} }}\nconst Info &info() {{ static Info once = fill(); return once; }}\n"));
    project.write("run.cu", "#include \"info.h\"\nvoid run(int device) { k<<<1, info().limits[device]>>>(); }\n");
    assert_eq!(sizes(&project, "."), ["1024"]);
}

#[test]
fn a_header_is_found_by_nearness_and_read_with_each_includers_macros() {
    let project = Project::with("a/include/launch.cuh", "static void run() { k<<<1, THREADS>>>(); }\n");
    project.write("b/include/launch.cuh", "");
    for threads in [8, 24] {
        project.write(&format!("a/src/{threads}.cu"), format!("#define THREADS {threads}\n#include <launch.cuh>\n"));
    }
    assert_eq!(sizes(&project, "."), ["8, 24"]);
}

#[test]
fn a_macro_may_build_the_name_of_a_header() {
    let project = Project::with("tuning/large.h", "#define THREADS 512\n");
    let macros =
        "#define QUOTED(x) #x\n#define TUNING(size) QUOTED(tuning/size.h)\n#define ANGLED(size) <tuning/size.h>";
    for (file, header) in [("a.cu", "TUNING(large)"), ("b.cu", "ANGLED(large)")] {
        project.write(file, format!("{macros}\n#include {header}\n{}", common::launch("THREADS")));
    }
    assert_eq!(sizes(&project, "."), ["512", "512"]);
}

#[test]
fn a_prototype_of_c_with_no_parameters_leads_to_its_body_in_another_file() {
    let project = Project::with("main.c", "void run();\nint main() { run(512); }\n");
    let launch = "#pragma omp target teams thread_limit(threads)\n{}";
    project.write("run.c", format!("void run(int threads) {{\n{launch}\n}}\nvoid small(void) {{ run(64); }}\n"));
    assert_eq!(sizes(&project, "."), ["at most 512"]);
}

#[test]
fn compile_commands_give_each_file_its_flags() {
    let project = Project::with("run.cu", common::launch("THREADS"));
    let entry = serde_json::json!([{ "directory": project.path(""), "file": "run.cu", "command": "nvcc -DTHREADS=320 -c run.cu" }]);
    project.write("compile_commands.json", entry.to_string());
    assert_eq!(sizes(&project, "-p compile_commands.json ."), ["320"]);
}

#[test]
fn a_macro_of_the_build_gets_one_remark_and_no_finding() {
    let project = Project::with(
        "run.cu",
        common::cuda("k<<<1, WIDTH * 64>>>();\nk<<<1, min(WIDTH, 1024)>>>();\nk<<<1, WIDTH>>>();"),
    );
    let output = project.command(".").output().unwrap();
    assert_eq!(output.status.code(), Some(0));
    assert_eq!(String::from_utf8_lossy(&output.stderr).matches("-DWIDTH=").count(), 1);
}

const RANGE_HELPER: &str = "#include <sycl/sycl.hpp>
sycl::nd_range<1> tiles(int size) { return sycl::nd_range<1>(8 * size, size); }
void run(sycl::queue &q) {
  q.parallel_for(tiles(64), [=](sycl::nd_item<1> item) {});
  q.parallel_for(tiles(2048), [=](sycl::nd_item<1> item) {});
}
";

#[test]
fn a_range_from_a_helper_is_a_launch_at_each_parallel_for() {
    let project = Project::with("run.cpp", RANGE_HELPER);
    assert_eq!(sizes(&project, "."), ["64", "2048"]);
    assert_eq!(project.findings("."), ["run.cpp:5 oversized-work-group"]);
}

#[test]
fn a_comment_at_the_helper_still_covers_its_launches() {
    let covered = RANGE_HELPER.replace("size); }", "size); } // launchlint: ignore[oversized-work-group]");
    assert_eq!(Project::with("run.cpp", covered).findings("."), [""; 0]);
}

#[test]
fn a_hidden_function_has_only_the_projects_callers() {
    for (visibility, size) in [("hidden", "64"), ("default", "unknown, passed to the entry point `run` at run.cu:2")] {
        let launcher = LAUNCHER.replace("void run", &format!("__attribute__((visibility(\"{visibility}\"))) void run"));
        let project = Project::with("run.cu", launcher);
        project.write("main.cpp", caller(64));
        assert_eq!(sizes(&project, "."), [size]);
    }
}

#[test]
fn a_caller_that_only_other_devices_reach_leaves_the_size_known() {
    let launcher = "inline void go(sycl::queue &q, size_t n) {\n\
                    q.parallel_for(sycl::nd_range<1>(n, n), [=](sycl::nd_item<1>) {}); }";
    let limit = "q.get_device().get_info<sycl::info::device::max_work_group_size>()";
    let project = Project::with("go.h", launcher);
    project
        .write("b.cpp", format!("#include \"go.h\"\nvoid b(sycl::queue &q) {{ if ({limit} >= 4096) go(q, 4096); }}"));
    assert_eq!(sizes(&project, "."), ["unknown, no run on these devices reaches it"]);
    project.write("a.cpp", "#include \"go.h\"\nvoid a(sycl::queue &q) { go(q, 64); }");
    assert_eq!(sizes(&project, "."), ["64"]);
}

#[test]
fn an_overload_in_another_file_is_not_taken_for_one_in_sight() {
    let header = "struct Plan { int threads = 64; void set(int); void set(const char *) {} };\n\
                  template <class T> int width(T) { return 64; }\nint width(float);\n\
                  template <class T> int depth() { return 64; }\ntemplate <> int depth<float>();\n";
    let project = Project::with("plan.h", header);
    project.write(
        "plan.cpp",
        "#include \"plan.h\"\nvoid Plan::set(int given) { threads = given; }\n\
         int width(float) { return 256; }\ntemplate <> int depth<float>() { return 128; }\n",
    );
    project.write(
        "main.cu",
        "#include \"plan.h\"\n__global__ void k();\nint main() {\n  Plan plan;\n  plan.set(512);\n\
         k<<<1, plan.threads>>>();\n  k<<<1, width(1.f)>>>();\n  k<<<1, depth<float>()>>>();\n}\n",
    );
    assert_eq!(sizes(&project, "."), ["512", "256", "128"]);
}

#[test]
fn declarations_in_a_block_lead_to_other_files() {
    let project = Project::with("run.cu", format!("{LAUNCHER}int size = 64;\nvoid again() {{ run(size); }}\n"));
    project.write("set.cpp", "void set() { extern int size; size = 128; }\n");
    project.write("main.cpp", "int main() { void run(int); run(512); }\n");
    assert_eq!(sizes(&project, "."), ["64, 128, 512"]);
}

#[test]
fn a_weak_function_may_give_way_to_another_file() {
    let weak = "__attribute__((weak)) int size() { return 64; }\nint main() { run(size()); }\n";
    let project = Project::with("run.cu", format!("{LAUNCHER}{weak}"));
    project.write("tuned.cpp", "int size() { return 512; }\n");
    assert_eq!(sizes(&project, "."), ["64, 512"]);
}

#[test]
fn a_launch_is_listed_in_an_included_file_of_any_name() {
    let project = Project::with("run.cu", "__global__ void k();\n#include \"body.kernel\"\n");
    project.write("body.kernel", "void run() { k<<<1, 512>>>(); }\n");
    assert_eq!(sizes(&project, "."), ["512"]);
}

#[test]
fn the_linker_may_take_another_files_definition() {
    let project = Project::with("traits.h", "template <class T> struct Traits { static int size() { return 64; } };\n");
    project.write(
        "other.cu",
        "#include \"traits.h\"\nint size = 512;\ntemplate <> int Traits<int>::size() { return 512; }\n",
    );
    let head = "#include \"traits.h\"\n__attribute__((weak)) int size = 64;\ntemplate <> int Traits<int>::size();\n";
    project.write("run.cu", format!("{head}void run() {{ k<<<1, size>>>(); k<<<1, Traits<int>::size()>>>(); }}\n"));
    assert_eq!(sizes(&project, "."), ["64, 512", "512"]);
}

#[test]
fn a_namespace_is_no_part_of_a_name_with_c_linkage() {
    let launcher =
        "namespace inner { extern \"C\" void run(int n) { k<<<1, n>>>(); } }\nvoid own() { inner::run(64); }\n";
    let project = Project::with("run.cu", launcher);
    project.write("other.cu", "extern \"C\" { void run(int); }\nvoid other() { run(512); }\n");
    assert_eq!(sizes(&project, "."), ["64, 512"]);
}

#[test]
fn a_header_that_the_build_fills_in_is_read_from_its_template() {
    let template = "#undef WARPS\n#define WARPS @WARPS@\n#cmakedefine ROWS @ROWS@\n\
                    #ifndef ROWS\n#define ROWS 1\n#endif\nconstexpr int lanes = 32;\n";
    let project = Project::with("include/sizes.h.in", template);
    project.write("run.cu", "#include \"sizes.h\"\nvoid run() { k<<<1, lanes * WARPS>>>(); k<<<1, ROWS>>>(); }\n");
    assert_eq!(sizes(&project, ". -DWARPS=4"), ["128", "unknown, `ROWS` at run.cu:2 is not defined in any file found"]);
}

#[test]
fn a_writer_in_a_header_has_callers_under_other_macros() {
    let header =
        "extern int size;\ninline void set(int to) { size = to; }\n#ifdef VERBOSE\ninline void dump() {}\n#endif\n";
    let project = Project::with("size.h", header);
    project.write(
        "run.cu",
        "#include \"size.h\"\nint size = 32;\nvoid own() { set(64); }\nvoid run() { k<<<1, size>>>(); }\n",
    );
    project.write("other.cu", "#define VERBOSE\n#include \"size.h\"\nvoid other() { set(512); }\n");
    assert_eq!(sizes(&project, "."), ["32, 64, 512"]);
}

#[test]
fn a_function_that_is_cut_short_is_still_judged() {
    let source = "static void run(count_t n) {\n#ifdef OTHER\n  k<<<1, 2048>>>(1);\n#endif\n  k<<<1, n>>>(1);\n";
    Project::with("run.cu", source).run("").exits(1).prints("2048");
}

#[test]
fn another_file_may_write_a_templates_static_member() {
    let project = Project::with("tuning.h", "template <class T> struct Tuning { static inline int size = 64; };\n");
    project.write("tune.cu", "#include \"tuning.h\"\nvoid tune() { Tuning<float>::size = 512; }\n");
    project.write("run.cu", "#include \"tuning.h\"\nvoid run() { k<<<1, Tuning<float>::size>>>(); }\n");
    assert_eq!(sizes(&project, "."), ["64, 512"]);
}

#[test]
fn a_namesake_in_a_third_file_hides_no_caller_of_a_specialisation() {
    let prototype = "template <class T> void run(T *data, int size);\n";
    let body = "template <> void run<float>(float *data, int size) { k<<<1, size>>>(); }\n";
    let project = Project::with("run.cu", format!("{prototype}{body}void warm(float *data) {{ run(data, 128); }}\n"));
    project.write("user.cpp", format!("{prototype}void train(float *data) {{ run<float>(data, 2048); }}\n"));
    project.write("other.cu", "void run(float *in, float *out, int size) {}\n");
    assert_eq!(sizes(&project, "."), ["128, 2048"]);
}

#[test]
fn a_launch_inside_a_macro_past_its_limit_names_that_limit() {
    let (open, close) = ("TWICE(".repeat(24), ")".repeat(24));
    let text = format!("#define TWICE(code) code code\nvoid run() {{ {open} k<<<1, 256>>>(); {close} }}\n");
    let sizes = sizes(&Project::with("a.cu", text), ".");
    assert!(matches!(&sizes[..], [only] if only.contains("macro expansion limit")), "{sizes:?}");
}

#[test]
fn a_call_that_takes_too_much_work_hides_no_short_one_after_it() {
    let slow = "sum = sum + n + n + n + n;\n".repeat(25_000);
    let source = format!(
        "__global__ void k() {{}}\nstatic void run(int n, bool is_slow) {{\nint sum = 0;\nif (is_slow) {{\n{slow}}}\n\
         k<<<1, n>>>();\n}}\nint main() {{ run(64, true); run(2048, false); }}\n"
    );
    let project = Project::with("main.cu", source);
    assert!(sizes(&project, "main.cu")[0].contains("past the call work limit"));
    project.run("--device nvidia main.cu").exits(1).prints("2048");
}

#[test]
fn a_headers_writer_may_differ_from_unit_to_unit() {
    for (writer, own, other) in [
        ("static inline void set() { size = TO; }", "#define TO 64", "#define TO 512"),
        ("static inline void set() { size = to; }", "const int to = 64;", "const int to = 512;"),
        ("#ifdef LARGE\ninline void set() { size = 512; }\n#endif", "", "#define LARGE"),
    ] {
        let project = Project::with("size.h", format!("extern int size;\n{writer}\n"));
        project.write("run.cu", format!("{own}\n#include \"size.h\"\nint size = 64;\n{}", common::launch("size")));
        project.write("main.cpp", format!("{other}\n#include \"size.h\"\nint main() {{ set(); }}\n"));
        assert_eq!(sizes(&project, "."), ["64, 512"], "{writer}");
    }
}

#[test]
fn a_source_that_its_own_header_may_include_is_compiled_too() {
    let project = Project::with("size.h", "#pragma once\nint size();\n#ifdef INLINE\n#include \"size.cpp\"\n#endif\n");
    project.write("size.cpp", "#include \"size.h\"\nint size() { return 96; }\n");
    project.write("run.cu", format!("#include \"size.h\"\n{}", common::launch("size()")));
    assert_eq!(sizes(&project, "."), ["96"]);
}

#[test]
fn a_wrappers_call_is_listed_once_whatever_overloads_it_might_have_meant() {
    let source = "__global__ void k() {}\n\
        template <class K> static void go(K kernel, int size) { kernel<<<1, size>>>(); }\n\
        template <class K> static void go(K kernel, dim3 size) { kernel<<<1, size>>>(); }\n\
        template <class Size> static void choose(Size size) { go(k, size); }\n\
        int main() { choose(64); }\n";
    let found = launches(&Project::with("main.cu", source), "main.cu");
    let listed = Vec::from_iter(found.iter().map(|launch| format!("{}: {}", launch["line"], size(launch))));
    assert_eq!(listed, ["2: 64", "4: 64"]);
}

#[test]
fn a_call_that_only_the_linker_resolves_leaves_the_size_open() {
    for other in [
        "void go(int) asm(\"_Z3runi\");\nvoid more() { go(512); }",
        "typedef void Step(int);\nStep run;\nvoid more() { run(512); }",
    ] {
        let project = Project::with("run.cu", LAUNCHER);
        project.write("main.cpp", caller(64)).write("more.cpp", other);
        assert!(sizes(&project, ".")[0].contains("cannot be followed"), "{other}");
    }
}

#[test]
fn a_global_with_a_second_name_is_unknown() {
    let project = Project::with("run.cu", format!("int size = 64;\n{}", common::launch("size")));
    project.write("set.cpp", "extern int threads asm(\"size\");\nvoid set() { threads = 512; }");
    assert!(sizes(&project, ".")[0].starts_with("unknown"));
}

#[test]
fn a_macro_may_turn_a_headers_read_into_a_write() {
    let project = Project::with("size.h", "extern int size;\nstatic void visit() { USE(size); }\n");
    let run = format!("#define USE(x) (void)(x + 1)\n#include \"size.h\"\nint size = 64;\n{}", common::launch("size"));
    project.write("run.cu", run);
    project.write("set.cpp", "#define USE(x) x = 512\n#include \"size.h\"\nvoid set() { visit(); }");
    assert_eq!(sizes(&project, "."), ["64, 512"]);
}
