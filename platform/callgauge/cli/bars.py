"""Progress bars on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from callgauge.progress import Progress


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar for each stage; where standard error is no terminal, a line for each quarter of it."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(elapsed_when_finished=True),
    )
    bars = rich.Progress(*columns, console=console, redirect_stdout=False)
    bar_of: dict[str, rich.TaskID] = {}
    quarters: dict[str, int] = {}

    def draw(stage: str, done: int, total: int) -> None:
        if stage not in bar_of:
            bar_of[stage] = bars.add_task(stage)
        bars.update(bar_of[stage], completed=done, total=total)

    def write(stage: str, done: int, total: int) -> None:
        quarter = 4 * done // max(total, 1)
        if quarters.get(stage) != quarter:
            quarters[stage] = quarter
            click.echo(f"{stage}: {done}/{total}", err=True)

    if console.is_terminal:
        with bars:
            yield draw
    else:
        yield write
