import pytest

from tests.history.nights import Nights


@pytest.fixture
def nights(client):
    return Nights(client)
