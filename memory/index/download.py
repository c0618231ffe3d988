"""Finding an embedder's two files: in a folder, in the Hub's cache, or else on the Hub."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from memory.errors import MemError
from memory.text.shorten import one_line
from memory.types import Progress

TOKENIZER = "tokenizer.json"
MODELS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
PROBE_SECONDS = 5


def locate(name: str, progress: Progress | None) -> tuple[Path, Path]:
    """The tokenizer and the model. `name` is an absolute path or a Hub id."""
    if Path(name).is_absolute():
        if files := _both(lambda file: Path(name, file)):
            return files
        raise MemError(f"{name} must hold {TOKENIZER} and model.onnx. Check MEM_EMBEDDER.")
    try:
        return _both(lambda file: _cached(name, file)) or _download(name, progress)
    except MemError:
        raise
    except Exception as error:  # The Hub's client lets through those of whichever HTTP library it uses.
        raise MemError(
            f"{name} could not be fetched ({one_line(str(error), 80)}). "
            "Vectors follow once it can be; or set MEM_EMBEDDER to a folder, or to none."
        ) from error


def _both(find: Callable[[str], Path | None]) -> tuple[Path, Path] | None:
    tokenizer = find(TOKENIZER)
    model = next((path for path in map(find, MODELS) if path and path.is_file()), None)
    return (tokenizer, model) if tokenizer and tokenizer.is_file() and model else None


def _cached(name: str, file: str) -> Path | None:
    """By the cache's documented layout: the client's own look-up takes longer to import than the model to load."""
    from huggingface_hub.constants import HF_HUB_CACHE

    model = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    try:
        return model / "snapshots" / (model / "refs/main").read_text().strip() / file
    except FileNotFoundError:
        return None


def _download(name: str, progress: Progress | None) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download, logging

    logging.set_verbosity_error()
    model = next((file for file in MODELS if _on_hub(name, file)), None)
    if model is None:
        raise MemError(f"{name} has no ONNX model. Check MEM_EMBEDDER.")
    bar = _bar(progress)
    return Path(hf_hub_download(name, TOKENIZER, tqdm_class=bar)), Path(hf_hub_download(name, model, tqdm_class=bar))


def _on_hub(name: str, file: str) -> bool:
    """Offline this fails at once, where a download would keep trying."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url(name, file), timeout=PROBE_SECONDS)
    except errors.EntryNotFoundError:
        return False
    return True


def _bar(progress: Progress | None) -> type:
    """A progress bar of the kind that the Hub's client wants, which reports and draws nothing."""
    from huggingface_hub.utils import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def display(self, *_: object, **__: object) -> None:
            if progress:
                progress("Fetching the embedder", int(self.n), self.total)

    return Bar
