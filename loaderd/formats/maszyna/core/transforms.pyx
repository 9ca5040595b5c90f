"""`origin`, `rotate`, `scale` and `group`: the state that both passes keep, and that leaks across files."""

cimport cython
from libc.math cimport M_PI, cos, sin
from libc.string cimport memcmp, memcpy

from loaderd.formats.maszyna.core.stream cimport Frame, frame_at, source_at
from loaderd.formats.maszyna.core.tokens cimport (
    K_ENDGROUP, K_ENDORIGIN, K_ENDSCALE, K_ORIGIN, K_ROTATE, K_SCALE, Token,
)
from loaderd.scene.buffers cimport append, as_bytes, claim, release

cdef size_t MAX_NESTING = 10_000


cdef struct Level:
    Vector value
    Token opened_by  # its frame is -1 if it was opened elsewhere, or is known to leak


@cython.final
cdef class Transforms:
    def __cinit__(self):
        self.rotated_by.frame = -1
        self.read_tops()

    def __dealloc__(self):
        cdef int index
        for index in range(STACK_COUNT):
            release(self.stacks + index)

    cdef int apply(self, TokenStream stream, const Token* directive, Vector value) except -1 nogil:
        cdef int keyword = directive.keyword
        cdef Level* level
        if keyword == K_ROTATE:
            self.rotation = Vector(<float>value.x, <float>value.y, <float>value.z)
            self.rotated_by = opener(directive)
            self.turned = False
            return 0

        cdef Buffer* stack = self.stacks + stack_of(keyword)
        if keyword in (K_ENDORIGIN, K_ENDSCALE, K_ENDGROUP):
            if stack.size == 0:
                return stream.report("unmatched-end", directive, directive)
            stack.size -= sizeof(Level)
        elif stack.size == MAX_NESTING * sizeof(Level):
            return stream.report("nesting-depth", directive, directive)
        else:
            if keyword == K_ORIGIN:
                value = offset(self, value)
            elif keyword == K_SCALE:
                if min(value.x, value.y, value.z) <= 0:
                    stream.report("bad-scale", directive, directive)
                    value = Vector(1, 1, 1)
                value = Vector(
                    <float>(<float>value.x * self.scale.x),
                    <float>(<float>value.y * self.scale.y),
                    <float>(<float>value.z * self.scale.z),
                )
            level = <Level*>claim(stack, sizeof(Level))
            level.value = value
            level.opened_by = opener(directive)
        self.read_tops()
        return 0

    cdef int report_leaks(self, TokenStream stream) except -1 nogil:
        """Report what the file that has just ended leaves open."""
        cdef int32_t index = stream.cursor.frame
        cdef Frame* frame = frame_at(stream, index)
        cdef Token* opened_by
        cdef Py_ssize_t stack, level
        for stack in range(STACK_COUNT):
            for level in range(self.stacks[stack].size // sizeof(Level) - 1, -1, -1):
                opened_by = &(<Level*>self.stacks[stack].data)[level].opened_by
                if opened_by.frame < index:
                    break
                if opened_by.frame == index:
                    stream.report("left-open", opened_by, opened_by)
                opened_by.frame = -1
        if self.rotated_by.frame >= index:
            if self.rotated_by.frame == index and (self.rotation.x or self.rotation.y or self.rotation.z):
                if frame.parameter_count or source_at(stream, frame.source).is_template:
                    stream.report("rotate-leak", &self.rotated_by, &self.rotated_by)
            self.rotated_by.frame = -1
        return 0

    cdef bint is_at_rest(self) noexcept nogil:
        """Tell whether a file that undoes its own transforms would leave these as they are."""
        cdef Vector unrotated = Vector(0, 0, 0)
        cdef size_t depth = self.stacks[ORIGINS].size + self.stacks[SCALES].size + self.stacks[GROUPS].size
        cdef bint is_shallow = depth < MAX_NESTING // 2 * sizeof(Level)
        return is_shallow and not memcmp(&self.rotation, &unrotated, sizeof(Vector))

    cdef void read_tops(self) noexcept nogil:
        self.origin = top_of(self.stacks + ORIGINS, 0)
        self.scale = top_of(self.stacks + SCALES, 1)

    cdef void turn(self) noexcept nogil:
        self.sine.x, self.cosine.x = sine_and_cosine(self.rotation.x)
        self.sine.y, self.cosine.y = sine_and_cosine(self.rotation.y)
        self.sine.z, self.cosine.z = sine_and_cosine(self.rotation.z)
        self.turned = True

    cdef bytes save(self):
        """Return the state: the rotation, then each stack's depth and values."""
        cdef Buffer state = Buffer(NULL, 0, 0)
        cdef size_t depth, level
        cdef int stack
        try:
            append(&state, &self.rotation, sizeof(Vector))
            for stack in range(STACK_COUNT):
                depth = self.stacks[stack].size // sizeof(Level)
                append(&state, &depth, sizeof(depth))
                for level in range(depth):
                    append(&state, &(<Level*>self.stacks[stack].data)[level].value, sizeof(Vector))
            return as_bytes(&state)
        finally:
            release(&state)

    cdef int restore(self, bytes state) except -1:
        """Take the state that `save` gave. Levels that stay as they are keep their opener."""
        cdef const char* at = state
        cdef const char* end = at + len(state)
        cdef size_t depth = 0, index, kept
        cdef int stack
        cdef Level* level
        cdef Vector value = self.rotation
        at = take(at, end, &self.rotation, sizeof(Vector))
        if memcmp(&value, &self.rotation, sizeof(Vector)):
            self.rotated_by.frame, self.turned = -1, False
        for stack in range(STACK_COUNT):
            at = take(at, end, &depth, sizeof(depth))
            kept, self.stacks[stack].size = self.stacks[stack].size // sizeof(Level), 0
            for index in range(depth):
                at = take(at, end, &value, sizeof(Vector))
                level = <Level*>claim(self.stacks + stack, sizeof(Level))
                if index >= kept or memcmp(&level.value, &value, sizeof(Vector)):
                    level.value = value
                    level.opened_by.frame = -1
        self.read_tops()
        return 0


cdef inline Token opener(const Token* directive) noexcept nogil:
    """Return a copy of a directive that does not point to its text, which may be gone when it is reported."""
    return Token(0, NULL, 0, directive.line, directive.frame, directive.keyword, 0, 0, 0)


cdef inline Vector top_of(const Buffer* stack, double default) noexcept nogil:
    return (<Level*>(stack.data + stack.size) - 1).value if stack.size else Vector(default, default, default)


cdef inline (double, double) sine_and_cosine(double degrees) noexcept nogil:
    if degrees == 0:
        return 0.0, 1.0
    return sin(degrees * (M_PI / 180)), cos(degrees * (M_PI / 180))


cdef const char* take(const char* at, const char* end, void* target, size_t size) except NULL:
    if end - at < <Py_ssize_t>size:
        raise ValueError("the state is cut off")
    memcpy(target, at, size)
    return at + size
