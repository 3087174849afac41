"""The bars at the foot of a terminal, above which Ansible's own lines go on."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence

from ansible.utils.display import Display
from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

# What is done, its share from 0 to 1 if that is known, its figures, and its latest words.
Bar = tuple[str, float | None, str, str]


@contextlib.contextmanager
def live_rows() -> Iterator[Callable[[Sequence[Bar]], None]]:
    """Yield a function that draws the bars."""
    streams = sys.stdout, sys.stderr
    # Ansible forks for each task, and the task must get the real streams.
    os.register_at_fork(after_in_child=lambda: _restore(streams))
    # Long lines are left to the terminal, so that a path or a command can be copied whole.
    console = Console(file=sys.stdout, soft_wrap=True)
    with Live(
        console=console, auto_refresh=False, transient=True, redirect_stderr=sys.stderr.isatty()
    ) as live:
        # A run that is killed could not bring a hidden cursor back.
        console.show_cursor()

        def draw(bars: Sequence[Bar]) -> None:
            table = Table.grid(padding=(0, 1))
            for what, share, figures, detail in bars:
                bar = ProgressBar(None if share is None else 1, share or 0, width=16)
                words = Text.assemble((what, "bold"), f"  {figures}  ", (detail, "dim"))
                words.truncate(console.width - 18, overflow="ellipsis")
                table.add_row(bar, words)
            # Ansible holds this lock while it prints, and while it forks.
            with Display()._lock:
                live.update(table, refresh=True)

        yield draw


def _restore(streams: Sequence[object]) -> None:
    vars(sys).update(zip(("stdout", "stderr"), streams, strict=True))
