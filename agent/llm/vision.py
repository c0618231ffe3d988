"""Going on without the images that a model does not take. The model is told, and so is the user, once."""

from dataclasses import replace

from agent.llm.types import Part, Prompt, Reply, Request, Result

NOT_SEEN = "[The image was not sent: this model or its provider did not take it. Don't guess at what it shows.]"


def parts_with_images(request: Request) -> set[Prompt | Result]:
    return {part for part in request.parts if not isinstance(part, Reply) and part.images}


def without_images(request: Request, withheld: set[Prompt | Result]) -> Request:
    def sent(part: Part) -> Part:
        if isinstance(part, Reply) or not part.images or part not in withheld:
            return part
        return replace(part, text=f"{part.text}\n{NOT_SEEN}", images=())

    return replace(request, parts=tuple(map(sent, request.parts)))
