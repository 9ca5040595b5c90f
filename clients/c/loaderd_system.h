/* All that differs between systems: the link to the daemon, the clock and aligned memory. Private. */
#ifndef LOADERD_SYSTEM_H
#define LOADERD_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define LOADERD_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define LOADERD_PRINTF(text, first)
#endif

/* A Unix socket or a named pipe. No call waits. */
typedef struct {
    char address[1024]; /* in UTF-8 */
    int descriptor;     /* of the socket, or -1 */
    void *pipe;         /* its handle, or NULL */
    bool connected;
    char problem[1024];
} loaderd_link;

/* These two return why they failed, or NULL. A busy daemon is no failure, but leaves `connected` false. */
const char *loaderd_link_open(loaderd_link *link, const char *address);
const char *loaderd_link_connect(loaderd_link *link);
void loaderd_link_close(loaderd_link *link);

/* These two return how many bytes have moved. Receiving gives -1 once the daemon has hung up. */
size_t loaderd_link_send(loaderd_link *link, const char *bytes, size_t size);
long loaderd_link_receive(loaderd_link *link, char *bytes, size_t size);

double loaderd_seconds(void);
void *loaderd_aligned_alloc(size_t size);
void loaderd_aligned_free(void *memory);

#endif
