//! A quick look at a whole file, enough to know when the analysis will need it.

mod piece;
mod qualifier;
mod scan;
mod writes;

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{is_device_word, is_launch_word};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Include {
    pub name: String,
    /// It is written `<name>`.
    pub angled: bool,
}

impl Include {
    /// Reads what follows `#include`.
    pub fn parse(text: &str) -> Option<Self> {
        let angled = text.starts_with('<');
        let (name, _) = text.strip_prefix(['<', '"'])?.split_once(['>', '"', '\n'])?;
        Some(Self { name: name.replace('\\', "/"), angled })
    }
}

/// In rising order of how surely its signs settle a file's dialect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dialect {
    #[default]
    Plain,
    OpenMp,
    Cuda,
    Hip,
    Sycl,
}

impl Dialect {
    pub fn of_header(name: &str) -> Self {
        match name {
            _ if name.starts_with("hip/") => Self::Hip,
            _ if name.ends_with("sycl.hpp") || name.starts_with("dpct/") => Self::Sycl,
            _ if name.starts_with("cuda_runtime") || name == "cuda.h" => Self::Cuda,
            _ => Self::Plain,
        }
    }

    pub fn of_word(word: &str) -> Self {
        match word {
            "nd_range" | "nd_item" => Self::Sycl,
            "hipLaunchKernelGGL" | "hipMalloc" | "hipMemcpy" | "hipDeviceSynchronize" | "hipGetLastError" => Self::Hip,
            "<<<" | "__global__" | "__device__" => Self::Cuda,
            "omp" => Self::OpenMp,
            _ => Self::Plain,
        }
    }
}

/// How a file uses a name. The tokens alone suggest it, so expect too many.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Mentions,
    /// It has a function of that name, with a body.
    Defines,
    /// That function is `__global__`.
    DefinesKernel,
    /// It has a prototype or an `extern` variable of that name.
    Declares,
    /// It may write a member of that name.
    WritesMember,
    /// One of its `#define`s has the name, so other files may use it without spelling it.
    InMacro,
    /// It has a class with that name among its bases.
    Inherits,
    /// It gives the name to the linker in a string: `void go(int) asm("launch");`
    Links,
}

impl Role {
    const ALL: [Self; 8] = [
        Self::Mentions,
        Self::Defines,
        Self::DefinesKernel,
        Self::Declares,
        Self::WritesMember,
        Self::InMacro,
        Self::Inherits,
        Self::Links,
    ];

    #[inline]
    fn of_hash(self, hash: u64) -> u32 {
        self.of_key((hash as u32) << 3)
    }

    /// The key of the same name in this role.
    #[inline]
    pub fn of_key(self, key: u32) -> u32 {
        key & !7 | self as u32
    }
}

/// What a file holds that a rule may speak about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Interest {
    #[default]
    None,
    /// See [`is_device_word`].
    DeviceCode,
    Launches,
}

/// A name and a role, hashed. A collision only makes us read a file for nothing.
pub fn name_key(name: &str, role: Role) -> u32 {
    role.of_hash(name_hash(name))
}

/// That of a body for `class::name`, outside its class.
pub fn member_key(class: &str, name: &str) -> u32 {
    Role::Defines.of_hash(member_hash(name_hash(class), name_hash(name)))
}

fn member_hash(class: u64, name: u64) -> u64 {
    FxBuildHasher.hash_one((class, name))
}

#[inline]
fn name_hash(name: &str) -> u64 {
    FxBuildHasher.hash_one(name)
}

#[derive(Clone, Default)]
pub struct Outline {
    pub includes: Vec<Include>,
    /// Sorted values of [`name_key`].
    pub names: Vec<u32>,
    pub dialect: Dialect,
    pub interest: Interest,
    pub defines_main: bool,
}

impl Outline {
    pub fn new(text: &str) -> Self {
        let mut outline = scan::scan(text);
        outline.settle_dialect_by_includes();
        outline
    }

    /// HIP's names under an `#if` are a portability layer, and say nothing of the file.
    fn note(&mut self, word: &str, unconditional: bool) {
        if is_launch_word(word) {
            self.interest = Interest::Launches;
        } else if is_device_word(word) {
            self.interest = self.interest.max(Interest::DeviceCode);
        }
        let dialect = Dialect::of_word(word);
        if unconditional || dialect != Dialect::Hip {
            self.dialect = self.dialect.max(dialect);
        }
    }

    fn settle_dialect_by_includes(&mut self) {
        let includes = |dialect| self.includes.iter().any(|include| Dialect::of_header(&include.name) == dialect);
        self.dialect = match (includes(Dialect::Sycl), includes(Dialect::Cuda), includes(Dialect::Hip)) {
            (true, ..) => Dialect::Sycl,
            (_, true, _) if self.dialect != Dialect::Sycl => Dialect::Cuda,
            (_, _, true) => self.dialect.max(Dialect::Hip),
            _ => self.dialect,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has(text: &str, name: &str, role: Role) -> bool {
        Outline::new(text).names.contains(&name_key(name, role))
    }

    #[test]
    fn a_prototype_and_a_body_are_told_from_a_call() {
        let text = "int *f(int); int g() const { return h(1); }";
        assert!(has(text, "f", Role::Declares) && has(text, "g", Role::Defines) && has(text, "h", Role::Mentions));
        assert!(!has(text, "f", Role::Defines) && !has(text, "h", Role::Declares));
    }

    #[test]
    fn a_member_is_defined_under_its_class() {
        let text = "#if X < 9\ntemplate <class T> n::R<T> A<V<T>>::f() { B::f(); } C::C(int a) : b(a < 1) {} void D::g<n::E>() {}";
        let defines = |(class, name)| Outline::new(text).names.contains(&member_key(class, name));
        assert!([("A", "f"), ("C", "C"), ("D", "g")].into_iter().all(defines));
        assert!(![("B", "f"), ("V", "f"), ("R", "f"), ("D", "f")].into_iter().any(defines));
    }

    #[test]
    fn an_extern_variable_is_declared_and_a_macro_ends_with_its_line() {
        let text = "extern int a, b[2]; int c;\nextern \"C\" { int d; }\n#define M e \\\n f\ng";
        assert!(["a", "b"].iter().all(|name| has(text, name, Role::Declares)));
        assert!(!["c", "d"].iter().any(|name| has(text, name, Role::Declares)));
        assert!(has(text, "f", Role::InMacro) && !has(text, "g", Role::InMacro));
    }

    #[test]
    fn every_member_on_the_way_to_a_write_is_written() {
        let text = "a.b[i].c += d.e; ++f.g; h(k.l, 1 + m.n); o()->p = 0;";
        assert!(["b", "c", "g", "l", "p"].iter().all(|name| has(text, name, Role::WritesMember)));
        assert!(!["a", "i", "e", "n"].iter().any(|name| has(text, name, Role::WritesMember)));
    }

    #[test]
    fn a_member_that_a_reference_may_be_bound_to_is_written() {
        for text in
            ["int &r = a.m;", "auto &&r = a.m;", "return a->m;", "R r{a.m};", "(c ? a.m : b) = 1;", "a.m >>= 1;"]
        {
            assert!(has(text, "m", Role::WritesMember), "{text}");
        }
        assert!(!has("int copy = a.m; return a.m + 1;", "m", Role::WritesMember));
    }

    #[test]
    fn a_base_is_told_from_a_member() {
        let text = "template <class T> class alignas(8) A : public n::B<T>, C { D d; }; int e = f ? g : h;";
        assert!(["B", "C"].iter().all(|name| has(text, name, Role::Inherits)));
        assert!(!["A", "D", "h"].iter().any(|name| has(text, name, Role::Inherits)));
    }

    #[test]
    fn a_linker_name_is_read_from_its_string() {
        let text = r#"void a() asm("b"); int c __attribute__((alias("_ZN1n4blurEi"))); asm("bar.sync 0;"); f("d");"#;
        assert!(["b", "n", "blur"].iter().all(|name| has(text, name, Role::Links)));
        assert!(!["a", "c", "bar", "d"].iter().any(|name| has(text, name, Role::Links)));
    }

    #[test]
    fn a_head_before_any_name_defines_nothing() {
        for text in [">() { a(); }", "<>() { a(); }", ">(\"b\") { a(); }"] {
            assert!(!has(text, "a", Role::Defines), "{text}");
        }
    }

    #[test]
    fn directives_and_launches_are_noted() {
        let outline =
            Outline::new("# include /**/ <a/b.h>\n#if X\nhipMalloc();\n#endif\nint main() { k<< <1, 2>>>(); }");
        assert_eq!(outline.includes, [Include { name: "a/b.h".to_owned(), angled: true }]);
        assert_eq!(
            (outline.dialect, outline.interest, outline.defines_main),
            (Dialect::Cuda, Interest::Launches, true)
        );
    }
}
