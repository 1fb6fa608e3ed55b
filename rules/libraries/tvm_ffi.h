// Apache TVM FFI, through which kernels are bound to several frameworks at once. It is read in place of `tvm/ffi/`.
#pragma once

// tvm/ffi/error.h. A check that fails does not return, and text may be streamed into each.

#define TVM_FFI_THROW(kind) abort(), std::cerr
#define TVM_FFI_LOG_AND_THROW TVM_FFI_THROW
#define TVM_FFI_ICHECK(condition) __launchlint_assert(condition), std::cerr << ""
#define TVM_FFI_ICHECK_EQ(a, b) TVM_FFI_ICHECK((a) == (b))
#define TVM_FFI_ICHECK_NE(a, b) TVM_FFI_ICHECK((a) != (b))
#define TVM_FFI_ICHECK_LT(a, b) TVM_FFI_ICHECK((a) < (b))
#define TVM_FFI_ICHECK_LE(a, b) TVM_FFI_ICHECK((a) <= (b))
#define TVM_FFI_ICHECK_GT(a, b) TVM_FFI_ICHECK((a) > (b))
#define TVM_FFI_ICHECK_GE(a, b) TVM_FFI_ICHECK((a) >= (b))
#define TVM_FFI_CHECK(condition, kind) TVM_FFI_ICHECK(condition)
#define TVM_FFI_CHECK_EQ(a, b, kind) TVM_FFI_ICHECK_EQ(a, b)
#define TVM_FFI_CHECK_NE(a, b, kind) TVM_FFI_ICHECK_NE(a, b)
#define TVM_FFI_CHECK_LT(a, b, kind) TVM_FFI_ICHECK_LT(a, b)
#define TVM_FFI_CHECK_LE(a, b, kind) TVM_FFI_ICHECK_LE(a, b)
#define TVM_FFI_CHECK_GT(a, b, kind) TVM_FFI_ICHECK_GT(a, b)
#define TVM_FFI_CHECK_GE(a, b, kind) TVM_FFI_ICHECK_GE(a, b)
#define TVM_FFI_CHECK_CUDA_ERROR(...) (__VA_ARGS__)

// tvm/ffi/function.h. What is exported is called from outside.

#define TVM_FFI_DLL_EXPORT_TYPED_FUNC(name, ...) \
  static void TVM_FFI_DLL_EXPORT_TYPED_FUNC() { __launchlint_export(__VA_ARGS__); }

namespace tvm::ffi {

// tvm/ffi/container/tensor.h. Its sizes are input where the tensor is.
struct TensorView {
  __launchlint_count rank, product, extents[25], steps[25];

  int32_t ndim() const { return rank; }
  int32_t dim() const { return rank; }
  int64_t numel() const { return product; }
  int64_t size(int64_t axis) const { return extents[axis < 0 ? ndim() + axis : axis]; }
  int64_t stride(int64_t axis) const { return steps[axis < 0 ? ndim() + axis : axis]; }
  void* data_ptr() const;
};
using Tensor = TensorView;

}
