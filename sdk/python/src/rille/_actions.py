# Generated from the gateway's OpenAPI document by: npm run generate

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal, cast

from . import types
from ._wrappers import blocking


class AsyncActions:
    """A session's actions and queries. Only with `client`, which names a person's editor, do they ask questions."""

    def __init__(self, call: Callable[[str, Mapping[str, object], str | None], Awaitable[Any]]) -> None:
        self._call = call

    async def rename(self, *, title: str, client: str | None = None) -> str:
        """Names the session, and returns the name as it is kept."""
        return cast(str, await self._call("rename", {"title": title}, client))

    async def dismiss(self, *, client: str | None = None) -> None:
        """Notes that the user has seen why the work ended unfinished, so that the session no longer needs them."""
        await self._call("dismiss", {}, client)

    async def new_session(self, *, client: str | None = None) -> str:
        """Leaves this session for a new one, and returns its id. Clients that know a session by its id cannot."""
        return cast(str, await self._call("new_session", {}, client))

    async def resume(self, *, id: str, client: str | None = None) -> str:
        """Leaves this session for a saved one, and returns its id. Clients that know a session by its id cannot.

        id: Or whatever `find_session` takes.
        """
        return cast(str, await self._call("resume", {"id": id}, client))

    async def fork(self, *, client: str | None = None) -> str:
        """Copies the session, and returns the id of the copy. The chat and a headless run go on in the copy."""
        return cast(str, await self._call("fork", {}, client))

    async def list_sessions(
        self, *, search: str | None = None, all: bool | None = None, client: str | None = None
    ) -> list[types.FoundSession]:
        """This project's saved sessions, newest first. Those that are live have their true status.

        search: Only those whose title holds this text, or in which it was said.
        all: Those of every project.
        """
        return cast(list[types.FoundSession], await self._call("list_sessions", {"search": search, "all": all}, client))

    async def find_session(self, *, name: str, client: str | None = None) -> str | None:
        """The id of the session that has this id, this title, or an id that starts or ends so. Nothing if none has."""
        return cast(str | None, await self._call("find_session", {"name": name}, client))

    async def run_turn(
        self, *, text: str, schema: dict[str, Any] | None = None, client: str | None = None
    ) -> types.TurnOutcome:
        """Sends a message to the model, and waits for the end of its turn. The text is never read as a command.

        schema: A JSON Schema that the final reply has to fit.
        """
        return cast(types.TurnOutcome, await self._call("run_turn", {"text": text, "schema": schema}, client))

    async def list_messages(
        self,
        *,
        from_: int | None = None,
        limit: int | None = None,
        agent: str | None = None,
        images: bool | None = None,
        client: str | None = None,
    ) -> list[types.Message]:
        """The messages of the conversation, with those that a compaction has replaced.

        from_: The number of the first. Without it, the list ends with the last message.
        agent: A sub-agent's id, for its messages.
        images: Include the images.
        """
        return cast(
            list[types.Message],
            await self._call(
                "list_messages", {"from": from_, "limit": limit, "agent": agent, "images": images}, client
            ),
        )

    async def export_atif(self, *, path: str, client: str | None = None) -> None:
        """Writes the session as a trajectory in Harbor's format, ATIF. It replaces any file at that path."""
        await self._call("export_atif", {"path": path}, client)

    async def list_turns(self, *, client: str | None = None) -> list[types.TurnInfo]:
        """The turns of the conversation in order, and then those that rewinds have left behind."""
        return cast(list[types.TurnInfo], await self._call("list_turns", {}, client))

    async def rewind(
        self,
        *,
        turn: int | None = None,
        part: Literal["both", "chat", "files"] | None = None,
        rest: bool | None = None,
        client: str | None = None,
    ) -> None:
        """Goes back to before a turn. Without `turn`, it asks which.

        part: What goes back. Default: `both`.
        rest: Skip the files that are in the way, and ask nothing.
        """
        await self._call("rewind", {"turn": turn, "part": part, "rest": rest}, client)

    async def undo(
        self,
        *,
        turn: int | None = None,
        revert: bool | None = None,
        rest: bool | None = None,
        client: str | None = None,
    ) -> None:
        """Takes back the last turn or revert.

        turn: Take back the files of this turn alone, and keep the conversation.
        revert: Take back the last revert, even if turns have followed it.
        rest: Skip the files that are in the way, and ask nothing.
        """
        await self._call("undo", {"turn": turn, "revert": revert, "rest": rest}, client)

    async def redo(self, *, rest: bool | None = None, client: str | None = None) -> None:
        """Brings back what `undo` or `rewind` took.

        rest: Skip the files that are in the way, and ask nothing.
        """
        await self._call("redo", {"rest": rest}, client)

    async def revert(
        self,
        *,
        digest: str,
        scope: Literal["turn", "session", "git"] | None = None,
        hunk: int | None = None,
        client: str | None = None,
    ) -> None:
        """Takes back the changes to one file, or one hunk of them, unless the file has changed since they were listed.

        digest: From the file's entry in the list of changes.
        scope: That of the list. Default: `session`.
        hunk: How many hunks come before it.
        """
        await self._call("revert", {"digest": digest, "scope": scope, "hunk": hunk}, client)

    async def compact(self, *, focus: str | None = None, client: str | None = None) -> None:
        """Replaces the conversation so far with a summary.

        focus: What the summary should keep above all.
        """
        await self._call("compact", {"focus": focus}, client)

    async def list_agents(self, *, client: str | None = None) -> list[types.AgentInfo]:
        """The sub-agents that have run in this conversation."""
        return cast(list[types.AgentInfo], await self._call("list_agents", {}, client))

    async def stop_agent(self, *, id: str, client: str | None = None) -> bool:
        """Stops one sub-agent, and leaves the others running. Returns false if it is not at work."""
        return cast(bool, await self._call("stop_agent", {"id": id}, client))

    async def list_jobs(self, *, client: str | None = None) -> list[types.JobInfo]:
        """The main agent's background jobs, oldest first."""
        return cast(list[types.JobInfo], await self._call("list_jobs", {}, client))

    async def read_job(self, *, id: str, max_chars: int | None = None, client: str | None = None) -> str:
        """A job's output so far, as the `tool_result` handlers leave it.

        max_chars: Leave out the middle of a longer one.
        """
        return cast(str, await self._call("read_job", {"id": id, "max_chars": max_chars}, client))

    async def get_job_screen(self, *, id: str, client: str | None = None) -> types.JobScreen:
        """What a job's terminal shows now. It is plain text where a `tool_result` handler changes it."""
        return cast(types.JobScreen, await self._call("get_job_screen", {"id": id}, client))

    async def write_job(self, *, id: str, input: str, client: str | None = None) -> None:
        """Sends the user's keys to a job's terminal. No rule applies, so tools and a turn's handlers may not call it.

        input: As a terminal sends them, with a carriage return for Enter.
        """
        await self._call("write_job", {"id": id, "input": input}, client)

    async def resize_job(self, *, id: str, columns: int, rows: int, client: str | None = None) -> None:
        """Sets the size of a job's terminal, up to 400 columns and 200 rows."""
        await self._call("resize_job", {"id": id, "columns": columns, "rows": rows}, client)

    async def background_command(self, *, client: str | None = None) -> bool:
        """Turns the main agent's running command into a job. Returns false if there is none."""
        return cast(bool, await self._call("background_command", {}, client))

    async def stop_job(self, *, id: str, client: str | None = None) -> None:
        """Stops a job, and waits for its end."""
        await self._call("stop_job", {"id": id}, client)

    async def list_queue(self, *, client: str | None = None) -> list[types.QueueItem]:
        """The input that is waiting."""
        return cast(list[types.QueueItem], await self._call("list_queue", {}, client))

    async def send_queue(self, *, client: str | None = None) -> None:
        """Lets the input run that is held."""
        await self._call("send_queue", {}, client)

    async def drop_queue(
        self, *, turn: str | None = None, hand_back: bool | None = None, client: str | None = None
    ) -> int:
        """Removes the input that is waiting, and returns how many items that was.

        turn: Only the item with this id.
        hand_back: Put its text in the caller's editor, or else in its sender's.
        """
        return cast(int, await self._call("drop_queue", {"turn": turn, "hand_back": hand_back}, client))

    async def run_command(self, *, name: str, text: str | None = None, client: str | None = None) -> str:
        """Queues a slash command, as a key or a button does, and returns the id of its turn.

        text: What follows its name.
        """
        return cast(str, await self._call("run_command", {"name": name, "text": text}, client))

    async def set_mode(
        self, *, mode: Literal["read-only", "ask", "edit", "sandbox", "auto"], client: str | None = None
    ) -> None:
        """Chooses the mode for this session."""
        await self._call("set_mode", {"mode": mode}, client)

    async def set_model(self, *, model: str, client: str | None = None) -> None:
        """Chooses the model for this session, from its next turn."""
        await self._call("set_model", {"model": model}, client)

    async def set_reasoning(
        self, *, level: Literal["default", "off", "low", "medium", "high", "xhigh", "max"], client: str | None = None
    ) -> None:
        """Chooses how hard the model thinks in this session, from its next turn."""
        await self._call("set_reasoning", {"level": level}, client)

    async def list_models(self, *, client: str | None = None) -> list[str]:
        """The known models of the providers that have a key or need none, as `provider/id`."""
        return cast(list[str], await self._call("list_models", {}, client))

    async def list_offered_models(
        self, *, filter: str | None = None, client: str | None = None
    ) -> list[types.OfferedModels]:
        """Asks each provider that is set up which models it offers, as `rille models` does.

        filter: A provider's name, or part of a model's.
        """
        return cast(list[types.OfferedModels], await self._call("list_offered_models", {"filter": filter}, client))

    async def update_catalog(self, *, client: str | None = None) -> types.CatalogSize:
        """Fetches the current catalog of context windows and prices, for every session."""
        return cast(types.CatalogSize, await self._call("update_catalog", {}, client))

    async def get_configured(self, *, client: str | None = None) -> types.Configured:
        """The model and the options that the config sets. They outrank the saved ones."""
        return cast(types.Configured, await self._call("get_configured", {}, client))

    async def save_settings(
        self, *, model: str | None = None, options: types.Options | None = None, client: str | None = None
    ) -> None:
        """Remembers a model and options for every session, and applies here those that the config does not override."""
        await self._call("save_settings", {"model": model, "options": options}, client)

    async def add_dir(self, *, path: str, client: str | None = None) -> None:
        """Adds a folder to this session's workspace."""
        await self._call("add_dir", {"path": path}, client)

    async def list_rules(self, *, client: str | None = None) -> list[types.RuleInfo]:
        """The permission rules in force, and what the config adds to the sandbox."""
        return cast(list[types.RuleInfo], await self._call("list_rules", {}, client))

    async def remove_rule(self, *, rule: str, client: str | None = None) -> None:
        """Takes back a rule that was saved for this project or granted for this session."""
        await self._call("remove_rule", {"rule": rule}, client)

    async def list_mcp_servers(self, *, client: str | None = None) -> list[types.McpServerInfo]:
        """The MCP servers, with their tools and prompts."""
        return cast(list[types.McpServerInfo], await self._call("list_mcp_servers", {}, client))

    async def restart_mcp_server(self, *, name: str, client: str | None = None) -> None:
        """Starts an MCP server afresh."""
        await self._call("restart_mcp_server", {"name": name}, client)

    async def sign_in_mcp_server(self, *, name: str, client: str | None = None) -> None:
        """Signs in to an MCP server through a browser."""
        await self._call("sign_in_mcp_server", {"name": name}, client)

    async def list_commands(self, *, client: str | None = None) -> list[types.CommandInfo]:
        """What can follow a slash: the commands, the templates and the prompts of MCP servers."""
        return cast(list[types.CommandInfo], await self._call("list_commands", {}, client))

    async def list_keys(self, *, client: str | None = None) -> list[types.KeyInfo]:
        """The keys that are bound, each with what it does."""
        return cast(list[types.KeyInfo], await self._call("list_keys", {}, client))

    async def list_skills(self, *, client: str | None = None) -> list[types.SkillInfo]:
        """The skills in force."""
        return cast(list[types.SkillInfo], await self._call("list_skills", {}, client))

    async def get_memory_files(self, *, client: str | None = None) -> dict[str, str]:
        """The path of the instruction file for each of `project`, `repository`, `prompts` and `user`. It need not exist."""
        return cast(dict[str, str], await self._call("get_memory_files", {}, client))

    async def describe_project(self, *, client: str | None = None) -> types.ProjectInfo:
        """The project's name, and the folders in which Rille keeps its files."""
        return cast(types.ProjectInfo, await self._call("describe_project", {}, client))

    async def get_context(self, *, client: str | None = None) -> dict[str, Any]:
        """What the model is given, and from where, as `rille context --json` prints it."""
        return cast(dict[str, Any], await self._call("get_context", {}, client))

    async def explain_context(self, *, client: str | None = None) -> str:
        """The same in words, as `/context` shows it."""
        return cast(str, await self._call("explain_context", {}, client))

    async def explain_sandbox(self, *, client: str | None = None) -> str:
        """What confined commands can read, write and reach, as `/sandbox` shows it."""
        return cast(str, await self._call("explain_sandbox", {}, client))

    async def get_spending(self, *, client: str | None = None) -> types.Spending:
        """Where the session's money went, as `/usage` shows it."""
        return cast(types.Spending, await self._call("get_spending", {}, client))

    async def get_limits(self, *, client: str | None = None) -> types.Limits:
        """The quotas that the model's provider reported with its last reply."""
        return cast(types.Limits, await self._call("get_limits", {}, client))

    async def check(self, *, client: str | None = None) -> list[types.Finding]:
        """Checks the config, the key, the servers, the sandbox and the programs that Rille needs, as `rille check` does."""
        return cast(list[types.Finding], await self._call("check", {}, client))


class Actions:
    """Each method is the async one of the same name, run to its end."""

    def __init__(self, inner: AsyncActions) -> None:
        self._inner = inner

    rename = blocking(AsyncActions.rename)
    dismiss = blocking(AsyncActions.dismiss)
    new_session = blocking(AsyncActions.new_session)
    resume = blocking(AsyncActions.resume)
    fork = blocking(AsyncActions.fork)
    list_sessions = blocking(AsyncActions.list_sessions)
    find_session = blocking(AsyncActions.find_session)
    run_turn = blocking(AsyncActions.run_turn)
    list_messages = blocking(AsyncActions.list_messages)
    export_atif = blocking(AsyncActions.export_atif)
    list_turns = blocking(AsyncActions.list_turns)
    rewind = blocking(AsyncActions.rewind)
    undo = blocking(AsyncActions.undo)
    redo = blocking(AsyncActions.redo)
    revert = blocking(AsyncActions.revert)
    compact = blocking(AsyncActions.compact)
    list_agents = blocking(AsyncActions.list_agents)
    stop_agent = blocking(AsyncActions.stop_agent)
    list_jobs = blocking(AsyncActions.list_jobs)
    read_job = blocking(AsyncActions.read_job)
    get_job_screen = blocking(AsyncActions.get_job_screen)
    write_job = blocking(AsyncActions.write_job)
    resize_job = blocking(AsyncActions.resize_job)
    background_command = blocking(AsyncActions.background_command)
    stop_job = blocking(AsyncActions.stop_job)
    list_queue = blocking(AsyncActions.list_queue)
    send_queue = blocking(AsyncActions.send_queue)
    drop_queue = blocking(AsyncActions.drop_queue)
    run_command = blocking(AsyncActions.run_command)
    set_mode = blocking(AsyncActions.set_mode)
    set_model = blocking(AsyncActions.set_model)
    set_reasoning = blocking(AsyncActions.set_reasoning)
    list_models = blocking(AsyncActions.list_models)
    list_offered_models = blocking(AsyncActions.list_offered_models)
    update_catalog = blocking(AsyncActions.update_catalog)
    get_configured = blocking(AsyncActions.get_configured)
    save_settings = blocking(AsyncActions.save_settings)
    add_dir = blocking(AsyncActions.add_dir)
    list_rules = blocking(AsyncActions.list_rules)
    remove_rule = blocking(AsyncActions.remove_rule)
    list_mcp_servers = blocking(AsyncActions.list_mcp_servers)
    restart_mcp_server = blocking(AsyncActions.restart_mcp_server)
    sign_in_mcp_server = blocking(AsyncActions.sign_in_mcp_server)
    list_commands = blocking(AsyncActions.list_commands)
    list_keys = blocking(AsyncActions.list_keys)
    list_skills = blocking(AsyncActions.list_skills)
    get_memory_files = blocking(AsyncActions.get_memory_files)
    describe_project = blocking(AsyncActions.describe_project)
    get_context = blocking(AsyncActions.get_context)
    explain_context = blocking(AsyncActions.explain_context)
    explain_sandbox = blocking(AsyncActions.explain_sandbox)
    get_spending = blocking(AsyncActions.get_spending)
    get_limits = blocking(AsyncActions.get_limits)
    check = blocking(AsyncActions.check)
