import pytest

from memory.core.matching import forbids_editing, forbids_running, written_by
from memory.core.rules import Rule, for_a_model, rules_in


@pytest.mark.parametrize(
    ("pattern", "command", "is_forbidden"),
    [
        ("git push*", "git push origin main", True),
        ("git push", "make test && git push -u", True),
        ("git push*", "cd x; GIT_TRACE=1 /usr/bin/git -C y push", True),
        ("git push*", "if true; then\n git push\nfi", True),
        ("git push*", 'bash -c "git  push"', True),
        ("git push*", 'echo "$(git push)" # it\'s done', True),
        ("git push --force*", "git push origin main --force-with-lease", True),
        ("pip install *", "sudo -H python3 -m pip install x", True),
        ("./deploy.sh*", "./deploy.sh prod | tee log", True),
        ("touch *.stamp", "(touch go.stamp)", True),
        ("rm -rf*", "rm -f -r build", True),
        ("pip install*", "python3.12 -m pip install x", True),
        ("pip install*", "timeout 60 sudo -u me pip3 install x", True),
        ("scripts/deploy.sh", "./scripts/deploy.sh", True),
        ("pip*", "uv run pytest tests/pipeline", False),
        ("rm -rf*", "rm -f x", False),
        ("git push --force*", "git push origin main", False),
        ("git push*", "git stash push", False),
        ("git push*", "git commit -m 'no git push; git push'", False),
        ("git push*", "cat >notes <<'END'\ngit push\nEND", False),
        ("rm *", "grep rm Makefile", False),
    ],
)
def test_a_pattern_matches_any_command_of_a_line_and_no_mere_mention(pattern, command, is_forbidden):
    assert forbids_running(Rule("", never_run=(pattern,)), command) is is_forbidden


@pytest.mark.parametrize(
    ("glob", "path", "is_forbidden"),
    [
        ("NOTES.md", "docs/NOTES.md", True),
        ("vendor/", "vendor/a/b.c", True),
        ("./db/migrations/*.{py,sql}", "db/migrations/1.sql", True),
        ("*.lock", ".hidden/uv.lock", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("migrations/{0001..0600}_*.py", "migrations/0007_add.py", True),
        ("docs/*.md", "web/docs/a.md", False),
        ("NOTES.md", "NOTES.md.bak", False),
    ],
)
def test_a_glob_reads_as_in_gitignore(glob, path, is_forbidden):
    assert forbids_editing(Rule("", never_edit=(glob,)), path) is is_forbidden


def test_the_files_that_a_command_plainly_writes_are_found():
    assert list(written_by("cat a >>b; cp c d; sed -n 1p e; grep '>>>' h; cd f && rm g")) == ["b", "d", "f/g"]


def test_a_wrapped_rule_binds_and_its_patterns_never_reach_a_model():
    core = "## Rules\n* No pushing,\n  ever. [never run: git push*] [Never edit: `v[12].md`]\n- Use tabs.\n"
    assert rules_in(core) == [Rule("No pushing, ever.", ("git push*",), ("v[12].md",))]
    assert for_a_model(core) == "## Rules\n* No pushing,\n  ever. [enforced]\n- Use tabs.\n"


@pytest.mark.parametrize(("ending", "others"), [("2>&1", []), (">&2", []), ("2>log", ["log"]), (">log 2>&1", ["log"])])
def test_a_file_descriptor_is_not_the_target_of_a_copy(ending, others):
    assert list(written_by(f"cp new.env .env {ending}")) == [*others, ".env"]
