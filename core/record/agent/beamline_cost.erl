%% What the recorder takes from the node, in nanoseconds of its busiest scheduler. The agent's
%% processes share it.
-module(beamline_cost).
-export([new/0, timed/2, take_work/1, add/2, total/1]).
-export_type([cost/0]).

-opaque cost() :: atomics:atomics_ref().

%% The work of our processes that the agent has yet to count, and all that it has counted.
-define(WORK, 1).
-define(TOTAL, 2).
-define(LONGEST_REDUCTION_NS, 100).

-spec new() -> cost().
new() -> atomics:new(2, []).

%% Gives the nanoseconds that the job worked, and its result. Waiting for a busy process to answer,
%% or for a turn to run, costs nothing. So reductions bound what counts.
-spec timed(cost(), fun(() -> Result)) -> {integer(), Result}.
timed(Cost, Job) ->
    {_, Before} = process_info(self(), reductions),
    Since = erlang:monotonic_time(),
    Result = Job(),
    {_, After} = process_info(self(), reductions),
    Work = min(erlang:monotonic_time() - Since, ?LONGEST_REDUCTION_NS * (After - Before)),
    atomics:add(Cost, ?WORK, Work),
    {Work, Result}.

-spec take_work(cost()) -> integer().
take_work(Cost) -> atomics:exchange(Cost, ?WORK, 0).

-spec add(cost(), integer()) -> ok.
add(Cost, Nanoseconds) -> atomics:add(Cost, ?TOTAL, Nanoseconds).

-spec total(cost()) -> integer().
total(Cost) -> atomics:get(Cost, ?TOTAL).
