//! The stub headers of the languages and the toolkits, which every unit has, and what sets any stub apart.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::Semantics;
use crate::atom::Atom;
use crate::ir::COPY_BACK;
use crate::project::{Decl, Module, Unit};
use crate::source::FileId;
use crate::syntax::Chunk;
use crate::syntax::preprocess::Stub;

const STUBS: [&str; 5] = [
    include_str!("../../rules/libraries/c.h"),
    include_str!("../../rules/libraries/cpp.h"),
    include_str!("../../rules/libraries/runtimes.h"),
    include_str!("../../rules/libraries/cub.h"),
    include_str!("../../rules/libraries/sycl.h"),
];

pub struct Library(Module);

impl Library {
    /// Its tokens are placed in `file`, which no message points into.
    pub fn new(file: FileId) -> Self {
        Self(Module::new(Chunk::of_plain_text(file, &STUBS.concat())))
    }
}

/// Namespaces whose names mean what their specifications say, even where a project carries a copy of the headers.
pub fn is_library_namespace(name: &str) -> bool {
    matches!(
        name,
        "std"
            | "sycl"
            | "cl"
            | "dpct"
            | "syclcompat"
            | "cooperative_groups"
            | "cub"
            | "hipcub"
            | "thrust"
            | "nvcuda"
            | "wmma"
    )
}

/// Whether what the project does not declare in a namespace is a library's. `oneapi` has no stubs, and is also
/// the home of projects such as `oneapi::dal`. GLM has none either, so a copy of it is read.
pub(super) fn may_be_library_namespace(name: &str) -> bool {
    is_library_namespace(name) || matches!(name, "oneapi" | "glm")
}

/// Whether a library with no stubs gives some results by reference, as `glm::frexp(x, exponent)` does.
pub fn has_output_parameters(namespace: &str) -> bool {
    namespace == "glm"
}

/// The namespace whose stubs stand for those of another.
pub(super) fn stub_namespace(name: &str) -> &str {
    match name {
        "hipcub" => "cub",
        "syclcompat" => "dpct",
        _ => name,
    }
}

/// Whether an item is in a library's header that the project carries.
pub fn is_foreign(item: Decl) -> bool {
    item.item().scope.first().is_some_and(|scope| is_library_namespace(scope))
}

#[rustfmt::skip]
pub const MATHS: [&str; 34] = [
    "ceil", "floor", "trunc", "round", "rint", "nearbyint", "sqrt", "rsqrt", "cbrt", "log", "log2", "log10",
    "log1p", "exp", "exp2", "expm1", "pow", "powr", "fmod", "remainder", "fabs", "sin", "cos", "tan",
    "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "erf", "fma", "hypot",
];

/// A toolkit's C interface has a prefix in place of a namespace.
pub fn has_toolkit_prefix(name: &str) -> bool {
    const TOOLKITS: [&str; 14] = [
        "cuda", "cublas", "cusparse", "cusolver", "cufft", "curand", "cudnn", "cu", "hip", "nvtx", "nvrtc", "nccl",
        "atomic", "ze",
    ];
    name.bytes().position(|byte| byte.is_ascii_uppercase()).is_some_and(|end| TOOLKITS.contains(&&name[..end]))
}

/// Whether a name that the project does not declare is of a function, a type or a cast that takes no references.
pub fn takes_values(name: &str) -> bool {
    #[rustfmt::skip]
    const MODELLED: [&str; 30] = [
        "min", "max", "MIN", "MAX", "fmin", "fmax", "fminf", "fmaxf", "clamp", "static_cast", "reinterpret_cast", "move",
        "dim3", "range", "id", "nd_range", "local_accessor", "accessor", "vector", "to_string", "parallel_for", "size_t",
        "int64_t", "uint64_t", "int32_t", "uint32_t", "uint", "get_local_id", "get_global_id", "get_group",
    ];
    #[rustfmt::skip]
    const FURTHER_MATHS: [&str; 42] = [
        "scalbn", "ldexp", "ilogb", "logb", "copysign", "nextafter", "fdim", "exp10", "erfc", "erfcx", "erfinv", "erfcinv",
        "lgamma", "tgamma", "asinh", "acosh", "atanh", "sinpi", "cospi", "rcbrt", "rhypot", "normcdf", "normcdfinv", "nan",
        "norm3d", "norm4d", "rnorm3d", "rnorm4d", "rnorm", "j0", "j1", "jn", "y0", "y1", "yn", "cyl_bessel_i0",
        "cyl_bessel_i1", "fdivide", "remquo", "scalbln", "sincospi", "rcp",
    ];
    #[rustfmt::skip]
    const OF_FLOATS: [&str; 9] =
        ["isnan", "isinf", "isfinite", "isnormal", "signbit", "conj", "norm", "real", "imag"];
    #[rustfmt::skip]
    const ON_DEVICE: [&str; 17] = [
        "unsafeAtomicAdd", "unsafeAtomicMin", "unsafeAtomicMax", "safeAtomicAdd", "safeAtomicMin", "safeAtomicMax",
        "clock64", "wall_clock64", "curand", "curand4", "hiprand", "hiprand4", "normf", "llmin", "llmax", "ullmin", "ullmax",
    ];
    const IMAGES: [&str; 8] = ["surfCubemap", "tex1D", "tex2D", "tex3D", "texCubemap", "surf1D", "surf2D", "surf3D"];
    static WHOLE_NAMES: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
        // `sqrtf` takes a float, and `hsqrt` and `h2sqrt` take halves.
        let forms = |&name: &&str| [name.to_owned(), format!("{name}f"), format!("h{name}"), format!("h2{name}")];
        let others = MODELLED.into_iter().chain(OF_FLOATS).chain(ON_DEVICE).map(str::to_owned);
        MATHS.iter().chain(&FURTHER_MATHS).flat_map(forms).chain(others).collect()
    });
    has_toolkit_prefix(name)
        || name.starts_with("__")
        || name == COPY_BACK
        || matches!(name.split_once('_'), Some(("omp" | "MPI" | "make" | "curand" | "hiprand" | "lsc", _)))
        || WHOLE_NAMES.contains(name)
        || (name.starts_with("surf") || name.starts_with("tex")) && IMAGES.iter().any(|it| name.starts_with(it))
}

/// Whether a method of the standard containers leaves its object as it is.
pub fn is_observer(method: &str) -> bool {
    matches!(method, "size" | "empty" | "length" | "count" | "c_str" | "capacity" | "cbegin" | "cend")
}

impl<'a> Semantics<'a> {
    /// Whether a callee's name alone shows that it is a stub. A method's name may be that of any class's.
    pub fn is_only_stub(&self, unit: &'a Unit, name: Atom) -> bool {
        self.stubs(unit, name).any(|stub| stub.owner().is_none())
            && self.named(unit, name).iter().all(|&it| self.is_stub(it))
    }

    pub(super) fn is_toolkit_stub(&self, decl: Decl) -> bool {
        std::ptr::eq(decl.module, &self.library.0)
    }

    pub fn stub_kind(&self, decl: Decl) -> Option<Stub> {
        if self.is_toolkit_stub(decl) {
            Some(Stub::BuiltIn)
        } else {
            self.program.project.stubs.kind(decl.chunk().file)
        }
    }

    /// A stub does nothing but what it says.
    pub fn is_stub(&self, decl: Decl) -> bool {
        self.stub_kind(decl).is_some()
    }

    pub fn is_built_in(&self, decl: Decl) -> bool {
        self.stub_kind(decl) == Some(Stub::BuiltIn)
    }

    /// Of declarations in one scope, a user's stub hides the project's own, and those hide a built-in stub.
    pub fn keep_unhidden(&self, decls: &mut Vec<Decl<'a>>) {
        if decls.len() < 2 || !decls.iter().any(|&decl| self.is_stub(decl)) {
            return;
        }
        let rank = |decl: Decl| self.stub_kind(decl).map_or(1, |stub| if stub == Stub::User { 2 } else { 0 });
        let all = decls.clone();
        decls
            .retain(|&own| !all.iter().any(|&other| other.item().scope == own.item().scope && rank(other) > rank(own)));
    }

    pub fn has_user_stubs(&self) -> bool {
        self.program.project.stubs.has_users()
    }

    /// The stubs of a name, members among them, as a unit sees them.
    pub fn stubs(&self, unit: &'a Unit, name: Atom) -> impl Iterator<Item = Decl<'a>> + use<'a> {
        self.library.0.named(unit, name)
    }
}
