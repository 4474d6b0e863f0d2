"""What the reader chose or left out, for the user to check."""

from collections.abc import Iterable
from typing import Literal

Topic = Literal["source", "choice", "skipped", "pooling"]


class Note(str):
    """A sentence, with a `topic` by which code can pick it out."""

    topic: Topic

    def __new__(cls, text: str, topic: Topic = "source") -> "Note":
        note = super().__new__(cls, text)
        note.topic = topic
        return note


def about(topic: Topic, notes: Iterable[Note]) -> list[Note]:
    return [note for note in notes if note.topic == topic]
