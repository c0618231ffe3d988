from contextlib import ExitStack, closing

import pytest

from memory import Memory
from tests.assistants import Front
from tests.conversations import Conversation


@pytest.fixture
def memory(repo, tmp_path):
    with Memory.open(repo, home=tmp_path / "home") as memory:
        yield memory


@pytest.fixture
def start(memory):
    """Starts a session, after ending the one before it."""
    with ExitStack() as sessions:

        def start(*arguments, **options):
            sessions.close()
            conversation = Conversation(memory, *arguments, **options)
            sessions.callback(conversation.journal.close)
            return conversation

        yield start


@pytest.fixture
def front(memory):
    with ExitStack() as fronts:
        yield lambda **options: fronts.enter_context(closing(Front(memory, **options)))
