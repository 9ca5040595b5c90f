"""The two ways in which a benchmark ends without all its figures."""


class WrongResult(Exception):
    """What loaderd gave breaks the contract or differs from the answer key."""


class Skipped(Exception):
    """An input is absent."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise WrongResult(f"{what}: {found}, expected {wanted}")
