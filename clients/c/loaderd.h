/* A loaderd client for a game's main loop. docs/engines.md is the guide.
 *
 * A client is one load on one connection. No function waits for the daemon, starts a thread or raises
 * a signal. Use a client from one thread at a time.
 */
#ifndef LOADERD_H
#define LOADERD_H

#include <msgpack.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct loaderd_client loaderd_client;

/* UTF-8: `size` bytes at `ptr`, with no NUL after them. */
typedef msgpack_object_str loaderd_text;

typedef enum { LOADERD_BOTH_PASSES, LOADERD_INFRASTRUCTURE_ONLY, LOADERD_VISUAL_ONLY } loaderd_passes;

/* Zero it, and set what you need. Only `path` is required. */
typedef struct {
    const char *path;           /* absolute, or relative to one of the daemon's roots */
    const char *socket;         /* NULL: $LOADERD_SOCKET, else the usual socket or pipe */
    const uint32_t *seed;       /* NULL: a new one */
    const double *position;     /* x, y and z, where chunks start from; NULL: the scene's start */
    const char *const *options; /* key, value, key, value, NULL */
    loaderd_passes passes;
    bool follow;
} loaderd_request;

typedef struct {
    loaderd_text key;
    loaderd_text kind;
    double origin[3]; /* its positions are relative to this */
    size_t count;
    const msgpack_object *head; /* has `bounds`, and tables such as `meshes` or `batches` */
    const void *body;
    size_t body_size;
} loaderd_chunk;

typedef enum { LOADERD_F4, LOADERD_U4, LOADERD_U2, LOADERD_U1 } loaderd_type;

typedef struct {
    const void *data; /* `count` rows of `width` items, aligned to 16 bytes; NULL if it is absent */
    size_t size;      /* in bytes */
    size_t width;
    loaderd_type type;
} loaderd_column;

/* Zero it, and set what you need. Callbacks run inside loaderd_poll, and what they are given lasts until
 * they return. They may call anything here but loaderd_poll and loaderd_close, and must not throw. */
typedef struct {
    void *user;
    void (*started)(void *user, uint32_t seed);
    void (*progress)(void *user, loaderd_text stage, uint64_t done, uint64_t total);
    void (*playable)(void *user, const double start[3]);

    /* Each adds, or replaces what has the same id or key. */
    void (*record)(void *user, loaderd_text id, const msgpack_object *record);
    void (*chunk)(void *user, const loaderd_chunk *chunk);
    void (*diagnostic)(void *user, const msgpack_object *diagnostic);

    /* An update starts, and earlier diagnostics no longer hold. `head` has `files` and `seconds`.
     * All of an update, from here to its `complete`, comes within one loaderd_poll. */
    void (*update)(void *user, uint64_t generation, const msgpack_object *head);
    void (*remove_record)(void *user, loaderd_text id);
    void (*remove_chunk)(void *user, loaderd_text key);
    void (*complete)(void *user, uint64_t generation);
} loaderd_callbacks;

/* Which chunks a load gets. Zero it, and set what you need. */
typedef struct {
    double radius;  /* only those within so many metres of the focus; 0: all */
    bool generated; /* also those of track, terrain and other meshes that have no file */
} loaderd_area;

typedef struct {
    loaderd_text kind; /* mesh, skin, material, image or vehicle */
    loaderd_text name;
    loaderd_text skin; /* only for the kind `skin`; empty if there is none */
} loaderd_asset_name;

typedef struct {
    loaderd_asset_name name;
    loaderd_text hash;
    loaderd_text media_type;
    const void *data; /* all of it; NULL if its hash is in `have` */
    size_t size;
    bool stand_in;
    const msgpack_object *diagnostics; /* an array */
} loaderd_asset;

/* Zero it, and set what you need. The callbacks are like those above, and get the same `user`. */
typedef struct {
    const loaderd_asset_name *wanted; /* NULL: all that the scene names, nearest first */
    size_t wanted_count;
    const char *const *have; /* hash, hash, NULL */
    bool blocks;             /* DXT images come as DDS, not as PNG */
    bool follow;             /* new and saved assets keep coming; the load must be followed too */

    void (*asset)(void *user, const loaderd_asset *asset);       /* adds or replaces */
    void (*dropped)(void *user, const loaderd_asset_name *name); /* The scene does not name it. */
    void (*delivered)(void *user, uint64_t generation);          /* all of a generation's have arrived */
} loaderd_assets;

typedef enum {
    LOADERD_LOADING,   /* connecting, or taking records */
    LOADERD_PLAYABLE,  /* all records are in, and chunks or assets are arriving */
    LOADERD_FOLLOWING, /* the scene is complete, and updates may come */
    LOADERD_DONE,      /* the scene is complete, and the connection is closed */
    LOADERD_FAILED     /* see loaderd_error_code; no part of an unfinished update was delivered */
} loaderd_state;

/* Copies both arguments. Returns NULL only if memory runs out; any other failure shows in loaderd_poll. */
loaderd_client *loaderd_open(const loaderd_request *request, const loaderd_callbacks *callbacks);
loaderd_client *loaderd_open_area(const loaderd_request *request, const loaderd_callbacks *callbacks,
                                  loaderd_area area);

/* Asks for assets, at any time before LOADERD_DONE, which then waits for them. Copies its argument.
 * Returns false if the client has ended or memory runs out. */
bool loaderd_request_assets(loaderd_client *client, const loaderd_assets *request);

/* Delivers what has arrived, until nothing is left or `budget` seconds have passed, callbacks included.
 * The clock is read between the protocol's frames, so a budget of 0 delivers at most one, or one update.
 * It also returns at each change of state, after each update, and after each round of assets. */
loaderd_state loaderd_poll(loaderd_client *client, double budget);

/* Makes the daemon send the rest nearest first from this position, and moves the circle of a followed
 * load with a radius. It may be called every frame. */
void loaderd_focus(loaderd_client *client, const double position[3]);

/* For poll(2), in a loop that would rather sleep until there is something to read.
 * -1 if not connected, and on Windows. */
int loaderd_descriptor(const loaderd_client *client);

/* The daemon's code, or `no_daemon`, `disconnected`, `bad_frame` or `no_memory`. Empty before a failure. */
const char *loaderd_error_code(const loaderd_client *client);
const char *loaderd_error_message(const loaderd_client *client);

/* Cancels the load if it still runs, and frees the client. Takes NULL. */
void loaderd_close(loaderd_client *client);

/* Reading records and heads. Each takes NULL or a value of another type, so that calls can be nested. */
const msgpack_object *loaderd_field(const msgpack_object *map, const char *key);  /* or NULL */
const msgpack_object *loaderd_item(const msgpack_object *array, size_t index);    /* or NULL */
loaderd_text loaderd_string(const msgpack_object *value);                         /* or empty */
double loaderd_number(const msgpack_object *value);                               /* or NaN */
bool loaderd_numbers(const msgpack_object *array, double *numbers, size_t count); /* false unless so many */
bool loaderd_equals(loaderd_text text, const char *other);
loaderd_column loaderd_column_of(const loaderd_chunk *chunk, const char *name);

#ifdef __cplusplus
}
#endif

#endif
