import csv
from pathlib import Path

from invoices.money import share

RATES = Path(__file__).parent.parent / "data" / "rates.csv"


def with_tax(cents: int, country: str) -> int:
    with RATES.open(newline="") as file:
        rates = {row["country"]: int(row["percent"]) for row in csv.DictReader(file)}
    return cents + share(cents, rates[country])
