class Twin:
    includes: tuple[str, ...]
    lost_letters_line: int
    size: int
    def __init__(self, payload: memoryview) -> None: ...
