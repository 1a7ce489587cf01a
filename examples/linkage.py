"""A ministry and a tax office learn earnings by degree. Neither learns whom they have in common.

cotally run examples/linkage.py \
    --input study=examples/data/linkage/study.csv \
    --input tax=examples/data/linkage/tax.csv
"""

import cotally as mpc

STUDY = mpc.Table({"person": mpc.Key(), "degree": mpc.Category(["none", "bachelor", "master"])})
TAX = mpc.Table({"person": mpc.Key(), "income": mpc.Int(0, 1_000_000)})
FEWEST = 5


@mpc.program(inputs={"study": mpc.Input("ministry", STUDY), "tax": mpc.Input("tax_office", TAX)})
def earnings(study, tax):
    yearly = tax.groupby("person", as_index=False)["income"].sum()
    income = study.merge(yearly, on="person").groupby("degree", observed=False)["income"]
    return {"mean": income.mean().round().where(income.count() >= FEWEST)}
