#include "loaderd_wire.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZES = 8, MAX_BODY = 4 << 20, MAX_HEAD = 256 << 20 };

void loaderd_wire_fail(loaderd_wire *wire, const char *code, const char *format, ...) {
    if (*wire->error_code) return;
    snprintf(wire->error_code, sizeof wire->error_code, "%s", code);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(wire->error_message, sizeof wire->error_message, format, arguments);
    va_end(arguments);
}

void loaderd_wire_open(loaderd_wire *wire, const char *socket_path) {
    const char *problem = loaderd_link_open(&wire->link, socket_path);
    if (problem) loaderd_wire_fail(wire, "no_daemon", "%s", problem);
}

void loaderd_wire_close(loaderd_wire *wire) {
    loaderd_link_close(&wire->link);
    free(msgpack_sbuffer_release(&wire->outbox));
    loaderd_frames_free(wire->incoming);
    wire->incoming = NULL;
}

void loaderd_frames_free(loaderd_frame *frame) {
    while (frame) {
        loaderd_frame *next = frame->next;
        msgpack_unpacked_destroy(&frame->head);
        msgpack_unpacked_destroy(&frame->body);
        free(frame->head_bytes);
        loaderd_aligned_free(frame->body_bytes);
        free(frame);
        frame = next;
    }
}

/* Sending */

static int append(void *data, const char *bytes, size_t size) {
    loaderd_wire *wire = (loaderd_wire *)data;
    int result = msgpack_sbuffer_write(&wire->outbox, bytes, size);
    if (result) loaderd_wire_fail(wire, "no_memory", "there is no memory for a request");
    return result;
}

size_t loaderd_wire_begin(loaderd_wire *wire, msgpack_packer *packer) {
    const char sizes[SIZES] = {0};
    msgpack_packer_init(packer, wire, append);
    append(wire, sizes, SIZES);
    return wire->outbox.size;
}

void loaderd_wire_end(loaderd_wire *wire, size_t begun) {
    if (*wire->error_code) return;
    for (size_t index = 0; index < 4; index++)
        wire->outbox.data[begun - SIZES + index] = (char)((wire->outbox.size - begun) >> 8 * index);
}

void loaderd_wire_send(loaderd_wire *wire) {
    if (*wire->error_code) return;
    const char *problem = wire->link.connected ? NULL : loaderd_link_connect(&wire->link);
    if (problem) loaderd_wire_fail(wire, "no_daemon", "%s", problem);
    if (!wire->link.connected || !wire->outbox.size) return;

    /* The next read reports a closed connection, after any error that the daemon sent. */
    size_t unsent = wire->outbox.size - wire->sent;
    wire->sent += loaderd_link_send(&wire->link, wire->outbox.data + wire->sent, unsent);
    if (wire->sent == wire->outbox.size) wire->sent = wire->outbox.size = 0;
}

/* Receiving */

/* Fills the piece of a frame that starts at `start`, and tells whether it is full. */
static bool fill(loaderd_wire *wire, void *piece, size_t start, size_t size) {
    while (wire->received < start + size) {
        size_t filled = wire->received - start;
        long count = loaderd_link_receive(&wire->link, (char *)piece + filled, size - filled);
        if (count <= 0) {
            if (count < 0) loaderd_wire_fail(wire, "disconnected", "the daemon closed the connection");
            return false;
        }
        wire->received += (size_t)count;
    }
    return true;
}

static size_t little_endian(const unsigned char *bytes) {
    return bytes[0] | (size_t)bytes[1] << 8 | (size_t)bytes[2] << 16 | (size_t)bytes[3] << 24;
}

static loaderd_frame *new_frame(loaderd_wire *wire) {
    size_t head_size = little_endian(wire->sizes), body_size = little_endian(wire->sizes + 4);
    if (!head_size || head_size > MAX_HEAD || body_size > MAX_BODY) {
        loaderd_wire_fail(wire, "bad_frame", "no frame has a head of %zu bytes and a body of %zu", head_size,
                          body_size);
        return NULL;
    }
    loaderd_frame *frame = (loaderd_frame *)calloc(1, sizeof *frame);
    if (frame && (frame->head_bytes = (char *)malloc(head_size)) &&
        (frame->body_bytes = (char *)loaderd_aligned_alloc(body_size))) {
        frame->head_size = head_size;
        frame->body_size = body_size;
        return frame;
    }
    loaderd_frames_free(frame);
    loaderd_wire_fail(wire, "no_memory", "there is no memory for a frame");
    return NULL;
}

bool loaderd_wire_unpack(loaderd_wire *wire, msgpack_unpacked *value, const char *bytes, size_t size,
                         msgpack_object_type type) {
    size_t used = 0;
    msgpack_unpack_return result = msgpack_unpack_next(value, bytes, size, &used);
    if (result == MSGPACK_UNPACK_SUCCESS && used == size && value->data.type == type) return true;
    if (result == MSGPACK_UNPACK_NOMEM_ERROR)
        loaderd_wire_fail(wire, "no_memory", "there is no memory to unpack a frame");
    else
        loaderd_wire_fail(wire, "bad_frame", "a frame does not hold the msgpack value that it should");
    return false;
}

loaderd_frame *loaderd_wire_receive(loaderd_wire *wire) {
    if (!wire->link.connected || *wire->error_code || !fill(wire, wire->sizes, 0, SIZES)) return NULL;
    if (!wire->incoming) wire->incoming = new_frame(wire);

    loaderd_frame *frame = wire->incoming;
    if (!frame || !fill(wire, frame->head_bytes, SIZES, frame->head_size) ||
        !fill(wire, frame->body_bytes, SIZES + frame->head_size, frame->body_size) ||
        !loaderd_wire_unpack(wire, &frame->head, frame->head_bytes, frame->head_size, MSGPACK_OBJECT_MAP))
        return NULL;
    wire->incoming = NULL;
    wire->received = 0;
    return frame;
}
