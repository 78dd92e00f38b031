"""The README for a package index, where links into the repository lead nowhere. setup.py uses it."""

import os
import re
from collections.abc import Mapping

_LINK = re.compile(r"(!?)\[([^]]*)]\((?!\w+:|#)([^)]*)\)")


def index_readme(text: str, environment: Mapping[str, str] = os.environ) -> str:
    """Point links at the commit that GitHub is building. Elsewhere, name their files and leave pictures out."""
    server, repository, commit = (environment.get(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "SHA"))

    def replaced(link: re.Match[str]) -> str:
        picture, label, path = link.groups()
        if server and repository and commit:
            return f"{picture}[{label}]({server}/{repository}/{'raw' if picture else 'blob'}/{commit}/{path})"
        return "" if picture else f"{label} (`{path}`)"

    return _LINK.sub(replaced, text)
