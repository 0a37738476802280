"""ONNX files: converted pipelines, and networks that read a table, a session or both."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from validator.models.plan import Contents, Plan

NAME = "ONNX"


def recognises(head: bytes, suffix: str) -> bool:
    return head.startswith(b"\x08")  # the field of its IR version


def inspect(path: Path) -> Contents:
    return Contents(packages={"onnxruntime"})


def read(path: Path, plan: Plan) -> Any:
    import onnxruntime

    from validator.models.formats.onnx_estimator import OnnxEstimator

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    # A converted encoder that learnt a missing value lists the text "nan". A converted imputer looks for empty text.
    return OnnxEstimator(session, plan, "nan" if b"\x03nan" in path.read_bytes() else "")
