// PyTorch on CUDA, ROCm and XPU. It is read in place of any header under `ATen/`, `c10/` or `torch/`.
#pragma once
#include <pybind11/pybind11.h>

// c10/macros/Macros.h and Export.h

#define C10_HOST __host__
#define C10_DEVICE __device__
#define C10_HOST_DEVICE __host__ __device__
#define C10_ALWAYS_INLINE inline
#define C10_NOINLINE
#define C10_UNUSED
#define C10_NODISCARD
#define C10_RESTRICT
#define C10_LIKELY(condition) (condition)
#define C10_UNLIKELY(condition) (condition)
#define C10_LAUNCH_BOUNDS_0
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__(threads, blocks)
#define C10_API
#define C10_EXPORT
#define TORCH_API
#define TORCH_CUDA_CU_API
#define TORCH_CUDA_CPP_API
#define TORCH_XPU_API
#define GPU_LAMBDA __host__ __device__
#if defined(__HIPCC__) || defined(USE_ROCM)
#define C10_WARP_SIZE warpSize
#else
#define C10_WARP_SIZE 32
#endif

// c10/util/Exception.h and Logging.h. A check that fails does not return.

#define TORCH_CHECK(condition, ...) { __launchlint_assert(condition); }
#define TORCH_CHECK_VALUE TORCH_CHECK
#define TORCH_CHECK_INDEX TORCH_CHECK
#define TORCH_CHECK_TYPE TORCH_CHECK
#define TORCH_CHECK_NOT_IMPLEMENTED TORCH_CHECK
#define TORCH_CHECK_WITH(error, condition, ...) TORCH_CHECK(condition)
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define TORCH_INTERNAL_ASSERT_DEBUG_ONLY(...) {}
#define STD_TORCH_CHECK TORCH_CHECK
#define AT_CHECK TORCH_CHECK
#define AT_ASSERT(...) __launchlint_assert(__VA_ARGS__)
#define AT_ASSERTM(condition, ...) __launchlint_assert(condition)
#define AT_ERROR(...) abort()
#define C10_THROW_ERROR(...) abort()
#define TORCH_WARN(...)
#define TORCH_WARN_ONCE(...)
// A message may be streamed into these.
#define __LAUNCHLINT_COMPARE(a, relation, b) __launchlint_assert((a)relation(b)), std::cerr
#define TORCH_CHECK_EQ(a, b) __LAUNCHLINT_COMPARE(a, ==, b)
#define TORCH_CHECK_NE(a, b) __LAUNCHLINT_COMPARE(a, !=, b)
#define TORCH_CHECK_LT(a, b) __LAUNCHLINT_COMPARE(a, <, b)
#define TORCH_CHECK_LE(a, b) __LAUNCHLINT_COMPARE(a, <=, b)
#define TORCH_CHECK_GT(a, b) __LAUNCHLINT_COMPARE(a, >, b)
#define TORCH_CHECK_GE(a, b) __LAUNCHLINT_COMPARE(a, >=, b)
#define CUDA_KERNEL_ASSERT TORCH_CHECK
#define CUDA_KERNEL_ASSERT2 TORCH_CHECK
#define CUDA_KERNEL_ASSERT_MSG TORCH_CHECK
#define CUDA_KERNEL_ASSERT_PRINTF TORCH_CHECK
#define SYCL_KERNEL_ASSERT TORCH_CHECK
#define TORCH_DSA_KERNEL_ARGS void* assertions_data, uint32_t assertion_caller_id
#define TORCH_DSA_KERNEL_ARGS_PASS assertions_data, assertion_caller_id
#define TORCH_DSA_KERNEL_LAUNCH(kernel, grid, block, bytes, stream, ...) \
  kernel<<<grid, block, bytes, stream>>>(__VA_ARGS__, nullptr, 0)
#define C10_CUDA_CHECK(...) (__VA_ARGS__)
#define C10_HIP_CHECK C10_CUDA_CHECK
#define AT_CUDA_CHECK C10_CUDA_CHECK
#define AT_CUDA_DRIVER_CHECK C10_CUDA_CHECK
#define C10_CUDA_KERNEL_LAUNCH_CHECK()
#define C10_HIP_KERNEL_LAUNCH_CHECK()

// ATen/cuda/detail/KernelUtils.h

#define CUDA_KERNEL_LOOP_TYPE(i, count, index_type)                          \
  int64_t __element = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;        \
  for (index_type i = __element; __element < (count); __element += blockDim.x * gridDim.x, i = __element)
#define CUDA_KERNEL_LOOP(i, count) CUDA_KERNEL_LOOP_TYPE(i, count, int)

// ATen/Dispatch.h. The body is run for any type of the sizes in bytes that the macro has. Where that may be
// an integer it is run for `int64_t` too, which no `float` holds.

#define __LAUNCHLINT_AS(alias, least, most, ...) ({ using alias = __launchlint_type<least, most>; __VA_ARGS__(); })
#define __LAUNCHLINT_DISPATCH(least, most, ...) __LAUNCHLINT_AS(scalar_t, least, most, __VA_ARGS__)
#define __LAUNCHLINT_INTEGERS(most, ...) \
  (__launchlint_input(0, 1) ? ({ using scalar_t = int64_t; __VA_ARGS__(); }) \
                            : __LAUNCHLINT_DISPATCH(1, most, __VA_ARGS__))
#define __LAUNCHLINT_CASE(...) if (__launchlint_input(0, 1)) __LAUNCHLINT_AS(__VA_ARGS__); else
#define AT_DISPATCH_SWITCH(type, name, ...) ({ __VA_ARGS__ abort(); })
#define AT_DISPATCH_CASE(type, ...) __LAUNCHLINT_CASE(scalar_t, 1, 16, __VA_ARGS__)
#define AT_PRIVATE_CASE_TYPE_USING_HINT(type, alias, ...) __LAUNCHLINT_CASE(alias, 1, 16, __VA_ARGS__)
#define AT_DISPATCH_INDEX_TYPES(type, name, ...) __LAUNCHLINT_AS(index_t, 4, 8, __VA_ARGS__)
#define AT_DISPATCH_QINT_TYPES(type, name, ...) \
  ({ using underlying_t = __launchlint_type<1, 4>; __LAUNCHLINT_DISPATCH(1, 4, __VA_ARGS__); })
#define AT_DISPATCH_V2(type, name, body, ...) __LAUNCHLINT_DISPATCH(1, 16, body)
#define AT_WRAP(...) (__VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES(type, name, ...) __LAUNCHLINT_DISPATCH(4, 8, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(a, type, name, ...) __LAUNCHLINT_DISPATCH(1, 8, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(a, b, type, name, ...) __LAUNCHLINT_DISPATCH(1, 8, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND3(a, b, c, type, name, ...) __LAUNCHLINT_DISPATCH(1, 8, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND4(a, b, c, d, type, name, ...) __LAUNCHLINT_DISPATCH(1, 8, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND5(a, b, c, d, e, type, name, ...) __LAUNCHLINT_DISPATCH(1, 8, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(type, name, ...) __LAUNCHLINT_DISPATCH(2, 8, __VA_ARGS__)
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(type, name, ...) __LAUNCHLINT_DISPATCH(2, 2, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(type, name, ...) __LAUNCHLINT_INTEGERS(4, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND(a, type, name, ...) __LAUNCHLINT_INTEGERS(8, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(type, name, ...) __LAUNCHLINT_INTEGERS(8, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(a, type, name, ...) __LAUNCHLINT_INTEGERS(8, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(a, b, type, name, ...) __LAUNCHLINT_INTEGERS(8, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(a, b, c, type, name, ...) __LAUNCHLINT_INTEGERS(8, __VA_ARGS__)
#define AT_DISPATCH_COMPLEX_TYPES(type, name, ...) __LAUNCHLINT_DISPATCH(8, 16, __VA_ARGS__)
#define AT_DISPATCH_COMPLEX_TYPES_AND(a, type, name, ...) __LAUNCHLINT_DISPATCH(1, 16, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES(type, name, ...) __LAUNCHLINT_DISPATCH(4, 16, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND1(a, type, name, ...) __LAUNCHLINT_DISPATCH(1, 16, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND2(a, b, type, name, ...) __LAUNCHLINT_DISPATCH(1, 16, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND3(a, b, c, type, name, ...) __LAUNCHLINT_DISPATCH(1, 16, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND4(a, b, c, d, type, name, ...) \
  __LAUNCHLINT_DISPATCH(1, 16, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX(type, name, ...) __LAUNCHLINT_DISPATCH(1, 16, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND(a, type, name, ...) __LAUNCHLINT_DISPATCH(1, 16, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND2(a, b, type, name, ...) __LAUNCHLINT_DISPATCH(1, 16, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND3(a, b, c, type, name, ...) __LAUNCHLINT_DISPATCH(1, 16, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND4(a, b, c, d, type, name, ...) __LAUNCHLINT_DISPATCH(1, 16, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND5(a, b, c, d, e, type, name, ...) __LAUNCHLINT_DISPATCH(1, 16, __VA_ARGS__)
#define AT_DISPATCH_BIT_TYPES(type, name, ...) __LAUNCHLINT_DISPATCH(1, 2, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES(...) __LAUNCHLINT_CASE(scalar_t, 4, 8, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND_HALF(...) __LAUNCHLINT_CASE(scalar_t, 2, 8, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...) __LAUNCHLINT_CASE(scalar_t, 2, 2, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...) __LAUNCHLINT_CASE(scalar_t, 1, 8, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...) __LAUNCHLINT_CASE(scalar_t, 1, 8, __VA_ARGS__)

// torch/library.h and ATen/native/DispatchStub.h. What is registered is called from Python.

#define TORCH_LIBRARY(space, variable) static void TORCH_LIBRARY(torch::Library& variable)
#define TORCH_LIBRARY_FRAGMENT TORCH_LIBRARY
#define TORCH_LIBRARY_IMPL(space, key, variable) TORCH_LIBRARY(space, variable)
#define STABLE_TORCH_LIBRARY TORCH_LIBRARY
#define STABLE_TORCH_LIBRARY_FRAGMENT TORCH_LIBRARY
#define STABLE_TORCH_LIBRARY_IMPL TORCH_LIBRARY_IMPL
#define TORCH_FN(...) __VA_ARGS__
#define TORCH_BOX(...) __VA_ARGS__
#define TORCH_SELECTIVE_NAME(name) name
#define TORCH_SELECTIVE_SCHEMA(schema) schema
#define TORCH_IMPL_FUNC(name) void structured_##name
#define REGISTER_DISPATCH(stub, ...) static void REGISTER_DISPATCH() { __launchlint_export(__VA_ARGS__); }
#define REGISTER_CUDA_DISPATCH REGISTER_DISPATCH
#define REGISTER_XPU_DISPATCH REGISTER_DISPATCH

namespace c10 {

using std::make_optional;
using std::nullopt;
using std::optional;
using DeviceIndex = int8_t;
struct Device {
  template <class... A> Device(A... which);
  DeviceIndex index() const;
};
// c10/core/ScalarType.h
enum class ScalarType : int8_t {
  Byte, Char, Short, Int, Long, Half, Float, Double, ComplexHalf, ComplexFloat, ComplexDouble, Bool,
  QInt8, QUInt8, QInt32, BFloat16,
};
constexpr ScalarType kByte = ScalarType::Byte, kChar = ScalarType::Char, kShort = ScalarType::Short;
constexpr ScalarType kInt = ScalarType::Int, kLong = ScalarType::Long, kBool = ScalarType::Bool;
constexpr ScalarType kHalf = ScalarType::Half, kBFloat16 = ScalarType::BFloat16;
constexpr ScalarType kFloat = ScalarType::Float, kDouble = ScalarType::Double;

using Half = __half;
struct alignas(2) BFloat16 {
  unsigned short x;
  BFloat16();
  BFloat16(float value);
  operator float() const;
};
template <class T> struct complex {
  T real_, imag_;
  template <class... A> complex(A... parts);
  T real() const;
  T imag() const;
};
template <class T> using ArrayRef = std::initializer_list<T>;
using IntArrayRef = ArrayRef<int64_t>;

template <class... I> integer_range irange(I... bounds);
template <class T> T load(const T* from) { return *from; }
template <class T> T load(const void* from);
template <class To, class From> To convert(From value) { return static_cast<To>(value); }
template <class To, class From> To bit_cast(From value);
template <class T> T div_floor_floating(T a, T b);
template <class T> T div_floor_integer(T a, T b);

namespace xpu {

// c10/xpu/XPUDeviceProp.h. An Intel GPU's largest group is at least one widest sub-group for each of a sub-slice's
// 8 or 16 units, and for each of a unit's 7 to 10 threads.
struct DeviceProp {
  static constexpr size_t max_work_group_size = __launchlint_device_max_work_group_size();
  static constexpr size_t local_mem_size = __launchlint_device_local_mem_size();
  static constexpr uint32_t max_compute_units = __launchlint_device_max_compute_units();
  static constexpr uint32_t max_num_sub_groups = __launchlint_device_value(1, max_work_group_size / 8);
  static constexpr auto sub_group_sizes = __launchlint_device_sub_group_sizes();
  static constexpr bool has_fp64 = __launchlint_device_has_fp64();
  static constexpr size_t widest_sub_groups = max_work_group_size / __launchlint_device_max_sub_group_size();
  static constexpr uint32_t gpu_eu_count = __launchlint_device_value(8, 1 << 16);
  static constexpr uint32_t gpu_eu_simd_width = 8 << __launchlint_device_value(0, 1);
  static constexpr uint32_t gpu_eu_count_per_subslice = min(8 << __launchlint_device_value(0, 1), widest_sub_groups);
  static constexpr uint32_t gpu_hw_threads_per_eu = min(__launchlint_device_value(7, 10), widest_sub_groups);
};

}
}

namespace at {

using namespace c10;

// A tensor's sizes. They are input where the tensor is. Of the first four, those past the rank are 1.
struct Sizes {
  uint8_t rank;
  __launchlint_count product, extents[25];

  template <class T> Sizes(T only) {
    if (__is_integral(T)) {
      rank = 1, extents[0] = product = only, extents[1] = extents[2] = extents[3] = 1;
    } else if (const int64_t count = only.size(); __launchlint_is_constant(count) && count >= 1 && count <= 4) {
      *this = Sizes(only[0], count > 1 ? only[1] : 1, count > 2 ? only[2] : 1, count > 3 ? only[3] : 1), rank = count;
    } else {
      change();
    }
  }
  Sizes(const int64_t* first, size_t count) { change(); }
  Sizes(int64_t a, int64_t b) : rank(2), product(a * b), extents{a, b, 1, 1} {}
  Sizes(int64_t a, int64_t b, int64_t c) : rank(3), product(a * b * c), extents{a, b, c, 1} {}
  Sizes(int64_t a, int64_t b, int64_t c, int64_t d) : rank(4), product(a * b * c * d), extents{a, b, c, d} {}
  void change();

  size_t size() const { return rank; }
  int64_t operator[](int64_t axis) const {
    if (__launchlint_is_constant(axis)) return extents[axis];
    const int64_t steps = __launchlint_pinned(rank - axis);
    return __launchlint_is_constant(steps) ? from_end(steps) : extents[axis];
  }
  int64_t at(int64_t axis) const { return (*this)[axis]; }
  int64_t front() const { return extents[0]; }
  int64_t back() const { return from_end(1); }

  // Once a check has settled the rank, these two are tied to the extents.
  int64_t from_end(int64_t steps) const {
    const int64_t size = extents[rank - __launchlint_pinned(steps)], known = __launchlint_pinned(rank);
    if (__launchlint_is_constant(known)) __launchlint_assert(size == extents[known - steps]);
    return size;
  }
  int64_t count() const {
    const int64_t known = __launchlint_is_constant(rank) ? 0 : __launchlint_pinned(rank);
    if (__launchlint_is_constant(known) && known >= 1 && known <= 4) {
      __launchlint_assert(product == extents[0] * (known > 1 ? extents[1] : 1) * (known > 2 ? extents[2] : 1) * (known > 3 ? extents[3] : 1));
    }
    return product;
  }

  static bool agree_further();
  bool equals(Sizes other) const {
    return rank == other.rank && product == other.product && extents[0] == other[0] && extents[1] == other[1] &&
           extents[2] == other[2] && extents[3] == other[3] && back() == other.back() && (rank <= 4 || agree_further());
  }
  bool operator==(Sizes other) const { return equals(other); }
  bool operator!=(Sizes other) const { return !equals(other); }
};

// What `view` and `reshape` take. One extent may be -1, and is then what the others leave.
struct NewSizes {
  int64_t rank, a = 1, b = 1, c = 1, d = 1;

  // Any other argument may be a list or an element type.
  template <class T> NewSizes(T only) : rank(__launchlint_is_constant(only) && only == -1), a(-1) {}
  NewSizes(const int64_t* first, size_t count) : rank(0) {}
  NewSizes(int64_t a, int64_t b) : rank(2), a(a), b(b) {}
  NewSizes(int64_t a, int64_t b, int64_t c) : rank(3), a(a), b(b), c(c) {}
  NewSizes(int64_t a, int64_t b, int64_t c, int64_t d) : rank(4), a(a), b(b), c(c), d(d) {}

  static int64_t unknown();
  static int64_t extent(int64_t given, int64_t others, int64_t count) {
    if (given >= 0) return given;
    // A tensor's count is not tied to its extents, so a quotient of the two would pass for open input.
    if (!__launchlint_is_constant(others)) return unknown();
    __launchlint_assert(count % others == 0);
    return count / others;
  }
  Sizes holding(int64_t count) const {
    Sizes sizes(extent(a, b * c * d, count), extent(b, a * c * d, count), extent(c, a * b * d, count), extent(d, a * b * c, count));
    sizes.rank = rank;
    return sizes;
  }
};

// ATen/core/TensorAccessor.h. Its elements have no type here, so that an index may follow any other.
template <class... T> struct TensorAccessor {
  Sizes shape;
  __launchlint_count strides[25];
  __launchlint_elements* elements;

  int64_t size(int64_t axis) const { return shape.extents[axis]; }
  int64_t stride(int64_t axis) const { return strides[axis]; }
  auto& operator[](int64_t index) { return elements[index]; }
};
template <class... T> using GenericPackedTensorAccessor = TensorAccessor<>;
template <class... T> using PackedTensorAccessor = TensorAccessor<>;
template <class... T> using PackedTensorAccessor32 = TensorAccessor<>;
template <class... T> using PackedTensorAccessor64 = TensorAccessor<>;

// ATen/core/TensorBase.h. A `const` tensor can be resized too, and so are its copies then.
struct Tensor {
  __launchlint_count identity;
  mutable Sizes shape;
  mutable __launchlint_count strides[25];
  mutable ScalarType kind;
  mutable uint8_t doublings;

  Tensor();
  int64_t dim() const { return shape.rank; }
  int64_t ndimension() const { return shape.rank; }
  int64_t numel() const { return shape.count(); }
  int64_t size(int64_t axis) const {
    if (__launchlint_is_constant(axis)) return axis >= 0 ? shape.extents[axis] : shape.from_end(-axis);
    const int64_t steps = __launchlint_pinned(dim() - axis);
    return __launchlint_is_constant(steps) ? shape.from_end(steps) : shape.extents[axis >= 0 ? axis : dim() + axis];
  }
  int64_t sym_numel() const { return numel(); }
  int64_t sym_size(int64_t axis) const { return size(axis); }
  int64_t stride(int64_t axis) const { return strides[axis < 0 ? dim() + axis : axis]; }
  Sizes sizes() const { return shape; }
  bool is_same_size(const Tensor& other) const { return shape == other.shape; }
  int64_t element_size() const {
    const int64_t known = __launchlint_pinned(kind), bytes[] = {1, 1, 2, 4, 8, 2, 4, 8, 4, 8, 16, 1, 1, 1, 4, 2};
    return __launchlint_is_constant(known) && known >= 0 && known < 16 ? bytes[known] : 1 << min(doublings, 4);
  }
  int64_t itemsize() const { return element_size(); }
  ScalarType scalar_type() const { return kind; }
  Device device() const;
  DeviceIndex get_device() const;

  template <class T = void> T* start() const;
  template <class... T> auto data_ptr() const { return __launchlint_buffer(start(), shape.product); }
  template <class... T> auto mutable_data_ptr() const { return __launchlint_buffer(start(), shape.product); }
  template <class... T> auto const_data_ptr() const { return __launchlint_buffer(start(), shape.product); }
  template <class... T> TensorAccessor<> packed_accessor32() const { return accessor(); }
  template <class... T> TensorAccessor<> packed_accessor64() const { return accessor(); }
  template <class... T> TensorAccessor<> generic_packed_accessor() const { return accessor(); }
  template <class... T> TensorAccessor<> accessor() const {
    TensorAccessor<> view = any_accessor();
    view.shape = shape, view.elements = data_ptr();
    return view;
  }

  template <class... A> Tensor contiguous(A... format) const {
    Tensor made = *this;
    made.strides = any().strides;
    return made;
  }
  std::optional<Tensor> expect_contiguous() const { return contiguous(); }
  Tensor view(NewSizes sizes) const { return reshape(sizes); }
  Tensor reshape(NewSizes sizes) const {
    Tensor made = any();
    if (sizes.rank > 0) made.shape = sizes.holding(shape.product);
    return made;
  }
  Tensor flatten() const { return perhaps_itself(reshape(-1)); }
  template <class... A> Tensor clone(A... format) const { return with(shape); }
  template <class... A> Tensor to(A... options) const { return perhaps_itself(with(shape)); }
  Tensor cuda() const { return to(); }
  Tensor xpu() const { return to(); }
  Tensor cpu() const { return to(); }
  Tensor type_as(const Tensor& model) const { return to(); }
  Tensor detach() const {
    Tensor made = *this;
    made.identity = any().identity;
    return made;
  }
  template <class... A> Tensor new_empty(Sizes sizes, A... options) const { return made_with(sizes); }
  template <class... A> Tensor new_zeros(Sizes sizes, A... options) const { return made_with(sizes); }
  template <class... A> Tensor new_ones(Sizes sizes, A... options) const { return made_with(sizes); }
  template <class... A> Tensor new_full(Sizes sizes, A... options) const { return made_with(sizes); }

  template <class... A> const Tensor& resize_(Sizes sizes, A... format) const {
    reshaped(), shape = made_with(sizes).shape;
    return *this;
  }
  template <class... A> const Tensor& resize__symint(A... how) const { return reshaped(); }
  template <class... A> const Tensor& resize_as_(A... how) const { return reshaped(); }
  template <class... A> const Tensor& set_(A... how) const { return reshaped(); }
  template <class... A> void set_data(A... other) const { reshaped(); }
  template <class... A> const Tensor& as_strided_(A... how) const { return reshaped(); }
  template <class... A> const Tensor& squeeze_(A... how) const { return reshaped(); }
  template <class... A> const Tensor& unsqueeze_(A... how) const { return reshaped(); }
  template <class... A> const Tensor& transpose_(A... how) const { return reshaped(); }
  template <class... A> const Tensor& t_(A... how) const { return reshaped(); }
  template <class... A> const Tensor& swapaxes_(A... how) const { return reshaped(); }
  template <class... A> const Tensor& swapdims_(A... how) const { return reshaped(); }

  // c10/core/TensorImpl.h. A tensor stands for its implementation too.
  const Tensor* unsafeGetTensorImpl() const { return this; }
  template <class... A> void set_sizes_contiguous(A... sizes) const { reshaped(); }
  template <class... A> void set_sizes_and_strides(A... sizes) const { reshaped(); }

  const Tensor& zero_() const { return *this; }
  template <class... A> const Tensor& fill_(A... value) const { return *this; }
  template <class... A> const Tensor& copy_(A... source) const { return *this; }

  static Tensor any();
  static TensorAccessor<> any_accessor();
  static Tensor with(Sizes sizes) {
    Tensor made = any();
    made.shape = sizes;
    return made;
  }
  // One with no elements is made to be resized, by code that we may not see.
  static Tensor made_with(Sizes sizes) {
    return __launchlint_is_constant(sizes.product) && sizes.product == 0 ? any() : with(sizes);
  }
  Tensor perhaps_itself(Tensor made) const {
    made.identity = identity;
    return made;
  }
  const Tensor& reshaped() const {
    __launchlint_change_copies(*this);
    return *this;
  }
};
using TensorBase = Tensor;
using TensorImpl = Tensor;
using TensorList = ArrayRef<Tensor>;

int64_t size(const Tensor& x, int64_t axis) { return x.size(axis); }
template <class... A> Tensor empty(Sizes sizes, A... options) { return Tensor::made_with(sizes); }
template <class... A> Tensor zeros(Sizes sizes, A... options) { return Tensor::made_with(sizes); }
template <class... A> Tensor ones(Sizes sizes, A... options) { return Tensor::made_with(sizes); }
template <class... A> Tensor full(Sizes sizes, A... options) { return Tensor::made_with(sizes); }
template <class... A> Tensor from_blob(void* data, Sizes sizes, A... options) { return Tensor::with(sizes); }
template <class... A> Tensor empty_like(const Tensor& model, A... options) { return Tensor::with(model.shape); }
template <class... A> Tensor zeros_like(const Tensor& model, A... options) { return Tensor::with(model.shape); }
template <class... A> Tensor ones_like(const Tensor& model, A... options) { return Tensor::with(model.shape); }
template <class... A> Tensor full_like(const Tensor& model, A... options) { return Tensor::with(model.shape); }

// ATen/TensorUtils.h. The first argument of a check names its caller.
struct TensorArg {
  const Tensor* tensor;

  TensorArg(const Tensor& named, const char* name, int position) : tensor(&named) {}
  const Tensor* operator->() const { return tensor; }
  const Tensor& operator*() const { return *tensor; }
};
void checkDim(const char*, TensorArg x, int64_t rank) { TORCH_CHECK(x->dim() == rank); }
void checkDim(const char*, const Tensor& x, const char* name, int position, int64_t rank) { TORCH_CHECK(x.dim() == rank); }
void checkDimRange(const char*, TensorArg x, int64_t least, int64_t end) { TORCH_CHECK(x->dim() >= least && x->dim() < end); }
void checkSize(const char*, TensorArg x, Sizes sizes) { TORCH_CHECK(x->sizes() == sizes); }
void checkSize(const char*, TensorArg x, int64_t axis, int64_t size) { TORCH_CHECK(x->size(axis) == size); }
void checkNumel(const char*, TensorArg x, int64_t count) { TORCH_CHECK(x->numel() == count); }
void checkSameSize(const char*, TensorArg x, TensorArg y) { TORCH_CHECK(x->sizes() == y->sizes()); }
void checkSameNumel(const char*, TensorArg x, TensorArg y) { TORCH_CHECK(x->numel() == y->numel()); }
void check_dim_size(const Tensor& x, int64_t rank, int64_t axis, int64_t size) {
  TORCH_CHECK(x.dim() == rank && x.size(axis) == size);
}

// ATen/TensorIterator.h
struct TensorIteratorBase {
  __launchlint_count rank, product;

  int ndim() const { return rank; }
  int64_t numel() const { return product; }
  template <class... A> void build(A... config);
  void narrow(int axis, int64_t start, int64_t size);
  void select_all_keeping_dim(int axis, IntArrayRef starts);
  void coalesce_dimensions();
};
using TensorIterator = TensorIteratorBase;

// ATen/ceil_div.h, Parallel.h, OpMathType.h, AccumulateType.h and NumericUtils.h
template <class T> T ceil_div(T a, T b) { return (a + b - 1) / b; }
int64_t divup(int64_t a, int64_t b) { return ceil_div(a, b); }
template <class T> T round_up(T a, T b) { return ceil_div(a, b) * b; }
template <class T> using opmath_type = std::conditional_t<__is_same(T, Half) || __is_same(T, BFloat16), float, T>;
template <class T, class... A> using acc_type = std::conditional_t<__is_integral(T), int64_t, opmath_type<T>>;
template <class T, class... A> using acc_type_device = acc_type<T>;
template <class T> bool _isnan(T value);
template <class T> bool _isinf(T value);
template <class T> struct numeric_limits {
  static T lowest();
  static T max();
  static T lower_bound();
  static T upper_bound();
};

namespace detail {
template <class T, int Length> using Array = std::array<T, Length>;
}

// ATen/core/TransformationHelper.h
namespace transformation {
template <class T, class V> T uniform_int_from_to(V bits, uint64_t range, int64_t base);
template <class T, class V> T uniform_int_full_range(V bits);
template <class T, class V> T uniform_int(V bits);
template <class T> T normal(T value, T mean, T deviation);
template <class T> T cauchy(T value, T median, T sigma);
template <class T> T exponential(T value, T lambda);
template <class T> T geometric(T value, T probability);
template <class T> T log_normal(T value);
}

namespace native {
template <class... A> bool resize_output(const Tensor& output, A... sizes) { return output.reshaped(), __launchlint_input(0, 1); }
template <class... A> TensorImpl* resize_impl_cuda_(TensorImpl* self, A... sizes) { return self->reshaped(), self; }
// ATen/native/AdaptivePooling.h
int64_t start_index(int64_t a, int64_t b, int64_t c);
int64_t end_index(int64_t a, int64_t b, int64_t c);
// ATen/native/GridSampler.h and SharedReduceOps.h
template <class T> T grid_sampler_unnormalize(T coordinate, int64_t size, bool align_corners);
template <class T> T grid_sampler_unnormalize_set_grad(T coordinate, int64_t size, bool align_corners, T* gradient);
template <class T> T clip_coordinates(T coordinate, int64_t limit);
template <class T> T clip_coordinates_set_grad(T coordinate, int64_t limit, T* gradient);
template <class T> T reflect_coordinates(T coordinate, int64_t twice_low, int64_t twice_high);
template <class T> T reflect_coordinates_set_grad(T coordinate, int64_t twice_low, int64_t twice_high, T* gradient);
template <class T> T max_impl(T a, T b);
template <class T> T min_impl(T a, T b);
// ATen/native/cuda/block_reduce.cuh. A block's reduction has a barrier before it writes its scratch space, and one after.
namespace cuda_utils {
template <class T> void gather(T* scratch);
template <class T> T WarpReduceSum(T value) { return __launchlint_exchanged(); }
template <class T, class... B> T BlockReduceSum(T value, T* scratch) {
  __launchlint_barrier();
  gather(scratch);
  __launchlint_barrier();
  return __launchlint_exchanged();
}
}
}

namespace cuda {
cudaDeviceProp* getCurrentDeviceProperties();
cudaDeviceProp* getDeviceProperties(DeviceIndex device);
int warp_size() { return C10_WARP_SIZE; }
template <class T> T ATenCeilDiv(T a, T b) { return ceil_div(a, b); }
namespace philox {
template <class S> seeds unpack(S state);
}
namespace detail {
// ATen/cuda/detail/TensorInfo.cuh and KernelUtils.h
template <class T, class Index, int Dimensions> struct IndexToOffset {
  template <class Info> static Index get(Index linear, const Info& info);
};
constexpr int CUDA_NUM_THREADS = 1024;
int GET_BLOCKS(int64_t count, int64_t threads = CUDA_NUM_THREADS) {
  TORCH_CHECK(count > 0);
  return (count - 1) / threads + 1;
}
}
}

namespace xpu {
using c10::xpu::DeviceProp;
DeviceProp* getCurrentDeviceProperties();
DeviceProp* getDeviceProperties(DeviceIndex device);
namespace philox {
template <class S> seeds unpack(S state);
}
}

}

namespace torch {

using namespace at;

struct Library {
  template <class... A> Library& def(A... parts) { return impl(parts...); }
  template <class... A> Library& impl(A... parts) {
    __launchlint_export(parts...);
    return *this;
  }
};
template <class K, class F> F dispatch(K key, F function) { return function; }
template <class F> F wrap_pybind_function(F function) { return function; }

}

namespace py = pybind11;

// ATen/cuda/Atomic.cuh and DeviceUtils.cuh

template <class T, class V> T gpuAtomicAdd(T* target, V value);
template <class T, class V> T gpuAtomicAddNoReturn(T* target, V value);
template <class T, class V> T gpuAtomicMul(T* target, V value);
template <class T, class V> T gpuAtomicMax(T* target, V value);
template <class T, class V> T gpuAtomicMin(T* target, V value);
template <class T> T WARP_SHFL(T value, int lane, int width = warpSize, unsigned mask = ~0u) {
  return __shfl_sync(mask, value, lane, width);
}
template <class T> T WARP_SHFL_XOR(T value, int lane, int width = warpSize, unsigned mask = ~0u) {
  return __shfl_xor_sync(mask, value, lane, width);
}
template <class T> T WARP_SHFL_UP(T value, int lane, int width = warpSize, unsigned mask = ~0u) {
  return __shfl_up_sync(mask, value, lane, width);
}
template <class T> T WARP_SHFL_DOWN(T value, int lane, int width = warpSize, unsigned mask = ~0u) {
  return __shfl_down_sync(mask, value, lane, width);
}
