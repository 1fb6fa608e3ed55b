// The C++ library. What is not declared here takes its numbers by value, so every function and class that can write
// one through a reference must be.

template <class T> T* __builtin_addressof(T& object) { return &object; }

namespace std {

// <memory>, <utility>, <functional>, <mutex>, <charconv> and <iterator>

template <class T, class... A> T* construct_at(T* place, A&&... arguments) {
  new (place) T(arguments...);
  return place;
}
template <class T, class U> T exchange(T& object, U value) {
  T old = object;
  object = value;
  return old;
}
template <class T> T* addressof(T& object) { return &object; }
template <class T> const T& as_const(T& object) { return object; }
template <class F, class... A> decltype(auto) invoke(F&& callable, A&&... arguments) { return callable(arguments...); }
bool is_first_call(once_flag& flag);
template <class F, class... A> void call_once(once_flag& flag, F&& callable, A&&... arguments) {
  if (is_first_call(flag)) callable(arguments...);
}
template <class T, T... I> struct integer_sequence {};
template <size_t... I> using index_sequence = integer_sequence<size_t, I...>;
template <class T, T N> using make_integer_sequence = integer_sequence<T, __integer_pack(N)...>;
template <size_t N> using make_index_sequence = integer_sequence<size_t, __integer_pack(N)...>;
template <class... T> using index_sequence_for = make_index_sequence<sizeof...(T)>;
template <class T> void swap(T& a, T& b);
template <class... A> auto tie(A&... objects);
template <class... A> auto forward_as_tuple(A&&... objects) { return tie(objects...); }
template <class T> auto from_chars(const char* first, const char* last, T& value, int base = 10);
template <class I, class D> void advance(I& iterator, D distance);
template <class S, class T> S getline(S& stream, T& line, char end = 0);
template <class T, class P> auto static_pointer_cast(P pointer);
template <class T, class P> auto dynamic_pointer_cast(P pointer);
template <class T, class P> auto const_pointer_cast(P pointer);
template <class T, class P> auto reinterpret_pointer_cast(P pointer);
template <class C> auto rbegin(C& container);
template <class C> auto rend(C& container);
template <class C> auto back_inserter(C& container);
template <class C> auto front_inserter(C& container);
template <class C, class I> auto inserter(C& container, I position);
template <class C, class T> size_t erase(C& container, T value);
template <class C, class F> size_t erase_if(C& container, F test);
template <class T> struct atomic_ref {
  T* target;
  atomic_ref(T& object) : target(&object) {}
  template <class... A> T load(A&&... order) const { return *target; }
  operator T() const { return *target; }
  template <class... A> void store(A... how) const;
  template <class... A> T exchange(A... how) const;
  template <class... A> bool compare_exchange_weak(T& expected, A... how) const;
  template <class... A> bool compare_exchange_strong(T& expected, A... how) const;
  template <class... A> T fetch_add(A... how) const;
  template <class... A> T fetch_sub(A... how) const;
  template <class... A> T fetch_and(A... how) const;
  template <class... A> T fetch_or(A... how) const;
  template <class... A> T fetch_xor(A... how) const;
  template <class... A> T fetch_min(A... how) const;
  template <class... A> T fetch_max(A... how) const;
  T operator=(T value) const;
  T operator+=(T value) const;
  T operator-=(T value) const;
};
template <class T> struct reference_wrapper {
  T* target;
  reference_wrapper(T& object) : target(&object) {}
  T& get() const { return *target; }
  operator T&() const { return *target; }
  template <class... A> decltype(auto) operator()(A&&... arguments) const { return (*target)(arguments...); }
};
template <class T> auto ref(T& object);
template <class T> reference_wrapper<const T> cref(T& object) { return reference_wrapper<const T>(object); }

// <span>

template <class T, size_t N = size_t(-1)> struct span {
  T* start = nullptr;
  size_t count = 0;
  span() {}
  template <class C> span(C&& whole) {
    // A number makes none, so the call was of another overload.
    if constexpr (is_arithmetic_v<remove_cvref_t<C>>) abort();
    if constexpr (is_pointer_v<remove_cvref_t<C>>) start = whole, count = any_length();
    else start = whole.data(), count = whole.size();
  }
  static size_t any_length();
  template <class E> span(T* first, E end) : start(first) {
    if constexpr (__is_integral(E)) count = end; else count = end - first;
  }
  T* data() const { return start; }
  T* begin() const { return start; }
  T* end() const { return start + count; }
  size_t size() const { return count; }
  size_t size_bytes() const { return count * sizeof(T); }
  bool empty() const { return count == 0; }
  T& operator[](size_t index) const { return start[index]; }
  T& front() const { return start[0]; }
  T& back() const { return start[count - 1]; }
  std::span<T> first(size_t length) const { return std::span<T>(start, length); }
  std::span<T> last(size_t length) const { return std::span<T>(start + (count - length), length); }
  std::span<T> subspan(size_t offset) const { return std::span<T>(start + offset, count - offset); }
  std::span<T> subspan(size_t offset, size_t length) const {
    return length == size_t(-1) ? subspan(offset) : std::span<T>(start + offset, length);
  }
};

template <class T, class A> conditional_t<is_void_v<T>, A, T> operand(A given) { return given; }
template <class T = void> struct plus {
  template <class A, class B> auto operator()(A a, B b) const { return operand<T>(a) + operand<T>(b); }
};
template <class T = void> struct minus {
  template <class A, class B> auto operator()(A a, B b) const { return operand<T>(a) - operand<T>(b); }
};
template <class T = void> struct multiplies {
  template <class A, class B> auto operator()(A a, B b) const { return operand<T>(a) * operand<T>(b); }
};
template <class T = void> struct less {
  template <class A, class B> bool operator()(A a, B b) const { return operand<T>(a) < operand<T>(b); }
};
template <class T = void> struct less_equal {
  template <class A, class B> bool operator()(A a, B b) const { return operand<T>(a) <= operand<T>(b); }
};
template <class T = void> struct greater {
  template <class A, class B> bool operator()(A a, B b) const { return operand<T>(a) > operand<T>(b); }
};
template <class T = void> struct greater_equal {
  template <class A, class B> bool operator()(A a, B b) const { return operand<T>(a) >= operand<T>(b); }
};
template <class T = void> struct equal_to {
  template <class A, class B> bool operator()(A a, B b) const { return operand<T>(a) == operand<T>(b); }
};

// <optional>

struct nullopt_t {};
constexpr nullopt_t nullopt{};
struct in_place_t {};
constexpr in_place_t in_place{};

template <class T> struct optional {
  bool is_engaged = false;
  T content;
  optional() {}
  optional(nullopt_t) {}
  optional(T value) : is_engaged(true), content(value) {}
  template <class... A> optional(in_place_t, A&&... arguments) : is_engaged(true), content(arguments...) {}
  // The braces of `block = {16, 16}` make a `T`.
  template <class A, class B, class... R> optional(A a, B b, R... rest) : is_engaged(true), content{a, b, rest...} {}
  bool has_value() const { return is_engaged; }
  explicit operator bool() const { return is_engaged; }
  T& operator*() { return content; }
  T* operator->() { return &content; }
  T& value() { return content; }
  template <class B> bool operator==(const B& b) const { return optional_order::are_equal(*this, b); }
  template <class B> bool operator!=(const B& b) const { return !optional_order::are_equal(*this, b); }
  template <class B> bool operator<(const B& b) const { return optional_order::is_below(*this, b); }
  template <class B> bool operator>(const B& b) const { return optional_order::is_below(b, *this); }
  template <class B> bool operator<=(const B& b) const { return !optional_order::is_below(b, *this); }
  template <class B> bool operator>=(const B& b) const { return !optional_order::is_below(*this, b); }
  T value_or(T fallback) const { return is_engaged ? content : fallback; }
  void reset() {
    if (is_engaged) delete &content;
    is_engaged = false;
  }
  template <class... A> T& emplace(A&&... arguments) {
    reset();
    is_engaged = true;
    content = T(arguments...);
    return content;
  }
};
template <class T> optional<T> make_optional(T value) { return optional<T>(value); }

// One with no value is below all others.
struct optional_order {
  template <class T> static bool has(const T& value) { return true; }
  template <class T> static bool has(const optional<T>& value) { return value.is_engaged; }
  static bool has(nullopt_t) { return false; }
  template <class T> static auto of(const T& value) { return value; }
  template <class T> static auto of(const optional<T>& value) { return value.content; }
  template <class A, class B> static bool are_equal(const A& a, const B& b) {
    return has(a) && has(b) ? of(a) == of(b) : has(a) == has(b);
  }
  template <class A, class B> static bool is_below(const A& a, const B& b) {
    return has(a) && has(b) ? of(a) < of(b) : has(b);
  }
};

// <algorithm> and <numeric>

template <class I> bool has_at_most(I first, I last, int count) {
  return __launchlint_is_constant(last - first) && last - first <= count;
}
template <class I> I max_element(I first, I last) {
  if (has_at_most(first, last, 4)) {
    I found = first;
    for (I next = first; next != last; ++next) found = *found < *next ? next : found;
    return found;
  }
  auto largest = *first;
  for (I next = first; next != last; ++next) largest = largest < *next ? *next : largest;
  return __launchlint_found(first, largest);
}
template <class I> I min_element(I first, I last) {
  if (has_at_most(first, last, 4)) {
    I found = first;
    for (I next = first; next != last; ++next) found = *next < *found ? next : found;
    return found;
  }
  auto least = *first;
  for (I next = first; next != last; ++next) least = *next < least ? *next : least;
  return __launchlint_found(first, least);
}
template <class I, class T> I lower_bound(I first, I last, const T& value) {
  if (!has_at_most(first, last, 16)) return searched(first, last, value);
  I found = last;
  for (I next = last; next != first; --next) found = next[-1] < value ? found : next - 1;
  return found;
}
template <class I, class T, class F> T accumulate(I first, I last, T sum, F add) {
  if (!has_at_most(first, last, 16)) return summed(first, last, sum, add);
  for (; first != last; ++first) sum = add(sum, *first);
  return sum;
}
template <class I, class T> T accumulate(I first, I last, T sum) { return accumulate(first, last, sum, std::plus<>()); }
template <class T> T common_divisor(T a, T b);
template <class A, class B> auto gcd(A first, B second) {
  const decltype(first + second) a = first < 0 ? -first : first, b = second < 0 ? -second : second;
  if (__launchlint_is_constant(a) && __launchlint_is_constant(b)) return b == 0 ? a : gcd(b, a % b);
  const decltype(a) divisor = common_divisor(a, b);
  __launchlint_assert(divisor >= 0 && (a == 0 || divisor <= a) && (b == 0 || divisor <= b));
  __launchlint_assert(divisor == 0 || a % divisor == 0 && b % divisor == 0);
  return divisor;
}
template <class A, class B> auto lcm(A first, B second) {
  const auto divisor = gcd(first, second);
  const decltype(divisor) a = first < 0 ? -first : first, b = second < 0 ? -second : second;
  return divisor == 0 ? divisor : a / divisor * b;
}
template <class A, class B> auto minmax(A&& a, B&& b) {
  auto &least = min(a, b), &most = max(b, a);
  return pair<A&, A&>(least, most);
}

// <bit>

template <class T> int bit_width(T x) { return __launchlint_bit_width(x); }
template <class T> T bit_ceil(T x) { return x <= 1 ? T(1) : T(1) << __launchlint_bit_width(T(x - 1)); }
template <class T> T bit_floor(T x) { return x == 0 ? T(0) : T(1) << (__launchlint_bit_width(x) - 1); }
template <class T> int countl_zero(T x) { return int(8 * sizeof(T)) - __launchlint_bit_width(x); }
template <class T> int countr_zero(T x) { return x == 0 ? int(8 * sizeof(T)) : __launchlint_bit_width(T(x & -x)) - 1; }
template <class T> int popcount(T x) { return __launchlint_count_ones(x); }
template <class T> bool has_single_bit(T x) { return x != 0 && (x & (x - 1)) == 0; }

// <type_traits>

template <class T, T V> struct integral_constant {
  using value_type = T;
  using type = std::integral_constant<T, V>;
  static constexpr T value = V;
  constexpr operator T() const { return V; }
  constexpr T operator()() const { return V; }
};
template <bool B> using bool_constant = std::integral_constant<bool, B>;
using true_type = std::integral_constant<bool, true>;
using false_type = std::integral_constant<bool, false>;

template <class T> constexpr bool is_integral_v = __is_integral(T);
template <class T> constexpr bool is_floating_point_v = __is_floating_point(T);
template <class T> constexpr bool is_arithmetic_v = __is_integral(T) || __is_floating_point(T);
template <class T> constexpr bool is_signed_v = __is_signed(T);
template <class T> constexpr bool is_unsigned_v = __is_integral(T) && !__is_signed(T);
template <class T> constexpr bool is_pointer_v = __is_pointer(T);
template <class T> constexpr bool is_void_v = is_same_v<remove_cv_t<T>, void>;
template <class T, class U> constexpr bool is_same_v = __is_same(T, U);
template <class B, class D> constexpr bool is_base_of_v = __is_base_of(B, D);

template <class T> using is_integral = bool_constant<is_integral_v<T>>;
template <class T> using is_floating_point = bool_constant<is_floating_point_v<T>>;
template <class T> using is_arithmetic = bool_constant<is_arithmetic_v<T>>;
template <class T> using is_signed = bool_constant<is_signed_v<T>>;
template <class T> using is_unsigned = bool_constant<is_unsigned_v<T>>;
template <class T> using is_pointer = bool_constant<is_pointer_v<T>>;
template <class T> using is_void = bool_constant<is_void_v<T>>;
template <class T, class U> using is_same = bool_constant<is_same_v<T, U>>;
template <class B, class D> using is_base_of = bool_constant<is_base_of_v<B, D>>;

}

// Other libraries' copies.

namespace boost { template <class T, T V> using integral_constant = std::integral_constant<T, V>; }
namespace thrust { template <class T, T V> using integral_constant = std::integral_constant<T, V>; }
namespace cute { template <class T, T V> using integral_constant = std::integral_constant<T, V>; }
namespace ck { template <class T, T V> using integral_constant = std::integral_constant<T, V>; }
