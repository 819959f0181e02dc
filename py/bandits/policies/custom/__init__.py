"""A user's own rule. The page, the library and the command line all load it here."""

from bandits.policies.custom.rule import OwnRule, load_rule, own_rule

__all__ = ["OwnRule", "load_rule", "own_rule"]
