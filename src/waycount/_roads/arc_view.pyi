__pyx_capi__: dict[str, object]  # its one function is for other kernels only
