"""Against a real `mlflow models serve`, from the environment that VALIDATE_TEST_MLFLOW or PATH names."""

import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from validator.errors import CannotRun
from validator.inputs.endpoint import Endpoint
from validator.models.endpoint.model import EndpointModel

MLFLOW = os.environ.get("VALIDATE_TEST_MLFLOW") or shutil.which("mlflow")
SAVE = """
import mlflow.sklearn, pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

table = pd.read_csv("table.csv", float_precision="round_trip")
columns = make_column_transformer((OneHotEncoder(), ["channel"]), remainder=SimpleImputer())
model = make_pipeline(columns, LogisticRegression()).fit(table, table.amount > 1)
model.predict_proba(table)[:, 1].tofile("scores")
mlflow.sklearn.save_model(
    model, "model", pyfunc_predict_fn="predict_proba", pip_requirements=[], serialization_format="cloudpickle",
    signature=mlflow.models.infer_signature(table),
)
"""


@pytest.mark.skipif(not MLFLOW, reason="needs mlflow on PATH or in VALIDATE_TEST_MLFLOW")
def test_scores_equal_the_served_models_own(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "amount": np.where(np.arange(120) % 9, random.lognormal(size=120), np.nan),
            "count": random.integers(9, size=120),
            "channel": random.choice(["web", "app"], 120),
        }
    )
    table.to_csv(tmp_path / "table.csv", index=False)
    tools = Path(MLFLOW).parent
    env = os.environ | {
        "PATH": f"{tools}:{os.environ['PATH']}",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "DO_NOT_TRACK": "1",
    }
    subprocess.run([tools / "python", "-c", SAVE], cwd=tmp_path, env=env, check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = [MLFLOW, "models", "serve", "-m", "model", "--env-manager", "local", "-h", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(serve, cwd=tmp_path, env=env, stderr=subprocess.PIPE, text=True, process_group=0) as server:
        try:
            assert any("Uvicorn running" in line for line in server.stderr)
            url = f"http://127.0.0.1:{port}/invocations"
            scores = EndpointModel(Endpoint(url=url, features=list(table), batch_size=50)).score(table)
            np.testing.assert_allclose(scores, np.fromfile(tmp_path / "scores"), rtol=1e-12)
            with pytest.raises(CannotRun, match="400"):
                EndpointModel(Endpoint(url=url, features=["amount"])).score(table)
        finally:
            os.killpg(server.pid, signal.SIGKILL)
