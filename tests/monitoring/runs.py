"""Made-up runs, for tests that need no model."""

from datetime import date, timedelta
from pathlib import Path

from validator.assessment.history.retest import Sighting, run_entries
from validator.assessment.history.runs import MEASURING_STICK, Measure, Snapshot

FINDING = "FRD-1/evasion"


def day(number):
    return date(2027, 1, 1) + timedelta(number)


def snapshot(on, evaded=50, attacked=100, **changed):
    rate = evaded / attacked
    counts = {"count": evaded, "total": attacked, "effective_total": attacked, "rate": rate}
    measure = Measure(attacker="Crew", criterion="evasion", low=rate - 0.1, high=rate + 0.1, **counts)
    inputs = dict.fromkeys(("model", "data", *MEASURING_STICK), "same") | changed
    return Snapshot(
        model="FRD-1", date=day(on), outcome="breach", inputs=inputs, caught=100, attacked=attacked, measures=[measure]
    )


def observe(history, on, found="high", owner="Ann", **settings):
    """A run that finds FINDING at a severity, finds it "clean", or (None) does not test it."""
    seen = {}
    if found not in ("clean", None):
        seen[FINDING] = Sighting(title="Easy to evade", severity=found, owner=owner, due=day(on + 90))
    now = snapshot(on, **settings).model_copy(update={"findings": list(seen)})
    return now, run_entries(history, now, seen, [FINDING] * (found == "clean"), [FINDING])


def record(register, on, **settings):
    with register.writing() as pages:
        now, entries = observe(pages.history("FRD-1"), on, **settings)
        pages.append(entries, pages.add_run(now, Path("nowhere")))
