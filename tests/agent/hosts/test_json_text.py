import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.hosts.json_text import changed_to, without_comments

NAMES = st.sampled_from(["a", "b", "http://c"])
VALUES = st.recursive(
    st.sampled_from([None, 2, '/* "é" */']),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner),
    max_leaves=6,
)


@settings(max_examples=30)
@given(VALUES, VALUES, st.sampled_from(["", ' // it\'s "mine", [\n', " /* a, } */ "]))
def test_a_changed_text_means_the_new_value(before, after, comment):
    text = re.sub(r"\n *", comment, json.dumps({"a": before, "b": before}, indent=1))
    for value in ({"a": after, "b": before}, {"b": after}, {"a": before, "c": after}):
        assert json.loads(without_comments(changed_to(text, value))) == value


@pytest.mark.parametrize(
    "text",
    [
        '{"list":[1,2],"size":1.50}',
        '// Mine\r\n{\r\n\t"list": [ // few\r\n\t\t1\r\n\t] // so far\r\n\t/* "off": 1, */\r\n}',
        '{\n    "list": [],\n    "name": "\\u00e9"\n}\n',
    ],
)
def test_what_is_added_and_taken_out_again_leaves_every_byte(text):
    value = json.loads(without_comments(text))
    added = changed_to(text, value | {"list": [*value["list"], {"a": 1}], "more": {"b": [2]}})
    assert changed_to(added, value) == text


def test_what_is_added_is_laid_out_like_the_rest():
    value = {"a": {"b": [1]}, "c": []}
    assert changed_to(json.dumps({"a": {}}, indent="\t"), value) == json.dumps(value, indent="\t")
