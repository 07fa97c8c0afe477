"""Factories, data and servers that several test modules use."""

import re
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

from sktime_flare import augmentation, classification
from sktime_flare.classification import (
    AugmentedClassifier,
    FlareEnsembleClassifier,
    KerasNetworkClassifier,
    SummarySVMClassifier,
    UndersampledClassifier,
)

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests/stored"
AUGMENTERS = [
    getattr(augmentation, name) for name in augmentation.__all__ if "Augmenter" not in name
]
NETWORKS = [
    getattr(classification, f"{name}Classifier")
    for name in ("ODCNN", "MCCNN", "Inception", "ResNet", "Encoder", "LSTM", "Transformer")
]


def apply_small_body(x):
    from keras import layers

    x = layers.Dropout(0.1)(layers.Conv1D(16, 5, activation="relu")(x))
    return layers.GlobalAveragePooling1D()(x)


# Factories with the defaults, and with just enough training for `make_level_windows`.
DEFAULT_CLASSIFIERS = {
    "svm": SummarySVMClassifier,
    "ensemble": FlareEnsembleClassifier,
    "augmented": partial(AugmentedClassifier, SummarySVMClassifier(), augmentation.Jitter()),
    "undersampled": partial(UndersampledClassifier, FlareEnsembleClassifier()),
    "keras": partial(KerasNetworkClassifier, apply_small_body),
    **{network.__name__: network for network in NETWORKS},
}
QUICK_CLASSIFIERS = DEFAULT_CLASSIFIERS | {
    network.__name__: partial(network, n_batches=25, batch_size=16) for network in NETWORKS
}
QUICK_CLASSIFIERS["TransformerClassifier"] = partial(
    QUICK_CLASSIFIERS["TransformerClassifier"], n_blocks=1, n_heads=2, dropout=0, learning_rate=0.01
)
QUICK_CLASSIFIERS["keras"] = partial(
    DEFAULT_CLASSIFIERS["keras"], n_batches=25, batch_size=16, learning_rate=0.01
)
QUICK_CLASSIFIERS["ResNetClassifier"] = partial(
    QUICK_CLASSIFIERS["ResNetClassifier"], n_blocks=2, n_filters=16
)
QUICK_CLASSIFIERS["EncoderClassifier"] = partial(
    QUICK_CLASSIFIERS["EncoderClassifier"], n_filters=(8, 16, 16), learning_rate=0.01
)


def mark_exhaustive(pattern, cases):
    """Return parameters; those that match `pattern` run only under `pytest -m exhaustive`."""
    return [
        pytest.param(case, marks=pytest.mark.exhaustive if re.search(pattern, str(case)) else ())
        for case in cases
    ]


def make_level_windows(n=48, n_classes=2, seed=0):
    """Return windows of two channels of very different magnitude, whose level is the class."""
    y = np.arange(n) % n_classes
    noise = np.random.default_rng(seed).normal(0, 0.05, (n, 2, 16))
    return (1 + y[:, None, None] + noise) * np.array([1e23, 1.0])[:, None], y


def run_python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert process.returncode == 0, process.stderr
    return process


@contextmanager
def serve_http(handle_request):
    """Serve on loopback. `handle_request(path, query, headers)` returns status, headers, body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            status, headers, body = handle_request(
                url.path, dict(parse_qsl(url.query)), self.headers
            )
            self.send_response(status)
            length = {"Content-Length": len(body)} if isinstance(body, bytes) else {}
            for name, value in (length | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            with suppress(ConnectionError):  # the client may have disconnected
                for part in [body] if isinstance(body, bytes) else body:
                    self.wfile.write(part)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def corrupt_bytes(content, rng):
    """Truncate, delete, insert or replace bytes at a random offset."""
    offset = int(rng.integers(len(content)))
    inserted = rng.choice(
        [b"\n", b",", b"\t", b'"', b"\0", b"\xff", b"-", b"9" * 30, b" ", b"e", b"/", b"."]
    )
    return [
        content[:offset],
        content[:offset] + content[offset + int(rng.integers(1, 40)) :],
        content[:offset] + inserted + content[offset:],
        content[:offset] + rng.bytes(1) + content[offset + 1 :],
    ][rng.integers(4)]
