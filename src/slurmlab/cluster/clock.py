"""A cluster's time of day, as the fixture `clock` offers it. docs/clock.md describes it."""

import contextlib
import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from slurmlab.cluster.skips import NotApplicable
from slurmlab.core.errors import InputError
from slurmlab.jobs.watch import WAIT_SECONDS, Watch

# Under a real clock, a check that needs more time to pass is skipped.
MAX_REAL_SECONDS = 120
# A slow check may miss a moment by this much. One that is further back was meant otherwise.
MAX_SECONDS_PAST = 180


class ClusterClock:
    """A clock that is never touched, so that time has to be waited for.

    `why_real` says why that is so, and what the user can do about it.
    """

    def __init__(self, watch: Watch, why_real: str = "") -> None:
        self._watch = watch
        self._why_real = why_real
        self._unused_blocks = 0

    def now(self) -> datetime:
        """Return the cluster's time, in UTC and in whole seconds."""
        return datetime.fromtimestamp(self._seconds(), UTC)

    def advance(self, span: timedelta | None = None, /, **parts: float) -> None:
        """Let so much time pass. It takes timedelta's keywords, as in `advance(hours=49)`."""
        try:
            whole = timedelta(**parts) + (timedelta() if span is None else span)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"give a time as in advance(hours=2, seconds=30): {error}") from None
        if whole <= timedelta():
            raise InputError(f"the clock only goes forward, so it can't advance by {whole}")
        self._pass(math.ceil(whole.total_seconds()))

    def advance_to(self, moment: datetime | float) -> None:
        """Let time pass until a moment, such as a record's `time("EndTime")`."""
        if isinstance(moment, datetime):
            moment = moment.timestamp()
        if not isinstance(moment, int | float):
            raise InputError(f"advance_to needs a time, and got {moment!r}")
        seconds = math.ceil(moment) - self._seconds()
        if seconds < -MAX_SECONDS_PAST:
            raise InputError(
                f"advance_to needs a moment, and {datetime.fromtimestamp(moment, UTC):%F %T} is "
                "long past in the cluster. Count from clock.now(), or use advance()."
            )
        if seconds > 0:
            self._pass(seconds)

    def fast_forward(self, *, step: float, limit: float) -> contextlib.AbstractContextManager[None]:
        """Advance by `step` seconds whenever a wait finds nothing, by `limit` seconds in all."""
        if not 0 < step <= limit:
            raise InputError("fast_forward needs a step above 0, and a limit of at least one step")
        self._unused_blocks += 1
        return self._block(math.ceil(step), math.ceil(limit))

    @contextlib.contextmanager
    def _block(self, step: int, limit: int) -> Iterator[None]:
        self._unused_blocks -= 1
        with self._hurrying(step, limit):
            yield

    def require_use(self) -> None:
        if self._unused_blocks:
            raise InputError("fast_forward moved no time, since it lacks its `with`")

    def require_time(self, seconds: float) -> None:
        """Skip the check, unless so much time can be made to pass."""
        if seconds > MAX_REAL_SECONDS:
            raise NotApplicable(
                f"it needs {timedelta(seconds=round(seconds))} to pass, and no more than "
                f"{MAX_REAL_SECONDS} s is waited for. {self._why_real}"
            )

    def _seconds(self) -> int:
        return int(self._watch.observer.shell.must("date +%s"))

    def _pass(self, seconds: int) -> None:
        self.require_time(seconds)
        self._watch.history.mark("clock", f"waits for {timedelta(seconds=seconds)} to pass")
        clock = self._watch.clock
        end = clock.now() + seconds
        missed = f"{seconds} s did not pass"
        self._watch.until(missed, lambda: clock.now() >= end, seconds + WAIT_SECONDS)

    @contextlib.contextmanager
    def _hurrying(self, step: int, limit: int) -> Iterator[None]:
        self.require_time(limit)
        self._watch.patience += limit
        try:
            yield
        finally:
            self._watch.patience -= limit
