/* The only C in the project: a vector type, and the few operations on it that have no operator.
 * Cython takes `vec` for a plain number, so a * b + c is written as it reads, on every CPU. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef FLOAT32_LANES
typedef float real;
typedef int32_t real_bits;
#define EXPONENT_BITS 0x7f800000
#define LOW_HALF_BITS 12
#else
typedef double real;
typedef int64_t real_bits;
#define EXPONENT_BITS 0x7ff0000000000000
#define LOW_HALF_BITS 27
#endif

/* What fits in registers (32 with AVX-512, else 16): TILE_ROWS x TILE_VECTORS sums of a matrix
 * product, DOT_ROWS x DOT_COLUMNS dot products, and APPLY_DEPTH vectors of each rotated column. */
#define SIZES(lanes, tile_rows, dot_rows, dot_columns, apply_depth) enum { \
    LANES = lanes, TILE_ROWS = tile_rows, TILE_VECTORS = 3, \
    DOT_ROWS = dot_rows, DOT_COLUMNS = dot_columns, APPLY_DEPTH = apply_depth }
#if !defined(__GNUC__) || defined(ONE_LANE)
SIZES(1,                 4, 1, 1, 3);
#elif defined(__AVX512F__)
SIZES(64 / sizeof(real), 8, 4, 4, 3);
#elif defined(__AVX2__)
SIZES(32 / sizeof(real), 4, 2, 4, 2);
#else
SIZES(16 / sizeof(real), 4, 2, 2, 3);
#endif

#if defined(__GNUC__) && !defined(ONE_LANE)
#define VECTOR_OF(type) __attribute__((vector_size(LANES * sizeof(type)), aligned(sizeof(type)), may_alias))
typedef real vec VECTOR_OF(real);
typedef real_bits vec_bits VECTOR_OF(real_bits);
typedef double vec_double VECTOR_OF(double);
#define lane(x, i) (x)[i]
#define add_to_doubles(sums, x) (*(vec_double *)(sums) += __builtin_convertvector(x, vec_double))
/* Hints that memory is wanted: later, in the second-level cache, or at once, in the first. */
#define prefetch(address) __builtin_prefetch((const void *)(address), 0, 2)
#define prefetch_now(address) __builtin_prefetch((const void *)(address), 0, 3)
/* Keeps the compiler from holding on to more loaded values than there are registers. */
#define reload_memory() __asm__ volatile("" ::: "memory")
/* Loops unroll into registers only once their bounds, passed as arguments, are constants. */
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))

static inline vec if_greater(vec a, vec b, vec then, vec otherwise) {
    vec_bits mask = a > b;
    return (vec)((mask & (vec_bits)then) | (~mask & (vec_bits)otherwise));
}
#else
typedef real vec;
typedef real_bits vec_bits;
#define lane(x, i) (x)
#define add_to_doubles(sums, x) (*(sums) += (x))
#define prefetch(address) ((void)(address))
#define prefetch_now prefetch
#define reload_memory() ((void)0)
static inline vec if_greater(vec a, vec b, vec then, vec otherwise) { return a > b ? then : otherwise; }
#endif

#define EACH_LANE(type, value) \
    type result; for (int i = 0; i < LANES; i++) lane(result, i) = (value); return result

static inline vec_bits bits_of(vec x) { vec_bits bits; memcpy(&bits, &x, sizeof x); return bits; }
static inline vec from_bits(vec_bits bits) { vec x; memcpy(&x, &bits, sizeof x); return x; }
static inline vec_bits lane_numbers(void) { EACH_LANE(vec_bits, i); }

static inline vec splat(real x) { vec zero = {0}; return x - zero; }
static inline vec vsqrt(vec x) { EACH_LANE(vec, sqrt(lane(x, i))); }
static inline vec vabs(vec x) { return from_bits(bits_of(x) & ~bits_of(splat(-0.0))); }
static inline vec vmax(vec a, vec b) { return if_greater(a, b, a, b); }
static inline vec vmin(vec a, vec b) { return if_greater(b, a, a, b); }

/* ab is exactly rounded_product + product_error. Where a multiply-add is fused, the product is
 * spelled as one, so that the compiler cannot fuse it again with the sum that follows. Elsewhere
 * the factors are split into halves whose products are exact (Dekker, 1971). */
#if !defined(FLOAT32_LANES) && (defined(__FMA__) || defined(__aarch64__) || defined(__FP_FAST_FMA))
static inline vec product_error(vec a, vec b, vec product) {
    EACH_LANE(vec, fma(lane(a, i), lane(b, i), -lane(product, i)));
}
static inline vec rounded_product(vec a, vec b) { return product_error(a, b, splat(-0.0)); }
#else
static inline vec truncated(vec x, int n_bits) { return from_bits(bits_of(x) & -(1 << n_bits)); }
static inline vec top_half(vec x) {  /* rounded: up, if the first bit that it drops is set */
    vec longer = truncated(x, LOW_HALF_BITS - 1);
    return longer + (longer - truncated(x, LOW_HALF_BITS));
}
static inline vec product_error(vec a, vec b, vec product) {
    vec a1 = top_half(a), a2 = a - a1, b1 = top_half(b), b2 = b - b1;
    return (((a1 * b1 - product) + a1 * b2) + a2 * b1) + a2 * b2;
}
static inline vec rounded_product(vec a, vec b) { return a * b; }
#endif

/* A power of two that brings x into [2, 4): the exponent's bits, inverted. */
static inline vec normalizer(vec x) { return from_bits(~bits_of(x) & EXPONENT_BITS); }

/* Lane i of the result is lane i ^ distance of x. */
static inline vec exchange(vec x, int distance) {
#if defined(__GNUC__) && !defined(__clang__) && !defined(ONE_LANE)
    return __builtin_shuffle(x, lane_numbers() ^ distance);
#else
    EACH_LANE(vec, lane(x, i ^ distance));
#endif
}

/* Lane i of the result is from `set` if i & bit, and otherwise from `clear`. */
static inline vec blend(vec clear, vec set, int bit) {
#if defined(__GNUC__) && !defined(__clang__) && !defined(ONE_LANE)
    return __builtin_shuffle(clear, set, lane_numbers() + (((lane_numbers() & bit) != 0) & LANES));
#else
    EACH_LANE(vec, i & bit ? lane(set, i) : lane(clear, i));
#endif
}
