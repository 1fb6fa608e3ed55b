//! The macros and headers that come with compilers and toolkits.

use crate::syntax::Dialect;

#[derive(Clone, Copy)]
pub struct Toolkit {
    pub dialect: Dialect,
    pub standard: Standard,
}

/// A language, with the date that its version macro holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    C(u32),
    Cpp(u32),
}

impl Standard {
    pub const DEFAULT_C: Self = Self::C(201_710);
    pub const DEFAULT_CPP: Self = Self::Cpp(201_703);

    /// As after `-std=`.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix("gnu").or(name.strip_prefix('c'))? {
            "++98" | "++03" => Self::Cpp(199_711),
            "++11" | "++0x" => Self::Cpp(201_103),
            "++14" | "++1y" => Self::Cpp(201_402),
            "++17" | "++1z" => Self::Cpp(201_703),
            "++20" | "++2a" => Self::Cpp(202_002),
            "++23" | "++2b" => Self::Cpp(202_302),
            "++26" | "++2c" | "++latest" => Self::Cpp(202_400),
            "99" => Self::C(199_901),
            "11" => Self::C(201_112),
            "17" | "18" => Self::C(201_710),
            "23" | "2x" => Self::C(202_311),
            _ => return None,
        })
    }

    fn definition(self) -> String {
        match self {
            Self::C(date) => format!("__STDC_VERSION__ {date}L"),
            Self::Cpp(date) => format!("__cplusplus {date}L"),
        }
    }
}

/// What `hipify` long wrote in place of `extern __shared__`.
const HIP_DYNAMIC_SHARED: &str = "HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];";

/// What GCC and Clang define on little-endian 64-bit Linux.
#[rustfmt::skip]
const OF_LINUX: [&str; 11] = [
    "__linux__ 1", "__linux 1", "__unix__ 1", "__unix 1", "__GNUC__ 12", "__LP64__ 1", "_LP64 1", "__STDC_HOSTED__ 1",
    "__ORDER_LITTLE_ENDIAN__ 1234", "__ORDER_BIG_ENDIAN__ 4321", "__BYTE_ORDER__ 1234",
];

/// The numbers that C and POSIX define, besides the limits of types. Code tests them to learn which system it is on.
#[rustfmt::skip]
const OF_SYSTEM_HEADERS: [&str; 16] = [
    "BUFSIZ", "CLOCKS_PER_SEC", "EXIT_FAILURE", "EXIT_SUCCESS", "FILENAME_MAX", "FOPEN_MAX", "NAME_MAX", "PATH_MAX",
    "PIPE_BUF", "RAND_MAX", "_POSIX_THREADS", "_POSIX_VERSION", "_SC_NPROCESSORS_ONLN", "_SC_PAGESIZE", "__GLIBC__",
    "__GLIBCXX__",
];

/// How the macros of nvcc, of CUDA's runtime and of its libraries start.
#[rustfmt::skip]
const OF_CUDA: [&str; 22] = [
    "__CUDA_ARCH", "__CUDACC_", "CUDART_VERSION", "CUDA_VERSION", "CUB_VERSION", "CCCL_", "THRUST_VERSION",
    "CUBLAS_VERSION", "CUSPARSE_VERSION", "CUSOLVER_VERSION", "CUFFT_VERSION", "CURAND_VERSION", "CUDNN_VERSION",
    "CUBLAS_VER_", "CUSPARSE_VER_", "CUSOLVER_VER_", "CUFFT_VER_", "CURAND_VER_", "CUDNN_MAJOR",
    "NCCL_VERSION_CODE", "NCCL_MAJOR", "NCCL_MINOR",
];

impl Toolkit {
    /// What the compiler defines, each as after `#define`.
    pub(super) fn definitions(self) -> impl Iterator<Item = String> {
        let dialect: &[&str] = match self.dialect {
            Dialect::Cuda => &["__CUDACC__ 1", "__NVCC__ 1"],
            Dialect::Hip => &["__HIPCC__ 1", "__HIP__ 1", "__HIP_PLATFORM_AMD__ 1", HIP_DYNAMIC_SHARED],
            Dialect::Sycl => &["SYCL_LANGUAGE_VERSION 202012L"],
            Dialect::OpenMp | Dialect::Plain => &[],
        };
        let openmp = (self.dialect == Dialect::OpenMp).then_some("_OPENMP 202011");
        let fixed = OF_LINUX.into_iter().chain(openmp).chain(dialect.iter().copied());
        fixed.map(str::to_owned).chain([self.standard.definition()])
    }

    /// Whether the toolkit's version, the device being compiled for or the system's headers decide this macro.
    pub(super) fn may_define(self, name: &str) -> bool {
        let prefixes: &[&str] = match self.dialect {
            Dialect::Cuda => &OF_CUDA,
            Dialect::Hip => &["HIP_VERSION", "__HIP_DEVICE_COMPILE__", "__gfx", "__GFX", "__AMDGCN", "ROCM_VERSION"],
            Dialect::Sycl => &["__SYCL_", "__INTEL_LLVM_", "__LIBSYCL_", "SYCL_EXT_", "__SPIR", "DPCT_COMPAT"],
            Dialect::OpenMp | Dialect::Plain => &[],
        };
        prefixes.iter().chain(&["TORCH_VERSION"]).any(|prefix| name.starts_with(prefix))
            || OF_SYSTEM_HEADERS.contains(&name)
    }
}

/// Whether an include names a header of the language, the system or a GPU toolkit, which no project supplies.
pub fn is_system_header(name: &str) -> bool {
    const FOLDERS: &str =
        "sys sycl CL hip cuda cub thrust oneapi hipcub rocprim cooperative_groups syclcompat GL linux";
    const C_HEADERS: &str = "assert complex ctype dirent dlfcn errno fcntl fenv float getopt inttypes limits locale \
        malloc math memory mma omp pthread signal stdarg stdbool stddef stdint stdio stdlib string strings time unistd \
        windows cuda cooperative_groups vector_types device_launch_parameters";
    const PREFIXES: [&str; 8] =
        ["cuda_runtime", "cuda_fp", "cuda_bf", "cublas", "curand", "cufft", "cusparse", "cusolver"];
    let listed = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    match (name.split_once('/'), name.strip_suffix(".h")) {
        (Some((folder, _)), _) => listed(FOLDERS, folder),
        (None, Some(stem)) => listed(C_HEADERS, stem) || PREFIXES.iter().any(|prefix| stem.starts_with(prefix)),
        (None, None) => !name.contains('.'),
    }
}
