import os
import shlex
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import aclosing
from typing import Any, Literal, Self, cast
from urllib.parse import quote, urlencode

from ._actions import AsyncActions
from ._connection import Connection
from ._images import ImageSource, image_of
from ._responder import OnApproval, Responder
from ._schema import Output, schema_and_parser
from ._tools import Tool
from ._turn import AsyncTurn
from .types import ActionInfo, Changes, Completions, Event, History, Match, OverviewEvent, Span, Summary, Transcript

Mode = Literal["read-only", "ask", "edit", "sandbox", "auto"]
Scope = Literal["turn", "session", "git"]


def _path_of(id: str) -> str:
    return f"/v1/sessions/{quote(id, safe='').replace('.', '%2E')}"


def _given(**fields: object) -> dict[str, object]:
    """What is left out here keeps working with a gateway that does not know it."""
    return {name: value for name, value in fields.items() if value is not None}


class AsyncSession:
    def __init__(self, connection: Connection, id: str, responder: Responder | None = None) -> None:
        self.id = id
        self.actions = AsyncActions(self._call)
        self._responder = responder
        self._connection = connection
        self._path = _path_of(id)
        self._is_deleted = False

    async def _call(self, name: str, args: Mapping[str, object], client: str | None) -> Any:
        if self._responder:
            await self._responder.start()
        query = "" if client is None else f"?{urlencode({'client': client})}"
        answer = await self._connection.request("POST", f"{self._path}/actions/{name}{query}", _given(**args))
        return answer.get("result")

    async def read(self) -> Summary:
        """The summary as it is now, with the goal."""
        return cast(Summary, await self._connection.request("GET", self._path))

    async def send(
        self,
        text: str,
        *,
        literal: bool = False,
        steer: bool = False,
        schema: type[Output] | Mapping[str, Any] | None = None,
        images: Sequence[ImageSource] = (),
        request_id: str | None = None,
        client: str | None = None,
    ) -> AsyncTurn[Output]:
        """Queues any input that the chat takes. Set `literal` for text that must never run as a command.

        With `steer`, a message joins the turn that is running, if there is one, and that turn is returned.
        With `schema`, a JSON Schema or a Pydantic model, the reply has to fit it, and the result has it as `output`.
        An image is the path of a file, or its `media_type` and its `data` in base64.
        A request that repeats a `request_id` gives the same turn. Text that is handed back carries `client`.
        """
        json_schema, parse = schema_and_parser(schema)
        body = _given(text=text, literal=literal, steer=steer, images=[*map(image_of, images)] or None)
        body |= _given(schema=json_schema, request_id=request_id, client=client)
        if self._responder:
            await self._responder.start()
        queued = await self._connection.request("POST", f"{self._path}/turns", body)
        return AsyncTurn(self._connection, self._path, queued["id"], queued["last_event_id"], queued["steered"], parse)

    async def goal(self, objective: str, token_budget: int | None = None, *, verify: str | None = None) -> AsyncTurn:
        """Sets the goal. Its turn lasts until the goal stops being active."""
        options = {"budget": token_budget, "verify": verify}
        words = [f"--{name} {shlex.quote(str(value))}" for name, value in options.items() if value is not None]
        return await self.send(" ".join(["/goal", *words, "--", objective]))

    async def stop(self) -> Summary:
        return cast(Summary, await self._connection.request("POST", f"{self._path}/stop"))

    async def close(self) -> Summary:
        """Stops it, ends its processes and frees its lock. It stays saved, and `send` opens it again."""
        try:
            return cast(Summary, await self._connection.request("POST", f"{self._path}/close"))
        finally:
            if self._responder:
                await self._responder.stop()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if not self._is_deleted:
            await self.close()

    async def rename(self, title: str) -> Summary:
        return cast(Summary, await self._connection.request("PATCH", self._path, {"title": title}))

    async def delete(self) -> None:
        """Removes it for good, with its checkpoints and kept output. One that is at work is refused."""
        await self._connection.request("DELETE", self._path)
        self._is_deleted = True
        if self._responder:
            await self._responder.stop()

    async def take_back(self, turn_id: str, *, client: str | None = None) -> Summary:
        """Removes input that is still waiting. Its text comes back as `input.returned`."""
        body = _given(turn=turn_id, client=client)
        return cast(Summary, await self._connection.request("POST", f"{self._path}/take-back", body))

    async def complete(self, text: str) -> Completions:
        """The commands, arguments or paths that could follow in a draft."""
        return cast(Completions, await self._connection.request("POST", f"{self._path}/completions", {"text": text}))

    async def changes(self, scope: Scope = "session") -> Changes:
        """What /diff shows."""
        return cast(Changes, await self._connection.request("GET", f"{self._path}/changes?scope={scope}"))

    async def revert(self, digest: str, *, scope: Scope = "session", hunk: int | None = None) -> Changes:
        """Takes back the file of that digest, or one hunk of it, counted from 0. Gives the changes that are left."""
        body = _given(scope=scope, digest=digest, hunk=hunk)
        return cast(Changes, await self._connection.request("POST", f"{self._path}/reverts", body))

    async def answer(
        self,
        question_id: str,
        value: str | None,
        *,
        reason: str = "",
        rules: list[str] | None = None,
        values: list[str] | None = None,
    ) -> Summary:
        """`value` is an option's value, the text asked for, or None to dismiss."""
        body = {"id": question_id, "value": value, **_given(reason=reason, rules=rules, values=values)}
        return cast(Summary, await self._connection.request("POST", f"{self._path}/answers", body))

    async def preview(self, question_id: str, value: str) -> list[list[Span]]:
        """What to show beside an option of a question that has previews."""
        query = urlencode({"question": question_id, "value": value})
        return cast(list[list[Span]], (await self._connection.request("GET", f"{self._path}/preview?{query}"))["lines"])

    async def press(self, window_id: str, key: str, line: int = 1) -> Summary:
        """Presses one of a window's keys on a line, counted from 1. The key `escape` closes it."""
        body: dict[str, object] = {"window": window_id, "key": key, "line": line}
        return cast(Summary, await self._connection.request("POST", f"{self._path}/keys", body))

    async def events(self, last_event_id: str | None = None) -> AsyncGenerator[Event, None]:
        """Every event from now on. Each connection, the first and any later one, begins with `subscription.ready`."""
        async with aclosing(self._connection.events(f"{self._path}/events", last_event_id)) as stream:
            async for event, _ in stream:
                yield event


class AsyncClient:
    """A gateway that `rille serve` runs."""

    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self._connection = Connection(url, token)
        self._responders: set[Responder] = set()

    async def create_session(
        self,
        cwd: str | os.PathLike[str] = ".",
        *,
        worktree: str | None = None,
        request_id: str | None = None,
        model: str | None = None,
        mode: Mode | None = None,
        interactive: bool = False,
        tools: Sequence[Callable[..., object] | Tool] = (),
        on_approval: OnApproval | None = None,
        append_system_prompt: str | None = None,
        allow: list[str] | None = None,
        deny: list[str] | None = None,
        max_cost: float | None = None,
        max_steps: int | None = None,
    ) -> AsyncSession:
        """A relative `cwd` starts at this process's working directory.

        With `worktree`, it works in the git worktree and on the branch of that name.
        A request that repeats a `request_id` gives the same session.
        With `interactive`, a person is there, and the model may ask them questions.
        The model may call `tools`, which run in this process. `on_approval` is given each approval's question.
        The prompt and the rules are added to the gateway's own. They and the caps hold for the session's whole life.
        """
        own = [tool if isinstance(tool, Tool) else Tool(tool) for tool in tools]
        body = _given(
            cwd=os.path.abspath(os.path.expanduser(cwd)),
            worktree=worktree,
            request_id=request_id,
            model=model,
            mode=mode,
            interactive=interactive or None,
            tools=[tool.declaration for tool in own] or None,
            append_system_prompt=append_system_prompt,
            allow=allow,
            deny=deny,
            max_cost=max_cost,
            max_steps=max_steps,
        )
        id = (await self._connection.request("POST", "/v1/sessions", body))["id"]
        if not own and not on_approval:
            return AsyncSession(self._connection, id)
        responder = Responder(self._connection, _path_of(id), own, on_approval, self._responders)
        await responder.start()
        return AsyncSession(self._connection, id, responder)

    async def list_sessions(self) -> list[Summary]:
        """The sessions of every project, newest first."""
        return cast(list[Summary], (await self._connection.request("GET", "/v1/sessions"))["sessions"])

    async def list_actions(self) -> list[ActionInfo]:
        """What the gateway's sessions have in `actions`."""
        return cast(list[ActionInfo], (await self._connection.request("GET", "/v1/actions"))["actions"])

    async def search_sessions(self, text: str) -> list[Match]:
        """The sessions in which this was said."""
        found = await self._connection.request("GET", f"/v1/search?{urlencode({'text': text})}")
        return cast(list[Match], found["matches"])

    async def events(self, last_event_id: str | None = None) -> AsyncGenerator[OverviewEvent, None]:
        """Every session's summary as it changes. Each connection begins with `overview.ready`."""
        async with aclosing(self._connection.events("/v1/events", last_event_id)) as stream:
            async for event, _ in stream:
                yield cast(OverviewEvent, event)

    async def get_session(self, id: str) -> AsyncSession:
        return AsyncSession(self._connection, (await self._connection.request("GET", _path_of(id)))["id"])

    async def read_session(self, id: str, *, agent: str | None = None) -> Transcript:
        """With the id of a sub-agent, its messages in place of the main agent's."""
        query = f"?{urlencode({'agent': agent})}" if agent else ""
        return cast(Transcript, await self._connection.request("GET", f"{_path_of(id)}/transcript{query}"))

    async def read_history(self, id: str) -> History:
        """The events that show the session as it looked while it ran, with its sub-agents and failures."""
        return cast(History, await self._connection.request("GET", f"{_path_of(id)}/history"))

    async def close(self) -> None:
        """Stops serving tools and approvals. The sessions stay open."""
        for responder in [*self._responders]:
            await responder.stop()
        await self._connection.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
