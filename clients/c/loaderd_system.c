#if !defined(_WIN32) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200809L
#endif

#include "loaderd_system.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16 };

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

LOADERD_PRINTF(2, 3) static const char *problem(loaderd_link *link, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(link->problem, sizeof link->problem, format, arguments);
    va_end(arguments);
    return link->problem;
}

#ifdef _WIN32

#include <malloc.h>
#include <windows.h>

#include <aclapi.h>
#include <sddl.h>

#define PIPES "\\\\.\\pipe\\"

enum { MAX_NAME = 256, MAX_WRITE = 4096 };

typedef union {
    PSID sid; /* TOKEN_USER and TOKEN_OWNER both start with it. */
    char room[256];
} identity;

static bool read_identity(TOKEN_INFORMATION_CLASS kind, identity *result) {
    HANDLE token;
    DWORD size;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) return false;
    bool is_read = GetTokenInformation(token, kind, result, sizeof *result, &size);
    CloseHandle(token);
    return is_read;
}

/* Any user may make a pipe of any name that is free. */
static bool is_own(HANDLE pipe) {
    PSID owner;
    PSECURITY_DESCRIPTOR security;
    identity user;
    if (GetSecurityInfo(pipe, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, &owner, NULL, NULL, NULL, &security))
        return false;
    bool result = owner && read_identity(TokenUser, &user) && EqualSid(owner, user.sid);
    LocalFree(security);
    return result;
}

/* A path that is no pipe's stands for the pipe that is named after it. */
static bool name_pipe(loaderd_link *link, const char *path) {
    wchar_t wide[MAX_NAME], full[MAX_NAME];
    char text[3 * MAX_NAME];
    if (!MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, MAX_NAME)) return false;
    DWORD length = GetFullPathNameW(wide, MAX_NAME, full, NULL);
    if (!length || length >= MAX_NAME) return false;
    if (!WideCharToMultiByte(CP_UTF8, 0, full, -1, text, sizeof text, NULL, NULL)) return false;
    if (_strnicmp(text, PIPES, strlen(PIPES)))
        snprintf(link->address, sizeof link->address, PIPES "loaderd\\%s", text + strspn(text, "\\"));
    else
        snprintf(link->address, sizeof link->address, "%s", text);
    return true;
}

const char *loaderd_link_open(loaderd_link *link, const char *address) {
    const char *named = address ? address : setting("LOADERD_SOCKET"), *folder = setting("XDG_RUNTIME_DIR");
    char usual[3 * MAX_NAME], *sid;
    identity user;
    link->descriptor = -1;
    if (folder) {
        snprintf(usual, sizeof usual, "%s/loaderd.sock", folder);
    } else if (read_identity(TokenUser, &user) && ConvertSidToStringSidA(user.sid, &sid)) {
        snprintf(usual, sizeof usual, PIPES "loaderd-%s", sid);
        LocalFree(sid);
    } else {
        return problem(link, "cannot tell who this user is");
    }
    if (name_pipe(link, named ? named : usual)) return NULL;
    return problem(link, "a pipe's name must have 1 to %d characters", MAX_NAME - 1);
}

const char *loaderd_link_connect(loaderd_link *link) {
    wchar_t name[sizeof link->address];
    DWORD mode = PIPE_NOWAIT, flags = SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS;
    MultiByteToWideChar(CP_UTF8, 0, link->address, -1, name, sizeof link->address);
    HANDLE pipe = CreateFileW(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, flags, NULL);
    if (pipe == INVALID_HANDLE_VALUE) {
        DWORD error = GetLastError();
        if (error == ERROR_PIPE_BUSY) return NULL;
        return problem(link, "cannot connect to %s: Windows error %lu", link->address, error);
    }
    link->pipe = pipe;
    if (!is_own(pipe)) return problem(link, "%s belongs to another user", link->address);
    link->connected = SetNamedPipeHandleState(pipe, &mode, NULL, NULL);
    return link->connected ? NULL : problem(link, "cannot use %s without waiting", link->address);
}

void loaderd_link_close(loaderd_link *link) {
    if (link->pipe) CloseHandle(link->pipe);
    link->pipe = NULL;
    link->connected = false;
}

/* A write that does not wait may take nothing unless all of it fits, so each is small. */
size_t loaderd_link_send(loaderd_link *link, const char *bytes, size_t size) {
    size_t sent = 0;
    DWORD count = 1;
    while (count && sent < size) {
        DWORD wanted = size - sent < MAX_WRITE ? (DWORD)(size - sent) : (DWORD)MAX_WRITE;
        if (!WriteFile(link->pipe, bytes + sent, wanted, &count, NULL)) break;
        sent += count;
    }
    return sent;
}

long loaderd_link_receive(loaderd_link *link, char *bytes, size_t size) {
    DWORD count;
    if (ReadFile(link->pipe, bytes, (DWORD)size, &count, NULL)) return (long)count;
    return GetLastError() == ERROR_NO_DATA ? 0 : -1;
}

double loaderd_seconds(void) {
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    return (double)ticks.QuadPart / (double)frequency.QuadPart;
}

void *loaderd_aligned_alloc(size_t size) { return _aligned_malloc(size ? size : 1, ALIGNMENT); }

void loaderd_aligned_free(void *memory) { _aligned_free(memory); }

#else

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

static bool must_wait(void) { return errno == EAGAIN || errno == EINTR; }

static int new_socket(void) {
#ifdef SOCK_CLOEXEC
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
#else
    int descriptor = socket(AF_UNIX, SOCK_STREAM, 0);
    if (descriptor >= 0) {
        fcntl(descriptor, F_SETFL, O_NONBLOCK);
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    }
    return descriptor;
#endif
}

const char *loaderd_link_open(loaderd_link *link, const char *address) {
    const char *named = address ? address : setting("LOADERD_SOCKET"), *folder = setting("XDG_RUNTIME_DIR");
    const size_t room = sizeof((struct sockaddr_un *)NULL)->sun_path;
    char *path = link->address;
    int length = named    ? snprintf(path, room, "%s", named)
                 : folder ? snprintf(path, room, "%s/loaderd.sock", folder)
                          : snprintf(path, room, "/tmp/loaderd-%u/loaderd.sock", (unsigned)getuid());
    link->descriptor = -1;
    if (length < 1 || (size_t)length >= room)
        return problem(link, "a socket's path must have 1 to %zu bytes", room - 1);
    link->descriptor = new_socket();
    return link->descriptor < 0 ? problem(link, "cannot make a socket: %s", strerror(errno)) : NULL;
}

/* A Unix socket connects at once or not at all. EAGAIN means that the daemon's backlog is full. */
const char *loaderd_link_connect(loaderd_link *link) {
    struct sockaddr_un address;
    memset(&address, 0, sizeof address);
    address.sun_family = AF_UNIX;
    memcpy(address.sun_path, link->address, sizeof address.sun_path);
    link->connected = !connect(link->descriptor, (struct sockaddr *)&address, sizeof address);
    if (link->connected || must_wait()) return NULL;
    return problem(link, "cannot connect to %s: %s", link->address, strerror(errno));
}

void loaderd_link_close(loaderd_link *link) {
    if (link->descriptor >= 0) close(link->descriptor);
    link->descriptor = -1;
    link->connected = false;
}

size_t loaderd_link_send(loaderd_link *link, const char *bytes, size_t size) {
    ssize_t count = send(link->descriptor, bytes, size, MSG_NOSIGNAL);
    return count > 0 ? (size_t)count : 0;
}

long loaderd_link_receive(loaderd_link *link, char *bytes, size_t size) {
    ssize_t count = recv(link->descriptor, bytes, size, 0);
    return count > 0 ? (long)count : count < 0 && must_wait() ? 0 : -1;
}

double loaderd_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void *loaderd_aligned_alloc(size_t size) {
    void *memory;
    return posix_memalign(&memory, ALIGNMENT, size ? size : 1) ? NULL : memory;
}

void loaderd_aligned_free(void *memory) { free(memory); }

#endif
