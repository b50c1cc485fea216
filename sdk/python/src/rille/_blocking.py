"""The blocking client. Each method is the async one of the same name, run to its end."""

from typing import Self

from ._actions import Actions
from ._client import AsyncClient, AsyncSession
from ._loop import run
from ._turn import AsyncTurn
from ._wrappers import blocking, giving, iterating


class Turn:
    """One input, from the queue to its end."""

    def __init__(self, inner: AsyncTurn) -> None:
        self.id = inner.id
        self._inner = inner

    events = iterating(AsyncTurn.events)
    wait = blocking(AsyncTurn.wait)


class Session:
    def __init__(self, inner: AsyncSession) -> None:
        self.id = inner.id
        self.actions = Actions(inner.actions)
        self._inner = inner

    read = blocking(AsyncSession.read)
    send = giving(Turn, AsyncSession.send)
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
