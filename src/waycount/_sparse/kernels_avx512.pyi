from waycount._sparse.kernels_portable import *  # noqa: F403
