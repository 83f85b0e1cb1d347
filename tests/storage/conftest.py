import pytest

from tests.storage.models import RECIPES


@pytest.fixture(params=RECIPES)
def model(request):
    return RECIPES[request.param]()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skprior"
