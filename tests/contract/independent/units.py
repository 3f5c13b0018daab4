"""core/unit-convert from its description alone, in ordinary floating point."""

INCH, POUND = 0.0254, 0.45359237
LENGTHS = {"m": 1, "km": 1000, "cm": 0.01, "mm": 0.001, "in": INCH, "ft": 12 * INCH, "mi": 63360 * INCH}
MASSES = {"kg": 1, "g": 0.001, "lb": POUND, "oz": POUND / 16}
ABSOLUTE_ZERO = {"K": 0, "C": -273.15, "F": -459.67}
DEGREE = {"K": 1, "C": 1, "F": 5 / 9}
FREEZING = {"K": 273.15, "C": 0, "F": 32}


def run(request):
    value, source, target = request["value"], request["from_unit"], request["to_unit"]
    for sizes in (LENGTHS, MASSES):
        if source in sizes and target in sizes:
            return {"value": value * sizes[source] / sizes[target]}
    if source not in DEGREE or target not in DEGREE or value < ABSOLUTE_ZERO[source]:
        raise ValueError("no such conversion")
    return {"value": (value - FREEZING[source]) * DEGREE[source] / DEGREE[target] + FREEZING[target]}
