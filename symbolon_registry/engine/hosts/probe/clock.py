"""Sets the clock of this process far ahead, to show which results rest on it.

`datetime` is written in C and cannot be changed, so its two classes that read the clock get stand-ins. Those
make real instances, and claim them as their own.
"""

from __future__ import annotations

import datetime
import time
from typing import Any, Callable  # noqa: UP035

_AHEAD = datetime.timedelta(days=14_801, hours=11, minutes=31, seconds=17)
"""Another year, month, day of the week, and half of the day."""


def set_ahead(on_reading: Callable[[], None]) -> None:
    """Call this before the code is imported."""
    real_time = time.time

    def now() -> float:
        on_reading()
        return real_time() + _AHEAD.total_seconds()

    def with_now(convert: Any) -> Any:
        return lambda seconds=None: convert(now() if seconds is None else seconds)

    spell, utc = time.strftime, datetime.timezone(datetime.timedelta())
    vars(time).update({name: with_now(getattr(time, name)) for name in ("localtime", "gmtime", "ctime")})
    vars(time).update(time=now, time_ns=lambda: int(now() * 1e9))
    vars(time)["strftime"] = lambda form, *when: spell(form, *(when or [time.localtime()]))
    today = classmethod(lambda kind: kind.fromtimestamp(now()))
    readers = {
        "now": classmethod(lambda kind, tz=None: kind.fromtimestamp(now(), tz)),
        "utcnow": classmethod(lambda kind: kind.fromtimestamp(now(), utc).replace(tzinfo=None)),
    }
    vars(datetime)["date"] = _stand_in(datetime.date, {"today": today})
    vars(datetime)["datetime"] = _stand_in(datetime.datetime, {"today": today, **readers})


def _stand_in(real: Any, members: dict[str, Any]) -> Any:
    class Claiming(type):
        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, real) if cls is stand_in else super().__instancecheck__(value)

        def __subclasscheck__(cls, kind: Any) -> bool:
            return issubclass(kind, real) if cls is stand_in else super().__subclasscheck__(kind)

    def new(kind: Any, *arguments: Any, **named: Any) -> Any:
        return real.__new__(real if kind is stand_in else kind, *arguments, **named)

    stand_in = Claiming(real.__name__, (real,), {**members, "__new__": new, "__module__": "datetime"})
    return stand_in
