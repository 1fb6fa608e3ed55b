//! Runs the real binary over `fixtures/rules/` and over the examples on the rules' pages.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use serde::Deserialize;

/// A span over a whole function would cover every mark in it.
const LONGEST_SPAN: usize = 12;

#[derive(Deserialize)]
struct Document {
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    rule: String,
    severity: String,
    message: String,
    #[serde(flatten)]
    place: Place,
    labels: Vec<Place>,
}

#[derive(Deserialize)]
struct Place {
    path: String,
    line: usize,
    end_line: usize,
}

struct Mark<'a> {
    line: usize,
    rule: &'a str,
    is_note: bool,
}

impl Finding {
    fn is_note(&self) -> bool {
        self.severity == "note"
    }

    /// Other rules' notes are beside the point of a test.
    fn counts_for(&self, rule: &str) -> bool {
        !self.is_note() || self.rule == rule
    }

    fn meets(&self, mark: &Mark) -> bool {
        let covers = |place: &Place| {
            place.path.starts_with("main.")
                && (place.line..=place.end_line).contains(&mark.line)
                && place.end_line - place.line < LONGEST_SPAN
        };
        self.rule == mark.rule && self.is_note() == mark.is_note && self.labels.iter().chain([&self.place]).any(covers)
    }

    fn as_false_alarm(&self) -> String {
        format!("false alarm at line {}: {}[{}] {}", self.place.line, self.severity, self.rule, self.message)
    }
}

fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort_unstable();
    paths
}

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

fn launchlint() -> Command {
    Command::new(env!("CARGO_BIN_EXE_launchlint"))
}

/// Runs in `folder` with `rule` on, against the devices that the first line of `source` names.
fn findings(folder: &Path, arguments: &[&str], source: &str, rule: &str) -> Result<Vec<Finding>, String> {
    let devices = source.lines().next().and_then(|line| line.strip_prefix("// devices: ")).ok_or("names no devices")?;
    let mut options = vec!["--format", "json", "--extend-select", rule];
    if devices != "default" {
        options.extend(["--device", devices]);
    }
    let output = launchlint().current_dir(folder).args(arguments).args(options).output().unwrap();
    if !matches!(output.status.code(), Some(0 | 1)) {
        return Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr).trim()));
    }
    let document: Document = serde_json::from_slice(&output.stdout).map_err(|error| error.to_string())?;
    Ok(document.findings.into_iter().filter(|finding| finding.counts_for(rule)).collect())
}

/// Judges every case, and then fails with all that is wrong.
fn judge_all(cases: &[PathBuf], judge: impl Fn(&Path) -> Result<Vec<String>, String> + Sync) {
    let faults_of = |case: &PathBuf| {
        let shown = case.strip_prefix(env!("CARGO_MANIFEST_DIR")).unwrap().display().to_string();
        judge(case).unwrap_or_else(|error| vec![error]).into_iter().map(move |fault| format!("{shown}: {fault}"))
    };
    let faults: Vec<_> = cases.par_iter().flat_map_iter(faults_of).collect();
    assert!(!cases.is_empty());
    assert!(faults.is_empty(), "{} faults in {} cases:\n{}", faults.len(), cases.len(), faults.join("\n"));
}

fn is_case(path: &Path) -> bool {
    name(path).contains(".bad.") || name(path).contains(".good.")
}

/// The source without its marks, and the marks.
fn split_marks(source: &str) -> (String, Vec<Mark<'_>>) {
    let (mut code, mut marks) = (String::new(), Vec::new());
    for (line, text) in (1..).zip(source.lines()) {
        let mut parts = text.split(" // expect");
        code.extend([parts.next().unwrap(), "\n"]);
        for mark in parts {
            let (kind, rule) = mark.split_once(": ").unwrap();
            marks.push(Mark { line, rule, is_note: kind == "-note" });
        }
    }
    (code, marks)
}

fn judge_fixture(path: &Path) -> Result<Vec<String>, String> {
    let (rule_folder, folder) = (path.parent().unwrap(), tempfile::tempdir().unwrap());
    for header in entries(rule_folder).iter().filter(|path| !is_case(path)) {
        fs::copy(header, folder.path().join(name(header))).unwrap();
    }
    let source = fs::read_to_string(path).unwrap();
    let (code, marks) = split_marks(&source);
    if marks.is_empty() == name(path).contains(".bad.") {
        return Err("a bad file needs a mark, and a good file may have none".to_owned());
    }
    let main = format!("main.{}", path.extension().unwrap().display());
    fs::write(folder.path().join(&main), code).unwrap();

    let findings = findings(folder.path(), &[&main], &source, name(rule_folder))?;
    let missed = marks.iter().filter(|mark| !findings.iter().any(|finding| finding.meets(mark)));
    let unmarked = findings.iter().filter(|finding| !marks.iter().any(|mark| finding.meets(mark)));
    let missed = missed.map(|mark| format!("missed {} at line {}", mark.rule, mark.line));
    Ok(missed.chain(unmarked.map(Finding::as_false_alarm)).collect())
}

#[test]
fn fixtures_draw_exactly_their_marked_findings() {
    let folders = entries("fixtures/rules").into_iter().filter(|path| path.is_dir());
    let cases: Vec<_> = folders.flat_map(entries).filter(|path| is_case(path)).collect();
    judge_all(&cases, judge_fixture);
}

/// Writes the example under a heading as `<heading>/main.<extension>`, and returns its code.
fn write_example<'a>(page: &'a str, heading: &str, folder: &Path) -> Option<&'a str> {
    let (language, rest) = page.split_once(&format!("## {heading}\n\n```"))?.1.split_once('\n')?;
    let code = rest.split_once("```")?.0;
    let extension = if language == "cuda" { "cu" } else { language };
    fs::create_dir(folder.join(heading)).unwrap();
    fs::write(folder.join(heading).join(format!("main.{extension}")), code).unwrap();
    Some(code)
}

fn judge_page(path: &Path) -> Result<Vec<String>, String> {
    let (rule, folder) = (name(path).trim_end_matches(".md"), tempfile::tempdir().unwrap());
    let page = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let is_comparison = write_example(&page, "Original", folder.path()).is_some();
    let command: &[&str] = if is_comparison { &["compare", "Original"] } else { &["check"] };
    let faulty = write_example(&page, "Faulty", folder.path()).ok_or("has no faulty example")?;
    let mended = write_example(&page, "Mended", folder.path()).ok_or("has no mended example")?;
    let run = |command: &[&str], heading, code| findings(folder.path(), &[command, &[heading]].concat(), code, rule);

    let mut faults = Vec::new();
    if !run(command, "Faulty", faulty)?.iter().any(|finding| finding.rule == rule) {
        faults.push("missed the faulty example".to_owned());
    }
    let mut on_mended = run(command, "Mended", mended)?;
    if is_comparison {
        on_mended.extend(run(&["check"], "Mended", mended)?);
    }
    faults.extend(on_mended.iter().map(|finding| format!("mended example: {}", finding.as_false_alarm())));
    Ok(faults)
}

fn pages() -> Vec<PathBuf> {
    entries("rules").into_iter().filter(|path| name(path).ends_with(".md")).collect()
}

#[test]
fn each_page_has_a_faulty_and_a_mended_example() {
    judge_all(&pages(), judge_page);
}

#[test]
fn the_listed_rules_are_exactly_those_with_a_page() {
    let table = String::from_utf8(launchlint().arg("rules").output().unwrap().stdout).unwrap();
    let rules = table.lines().skip(1).filter_map(|row| row.split_whitespace().next());
    let mut listed: Vec<_> = rules.map(|rule| format!("{rule}.md")).collect();
    listed.sort_unstable();
    assert_eq!(listed, pages().iter().map(|page| name(page)).collect::<Vec<_>>());
}
