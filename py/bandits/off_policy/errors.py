"""The error for a log that supports no off-policy estimate."""

from bandits.core.errors import InputError


class NoEstimate(InputError):
    """The log was read, but cannot support an estimate. The message says why."""
