// CUDA's and HIP's runtimes. Their other functions take numbers by value too, and may write behind every pointer.

int cudaMemcpy(void* to, const void* from, size_t size, int kind);
int cudaMemcpyAsync(void* to, const void* from, size_t size, int kind, const void* stream = 0);
int cudaMemcpy2D(void* to, size_t pitch, const void* from, size_t from_pitch, size_t width, size_t height, int kind);
int cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset = 0, int kind = 1);
int cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset = 0, int kind = 1,
                            const void* stream = 0);
int cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset = 0, int kind = 2);
int cudaFree(const void* memory);

int hipMemcpy(void* to, const void* from, size_t size, int kind);
int hipMemcpyAsync(void* to, const void* from, size_t size, int kind, const void* stream = 0);
int hipMemcpy2D(void* to, size_t pitch, const void* from, size_t from_pitch, size_t width, size_t height, int kind);
int hipMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset = 0, int kind = 1);
int hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset = 0, int kind = 1,
                            const void* stream = 0);
int hipMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset = 0, int kind = 2);
int hipMemcpyHtoD(void* to, const void* from, size_t size);
int hipFree(const void* memory);

int cuMemcpyHtoD(void* to, const void* from, size_t size);

// Unlike a `dim3`, it has 0 in the members that a list leaves out.
struct uint3 {
  unsigned x, y, z;
  explicit uint3(unsigned x = 0, unsigned y = 0, unsigned z = 0) : x(x), y(y), z(z) {}
  uint3(dim3 other) : x(other.x), y(other.y), z(other.z) {}
  operator dim3() const { return dim3(x, y, z); }
};
uint3 make_uint3(unsigned x, unsigned y, unsigned z) { return uint3(x, y, z); }

// Other names for their numbers.

using nv_half = __half;
using nv_half2 = __half2;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
using cuComplex = float2;
using cuFloatComplex = float2;
using cuDoubleComplex = double2;
using hipFloatComplex = float2;
using hipDoubleComplex = double2;

// libcu++'s own. Its `cuda::std` is read as `std`.

namespace cuda {

template <class T = void> struct maximum {
  template <class A, class B> auto operator()(A a, B b) const { return a < b ? b : a; }
};
template <class T = void> struct minimum {
  template <class A, class B> auto operator()(A a, B b) const { return b < a ? b : a; }
};
template <class T, class U> auto ceil_div(T a, U b) { return (a + b - 1) / b; }
template <class T, class U> auto round_up(T a, U b) { return (a + b - 1) / b * b; }
template <class T, class U> auto round_down(T a, U b) { return a / b * b; }

}

// Thrust's functors.

namespace thrust {

template <class T = void> using plus = std::plus<T>;
template <class T = void> using minus = std::minus<T>;
template <class T = void> using multiplies = std::multiplies<T>;
template <class T = void> using less = std::less<T>;
template <class T = void> using greater = std::greater<T>;
template <class T = void> using maximum = cuda::maximum<T>;
template <class T = void> using minimum = cuda::minimum<T>;

}

// The structs that describe a launch.

struct cudaLaunchConfig_t { dim3 gridDim, blockDim; size_t dynamicSmemBytes; void *stream, *attrs; unsigned numAttrs; };
using hipLaunchConfig_t = cudaLaunchConfig_t;
struct CUlaunchConfig {
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  void *hStream, *attrs;
  unsigned numAttrs;
};
using HIP_LAUNCH_CONFIG = CUlaunchConfig;
struct cudaKernelNodeParams { void* func; dim3 gridDim, blockDim; unsigned sharedMemBytes; void *kernelParams, *extra; };
struct hipKernelNodeParams { dim3 blockDim; void *extra, *func; dim3 gridDim; void* kernelParams; unsigned sharedMemBytes; };
struct CUDA_KERNEL_NODE_PARAMS {
  void* func;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  void *kernelParams, *extra;
};
struct cudaGraphNodeParams { int type; cudaKernelNodeParams kernel; };
struct hipGraphNodeParams { int type; hipKernelNodeParams kernel; };
