//! `launchlint compare`: which launches are paired, and what is said of a port that differs.

mod common;

use common::{Project, Run};
use serde_json::{Value, json};

const FADE: &str = "__global__ void fade(float *pixels, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) pixels[y * width + x] *= 0.5f;
}
void show(Frame &frame) {
  fade<<<dim3((frame.w + 31) / 32, (frame.h + 7) / 8), dim3(32, 8)>>>(frame.pixels, frame.w, frame.h);
}";

/// Its host spells no input as the original does.
const FADE_PORT: &str = "#include <sycl/sycl.hpp>
void fade(float *pixels, int columns, int rows, sycl::nd_item<2> item) {
  const int x = item.get_global_id(1), y = item.get_global_id(0);
  if (x < columns && y < rows) pixels[y * columns + x] *= 0.5f;
}
void show(sycl::queue &q, float *data, int across, int down) {
  const sycl::range<2> groups((down + 7) / 8, (across + 31) / 32), local(8, 32);
  q.parallel_for(sycl::nd_range<2>(groups * local, local), [=](sycl::nd_item<2> it) { fade(data, across, down, it); });
}";

const TOTAL: &str = "__global__ void total(const float *in, float *out) {
  __shared__ float part[512];
  const int t = threadIdx.x;
  part[t] = in[blockIdx.x * blockDim.x + t];
  for (int w = blockDim.x / 2; w >= 1; w /= 2) { __syncthreads(); if (t < w) part[t] += part[t + w]; }
  __syncthreads();
  out[blockIdx.x * blockDim.x + t] = part[0];
}
void run(const float *in, float *out) { total<<<8, 512>>>(in, out); }";

const TOTAL_PORT: &str = "#include <sycl/sycl.hpp>
void total(const float *in, float *out, sycl::nd_item<1> it, float *part) {
  const int t = it.get_local_id(0);
  part[t] = in[it.get_global_id(0)];
  for (int w = it.get_local_range(0) / 2; w >= 1; w /= 2) { it.barrier(); if (t < w) part[t] += part[t + w]; }
  sycl::group_barrier(it.get_group());
  out[it.get_global_id(0)] = part[0];
}
void run(sycl::queue &q, const float *in, float *out) {
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<float, 1> part(sycl::range<1>(256), h);
    h.parallel_for(sycl::nd_range<1>(4096, 256), [=](sycl::nd_item<1> it) { total(in, out, it, &part[0]); });
  });
}";

fn port(original: &str, port: &str) -> Project {
    let project = Project::with("cuda/a.cu", original);
    project.write("sycl/a.cpp", port);
    project
}

fn compared(project: &Project) -> Run {
    project.run("compare cuda sycl --device intel-max,nvidia --format json")
}

fn edited(text: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(text.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

/// What is found once a port has some edits, as `severity rule`.
fn said(original: &str, text: &str, edits: &[(&str, &str)]) -> Vec<String> {
    let document = compared(&port(original, &edited(text, edits))).json();
    let line = |it: &Value| format!("{} {}", it["severity"].as_str().unwrap(), it["rule"].as_str().unwrap());
    document["findings"].as_array().unwrap().iter().map(line).collect()
}

fn of_fade(edits: &[(&str, &str)]) -> Vec<String> {
    said(FADE, FADE_PORT, edits)
}

const GRID_UNREVERSED: (&str, &str) = ("(down + 7) / 8, (across + 31) / 32", "(across + 31) / 32, (down + 7) / 8");
const GROUP_UNREVERSED: (&str, &str) = ("local(8, 32)", "local(32, 8)");
const IDS_EXCHANGED: (&str, &str) = ("id(1), y = item.get_global_id(0)", "id(0), y = item.get_global_id(1)");

#[test]
fn inputs_are_matched_through_the_arguments() {
    let document = compared(&port(FADE, FADE_PORT)).json();
    let pair = &document["pairs"][0];
    assert_eq!([&pair["not_compared"], &pair["differences"], &document["findings"]], [&json!([]); 3]);
    assert_eq!(of_fade(&[("(down + 7)", "(across + 7)")]), ["warning changed-group-count"]);
}

#[test]
fn each_slip_in_a_range_has_its_rule() {
    assert_eq!(of_fade(&[("groups * local", "groups")]), ["warning groups-as-global-range"]);
    assert_eq!(of_fade(&[("groups * local", "sycl::range<2>(down, across)")]), ["warning changed-group-count"]);
    for slip in [GRID_UNREVERSED, GROUP_UNREVERSED, IDS_EXCHANGED] {
        assert_eq!(of_fade(&[slip]), ["warning unreversed-axes"], "{slip:?}");
    }
}

#[test]
fn the_other_order_of_axes_throughout_is_no_finding() {
    assert_eq!(of_fade(&[GRID_UNREVERSED, GROUP_UNREVERSED, IDS_EXCHANGED]), [""; 0]);
}

#[test]
fn a_smaller_group_is_a_note_if_it_covers_the_same() {
    let smaller = ("local(8, 32)", "local(4, 32)");
    assert_eq!(of_fade(&[smaller, ("(down + 7) / 8", "(down + 3) / 4")]), ["note changed-group-shape"]);
    assert_eq!(of_fade(&[smaller]), ["warning changed-group-shape"]);
}

#[test]
fn a_smaller_group_is_still_held_to_its_barriers_and_its_memory() {
    let warnings = |edits: &[(&str, &str)]| {
        Vec::from_iter(said(TOTAL, TOTAL_PORT, edits).into_iter().filter(|it| it.starts_with("warning")))
    };
    assert_eq!(warnings(&[]), [""; 0]);
    assert_eq!(warnings(&[("sycl::group_barrier(it.get_group());", "")]), ["warning lost-barrier"]);
    assert_eq!(warnings(&[("range<1>(256)", "range<1>(128)")]), ["warning lost-local-memory"]);
}

#[test]
fn templates_are_held_to_their_counts_of_local_elements() {
    let original = "template <class T, int N> struct Row { T cells[N]; };
        template <class T, int N> struct Row<Complex<T>, N> { T cells[2 * N]; };
        template <class T> __global__ void keep(T *v) { __shared__ Row<T, 128> row; stage(row, v + threadIdx.x); }
        template <class T> void run(T *v) { keep<<<4, 128>>>(v); }";
    let text = "#include <sycl/sycl.hpp>
        template <class T> void keep(T *v, T *row, sycl::nd_item<1> it) { stage(row, v + it.get_local_id(0)); }
        template <class T> void run(sycl::handler &h, T *v) {
          sycl::local_accessor<T, 1> row(128, h);
          h.parallel_for(sycl::nd_range<1>(512, 128), [=](sycl::nd_item<1> it) { keep(v, &row[0], it); });
        }";
    assert_eq!(said(original, text, &[]), [""; 0]);
    assert_eq!(said(original, text, &[("row(128", "row(64")]), ["warning lost-local-memory"]);
}

#[test]
fn members_of_one_argument_are_matched_by_name() {
    let original = "struct Job { int groups, depth; };
        template <class T> __global__ void keep(T *v) { extern __shared__ T row[]; stage(row, v + threadIdx.x); }
        template <class T> void run(const Job &job, T *v) {
          const int groups = job.groups, depth = job.depth;
          keep<<<groups, 64, sizeof(T) * depth * 64>>>(v);
        }";
    let text = "#include <sycl/sycl.hpp>
        struct Job { int groups, depth; };
        template <class T> void keep(T *v, T *row, sycl::nd_item<1> it) { stage(row, v + it.get_local_id(0)); }
        template <class T> void run(sycl::handler &h, const Job &job, T *v) {
          sycl::local_accessor<T, 1> row(job.depth * 64, h);
          h.parallel_for(sycl::nd_range<1>(job.groups * 64, 64), [=](sycl::nd_item<1> it) { keep(v, &row[0], it); });
        }";
    assert_eq!(said(original, text, &[]), [""; 0]);
    assert_eq!(said(original, text, &[("depth * 64", "depth * 32")]), ["warning lost-local-memory"]);
}

#[test]
fn a_barrier_at_the_head_of_a_loop_orders_the_last_round() {
    let original = "__global__ void shift(float *v, int n) {
          __shared__ float row[64];
          row[threadIdx.x] = 0;
          __syncthreads();
          for (int i = 0; i < n; ++i) { __syncthreads(); row[threadIdx.x] = v[i]; __syncthreads(); v[i] = row[0]; }
        }
        void run(float *v, int n) { shift<<<1, 64>>>(v, n); }";
    let text = "#include <sycl/sycl.hpp>
        void shift(float *v, int n, float *row, sycl::nd_item<1> it) {
          row[it.get_local_id(0)] = 0;
          it.barrier();
          for (int i = 0; i < n; ++i) { it.barrier(); row[it.get_local_id(0)] = v[i]; it.barrier(); v[i] = row[0]; }
        }
        void run(sycl::handler &h, float *v, int n) {
          sycl::local_accessor<float, 1> row(64, h);
          h.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) { shift(v, n, &row[0], it); });
        }";
    assert_eq!(said(original, text, &[]), [""; 0]);
    assert_eq!(said(original, text, &[("{ it.barrier();", "{")]), ["warning lost-barrier"]);
}

#[test]
fn a_tile_that_became_the_sub_group_needs_its_size() {
    let original = "__global__ void total(float *v) {
          auto tile = cg::tiled_partition<32>(cg::this_thread_block());
          v[threadIdx.x] = cg::reduce(tile, v[threadIdx.x], cg::plus<float>());
        }
        void run(float *v) { total<<<1, 64>>>(v); }";
    let text = "#include <sycl/sycl.hpp>
        void total(float *v, sycl::nd_item<1> it) {
          v[it.get_local_id(0)] = sycl::reduce_over_group(it.get_sub_group(), v[it.get_local_id(0)], sycl::plus<>());
        }
        void run(sycl::queue &q, float *v) {
          q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) [[sycl::reqd_sub_group_size(32)]] { total(v, it); });
        }";
    assert_eq!(said(original, text, &[]), [""; 0]);
    assert_eq!(said(original, text, &[("[[sycl::reqd_sub_group_size(32)]]", "")]), ["warning lost-sub-group-size"]);
}

#[test]
fn a_port_with_faults_of_its_own_gets_a_remark() {
    let [original, text] =
        [TOTAL, TOTAL_PORT].map(|it| it.replace("__syncthreads(); if", "if").replace("it.barrier();", ""));
    let project = port(&original, &text);
    let remark = "the port has 1 fault of its own (local-memory-race): run `launchlint sycl`";
    project.run("compare cuda sycl").exits(0).says(remark);
    project.write("sycl/a.cpp", format!("// launchlint: ignore-file[local-memory-race]\n{text}"));
    assert_eq!(compared(&project).json()["remarks"], json!([]));
}

fn kernels(document: &Value) -> Vec<[&str; 2]> {
    let names = |pair| ["cuda", "sycl"].map(|side| Value::as_str(&Value::get(pair, side).unwrap()["kernel"]).unwrap());
    document["pairs"].as_array().unwrap().iter().map(names).collect()
}

#[test]
fn a_renamed_kernel_that_two_branches_start_is_one_pair() {
    let original = edited(
        FADE,
        &[
            ("fade", "runFadeKernel"),
            ("void show", "void again(float *p) { runFadeKernel<<<1, dim3(32, 8)>>>(p, 32, 8); }\nvoid show"),
        ],
    );
    let document = compared(&port(&original, &edited(FADE_PORT, &[("void show", "void display")]))).json();
    assert_eq!(kernels(&document), [["runFadeKernel", "fade"]]);
    assert_eq!(document["pairs"][0]["repeats"][0]["function"], "again");
    assert_eq!([&document["unpaired"], &document["findings"]], [&json!([]); 2]);
}

#[test]
fn the_config_settles_what_names_and_bodies_leave_open() {
    let cuda = |name: &str| {
        format!(
            "__global__ void {name}(int *a) {{ const int own = threadIdx.x; a[own] = 0; }}\nvoid go_{name}(int *a) {{ {name}<<<1, 64>>>(a); }}\n"
        )
    };
    let project = Project::with("cuda/a.cu", cuda("first") + &cuda("second"));
    project.write("sycl/a.cpp", "#include <sycl/sycl.hpp>
        void wipe(int *a, sycl::nd_item<1> item) { const int own = item.get_local_id(0); a[own] = 0; }
        void go(sycl::queue &q, int *a) { q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) { wipe(a, it); }); }");
    let document = compared(&project).json();
    assert_eq!((kernels(&document).len(), &document["unpaired"][0]["likeliest"]["kernel"]), (0, &json!("wipe")));
    project.write("launchlint.toml", "pairs = { second = \"wipe\" }");
    assert_eq!(kernels(&compared(&project).json()), [["second", "wipe"]]);
}

#[test]
fn sizes_from_unseen_functions_are_not_taken_for_the_same() {
    let original = edited(TOTAL, &[("total<<<8, 512>>>", "const int size = tuned(); total<<<8, size>>>")]);
    let text =
        edited(TOTAL_PORT, &[("q.submit", "const int size = preferred(); q.submit"), ("4096, 256", "8 * size, size")]);
    assert_eq!(compared(&port(&original, &text)).json()["pairs"][0]["not_compared"][0], "group shape");
}

#[test]
fn a_slip_shows_in_a_port_with_smaller_groups_too() {
    let smaller = [("local(8, 32)", "local(4, 32)"), ("(down + 7) / 8", "(down + 3) / 4")];
    let with = |slip| of_fade(&[smaller[0], smaller[1], slip]);
    assert_eq!(with(("groups * local", "groups")), ["warning groups-as-global-range"]);
    assert_eq!(with(("groups * local", "sycl::range<2>(down, across)")), ["warning changed-group-count"]);

    let original = "__global__ void clear(int *a) { a[blockIdx.x * blockDim.x + threadIdx.x] = 0; }
        void go(int *a) { clear<<<blocks(), 512>>>(a); }";
    let text = "#include <sycl/sycl.hpp>
        void clear(int *a, sycl::nd_item<3> it) { a[it.get_group(2) * it.get_local_range().get(2) + it.get_local_id(2)] = 0; }
        void go(sycl::queue &q, int *a) {
          const sycl::range<3> grid(1, 1, groups()), local(1, 1, 256);
          q.parallel_for(sycl::nd_range<3>(grid * local, local), [=](sycl::nd_item<3> it) { clear(a, it); });
        }";
    for slip in [("(1, 1, groups())", "(groups(), 1, 1)"), ("get_local_id(2)", "get_local_id(0)")] {
        assert_eq!(said(original, text, &[slip]), ["warning unreversed-axes"], "{slip:?}");
    }
}

/// Its grid is flat, so no input gives it the counts of the port's two axes.
const FLAT_FILL: &str = "__global__ void fill(float *cells, int width, int rows) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < width * rows) cells[i] = 0;
}
void run(Sheet &sheet) { fill<<<(sheet.w * sheet.h + 255) / 256, 256>>>(sheet.cells, sheet.w, sheet.h); }";

const FILL_BY_ROWS: &str = "#include <sycl/sycl.hpp>
void fill(float *cells, int width, int rows, sycl::nd_item<2> it) {
  const int x = it.get_global_id(1);
  if (x < width) cells[it.get_group(0) * width + x] = 0;
}
void run(sycl::queue &q, float *cells) {
  const int width = sheet_width(), rows = sheet_rows();
  const sycl::range<2> local(1, 256), global = sycl::range<2>(rows, (width + 255) / 256) * local;
  q.parallel_for(sycl::nd_range<2>(global, local), [=](sycl::nd_item<2> it) { fill(cells, width, rows, it); });
}";

fn warnings(original: &str, text: &str, edits: &[(&str, &str)]) -> Vec<String> {
    said(original, text, edits).iter().filter_map(|it| Some(it.strip_prefix("warning ")?.to_owned())).collect()
}

#[test]
fn a_reshaped_port_still_rounds_up_and_counts_along_its_own_axis() {
    let with_global =
        |range| warnings(FLAT_FILL, FILL_BY_ROWS, &[("sycl::range<2>(rows, (width + 255) / 256) * local", range)]);
    assert_eq!(warnings(FLAT_FILL, FILL_BY_ROWS, &[]), [""; 0]);
    assert_eq!(with_global("sycl::range<2>(rows, width)"), ["changed-group-count"]);
    assert_eq!(with_global("sycl::range<2>((width + 255) / 256, rows) * local"), ["unreversed-axes"]);
    // Each of these may be in whole groups already.
    assert_eq!(with_global("sycl::range<2>(rows, padded(width))"), [""; 0]);
    assert_eq!(with_global("sycl::range<2>(rows, (width + 511) / 512 * 512)"), [""; 0]);
    let generic = [
        (
            "void run(sycl::queue &q, float *cells) {\n  const int width = sheet_width(), rows = sheet_rows();",
            "template <class Index> void run(sycl::queue &q, float *cells, Index width, Index rows) {",
        ),
        ("void fill(float *cells, int width", "template <class Index> void fill(float *cells, Index width"),
        ("(width + 255) / 256) * local", "width)"),
    ];
    assert_eq!(warnings(FLAT_FILL, FILL_BY_ROWS, &generic), ["changed-group-count"]);
    let exact = edited(FLAT_FILL, &[(" + 255) /", ") /")]);
    let raw = [("(width + 255) / 256) * local", "width)")];
    assert!(!warnings(&exact, FILL_BY_ROWS, &raw).contains(&"changed-group-count".to_owned()));
}

#[test]
fn a_variable_of_both_kernels_runs_over_the_same_count() {
    let original = "__global__ void scale(float *x, long row_step, long plane_step) {
      const int row = blockIdx.x, plane = blockIdx.y;
      x[row * row_step + plane * plane_step + threadIdx.x] *= 2;
    }
    void run(float *x, int rows, int planes, long a, long b) { scale<<<dim3(rows, planes), 32>>>(x, a, b); }";
    let text = "#include <sycl/sycl.hpp>
    void scale(float *x, long row_step, long plane_step, sycl::nd_item<2> it) {
      const int row = it.get_group(1), plane = it.get_group(0);
      x[row * row_step + plane * plane_step + it.get_local_id(1)] *= 2;
    }
    void run(sycl::queue &q, float *x, int rows, int planes, long a, long b) {
      const sycl::range<2> groups(planes, rows), local(1, 32);
      q.parallel_for(sycl::nd_range<2>(groups * local, local), [=](sycl::nd_item<2> it) { scale(x, a, b, it); });
    }";
    let exchanged = ("groups(planes, rows)", "groups(rows, planes)");
    let with_its_ids = ("group(1), plane = it.get_group(0)", "group(0), plane = it.get_group(1)");
    assert_eq!(warnings(original, text, &[]), [""; 0]);
    assert_eq!(warnings(original, text, &[exchanged]), ["unreversed-axes"]);
    assert_eq!(warnings(original, text, &[exchanged, with_its_ids]), [""; 0]);
    assert_eq!(
        warnings(original, text, &[("groups(planes, rows)", "groups((rows + 1) / 2, planes)")]),
        ["unreversed-axes"]
    );

    // Extents that are matched only by their order show nothing about order.
    let of_shape =
        |text: &str, grid: &str, new: &str| edited(text, &[("int rows, int planes", "Shape &s"), (grid, new)]);
    let port = of_shape(text, "groups(planes, rows)", "groups(s.n[1], s.n[0])");
    assert_eq!(warnings(&of_shape(original, "dim3(rows, planes)", "dim3(s.n[0], s.n[1])"), &port, &[]), [""; 0]);
}

#[test]
fn a_lane_s_id_does_not_excuse_a_group_along_the_wrong_axis() {
    let original = "__global__ void mark(int *a) { a[threadIdx.x] = threadIdx.x % 32; }
    void run(int *a) { mark<<<1, 128>>>(a); }";
    let text = "#include <sycl/sycl.hpp>
    void mark(int *a, sycl::nd_item<2> it) { a[it.get_local_id(1)] = it.get_sub_group().get_local_linear_id(); }
    void run(sycl::queue &q, int *a) {
      q.parallel_for(sycl::nd_range<2>({1, 128}, {1, 128}), [=](sycl::nd_item<2> it) { mark(a, it); });
    }";
    assert_eq!(warnings(original, text, &[]), [""; 0]);
    assert_eq!(warnings(original, text, &[("{1, 128}", "{128, 1}")]), ["unreversed-axes"]);
    let many = edited(original, &[("<<<1,", "<<<4,"), ("a[threadIdx.x]", "a[blockIdx.x * 128 + threadIdx.x]")]);
    let moved = [("{1, 128}, {1, 128}", "{128, 4}, {128, 1}"), ("a[it", "a[it.get_group(1) * 128 + it")];
    assert_eq!(warnings(&many, text, &moved), ["unreversed-axes"]);
}

#[test]
fn an_asserted_size_of_sub_group_is_no_required_one() {
    let original = "template <int LANES> __global__ void mark(int *a) {
      auto tile = cooperative_groups::tiled_partition<LANES>(cooperative_groups::this_thread_block());
      a[threadIdx.x] = tile.thread_rank();
    }
    void run(int *a) { mark<1><<<1, 128>>>(a); mark<32><<<1, 128>>>(a); }";
    let text = "#include <sycl/sycl.hpp>
    template <int LANES> void mark(int *a, sycl::nd_item<1> it) {
      auto tile = it.get_sub_group();
      assert(tile.get_local_range().get(0) == LANES);
      a[it.get_local_id(0)] = tile.get_local_linear_id();
    }
    template <int LANES> void start(sycl::queue &q, int *a) {
      q.parallel_for(sycl::nd_range<1>(128, 128), [=](sycl::nd_item<1> it) REQUIRED { mark<LANES>(a, it); });
    }
    template <int... ALL> void each(sycl::queue &q, int *a) { (start<ALL>(q, a), ...); }
    void run(sycl::queue &q, int *a) { each<1, 2, 4, 32>(q, a); }";
    assert_eq!(warnings(original, text, &[("REQUIRED", "[[sycl::reqd_sub_group_size(LANES)]]")]), [""; 0]);
    assert_eq!(warnings(original, text, &[("REQUIRED", "")]), ["lost-sub-group-size"]);
}

#[test]
fn a_vote_of_the_group_does_not_excuse_less_local_memory() {
    let original = edited(TOTAL, &[("  __syncthreads();\n", "  __syncthreads_or(t);\n")]);
    let vote = ("sycl::group_barrier(it.get_group());", "sycl::any_of_group(it.get_group(), t);");
    assert_eq!(warnings(&original, TOTAL_PORT, &[vote]), [""; 0]);
    assert_eq!(warnings(&original, TOTAL_PORT, &[vote, ("<1>(256)", "<1>(128)")]), ["lost-local-memory"]);
}

#[test]
fn a_kernel_is_compared_where_no_run_reaches_its_launch() {
    let original = edited(TOTAL, &[("{ total<<<", "{ if (sizeof(float) == 8) total<<<")]);
    assert_eq!(warnings(&original, TOTAL_PORT, &[]), [""; 0]);
    assert_eq!(warnings(&original, TOTAL_PORT, &[("it.barrier(); ", "")]), ["lost-barrier"]);
}

#[test]
fn the_overloads_of_a_kernel_are_told_apart_by_their_arguments() {
    let original = "__global__ void axpy(float *y) { y[threadIdx.x] += 1; }
    __global__ void axpy(float *y, float alpha) { y[threadIdx.x] += alpha; }
    void run(float *y, float alpha) {
      axpy<<<1, 64>>>(y);
      axpy<<<1, 64>>>(y, alpha);
    }";
    let launch = |given| {
        format!("q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {{ axpy(it, {given}); }});\n")
    };
    let text = format!(
        "#include <sycl/sycl.hpp>
        void axpy(sycl::nd_item<1> it, float *y) {{ y[it.get_local_id(0)] += 1; }}
        void axpy(sycl::nd_item<1> it, float *y, float alpha) {{ y[it.get_local_id(0)] += alpha; }}
        void run(sycl::queue &q, float *y, float alpha) {{\n{}}}",
        ["y", "y", "y, alpha", "y, alpha"].map(launch).concat()
    );
    let document = compared(&port(original, &text)).json();
    let lines = |pair: &Value| ["cuda", "sycl"].map(|side| pair[side]["line"].as_u64().unwrap());
    assert_eq!(
        Vec::from_iter(document["pairs"].as_array().unwrap().iter().map(lines)),
        [[4, 5], [4, 6], [5, 7], [5, 8]]
    );
}

/// The message and the help of the only finding.
fn wording(original: &str, text: &str) -> String {
    let document = compared(&port(original, text)).json();
    let [finding] = &document["findings"].as_array().unwrap()[..] else { panic!("{document}") };
    format!("{}; {}", finding["message"].as_str().unwrap(), finding["help"].as_str().unwrap())
}

#[test]
fn a_lost_sub_group_size_names_the_lanes_that_the_port_spans() {
    let original = "__global__ void total(int *a) {
      for (int m = 1; m < 32; m *= 2) a[threadIdx.x] += __shfl_xor_sync(~0u, a[threadIdx.x], m);
    }
    void run(int *a) { total<<<1, 64>>>(a); }";
    let text = "#include <sycl/sycl.hpp>
    void total(int *a, sycl::nd_item<1> it) {
      const int own = it.get_local_id(0);
      for (int m = 1; m < 32; m *= 2) a[own] += sycl::permute_group_by_xor(it.get_sub_group(), a[own], m);
    }
    void run(sycl::queue &q, int *a) { q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) { total(a, it); }); }";
    for (lanes, advised) in [("16", "16"), ("32", "32"), ("64", "N")] {
        let said = wording(original, &edited(text, &[("m < 32", &format!("m < {lanes}"))]));
        assert!(said.contains(&format!("up to {lanes} lanes")) && said.contains(&format!("size({advised})")), "{said}");
    }
}

#[test]
fn a_slip_on_one_axis_is_worded_without_axes_or_made_up_sizes() {
    let original = "__global__ void clear(int *a, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) a[i] = 0;
    }
    void run(int *a, int n, int size) { clear<<<(n + size - 1) / size, size>>>(a, n); }";
    let text = "#include <sycl/sycl.hpp>
    void clear(int *a, int n, sycl::nd_item<1> it) { const int i = it.get_global_id(0); if (i < n) a[i] = 0; }
    void run(sycl::queue &q, int *a, int n, int size) {
      q.parallel_for(sycl::nd_range<1>((n + size - 1) / size * size, size), [=](sycl::nd_item<1> it) { clear(a, n, it); });
    }";
    let with = |slip| wording(original, &edited(text, &[slip]));
    assert!(with(("get_global_id", "get_local_id")).starts_with("`clear` never reads its group's id"));
    assert!(!with(("(n + size - 1) / size * size", "n")).contains(|letter: char| letter.is_ascii_digit()));
}
