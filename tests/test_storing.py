"""Every file is the old one or the whole new one, and some are never replaced."""

import ast
import os
import shutil
import stat
from pathlib import Path

import pytest

import cotally
from cotally.io.storing import why_unwritable, write_whole

STORED = Path(__file__).parent / "stored" / "1"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "out.csv").write_bytes(b"old")
    return path


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failure_leaves_the_old_file_and_nothing_else(old, monkeypatch, step, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(os, step, fail)
    with pytest.raises(error):
        write_whole(old, b"new")
    assert {path: path.read_bytes() for path in old.parent.iterdir()} == {old: b"old"}


def test_the_content_is_synced_before_its_name_and_the_folder_after(old, monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda handle: synced.append((os.fstat(handle).st_ino, old.read_bytes()))
    )
    write_whole(old, b"new")
    assert synced == [(old.stat().st_ino, b"old"), (old.parent.stat().st_ino, b"new")]


def test_permissions(old):
    old.chmod(0o640)
    write_whole(old, b"new")
    assert mode(old) == 0o640
    before = os.umask(0o002)
    try:
        write_whole(old.with_name("public"), b"new")
        write_whole(old.with_name("private"), b"new", private=True)
        write_whole(old, b"newer", private=True)
    finally:
        os.umask(before)
    modes = {path.name: mode(path) for path in old.parent.iterdir()}
    assert modes == {"public": 0o664, "private": 0o600, "out.csv": 0o600}


def test_a_link_stays_a_link(old):
    for name, target in [("link", old), ("dangling", old.with_name("new.csv"))]:
        (link := old.with_name(name)).symlink_to(target.name)
        write_whole(link, b"new")
        assert (link.is_symlink(), target.read_bytes()) == (True, b"new")
    (loop := old.with_name("loop")).symlink_to("loop")
    assert "symbolic links" in why_unwritable(loop)


def test_a_pipe_and_an_open_file_are_written_as_they_are(old):
    os.mkfifo(pipe := old.with_name("pipe"))
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(pipe, b"new")
        assert (reader.read(), pipe.is_fifo()) == (b"new", True)
    with old.open("ab") as log:
        write_whole(Path(f"/dev/fd/{log.fileno()}"), b", new")
    assert old.read_bytes() == b"old, new"


def test_a_terminal_takes_no_file(terminal):
    for name in (f"/dev/fd/{terminal.command_end}", os.ttyname(terminal.command_end)):
        assert "is a terminal" in why_unwritable(Path(name))


@pytest.mark.parametrize(
    ("pattern", "kind"),
    [
        ("a/private.key", "a private key"),
        ("a/sealing/*.key", "a sealing key"),
        ("mill.card", "a card"),
        ("otr-mimc.sealed", "sealed data"),
        ("inbox/mill.sub", "a submission"),
        ("a/stock/*.parcel", "stock"),
        ("a/stock/ledger.sqlite", "a database"),
    ],
)
def test_what_cannot_be_made_again_is_not_replaced_under_any_name(old, pattern, kind):
    old.write_bytes(content := next(STORED.glob(pattern)).read_bytes())
    (link := old.with_name("link")).symlink_to(old)
    assert f"it holds {kind}," in why_unwritable(link)
    with pytest.raises(FileExistsError):
        write_whole(link, b"new")
    assert old.read_bytes() == content


def test_nor_is_sealed_data_in_hex_or_a_moved_record(old):
    old.write_text((STORED / "otr-mimc.sealed").read_bytes().hex(" ").upper())
    assert "sealed data" in why_unwritable(old)
    inputs = {name: cotally.Input(name, cotally.Int(0, 1)) for name in "ab"}
    program = cotally.program(inputs)(lambda a, b: {"sum": a + b})
    program.run({"a": 1, "b": 1}, state=old.parent)
    shutil.move(old.parent / "a" / "runs.jsonl", old)
    assert "a record of runs" in why_unwritable(old)


@pytest.mark.parametrize("name", ["runs.jsonl", "stock/lock", "sealing/new.key"])
def test_a_partys_own_places_are_kept_free(tmp_path, name):
    (tmp_path / "private.key").touch()
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    with pytest.raises(PermissionError, match="kept for"):
        write_whole(path, b"new")
    assert not path.exists()


def test_a_file_that_appears_meanwhile_is_spared(tmp_path, monkeypatch):
    path = tmp_path / "box"
    monkeypatch.setattr(os, "fsync", lambda _: path.write_bytes(b"another's"))
    with pytest.raises(FileExistsError):
        write_whole(path, b"mine", replace=False)
    assert path.read_bytes() == b"another's"
    write_whole(path, b"another's", replace=False)


WRITERS = {
    *("write_text", "write_bytes", "touch", "mkdir", "makedirs", "tofile", "savetxt"),
    *("savez", "savez_compressed", "to_csv", "to_excel", "to_json", "to_parquet", "to_pickle"),
    *("save", "savefig", "dump", "fdopen", "FileIO", "FileHandler", "mkstemp", "copyfile"),
    *("NamedTemporaryFile", "os.open", "os.write", "os.replace", "os.rename", "os.link"),
}
# These write to memory, to a pipe or to the kernel.
HARMLESS = {
    "cli/outputs/formats.py": {"book.save(content", "np.save(stored"},
    "cli/outputs/plots.py": {"draw(name, value).savefig(image"},
    "cli/processes.py": {"open(pipe", "pickle.dump(report"},
    "cli/service/console/planner.py": {"Path('/proc/self/oom_score_adj').write_text('1000'"},
}


def writes(call):
    function = ast.unparse(call.func)
    name = function.rpartition(".")[2]
    if name in WRITERS or function in WRITERS or function.startswith("shutil."):
        return True
    given = [*call.args, *(each.value for each in call.keywords)]
    words = [str(each.value) for each in given if isinstance(each, ast.Constant)]
    return name == "open" and any(set("wax+") & set(w) and set(w) <= set("rwax+bt") for w in words)


def test_one_module_writes_every_file():
    package, found = Path(cotally.__file__).parent, {}
    for path in package.rglob("*.py"):
        calls = [node for node in ast.walk(ast.parse(path.read_text())) if type(node) is ast.Call]
        for call in filter(writes, calls):
            start = f"{ast.unparse(call.func)}({''.join(map(ast.unparse, call.args[:1]))}"
            found.setdefault(path.relative_to(package).as_posix(), set()).add(start)
    assert found.pop("io/storing.py")
    assert found == HARMLESS
