#include "cli/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/progress.h"
#include "util/program.h"

#define ANCHOR ".otf2"

static pthread_mutex_t moving = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static char *drafts;         /* the hidden directory */
static char *made_directory; /* that holds it, if there was none */
static sigset_t endings;

static void check(const struct tw_output *output, bool good)
{
    if (!good)
        tw_die("cannot write %s: %s", output->asked, strerror(errno));
}

/* ---- Leaving nothing behind ---- */

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

/* After a signal, the writer may still be adding files. */
static void remove_drafts(void)
{
    pthread_mutex_lock(&moving);
    for (int tries = 0; drafts && tries < 10 && access(drafts, F_OK) == 0; tries++)
        nftw(drafts, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    if (made_directory)
        rmdir(made_directory);
    free(drafts);
    free(made_directory);
    drafts = made_directory = NULL;
    pthread_mutex_unlock(&moving);
}

/* A handler could not walk a directory. */
static void *await_ending(void *unused)
{
    int number;
    if (sigwait(&endings, &number) != 0)
        return unused;
    pthread_mutex_lock(&moving);
    tw_progress_end();
    remove_drafts();
    pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
    raise(number);
    return unused;
}

static void watch_for_endings(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    pthread_t thread;
    sigemptyset(&endings);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&endings, numbers[i]);
    }
    atexit(remove_drafts);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    if (pthread_create(&thread, NULL, await_ending, NULL) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
}

/* ---- The three parts of an OTF2 archive ---- */

static char *archive_part(const char *anchor, const char *suffix)
{
    return tw_format("%.*s%s", (int)(strlen(anchor) - strlen(ANCHOR)), anchor, suffix);
}

static bool holds_only_locations(const char *path)
{
    DIR *directory = opendir(path);
    if (!directory)
        return errno == ENOENT;
    bool only = true;
    for (const struct dirent *entry; only && (entry = readdir(directory));)
        only = fnmatch("@(.|..|+([0-9]).evt|+([0-9]).def)", entry->d_name, FNM_EXTMATCH) == 0;
    closedir(directory);
    return only;
}

/* `-o app.otf2` must not cost anyone their `app` or their `app.def`. */
static void check_room_for_archive(const struct tw_output *output)
{
    char *locations = archive_part(output->place, ""), *names = archive_part(output->place, ".def");
    const char *other = !holds_only_locations(locations)                               ? locations
                        : access(names, F_OK) == 0 && access(output->place, F_OK) != 0 ? names
                                                                                       : NULL;
    if (other)
        tw_die("cannot write %s: OTF2 also needs the name %s, which is in use; choose another -o",
               output->asked, other);
    free(locations);
    free(names);
}

static char *place_of_archive(const struct tw_output *output)
{
    struct stat status;
    bool is_directory = stat(output->asked, &status) == 0 && S_ISDIR(status.st_mode);
    if (!is_directory && fnmatch("?*" ANCHOR, basename(output->asked), 0) == 0)
        return tw_format("%s", output->asked);
    if (!is_directory) {
        check(output, mkdir(output->asked, 0777) == 0);
        made_directory = tw_format("%s", output->asked);
    }
    return tw_format("%s/traces" ANCHOR, output->asked);
}

/* The anchor goes first and comes last, so that no reader finds a mix of two archives. */
static void move_archive_parts(const struct tw_output *output)
{
    static const char *const suffixes[] = {"", ".def"};
    check_room_for_archive(output);
    check(output, unlink(output->place) == 0 || errno == ENOENT);
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char *draft = archive_part(output->draft, suffixes[i]), *old = tw_format("%s~", draft);
        char *place = archive_part(output->place, suffixes[i]);
        check(output, rename(place, old) == 0 || errno == ENOENT);
        check(output, rename(draft, place) == 0);
        free(draft);
        free(old);
        free(place);
    }
}

/* ---- Any output ---- */

static void choose_place(struct tw_output *output)
{
    struct stat status;
    output->place =
        output->kind == TW_OUTPUT_OTF2 ? place_of_archive(output) : realpath(output->asked, NULL);
    if (!output->place)
        output->place = tw_format("%s", output->asked);
    if (output->kind == TW_OUTPUT_OTF2)
        check_room_for_archive(output);
    bool exists = stat(output->place, &status) == 0;
    if ((exists && S_ISDIR(status.st_mode)) || strchr(output->place, '\0')[-1] == '/')
        tw_die("cannot write %s: that is a directory; give -o the name of a file", output->asked);
    check(output, !exists || access(output->place, W_OK) == 0);
}

static void begin_draft(struct tw_output *output)
{
    watch_for_endings();
    pthread_mutex_lock(&moving);
    choose_place(output);
    const char *slash = strrchr(output->place, '/'), *name = slash ? slash + 1 : output->place;
    char *directory = tw_format("%.*s%s.tracewrap-XXXXXX", (int)(name - output->place),
                                output->place, slash ? "" : "./");
    check(output, mkdtemp(directory));
    drafts = directory;
    output->draft = tw_format("%s/%s", drafts, name);
    pthread_mutex_unlock(&moving);
}

struct tw_output tw_output_begin(const char *path, enum tw_output_kind kind)
{
    struct tw_output output = {.kind = kind, .asked = path};
    struct stat status;
    bool is_standard = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    signal(SIGXFSZ, SIG_IGN);
    if (!is_standard &&
        (stat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        begin_draft(&output);
    else if (kind != TW_OUTPUT_STREAM)
        tw_die("this format cannot go to a pipe or a device; give -o the name of a file");
    if (kind == TW_OUTPUT_STREAM) {
        output.stream = is_standard ? stdout : fopen(output.draft ? output.draft : path, "we");
        check(&output, output.stream);
    }
    return output;
}

void tw_output_finish(struct tw_output *output)
{
    struct stat old;
    if (output->stream) {
        check(output, fflush(output->stream) == 0 && !ferror(output->stream));
        check(output, output->stream == stdout || fclose(output->stream) == 0);
    }
    if (!output->draft)
        return;
    int file = open(output->draft, O_RDONLY | O_CLOEXEC);
    check(output, file >= 0 && (fsync(file) == 0 || errno == EINVAL));
    if (stat(output->place, &old) == 0)
        fchmod(file, old.st_mode & 0777);
    close(file);
    pthread_mutex_lock(&moving);
    if (output->kind == TW_OUTPUT_OTF2)
        move_archive_parts(output);
    check(output, rename(output->draft, output->place) == 0);
    remove_drafts();
    pthread_mutex_unlock(&moving);
    free(output->draft);
    free(output->place);
}
