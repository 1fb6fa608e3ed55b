//! `--fix`, `--unsafe-fixes` and `--diff`.

mod common;

use std::fs;

use common::{DPCT_COMMENT, Project, sycl, utf16};

/// A program with a safe fix, and the text that the fix makes of it.
fn before_and_after(first_line: &str, line_end: &str) -> (String, String) {
    let before = format!("{first_line}\n{}", sycl(DPCT_COMMENT)).replace('\n', line_end);
    let project = Project::with("a.cpp", &before);
    project.run("--fix").exits(0).says("Applied 1 fix in 1 file");
    (before, project.read("a.cpp"))
}

#[test]
fn a_safe_fix_is_applied_once() {
    let project = Project::with("a.cpp", sycl(DPCT_COMMENT));
    project.run("").prints("`--fix`").says("`--fix` mends 1 finding");
    assert_eq!(project.findings("--fix"), [""; 0]);
    let fixed = project.read("a.cpp");
    assert_eq!(fixed.replace('\n', ""), sycl("").replace('\n', ""));
    assert!(!project.run("--fix").stderr.contains("Applied"));
    assert_eq!(project.read("a.cpp"), fixed);
}

#[test]
fn an_unsafe_fix_needs_its_flag() {
    let source =
        "__global__ void k(long long *out, long long i, long long n) {\n  out[0] = fmodf((float)i, (float)n);\n}\n";
    let project = Project::with("a.cu", source);
    project.run("--fix").exits(1).says("--unsafe-fixes");
    project.run("--unsafe-fixes").exits(1);
    assert_eq!(project.read("a.cu"), source);
    project.run("--fix --unsafe-fixes").exits(0);
    assert!(project.read("a.cu").contains('%'));
}

#[test]
fn a_diff_changes_no_file() {
    let project = Project::with("a.cpp", sycl(DPCT_COMMENT));
    project.run("--diff").exits(1).prints("--- a.cpp\n+++ a.cpp\n@@").prints("\n-  DPCT1049:0");
    assert_eq!(project.read("a.cpp"), sycl(DPCT_COMMENT));
    assert_eq!(project.write("a.cpp", sycl("")).run("--diff").exits(0).stdout, "");
}

#[test]
fn a_suppressed_finding_is_not_fixed() {
    let source = format!("// launchlint: ignore-file[stale-dpct-comment]\n{}", sycl(DPCT_COMMENT));
    let project = Project::with("a.cpp", &source);
    project.run("--fix").exits(0);
    assert_eq!(project.read("a.cpp"), source);
}

#[test]
fn the_encoding_and_line_ends_are_kept() {
    let (before, after) = before_and_after("// é😀", "\r\n");
    assert_eq!(after.matches('\n').count(), after.matches("\r\n").count());
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{feff}{text}").into_bytes(),
        |text| utf16(text, u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
        |text| [b"// caf\xe9 \xd6\xd0\xce\xc4 \xe4\xb8\r\n", text.as_bytes(), b"// \xff"].concat(),
    ];
    for encode in encodings {
        let project = Project::with("a.cpp", encode(&before));
        project.run("--fix").exits(0);
        assert_eq!(fs::read(project.path("a.cpp")).unwrap(), encode(&after));
    }
}

#[cfg(unix)]
#[test]
fn the_mode_and_links_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (before, after) = before_and_after("", "\n");
    let project = Project::with("real.cpp", before);
    fs::set_permissions(project.path("real.cpp"), PermissionsExt::from_mode(0o750)).unwrap();
    symlink("real.cpp", project.path("link.cpp")).unwrap();
    project.run("--fix").exits(0);
    assert_eq!(project.read("real.cpp"), after);
    assert!(project.path("link.cpp").is_symlink());
    assert_eq!(project.path("real.cpp").metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[cfg(unix)]
#[test]
fn the_file_stays_the_same_file_and_no_other_is_made() {
    use std::os::unix::fs::{MetadataExt, chown};

    let (before, after) = before_and_after("", "\n");
    let project = Project::with("a.cpp", before);
    fs::hard_link(project.path("a.cpp"), project.path("same.cpp")).unwrap();
    // Only root can give a file away.
    drop(chown(project.path("a.cpp"), Some(1234), Some(1234)));
    let identity = || project.path("a.cpp").metadata().map(|it| (it.ino(), it.nlink(), it.uid(), it.gid())).unwrap();
    let old = identity();
    project.run("--fix").exits(0);
    assert_eq!((identity(), project.read("same.cpp")), (old, after));
    assert_eq!(project.path("").read_dir().unwrap().count(), 3);
}

#[test]
fn a_read_only_file_is_left_alone_and_the_others_are_fixed() {
    let source = sycl(DPCT_COMMENT);
    let project = Project::with("a.cpp", &source);
    let mut permissions = project.write("b.cpp", &source).path("a.cpp").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.path("a.cpp"), permissions).unwrap();
    project.run("--diff").prints("--- a.cpp");
    project.run("--fix").says("did not fix a.cpp: it is read-only").says("Applied 1 fix").prints("a.cpp:3");
    assert_eq!(project.read("a.cpp"), source);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_midway_leaves_the_file_as_it_was() {
    let source = sycl(DPCT_COMMENT) + &"// padding\n".repeat(500);
    let project = Project::with("a.cpp", &source);
    let mut limited = std::process::Command::new("sh");
    limited
        .args(["-c", "ulimit -f 1; exec \"$0\" --fix", env!("CARGO_BIN_EXE_launchlint")])
        .current_dir(project.path(""));
    common::Run::of(&mut limited).exits(2).says("cannot fix");
    assert_eq!(project.read("a.cpp"), source);
}

#[cfg(unix)]
#[test]
fn no_fix_goes_through_a_link_that_leaves_the_named_paths() {
    let source = sycl(DPCT_COMMENT);
    let project = Project::with("src/own.cpp", &source);
    project.write("vendor/a.cpp", &source).write("b.cpp", &source);
    for (target, link) in [("../vendor", "src/vendor"), ("../b.cpp", "src/b.cpp"), ("src", "alias")] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    project
        .run("--fix alias")
        .says("Applied 1 fix")
        .says("did not fix alias/vendor/a.cpp")
        .says("did not fix alias/b.cpp");
    assert_eq!([project.read("vendor/a.cpp"), project.read("b.cpp")], [source.clone(), source]);
    project.run("--fix src vendor b.cpp").says("Applied 2 fixes");
}

/// The kernel after all fixes, and the findings that remain.
fn widened(body: &str) -> (String, usize) {
    let (head, tail) = (
        "__device__ void put(char *p, int at) { p[at] = 0; }\n__global__ void k(char *p, size_t n) {\n",
        "\n}\nvoid run(char *p) { k<<<(size_t{6} << 30) / 256, 256>>>(p, size_t{6} << 30); }\n",
    );
    let project = Project::with("a.cu", [head, body, tail].concat());
    let left = project.findings("--device nvidia --select index-overflow --fix --unsafe-fixes").len();
    (project.read("a.cu").replace(head, "").replace(tail, ""), left)
}

#[test]
fn an_index_is_widened_all_the_way_to_its_use() {
    let (narrow, wide) =
        ("blockIdx.x * blockDim.x + threadIdx.x", "static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x");
    for (before, after) in [
        ("p[@] = 0;", "p[@] = 0;"),
        ("int i = @; if (i < n) p[i] = 0;", "long long i = @; if (i < n) p[i] = 0;"),
        ("const auto i = @; p[i] = 0;", "const auto i = @; p[i] = 0;"),
        ("const unsigned i = @; uint j = i + 1; p[j] = 0;", "const size_t i = @; size_t j = i + 1; p[j] = 0;"),
    ] {
        assert_eq!(widened(&before.replace('@', narrow)), (after.replace('@', wide), 0));
    }
}

#[test]
fn an_index_that_would_narrow_again_gets_no_fix() {
    for body in [
        "put(p, @);",
        "int i; i = @; p[i] = 0;",
        "int i = @, j = 0; p[i] = j;",
        "p[(int)(@)] = 0;",
        "int i = @; p[i] = 0; printf(\"%d\", i);",
        "using index = int; index i = @; p[i] = 0;",
        "int i = static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x; p[i] = 0;",
    ] {
        let body = body.replace('@', "blockIdx.x * blockDim.x + threadIdx.x");
        assert_eq!(widened(&body), (body, 1));
    }
}

#[test]
fn large_inputs_reports_a_product_that_wraps_and_widens_it() {
    let kernel = "__global__ void k(float *v, int width, int row) {\n  v[row * width + threadIdx.x] = 0;\n}\n";
    let project =
        Project::with("a.cu", format!("{kernel}void run(float *v, int w, int r) {{ k<<<1, 64>>>(v, w, r); }}\n"));
    assert_eq!(project.findings(""), [""; 0]);
    assert_eq!(project.findings("--large-inputs"), ["a.cu:2 index-overflow"]);
    project.write("launchlint.toml", "large-inputs = true").run("--fix --unsafe-fixes").exits(0);
    assert!(project.read("a.cu").contains("v[static_cast<long long>(row) * width + threadIdx.x]"));
}

#[test]
fn a_fix_says_when_it_brings_the_limit_of_a_grid_nearer() {
    let source = |height: &str| {
        format!(
            "__global__ void clear(float *image, size_t height) {{
              const size_t y = size_t(blockIdx.y) * blockDim.y + threadIdx.y;
              if (y < height) image[y * 16 + threadIdx.x] = 0;
            }}
            void run(float *image, {height} height) {{
              const dim3 block(16, 64);
              clear<<<dim3(1, (height + block.y - 1) / block.y), block>>>(image, height);
            }}"
        )
    };
    let run = |height| Project::with("a.cu", source(height)).run("--device intel-gen9,nvidia");
    run("size_t").prints("computes the same; smaller inputs then reach the limit of 65535 groups along y");
    run("unsigned short").prints("computes the same\n");
}
