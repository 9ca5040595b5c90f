"""The grammar table as C structures, which `records.pyx` follows without the GIL."""

cimport cython

from loaderd.formats.maszyna.core.tokens import keyword_for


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

    cdef Rule* flatten(self, rules) except NULL:
        cdef bytearray room = bytearray(sizeof(Rule) * len(rules) + 1)
        cdef Rule* flat = <Rule*><char*>room
        cdef bytes word, packed
        cdef Py_ssize_t index
        for index, rule in enumerate(rules):
            word, packed = rule.word.encode(), rule.packed
            if not NOWHERE <= rule.index < MAX_FIELDS:
                raise ValueError("a record has too many fields")
            self.kept += word, packed, rule.function
            flat[index] = Rule(
                rule.op, rule.flags, rule.index, Text(word, len(word)), Text(packed, len(packed)),
                rule.low, rule.high, self.flatten(rule.children), len(rule.children),
                <PyObject*>rule.function,
            )
        self.kept.append(room)
        return flat
