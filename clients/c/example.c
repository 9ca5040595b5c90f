/* A game with nothing to draw: `example FILE [UPDATES]`.
 *
 * It plays at 60 frames a second from `playable`, and gives each frame 4 ms for chunks. It ends once the
 * scene is complete or, with UPDATES, after so many changes of its files.
 */

#define _XOPEN_SOURCE 700

#include "loaderd.h"

#include <poll.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FRAME_NANOSECONDS (1000000000 / 60)
#define FRAME_BUDGET 0.004
#define LOADING_BUDGET 0.015

/* An engine would keep a track or a vertex buffer where this keeps a copy of some bytes. */
typedef struct {
    char *name;
    void *data;
    size_t size;
} Entry;

typedef struct {
    void *tree;
    size_t count, size;
} Dictionary;

typedef struct {
    Dictionary records, chunks;
    double camera[3];
    long frames, generation;
} Game;

static void *checked(void *memory) {
    if (!memory) abort();
    return memory;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const Entry *)a)->name, ((const Entry *)b)->name);
}

static void discard(Dictionary *dictionary, Entry *entry) {
    tdelete(entry, &dictionary->tree, by_name);
    dictionary->count--;
    dictionary->size -= entry->size;
    free(entry->name);
    free(entry->data);
    free(entry);
}

static void forget(Dictionary *dictionary, loaderd_text name) {
    Entry wanted = {(char *)checked(strndup(name.ptr, name.size)), NULL, 0};
    Entry **found = (Entry **)tfind(&wanted, &dictionary->tree, by_name);
    if (found) discard(dictionary, *found);
    free(wanted.name);
}

static void keep(Dictionary *dictionary, loaderd_text name, const void *data, size_t size) {
    forget(dictionary, name);
    Entry *entry = (Entry *)checked(malloc(sizeof *entry));
    entry->name = (char *)checked(strndup(name.ptr, name.size));
    entry->data = size ? memcpy(checked(malloc(size)), data, size) : NULL;
    entry->size = size;
    checked(tsearch(entry, &dictionary->tree, by_name));
    dictionary->count++;
    dictionary->size += size;
}

static void clear(Dictionary *dictionary) {
    while (dictionary->tree) discard(dictionary, *(Entry **)dictionary->tree);
}

static void on_record(void *game, loaderd_text id, const msgpack_object *record) {
    double position[3];
    bool is_placed = loaderd_numbers(loaderd_field(record, "position"), position, 3);
    keep(&((Game *)game)->records, id, position, is_placed ? sizeof position : 0);
}

static void on_chunk(void *game, const loaderd_chunk *chunk) {
    loaderd_column positions = loaderd_column_of(chunk, "position");
    keep(&((Game *)game)->chunks, chunk->key, positions.data, positions.size);
}

static void on_remove_record(void *game, loaderd_text id) { forget(&((Game *)game)->records, id); }

static void on_remove_chunk(void *game, loaderd_text key) { forget(&((Game *)game)->chunks, key); }

static void on_playable(void *user, const double start[3]) {
    Game *game = (Game *)user;
    memcpy(game->camera, start, sizeof game->camera);
    printf("playable: %zu records\n", game->records.count);
}

static void on_complete(void *user, uint64_t generation) {
    Game *game = (Game *)user;
    game->generation = (long)generation;
    printf("generation %ld: %zu records, %zu chunks, %zu positions, in frame %ld\n", game->generation,
           game->records.count, game->chunks.count, game->chunks.size / sizeof(float[3]), game->frames);
    fflush(stdout);
}

static loaderd_state show_loading_screen(loaderd_client *client) {
    loaderd_state state;
    while ((state = loaderd_poll(client, LOADING_BUDGET)) == LOADERD_LOADING) {
        struct pollfd readable = {loaderd_descriptor(client), POLLIN, 0};
        poll(&readable, 1, FRAME_NANOSECONDS / 1000000);
    }
    return state;
}

static void wait_for_next_frame(struct timespec *due) {
    due->tv_nsec += FRAME_NANOSECONDS;
    due->tv_sec += due->tv_nsec / 1000000000;
    due->tv_nsec %= 1000000000;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, due, NULL);
}

int main(int count, char **arguments) {
    static Game game;
    static loaderd_request request;
    static loaderd_callbacks callbacks;

    char *rest = NULL;
    long updates = count == 3 ? strtol(arguments[2], &rest, 10) : 0;
    if (count < 2 || count > 3 || updates < 0 || (rest && *rest)) {
        fputs("usage: example FILE [UPDATES]\n", stderr);
        return 2;
    }
    request.path = arguments[1];
    request.follow = updates > 0;
    callbacks.user = &game;
    callbacks.record = on_record;
    callbacks.chunk = on_chunk;
    callbacks.remove_record = on_remove_record;
    callbacks.remove_chunk = on_remove_chunk;
    callbacks.playable = on_playable;
    callbacks.complete = on_complete;
    game.generation = -1;

    loaderd_client *client = (loaderd_client *)checked(loaderd_open(&request, &callbacks));
    loaderd_state state = show_loading_screen(client);

    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    while (state != LOADERD_FAILED && game.generation < updates) {
        game.frames++;
        game.camera[2] += 0.5; /* Here a game would simulate and draw. */
        loaderd_focus(client, game.camera);
        state = loaderd_poll(client, FRAME_BUDGET);
        wait_for_next_frame(&due);
    }

    if (state == LOADERD_FAILED)
        fprintf(stderr, "%s: %s\n", loaderd_error_code(client), loaderd_error_message(client));
    loaderd_close(client);
    clear(&game.records);
    clear(&game.chunks);
    return state == LOADERD_FAILED;
}
