"""A second reading of the action-space format, one record and one point at a time, that shares no code with the first.

Brute force over it is the truth that the searches are tested against.
"""

import ast
import itertools
import math
import operator

import numpy as np
import pandas as pd

SLACK = 1e-9
FUNCTIONS = {"abs": abs, "min": min, "max": max, "log1p": math.log1p}
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: a / b if b else math.inf * a,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def absent(value):
    return value is None or value != value


def same(a, b):
    return a == b or (absent(a) and absent(b))


def evaluate(node, record):
    match node:
        case ast.Name():
            return record[node.id]
        case ast.Constant():
            return node.value
        case ast.UnaryOp():
            value = evaluate(node.operand, record)
            return not value if isinstance(node.op, ast.Not) else -value
        case ast.BinOp():
            return OPERATORS[type(node.op)](evaluate(node.left, record), evaluate(node.right, record))
        case ast.BoolOp():
            return (all if isinstance(node.op, ast.And) else any)(evaluate(part, record) for part in node.values)
        case ast.IfExp():
            return evaluate(node.body if evaluate(node.test, record) else node.orelse, record)
        case ast.Call():
            values = [evaluate(part, record) for part in node.args]
            return math.nan if any(map(absent, values)) else FUNCTIONS[node.func.id](*values)
    sides = [evaluate(side, record) for side in (node.left, *node.comparators)]
    pairs = zip(node.ops, sides, sides[1:], strict=False)
    return all(not absent(a) and not absent(b) and OPERATORS[type(op)](a, b) for op, a, b in pairs)


def parse(text):
    return ast.parse(text, mode="eval").body


def bill_of(cost, times=1.0):
    return {name: amount * times for name, amount in (cost if isinstance(cost, dict) else {"": cost or 0}).items()}


def together(*bills):
    return {name: sum(bill.get(name, 0) for bill in bills) for name in set().union(*bills)}


class Reference:
    def __init__(self, spec, table):
        self.spec, self.table = spec, table
        self.terms = {name: spec.get("resources", {}).get(name, {}) for name in spec.get("prices", {})}
        self.derived = {name: parse(text) for name, text in spec.get("derived", {}).items()}
        self.constraints = [parse(text) for text in spec.get("constraints", [])]

    def price(self, bill):
        each = {name: self.spec["prices"][name] / terms.get("uses", 1) for name, terms in self.terms.items()}
        return sum(amount * each.get(name, 1) for name, amount in bill.items())

    def read(self, row):
        record = self.table.loc[[row]].to_dict("records")[0]
        for name, code in self.spec.get("missing", {}).items():
            record[name] = math.nan if record[name] == code else record[name]
        for name, columns in self.spec.get("one_hot", {}).items():
            hot = [category for category, column in columns.items() if column and record[column]]
            record[name] = (hot or [category for category, column in columns.items() if not column])[0]
        for name, formula in self.derived.items():
            record.setdefault(name, evaluate(formula, record))
        return record

    def store(self, record):
        stored = dict(record)
        for name, code in self.spec.get("missing", {}).items():
            stored[name] = code if absent(record[name]) else record[name]
        for name, columns in self.spec.get("one_hot", {}).items():
            stored |= {column: int(record[name] == category) for category, column in columns.items() if column}
        return stored

    def targets(self, feature, way, own, unit):
        if "set" in way:
            costs = way["set"] if isinstance(way["set"], dict) else dict.fromkeys(way["set"], 0)
            return [(math.nan if value is None else value, cost) for value, cost in costs.items()]
        if absent(own):
            return []
        (low, high), origin = (way["shift"], 0) if "shift" in way else (way["scale"], 1)
        step = way.get("step", 1)
        whole_steps = (origin + k * step for k in range(-99, 100))
        points = [point for point in whole_steps if low - SLACK <= point <= high + SLACK]
        points += [end for end in (low, high) if not any(abs(end - point) < SLACK for point in points)]
        return [(own * point if origin else own + point * unit, 0) for point in points]

    def levels(self, feature, record):
        """Each as (value, change, bill, way)."""
        ways, own, found = self.spec["features"][feature], record[feature], {}
        integer = feature in self.table and self.table[feature].dtype.kind == "i"
        for index, way in enumerate(ways if isinstance(ways, list) else [ways]):
            if "when" in way and not evaluate(parse(way["when"]), record):
                continue
            unit = self.table[feature].std() if way.get("units") == "std" else 1
            for value, own_cost in self.targets(feature, way, own, unit):
                change = 0
                if not isinstance(value, str) and not absent(value):
                    value = float(np.round(value, way.get("round", 0))) if integer or "round" in way else value
                    change = 0 if absent(own) else value - own
                    value = value % way["wrap"] if "wrap" in way else value
                    inside = way.get("min", -math.inf) <= value <= way.get("max", math.inf)
                    if not inside or value == self.spec.get("missing", {}).get(feature):
                        continue
                priced = "cost" in way or "cost_per_unit" in way or isinstance(way.get("set"), dict)
                distance = bill_of(way.get("cost_per_unit"), abs(change) / unit)
                bill = together(bill_of(way.get("cost") if priced else 1), bill_of(own_cost), distance)
                bound_together = any(terms.get("overlap") or "cap" in terms for terms in self.terms.values())
                bound_together |= "also" in way or "also_set" in way
                key = (str(value if isinstance(value, str) else float(value)), (index + 1) * bound_together)
                if not same(value, own) and (key not in found or self.price(bill) < self.price(found[key][2])):
                    found[key] = (value, change, bill, way)
        return list(found.values())

    def points(self, row):
        """Every allowed point of a record, as (stored record, cost, moves, gain, whether a step-up was paid)."""
        spec, before = self.spec, self.read(row)
        features = list(spec.get("features", {}))
        named = [a for a in spec.get("actions", {}).values() if evaluate(parse(a.get("when", "1")), before)]
        options = [[None, *self.levels(feature, before)] for feature in features] + [[None, a] for a in named]
        for *choice, paid in itertools.product(*options, [False, True] if "step_up_cost" in spec else [False]):
            moves = {feature: level for feature, level in zip(features, choice, strict=False) if level}
            taken = [action for action in choice[len(features) :] if action]
            bills = [level[2] for level in moves.values()] + [bill_of(action["cost"]) for action in taken]
            bills += [bill_of(spec["step_up_cost"])] if paid else []
            bill = together(*bills)
            for name, terms in self.terms.items():
                if terms.get("overlap"):
                    bill[name] = max([0, *(each.get(name, 0) for each in bills)])
            cost, count = self.price(bill), len(moves) + len(taken)
            capped = any(bill.get(name, 0) > terms.get("cap", math.inf) + SLACK for name, terms in self.terms.items())
            if capped or cost > spec.get("budget", math.inf) + SLACK or count > spec.get("max_moves", math.inf):
                continue
            after = self.apply(before, moves, taken)
            if after and all(evaluate(rule, after) or not evaluate(rule, before) for rule in self.constraints):
                yield self.store(after), cost, count, evaluate(parse(spec.get("gain", "0")), after), paid

    def apply(self, before, moves, taken):
        after = before | {feature: level[0] for feature, level in moves.items()}
        for _, change, _, way in moves.values():
            for other, factor in way.get("also", {}).items():
                after[other] += factor * change
        for *_, way in moves.values():
            after |= way.get("also_set", {})
        for action in taken:
            after |= action.get("set", {})
            after |= {name: evaluate(parse(text), before) for name, text in action.get("formulas", {}).items()}
        for name, formula in self.derived.items():
            inputs = [node.id for node in ast.walk(formula) if isinstance(node, ast.Name) and node.id in after]
            if not all(same(after[each], before[each]) for each in inputs):
                after[name] = evaluate(formula, after)
                if not math.isfinite(after[name]) and not any(absent(after[each]) for each in inputs):
                    return None
        return after

    def evasions(self, row, score, decision):
        """(cost, moves, gain) of every evasion. `decision` is written as in an inventory."""
        points = list(self.points(row))
        types = {name: float if dtype.kind in "iuf" else dtype for name, dtype in self.table.dtypes.items()}
        scores = score(pd.DataFrame([point[0] for point in points], columns=self.table.columns).astype(types))
        rules = [parse(rule) for rule in decision.get("rules", [])]
        bands = [(parse(band.get("when", "1")), band) for band in decision["thresholds"]]
        found = []
        for (record, cost, count, gain, paid), value in zip(points, scores, strict=True):
            band = next(band for when, band in bands if evaluate(when, record))
            limit = band["decline"] if paid else band.get("step_up", band["decline"])
            if float(value) < limit and not any(evaluate(rule, record) for rule in rules):
                found.append((cost, count, gain))
        return found
