import gc

import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from tests import kitchen_sink
from tests.user import User
from wakeline.plugin.registry import installed


@pytest.fixture(scope="module", autouse=True)
def _no_widget_outlives_these_tests():
    """Collect the closed windows here, before another thread or Python's exit can."""
    yield
    gc.collect()
    gc.enable()


@pytest.fixture
def start(qtbot, monkeypatch, tmp_path):
    """Start a window, as one user with one home folder, and perhaps open a file."""
    users = []

    def make(file=None, registry=None):
        users.append(user := User(qtbot, monkeypatch, tmp_path / "home", registry or installed()))
        if file:
            user.open(file)
        return user

    yield make
    for user in users:
        user.leave()
        user.window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def user(start, harbour_file):
    """With the simulated harbour's routes found."""
    (user := start(harbour_file)).run()
    return user


@pytest.fixture
def sink(start, harbour_file):
    return start(harbour_file, kitchen_sink.registry())
