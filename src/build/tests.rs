use super::*;

fn read(files: &[(&str, &str)]) -> BuildFiles {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = root.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    BuildFiles::read(root.path())
}

fn definitions(files: &[(&str, &str)]) -> Vec<String> {
    let describe = |Setting { what, place, taken, .. }: Setting<Definition>| {
        format!(
            "{}:{}={} {taken:?}",
            place.line,
            what.name,
            what.values.map_or("?".to_owned(), |values| values.join("|"))
        )
    };
    read(files).definitions.into_iter().map(describe).collect()
}

#[test]
fn cmake_takes_the_default_of_an_option_that_another_file_declares() {
    let top = "set(TILE 16 CACHE STRING \"a (tile)\") # -DNOT\nset_property(CACHE TILE PROPERTY STRINGS 8 16)\noption(WIDE \"\")";
    let inner = "if(NOT WIDE AND (TILE EQUAL 16))\n  target_compile_definitions(t PRIVATE\n TILE=${TILE})\nelse()\n  add_definitions(-DW)\nendif()
if(FOUND)\n  add_compile_definitions(\"F=${FOUND};G\")\nendif()";
    assert_eq!(
        definitions(&[("CMakeLists.txt", top), ("gpu/CMakeLists.txt", inner)]),
        ["3:TILE=16|8 ByDefault", "5:W= OnRequest", "8:F=? Perhaps", "8:G= Perhaps"]
    );
}

#[test]
fn the_flags_of_a_debug_build_are_no_default() {
    let text = "set(CMAKE_CXX_FLAGS_DEBUG \"-g -DA\")\nstring(APPEND CMAKE_CUDA_FLAGS_DEBUG \" -DB\")\nset(CMAKE_CXX_FLAGS_RELEASE -DC)";
    assert_eq!(definitions(&[("CMakeLists.txt", text)]), ["1:A= Perhaps", "2:B= Perhaps", "3:C= ByDefault"]);
}

#[test]
fn a_generator_expression_is_worked_out_or_unknown() {
    let text = "option(FAST \"\" OFF)\nadd_compile_definitions(A=$<BOOL:${FAST}> B=$<CONFIG:${FAST}>)";
    assert_eq!(definitions(&[("CMakeLists.txt", text)]), ["2:A=0 ByDefault", "2:B=? ByDefault"]);
}

#[test]
fn a_makefile_follows_its_variables_and_branches() {
    let text = "BLOCK ?= 128\r\nGPU = no\r\nifeq ($(GPU),yes)\r\n  FLAGS += -DGPU\r\nelse\r\n  FLAGS += -O3 -DBLOCK=$(BLOCK) \\\r\n -DN=$(shell nproc)\r\nendif";
    assert_eq!(definitions(&[("Makefile", text)]), ["4:GPU= OnRequest", "6:BLOCK=128 ByDefault", "7:N=? ByDefault"]);
}

#[test]
fn setup_py_gives_its_flags_and_macros() {
    let text = "flags = ['-O3', '-DA=1', f'-DB={b}']\nif hip:\n    flags += ['-DC']\nsetup(define_macros=[('D', '4'), ('E', None)])";
    let expected = ["1:A=1 ByDefault", "1:B=? ByDefault", "3:C= Perhaps", "4:D=4 ByDefault", "4:E= ByDefault"];
    assert_eq!(definitions(&[("setup.py", text)]), expected);
}

#[test]
fn a_configured_header_is_filled_from_cmake() {
    let files = [
        ("CMakeLists.txt", "set(N 64)\noption(FAST \"\" ON)"),
        ("config.h.in", "#define SIZE @N@\n#cmakedefine01 FAST"),
    ];
    assert_eq!(definitions(&files), ["1:SIZE=64 ByDefault", "2:FAST=1|0 ByDefault"]);
}

#[test]
fn targets_become_profiles() {
    let text = "set(CHIPS \"pvc,bmg-g21\")\nset(F \"-device ${CHIPS}\" -fsycl-targets=spir64_gen,nvptx64-nvidia-cuda --offload-arch=gfx90a)";
    let devices = Vec::from_iter(read(&[("CMakeLists.txt", text)]).devices.into_iter().map(|device| device.what));
    assert_eq!(devices, ["intel-max", "intel-arc-b", "nvidia", "amd-cdna"]);
}

#[test]
fn variables_that_feed_on_themselves_end() {
    let text = "set(A \"${A}${B}${B}\")\nset(B \"${A}${A}\")\nadd_definitions(-DN=${A})\nif((((\n\"";
    assert_eq!(definitions(&[("CMakeLists.txt", text)]), ["3:N=? ByDefault"]);
}

#[test]
fn a_flag_that_is_taken_away_is_no_definition() {
    let text = "remove_definitions(-DA)\nlist(REMOVE_ITEM FLAGS -DB)\nlist(APPEND FLAGS -DC)";
    assert_eq!(definitions(&[("CMakeLists.txt", text)]), ["3:C= ByDefault"]);
}
