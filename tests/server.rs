//! The language server, from an editor's side.

mod common;

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use common::{DPCT_COMMENT, Project, launch, sycl, tiled_launch};
use serde_json::{Value, json};

struct Editor {
    project: Project,
    server: Child,
    replies: BufReader<ChildStdout>,
    /// The last notification of each method, by method and URI.
    heard: HashMap<(String, Option<String>), Value>,
}

impl Editor {
    fn start(project: Project) -> Self {
        let mut server =
            project.command("server --stdio").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Self { project, server, replies, heard: HashMap::new() };
        assert_eq!(editor.request("shutdown", Value::Null), Err(-32002));
        editor.request("initialize", json!({"capabilities": {}})).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    fn send_raw(&mut self, text: &str) {
        self.server.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    fn send(&mut self, body: impl ToString) {
        let body = body.to_string();
        self.send_raw(&format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert!(self.replies.read_line(&mut header).unwrap() > 0);
        }
        let length = header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap();
        serde_json::from_reader(self.replies.by_ref().take(length)).unwrap()
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// The result, or the error's code.
    fn request(&mut self, method: &str, params: Value) -> Result<Value, i64> {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        loop {
            let message = self.receive();
            let Some(method) = message["method"].as_str() else {
                assert_eq!(message["id"], 1, "{message}");
                return message["error"]["code"].as_i64().map_or(Ok(message["result"].clone()), Err);
            };
            let uri = message["params"]["uri"].as_str().map(str::to_owned);
            self.heard.insert((method.to_owned(), uri), message["params"].clone());
        }
    }

    fn uri(&self, name: &str) -> String {
        let path = self.project.path(name).to_str().unwrap().replace('\\', "/").replace(' ', "%20");
        format!("file:///{}", path.trim_start_matches('/'))
    }

    fn open(&mut self, name: &str, text: &str) {
        self.notify("textDocument/didOpen", json!({"textDocument": {"uri": self.uri(name), "text": text}}));
    }

    fn change(&mut self, name: &str, text: &str) {
        let params = json!({"textDocument": {"uri": self.uri(name)}, "contentChanges": [{"text": text}]});
        self.notify("textDocument/didChange", params);
    }

    fn hover(&mut self, name: &str, line: u32, character: u32) -> Value {
        let params =
            json!({"textDocument": {"uri": self.uri(name)}, "position": {"line": line, "character": character}});
        self.request("textDocument/hover", params).unwrap()
    }

    fn actions(&mut self, name: &str, line: u32) -> Value {
        let at = json!({"line": line, "character": 0});
        let params = json!({"textDocument": {"uri": self.uri(name)}, "range": {"start": at, "end": at}});
        self.request("textDocument/codeAction", params).unwrap()
    }

    fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        // The server publishes before it answers.
        self.hover(name, 0, 0);
        let key = ("textDocument/publishDiagnostics".to_owned(), Some(self.uri(name)));
        self.heard[&key]["diagnostics"].as_array().unwrap().clone()
    }

    /// How many findings a document has, and what the check that found them had to do.
    fn last_work(&mut self, name: &str) -> (usize, String) {
        let findings = self.diagnostics(name).len();
        (findings, self.heard[&("$/logTrace".to_owned(), None)]["message"].as_str().unwrap().to_owned())
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // After a failure, the server ends when its input closes.
        if !std::thread::panicking() {
            self.request("shutdown", Value::Null).unwrap();
            assert_eq!(self.request("textDocument/hover", json!({})), Err(-32600));
            self.notify("exit", Value::Null);
            assert!(self.server.wait().unwrap().success());
        }
    }
}

#[test]
fn findings_follow_the_unsaved_text() {
    let mut editor = Editor::start(Project::with("a b.cu", launch(256)));
    editor.open("a b.cu", &launch(1024).replace("  k", "/*😀*/k"));
    let params = editor.receive()["params"].take();
    assert_eq!(params["diagnostics"][0]["code"], "oversized-work-group");
    assert_eq!(params["diagnostics"][0]["range"]["start"], json!({"line": 2, "character": 13}));
    editor.change("a b.cu", &launch(256));
    assert_eq!(editor.diagnostics("a b.cu").len(), 0);
}

#[test]
fn an_unsaved_header_shows_what_it_breaks() {
    let project = Project::with("a.cu", tiled_launch());
    project.write("tile.h", "#define TILE 256\n").write("launchlint.toml", "");
    let mut editor = Editor::start(project);
    editor.open("tile.h", "#define TILE 1024\n");
    assert_eq!((editor.diagnostics("a.cu").len(), editor.diagnostics("tile.h").len()), (1, 1));
    editor.notify("textDocument/didClose", json!({"textDocument": {"uri": editor.uri("tile.h")}}));
    assert_eq!((editor.diagnostics("a.cu").len(), editor.diagnostics("tile.h").len()), (0, 0));
}

const SIZED_LAUNCH: &str = "#include \"size.h\"\n__global__ void k() {}\nvoid run() { k<<<1, SIZE>>>(); }\n";

#[test]
fn an_edit_reuses_what_it_did_not_touch() {
    let project = Project::with("launchlint.toml", "");
    project.write("size.h", "#define SIZE 1024\n").write("idle.cu", launch(32));
    let mut editor = Editor::start(project);
    editor.notify("$/setTrace", json!({"value": "messages"}));
    editor.open("a.cu", SIZED_LAUNCH);
    editor.open("b.cu", SIZED_LAUNCH);
    assert_eq!(editor.last_work("a.cu"), (1, "files read anew: 4; units: 2; runs: 2".to_owned()));
    editor.change("a.cu", &SIZED_LAUNCH.replace("1, SIZE", "1, SIZE / 4"));
    assert_eq!(editor.last_work("a.cu"), (0, "files read anew: 1; units: 1; runs: 2".to_owned()));
    editor.notify("textDocument/didSave", json!({"textDocument": {"uri": editor.uri("b.cu")}}));
    assert_eq!(editor.last_work("b.cu"), (1, "files read anew: 0; units: 0; runs: 0".to_owned()));
    editor.open("size.h", "#define SIZE 4096\n");
    assert_eq!(editor.last_work("a.cu"), (1, "files read anew: 1; units: 2; runs: 2".to_owned()));
}

#[test]
fn an_edit_in_a_header_has_only_the_functions_run_that_read_it() {
    let header = |wide: u32| {
        format!("inline int wide() {{\n  return {wide};\n}}\ninline int narrow() {{\n  return 64;\n}}\n")
            + "template <class K> void go(K kernel, int size) { kernel<<<1, size>>>(); }\n"
    };
    let user = |size: &str| format!("#include \"go.h\"\n__global__ void k() {{}}\nvoid run() {{ go(k, {size}()); }}\n");
    let project = Project::with("launchlint.toml", "");
    project.write("go.h", header(128)).write("a.cu", user("wide")).write("b.cu", user("narrow"));
    let mut editor = Editor::start(project);
    editor.notify("$/setTrace", json!({"value": "messages"}));
    editor.open("go.h", &header(128));
    assert_eq!(editor.last_work("go.h"), (0, "files read anew: 3; units: 2; runs: 3".to_owned()));
    editor.change("go.h", &header(4096));
    assert_eq!(editor.last_work("go.h"), (1, "files read anew: 1; units: 2; runs: 1".to_owned()));
    editor.change("go.h", &format!("// Sizes.\n{}", header(4096)));
    assert_eq!(editor.last_work("go.h"), (1, "files read anew: 1; units: 2; runs: 0".to_owned()));
}

#[test]
fn an_edit_in_the_line_of_an_undecided_if_has_nothing_run() {
    let source = |line: &str| format!("{line}\nint fast();\n#endif\n{}", launch(2048));
    let mut editor = Editor::start(Project::with("launchlint.toml", ""));
    editor.notify("$/setTrace", json!({"value": "messages"}));
    editor.open("a.cu", &source("#if CUDART_VERSION < 12000"));
    assert_eq!(editor.last_work("a.cu").0, 1);
    editor.change("a.cu", &source("#if CUDART_VERSION <= 12040 // Or older."));
    assert_eq!(editor.last_work("a.cu"), (1, "files read anew: 1; units: 1; runs: 0".to_owned()));
}

#[test]
fn a_checkout_is_noticed_at_the_next_keystroke() {
    let project = Project::with("launchlint.toml", "");
    project.write("size.h", "const int SIZE = 64;\n");
    let mut editor = Editor::start(project);
    editor.open("a.cu", SIZED_LAUNCH);
    assert_eq!(editor.diagnostics("a.cu").len(), 0);
    editor.project.write("size.h", "#include \"base.h\"\nconst int SIZE = BASE;\n");
    editor.project.write("far/base.h", "#define BASE 2048\n");
    editor.change("a.cu", &format!("{SIZED_LAUNCH}\n"));
    assert_eq!(editor.diagnostics("a.cu").len(), 1);
}

#[test]
fn an_edit_may_change_what_other_lines_mean() {
    let source = "__global__ void k() {}\n// x\nint size(LARGE);\nvoid run() { k<<<1, size>>>(); }\n";
    let mut editor = Editor::start(Project::with("launchlint.toml", ""));
    editor.open("a.cu", source);
    assert_eq!(editor.diagnostics("a.cu").len(), 0);
    editor.change("a.cu", &source.replace("// x", "const int LARGE = 2048;"));
    assert_eq!(editor.diagnostics("a.cu").len(), 1);

    let arms = "#define FAST 1\n#define MOST 2048\n#if FAST\n#define SIZE MOST\n#else\n#define SIZE MOST\n#endif\n";
    let source = format!("{arms}__global__ void k() {{}}\nvoid run() {{ k<<<1, SIZE>>>(); }}\n");
    for (text, line) in [(source.clone(), 3), (source.replace("FAST 1", "FAST 0"), 5)] {
        editor.change("a.cu", &text);
        let labels = editor.diagnostics("a.cu")[0]["relatedInformation"].as_array().unwrap().clone();
        assert!(labels.iter().any(|label| label["location"]["range"]["start"]["line"] == line), "{labels:?}");
    }
}

#[test]
fn what_is_reused_follows_the_disk_and_the_flags() {
    let project = Project::with("launchlint.toml", "");
    project.write("size.h", "#include \"base.h\"\nconst int SIZE = BASE;\n");
    project.write("far/base.h", "#ifndef BASE\n#define BASE 1024\n#endif\n");
    let mut editor = Editor::start(project);
    editor.open("a.cu", SIZED_LAUNCH);
    editor.open("b.cu", "");
    let size_after = |editor: &mut Editor, name: &str, text: &str| {
        editor.project.write(name, text);
        editor.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
        editor.hover("a.cu", 2, 14).to_string()
    };
    assert!(size_after(&mut editor, "other.h", "").contains("1024 work-items"));
    assert!(
        size_after(&mut editor, "far/base.h", "#ifndef BASE\n#define BASE 2048\n#endif\n").contains("2048 work-items")
    );
    // This one is found first, though no file that was read has changed.
    assert!(size_after(&mut editor, "base.h", "#ifndef BASE\n#define BASE 96\n#endif\n").contains("96 work-items"));
    assert!(size_after(&mut editor, "launchlint.toml", "defines = ['BASE=48']").contains("48 work-items"));
}

#[test]
fn a_newer_edit_cancels_the_check() {
    let mut editor = Editor::start(Project::new());
    // No pipe holds this much, so writing it ends only when the other side has read nearly all.
    let flood = "x".repeat(4 << 20);
    // The server is held up by its reply, while the rest arrives.
    editor.send(json!({"jsonrpc": "2.0", "id": 2, "method": flood}));
    editor.open("a.cu", &launch(1024));
    let params = json!({"textDocument": {"uri": editor.uri("a.cu")}, "position": {"line": 2, "character": 3}});
    editor.send(json!({"jsonrpc": "2.0", "id": 3, "method": "textDocument/hover", "params": params}));
    editor.change("a.cu", &launch(256));
    editor.notify("$/ignored", json!(flood));

    assert_eq!(editor.receive()["id"], 2);
    let reply = editor.receive();
    assert_eq!((&reply["id"], &reply["error"]["code"]), (&json!(3), &json!(-32801)));
    assert_eq!(editor.receive()["params"]["diagnostics"], json!([]));
}

#[test]
fn hovering_shows_the_size_and_the_devices() {
    let mut editor = Editor::start(Project::with("launchlint.toml", "devices = ['intel-gen9', 'nvidia']"));
    editor.open("new.cu", &launch(1024));
    let shown = editor.hover("new.cu", 2, 3).to_string();
    assert!(
        ["1024 work-items", "too large for intel-gen9", "fits nvidia"].iter().all(|it| shown.contains(it)),
        "{shown}"
    );
    assert_eq!(editor.hover("new.cu", 99, 0), Value::Null);
}

#[test]
fn a_fix_and_a_suppression_are_offered() {
    let mut editor = Editor::start(Project::new());
    let text = sycl(DPCT_COMMENT);
    editor.open("a.cpp", &text);
    let [fix, suppression] = [0, 1].map(|index| editor.actions("a.cpp", 3)[index].clone());
    let edit = |action: &Value| action["edit"]["changes"][editor.uri("a.cpp")][0].clone();
    assert_eq!((&fix["isPreferred"], &edit(&fix)["newText"]), (&json!(true), &json!("")));

    let edit = edit(&suppression);
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    lines.insert(edit["range"]["start"]["line"].as_u64().unwrap() as usize, edit["newText"].as_str().unwrap());
    editor.change("a.cpp", &lines.concat());
    assert_eq!(editor.diagnostics("a.cpp").len(), 0);
}

#[test]
fn a_broken_config_is_shown_and_read_again_on_save() {
    let mut editor = Editor::start(Project::with("launchlint.toml", "devises = []"));
    editor.open("a.cu", &launch(1024));
    assert_eq!(editor.diagnostics("a.cu").len(), 0);
    assert!(editor.heard[&("window/showMessage".to_owned(), None)].to_string().contains("devises"));
    editor.project.write("launchlint.toml", "");
    editor.notify("textDocument/didSave", json!({"textDocument": {"uri": editor.uri("a.cu")}}));
    assert_eq!(editor.diagnostics("a.cu").len(), 1);
}

#[test]
fn bad_messages_do_not_stop_the_server() {
    let mut editor = Editor::start(Project::new());
    editor.notify("textDocument/didOpen", json!({"textDocument": 7}));
    editor.notify("textDocument/didOpen", json!({"textDocument": {"uri": "untitled:1", "text": ""}}));
    assert!(editor.request("textDocument/hover", json!([])).is_err());
    assert!(editor.request("textDocument/rename", json!({})).is_err());
}

#[test]
fn a_malformed_frame_gets_an_error_and_the_next_is_served() {
    let mut editor = Editor::start(Project::new());
    for (body, id, code) in
        [("{oops", json!(null), -32700), ("[]", json!(null), -32600), (r#"{"id": 7}"#, json!(7), -32600)]
    {
        editor.send(body);
        let reply = editor.receive();
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)), "{body}");
    }
    for header in ["Content-Length: 99999999999999999999", "Content-Length: -1", "Content-Type: text"] {
        editor.send_raw(&format!("{header}\r\n\r\n{}", "x".repeat(5000)));
        assert!(editor.receive()["error"]["message"].as_str().unwrap().contains("Content-Length"), "{header}");
    }
    editor.open("a.cu", &launch(1024));
    assert_eq!(editor.diagnostics("a.cu").len(), 1);
}

#[test]
fn a_smaller_group_is_offered_with_its_grid() {
    let mut editor = Editor::start(Project::new());
    let kernel =
        "__global__ void k(int *a, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) a[i] = 0; }";
    editor.open("a.cu", &format!("{kernel}\nvoid run(int *a, int n) {{\nk<<<(n + 511) / 512, 512>>>(a, n);\n}}\n"));
    let fix = editor.actions("a.cu", 2)[0].clone();
    let edits = fix["edit"]["changes"][editor.uri("a.cu")].as_array().unwrap();
    assert_eq!(Vec::from_iter(edits.iter().map(|edit| &edit["newText"])), ["255", "256", "256"]);
}

#[test]
fn the_advice_for_many_launches_follows_their_findings() {
    let kernel = "__global__ void k(int *a) { a[blockIdx.x * blockDim.x + threadIdx.x] = 0; }\n";
    let text = |size| {
        (0..3).fold(kernel.to_owned(), |text, n| format!("{text}void run{n}(int *a) {{ k<<<4, {size}>>>(a); }}\n"))
    };
    let advised = |found: &[Value]| Vec::from_iter(found.iter().map(|it| it.to_string().contains("computes the same")));
    let mut editor = Editor::start(Project::new());
    editor.open("a.cu", &text(512));
    assert_eq!(advised(&editor.diagnostics("a.cu")), [true; 3]);

    editor.change("a.cu", &text(1024));
    for is_advised in [false, true] {
        assert_eq!(advised(editor.receive()["params"]["diagnostics"].as_array().unwrap()), [is_advised; 3]);
    }

    editor.change("a.cu", &text(512));
    assert!(editor.actions("a.cu", 1)[0]["title"].as_str().unwrap().starts_with("Fix: shrink the group"));
}
