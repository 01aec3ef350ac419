# Drives headless Chromium through ChromeDriver, which listens on loopback only.
# Call start_browser from setup_file and stop_browser from teardown_file.

start_browser() {
    local log=$BATS_FILE_TMPDIR/chromedriver.log port session flags=(--headless --disable-gpu
        --disable-quic --no-first-run --disable-background-networking --disable-component-update
        --disable-sync --disable-dev-shm-usage "--window-size=1280,1000"
        "--user-data-dir=$BATS_FILE_TMPDIR/chromium")
    command -v chromedriver >/dev/null || { skip_file "chromium-driver is not installed" && return; }
    ((EUID)) || flags+=(--no-sandbox)
    HOME=$BATS_FILE_TMPDIR chromedriver --port=0 >"$log" 2>&1 3>&- &
    export DRIVER_PID=$!
    wait_for grep -q 'successfully on port' "$log"
    port=$(sed -n 's/.*successfully on port \([0-9]*\).*/\1/p' "$log")
    export DRIVER=http://127.0.0.1:$port/session
    session=$(drive '' "$(printf '%s\n' "${flags[@]}" | jq -Rn --arg binary "$(command -v chromium)" \
        '{capabilities: {alwaysMatch: {"goog:loggingPrefs": {browser: "SEVERE"},
            "goog:chromeOptions": {$binary, args: [inputs]}}}}')" .sessionId)
    DRIVER+=/$session
}

stop_browser() {
    [[ ${DRIVER_PID-} ]] || return 0
    curl -s --noproxy '*' --max-time 30 -X DELETE "$DRIVER" >/dev/null || true
    kill "$DRIVER_PID"
}

# drive COMMAND JSON [FILTER] prints the answer, or part of it.
drive() {
    local answer
    answer=$(curl -sS --noproxy '*' --max-time 120 --fail-with-body -d "$2" "$DRIVER$1") ||
        fail "$1 $2" "${answer:0:600}" || return
    answer=${answer#'{"value":'}
    answer=${answer%\}}
    if [[ ${3-} ]]; then jq -rc "$3" <<<"$answer"; else printf '%s\n' "$answer"; fi
}

# As a JSON string. jq would take longer to start than the browser takes to answer.
quoted() {
    local text=${1//\\/\\\\}
    text=${text//\"/\\\"}
    printf '"%s"' "${text//$'\n'/ }"
}

# page EXPRESSION prints its value as JSON, once all is drawn. It has one(SELECTOR), all(SELECTOR),
# pixels(CANVAS, COLOUR), which counts those of one of the style sheet's colours, and
# hover(SELECTOR, X, Y), which gives the tooltip there. A negative X is from the right.
page() {
    drive /execute/async "{\"args\": [], \"script\": $(quoted "
        const one = selector => document.querySelector(selector);
        const all = selector => [...document.querySelectorAll(selector)];
        const pixels = (selector, name, top = 0, height = one(selector).height) => {
            const {data} = one(selector).getContext('2d').getImageData(0, top, one(selector).width, height);
            const wanted = [...themedRgb(name), 255];
            return data.filter((_, i) => i % 4 == 0 && wanted.every((v, k) => Math.abs(data[i + k] - v) < 4)).length;
        };
        const hover = (selector, x, y) => {
            const {left, right, top} = one(selector).getBoundingClientRect();
            one(selector).dispatchEvent(new MouseEvent('mousemove', {clientX: x + (x < 0 ? right : left), clientY: top + y}));
            return one('#tip').textContent;
        };
        new Promise(requestAnimationFrame).then(() => $1).then(arguments[0], error => arguments[0](String(error)))")}"
}

# shows EXPRESSION... checks that each is true of the page.
shows() {
    local expression answer
    for expression; do
        answer=$(page "$expression")
        [[ $answer == true ]] || fail "not true: $expression" "but: $answer" || return
    done
}

text_of() {
    page "one($(quoted "$1")).innerText" | jq -r .
}

# open_page FILE [#VIEW]
open_page() {
    [[ ! ${2-} ]] || drive /url '{"url": "about:blank"}' >/dev/null # or it would not be loaded anew
    drive /url "{\"url\": \"file://$(realpath "$1")${2-}\"}" >/dev/null
    has_no_errors
}

has_no_errors() {
    same "$(drive /se/log '{"type": "browser"}')" '[]'
}

element() {
    local using='css selector'
    [[ $1 != //* ]] || using=xpath
    drive /element "{\"using\": \"$using\", \"value\": $(quoted "$1")}"
}

element_id() {
    local found
    found=$(element "$1") || return
    found=${found%\"\}}
    echo "${found##*\"}"
}

# These take a CSS selector, or an XPath that begins with //.
click() {
    page "($(quoted "$1").startsWith('//') ? document.evaluate($(quoted "$1"), document).iterateNext() :
        one($(quoted "$1"))).scrollIntoView({block: 'center'})" >/dev/null
    drive "/element/$(element_id "$1")/click" '{}' >/dev/null
}

# drag SELECTOR X Y DISTANCE: from that point, in pixels from its middle, to the right.
drag() {
    drive /actions "{\"actions\": [{\"type\": \"pointer\", \"id\": \"mouse\", \"actions\": [
        {\"type\": \"pointerMove\", \"origin\": $(element "$1"), \"x\": $2, \"y\": $3},
        {\"type\": \"pointerDown\", \"button\": 0},
        {\"type\": \"pointerMove\", \"origin\": \"pointer\", \"x\": $4, \"y\": 0},
        {\"type\": \"pointerUp\", \"button\": 0}]}]}" >/dev/null
}

# press KEY...: characters, or these names, to whatever has the focus.
press() {
    local -A codes=([Tab]=E004 [Enter]=E007 [Escape]=E00C [Left]=E012 [Up]=E013 [Right]=E014 [Down]=E015)
    local key actions=
    for key; do
        [[ ${#key} == 1 ]] || key=\\u${codes[$key]}
        actions+=",{\"type\": \"keyDown\", \"value\": \"$key\"}, {\"type\": \"keyUp\", \"value\": \"$key\"}"
    done
    drive /actions "{\"actions\": [{\"type\": \"key\", \"id\": \"keys\", \"actions\": [${actions#,}]}]}" >/dev/null
}

# prefer light|dark, as the system would.
prefer() {
    drive /goog/cdp/execute "{\"cmd\": \"Emulation.setEmulatedMedia\",
        \"params\": {\"features\": [{\"name\": \"prefers-color-scheme\", \"value\": \"$1\"}]}}" >/dev/null
}

# resize WIDTH, of the window; 0 for what it was.
resize() {
    drive /goog/cdp/execute "{\"cmd\": \"Emulation.setDeviceMetricsOverride\",
        \"params\": {\"width\": $1, \"height\": 0, \"deviceScaleFactor\": 0, \"mobile\": false}}" >/dev/null
}
