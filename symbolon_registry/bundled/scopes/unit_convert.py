ABSOLUTE_ZERO = {"K": 0, "C": -273.15, "F": -459.67}
DEGREE = {"K": 1, "C": 1, "F": 5 / 9}


def in_scope(request):
    """Rule 4 allows more than a relative tolerance does: near a scale's zero, and where floats underflow."""
    value, source, target = request["value"], request["from_unit"], request["to_unit"]
    if source not in DEGREE or target not in DEGREE:
        return value == 0 or abs(value) > 1e-290
    kelvin = (value - ABSOLUTE_ZERO[source]) * DEGREE[source]
    return kelvin < 0 or abs(kelvin / DEGREE[target] + ABSOLUTE_ZERO[target]) >= 1
