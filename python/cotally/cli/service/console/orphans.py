"""Ends a process when the one that started it is gone, however that ended."""

import os
import time
from threading import Thread

TICK_SECONDS = 0.1


def end_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(TICK_SECONDS)
        os._exit(0)

    Thread(target=watch, daemon=True).start()
