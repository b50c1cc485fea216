import subprocess
from pathlib import Path

import pytest

import rille

COMPLETE = ("update_goal", {"status": "complete", "evidence": "It works."})


def test_a_message_gives_its_events_and_its_reply(client, model):
    model.replies += ["Hello \u2028 there."]
    session = client.create_session(cwd=".")
    turn = session.send("hi")
    types = [event["type"] for event in turn.events() if event["type"] != "session.updated"]
    assert types == ["turn.start", "message", "text.delta", "message", "turn.end"]
    assert (
        turn.wait().items() >= {"status": "done", "error": None, "goal": None, "reply": "Hello \u2028 there."}.items()
    )
    assert session.read()["cwd"] == str(Path.cwd())


def test_every_way_to_read_shows_the_same_goal(client, model):
    model.replies += ["Thinking.", COMPLETE]
    session = client.create_session()
    goal = session.goal("Handle empty rows", token_budget=100000).wait()["goal"]
    assert (goal["status"], goal["token_budget"], goal["tokens_used"]) == ("complete", 100000, 220)
    assert session.read()["goal"] == goal
    assert [summary["goal"] for summary in client.list_sessions()] == [goal]
    assert client.get_session(session.id).read()["goal"] == goal
    assert client.read_session(session.id)["session"]["goal"] == goal
    assert next(session.events())["goal"] == goal


@pytest.mark.parametrize("objective", ["--pause", "-- x", "--budget 5 y", 'it\'s "so"\n\n$HOME `id` \\', "  é 😀\r\n"])
def test_any_objective_arrives_unchanged(client, model, objective):
    model.replies += [COMPLETE]
    verify = "test \"it's\" = 'it'\\''s'"
    goal = client.create_session().goal(objective, verify=verify).wait()["goal"]
    assert (goal["objective"], goal["verify"], goal["verified"]) == (objective, verify, True)


def test_a_pause_is_a_turn_like_any_other(client, model):
    model.replies += [("bash", {"command": "touch made"})]
    session = client.create_session()
    turn = session.goal("Make a file")
    question = next(event["question"] for event in turn.events() if event["type"] == "question")
    pause = session.send("/goal --pause")
    assert type(pause) is type(turn)
    with pytest.raises(TimeoutError):
        pause.wait(timeout=0.2)
    session.answer(question["id"], "once")
    assert pause.wait()["goal"]["status"] == turn.wait()["goal"]["status"] == "paused"
    assert Path("made").exists()


def test_a_refused_input_says_why_and_literal_text_is_never_run(client, model):
    session = client.create_session()
    result = session.goal("x", token_budget=0).wait()
    assert (result["status"], result["goal"]) == ("refused", None)
    assert "positive whole number" in result["error"]
    session.send("!touch made", literal=True).wait()
    assert model.requests[-1]["messages"][-1]["content"].startswith("!touch made\n\n<notice")


def test_stop_ends_a_turn(client):
    session = client.create_session()
    turn = session.send("!sleep 100")
    next(event for event in turn.events() if event["type"] == "tool.start")
    session.stop()
    assert turn.wait()["status"] == "stopped"


def test_a_turn_that_a_restart_lost_is_reported(serve):
    with serve() as first:
        session = first.create_session()
        lost = session.send("!sleep 100")
    with serve() as second:
        lost._inner._connection = second._inner._connection
        with pytest.raises(rille.RilleError, match="no longer knows"):
            lost.wait()
        assert second.get_session(session.id).send("hi").wait()["reply"] == "Done."


def test_errors_name_their_cause(client, serve):
    with pytest.raises(rille.RilleError) as caught:
        client.create_session("absent")
    assert (caught.value.status, caught.value.field) == (400, "cwd")
    with pytest.raises(rille.RilleError, match="no such session"):
        client.get_session("../../openapi.json")
    with pytest.raises(rille.RilleError, match="token"):
        rille.Client(client.url, token="wrong").list_sessions()
    with pytest.raises(rille.RilleError, match="--mode must be"), serve("--mode", "yolo"):
        pass


def test_steering_joins_the_running_turn(client, model):
    model.replies += [("bash", {"command": "touch made"}), "Steered."]
    session = client.create_session()
    turn = session.send("go")
    question = next(event for event in turn.events() if event["type"] == "question")["question"]
    steered = session.send("and hurry", steer=True)
    session.answer(question["id"], "once")
    assert (steered.id, steered.wait()["reply"]) == (turn.id, "Steered.")
    assert model.requests[1]["messages"][-1] == {"role": "user", "content": "and hurry"}
    history = client.read_history(session.id)["events"]
    assert [event["message"].get("steer") for event in history] == [None, None, None, True, None]


def test_a_session_is_found_renamed_reviewed_and_deleted(client, model):
    subprocess.run(["git", "init", "-q"], check=True)
    model.replies += [("write", {"path": "made.txt", "content": "one\n"}), "Made the walrus."]
    overview = client.events()
    assert next(overview)["sessions"] == []
    with client.create_session(request_id="first") as session:
        assert client.create_session(request_id="first").id == session.id
        turn = session.send("Make a file", request_id="once")
        assert turn.wait()["status"] == "done"
        assert session.send("Make a file", request_id="once").id == turn.id
        assert len(model.requests) == 2
        assert [match["id"] for match in client.search_sessions("walrus")] == [session.id]
        assert session.complete("/rewi")["items"][0]["label"] == "/rewind"
        assert session.rename("Walrus")["title"] == "Walrus"
        [file] = session.changes()["files"]
        assert (file["path"], session.revert(file["digest"])["files"]) == ("made.txt", [])
        assert not Path("made.txt").exists()
        with pytest.raises(rille.RilleError, match="no such sub-agent"):
            client.read_session(session.id, agent="nobody")
        with pytest.raises(rille.RilleError, match="no longer waiting"):
            session.take_back(turn.id)
        session.delete()
    assert next(event for event in overview if event["type"] == "session.deleted")["id"] == session.id


def test_a_session_is_held_to_its_prompt_rules_and_caps(client, model):
    model.replies += [("bash", {"command": "echo $((6*7))"}), ("bash", {"command": "echo no"})]
    session = client.create_session(
        mode="ask", append_system_prompt="Be brief.", allow=["bash"], deny=["bash:echo no"], max_steps=2
    )
    result = session.send("go").wait(60)
    assert (result["stop_reason"], len(result["denied"])) == ("max_steps", 1)
    assert "Be brief." in model.requests[0]["messages"][0]["content"]
    assert "42" in model.requests[1]["messages"][-1]["content"]
    assert "max_cost cannot be kept" in client.create_session(max_cost=1).send("go").wait(60)["error"]
