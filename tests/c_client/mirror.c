/* Shows a test all that the library does: `mirror PATH [SETTING VALUE]...`.
 *
 * It takes one command a line: `poll BUDGET`, `focus X Y Z`, `assets FOLLOW BLOCKS [HASH]` or
 * `want KIND NAME [SKIN]`. Each callback writes a msgpack array, and so does the end of each poll.
 */

#include "loaderd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static msgpack_packer out;

static int write_to(void *file, const char *bytes, size_t size) {
    return size && fwrite(bytes, 1, size, (FILE *)file) != size;
}

static void text(loaderd_text value) { msgpack_pack_str_with_body(&out, value.ptr, value.size); }

static void word(const char *value) {
    loaderd_text whole = {(uint32_t)strlen(value), value};
    text(whole);
}

static void event(void *user, const char *name, size_t values) {
    if (user != &out) abort();
    msgpack_pack_array(&out, 1 + values);
    word(name);
}

static void vector(const double value[3]) {
    msgpack_pack_array(&out, 3);
    for (int axis = 0; axis < 3; axis++) msgpack_pack_double(&out, value[axis]);
}

static void on_started(void *user, uint32_t seed) {
    event(user, "started", 1);
    msgpack_pack_uint32(&out, seed);
}

static void on_progress(void *user, loaderd_text stage, uint64_t done, uint64_t total) {
    event(user, "progress", 3);
    text(stage);
    msgpack_pack_uint64(&out, done);
    msgpack_pack_uint64(&out, total);
}

static void on_playable(void *user, const double start[3]) {
    event(user, "playable", 1);
    vector(start);
}

static void on_record(void *user, loaderd_text id, const msgpack_object *record) {
    event(user, "record", 2);
    text(id);
    msgpack_pack_object(&out, *record);
}

static void column(const loaderd_chunk *chunk, loaderd_text name) {
    static const char *const types[] = {"f4", "u4", "u2", "u1"};
    char terminated[64];
    snprintf(terminated, sizeof terminated, "%.*s", (int)name.size, name.ptr);
    loaderd_column found = loaderd_column_of(chunk, terminated);
    if ((uintptr_t)found.data % 16) abort();
    text(name);
    msgpack_pack_array(&out, found.data ? 3 : 0);
    if (!found.data) return;
    word(types[found.type]);
    msgpack_pack_uint64(&out, found.width);
    msgpack_pack_bin_with_body(&out, found.data, found.size);
}

static void on_chunk(void *user, const loaderd_chunk *chunk) {
    event(user, "chunk", 7);
    text(chunk->key);
    msgpack_pack_object(&out, *chunk->head);
    msgpack_pack_bin_with_body(&out, chunk->body, chunk->body_size);
    text(chunk->kind);
    vector(chunk->origin);
    msgpack_pack_uint64(&out, chunk->count);
    msgpack_object_map columns = loaderd_field(chunk->head, "columns")->via.map;
    msgpack_pack_map(&out, columns.size);
    for (size_t index = 0; index < columns.size; index++)
        column(chunk, loaderd_string(&columns.ptr[index].key));
}

static void on_diagnostic(void *user, const msgpack_object *diagnostic) {
    event(user, "diagnostic", 1);
    msgpack_pack_object(&out, *diagnostic);
}

static void on_update(void *user, uint64_t generation, const msgpack_object *head) {
    event(user, "update", 3);
    msgpack_pack_uint64(&out, generation);
    text(loaderd_string(loaderd_item(loaderd_field(head, "files"), 0)));
    msgpack_pack_double(&out, loaderd_number(loaderd_field(head, "seconds")));
}

static void on_remove_record(void *user, loaderd_text id) {
    event(user, "remove_record", 1);
    text(id);
}

static void on_remove_chunk(void *user, loaderd_text key) {
    event(user, "remove_chunk", 1);
    text(key);
}

static void on_complete(void *user, uint64_t generation) {
    event(user, "complete", 1);
    msgpack_pack_uint64(&out, generation);
}

static void asset_name(const loaderd_asset_name *name) {
    msgpack_pack_array(&out, 3);
    text(name->kind);
    text(name->name);
    name->skin.size ? text(name->skin) : (void)msgpack_pack_nil(&out);
}

static void on_asset(void *user, const loaderd_asset *asset) {
    event(user, "asset", 6);
    asset_name(&asset->name);
    text(asset->hash);
    text(asset->media_type);
    asset->data ? msgpack_pack_bin_with_body(&out, asset->data, asset->size) : msgpack_pack_nil(&out);
    msgpack_pack_int(&out, asset->stand_in);
    msgpack_pack_object(&out, *asset->diagnostics);
}

static void on_dropped(void *user, const loaderd_asset_name *name) {
    event(user, "dropped", 1);
    asset_name(name);
}

static void on_delivered(void *user, uint64_t generation) {
    event(user, "delivered", 1);
    msgpack_pack_uint64(&out, generation);
}

static void request_assets(loaderd_client *client, const char *line) {
    char words[3][200] = {"", "", ""};
    sscanf(line, "%*s %199s %199s %199s", words[0], words[1], words[2]);
    const char *have[] = {words[2], NULL};
    loaderd_asset_name name = {{(uint32_t)strlen(words[0]), words[0]},
                               {(uint32_t)strlen(words[1]), words[1]},
                               {(uint32_t)strlen(words[2]), words[2]}};
    loaderd_assets request = {*line == 'w' ? &name : NULL, 1, have, *words[1] == '1', *words[0] == '1',
                              on_asset, on_dropped, on_delivered};
    if (!loaderd_request_assets(client, &request)) event(&out, "refused", 0);
}

static loaderd_client *open_client(char **arguments) {
    static loaderd_request request;
    const loaderd_callbacks callbacks = {
        &out,          on_started, on_progress,      on_playable,     on_record,  on_chunk,
        on_diagnostic, on_update,  on_remove_record, on_remove_chunk, on_complete};
    const char *options[] = {"module", NULL, NULL};
    loaderd_area area = {0, true};
    uint32_t seed;
    double position[3] = {0, 0, 0};

    request.path = arguments[0];
    for (char **setting = arguments + 1; *setting; setting += 2) {
        const char *name = setting[0], *value = setting[1];
        if (!strcmp(name, "socket")) request.socket = value;
        if (!strcmp(name, "follow")) request.follow = true;
        if (!strcmp(name, "seed")) seed = (uint32_t)strtoul(value, NULL, 10), request.seed = &seed;
        if (!strcmp(name, "x")) position[0] = atof(value), request.position = position;
        if (!strcmp(name, "radius")) area.radius = atof(value);
        if (!strcmp(name, "module")) options[1] = value, request.options = options;
        if (!strcmp(name, "only"))
            request.passes = strcmp(value, "visual") ? LOADERD_INFRASTRUCTURE_ONLY : LOADERD_VISUAL_ONLY;
    }
    return area.radius ? loaderd_open_area(&request, &callbacks, area) : loaderd_open(&request, &callbacks);
}

int main(int count, char **arguments) {
    static const char *const states[] = {"loading", "playable", "following", "done", "failed"};
    if (count < 2) return 2;
    msgpack_packer_init(&out, stdout, write_to);
    loaderd_client *client = open_client(arguments + 1);

    char line[200];
    double numbers[3];
    while (fgets(line, sizeof line, stdin)) {
        if (sscanf(line, "focus %lf %lf %lf", numbers, numbers + 1, numbers + 2) == 3) {
            loaderd_focus(client, numbers);
        } else if (sscanf(line, "poll %lf", numbers) == 1) {
            loaderd_state state = loaderd_poll(client, numbers[0]);
            event(&out, "polled", 3);
            word(states[state]);
            word(loaderd_error_code(client));
            word(loaderd_error_message(client));
            fflush(stdout);
        } else {
            request_assets(client, line);
        }
    }
    loaderd_close(client);
    return 0;
}
