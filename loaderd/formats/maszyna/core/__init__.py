"""The per-token loops. All of them run without the GIL.

Cython takes the GIL on every return from a function with a `with gil` block or a `raise` in it. So
whatever needs Python stands in a function of its own, declared `with gil`.

text -> lexer -> compiler -> twin -> stream -> framing -> reader -> models, shapes -> layer
                                                              \\-> records -> joins, bindings
"""
