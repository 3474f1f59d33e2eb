"""This job's share of a step whose tests whittle deals, and the order in which it runs them.

Whose a test is depends on its id and the plan alone. So jobs that collect other tests, or the same
in another order, still agree on it.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, List, Set

    from whittle_plan import Plan

NEW_FILE = -1


def file_of(item: "Any") -> str:
    return str(item.nodeid).partition("::")[0]


def tests_of_others(plan: "Plan", items: "List[Any]", digest: "Callable[[str], str]") -> "Set[Any]":
    def is_own(item: "Any") -> bool:
        name = digest(str(item.nodeid))
        if name in plan.everywhere:
            return True
        if name not in plan.own and name not in plan.others:
            name = digest(file_of(item))
        return name in plan.own or (name not in plan.others and int(name, 16) % jobs == index)

    if not plan.share:
        return set()
    index, jobs = plan.share
    return {item for item in items if not is_own(item)}


def likeliest_first(
    plan: "Plan", items: "List[Any]", digest: "Callable[[str], str]"
) -> "List[Any]":
    """Whole files move, so that their fixtures are set up once."""
    if not plan.first and not plan.last:
        return items
    ranks = dict.fromkeys(plan.last, len(plan.first))
    ranks.update((name, rank) for rank, name in enumerate(plan.first))
    of_file: "Dict[str, int]" = {}
    latest = NEW_FILE
    for file in dict.fromkeys(map(file_of, items)):
        name = digest(file)
        rank = ranks.get(name, NEW_FILE)
        latest = max(latest, rank)
        of_file[file] = latest if name in plan.stay else rank
    return sorted(items, key=lambda item: of_file[file_of(item)])
