"""A workspace over a real folder and store, with a user whose answers are scripted."""

from agent.tools.shell import shell
from agent.workspace.paths import Workspace
from agent.workspace.permissions import Answer, Mode, Permissions
from memory.sessions.undo_log import UndoLog
from memory.store import sessions
from memory.system.clock import now

WESTERN = "// José’s café charges 5 € for a crème brûlée\n"
JAPANESE = "// 在庫の数を確認してから注文を登録する\n"
SAVED_TEXTS = [
    *((encoding, WESTERN) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")),
    ("shift_jis", JAPANESE),
    ("euc_jp", JAPANESE),
    ("gbk", "// 先检查库存数量再登记订单，如果失败就通知值班人员\n"),
    ("big5", "// 先檢查庫存數量再登記訂單，如果失敗就通知值班人員\n"),
    ("euc_kr", "// 재고 수량을 확인한 뒤 주문을 등록한다\n"),
]
"""An encoding, and a line that someone might save in it."""


class User:
    def __init__(self, *answers):
        self.answers = [answer if isinstance(answer, Answer) else Answer(answer) for answer in answers]
        self.questions = []

    def __call__(self, question):
        self.questions.append(question)
        return self.answers.pop(0)


def new_undo_log(db, root, session="s1"):
    sessions.ensure(db, session, now(), root)
    return UndoLog(db, session, root)


def new_workspace(db, root, allow=Mode.ALL, ask=None, session="s1", home=None):
    return Workspace(root, home or db.folder, Permissions(allow, None, ask), new_undo_log(db, root, session))


def drain(generator):
    """Its events, and what it returns."""
    events = []
    while True:
        try:
            events.append(next(generator))
        except StopIteration as stop:
            return events, stop.value


def use(tool, permissions, arguments):
    """As the loop does it: the arguments are checked, and permission is sought."""
    arguments = tool.parse(arguments)
    permissions.require_call(tool, arguments)
    return drain(tool.run(arguments))[1]


def run(workspace, command, **options):
    return use(shell.bound(workspace), workspace.permissions, {"command": command, **options})
