"""Input limits. A value above its limit is rejected before any computation starts."""

MAX_ROUNDS = 1_000_000_000
MAX_RUNS = 100_000
MAX_ARMS = 10_000
MAX_POLICIES = 64
MAX_SEED = 2**53 - 1  # the largest integer that a link or JSON represents exactly
MAX_REPORTED_ROUNDS = 2_000  # entries in `at`
MAX_MAGNITUDE = 1e9  # of a mean, a noise level or a parameter
MAX_WORK = 10**12  # rounds × runs × arms, for one policy
MAX_CELLS = 10**7  # runs × arms
MAX_PENDING_BYTES = 10**9  # for the pending rewards of one run
MAX_FEATURES = 100
