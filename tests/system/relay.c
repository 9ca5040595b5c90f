/* `relay ADDRESS FILE`: sends a file's bytes over the C client's link, and copies the replies to FILE
 * until the daemon hangs up. */

#include "loaderd_system.h"

#include <stdio.h>

int main(int count, char **arguments) {
    static loaderd_link link;
    static char bytes[1 << 16];
    if (count != 3) return 2;
    FILE *file = fopen(arguments[2], "rb");
    size_t size = fread(bytes, 1, sizeof bytes, file), sent = 0;
    file = freopen(arguments[2], "wb", file);

    double deadline = loaderd_seconds() + 30;
    const char *problem = loaderd_link_open(&link, arguments[1]);
    while (!problem && !link.connected && loaderd_seconds() < deadline) problem = loaderd_link_connect(&link);
    if (problem) return puts(problem), 1;
    if (loaderd_link_receive(&link, bytes, sizeof bytes)) return puts("a read did not find it empty"), 1;
    while (sent < size && loaderd_seconds() < deadline)
        sent += loaderd_link_send(&link, bytes + sent, size - sent);
    long received = 0;
    while (received >= 0 && loaderd_seconds() < deadline) {
        received = loaderd_link_receive(&link, bytes, sizeof bytes);
        if (received > 0) fwrite(bytes, 1, (size_t)received, file);
    }
    loaderd_link_close(&link);
    return fclose(file) || received >= 0;
}
