//! Every way to start a kernel is listed once, with its size and its kernel, and draws what a plain launch would.

mod common;

use common::Project;

const CUDA: &str = "__global__ void step(int *v) { if (threadIdx.x > 2) __syncthreads(); }\n";
const SYCL: &str = "#include <sycl/sycl.hpp>
namespace ext = sycl::ext::oneapi::experimental;
#define SPLIT(item, axis) if (item.get_local_id(axis) > 2) sycl::group_barrier(item.get_group())
void step(int *v) { auto me = sycl::ext::oneapi::this_work_item::get_nd_item<3>(); SPLIT(me, 2); }\n";

const TOO_LARGE: &str = "oversized-work-group";
const DIVERGES: &str = "divergent-barrier";
const TOO_MUCH_MEMORY: &str = "oversized-local-memory";

struct Form<'a> {
    file: &'a str,
    device: &'a str,
    declarations: &'a str,
}

impl Form<'_> {
    /// `body` must be one launch of `size` work-items that draws these rules, notes aside.
    #[track_caller]
    fn draws(&self, body: &str, size: u64, rules: &[&str]) {
        let source = format!("{}void start(int *v, int n, Handle handle) {{\n{body}\n}}\n", self.declarations);
        let project = Project::with(self.file, source.replace("Handle", self.handle()));
        let listed = project.run(&format!("launches --format json --device {}", self.device)).json();
        let sizes = listed["launches"].as_array().unwrap().iter().map(|it| it["work_group"]["max"].as_u64());
        assert_eq!(Vec::from_iter(sizes), [Some(size)], "{body}");
        let report = project.run(&format!("--format json --device {}", self.device)).json();
        let serious = report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] != "note");
        let mut found = Vec::from_iter(serious.map(|it| it["rule"].as_str().unwrap()));
        found.sort_unstable();
        assert_eq!(found, rules, "{body}");
    }

    fn handle(&self) -> &str {
        match self.file.rsplit('.').next() {
            Some("cpp") => "sycl::queue",
            Some("hip") => "hipFunction_t",
            _ => "CUfunction",
        }
    }
}

#[test]
fn cuda_configurations_and_graph_nodes() {
    let form = Form { file: "a.cu", device: "nvidia", declarations: CUDA };
    for body in [
        "cudaLaunchConfig_t s = {}; s.gridDim = 3; s.blockDim = 1536; cudaLaunchKernelEx(&s, step, v);",
        "cudaLaunchConfig_t s = {dim3(3), dim3(1536), 0, 0, nullptr, 0}; cudaLaunchKernelEx(&s, step, v);",
        "cudaLaunchConfig_t s{.gridDim = dim3(3), .blockDim = dim3(1536)}; cudaLaunchKernelEx(&s, step, v);",
        "cudaLaunchConfig_t s; s.gridDim.x = 3; s.blockDim.x = 1536; cudaLaunchKernelEx(&s, step, v);",
        "cudaKernelNodeParams s = {}; s.func = (void *)step; s.gridDim = dim3(3); s.blockDim = dim3(1536);
         cudaGraphNode_t node; cudaGraphAddKernelNode(&node, 0, 0, 0, &s);",
        "cudaGraphNodeParams s = {cudaGraphNodeTypeKernel}; s.kernel.func = (void *)step; s.kernel.gridDim = dim3(3);
         s.kernel.blockDim = dim3(1536); cudaGraphNode_t node; cudaGraphAddNode(&node, 0, 0, 0, &s);",
        "cuda::launch(0, cuda::make_config(cuda::grid_dims(3), cuda::block_dims<1536>()), step, v);",
    ] {
        form.draws(body, 1536, &[DIVERGES, TOO_LARGE]);
    }
}

#[test]
fn the_cuda_driver() {
    let form = Form { file: "a.cu", device: "nvidia", declarations: "" };
    let sizes = "s.gridDimX = s.gridDimY = s.gridDimZ = s.blockDimY = s.blockDimZ = 1; s.blockDimX = 1536;";
    form.draws(&format!("CUlaunchConfig s = {{}}; {sizes} cuLaunchKernelEx(&s, handle, 0, 0);"), 1536, &[TOO_LARGE]);
    let node = format!("CUDA_KERNEL_NODE_PARAMS s = {{}}; {sizes} cuGraphKernelNodeSetParams(0, &s);");
    form.draws(&node, 1536, &[TOO_LARGE]);
}

#[test]
fn only_dynamic_memory_can_be_opted_in_to() {
    let declarations = "__global__ void big(int *v) { __shared__ int all[15000]; all[threadIdx.x] = 1; }\n";
    let form = Form { file: "a.cu", device: "nvidia", declarations };
    let launch = "cuLaunchKernel(handle, 3, 1, 1, 64, 1, 1, 60000, 0, 0, 0);";
    form.draws(launch, 64, &[TOO_MUCH_MEMORY]);
    let opt_in = "cuFuncSetAttribute(handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000);";
    form.draws(&format!("{opt_in} {launch}"), 64, &[]);
    let opt_in = "cudaFuncSetAttribute(big, cudaFuncAttributeMaxDynamicSharedMemorySize, 512);";
    form.draws(&format!("{opt_in} big<<<3, 64, 512>>>(v);"), 64, &[TOO_MUCH_MEMORY]);
}

#[test]
fn barriers_of_cub_and_cooperative_groups() {
    for wait in [
        "if (threadIdx.x > 2) cg::sync(cg::this_thread_block());",
        "if (threadIdx.x > 2) cg::thread_block::sync();",
        "if (threadIdx.x > 2) cg::this_grid().sync();",
        "cg::thread_group all = cg::this_thread_block(); if (threadIdx.x > 2) all.sync();",
        "if (cg::tiled_partition<16>(cg::this_thread_block()).thread_rank() == 1) __syncthreads();",
        "using Sum = cub::BlockReduce<int, 64>; __shared__ Sum::TempStorage room; if (threadIdx.x > 2) Sum(room).Sum(*v);",
    ] {
        let declarations = &format!("namespace cg = cooperative_groups;\n__global__ void step(int *v) {{ {wait} }}\n");
        Form { file: "a.cu", device: "nvidia", declarations }.draws("step<<<3, 64>>>(v);", 64, &[DIVERGES]);
    }
}

#[test]
fn hip() {
    let form = Form { file: "a.hip", device: "amd-cdna", declarations: CUDA };
    let filled = "hipLaunchConfig_t s = {}; s.gridDim = 3; s.blockDim = 1536;";
    for body in [
        "hipLaunchKernelGGL(HIP_KERNEL_NAME(step), 3, 1536, 0, 0, v);",
        "hipExtLaunchKernelGGL(step, 3, 1536, 0, 0, 0, 0, 0, v);",
        &format!("{filled} hipLaunchKernelEx(&s, step, v);"),
        &format!("{filled} void *all[] = {{&v}}; hipLaunchKernelExC(&s, (void *)step, all);"),
    ] {
        form.draws(body, 1536, &[DIVERGES, TOO_LARGE]);
    }
    let form = Form { declarations: "__global__ void idle() {}\n", ..form };
    for function in ["hipHccModuleLaunchKernel", "hipExtModuleLaunchKernel"] {
        form.draws(&format!("{function}(handle, 3072, 1, 1, 1536, 1, 1, 0, 0, 0, 0);"), 1536, &[TOO_LARGE]);
    }
    form.draws("idle<<<dim3(1, 70000), 64>>>();", 64, &[]);
    let declarations = "__global__ void __attribute__((amdgpu_flat_work_group_size(1, 64))) narrow() {}\n";
    Form { declarations, ..form }.draws("narrow<<<3, 128>>>();", 128, &["launch-bounds-mismatch"]);
}

#[test]
fn syclcompat_and_the_enqueue_extensions() {
    let form = Form { file: "a.cpp", device: "intel-max", declarations: SYCL };
    let kernel = "[=](sycl::nd_item<1> me) { SPLIT(me, 0); }";
    for body in [
        "syclcompat::launch<step>(syclcompat::dim3(3), syclcompat::dim3(1536), v);",
        "syclcompat::launch<step>(syclcompat::dim3(3), syclcompat::dim3(1536), handle, v);",
        "syclcompat::launch<step>(sycl::nd_range<1>(3072, 1536), v);",
        "compat::launch<step, class Tag>(compat::dim3(3), compat::dim3(1536), v);",
        "syclcompat::experimental::launch_policy how(syclcompat::dim3(3), syclcompat::dim3(1536));
         syclcompat::experimental::launch<step>(how, v);",
        &format!("ext::nd_launch(handle, ext::launch_config{{sycl::nd_range<1>(3072, 1536)}}, {kernel});"),
        &format!("sycl::khr::launch_grouped(handle, sycl::range<1>(3072), sycl::range<1>(1536), {kernel});"),
        &format!(
            "auto submit = [&](sycl::nd_range<1> all, auto body) {{ handle.parallel_for(all, body); }};
                  sycl::nd_range<1> kept(3072, 1536); submit(kept, {kernel});"
        ),
    ] {
        form.draws(body, 1536, &[DIVERGES, TOO_LARGE]);
    }
    let declarations = &format!(
        "{SYCL}SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((ext::nd_range_kernel<1>))
        SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((ext::work_group_size<64>)) void apart(int *v) {{}}\n"
    );
    let body = "ext::nd_launch(handle, sycl::nd_range<1>(256, 128), ext::kernel_function<apart>, v);";
    Form { declarations, ..form }.draws(body, 128, &["launch-bounds-mismatch"]);
}

#[test]
fn every_kind_of_local_memory_counts() {
    let form = Form { file: "a.cpp", device: "intel-max", declarations: SYCL };
    let (range, head) = ("sycl::nd_range<1>(256, 64)", "[=](sycl::nd_item<1> me)");
    for body in [
        format!("handle.parallel_for({range}, {head} {{ static ext::work_group_static<int[40000]> all; all[0] = 1; }});"),
        format!(
            "handle.submit([&](sycl::handler &h) {{ ext::work_group_memory<int[]> all{{40000, h}};
               h.parallel_for({range}, {head} {{ all[0] = 1; }}); }});"
        ),
        format!(
            "ext::nd_launch(handle, ext::launch_config({range}, ext::properties{{ext::work_group_scratch_size(160000)}}),
               {head} {{}});"
        ),
        "handle.submit([&](sycl::handler &h) { h.parallel_for_work_group(sycl::range<1>(3), sycl::range<1>(64),
           [=](sycl::group<1> all) { int kept[40000]; all.parallel_for_work_item([&](sycl::h_item<1> me) {}); }); });"
            .to_owned(),
        "dpct::invoke_kernel_function(0, handle, sycl::range<3>(1, 1, 3), sycl::range<3>(1, 1, 64), 160000, 0, 0);".to_owned(),
    ] {
        form.draws(&body, 64, &[TOO_MUCH_MEMORY]);
    }
}

#[test]
fn dpct_launchers_and_limits() {
    let declarations = &format!(
        "{SYCL}void wrapper(int *v) {{
          sycl::queue queue = *dpct::kernel_launcher::_que;
          queue.submit([&](sycl::handler &h) {{
            sycl::local_accessor<uint8_t, 1> bytes(sycl::range<1>(dpct::kernel_launcher::_local_mem_size), h);
            h.parallel_for(dpct::kernel_launcher::_nr, [=](sycl::nd_item<3> me) {{ SPLIT(me, 2); }});
          }});
        }}\n"
    );
    let body = "dpct::kernel_launcher::launch(wrapper, dpct::dim3(3), dpct::dim3(64), 160000, 0, v);";
    Form { file: "a.cpp", device: "intel-max", declarations }.draws(body, 64, &[DIVERGES, TOO_MUCH_MEMORY]);
    let body = "dpct::device_info about; size_t deep = about.get_max_work_item_sizes<int *>()[0];
        handle.parallel_for(sycl::nd_range<3>({deep, 1, 1}, {deep, 1, 1}), [=](sycl::nd_item<3>) {});";
    Form { file: "a.cpp", device: "nvidia", declarations: SYCL }.draws(body, 64, &[]);
}

#[test]
fn either_attribute_pins_the_sub_group_size() {
    let form = Form { file: "a.cpp", device: "intel-max", declarations: SYCL };
    let pinned = ["[[sycl::reqd_sub_group_size(32)]]", "[[intel::sub_group_size(32)]]"].map(|it| (it, &[][..]));
    for (attribute, rules) in pinned.into_iter().chain([("", &["assumed-sub-group-size"][..])]) {
        let sum = "int t = *v; for (int by = 16; by; by /= 2) t += sycl::shift_group_left(me.get_sub_group(), t, by);";
        let kernel = format!("[=](sycl::nd_item<1> me) {attribute} {{ {sum} *v = t; }}");
        form.draws(&format!("handle.parallel_for(sycl::nd_range<1>(256, 32), {kernel});"), 32, rules);
    }
}

#[test]
fn openmp() {
    let form = Form { file: "a.cpp", device: "nvidia", declarations: "" };
    for directive in [
        "#pragma omp target teams distribute parallel for thread_limit(1536)",
        "#pragma omp target thread_limit(1536)\n#pragma omp teams distribute parallel for",
        "#pragma omp target map(v[0:n])\n#pragma omp teams distribute parallel for thread_limit(1536)",
        "#pragma omp target teams ompx_bare num_teams(n, n) thread_limit(48, 32)",
        "#pragma omp metadirective when(device={kind(gpu)}: target teams loop thread_limit(1536)) otherwise(simd)",
        "[[omp::directive(target teams distribute parallel for thread_limit(1536))]]",
    ] {
        form.draws(&format!("{directive}\nfor (int at = 0; at < n; ++at) v[at] = 0;"), 1536, &[]);
    }
}
