import re

from hypothesis import given
from hypothesis import strategies as st

from agent.llm.types import ToolSpec
from agent.mcp.tools import offered


@given(st.sets(st.text(max_size=5) | st.text("ab./", min_size=55, max_size=80), max_size=6))
def test_any_names_become_distinct_ones_that_providers_take(names):
    made = {offered("tickets", ToolSpec(name, "", {})).name for name in names}
    assert len(made) == len(names)
    assert all(re.fullmatch(r"tickets__[A-Za-z0-9_-]{0,55}", name) for name in made)


def test_a_schema_becomes_a_plain_object_that_keeps_the_properties_of_its_alternatives():
    text = {"type": "string"}
    schema = {"$schema": "x", "required": None, "oneOf": [{"properties": {"id": text}}, {"properties": {"url": text}}]}
    spec = offered("web", ToolSpec("get", "word " * 9000, schema))
    assert spec.parameters == {"type": "object", "properties": {"id": text, "url": text}}
    assert len(spec.description) <= 2000


@given(st.text(min_size=1) | st.text("a._ ", min_size=35, max_size=80))
def test_any_name_of_a_server_gives_a_prefix_that_providers_take(server):
    name = offered(server, ToolSpec("search", "", {})).name
    assert re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}__search", name) and name.count("__") == 1


def test_a_pasted_name_stays_readable():
    assert offered("Framelink Figma MCP", ToolSpec("get", "", {})).name == "Framelink_Figma_MCP__get"
