import pytest


@pytest.mark.parametrize(
    ("name", "typed", "stored"),
    [
        ("sync_url", "rel/dir", "shop/rel/dir"),
        ("sync_url", "../drive", "drive"),
        ("sync_url", "~/Sync", "home/Sync"),
        ("embedder", "./model", "shop/model"),
    ],
)
def test_a_folder_is_stored_by_its_full_path(mem, name, typed, stored):
    mem("config", "set", name, typed)
    assert mem("config", "get", name).strip() == str(mem.folder / stored)


@pytest.mark.parametrize(
    "url",
    ["postgresql://sam:hunter2@db/mem", "mysql://sam:hunter2@db/mem", "sam:hunter2@db", "host=db password=hunter2"],
)
def test_a_url_is_stored_as_typed_and_not_echoed(mem, url):
    mem("config", "set", "sync_url", url)
    assert "hunter2" not in mem.out + mem.err
    assert f'"{url}"' in (mem.home / "config.toml").read_text()


def test_a_relative_sync_folder_in_the_environment_stops_only_sync(mem):
    mem.set(MEM_SYNC_URL="rel/dir", MEM_SYNC_KEY="correct horse", MEM_EMBEDDER="none")
    mem.remember("The port is 8000.")
    mem("config")
    mem("sync", code=2)
    assert "full path" in mem.err
