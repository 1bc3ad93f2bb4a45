# Jacobi's rotation, shared by both forms of the method.
# Golub and Van Loan, "Matrix Computations", 4th edition, section 8.5.2.

from simd cimport if_greater, normalizer, splat, vabs, vec, vmax, vmin, vsqrt


cdef double UNIT_ROUNDOFF = 2.0 ** -53
cdef double SMALLEST_NORMAL = 2.0 ** -1022


cdef inline vec tangent(vec a_pp, vec a_qq, vec a_pq, double tolerance) noexcept nogil:
    """t = tan θ, with |θ| ≤ 45°, such that for c = cos θ and s = sin θ

        [c  -s] [a_pp  a_pq] [ c  s]   [a_pp - t a_pq        0      ]
        [s   c] [a_pq  a_qq] [-s  c] = [      0        a_qq + t a_pq]

    t is 0 where |a_pq| ≤ tolerance min(|a_pp|, |a_qq|). That is stricter than Demmel and
    Veselić's tolerance √|a_pp a_qq|, and keeps the tiny entries of the eigenvectors accurate too.
    """
    cdef vec half_gap = splat(0.5) * (a_qq - a_pp)
    # t depends only on the ratio of these two; scaling them keeps their squares in range.
    cdef vec scale = normalizer(vmax(vmax(vabs(half_gap), vabs(a_pq)), splat(SMALLEST_NORMAL)))
    cdef vec h = half_gap * scale
    cdef vec g = a_pq * scale
    cdef vec radius = vsqrt(h * h + g * g)
    # The smaller root of t² + 2 (h / g) t - 1 = 0. Equal diagonal entries, h = 0, give 45°.
    cdef vec t = g / if_greater(splat(0), h, h - radius, h + radius)
    return if_greater(vabs(a_pq), negligible(a_pp, a_qq, tolerance), t, splat(0))


cdef inline vec negligible(vec a_pp, vec a_qq, double tolerance) noexcept nogil:
    return vmax(splat(tolerance) * vmin(vabs(a_pp), vabs(a_qq)), splat(SMALLEST_NORMAL))


cdef inline vec cosine(vec t) noexcept nogil:
    """c = 1 / √(1 + t²), as 1 less a small term: the plain form tends to round upward near 1."""
    cdef vec secant_squared = splat(1) + t * t
    return splat(1) - t * t / (secant_squared + vsqrt(secant_squared))
