"""Services fetch submissions and leave out a bad one, with nobody to help them."""

from collecting.surveys import Survey
from service.support import Consortium


def test_a_bad_submission_neither_halts_a_service_nor_counts_as_a_run(tmp_path):
    pair = Consortium(tmp_path)
    survey = Survey(tmp_path, ["north", "south"], saved_as=tmp_path / "survey.study")
    pair.shell.addresses = {name: x.card.address for name, x in survey.identities.items()}
    survey.send(["north"], "mill", "shop", "bank")
    survey.send(["north"], "port", limb=-1)
    try:
        for name in survey.parties:
            policy = '[inputs.pay]\nsource = "inbox"\nuse = "aggregate"\n'
            (tmp_path / name / "policy.toml").write_text(policy)
            pair.start(name, "--stock=0")
        pair.await_idle()
        digest = pair.approve("south", tmp_path / "survey.study", runs=2)["digest"]
        got = pair.request("north", tmp_path / "survey.study")
        assert got["outputs"] == {"total": 7}
        assert got["left_out"] == {"pay": ["port.sub, from port, is outside the declared range"]}
        pair.await_idle()
        assert [run["ending"] for run in pair.runs("south", digest)] == ["completed"]
        assert pair.runs_left("south", digest) == 1
    finally:
        pair.close()
