"""Makes a blocking method out of an async one, for a class that keeps the async object in `_inner`."""

from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from ._loop import iterate, run

P = ParamSpec("P")
T = TypeVar("T")
Wrapped = TypeVar("Wrapped")


def giving(
    wrap: Callable[[T], Wrapped], method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]
) -> Callable[Concatenate[Any, P], Wrapped]:
    @wraps(method)
    def wrapper(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Wrapped:
        return wrap(run(method(self._inner, *args, **kwargs)))

    return wrapper


def blocking(method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> Callable[Concatenate[Any, P], T]:
    return giving(lambda value: value, method)


def iterating(
    method: Callable[Concatenate[Any, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate[Any, P], Iterator[T]]:
    @wraps(method)
    def wrapper(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        return iterate(method(self._inner, *args, **kwargs))

    return wrapper
