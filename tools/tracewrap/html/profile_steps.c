/* The page's section on steps. */
#include "analysis/steps/wording.h"
#include "html/builder.h"

json_t *tw_html_steps(struct tw_html_builder *builder)
{
    const struct tw_model *model = builder->model;
    const struct tw_steps *steps = tw_steps_of(model);
    if (!steps)
        return json_null();
    json_t *slow = json_array();
    TW_EACH (step, steps->slow) {
        char *cause = tw_step_cause_text(model, &step->cause);
        json_array_append_new(slow, json_pack("{s:f, s:f, s:f, s:o}", "step", (double)step->number,
                                              "at_s", step->at_s, "time_s", step->time_s, "cause",
                                              tw_html_text(cause)));
        free(cause);
    }
    json_t *sentences = json_array();
    char **texts = tw_steps_sentences(model);
    TW_EACH (text, texts)
        json_array_append_new(sentences, tw_html_text(*text));
    tw_free_texts(texts);
    return json_pack("{s:o, s:o}", "sentences", sentences, "slow", slow);
}
