//! `// launchlint: ignore[...]` comments.

mod common;

use common::{Project, cuda, tiled_launch};

/// The findings of a body in which `@` stands for a suppression comment.
fn findings(body: &str, arguments: &str) -> Vec<String> {
    let body = body.replace('@', "// launchlint: ignore[oversized-work-group] NVIDIA only");
    Project::with("a.cu", cuda(&body)).findings(arguments)
}

#[test]
fn a_comment_on_or_above_any_line_silences() {
    for body in [
        "k<<<1, 1024>>>(); @",
        "@\nk<<<1, 1024>>>();",
        "@\n\n/* more */\nk<<<1,\n1024>>>();",
        "k<<<1, @\n1024>>>();",
        "/* launchlint: ignore[dpct1049] */ k<<<1, 1024>>>();",
        "k<<<1, 1024>>>();\nk<<<2, 1024>>>();\n// launchlint: ignore-file[DPCT1049]",
    ] {
        assert_eq!(findings(body, ""), [""; 0], "{body}");
    }
}

#[test]
fn a_comment_reaches_one_statement() {
    assert_eq!(findings("k<<<1, 1024>>>(); @\nk<<<2, 1024>>>();", ""), ["a.cu:4 oversized-work-group"]);
    assert_eq!(findings("@\nk<<<1, 1024>>>();\nk<<<2, 1024>>>();", ""), ["a.cu:5 oversized-work-group"]);
}

#[test]
fn a_string_is_no_comment() {
    assert_eq!(findings("puts(\"@\"); k<<<1, 1024>>>();", ""), ["a.cu:3 oversized-work-group"]);
}

#[test]
fn a_comment_at_the_cause_silences_its_launches() {
    let project = Project::with("a.cu", tiled_launch());
    project.write("tile.h", "// launchlint: ignore[DPCT1049]\n#define TILE 1024\n").run("").exits(0);
    project.write("tile.h", "// launchlint: ignore[DPCT1049]\n#define OTHER 1\n#define TILE 1024\n");
    assert_eq!(project.findings(""), ["a.cu:4 oversized-work-group", "tile.h:1 unused-suppression"]);
}

#[test]
fn a_stale_comment_is_reported_only_when_its_rule_has_run() {
    let stale = "k<<<1, 256>>>(); @";
    assert_eq!(findings(stale, ""), ["a.cu:3 unused-suppression"]);
    assert_eq!(findings(stale, "--ignore DPCT1049"), [""; 0]);
    assert_eq!(findings(stale, "--ignore unused-suppression"), [""; 0]);
    assert_eq!(findings("k<<<1, 256>>>(); // launchlint: ignore[lost-barrier]", ""), [""; 0]);
    assert_eq!(findings("k<<<1, 256>>>(); // launchlint: ignore[DPCT1049, unused-suppression]", ""), [""; 0]);
}

#[test]
fn a_misspelt_comment_is_reported_and_silences_nothing() {
    let project = Project::with("a.cu", cuda("// launchlint: ignore[oversized-workgroup]\nk<<<1, 1024>>>();"));
    assert_eq!(project.findings(""), ["a.cu:3 unused-suppression", "a.cu:4 oversized-work-group"]);
    project.run("").prints("did you mean `oversized-work-group`?");
}

#[test]
fn a_comment_on_one_caller_leaves_the_others() {
    let source = "__global__ void k() {}\nvoid run(int n) { k<<<1, n>>>(); }\n\
        void one() { run(2048); } // launchlint: ignore[DPCT1049]\nvoid two() { run(1024); }\n";
    Project::with("a.cu", source).run("").exits(1).prints("run(1024)").says(": 1 warning.");
}
