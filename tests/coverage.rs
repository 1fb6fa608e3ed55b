//! What a run says of the code that it could not check, and of code that is never built.

mod common;

use common::{DPCT_COMMENT, Project, cuda, launch, sycl};
use serde_json::Value;

fn kernel_unread(source: &str) -> Vec<Value> {
    let listed = Project::with("a.cu", source).run("launches --format json").json();
    listed["launches"].as_array().unwrap().iter().map(|launch| launch.get("kernel_unread").unwrap().clone()).collect()
}

#[test]
fn a_kernel_that_was_not_read_says_why() {
    assert_eq!(kernel_unread(&launch(64)), [Value::Null]);
    let long = "*p += 1;".repeat(9000);
    for (kernel, why) in [
        ("__global__ void k(int *p);", "no body was found for the kernel at a.cu:2"),
        ("__device__ int far(); __global__ void k(int *p) { *p = far(); }", "the call of `far` at a.cu:1"),
        ("__global__ void k(int *p) { *p = 1 + + / 2; }", "a.cu:1 could not be parsed"),
        (&format!("__global__ void k(int *p) {{ {long} }}"), "kernel work limit"),
    ] {
        let unread = kernel_unread(&format!("{kernel}\nvoid run(int *p) {{ k<<<1, 64>>>(p); }}"));
        assert!(unread[0].as_str().is_some_and(|text| text.contains(why)), "{unread:?}");
    }
}

#[test]
fn a_kernel_from_a_table_past_the_limit_is_not_said_to_lack_a_body() {
    let table = format!("void (*table[])() = {{ {} }};", "k, ".repeat(200));
    let unread =
        kernel_unread(&format!("__global__ void k() {{}} {table} void run(int i) {{ table[i]<<<1, 64>>>(); }}"));
    assert_eq!(unread, ["the callee at a.cu:1 is not known"]);
}

#[test]
fn check_and_launches_close_with_the_same_counts() {
    let source = "template <class F> __global__ void k(F f) { f(); }\n__global__ void one() {}\n\
        template <class K> void go(K kernel, int n) { kernel<<<1, n>>>(); }\n\
        template <int N> void each(int m) { go(one, N); k<<<m, 64>>>(UNSEEN); }\n\
        int main() { each<64>(1); each<128>(2); }\n";
    let project = Project::with("a.cu", source);
    let coverage = "Checked 1 file and 3 launches (3 sizes known, 2 kernels read)";
    project.run("").says(coverage);
    project.run("launches").says(coverage).prints("kernel not read to its end: the callee at a.cu:1");
}

#[test]
fn ci_can_fail_on_what_was_not_checked() {
    let project = Project::with("cuda/a.cu", launch("BLOCK"));
    project.run("").exits(0);
    project.run("--extend-select unchecked-launch").exits(1).prints("`BLOCK` at a.cu:3 is not defined");
    project.run("--extend-select unchecked-launch -DBLOCK=64").exits(0);
    project.write("sycl/a.cpp", sycl(""));
    project.run("compare cuda sycl --extend-select unchecked-launch").exits(1).prints("in group shape");
    project.run("compare cuda sycl").exits(0);
}

#[test]
fn code_that_no_build_has_is_listed_and_draws_nothing() {
    let faulty = "k<<<1, 2048>>>(); // launchlint: ignore[unchecked-fp64]";
    for body in [
        format!("#if 0\n{faulty}\n#endif"),
        format!("#if 1\n#else\n{faulty}\n#endif"),
        format!("#ifdef A\n#elif (false && B)\n#ifdef C\n{faulty}\n#endif\n#endif"),
        "int n = 64;\n#if 0\nn = 2048; k<<<1, n>>>();\n#endif\n#ifdef A\nk<<<1, n>>>();\n#endif\nk<<<1, n>>>();".into(),
    ] {
        let project = Project::with("a.cu", cuda(&body));
        assert_eq!(project.findings("--select all"), [""; 0], "{body}");
        project.run("launches").prints("2048 work-items").prints("no build compiles");
    }
    let project = Project::with("a.cpp", format!("#if 0\n{}#endif\n", sycl(DPCT_COMMENT)));
    assert_eq!(project.findings("--select all"), [""; 0]);
}

#[test]
fn an_arm_that_only_these_flags_leave_out_draws_no_error() {
    let project = Project::with("a.cu", cuda("#ifdef WIDE\nk<<<1, 2048>>>();\n#endif"));
    project.run("").says(": 1 warning.");
    project.run("-DWIDE").says(": 1 error.");
}

#[test]
fn a_launch_that_the_macros_leave_out_is_listed_as_unread() {
    let dropped = "#ifdef GPU\n#define RUN(...) __VA_ARGS__\n#else\n#define RUN(...) abort()\n#endif\n";
    let undefined = "#ifdef GPU\n#define GO(n) k<<<1, n>>>()\n#define RUN(n) GO(n)\n#endif\n";
    for (header, call) in [(dropped, "RUN(k<<<1, 2048>>>());"), (undefined, "#ifdef GPU\nRUN(2048);\n#endif")] {
        let project = Project::with("run.h", header);
        project.write("a.cu", format!("#include \"run.h\"\n{}", launch(64)));
        project.write("b.cu", format!("#include \"run.h\"\n{}", cuda(call)));
        project.run("").exits(0).says("2 launches (1 size known, 1 kernel read)").says("leave out GPU code (b.cu:");
        project.run("b.cu --extend-select unchecked-launch").exits(1).prints("leave out the launch at b.cu:");
        project.run("-DGPU").says("2 launches (2 sizes known, 2 kernels read): 1 error.");
    }
}

#[test]
fn a_function_whose_callers_the_macros_leave_out_takes_no_input() {
    let launcher = "__global__ void k() {}\nvoid go(dim3 block) { k<<<1, block>>>(); }\n";
    let dispatch = "#if GPU\n#define EACH(...) __VA_ARGS__\n#else\n#define EACH(...)\n#endif\n";
    let with_call = |call: &str| {
        let project = Project::with("go.cu", launcher);
        project.write("main.cpp", format!("{dispatch}void go(dim3 block);\nint main() {{\n{call}\n}}\n"));
        project
    };
    for call in ["#if GPU\ngo(64);\n#endif", "EACH(go(64));"] {
        let project = with_call(call);
        project.run("").exits(0).says("leave out the callers of GPU code (go.cu:2)");
        project.run("--extend-select unchecked-launch").exits(1).prints("leave out each call of `go`");
        project.run("-DGPU").exits(0).says("1 size known");
    }
    for no_call in ["#if 0\ngo(64);\n#endif", "#if GPU\nvoid go(dim3 block);\n#endif"] {
        with_call(no_call).run("").exits(1).prints("no caller found for `go`");
    }
}

#[test]
fn a_templates_left_out_callers_count_too() {
    let template = "__global__ void k() {}\ntemplate <class T> void go(T n) { k<<<1, n>>>(); }\n";
    let instantiated = format!("{template}template void go<int>(int);\n#if GPU\nvoid run() {{ go(64); }}\n#endif\n");
    Project::with("a.cu", instantiated).run("").exits(0).says("leave out the callers");
    let project = Project::with("go.cuh", format!("#if GPU\n{template}#endif\n"));
    project.write("a.cu", "#if GPU\n#include \"go.cuh\"\nvoid run() { go(2048); }\n#endif\n");
    project.run("").exits(0).says("leave out the callers");
}

#[test]
fn a_caller_behind_a_header_that_each_back_end_has_is_not_overlooked() {
    let project = Project::with("ops/step.cu", "#include \"api.h\"\nvoid step() { go(2048); }\n");
    project.write("gpu/api.h", "void go(int threads);\n").write("cpu/api.h", "void go(int rows);\n");
    let launcher = "__global__ void k() {}\nvoid go(int n) { k<<<1, n>>>(); }\nvoid warm_up() { go(64); }\n";
    project.write("gpu/go.cu", format!("#include \"api.h\"\n{launcher}"));
    project.run("launches").prints("a caller of `go` (go.cu:3) includes a header").says("pass `-I` or `-p`");
    project.run("launches -I gpu").prints("64 to 2048 work-items");
}

#[test]
fn a_remark_names_the_condition_that_hides_a_definition() {
    for (definition, size) in [
        ("#define BLOCK 64", "BLOCK"),
        ("constexpr int BLOCK = 64;", "BLOCK"),
        ("inline int BLOCK(int n = (1)) {\n  return 64 * n;\n}", "BLOCK()"),
    ] {
        let project = Project::with("sizes.h", format!("#pragma once\n#ifdef GPU\n{definition}\n#endif\n"));
        project.write("a.cu", format!("#include \"sizes.h\"\n{}", launch(size)));
        project.run("").says("`BLOCK` is defined only under `#ifdef GPU` (sizes.h:2)");
    }
}

#[test]
fn a_call_past_the_overload_limit_is_not_followed() {
    let overloads = String::from_iter((0..300).map(|n| format!("struct T{n}; int size(T{n} *) {{ return 64; }}\n")));
    let project = Project::with("a.cu", format!("{overloads}{}", cuda("k<<<1, size((T7 *)0)>>>();")));
    project.run("launches").prints("past the overload limit");
}

#[test]
fn a_witness_tells_the_axes_of_a_given_group_apart() {
    let source = "__global__ void k(int *v) { __shared__ int kept[64]; kept[threadIdx.x] = *v; }\n\
        void go(dim3 block, int *v) { k<<<1, block>>>(v); }\n";
    Project::with("a.cu", source).run("--select local-memory-overrun").prints("with `x` of `block` = ");
}

#[test]
fn a_name_that_no_longer_launches_is_no_launch() {
    let body = "#define _(n) k<<<1, n>>>()\n_(64);\n#undef _\n#define _(n) sleep(n)\n_(1);\n#if 0\n_(2);\n#endif";
    Project::with("a.cu", cuda(body)).run("").says("1 launch (1 size known");
}

#[test]
fn a_launching_macro_is_read_in_each_file_that_uses_it() {
    let project = Project::with("run.h", "#define RUN(n) k<<<1, n>>>()\n");
    let submit = "#define SUBMIT(r) q.parallel_for(r, [=](sycl::nd_item<1> item) {})\n";
    project.write("submit.hpp", format!("#include \"range.hpp\"\n{submit}"));
    project.write("range.hpp", "inline sycl::nd_range<1> of(int n) { return sycl::nd_range<1>(n, n); }\n");
    for name in ["a", "b"] {
        project.write(&format!("{name}.cu"), format!("#include \"run.h\"\n{}", cuda("#ifdef WIDE\nRUN(64);\n#endif")));
        let host = format!("void {name}(sycl::queue &q) {{ SUBMIT(of(64)); }}");
        project.write(&format!("{name}.cpp"), format!("#include \"submit.hpp\"\n{host}\n"));
    }
    let listed = project.run("launches");
    listed.says("4 launches (4 sizes known, 4 kernels read)");
}

#[test]
fn these_kernels_are_read_to_their_end() {
    for body in [
        "union { float f; int i; } bits; bits.f = *v; *v = bits.i;",
        "__shared__ union { int a[32]; float b[32]; } scratch; scratch.a[threadIdx.x] = 1;",
        "*v = hsqrt(*v) + norm3df(1, 2, 3) + tex2D<float>(0, 1, 1) + clock64();",
        "*v = cg::reduce(cg::coalesced_threads(), *v, cg::greater<float>());",
        "*v = make_float2(1, 2).x * 0.5_real;",
        "reinterpret_cast<float (&)[2]>(*v)[1] = 0;",
        "*v = (v[1] < 0) xor (v[2] not_eq 0) bitand (real)::abs(v[3]);",
        "*v = __shfl_sync(~0u, real(*v), 0);",
        "Log() << *v << v;",
        "using vec = glm::vec<3, float>; vec along(*v, 0, 1); *v = glm::dot(along, glm::vec3(1)) + along.length();",
        "thrust::complex<float> z(*v, 1); unsafeAtomicAdd(v, (conj(z) * z).real() + norm(z) + isnan(*v));",
        "__shared__ cub::Uninitialized<float2> pair; if (threadIdx.x == 0) pair.Alias().x = *v;",
        r#"asm volatile("mbarrier.arrive.shared.b64 _, [%0];" :: "l"(v) : "memory");"#,
        "Half rounded(*v); *v = rounded.bits + cub::RowMajorTid(32, 1, 1);",
        r#"asm("shfl.sync.bfly.b32 %0, %1, 16, 0x1f, 0xffffffff;" : "=f"(*v) : "f"(*v));"#,
    ] {
        let source = format!(
            "#include \"missing.h\"\nnamespace cg = cooperative_groups;\nfloat2 make_float2(float both);\n\
             constexpr float operator\"\"_real(long double x) {{ return x; }}\n\
             struct real {{ real(float) {{}} operator float() const {{ return 1; }} }};\n\
             real __shfl_sync(unsigned all, real x, int at) {{ return __shfl_sync(all, x.operator float(), at); }}\n\
             struct Half {{ short bits; Half(float x) {{ *this = x; }} void operator=(float x) {{ bits = x; }} }};\n\
             struct Log {{ template <class T> Log &operator<<(T x) {{ return *this << text(x); }} }};\n\
             __global__ void k(float *v) {{ {body} }}\nvoid run(float *v) {{ k<<<1, 32>>>(v); }}\n"
        );
        assert_eq!(kernel_unread(&source), [Value::Null], "{body}");
    }
}

#[test]
fn a_functor_is_read_wherever_its_operator_and_its_attribute_stand() {
    let project = Project::with("fill.h", "struct Fill { float *v; void operator()(sycl::nd_item<1> it) const; };\n");
    let faulty = "(sycl::nd_item<1> it) const { if (it.get_local_id(0) == 0) it.barrier(); }";
    project.write("fill.cpp", format!("#include \"fill.h\"\nvoid Fill::operator(){faulty}\n"));
    project.write(
        "main.cpp",
        format!(
            "#include \"fill.h\"\nstruct Pinned {{ void operator() [[sycl::reqd_sub_group_size(16)]] {faulty} }};\n\
             void run(sycl::queue q, float *v) {{\n  q.parallel_for(sycl::nd_range<1>(64, 64), Fill{{v}});\n  \
             q.parallel_for(sycl::nd_range<1>(64, 64), Pinned{{}});\n}}\n"
        ),
    );
    project.run("--select divergent-barrier").says("2 kernels read").says("2 warnings");
}

#[test]
fn a_projects_own_folder_may_have_a_toolkits_name() {
    let project = Project::with("src/cuda/sizes.h", "constexpr int BLOCK = 96;\n");
    project.write("src/ops/a.cu", format!("#include \"cuda/sizes.h\"\n{}", cuda("k<<<1, BLOCK>>>();")));
    project.run("launches").prints("96 work-items");
}

#[test]
fn a_primary_template_that_only_declares_a_method_hides_no_kernel() {
    let source = "template <class T, int N> struct Pack { __device__ void load(T *from); };\n\
        template <int N> struct Pack<float, N> { __device__ void load(float *from) {} };\n\
        template <class T> __global__ void k(T *p) { Pack<T, 4> pack; pack.load(p); }\n\
        template <class T> void run(T *p) { k<<<1, 64>>>(p); }\n";
    assert_eq!(kernel_unread(source), [Value::Null]);
}

#[test]
fn a_constructors_caller_is_found_in_another_folder() {
    let project = Project::with("open.cpp", "#include \"gpu/stage.h\"\nStage *open() { return new Stage(128); }\n");
    project.write("gpu/stage.h", "class Stage {\n  int width;\n public:\n  Stage(int width);\n  void run();\n};\n");
    let definitions = "Stage::Stage(int width) : width(width) {}\nvoid Stage::run() { k<<<1, width / 2>>>(); }\n";
    project.write("gpu/stage.cu", format!("#include \"stage.h\"\n__global__ void k() {{}}\n{definitions}"));
    project.run("launches").prints("64 work-items");
}

#[test]
fn a_range_that_is_named_nd_range_is_one_launch() {
    let range = "sycl::nd_range<1> nd_range{sycl::range<1>(64), sycl::range<1>(64)};";
    let source =
        format!("void go(sycl::queue &q) {{ {range} q.parallel_for(nd_range, [=](sycl::nd_item<1>) {{}}); }}\n");
    Project::with("a.cpp", source).run("").exits(0).says("1 launch (1 size known, 1 kernel read)");
}

#[test]
fn a_method_of_a_toolkits_number_hides_nothing() {
    let body = "const thrust::complex<float> product = in[0] * out[0];\nout[0] = product.real();";
    let kernel = format!("__global__ void k(const thrust::complex<float> *in, float *out) {{\n{body}\n}}\n");
    let source = format!("#include \"missing.h\"\n{kernel}void go() {{ k<<<1, 64>>>(nullptr, nullptr); }}\n");
    Project::with("a.cu", source).run("").says("1 kernel read");
}

#[test]
fn a_header_whose_built_copies_differ_is_read_from_its_template() {
    let project = Project::with("cmake/sizes.h.in", "#define BLOCK 96\n");
    project.write("debug/sizes.h", "#define BLOCK 32\n").write("release/sizes.h", "#define BLOCK 64\n");
    project.write("src/a.cu", format!("#include \"sizes.h\"\n{}", cuda("k<<<1, BLOCK>>>();")));
    project.run("launches").prints("96 work-items");
}

#[test]
fn a_kernel_that_a_helper_chooses_is_read() {
    let source = "template <int N> __global__ void k() {}\n\
        void *choose(int kind) { if (kind == 1) return (void *)k<1>; if (kind == 2) return (void *)k<2>; return 0; }\n\
        void run(int kind) { cudaLaunchKernel(choose(kind), 1, 32, 0); }\n";
    assert_eq!(kernel_unread(source), [Value::Null]);
}

#[test]
fn among_the_functions_of_one_macro_use_each_constant_is_tried() {
    let source = "template <class T, int N> __global__ void k(T *v) { __shared__ T tile[N]; tile[threadIdx.x] = *v; }\n\
        #define RUN(T, N) void run_##T##_##N(T *v) { k<T, N><<<1, 64>>>(v); }\n\
        #define EACH(N) RUN(char, N) RUN(short, N) RUN(int, N) RUN(float, N)\n\
        #define ALL EACH(256) EACH(128) EACH(64) EACH(32)\nALL\n";
    Project::with("a.cu", source).run("").prints("local-memory-overrun").says("(1 size known, 1 kernel read)");
}

#[test]
fn an_input_that_a_macro_declares_is_not_named_after_the_macro() {
    let source = "__global__ void fill(float *out) { __shared__ float tile[64]; tile[threadIdx.x] = *out; }\n\
                  #define DEFINE(name) void name(float *out, int n) { if (n <= 128) fill<<<1, n>>>(out); }\n\
                  DEFINE(run)\n";
    let report = Project::with("a.cu", source).run("--select local-memory-overrun --format json").json();
    let message = report["findings"][0]["message"].as_str().unwrap();
    assert!(message.starts_with("with the input at a.cu:3 = "), "{message}");
}

#[test]
fn a_label_names_no_parameter_of_a_stub() {
    let source = "#include <torch/extension.h>\n__global__ void k() {}\n\
        void run(int64_t n) { auto rows = torch::zeros({4, n}); k<<<1, rows.size(1)>>>(); }\n";
    let report = Project::with("a.cu", source).run("--format json").json();
    let labels = report["findings"][0]["labels"].to_string();
    assert!(labels.contains("from the caller") && !labels.contains("passed as"), "{labels}");
}

#[test]
fn a_witness_names_no_input_that_its_run_does_not_read() {
    let source = "__global__ void fill(float *out) { __shared__ float tile[64]; tile[threadIdx.x] = *out; }\n\
                  int main(int argc, char **argv) {\n  int n = 128;\n\
                  if (argc < 3) { n = atoi(argv[1]); if (n > 64) return 1; }\n  fill<<<1, n>>>(0);\n}\n";
    let report = Project::with("a.cu", source).run("--select local-memory-overrun --format json").json();
    let message = report["findings"][0]["message"].as_str().unwrap();
    assert!(!message.contains("a.cu:4"), "{message}");
}

#[test]
fn one_product_that_is_written_for_two_launches_is_reported_at_each() {
    let source = "__global__ void fill(float *out, long n) { long i = blockIdx.x; if (i < n) out[i] = 0; }\n\
                  void run(float *out, int rows, int columns) {\n\
                  fill<<<4, 1>>>(out, rows * columns);\n  printf(\"%d\", rows * columns);\n\
                  fill<<<2, 1>>>(out, rows * columns);\n}\n";
    let report = Project::with("a.cu", source).run("--large-inputs --select index-overflow --format json").json();
    let lines = Vec::from_iter(report["findings"].as_array().unwrap().iter().map(|finding| &finding["line"]));
    assert_eq!(lines, [3, 5]);
}

#[test]
fn a_launch_in_a_copy_of_a_toolkit_is_not_counted_as_read() {
    let source = "namespace cub { __global__ void k() {}\nvoid run() { k<<<1, 2048>>>(); } }";
    Project::with("a.cu", source).run("").exits(0).says("0 kernels read");
    assert!(kernel_unread(source)[0].as_str().unwrap().contains("a.cu:2 is in a copy of a toolkit's library"));
}

#[test]
fn a_project_may_live_in_the_oneapi_namespace() {
    let source = "namespace oneapi::acme { int width() { return 2048; } __global__ void k() {}\n\
        void run() { k<<<1, oneapi::acme::width()>>>(); } }";
    Project::with("a.cu", source).run("").exits(1).prints("2048").says("1 kernel read");
}

#[test]
fn a_helper_that_was_given_unknowns_still_hands_on_a_size() {
    let checks = "if (value < 0) throw 1;".repeat(20);
    let unknowns = "total += checked(far());".repeat(30);
    for (size, known) in [("checked(96)", "96 work-items"), ("checked(other())", "set by `other`")] {
        let run = cuda(&format!("long total = 0; {unknowns} k<<<total, {size}>>>();"));
        let source =
            format!("long far(); long other(); size_t checked(long value) {{ {checks} return value; }}\n{run}");
        Project::with("a.cu", source).run("launches").prints(known);
    }
}

#[test]
fn an_ignored_header_is_checked_where_the_sources_beside_it_include_it() {
    let project = Project::with(".gitignore", "*.cuh\nbuild/\n");
    project.write(".git/HEAD", "").write("src/a.cu", "#include \"used.cuh\"\n#include \"../build/made.h\"\n");
    for header in ["src/used.cuh", "src/unused.cuh", "build/made.h"] {
        project.write(header, launch(2048));
    }
    project.run("").exits(1).prints("src/used.cuh").says("Checked 2 files and 1 launch ");
}

#[test]
fn a_functor_that_a_template_parameter_names_is_read() {
    let source = "template <class T> struct Sum { __device__ T operator()(T a) { return a; } };\n\
        template <template <class> class Step> __global__ void k(int *p) { *p = Step<int>{}(*p); }\n\
        void run(int *p) { k<Sum><<<1, 64>>>(p); }";
    assert_eq!(kernel_unread(source), [Value::Null]);
}

#[test]
fn a_projects_own_nd_range_function_is_no_launch() {
    let source = "int nd_range(int width, int size) { return size / width; }\nint plan() { return nd_range(16, 64); }";
    Project::with("a.cpp", source).run("").says("0 launches");
}

#[test]
fn atens_helpers_for_kernels_are_read() {
    let source = |guard: &str| {
        format!(
            "#include <ATen/ATen.h>\n__global__ void k(float *v, at::cuda::detail::TensorInfo<float, int> info) {{\n\
             __shared__ float scratch[32];\n\
             float own = v[at::cuda::detail::IndexToOffset<float, int, -1>::get(threadIdx.x, info)];\n\
             {guard} own = at::native::cuda_utils::BlockReduceSum(own, scratch);\n*v = own; }}\n\
             void run(float *v) {{ k<<<1, 64>>>(v, {{}}); }}"
        )
    };
    Project::with("a.cu", source("")).run("").exits(0).says("1 kernel read");
    Project::with("a.cu", source("if (threadIdx.x < 8)")).run("").exits(1).prints("LL3003");
}

#[test]
fn a_qualifier_may_follow_the_body_of_a_local_class() {
    let source =
        "__global__ void k() { union Scratch { int a; float b; } __shared__ scratch; }\nint main() { k<<<1, 64>>>(); }";
    Project::with("a.cu", source).run("").says("1 kernel read");
}
