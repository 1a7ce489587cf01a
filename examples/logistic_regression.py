"""A bank and a tax office model defaults on loans. Each has its own columns on the same people.

cotally run examples/logistic_regression.py \
    --input income=examples/data/loans/tax_office.csv:income \
    --input debt=examples/data/loans/bank.csv:debt \
    --input defaulted=examples/data/loans/bank.csv:defaulted
"""

import pandas as pd

import cotally as mpc

THOUSANDS = mpc.Real(0, 500, decimals=1)


@mpc.program(
    inputs={
        "income": mpc.Input("tax_office", THOUSANDS, shape=(None,)),
        "debt": mpc.Input("bank", THOUSANDS, shape=(None,)),
        "defaulted": mpc.Input("bank", mpc.Int(0, 1), shape=(None,)),
    }
)
def defaults(income, debt, defaulted):
    loans = pd.DataFrame({"income": income, "debt": debt, "defaulted": defaulted})
    return {"fit": mpc.stats.glm("defaulted ~ income + debt", loans, "binomial")}
