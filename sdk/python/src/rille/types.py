# Generated from the gateway's OpenAPI document by: npm run generate

from typing import Any, Literal, NotRequired, TypeAlias

from typing_extensions import TypedDict


class TurnOutcome(TypedDict):
    status: Literal["done", "failed", "refused", "stopped"]
    reply: str
    error: NotRequired[str]
    output: NotRequired[Any]
    """With a schema: the reply as a value that fits it."""


class TurnInfo(TypedDict):
    number: int
    """As `undo` and `rewind` take it."""
    text: str
    """The input that began it."""
    kind: Literal["turn", "abandoned", "end"]
    """A rewind leaves turns `abandoned`. An `end` is the place after the last turn of such a branch."""
    at: NotRequired[str]
    """When it began."""
    files: list[str]
    """The absolute paths of the files that it changed."""


class AgentInfo(TypedDict):
    id: str
    name: str
    """Its kind and its number in the session, as `explore 2`."""
    task: str
    status: Literal["running", "done", "failed", "refused", "stopped"]
    tokens: float
    error: NotRequired[str]


class JobInfo(TypedDict):
    id: str
    command: str
    running: bool
    tty: bool
    """It has a terminal."""
    state: str
    """In words, with the ports that it listens on."""


class ScreenSpan(TypedDict):
    text: str
    style: NotRequired[str]


class ScreenCursor(TypedDict):
    row: int
    """From 0, as `column` is."""
    column: int


class QueueItem(TypedDict):
    turn: str
    """The id that its turn will have."""
    text: str
    state: Literal["queued", "steering", "held"]
    """`steering` joins the running turn, and `held` waits for `send_queue`."""


class Cost(TypedDict):
    input: float
    output: float
    cache_read: NotRequired[float]
    cache_write: NotRequired[float]


class CatalogSize(TypedDict):
    providers: int
    models: int


class Options(TypedDict):
    mode: NotRequired[Literal["read-only", "ask", "edit", "sandbox", "auto"]]
    """What runs without asking. The chat starts in `sandbox` where that works. Default: `edit`."""
    reasoning: NotRequired[Literal["default", "off", "low", "medium", "high", "xhigh", "max"]]
    """How hard the model thinks; at `default`, a model that can think does. Default: `default`."""
    shell_commands: NotRequired[bool]
    """The `bash` tool, `!` shortcuts and `--verify`. Default: `true`."""
    shell: NotRequired[str]
    """The name or path of the shell for the `bash` tool and `!` shortcuts. It is given `-c COMMAND`. Default: `bash`."""
    auto_reload: NotRequired[bool]
    """Reload when the config is saved. Default: `true`."""
    auto_compact: NotRequired[bool]
    """Compact when the context window is 80% full. Default: `true`."""
    compact_at_tokens: NotRequired[int]
    """Compact at this many tokens, if that comes sooner. 0 sets no such limit. Default: `200000`."""
    trim_results: NotRequired[bool]
    """[Trim](cost.md#trimming) old, long results out of requests when that saves money. Default: `true`."""
    keep_warm_minutes: NotRequired[int]
    """For how long after a turn the provider's cache is [kept warm](cost.md#keeping-the-cache-warm). Default: `0`."""
    checkpoints: NotRequired[bool]
    """Keep what `/undo` needs to restore files. Default: `true`."""
    notifications: NotRequired[bool]
    """Notify when Rille finishes or needs an answer while you are away. Default: `true`."""
    terminal_title: NotRequired[bool]
    """Show the session's state in the terminal's title. Default: `true`."""
    on_hangup: NotRequired[Literal["default", "continue", "stop"]]
    """What a chat that is working does when [its terminal closes](background.md#when-the-terminal-closes). At `default` it stops only in `auto` mode. Default: `default`."""
    companion: NotRequired[bool]
    """Let [the Companion](companion.md) drive every chat, as `/companion` does for one. Default: `false`."""
    other_tools_dirs: NotRequired[bool]
    """Read the `.agents` folders and [Claude Code's setup](switching.md). Default: `true`."""
    mouse: NotRequired[bool]
    """Take the mouse for scrolling, buttons and selecting. Default: `true`."""
    skill_catalog_chars: NotRequired[int]
    """The most that the skill catalog may take of the prompt. Default: `40000`."""
    tool_catalog_chars: NotRequired[int]
    """MCP tools that take more than this of a request are listed by name only. Default: `20000`."""
    lua_timeout_ms: NotRequired[int]
    """How long Lua may compute without waiting. Default: `2000`."""
    lua_tracebacks: NotRequired[bool]
    """An error in Lua comes with the calls that led to it. Default: `false`."""
    stall_timeout_ms: NotRequired[int]
    """How long a model may send nothing before the request is retried. Default: `300000`."""
    verify_timeout_ms: NotRequired[int]
    """How long a goal's `--verify` may run. Default: `600000`."""
    max_retries: NotRequired[int]
    """How many times a failed request is retried. Unless you set it, [an outage](models.md#failures) is waited out. Default: `3`."""
    fallback_models: NotRequired[list[str]]
    """The models that finish a turn whose own model keeps failing, in order. Default: `{}`."""
    max_agents: NotRequired[int]
    """How many sub-agents of one agent run side by side. Default: `4`."""
    catalog_url: NotRequired[str]
    """Where `rille models update` gets the catalog of models. Default: `https://models.dev/api.json`."""


class RuleInfo(TypedDict):
    kind: str
    """`deny`, `ask` or `allow`, or a key of `add_sandbox`."""
    rule: str
    source: str
    """Where it comes from, in words."""
    removable: bool


class McpOffer(TypedDict):
    name: str
    description: str
    shadowed_by: NotRequired[str]
    """What has its name already, so that it is left out."""


class CommandInfo(TypedDict):
    name: str
    description: str
    hint: NotRequired[str]


class KeyInfo(TypedDict):
    key: str
    description: NotRequired[str]


class SkillInfo(TypedDict):
    name: str
    description: str
    path: str
    scope: str
    unlisted: NotRequired[str]
    """How it is reached, if the prompt does not list it."""
    allowed_tools: NotRequired[str]


class Dirs(TypedDict):
    config: str
    prompts: str
    project: str
    """This project's private folder, in the prompts directory."""
    sessions: str


class SpentOn(TypedDict):
    kind: Literal["steps", "sub_agents", "summaries", "warming", "other"]
    requests: float
    cost: NotRequired[float]


class Costs(TypedDict):
    cache_reads: float
    new_input: float
    output: float


class Quota(TypedDict):
    name: str
    limit: NotRequired[float]
    remaining: NotRequired[float]
    resets_in_ms: NotRequired[float]
    """0 once it has reset."""


class Finding(TypedDict):
    level: Literal["ok", "warning", "error"]
    subject: str
    message: str


class Usage(TypedDict):
    input: int
    """All input tokens, the cached ones among them."""
    output: int
    cached: int
    """Input tokens read from the cache."""
    cost: float | None
    """US dollars, or null where a price is unknown."""
    estimated: bool
    """The provider reported no usage, so Rille estimated it."""


GoalStatus: TypeAlias = Literal["active", "paused", "blocked", "budget-limited", "complete", "cancelled"]


class Problem(TypedDict):
    message: str
    field: NotRequired[str]
    """The field at fault."""


class ClientTool(TypedDict, closed=True):
    name: str
    description: NotRequired[str]
    parameters: NotRequired[dict[str, Any]]
    """A JSON Schema of the object of its arguments."""
    read_only: NotRequired[bool]
    """It changes nothing, so it also runs in read-only mode."""


class Match(TypedDict):
    id: str
    excerpt: str


class SessionDeletedEvent(TypedDict):
    type: Literal["session.deleted"]
    id: str


class Notice(TypedDict):
    kind: str
    """What it is about, such as environment, goal, job or files."""
    job: NotRequired[str]
    """The id of the job that it is about."""
    text: str


class Image(TypedDict):
    media_type: str
    data: str
    """Base64."""


class ReasoningItem(TypedDict):
    text: str
    provider_data: NotRequired[dict[str, Any]]
    """Opaque. Sent back only to the model that made it."""


class CallDetails(TypedDict):
    kind: Literal["read", "search", "edit", "execute", "shortcut", "delegate", "other"]
    subject: str
    """The command, path or pattern that says most about the call."""
    path: NotRequired[str]
    """The absolute path that it is about."""


class Part(TypedDict):
    type: Literal["text", "reasoning", "tool_call"]
    text: NotRequired[str]
    """For text and reasoning."""
    id: NotRequired[str]
    """For a tool call: its id in tool_calls."""
    provider_data: NotRequired[dict[str, Any]]
    """Opaque. Sent back only to the model that made it."""


class ToolMessage(TypedDict):
    role: Literal["tool"]
    id: str
    name: str
    text: str
    is_error: bool
    cause: NotRequired[Literal["refused", "stopped", "skipped"]]
    """Why it is an error, unless the call itself failed. A skipped call never began."""
    images: NotRequired[list[Image]]
    diff: NotRequired[str]
    """The hunks of a unified diff, for people."""
    job: NotRequired[str]
    """The command had not finished, and went on as this job."""
    ms: NotRequired[int]
    notices: NotRequired[list[Notice]]
    """What had changed by then. The model is sent these after the text."""


class OpensWith(TypedDict):
    model: NotRequired[str]
    mode: NotRequired[Literal["read-only", "ask", "edit", "sandbox", "auto"]]
    hold: NotRequired[str]
    """The label of what keeps it read-only."""


class Option(TypedDict):
    value: str
    label: str
    hint: NotRequired[str]


class Queued(TypedDict):
    turn: str
    text: str
    steer: NotRequired[bool]
    """It will join the running turn, with that turn's next request."""
    client: NotRequired[str]
    """The `client` that sent it, if it named one."""


class TurnStartEvent(TypedDict):
    type: Literal["turn.start"]
    turn: str
    text: str


StopReason: TypeAlias = Literal[
    "end_turn",
    "length",
    "filtered",
    "empty",
    "stopped",
    "max_cost",
    "max_steps",
    "timeout",
    "budget",
    "schema",
    "error",
]


class ChangedFile(TypedDict):
    path: str
    """Relative to the checkout's root when inside it."""
    status: Literal["added", "modified", "deleted"]


class DeniedCall(TypedDict):
    id: str
    name: str
    args: dict[str, Any]
    reason: str
    agent: NotRequired[str]
    """The id of the sub-agent that made it, if one did."""


class TextDeltaEvent(TypedDict):
    type: Literal["text.delta"]
    text: str


class ReasoningDeltaEvent(TypedDict):
    type: Literal["reasoning.delta"]
    text: str


class ToolStartEvent(TypedDict):
    type: Literal["tool.start"]
    id: str
    name: str
    args: dict[str, Any]
    details: NotRequired[CallDetails]


class ToolOutputEvent(TypedDict):
    type: Literal["tool.output"]
    id: str
    text: str


class RetryEvent(TypedDict):
    type: Literal["retry"]
    attempt: int
    attempts: int
    delay_ms: int
    reason: str
    entry: NotRequired[int]
    """Its id in the session's log, if it is kept there."""


class ProgressEvent(TypedDict):
    type: Literal["progress"]
    text: str | None


class NoticeEvent(TypedDict):
    type: Literal["notice"]
    level: Literal["info", "warning", "error"]
    text: str
    entry: NotRequired[int]
    """Its id in the session's log, if it is kept there."""


class ReportEvent(TypedDict):
    type: Literal["report"]
    title: str
    text: str


class QuestionClosedEvent(TypedDict):
    type: Literal["question.closed"]
    id: str


class QueueEvent(TypedDict):
    type: Literal["queue"]
    items: list[Queued]
    held: bool


class InputReturnedEvent(TypedDict):
    type: Literal["input.returned"]
    text: str
    images: NotRequired[list[Image]]
    client: NotRequired[str]
    """The `client` that sent it, if it named one."""


class ReviewRequestedEvent(TypedDict):
    type: Literal["review.requested"]
    scope: Literal["turn", "session", "git"]
    client: str


class TranscriptResetEvent(TypedDict):
    type: Literal["transcript.reset"]


class Span(TypedDict):
    text: str
    """Plain text, never markup."""
    style: NotRequired[str]
    """Theme roles and theme words, separated by spaces."""


class WindowKey(TypedDict):
    key: str
    description: NotRequired[str]


class WindowClosedEvent(TypedDict):
    type: Literal["window.closed"]
    id: str


class CallDrawnEvent(TypedDict):
    type: Literal["call.drawn"]
    message: int
    """How many messages come before the reply that made the call."""
    call: int
    """How many of that reply's calls come before it."""
    lines: NotRequired[list[list[Span]]]
    """A renderer's lines, to show in place of the result. Absent, the result is shown."""


class Returned(TypedDict):
    event_id: str
    client: str
    text: str
    images: NotRequired[list[Image]]


class Suggestion(TypedDict):
    value: str
    """The text to put in the draft."""
    label: str
    hint: NotRequired[str]
    usage: NotRequired[str]
    """For a command: the arguments that it takes."""


FileDiff = TypedDict(
    "FileDiff",
    {
        "path": str,
        "status": Literal["added", "modified", "deleted", "renamed"],
        "from": NotRequired[str],
        "diff": str,
        "remarks": list[str],
        "digest": str,
    },
)


class ActionInfo(TypedDict):
    name: str
    doc: str
    button: NotRequired[str]
    """Its label in a menu."""


class ReadyRequest(TypedDict):
    type: Literal["ready"]


class CallRequest(TypedDict):
    type: Literal["call"]
    id: str
    name: str
    args: dict[str, Any]


class OverRequest(TypedDict):
    type: Literal["over"]
    id: str


class ClosedRequest(TypedDict):
    type: Literal["closed"]


class JobScreen(TypedDict):
    lines: list[list[ScreenSpan]]
    cursor: ScreenCursor
    columns: int
    rows: int
    running: bool
    hidden_input: bool
    """The program reads a line without echoing it, as for a password."""


class OfferedModel(TypedDict):
    id: str
    context_window: NotRequired[int]
    cost: NotRequired[Cost]
    """US dollars per million tokens."""
    in_use: bool


class Configured(TypedDict):
    model: NotRequired[str]
    options: NotRequired[Options]


class McpServerInfo(TypedDict):
    name: str
    state: str
    tools: list[McpOffer]
    prompts: list[McpOffer]


class ProjectInfo(TypedDict):
    name: str
    root: str
    remote: NotRequired[str]
    source: Literal["remote", "alias", "folder"]
    """What its name comes from."""
    note: NotRequired[str]
    """What is odd about that."""
    dirs: Dirs


class Spending(TypedDict):
    work: list[SpentOn]
    costs: NotRequired[Costs]
    """In US dollars. Absent if a price is unknown."""
    trimmed_tokens: float
    """About how many tokens trimming has kept out of all requests together."""
    trimming_saved: NotRequired[float]
    """An estimate in US dollars, less what its rebuilds of the cache cost."""


class Limits(TypedDict):
    provider: str
    quotas: NotRequired[list[Quota]]
    """Absent until it has replied."""


class Goal(TypedDict):
    objective: str
    status: GoalStatus
    token_budget: int | None
    tokens_used: int
    tokens_cached: int
    """The part of tokens_used that was read from the cache."""
    provider_ms: int
    evidence: str | None
    blocker: str | None
    reason: str | None
    """Why the host stopped the goal."""
    verify: str | None
    verified: bool


class Failure(TypedDict):
    error: Problem


class UserMessage(TypedDict):
    role: Literal["user"]
    text: str
    """What the model is sent."""
    shown: NotRequired[str]
    """What people see, where that differs from text."""
    origin: NotRequired[Literal["shell", "host"]]
    """Absent when the user wrote it."""
    id: NotRequired[str]
    """For a ! shortcut: the id of its tool.start."""
    is_error: NotRequired[bool]
    """For a ! shortcut: whether it failed."""
    hidden: NotRequired[bool]
    """Kept from the model."""
    steer: NotRequired[bool]
    """It joined a turn that was under way."""
    notices: NotRequired[list[Notice]]
    """What had changed by then. The model is sent these after the text."""
    images: NotRequired[list[Image]]


class ToolCall(TypedDict):
    id: str
    name: str
    args: dict[str, Any]
    details: NotRequired[CallDetails]
    invalid: NotRequired[str]
    """Why the arguments could not be read. The call does not run."""
    provider_data: NotRequired[dict[str, Any]]
    """Opaque. Sent back only to the model that made it."""


class Question(TypedDict):
    id: str
    kind: Literal["approval", "confirm", "select", "input"]
    title: str
    detail: NotRequired[str]
    diff: NotRequired[str]
    options: NotRequired[list[Option]]
    initial: NotRequired[str]
    """The starting text, or the option to start on."""
    secret: NotRequired[bool]
    multi: NotRequired[bool]
    """Several options may be chosen."""
    has_preview: NotRequired[bool]
    """Each option has a preview, which can be asked for."""
    deliberate: NotRequired[bool]
    """It comes unasked, so no stray key or tap should answer it."""
    rules: NotRequired[list[str]]
    """For an approval: the rules that a lasting yes would add."""
    tool_call: NotRequired[ToolCall]
    agent: NotRequired[str]
    """The id of the sub-agent that asks, if one does."""


class TurnEndEvent(TypedDict):
    type: Literal["turn.end"]
    turn: str
    status: Literal["done", "failed", "refused", "stopped"]
    error: NotRequired[str]
    reply: str
    """The model's last words in this turn, or the evidence for a goal that it completed."""
    goal: Goal | None
    session: NotRequired[str]
    """The session's id."""
    stop_reason: NotRequired[StopReason]
    usage: NotRequired[Usage]
    steps: NotRequired[int]
    """Its requests, with those of sub-agents, compaction and Lua."""
    ms: NotRequired[int]
    """How long it worked."""
    changes: NotRequired[list[ChangedFile]]
    denied: NotRequired[list[DeniedCall]]
    """The calls that a rule, a handler or the user did not allow."""
    output: NotRequired[Any]
    """With a schema: the reply as a value that fits it."""
    entry: NotRequired[int]
    """Its id in the session's log, if it is kept there."""


class QuestionEvent(TypedDict):
    type: Literal["question"]
    question: Question


class GoalChangedEvent(TypedDict):
    type: Literal["goal.changed"]
    goal: Goal | None


class WidgetEvent(TypedDict):
    type: Literal["widget"]
    key: str
    place: Literal["above", "side"]
    lines: list[list[Span]]
    """No lines means that it is gone."""


class Window(TypedDict):
    id: str
    title: str
    lines: list[list[Span]]
    """What Lua has drawn. Each line is a list of spans."""
    keys: list[WindowKey]
    ids: NotRequired[list[str]]
    """What each line stands for. The cursor stays on its id."""
    line: NotRequired[int]
    """The line to move the cursor to, from 1."""
    markdown: NotRequired[bool]
    """The text of its lines is Markdown."""
    passive: NotRequired[bool]
    """It is only read, so a question goes in front of it."""


class Completions(TypedDict):
    start: int
    """Each takes the place of the text from here on, in UTF-16 code units."""
    items: list[Suggestion]


class Changes(TypedDict):
    files: list[FileDiff]
    ignored: int
    """How many files were left out because git ignores them."""


class ApprovalRequest(TypedDict):
    type: Literal["approval"]
    id: str
    question: Question


class OfferedModels(TypedDict):
    provider: str
    error: NotRequired[str]
    """Why it could not be asked."""
    models: list[OfferedModel]


class Summary(TypedDict):
    id: str
    project: str
    cwd: str
    title: str
    status: Literal["idle", "running", "waiting"]
    model: str | None
    mode: Literal["read-only", "ask", "edit", "sandbox", "auto"] | None
    """Null unless the session is open."""
    usage: Usage
    goal: Goal | None
    message_count: int
    created_at: str
    updated_at: str
    needs: NotRequired[str]
    """Why it needs the user: a question, or work that ended unfinished and that nobody has seen to."""
    branch: NotRequired[str]
    """The branch that its directory is on now."""
    detached: NotRequired[bool]
    """It is a chat to which no terminal is attached."""
    open_in: NotRequired[Literal["gateway", "terminal", "program"]]
    """Where it is open: in this gateway, in a chat, or in another Rille that a program runs."""
    view_only: NotRequired[bool]
    """Another Rille has it open and has not shared it, so it takes no input."""
    waiting_for: NotRequired[str]
    """The title of the first question that is open."""
    failure: NotRequired[str]
    """While it is open: why its last turn failed, if it did."""
    held: NotRequired[int]
    """How many inputs wait for /queue send, if any do."""
    follows: NotRequired[list[str]]
    """The ids of the sessions that its chat had open before it."""


class OverviewReadyEvent(TypedDict):
    type: Literal["overview.ready"]
    sessions: NotRequired[list[Summary]]
    """All of them, newest first. Absent when the events after Last-Event-ID follow instead."""
    last_event_id: str
    """The newest event so far."""


class SessionUpdatedEvent(TypedDict):
    type: Literal["session.updated"]
    session: Summary


class AssistantMessage(TypedDict):
    role: Literal["assistant"]
    text: str
    reasoning: NotRequired[list[ReasoningItem]]
    tool_calls: NotRequired[list[ToolCall]]
    parts: NotRequired[list[Part]]
    """The pieces of the reply, in the order they came."""
    model: NotRequired[str]
    usage: NotRequired[Usage]
    cut_off: NotRequired[Literal["stopped", "length", "filtered"]]
    provider_data: NotRequired[dict[str, Any]]
    """Opaque. Sent back only to the model that made it."""


class SubscriptionReadyEvent(TypedDict):
    type: Literal["subscription.ready"]
    goal: Goal | None
    session: Summary
    questions: list[Question]
    """Those that are waiting for an answer."""
    queue: list[Queued]
    held: bool
    """The queue waits until /queue send."""
    turns: list[str]
    """The ids of the turns that have not ended."""
    last_event_id: str
    """The newest event so far. Those up to it are replayed."""
    events_lost: bool
    """Some events after Last-Event-ID are no longer kept: read the transcript again."""


class WindowEvent(TypedDict):
    type: Literal["window"]
    window: Window


ClientRequest: TypeAlias = ReadyRequest | CallRequest | ApprovalRequest | OverRequest | ClosedRequest


class FoundSession(TypedDict):
    session: Summary
    match: NotRequired[str]
    """What was said around the text that was searched for."""


OverviewEvent: TypeAlias = OverviewReadyEvent | SessionUpdatedEvent | SessionDeletedEvent


Message: TypeAlias = UserMessage | AssistantMessage | ToolMessage


class MessageEvent(TypedDict):
    type: Literal["message"]
    message: Message


class AgentEventEvent(TypedDict):
    type: Literal["agent.event"]
    agent: str
    """The sub-agent's id."""
    name: NotRequired[str]
    """Its kind and its number in the session, as "explore 2"."""
    call: NotRequired[str]
    """The id of the tool call that started it."""
    event: (
        TurnStartEvent
        | TurnEndEvent
        | TextDeltaEvent
        | ReasoningDeltaEvent
        | MessageEvent
        | ToolStartEvent
        | ToolOutputEvent
        | RetryEvent
        | ProgressEvent
        | NoticeEvent
    )


class Transcript(TypedDict):
    session: Summary
    messages: list[Message]
    last_event_id: str
    """Subscribe with this to get all that follows these messages."""


Event: TypeAlias = (
    SubscriptionReadyEvent
    | TurnStartEvent
    | TurnEndEvent
    | TextDeltaEvent
    | ReasoningDeltaEvent
    | MessageEvent
    | ToolStartEvent
    | ToolOutputEvent
    | RetryEvent
    | ProgressEvent
    | NoticeEvent
    | AgentEventEvent
    | ReportEvent
    | QuestionEvent
    | QuestionClosedEvent
    | QueueEvent
    | InputReturnedEvent
    | ReviewRequestedEvent
    | GoalChangedEvent
    | SessionUpdatedEvent
    | TranscriptResetEvent
    | WidgetEvent
    | WindowEvent
    | WindowClosedEvent
    | CallDrawnEvent
)


class History(TypedDict):
    session: Summary
    events: list[Event]
    """Its messages, its sub-agents, and the notices and failures that were kept, then what Lua has drawn."""
    returned: NotRequired[list[Returned]]
    """The latest texts that were handed back to clients, for one that missed its event. Their images are left out."""
    opens_with: NotRequired[OpensWith]
    """For a closed session: what it will open with. What its config decides is left out."""
    last_event_id: str
    """Subscribe with this to get all that follows these events."""
