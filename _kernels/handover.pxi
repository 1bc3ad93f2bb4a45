# Passing half of a step to another thread, for steps far too short to be tasks of their own.
#
# The leader offers the half, does its own, and takes the offer back if nobody has come for it. So
# it never waits for a thread that is not running, and the bits do not depend on who did the work.

from cpython.pythread cimport (
    NOWAIT_LOCK, WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock, PyThread_type_lock,
)


cdef enum:
    N_TRIES = 3000  # before sleeping: about as long as it takes to be woken


@cython.final
cdef class Handover:
    """Each lock is a signal: releasing it gives one, and acquiring it takes that one."""

    cdef PyThread_type_lock offered, finished
    cdef bint is_closed

    def __cinit__(self):
        self.offered, self.finished = PyThread_allocate_lock(), PyThread_allocate_lock()
        if self.offered == NULL or self.finished == NULL:
            raise MemoryError("cannot allocate a lock")
        PyThread_acquire_lock(self.offered, NOWAIT_LOCK)
        PyThread_acquire_lock(self.finished, NOWAIT_LOCK)

    def __dealloc__(self):
        if self.offered != NULL:
            PyThread_free_lock(self.offered)
        if self.finished != NULL:
            PyThread_free_lock(self.finished)

    cdef inline void offer(self) noexcept nogil:
        PyThread_release_lock(self.offered)

    cdef inline bint take_back(self) noexcept nogil:
        """True if the half is still to do. Otherwise it waits until the helper has done it."""
        if PyThread_acquire_lock(self.offered, NOWAIT_LOCK):
            return True
        wait_for(self.finished)
        return False

    def close(self):
        """Send the helper away. Call it once."""
        self.is_closed = True
        self.offer()

    cdef inline bint accept(self) noexcept nogil:
        """The helper waits for a half. False if there will be no more."""
        wait_for(self.offered)
        return not self.is_closed

    cdef inline void finish(self) noexcept nogil:
        PyThread_release_lock(self.finished)


cdef void wait_for(PyThread_type_lock signal) noexcept nogil:
    cdef int _
    for _ in range(N_TRIES):
        if PyThread_acquire_lock(signal, NOWAIT_LOCK):
            return
    PyThread_acquire_lock(signal, WAIT_LOCK)
