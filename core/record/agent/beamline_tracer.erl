%% The tracer NIF, whose source is in core/record/tracer.
-module(beamline_tracer).
-export([
    enabled/3,
    trace/5,
    version/0,
    test_layout/1,
    start/1,
    turn_off/0,
    release/0,
    open_gate/0,
    set_paused/2,
    take_cost/0,
    cpu_ns/0,
    resident_bytes/0,
    choose/1,
    await_run/1,
    hide/1,
    expect_profile/0,
    stop/0,
    status/0,
    drain/0,
    migrations/0,
    test_stacks/1,
    start_sampler/1,
    tend_sampler/1,
    select/1,
    take_busy/0,
    load_library/2
]).

%% `Version' is what version/0 will give.
-spec load_library(string(), integer()) -> ok | {error, {atom(), string()}}.
load_library(Path, Version) -> erlang:load_nif(Path, Version).

-spec enabled(atom(), term(), term()) -> trace | discard.
enabled(_, _, _) -> erlang:nif_error(not_loaded).

-spec trace(atom(), term(), term(), term(), map()) -> ok.
trace(_, _, _, _, _) -> erlang:nif_error(not_loaded).

-spec version() -> integer().
version() -> erlang:nif_error(not_loaded).

%% A step of the self-test, as self-test.h lists them.
-spec test_layout(tuple() | 'end') -> ok | [atom()].
test_layout(_) -> erlang:nif_error(not_loaded).

%% False if there is no memory for it.
-spec start(beamline_agent:settings()) -> boolean().
start(_) -> erlang:nif_error(not_loaded).

-spec turn_off() -> ok.
turn_off() -> erlang:nif_error(not_loaded).

%% False while a thread is still in a callback.
-spec release() -> boolean().
release() -> erlang:nif_error(not_loaded).

-spec open_gate() -> ok.
open_gate() -> erlang:nif_error(not_loaded).

-spec set_paused(beamline_budget:kind(), boolean()) -> ok.
set_paused(_, _) -> erlang:nif_error(not_loaded).

%% In nanoseconds since the last call.
-spec take_cost() -> {Events :: integer(), Spans :: integer(), Stacks :: integer()}.
take_cost() -> erlang:nif_error(not_loaded).

%% These two are described in usage.h.
-spec cpu_ns() -> non_neg_integer().
cpu_ns() -> erlang:nif_error(not_loaded).

-spec resident_bytes() -> non_neg_integer().
resident_bytes() -> erlang:nif_error(not_loaded).

-spec choose(pid()) -> ok.
choose(_) -> erlang:nif_error(not_loaded).

%% The agent is told when this process next runs.
-spec await_run(pid()) -> ok.
await_run(_) -> erlang:nif_error(not_loaded).

%% This cookie is in no shape from now on.
-spec hide(atom()) -> ok.
hide(_) -> erlang:nif_error(not_loaded).

%% system_profile is about to be turned on.
-spec expect_profile() -> ok.
expect_profile() -> erlang:nif_error(not_loaded).

-spec stop() -> ok.
stop() -> erlang:nif_error(not_loaded).

-spec status() ->
    #{
        stop := atom(),
        events := non_neg_integer(),
        is_open := boolean(),
        is_shared := boolean(),
        dropped := non_neg_integer()
    }.
status() -> erlang:nif_error(not_loaded).

%% Pieces of blocks, up to about a megabyte. There are none where Beamline reads the pool itself.
-spec drain() -> [binary()].
drain() -> erlang:nif_error(not_loaded).

%% Since the last call.
-spec migrations() -> [{From :: pos_integer(), To :: pos_integer(), Count :: pos_integer()}].
migrations() -> erlang:nif_error(not_loaded).

%% A step of the sampler's self-test, as stacks/stack-test.h lists them.
-spec test_stacks({running | waiting | signal, term()}) -> boolean() | [atom()].
test_stacks(_) -> erlang:nif_error(not_loaded).

%% These four are described in stacks/sampler.h.
-spec start_sampler({pos_integer(), pos_integer(), boolean(), awaited | all | again}) -> boolean().
start_sampler(_) -> erlang:nif_error(not_loaded).

-spec tend_sampler(pos_integer()) -> boolean().
tend_sampler(_) -> erlang:nif_error(not_loaded).

-spec select(pid()) -> ok.
select(_) -> erlang:nif_error(not_loaded).

-spec take_busy() -> [pid()].
take_busy() -> erlang:nif_error(not_loaded).
