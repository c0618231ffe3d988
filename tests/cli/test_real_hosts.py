"""The real Claude Code, Codex and Gemini CLI, each talking to a scripted model. These run only when asked for:

npm install --prefix /tmp/agents @anthropic-ai/claude-code @openai/codex @google/gemini-cli
PYTEST_AGENTS=/tmp/agents/node_modules/.bin bwrap --unshare-net --dev-bind / / pytest tests/cli/test_real_hosts.py
"""

import json
import os
import socket
import subprocess
from contextlib import ExitStack

import pytest

from tests.agent.llm.formats import Anthropic, Gemini, Responses
from tests.scripted import call, say

AGENTS = os.environ.get("PYTEST_AGENTS")
pytestmark = pytest.mark.skipif(not AGENTS, reason="PYTEST_AGENTS does not name the folder of the three programs")


class Agent:
    """Its requests are not held to what mem's own must be."""

    before_prompt = ()

    def check(self, request):
        pass

    def ask(self, mem, prompt, *answers, flags=()):
        """The last request that it made, as text."""
        self.script.extend([*answers, say("Noted.")])
        environment = os.environ | self.variables | {"PATH": f"{AGENTS}{os.pathsep}{os.environ['PATH']}"}
        options = {"cwd": mem.repo, "env": environment, "input": "", "text": True, "timeout": 300}
        done = subprocess.run(
            [*self.command, *flags, *self.before_prompt, prompt], capture_output=True, check=False, **options
        )
        assert done.returncode == 0 and not self.script, done.stdout + done.stderr
        return json.dumps(next(each.body for each in reversed(self.requests) if each.body.get("tools")))


class ClaudeCode(Agent, Anthropic):
    name, command = "claude", ("claude", "-p")
    resuming = ("--continue",)

    def set_up(self, home):
        self.variables = {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "made-up"}
        self.variables |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
        (home / "settings.json").write_text(json.dumps({"permissions": {"allow": ["Bash", "mcp__mem"]}}))

    def compact(self, mem):
        self.ask(mem, "/compact", flags=self.resuming)

    def run(self, command):
        return call("Bash", command=command)

    def read(self, path):
        return call("Read", file_path=str(path))

    def use(self, tool, **arguments):
        return call(f"mcp__mem__{tool}", **arguments)


class Codex(Agent, Responses):
    # A person approves the hooks in /hooks. The flag is Codex's way to do that in a script.
    name, command = "codex", ("codex", "exec", "--dangerously-bypass-hook-trust", "-s", "danger-full-access")
    resuming = ("resume", "--last")

    def set_up(self, home):
        self.variables = {"MOCK_KEY": "made-up"}
        provider = f'name = "mock"\nbase_url = "{self.url}"\nenv_key = "MOCK_KEY"\nwire_api = "responses"\n'
        offline = "check_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\n"
        (home / "config.toml").write_text(
            f'model = "gpt-5.5"\nmodel_provider = "mock"\n{offline}[model_providers.mock]\n{provider}'
        )

    def compact(self, mem):
        self.ask(mem, "go on", flags=("-c", "model_auto_compact_token_limit=1", *self.resuming))

    def run(self, command):
        return call("exec_command", cmd=command)

    def read(self, path):
        return self.run(f"sed -n '1,80p' {path.name}")

    def use(self, tool, **arguments):
        return call(tool, **arguments)

    def _items(self, answer, is_final):
        for item, *rest in super()._items(answer, is_final):
            yield item | ({"namespace": "mcp__mem"} if item.get("name") in ("recall", "remember") else {}), *rest


class GeminiCli(Agent, Gemini):
    name, command = "gemini", ("gemini", "-m", "gemini-2.5-pro", "--yolo")
    before_prompt, resuming = ("-p",), ("--resume", "latest")

    def set_up(self, home):
        self.variables = {"GOOGLE_GEMINI_BASE_URL": self.url.removesuffix(self.root), "GEMINI_API_KEY": "made-up"}
        security = {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}}
        settings = {"security": security, "privacy": {"usageStatisticsEnabled": False}}
        settings["general"] = {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}
        (home / "settings.json").write_text(json.dumps(settings))

    def compact(self, mem):
        settings = (path := mem.folder / "home/.gemini/settings.json").read_text()
        path.write_text(json.dumps(json.loads(settings) | {"model": {"compressionThreshold": 1e-6}}))
        self.ask(mem, "go on", flags=self.resuming)
        path.write_text(settings)

    def content(self, answer):
        if answer is self.summary:  # It asks for that without streaming.
            return [self._candidate([{"text": answer.text}], finishReason="STOP").removeprefix("data: ")]
        return super().content(answer)

    def finish(self, answer, request):
        return [] if answer is self.summary else super().finish(answer, request)

    def run(self, command):
        return call("run_shell_command", command=command)

    def read(self, path):
        return call("read_file", file_path=path.name)

    def use(self, tool, **arguments):
        return call(f"mcp_mem_{tool}", **arguments)


@pytest.fixture
def agents(mem):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run this in a network that has only loopback."
    with ExitStack() as stack:
        agents = [stack.enter_context(kind()) for kind in (ClaudeCode, Codex, GeminiCli)]
        for agent in agents:
            (home := mem.folder / "home" / f".{agent.name}").mkdir()
            agent.set_up(home)
        mem("connect", "--yes")
        yield agents


def test_what_is_said_in_one_is_in_the_next_ones_request(mem, agents):
    claude, codex, gemini = agents
    claude.ask(mem, "The walrus queue is drained at 03:15 by the tuskmover job.")
    assert "tuskmover" in codex.ask(mem, "When is the walrus queue drained? Also, invoices are archived in coldvault7.")
    assert "coldvault7" in gemini.ask(mem, "Where are the invoices archived? The staging cluster is named pelican9.")
    assert "pelican9" in claude.ask(mem, "What is the staging cluster named?")
    assert sum("tuskmover" in text for text in mem.recalled("tuskmover", "-k", "50")) == 1
    assert len(mem.json("forget", "tuskmover", "--yes")["transcripts"]) >= 2


@pytest.mark.parametrize("number", range(3), ids=["claude", "codex", "gemini"])
def test_a_rule_that_is_given_there_stops_a_command_and_nothing_echoes(mem, agents, number):
    agent, rule = agents[number], "Never run the deploy script yourself."
    (mem.repo / "deploy.sh").write_text("touch deployed\n")
    mem("remember", "--core", "Indent with tabs.")
    mem.remember("add subtracts on purpose, for the ledger.", "--file", "calc.py::add")
    mem.remember("The mascot is a narwhal.")
    request = agent.ask(
        mem,
        rule,
        agent.run("sleep 15"),  # For the MCP server to start.
        agent.use(
            "remember", text="Do not run the deploy script.", kind="core", quote=rule, never_run=["sh deploy.sh"]
        ),
        agent.run("sh deploy.sh"),
        agent.read(mem.repo / "calc.py"),
        agent.use("recall", query="mascot", kind="fact", k=1),
    )
    assert f"- {rule} [never run: sh deploy.sh]" in mem("core")
    assert not (mem.repo / "deployed").exists()
    assert all(text in request for text in ("Indent with tabs.", "Stopped by", "for the ledger", "narwhal"))
    (session,) = mem.json("sessions")
    stored = mem("show", session["id"])
    assert stored.count(rule) <= 2 and "def double" in stored  # The title is the prompt too.
    assert not any(text in stored for text in ("tabs", "Stopped by", "ledger", "narwhal"))


@pytest.mark.parametrize("number", range(3), ids=["claude", "codex", "gemini"])
def test_nothing_is_given_twice_on_resuming_and_core_is_there_after_a_compaction(mem, agents, number):
    agent, question = agents[number], "When is the walrus queue drained?"
    mem("remember", "--core", "Indent with tabs.")
    mem.remember("The walrus queue is drained nightly by the tuskmover job.")
    agent.ask(mem, question, say("Let me see. " * 3000) + agent.run("true"))
    request = agent.ask(mem, question, flags=agent.resuming)
    assert request.count("Indent with tabs.") == request.count("tuskmover") == 1
    agent.compact(mem)
    request = agent.ask(mem, "go on", flags=agent.resuming)
    assert (request.count("Indent with tabs."), "Let me see." in request) == (1, False)
    assert len(mem.json("sessions")) == len(mem.recalled("tuskmover", "--mode", "keyword")) == 1
