"""System calls for many files at once. The GIL is given up for them all, and not once for each."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int64_t
from libc.string cimport memcmp, memcpy, strcmp, strrchr
from posix.fcntl cimport O_CLOEXEC, O_NOCTTY, O_NONBLOCK, O_RDONLY, open, openat
from posix.stat cimport S_ISREG, fstat, lstat, struct_stat
from posix.time cimport timespec
from posix.unistd cimport close, read


cdef extern from "loaderd/system/posix/batches.h" nogil:
    enum: FOLDER_ONLY, O_NOFOLLOW, PATH_MAX
    bint has_access_list(int descriptor)
    bint path_of(int descriptor, char* path)
    int futimens(int descriptor, const timespec* times)
    bytes PyUnicode_EncodeFSDefault(object name)


cdef struct File:
    const char* path
    struct_stat status  # Its mode is 0 once a call has failed.
    char* data
    bint has_access_list


cdef struct Folder:
    char path[PATH_MAX]
    size_t size  # of the path
    int descriptor


cdef class Batch:
    """Takes the stat data of some paths, without following them."""

    cdef list paths
    cdef bytearray memory
    cdef File* files
    cdef Py_ssize_t count

    def __cinit__(self, paths):
        cdef Py_ssize_t index
        self.paths = [PyUnicode_EncodeFSDefault(path) for path in paths]
        self.count = len(self.paths)
        self.memory = bytearray(self.count * sizeof(File))
        self.files = <File*><char*>self.memory
        for index in range(self.count):
            self.files[index].path = self.paths[index]
        with nogil:
            for index in range(self.count):
                if lstat(self.files[index].path, &self.files[index].status):
                    self.files[index].status.st_mode = 0


def statuses(paths):
    """Return each path's mode, size, inode and the times of its last write and change, or None."""
    cdef Batch batch = Batch(paths)
    cdef File file
    return [
        (
            file.status.st_mode, file.status.st_size, file.status.st_ino,
            nanoseconds(file.status.st_mtim), nanoseconds(file.status.st_ctim),
        ) if file.status.st_mode else None
        for file in batch.files[:batch.count]
    ]


def read_small(paths, int64_t most, bint touches=False):
    """Return each file's bytes, with its mode, its user, its group and whether it has an access list.

    Those are left out that are not regular, have more bytes than `most`, cannot be read at one go, or lie
    behind a link. With `touches`, their times are set to now.
    """
    cdef list listed = sorted(paths)
    cdef Batch batch = Batch(listed)
    cdef list contents = [None] * batch.count
    cdef Folder folder
    cdef File* file
    cdef Py_ssize_t index
    for index in range(batch.count):
        file = batch.files + index
        if S_ISREG(file.status.st_mode) and file.status.st_size <= most:
            contents[index] = PyBytes_FromStringAndSize(NULL, file.status.st_size)
            file.data = contents[index]
    folder.size, folder.descriptor = 0, -1
    with nogil:
        for index in range(batch.count):
            file = batch.files + index
            if file.data == NULL or not read_file(&folder, file, touches):
                file.status.st_mode = 0
        leave(&folder)
    found = {}
    for index in range(batch.count):
        file = batch.files + index
        if file.status.st_mode:
            owner = file.status.st_mode, file.status.st_uid, file.status.st_gid, file.has_access_list
            found[listed[index]] = contents[index], owner
    return found


cdef bint enter(Folder* folder, const char* path, size_t size) noexcept nogil:
    """Open a folder unless it is open already. The system's own path for it shows any link on the way."""
    cdef char actual[PATH_MAX]
    if folder.descriptor >= 0 and size == folder.size and not memcmp(path, folder.path, size):
        return True
    leave(folder)
    if size >= PATH_MAX:
        return False
    memcpy(folder.path, path, size)
    folder.path[size], folder.size = 0, size
    folder.descriptor = open(folder.path, FOLDER_ONLY | O_CLOEXEC)
    if not path_of(folder.descriptor, actual) or strcmp(actual, folder.path):
        leave(folder)
    return folder.descriptor >= 0


cdef void leave(Folder* folder) noexcept nogil:
    if folder.descriptor >= 0:
        close(folder.descriptor)
    folder.descriptor = -1


cdef bint read_file(Folder* folder, File* file, bint touches) noexcept nogil:
    cdef int64_t size = file.status.st_size, done = 0, count = 1
    cdef const char* slash = strrchr(file.path, c'/')
    if slash == NULL or not enter(folder, file.path, max(slash - file.path, 1)):
        return False
    cdef int flags = O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC
    cdef int descriptor = openat(folder.descriptor, slash + 1, flags)
    if descriptor < 0:
        return False
    cdef bint is_same = (
        not fstat(descriptor, &file.status) and S_ISREG(file.status.st_mode) and file.status.st_size == size
    )
    while is_same and count > 0 and done < size:
        count = read(descriptor, file.data + done, min(size - done, 1 << 30))
        done += count
    file.has_access_list = has_access_list(descriptor)
    if touches:
        futimens(descriptor, NULL)
    close(descriptor)
    return is_same and done == size


cdef inline object nanoseconds(timespec time):
    return <object>time.tv_sec * 1_000_000_000 + time.tv_nsec
