//! Every way to reach local memory is followed: a missing barrier is found, and its mended form draws nothing.

mod common;

use common::Project;

/// Each form has this mark where it needs a barrier.
const GAP: &str = "/*gap*/";
/// Uses of `s`, as an array of 128 and as one number.
const MIRROR: &str = "s[t] = g[t]; /*gap*/ g[t] = s[127 - t];";
const BROADCAST: &str = "if (t == 0) s = g[0]; /*gap*/ g[t] = s;";
const TRANSPOSE: &str = "s[t / 32][t % 32] = g[t]; /*gap*/ g[t] = s[t % 4][t / 4];";

const WRAPPED_ARRAY: &str = "template <class V, int N> struct Raw {
  __device__ operator V*() { return &(*this)[0]; }
  __device__ V& operator[](int i) { return data[i]; }
  V data[N];
};
template <class V, int N> struct Raw<V*, N> { char data[8 * N]; };";

/// `source` declares `template <class T> void run(…)`, which `call` instantiates. It is tried with and without that.
#[track_caller]
fn needs_its_barrier(file: &str, source: &str, call: &str, barrier: &str) {
    for call in ["", call] {
        for (filling, expected) in [("", &["local-memory-race"][..]), (barrier, &[])] {
            let source = format!("{}\n{call}\n", source.replace(GAP, &format!("\n{filling}\n")));
            let report = Project::with(file, &source).run("--format json --device nvidia,intel-max").json();
            let serious = report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] != "note");
            assert_eq!(Vec::from_iter(serious.map(|it| it["rule"].as_str().unwrap())), expected, "{source}");
        }
    }
}

#[track_caller]
fn cuda(declarations: &str, setup: &str, uses: &str) {
    let source = format!(
        "{declarations}
template <class T> __global__ void step(T* g, int n) {{ int t = threadIdx.x;\n{setup}\n{uses}\n}}
template <class T> void run(T* g, int n) {{ step<T><<<4, 128, 4096>>>(g, n); }}"
    );
    needs_its_barrier("a.cu", &source, "void start(float* g, int n) { run(g, n); }", "__syncthreads();");
}

#[track_caller]
fn sycl(declarations: &str, on_host: &str, setup: &str, uses: &str) {
    let source = format!(
        "#include <sycl/sycl.hpp>\nnamespace ext = sycl::ext::oneapi::experimental;\n{declarations}
template <class T> void run(sycl::queue& q, T* g) {{ q.submit([&](sycl::handler& h) {{\n{on_host}
  h.parallel_for(sycl::nd_range<1>(512, 128), [=](sycl::nd_item<1> it) {{ int t = it.get_local_id(0);\n{setup}\n{uses}\n}});
}}); }}"
    );
    let call = "void start(sycl::queue& q, float* g) { run(q, g); }";
    needs_its_barrier("a.cpp", &source, call, "sycl::group_barrier(it.get_group());");
}

#[test]
fn dynamic_bytes() {
    cuda("", "extern __shared__ char bytes[]; T* s = reinterpret_cast<T*>(bytes);", MIRROR);
    cuda("", "extern __shared__ float all[]; float (*s)[32] = (float (*)[32])all;", TRANSPOSE);
    cuda("#include <hip/hip_runtime.h>", "HIP_DYNAMIC_SHARED(T, s)", MIRROR);
    let storage = "template <class V> struct Storage { V first[128], second[128]; };";
    cuda(storage, "extern __shared__ char bytes[]; T* s = reinterpret_cast<Storage<T>&>(bytes).second;", MIRROR);
}

#[test]
fn classes_that_hand_out_the_dynamic_bytes() {
    let specialised = |head: &str| {
        let one = |ty: &str| {
            let head = head.replace('V', ty);
            format!(
                "template <> struct Shared<{ty}> {{ __device__ {head} {{ extern __shared__ {ty} of_{ty}[]; return of_{ty}; }} }};"
            )
        };
        format!(
            "template <class V> struct Shared {{ __device__ {head} {{ return nullptr; }} }};{}{}",
            one("float"),
            one("double")
        )
    };
    cuda(&specialised("V* get()"), "Shared<T> memory; T* s = memory.get();", MIRROR);
    cuda(&specialised("operator V*()"), "T* s = Shared<T>();", MIRROR);
}

#[test]
fn classes_in_local_memory() {
    cuda(WRAPPED_ARRAY, "__shared__ Raw<T, 128> s;", MIRROR);
    cuda(WRAPPED_ARRAY, "__shared__ Raw<T, 128> raw; T* s = raw;", MIRROR);
    cuda(WRAPPED_ARRAY, "__shared__ Raw<T, 128> raw; auto s = static_cast<T*>(raw);", MIRROR);
    cuda("", "__shared__ cuda::std::array<T, 128> s;", MIRROR);
    cuda(
        "",
        "__shared__ union { typename cub::BlockLoad<T, 128, 4>::TempStorage load; int own[128]; } all; int* s = all.own;",
        MIRROR,
    );
    let pair = "template <class V> struct Pair { V value; int index; };";
    cuda(
        pair,
        "__shared__ Pair<T> s[128]; s[t].value = g[t]; __syncthreads();",
        "s[t].index = t; g[t] = s[127 - t].value; /*gap*/ g[t] = s[127 - t].index;",
    );
    cuda(
        "",
        "__shared__ Vector3 s[128]; s[t].y = g[t]; __syncthreads();",
        "s[t].x = g[t]; g[t] = s[127 - t].y; /*gap*/ g[t] = s[127 - t].x;",
    );
}

#[test]
fn ways_that_no_first_try_takes() {
    let array = "__shared__ T s[128];";
    cuda("", array, &format!("if (n == 77) {{ {MIRROR} }}"));
    cuda("", array, &format!("if (((int*)g)[0] != 77) return; {MIRROR}"));
    cuda("", array, &format!("if (FROM_THE_BUILD) {{ {MIRROR} }}"));
    cuda("", array, &format!("#if __CUDA_ARCH__ >= 700\n{MIRROR}\n#else\n__trap();\n#endif"));
}

#[test]
fn scratch_space_of_a_collective() {
    let reduce = "using Reduce = cub::BlockReduce<T, 128>; using Scratch = typename Reduce::TempStorage;";
    let twice = "T sum = Reduce(scratch).Sum(g[t]); /*gap*/ g[t] = Reduce(scratch).Sum(sum * g[t]);";
    cuda("", &format!("{reduce} __shared__ Scratch scratch;"), twice);
    let carved = format!("{reduce} extern __shared__ char bytes[]; auto& scratch = reinterpret_cast<Scratch&>(bytes);");
    cuda("", &carved, "for (int i = 0; i < n; i++) { g[i] += Reduce(scratch).Sum(g[t + i]); /*gap*/ }");
}

#[test]
fn accessors() {
    sycl("", "sycl::local_accessor<T, 1> all(128, h);", "auto s = sycl::local_ptr<T>(all);", MIRROR);
    let tile = "sycl::local_accessor<T, 2> tile(sycl::range<2>(4, 32), h);";
    sycl("", tile, "dpct::accessor<T, dpct::local, 2> s(tile, sycl::range<2>(4, 32));", TRANSPOSE);
    sycl("", tile, "", "tile[sycl::id<2>(t / 32, t % 32)] = g[t]; /*gap*/ g[t] = tile[t % 4][t / 4];");
    let size = "template <int Rank> size_t size_of(sycl::nd_item<Rank>& it) {
  size_t size = it.get_local_range(0);
  for (int axis = 1; axis < Rank; axis++) size *= it.get_local_range(axis);
  return size;
}";
    sycl(size, "sycl::local_accessor<T, 1> s(128, h);", "", "s[t] = g[t]; /*gap*/ g[t] = s[size_of(it) - 1 - t];");
}

#[test]
fn accessors_of_no_dimensions() {
    sycl("", "sycl::local_accessor<T, 0> s(h);", "", BROADCAST);
    sycl("", "sycl::local_accessor<T, 0> one(h);", "T& s = one;", BROADCAST);
    sycl("", "sycl::local_accessor<T, 0> one(h);", "T& s = *one.get_pointer();", BROADCAST);
    sycl("", "sycl::local_accessor<T, 0> one(h);", "sycl::local_accessor<T, 0> s = one;", BROADCAST);
    sycl("", "sycl::local_accessor<float[4][32], 0> tile(h);", "float (*s)[32] = tile;", TRANSPOSE);
    let raw = "sycl::local_accessor<Raw<T, 128>, 0> raw(h);";
    sycl(WRAPPED_ARRAY, raw, "Raw<T, 128>& all = *raw.get_pointer(); T* s = all;", MIRROR);
}

#[test]
fn extensions() {
    sycl("", "", "auto& s = *sycl::ext::oneapi::group_local_memory_for_overwrite<T[128]>(it.get_group());", MIRROR);
    sycl("", "", "static ext::work_group_static<T[128]> s;", MIRROR);
    sycl("", "", "ext::work_group_static<char[512]> bytes; float* s = (float*)&bytes;", MIRROR);
    sycl("", "", "ext::work_group_static<int> s;", BROADCAST);
    sycl("", "ext::work_group_memory<T[]> s(128, h);", "", MIRROR);
    sycl("", "", "T* s = (T*)ext::get_work_group_scratch_memory();", MIRROR);
    sycl("", "", "auto s = syclcompat::local_mem<T[128]>();", MIRROR);
}

#[test]
fn a_member_is_placed_by_its_bytes() {
    let source = "struct Pair { float key, value; };
        __global__ void step(float* g) { __shared__ Pair s[64]; s[threadIdx.x].value = g[0]; }
        void run(float* g) { step<<<1, 65>>>(g); }";
    let report = Project::with("a.cu", source).run("--format json --select local-memory-overrun").json();
    let message = report["findings"][0]["message"].as_str().unwrap();
    assert!(message.ends_with("writes the member at byte 516 of local memory that holds 512 bytes"), "{message}");
}
