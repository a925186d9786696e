"""The verdict of one of the monitor's tests."""

from typing import Literal

from typing_extensions import TypedDict

# The chance that one of the tests raises an alarm when nothing has changed.
FALSE_ALARM_RATE = 0.01


class Check(TypedDict):
    """A verdict, with a sentence that explains it.

    `too_few` says that a real change could well have gone unseen, so no alarm is no reassurance.
    """

    status: Literal["alarm", "clear", "too_few"]
    note: str
