/* Frames over a link that never blocks. Private to the library. */
#ifndef LOADERD_WIRE_H
#define LOADERD_WIRE_H

#include "loaderd.h"
#include "loaderd_system.h"

typedef struct loaderd_frame {
    struct loaderd_frame *next;
    char *head_bytes, *body_bytes;
    size_t head_size, body_size;
    msgpack_unpacked head, body; /* these point into the bytes */
} loaderd_frame;

typedef struct {
    loaderd_link link;

    msgpack_sbuffer outbox;
    size_t sent;

    unsigned char sizes[8];
    loaderd_frame *incoming; /* NULL until its sizes are in */
    size_t received;         /* bytes of that frame, its sizes included */

    char error_code[32]; /* the first failure stays */
    char error_message[1024];
} loaderd_wire;

void loaderd_wire_open(loaderd_wire *wire, const char *socket_path);
void loaderd_wire_close(loaderd_wire *wire);
void loaderd_wire_fail(loaderd_wire *wire, const char *code, const char *format, ...) LOADERD_PRINTF(3, 4);

/* A request is whatever is packed between these two. */
size_t loaderd_wire_begin(loaderd_wire *wire, msgpack_packer *packer);
void loaderd_wire_end(loaderd_wire *wire, size_t begun);

/* Connects if need be, and sends as much as the socket takes. */
void loaderd_wire_send(loaderd_wire *wire);

/* Returns the next frame with its head unpacked, or NULL if it has not all arrived. */
loaderd_frame *loaderd_wire_receive(loaderd_wire *wire);

bool loaderd_wire_unpack(loaderd_wire *wire, msgpack_unpacked *value, const char *bytes, size_t size,
                         msgpack_object_type type);

/* Frees a frame and all that follow it. */
void loaderd_frames_free(loaderd_frame *frame);

#endif
