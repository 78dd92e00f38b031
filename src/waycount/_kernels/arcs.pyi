# Its one function is for other kernels only.
