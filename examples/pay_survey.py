"""Employers send their payrolls to a city and a university, who learn only the mean pay by gender.

cotally simulate examples/pay_survey.py --input staff=examples/data/wages
"""

import cotally as mpc

STAFF = mpc.Table({"gender": mpc.Category(["F", "M"]), "pay": mpc.Int(0, 1_000_000)})


@mpc.program(parties=["city", "university"], inputs={"staff": mpc.Input(mpc.CLIENTS, STAFF)})
def pay_survey(staff):
    pay = staff.groupby("gender", observed=False)["pay"]
    return {"mean_pay": pay.mean().round().where(pay.count() >= 5)}
