# The sweep as Python's driver sees it.

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.ref cimport PyObject
from libc.stdlib cimport free
from libc.string cimport memcpy

from waycount._base.carver cimport allocate
from waycount._base.platform cimport wc_acquire, wc_release
from waycount._base.types cimport i64, intp, u64
from waycount._base.watch cimport Watch, new_watch
from waycount._counting.program cimport Program
from waycount._counting.sweep.job cimport CountingJob, lay_out_job, memory_needed, plan_job, residue_arithmetic
from waycount._grids.reading cimport Matrix
from waycount._grids.views cimport View
from waycount._simd.lanes cimport DIGITS, FLOATS


@cython.final
cdef class CountingSweep:
    """One count in progress. Choose its numbers, `allocate`, then `begin` and `advance` for each band."""

    cdef CountingJob job
    cdef Program program
    cdef object long_modulus, table_owner
    cdef Py_buffer table_buffer
    cdef readonly intp threads

    def __cinit__(
        self, Program program not None, shape, start, goal, intp threads, bint open_ended=False, bint wide_cells=False
    ):
        cdef CountingJob* job = &self.job
        self.program, self.threads = program, threads
        job.table, job.layers = &program.table, 1
        job.open_ended, job.wide_cells = open_ended, wide_cells
        job.rows, job.columns = shape
        job.start_row, job.start_column = start
        job.goal_row, job.goal_column = goal

    def __dealloc__(self):
        free(self.job.memory)
        free(self.job.fold)
        PyBuffer_Release(&self.table_buffer)

    def use_residues(self, u64 modulus):
        """Count modulo a number up to 2**63."""
        self.job.modulus, self.job.arithmetic = modulus, residue_arithmetic(modulus)
        plan_job(&self.job, self.threads)

    def use_digits(self, intp bits, modulus):
        """Count exactly, given that the answer is under 2**bits; then reduce it, if `modulus` isn't None."""
        self.keep_modulus(modulus)
        self.job.arithmetic, self.job.layers = DIGITS, bits // self.job.table.digit_bits + 1
        plan_job(&self.job, self.threads)

    def use_folded_digits(self, modulus):
        """Count modulo a number of any size."""
        cdef CountingJob* job = &self.job
        self.keep_modulus(modulus)
        layers = ((modulus - 1).bit_length() + 31) // 32 + 1
        job.arithmetic, job.layers = DIGITS, layers
        job.fold = <u64*>allocate(job.layers * sizeof(u64))
        cdef bytes residue = ((1 << 32 * layers) % modulus).to_bytes(4 * layers, "little")
        cdef intp layer
        for layer in range(job.layers):
            memcpy(&job.fold[layer], <char*>residue + 4 * layer, 4)
        plan_job(job, self.threads)

    def use_scaled_floats(self, bint weighted):
        """Find the log of the count."""
        self.job.arithmetic, self.job.weighted = FLOATS, weighted
        plan_job(&self.job, self.threads)

    cdef void keep_modulus(self, modulus) noexcept:
        self.long_modulus = modulus
        self.job.long_modulus = NULL if modulus is None else <PyObject*>modulus

    def write_table(self, table):
        """Also write every cell's count, into a flat list or a flat int64 array. For one thread only."""
        assert len(table) == self.job.rows * self.job.columns and self.threads == 1
        self.table_owner = table
        if type(table) is list:
            self.job.integers = <PyObject*>table
        else:
            PyObject_GetBuffer(table, &self.table_buffer, PyBUF_WRITABLE)
            self.job.residues = <i64*>self.table_buffer.buf
            plan_job(&self.job, self.threads)

    @property
    def memory(self):
        return memory_needed(&self.job, self.threads)

    @property
    def strip_rows(self):
        return self.job.height

    @property
    def next_row(self):
        """The first row that the calling thread has not passed."""
        return self.job.top_row + wc_acquire(&self.job.newest_strip) * self.job.height

    def allocate(self):
        lay_out_job(&self.job, allocate(lay_out_job(&self.job, NULL)))

    def begin(self, intp end_row, bint checked):
        """Offer the threads the strips that begin above `end_row`."""
        cdef CountingJob* job = &self.job
        job.first_strip, job.checked = job.end_strip, checked
        job.end_strip = min(job.strips, (end_row - job.top_row + job.height - 1) // job.height)

    def advance(self, Matrix cells not None, Matrix weights, intp thread, on_poll):
        """Work on the strips on offer. The calling thread gives `on_poll`; its helpers give None."""
        cdef Watch watch = new_watch()
        cdef Watch* watching = NULL if on_poll is None else &watch
        cdef View* weight_view = &weights.view if weights is not None else NULL
        watch.on_poll = <PyObject*>on_poll
        if self.job.integers != NULL:
            work(&self.job, &cells.view, weight_view, thread, watching)     # every cell needs the GIL
        else:
            with nogil:
                work(&self.job, &cells.view, weight_view, thread, watching)

    def stop(self):
        wc_release(&self.job.stopped, 1)

    def result(self):
        return result_of(&self.job)
