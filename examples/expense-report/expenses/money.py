import re
from decimal import Decimal


def cents(text: str) -> int:
    if not re.fullmatch(r"-?\d+(\.\d{1,2})?", text):
        raise ValueError(f"{text} is not an amount")
    return int(Decimal(text) * 100)
