"""Links to commits, from a repository's location."""

import re

_LOCATION = re.compile(
    r"""(?: (?P<web>https?)://(?:[^/]*@)?(?P<site>[\w.-]+(?::\d+)?)/
          | (?:ssh|git)://(?:[^/]*@)?(?:(?:alt)?ssh\.)?(?P<host>[\w.-]+)(?::\d+)?/
          | (?:[\w.-]+@)?(?P<scp>[\w-]+\.[\w.-]+):/?
        ) (?P<path>[\w~][\w.~%/+-]*?) (?:\.git)?/?""",
    re.VERBOSE | re.ASCII,
)
_HASH = re.compile("[0-9a-fA-F]{7,64}")
# By a word in the host's name: the paths of a commit and of a range.
_PATHS = {
    "gitlab": ("-/commit/{}", "-/compare/{0}...{1}"),
    "bitbucket": ("commits/{}", "branches/compare/{1}%0D{0}"),
    "googlesource": ("+/{}", "+log/{0}..{1}"),
}
_AS_ON_GITHUB = ("commit/{}", "compare/{0}...{1}")
"""Gitea and Forgejo spell them so too, and GitLab redirects them."""
_SPELT_OTHERWISE = re.compile(r"bitbucket(?!\.org$)|dev\.azure\.com$|visualstudio\.com$")
"""A Bitbucket of one's own and Azure DevOps, where these paths would lead nowhere."""


def commit_url(repository: str | None, commit: str | None) -> str | None:
    return _link(repository, commit)


def range_url(repository: str | None, good: str | None, bad: str | None) -> str | None:
    return _link(repository, bad) if good == bad else _link(repository, good, bad)


def _link(repository: str | None, *commits: str | None) -> str | None:
    found = _LOCATION.fullmatch(repository or "")
    if not (found and all(_HASH.fullmatch(x or "") for x in commits)):
        return None
    site = found["site"] or found["host"] or found["scp"]
    if _SPELT_OTHERWISE.search(site):
        return None
    paths = next((x for word, x in _PATHS.items() if word in site), _AS_ON_GITHUB)
    path = paths[len(commits) - 1].format(*commits)
    return f"{found['web'] or 'https'}://{site}/{found['path']}/{path}"
