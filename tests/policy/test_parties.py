"""Parties tell each other their smallest groups, and refuse before anyone is asked."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from policy.policed import NORTH, SOUTH, cells, linked, pooled, write_policy

import cotally as mpc
from cotally.options import Options
from cotally.party.handshake import Handshake
from cotally.party.policies import check_study


def mean(staff):
    return staff.groupby("gender")["pay"].mean()


def both(shell, programs):
    """Each party's result or error, and the plans that were shown."""
    shell.init("north", "south")
    write_policy(shell.folder / "north", "min_group = 5")
    plans = []

    def approve(plan):
        plans.append(plan)
        return True

    with ThreadPoolExecutor() as pool:
        running = [
            pool.submit(
                program.party,
                {"staff": rows},
                dir=shell.folder / name,
                peers=[shell.folder / other / f"{other}.card"],
                listen=shell.addresses[name],
                approve=approve,
            )
            for program, name, other, rows in zip(
                programs, ("north", "south"), ("south", "north"), (NORTH, SOUTH), strict=True
            )
        ]
        return [each.exception() or each.result() for each in running], plans


def test_a_peer_without_a_policy_compiles_the_same_suppression(shell):
    pooled(mean).save(shell.folder / "mean.study")
    results, plans = both(shell, [mpc.load(shell.folder / "mean.study"), pooled(mean)])
    assert [cells(x["z"]) for x in results] == [{"F": 150, "M": None, "X": None}] * 2
    assert [plan.to_dict()["min_groups"] for plan in plans] == [{"staff": {"north": 5}}] * 2
    assert all("north needs 5 of its own rows of staff" in plan.summary() for plan in plans)
    record = json.loads((shell.folder / "north/runs.jsonl").read_text().splitlines()[-1])
    assert (record["min_groups"], len(record["policy"])) == ({"staff": {"north": 5}}, 64)


def test_a_peer_that_leaves_out_the_suppression_gets_nothing(shell, monkeypatch):
    monkeypatch.setattr(Handshake, "min_groups", lambda _: {})
    errors, plans = both(shell, [pooled(mean)] * 2)
    assert ([type(x) for x in errors], plans) == ([mpc.PeerError] * 2, [])


def test_a_refusal_comes_before_approval(shell):
    (north, south), plans = both(shell, [pooled(lambda x: x["pay"].max())] * 2)
    assert (north.exit_code, south.exit_code, plans) == (2, 3, [])
    assert "north/policy.toml refuses this program, by the rule inputs.staff.min_group" in str(
        north
    )
    assert "the policy.toml of north refuses" in str(south)


def test_a_malformed_policy_stops_the_command_before_it_connects(shell):
    shell.init("alice", "bob")
    shell.write("alice/policy.toml", "[inputs.a]\nusage = 'rows'")
    error = shell.refusal(*shell.party("alice", "gap.py", "--yes", "--input", "a=1"))
    assert "policy.toml cannot be used" in error


def test_a_study_can_be_checked_alone(tmp_path):
    write_policy(tmp_path, "min_group = 5")
    check_study(tmp_path, "north", pooled(mean)._declaration, Options.parse({}))
    with pytest.raises(mpc.ProgramError, match="min_group"):
        check_study(tmp_path, "north", pooled(lambda x: x.pay)._declaration, Options.parse({}))


@pytest.mark.parametrize(
    "announced",
    [
        None,
        {"staff": [5, []]},
        *({"tax": x} for x in (5, [5], [1, []], [True, []], [2**40, []], [5, "band"])),
        *({"tax": [5, labels]} for labels in (["pay"], [["band"]])),
    ],
)
def test_a_smallest_group_that_a_peer_cannot_have(announced):
    declaration = linked(lambda x, y: 0)._declaration
    handshake = Handshake(declaration, Options.parse({}))
    north, south = (handshake.greeting({slot: 3}) for slot in declaration.slots())
    handshake.read([north, json.dumps(json.loads(south) | {"min_groups": announced}).encode()])
    with pytest.raises(mpc.PeerError, match="south announced a min_group"):
        handshake.min_groups()
