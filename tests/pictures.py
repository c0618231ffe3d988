import random
from io import BytesIO

import PIL.Image

from agent.formats.images import prepare


def saved(bitmap, kind="PNG", **options):
    bitmap.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def noise(width=16, height=16, seed=0):
    return PIL.Image.frombytes("RGB", (width, height), random.Random(seed).randbytes(width * height * 3))


def picture(seed=0):
    return prepare(saved(noise(seed=seed))).image


def opened(image):
    return PIL.Image.open(BytesIO(image.data))
