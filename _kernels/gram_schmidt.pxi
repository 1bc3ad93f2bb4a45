# Gram-Schmidt, with each projection done twice, which is enough (Giraud and others, 2005).

from libc.math cimport sqrt


def gram_schmidt(double[:, ::1] rows, double shortest):
    """Make the rows orthonormal in order, skipping any that is left no longer than `shortest`.

    Those kept move to the top. Returns where they came from.
    """
    cdef Py_ssize_t length = rows.shape[1], kept = 0, i, j, k, _
    cdef double overlap, norm
    cdef double* row
    cdef double* earlier
    cdef Arena arena = Arena()
    cdef Py_ssize_t* origins = <Py_ssize_t*>arena.zeros(rows.shape[0], sizeof(Py_ssize_t))
    with nogil:
        for i in range(rows.shape[0]):
            row = &rows[i, 0]
            for _ in range(2):
                for j in range(kept):
                    earlier = &rows[j, 0]
                    overlap = dot(row, earlier, length)
                    for k in range(length):
                        row[k] -= overlap * earlier[k]
            norm = sqrt(dot(row, row, length))
            if norm > shortest:
                for k in range(length):
                    rows[kept, k] = row[k] / norm
                origins[kept] = i
                kept += 1
    return [origins[i] for i in range(kept)]
