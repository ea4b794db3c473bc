// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vcpu.h"

#define FIRST_TID 20000
#define TID_GAP_BETWEEN_GUESTS 100
#define SPARSE_ID_GROUP 2
#define SPARSE_ID_STRIDE 8
#define INSTRUCTION_SIZE 2

#define HALT_POLL_CHANCE 0.2
#define USER_SPACE_BLOCK_CHANCE 0.15

#define KVM_EXIT_IO 2
#define KVM_EXIT_MMIO 6
#define MMIO_WRITE 2
#define ACCESS_SIZE 4
#define INFO1_PORT_SHIFT 16

static const struct range running = {2 * US, 300 * US};
static const struct range handling = {800, 8 * US};
static const struct range halt_polling = {5 * US, 100 * US};
/* This fills the time that is left at 8,000 exits a second. */
static const struct range halt_sleeping = {100 * US, 1900 * US};
static const struct range blocked = {20 * US, 500 * US};
static const struct range after_switch_in = {500, 3 * US};

static struct vcpu *vcpu_of(struct thread *thread)
{
	return container_of(thread, struct vcpu, thread);
}

static void count_time_after_halt(struct vcpu *vcpu)
{
	if (vcpu->exit_time > vcpu->entry_time && vcpu->exit->detail == DETAIL_HALT)
		vcpu->after_halt_ns += vcpu->thread.host->now - vcpu->exit_time;
}

static void step_exit(struct thread *thread);
static void resume_entry(struct thread *thread);

static void begin_run(struct thread *thread)
{
	thread->in_guest = true;
	thread_after(thread, thread_draw(thread, running), step_exit);
}

static void step_entry(struct thread *thread)
{
	struct vcpu *vcpu = vcpu_of(thread);

	if (thread_maybe_yield(thread, resume_entry))
		return;
	thread_trace(thread,
		     (struct event){KVM_ENTRY, {{vcpu->id}, {vcpu->rip + INSTRUCTION_SIZE}}});
	thread_set_state(thread, STATE_GUEST);
	count_time_after_halt(vcpu);
	vcpu->entry_time = thread->host->now;
	begin_run(thread);
}

static void resume_entry(struct thread *thread)
{
	thread_after(thread, thread_draw(thread, after_switch_in), step_entry);
}

static void continue_handling(struct thread *thread, thread_step *step)
{
	thread_after(thread, vcpu_of(thread)->handling_step, step);
}

static void step_halt_end(struct thread *thread)
{
	struct vcpu *vcpu = vcpu_of(thread);
	int64_t ns = thread->host->now - vcpu->exit_time - vcpu->handling_step;

	thread_trace(thread, (struct event){KVM_VCPU_WAKEUP, {{ns}, {vcpu->halt_slept}, {true}}});
	continue_handling(thread, step_entry);
}

static void resume_halt_end(struct thread *thread)
{
	thread_after(thread, thread_draw(thread, after_switch_in), step_halt_end);
}

static void step_halt(struct thread *thread)
{
	struct vcpu *vcpu = vcpu_of(thread);

	vcpu->halt_slept = thread_has_rivals(thread) || !thread_chance(thread, HALT_POLL_CHANCE);
	if (vcpu->halt_slept)
		thread_sleep(thread, STATE_IDLE, thread_draw(thread, halt_sleeping),
			     resume_halt_end);
	else
		thread_after(thread, thread_draw(thread, halt_polling), step_halt_end);
}

static void step_block(struct thread *thread)
{
	thread_sleep(thread, STATE_BLOCKED, thread_draw(thread, blocked), resume_entry);
}

static void step_user_space(struct thread *thread)
{
	int reason = vcpu_of(thread)->exit->detail == DETAIL_PORT ? KVM_EXIT_IO : KVM_EXIT_MMIO;

	thread_trace(thread, (struct event){KVM_USERSPACE_EXIT, {{reason}}});
	continue_handling(thread,
			  thread_chance(thread, USER_SPACE_BLOCK_CHANCE) ? step_block : step_entry);
}

static struct event detail_event(const struct exit_kind *kind, uint64_t value)
{
	switch (kind->detail) {
	case DETAIL_MSR:
		return (struct event){KVM_MSR, {{kind->write}, {kind->address}, {value}}};
	case DETAIL_PORT:
		return (struct event){
			KVM_PIO, {{kind->write}, {kind->address}, {ACCESS_SIZE}, {1}, {value}}};
	default:
		return (struct event){KVM_MMIO,
				      {{MMIO_WRITE}, {ACCESS_SIZE}, {kind->address}, {value}}};
	}
}

static void step_detail(struct thread *thread)
{
	const struct exit_kind *kind = vcpu_of(thread)->exit;

	thread_trace(thread, detail_event(kind, rng_below(&thread->host->rng, UINT16_MAX)));
	continue_handling(thread, kind->to_user_space ? step_user_space : step_entry);
}

static struct event exit_event(const struct vcpu *vcpu)
{
	const struct exit_kind *kind = vcpu->exit;
	uint64_t info1 = 0;

	if (kind->detail == DETAIL_PORT)
		info1 = (uint64_t)kind->address << INFO1_PORT_SHIFT;
	else if (kind->detail == DETAIL_MSR && config.isa == ISA_SVM)
		info1 = kind->write;
	/* clang-format off */
	return (struct event){KVM_EXIT, {{kind->reason[config.isa].code}, {vcpu->rip},
					 {config.isa + 1}, {info1}, {0}, {0}, {0}, {vcpu->id}}};
	/* clang-format on */
}

/* Shares one draw of the handling time among the steps that lead to the next entry. */
static void begin_handling(struct vcpu *vcpu)
{
	const struct exit_kind *kind = vcpu->exit;
	int n_steps = 1 + (kind->detail != DETAIL_NONE) + kind->to_user_space;

	vcpu->handling_step = thread_draw(&vcpu->thread, handling) / n_steps;
	if (kind->detail == DETAIL_NONE)
		continue_handling(&vcpu->thread, step_entry);
	else if (kind->detail == DETAIL_HALT)
		continue_handling(&vcpu->thread, step_halt);
	else
		continue_handling(&vcpu->thread, step_detail);
}

static void step_exit(struct thread *thread)
{
	struct vcpu *vcpu = vcpu_of(thread);
	struct host *host = thread->host;

	vcpu->exit = exit_kind_draw(&host->rng);
	vcpu->rip = symbol_draw_address(vcpu->exit->symbol, &host->rng);
	thread->in_guest = false;
	if (thread_trace(thread, exit_event(vcpu)))
		vcpu->n_exits[vcpu->exit - exit_kinds]++;
	else
		vcpu->n_lost_exits++;
	thread_set_state(thread, STATE_HYPERVISOR);
	vcpu->exit_time = host->now;

	/* Only whole runs have guest events, so each lies between an entry and an exit. */
	if (vcpu->entry_time)
		guest_run(vcpu->guest, vcpu->index, vcpu->entry_time, vcpu->exit_time,
			  vcpu->exit->detail == DETAIL_HALT);
	begin_handling(vcpu);
}

void vcpu_start(struct vcpu *vcpu, int number, struct guest *guest, struct scheduler *scheduler,
		FILE *intervals)
{
	int index = number % config.vcpus;
	int tid = FIRST_TID + number + number / config.vcpus * TID_GAP_BETWEEN_GUESTS;
	int sparse_id = index / SPARSE_ID_GROUP * SPARSE_ID_STRIDE + index % SPARSE_ID_GROUP;
	struct host_cpu *cpu = &scheduler->cpus[number % config.busy_cpus];
	struct thread *thread = &vcpu->thread;

	*vcpu = (struct vcpu){
		.guest = guest,
		.index = index,
		.id = config.sparse_vcpu_ids ? sparse_id : index,
		.rip = symbol_address(SYMBOL_HALT),
	};
	guest->cpus[index].host_tid = tid;
	state_log_init(&vcpu->log, guest->machine.name, index, intervals);
	thread_init(thread,
		    machine_add_task(&scheduler->host->machine, tid, "CPU %d/KVM", vcpu->id), cpu,
		    &vcpu->log);

	/* A recording begins in the middle: some vCPUs are in their guest, and the rest asleep. */
	if (number % 2 == 0 && !cpu->current) {
		cpu->current = thread;
		cpu->current_since = scheduler->host->now;
		begin_run(thread);
	} else {
		thread_start_asleep(thread, thread_draw(thread, halt_sleeping), resume_entry);
	}
}

void vcpu_finish(struct vcpu *vcpu)
{
	const struct host *host = vcpu->thread.host;

	count_time_after_halt(vcpu);
	state_log_close(&vcpu->log, host->first_event, host->last_event);
}
