from invoices.money import spell


def line(item: str, cents: int) -> str:
    return f"{item:.<12}{spell(cents):.>8}"
