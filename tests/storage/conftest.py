import pytest

from tests.storage.models import RECIPES, fitted


@pytest.fixture(params=RECIPES)
def model(request):
    return fitted(request.param)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skprior"
