/* Reads the values in records and heads. */

#include "loaderd.h"

#include <math.h>
#include <string.h>

bool loaderd_equals(loaderd_text text, const char *other) {
    return text.size == strlen(other) && memcmp(text.ptr, other, text.size) == 0;
}

const msgpack_object *loaderd_field(const msgpack_object *map, const char *key) {
    if (!map || map->type != MSGPACK_OBJECT_MAP) return NULL;
    for (uint32_t index = 0; index < map->via.map.size; index++) {
        const msgpack_object_kv *entry = &map->via.map.ptr[index];
        if (loaderd_equals(loaderd_string(&entry->key), key)) return &entry->val;
    }
    return NULL;
}

const msgpack_object *loaderd_item(const msgpack_object *array, size_t index) {
    if (!array || array->type != MSGPACK_OBJECT_ARRAY || index >= array->via.array.size) return NULL;
    return &array->via.array.ptr[index];
}

loaderd_text loaderd_string(const msgpack_object *value) {
    const loaderd_text empty = {0, ""};
    return value && value->type == MSGPACK_OBJECT_STR && value->via.str.size ? value->via.str : empty;
}

double loaderd_number(const msgpack_object *value) {
    switch (value ? value->type : MSGPACK_OBJECT_NIL) {
    case MSGPACK_OBJECT_POSITIVE_INTEGER: return (double)value->via.u64;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER: return (double)value->via.i64;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64: return value->via.f64;
    default: return NAN;
    }
}

bool loaderd_numbers(const msgpack_object *array, double *numbers, size_t count) {
    bool whole = !loaderd_item(array, count);
    for (size_t index = 0; index < count; index++) {
        numbers[index] = loaderd_number(loaderd_item(array, index));
        whole = whole && !isnan(numbers[index]);
    }
    return whole;
}

static bool read_size(const msgpack_object *value, size_t most, size_t *size) {
    if (!value || value->type != MSGPACK_OBJECT_POSITIVE_INTEGER || value->via.u64 > most) return false;
    *size = (size_t)value->via.u64;
    return true;
}

loaderd_column loaderd_column_of(const loaderd_chunk *chunk, const char *name) {
    static const struct {
        const char *name;
        loaderd_type type;
        size_t size;
    } types[] = {{"f4", LOADERD_F4, 4}, {"u4", LOADERD_U4, 4}, {"u2", LOADERD_U2, 2}, {"u1", LOADERD_U1, 1}};

    const msgpack_object *layout = loaderd_field(loaderd_field(chunk->head, "columns"), name);
    loaderd_column column = {NULL, 0, 0, LOADERD_F4};
    size_t offset, width;
    if (!read_size(loaderd_field(layout, "offset"), chunk->body_size, &offset) || offset % 16) return column;
    if (!read_size(loaderd_field(layout, "width"), chunk->body_size, &width) || !width) return column;

    for (size_t index = 0; index < sizeof types / sizeof *types; index++) {
        size_t row_size = width * types[index].size;
        if (loaderd_equals(loaderd_string(loaderd_field(layout, "type")), types[index].name) &&
            chunk->count <= (chunk->body_size - offset) / row_size) {
            column.data = (const char *)chunk->body + offset;
            column.size = chunk->count * row_size;
            column.width = width;
            column.type = types[index].type;
        }
    }
    return column;
}
