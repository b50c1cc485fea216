"""For mypy alone: a turn's output has the type of its schema."""

from typing import Any, assert_type

from pydantic import BaseModel

import rille


class Report(BaseModel):
    title: str


def blocking(session: rille.Session) -> None:
    assert_type(session.send("go", schema=Report).wait()["output"], Report)
    assert_type(session.send("go", schema={"type": "object"}).wait()["output"], Any)
    assert_type(session.goal("go").wait(), rille.TurnResult)
    turn = session.send("go")
    assert_type(turn, rille.Turn)


async def awaited(session: rille.AsyncSession) -> None:
    turn = await session.send("go", schema=Report)
    assert_type((await turn.wait())["output"], Report)
