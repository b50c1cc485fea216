"""The blocking client. Each method is the async one of the same name, run to its end."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, Self

from ._actions import Actions
from ._client import AsyncClient, AsyncSession
from ._images import ImageSource
from ._loop import run
from ._schema import Output
from ._turn import AsyncTurn, TurnResult
from ._wrappers import blocking, giving, iterating


class Turn(Generic[Output]):
    """One input, from the queue to its end."""

    def __init__(self, inner: AsyncTurn[Output]) -> None:
        self.id = inner.id
        self._inner = inner

    events = iterating(AsyncTurn.events)

    def wait(self, timeout: float | None = None) -> TurnResult[Output]:
        """Returns when the turn ends, however it does: look at `status`. An open question keeps it waiting."""
        return run(self._inner.wait(timeout))


class Session:
    def __init__(self, inner: AsyncSession) -> None:
        self.id = inner.id
        self.actions = Actions(inner.actions)
        self._inner = inner

    # Written out, since a wrapper would lose the link between the schema's type and the turn's.
    def send(
        self,
        text: str,
        *,
        literal: bool = False,
        steer: bool = False,
        schema: type[Output] | Mapping[str, Any] | None = None,
        images: Sequence[ImageSource] = (),
        request_id: str | None = None,
        client: str | None = None,
    ) -> Turn[Output]:
        """Queues any input that the chat takes. See `AsyncSession.send`."""
        sending = self._inner.send(
            text, literal=literal, steer=steer, schema=schema, images=images, request_id=request_id, client=client
        )
        return Turn(run(sending))

    read = blocking(AsyncSession.read)
    goal = giving(Turn, AsyncSession.goal)
    stop = blocking(AsyncSession.stop)
    close = blocking(AsyncSession.close)
    rename = blocking(AsyncSession.rename)
    delete = blocking(AsyncSession.delete)
    take_back = blocking(AsyncSession.take_back)
    complete = blocking(AsyncSession.complete)
    changes = blocking(AsyncSession.changes)
    revert = blocking(AsyncSession.revert)
    answer = blocking(AsyncSession.answer)
    preview = blocking(AsyncSession.preview)
    press = blocking(AsyncSession.press)
    events = iterating(AsyncSession.events)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        run(self._inner.__aexit__())


class Client:
    """A gateway that `rille serve` runs."""

    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self._inner = AsyncClient(url, token)

    create_session = giving(Session, AsyncClient.create_session)
    list_sessions = blocking(AsyncClient.list_sessions)
    list_actions = blocking(AsyncClient.list_actions)
    search_sessions = blocking(AsyncClient.search_sessions)
    events = iterating(AsyncClient.events)
    get_session = giving(Session, AsyncClient.get_session)
    read_session = blocking(AsyncClient.read_session)
    read_history = blocking(AsyncClient.read_history)
    close = blocking(AsyncClient.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
