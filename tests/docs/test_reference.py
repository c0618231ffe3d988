from docs.reference import PAGE, page


def test_the_command_reference_is_current():
    assert PAGE.read_text() == page(), "Run `python -m docs.reference`."
