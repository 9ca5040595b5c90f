class Twin:
    includes: tuple[str, ...]
    size: int
    def __init__(self, payload: memoryview) -> None: ...
