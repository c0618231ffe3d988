"""What a test does when a program that it needs is not installed."""

import os

import pytest


def missing(reason):
    """Skip the test. Where the programs were installed for the tests, as in CI, fail it."""
    if os.environ.get("PYTEST_REQUIRE_PROGRAMS"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
