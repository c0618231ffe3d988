"""Reading core without opening a store: quickly, and also while the store is locked or damaged."""

from memory.core.file import FILE_NAME
from memory.home.encryption_key import KeyInfo
from memory.home.location import Place
from memory.text.encoding import decode


def plain_cores(place: Place) -> list[str] | None:
    """The repository's and the global one, as their files have them. None if memory is encrypted."""
    if KeyInfo.read(place.home):
        return None
    files = (store / FILE_NAME for store in (place.store, place.global_store))
    return [decode(file.read_bytes()) for file in files if file.exists()]
