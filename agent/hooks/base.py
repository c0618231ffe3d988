"""The points at which a feature can act in the loop without being part of it."""

from collections.abc import Generator, Iterator, Sequence

from agent.events import Event
from agent.llm.types import Call, Reply
from agent.tool import Output, Tool

Step = Sequence[tuple[Call, Output]]


class LoopHooks:
    """Override the ones that you need. The loop calls its hooks in the order in which it was given them."""

    def before_reply(self) -> Iterator[Event]:
        """The model is about to be asked. A message that is added to the journal now is in that request.

        If paging then makes a recap, this is called once more.
        """
        yield from ()

    def before_step(self, tools: Sequence[Tool]) -> None:
        """A reply is about to have these tools called."""

    def revise_call(self, tool: Tool, call: Call) -> Generator[Event, None, Call]:
        """The call as it is to be checked and run. Raise `ToolError` to refuse it."""
        yield from ()
        return call

    def before_call(self, tool: Tool, call: Call) -> None:
        """Raise `ToolError` to refuse the call. This comes before the user is asked."""

    def after_call(self, call: Call, output: Output) -> Output:
        """The output as the model is to get it. A call that failed comes here too."""
        return output

    def after_step(self, step: Step) -> Iterator[Event]:
        """A hook may add messages to the journal again. Within a step, one would part a call from its result."""
        yield from ()

    def before_finish(self, reply: Reply) -> Generator[Event, None, bool]:
        """Return True to have the turn go on, after adding a message that tells the model why."""
        yield from ()
        return False
