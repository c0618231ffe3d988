"""The front of the package: `Memory`, whose methods only delegate. They are in a file for each subject.

What a search does not need is imported by the method that uses it, so that a quick command starts sooner.
"""

from memory.api.hosts import Hosts
from memory.api.sessions import Sessions
from memory.api.upkeep import Upkeep
from memory.api.writing import Writing


class Memory(Writing, Sessions, Upkeep, Hosts):
    """One repository's memory, with the global memory beside it. It belongs to the thread that opened it.

    The methods that docs/library.md lists are public. The rest serve the agent and the commands, and may change.
    """
