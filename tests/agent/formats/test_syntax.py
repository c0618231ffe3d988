import pytest

from agent.formats.syntax import new_error


@pytest.mark.parametrize(
    ("name", "sound", "old", "new"),
    [
        ("a.py", "def f(a):\n    return a * 2\n", "a * 2", "(a * 2"),
        ("a.py", "def f(a):\n    return a\n", "    return", "return"),
        ("a.ts", "function f(a: number) {\n  return g(a);\n}\n", "g(a)", "g(a"),
        ("a.go", "package a\nfunc f() int { return 1 + 2 }\n", "+ 2", "+ * / 2"),
        ("a.rs", "fn f() {\n    let a = 1;\n    g(a);\n}\n", "1;", "1"),
        ("a.c", "int f() {\n  return 1;\n}\n", "1;", "1"),
        ("a.json", '{\n"a": 1, "b": 2\n}\n', "1,", "1"),
        ("a.toml", "a = 1\nb = 'x'\n", "'x'", "x"),
    ],
)
def test_a_new_error_is_reported_once_with_its_line(name, sound, old, new):
    broken = sound.replace(old, new)
    assert "at line 2 " in new_error(name, sound, broken)
    assert new_error(name, broken, sound) is None
    assert new_error(name, broken, f"\n\n{broken}") is None


def test_an_error_below_an_old_one_is_found():
    before = "a = = 1\n\n\ndef f():\n    return g(1)\n"
    assert "at line 5 " in new_error("a.py", before, before.replace("g(1)", "g(1 $ 2)"))


def test_a_file_with_no_parser_has_no_errors():
    assert new_error("a.md", "", "((((") is None
