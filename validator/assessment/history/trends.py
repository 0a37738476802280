"""Each criterion's rate over the runs, and whether it has significantly worsened."""

from __future__ import annotations

from validator.assessment.history.runs import Measure, Snapshot
from validator.assessment.history.section import Point, Trend
from validator.assessment.wording import percent

MAX_POINTS = 24


def p_of_rise(before: float, total_before: float, now: float, total_now: float) -> float:
    """Fisher's exact test, one-sided, on two rates and the numbers of records behind them."""
    from scipy.stats import hypergeom

    hits_before, hits_now = round(before * total_before), round(now * total_now)
    sizes = round(total_before), round(total_now)
    return float(hypergeom.sf(hits_now - 1, sum(sizes), hits_before + hits_now, sizes[1])) if all(sizes) else 1.0


def last_comparable(earlier: list[Snapshot], now: Snapshot) -> Snapshot | None:
    return next((then for then in reversed(earlier) if now.is_comparable(then)), None)


def trends(earlier: list[Snapshot], now: Snapshot, baseline: Snapshot | None, confidence: float) -> list[Trend]:
    # One chance of a false alarm is shared between all the rates that are watched.
    alpha = (1 - confidence) / max(len(now.measures), 1)
    return [_trend([*earlier, now], measure, baseline, alpha) for measure in now.measures] if earlier else []


def _trend(runs: list[Snapshot], measure: Measure, baseline: Snapshot | None, alpha: float) -> Trend:
    key = measure.attacker, measure.criterion
    points = [
        Point(date=run.date, comparable=runs[-1].is_comparable(run), **found.model_dump())
        for run in runs[-MAX_POINTS:]
        if (found := run.measure(*key))
    ]
    then = baseline and baseline.measure(*key)
    p_value = p_of_rise(then.rate, then.effective_total, measure.rate, measure.effective_total) if then else None
    return Trend(
        attacker=measure.attacker,
        criterion=measure.criterion,
        points=points,
        since=baseline.date if baseline and then else None,
        change=measure.rate - then.rate if then else None,
        p_value=p_value,
        worse=p_value is not None and p_value < alpha,
    )


def describe_change(trend: Trend) -> str:
    rate = trend.points[-1].rate
    before = round(rate - (trend.change or 0), 12)
    if not trend.change:
        return f"the {trend.criterion} rate is {percent(rate)}, as on {trend.since}"
    return f"the {trend.criterion} rate went from {percent(before)} on {trend.since} to {percent(rate)}"


def summarise(earlier: list[Snapshot], now: Snapshot, found: list[Trend]) -> list[str]:
    if not earlier:
        return ["The register holds no earlier run of this model to compare with."]
    previous, baseline = earlier[-1], last_comparable(earlier, now)
    sentences = [_what_changed(now, previous)]
    if not now.measures:
        return [*sentences, "This run did not measure the cost to evade, so it has no trend."]
    if baseline is None:
        return [
            *sentences,
            "No earlier run used the same threshold, action space, policy and search, so none compares.",
        ]
    if baseline is not previous:
        sentences.append(f"That run is not comparable; the last that is dates from {baseline.date}.")
        sentences.append(_what_changed(now, baseline))
    for trend in found:
        if trend.change is not None:
            verdict = ", a significant worsening" if trend.worse else ", no significant worsening" * (trend.change > 0)
            sentences.append(f"For {trend.attacker}, {describe_change(trend)}{verdict}.")
    if not all(measure.proven for measure in now.measures):
        sentences.append("These rates count the evasions that were found. The true rates may be higher.")
    return sentences


def _what_changed(now: Snapshot, then: Snapshot) -> str:
    if changes := now.changes(then):
        return f"Changed since the run of {then.date}: the {', the '.join(changes)}."
    return f"No input is known to have changed since the run of {then.date}."
