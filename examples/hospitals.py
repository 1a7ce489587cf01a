"""Three hospitals compare two treatments: a baseline table, survival curves and a Cox model.

cotally simulate examples/hospitals.py \
    --input patients@north=examples/data/hospitals/north.csv \
    --input patients@south=examples/data/hospitals/south.csv \
    --input patients@west=examples/data/hospitals/west.csv \
    --output baseline=baseline.csv --plot survival=survival.png --plot cox=cox.png
"""

import pandas as pd

import cotally as mpc

TREATMENTS = ["usual", "new"]
DAY = mpc.Date("2019-01-01", "2023-12-31")
PATIENTS = mpc.Table(
    {
        "treatment": mpc.Category(TREATMENTS),
        "age": mpc.Int(18, 110),
        "bmi": mpc.Real(10, 70, decimals=1, missing=True),
        "smoker": mpc.Category(["no", "yes"], missing=True),
        "started": DAY,
        "last_seen": DAY,
        "status": mpc.Category(["alive", "dead"]),
    }
)
TIMES = [182, 365, 730, 1095]
MODEL = "treatment + age + smoker"


@mpc.program(inputs={"patients": mpc.Input(["north", "south", "west"], PATIENTS)})
def hospitals(patients):
    rows = patients.assign(
        days=(patients["last_seen"] - patients["started"]).dt.days,
        died=patients["status"] == "dead",
    )
    rows = rows[rows["days"] >= 0]
    arms = rows.groupby("treatment", observed=False)

    def curve(treatment):
        arm = rows[rows["treatment"] == treatment]
        return mpc.stats.kaplan_meier(arm["days"], arm["died"], at=TIMES)

    return {
        "baseline": arms[["age", "bmi"]].describe().round(1).T,
        "smokers": pd.crosstab(rows["treatment"], rows["smoker"].fillna("unknown"), dropna=False),
        "survival": pd.DataFrame({name: curve(name) for name in TREATMENTS}).round(3),
        "logrank": mpc.stats.logrank(rows["days"], rows["died"], rows["treatment"]),
        "cox": mpc.stats.cox(MODEL, rows, duration="days", event="died").round(4),
    }
