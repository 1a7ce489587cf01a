"""Two landlords fit one model of rent to the flats of both. Neither sees the other's rows.

cotally run examples/linear_regression.py \
    --input flats@harbour=examples/data/rents/harbour.csv \
    --input flats@hillside=examples/data/rents/hillside.csv
"""

import cotally as mpc

FLAT = {
    "rent": mpc.Int(0, 10_000),
    "area": mpc.Real(0, 500, decimals=1),
    "built": mpc.Int(1800, 2100),
    "distance": mpc.Real(0, 100, decimals=1),
}


@mpc.program(inputs={"flats": mpc.Input(["harbour", "hillside"], mpc.Table(FLAT))})
def rents(flats):
    return {"fit": mpc.stats.glm("rent ~ area + built + distance", flats)}
