"""Means and their differences, formatted for readers."""

from math import isnan

from bandits.core.formatting import MISSING, IntervalEstimate, choose_decimals, format_number, format_signed


class ValueFormatter:
    """Shows a binary metric in percent, and uses enough decimals to show `standard_error`."""

    def __init__(self, is_binary: bool, largest_mean: float, standard_error: float) -> None:
        self.scale = 100 if is_binary else 1
        self.difference_unit = " points" if is_binary else ""
        self._mean_unit = "%" if is_binary else ""
        self._decimals = max(
            2, choose_decimals(self.scale * largest_mean), choose_decimals(self.scale * standard_error) - 2
        )

    def format_mean(self, value: float) -> str:
        return MISSING if isnan(value) else self._format_scaled(value) + self._mean_unit

    def format_estimate(self, estimate: IntervalEstimate) -> str:
        """Such as "7.00% ± 0.41"."""
        mean = self.format_mean(estimate.mean)
        return mean if isnan(estimate.margin) else f"{mean} ± {self._format_scaled(estimate.margin)}"

    def format_difference(self, value: float) -> str:
        return format_signed(self.scale * value, self._decimals)

    def format_bounds(self, low: float, high: float) -> str:
        """Such as "+0.52 to +1.10"."""
        return MISSING if isnan(low) else f"{self.format_difference(low)} to {self.format_difference(high)}"

    def format_range(self, value: float, margin: float) -> str:
        return self.format_bounds(value - margin, value + margin)

    def format_interval(self, lift: IntervalEstimate) -> str:
        """Such as "+0.52 to +1.10 points"."""
        if isnan(lift.margin):
            return MISSING
        return self.format_range(lift.mean, lift.margin) + self.difference_unit

    def _format_scaled(self, value: float) -> str:
        return format_number(self.scale * value, self._decimals)
