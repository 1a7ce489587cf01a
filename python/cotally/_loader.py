"""Loads the engine on a thread that lasts.

Its allocator keeps pointers into the thread that loaded it, so the process would crash once that
thread had ended.
"""

import threading
from importlib import import_module


def load_engine() -> None:
    if threading.current_thread() is threading.main_thread():
        import_module("cotally._engine")
        return
    from concurrent.futures import Future  # Late, to keep start-up short.

    loaded: Future[object] = Future()

    def load_and_stay() -> None:
        try:
            loaded.set_result(import_module("cotally._engine"))
        except BaseException as error:
            loaded.set_exception(error)
        else:
            threading.Event().wait()

    threading.Thread(target=load_and_stay, name="cotally-engine", daemon=True).start()
    loaded.result()
