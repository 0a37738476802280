"""An endpoint's reply as one score for each record. Whatever is not plainly an answer is an error."""

from __future__ import annotations

from typing import Any

import numpy as np

from validator.inputs.endpoint import Endpoint

Label = bool | int | str | None
DEFAULT_PATHS = {"mlflow": "predictions", "kserve": "outputs"}
SET_REPLY = "Set `reply` to the path of the fraud score or decision, such as predictions.*.1 or outputs.NAME."


class BadReply(Exception):
    """What is wrong with the reply, and the fix."""


def read_reply(endpoint: Endpoint, reply: Any, rows: int, fraud_label: Label) -> np.ndarray:
    if isinstance(reply, dict) and (error := reply.get("error") or reply.get("errors")):
        raise BadReply(f"it reports an error: {error}", "See the service's log.")
    path = endpoint.reply or DEFAULT_PATHS.get(endpoint.dialect or "", "")
    answers = _follow(reply, [step for step in path.split(".") if step])
    if path == "outputs" and isinstance(answers, list) and all(map(_is_tensor, answers)):
        if len(answers) != 1:
            raise BadReply(f"it has {len(answers)} outputs", SET_REPLY)
        answers = _follow(answers[0], [])
    if not isinstance(answers, list):
        answers = [answers]
    if len(answers) != rows:
        raise BadReply(f"it has {len(answers)} answers for {rows} records", "Check `reply`, or lower `batch_size`.")
    answers = [_unwrap(answer) for answer in answers]
    if endpoint.returns == "decisions":
        return _decisions(endpoint, answers, fraud_label)
    return np.array([_score(endpoint, answer, fraud_label) for answer in answers], dtype=np.float64)


def _is_tensor(value: Any) -> bool:
    return isinstance(value, dict) and "shape" in value and "data" in value


def _follow(value: Any, steps: list[str]) -> Any:
    """A step is a key, a position, `*` for every item, or the `name` of an item."""
    if _is_tensor(value) and steps[:1] != ["data"]:
        try:
            value = np.array(value["data"], dtype=object).reshape(value["shape"]).tolist()
        except (ValueError, TypeError):
            raise BadReply("an output's data does not fill its shape", "See the service's log.") from None
    if not steps:
        return value
    step, rest = steps[0], steps[1:]
    if isinstance(value, dict) and step in value:
        return _follow(value[step], rest)
    if isinstance(value, list):
        if step == "*":
            return [_follow(item, rest) for item in value]
        if step.isdecimal() and int(step) < len(value):
            return _follow(value[int(step)], rest)
        for item in value:
            if isinstance(item, dict) and item.get("name") == step:
                return _follow(item, rest)
    beside = f" among {list(value)}" if isinstance(value, dict) else ""
    raise BadReply(f"it has no {step!r}{beside}", SET_REPLY)


def _unwrap(answer: Any) -> Any:
    if isinstance(answer, dict) and len(answer) == 1 and "error" not in answer:
        return next(iter(answer.values()))
    return answer[0] if isinstance(answer, list) and len(answer) == 1 else answer


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _score(endpoint: Endpoint, answer: Any, fraud_label: Label) -> float:
    if isinstance(answer, list | dict):
        pair = isinstance(answer, list) and len(answer) == 2 and all(map(_is_number, answer))
        # Classes come in sorted order, so only with 0 and 1 for labels is the fraud's place known.
        if not (pair and abs(sum(answer) - 1) < 1e-3 and fraud_label in (None, 0, 1)):
            raise BadReply(f"it answers {answer} for one record", SET_REPLY)
        answer = answer[0 if fraud_label == 0 else 1]
    if not _is_number(answer):
        raise BadReply(f"{answer!r} is not a score", "If the service gives decisions, set `returns: decisions`.")
    low, high = endpoint.score_range
    if not low <= answer <= high:
        raise BadReply(f"the score {answer} is outside {low:g} to {high:g}", "If that is right, set `score_range`.")
    return answer


def _word(value: Any) -> str:
    word = str(value).strip().casefold()
    return {"true": "1", "1.0": "1", "false": "0", "0.0": "0"}.get(word, word)


def _decisions(endpoint: Endpoint, answers: list[Any], fraud_label: Label) -> np.ndarray:
    decline = {_word(value) for value in endpoint.decline or [1 if fraud_label is None else fraud_label]}
    approve = {_word(value) for value in endpoint.approve or [1 if fraud_label == 0 else 0]}
    words = [_word(answer) for answer in answers]
    if unknown := set(words) - approve - decline:
        raise BadReply(f"{min(unknown)!r} is not a known decision", "List it under `approve` or `decline`.")
    return np.array([word in decline for word in words], dtype=np.float64)
