import hashlib
import re

import PIL.Image
import pytest

from agent.attachments import mentioned
from agent.context import builder
from agent.formats import images
from agent.formats.images import MOST_IMAGES, ImageError, prepare
from memory import Memory
from memory.forget.target import Target
from memory.home import encryption
from tests.conversations import Conversation, ScriptedModel, call, text_of
from tests.memory.crashing import unstretched
from tests.memory.living import files_holding
from tests.pictures import noise, opened, picture, saved

SHOT = picture()
KEY = "correct horse"


@pytest.fixture
def home(tmp_path, repo):
    (repo / "shot.png").write_bytes(SHOT.data)
    return tmp_path / "home"


@pytest.fixture
def memory(repo, home):
    with Memory.open(repo, home=home, embedder="none") as memory:
        yield memory


def look(memory, **options):
    """The id of a session in which the model read an image."""
    talk = Conversation(memory, **options)
    assert talk.turn("look", call("read_file", path="shot.png"), "Done.")[1].images == [SHOT]
    assert talk.turn("again")[0].images == [SHOT]
    talk.journal.close()
    return talk.journal.id


def images_on_resuming(memory, session):
    talk = Conversation(memory, resume=session)
    (request,) = talk.turn("and now?")
    talk.journal.close()
    return request.images


def is_on_disk(home):
    return bool(files_holding(home, re.search(rb"[^\0\n]{40}", SHOT.data[100:])[0]))


@pytest.mark.parametrize("kind", images.FORMATS)
def test_every_format_becomes_one_that_all_providers_take(kind):
    data = saved(noise(), kind)
    image = prepare(data).image
    assert images.is_image(data) and image.media_type == PIL.Image.MIME[opened(image).format]
    assert opened(image).format == ("JPEG" if kind == "JPEG" else "PNG")


def test_a_large_image_is_scaled_and_compressed():
    prepared = prepare(saved(noise(2000, 400), "BMP"))
    assert opened(prepared.image).size == (1568, 314) and "2000x400, scaled to 1568x314" in prepared.description
    assert len(prepared.image.data) <= images.MOST_BYTES


def test_a_photo_is_turned_upright_and_loses_its_metadata():
    exif = PIL.Image.Exif()
    exif.update({PIL.ExifTags.Base.Orientation: 6, PIL.ExifTags.Base.Artist: "Walrus"})
    image = prepare(saved(noise(30, 10), "JPEG", exif=exif, comment="Walrus")).image
    assert opened(image).size == (10, 30) and b"Walrus" not in image.data


@pytest.mark.parametrize(("mode", "colour", "shade"), [("RGBA", (0, 0, 0, 0), 255), ("I;16", 0x8000, 128), ("1", 0, 0)])
def test_transparency_and_depth_look_as_they_do_in_a_viewer(mode, colour, shade):
    assert opened(prepare(saved(PIL.Image.new(mode, (2, 2), colour))).image).getpixel((0, 0)) == (shade,) * 3


def test_too_many_pixels_are_refused(monkeypatch):
    monkeypatch.setattr(images, "MOST_PIXELS", 100)
    with pytest.raises(ImageError, match="pixels"):
        prepare(SHOT.data)


@pytest.mark.parametrize("length", [8, 30, 300])
def test_a_torn_image_gets_one_line_and_the_session_goes_on(repo, start, length):
    (repo / "torn.png").write_bytes(SHOT.data[:length])
    warnings = []
    assert not list(mentioned("see @torn.png", repo, repo, warnings.append))
    request = start().turn("look", call("read_file", path="torn.png"), "Done.")[1]
    (warning,) = warnings
    assert all("torn.png" in line and "damaged" in line for line in (warning, request.parts[-1].text))
    assert not request.images


def test_an_attached_image_is_sent_and_counted(repo, start):
    (repo / "wide.png").write_bytes(saved(PIL.Image.new("RGB", (1500, 1000))))
    (plain,) = start().turn("see")
    (request,) = start().turn("see", attachments=list(mentioned("@wide.png", repo, repo, pytest.fail)))
    assert [opened(image).size for image in request.images] == [(1500, 1000)]
    assert 2000 < builder.tokens_in(request) - builder.tokens_in(plain) < 2400


@pytest.mark.parametrize("typed", ['@"{}"', "@'{}'", "@Shot\\ 9.41\u202fAM.png"])
def test_a_screenshot_is_attached_however_a_terminal_writes_its_name(repo, typed):
    (repo / (name := "Shot 9.41\u202fAM.png")).write_bytes(SHOT.data)
    assert [each.images for each in mentioned(f"see {typed.format(name)} now", repo, repo, pytest.fail)] == [(SHOT,)]


def test_paging_drops_old_images_and_says_so(repo, start):
    (repo / "wide.png").write_bytes(saved(PIL.Image.new("RGB", (1500, 1000))))
    requests = start(ScriptedModel(12_000)).turn("go", *[call("read_file", path="wide.png") for _ in range(5)], "Done.")
    assert 0 < len(requests[-1].images) < 5 and requests[-1].parts[-1].images
    assert builder.IMAGE_LEFT_OUT in text_of(requests[-1])


def test_a_request_never_has_more_images_than_providers_take(start):
    steps = [[call("read_file", path="shot.png") for _ in range(count)] for count in (MOST_IMAGES, 1, 1, 25)]
    assert [len(request.images) for request in start().turn("go", *steps, "Done.")] == [0, 20, 10, 11, 20]


@pytest.mark.parametrize("named", ["session", "phrase", "id"])
def test_an_image_is_resumed_until_it_is_forgotten(memory, home, named):
    session = look(memory)
    assert images_on_resuming(memory, session) == [SHOT] and is_on_disk(home)
    result = next(hit.id for hit in memory.transcript(session) if hit.role == "result")
    assert memory.forget(Target(**{named: {"session": session, "phrase": "shot.png", "id": result}[named]})).verified
    assert not is_on_disk(home)
    assert named == "session" or images_on_resuming(memory, session) == []


def test_an_open_session_stops_sending_a_forgotten_image(memory, repo, start):
    talk = start()
    talk.turn("see", attachments=list(mentioned("@shot.png", repo, repo, pytest.fail)))
    memory.forget("shot.png")
    assert talk.turn("again")[0].images == []


@pytest.mark.parametrize("named", ["phrase", "id"])
def test_forgetting_a_message_takes_the_images_attached_to_it_and_no_others(memory, repo, start, named):
    (repo / "other.png").write_bytes(saved(PIL.Image.new("RGB", (7, 7))))
    talk = start()
    talk.turn("See the wombat account.", attachments=list(mentioned("@calc.py @shot.png", repo, repo, pytest.fail)))
    talk.turn("And this.", attachments=list(mentioned("@other.png", repo, repo, pytest.fail)))
    id = memory.recall("wombat")[0].id
    assert memory.forget(Target(**{named: {"phrase": "wombat", "id": id}[named]})).verified
    (request,) = talk.turn("again")
    assert [opened(image).size for image in request.images] == [(7, 7)]
    assert "return a - b" in text_of(request)


def test_an_incognito_session_sees_an_image_and_stores_none(memory, home):
    look(memory, incognito=True)
    assert not is_on_disk(home)


def test_an_image_is_encrypted_with_its_store(repo, home, monkeypatch):
    monkeypatch.setattr(hashlib, "pbkdf2_hmac", unstretched)
    with Memory.open(repo, home=home, embedder="none") as memory:
        session = look(memory)
    encryption.encrypt(home, KEY)
    with Memory.open(repo, home=home, embedder="none", key=KEY) as memory:
        assert images_on_resuming(memory, session) == [SHOT]
        look(memory)
        assert not is_on_disk(home)


def test_an_image_travels_in_an_export_but_does_not_return_once_forgotten(memory, repo, tmp_path):
    session = look(memory)
    (export := tmp_path / "export.jsonl").write_text("".join(f"{line.rstrip()}\n" for line in memory.export()))
    with Memory.open(repo, home=tmp_path / "other", embedder="none") as other:
        other.import_paths([export])
        assert images_on_resuming(other, session) == [SHOT]
        other.forget("shot.png")
        other.import_paths([export])
        assert not is_on_disk(tmp_path / "other")
