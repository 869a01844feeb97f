"""How the benchmarks print their tables and targets."""


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def meets_target(what: str, value: float, bound: float, is_most: bool = False, unit: str = "%") -> bool:
    is_met = value <= bound if is_most else value >= bound
    verdict = "met" if is_met else "MISSED"
    print(f"{what}: {value:.4g}{unit} (target at {'most' if is_most else 'least'} {bound}{unit}: {verdict})")
    return is_met
