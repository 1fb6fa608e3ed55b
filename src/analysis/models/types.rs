//! The types that come with compilers and toolkits.

use crate::analysis::value::{Handle, Ty, Value};
use crate::domain::{FloatType, IntType, Terms};

fn integer<'a>(bits: u8, signed: bool) -> Option<Ty<'a>> {
    Some(Ty::Int(IntType { bits, signed }))
}

/// A name that means the same in every program.
pub fn builtin_type<'a>(name: &str) -> Option<Ty<'a>> {
    match name {
        "size_t" | "uint64_t" | "uintptr_t" => integer(64, false),
        "ssize_t" | "ptrdiff_t" | "int64_t" | "intptr_t" => integer(64, true),
        "__launchlint_count" => integer(63, false),
        "uint32_t" => integer(32, false),
        "int32_t" => integer(32, true),
        "uint16_t" => integer(16, false),
        "int16_t" => integer(16, true),
        "uint8_t" => integer(8, false),
        "int8_t" => integer(8, true),
        _ => None,
    }
}

/// A name that a project may also define for itself.
pub fn library_type<'a>(name: &str, arguments: &[Value<'a>], terms: &Terms) -> Option<Ty<'a>> {
    // 0 stands for a rank that is deduced or not known.
    let rank = match arguments.first() {
        Some(Value::Int(rank)) => {
            terms.value(rank.term).filter(|rank| (1..=3).contains(rank)).map_or(0, |rank| rank as u8)
        }
        _ => 0,
    };
    Some(match name {
        "uint" | "cl_uint" | "u_int32_t" => integer(32, false)?,
        "cl_int" => integer(32, true)?,
        "ulong" | "cl_ulong" | "u_int64_t" => integer(64, false)?,
        "ushort" | "cl_ushort" => integer(16, false)?,
        "uchar" | "cl_uchar" => integer(8, false)?,
        "half" | "__half" | "_Float16" => Ty::Float(FloatType::Half),
        "dim3" => Ty::Dim3,
        "range" | "id" => Ty::Range(rank),
        "nd_range" => Ty::NdRange(rank),
        "nd_item" | "item" | "h_item" => Ty::Handle(Handle::Item),
        "group" | "thread_block" => Ty::Handle(Handle::Group),
        "sub_group" => Ty::Handle(Handle::SubGroup),
        "thread_block_tile" | "coalesced_group" => Ty::Handle(Handle::Tile),
        "grid_group" => Ty::Handle(Handle::Grid),
        _ => return None,
    })
}

/// The element and the length of `float4` and its kin.
pub fn vector_type<'a>(name: &str) -> Option<(Ty<'a>, i128)> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let length = name[stem.len()..].parse().ok().filter(|length| (1..=16).contains(length))?;
    let signed = !stem.starts_with('u');
    let element = match stem.trim_start_matches(['u', '_']) {
        "char" => integer(8, signed)?,
        "short" => integer(16, signed)?,
        "int" => integer(32, signed)?,
        "long" | "longlong" => integer(64, signed)?,
        "half" => Ty::Float(FloatType::Half),
        "float" => Ty::Float(FloatType::Single),
        "double" => Ty::Float(FloatType::Double),
        _ => return None,
    };
    Some((element, length))
}

/// The bytes, and so the alignment, of a toolkit's narrow float or of a few of them.
pub fn narrow_float_bytes(name: &str) -> Option<i128> {
    let own = name.strip_prefix("__nv_").or_else(|| name.strip_prefix("__hip_"))?;
    match own.split_once("_e").map_or(own, |(width, _format)| width) {
        "fp8" => Some(1),
        "bfloat16" | "fp8x2" => Some(2),
        "bfloat162" | "fp8x4" => Some(4),
        _ => None,
    }
}

/// Whether a name is that of a toolkit's class of numbers.
pub fn is_number_class(name: &str) -> bool {
    vector_type(name).is_some() || narrow_float_bytes(name).is_some()
}

/// Whether a name without its namespace is that of a class of C++ or SYCL.
pub fn is_standard_class(name: &str) -> bool {
    #[rustfmt::skip]
    const CLASSES: [&str; 22] = [
        "vector", "array", "string", "map", "unordered_map", "set", "list", "deque", "pair", "tuple", "function",
        "unique_ptr", "shared_ptr", "queue", "handler", "device", "event", "buffer", "accessor", "local_accessor",
        "atomic_ref", "multi_ptr",
    ];
    CLASSES.contains(&name) || name.ends_with("stream")
}

/// Whether a name that is known to be a type's is one of C++, SYCL or a toolkit.
pub fn is_standard_type(name: &str) -> bool {
    is_standard_class(name) || is_number_class(name) || crate::semantics::takes_values(name)
}

/// Whether an object of a standard class keeps a function, to run it on a thread or as a deleter.
pub fn runs_code_later(ty: Ty) -> bool {
    is_task(ty) || is_smart_pointer(ty)
}

/// SYCL's, as far as it may lead into local memory.
pub fn is_multi_pointer(ty: Ty) -> bool {
    matches!(ty.library_name(), "local_ptr" | "raw_local_ptr" | "decorated_local_ptr" | "multi_ptr")
}

pub fn is_smart_pointer(ty: Ty) -> bool {
    matches!(ty.library_name(), "unique_ptr" | "shared_ptr")
}

pub(super) fn is_task(ty: Ty) -> bool {
    matches!(ty.library_name(), "thread" | "jthread" | "future" | "packaged_task")
}
