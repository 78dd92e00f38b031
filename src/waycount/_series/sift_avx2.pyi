from waycount._series.sift_portable import *  # noqa: F403
