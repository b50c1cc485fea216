"""Rille as an installed agent for Harbor: `harbor run --agent rille.harbor:Rille`. It needs the extra `harbor`."""

import asyncio
import json
import shlex
import shutil
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal, Self

from harbor.agents.agent_auth_resolution import (
    ModelConnectionSpec,
    ResolvedModelConnection,
    require_api_key_for_default_endpoint,
)
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.agents.options import Cli, InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext, ModelUsage
from pydantic import Field, model_validator

from .types import Usage

__all__ = ["Rille", "RilleOptions"]

# Harbor makes this folder in the task's container.
_FOLDER = "/installed-agent"
_HAS_NODE = """npm -v && node -e 'const [major, minor] = process.versions.node.split(".")
process.exit(major > 20 || (major == 20 && minor >= 19) ? 0 : 1)'"""
_CAPPED = 3


class RilleOptions(InstalledAgentOptions):
    """What `--agent-kwarg` takes."""

    source: str | None = Field(default=None, description="The Rille to install: a tarball from npm pack, or a git URL.")
    config: str | Path | None = Field(default=None, description="A config.lua, or a whole config folder.")
    reasoning_effort: Annotated[
        Literal["default", "off", "low", "medium", "high", "xhigh", "max"] | None, Cli("--reasoning")
    ] = Field(default=None, description="How hard the model thinks.")
    max_cost: Annotated[float | None, Cli("--max-cost")] = Field(
        default=None, gt=0, description="Stop a task once this many dollars are spent."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.version is not None:
            raise ValueError("choose the version with source, as in source=git+https://HOST/rille.git#TAG")
        if self.source is None and not self.skip_install:
            raise ValueError("source must name the Rille to install: a tarball from npm pack, or a git URL")
        # npm would look up any other word in its registry, where Rille is not.
        if self.source is not None and "://" not in self.source and not Path(self.source).expanduser().is_file():
            raise ValueError(f"source {self.source} is neither a file nor a URL")
        if self.config is not None:
            config = Path(self.config).expanduser()
            if not (config.is_file() or config.is_dir()):
                raise ValueError(f"config {self.config} is neither a file nor a folder")
        return self


class Rille(BaseInstalledAgent):
    """Runs `rille -p` in the task's container, in `auto` mode."""

    capabilities = AgentCapabilities(atif=True, base_url=True, native_config=True, reasoning_effort=True)
    MODEL_CONNECTION = ModelConnectionSpec(
        api_key_destination_names={"gemini": "GEMINI_API_KEY"}, base_url_destination_names={"default": None}
    )
    options_model = RilleOptions
    options: RilleOptions

    def __init__(self, *args: Any, config: str | Path | None = None, **kwargs: Any) -> None:
        # Harbor's own handling of `config` refuses a folder.
        super().__init__(*args, **kwargs)
        self.options = self.options.model_copy(update={"config": config})
        self._program = "rille" if self.options.skip_install else f"{_FOLDER}/rille"

    @staticmethod
    def name() -> str:
        return "rille"

    @staticmethod
    def _parse_model_name_for_connection(
        model_name: str, *, skip_model_parsing: bool = False
    ) -> tuple[str | None, str]:
        """A model has Rille's name for it. Harbor would ask LiteLLM, which knows neither `google` nor your providers."""
        provider, _, model = model_name.partition("/")
        return provider, model or provider

    @classmethod
    def check_model_credentials(cls, connection: ResolvedModelConnection, **_: Any) -> None:
        require_api_key_for_default_endpoint(connection, cls.name())

    def get_version_command(self) -> str:
        return f"{self._program} --version"

    def parse_version(self, stdout: str) -> str:
        return stdout.split()[-1]

    async def install(self, environment: BaseEnvironment) -> None:
        has_node = (await environment.exec(_HAS_NODE, user="root")).return_code == 0
        await self.ensure_system_dependencies(environment, ("git",) if has_node else ("git", "curl"))
        source = str(self.options.source)
        if "://" not in source:
            await environment.upload_file(Path(source).expanduser(), f"{_FOLDER}/rille.tgz")
            source = f"{_FOLDER}/rille.tgz"
        await self.exec_as_root(
            environment,
            files("rille").joinpath("_harbor_install.sh").read_text(),
            env={"RILLE_SOURCE": source, "RILLE_NEEDS_NODE": "" if has_node else "1"},
            cwd=_FOLDER,
        )

    async def configure(self, environment: BaseEnvironment) -> None:
        if self.options.config is None:
            return
        config = Path(self.options.config).expanduser()
        with TemporaryDirectory() as scratch:
            # The copy follows links, whose targets the container would lack.
            copy = Path(scratch, "config")
            if config.is_dir():
                shutil.copytree(config, copy, ignore=shutil.ignore_patterns(".git"))
            else:
                copy.mkdir()
                shutil.copy(config, copy / "config.lua")
            await self.exec_as_root(environment, f"mkdir -p {_FOLDER}/config")
            await environment.upload_dir(copy, f"{_FOLDER}/config")
        await self.exec_as_root(environment, f"chmod -R a+rX {_FOLDER}/config")
        await self.exec_as_agent(
            environment,
            'folder="${XDG_CONFIG_HOME:-$HOME/.config}/rille" && mkdir -p "$folder" && '
            f'cp -R {_FOLDER}/config/. "$folder" && {self._program} plugins install --yes < /dev/null',
            env=dict(self.model_connection.env),
        )

    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        # Piped text is never read as a command. Nor is it in Rille's arguments, where a task's `pkill -f` would find it.
        prompt = f"{_FOLDER}/instruction.md"
        await self._upload_config_text(environment, content=instruction, remote_path=prompt, filename="instruction.md")
        logs = shlex.quote(str(self.environment_logs_dir))
        # The session is written among Harbor's logs, so that its usage is known however the run ends.
        command = f"""data="${{XDG_DATA_HOME:-$HOME/.local/share}}/rille"
mkdir -p "$data" {logs}/sessions && ln -sfnT {logs}/sessions "$data/sessions" || exit
{self._program} -p --json --mode auto --keep-jobs {self._flags()} < {prompt} > {logs}/events.jsonl &
echo $! > {logs}/pid
wait $!
status=$?
[ $status = {_CAPPED} ] || exit $status"""
        try:
            await self.exec_as_agent(environment, command, env=dict(self.model_connection.env))
        except asyncio.CancelledError:
            # At a timeout Harbor only stops waiting. Rille would go on spending, and changing what the verifier checks.
            stop = f"""pid=$(cat {logs}/pid) && kill $pid || exit 0
for _ in $(seq 100); do kill -0 $pid 2> /dev/null || exit 0; sleep 0.1; done
kill -9 $pid"""
            await self._attempt(environment, "stop Rille", stop)
            raise
        finally:
            export = shlex.quote(f"/export --atif {self.environment_logs_dir}/trajectory.json")
            await self._attempt(
                environment,
                "write trajectory.json",
                f"log=$(ls -t {logs}/sessions/*.jsonl | head -n 1) && rm -f {logs}/trajectory.json && "
                f'{self._program} -p --bare --resume "$(basename "$log" .jsonl)" {export} < /dev/null',
            )

    def populate_context_post_run(self, context: AgentContext) -> None:
        """Adds up the log's requests. Harbor would add up the trajectory's steps, which leave out summaries."""
        by_model: dict[str, list[Usage]] = {}
        for model, usage in self._requests():
            by_model.setdefault(model, []).append(usage)
        if not by_model:
            return
        total = _total([usage for requests in by_model.values() for usage in requests])
        context.n_input_tokens = total.n_input_tokens
        context.n_cache_tokens = total.n_cache_tokens
        context.n_output_tokens = total.n_output_tokens
        context.cost_usd = total.cost_usd
        context.model_usage = {model: _total(requests) for model, requests in by_model.items()}

    def _flags(self) -> str:
        flags = ["--model", self.model_name] if self.model_name else []
        connection = self.model_connection
        if url := connection.user_supplied_base_url:
            # Harbor gives Anthropic's address without the version, and Rille takes it with it.
            is_anthropic = connection.provider == "anthropic"
            flags += ["--base-url", f"{url.rstrip('/').removesuffix('/v1')}/v1" if is_anthropic else url]
        return f"{shlex.join(flags)} {self.build_cli_flags()}"

    async def _attempt(self, environment: BaseEnvironment, purpose: str, command: str) -> None:
        """A failure here must not take the place of the run's own outcome."""
        try:
            await self.exec_as_agent(environment, command, timeout_sec=60)
        except Exception as error:  # noqa: BLE001 - each kind of environment has errors of its own
            self.logger.warning("Could not %s: %s", purpose, error)

    def _requests(self) -> Iterator[tuple[str, Usage]]:
        for path in self.logs_dir.glob("sessions/*.jsonl"):
            with path.open("rb") as log:
                for line in log:
                    try:
                        record = json.loads(line)
                    except ValueError:  # A Rille that was killed may leave half a line.
                        continue
                    if record["type"] == "usage":
                        yield record["model"], record["usage"]


def _total(requests: list[Usage]) -> ModelUsage:
    """One unknown price makes the cost unknown."""
    costs = [usage["cost"] for usage in requests if usage["cost"] is not None]
    return ModelUsage(
        n_input_tokens=sum(usage["input"] for usage in requests),
        n_cache_tokens=sum(usage["cached"] for usage in requests),
        n_output_tokens=sum(usage["output"] for usage in requests),
        cost_usd=sum(costs) if len(costs) == len(requests) else None,
    )
