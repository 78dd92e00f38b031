from waycount._roads.descent_portable import *  # noqa: F403
