#include "tcc-wrap/mpi_wrappers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tcc-wrap/command.h"
#include "util/program.h"

struct tw_library tw_library_map(const char *path)
{
    struct stat status;
    int fd = tw_is_regular_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return (struct tw_library){.path = path};
    size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    const char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    return (struct tw_library){path, bytes, bytes == MAP_FAILED ? 0 : size};
}

static int is_description(const struct dirent *file)
{
    return fnmatch("*.mpi", file->d_name, 0) == 0;
}

bool tw_has_installed_mpi_wrappers(void)
{
    struct dirent **files;
    return scandir(tw_installed("lib/tracewrap"), &files, is_description, NULL) > 0;
}

/* NAME.mpi has the library's path, its identity and the wrapped functions, each on a line. */
static struct tw_mpi_wrappers find_in(const char *lib, const char *identity)
{
    struct dirent **files;
    int count = scandir(tw_format("%s/tracewrap", lib), &files, is_description, alphasort);
    for (int i = 0; i < count; i++) {
        const char *file = files[i]->d_name;
        const char *name = tw_format("%.*s", (int)(strlen(file) - strlen(".mpi")), file);
        char *text = tw_read_text(tw_format("%s/tracewrap/%s", lib, file), NULL);
        strsep(&text, "\n");
        const char *built_for = strsep(&text, "\n");
        if (!text || strcmp(built_for, identity) != 0)
            continue;
        struct tw_words functions = {0};
        tw_words_split(&functions, text);
        return (struct tw_mpi_wrappers){tw_format("%s/libtracewrap-%s.a", lib, name),
                                        tw_format("%s/tracewrap/%s-exports.o", lib, name),
                                        tw_format("%s/tracewrap/%s-fortran.o", lib, name),
                                        functions.at};
    }
    return (struct tw_mpi_wrappers){0};
}

static void make_parents(const char *path)
{
    for (const char *end = strchr(path + 1, '/'); end; end = strchr(end + 1, '/'))
        mkdir(tw_format("%.*s", (int)(end - path), path), 0700);
}

/* Standard output may be an answer for make, so the script's goes to standard error. */
static void run_script(const char *directory, const char *library, const struct tw_words *compiler)
{
    struct tw_words words = {0};
    TW_WORDS_ADD(&words, "sh", tw_installed("share/tracewrap/mpi-source/mk/build_mpi.sh"),
                 directory, library);
    tw_words_add_all(&words, compiler->at);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    setenv(TW_NESTED, "1", 1);
    pid_t child;
    if (posix_spawn(&child, "/bin/sh", &actions, NULL, (char **)words.at, environ) == 0)
        waitpid(child, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
}

/* The lock only saves work. Where a file system has none, the first build to finish is kept. */
static void build_once(const char *directory, const char *library, const struct tw_words *compiler)
{
    make_parents(directory);
    int lock = open(tw_format("%s.lock", directory), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0) {
        tw_complain("cannot make %s: %s; set XDG_CACHE_HOME to another place", directory,
                    strerror(errno));
        return;
    }
    flock(lock, LOCK_EX);
    if (access(directory, F_OK) != 0) {
        tw_complain("building wrappers for the MPI in %s, once, into %s", library, directory);
        run_script(directory, library, compiler);
    }
    close(lock);
}

struct tw_mpi_wrappers tw_mpi_wrappers_for(const struct tw_library *library,
                                           const struct tw_words *compiler)
{
    char identity[NAME_MAX], directory[PATH_MAX];
    tw_mpi_identity(identity, library);
    struct tw_mpi_wrappers wrappers = find_in(tw_installed("lib"), identity);
    if (wrappers.functions)
        return wrappers;
    if (!tw_mpi_cache(directory, identity)) {
        tw_complain("there is no place to build MPI wrappers in; set HOME or XDG_CACHE_HOME");
        return wrappers;
    }
    if (access(directory, F_OK) != 0)
        build_once(directory, library->path, compiler);
    wrappers = find_in(tw_format("%s/lib", directory), identity);
    if (!wrappers.functions && access(directory, F_OK) == 0)
        tw_complain("%s is damaged; delete it, and it will be built again", directory);
    return wrappers;
}

int tw_build_mpi_wrappers(const char *path)
{
    const char *real = realpath(path, NULL);
    if (!real)
        tw_die("cannot read %s: %s", path, strerror(errno));
    struct tw_library library = tw_library_map(real);
    if (!tw_library_defines(&library, TW_IN_EVERY_MPI))
        tw_die("%s is not an MPI library: it does not define " TW_IN_EVERY_MPI, path);
    struct tw_mpi_wrappers wrappers = tw_mpi_wrappers_for(&library, &(struct tw_words){0});
    if (!wrappers.functions)
        tw_die("could not build wrappers for the MPI in %s", real);
    puts(wrappers.archive);
    return 0;
}
