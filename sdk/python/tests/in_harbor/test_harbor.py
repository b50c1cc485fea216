"""Each job goes through `harbor run`. Harbor is slow to start, so a job has several tasks, and tests share it."""

import hashlib
import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from conftest import NODE, ScriptedModel, Server
from harbor.utils.trajectory_validator import TrajectoryValidator

from rille.harbor import Rille

HERE = Path(__file__).parent
ROOT = HERE.parents[3]
NODE_FOLDER = Path(NODE).resolve().parents[1]
SERVE = """echo pong > ping; exec python3 -c "
import http.server as h
server = h.HTTPServer(('127.0.0.1', 0), h.SimpleHTTPRequestHandler)
print(server.server_port, file=open('port', 'w'), flush=True)
server.serve_forever()"
"""
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


def bash(command, **more):
    return "bash", {"command": command, **more}


class Model(ScriptedModel):
    def do_POST(self):
        self.server.keys.add(self.headers["authorization"])
        try:
            super().do_POST()
        except PermissionError:
            self.send_error(401)


@contextmanager
def serving(handler):
    with Server(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def opening(request):
    return next(message["content"] for message in request["messages"] if message["role"] == "user")


@contextmanager
def scripted(scripts):
    """Each script holds the replies for the conversation whose first message has its key. None refuses the request."""

    def reply(request):
        script = next((replies for key, replies in scripts.items() if key in opening(request)), [])
        if script and script[0] is None:
            raise PermissionError
        return script.pop(0) if script else "Done."

    with serving(Model) as model:
        model.replies, model.requests, model.keys, model.otherwise = [], [], set(), reply
        yield model


def npm(*args):
    return subprocess.check_output(["npm", *args], cwd=ROOT, text=True, stderr=subprocess.DEVNULL).strip()


def harbor(home, *args):
    """With nothing of this machine's environment."""
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "PYTHONPATH": str(HERE), "DEEPSEEK_API_KEY": "scripted-key"}
    env |= {"HARBOR_TELEMETRY": "off", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "COLUMNS": "200"}
    command = [Path(sys.executable).with_name("harbor"), *args]
    run = subprocess.run(command, check=False, cwd=home, env=env, capture_output=True, text=True, timeout=240)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def run_job(home, *args):
    """Each task's result, with its `logs` and its `trajectory`, which Harbor's validator has passed."""
    harbor(
        *[home, "run", "--agent", "rille.harbor:Rille", "--job-name", "job", "--quiet", "--yes", "-n", "6", *args],
        *["--env", "bubblewrap:Bubblewrap", "--ek", f"node={NODE_FOLDER}", "--ek", f"shared={home / 'shared'}"],
    )
    trials = {}
    for path in home.glob("jobs/job/*/result.json"):
        trial, logs = json.loads(path.read_text()), path.parent / "agent"
        validator = TrajectoryValidator()
        assert validator.validate(logs / "trajectory.json"), (validator.get_errors(), trial["exception_info"])
        trajectory = json.loads((logs / "trajectory.json").read_text())
        trials[trial["task_name"]] = {**trial, "logs": logs, "trajectory": trajectory}
    return trials


def publish_node(folder):
    """This machine's Node, as nodejs.org lays out a release."""
    machine = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
    archive = folder / "latest-v22.x" / f"node-v22.0.0-linux-{machine}.tar.gz"
    archive.parent.mkdir()
    with tarfile.open(archive, "w:gz", compresslevel=0) as tar:
        for path in ["bin/node", "bin/npm", "lib/node_modules/npm"]:
            tar.add(NODE_FOLDER / path, f"node/{path}")
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    (archive.parent / "SHASUMS256.txt").write_text(f"{'0' * 64}  node.pkg\n{digest}  {archive.name}\n")


def solve(home):
    """Rille comes from a tarball, with a config folder and a preset's key. The server's image has no Node."""
    (shared := home / "shared").mkdir()
    tarball = shared / npm("pack", "--ignore-scripts", "--pack-destination", shared).split()[-1]
    publish_node(shared)
    (home / "config").mkdir()
    (home / "config/config.lua").write_text("agent.set_options { max_retries = 0 }")
    (home / "linked.md").write_text("Mind the otters.")
    (home / "config/AGENTS.md").symlink_to(home / "linked.md")
    # What npm needs to reach its registry, for the two dependencies that are not bundled.
    network = {name: value for name, value in os.environ.items() if re.fullmatch(r"(?i)(https?|no)_proxy", name)}
    network["npm_config_registry"] = npm("config", "get", "registry")
    if certificates := os.environ.get("NODE_EXTRA_CA_CERTS"):
        network["NODE_EXTRA_CA_CERTS"] = shutil.copy(certificates, shared)
    scripts = {
        "greeting.txt": [
            bash(f"echo hello > greeting.txt; echo {PIXEL} | base64 -d > a.png"),
            ("read", {"path": "a.png"}),
        ],
        "/ping": [bash(SERVE, background=True), bash("until [ -s port ]; do sleep 0.05; done")],
        "Have a sub-agent": [("task", {"prompt": "Multiply."})],
        "Multiply.": [("write", {"path": "product.txt", "content": "42"})],
    }
    with scripted(scripts) as model, serving(partial(SimpleHTTPRequestHandler, directory=shared)) as mirror:
        network["NODEJS_ORG_MIRROR"] = mirror.url
        trials = run_job(
            *[home, "--path", HERE / "tasks", "--model", "deepseek/deepseek-v4-pro", "--base-url", model.url],
            *["--effort", "high", "--ak", f"source={tarball}", "--ak", "config=config"],
            *[f"--ae={name}={value}" for name, value in network.items()],
        )
    return trials, model


def fall_short(home):
    """The image has Rille, and a config.lua chooses the model."""
    for name in ["dist", "lua", "defaults"]:
        # Other tests may be writing to the cache.
        shutil.copytree(ROOT / name, home / "shared" / name, ignore=shutil.ignore_patterns(".cache"))
    shutil.copytree(ROOT / "node_modules/@vscode", home / "shared/node_modules/@vscode")
    (program := home / "shared/bin/rille").parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec {Path(NODE).resolve()} {home}/shared/dist/rille.cjs "$@"\n')
    program.chmod(0o755)
    tasks = shutil.copytree(HERE / "tasks", home / "tasks")
    for name in ["refused", "late", "capped"]:
        shutil.copytree(tasks / "greeting", tasks / name)
        (tasks / name / "instruction.md").write_text(f"Be {name}.")
    (tasks / "late/task.toml").write_text("[agent]\ntimeout_sec = 12\n")
    scripts = {
        "greeting.txt": [bash("echo goodbye > greeting.txt"), bash("seq 3000"), bash("seq 3000")],
        "/ping": [bash("echo pong > ping")],
        "Have a sub-agent": [("task", {"prompt": "Multiply."})],
        "Multiply.": [("write", {"path": "product.txt", "content": "41"})],
        "Be refused.": [bash("true"), None],
        "Be late.": [bash("sleep 100")],
        "Be capped.": [bash(f"echo hello > greeting.txt; echo {number}") for number in range(20)],
    }
    with scripted(scripts) as model:
        (home / "mine.lua").write_text(
            f"""agent.add_provider {{ name = 'lab', api = 'openai-chat', base_url = '{model.url}',
              models = {{ {{ id = 'm', cost = {{ input = 1000, output = 10000 }} }} }} }}
            agent.set_model 'lab/m'
            agent.set_options {{ compact_at_tokens = 3000 }}"""
        )
        trials = run_job(
            *[home, "--path", tasks],
            *["--ak", "skip_install=true", "--ak", "config=mine.lua", "--ak", "max_cost=1.5"],
        )
    return trials, model


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """Side by side, since one of them mostly waits for a timeout."""
    with ThreadPoolExecutor() as pool:
        return {job: pool.submit(job, tmp_path_factory.mktemp(job.__name__)) for job in [solve, fall_short]}


@pytest.fixture
def solved(jobs):
    return jobs[solve].result()


@pytest.fixture
def unsolved(jobs):
    return jobs[fall_short].result()


def reward(trial):
    return trial["verifier_result"]["rewards"]["reward"]


def usage(trial):
    """As Harbor reports it, which the trajectory and the figures by model must agree with."""
    result, totals = trial["agent_result"], trial["trajectory"]["final_metrics"]
    [by_model] = result["model_usage"].values()
    assert by_model == {name: result[name] for name in by_model}
    assert (totals["total_prompt_tokens"], totals["total_completion_tokens"], totals["total_cost_usd"]) == (
        pytest.approx((result["n_input_tokens"], result["n_output_tokens"], result["cost_usd"]))
    )
    return result["n_input_tokens"], result["n_output_tokens"], result["cost_usd"]


@pytest.mark.parametrize("task", ["greeting", "server", "delegate"])
def test_a_right_solution_is_rewarded_and_a_wrong_one_is_not(solved, unsolved, task):
    right, wrong = solved[0][task], unsolved[0][task]
    assert (right["exception_info"], wrong["exception_info"]) == (None, None)
    assert (reward(right), reward(wrong)) == (1, 0)
    assert right["agent_info"]["version"] == json.loads((ROOT / "package.json").read_text())["version"]


def test_the_model_gets_the_key_the_level_the_config_and_the_instruction_as_it_was_written(solved):
    _, model = solved
    assert model.keys == {"Bearer scripted-key"}
    assert {(each["model"], each["reasoning_effort"]) for each in model.requests} == {("deepseek-v4-pro", "high")}
    request = next(each for each in model.requests if "greeting.txt" in opening(each))
    assert "Mind the otters." in request["messages"][0]["content"]
    assert opening(request).split("\n\n<notice")[0] == (HERE / "tasks/greeting/instruction.md").read_text().strip()


def test_a_sub_agent_and_an_image_reach_the_trajectory(solved, unsolved):
    [child] = solved[0]["delegate"]["trajectory"]["subagent_trajectories"]
    assert [call["function_name"] for step in child["steps"] for call in step.get("tool_calls", [])] == ["write"]
    assert usage(unsolved[0]["delegate"]) == pytest.approx((400, 40, 0.8))
    assert "trajectory-images/" in json.dumps(solved[0]["greeting"]["trajectory"])


def test_usage_includes_summaries(unsolved):
    trial = unsolved[0]["greeting"]
    in_steps = sum(step["metrics"]["prompt_tokens"] for step in trial["trajectory"]["steps"] if "metrics" in step)
    assert "context_management" in json.dumps(trial["trajectory"])
    assert usage(trial)[0] > in_steps


@pytest.mark.parametrize(("task", "error"), [("refused", "NonZeroAgentExitCodeError"), ("late", "AgentTimeoutError")])
def test_a_run_that_fails_or_times_out_is_ended_and_reports_its_usage(unsolved, task, error):
    trial = unsolved[0][task]
    assert trial["exception_info"]["exception_type"] == error
    assert usage(trial) == pytest.approx((100, 10, 0.2))
    assert '"turn.end"' in (trial["logs"] / "events.jsonl").read_text()


def test_a_run_that_reaches_its_cap_is_graded_like_any_other(unsolved):
    trial = unsolved[0]["capped"]
    assert (trial["exception_info"], reward(trial), usage(trial)[2]) == (None, 1, pytest.approx(1.6))


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({}, "source must name"),
        ({"source": "rille"}, "neither a file nor a URL"),
        ({"skip_install": True, "config": "nowhere"}, "config nowhere"),
        ({"skip_install": True, "reasoning_effort": "utmost"}, "reasoning_effort"),
        ({"skip_install": True, "version": "1"}, "choose the version with source"),
    ],
)
def test_a_wrong_option_is_refused_before_any_task_starts(options, problem):
    with pytest.raises(ValueError, match=problem):
        Rille.preflight(options)


def test_harbor_takes_the_commands_of_the_manual(tmp_path):
    page = (ROOT / "docs/evaluation.md").read_text().replace("\\\n", "")
    commands = [shlex.split(line, comments=True) for line in re.findall(r"(?m)^ *harbor (run .*)", page)]
    assert commands
    for words in commands:
        [agent] = json.loads(harbor(tmp_path, *words, "--print-config"))["agents"]
        assert "rille.harbor:Rille" in agent.values()
        assert set(agent["kwargs"]) <= set(Rille.options_model.model_fields)
