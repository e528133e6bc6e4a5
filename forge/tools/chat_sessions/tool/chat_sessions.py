"""One user's conversations, kept in SQLite."""

import os
import sqlite3
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from ._base import BaseIOSchema, BaseTool, BaseToolConfig, ToolError, ToolOutput
from ._deadline import in_thread
from .database import DEFAULT_PATH, Database

Role = Literal["user", "assistant", "system", "tool"]

_LAST = 2**62
# A counter, since clocks tie and step back. Each user has their own, so it says nothing about the others.
_NEXT_RECENCY = "(SELECT coalesce(max(recency), 0) + 1 FROM sessions WHERE user_id = :user)"


class ChatSessionsToolInputSchema(BaseIOSchema):
    """Store and recall the current user's conversations."""

    action: Literal["create_session", "add_message", "get_history", "list_sessions", "get_session"] = Field(
        description="What to do. get_history gives a session's messages, and get_session only its title and counts."
    )
    session_id: str | None = Field(default=None, description="add_message, get_history, get_session: the session.")
    title: str | None = Field(default=None, max_length=500, description="create_session: a name for it.")
    role: Role | None = Field(default=None, description="add_message: who said it.")
    content: str | None = Field(default=None, description="add_message: what was said.")
    limit: int = Field(default=50, ge=1, le=1000, description="get_history, list_sessions: how many of the latest.")
    before: int | None = Field(
        default=None, ge=1, le=_LAST, description="For earlier ones, the next_before of the last result."
    )


class ChatSession(BaseIOSchema):
    """One conversation."""

    id: str = Field(description="What other calls take as session_id.")
    title: str | None = Field(description="Its name, if it has one.")
    created_at: str = Field(description="When it was made, in ISO 8601 and UTC.")
    updated_at: str = Field(description="When its last message was added, or else when it was made.")
    message_count: int = Field(description="How many messages it holds.")


class ChatMessage(BaseIOSchema):
    """One message of a conversation."""

    position: int = Field(description="Its place in the session, counted from 1.")
    role: Role = Field(description="Who said it.")
    content: str = Field(description="What was said.")
    created_at: str = Field(description="When it was added, in ISO 8601 and UTC.")


class ChatSessionsToolOutputSchema(ToolOutput):
    """The sessions or messages that were asked for."""

    session: ChatSession | None = Field(default=None, description="The session that the call was about.")
    sessions: list[ChatSession] = Field(default_factory=list, description="list_sessions: the last used first.")
    messages: list[ChatMessage] = Field(default_factory=list, description="get_history: the oldest first.")
    next_before: int | None = Field(default=None, description="If there are earlier ones, the `before` that gets them.")


class ChatSessionsToolConfig(BaseToolConfig):
    """Whose sessions these are, and where they are kept."""

    user_id: str = Field(
        default_factory=lambda: os.environ.get("CHAT_SESSIONS_USER_ID", ""),
        description="The user whose sessions the tool sees. A model cannot choose it.",
    )
    database: Path = Field(
        default_factory=lambda: Path(os.environ.get("CHAT_SESSIONS_DATABASE") or DEFAULT_PATH),
        description="The SQLite file, which is made on first use.",
    )
    max_message_chars: int = Field(default=1_000_000, ge=1, description="The longest message that is stored.")
    max_history_chars: int = Field(default=200_000, ge=1, description="A page of history ends at about this size.")
    timeout: float = Field(default=30.0, gt=0, description="Seconds to wait for other writers.")


_Input = ChatSessionsToolInputSchema
_Output = ChatSessionsToolOutputSchema


class ChatSessionsTool(BaseTool[ChatSessionsToolInputSchema, ChatSessionsToolOutputSchema]):
    """Keeps the conversations of the user that its config names."""

    input_schema = ChatSessionsToolInputSchema
    output_schema = ChatSessionsToolOutputSchema
    config: ChatSessionsToolConfig

    def __init__(self, config: ChatSessionsToolConfig | None = None) -> None:
        super().__init__(config or ChatSessionsToolConfig())
        self._database = Database(self.config.database.expanduser().absolute(), self.config.timeout)

    def run(self, params: ChatSessionsToolInputSchema) -> ChatSessionsToolOutputSchema:
        action = {
            "create_session": self._create,
            "add_message": self._add,
            "get_history": self._history,
            "list_sessions": self._list,
            "get_session": self._get,
        }[params.action]
        try:
            if not self.config.user_id.strip():
                raise ToolError("not_configured", "No user is set. Give user_id, or set CHAT_SESSIONS_USER_ID.")
            with self._database.transaction(writes=params.action in ("create_session", "add_message")) as connection:
                return action(connection, params)
        except ToolError as error:
            return _Output(error=error.message, error_code=error.code)
        except UnicodeEncodeError:
            return _Output(error="The text holds half of a surrogate pair. Remove it.", error_code="invalid_input")

    async def run_async(self, params: ChatSessionsToolInputSchema) -> ChatSessionsToolOutputSchema:
        return await in_thread(self.run, params)

    def _create(self, connection: sqlite3.Connection, params: _Input) -> _Output:
        session_id = str(uuid.uuid4())
        connection.execute(
            "INSERT INTO sessions (id, user_id, title, created_at, updated_at, recency)"
            f" VALUES (:id, :user, :title, :now, :now, {_NEXT_RECENCY})",
            {"id": session_id, "user": self.config.user_id, "title": params.title, "now": _now()},
        )
        return _Output(session=self._own_session(connection, session_id))

    def _add(self, connection: sqlite3.Connection, params: _Input) -> _Output:
        if params.role is None or params.content is None:
            raise ToolError("invalid_input", "add_message needs role and content. Give both.")
        if len(params.content) > self.config.max_message_chars:
            raise ToolError("too_large", f"A message may hold {self.config.max_message_chars:,} characters. Split it.")
        session = self._own_session(connection, params.session_id)
        session.message_count += 1
        session.updated_at = _now()
        connection.execute(
            "INSERT INTO messages (session_id, position, role, content, created_at) VALUES (?, ?, ?, ?, ?)",
            (session.id, session.message_count, params.role, params.content, session.updated_at),
        )
        connection.execute(
            f"UPDATE sessions SET message_count = :count, updated_at = :now, recency = {_NEXT_RECENCY} WHERE id = :id",
            {"count": session.message_count, "now": session.updated_at, "user": self.config.user_id, "id": session.id},
        )
        return _Output(session=session)

    def _history(self, connection: sqlite3.Connection, params: _Input) -> _Output:
        session = self._own_session(connection, params.session_id)
        rows = connection.execute(
            "SELECT * FROM messages WHERE session_id = ? AND position < ? ORDER BY position DESC LIMIT ?",
            (session.id, params.before or _LAST, params.limit),
        )
        messages: list[ChatMessage] = []
        size = 0
        for row in rows:
            size += len(row["content"])
            if messages and size > self.config.max_history_chars:
                break
            messages.append(ChatMessage(**row))
        messages.reverse()
        earlier = messages[0].position if messages and messages[0].position > 1 else None
        return _Output(session=session, messages=messages, next_before=earlier)

    def _list(self, connection: sqlite3.Connection, params: _Input) -> _Output:
        rows = connection.execute(
            "SELECT * FROM sessions WHERE user_id = ? AND recency < ? ORDER BY recency DESC LIMIT ?",
            (self.config.user_id, params.before or _LAST, params.limit + 1),
        ).fetchall()
        page = rows[: params.limit]
        earlier = page[-1]["recency"] if len(rows) > len(page) else None
        return _Output(sessions=[ChatSession(**row) for row in page], next_before=earlier)

    def _get(self, connection: sqlite3.Connection, params: _Input) -> _Output:
        return _Output(session=self._own_session(connection, params.session_id))

    def _own_session(self, connection: sqlite3.Connection, session_id: str | None) -> ChatSession:
        """Another user's session gets the same answer as one that does not exist."""
        if not session_id:
            raise ToolError("invalid_input", "session_id is missing. Get one from create_session or list_sessions.")
        row = connection.execute(
            "SELECT * FROM sessions WHERE id = ? AND user_id = ?", (session_id, self.config.user_id)
        ).fetchone()
        if row is None:
            raise ToolError("not_found", "There is no such session. Use list_sessions to see the ids.")
        return ChatSession(**row)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
