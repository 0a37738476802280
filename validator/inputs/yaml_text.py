"""Reads YAML into plain values and their lines, and never loses how a value was spelt."""

import json
import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

import yaml

from validator.errors import CannotRun, Problem
from validator.inputs.files import require_file
from validator.inputs.spec import Keys, Origin

# The limits hold with every alias written out.
MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 200_000

_WORDS = {"": None, "~": None, "null": None, "Null": None, "NULL": None, "true": True, "false": False}


def read_yaml(path: Path) -> tuple[Any, Origin]:
    require_file(path, MAX_BYTES)
    reader = _Reader(path)
    try:
        text = path.read_bytes()
        reader.check_depth(text)
        root = yaml.compose(text, yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        opened = f" ({error.context}, line {error.context_mark.line + 1})" if error.context_mark else ""
        fix = (
            "Indent with spaces, close every bracket, and put quotes round text that has a colon or starts with a sign."
        )
        cause = f"This is not valid YAML: {error.problem}{opened}."
        raise CannotRun(Problem(cause, fix, path, mark.line + 1 if mark else None)) from None
    except yaml.YAMLError:
        raise CannotRun(Problem("This is not UTF-8 text.", "Save the file as UTF-8.", path)) from None
    if root is None:
        raise CannotRun(Problem("The file is empty.", "Restore it, or stop naming it.", path))
    value = reader.value(root, ())
    if reader.repeats:
        raise CannotRun(*dict.fromkeys(reader.repeats))
    return value, Origin(path, reader.lines)


def _scalar(node: yaml.ScalarNode) -> Any:
    """A number only where it reads back as it was written, so NO, 010 and 1.50 stay text until their use is known."""
    text = node.value
    if node.style:
        return text
    if text in _WORDS:
        return _WORDS[text]
    for kind in (int, float):
        with suppress(ValueError):
            if text[-1].isdigit() and str(kind(text)) == text:
                return kind(text)
    return text


def _is_one_number(before: yaml.Node, item: yaml.Node) -> bool:
    """As in [5,000]. [100,200] is two numbers, and [010,020] two codes."""
    touch = before.end_mark.index + 1 == item.start_mark.index
    plain = all(isinstance(node, yaml.ScalarNode) and not node.style for node in (before, item))
    return touch and plain and bool(re.search(r"(?<![\d.])[1-9]\d{0,2},0\d\d(?!\d)", f"{before.value},{item.value}"))


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[Keys, int] = {(): 1}
        self.repeats: list[Problem] = []
        self.values = self.characters = 0

    def refuse(self, cause: str, fix: str, keys: Keys) -> NoReturn:
        raise CannotRun(Problem(cause, fix, self.path, self.lines.get(keys))) from None

    def check_depth(self, text: bytes) -> None:
        """Before the tree is built, which recurses without a limit."""
        depth = 0
        for event in yaml.parse(text, yaml.CSafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                self.refuse(f"The file nests over {MAX_DEPTH} deep.", "Remove the extra brackets.", ())

    def value(self, node: yaml.Node, keys: Keys, depth: int = 0) -> Any:
        self.values += 1
        self.characters += len(node.value)
        if self.values > MAX_VALUES or self.characters > MAX_BYTES:
            limits = f"{MAX_VALUES:,} values or {MAX_BYTES / 1e6:g} MB"
            self.refuse(f"With any aliases written out, the file has over {limits}.", "Split it.", keys)
        if depth > MAX_DEPTH:
            self.refuse(f"The file nests over {MAX_DEPTH} deep.", "Remove the extra brackets or aliases.", keys)
        if isinstance(node, yaml.ScalarNode):
            return _scalar(node)
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, keys, depth + 1)
        for before, item in pairwise(node.value):
            if _is_one_number(before, item):
                cause = f"The comma in {before.value},{item.value} makes two items of the list."
                raise CannotRun(Problem(cause, "Write numbers with no commas.", self.path, item.start_mark.line + 1))
        self.lines |= {(*keys, index): item.start_mark.line + 1 for index, item in enumerate(node.value)}
        return [self.value(item, (*keys, index), depth + 1) for index, item in enumerate(node.value)]

    def mapping(self, node: yaml.MappingNode, keys: Keys, depth: int) -> dict[Any, Any]:
        merged: dict[Any, Any] = {}
        own: dict[Any, Any] = {}
        for name, item in sorted(node.value, key=lambda pair: not pair[0].tag.endswith(":merge")):
            if name.tag.endswith(":merge"):
                for base in item.value if isinstance(item, yaml.SequenceNode) else [item]:
                    if not isinstance(base, yaml.MappingNode):
                        self.refuse("Only a block of keys can be merged with <<.", "Point the alias at one.", keys)
                    merged = self.value(base, keys, depth) | merged
                continue
            if not isinstance(name, yaml.ScalarNode):
                self.refuse("A key must be a name.", "Put quotes round it.", keys)
            key, line = _scalar(name), name.start_mark.line + 1
            if key in own:
                cause = f"{name.value!r} is given twice, first on line {self.lines[*keys, key]}."
                self.repeats.append(Problem(cause, "Keep one. Alternative moves go in a list.", self.path, line))
            self.lines[*keys, key] = line
            own[key] = self.value(item, (*keys, key), depth)
        return merged | own


def yaml_word(value: object) -> str:
    """Text is quoted wherever YAML could read it as anything else."""
    if isinstance(value, str) and '"' in value and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    is_plain = isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w./-]*", value)
    is_special = str(value).lower() in ("true", "false", "null", "yes", "no", "on", "off")
    return str(value) if is_plain and not is_special else json.dumps(value, ensure_ascii=False)
