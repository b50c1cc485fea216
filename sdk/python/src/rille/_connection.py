import asyncio
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from typing import Any

import httpx
from httpx_sse import aconnect_sse

# Three of the gateway's heartbeats.
SILENCE_SECONDS = 45.0
PATIENCE_SECONDS = 30.0
RETRY_SECONDS = 0.5
# The gateway hangs up on a larger body, and httpx then loses its answer.
MAX_BODY_BYTES = 10_000_000


class RilleError(Exception):
    """`status` is None when the gateway gave no answer. `field` names the part of the request at fault."""

    def __init__(self, message: str, status: int | None = None, field: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.field = field


async def _raise_refusal(response: httpx.Response) -> None:
    if response.is_success:
        return
    await response.aread()
    problem = {"message": f"The gateway answered {response.status_code}."}
    with suppress(ValueError, KeyError, TypeError):
        problem |= response.json()["error"]
    raise RilleError(problem["message"], response.status_code, problem.get("field"))


class Connection:
    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self.http = httpx.AsyncClient(
            base_url=url,
            # A long action then keeps its connection from falling silent.
            headers={"authorization": f"Bearer {token}", "prefer": "processing"},
            timeout=SILENCE_SECONDS,
            # Each turn that is waited on holds a connection.
            limits=httpx.Limits(max_connections=None, keepalive_expiry=2),
            # The token must not go to a proxy that was meant for the internet.
            trust_env=httpx.URL(url).host not in ("127.0.0.1", "localhost", "::1"),
        )

    async def request(self, method: str, path: str, body: Mapping[str, object] | None = None) -> Any:
        request = self.http.build_request(method, path, json=body)
        if len(request.content) > MAX_BODY_BYTES:
            raise RilleError(f"The body is over the limit of {MAX_BODY_BYTES // 1_000_000} MB.", 413, "body")
        try:
            response = await self.http.send(request)
        except httpx.TransportError as error:
            raise RilleError(f"Cannot reach the gateway at {self.url}: {error}") from error
        await _raise_refusal(response)
        return response.json()

    async def events(self, path: str, last_id: str | None = None) -> AsyncGenerator[tuple[Any, str], None]:
        """Each event once, with the id of the newest so far, across any number of reconnections."""
        broke_at: float | None = None
        while True:
            headers = {"last-event-id": last_id} if last_id else {}
            try:
                async with aconnect_sse(self.http, "GET", path, headers=headers) as source:
                    await _raise_refusal(source.response)
                    async for frame in source.aiter_sse():
                        broke_at = None
                        last_id = frame.id or last_id
                        # A heartbeat has no data.
                        if frame.data:
                            yield frame.json(), last_id or ""
            except httpx.TransportError:
                pass
            except RilleError as error:
                # A proxy answers 5xx while the gateway behind it is down.
                if (error.status or 0) < 500:
                    raise
            broke_at = broke_at or time.monotonic()
            if time.monotonic() - broke_at > PATIENCE_SECONDS:
                raise RilleError(f"Lost the connection to {self.url}.")
            await asyncio.sleep(RETRY_SECONDS)
