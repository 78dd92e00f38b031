# The C types that every kernel shares.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t, uint8_t

ctypedef Py_ssize_t intp
ctypedef uint8_t u8
ctypedef int32_t i32
ctypedef uint32_t u32
ctypedef int64_t i64
ctypedef uint64_t u64
