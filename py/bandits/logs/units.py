"""A log's mean rewards and their differences, as readers see them."""

from bandits.core.value_formatter import ValueFormatter
from bandits.logs import Log


class MetricFormatter(ValueFormatter):
    def __init__(self, log: Log) -> None:
        super().__init__(log.is_binary, float(abs(log.rates).max()), log.spread / log.events**0.5)
