# The page of `tracewrap export --format html`. The assembler reads its sources into page.o.

PAGE := tools/tracewrap/html

$(call objects,programs,$(PAGE)/page.c): $(wildcard $(addprefix $(PAGE)/*.,html css js))

.PHONY: lint-page
lint: lint-page
lint-page:
	@NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --format unix $(PAGE)
	@tsc --project $(PAGE)
