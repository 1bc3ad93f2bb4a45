# The vector type of simd.h. `real` is double, or float in the float32 build of products.pyx.
cdef extern from "simd.h" nogil:
    enum:
        LANES
        TILE_ROWS
        TILE_VECTORS
        DOT_ROWS
        DOT_COLUMNS
        APPLY_DEPTH

    ctypedef double real
    ctypedef double vec

    vec splat(real x)
    real lane(vec x, int i)
    vec vsqrt(vec x)
    vec vabs(vec x)
    vec vmax(vec a, vec b)
    vec vmin(vec a, vec b)
    vec rounded_product(vec a, vec b)
    vec product_error(vec a, vec b, vec product)
    vec normalizer(vec x)
    vec if_greater(vec a, vec b, vec then, vec otherwise)
    vec exchange(vec x, int distance)
    vec blend(vec clear, vec set, int bit)
    void add_to_doubles(double* sums, vec x)
    void prefetch(size_t address)
    void reload_memory()
    void prefetch_now(size_t address)
