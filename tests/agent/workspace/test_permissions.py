import pytest

from agent.events import Effect
from agent.llm.types import ToolSpec
from agent.tool import Output, Tool, ToolError
from agent.tools.files import edit_file, read_file, write_file
from agent.workspace.command_rules import needed
from agent.workspace.permissions import Answer, Choice, Mode, Permissions
from tests.workspaces import User, new_workspace, run, use

MARK = "[REDACTED:password]"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git status --short", ["git status"]),
        ("pytest -k 'a or b; rm x' tests/*.py 2>&1 | tail -5", ["pytest", "tail"]),
        ("cd web && npm run test -- a.test.js", ["cd web", "npm run test"]),
        ('git commit -m "Fix it; really"\ngit log || ls', ["git commit", "git log", "ls"]),
        ("python3 -m pytest -q", ["python3 -m pytest"]),
        ("python manage.py test", ["python manage.py test"]),
        ("aws s3 ls s3://bucket --verbose", ["aws s3 ls s3://bucket"]),
        ("uv run pytest -x", ["uv run pytest"]),
        (".venv/bin/ruff check src/a.py", [".venv/bin/ruff check"]),
        ("make", ["make"]),
    ],
)
def test_a_rule_keeps_only_the_words_that_say_what_a_command_does(command, expected):
    assert list(needed(command)) == expected


@pytest.mark.parametrize(
    "command",
    [
        *["ls $(rm x)", "ls `rm x`", 'ls "$(rm x)"', "ls $HOME", "ls <(rm x)", "ls > x", "ls 2>x", "cat < x"],
        *["ls 2>&1x", "ls 2>&1>x", "ls & rm x", "(ls)", "{ ls; }", "ls # '\nrm x\n'", "ls \\' ; rm x ; \\'", "ls 'a"],
        *["A=1 ls", "bash -c ls", "/bin/sh -c ls", "sudo ls", "env ls", "python -c 1", "python3.12", "xargs ls"],
        *["uv run python -c 1", "uv run --with x ls", "git -c a=b status", "git config a b", "git diff --output=x"],
        *["rm -rf x", "r'm' x", "r? x", "find . -delete", "ls; export PATH=.", "if ls; then ls; fi", "ls\rrm", ""],
        *["unlink a.txt", "/bin/unlink a"],
    ],
)
def test_what_could_do_anything_has_no_rule(command):
    assert needed(command) is None


@pytest.mark.parametrize(
    "command",
    [
        *["docker login -p hunter2", "mysqldump -phunter2", "git push https://me:Tr0ub4dor9xQ@example.com/a"],
        *["npm test -- --token hunter2", "deploy --api-key=hunter2", "aws s3api delete-object --key a/b"],
    ],
)
def test_a_password_never_becomes_part_of_a_rule(command):
    assert needed(command) is None


def allows(rule_for, command, root=None):
    permissions = Permissions(Mode.ASK, None, user := User(Choice.ALWAYS, Choice.ONCE), root)
    permissions.require_command(rule_for)
    assert user.questions[0].always
    permissions.require_command(command)
    return len(user.questions) == 1


@pytest.mark.parametrize(
    ("allowed", "other"),
    [
        ("git clean -n", "git clean -fdx"),
        ("git clean -n -fdx", "git clean -fdx"),
        ("git branch", "git branch -D main"),
        ("git branch -D old/a", "git branch -D new/b"),
        ("git push", "git push --force"),
        ("git push --dry-run", "git push"),
        ("git push origin topic/a", "git push origin +topic/a"),
        ("git checkout topic/a", "git checkout ."),
        ("git commit -m one", "git commit --amend -m one"),
        ("git stash", "git stash clear"),
        ("aws s3 ls s3://a", "aws s3 rm s3://a"),
        ("aws s3 --profile a ls", "aws s3 --profile a rm"),
        ("python manage.py test", "python manage.py flush"),
        ("./manage.py test", "./manage.py flush"),
        ("uv run python -m alembic upgrade head", "uv run python -m alembic downgrade base"),
        ("redis-cli PING", "redis-cli FLUSHALL"),
        ("docker compose down", "docker compose down -v"),
        ("kubectl apply --dry-run=client", "kubectl apply --dry-run=none"),
        ("npm publish --help", "npm publish"),
        ("make test", "make test clean"),
        ("pytest", "pytest --basetemp=src"),
        ("sort a.txt", "sort -ro a.txt"),
        ("sort -o a.txt b.txt", "sort -o .env b.txt"),
        ("invoke db.check", "invoke db.drop"),
        ("npx tsx scripts/report.ts", "npx tsx scripts/drop-db.ts"),
        ("go run ./cmd/lint", "go run ./cmd/wipe"),
        ("aws s3 rm s3://scratch/a", "aws s3 rm s3://prod/db.dump"),
        ("redis-cli -n 15 flushdb", "redis-cli -n 0 flushdb"),
        ("python manage.py migrate shop", "python manage.py migrate shop 0001"),
    ],
)
def test_always_does_not_cover_a_command_that_does_something_else(allowed, other):
    assert allows(allowed, allowed) and not allows(allowed, other)


@pytest.mark.parametrize(
    ("allowed", "other"),
    [
        ("pytest", "pytest -xvv --tb=short -k 'a or b' tests/a.py"),
        ("git log", "git log --oneline -5 main"),
        ("git commit -m one", "git commit -am 'Two words'"),
        ("ruff check a.py", "ruff check src/b.py"),
        ("gh pr view 12", "gh pr view 13"),
        ("python tools/lint.py src/a.py", "python tools/lint.py --verbose src/a.py"),
    ],
)
def test_always_covers_other_files_and_harmless_options(allowed, other):
    assert allows(allowed, other)


def test_prefixes_from_an_earlier_release_allow_only_what_they_say(tmp_path):
    (tmp_path / "allowed").write_text("git clean\ngit status\npython manage.py\npytest -q\n")
    permissions = Permissions(Mode.ASK, tmp_path / "allowed", None)
    permissions.require_command("git status -s && pytest -x tests && git clean")
    for command in ("git clean -fdx", "python manage.py flush"):
        with pytest.raises(ToolError, match="nobody can be asked"):
            permissions.require_command(command)


def test_only_a_cd_that_stays_in_the_repository_needs_no_rule(repo, tmp_path):
    (repo / "web/src").mkdir(parents=True)
    (repo / "out").symlink_to(tmp_path)
    for command in ("cd web && ls", f"cd {repo}; cd web; cd src; ls"):
        assert allows("ls", command, repo)
    for start in ("cd ..", "cd out", "cd web; cd ..", "cd", "cd -", "cd ~", "cd o*", "cd /"):
        assert not allows("ls", f"{start}; ls", repo)


def test_no_tool_that_can_write_takes_a_redaction_mark(db, repo):
    workspace = new_workspace(db, repo)
    (repo / "ini").write_text("password = real\n")
    read_file(workspace, "ini")
    external = Tool(ToolSpec("db__put", "", {}), Effect.EXTERNAL, lambda **_: Output("done"))
    for attempt in (
        lambda: run(workspace, f"echo 'password = {MARK}' > ini"),
        lambda: run(workspace, r"sed -i 's/real/\[REDACTED:password\]/' ini"),
        lambda: write_file(workspace, "ini", f"password = {MARK}\n"),
        lambda: write_file(workspace, "copy", MARK),
        lambda: edit_file(workspace, "ini", "real", MARK),
        lambda: use(external, workspace.permissions, {"rows": [{"password": MARK}]}),
    ):
        with pytest.raises(ToolError, match="redaction mark"):
            attempt()
    assert (repo / "ini").read_text() == "password = real\n"


def test_a_file_that_really_holds_a_mark_can_be_edited(db, repo):
    workspace = new_workspace(db, repo)
    (repo / "notes").write_text(f"see {MARK}\n")
    use(edit_file.bound(workspace), workspace.permissions, {"path": "notes", "old": f"see {MARK}", "new": f"a {MARK}"})
    assert (repo / "notes").read_text() == f"a {MARK}\n"


def test_always_is_kept_for_the_next_process_and_covers_only_its_prefix(tmp_path):
    rules = tmp_path / "repo/allowed"
    user = User(Choice.ALWAYS)
    Permissions(Mode.ASK, rules, user).require_command("git status --token hunter2")
    assert user.questions[0].always == "`git status` in this repository"
    assert rules.read_text() == "git status\n"
    later = Permissions(Mode.ASK, rules, None)
    later.require_command("git status -s 2>&1")
    for command in ("git push", "git status; touch b", "git status > b", "git statusx", "git"):
        with pytest.raises(ToolError, match="nobody can be asked"):
            later.require_command(command)
    with pytest.raises(ToolError, match="read-only"):
        Permissions(Mode.NOTHING, rules, user).require_command("git status")


def test_once_is_once_and_always_needs_no_file():
    user = User(Choice.ONCE, Choice.ALWAYS)
    permissions = Permissions(Mode.EDITS, None, user)
    for _ in range(4):
        permissions.require_command("pytest")
    assert len(user.questions) == 2


def test_always_for_an_edit_allows_ordinary_edits_only():
    user = User(Choice.ALWAYS, Choice.ONCE, Choice.ONCE)
    permissions = Permissions(Mode.ASK, None, user)
    permissions.require_edit("Edit a", "", ordinary=True)
    permissions.require_edit("Edit b", "", ordinary=True)
    permissions.require_edit("Edit /c", "", ordinary=False)
    permissions.require_command("ls")
    assert [question.title for question in user.questions] == ["Edit a", "Edit /c", "Run a command"]


def test_the_reason_for_a_no_reaches_the_model():
    with pytest.raises(ToolError, match="use tox"):
        Permissions(Mode.ASK, None, User(Answer(Choice.NO, "use tox"))).require_command("pytest")


def test_a_host_that_is_always_allowed_is_listed_and_can_be_removed():
    permissions = Permissions(Mode.ASK, None, User(Choice.ALWAYS, Choice.NO))
    permissions.require_host("docs.test", "")
    permissions.require_host("docs.test", "")
    (rule,) = permissions.rules()
    assert rule.text == "web_fetch docs.test"
    permissions.remove(rule)
    with pytest.raises(ToolError, match="refused"):
        permissions.require_host("docs.test", "")
