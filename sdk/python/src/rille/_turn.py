import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, Generic, Literal, NotRequired, TypedDict, cast

from ._connection import Connection, RilleError
from ._schema import Output, Parse
from .types import ChangedFile, DeniedCall, Event, Goal, StopReason, SubscriptionReadyEvent, Usage


class TurnResult(TypedDict, Generic[Output]):
    status: Literal["done", "failed", "refused", "stopped"]
    error: str | None
    goal: Goal | None
    reply: str
    """The model's last words in this turn."""
    session: str
    stop_reason: StopReason
    usage: Usage
    steps: int
    ms: int
    changes: list[ChangedFile]
    denied: list[DeniedCall]
    output: NotRequired[Output]
    """With a schema: the reply as a value that fits it. With a Pydantic model, an instance of that."""


def _result_of(end: dict[str, Any], parse: Parse | None) -> TurnResult:
    fields = {name: value for name, value in end.items() if name not in ("type", "turn", "entry")}
    if parse and "output" in fields:
        try:
            fields["output"] = parse(fields.pop("output"))
        except ValueError as error:  # A model's own validators can ask more than its JSON Schema says.
            fields |= {"status": "failed", "stop_reason": "schema", "error": str(error)}
    return cast(TurnResult, {"error": None, **fields})


async def _next(stream: AsyncGenerator[tuple[Any, str], None], deadline: float | None) -> tuple[Any, str]:
    try:
        async with asyncio.timeout_at(deadline):
            return await anext(stream)
    except TimeoutError:
        raise TimeoutError("The time to wait is up. The work goes on.") from None


class AsyncTurn(Generic[Output]):
    """One input, from the queue to its end."""

    def __init__(
        self,
        connection: Connection,
        session_path: str,
        id: str,
        last_event_id: str,
        steered: bool = False,
        parse: Parse | None = None,
    ) -> None:
        self.id = id
        self._was_running = steered
        self._connection = connection
        self._path = f"{session_path}/events"
        self._after = last_event_id
        self._parse = parse
        self._result: TurnResult[Output] | None = None

    async def events(self, timeout: float | None = None) -> AsyncGenerator[Event, None]:
        """The session's events from this turn's `turn.start` to its `turn.end`."""
        has_begun = self._was_running
        ready: SubscriptionReadyEvent | None = None
        deadline = None if timeout is None else asyncio.get_running_loop().time() + timeout
        async with aclosing(self._connection.events(self._path, self._after)) as stream:
            while True:
                event, event_id = await _next(stream, deadline)
                is_own = event.get("turn") == self.id
                has_begun |= is_own
                if event["type"] == "subscription.ready":
                    ready = event
                    has_begun |= event["events_lost"] and all(item["turn"] != self.id for item in event["queue"])
                elif is_own and event["type"] == "turn.end":
                    self._result = self._result or _result_of(event, self._parse)
                    yield event
                    return
                elif has_begun:
                    yield event
                if ready and event_id == ready["last_event_id"] and self.id not in ready["turns"]:
                    raise RilleError(
                        f"The gateway no longer knows turn {self.id}. Read the session to see how it ended."
                    )

    async def wait(self, timeout: float | None = None) -> TurnResult[Output]:
        """Returns when the turn ends, however it does: look at `status`. An open question keeps it waiting."""
        while self._result is None:
            async for _ in self.events(timeout):
                pass
        return self._result
