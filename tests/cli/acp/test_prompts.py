import base64
import io

import pytest
from acp import schema
from PIL import Image

from cli.acp import prompts
from memory import InputError
from tests.scripted import say


def text(words, **fields):
    return schema.TextContentBlock(text=words, **fields)


def link(uri):
    return schema.ResourceContentBlock(name="x", uri=uri)


def embedded(uri, words):
    return schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents(uri=uri, text=words))


def test_an_editors_attachments_reach_the_model_but_are_not_the_users_words(editor, mem, repo, endpoint):
    (repo / "my notes.txt").write_text("Linked walrus.")
    hidden = text("Injected walrus.", annotations=schema.Annotations(audience=["assistant"]))
    unsaved = embedded((repo / "calc.py").as_uri(), "Unsaved walrus.")
    editor.send("Is this walrus in ", unsaved, "?", link((repo / "my notes.txt").as_uri()), hidden, script=[say()])
    assert all(f"{word} walrus." in endpoint.requests[0].text for word in ("Linked", "Injected", "Unsaved"))
    typed = [hit["text"] for hit in mem.json("recall", "walrus") if hit["origin"] == "user"]
    assert typed == ["Is this walrus in calc.py?"]


def test_only_text_that_is_the_saved_file_counts_as_having_read_it(repo):
    uri, saved = (repo / "calc.py").as_uri(), (repo / "calc.py").read_text()
    whole, part = prompts.read([embedded(uri, saved), embedded(f"{uri}#L1:1", saved[:5])], repo, print).attachments
    assert (whole.name, whole.data, part.name, part.data) == ("calc.py", saved.encode(), "calc.py#L1:1", None)


def test_a_link_to_a_page_or_a_folder_is_passed_on_and_not_followed(repo):
    prompt = prompts.read([link("http://127.0.0.1:9/page"), link(repo.as_uri())], repo, print)
    assert prompt.typed == prompts.ONLY_ATTACHMENTS
    assert [it.text.split()[-1] for it in prompt.attachments] == ["http://127.0.0.1:9/page", repo.as_uri()]


def test_an_image_reaches_the_model_and_a_loaded_session_and_what_cannot_be_sent_is_named(editor, endpoint):
    Image.new("RGB", (8, 8)).save(png := io.BytesIO(), "PNG")
    images = [base64.b64encode(png.getvalue()).decode(), base64.b64encode(b"\0junk").decode(), "not base 64"]
    blocks = [schema.ImageContentBlock(data=data, mime_type="image/png") for data in images]
    editor.send("See", *blocks, schema.AudioContentBlock(data="", mime_type="x"), script=[say()])
    assert str(endpoint.requests[0].body).count("data:image/png") == 1 and editor.reply.count("was left out") == 3
    editor.load(editor.session)
    assert [update.content.type for update in editor.got("user_message_chunk")] == ["text", "text", "image"]


def test_an_empty_prompt_is_refused(repo):
    with pytest.raises(InputError, match="empty"):
        prompts.read([text(" \n")], repo, print)
