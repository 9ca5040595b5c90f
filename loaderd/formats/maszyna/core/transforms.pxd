cimport cython
from libc.stdint cimport int32_t, uint32_t

from loaderd.formats.maszyna.core.stream cimport TokenStream
from loaderd.formats.maszyna.core.tokens cimport K_ENDORIGIN, K_ENDSCALE, K_ORIGIN, K_SCALE, Token
from loaderd.scene.buffers cimport Buffer


cdef struct Vector:
    double x
    double y
    double z


cdef enum:
    ORIGINS
    SCALES
    GROUPS
    STACK_COUNT


@cython.final
cdef class Transforms:
    cdef Buffer stacks[STACK_COUNT]
    cdef Vector origin, scale, rotation
    cdef Token rotated_by  # its frame is -1 once it can no longer leak
    cdef bint turned       # whether the sines and cosines belong to `rotation`
    cdef Vector sine, cosine

    cdef int apply(self, TokenStream stream, const Token* directive, Vector value) except -1 nogil
    cdef int report_leaks(self, TokenStream stream) except -1 nogil
    cdef bint is_at_rest(self) noexcept nogil
    cdef void read_tops(self) noexcept nogil
    cdef void turn(self) noexcept nogil
    cdef bytes save(self)
    cdef int restore(self, bytes state) except -1


cdef inline int stack_of(int keyword) noexcept nogil:
    if keyword in (K_ORIGIN, K_ENDORIGIN):
        return ORIGINS
    return SCALES if keyword in (K_SCALE, K_ENDSCALE) else GROUPS


cdef inline Vector offset(Transforms self, Vector point) noexcept nogil:
    """Tracks, traction and `putvalues` take the origin alone."""
    return Vector(point.x + self.origin.x, point.y + self.origin.y, point.z + self.origin.z)


cdef inline Vector placed(Transforms self, Vector point) noexcept nogil:
    """Models and other single points take the yaw, the scale and the origin."""
    if self.rotation.y != 0 and (point.x != 0 or point.z != 0):
        if not self.turned:
            self.turn()
        point = about_y(self, point)
    return offset(self, Vector(point.x * self.scale.x, point.y * self.scale.y, point.z * self.scale.z))


cdef inline Vector rotated(Transforms self, Vector v) noexcept nogil:
    """Vertices and normals take every angle: z, then x, then y."""
    if self.rotation.x == 0 and self.rotation.y == 0 and self.rotation.z == 0:
        return v
    if not self.turned:
        self.turn()
    v = Vector(v.x * self.cosine.z - v.y * self.sine.z, v.x * self.sine.z + v.y * self.cosine.z, v.z)
    v = Vector(v.x, v.y * self.cosine.x - v.z * self.sine.x, v.y * self.sine.x + v.z * self.cosine.x)
    return about_y(self, v)


cdef inline Vector about_y(Transforms self, Vector v) noexcept nogil:
    return Vector(v.x * self.cosine.y + v.z * self.sine.y, v.y, v.z * self.cosine.y - v.x * self.sine.y)
