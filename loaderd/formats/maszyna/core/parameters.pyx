"""Puts an include's parameters in the place of (p1), (p2) and so on."""

from libc.string cimport memchr, memcmp, memcpy

from loaderd.formats.maszyna.core.frames cimport Frame, frame_at
from loaderd.formats.maszyna.core.tokens cimport *


cdef int substitute(Frames frames, Token* token, bint keeps_case) except -1 nogil:
    cdef Frame* frame = frame_at(frames, token.frame)
    if frame.parameter_count == 0:
        return 0
    cdef const Token* parameters = tokens_in(&frames.arguments) + frame.first_parameter
    cdef uint32_t line = token.line
    cdef int32_t frame_index = token.frame
    if 0 < token.parameter <= frame.parameter_count and not parameters[token.parameter - 1].flags & CAPITALS:
        token[0] = parameters[token.parameter - 1]
        token.line, token.frame = line, frame_index
        return 0

    cdef size_t size = fill_in(frames, token, parameters, frame.parameter_count, keeps_case, NULL, NULL)
    if size > MAX_TOKEN_SIZE:
        frames.refuse("parameters make a word longer than the limit of 65,535 bytes")
    frames.spend(size)
    cdef char* text = frames.claim_text(2 * size + 1)
    fill_in(frames, token, parameters, frame.parameter_count, keeps_case, text, text + size + 1)
    describe(token, text, size, memcmp(text, text + size + 1, size) != 0)
    return 0


cdef Py_ssize_t fill_in(
    Frames frames, const Token* token, const Token* parameters, size_t count, bint keeps_case,
    char* text, char* folded
) except -1 nogil:
    """Write both spellings of a token with its placeholders filled in, or with NULL only measure them."""
    cdef char room[SHORT_SIZE]
    cdef size_t at = 0, size = 0, piece_size = 0, number, index
    cdef const char* token_folded = spell(token, True, room, &piece_size)
    cdef const char* searched = token.text if keeps_case else token_folded
    cdef const char* piece
    cdef const char* close = token.text
    while at < token.size:
        piece = NULL
        if close and searched[at] == c'(' and at + 1 < token.size and searched[at + 1] == c'p':
            piece = close = <const char*>memchr(searched + at, c')', token.size - at)
        if piece == NULL:
            if text:
                text[size], folded[size] = token.text[at], token_folded[at]
            at, size = at + 1, size + 1
            continue

        number = 0
        at += 2
        while is_digit(searched[at]) and number <= count:
            number = number * 10 + (searched[at] - c'0')
            at += 1
        at = close - searched + 1
        if 0 < number <= count:
            piece = spell(parameters + number - 1, False, room, &piece_size)
        else:
            piece, piece_size = "none", 4
            if text:
                frames.report("missing-parameter", token, token)
        if text:
            memcpy(text + size, piece, piece_size)
            for index in range(piece_size):
                folded[size + index] = lower(piece[index])
        size += piece_size
    return size
