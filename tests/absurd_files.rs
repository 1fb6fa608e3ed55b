//! No file ends a run: each is checked, or is set aside with a limit's name, and its neighbour is still checked.

mod common;

use std::fs;
use std::path::Path;

use common::{Project, Random, cuda, launch};
use serde_json::Value;

/// Lints a file beside an oversized launch, and returns what is said of its own launches or of why it was skipped.
fn said_of(content: impl AsRef<[u8]>) -> String {
    let project = Project::with("absurd.cu", content);
    project.write("neighbour.cu", launch(2048));
    let output = project.command("--format json .").output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(String::from_utf8_lossy(&output.stdout).contains("neighbour.cu"));
    String::from_utf8(project.command("launches --format json absurd.cu").output().unwrap().stdout).unwrap()
}

fn assert_names(limit: &str, content: impl AsRef<[u8]>) {
    let said = said_of(content);
    assert!(said.contains(&format!("{limit} limit")), "{said}");
}

#[test]
fn deep_nesting() {
    let nested =
        |open: &str, core: &str, close: &str| format!("{}{core}{}", open.repeat(100_000), close.repeat(100_000));
    assert_names("nesting", launch(nested("(", "64", ")")));
    assert_names("nesting", cuda(&nested("{", "k<<<1, 64>>>();", "}")));
    assert_names("nesting", cuda(&nested("if (x) ", "k<<<1, 64>>>();", "")));
    assert!(said_of(launch(nested("t<", "64", ">") + "::value")).contains("\"max\": null"));
    assert!(said_of(nested("namespace n {", &launch(64), "}")).contains("absurd.cu"));
}

#[test]
fn long_statements() {
    assert_names("statement size", launch(vec!["1"; 200_000].join(" + ")));
    assert!(said_of(launch(64) + &"/* ".repeat(20_000)).contains("\"max\": 64"));
    assert_names("file size", format!("int table[] = {{{}}};\n{}", "1234567, ".repeat(6_000_000), launch(64)));
}

#[test]
fn doubling() {
    let macros: String = (1..=60).map(|n| format!("#define M{n} (M{0} + M{0})\n", n - 1)).collect();
    assert_names("macro expansion", format!("#define M0 1\n{macros}{}", launch("M60")));
    let group = |n| format!("#ifdef __CUDA_ARCH__\n#ifdef __CUDA_ARCH__\n#define N {n}\n#endif\n#endif\n");
    assert_names("statement size", format!("#define N 0\n{}{}", (1..=60).map(group).collect::<String>(), launch("N")));
    let helpers: String = (1..=60).map(|n| format!("int f{n}() {{ return f{0}() + f{0}(); }}\n", n - 1)).collect();
    assert_names("analysis work", format!("int f0() {{ return 1; }}\n{helpers}{}", launch("f60()")));
    let callers: String = (1..=60).map(|n| format!("void g{n}(int n) {{ g{0}(n); g{0}(n + 1); }}\n", n - 1)).collect();
    assert!(said_of(format!("void g0(int n) {{ k<<<1, n>>>(); }}\n{callers}")).contains(" limit"));
    let relaunches = "__global__ void k(int n) { k<<<1, n>>>(1); k<<<1, n>>>(2); k<<<1, n>>>(3); }";
    assert!(said_of(relaunches).contains("absurd.cu"));
    let types: String = (1..=60).map(|n| format!("struct S{n} {{ S{0} a, b; }};\n", n - 1)).collect();
    assert!(
        said_of(format!("struct S0 {{ int n = 1; }};\n{types}{}", cuda("S60 s; k<<<1, 64>>>();")))
            .contains("absurd.cu")
    );
}

#[test]
fn a_file_that_includes_itself_twice() {
    assert_names("include depth", format!("#include \"absurd.cu\"\n#include \"absurd.cu\"\n{}", launch(64)));
}

#[test]
fn random_bytes() {
    let mut random = Random(1);
    let bytes: Vec<u8> = (0..200_000).map(|_| random.below(256) as u8).collect();
    assert!(said_of(&bytes).contains("not a text file"));
    let text = [launch(64).into_bytes(), bytes.into_iter().filter(|&byte| byte != 0).collect()].concat();
    assert!(said_of(text).contains("absurd.cu"));
}

#[test]
fn fixtures_that_are_cut_and_spliced_draw_no_panic() {
    let folders = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/rules").read_dir().unwrap();
    let mut paths: Vec<_> = folders
        .flat_map(|folder| folder.unwrap().path().read_dir())
        .flatten()
        .map(|file| file.unwrap().path())
        .collect();
    paths.sort_unstable();
    let sources: Vec<Vec<u8>> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
    let (project, mut random) = (Project::new(), Random(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap())));
    for number in 0..1500 {
        let mut spliced = sources[random.below(sources.len())].clone();
        for _ in 0..=random.below(3) {
            let donor = &sources[random.below(sources.len())];
            let (at, from) = (random.below(spliced.len() + 1), random.below(donor.len()));
            let piece = &donor[from..donor.len().min(from + random.below(60))];
            spliced.splice(at..spliced.len().min(at + random.below(30)), piece.iter().copied());
        }
        project.write(&format!("{number}/main.cu"), [&spliced[..], b"\nint main() {}\n"].concat());
    }
    let output = project
        .command("--format json --extend-select empty-grid --device all .")
        .env("RUST_BACKTRACE", "1")
        .output()
        .unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1), "{}\n{}", report["skipped"], String::from_utf8_lossy(&output.stderr));
    assert!(report["findings"].as_array().unwrap().len() > 100);
}

#[test]
fn a_long_chain_of_unselected_arms() {
    let arms: String = (1..5_000).map(|n| format!("#elif defined(A{n}) && !B\nk<<<1, 32>>>();\n")).collect();
    assert!(said_of(cuda(&format!("#if MODE == 2\n{arms}#endif\nk<<<1, 64>>>();"))).contains("\"max\": 64"));
}
