def test_the_log_shows_what_was_written_until_it_is_forgotten(mem):
    mem.set(MEM_EMBEDDER="none")
    mem.remember("The host is zebrafinch.")
    mem("remember", "--core", "Deploy to zebrafinch first.")
    mem("remember", "--core", "Use tabs.")
    assert all(text in mem("log") for text in ("The host is zebrafinch.", "+ Deploy to zebrafinch", "+ Use tabs."))
    mem("forget", "zebrafinch", "--yes")
    assert "zebrafinch" not in mem("log")
