// The component. The hub makes a new one for each call, so nothing here is freed or dropped.
//
// A function returns true and fills `ret`, or false and fills `err`. What it returns is freed for
// it, so a string there must come from app_string_dup or from the hub. See target/app.h.

#include <stdio.h>
#include <string.h>

#include "app.h"

#define TEXT(text) (&(app_string_t){(uint8_t *)(text), strlen(text)})

typedef exports_application_grants_t grants_t;

// The bridge in the user's own application, or the one that the hub launches.
static bool bridge(grants_t *grants, bridges_borrow_socket_t *ret, types_failure_t *err) {
    bridges_own_socket_t socket = grants->socket.val;
    bool found = grants->socket.is_some ||
                 programs_method_launcher_bridge(programs_borrow_launcher(grants->launcher.val),
                                                 TEXT("instance"), &socket, err);
    *ret = bridges_borrow_socket(socket);
    return found;
}

bool exports_application_probe(grants_t *grants, types_versions_t *ret, types_failure_t *err) {
    if (grants->socket.is_some)
        return bridges_method_socket_greet(bridges_borrow_socket(grants->socket.val), ret, err);
    app_string_t printed;
    if (!programs_method_launcher_version(programs_borrow_launcher(grants->launcher.val),
                                          TEXT("app"), &printed, err))
        return false;
    *ret = (types_versions_t){0};
    char line[200], number[41];
    snprintf(line, sizeof line, " %.*s", (int)printed.len, printed.ptr);
    ret->application.is_some = sscanf(line, "%*[^0-9]%40[0-9.]", number) == 1;
    if (ret->application.is_some) app_string_dup(&ret->application.val, number);
    return true;
}

bool exports_application_execute(grants_t *grants, types_own_script_t script,
                                 types_run_options_t *options, types_outcome_t *ret,
                                 types_failure_t *err) {
    bridges_borrow_socket_t socket;
    return bridge(grants, &socket, err) &&
           bridges_method_socket_run(socket, script, TEXT("{}"), ret, err);
}

bool exports_application_state(grants_t *grants, types_page_t *page, types_snapshot_t *ret,
                               types_failure_t *err) {
    char arguments[64];
    snprintf(arguments, sizeof arguments, "{\"offset\":%u,\"limit\":%u}", page->offset, page->limit);
    bridges_borrow_socket_t socket;
    types_reply_t reply;
    if (!bridge(grants, &socket, err) ||
        !bridges_method_socket_call(socket, TEXT("state"), TEXT(arguments), &reply, err))
        return false;
    ret->state = reply.body;
    ret->warnings = reply.warnings;
    return bridges_method_socket_greet(socket, &ret->versions, err);
}

bool exports_application_capture(grants_t *grants, uint32_t max_size, types_picture_t *ret,
                                 types_failure_t *err) {
    char arguments[32];
    snprintf(arguments, sizeof arguments, "{\"max_size\":%u}", max_size);
    bridges_borrow_socket_t socket;
    types_reply_t reply;
    if (!bridge(grants, &socket, err) ||
        !bridges_method_socket_call(socket, TEXT("capture"), TEXT(arguments), &reply, err))
        return false;
    *ret = (types_picture_t){reply.picture, reply.warnings};
    return true;
}
