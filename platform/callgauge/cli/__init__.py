"""The ``callgauge`` command. Each module in ``commands`` adds its own, and imports the API only when run."""

import atexit
import gc
import io
import logging
import os
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from callgauge.cli import commands
from callgauge.cli.output import printable
from callgauge_workers.errors import CallgaugeError

STAGES = {
    "Try it": "demo simulate",
    "Load a study": "init ingest status undo transcribe",
    "Collect and check ratings": "collect ratings agreement raters judges",
    "Measure and compare versions": "measures compare explain gate plan",
    "Predict ratings": "features run runs results train predict accuracy-by-time",
    "Show and share": "dashboard report export",
    "Look after the data": "remove forget backup restore clean migrate",
    "Set up machines": "models cluster certificates scheduler worker",
}
"""How ``--help`` groups the commands. One that is not listed here comes last."""


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        stages = {title: names.split() for title, names in STAGES.items()}
        shown = {name: command for name, command in self.commands.items() if not command.hidden}
        stages["Other commands"] = sorted(set(shown).difference(*stages.values()))
        width = max(map(len, shown))
        for title, names in stages.items():
            if names:
                with formatter.section(title):
                    formatter.write_dl(
                        [(name.ljust(width), shown[name].get_short_help_str(200)) for name in names]
                    )

    def main(self, *args: Any, **options: Any) -> Any:
        # A Windows console or pipe lacks most characters. Such a one is shown as its escape.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CallgaugeError as error:
            raise click.ClickException(printable(str(error))) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}") from None


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        # Looked up at each message, since a progress bar redirects it to keep messages above the bar.
        print(prefix + printable(record.getMessage()), file=sys.stderr)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="callgauge")
def main() -> None:
    """Ratings of dialog system calls: what they say, whether to trust them, and how to predict them.

    Data lives in CALLGAUGE_HOME (./callgauge-data). To see it all at work, run `callgauge demo`.
    """
    logger = logging.getLogger("callgauge")
    logger.handlers = [_StandardError()]
    logger.setLevel(logging.INFO)
    logger.propagate = False
    # Work is spread over processes; threads inside each would only compete, and change rounding.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Dask logs a traceback for each fault that callgauge explains or mends itself.
    os.environ.setdefault(
        "DASK_LOGGING", repr(dict.fromkeys(("distributed", "distributed.client"), "critical"))
    )
    # Searching the libraries' own objects for cycles, as they load and again at exit, takes a quarter of a
    # short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


for _module in iter_modules(commands.__path__):
    for _command in vars(import_module(f"{commands.__name__}.{_module.name}")).values():
        if isinstance(_command, click.Command) and _command.name not in main.commands:
            main.add_command(_command)
