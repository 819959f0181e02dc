"""Detects a logger that chose each arm by who the visitor was."""

import numpy as np

from bandits.logs.encoding import FeatureEncoder
from bandits.logs.log import Log
from bandits.stats.association import measure_association, remove_stratum_means

_MIN_REWARD_Z = 4.0
_MIN_FEATURE_Z = 5.0  # higher, since there is a test for each column and arm
_MIN_FEATURE_CORRELATION = 0.05
_MIN_CERTAIN_SHARE = 0.05
_MAX_SAMPLE_SIZE = 20_000
_MAX_TESTED_ARMS = 10


def is_personalised(log: Log) -> bool:
    """Whether the log shows such a logger, or cannot rule one out because its choices were not random."""
    return (
        _are_choices_certain(log) or _do_likelier_choices_earn_more(log) or _do_arms_depend_on_features(log)
    )


def _are_choices_certain(log: Log) -> bool:
    """Whether several arms were each certain for some visitors, whom no other arm can then be compared on."""
    if log.propensity is None:
        return False
    certain_counts = log.tabulate(log.periods, np.where(log.propensity >= 1, 1.0, 0.0))
    # One arm that is certain throughout a period is a rollout, so each period's commonest is not counted.
    return bool(certain_counts.sum() - certain_counts.max(1).sum() > _MIN_CERTAIN_SHARE * log.events)


def _do_likelier_choices_earn_more(log: Log) -> bool:
    """Within one arm and period, that happens only if the logger knew something about the visitor."""
    if log.propensity is None:
        return False
    strata = log.periods * len(log.names) + log.arm
    propensities, rewards = (
        remove_stratum_means(values, strata, log.weight) for values in (log.propensity, log.reward)
    )
    z = measure_association(propensities, rewards, log.weight).z
    return (-z if log.lower_is_better else z) > _MIN_REWARD_Z


def _do_arms_depend_on_features(log: Log) -> bool:
    if not log.features:
        return False
    rows = np.linspace(0, len(log.arm) - 1, min(len(log.arm), _MAX_SAMPLE_SIZE)).astype(np.intp)
    features = {name: feature.select_rows(rows) for name, feature in log.features.items()}
    periods, counts = log.periods[rows], log.weight[rows]
    indicators = [
        remove_stratum_means(np.where(log.arm[rows] == arm, 1.0, 0.0), periods, counts)
        for arm in np.argsort(-log.counts)[:_MAX_TESTED_ARMS]
    ]
    for name, feature in features.items():
        for column in FeatureEncoder.fit({name: feature}).build_matrix(features, 0, len(rows)).T[1:]:
            residuals = remove_stratum_means(column, periods, counts)
            for indicator in indicators:
                association = measure_association(residuals, indicator, counts)
                if (
                    abs(association.z) > _MIN_FEATURE_Z
                    and abs(association.correlation) > _MIN_FEATURE_CORRELATION
                ):
                    return True
    return False
