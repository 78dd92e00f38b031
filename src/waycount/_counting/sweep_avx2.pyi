from waycount._counting.sweep_portable import *  # noqa: F403
