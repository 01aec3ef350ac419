#ifndef TW_TEXT_LISTING_H
#define TW_TEXT_LISTING_H

#include "analysis/listing.h"
#include "text/terminal.h"

void tw_listings_text(const struct tw_model *model, const struct tw_listing *listings,
                      const struct tw_terminal *terminal);

#endif
