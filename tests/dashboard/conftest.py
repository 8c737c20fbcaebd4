import pytest

from tests.dashboard.visitor import Visitor


@pytest.fixture
def database_url(request, create_database):
    """SQLite, but for the tests that ask for both."""
    return create_database(getattr(request, "param", "sqlite"))


@pytest.fixture
def visitor(app):
    return Visitor(app).sign_in()
