//! Reads a JSON compilation database.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::Flags;
use super::command_line::read_flags;
use super::shell::Shell;
use crate::source::{absolute, read_text};

#[derive(Deserialize)]
struct Entry {
    directory: String,
    file: String,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

/// The different ways that each file is compiled. `path` is `compile_commands.json` or its folder.
pub fn read_compile_commands(path: &Path) -> Result<FxHashMap<PathBuf, Vec<Flags>>, String> {
    let path = if path.is_dir() { path.join("compile_commands.json") } else { path.to_owned() };
    read(&path).map_err(|error| format!("{}: {error}", path.display()))
}

fn read(path: &Path) -> Result<FxHashMap<PathBuf, Vec<Flags>>, String> {
    let text = read_text(path).map_err(|error| error.to_string())?;
    let entries: Vec<Entry> = serde_json::from_str(&text).map_err(|error| error.to_string())?;
    let folder = absolute(&path.join(".."));
    let mut per_file = FxHashMap::<PathBuf, Vec<Flags>>::default();
    for entry in entries {
        let shell = Shell::new(&folder, &entry.directory);
        let arguments = match (entry.arguments, entry.command) {
            (Some(arguments), _) => Ok(arguments),
            (None, Some(command)) => shell.split(&command),
            (None, None) => Err("it has neither `command` nor `arguments`".to_owned()),
        };
        let file = shell.path(&entry.file);
        let flags = arguments
            .and_then(|arguments| read_flags(&shell, arguments, &file))
            .map_err(|error| format!("the entry for {}: {error}", entry.file))?;
        let ways = per_file.entry(file).or_default();
        if !ways.contains(&flags) {
            ways.push(flags);
        }
    }
    Ok(per_file)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::project::IdRange;
    use crate::project::MacroFlag::{Define, Undefine};

    struct Tree(tempfile::TempDir);

    impl Tree {
        fn new(files: &[(&str, &str)]) -> Self {
            let tree = Self(tempfile::tempdir().unwrap());
            std::fs::create_dir(tree.at("build")).unwrap();
            for (name, text) in files {
                std::fs::write(tree.at(name), text).unwrap();
            }
            tree
        }

        fn at(&self, name: &str) -> PathBuf {
            self.0.path().join(name)
        }

        fn read(&self, entries: Value) -> Result<Vec<Flags>, String> {
            std::fs::write(self.at("build/compile_commands.json"), format!("\u{feff}{entries}")).unwrap();
            Ok(read_compile_commands(&self.at("build"))?.remove(&self.at("a.cu")).unwrap())
        }

        fn flags(&self, command: &str) -> Result<Flags, String> {
            Ok(self.read(json!([{"directory": self.at("build"), "file": "../a.cu", "command": command}]))?.remove(0))
        }
    }

    fn defines(texts: &[&str]) -> Vec<crate::project::MacroFlag> {
        texts.iter().map(|&text| Define(text.to_owned())).collect()
    }

    #[test]
    fn reads_flags_attached_or_apart_in_search_order() {
        let tree = Tree::new(&[]);
        let flags = tree.flags(r#"c++ -isystem sys -I../inc -I "my dir" -iquote.. -DS=\"a,b\" -D N=4 -UN -c ../a.cu"#);
        let flags = flags.unwrap();
        assert_eq!(flags.include_folders, ["", "inc", "build/my dir", "build/sys"].map(|name| tree.at(name)));
        assert_eq!(flags.macros, [Define("S=\"a,b\"".into()), Define("N=4".into()), Undefine("N".into())]);
    }

    #[test]
    fn keeps_each_different_way_once() {
        let tree = Tree::new(&[]);
        let entry = |flag| json!({"directory": "..", "file": "a.cu", "arguments": ["cc", flag]});
        let ways = tree.read(json!([entry("-DA=1 + 1"), entry("-DB"), entry("-DB")])).unwrap();
        assert_eq!(
            ways.into_iter().map(|way| way.macros).collect::<Vec<_>>(),
            [defines(&["A=1 + 1"]), defines(&["B"])]
        );
    }

    #[test]
    fn reads_nvccs_long_forms_lists_and_option_files() {
        let tree = Tree::new(&[("build/inc.rsp", "-I\"a b\"\n-optf=more.rsp"), ("build/more.rsp", "-isystem=sys")]);
        let command =
            r"ccache /opt/bin/nvcc --options-file inc.rsp --include-path=c,d --define-macro A=1,B '-DC=f(1\,2)'";
        let flags = tree.flags(command).unwrap();
        assert_eq!(flags.include_folders, ["a b", "c", "d", "sys"].map(|name| tree.at("build").join(name)));
        assert_eq!(flags.macros, defines(&["A=1", "B", "C=f(1,2)"]));
    }

    #[test]
    fn a_forced_include_is_sought_along_the_include_path() {
        let tree = Tree::new(&[("config.h", "")]);
        let flags = tree.flags("clang++ -Xclang -include-pch -Xclang a.pch -Xclang -include -Xclang config.h -I..");
        assert_eq!(flags.unwrap().forced_includes, [tree.at("config.h")]);
    }

    #[test]
    fn a_response_file_may_be_missing_but_not_endless() {
        let tree = Tree::new(&[("build/one", "-DA"), ("build/loop", "@loop @loop")]);
        assert_eq!(tree.flags("cc @one @not-built-yet.modmap -DB").unwrap().macros, defines(&["A", "B"]));
        assert!(tree.flags("cc @loop").unwrap_err().contains("option files"));
        assert!(tree.flags("nvcc -optf gone.rsp").unwrap_err().contains("gone.rsp"));
    }

    #[test]
    fn the_last_word_on_the_range_of_ids_wins() {
        let tree = Tree::new(&[]);
        for (flags, range) in [
            ("", IdRange::Int),
            ("-fno-sycl-id-queries-fit-in-int", IdRange::Size),
            ("-fno-sycl-id-queries-fit-in-int -fsycl-id-queries-fit-in-int", IdRange::Int),
            ("-fsycl-id-queries-range=size_t", IdRange::Size),
            ("-fsycl-id-queries-range=int -fsycl-id-queries-range=uint", IdRange::Unsigned),
        ] {
            assert_eq!(tree.flags(&format!("icpx {flags}")).unwrap().sycl.id_range, range, "{flags}");
        }
    }

    #[test]
    fn windows_commands_keep_their_backslashes() {
        let tree = Tree::new(&[]);
        let command = r#"C:\bin\icx-cl.exe -I..\inc /I "..\my dir\\" /DS=\"x\" /c ..\a.cu"#;
        let flags = tree.read(json!([{"directory": r"..\build", "file": r"..\a.cu", "command": command}])).unwrap();
        assert_eq!(flags[0].include_folders, [tree.at("inc"), tree.at("my dir")]);
        assert_eq!(flags[0].macros, defines(&["S=\"x\""]));
    }

    #[test]
    fn a_damaged_database_is_named() {
        let tree = Tree::new(&[]);
        assert!(tree.read(json!({})).unwrap_err().contains("compile_commands.json: "));
        assert!(tree.read(json!([{"directory": ".", "file": "a.cu"}])).unwrap_err().contains("neither"));
        assert!(tree.flags("cc '-DA").unwrap_err().contains("quote"));
    }
}
