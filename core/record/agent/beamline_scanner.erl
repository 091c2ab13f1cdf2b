%% Runs the jobs that go through every process, one at a time. The list of a large node's
%% processes takes megabytes, and so there is only ever one of it.
-module(beamline_scanner).
-export([start/0, run/2]).

-define(LONGEST_REDUCTION_NS, 100).

-spec start() -> pid().
start() ->
    beamline_guard:start_helper(fun() ->
        process_flag(fullsweep_after, 0),
        loop()
    end).

%% Gives the nanoseconds that the job worked, and its result.
-spec run(pid(), fun(() -> Result)) -> {integer(), Result}.
run(Scanner, Job) ->
    Tag = make_ref(),
    Scanner ! {self(), Tag, Job},
    receive
        {Tag, Timed} -> Timed
    end.

-spec loop() -> no_return().
loop() ->
    receive
        {From, Tag, Job} -> From ! {Tag, timed(Job)}
    end,
    garbage_collect(),
    loop().

%% Waiting for a busy process to answer, or for a turn to run, costs nothing. So reductions bound
%% what counts.
-spec timed(fun(() -> Result)) -> {integer(), Result}.
timed(Job) ->
    {_, Before} = process_info(self(), reductions),
    Since = erlang:monotonic_time(),
    Result = Job(),
    {_, After} = process_info(self(), reductions),
    {min(erlang:monotonic_time() - Since, ?LONGEST_REDUCTION_NS * (After - Before)), Result}.
