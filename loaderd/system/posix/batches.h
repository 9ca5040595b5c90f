/* What Linux and macOS have in different ways. */

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/xattr.h>

#define FOLDER_ONLY (O_PATH | O_DIRECTORY)
#define has_access_list(descriptor) (fgetxattr(descriptor, "system.posix_acl_access", NULL, 0) >= 0)

static int path_of(int descriptor, char path[PATH_MAX]) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    ssize_t size = readlink(link, path, PATH_MAX - 1);
    path[size < 0 ? 0 : size] = 0;
    return size > 0;
}
#else
#define FOLDER_ONLY O_DIRECTORY
#define has_access_list(descriptor) 0
#define path_of(descriptor, path) (fcntl(descriptor, F_GETPATH, path) >= 0)
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif
