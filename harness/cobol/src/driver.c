/* The main function of a program that is built from source. It passes the PARM or a subprogram's
   parameters, and gives a resident host what Rust cannot: a place to which STOP RUN can jump back. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <libcob.h>

/* The run-time library declares these structures for itself. */
_Static_assert(offsetof(cob_file, record_min) == 80 && offsetof(cob_file, organization) == 108 &&
                   offsetof(cob_file, flag_select_features) == 120 && sizeof(cob_file_key) == 104 &&
                   offsetof(cob_module, collating_sequence) == 56 &&
                   offsetof(cob_module, module_active) == 96 &&
                   offsetof(cob_global, cob_exception_code) == 120 && sizeof(cob_global) == 184,
               "this libcob is laid out unlike GnuCOBOL 3.1 and 3.2 on a 64-bit machine");

extern char __executable_start[], __data_start[], _end[];
extern int yang_program(DECLARED) __asm__("MAIN_PROGRAM");
extern void *yang_parm(void);
extern void yang_main_returned(int may_take_parm);
extern int yang_next_call(void **parameters);
extern int yang_call_returned(int code);
extern void yang_offer(void (*run)(void **landing), char *extent[3], unsigned *statement);

/* The number of the running statement. The probed C sets it all over, which compiles faster if it lies here. */
unsigned yang_statement;

#ifdef __clang__
#define OPTIMISED
#else
#define OPTIMISED __attribute__((optimize("O1")))
#endif

/* Defines a function that stands in for one of libcob's, whose varying arguments Rust cannot take. */
#define WITH_FIELDS(name, in_rust)                                                  \
    extern cob_field *in_rust(int, cob_field **);                                   \
    OPTIMISED cob_field *name(const int count, ...) {                               \
        cob_field *fields[count];                                                   \
        va_list list;                                                               \
        va_start(list, count);                                                      \
        for (int at = 0; at < count; at++) fields[at] = va_arg(list, cob_field *);  \
        va_end(list);                                                               \
        return in_rust(count, fields);                                              \
    }

WITH_FIELDS(yang_edits_function, yang_edits_call)

#ifdef RECIPES
/* A program for z/OS calls these in place of libcob's. */
#undef cob_file_sort_giving
extern void cob_file_sort_giving(cob_file *, const size_t, ...);
extern void yang_zos_offer(const char *, size_t);
extern void yang_sql_offer(const char *, size_t);
extern void yang_zos_order(cob_file *);
extern void yang_zos_returned(void);

WITH_FIELDS(yang_zos_intr_range, yang_zos_run)

/* Enterprise COBOL allows 16 files after GIVING. */
void yang_zos_file_sort_giving(cob_file *sort, const size_t count, ...) {
    cob_file *f[16] = {0};
    va_list list;
    va_start(list, count);
    for (size_t at = 0; at < count && at < 16; at++) f[at] = va_arg(list, cob_file *);
    va_end(list);
    yang_zos_order(sort);
    cob_file_sort_giving(sort, count, f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7], f[8], f[9], f[10], f[11],
                         f[12], f[13], f[14], f[15]);
}
#endif

#ifdef REGION
extern void yang_cics_run(const char *region, size_t length, void (*call)(size_t, void *, void *, void **));

/* Calls a program for CICS. A command that ends it jumps back to `landing`. */
static void call_program(size_t number, void *eib, void *commarea, void **landing) {
    static int (*const programs[])(void *, void *) = {PROGRAMS};
    jmp_buf here;
    *landing = here;
    if (!_setjmp(here)) programs[number](eib, commarea);
}
#endif

static void run(void **landing) {
    jmp_buf here;
    *landing = here;
    if (!_setjmp(here)) {
#if defined PARAMETERS || defined REGION
        /* With no caller, a program would take itself for the main one, and pass over EXIT PROGRAM. */
        static cob_field *fields[256];
        static cob_module caller = {.module_name = "yang", .cob_procedure_params = fields};
        int code = 0;
        cob_get_global_ptr()->cob_current_module = &caller;
#ifdef REGION
        yang_cics_run(REGION, sizeof REGION - 1, call_program);
#else
        void *parameters[PARAMETERS + 1];
        while (yang_next_call(parameters)) code = yang_call_returned(yang_program(PASSED));
#endif
        cob_get_global_ptr()->cob_current_module = NULL;
#else
        int code = yang_program(yang_parm());
#endif
#ifdef MAY_TAKE_PARM
        yang_main_returned(MAY_TAKE_PARM);
#endif
#if defined IS_OF_ZOS && !defined PARAMETERS && !defined REGION
        yang_zos_returned();
#endif
        cob_stop_run(code);
    }
}

int main(int count, char **arguments) {
    char *extent[] = {__executable_start, __data_start, _end};
    void *landing;
#ifdef RECIPES
    yang_zos_offer(RECIPES, sizeof RECIPES - 1);
#endif
#ifdef DATABASE
    yang_sql_offer(DATABASE, sizeof DATABASE - 1);
#endif
    yang_offer(run, extent, &yang_statement);
    cob_init(count, arguments);
    run(&landing);
}
