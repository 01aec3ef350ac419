#include "core/module_archive.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/system_library.h"
#include "output/file.h"
#include "output/run_dir.h"
#include "output/sys.h"

/* A larger file that could be linked is not copied as well: that would slow every start. */
enum {
    ALWAYS_COPY_BYTES = 16 * 1024 * 1024
};

static bool wanted(const struct tw_module *module)
{
    const char *path = module->record->path;
    return tw_run_dir()[0] && path[0] == '/' && !module->kept &&
           (module->attachment || !tw_is_system_library(path));
}

static int open_directory(void)
{
    int run = tw_open(tw_run_dir(), O_PATH);
    TW_SYS(mkdirat, run, TW_MODULES_DIR, 0777);
    int directory = (int)TW_SYS(openat, run, TW_MODULES_DIR, O_PATH | O_CLOEXEC);
    tw_close(run);
    return directory;
}

/* Returns whether the link is there. Only a build id can show that it still has the same content,
 * so without one it does not get the name of a copy. */
static bool make_link(int directory, const struct tw_module_record *record)
{
    char name[sizeof record->copy + sizeof TW_LINK_SUFFIX];
    stpcpy(stpcpy(name, record->copy), record->build_id_size ? "" : TW_LINK_SUFFIX);
    long result = TW_SYS(linkat, AT_FDCWD, record->path, directory, name, 0);
    return result == 0 || result == -EEXIST;
}

void tw_module_archive_link(struct tw_module *module)
{
    if (!wanted(module))
        return;
    int directory = open_directory();
    make_link(directory, module->record);
    tw_close(directory);
}

static bool copy_file(int to, const struct tw_module_record *record)
{
    int from = tw_open(record->path, O_RDONLY);
    uint64_t left = record->file_size;
    for (long sent = 1; left > 0 && sent > 0; left -= sent > 0 ? (uint64_t)sent : 0)
        sent = TW_SYS(sendfile, to, from, NULL, left);
    tw_close(from);
    return left == 0;
}

/* Of a job's many processes, the one that creates the claim copies. The claim stays. */
static void copy_once(int directory, const struct tw_module_record *record)
{
    char claim[sizeof record->copy + 8], draft[sizeof claim];
    snprintf(claim, sizeof claim, ".%s", record->copy);
    snprintf(draft, sizeof draft, ".%s.new", record->copy);
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    int fd = (int)TW_SYS(openat, directory, claim, flags, 0666);
    if (fd < 0)
        return;
    tw_close(fd);
    fd = (int)TW_SYS(openat, directory, draft, flags, 0666);
    if (!copy_file(fd, record) ||
        TW_SYS(renameat2, directory, draft, directory, record->copy, 0) != 0)
        TW_SYS(unlinkat, directory, draft, 0);
    tw_close(fd);
}

static bool is_unchanged(const struct tw_module_record *record)
{
    struct stat status = {0};
    TW_SYS(newfstatat, AT_FDCWD, record->path, &status, 0);
    return record->file_size > 0 && (uint64_t)status.st_size == record->file_size &&
           tw_mtime_ns(&status) == record->file_mtime_ns;
}

void tw_module_archive_copy(struct tw_module *module)
{
    const struct tw_module_record *record = module->record;
    if (!wanted(module) || !is_unchanged(record))
        return;
    module->kept = true;
    int directory = open_directory();
    bool linked = make_link(directory, record) && record->build_id_size;
    if ((!linked || record->file_size <= ALWAYS_COPY_BYTES) &&
        record->file_size <= tw_file_size_limit() &&
        tw_disk_can_spare(tw_run_dir(), record->file_size))
        copy_once(directory, record);
    tw_close(directory);
}
