from waycount._roads.hierarchy.descent_portable import *  # noqa: F403
