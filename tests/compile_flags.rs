//! What a compilation database says of a file.

mod common;

use common::{Project, Run, cuda, launch};
use serde_json::json;

fn compiled(project: &Project, command: &str, arguments: &str) -> Run {
    let file = command.rsplit(' ').next();
    project.write("compile_commands.json", json!([{"directory": ".", "file": file, "command": command}]).to_string());
    project.run(&format!("{arguments} -p ."))
}

#[test]
fn the_compiler_settles_the_dialect_and_the_standard() {
    let choice = |test: &str| {
        format!("#if {test}\n#define B 1024\n#else\n#include <cuda_runtime.h>\n#define B 128\n#endif\n{}", launch("B"))
    };
    let project = Project::with("a.cu", choice("defined(__HIPCC__)"));
    for command in ["hipcc -x hip a.cu", "/opt/rocm/bin/hipcc a.cu", "clang++ -xhip a.cu"] {
        compiled(&project, command, "launches").prints("HIP `k`, 1024").prints("amd-cdna");
    }
    compiled(&project, "nvcc a.cu", "launches").prints("CUDA `k`, 128");
    project.write("a.cu", choice("__cplusplus >= 202002L"));
    for (flag, size) in
        [("-std=c++20", 1024), ("--std c++20", 1024), ("-std=gnu++2b", 1024), ("-std=c++17 -stdlib=libc++", 128)]
    {
        compiled(&project, &format!("nvcc {flag} a.cu"), "launches").prints(&format!("{size} work-items"));
    }
}

#[test]
fn macros_and_headers_are_heeded_however_they_are_passed() {
    let project = Project::with("a.cu", format!("#include <size.h>\n{}", launch("N")));
    project.write("one/size.h", "#define N 2048\n").write("two/size.h", "#define N 64\n");
    for command in [
        "nvcc -Xcompiler=-DN=2048 a.cu",
        "nvcc -Xcompiler -fPIC,-DN=2048 a.cu",
        "nvcc --compiler-options '-O2 -D N=2048' a.cu",
        "clang++ -Wp,-MD,deps,-DN=2048 a.cu",
        "clang++ -Xpreprocessor -DN=2048 a.cu",
        "clang++ -imacros one/size.h a.cu",
        "clang++ -idirafter one a.cu",
        "clang++ -idirafter two -isystem one a.cu",
        "clang++ --include=one/size.h a.cu",
    ] {
        assert_eq!(compiled(&project, command, "").status, 1, "{command}");
    }
}

#[test]
fn the_builds_sub_group_size_holds_unless_the_kernel_has_its_own() {
    let source = |attribute: &str| {
        format!(
            "#include <sycl/sycl.hpp>\nvoid run(sycl::queue q, float *p) {{\n\
             q.parallel_for(sycl::nd_range<1>(64, 32), [=](sycl::nd_item<1> it) {attribute} {{\n\
             p[0] = sycl::shift_group_left(it.get_sub_group(), p[1], 16); }}); }}\n"
        )
    };
    let (project, command) = (Project::with("a.cpp", source("")), "icpx -fsycl -fsycl-default-sub-group-size=32 a.cpp");
    compiled(&project, "icpx -fsycl a.cpp", "").exits(1);
    compiled(&project, command, "").exits(0);
    compiled(project.write("a.cpp", source("[[sycl::reqd_sub_group_size(16)]]")), command, "").exits(1);
}

#[test]
fn a_range_is_held_to_the_builds_type_of_ids() {
    let source = "#include <sycl/sycl.hpp>\nvoid run(sycl::queue q) { q.parallel_for(sycl::range<1>(size_t{1} << BITS), [=](sycl::id<1>) {}); }";
    let project = Project::with("a.cpp", source);
    compiled(&project, "icpx -DBITS=33 -fsycl-id-queries-range=uint a.cpp", "").exits(1).prints("limit of 4294967295");
    compiled(&project, "icpx -DBITS=31 -fsycl-id-queries-range=uint a.cpp", "").exits(0);
    compiled(&project, "icpx -DBITS=33 -fsycl-id-queries-range=size_t a.cpp", "").exits(0);
}

#[test]
fn an_active_error_is_named_with_the_macro_that_avoids_it() {
    let header =
        "#if defined(FOR_CUDA)\nstruct config { static constexpr int lanes = 32; };\n#else\n#error \"no\"\n#endif\n";
    let project = Project::with("config.h", header);
    project.write("a.cu", format!("#include \"config.h\"\n{}", cuda("k<<<1, config::lanes>>>();\nk<<<1, OTHER>>>();")));
    let run = project.run("");
    run.says("an `#error` is active (config.h:4), which hides the size of 1 launch; pass `-DFOR_CUDA`").says("-DOTHER");
    assert!(!run.stderr.contains("-Dlanes"));
    assert!(!project.write("config.h", "").run("").says("`lanes` is not declared").stderr.contains("-Dlanes"));
}

#[test]
fn a_callee_that_the_macros_leave_out_of_a_kernel_is_named_with_the_builds_macro() {
    let header = "#ifdef WITH_GPU\n__device__ void reduce(int& sum) { __syncthreads(); }\n#endif\n";
    let project = Project::with("reduce.h", header);
    let kernel = "__global__ void k() { int sum = 0; reduce(sum); }\nint main() { k<<<1, 64>>>(); }\n";
    project.write("a.cu", format!("#include <absent/library.h>\n#include \"reduce.h\"\n{kernel}"));
    project.write("CMakeLists.txt", "project(p CUDA)\nadd_executable(a a.cu)\nadd_compile_definitions(WITH_GPU)\n");
    project
        .run("")
        .says("`reduce` is defined only under `#ifdef WITH_GPU` (reduce.h:1)")
        .says("(a.cu:3), which hides code in the kernel of 1 launch; the build sets `-DWITH_GPU` at CMakeLists.txt:3");
    assert!(!project.run("-DWITH_GPU").stderr.contains("remark"));
}
