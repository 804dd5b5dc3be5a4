import pytest

import wakeline
from tests.plugins.erl_dtc.craft import QUICK, craft


@pytest.fixture(scope="session")
def mixed(read):
    return read(craft())


@pytest.fixture(scope="session")
def grouped(mixed):
    return wakeline.run("erl-dtc", mixed, k=3, joint_epochs=3, **QUICK)


@pytest.fixture(scope="session")
def model_file(grouped, tmp_path_factory):
    grouped.model.save(path := tmp_path_factory.mktemp("model") / "model.safetensors")
    return path
