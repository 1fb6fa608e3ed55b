// The C library and POSIX. A declaration tells which arguments a call can write.
// `__launchlint_values` is a C ellipsis that only reads.

// As glibc has them on 64-bit Linux.
using u_char = unsigned char;
using u_short = unsigned short;
using u_int = unsigned;
using u_long = unsigned long;
using u_int8_t = uint8_t;
using u_int16_t = uint16_t;
using uint_least8_t = uint8_t;
using uint_least16_t = uint16_t;
using uint_least32_t = uint32_t;
using uint_least64_t = uint64_t;
using uint_fast8_t = uint8_t;
using uint_fast16_t = uint64_t;
using uint_fast32_t = uint64_t;
using uint_fast64_t = uint64_t;
using uintmax_t = uint64_t;
using float_t = float;
using double_t = double;

int printf(const char* format, const __launchlint_values*...);
int fprintf(const void* stream, const char* format, const __launchlint_values*...);
int sprintf(char* text, const char* format, const __launchlint_values*...);
int snprintf(char* text, size_t size, const char* format, const __launchlint_values*...);
int scanf(const char* format, ...);
int fscanf(const void* stream, const char* format, ...);
int sscanf(const char* text, const char* format, ...);
int puts(const char* text);
int fputs(const char* text, const void* stream);
int putchar(int character);
int fputc(int character, const void* stream);
char* fgets(char* text, int size, const void* stream);
size_t fread(void* to, size_t size, size_t count, const void* stream);
size_t fwrite(const void* from, size_t size, size_t count, const void* stream);
void* fopen(const char* path, const char* mode);
int fclose(const void* stream);
int fflush(const void* stream);
int fseek(const void* stream, long offset, int origin);
long ftell(const void* stream);
void perror(const char* text);

void* malloc(size_t size);
void* calloc(size_t count, size_t size);
void* realloc(void* old, size_t size);
void* aligned_alloc(size_t alignment, size_t size);
int posix_memalign(void** result, size_t alignment, size_t size);
void free(const void* memory);
void srand(unsigned seed);
void srand48(long seed);
int rand();
double drand48();
int atoi(const char* text);
long atol(const char* text);
double atof(const char* text);
char* getenv(const char* name);
void exit(int status);
void abort();
void assert(bool condition);
void qsort(void* items, size_t count, size_t size, int compare);

void* memcpy(void* to, const void* from, size_t size);
void* memmove(void* to, const void* from, size_t size);
void* memset(void* to, int value, size_t size);
int memcmp(const void* a, const void* b, size_t size);
int strcmp(const char* a, const char* b);
int strncmp(const char* a, const char* b, size_t size);
char* strcpy(char* to, const char* from);
char* strncpy(char* to, const char* from, size_t size);
size_t strlen(const char* text);

template <class T> T abs(T x) { return x < 0 ? -x : x; }
long labs(long x) { return x < 0 ? -x : x; }
long long llabs(long long x) { return x < 0 ? -x : x; }
long lround(double x) { return round(x); }
long long llround(double x) { return round(x); }
long lroundf(float x) { return roundf(x); }
long lrint(double x) { return rint(x); }
long lrintf(float x) { return rintf(x); }
long long llrint(double x) { return rint(x); }
long long llrintf(float x) { return rintf(x); }
long long llroundf(float x) { return roundf(x); }
int64_t INT64_C(int64_t x) { return x; }
uint64_t UINT64_C(uint64_t x) { return x; }
uint32_t UINT32_C(uint32_t x) { return x; }
template <class T> void sincos(T x, T* sine, T* cosine);
void sincosf(float x, float* sine, float* cosine);
template <class T> T frexp(T x, int* exponent);
float frexpf(float x, int* exponent);
template <class T> T modf(T x, T* whole);
float modff(float x, float* whole);
bool signbit(double x);
bool isnan(double x);
bool isinf(double x);
bool isfinite(double x);

int getopt(int count, const char* arguments, const char* options);
int gettimeofday(void* time, const void* zone);
int clock_gettime(int clock, void* time);
long clock();
int usleep(unsigned microseconds);

int __builtin_clz(unsigned x) { return 32 - __launchlint_bit_width(x); }
int __builtin_clzl(unsigned long x) { return 64 - __launchlint_bit_width(x); }
int __builtin_clzll(unsigned long long x) { return 64 - __launchlint_bit_width(x); }
int __builtin_popcount(unsigned x) { return __launchlint_count_ones(x); }
int __builtin_popcountll(unsigned long long x) { return __launchlint_count_ones(x); }
int __builtin_ctz(unsigned x) { return __launchlint_bit_width(x & -x) - 1; }
