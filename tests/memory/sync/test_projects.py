"""Telling two projects that have one root commit from one project that has two URLs."""

import shutil
from unittest.mock import patch

import pytest

from memory import InputError, Memory, Scope
from tests.repos import git
from tests.syncing import sync


@pytest.fixture
def clones(fleet, repo):
    """Gives a machine for each origin. All have one root commit, and none has a name."""

    def clone(name, origin):
        def open_in_git(root, **options):
            shutil.copytree(repo / ".git", root / ".git")
            git(root, "remote", "add", "origin", origin)
            return real_open(root, **options)

        real_open = Memory.open
        with patch.object(Memory, "open", open_in_git):
            machine = fleet.add(name)
        machine.repo = None
        return machine

    return lambda *origins: [clone(f"machine{number}", origin) for number, origin in enumerate(origins)]


def test_one_repository_syncs_under_all_its_urls(clones):
    first, *others = clones(
        "https://sam@git.example.com/Team/app/",
        "ssh://git@git.example.com:2222/team/app.git",
        "git@github-work:team/app",
        "work:/team/app.git",
        "/srv/mirror.git",
        "file:///srv/mirror.git",
    )
    first.memory.remember("The port is 9000.")
    sync(first, *others, first)
    assert all(other.facts() == ["The port is 9000."] for other in others)


def test_another_project_is_refused_and_global_memory_syncs_all_the_same(clones):
    shop, blog = clones("git@example.com:shop/web/app.git", "git@example.com:blog/web/app.git")
    shop.memory.remember("The port is 9000.")
    shop.memory.remember("I like tea.", scope=Scope.GLOBAL)
    shop.sync()
    blog.memory.remember("The theme is walrus.")
    with pytest.raises(InputError, match="another URL for the same repository"):
        blog.sync()
    shop.sync()
    assert blog.facts() == ["I like tea.", "The theme is walrus."] and not shop.holds("walrus")
