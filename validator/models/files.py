"""The files that a model is read from, and their hashes."""

from __future__ import annotations

from pathlib import Path

from validator.errors import CannotRun, Problem
from validator.inputs.files import require_file
from validator.inputs.model_source import ModelSource
from validator.models import limits
from validator.models.digest import sha256
from validator.models.gate.author_code import source_files


def checked_digest(path: Path, recorded: str | None = None) -> str:
    require_file(path, limits.MOST_BYTES)
    digest = sha256(path)
    if recorded and recorded.lower() != digest:
        cause = f"The file's SHA-256 is {digest}, and the inventory records {recorded.lower()}."
        raise CannotRun(Problem(cause, "Get the approved artifact, or record the new one's `sha256`.", path))
    return digest


def companions_of(source: ModelSource, artifact: Path) -> dict[str, str]:
    paths = [*source.preprocessing, *source_files(list(map(str, source.code))).values()]
    paths += [source.vocabulary.file] if source.vocabulary else []
    paths += filter(Path.exists, [artifact.with_name(f"{artifact.name}.data")])  # an ONNX network's weights
    digests: dict[str, str] = {}
    for path in dict.fromkeys(paths):
        digests[f"{path.name} ({len(digests) + 1})" if path.name in digests else path.name] = checked_digest(path)
    return digests
