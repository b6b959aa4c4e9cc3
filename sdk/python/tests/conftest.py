import pytest
from rig import User


@pytest.fixture
def user():
    return User()


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session", autouse=True)
async def one_event_loop(anyio_backend):
    """The frameworks keep their connections to the model from one test to the next."""
    yield
