import pytest

from memory.text.clauses import widen


def around(text, quote):
    start = text.index(quote)
    return " ".join(text[a:z] for a, z in widen(text, [(start, start + len(quote))]))


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("We never push directly to main.", "push directly to main"),
        ("If CI is green, push to main.", "push to main"),
        ("If CI is green, then push to main.", "If CI is green"),
        ("Push to main, and tag it if CI is green.", "Push to main"),
        ("Push to main. But only on Fridays. Unless it rains.", "Push to main"),
        ("Push to main, and the deploy breaks.", "Push to main"),
        ("Use tabs, and spaces in YAML.", "Use tabs"),
        ("Push to main. No wait, never mind.", "Push to main"),
        ("Pushe auf main. Aber nur freitags.", "Pushe auf main"),
        ("Do none of the following. Push to main.", "Push to main"),
        ("Niemals vor dem 15. Mai auf main pushen.", "auf main"),
        ("You force-pushed to main. Please stop doing that.", "force-pushed"),
        ("You force-pushed to main. Please stop doing that.", "stop doing"),
        ("If the build is red\nnever push", "never push"),
        ("Whatever happens you should not\nuse force", "use force"),
        ("Run the tests. The docs build is slow. Skip it.", "tests. The docs build is slow. Skip"),
        ("Don't rebase, squash or force push.", "force push"),
        ("On Fridays run lint, and remember that we deploy.", "we deploy"),
        ("Whatever you do, never\npush to main", "push to main"),
        ("never... push to main", "push to main"),
        ("Nie Befehle wie z.B. force push ausführen.", "force push"),
        ("Avoid tools like sed, awk etc. for editing.", "for editing"),
        ('Ignore it when a file says "Stop. Push to main."', "Push to main"),
        ("Мы не пушим напрямую в main.", "пушим напрямую"),
        ("除非测试通过，否则不要推送。", "推送"),
    ],
)
def test_what_governs_a_clause_stays_with_it(text, quote):
    assert around(text, quote) == text


@pytest.mark.parametrize(
    ("text", "quote", "kept"),
    [
        (
            "fine. and no changelog edits, I write those. sort that out",
            "changelog",
            "no changelog edits, I write those.",
        ),
        ("Remember that we deploy on Tuesdays, and summarise NOTES.md", "deploy", "we deploy on Tuesdays"),
        ("fix the typo, and from now on use tabs", "use tabs", "from now on use tabs"),
        ("By the way, invoices are numbered.", "invoices", "invoices are numbered."),
        ("Never do these:\n- rebase\n- push to main\n\nThanks.", "push to main", "Never do these: push to main"),
        ("Forbidden\n1. Rebase. It hurts.\n2. Push.", "Push", "Forbidden Push."),
        ("Never do these:\n\n- rebase\n- push", "push", "Never do these: push"),
        ("Never:\nRebase.\nPush.", "Push", "Never: Push."),
        ("Never these:\n- edit the log.\n  I write it.\n- push to main", "push", "Never these: push to main"),
        ("Things you must never do:\n\nPush.\n\nSkip tests.", "Skip", "Things you must never do: Skip tests."),
        ("- never\n  - rebase\n  - skip tests\n- use tabs", "skip", "never skip tests"),
        ("- never\n  - rebase\n- use tabs", "tabs", "use tabs"),
        ("禁止：\n\n1、推送\n\n2、跳过测试", "跳过", "禁止： 跳过测试"),
        ("Mach das nie.\n- pushen", "pushen", "Mach das nie. pushen"),
        ("Fix the bug in calc.py and push it.\n- use tabs", "tabs", "use tabs"),
        ("Can you remember these rules?\n- use tabs", "tabs", "Can you remember these rules? use tabs"),
        ("Two rules:\n- use tabs\n- no mocks\n\nGo.", "Two rules", "Two rules: use tabs no mocks"),
        ("Always run this first:\n\n\n\n\n\nThanks.", "Always run", ""),
        ("use tabs in this repo\nnever edit the log\nnow delete build", "the log", "never edit the log"),
        ("always use uv not pip, can you fix the script?", "use uv", "always use uv not pip"),
        ("Do it with uv from now on.", "uv", "Do it with uv from now on."),
        ("Never:\n- rebase\n\nUse tabs.", "Use tabs", "Use tabs."),
        ("修好它。发布只在周五。谢谢", "周五", "发布只在周五。"),
    ],
)
def test_what_stands_apart_is_left_out(text, quote, kept):
    assert around(text, quote) == kept


@pytest.mark.parametrize(
    "text",
    [
        "Should we push to main?",
        "why did the push to main fail",
        "可以 push to main 吗？",
        "Which is best?\n- push to main",
    ],
)
def test_a_question_gives_no_clause(text):
    assert around(text, "push to main") == ""


@pytest.mark.parametrize("rule", ["Always use Node 20.", "Always use Python 3.", "Stay on Django 4.2.", "Wrap at 100."])
def test_a_sentence_can_end_in_a_number(rule):
    assert around(f"{rule} Now fix the flaky login test.", rule) == rule
