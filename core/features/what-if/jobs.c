/* Cuts a process's steps into jobs, one for each request. A busy process fetches several requests at once, so
 * where each begins has to be estimated: a reply ends a job, and the requests with no reply share what was
 * done until the next reply, or until the process was idle again. */
#include "core/features/what-if/steps.h"

typedef struct {
  BlDraft *draft;
  GArray *steps;
  GArray *requests; /* uint32_t: those of the draft that have been fetched */
  guint begun;      /* of those */
  uint32_t copied;  /* the draft's steps before this one are in the script */
  bool has_slept;   /* and has not waited for a process since */
  GArray *put_off;  /* BlStep: answers that came during a sleep */
} Cutting;

static bool is_request(const Cutting *cutting, const BlStep *step) {
  return step->kind == BL_STEP_RECEIVE || (step->kind == BL_STEP_AWAIT && cutting->draft->part->is_server &&
                                           !(step->flags & BL_STEP_IS_INNER));
}

static BlStep *last_of(const Cutting *cutting) {
  return bl_step(cutting->steps, cutting->steps->len - 1);
}

static void add_work(Cutting *cutting, uint32_t work_ns) {
  BlStep more = {last_of(cutting)->time_ns, .kind = BL_STEP_WORK};
  if (last_of(cutting)->work_ns > UINT32_MAX - work_ns)
    g_array_append_val(cutting->steps, more);
  last_of(cutting)->work_ns += work_ns;
}

static void append(Cutting *cutting, BlStep step) {
  step.time_ns = MAX(step.time_ns, last_of(cutting)->time_ns);
  step.work_ns = step.link = 0;
  cutting->draft->part->jobs += step.kind == BL_STEP_JOB;
  g_array_append_val(cutting->steps, step);
}

/* The request's `grant` keeps where its job is, until its reply is copied. */
static void begin_job(Cutting *cutting) {
  BlStep *request =
      bl_step(cutting->draft->steps, g_array_index(cutting->requests, uint32_t, cutting->begun++));
  BlStep job = *request;
  job.kind = BL_STEP_JOB;
  request->grant = cutting->steps->len;
  append(cutting, job);
}

static void await_what_was_put_off(Cutting *cutting) {
  for (guint i = 0; i < cutting->put_off->len; i++)
    append(cutting, *bl_step(cutting->put_off, i));
  g_array_set_size(cutting->put_off, 0);
}

static void copy_step(Cutting *cutting, BlStep step) {
  if (step.kind == BL_STEP_WAIT && step.peer) {
    cutting->has_slept = false;
    await_what_was_put_off(cutting);
  }
  if (step.kind == BL_STEP_WAIT || step.kind == BL_STEP_WORK || is_request(cutting, &step))
    return;
  if (step.kind == BL_STEP_AWAIT && cutting->has_slept && step.role != BL_ROLE_REPLY) {
    g_array_append_val(cutting->put_off, step);
    return;
  }
  if (step.kind == BL_STEP_SEND && step.flags & BL_STEP_IS_EXIT)
    await_what_was_put_off(cutting);
  if (step.kind == BL_STEP_SEND && step.request)
    step.request = bl_step(cutting->draft->steps, step.request)->grant;
  if (step.kind == BL_STEP_DELAY && step.flags & BL_STEP_IS_IDLE && cutting->draft->part->is_server) {
    step.kind = BL_STEP_JOB;
    step.flags |= BL_STEP_IS_BY_CLOCK;
  }
  if (step.kind == BL_STEP_DELAY || step.kind == BL_STEP_CLOCK || step.kind == BL_STEP_JOB)
    step.peer = 0;
  cutting->has_slept |= step.flags & BL_STEP_IS_SLEEP;
  append(cutting, step);
}

static bool is_output(const BlStep *step) {
  return step->kind == BL_STEP_SEND || step->kind == BL_STEP_DELAY || step->kind == BL_STEP_DIRTY;
}

static bool was_fetched(const Cutting *cutting, uint32_t step) {
  return g_array_index(cutting->requests, uint32_t, cutting->begun) <= step;
}

/* Copies the steps before `end`, and shares them among the next `count` requests: by what each sent or slept
 * if there is enough of that, and else by their work. */
static void share_out(Cutting *cutting, uint32_t end, guint count) {
  const GArray *draft = cutting->draft->steps;
  uint32_t first =
      count ? MAX(cutting->copied, g_array_index(cutting->requests, uint32_t, cutting->begun)) : end;
  double outputs = 0, work_ns = 0, done = 0;
  for (uint32_t i = first; i < end; i++) {
    outputs += is_output(bl_step(draft, i));
    work_ns += bl_step(draft, i)->work_ns;
  }
  bool is_by_outputs = outputs >= count;
  double each = (is_by_outputs ? outputs : work_ns) / MAX(count, 1);
  for (guint begun = 0; cutting->copied < end; cutting->copied++) {
    const BlStep *step = bl_step(draft, cutting->copied);
    uint32_t left_ns = step->work_ns;
    bool counts = cutting->copied >= first;
    if (counts && begun == 0 && count > 0 && ++begun)
      begin_job(cutting);
    copy_step(cutting, *step);
    done += counts && is_by_outputs && is_output(step);
    double reach = done + (counts && !is_by_outputs ? left_ns : 0);
    for (; counts && begun < count && was_fetched(cutting, cutting->copied) &&
           (begun * each <= reach + 1e-6 || cutting->copied + 1 == end);
         begun++) {
      uint32_t before_ns = is_by_outputs ? 0 : (uint32_t)CLAMP(begun * each - done, 0, left_ns);
      add_work(cutting, before_ns);
      left_ns -= before_ns;
      done += before_ns;
      begin_job(cutting);
    }
    add_work(cutting, left_ns);
    done = reach;
  }
}

static guint count_requests_until(const Cutting *cutting, uint32_t step) {
  guint until = cutting->begun;
  while (until < cutting->requests->len && g_array_index(cutting->requests, uint32_t, until) <= step)
    until++;
  return until - cutting->begun;
}

/* The work after a reply is the next job's, if that has been fetched. */
static void end_job_with_reply(Cutting *cutting, uint32_t index) {
  BlStep *reply = bl_step(cutting->draft->steps, index);
  guint count = count_requests_until(cutting, reply->request);
  if (count == 0) {
    reply->flags |= BL_STEP_IS_DEFERRED;
    return;
  }
  share_out(cutting, index, count);
  copy_step(cutting, *reply);
  *reply = (BlStep){.work_ns = reply->work_ns, .kind = BL_STEP_WORK};
}

void bl_draft_append_jobs(BlDraft *draft, GArray *steps) {
  g_autoptr(GArray) requests = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  g_autoptr(GArray) put_off = g_array_new(FALSE, FALSE, sizeof(BlStep));
  Cutting cutting = {draft, g_array_append_vals(steps, draft->steps->data, 1), requests, .copied = 1,
                     .put_off = put_off};
  for (uint32_t i = 1; i < draft->steps->len; i++) {
    const BlStep *step = bl_step(draft->steps, i);
    if (is_request(&cutting, step))
      g_array_append_val(requests, i);
    else if (step->kind == BL_STEP_SEND && step->request)
      end_job_with_reply(&cutting, i);
    else if (step->flags & BL_STEP_IS_IDLE || (step->kind == BL_STEP_SEND && step->flags & BL_STEP_IS_EXIT))
      share_out(&cutting, i, requests->len - cutting.begun);
  }
  share_out(&cutting, draft->steps->len, requests->len - cutting.begun);
  await_what_was_put_off(&cutting);
}
