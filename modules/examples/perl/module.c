// The least that a module can be: no bridge, and one program that reads the script on stdin.

#include <inttypes.h>
#include <stdio.h>

#include "app.h"

// Its manifest has no socket mode, so there always is a launcher.
static programs_borrow_launcher_t launcher(exports_application_grants_t *grants) {
    return programs_borrow_launcher(grants->launcher.val);
}

bool exports_application_probe(exports_application_grants_t *grants, types_versions_t *versions,
                               types_failure_t *failure) {
    app_string_t program;
    app_string_set(&program, "perl");
    *versions = (types_versions_t){.application.is_some = true};
    return programs_method_launcher_version(launcher(grants), &program, &versions->application.val,
                                            failure);
}

bool exports_application_execute(exports_application_grants_t *grants, types_own_script_t script,
                                 types_run_options_t *options, types_outcome_t *outcome,
                                 types_failure_t *failure) {
    app_string_t recipe;
    app_string_set(&recipe, "script");
    programs_own_process_t perl;
    return programs_method_launcher_start(launcher(grants), &recipe, &perl, failure) &&
           programs_method_process_feed(programs_borrow_process(perl), script, outcome, failure);
}

bool exports_application_state(exports_application_grants_t *grants, types_page_t *page,
                               types_snapshot_t *snapshot, types_failure_t *failure) {
    app_string_t top;
    app_string_set(&top, "");
    files_list_entry_t files;
    if (!files_method_work_dir_entries(files_borrow_work_dir(grants->work_dir), &top, &files, failure))
        return false;
    uint64_t bytes = 0;
    for (size_t i = 0; i < files.len; i++) bytes += files.ptr[i].size;

    char state[64];
    snprintf(state, sizeof state, "{\"files\":%zu,\"bytes\":%" PRIu64 "}", files.len, bytes);
    *snapshot = (types_snapshot_t){0};
    app_string_dup(&snapshot->state, state);
    return exports_application_probe(grants, &snapshot->versions, failure);
}

bool exports_application_capture(exports_application_grants_t *grants, uint32_t max_size,
                                 types_picture_t *picture, types_failure_t *failure) {
    *picture = (types_picture_t){0};
    return true;
}
