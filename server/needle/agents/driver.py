"""A main Codex session whose markers are answered while it works."""

import threading
from collections.abc import Callable
from typing import Any

from needle.agents import marker
from needle.agents.conversation import Conversation, Entry, Relation
from needle.agents.request import GO_ON, Request
from needle.domain.job import Cancelled, Job
from needle.engine.repository import Repository
from needle.workers.model.appserver import AppServer
from needle.workers.model.chat import Unavailable

LESSON = f"""{marker.LESSON}
To go on working while you wait, add the line `@coordination continue-working` and send the marker as a message of \
its own without ending your turn."""

_ANSWERED = "needle/answered"
_APPROVALS = ("item/commandExecution/requestApproval", "item/fileChange/requestApproval")


class Driver:
    """All state changes on the thread that calls `run`; a need's own thread only posts its answer.

    `say` gets the model's messages, `note` what happens around them, and `approve` what Codex asks leave for.
    """

    def __init__(
        self,
        codex: AppServer,
        repository: Repository,
        *,
        max_needs: int,
        say: Callable[[str], None],
        note: Callable[[str], None],
        approve: Callable[[str], bool],
    ) -> None:
        self._codex, self._repository = codex, repository
        self._say, self._note, self._approve = say, note, approve
        self._markers_left = max_needs
        self._conversation = Conversation()
        self._job = Job()
        self._thread = codex.start_thread(cwd=str(repository.root))
        self._turn: str | None = None
        self._open: dict[int, Request] = {}
        self._contexts: dict[str, str] = {}
        self._next_turn: list[str] = []
        self._steered: list[str] = []
        self._heard = 0
        self._explained = False
        self._unanswered = False

    def run(self, task: str) -> bool:
        """Whether the model finished, rather than stopping on a marker that got no answer."""
        self._turn = self._codex.start_turn(self._thread, f"{task}\n\n{LESSON}")
        try:
            while self._turn or self._open:
                self._handle(self._codex.event())
                awaited = any(request.coordination == "wait_response" for request in self._open.values())
                if self._next_turn and not (self._turn or awaited):
                    self._turn = self._codex.start_turn(self._thread, "\n\n".join(self._next_turn))
                    self._next_turn = []
        finally:
            self._job.cancel()
        return not self._unanswered

    def _handle(self, event: dict[str, Any]) -> None:
        method, params = event["method"], event.get("params")
        if method == _ANSWERED:
            self._deliver(*event["params"])
        elif "id" in event and params and method in _APPROVALS:
            what = params.get("command") or params.get("reason") or "change files"
            self._codex.respond(event, decision="accept" if self._approve(what) else "decline")
        elif "id" in event:
            self._codex.decline(event)
        elif not params or params.get("threadId") != self._thread:
            return
        elif method == "item/completed":
            self._read(params["item"])
        elif method == "turn/completed":
            self._end(params["turn"])

    def _read(self, item: dict[str, Any]) -> None:
        if item["type"] == "userMessage":
            self._heard += any(part.get("text") in self._steered for part in item["content"])
            return
        del self._steered[: self._heard]
        self._heard = 0
        if item["type"] == "commandExecution":
            self._note(f"$ {item['command']}")
        elif item["type"] == "agentMessage":
            self._unanswered = marker.is_marker(item["text"]) and not self._take(item["text"])
            if self._unanswered or not marker.is_marker(item["text"]):
                self._say(item["text"])

    def _end(self, turn: dict[str, Any]) -> None:
        if turn["status"] != "completed":
            raise Unavailable(f"Codex's turn {turn['status']}: {(turn.get('error') or {}).get('message', 'no reason')}")
        # Codex can accept a steer and still end the turn before its model has read it.
        self._next_turn += self._steered
        self._turn, self._steered, self._heard = None, [], 0

    def _take(self, message: str) -> bool:
        """Whether the marker will get a reply. Past the limit, and after a malformed one, there is just one more."""
        self._markers_left -= 1
        if self._markers_left < 0:
            if self._markers_left == -1:
                self._next_turn.append(f"bypass: this task has reached its limit of needs\n{GO_ON}")
            return self._markers_left == -1
        try:
            request = marker.parse(message)
        except marker.Malformed as error:
            again, self._explained = self._explained, True
            self._next_turn += [] if again else [error.explanation]
            return not again
        entry, self._explained = self._conversation.enter(self._repository.root, request), False
        self._open[entry.step.ordinal] = request
        threading.Thread(target=self._resolve, args=(request, entry)).start()
        return True

    def _resolve(self, request: Request, entry: Entry) -> None:
        try:
            answer = request.refusal() or self._repository.resolve(request, self._job)
            entry.missing = answer.missing
            self._codex.post(_ANSWERED, (entry, answer.resolution.kind, request.context(answer)))
        except Cancelled:
            pass
        except Exception as error:  # The session is worth more than one need.
            self._codex.post(_ANSWERED, (entry, "bypass", f"bypass: {error}\n{GO_ON}"))

    def _deliver(self, entry: Entry, kind: str, context: str) -> None:
        step, request = entry.step, self._open.pop(entry.step.ordinal)
        known = step.relation is Relation.REPEAT and self._contexts.get(entry.id) == context
        self._contexts[entry.id] = "" if known else context  # A model that asks yet again has lost it.
        title = f"Need {step.ordinal}, {request.route} {request.subject.name}"
        text = f"{title}: unchanged since you last asked." if known else f"{title}:\n{context}"
        steered = (
            request.coordination == "continue_working"
            and self._turn is not None
            and self._codex.steer(self._thread, self._turn, text)
        )
        (self._steered if steered else self._next_turn).append(text)
        self._note(f"{title}: {kind}, {step.relation}, {'steered' if steered else 'for the next turn'}")
