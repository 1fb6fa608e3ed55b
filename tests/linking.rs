//! Projects laid out as libraries are, in which a size comes from a caller in another file.

mod common;

use common::Project;

const KERNEL: &str = "__global__ void k() {}\n";

/// `run` is launched with 64 work-items by an example, and with whatever a further file gives it.
fn library_with(file: &str, text: &str) -> Project {
    let project = Project::with("include/op.h", "namespace gpu { void run(int n); }\n");
    let launcher = "namespace gpu { void run(int n) { k<<<1, n>>>(); } }\n";
    project.write("src/op.cu", format!("#include \"../include/op.h\"\n{KERNEL}{launcher}"));
    project.write("examples/a.cpp", "#include \"../include/op.h\"\nint main() { gpu::run(64); }\n");
    project.write(file, format!("#include \"../include/op.h\"\n{text}\n"));
    project
}

#[test]
fn a_caller_that_has_a_function_of_the_same_name_counts() {
    for caller in
        ["struct Layer { void run() { gpu::run(512); } };", "namespace cpu { void run(int n) { gpu::run(512); } }"]
    {
        library_with("tests/layer.cpp", caller).run("launches").prints("64 to 512 work-items");
    }
}

#[test]
fn a_function_that_is_handed_over_outside_all_code_has_unseen_callers() {
    for registration in [
        "REGISTER_OP(\"run\").set_body(gpu::run);",
        "DEFINE_HANDLER(Run, gpu::run, Bind());",
        "void step(void (*launch)(int) = gpu::run) { launch(512); }",
    ] {
        library_with("bindings/op.cpp", registration)
            .run("launches")
            .prints("a call of `run` (op.cu:3) cannot be followed");
    }
}

#[test]
fn a_class_behind_a_pointer_is_found_in_its_source() {
    let header = "class Op {\n  struct Impl;\n  Impl *impl;\n public:\n  Op(int n);\n  void run();\n};\n";
    let project = Project::with("op.h", header);
    let inner = "struct Op::Impl {\n  int n;\n  Impl(int n) : n(n) {}\n  void run() { k<<<1, n>>>(); }\n};\n";
    let outer = "Op::Op(int n) : impl(new Impl(n)) {}\nvoid Op::run() { impl->run(); }\n";
    project.write("op.cu", format!("#include \"op.h\"\n{KERNEL}{inner}{outer}"));
    project.write("main.cpp", "#include \"op.h\"\nint main() { Op op(512); op.run(); }\n");
    project.run("launches").prints("512 work-items");
}

#[test]
fn a_partial_specialisation_in_a_source_may_be_called_from_others() {
    let project =
        Project::with("op.h", "struct Gpu {};\ntemplate <class D, class T> struct Op { static void go(int n); };\n");
    let special = "template <class T> struct Op<Gpu, T> { static void go(int n) { k<<<1, n>>>(); } };\n";
    project.write("op.cu", format!("#include \"op.h\"\n{KERNEL}{special}void warm() {{ Op<Gpu, float>::go(64); }}\n"));
    project.run("launches").prints("64 work-items");
    project.write("main.cpp", "#include \"op.h\"\nint main() { Op<Gpu, float>::go(512); }\n");
    project.run("launches").prints("cannot be followed");
}

#[test]
fn methods_of_one_name_are_linked_by_their_classes() {
    let project = Project::with("gpu/kernel.h", "__global__ void k();\n");
    for n in 1..=6 {
        let header = format!("template <class T> struct Layer{n} {{\n  void run(int n);\n  int width();\n}};\n");
        let run = format!("template <class T> void Layer{n}<T>::run(int n) {{ k<<<1, n>>>(); }}\n");
        let width = format!("template <class T> int Layer{n}<T>::width() {{ return {n}0; }}\n");
        let include = format!("#include \"../../gpu/kernel.h\"\n#include \"layer{n}.h\"\n");
        project.write(&format!("layers/{n}/layer{n}.h"), header);
        project.write(&format!("layers/{n}/layer.cu"), format!("{include}{run}{width}"));
    }
    let call = "void step(Layer3<float> &layer) { layer.run(layer.width() + 2); }\n";
    project.write("app/step.cpp", format!("#include \"../layers/3/layer3.h\"\n{call}"));
    project.run("launches").prints("32 work-items");
}

#[test]
fn a_specialisation_in_another_file_is_called_for_its_template() {
    let project =
        Project::with("go.h", "template <class T> void go(T *data, int n);\ntemplate <class T> int width();\n");
    let primary = "template <class T> void go(T *data, int n) { k<<<1, n>>>(); }\n";
    let special = "template <> void go<short>(short *data, int n) { k<<<1, n / 2>>>(); }\n";
    project.write("go.cu", format!("#include \"go.h\"\n__global__ void k() {{}}\n{primary}{special}"));
    project.write("width.cpp", "#include \"go.h\"\ntemplate <> int width<short>() { return 192; }\n");
    let calls = "void step(short *few, int *many) { go(few, width<short>()); go(many, 64); }\n";
    project.write("step.cpp", format!("#include \"go.h\"\n{calls}"));
    project.run("launches").prints("`k`, 96 work-items").prints("`k`, 64 work-items");
}

#[test]
fn a_variable_after_a_linkage_is_defined_elsewhere() {
    let declarations = "extern \"C\" const int wide;\nextern \"C++\" int narrow;\n";
    let launches = "__global__ void k() {}\nvoid run() {\n  k<<<1, wide>>>();\n  k<<<1, narrow>>>();\n}\n";
    let project = Project::with("run.cu", format!("{declarations}{launches}"));
    project.write("sizes.cpp", "extern \"C\" const int wide = 512;\nint narrow = 96;\n");
    project.run("launches").prints("`k`, 512 work-items").prints("`k`, 96 work-items");
}

#[test]
fn a_function_is_found_whatever_follows_its_parameters() {
    let heads = ["auto a() -> int", "auto b() -> decltype(a())", "int c() noexcept(true)"];
    let tile = "struct Tile { int d() const &; int operator[](int) NOEXCEPT; int e() NOEXCEPT; };";
    let header = format!("#define NOEXCEPT noexcept\n{};\n{tile}\n", heads.join(";\n"));
    let project = Project::with("sizes.h", header);
    let bodies = heads.map(|head| format!("{head} {{ return 2; }}\n")).concat();
    let methods = "int Tile::d() const & { return 16; }\nint Tile::operator[](int n) NOEXCEPT { return n; }\n";
    project
        .write("sizes.cpp", format!("#include \"sizes.h\"\n{bodies}{methods}int Tile::e() NOEXCEPT {{ return 2; }}"));
    let launch = "__global__ void k() {}\nvoid run(Tile t) { k<<<1, a() * b() * c() * t.d() * t[2] * t.e()>>>(); }\n";
    project.write("run.cu", format!("#include \"sizes.h\"\n{launch}"));
    project.run("launches").prints("`k`, 512 work-items");
}
