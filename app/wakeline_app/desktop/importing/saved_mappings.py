"""The answers that a user gave about a kind of file, kept for files with the same header."""

import json
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSettings

from wakeline.io.options import Answers

_ENTRY = "import/answers"


class SavedMappings:
    def __init__(self, settings: QSettings | None) -> None:
        """Without `settings`, answers last until the window closes."""
        self._settings = settings
        self._answers: dict[str, Mapping[str, Any]] = {}

    def answers(self, given: Mapping[str, Any]) -> Answers:
        """All of them, less the options that are `given` afresh."""
        return {
            key: {name: value for name, value in said.items() if not given.get(name)}
            for key, said in self._load().items()
        }

    def update(self, answers: Answers) -> None:
        """An empty answer forgets its header."""
        self._answers = {key: said for key, said in {**self._load(), **answers}.items() if said}
        if self._settings and answers:
            self._settings.setValue(_ENTRY, json.dumps(self._answers))

    def _load(self) -> Answers:
        if self._settings is None:
            return self._answers
        try:
            stored: Answers = json.loads(str(self._settings.value(_ENTRY, "{}")))
        except ValueError:  # edited by hand
            return {}
        return stored
