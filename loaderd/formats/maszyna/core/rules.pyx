"""The grammar table as C structures, which `records.pyx` follows without the GIL."""

cimport cython

from loaderd.scene.buffers cimport PADDED_SIZE

from loaderd.formats.maszyna.core.tokens import keyword_for
from loaderd.scene.records import pack


@cython.final
cdef class Grammar:
    def __init__(self, record_types):
        """A record's kind and its class are stored as indexes into `kinds` and `record_types`."""
        self.kept = []
        self.record_types = list(record_types)
        self.kinds = list(dict.fromkeys([each.__struct_config__.tag for each in self.record_types]))
        if len(self.record_types) > 256:
            raise ValueError("there are too many record types")

    def add(self, str header, str type, rule, marks, on_unclosed, record_type):
        """`header` is "node" or "event". The node `model` gives the anchor of a named model."""
        cdef Form form = self.form_of(rule, marks, on_unclosed, record_type)
        if type == "model":
            self.anchor = form
        elif header == "node":
            self.nodes[<uint8_t>keyword_for(type)] = form
        else:
            self.events[<uint8_t>keyword_for(type)] = form

    cdef Form form_of(self, rule, marks, on_unclosed, record_type) except *:
        self.kept.append(on_unclosed)
        return Form(
            self.flatten([rule]),
            self.flatten([marks]),
            <PyObject*>on_unclosed,
            self.kinds.index(record_type.__struct_config__.tag),
            self.record_types.index(record_type),
        )

    cdef Text padded(self, bytes text) except *:
        cdef bytes kept = text + bytes(PADDED_SIZE)
        self.kept.append(kept)
        return Text(kept, len(text))

    cdef Rule* flatten(self, rules) except NULL:
        cdef bytearray room = bytearray(sizeof(Rule) * len(rules) + 1)
        cdef Rule* flat = <Rule*><char*>room
        cdef bytes word, packed
        cdef Py_ssize_t index
        for index, rule in enumerate(rules):
            word, packed = pack(rule.word) if rule.op == Op.KEY else rule.word.encode(), rule.packed
            if not NOWHERE <= rule.index < MAX_FIELDS:
                raise ValueError("a record has too many fields")
            self.kept.append(rule.function)
            flat[index] = Rule(
                rule.op, rule.flags, rule.index, self.padded(word), self.padded(packed),
                rule.low, rule.high, self.flatten(rule.children), len(rule.children),
                <PyObject*>rule.function,
            )
        self.kept.append(room)
        return flat
