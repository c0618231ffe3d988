"""An `Assistant` with a scripted model, as a front has it."""

from agent.launch import Assistant, Launch
from tests.conversations import ScriptedModel


class Front:
    def __init__(self, memory, ask=None, **launch):
        self.model, self.warnings = ScriptedModel(), []
        models, root = (self.model, None), memory.place.root
        self.assistant = Assistant(memory, Launch(**launch), root, lambda: models, self.warnings.append, ask)

    def turn(self, text, *script):
        return self.model.play(self.assistant.turn(text), script or ["Done."])

    def close(self):
        self.assistant.close()
