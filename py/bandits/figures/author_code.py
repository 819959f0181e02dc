"""The rules and environments that a site's author lists in the plugin's `code` option."""

from collections.abc import Mapping
from functools import lru_cache

from bandits.environments.custom.loading import OwnEnvironment, own_environment
from bandits.policies.custom import OwnRule, own_rule


class AuthorCode:
    """Resolves specs such as "curious.py:c=2". A link can name these files, but cannot supply their source.

    >>> code = AuthorCode({"mean.py": "def score(mean, pulls, t): return mean"})
    >>> code.resolve_policy("mean.py").name, code.resolve_policy("ucb1")
    ('mean.py', 'ucb1')
    """

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources = sources

    def resolve_policy(self, value: object) -> object:
        """The rule that `value` names, or `value` itself if it does not name an author's file."""
        name, _, settings = str(value).partition(":")
        return _load_rule(self._sources[name], name, settings) if name in self._sources else value

    def resolve_arms(self, value: object) -> object:
        """The environment that `value` names, or `value` itself if it does not name an author's file."""
        name, _, settings = str(value).partition(":")
        return _load_environment(self._sources[name], name, settings) if name in self._sources else value


# Settings are parsed for every request. Equal specs must give equal objects, or no result would be reused.
@lru_cache(maxsize=64)
def _load_rule(source: str, name: str, settings: str) -> OwnRule:
    return own_rule(source, name, settings)


@lru_cache(maxsize=64)
def _load_environment(source: str, name: str, settings: str) -> OwnEnvironment:
    return own_environment(source, name, settings)
