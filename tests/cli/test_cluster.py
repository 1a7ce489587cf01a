"""`prepare --ray`, on local Ray instances."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

# Without the second, Ray trades 127.0.0.1 for the machine's outer address.
LOCAL = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
CLUSTER = """\
import sys, tempfile, ray
with tempfile.TemporaryDirectory() as folder:
    context = ray.init(address="local", num_cpus=2, include_dashboard=False, _temp_dir=folder,
                       object_store_memory=80 << 20, _node_ip_address="127.0.0.1")
    print(context.address_info["gcs_address"], flush=True)
    sys.stdin.read()
    ray.shutdown()
"""
SIZES = "--size=x=3000", "--size=y=3000"


@contextlib.contextmanager
def cluster():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], **pipes) as head:
        address = head.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        yield address, head.pid


def serving_workers(ancestor):
    table = subprocess.check_output(["ps", "-eo", "pid=,ppid=,args="], text=True)
    rows = [line.split(None, 2) for line in table.splitlines()]
    parents = {int(pid): int(parent) for pid, parent, _ in rows}
    named = [int(pid) for pid, _, title in rows if title.startswith("ray::_Worker.serve")]
    return [pid for pid in named if parents.get(parents[pid]) == ancestor]


def prepare(shell, name, *words):
    return shell.start("prepare", *shell.party(name, "dot.py", "--json", *SIZES, *words)[1:])


def dot(shell, protocol):
    """Gives the bytes that Alice sent."""
    shell.write("v.csv", "v\n" + "7\n" * 3000)
    parties = [
        shell.start(*shell.party(name, "dot.py", f"--input={x}=v.csv", protocol, "--yes", "--json"))
        for name, x in (("alice", "x"), ("bob", "y"))
    ]
    answers = [shell.answer(party) for party in parties]
    assert [answer["outputs"] for answer in answers] == [{"dot": 49 * 3000}] * 2
    return answers[0]["stats"]["bytes_sent"]


def test_clusters_make_right_material_and_a_killed_worker_costs_the_key(shell, monkeypatch):
    for name, value in LOCAL.items():
        monkeypatch.setenv(name, value)
    shell.init("alice", "bob")
    lowgear, mascot = "--protocol=lowgear", "--protocol=mascot"
    with cluster() as (alices, head), cluster() as (bobs, _):
        places = {"alice": alices, "bob": bobs}
        for party in [prepare(shell, x, lowgear, "--runs=9", "--ray", places[x]) for x in places]:
            assert shell.answer(party)["keys"][0]["material"]["triples"] >= 9 * 3000
        assert dot(shell, lowgear) < 500_000

        def compare(command, name, *words):
            words = "gap.py", "--nonlinear=tinyot", "--json", *words
            return shell.start(command, *shell.party(name, *words)[1:])

        for party in [
            compare("prepare", x, lowgear, "--runs=3", "--ray", places[x]) for x in places
        ]:
            material = shell.answer(party)["keys"][0]["material"]
            assert [count for kind, count in material.items() if "kits" in kind] == [3]
        inputs = {"alice": "--input=a=9", "bob": "--input=b=4"}
        for party in [compare("party", x, lowgear, inputs[x], "--yes") for x in places]:
            answer = shell.answer(party)
            assert answer["outputs"]["richer"]
            assert answer["stats"]["bytes_sent"] < 20_000

        # Bob has no cluster this time, and needs none.
        def mixed(runs):
            both = mascot, f"--runs={runs}", "--threads=2"
            return prepare(shell, "alice", *both, "--ray", alices), prepare(shell, "bob", *both)

        for party in mixed(2):
            shell.finish(party)
        assert dot(shell, mascot) < 500_000

        parcels = set(Path(shell.folder).glob("alice/stock/*.parcel"))
        alice, bob = mixed(10_000)
        while not (set(Path(shell.folder).glob("alice/stock/*.parcel")) - parcels):
            assert alice.poll() is None
            time.sleep(0.1)
        os.kill(serving_workers(head)[0], signal.SIGKILL)
        assert "worker" in shell.finish(alice, code=3)[1]
        assert "alice" in shell.finish(bob, code=3)[1]
    for name in places:
        assert [key["protocol"] for key in shell.json("status", "--dir", name)["keys"]] == [
            "lowgear"
        ]
    assert dot(shell, mascot) > 500_000


def test_without_ray_the_extra_is_named(monkeypatch):
    from cotally import InputError
    from cotally.cli.cluster import workers_at

    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match="pip install ray"), workers_at("127.0.0.1:1", None):
        pass
