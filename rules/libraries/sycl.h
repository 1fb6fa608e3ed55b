// DPC++'s extensions, dpct and syclcompat. Their launches and queries are in `src/analysis/models/`.

namespace sycl {

template <class T, size_t N = size_t(-1)> using span = std::span<T, N>;

template <class T = void> using plus = std::plus<T>;
template <class T = void> using multiplies = std::multiplies<T>;
template <class T = void> using maximum = cuda::maximum<T>;
template <class T = void> using minimum = cuda::minimum<T>;

template <class T> T clz(T x) { return std::countl_zero(x); }
template <class T> T ctz(T x) { return std::countr_zero(x); }

}

namespace dpct {

template <class T> T ceil_div(T a, T b) { return (a + b - 1) / b; }

// syclcompat/id_query.hpp has the rest of CUDA's names, as `local_id::x()`.
void wg_barrier() { __launchlint_barrier(); }

}
