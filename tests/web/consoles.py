"""Studies for the console's tests. Their data is made up, and their labels try to be markup."""

import cotally as mpc

MARKUP, FORMULA = "<img src=x onerror=alert(1)>", "=1+$2$"
STAFF = mpc.Table({"grade": mpc.Category([MARKUP, FORMULA]), "pay": mpc.Int(0, 500_000)})
POLICY = """
[inputs.staff]
source = "staff.csv"
min_group = 2
columns = { grade = "group", pay = "aggregate" }
"""


def give_data(folder, pay):
    (folder / "policy.toml").write_text(POLICY)
    rows = [f"{grade},{pay + more}" for grade, more in ((MARKUP, 0), (FORMULA, 7)) * 2]
    (folder / "staff.csv").write_text("\n".join(["grade,pay", *rows]))


def wages(path, name="wages"):
    staff, times = mpc.Input(["north", "south"], STAFF), mpc.Param(mpc.Int(1, 9), default=1)

    def total(staff, times):
        return {"total": staff.groupby("grade", observed=False)["pay"].sum() * times}

    total.__name__ = name
    mpc.program(inputs={"staff": staff, "times": times})(total).save(path)
    return path


def prying(path):
    @mpc.program(inputs={"staff": mpc.Input(["north", "south"], STAFF)})
    def salaries(staff):
        return {"pay": mpc.to("north", staff["pay"])}

    salaries.save(path)
    return path
