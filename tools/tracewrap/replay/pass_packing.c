#include "replay/pass_packing.h"

#include "profile/model_packing.h"
#include "replay/tallies.h"

static void pack_results(struct tw_packer *packer, struct tw_pass *pass)
{
    const double *saving = pass->saving;
    TW_PACK_VALUE(packer, *pass);
    pass->saving = saving;
    TW_PACK_ARRAY(packer, pass->waits);
    TW_PACK_ARRAY(packer, pass->critical);
    TW_PACK_ARRAY(packer, pass->times);
    TW_PACK_ARRAY(packer, pass->slice.chains);
    TW_PACK_MAP(packer, pass->slice.tallies);
    TW_PACK_MAP(packer, pass->links);
    for (ptrdiff_t i = 0; i < hmlen(pass->links); i++)
        for (int back = 0; back < 2; back++)
            TW_PACK_ARRAY(packer, pass->links[i].directions[back].corners);
}

char *tw_run_and_pack(const struct tw_model *model, struct tw_pass pass)
{
    struct tw_packer packer = {0};
    tw_run_pass(model, &pass);
    pack_results(&packer, &pass);
    tw_pass_free_results(&pass);
    return packer.out;
}

void tw_unpack_results(const char *bytes, struct tw_pass *pass)
{
    pack_results(&(struct tw_packer){.in = bytes}, pass);
}

void tw_pack_job(struct tw_packer *packer, struct tw_job *job)
{
    tw_pack_outline(packer, &job->model);
    TW_PACK_ARRAY(packer, job->passes);
    TW_PACK_ARRAY(packer, job->saving);
    TW_EACH (pass, packer->in ? job->passes : NULL)
        pass->saving = job->saving;
}

void tw_job_free(struct tw_job *job)
{
    tw_model_free(&job->model);
    arrfree(job->passes);
    arrfree(job->saving);
}
