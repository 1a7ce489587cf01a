"""A store, and an owner's sums by group, between three processes with material made earlier."""

PROGRAM = """\
import cotally as mpc

TAX = mpc.Table({"id": mpc.Key(), "pay": mpc.Int(0, 5000)})
COHORT = mpc.Table({"id": mpc.Key()})
VISITS = mpc.Table({"ward": mpc.Int(0, 299)})
INPUTS = {
    "cohort": mpc.Input("a", COHORT),
    "tax": mpc.Input("b", TAX),
    "visits": mpc.Input("c", VISITS),
}


@mpc.program(inputs=INPUTS)
def job(cohort, tax, visits):
    return {"pay": cohort.merge(tax, on="id")["pay"].sum(), "wards": visits.groupby("ward").size()}
"""
FILES = {
    "a": ("cohort", "id", ["p7", "p999", "q"]),
    "b": ("tax", "id,pay", [f"p{n},{3 * n}" for n in range(1000)]),
    "c": ("visits", "ward", [str(n % 2 * 299) for n in range(2100)]),
}


def test_a_run_from_stock_on_two_threads(shell):
    shell.init(*FILES)
    shell.write("job.py", PROGRAM)
    sizes = [f"--size={name}={len(rows)}" for name, _, rows in FILES.values()]
    assert "publishes tax encrypted" in shell.text("plan", "job.py", *sizes)[0]
    preparing = [shell.start("prepare", *shell.party(x, "job.py", *sizes)[1:]) for x in FILES]
    for each in preparing:
        shell.finish(each)
    running = []
    for party, (name, header, rows) in FILES.items():
        own = f"--input={name}=" + shell.write(f"{name}.csv", "\n".join([header, *rows]))
        words = shell.party(party, "job.py", own, "--yes", "--json", "--threads=2")
        running.append(shell.start(*words))
    for result in map(shell.answer, running):
        assert result["outputs"] == {"pay": 3 * 1006, "wards": {"0": 1050, "299": 1050}}
        assert result["stats"]["bytes_sent"] < 2_000_000, "the stock was not used"
