"""Ctrl-C ends a command soon and cleanly, however often it is pressed and whatever the command waits for."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from napari_skin.runtime.files import abandon_drafts

_SECONDS_TO_WIND_DOWN = 2.0
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def interruptible() -> Iterator[None]:
    """The first signal unwinds the block. Later ones are ignored, since they would cut its clean-up short."""
    heard: list[int] = []

    def on_signal(number: int, _: object) -> None:
        if not heard:
            heard.append(number)
            threading.Timer(
                _SECONDS_TO_WIND_DOWN, _end, [number]
            ).start()  # a thread may be deep in a picture
            raise KeyboardInterrupt

    may_listen = threading.current_thread() is threading.main_thread()
    heeded = [number for number in _SIGNALS if may_listen and signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, on_signal) for number in heeded}
    try:
        yield
    finally:
        if heard:
            _end(heard[0])
        for number, handler in before.items():
            signal.signal(number, handler)


def _end(signal_number: int) -> NoReturn:
    """Python's own exit would wait for every thread."""
    try:
        abandon_drafts()
        if os.isatty(2):
            os.write(2, b"\x1b[?25h")  # the progress bar hides the cursor
    finally:
        os._exit(128 + signal_number)
