"""An agent that starts from a rule that was fitted offline."""

from math import sqrt
from typing import Any

import numpy as np

from bandits.agent import linear_state
from bandits.agent.agent import Agent
from bandits.agent.model import AgentModel, Objective
from bandits.agent.sessions import AgentData
from bandits.agent.settings import AgentSettings, parse_settings
from bandits.core import limits
from bandits.core.files import FilePath
from bandits.logs import Log
from bandits.logs.linear_rule import LinearRule
from bandits.policies.linear import LinearThompson

_MIN_NOISE = 1e-9


def build_linear_agent(log: Log, rule: LinearRule, store: FilePath | None, settings: dict[str, Any]) -> Agent:
    """`rule` was fitted to `log`. `settings` has keyword arguments of `Agent`."""
    policy = LinearThompson(scale=min(max(sqrt(rule.residual_variance), _MIN_NOISE), limits.MAX_MAGNITUDE))
    model = AgentModel(policy, log.names, AgentSettings(**parse_settings(settings), auto_scale=False))
    model.encoder = rule.encoder
    model.objective = Objective(rule.sign, dict(zip(log.names, rule.costs.tolist(), strict=True)))
    model.set_feature_count(rule.coefficients.shape[1])
    state = model.state
    for index, coefficients in enumerate(rule.net_coefficients):
        precision = rule.products[index] + policy.ridge * np.eye(state.features)
        linear_state.set_fit(state, index, precision, coefficients)
    state.t = log.events
    state.pulls[0] = state.counts[0] = log.counts
    state.sums[0] = rule.sign * log.totals - rule.costs * log.counts
    return Agent._from_data(AgentData(model, [], [], []), store)
