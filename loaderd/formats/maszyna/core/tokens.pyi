from enum import IntEnum

class Role(IntEnum):
    NODE_TYPE = 1
    EVENT_TYPE = 2
    ENDS_NODE = 4
    STARTS_STATEMENT = 8
    ENDS_BLOCK = 16

def keyword_for(word: str) -> int: ...
def define_keyword(
    word: str, roles: int = 0, terminator: str = "", fields: int = 0, words: int = 0, texts_after: int = 0
) -> None: ...
def syntax_table() -> bytes: ...
