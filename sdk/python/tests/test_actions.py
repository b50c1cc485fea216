import asyncio
import time
from pathlib import Path

import pytest
from conftest import COMMAND

import rille

HURRIED = Path(__file__).parents[3] / "test" / "support" / "hurried.cjs"


def test_an_action_is_a_method(client, model):
    model.replies += [("write", {"path": "made.txt", "content": "one\n"}), "Made it."]
    session = client.create_session()
    assert session.actions.run_turn(text="go") == {"status": "done", "reply": "Made it."}
    assert [message["role"] for message in session.actions.list_messages(from_=2, limit=2)] == ["assistant", "tool"]
    [turn] = session.actions.list_turns()
    assert Path("made.txt").exists()
    assert session.actions.undo(turn=turn["number"]) is None
    assert not Path("made.txt").exists()
    assert session.actions.find_session(name="absent") is None
    assert all(hasattr(session.actions, action["name"]) for action in client.list_actions())

    with pytest.raises(rille.RilleError) as caught:
        session.actions.set_mode(mode="yolo")
    assert (caught.value.status, caught.value.field) == (400, "mode")


def test_only_a_person_is_asked(env):
    async def main():
        async with rille.serve_async(command=COMMAND, env=env) as client:
            session = await client.create_session()
            await session.actions.run_turn(text="go")
            with pytest.raises(rille.RilleError, match="Name the turn"):
                await session.actions.rewind()
            events = session.events()
            await anext(events)
            rewinding = asyncio.create_task(session.actions.rewind(client="a & b"))
            question = await anext(event["question"] async for event in events if event["type"] == "question")
            await events.aclose()
            await session.answer(question["id"], None)
            assert await rewinding is None

    asyncio.run(asyncio.wait_for(main(), 60))


def test_a_long_action_outlasts_the_limit_on_silence(env, model):
    model.otherwise = lambda _: time.sleep(3) or "At last."
    with rille.serve(command=COMMAND, env={**env, "NODE_OPTIONS": f'--require "{HURRIED}"'}) as client:
        session = client.create_session()
        client._inner._connection.http.timeout = 2
        assert session.actions.run_turn(text="go")["reply"] == "At last."
