/* Frames are popped only when control leaves them, never because sp has moved:
 * a longjmp and a guaranteed tail call both move sp past the return slot before
 * they jump, and only the jump shows which of the two it was.
 */
#include "shadow.h"

static struct frame *top(struct shadow *shadow) {
  return &shadow->frames[shadow->depth - 1];
}

static void push(struct shadow *shadow, struct state now) {
  if (shadow->depth == MAX_DEPTH)
    oracle_die("oracle: more than %d frames", MAX_DEPTH);
  shadow->frames[shadow->depth++] =
      (struct frame){return_address(now), now.sp + CALL_PUSH_BYTES};
}

void oracle_shadow_start(struct shadow *shadow, struct state now) {
  shadow->depth = 0;
  shadow->last = now;
  push(shadow, now);
}

/* PLT stubs and the insides of stripped libraries have no symbols. */
static bool enters_function(struct state before, struct state now) {
  const struct function *function = oracle_function_at(now.pc);
  return function ? now.pc == function->range.begin
                  : oracle_function_at(before.pc) != NULL;
}

/* Whether an indirect jump has left the innermost frame. */
static bool leaves_frame(const struct frame *frame, struct state before,
                         struct state now) {
  if (CALL_PUSH_BYTES || now.sp != frame->caller_sp)
    return now.sp >= frame->caller_sp;
  /* A function with no frame shares its caller's sp, and may have a switch. */
  const struct function *target = oracle_function_at(now.pc);
  return target && target != oracle_function_at(before.pc) &&
         target == oracle_function_at(frame->return_address - 1);
}

enum event oracle_shadow_step(struct shadow *shadow, struct state now) {
  struct state before = shadow->last;
  shadow->last = now;
  enum transfer transfer = classify(before, now);
  if (transfer == TRANSFER_CALL) {
    push(shadow, now);
    return EVENT_CALL;
  }
  struct frame *frame = top(shadow);
  if (now.pc == frame->return_address && now.sp >= frame->caller_sp) {
    /* A jump out of a recursion can land on the same return address. */
    shadow->depth--;
    if (!shadow->depth || now.sp < top(shadow)->caller_sp ||
        (!CALL_PUSH_BYTES && now.sp == top(shadow)->caller_sp &&
         now.sp == frame->caller_sp))
      return EVENT_RETURN;
    shadow->depth++;
  } else if (enters_function(before, now) &&
             return_address(now) == frame->return_address) {
    frame->caller_sp = now.sp + CALL_PUSH_BYTES;
    return EVENT_TAIL_CALL;
  }
  if (transfer != TRANSFER_INDIRECT || !leaves_frame(frame, before, now))
    return EVENT_NONE;
  while (shadow->depth && top(shadow)->caller_sp <= now.sp)
    shadow->depth--;
  /* A retpoline enters its target with a return. */
  bool entered = shadow->depth && enters_function(before, now) &&
                 return_address(now) == top(shadow)->return_address;
  return entered ? EVENT_TAIL_CALL : EVENT_LANDING;
}
