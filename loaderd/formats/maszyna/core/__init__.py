"""The per-token loops. All of them run without the GIL.

text -> lexer -> compiler -> twin -> stream -> framing -> reader -> models, shapes
                                                              \\-> statements, for Python
"""
