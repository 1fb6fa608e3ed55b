// Apache TVM FFI, through which kernels are bound to several frameworks at once. It is read in place of `tvm/ffi/`.
#pragma once

// tvm/ffi/error.h. A check that fails does not return, and text may be streamed into each.

#define TVM_FFI_THROW(kind) abort(), std::cerr
#define TVM_FFI_LOG_AND_THROW TVM_FFI_THROW
#define TVM_FFI_ICHECK(condition) if (condition) {} else abort(), std::cerr << ""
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
#define TVM_FFI_DCHECK TVM_FFI_ICHECK
#define TVM_FFI_DCHECK_EQ TVM_FFI_ICHECK_EQ
#define TVM_FFI_DCHECK_NE TVM_FFI_ICHECK_NE
#define TVM_FFI_DCHECK_LT TVM_FFI_ICHECK_LT
#define TVM_FFI_DCHECK_LE TVM_FFI_ICHECK_LE
#define TVM_FFI_DCHECK_GT TVM_FFI_ICHECK_GT
#define TVM_FFI_DCHECK_GE TVM_FFI_ICHECK_GE
#define TVM_FFI_CHECK_CUDA_ERROR(...) (__VA_ARGS__)

// tvm/ffi/function.h. What is exported is called from outside.

#define TVM_FFI_DLL_EXPORT_TYPED_FUNC(name, ...) \
  static void TVM_FFI_DLL_EXPORT_TYPED_FUNC() { __launchlint_export(__VA_ARGS__); }

namespace tvm::ffi {

// tvm/ffi/container/shape.h
struct ShapeView {
  __launchlint_count rank, product, extents[25];

  size_t size() const { return rank; }
  int64_t Product() const { return product; }
  int64_t operator[](size_t axis) const { return extents[axis]; }
};

// tvm/ffi/container/tensor.h. Its sizes are input where the tensor is.
struct TensorView {
  ShapeView extents, steps;

  ShapeView shape() const { return extents; }
  ShapeView sizes() const { return extents; }
  ShapeView strides() const { return steps; }
  int32_t ndim() const { return extents.rank; }
  int32_t dim() const { return extents.rank; }
  int64_t numel() const { return extents.product; }
  int64_t size(int64_t axis) const {
    if (axis >= 0) return extents.extents[axis];
    const int64_t size = extents.extents[dim() + axis], rank = __launchlint_pinned(dim());
    if (__launchlint_is_constant(rank)) __launchlint_assert(size == extents.extents[rank + axis]);
    return size;
  }
  int64_t stride(int64_t axis) const { return steps.extents[axis < 0 ? ndim() + axis : axis]; }
  void* data_ptr() const;
};
using Tensor = TensorView;

}
