"""Markdown tables."""


def table(header: list[str], rows: list[list[str]]) -> str:
    """Nothing if there are no rows."""
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows]) if rows else ""


def figure(value: float, digits: int = 3) -> str:
    """With so many significant digits."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"
