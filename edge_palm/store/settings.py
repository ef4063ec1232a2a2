"""The rest of what a unit remembers: credentials, its model, and the door's own state."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from edge_palm.store.database import from_micros, to_micros
from edge_palm.store.errors import Conflict, NotFound
from edge_palm.store.location import model_file
from edge_palm.store.names import clean_name, name_key
from edge_palm.store.records import Scope, Token
from edge_palm.store.snapshot import Source

SHIPPED = "shipped"  # stands for whichever model came with the installed release


class SettingQueries(Source):
    def password_hash(self) -> str | None:
        return self.setting("password")

    def tokens(self) -> list[Token]:
        return self._tokens("ORDER BY key")

    def token(self, digest: str) -> Token | None:
        return next(iter(self._tokens("WHERE digest = ?", digest)), None)

    def state(self, name: str) -> Any:
        """What the door saved under a name, or None."""
        return json.loads(self._value("SELECT json FROM door_state WHERE name = ?", name) or "null")

    def model_choice(self) -> str:
        """SHIPPED, or the id of a model whose file is in the state folder."""
        return self.setting("model") or SHIPPED

    def previous_model_choice(self) -> str | None:
        return self.setting("previous_model")

    def model_path(self, choice: str | None = None) -> Path | None:
        """The file of a model, by default the one in use. None is the shipped model."""
        choice = choice or self.model_choice()
        return None if choice == SHIPPED else model_file(self.folder, choice)

    def _tokens(self, choice: str, *parameters: object) -> list[Token]:
        rows = self._rows(f"SELECT name, scope, added FROM tokens {choice}", *parameters)
        return [Token(name, scope, from_micros(added)) for name, scope, added in rows]


class SettingChanges(SettingQueries):
    def set_setting(self, name: str, value: str | bytes | None) -> None:
        self._rows("REPLACE INTO settings VALUES (?, ?)", name, value)

    def save_state(self, name: str, value: object) -> None:
        self._rows("REPLACE INTO door_state VALUES (?, ?)", name, json.dumps(value))

    def add_token(self, name: str, scope: Scope, digest: str, time: datetime) -> Token:
        name = clean_name(name, "token's name")
        if self._tokens("WHERE key = ?", name_key(name)):
            raise Conflict(f"there is already a token called {name!r}; revoke it first")
        row = (digest, name, name_key(name), scope, to_micros(time))
        self._rows("INSERT INTO tokens VALUES (?, ?, ?, ?, ?)", *row)
        self.set_setting("has_made_tokens", "yes")  # so that no restore brings back a revoked one
        return Token(name, scope, time)

    def delete_token(self, name: str) -> str:
        for (kept,) in self._rows(
            "DELETE FROM tokens WHERE key = ? RETURNING name", name_key(name)
        ):
            return kept
        raise NotFound(f"no token is called {name!r}")
