//! Encodings, odd paths, links and pipes.

mod common;

use common::{Project, launch, utf16};
use serde_json::{Value, json};

fn place(name: &str, content: impl AsRef<[u8]>) -> Value {
    let document = Project::with(name, content).run("--format json").exits(1).json();
    let [finding] = &document["findings"].as_array().unwrap()[..] else { panic!("{document}") };
    json!([finding["path"], finding["line"], finding["column"]])
}

#[test]
fn every_encoding_gives_the_same_place() {
    let text = launch(1024);
    let commented = |comment: &[u8]| [b"/* ", comment, b" */", text.as_bytes()].concat();
    for content in [
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        text.trim_end().into(),
        text.replace("  ", "\t\t").into_bytes(),
        format!("\u{feff}{text}").into_bytes(),
        utf16(&text, u16::to_le_bytes),
        utf16(&text, u16::to_be_bytes),
        commented(b"caf\xe9"),
        commented(b"\xd6\xd0\xce\xc4"),
    ] {
        assert_eq!(place("a.cu", &content), json!(["a.cu", 3, 10]), "{content:?}");
    }
}

#[test]
fn columns_count_characters() {
    assert_eq!(place("a.cu", launch(1024).replace("  k", "/*é😀*/k")), json!(["a.cu", 3, 14]));
}

#[test]
fn any_name_is_checked() {
    for name in ["A.CU", "with space/größe 中.cu", "-dash.cu"] {
        assert_eq!(place(name, launch(1024)), json!([name, 3, 10]));
    }
}

#[test]
fn settings_are_read_in_any_encoding() {
    let project = Project::with("a.cu", launch(1024));
    project.write("mine.toml", utf16(&project.run("devices nvidia").stdout, u16::to_le_bytes));
    project.write("launchlint.toml", b"\xef\xbb\xbf# caf\xe9\r\ndevices = ['mine.toml']\r\n").run("").exits(0);
}

#[test]
fn a_binary_file_is_skipped_by_name() {
    let project = Project::with("a.cu", launch(256));
    let run = project.write("blob.h", b"\0\x01\x02").run("--format json");
    assert_eq!(run.exits(0).says("blob.h").json()["skipped"][0]["path"], "blob.h");
}

#[cfg(unix)]
#[test]
fn loops_dangling_links_and_pipes_are_skipped_by_name() {
    let project = Project::with("a.cu", launch(1024));
    for (target, link) in [("loop.cu", "loop.cu"), ("nowhere", "dangling.cu")] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    assert!(std::process::Command::new("mkfifo").arg(project.path("pipe.cu")).status().unwrap().success());
    project.run("").exits(1).says("loop.cu").says("dangling.cu").says("pipe.cu").says("1 warning");
}

#[cfg(unix)]
#[test]
fn an_unreadable_file_fails_the_run_and_the_rest_are_checked() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::with("a.cu", launch(1024));
    let locked = project.write("locked.cu", "").path("locked.cu");
    std::fs::set_permissions(&locked, PermissionsExt::from_mode(0o0)).unwrap();
    // Root reads any file.
    if std::fs::read(locked).is_err() {
        project.run("--quiet").exits(2).says("locked.cu").prints("DPCT1049");
    }
}

#[test]
fn templates_modules_and_inline_headers_are_checked() {
    for name in ["a.cu.in", "a.cpp.in", "a.H.IN", "a.cppm", "a.ixx", "a.txx", "a.icc", "a.cuinl", "a.impl", "a.def"] {
        assert_eq!(place(name, launch(1024)), json!([name, 3, 10]));
    }
    let module = "export module blur;\nimport std;\nexport constexpr int wide = 1024;\n__global__ void k() {}\n\
        export namespace blur { void a() { k<<<1, wide>>>(); } }\nexport { void b() { k<<<1, wide>>>(); } }\n";
    assert_eq!(Project::with("a.cppm", module).findings("").len(), 2);
    let template = Project::with("a.cu.in", "__global__ void k_@TYPE@() {}\nvoid f() { k_@TYPE@<<<1, @BLOCK@>>>(); }");
    template.run("").exits(0).says("`@BLOCK@` is not defined").says("1 kernel read");
}

#[cfg(unix)]
#[test]
fn links_to_folders_are_followed_and_each_file_is_checked_once() {
    let project = Project::with("src/a.cu", launch(1024));
    project.write("elsewhere/b.cu", launch(1024)).write("beside/c.cu", launch(1024));
    let links = [
        ("../elsewhere", "src/one"),
        ("../elsewhere", "src/two"),
        ("../src", "elsewhere/back"),
        (".", "src/again"),
        ("a.cu", "src/0.cu"),
        ("..", "src/up"),
    ];
    for (target, link) in links {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    assert_eq!(project.findings("src"), ["src/a.cu:3 oversized-work-group", "src/one/b.cu:3 oversized-work-group"]);
    let skipped = &project.run("src --format json").says("Checked 2 files").json()["skipped"];
    assert_eq!((skipped.as_array().unwrap().len(), &skipped[0]["path"]), (1, &json!("src/up")));
    assert_eq!(project.findings("").len(), 3);
}

#[cfg(unix)]
#[test]
fn a_header_is_one_file_under_all_its_names() {
    let project = Project::with("real/run.cuh", "__global__ void k() {}\ninline void run(int n) { k<<<1, n>>>(); }\n");
    project.write("a.cu", "#include \"link/run.cuh\"\nint main() { run(2048); }\n");
    std::os::unix::fs::symlink("real", project.path("link")).unwrap();
    assert_eq!(project.findings(""), ["real/run.cuh:2 oversized-work-group"]);
}
