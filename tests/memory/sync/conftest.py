import pytest

from tests.syncing import Fleet


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path) as fleet:
        yield fleet


@pytest.fixture
def desk(fleet):
    return fleet.add("desk")


@pytest.fixture
def laptop(fleet):
    return fleet.add("laptop")


@pytest.fixture
def away(fleet):
    """Its copy of the folder changes only when a test delivers to it."""
    return fleet.add("away", url=fleet.new_folder("copy"))
