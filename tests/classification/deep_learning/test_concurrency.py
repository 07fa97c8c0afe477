"""Fitting networks in threads and in other processes."""

import multiprocessing
import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from keras import layers

from tests.classification.deep_learning.support import X, Y, make_custom_network, make_pooled_body
from tests.support import QUICK_CLASSIFIERS, ROOT, run_python


def test_concurrent_fits_equal_serial_fits():
    def fit_and_predict(seed):
        return make_custom_network(random_state=seed % 2).fit(X, Y).predict_proba(X)

    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(
            list(pool.map(fit_and_predict, range(4))), [fit_and_predict(0), fit_and_predict(1)] * 2
        )


def test_fit_preserves_stderr_and_random_state_of_other_threads(capfd):
    draws, stop_event = [], threading.Event()

    def draw_and_log():
        while not stop_event.wait(0.002):
            draws.append(random.random())
            os.write(2, b"line\n")

    random.seed(0)
    thread = threading.Thread(target=draw_and_log)
    thread.start()
    make_custom_network(make_pooled_body(lambda: layers.Conv1D(3, 6))).fit(X, Y)
    stop_event.set()
    thread.join()
    reference_generator = random.Random(0)
    assert draws == [reference_generator.random() for _ in draws]
    assert capfd.readouterr().err.count("line") == len(draws) > 10


def test_fit_succeeds_when_stderr_is_closed():
    code = """
import os, sys
from tests.support import QUICK_CLASSIFIERS, make_level_windows
sys.stderr.close(); os.close(2)
X, y = make_level_windows()
print(QUICK_CLASSIFIERS["ODCNNClassifier"](random_state=0).fit(X, y).score(X, y))
"""
    assert run_python(code, cwd=ROOT).stdout == "1.0\n"


def fit_and_send_error(sender):
    try:
        QUICK_CLASSIFIERS["ODCNNClassifier"]().fit(X, Y)
    except RuntimeError as error:
        sender.send(str(error))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_fit_raises_immediately_in_forked_process():
    make_custom_network().fit(X, Y)
    receiver, sender = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=fit_and_send_error, args=(sender,))
    child.start()
    try:
        assert receiver.poll(30)
        assert '"spawn"' in receiver.recv()
    finally:
        child.kill()
