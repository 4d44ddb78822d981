/* Opens every instrumented C file. The functions are those of runtime/src/probe/hooks.rs.
   Each macro evaluates its arguments once, and in the order in which a plain call does. */

extern unsigned char yang_seen[];
extern unsigned yang_statement;
extern _Bool yang_watching;

void yang_pass (unsigned);
_Bool yang_will_move (unsigned, const void *, const void *);
_Bool yang_will_move_literal (unsigned, const char *, const void *);
_Bool yang_will_move_literal_at (unsigned, const char *, const void *, int, unsigned, int);
void *yang_hold (const void *);
_Bool yang_will_move_held (unsigned, const void *);
_Bool yang_will_set (unsigned, const void *, long long);
_Bool yang_will_add (unsigned, const void *, long long);
_Bool yang_will_add_at (unsigned, const void *, int, unsigned, long long);
_Bool yang_will_combine (unsigned, int, const void *, const void *);
_Bool yang_will_divide (unsigned, const void *, const void *, const void *);
_Bool yang_will_store_remainder (unsigned, const void *);
_Bool yang_will_store_decimal (unsigned, const void *, const void *);
void yang_did_store (void);
void yang_divide (unsigned, const void *, const void *);
void yang_divide_fields (unsigned, const void *, const void *);
void yang_divide_to_store (const void *, const void *);
void *yang_operand (unsigned, const void *);
void *yang_operand_at (unsigned, const void *, int, unsigned);
void yang_bad_subscript (unsigned, long long, long long);
void yang_bad_reference (unsigned, long long, long long, long long);
void yang_compare (unsigned, const void *, const void *);
void yang_compare_whole (unsigned, const void *, long long);
void yang_compare_wholes (unsigned, long long, long long);
void yang_compare_at (unsigned, const void *, int, unsigned, long long);
void yang_compare_bytes (unsigned, const void *, const void *, int);
void yang_compare_characters (unsigned, unsigned char, unsigned char);
void yang_compare_decimals (unsigned, const void *, const void *);

#define YANG_PASS(point) (yang_seen[point] == 2 ? (void) 0 : yang_pass (point))

#define YANG_STORE(in_doubt, ...) \
  _Bool yang_doubt = in_doubt; __VA_ARGS__; if (yang_doubt) yang_did_store ();

#define YANG_MOVE(site, store, source, target) { \
  cob_field *yang_t = target, *yang_s = source; \
  YANG_STORE (yang_will_move (site, yang_s, yang_t), store (yang_s, yang_t)) }

#define YANG_MOVE_HELD(site, store, target) { \
  cob_field *yang_t = target; \
  YANG_STORE (yang_will_move_held (site, yang_t), store (yang_t)) }

#define YANG_MOVE_LITERAL(site, literal, store, target, value) { \
  cob_field *yang_t = target; \
  YANG_STORE (yang_will_move_literal (site, literal, yang_t), store (yang_t, value)) }

#define YANG_SET(site, store, target, value) { \
  long long yang_n = value; cob_field *yang_t = target; \
  YANG_STORE (yang_will_set (site, yang_t, yang_n), store (yang_t, yang_n)) }

#define YANG_ADD(site, sign, store, target, amount, ...) { \
  long long yang_n = amount; cob_field *yang_t = target; \
  YANG_STORE (yang_will_add (site, yang_t, sign yang_n), store (yang_t, yang_n, ##__VA_ARGS__)) }

#define YANG_ADD_AT(site, sign, size, form, store, target, amount) { \
  long long yang_n = amount; void *yang_t = target; \
  YANG_STORE (yang_will_add_at (site, yang_t, size, form, sign yang_n), store (yang_t, yang_n)) }

#define YANG_COMBINE(site, operator, store, target, operand, options) { \
  cob_field *yang_s = operand, *yang_t = target; \
  YANG_STORE (yang_will_combine (site, operator, yang_t, yang_s), store (yang_t, yang_s, options)) }

#define YANG_QUOTIENT(site, store, dividend, divisor, target, options) { \
  cob_field *yang_t = target, *yang_d = divisor, *yang_s = dividend; \
  YANG_STORE (yang_will_divide (site, yang_s, yang_d, yang_t), \
              store (yang_s, yang_d, yang_t, options)) }

#define YANG_REMAINDER(site, store, target, options) { \
  cob_field *yang_t = target; \
  YANG_STORE (yang_will_store_remainder (site, yang_t), store (yang_t, options)) }

#define YANG_RESULT(site, store, value, target, options) { \
  cob_field *yang_t = target; \
  YANG_STORE (yang_will_store_decimal (site, value, yang_t), store (value, yang_t, options)) }

#define YANG_ARGUMENT_QUOTIENT(site, divide, dividend, operator, divisor) ({ \
  cob_field *yang_r = divisor, *yang_l = dividend; \
  yang_divide_fields (site, yang_l, yang_r); divide (yang_l, operator, yang_r); })

#define YANG_REFERENCE(site, start, length, size) \
  long long yang_from = start, yang_count = length; \
  if (yang_from < 1 || yang_count < 0 || yang_from - 1 + yang_count > size) \
    yang_bad_reference (site, yang_from, yang_count, size)

/* These keep the type of their last argument, so that a stray address stays the same address. */
#define YANG_SUBSCRIPT(site, occurs, subscript) ({ __auto_type yang_i = (subscript); \
  if (yang_i < 1 || yang_i > (occurs)) yang_bad_subscript (site, yang_i, occurs); yang_i; })

#define YANG_START(site, size, length, start) ({ __auto_type yang_i = (start); \
  YANG_REFERENCE (site, yang_i, length, size); yang_i; })

#define YANG_LENGTH(site, size, start, length) ({ __auto_type yang_i = (length); \
  YANG_REFERENCE (site, start, yang_i, size); yang_i; })
