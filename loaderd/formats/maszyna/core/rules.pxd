cimport cython
from cpython.ref cimport PyObject
from libc.stdint cimport uint8_t

from loaderd.formats.maszyna.core.tokens cimport MAX_KEYWORDS


# What a rule does. grammar/rules.py has a function for each, which says more.
cpdef enum Op:
    SEQUENCE, CHOICE, CASE, REPEAT, TUPLE, RECORD, KEY
    CONSTANT, FUNCTION, UNUSUAL_RECORD
    NUMBER_FIELD, INTEGER, WORD, TEXT, MATERIAL, REFERENCE, PHRASE, TARGETS, TARGET_IDS
    OFFSET_POINT, PLACED_POINT, MODEL_POSITION, PATH, SAG, SPANS


cpdef enum Flag:
    APPENDS = 1    # its value is one more item of a list
    ANY_CASE = 2   # it lower-cases quoted letters too
    UNCHECKED = 4  # a reference to something that need not be defined
    MARKS = 8      # a key that puts its record among a group's marked ones
    ON_RAILS = 16
    CROSSING = 32


cpdef enum Target:
    ENCLOSING = -1  # the value that is being written
    NOWHERE = -2

    MAX_FIELDS = 64  # of a record, together with those of the records that are open within it


cdef struct Text:
    const char* start
    size_t size


cdef struct Rule:
    uint8_t op
    uint8_t flags
    int field  # its index in the record, or a Target
    Text word  # packed, if it is a key
    Text packed
    double low
    double high
    const Rule* children
    int child_count
    PyObject* function


cdef struct Form:
    const Rule* rule  # NULL if Python reads such a statement
    const Rule* marks  # its children's words make a record unusual, if its name holds one
    PyObject* on_unclosed
    int kind
    int record_type


@cython.final
cdef class Grammar:
    cdef Form nodes[MAX_KEYWORDS]   # by the keyword of the type
    cdef Form events[MAX_KEYWORDS]
    cdef Form anchor
    cdef list kept  # all that the rules point to
    cdef readonly list kinds, record_types

    cdef Text padded(self, bytes text) except *
    cdef Rule* flatten(self, rules) except NULL
    cdef Form form_of(self, rule, marks, on_unclosed, record_type) except *
