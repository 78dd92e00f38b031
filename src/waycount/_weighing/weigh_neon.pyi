from waycount._weighing.weigh_portable import *  # noqa: F403
