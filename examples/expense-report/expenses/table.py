from decimal import Decimal


def render(totals: dict[str, int]) -> str:
    return "\n".join(
        f"{category:<10}{Decimal(cents) / 100:>10.2f}" for category, cents in sorted(totals.items())
    )
