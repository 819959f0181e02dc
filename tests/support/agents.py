"""Drives agents in tests."""

from bandits import POLICIES

ARMS = ["red", "green", "blue"]
RATES = {"red": 0.7, "green": 0.4, "blue": 0.2}
CONTEXT_FREE_POLICIES = [name for name, policy in POLICIES.items() if not policy.needs_context]


def serve_with_late_rewards(agent, request_count, rng, pending):
    """Returns the chosen arms. Rewards are fractional, and arrive late, out of order or never."""
    arms = []
    for _ in range(request_count):
        choices = agent.choose(rng.choice([1, 1, 4]))
        arms += [choice.arm for choice in choices]
        pending.append(choices[-1])
        if rng.random() < 0.8:
            choice = pending.pop(rng.randrange(len(pending)))
            agent.reward(choice.id, max(0.0, rng.random() - 0.3) * RATES.get(choice.arm, 0.5))
    return arms


def serve_clicks(agent, visitor_count, rng, rates=RATES, *, report_zeros=True):
    """Returns the choices. Each reward arrives before the next choice."""
    choices = []
    for _ in range(visitor_count):
        choices.append(choice := agent.choose())
        is_click = rng.random() < rates[choice.arm]
        if is_click or report_zeros:
            agent.reward(choice.id, is_click)
    return choices


def get_share(choices, arm):
    return sum(choice.arm == arm for choice in choices) / len(choices)
