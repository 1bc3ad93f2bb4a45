"""Asks the CPU what it can run. Compiled for the baseline, so that asking is always safe."""

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__)
    #define has(feature) __builtin_cpu_supports(feature)
    #else
    #define has(feature) 0
    #endif
    #define HAS_V3 (has("avx2") && has("fma") && has("bmi") && has("bmi2"))
    #define HAS_V4 (has("avx512f") && has("avx512bw") && has("avx512cd") && has("avx512dq") \\
                    && has("avx512vl"))
    """
    bint HAS_V3
    bint HAS_V4


def supported():
    """The names of the variants that this CPU and operating system can run, slowest first."""
    levels = {"baseline": True, "x86_64_v3": HAS_V3, "x86_64_v4": HAS_V3 and HAS_V4}
    return [name for name, is_supported in levels.items() if is_supported]
