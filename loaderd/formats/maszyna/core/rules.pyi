from enum import IntEnum

from loaderd.scene.records import Record

class Op(IntEnum):
    SEQUENCE = 0
    CHOICE = 1
    CASE = 2
    REPEAT = 3
    TUPLE = 4
    RECORD = 5
    KEY = 6
    CONSTANT = 7
    FUNCTION = 8
    UNUSUAL_RECORD = 9
    NUMBER_FIELD = 10
    INTEGER = 11
    WORD = 12
    TEXT = 13
    MATERIAL = 14
    REFERENCE = 15
    PHRASE = 16
    TARGETS = 17
    TARGET_IDS = 18
    OFFSET_POINT = 19
    PLACED_POINT = 20
    MODEL_POSITION = 21
    PATH = 22
    SAG = 23
    SPANS = 24

class Flag(IntEnum):
    APPENDS = 1
    ANY_CASE = 2
    UNCHECKED = 4
    MARKS = 8
    ON_RAILS = 16
    CROSSING = 32

class Target(IntEnum):
    ENCLOSING = -1
    NOWHERE = -2

class Grammar:
    kinds: list[str]
    record_types: list[type[Record]]
    def __init__(self, record_types: list[type[Record]]) -> None: ...
    def add(
        self, header: str, type: str, rule: object, marks: object, on_unclosed: object, record_type: object
    ) -> None: ...
