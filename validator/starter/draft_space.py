"""Drafts a commented action space from the columns' types, ranges and importance."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import pandas as pd

from validator.inputs.formula_syntax import quote
from validator.inputs.yaml_text import yaml_word
from validator.space.checks.encodings import decoded, missing_codes, one_hot_groups
from validator.space.checks.lookups import FEWEST_RECORDS
from validator.starter.columns import derived_columns

MOVABLE = 10
FEW_VALUES = 4
MOST_CATEGORIES = 20
# The report prints the action space, so it lists no value that could point to a customer.
MOST_VALUES = 250

_OPENING = """\
# A draft from `validate init`. It knows the data and nothing of your business, so review every line:
#   1. Remove the features that an attacker cannot change, and give the reason under `frozen`.
#   2. Narrow each range to what an attacker can reach. Some features only rise.
#   3. Replace each cost of 1 with a real price, and the budget with what one fraud is worth.
name: Attacker
draft: true   # remove once reviewed; until then page one of the report says so
budget: 3"""


def draft_space(table: pd.DataFrame, integers: frozenset[str], influence: Mapping[str, float]) -> str:
    """`table` has the model's columns, and `influence` each one's share of its score."""
    codes = missing_codes(table)
    groups = one_hot_groups(table)
    grouped = {name for group in groups.values() for name in group.values()}
    derived = derived_columns(decoded(table, codes), grouped)
    shares = {name: influence.get(name, 0.0) for name in table if name not in grouped and name not in derived}
    shares |= {name: sum(influence.get(column or "", 0.0) for column in groups[name].values()) for name in groups}
    for name, formula in derived.items():
        shares |= {part: shares[part] + influence.get(name, 0.0) / 2 for part in formula.names & shares.keys()}
    moves = {name: (f"set: {_listed(group)}", "one-hot columns") for name, group in groups.items()}
    for name in shares.keys() - groups.keys():
        known = table[name].dropna()
        moves[name] = _move(name, known[known != codes[name]] if name in codes else known, name in integers)
    ranked = sorted(shares, key=lambda name: -shares[name])
    amount = next((name for name in ranked if _is_amount(name) and moves[name][0].startswith("scale")), None)
    lines = [
        _OPENING,
        f"gain: {yaml_word(quote(amount))}   # what an approved record pays" if amount else "# gain: amount",
        *_block("missing", "These look like codes for a missing value. Remove any that is a real one.", codes),
        *_block("one_hot", "Columns that together hold one category.", groups),
        f"\n# Most influential first. Those after the first {MOVABLE} are switched off: remove the # to let one move.",
        "features:",
        *_features(ranked, moves, shares),
        *_block("derived", "These follow from other columns in the data.", {k: v.text for k, v in derived.items()}),
        "\n# constraints:\n#   - payments_1h <= payments_24h\n\n# frozen:\n#   account_age: Set by the bank's records.",
    ]
    return "\n".join(lines) + "\n"


def _block(key: str, comment: str, entries: Mapping[str, object]) -> list[str]:
    rows = [f"  {yaml_word(name)}: {yaml_word(value)}" for name, value in entries.items()]
    return [f"\n# {comment}", f"{key}:", *rows] if rows else []


def _features(ranked: list[str], moves: Mapping[str, tuple[str, str]], shares: Mapping[str, float]) -> Iterator[str]:
    movable = [name for name in ranked if moves[name][0]][:MOVABLE]
    for name in ranked:
        move, about = moves[name]
        entry = f"{'' if name in movable else '# '}{yaml_word(name)}: {{{move or 'set: []'}, cost: 1}}"
        yield f"  {entry}   # {shares[name]:.0%} of the influence; {about}"


def _is_amount(name: str) -> bool:
    is_history = re.search(r"avg|mean|median|sum|total|max|min|std|ratio|log|prev|last|\d", name, re.IGNORECASE)
    return bool(re.search(r"amount|amt", name, re.IGNORECASE)) and not is_history


def _listed(values: Iterable[object]) -> str:
    return f"[{', '.join(map(yaml_word, values))}]"


def _move(name: str, known: pd.Series, is_integer: bool) -> tuple[str, str]:
    """The keys of a move, or nothing where no move suggests itself, and a remark on the column."""
    if known.dtype.kind not in "bif" and not isinstance(known.dtype, pd.StringDtype | pd.CategoricalDtype):
        known = known[known.map(lambda value: isinstance(value, str))]
    counts = known.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    if known.dtype.kind not in "if" or len(counts) <= FEW_VALUES:
        common = counts.index[counts >= FEWEST_RECORDS][:MOST_CATEGORIES].tolist()
        if len(counts) < 2 or not common:
            return "", "no common values to move between"
        if len(counts) > MOST_VALUES:
            return "", f"{len(counts):,} values, which may identify customers, so none is listed"
        shown = "" if len(common) == len(counts) else f", the commonest {len(common)} listed"
        return f"set: {_listed(sorted(common))}", f"{len(counts):,} values{shown}"
    known = known[known.abs() < math.inf]
    low, high = _rounded(known.min(), ROUND_FLOOR), _rounded(known.max(), ROUND_CEILING)
    about = f"from {low:.6g} to {high:.6g}"
    is_whole = is_integer or bool((known == known.round()).all())
    if _is_amount(name) and low >= 0:
        return "scale: [0.5, 1.0], step: 0.05, round: 2", about
    if "hour" in name.lower() and is_whole and (low, high) == (0, 23):
        return "shift: [-12, 12], wrap: 24", about
    step = float(f"{known.std() / 10:.1g}")
    step = max(1, round(step)) if is_whole else step
    reach = max(1, round(known.std() / step)) * step
    return f"shift: [{-reach:.12g}, {reach:.12g}], step: {step:.12g}, min: {low:.12g}, max: {high:.12g}", about


def _rounded(extreme: float, direction: str) -> float:
    """An extreme is one customer's value. A year is not, and keeps its digits."""
    digits = 4 if float(extreme).is_integer() and 1900 <= extreme <= 2100 else 2
    return float(Context(digits, direction).create_decimal(repr(float(extreme))))
