# Arithmetic in doubled precision: a number is the sum of two floats, high + low.
# Ogita, Rump and Oishi, "Accurate sum and dot product" (2005).

from simd cimport product_error, rounded_product, splat, vec


cdef struct Doubled:
    vec high
    vec low


cdef inline Doubled plus(Doubled total, vec x) noexcept nogil:
    """What the addition rounds away is found exactly (Knuth's TwoSum), and joins the low part."""
    cdef vec high = total.high + x
    cdef vec added = high - total.high
    return Doubled(high, total.low + ((total.high - (high - added)) + (x - added)))


cdef inline Doubled normalized(Doubled x) noexcept nogil:
    """The same number, with the nearest float for its high part. A small low part rounds little."""
    return plus(Doubled(x.high, splat(0)), x.low)


cdef inline Doubled plus_product(Doubled total, Doubled x, vec y) noexcept nogil:
    """total + xy: a step of Dot2. A sum of these errs by about u² Σ|xy|, in place of u Σ|xy|."""
    cdef vec product = rounded_product(x.high, y)
    total.low += product_error(x.high, y, product) + x.low * y
    return plus(total, product)
