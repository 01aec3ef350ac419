# Drives headless Firefox through Marionette, since Debian has no geckodriver. Load it after
# browser.bash, whose `page`, `shows`, `click` and `press` then work in Firefox. It listens on
# loopback only, and is kept off the network.

start_firefox() {
    local profile=$BATS_TEST_TMPDIR/firefox
    command -v firefox-esr >/dev/null || skip "firefox-esr is not installed"
    mkdir "$profile"
    printf 'user_pref("%s", %s);\n' marionette.port 0 network.dns.disabled true >"$profile/user.js"
    firefox-esr --headless --offline --marionette --no-remote --profile "$profile" >firefox.log 2>&1 3>&- &
    FIREFOX_PID=$!
    wait_for test -s "$profile/MarionetteActivePort"
    exec {MARIONETTE}<>"/dev/tcp/127.0.0.1/$(<"$profile/MarionetteActivePort")"
    marionette_answer >/dev/null
    marionette WebDriver:NewSession '{}' >/dev/null
}

stop_firefox() {
    [[ ${FIREFOX_PID-} ]] || return 0
    kill "$FIREFOX_PID"
    wait "$FIREFOX_PID" || true
}

# A message is its length in bytes, a colon, and JSON.
marionette_answer() {
    local LC_ALL=C length answer
    read -r -t 120 -d : -u "$MARIONETTE" length && read -r -t 120 -N "$length" -u "$MARIONETTE" answer &&
        printf '%s\n' "$answer"
}

# marionette COMMAND JSON
marionette() {
    local LC_ALL=C message="[0, 1, \"$1\", $2]"
    printf '%d:%s' "${#message}" "$message" >&"$MARIONETTE"
    marionette_answer | jq -c 'if .[2] then error(.[2].message) else .[3].value end'
}

# As in browser.bash.
drive() {
    local -A commands=([/url]=Navigate [/back]=Back [/refresh]=Refresh [/actions]=PerformActions
        [/element]=FindElement [/execute/async]=ExecuteAsyncScript)
    if [[ $1 =~ ^/element/(.*)/click$ ]]; then
        marionette WebDriver:ElementClick "{\"id\": \"${BASH_REMATCH[1]}\"}"
    else
        marionette "WebDriver:${commands[$1]}" "$2"
    fi
}

# Firefox keeps no log for its driver, so this knows of errors only from the first call on.
has_no_errors() {
    same "$(page 'window.errors ??= (addEventListener("error", ({message}) => window.errors.push(message)), [])')" '[]'
}
