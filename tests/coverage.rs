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
