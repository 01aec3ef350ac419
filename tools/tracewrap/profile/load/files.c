/* Loads a run's files: in turn, or for a wide run in shards, which the workers share. */
#include "parallel/workers.h"
#include "profile/load/merging.h"
#include "read/run_files.h"

/* Returns false if the file could not be opened. */
static bool load_file(struct tw_loader *loader, const struct tw_input *input, size_t index)
{
    const struct tw_input_file *file = &input->files[index];
    struct tw_stored_process stored;
    const char *problem = file->path ? tw_read_process_file(&stored, file->path)
                                     : tw_read_process(&stored, file->bytes, file->size);
    bool was_opened = stored.file;
    if (problem) {
        char *name = tw_valid_copy(file->path ? basename(file->path) : "in memory");
        TW_WARN(loader->model, "The file %s was left out: %s.", name, problem);
        loader->model->run.complete = false;
        free(name);
    } else if (input->load) {
        size_t size = arrlenu(input->details) / arrlenu(input->files);
        input->load(loader, loader->model, &stored, input->details + index * size);
    } else {
        tw_load_process(loader, &stored);
    }
    tw_stored_process_free(&stored);
    return was_opened;
}

/* ---- In any process ---- */

struct loading_job {
    struct tw_input input;
    int number, shards;
    struct utsname first; /* the host of the first process */
};

static void pack_job(struct tw_packer *packer, struct loading_job *job)
{
    struct tw_input *input = &job->input;
    TW_PACK_VALUE(packer, *job);
    tw_pack_text(packer, (char **)&input->directory);
    tw_pack_text(packer, (char **)&input->selection.steps);
    TW_PACK_ARRAY(packer, input->files);
    TW_EACH (file, input->files)
        tw_pack_text(packer, (char **)&file->path);
    TW_PACK_FUNCTION(packer, input->load);
    TW_PACK_ARRAY(packer, input->details);
}

static void free_unpacked(struct tw_input *input)
{
    free((char *)input->directory);
    free((char *)input->selection.steps);
    TW_EACH (file, input->files)
        free((char *)file->path);
    arrfree(input->files);
    arrfree(input->details);
}

/* A lock that tells a live process from a dead one may not be seen from another host. */
static bool has_unfinished_on_first_host(const struct tw_model *model)
{
    TW_EACH (process, model->processes)
        if (!process->complete && !process->remote)
            return true;
    return false;
}

/* Keeps the shard, and returns its totals. A worker returns NULL instead where the first process
 * might see more. */
static char *load_shard(const struct loading_job *job, int index, struct tw_modules *modules,
                        bool is_worker)
{
    const struct tw_input *input = &job->input;
    size_t files = arrlenu(input->files), end = tw_shard_start(files, job->shards, index + 1);
    struct tw_model model;
    struct tw_loader *loader = tw_loader_new(&model, input->directory, input->selection, modules);
    bool is_elsewhere = strcmp(loader->here.nodename, job->first.nodename) != 0, sees_all = true;
    loader->here = job->first;
    for (size_t i = tw_shard_start(files, job->shards, index); i < end; i++)
        sees_all &= load_file(loader, input, i);
    sees_all &= !(is_elsewhere && has_unfinished_on_first_host(&model));
    char *totals = sees_all || !is_worker ? tw_pack_shard(loader) : NULL;
    tw_loader_free(loader);
    if (totals)
        tw_keep_shard(job->number, index, &model);
    else
        tw_model_free(&model);
    return totals;
}

/* ---- Sharing them ---- */

struct sharded_load {
    const struct loading_job *job;
    struct tw_loader *loader;
    struct tw_shards *shards;
};

static char **load_own_shards(void *context, const char *bytes, const int *items)
{
    const struct sharded_load *load = context;
    struct loading_job unpacked = {0};
    char **totals = NULL;
    if (!load)
        pack_job(&(struct tw_packer){.in = bytes}, &unpacked);
    struct tw_modules *modules =
        load ? load->loader->modules : tw_modules_new(unpacked.input.directory);
    TW_EACH (item, items)
        arrput(totals, load_shard(load ? load->job : &unpacked, *item, modules, !load));
    if (!load)
        tw_modules_free(modules);
    free_unpacked(&unpacked.input);
    return totals;
}

static void take_shard(void *context, int item, const char *totals)
{
    struct sharded_load *load = context;
    struct tw_shard *shard = arraddnptr(load->shards->list, 1);
    if (totals && tw_merge_shard(load->loader, totals, shard))
        return;
    char *own = load_shard(load->job, item, load->loader->modules, false);
    tw_merge_shard(load->loader, own, shard);
    load->shards->keepers[item] = 0;
    arrfree(own);
}

static void load_in_shards(struct tw_loader *loader, const struct tw_input *input, int count)
{
    static int loads;
    struct loading_job job = {*input, ++loads, count, loader->here};
    struct tw_shards *shards = loader->model->shards = tw_zeroed(1, sizeof *shards);
    int *owners = tw_deal_items(count);
    *shards = (struct tw_shards){.number = job.number, .keepers = TW_COPY(owners, arrlenu(owners))};
    struct sharded_load load = {&job, loader, shards};
    if (owners[0] == 0) { /* alone, it need not hold one shard's totals while it loads the next */
        for (int item = 0; item < count; item++)
            take_shard(&load, item, NULL);
    } else {
        struct tw_packer packer = {0};
        pack_job(&packer, &job);
        tw_share_task(load_own_shards, packer.out, owners, take_shard, &load);
        arrfree(packer.out);
    }
    arrfree(owners);
}

static int count_shards(const struct tw_input *input)
{
    TW_EACH (file, input->files)
        if (!file->path)
            return 1;
    return input->selection.shards ? input->selection.shards
                                   : tw_count_shards(arrlenu(input->files));
}

void tw_load_files(struct tw_model *model, const struct tw_input *input)
{
    struct tw_loader *loader = tw_load_begin(model, input->directory, input->selection);
    int shards = count_shards(input);
    if (shards > 1)
        load_in_shards(loader, input, shards);
    for (size_t i = 0; shards == 1 && i < arrlenu(input->files); i++)
        load_file(loader, input, i);
    tw_load_end(loader);
}

/* ---- A run ---- */

static char *explain_emptiness(const struct tw_model *model, struct tw_selection selection)
{
    const char *directory = model->run.directory;
    if (!model->processes && selection.rank != TW_EVERY)
        return tw_format("the run %s has no rank %d", directory, selection.rank);
    if (!model->threads && selection.thread != TW_EVERY)
        return tw_format("the run %s has no thread %d", directory, selection.thread);
    if (!model->processes)
        return tw_format("there is nothing to report in %s. %s", directory,
                         model->run.warnings ? model->run.warnings[0] : "");
    return NULL;
}

char *tw_model_load(struct tw_model *model, const char *path, struct tw_selection selection)
{
    struct tw_run_files files;
    *model = (struct tw_model){0};
    char *error = tw_run_files_find(&files, path);
    if (error)
        return error;
    struct tw_input input = {.directory = files.directory, .selection = selection};
    TW_EACH (file, files.paths)
        arrput(input.files, (struct tw_input_file){.path = *file});
    tw_load_files(model, &input);
    arrfree(input.files);
    tw_run_files_free(&files);
    return explain_emptiness(model, selection);
}
