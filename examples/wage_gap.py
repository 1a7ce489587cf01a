"""Three employers learn their joint wage gap by level. Small groups stay hidden.

cotally run examples/wage_gap.py \
    --input staff@bank=examples/data/wages/bank.csv \
    --input staff@mill=examples/data/wages/mill.csv \
    --input staff@port=examples/data/wages/port.csv
"""

import cotally as mpc

STAFF = mpc.Table(
    {
        "gender": mpc.Category(["F", "M"]),
        "level": mpc.Category(["junior", "senior", "lead"]),
        "pay": mpc.Int(0, 1_000_000),
    }
)
FEWEST = 5


@mpc.program(inputs={"staff": mpc.Input(["bank", "mill", "port"], STAFF)})
def wage_gap(staff):
    pay = staff.groupby(["level", "gender"], observed=False)["pay"]
    means = pay.mean().round().where(pay.count() >= FEWEST).unstack()
    return {"pay": means.assign(gap_percent=(100 * (1 - means["F"] / means["M"])).round(1))}
