"""An analysis as the rows of CSV and JSON."""

from math import isfinite
from typing import Any

from bandits.abtest.findings import AnyFindings, Findings
from bandits.abtest.metric_analysis import MetricAnalysis
from bandits.stats.estimates import round_significant


def build_rows(findings: AnyFindings) -> list[dict[str, Any]]:
    if isinstance(findings, Findings):
        return _build_test_rows(findings, {})
    return [
        row
        for value, analysis in findings.analyses.items()
        for row in _build_test_rows(analysis, {"segment": value})
    ]


def _build_test_rows(findings: Findings, labels: dict[str, str]) -> list[dict[str, Any]]:
    rows, log = [], findings.log
    for analysis in findings.metrics:
        totals = log.sum_by_arm(analysis.data.rows.values)
        for arm in findings.order:
            total = round(totals[arm]) if analysis.data.is_binary else round_significant(totals[arm])
            row = {"arm": log.names[arm], "events": int(log.counts[arm]), "total": total}
            row |= _build_estimate_columns(findings, analysis, arm)
            row |= _build_off_policy_columns(findings, analysis, arm) | labels
            rows.append(row | _build_shipping_columns(findings, analysis, arm))
    return rows


def _to_optional(value: float, is_applicable: bool = True) -> float | None:
    return float(value) if is_applicable and isfinite(value) else None


def _build_estimate_columns(findings: Findings, analysis: MetricAnalysis, arm: int) -> dict[str, Any]:
    lifts, interval, is_variant = analysis.lifts, analysis.interval, arm != findings.control
    columns = {
        "mean": _to_optional(analysis.means[arm]),
        "lift": _to_optional(lifts.value[arm], is_variant),
        "lift_se": _to_optional(lifts.standard_error[arm], is_variant),
        "lift_low": _to_optional(interval.low[arm], is_variant),
        "lift_high": _to_optional(interval.high[arm], is_variant),
        "chance_best": float(analysis.best_probabilities[arm]),
        "next_share": _to_optional(findings.next_shares[arm], not findings.is_personalised),
        "decision": analysis.get_decision(arm).value,
    }
    if findings.planned:
        columns["p_value"] = None if columns["lift_low"] is None else lifts.compute_p_value(arm)
    return columns


def _build_off_policy_columns(findings: Findings, analysis: MetricAnalysis, arm: int) -> dict[str, Any]:
    if findings.off_policy is None:
        return {}
    columns = findings.off_policy.arms[findings.log.names[arm]]._asdict()
    return columns if analysis is findings.primary else dict.fromkeys(columns)


def _build_shipping_columns(findings: Findings, analysis: MetricAnalysis, arm: int) -> dict[str, Any]:
    interval, is_variant = analysis.relative_interval, arm != findings.control
    return {
        "metric": analysis.metric.name,
        "relative_lift": _to_optional(analysis.relative_lifts[arm], is_variant),
        "relative_low": _to_optional(interval.low[arm], is_variant),
        "relative_high": _to_optional(interval.high[arm], is_variant),
        "vs_control": analysis.get_vs_control(arm).value if is_variant else None,
        "ship": findings.ship_decisions[arm].ship.value if is_variant else None,
    }
