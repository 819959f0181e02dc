"""The built-in policies, and how each is presented: its title, line style, source and explanation."""

from bandits.policies.adversarial import EXP3, EXP3IX
from bandits.policies.base import Policy
from bandits.policies.bayesian_index import BayesUCB, Gittins
from bandits.policies.dats import DATS
from bandits.policies.elimination import OPSE, PSE, SE
from bandits.policies.forgetting import DiscountedUCB, SlidingWindowUCB
from bandits.policies.greedy import (
    DecayingEpsilon,
    EpsilonGreedy,
    ExploreThenCommit,
    Greedy,
    Optimistic,
    Uniform,
)
from bandits.policies.identification import SequentialHalving, TopTwoThompson
from bandits.policies.linear import LinearThompson, LinUCB
from bandits.policies.thompson import GaussianThompson, Thompson
from bandits.policies.ucb import KLUCB, MOSS, UCB1, UCB1Tuned
from bandits.policies.weights import Gradient, Softmax

POLICIES: dict[str, type[Policy]] = {}
"""Every built-in policy by name."""

_HIGHEST_ESTIMATE = "its estimate, {score:.3f}, was the highest"
_HIGHEST_BOUND = "its upper bound, {score:.3f}, was the highest"
_HIGHEST_DRAW = "its draw, {draw:.3f}, was the highest"
_SAMPLED = "it was drawn, with a chance of {probability:.1%}"
_LEADER = "it led with the highest draw, {draw:.3f}, and a coin toss gave this round to the leader"
_ROUND_ROBIN = "it takes the arms still in play in turn"
_SUTTON = "Sutton and Barto 2018, chapter 2"
_AUER = "Auer, Cesa-Bianchi and Fischer 2002"
_GARIVIER = "Garivier and Moulines 2011"
_LANCEWICKI = "Lancewicki, Segal, Koren and Mansour 2021"


def is_built_in(policy_class: type[Policy]) -> bool:
    """The engine does not validate what these classes return. A subclass of one is not built in."""
    return POLICIES.get(policy_class.name) is policy_class


def _register_policy(
    policy_class: type[Policy], title: str, explanation: str, source: str = "", *, colour: int, dash: int
) -> None:
    policy_class.title, policy_class.source = title, source
    policy_class.explanation_template = explanation
    policy_class.colour_index, policy_class.dash_index = colour, dash
    POLICIES[policy_class.name] = policy_class


_register_policy(Uniform, "Uniform", "it picks at random", colour=0, dash=2)
_register_policy(Greedy, "Greedy", _HIGHEST_ESTIMATE, _SUTTON, colour=0, dash=1)
_register_policy(EpsilonGreedy, "ε-greedy", _HIGHEST_ESTIMATE, _SUTTON, colour=1, dash=2)
_register_policy(DecayingEpsilon, "Decaying ε", _HIGHEST_ESTIMATE, _AUER, colour=4, dash=0)
_register_policy(Optimistic, "Optimistic start", _HIGHEST_ESTIMATE, _SUTTON, colour=5, dash=3)
_register_policy(
    Softmax, "Softmax", _SAMPLED, "Sutton and Barto 1998 (the first edition), section 2.3", colour=1, dash=0
)
_register_policy(Gradient, "Gradient", _SAMPLED, _SUTTON, colour=7, dash=2)
_register_policy(
    ExploreThenCommit,
    "Explore then commit",
    _ROUND_ROBIN,
    "Lattimore and Szepesvári 2020, chapter 6",
    colour=6,
    dash=3,
)
_register_policy(UCB1, "UCB1", _HIGHEST_BOUND, _AUER, colour=2, dash=0)
_register_policy(UCB1Tuned, "UCB1-Tuned", _HIGHEST_BOUND, _AUER, colour=7, dash=1)
_register_policy(KLUCB, "KL-UCB", _HIGHEST_BOUND, "Garivier and Cappé 2011", colour=5, dash=0)
_register_policy(MOSS, "MOSS", _HIGHEST_BOUND, "Audibert and Bubeck 2009", colour=6, dash=0)
_register_policy(Thompson, "Thompson", _HIGHEST_DRAW, "Thompson 1933", colour=3, dash=0)
_register_policy(
    GaussianThompson,
    "Gaussian Thompson",
    _HIGHEST_DRAW,
    "Thompson 1933; Agrawal and Goyal 2013",
    colour=3,
    dash=1,
)
_register_policy(BayesUCB, "Bayes-UCB", _HIGHEST_BOUND, "Kaufmann, Cappé and Garivier 2012", colour=4, dash=2)
_register_policy(
    Gittins,
    "Gittins index",
    "its Gittins index, {score:.3f}, was the highest",
    "Gittins 1979",
    colour=6,
    dash=2,
)
_register_policy(EXP3, "EXP3", _SAMPLED, "Auer, Cesa-Bianchi, Freund and Schapire 2002", colour=4, dash=5)
_register_policy(EXP3IX, "EXP3-IX", _SAMPLED, "Neu 2015", colour=0, dash=3)
_register_policy(SlidingWindowUCB, "Sliding-window UCB", _HIGHEST_BOUND, _GARIVIER, colour=3, dash=3)
_register_policy(DiscountedUCB, "Discounted UCB", _HIGHEST_BOUND, _GARIVIER, colour=4, dash=3)
_register_policy(SE, "SE", _ROUND_ROBIN, _LANCEWICKI, colour=4, dash=1)
_register_policy(PSE, "PSE", _ROUND_ROBIN, _LANCEWICKI, colour=5, dash=2)
_register_policy(OPSE, "OPSE", _ROUND_ROBIN, _LANCEWICKI, colour=6, dash=1)
_register_policy(DATS, "DATS", _SAMPLED, "Dimakopoulou, Ren and Zhou 2021", colour=7, dash=0)
_register_policy(
    SequentialHalving, "Sequential halving", _ROUND_ROBIN, "Karnin, Koren and Somekh 2013", colour=1, dash=4
)
_register_policy(TopTwoThompson, "Top-two Thompson", _LEADER, "Russo 2016", colour=5, dash=1)
_register_policy(LinUCB, "LinUCB", _HIGHEST_BOUND, "Li, Chu, Langford and Schapire 2010", colour=6, dash=5)
_register_policy(LinearThompson, "Linear Thompson", _HIGHEST_DRAW, "Agrawal and Goyal 2013", colour=4, dash=4)
