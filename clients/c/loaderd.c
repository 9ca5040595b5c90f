/* The stream of one load: its requests, and what each frame means. */

#include "loaderd_wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PROTOCOL = 1 };
enum { HELLO_ID = 1, LOAD_ID, FOCUS_ID }; /* Requests for assets take the ids after these. */

/* A request for assets that still runs. */
typedef struct delivery {
    struct delivery *next;
    uint32_t id;
    loaderd_assets request; /* only its flags and callbacks */
    msgpack_sbuffer pieces; /* of an asset that takes several frames */
} delivery;

struct loaderd_client {
    loaderd_wire wire;
    loaderd_callbacks callbacks;
    loaderd_state state;
    bool follows, is_complete;

    double focus[3];
    bool has_focus, focus_unsent;

    loaderd_frame *held, *last_held; /* the frames of an update whose `complete` is still to come */

    delivery *deliveries;
    uint32_t last_id;
};

#define NOTIFY(client, callback, ...)                                                                   \
    ((client)->callbacks.callback ? (client)->callbacks.callback((client)->callbacks.user, __VA_ARGS__) \
                                  : (void)0)

/* Requests */

static void pack_text(msgpack_packer *packer, const char *text) {
    msgpack_pack_str(packer, strlen(text));
    if (*text) msgpack_pack_str_body(packer, text, strlen(text));
}

static void pack_number(msgpack_packer *packer, const char *key, uint32_t number) {
    pack_text(packer, key);
    msgpack_pack_uint32(packer, number);
}

static void pack_flag(msgpack_packer *packer, const char *key, bool flag) {
    pack_text(packer, key);
    (flag ? msgpack_pack_true : msgpack_pack_false)(packer);
}

static void pack_position(msgpack_packer *packer, const double position[3]) {
    pack_text(packer, "position");
    msgpack_pack_array(packer, 3);
    for (int axis = 0; axis < 3; axis++) msgpack_pack_double(packer, position[axis]);
}

static void pack_options(msgpack_packer *packer, const char *const *options) {
    size_t pairs = 0;
    while (options[2 * pairs] && options[2 * pairs + 1]) pairs++;
    pack_text(packer, "options");
    msgpack_pack_map(packer, pairs);
    for (size_t index = 0; index < 2 * pairs; index++) pack_text(packer, options[index]);
}

static size_t begin_request(loaderd_wire *wire, msgpack_packer *packer, const char *type, uint32_t id,
                            int fields) {
    size_t begun = loaderd_wire_begin(wire, packer);
    msgpack_pack_map(packer, (size_t)(2 + fields));
    pack_text(packer, "type");
    pack_text(packer, type);
    pack_number(packer, "id", id);
    return begun;
}

static void queue_hello(loaderd_wire *wire) {
    msgpack_packer packer;
    size_t begun = begin_request(wire, &packer, "hello", HELLO_ID, 1);
    pack_number(&packer, "protocol", PROTOCOL);
    loaderd_wire_end(wire, begun);
}

static void queue_load(loaderd_wire *wire, const loaderd_request *request, loaderd_area area) {
    bool one_pass = request->passes != LOADERD_BOTH_PASSES;
    int fields = 2 + !!request->seed + !!request->position + !!request->options + one_pass;
    fields += (area.radius != 0) + area.generated;
    msgpack_packer packer;
    size_t begun = begin_request(wire, &packer, "load", LOAD_ID, fields);
    pack_text(&packer, "path");
    pack_text(&packer, request->path ? request->path : "");
    pack_flag(&packer, "follow", request->follow);
    if (area.generated) pack_flag(&packer, "generated", true);
    if (area.radius != 0) {
        pack_text(&packer, "radius");
        msgpack_pack_double(&packer, area.radius);
    }
    if (request->seed) pack_number(&packer, "seed", *request->seed);
    if (request->position) pack_position(&packer, request->position);
    if (request->options) pack_options(&packer, request->options);
    if (one_pass) {
        pack_text(&packer, "passes");
        msgpack_pack_array(&packer, 1);
        pack_text(&packer, request->passes == LOADERD_VISUAL_ONLY ? "visual" : "infrastructure");
    }
    loaderd_wire_end(wire, begun);
}

static void pack_asset_name(msgpack_packer *packer, const loaderd_asset_name *name) {
    const loaderd_text parts[] = {name->kind, name->name, name->skin};
    size_t count = name->skin.size ? 3 : 2;
    msgpack_pack_array(packer, count);
    for (size_t index = 0; index < count; index++) {
        msgpack_pack_str(packer, parts[index].size);
        if (parts[index].size) msgpack_pack_str_body(packer, parts[index].ptr, parts[index].size);
    }
}

static void queue_assets(loaderd_wire *wire, uint32_t id, const loaderd_assets *request) {
    size_t hashes = 0;
    while (request->have && request->have[hashes]) hashes++;
    msgpack_packer packer;
    size_t begun = begin_request(wire, &packer, "assets", id, 4 + !!request->wanted);
    pack_number(&packer, "load", LOAD_ID);
    pack_flag(&packer, "blocks", request->blocks);
    pack_flag(&packer, "follow", request->follow);
    pack_text(&packer, "have");
    msgpack_pack_array(&packer, hashes);
    for (size_t index = 0; index < hashes; index++) pack_text(&packer, request->have[index]);
    if (request->wanted) {
        pack_text(&packer, "wanted");
        msgpack_pack_array(&packer, request->wanted_count);
        for (size_t index = 0; index < request->wanted_count; index++)
            pack_asset_name(&packer, &request->wanted[index]);
    }
    loaderd_wire_end(wire, begun);
}

static void queue_focus(loaderd_wire *wire, const double position[3]) {
    msgpack_packer packer;
    size_t begun = begin_request(wire, &packer, "focus", FOCUS_ID, 2);
    pack_number(&packer, "load", LOAD_ID);
    pack_position(&packer, position);
    loaderd_wire_end(wire, begun);
}

/* Only the latest focus is queued, and only when the outbox is empty, so none pile up at a busy daemon. */
static void send_requests(loaderd_client *client) {
    if (client->focus_unsent && !client->wire.outbox.size) {
        queue_focus(&client->wire, client->focus);
        client->focus_unsent = false;
    }
    loaderd_wire_send(&client->wire);
}

/* Replies */

static const msgpack_object *in_head(const loaderd_frame *frame, const char *key) {
    return loaderd_field(&frame->head.data, key);
}

static uint64_t unsigned_in(const loaderd_frame *frame, const char *key) {
    const msgpack_object *value = in_head(frame, key);
    return value && value->type == MSGPACK_OBJECT_POSITIVE_INTEGER ? value->via.u64 : 0;
}

static bool is_a(const loaderd_frame *frame, const char *type) {
    return loaderd_equals(loaderd_string(in_head(frame, "type")), type);
}

static void deliver_chunk(loaderd_client *client, const loaderd_frame *frame) {
    loaderd_chunk chunk;
    chunk.key = loaderd_string(in_head(frame, "key"));
    chunk.kind = loaderd_string(in_head(frame, "kind"));
    loaderd_numbers(in_head(frame, "origin"), chunk.origin, 3);
    chunk.count = (size_t)unsigned_in(frame, "count");
    chunk.head = &frame->head.data;
    chunk.body = frame->body_bytes;
    chunk.body_size = frame->body_size;
    NOTIFY(client, chunk, &chunk);
}

static void deliver_removals(loaderd_client *client, const msgpack_object *removed) {
    const msgpack_object *item;
    for (size_t index = 0; (item = loaderd_item(loaderd_field(removed, "records"), index)); index++)
        NOTIFY(client, remove_record, loaderd_string(item));
    for (size_t index = 0; (item = loaderd_item(loaderd_field(removed, "chunks"), index)); index++)
        NOTIFY(client, remove_chunk, loaderd_string(item));
}

static void deliver(loaderd_client *client, const loaderd_frame *frame) {
    const msgpack_object *body = &frame->body.data, *item;
    if (is_a(frame, "chunk")) {
        deliver_chunk(client, frame);
    } else if (is_a(frame, "infrastructure")) {
        for (size_t index = 0; (item = loaderd_item(body, index)); index++)
            NOTIFY(client, record, loaderd_string(loaderd_field(item, "id")), item);
    } else if (is_a(frame, "diagnostics")) {
        for (size_t index = 0; (item = loaderd_item(body, index)); index++) NOTIFY(client, diagnostic, item);
    } else if (is_a(frame, "update")) {
        if (frame == client->held)
            NOTIFY(client, update, unsigned_in(frame, "generation"), &frame->head.data);
        deliver_removals(client, body);
    } else if (is_a(frame, "started")) {
        NOTIFY(client, started, (uint32_t)unsigned_in(frame, "seed"));
    } else if (is_a(frame, "progress")) {
        loaderd_text stage = loaderd_string(in_head(frame, "stage"));
        NOTIFY(client, progress, stage, unsigned_in(frame, "done"), unsigned_in(frame, "total"));
    } else if (is_a(frame, "playable")) {
        double start[3];
        loaderd_numbers(in_head(frame, "start"), start, 3);
        client->state = LOADERD_PLAYABLE;
        NOTIFY(client, playable, start);
    } else if (is_a(frame, "complete")) {
        client->is_complete = true;
        if (client->follows) client->state = LOADERD_FOLLOWING;
        NOTIFY(client, complete, unsigned_in(frame, "generation"));
    }
}

/* Assets */

static bool flag_in(const loaderd_frame *frame, const char *key) {
    const msgpack_object *value = in_head(frame, key);
    return value && value->type == MSGPACK_OBJECT_BOOLEAN && value->via.boolean;
}

/* Joins an asset's frames, and delivers it at the last. */
static void take_asset(loaderd_client *client, delivery *to, const loaderd_frame *frame) {
    loaderd_asset asset;
    bool kept = flag_in(frame, "kept");
    asset.data = kept ? NULL : frame->body_bytes;
    asset.size = (size_t)unsigned_in(frame, "size");
    size_t arrived = to->pieces.size + frame->body_size;
    if (unsigned_in(frame, "offset") != to->pieces.size || arrived > asset.size) {
        loaderd_wire_fail(&client->wire, "bad_frame", "the frames of an asset do not fit together");
        return;
    }
    if (!kept && frame->body_size < asset.size) {
        if (frame->body_size && msgpack_sbuffer_write(&to->pieces, frame->body_bytes, frame->body_size)) {
            loaderd_wire_fail(&client->wire, "no_memory", "there is no memory for an asset");
            return;
        }
        if (arrived < asset.size) return;
        asset.data = to->pieces.data;
    }
    asset.name.kind = loaderd_string(in_head(frame, "kind"));
    asset.name.name = loaderd_string(in_head(frame, "name"));
    asset.name.skin = loaderd_string(in_head(frame, "skin"));
    asset.hash = loaderd_string(in_head(frame, "hash"));
    asset.media_type = loaderd_string(in_head(frame, "media_type"));
    asset.stand_in = flag_in(frame, "stand_in");
    asset.diagnostics = in_head(frame, "diagnostics");
    if (to->request.asset) to->request.asset(client->callbacks.user, &asset);
    free(msgpack_sbuffer_release(&to->pieces));
}

static void take_dropped(loaderd_client *client, const delivery *to, loaderd_frame *frame) {
    if (!loaderd_wire_unpack(&client->wire, &frame->body, frame->body_bytes, frame->body_size,
                             MSGPACK_OBJECT_ARRAY))
        return;
    const msgpack_object *item;
    for (size_t index = 0; to->request.dropped && (item = loaderd_item(&frame->body.data, index)); index++) {
        loaderd_asset_name name = {loaderd_string(loaderd_item(item, 0)), loaderd_string(loaderd_item(item, 1)),
                                   loaderd_string(loaderd_item(item, 2))};
        to->request.dropped(client->callbacks.user, &name);
    }
}

static void end_delivery(delivery **link) {
    delivery *ended = *link;
    *link = ended->next;
    msgpack_sbuffer_destroy(&ended->pieces);
    free(ended);
}

/* Takes a reply to a request for assets, or passes over any other. Tells whether it ends a round. */
static bool take_for_delivery(loaderd_client *client, loaderd_frame *frame) {
    delivery **link = &client->deliveries;
    while (*link && (*link)->id != unsigned_in(frame, "id")) link = &(*link)->next;
    if (!*link) return false;
    if (is_a(frame, "asset")) take_asset(client, *link, frame);
    if (is_a(frame, "dropped")) take_dropped(client, *link, frame);
    if (is_a(frame, "progress")) deliver(client, frame);
    if (!is_a(frame, "delivered")) return false;
    loaderd_assets request = (*link)->request;
    if (!request.follow) end_delivery(link);
    if (request.delivered) request.delivered(client->callbacks.user, unsigned_in(frame, "generation"));
    return true;
}

/* Frames */

static void fail_with(loaderd_wire *wire, const loaderd_frame *error) {
    loaderd_text code = loaderd_string(in_head(error, "code")),
                 message = loaderd_string(in_head(error, "message"));
    char name[sizeof wire->error_code];
    snprintf(name, sizeof name, "%.*s", (int)code.size, code.ptr);
    loaderd_wire_fail(wire, *name ? name : "internal", "%.*s", (int)message.size, message.ptr);
}

/* Tells whether a frame is the load's. Its body is unpacked now, so that applying an update cannot fail. */
static bool admit(loaderd_wire *wire, loaderd_frame *frame) {
    uint64_t id = unsigned_in(frame, "id");
    if (is_a(frame, "error")) {
        if (id != FOCUS_ID) fail_with(wire, frame); /* A refused focus does not end the load. */
        return false;
    }
    if (id != LOAD_ID) return false;
    if (is_a(frame, "update"))
        return loaderd_wire_unpack(wire, &frame->body, frame->body_bytes, frame->body_size,
                                   MSGPACK_OBJECT_MAP);
    if (is_a(frame, "infrastructure") || is_a(frame, "diagnostics"))
        return loaderd_wire_unpack(wire, &frame->body, frame->body_bytes, frame->body_size,
                                   MSGPACK_OBJECT_ARRAY);
    return true;
}

static void drop_held(loaderd_client *client) {
    loaderd_frames_free(client->held);
    client->held = client->last_held = NULL;
}

/* Takes ownership of a frame, and delivers or holds it. Tells whether loaderd_poll should now return. */
static bool take(loaderd_client *client, loaderd_frame *frame) {
    if (!admit(&client->wire, frame)) {
        bool ends_round = !*client->wire.error_code && take_for_delivery(client, frame);
        loaderd_frames_free(frame);
        return ends_round;
    }
    bool ends_stage = is_a(frame, "playable") || is_a(frame, "complete");
    if (!client->held && !is_a(frame, "update")) {
        deliver(client, frame);
        loaderd_frames_free(frame);
        return ends_stage;
    }
    *(client->held ? &client->last_held->next : &client->held) = frame;
    client->last_held = frame;
    if (ends_stage) {
        for (frame = client->held; frame; frame = frame->next) deliver(client, frame);
        drop_held(client);
    }
    return ends_stage;
}

/* The client */

static bool has_ended(const loaderd_client *client) {
    return client->state == LOADERD_DONE || client->state == LOADERD_FAILED;
}

loaderd_client *loaderd_open(const loaderd_request *request, const loaderd_callbacks *callbacks) {
    loaderd_area everything = {0, false};
    return loaderd_open_area(request, callbacks, everything);
}

loaderd_client *loaderd_open_area(const loaderd_request *request, const loaderd_callbacks *callbacks,
                                  loaderd_area area) {
    loaderd_client *client = (loaderd_client *)calloc(1, sizeof *client);
    if (!client) return NULL;
    client->callbacks = *callbacks;
    client->follows = request->follow;
    client->last_id = FOCUS_ID;
    loaderd_wire_open(&client->wire, request->socket);
    queue_hello(&client->wire);
    queue_load(&client->wire, request, area);
    loaderd_wire_send(&client->wire);
    return client;
}

bool loaderd_request_assets(loaderd_client *client, const loaderd_assets *request) {
    delivery *added = has_ended(client) ? NULL : (delivery *)calloc(1, sizeof *added);
    if (!added) return false;
    added->id = ++client->last_id;
    added->request = *request;
    added->next = client->deliveries;
    client->deliveries = added;
    queue_assets(&client->wire, added->id, request);
    loaderd_wire_send(&client->wire);
    return true;
}

loaderd_state loaderd_poll(loaderd_client *client, double budget) {
    if (has_ended(client)) return client->state;
    double deadline = loaderd_seconds() + budget;
    send_requests(client);
    loaderd_frame *frame;
    while ((frame = loaderd_wire_receive(&client->wire))) {
        if (take(client, frame) || loaderd_seconds() >= deadline) break;
    }
    if (client->is_complete && !client->follows && !client->deliveries) client->state = LOADERD_DONE;
    if (*client->wire.error_code) client->state = LOADERD_FAILED;
    if (has_ended(client)) {
        drop_held(client);
        loaderd_wire_close(&client->wire);
    }
    return client->state;
}

void loaderd_focus(loaderd_client *client, const double position[3]) {
    if (client->has_focus && !memcmp(client->focus, position, sizeof client->focus)) return;
    memcpy(client->focus, position, sizeof client->focus);
    client->has_focus = client->focus_unsent = true;
}

int loaderd_descriptor(const loaderd_client *client) {
    return client->wire.link.connected ? client->wire.link.descriptor : -1;
}

const char *loaderd_error_code(const loaderd_client *client) { return client->wire.error_code; }

const char *loaderd_error_message(const loaderd_client *client) { return client->wire.error_message; }

void loaderd_close(loaderd_client *client) {
    if (!client) return;
    while (client->deliveries) end_delivery(&client->deliveries);
    drop_held(client);
    loaderd_wire_close(&client->wire);
    free(client);
}
