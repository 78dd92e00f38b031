from waycount._kernels.sweep_portable import *  # noqa: F403
