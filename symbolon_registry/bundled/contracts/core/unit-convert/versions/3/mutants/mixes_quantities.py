"""a mass converts to a length through the base units"""

from fractions import Fraction

INCH, POUND = Fraction("0.0254"), Fraction("0.45359237")
# For each unit: its quantity, its size in the base unit, and how far its zero lies above the base's.
UNITS = {
    "m": ("length", 1, 0),
    "km": ("length", 1000, 0),
    "cm": ("length", Fraction(1, 100), 0),
    "mm": ("length", Fraction(1, 1000), 0),
    "in": ("length", INCH, 0),
    "ft": ("length", 12 * INCH, 0),
    "mi": ("length", 5280 * 12 * INCH, 0),
    "kg": ("mass", 1, 0),
    "g": ("mass", Fraction(1, 1000), 0),
    "lb": ("mass", POUND, 0),
    "oz": ("mass", POUND / 16, 0),
    "K": ("temperature", 1, 0),
    "C": ("temperature", 1, Fraction("273.15")),
    "F": ("temperature", Fraction(5, 9), Fraction("459.67")),
}


def unit(symbol):
    if symbol not in UNITS:
        raise ValueError(f"{symbol!r} is not a known unit")
    return UNITS[symbol]


def run(request):
    quantity, size, zero = unit(request["from_unit"])
    to_quantity, to_size, to_zero = unit(request["to_unit"])
    base = (Fraction(str(request["value"])) + zero) * size
    if quantity == "temperature" and base < 0:
        raise ValueError("below absolute zero")
    return {"value": float(base / to_size - to_zero)}
