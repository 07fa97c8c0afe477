"""Classifiers that log their fits or kill the process that runs them."""

import os
import signal
from pathlib import Path

import pandas as pd

from sktime_flare._base.parameters import estimator
from sktime_flare.classification import FlareEnsembleClassifier


@estimator
class LoggingClassifier(FlareEnsembleClassifier):
    """Appends a line to `log_path` at each fit, and kills its process once at fit `kill_at_fit`."""

    log_path: str = ""
    kill_at_fit: int = 0

    def _train(self, data, rng):
        log_path = Path(self.log_path)
        thread_count = os.environ.get("TF_NUM_INTRAOP_THREADS")
        with log_path.open("a") as file:
            print(os.getpid(), len(set(data.groups)), thread_count, file=file)
        if count_logged_fits(log_path) >= self.kill_at_fit > 0:
            try:
                Path(f"{log_path}.killed").touch(exist_ok=False)
            except FileExistsError:
                pass
            else:
                os.kill(os.getpid(), signal.SIGKILL)
        super()._train(data, rng)


class ProcessKillingClassifier(FlareEnsembleClassifier):
    def _train(self, data, rng):
        os.kill(os.getpid(), signal.SIGKILL)


def count_logged_fits(log_path):
    return len(log_path.read_text().splitlines())


def read_fit_log(log_path):
    return pd.read_csv(log_path, sep=" ", names=["process_id", "region_count", "thread_count"])
