def share(cents: int, percent: int) -> int:
    """Rounds half a cent up."""
    return (cents * percent + 50) // 100


def spell(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"
