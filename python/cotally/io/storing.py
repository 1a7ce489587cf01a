"""The only module that writes to the disk. A crash or an error never leaves a file cut short."""

import errno
import fcntl
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cotally.io import irreplaceable

_MOST_LINKS = 40


def write_whole(path: Path, data: bytes, *, private: bool = False, replace: bool = True) -> None:
    """Whatever happens, the file is as it was or complete. On return it is synced with its folder.

    A `private` file is for its owner alone. Any other keeps the permissions of the one that it
    replaces. A link is followed, and a pipe or device is written as it is. The `OSError` for a
    destination that `why_unwritable` refuses has that reason as its `strerror`.
    """
    with suppress(FileExistsError):  # That is decided at the last moment.
        _check(path, replace)
    if _is_stream(path):
        descriptor = _descriptor(path)
        # Opening /dev/stdout anew would empty the file that the shell appends to.
        with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
            stream.write(data)
        return
    target = Path(os.path.realpath(path))
    draft = target.parent / f".cotally-{os.urandom(8).hex()}.tmp"
    is_new = not os.path.exists(path)
    handle = os.open(
        draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if is_new and not private else 0o600
    )
    try:
        with open(handle, "wb") as file:
            if not is_new and not private:
                _copy_permissions(target, handle)
            file.write(data)
            file.flush()
            os.fsync(handle)
        if not _link(draft, target):
            try:
                _check(path, replace)
            except FileExistsError:
                # Parties that share a folder each write the same sealed file.
                if private or target.stat().st_size != len(data) or target.read_bytes() != data:
                    raise
            else:
                os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    _sync(target.parent)


def why_unwritable(path: Path, *, replace: bool = True) -> str | None:
    """Why `write_whole` would refuse, for use before the work that makes the data."""
    try:
        _check(path, replace)
    except OSError as error:
        return error.strerror
    return None


def free_bytes(folder: Path) -> int:
    disk = os.statvfs(folder)
    return disk.f_bavail * disk.f_frsize


def is_standard_output(path: Path) -> bool:
    return _descriptor(path) == 1


def append_line(path: Path, line: bytes) -> None:
    """Adds to a private log. A line that a crash cut short does not spoil the next."""
    with appending(path) as append:
        append(line)


@contextmanager
def appending(path: Path) -> Iterator[Callable[[bytes], None]]:
    """Gives a function like `append_line`. Nobody else appends until the block ends."""

    def append(line: bytes) -> None:
        size = os.fstat(file).st_size
        is_torn = size > 0 and os.pread(file, 1, size - 1) != b"\n"
        rest = b"\n" * is_torn + line + b"\n"
        while rest:
            rest = rest[os.write(file, rest) :]
        os.fsync(file)
        _sync(path.parent)

    make_folder(path.parent)
    file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
    try:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield append
    finally:
        os.close(file)


def make_folder(folder: Path) -> None:
    """Makes it and its parents, for their owner alone."""
    for each in reversed([folder, *folder.parents]):
        if not each.is_dir():
            each.mkdir(mode=0o700, exist_ok=True)
            _sync(each.parent)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits until no other process or thread is in such a block for this folder."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def try_lock(folder: Path, *, shared: bool = False) -> int | None:
    """A handle that holds the lock until every process has closed it, or None if it is taken."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(handle)
        return None
    return handle


def _check(path: Path, replace: bool) -> None:
    if _is_stream(path):
        return _check_stream(path)
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise OSError(errno.EISDIR, "it is a folder")
    if not target.parent.is_dir():
        raise OSError(errno.ENOENT, "it is in a folder that does not exist")
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise OSError(errno.EACCES, "it is in a folder that is not writable")
    if kept_for := irreplaceable.by_place(target):
        raise OSError(errno.EPERM, f"that place is kept for {kept_for}")
    if not target.exists():
        return None
    if kind := irreplaceable.by_content(target):
        raise OSError(errno.EEXIST, f"it holds {kind}, which cotally never replaces")
    if not replace and target.stat().st_size:
        raise OSError(errno.EEXIST, "it exists, and this replaces no file; choose another name")
    if not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "it is not writable")
    return None


def _check_stream(path: Path) -> None:
    descriptor = _descriptor(path)
    if descriptor is not None:
        is_writable = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY
        is_terminal = os.isatty(descriptor)
    elif path.is_char_device():
        with open(os.open(path, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK), "wb") as device:
            is_writable, is_terminal = True, device.isatty()
    else:
        is_writable, is_terminal = path.is_fifo() and os.access(path, os.W_OK), False
    if is_terminal:
        raise OSError(errno.EPERM, "it is a terminal, which could take the bytes for commands")
    if not is_writable:
        raise OSError(errno.EACCES, "it is not writable")


def _is_stream(path: Path) -> bool:
    if _descriptor(path) is not None:
        return True
    try:
        mode = path.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def _descriptor(path: Path) -> int | None:
    """The open file of this process that the path leads to, as /dev/stdout and /dev/fd/3 do."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not os.path.islink(path):
            break
        path = path.parent / path.readlink()
    return None


def _link(draft: Path, target: Path) -> bool:
    """Gives a new file its name in one step, which fails if another file has just taken it."""
    try:
        os.link(draft, target)
    except OSError:  # The name is taken, or this file system has no links.
        return False
    return True


def _copy_permissions(old: Path, new: int) -> None:
    status = old.stat()
    with suppress(OSError):
        os.fchown(new, -1, status.st_gid)
        os.fchown(new, status.st_uid, -1)
    if hasattr(os, "setxattr"):
        access_list = "system.posix_acl_access"
        with suppress(OSError):
            os.removexattr(new, access_list)  # The one that the folder gave it.
        with suppress(OSError):
            os.setxattr(new, access_list, os.getxattr(old, access_list))
    # What the old file's group could do must not pass to another group.
    kept = 0o777 if os.fstat(new).st_gid == status.st_gid else 0o707
    with suppress(PermissionError):  # Some file systems fix every file's mode.
        os.fchmod(new, status.st_mode & kept)


def _sync(folder: Path) -> None:
    try:
        handle = os.open(folder, os.O_RDONLY)
    except PermissionError:  # A drop box can be written but not opened.
        os.sync()
        return
    try:
        os.fsync(handle)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some network file systems cannot sync a folder.
            raise
    finally:
        os.close(handle)
