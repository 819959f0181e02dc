"""How regret grows with the horizon: growth per tenfold, changes of lead, ratios and stuck runs.

Every function takes any `Result`, whole or partial. A policy is given by position, name or outcome.
"""

from bandits.simulation.growth import *  # noqa: F403
