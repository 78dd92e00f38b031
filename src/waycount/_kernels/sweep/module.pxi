# The sweep: one source, built once for each instruction set.

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_CheckExact
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from cpython.ref cimport PyObject, Py_TYPE
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_1BYTE_DATA, PyUnicode_1BYTE_KIND, PyUnicode_KIND
from libc.math cimport INFINITY, fabs, log
from libc.stdlib cimport calloc, free, getenv
from libc.string cimport memcpy, memset, strcmp

from waycount._kernels.common cimport (
    OPEN, STRAIGHT, WALL, Watch, i64, intp, new_watch, spend, u8, u32, u64,
    wc_acquire, wc_claim, wc_prefetch, wc_release, wc_yield,
)
from waycount._kernels.program cimport DEPTH, TUNED_CITY, TUNED_PIPE, Channel, Probe, Program, Table, Term

from waycount._errors import BadCellError, GridError

include "sweep/vector.pxi"
include "sweep/lanes.pxi"
include "sweep/views.pxi"
include "sweep/lists.pxi"
include "sweep/planes.pxi"
include "sweep/table.pxi"
include "sweep/city.pxi"
include "sweep/pipe.pxi"
include "sweep/job.pxi"
include "sweep/tile.pxi"
include "sweep/settle.pxi"
include "sweep/results.pxi"
include "sweep/strip.pxi"
include "sweep/sweep.pxi"
include "sweep/batch.pxi"
include "sweep/direct.pxi"
